package dev.nereid.internal.ffi;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.nereid.CompileException;
import dev.nereid.LaunchException;
import dev.nereid.NereidException;
import dev.nereid.internal.runtime.Reaper;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Locale;

/**
 * The functions of nereid.h, each named as it is there.
 *
 * <p>All of them take at most six integers or pointers, which travel in registers, so one method
 * handle serves them all. A handle for each signature would add tens of milliseconds to start-up.
 */
enum Api {
  ERROR_FAILURE,
  ERROR_MESSAGE,
  ERROR_DESTROY,
  BYTES_DATA,
  BYTES_DESTROY,
  KERNEL_CREATE,
  KERNEL_DESTROY,
  KERNEL_NAME,
  KERNEL_PARAMETER_COUNT,
  KERNEL_PARAMETERS,
  KERNEL_EMIT,
  KERNEL_COMPILATION,
  DEVICE_LIST,
  DEVICE_OPEN,
  DEVICE_DESTROY,
  DEVICE_NAME,
  DEVICE_DESCRIPTION,
  DEVICE_TARGET,
  DEVICE_PROCESSORS,
  DEVICE_FREE_MEMORY,
  DEVICE_COMPILE,
  DEVICE_EMIT,
  DEVICE_TRIM,
  BUFFER_CREATE,
  BUFFER_RESERVE,
  BUFFER_WRAP,
  BUFFER_DESTROY,
  BUFFER_ADDRESS,
  BUFFER_SYNCHRONIZE,
  HOST_MEMORY_CREATE,
  HOST_MEMORY_DESTROY,
  QUEUE_CREATE,
  QUEUE_FROM_STREAM,
  QUEUE_STREAM,
  QUEUE_DESTROY,
  QUEUE_LAUNCH,
  QUEUE_RUN,
  QUEUE_SYNCHRONIZE,
  QUEUE_QUERY,
  QUEUE_CANCEL,
  QUEUE_WRITE,
  QUEUE_READ,
  QUEUE_COPY,
  QUEUE_RECORD,
  QUEUE_WAIT,
  GRAPH_CREATE,
  GRAPH_ADD,
  GRAPH_LAUNCH,
  GRAPH_DESTROY,
  EVENT_SYNCHRONIZE,
  EVENT_ELAPSED,
  EVENT_DESTROY;

  /** The most segments that {@link #checkHolding} takes. */
  static final int MOST_HELD = 8;

  private static final int FAILURE_COMPILE = 1;
  private static final int FAILURE_ARGUMENT = 2;
  private static final int FAILURE_FAULT = 3;
  private static final int FAILURE_OUT_OF_MEMORY = 4;

  private static final MethodHandle CALL =
      Linker.nativeLinker()
          .downcallHandle(
              FunctionDescriptor.of(
                  JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG));

  private static Path file;
  private static SymbolLookup library;

  private volatile MemorySegment function;

  /** A device has run out of memory, and is still usable. */
  static final class OutOfDeviceMemory extends NereidException {
    private static final long serialVersionUID = 1L;

    OutOfDeviceMemory(String message) {
      super(message);
    }
  }

  /** The function ignores the extra arguments, but their arenas cannot close during the call. */
  private static final class Holding {
    static final MethodHandle CALL =
        Linker.nativeLinker()
            .downcallHandle(
                FunctionDescriptor.of(
                        JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG)
                    .appendArgumentLayouts(
                        Collections.nCopies(MOST_HELD, ADDRESS).toArray(new MemoryLayout[0])))
            .asSpreader(MemorySegment[].class, MOST_HELD);
  }

  static synchronized Path libraryFile() {
    try {
      file = file == null ? LibraryFile.locate() : file;
      return file;
    } catch (IOException e) {
      throw new NereidException(
          "cannot unpack the native library (" + e + "); set NEREID_CACHE to a private folder", e);
    }
  }

  private static synchronized MemorySegment find(String symbol) {
    if (library == null) {
      try {
        library = SymbolLookup.libraryLookup(libraryFile(), Arena.global());
      } catch (IllegalArgumentException e) {
        throw new NereidException(
            "cannot load " + file + "; it needs glibc 2.28 and a file system that allows execution",
            e);
      }
    }
    MemorySegment found = library.find(symbol).orElse(null);
    if (found == null) {
      throw new NereidException(
          "the native library lacks " + symbol + "; it is of another version");
    }
    return found;
  }

