package dev.nereid;

import dev.nereid.internal.algorithms.Site;
import dev.nereid.internal.algorithms.Spares;
import dev.nereid.internal.lambda.KernelLambda.Invocation;
import dev.nereid.internal.pipeline.Plan;
import dev.nereid.internal.runtime.Backend;
import dev.nereid.internal.runtime.Backends;
import dev.nereid.internal.runtime.Call;
import dev.nereid.internal.runtime.Capture;
import dev.nereid.internal.runtime.Session;
import dev.nereid.internal.scalar.ForEach;
import dev.nereid.internal.scalar.Range;
import java.lang.ref.Reference;

/**
 * An order of launches on a device, from {@link Device#newQueue}. Work in different queues may run
 * at the same time, and each queue reports its own faults. A queue is thread-safe.
 */
public final class Queue implements AutoCloseable {
  final Session session;
  private final Backend.Stream stream;
  private final Spares spares = new Spares();

  Queue(Session session, Backend.Stream stream) {
    this.session = session;
    this.stream = stream;
  }

  static Queue open(Session session) {
    return adopt(session, session.newStream());
  }

  static Queue adopt(Session session, Backend.Stream stream) {
    var queue = new Queue(session, stream);
    session.adopt(queue, stream);
    return queue;
  }

  /**
   * Runs a kernel, compiling it first if these arguments need a new variant.
   *
   * <p>A launch with an array or a {@link View} returns when the results are in it. A launch with
   * buffers only may return at once; its fault is then thrown by the queue's next synchronising
   * call, or by any call that would give the host what it wrote.
   *
   * @param kernel the kernel
   * @param grid how many programs to run
   * @param arguments one for each parameter: a primitive array, {@link View} or {@link Buffer} for
   *     a {@link Ptr}, and for a scalar a value that Java would widen to its type
   * @throws CompileException if the kernel cannot be compiled; nothing has changed
   * @throws LaunchException if an argument is wrong, or a kernel faulted
   */
  public void launch(Kernel kernel, Grid grid, Object... arguments) {
    if (grid == null) {
      throw new LaunchException("the grid is null");
    }
    long cancellationsAtCall = stream.cancellations();
    stream.acquire();
    try (Call call = Kernel.call(kernel, session, arguments)) {
      call.launch(stream, grid, cancellationsAtCall);
    } finally {
      stream.release();
      Reference.reachabilityFence(this);
    }
  }

  /**
   * Runs the kernel that a lambda calls, as {@link #launch(Kernel, Grid, Object...)} does.
   *
   * @param grid how many programs to run
   * @param call such as {@code () -> scale(Ptr.of(x), 2f, n, 256)}; its arguments are evaluated now
   * @throws CompileException if the lambda has another form, or the kernel cannot be compiled
   * @throws LaunchException if an argument is wrong, or a kernel faulted
   */
  public void launch(Grid grid, KernelCall call) {
    ConfiguredCall configured = ConfiguredCall.of(call);
    Invocation made = configured.evaluate();
    if (made != null) {
      launch(configured.kernel(made), grid, made.arguments());
    }
  }

  /**
   * Checks and compiles the launch of a lambda's kernel, with the arguments that it has now.
   *
   * @param grid how many programs to run
   * @param call as for {@link #launch(Grid, KernelCall)}, but with no host memory
   * @return a graph of that launch, which runs in this queue
   */
  public Graph prepare(Grid grid, KernelCall call) {
    ConfiguredCall configured = ConfiguredCall.of(call);
    Invocation made = configured.require();
    return prepare(configured.kernel(made), grid, made.arguments());
  }

  /**
   * Runs a body for each index, as {@link Device#forEach(int, Body)} describes.
   *
   * @param n the number of elements
   * @param body what to do for one element
   */
  public void forEach(int n, Body body) {
    run(Range.ofInts(n), body);
  }

  /**
   * Runs a body for each row and column, as {@link Device#forEach(int, Body)} describes.
   *
   * @param rows the number of rows
   * @param columns the number of columns
   * @param body what to do for one element
   */
  public void forEach(int rows, int columns, Body.Of2 body) {
    run(Range.ofInts(rows, columns), body);
  }

