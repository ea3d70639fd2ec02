package dev.nereid.internal.pipeline;

import dev.nereid.internal.pipeline.kernels.Operator;
import dev.nereid.internal.runtime.ElementType;

/**
 * The tile that each program of a kernel works on.
 *
 * @param rows how many parts a scan treats apart. On a GPU, a row stays within a warp
 */
record Tiles(int size, int rows, int warps) {
  private static final int WARPS = 8;
  private static final int THREADS = 32 * WARPS;

  /** The CPU's tile stays in its first cache, or in its second where a look-back has to pay. */
  private static final int SHORT_ON_CPU = 1024;

  private static final int LONG_ON_CPU = 16384;

  /** For kernels that only stream. The compiler has two such tiles under way at once. */
  static Tiles streaming(boolean hasWarps, Class<?> type) {
    return hasWarps ? ofBytes(32, type) : new Tiles(SHORT_ON_CPU, 1, WARPS);
  }

  /** Programs wait for each other, so each must hold enough for the memory to stay busy. */
  static Tiles waiting(boolean hasWarps, Class<?> type) {
    return hasWarps ? ofBytes(128, type) : new Tiles(LONG_ON_CPU, 1, WARPS);
  }

  static Tiles scanning(boolean hasWarps, Operator op) {
    if (op.kind() == Operator.Kind.READS) {
      return new Tiles(SHORT_ON_CPU, 1, WARPS);
    }
    int size = waiting(hasWarps, op.type()).size;
    return new Tiles(size, hasWarps ? 2 * THREADS : 1, WARPS);
  }

  private static Tiles ofBytes(int inEachThread, Class<?> type) {
    return new Tiles(inEachThread / ElementType.of(type).bytes() * THREADS, THREADS, WARPS);
  }
}
