package dev.nereid;

import dev.nereid.internal.lambda.KernelLambda.Invocation;
import dev.nereid.internal.runtime.Backends;
import dev.nereid.internal.runtime.Call;
import dev.nereid.internal.runtime.DeviceMemory;
import dev.nereid.internal.runtime.ElementType;
import dev.nereid.internal.runtime.HostMemory;
import dev.nereid.internal.runtime.Session;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;

/**
 * Somewhere to run kernels: {@code cuda[:N]}, {@code cpu}, {@code interpreter} or {@code sim:ARCH}.
 *
 * <p>A device has a queue of its own, which {@link #launch}, {@link #synchronize}, {@link #record}
 * and {@link #waitFor} use. It is thread-safe. Compiled code is kept with the kernel, so opening a
 * device again is cheap.
 *
 * {@snippet :
 * try (Device device = Device.open()) {
 *   device.launch(Grid.covering(n, 1024), () -> saxpy(Ptr.of(x), Ptr.of(y), 2f, n, 1024));
 * }
 * }
 */
public final class Device implements AutoCloseable {
  private final Session session;
  private final Queue queue;

  private Device(Session session) {
    this.session = session;
    this.queue = new Queue(session, session.stream());
  }

  /**
   * Opens the device that the environment variable {@code NEREID_DEVICE} names, else the first GPU,
   * else the CPU. Where the native library does not run, it opens the interpreter.
   *
   * @return the device
   * @throws NereidException if the named device is absent, or a GPU is present but broken
   */
  public static Device open() {
    return new Device(new Session(Backends.best()));
  }

  /**
   * Opens a device by name. It never falls back to another.
   *
   * @param name such as {@code cuda}, {@code cuda:1}, {@code cpu}, {@code interpreter} or {@code
   *     sim:sm_80}
   * @return the device
   * @throws NereidException if the device is unknown, absent or broken
   */
  public static Device open(String name) {
    return new Device(new Session(Backends.named(name)));
  }

  /**
   * Lists the devices that can be opened here.
   *
   * @return their names, best first
   * @throws NereidException if a GPU is present but broken
   */
  public static List<String> available() {
    return Backends.available();
  }

  /**
   * Returns the name that opens this device.
   *
   * @return a name such as {@code cuda:0}
   */
  public String name() {
    return session.backend().name();
  }

  /**
   * Describes the hardware.
   *
   * @return one line for people
   */
  public String description() {
    return session.backend().description();
  }

  /**
   * Returns the best target that this device runs, which kernels take by default.
   *
   * @return a name such as {@code sm_90a} or {@code cpu}; {@code interpreter} for the interpreter
   */
  public String target() {
    return session.backend().target();
  }

  /**
   * Tells whether this is a real GPU.
   *
   * @return false for the CPU, the interpreter and the simulator
   */
  public boolean isGpu() {
    return session.backend().isGpu();
  }

  /**
   * Returns how many programs it takes, at the least, to keep the device busy.
   *
   * @return a GPU's multiprocessors or the CPU's threads; a small number for the other devices
   */
  public int processors() {
    return session.backend().processors();
  }

  /**
   * Runs a kernel in the device's own queue, as {@link Queue#launch} describes.
   *
   * @param kernel the kernel
   * @param grid how many programs to run
   * @param arguments one for each parameter
   * @throws CompileException if the kernel cannot be compiled; nothing has changed
   * @throws LaunchException if an argument is wrong, or a kernel faulted
   */
  public void launch(Kernel kernel, Grid grid, Object... arguments) {
    queue.launch(kernel, grid, arguments);
  }

  /**
   * Runs the kernel that a lambda calls, as {@link Queue#launch(Grid, KernelCall)} describes.
   *
   * @param grid how many programs to run
   * @param call such as {@code () -> scale(Ptr.of(x), 2f, n, 256)}; its arguments are evaluated now
   * @throws CompileException if the lambda has another form, or the kernel cannot be compiled
   * @throws LaunchException if an argument is wrong, or a kernel faulted
   */
  public void launch(Grid grid, KernelCall call) {
    queue.launch(grid, call);
  }