  /**
   * Runs a body for each plane, row and column, as {@link Device#forEach(int, Body)} describes.
   *
   * @param planes the number of planes
   * @param rows the number of rows
   * @param columns the number of columns
   * @param body what to do for one element
   */
  public void forEach(int planes, int rows, int columns, Body.Of3 body) {
    run(Range.ofInts(planes, rows, columns), body);
  }

  /**
   * Runs a body for each {@code long} index, as {@link Device#forEach(int, Body)} describes.
   *
   * @param n the number of elements
   * @param body what to do for one element
   */
  public void forEachLong(long n, Body.OfLong body) {
    run(Range.ofLongs(n), body);
  }

  /**
   * Sets every element of an array. Like a launch, it may return at once, and a graph can record
   * it.
   *
   * @param array an array of this device
   * @param value one that Java would assign to the element type; for small floats, one of their
   *     class
   */
  public void fill(DeviceArray array, Object value) {
    ArrayCopies.fill(this, array, value);
  }

  /**
   * Copies one array into another, whatever their strides. Like a launch, it may return at once,
   * and a graph can record it.
   *
   * @param source an array of this device
   * @param destination one of the same element type and shape, which may overlap the source
   */
  public void copy(DeviceArray source, DeviceArray destination) {
    ArrayCopies.copy(this, source, destination);
  }

  /** Starts a pipeline that runs in this queue, as {@link Device#range} describes. */
  public IntPipeline range(int n) {
    return new IntPipeline(Plan.ofRange(site(), int.class, n));
  }

  /** Starts a pipeline that runs in this queue, as {@link Device#rangeLong} describes. */
  public LongPipeline rangeLong(long n) {
    return new LongPipeline(Plan.ofRange(site(), long.class, n));
  }

  /** Starts a pipeline that runs in this queue, as {@link Device#ints} describes. */
  public IntPipeline ints(Object data) {
    return new IntPipeline(Plan.ofData(site(), data, int.class));
  }

  /** Starts a pipeline that runs in this queue, as {@link Device#longs} describes. */
  public LongPipeline longs(Object data) {
    return new LongPipeline(Plan.ofData(site(), data, long.class));
  }

  /** Starts a pipeline that runs in this queue, as {@link Device#floats} describes. */
  public FloatPipeline floats(Object data) {
    return new FloatPipeline(Plan.ofData(site(), data, float.class));
  }

  /** Starts a pipeline that runs in this queue, as {@link Device#doubles} describes. */
  public DoublePipeline doubles(Object data) {
    return new DoublePipeline(Plan.ofData(site(), data, double.class));
  }

  /**
   * Overwrites an array from host memory, after this queue's work so far and without waiting for
   * it. The source has been read when the call returns, into a temporary array on the device.
   *
   * @param destination an array of this device
   * @param source anything that {@link DeviceArray#copyFrom} takes, other than a buffer
   */
  public void write(DeviceArray destination, Object source) {
    Capture.forbid("write host memory to an array");
    ArrayCopies.write(this, destination, source);
  }

  /**
   * Keeps an array's elements as this queue's work so far will leave them, without waiting.
   *
   * @param source an array of this device, which later launches may overwrite
   * @return a copy on the device, for the host to fetch while those launches run
   */
  public Snapshot read(DeviceArray source) {
    Capture.forbid("take a snapshot");
    DeviceArray copy = ArrayCopies.duplicate(this, source);
    stream.poll();
    return new Snapshot(copy, stream, record());
  }

  /**
   * Returns this queue's CUDA stream. Another library's work in it runs in order with the launches,
   * and {@link #synchronize} waits for it too. A graph does not record such work.
   *
   * @return a {@code CUstream}, which is also a {@code cudaStream_t}; it lasts as long as the queue
   * @throws LaunchException if the device is not a CUDA card
   */
  public long stream() {
    if (!session.backend().isGpu()) {
      throw new LaunchException(session.backend().name() + " has no CUDA streams");
    }
    stream.acquire();
    try {
      return stream.driverHandle();
    } finally {
      stream.release();
    }
  }