  private MemorySegment function() {
    if (function == null) {
      function = find("nereid_".concat(name().toLowerCase(Locale.ROOT)));
    }
    return function;
  }

  /** Calls the function. Of a result narrower than a long, only the low bits count. */
  long call(long a, long b, long c, long d, long e, long f) {
    if (Reaper.UNLOADABLE) {
      Leftovers.calling(this, a, b);
    }
    return invoke(function(), a, b, c, d, e, f);
  }

  /** Calls a function without parameters that the library has for Java alone. */
  static long callUndeclared(String symbol) {
    return invoke(find(symbol), 0, 0, 0, 0, 0, 0);
  }

  /** Returns a call of the function that needs none of Nereid's classes. */
  MethodHandle boundTo(long a, long b) {
    return MethodHandles.dropReturn(
        MethodHandles.insertArguments(CALL, 0, function(), a, b, 0L, 0L, 0L, 0L));
  }

  private static long invoke(MemorySegment target, long a, long b, long c, long d, long e, long f) {
    try {
      return (long) CALL.invokeExact(target, a, b, c, d, e, f);
    } catch (RuntimeException | Error unchecked) {
      throw unchecked;
    } catch (Throwable impossible) {
      throw new AssertionError(impossible);
    }
  }

  long call(long handle) {
    return call(handle, 0, 0, 0, 0, 0);
  }

  /** Calls a function that can fail, and throws its error. */
  void check(long a, long b, long c, long d, long e, long f) {
    raise(call(a, b, c, d, e, f));
  }

  void check(long a, long b) {
    check(a, b, 0, 0, 0, 0);
  }

  /** Calls a function that works in native segments, and keeps their arenas open meanwhile. */
  void checkHolding(List<MemorySegment> segments, long a, long b, long c, long d, long e) {
    var held = new MemorySegment[MOST_HELD];
    for (int i = 0; i < held.length; i++) {
      held[i] = i < segments.size() ? segments.get(i) : MemorySegment.NULL;
    }
    try {
      raise((long) Holding.CALL.invokeExact(function(), a, b, c, d, e, held));
    } catch (IllegalStateException closed) {
      throw new LaunchException("a segment's arena is closed", closed);
    } catch (RuntimeException | Error unchecked) {
      throw unchecked;
    } catch (Throwable impossible) {
      throw new AssertionError(impossible);
    }
  }

  /** Throws a nereid_error, unless it is null. */
  static void raise(long error) {
    if (error == 0) {
      return;
    }
    int failure = (int) ERROR_FAILURE.call(error);
    String message = string(ERROR_MESSAGE.call(error));
    ERROR_DESTROY.call(error);
    throw switch (failure) {
      case FAILURE_COMPILE -> new CompileException(Diagnostic.forJava(message));
      case FAILURE_ARGUMENT, FAILURE_FAULT -> new LaunchException(message);
      case FAILURE_OUT_OF_MEMORY -> new OutOfDeviceMemory(message);
      default -> new NereidException(message);
    };
  }

  /** Calls a function whose last parameter receives its result, and returns that. */
  long result(long... inputs) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment output = arena.allocate(JAVA_LONG);
      var all = new long[6];
      System.arraycopy(inputs, 0, all, 0, inputs.length);
      all[inputs.length] = output.address();
      check(all[0], all[1], all[2], all[3], all[4], all[5]);
      if (Reaper.UNLOADABLE) {
        Leftovers.made(this, all[0], output.get(JAVA_LONG, 0));
      }
      return output.get(JAVA_LONG, 0);
    }
  }

  /** Calls a function whose result is nereid_bytes, and returns them as text. */
  String text(long... inputs) {
    long bytes = result(inputs);
    try {
      return string(BYTES_DATA.call(bytes));
    } finally {
      BYTES_DESTROY.call(bytes);
    }
  }

  static MemorySegment memory(long address, long bytes) {
    return MemorySegment.ofAddress(address).reinterpret(bytes);
  }

  static String string(long address) {
    return memory(address, Long.MAX_VALUE).getString(0);
  }

  /** Copies a name into native memory. A zero character would cut it short, so it is spelt out. */
  static long name(Arena arena, String name) {
    return arena.allocateFrom(name.replace("\0", "\\0")).address();
  }
}