  /**
   * Checks and compiles the launch of a lambda's kernel, with the arguments that it has now.
   *
   * @param grid how many programs to run
   * @param call as for {@link #launch(Grid, KernelCall)}, but with no host memory
   * @return a graph of that launch, which runs in the device's own queue
   */
  public Graph prepare(Grid grid, KernelCall call) {
    return queue.prepare(grid, call);
  }

  /**
   * Runs ordinary Java once for each index from 0 to {@code n - 1}, many at a time.
   *
   * <p>The arrays, numbers and objects that the body captures, and the static fields that it reads,
   * are its arguments. The call returns when the arrays hold the results. If the body uses buffers
   * and no arrays, it may return at once, as {@link Queue#launch} does.
   *
   * {@snippet :
   * device.forEach(x.length, i -> y[i] += 2 * x[i]);
   * }
   *
   * @param n the number of elements
   * @param body what to do for one element
   * @throws CompileException if the body cannot run on a device, or has a race; nothing has run
   * @throws LaunchException if an element fails where Java would throw
   */
  public void forEach(int n, Body body) {
    queue.forEach(n, body);
  }

  /**
   * Runs a body for each row and column, as {@link #forEach(int, Body)} describes.
   *
   * @param rows the number of rows
   * @param columns the number of columns
   * @param body what to do for one element
   */
  public void forEach(int rows, int columns, Body.Of2 body) {
    queue.forEach(rows, columns, body);
  }

  /**
   * Runs a body for each plane, row and column, as {@link #forEach(int, Body)} describes.
   *
   * @param planes the number of planes
   * @param rows the number of rows
   * @param columns the number of columns
   * @param body what to do for one element
   */
  public void forEach(int planes, int rows, int columns, Body.Of3 body) {
    queue.forEach(planes, rows, columns, body);
  }

  /**
   * Runs a body for each {@code long} index, as {@link #forEach(int, Body)} describes.
   *
   * @param n the number of elements
   * @param body what to do for one element
   */
  public void forEachLong(long n, Body.OfLong body) {
    queue.forEachLong(n, body);
  }

  /**
   * Starts a {@link Pipeline} of the indices from 0 to {@code n - 1}, as {@code IntStream.range(0,
   * n)} does.
   *
   * {@snippet :
   * double dot = device.range(n).mapToDouble(i -> x[i] * y[i]).sum();
   * }
   */
  public IntPipeline range(int n) {
    return queue.range(n);
  }

  /** Starts a pipeline of {@code long} indices, as {@link #range} does. There are at most 2^52. */
  public LongPipeline rangeLong(long n) {
    return queue.rangeLong(n);
  }

  /**
   * Starts a {@link Pipeline} of the elements of some memory, which it reads when it runs.
   *
   * @param data an {@code int[]}, or a {@link View}, a {@link Buffer} or a row-major {@link
   *     DeviceArray} of ints
   */
  public IntPipeline ints(Object data) {
    return queue.ints(data);
  }

  /** Starts a pipeline of the longs in some memory, as {@link #ints} does. */
  public LongPipeline longs(Object data) {
    return queue.longs(data);
  }

  /** Starts a pipeline of the floats in some memory, as {@link #ints} does. */
  public FloatPipeline floats(Object data) {
    return queue.floats(data);
  }

  /** Starts a pipeline of the doubles in some memory, as {@link #ints} does. */
  public DoublePipeline doubles(Object data) {
    return queue.doubles(data);
  }

  /**
   * Returns the algorithms over whole arrays, such as searching and sorting.
   *
   * @return algorithms that run in the device's own queue
   */
  public Algorithms algorithms() {
    return queue.algorithms();
  }