  /**
   * Returns the algorithms over whole arrays, such as searching and sorting.
   *
   * @return algorithms that run in this queue
   */
  public Algorithms algorithms() {
    return new Algorithms(site());
  }

  private Site site() {
    return new Site(this, session, Buffer::new, Queue::unwrap, spares);
  }

  private static Object unwrap(Object data) {
    return Kernel.unwrap(
        data instanceof DeviceArray array && array.layout.isRowMajor() ? array.buffer() : data);
  }

  private void run(Range range, Object body) {
    session.checkOpen();
    var call = new ForEach(range, body);
    if (Backends.isInterpreter(session.backend())) {
      Capture.forbid("run forEach on the interpreter");
      synchronize();
      call.runOnJvm();
    } else {
      call.launch(this, Backends.isCpu(session.backend()));
    }
  }

  /**
   * Checks and compiles one launch, to be made any number of times at the least cost.
   *
   * @param kernel the kernel
   * @param grid how many programs to run
   * @param arguments as for {@link #launch}, but no host memory
   * @return a graph of that launch, which runs in this queue
   * @throws CompileException if the kernel cannot be compiled
   * @throws LaunchException if an argument is wrong
   */
  public Graph prepare(Kernel kernel, Grid grid, Object... arguments) {
    return capture(() -> launch(kernel, grid, arguments));
  }

  /**
   * Calls some code, and records the launches that it makes in this queue instead of running them.
   * Other threads are not affected.
   *
   * @param launches may allocate and upload, which happens once and at once; it must not pass host
   *     memory to a kernel, copy a buffer, wait, or use another queue
   * @return a graph of those launches, which runs in this queue
   * @throws LaunchException if the code does what cannot be replayed
   */
  public Graph capture(Runnable launches) {
    if (launches == null) {
      throw new LaunchException("the code to capture is null");
    }
    stream.acquire();
    try {
      return new Graph(session, this, Capture.of(stream, launches));
    } finally {
      stream.release();
    }
  }

  /**
   * Tells whether the calling thread is inside this queue's {@link #capture}. A graph is launched
   * without the locks of the code that was captured, so such code gives it scratch memory that no
   * direct launch uses. No other launch comes between the launches of a graph.
   *
   * @return whether this thread's launches are recorded instead of run
   */
  public boolean isCapturing() {
    return Capture.records(stream);
  }

  /**
   * Waits for all the launches in this queue.
   *
   * @throws LaunchException if one of them faulted; each fault is thrown at most once
   */
  public void synchronize() {
    Capture.forbid("wait for a queue");
    stream.acquire();
    try {
      stream.synchronize();
    } finally {
      stream.release();
      Reference.reachabilityFence(this);
    }
  }

  /**
   * Stops the launches that this queue has been given so far, and returns at once. Any thread may
   * call it, at any time.
   *
   * <p>A launch that is cut short counts as faulted: a {@link LaunchException} is thrown where its
   * fault would be, and the arguments that it writes are unspecified. Later launches run as usual.
   */
  public void cancel() {
    stream.cancel();
  }

  /**
   * Marks the point that this queue's work has reached so far.
   *
   * @return an event that happens when that work has finished
   */
  public Event record() {
    Capture.forbid("record an event");
    stream.acquire();
    try {
      return new Event(session, stream.record());
    } finally {
      stream.release();
      Reference.reachabilityFence(this);
    }
  }

  /**
   * Holds back this queue's later launches until an event has happened. The caller does not wait.
   *
   * @param event an event from any queue of the same device
   */
  public void waitFor(Event event) {
    Capture.forbid("wait for an event");
    stream.acquire();
    try {
      Backend.Marker marker = Event.acquire(event, session);
      try {
        stream.waitFor(marker);
      } finally {
        marker.release();
      }
    } finally {
      stream.release();
      Reference.reachabilityFence(this);
    }
  }

  /**
   * Waits for the queue's launches, and frees it. A second call does nothing.
   *
   * @throws LaunchException if a launch faulted and that has not been thrown yet
   */
  @Override
  public void close() {
    spares.clear();
    if (stream != session.stream()) {
      stream.drainAndClose();
    } else if (session.isOpen()) {
      synchronize();
    }
  }
}
