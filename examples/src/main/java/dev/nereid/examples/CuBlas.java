package dev.nereid.examples;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.nereid.Device;
import dev.nereid.DeviceArray;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.util.stream.Stream;

/**
 * NVIDIA's cuBLAS multiplies Nereid's arrays on the first card, between two calls of {@code
 * forEach}. All three work in one stream, so nothing is copied and the host waits only at the end.
 */
public final class CuBlas {
  private static final int N = 512;
  private static final int NOT_TRANSPOSED = 0;

  private final SymbolLookup library;

  private CuBlas(SymbolLookup library) {
    this.library = library;
  }

  /** Takes the path of libcublas, unless the system's loader finds it. */
  public static void main(String[] args) throws Throwable {
    String name = args.length > 0 ? args[0] : "libcublas.so";
    try (Device device = Device.open("cuda:0");
        Arena arena = Arena.ofConfined()) {
      var blas = new CuBlas(SymbolLookup.libraryLookup(name, Arena.global()));
      float[] product = blas.multiply(device, arena);
      int wrong = 0;
      for (int i = 0; i < product.length; i++) {
        wrong += product[i] == expected(i / N, i % N) ? 0 : 1;
      }
      System.out.printf("cuBLAS on %s: %d of %d elements wrong%n", device, wrong, product.length);
      if (wrong > 0) {
        throw new IllegalStateException("the product is wrong");
      }
    }
  }

  private float[] multiply(Device device, Arena arena) throws Throwable {
    DeviceArray a = device.allocateArray(float.class, N, N);
    DeviceArray b = device.allocateArray(float.class, N, N);
    DeviceArray c = device.allocateArray(float.class, N, N);
    long aAddress = a.buffer().address();
    long bAddress = b.buffer().address();
    long cAddress = c.buffer().address();
    MemorySegment created = arena.allocate(ADDRESS);
    call("cublasCreate_v2", created);
    MemorySegment handle = created.get(ADDRESS, 0);
    try (a;
        b;
        c) {
      call("cublasSetStream_v2", handle, device.queue().stream());

      device.forEach(N, N, (row, k) -> a.setFloat(row, k, left(row, k)));
      device.forEach(N, N, (k, column) -> b.setFloat(k, column, right(k, column)));
      // cuBLAS counts by columns, so it is given the factors in the other order.
      call(
          "cublasSgemm_v2",
          handle,
          NOT_TRANSPOSED,
          NOT_TRANSPOSED,
          N,
          N,
          N,
          arena.allocateFrom(JAVA_FLOAT, 1),
          bAddress,
          N,
          aAddress,
          N,
          arena.allocateFrom(JAVA_FLOAT, 0),
          cAddress,
          N);
      device.forEach(N, N, (row, at) -> c.setFloat(row, at, Math.max(c.getFloat(row, at), 0)));

      float[] product = new float[N * N];
      c.copyTo(product);
      return product;
    } finally {
      call("cublasDestroy_v2", handle);
    }
  }

  /** Calls a function that takes ints and addresses, and returns a status. */
  private void call(String function, Object... arguments) throws Throwable {
    MemoryLayout[] layouts =
        Stream.of(arguments)
            .map(x -> x instanceof Integer ? JAVA_INT : x instanceof Long ? JAVA_LONG : ADDRESS)
            .toArray(MemoryLayout[]::new);
    Object status =
        Linker.nativeLinker()
            .downcallHandle(library.findOrThrow(function), FunctionDescriptor.of(JAVA_INT, layouts))
            .invokeWithArguments(arguments);
    if (!status.equals(0)) {
      throw new IllegalStateException(function + " failed with status " + status);
    }
  }

  // Small integers, whose sums are exact in any order.

  private static int left(int row, int k) {
    return (row * 3 + k) % 7 - 3;
  }

  private static int right(int k, int column) {
    return (k * k + column) % 11 - 5;
  }

  private static int expected(int row, int column) {
    int sum = 0;
    for (int k = 0; k < N; k++) {
      sum += left(row, k) * right(k, column);
    }
    return Math.max(sum, 0);
  }
}