  /**
   * Checks and compiles one launch, to be made any number of times at the least cost.
   *
   * @param kernel the kernel
   * @param grid how many programs to run
   * @param arguments as for {@link #launch}, but no host memory
   * @return a graph of that launch, which runs in the device's own queue
   * @throws CompileException if the kernel cannot be compiled
   * @throws LaunchException if an argument is wrong
   */
  public Graph prepare(Kernel kernel, Grid grid, Object... arguments) {
    return queue.prepare(kernel, grid, arguments);
  }

  /**
   * Records launches in the device's own queue, as {@link Queue#capture} describes.
   *
   * @param launches code that calls {@link #launch}
   * @return a graph of those launches, which runs in the device's own queue
   * @throws LaunchException if the code does what cannot be replayed
   */
  public Graph capture(Runnable launches) {
    return queue.capture(launches);
  }

  /**
   * Waits for all the launches in the device's own queue.
   *
   * @throws LaunchException if one of them faulted; each fault is thrown at most once
   */
  public void synchronize() {
    queue.synchronize();
  }

  /** Stops the launches so far in all the device's queues, as {@link Queue#cancel} describes. */
  public void cancel() {
    session.cancel();
  }

  /**
   * Marks the point that the work in the device's own queue has reached so far.
   *
   * @return an event that happens when that work has finished
   */
  public Event record() {
    return queue.record();
  }

  /**
   * Holds back later launches in the device's own queue until an event has happened.
   *
   * @param event an event from any queue of this device
   */
  public void waitFor(Event event) {
    queue.waitFor(event);
  }

  /**
   * Creates another queue.
   *
   * @return a queue with its own order and its own faults
   */
  public Queue newQueue() {
    return Queue.open(session);
  }

  /**
   * Creates a queue that works in another library's CUDA stream.
   *
   * @param stream a {@code CUstream} or {@code cudaStream_t} of this card's primary context, or 0
   *     for the default stream; destroy it only after the queue and its graphs are closed
   * @return the queue
   * @throws LaunchException if the device is not a CUDA card, or the stream is of another context
   */
  public Queue wrapStream(long stream) {
    session.checkOpen();
    return Queue.adopt(session, session.backend().wrapStream(stream));
  }

  /**
   * Returns the device's own queue, for code that takes any queue. It closes with the device:
   * closing the queue only waits for it.
   *
   * @return the queue that {@link #launch} uses
   */
  public Queue queue() {
    return queue;
  }

  /**
   * Compiles the variant of a kernel that some arguments select, without running it.
   *
   * @param kernel the kernel
   * @param arguments as for {@link #launch}
   * @throws CompileException if the kernel cannot be compiled
   * @throws LaunchException if an argument is wrong
   */
  public void compile(Kernel kernel, Object... arguments) {
    try (Call call = Kernel.call(kernel, session, arguments)) {
      session.backend().compile(call);
    }
  }

  /**
   * Prints one stage of the compiler for the variant that some arguments select on this device.
   *
   * @param kernel the kernel
   * @param stage what to print
   * @param arguments as for {@link #launch}
   * @return the text
   * @throws CompileException if the kernel cannot be compiled
   * @throws LaunchException if an argument is wrong
   */
  public String emit(Kernel kernel, Kernel.Stage stage, Object... arguments) {
    try (Call call = Kernel.call(kernel, session, arguments)) {
      return session.backend().emit(call, Kernel.Stage.internal(stage));
    }
  }

  /**
   * Compiles the variant that a lambda's call selects, without running it.
   *
   * @param call as for {@link #launch(Grid, KernelCall)}
   */
  public void compile(KernelCall call) {
    ConfiguredCall configured = ConfiguredCall.of(call);
    Invocation made = configured.require();
    compile(configured.kernel(made), made.arguments());
  }

