package dev.nereid.internal.runtime;

import dev.nereid.CompileException;
import dev.nereid.Grid;
import dev.nereid.LaunchException;
import dev.nereid.NereidException;
import dev.nereid.internal.interpreter.Interpreter;
import dev.nereid.internal.interpreter.PointerArgument;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/** The device that calls a kernel's own method, on the launching thread. */
final class InterpreterBackend implements Backend {
  static final String NAME = "interpreter";
  private static final int HOST_ALIGNMENT = 256;

  @Override
  public String name() {
    return NAME;
  }

  @Override
  public String description() {
    return "plain Java: forEach on the JVM's threads, and tile kernels one program at a time";
  }

  @Override
  public String target() {
    return NAME;
  }

  @Override
  public boolean isGpu() {
    return false;
  }

  @Override
  public Allocation allocate(long bytes) {
    try {
      return new InterpreterMemory(Arena.ofAuto().allocate(bytes));
    } catch (OutOfMemoryError e) {
      throw new NereidException("the interpreter is out of memory for " + bytes + " bytes", e);
    }
  }

  @Override
  public Allocation reserve(long bytes) {
    return allocate(bytes);
  }

  @Override
  public Allocation wrap(long address, long bytes, Runnable release) {
    throw new LaunchException("the interpreter cannot wrap an address; pass a View of a segment");
  }

  /** Its buffers are the JVM's direct memory, whose default limit is that of the heap. */
  @Override
  public long freeBytes() {
    return Math.max(0, Runtime.getRuntime().maxMemory() - InterpreterMemory.liveBytes());
  }

  @Override
  public Stream wrapStream(long stream) {
    throw new LaunchException("the interpreter cannot work in a CUDA stream");
  }

  @Override
  public MemorySegment allocatePageLocked(long bytes, Arena arena) {
    try {
      return arena.allocate(bytes, HOST_ALIGNMENT);
    } catch (IllegalStateException | WrongThreadException e) {
      throw new LaunchException("the arena is closed, or confined to another thread", e);
    } catch (OutOfMemoryError e) {
      throw new NereidException("the host is out of memory for " + bytes + " bytes", e);
    }
  }

  @Override
  public int processors() {
    return 1;
  }

  @Override
  public boolean mayWrite(Call call, int index) {
    return true;
  }

  @Override
  public Stream newStream() {
    return new InterpreterStream();
  }

  @Override
  public void compile(Call call) {
    javaKernel(call);
  }

  @Override
  public String emit(Call call, Stage stage) {
    return call.specialisation().emit(call.options(), stage);
  }

  @Override
  public void trim() {
    // The garbage collector frees the interpreter's memory.
  }

  static JavaDefinition javaKernel(Call call) {
    if (call.definition() instanceof JavaDefinition kernel) {
      return kernel;
    }
    throw new CompileException(
        "the interpreter runs only Java kernels, and "
            + call.definition().name()
            + " is Triton IR; use the cpu device");
  }

  /** Runs a grid, and now and then {@code poll}, which may throw. */
  static void run(Call call, Grid grid, Runnable poll) {
    JavaDefinition kernel = javaKernel(call);
    List<Parameter> parameters = kernel.parameters();
    var arguments = new Object[parameters.size()];
    Map<boolean[], MemorySegment> copies = new IdentityHashMap<>();
    for (int i = 0; i < arguments.length; i++) {
      arguments[i] = call.argument(i);
      if (arguments[i] instanceof Elements elements) {
        Class<?> element = elements.element().javaClass();
        arguments[i] =
            new PointerArgument(open(elements, copies), element, parameters.get(i).label());
      }
    }
    Map<boolean[], MemorySegment> originals = new IdentityHashMap<>();
    copies.forEach((array, copy) -> originals.put(array, HostMemory.snapshot(copy)));
    try {
      Interpreter.run(
          kernel.method(), kernel.signature(), arguments, grid.x(), grid.y(), grid.z(), poll);
    } finally {
      copies.forEach(
          (array, copy) -> HostMemory.ofArray(array).commitChanges(copy, originals.get(array)));
    }
  }

  /** Arguments in one array of booleans share one copy of it, so that they still alias. */
  private static MemorySegment open(Elements elements, Map<boolean[], MemorySegment> copies) {
    MemorySegment whole;
    if (elements instanceof HostMemory host) {
      if (host.booleans() == null) {
        return host.open();
      }
      whole = copies.computeIfAbsent(host.booleans(), array -> HostMemory.ofArray(array).open());
    } else {
      whole = InterpreterMemory.of((DeviceMemory) elements).segment();
    }
    return whole.asSlice(elements.offset(), elements.bytes());
  }
}
