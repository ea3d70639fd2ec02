package dev.nereid.internal.algorithms;

import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.conv;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.store;

import dev.nereid.Buffer;
import dev.nereid.CodeReflection;
import dev.nereid.DeviceArray;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.LaunchException;
import dev.nereid.NereidException;
import dev.nereid.Ptr;
import dev.nereid.Queue;
import dev.nereid.Tensor;
import dev.nereid.internal.runtime.Backends;
import dev.nereid.internal.runtime.Capture;
import dev.nereid.internal.runtime.DeviceMemory;
import dev.nereid.internal.runtime.ElementType;
import dev.nereid.internal.runtime.Elements;
import dev.nereid.internal.runtime.HostMemory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The memory of one call of an algorithm.
 *
 * <p>A kernel takes {@link Elements} as they are, which suits an algorithm of one launch. One of
 * several launches works on the buffers that {@link #read}, {@link #write} and {@link #update}
 * give, and ends with {@link #finish}. It takes all its memory before it changes the caller's, so
 * that running out leaves that as it was.
 */
public final class Workspace implements AutoCloseable {
  private static final int CLEARED_AT_ONCE = 1024;
  private static final Kernel CLEAR = Kernel.of(Workspace.class, "clear");

  private final Site site;
  private final String algorithm;
  private final List<DeviceMemory> borrowed = new ArrayList<>();
  private final List<Runnable> copiesBack = new ArrayList<>();

  /** Takes the name of the public method, for messages. */
  public Workspace(Site site, String algorithm) {
    site.session().checkOpen();
    this.site = site;
    this.algorithm = algorithm;
  }

  /** Returns a workspace for a step whose scratch memory can go before the call ends. */
  public Workspace part() {
    return new Workspace(site, algorithm);
  }

  /** Returns the queue to launch in. */
  public Queue queue() {
    return site.queue();
  }

  /** Tells whether programs are a GPU's, real or simulated, and so want a GPU's tiles. */
  public boolean hasWarps() {
    return !isInterpreter() && !site.session().backend().name().equals("cpu");
  }

  /** Tells whether programs are compiled for a CPU, where a plain loop may beat tiles. */
  public boolean runsLoops() {
    return !hasWarps() && !isInterpreter();
  }

  /** Tells whether the device runs Java itself. */
  public boolean isInterpreter() {
    return Backends.isInterpreter(site.session().backend());
  }

  /** Returns a GPU's multiprocessors, or the CPU's threads. */
  public int processors() {
    return site.session().backend().processors();
  }

  /** Returns the exception for a wrong argument. */
  public LaunchException refuse(String problem) {
    return new LaunchException(algorithm + ": " + problem);
  }

  /**
   * Checks what the caller passed, and copies nothing.
   *
   * @param name that of the parameter
   * @param allowed the element types that it may have
   */
  public Elements elements(Object data, String name, Class<?>... allowed) {
    Object memory = site.unwrap().apply(data);
    if (memory != null && HostMemory.elementOf(memory) != null) {
      memory = HostMemory.ofArray(memory);
    }
    if (memory instanceof DeviceArray) {
      throw refuse(name + " must be row-major with no gaps; copy it into a new array first");
    } else if (!(memory instanceof Elements)) {
      throw refuse(
          "%s must be an array, a View or device memory, but is %s"
              .formatted(name, HostMemory.describe(memory)));
    }
    Elements elements = (Elements) memory;
    if (!List.of(allowed).contains(elements.element().javaClass())) {
      var names = List.of(allowed).stream().map(Class::getSimpleName).toList();
      throw refuse(
          "%s must hold %s, but holds %s"
              .formatted(name, String.join(" or ", names), elements.element()));
    }
    if (elements instanceof DeviceMemory onDevice) {
      onDevice.checkUsable(site.session(), algorithm + ": " + name);
    }
    return elements;
  }

  /** Returns the elements of a buffer, or elements as they are. */
  public Elements asElements(Object memory) {
    return (Elements) site.unwrap().apply(memory);
  }

  /** Returns device memory as a buffer, and host memory as it is. */
  public Object asBuffer(Elements memory) {
    return memory instanceof DeviceMemory onDevice ? site.wrap().apply(onDevice) : memory;
  }

  /** Tells whether two arguments share a byte. */
  public static boolean overlap(Elements a, Elements b) {
    return a instanceof DeviceMemory first
        ? b instanceof DeviceMemory second && first.overlaps(second)
        : b instanceof HostMemory other && ((HostMemory) a).overlaps(other);
  }

  /** Refuses a result that shares a byte with one of the other arguments. */
  public void requireApart(String name, Elements result, Elements... others) {
    for (Elements other : others) {
      if (overlap(result, other)) {
        throw refuse(name + " overlaps another argument");
      }
    }
  }

  /** Returns the elements on the device, for reading only. */
  public Buffer read(Elements data) {
    if (data instanceof DeviceMemory onDevice) {
      return site.wrap().apply(onDevice);
    }
    Capture.forbid("pass host memory to " + algorithm);
    DeviceMemory copy;
    try {
      copy = DeviceMemory.upload(site.session(), (HostMemory) data);
    } catch (NereidException e) {
      throw e instanceof LaunchException ? e : shortage(data.bytes(), e);
    }
    borrowed.add(copy);
    return site.wrap().apply(copy);
  }

  /** Returns a buffer for a result, every element of which the algorithm must write. */
  public Buffer write(Elements result) {
    if (result instanceof DeviceMemory onDevice) {
      return site.wrap().apply(onDevice);
    }
    Capture.forbid("pass host memory to " + algorithm);
    return copiedBack(scratch(result.element().javaClass(), result.length()), (HostMemory) result);
  }

  /** Returns the elements on the device, for changing them in place. */
  public Buffer update(Elements data) {
    return data instanceof HostMemory host ? copiedBack(read(data), host) : read(data);
  }

  private Buffer copiedBack(Buffer buffer, HostMemory host) {
    host.checkAccess(algorithm + ": the result", true);
    copiesBack.add(() -> ((DeviceMemory) site.unwrap().apply(buffer)).copyTo(host));
    return buffer;
  }

  /** Returns memory that may hold anything, and that is the algorithm's until {@link #close}. */
  public Buffer scratch(Class<?> element, long length) {
    ElementType type = ElementType.of(element);
    DeviceMemory piece = queue().isCapturing() ? null : site.spares().take(type, length);
    if (piece == null) {
      piece = reserve(type, length);
    }
    borrowed.add(piece);
    return site.wrap().apply(piece.slice(0, length));
  }

  /** Returns scratch memory, which a launch clears, so that a graph clears it at each replay. */
  public Buffer zeros(Class<?> element, long length) {
    Buffer buffer = scratch(element, length);
    fill(buffer, 0);
    return buffer;
  }

  /** Sets every element. */
  public void fill(Buffer buffer, long value) {
    queue()
        .launch(
            CLEAR, Grid.covering(buffer.length(), CLEARED_AT_ONCE), buffer, buffer.length(), value);
  }

  @CodeReflection
  static void clear(Ptr memory, long length, long value) {
    Tensor i = arange(0, CLEARED_AT_ONCE).add((long) programId(0) * CLEARED_AT_ONCE);
    store(memory.add(i), conv(memory.elementType(), value), i.lt(length));
  }

  /** Returns new memory for the caller to keep. The algorithm must write every element. */
  public Buffer result(Class<?> element, long length) {
    return site.wrap().apply(reserve(ElementType.of(element), length));
  }

  private DeviceMemory reserve(ElementType element, long length) {
    try {
      return DeviceMemory.reserve(site.session(), element, length);
    } catch (NereidException e) {
      throw e instanceof LaunchException ? e : shortage(length * element.bytes(), e);
    }
  }

  private NereidException shortage(long bytes, NereidException cause) {
    site.spares().clear();
    return new NereidException(
        "%s needs %d more bytes on the device, and has left its input as it was: %s"
            .formatted(algorithm, bytes, cause.getMessage()),
        cause);
  }

  /** Waits for the queue, and returns the ints or the longs of a small buffer. */
  public long[] fetch(Buffer numbers) {
    Capture.forbid("call " + algorithm);
    queue().synchronize();
    int length = Math.toIntExact(numbers.length());
    if (numbers.element() == int.class) {
      int[] ints = new int[length];
      numbers.copyTo(ints);
      return Arrays.stream(ints).asLongStream().toArray();
    }
    long[] longs = new long[length];
    numbers.copyTo(longs);
    return longs;
  }

  /** Waits for the results that go to host memory, and copies them there. */
  public void finish() {
    if (!copiesBack.isEmpty()) {
      queue().synchronize();
      copiesBack.forEach(Runnable::run);
    }
  }

  /** Gives the scratch memory back. Launches that use it may still be running. */
  @Override
  public void close() {
    // A graph's memory is its own.
    borrowed.forEach(queue().isCapturing() ? DeviceMemory::close : site.spares()::keep);
    borrowed.clear();
  }
}