  /**
   * Prints one stage of the compiler for the variant that a lambda's call selects on this device.
   *
   * @param stage what to print
   * @param call as for {@link #launch(Grid, KernelCall)}
   * @return the text
   */
  public String emit(Kernel.Stage stage, KernelCall call) {
    ConfiguredCall configured = ConfiguredCall.of(call);
    Invocation made = configured.require();
    return emit(configured.kernel(made), stage, made.arguments());
  }

  /**
   * Allocates zeroed memory on the device.
   *
   * @param element a primitive class other than {@code char}, or a small float's class
   * @param length the number of elements
   * @return the buffer
   * @throws NereidException if the device is out of memory; it stays usable
   */
  public Buffer allocate(Class<?> element, long length) {
    return new Buffer(DeviceMemory.allocate(session, ElementType.of(element), length));
  }

  /**
   * Copies host memory into a new buffer. It does not wait for any queue.
   *
   * @param host a primitive array or a {@link View}
   * @return a buffer with its element type and length
   * @throws NereidException if the device is out of memory; it stays usable
   */
  public Buffer upload(Object host) {
    HostMemory memory = host instanceof View view ? view.memory : HostMemory.ofArray(host);
    return new Buffer(DeviceMemory.upload(session, memory));
  }

  /**
   * Makes a buffer of memory that another library allocated, with no copy. Accesses are checked
   * against the length that you state here.
   *
   * @param address a CUDA device pointer, or on {@code cpu} and the simulator a host address
   * @param element a primitive class other than {@code char}, or a small float's class
   * @param length the number of elements
   * @param release runs once, when the buffer and the graphs that use it are closed or unreachable
   *     and the device's queues have finished their work so far; the memory must last until then
   * @return the buffer
   * @throws LaunchException if the device cannot reach the address, or another buffer has some of
   *     the memory; {@code release} then does not run
   */
  public Buffer wrap(long address, Class<?> element, long length, Runnable release) {
    return new Buffer(
        DeviceMemory.wrap(session, address, ElementType.of(element), length, release));
  }

  /**
   * Returns how much memory new buffers can still take. For a GPU it counts what other programs
   * use. For the other devices it is the process's limit, less Nereid's own buffers.
   *
   * @return a number of bytes, which need not lie in one piece
   */
  public long freeMemory() {
    session.checkOpen();
    return session.backend().freeBytes();
  }

  /**
   * Allocates a row-major array of zeros on the device.
   *
   * @param element a primitive class other than {@code char}, or a small float's class
   * @param shape the size of each axis
   * @return the array
   * @throws NereidException if the device is out of memory; it stays usable
   */
  public DeviceArray allocateArray(Class<?> element, int... shape) {
    return DeviceArray.allocate(session, element, shape);
  }

  /**
   * Copies one array into another in the device's own queue, as {@link Queue#copy} describes.
   *
   * @param source an array of this device
   * @param destination one of the same element type and shape, which may overlap the source
   */
  public void copy(DeviceArray source, DeviceArray destination) {
    queue.copy(source, destination);
  }

  /**
   * Allocates zeroed host memory that a GPU copies directly, with no staging. On other devices it
   * is ordinary memory.
   *
   * @param bytes the size
   * @param arena frees the memory when it closes, which may be after the device has
   * @return the segment, aligned to 256 bytes
   * @throws NereidException if the host cannot lock so much memory
   */
  public MemorySegment allocatePageLocked(long bytes, Arena arena) {
    if (bytes < 0 || arena == null) {
      throw new LaunchException(
          arena == null ? "the arena is null" : "a segment cannot have " + bytes + " bytes");
    }
    session.checkOpen();
    return session.backend().allocatePageLocked(bytes, arena);
  }

  /**
   * Closes the device with its queues, buffers and events. Launches have two seconds to finish, and
   * are then cancelled; to wait longer, synchronise first. A second call does nothing.
   *
   * @throws LaunchException if a queue that finished has a fault that has not been thrown yet
   */
  @Override
  public void close() {
    session.close();
  }

  @Override
  public String toString() {
    return name() + " (" + description() + ")";
  }
}
