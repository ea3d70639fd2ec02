package dev.nereid;

/**
 * The operations of the kernel language, to be imported statically.
 *
 * {@snippet :
 * @CodeReflection
 * static void scale(Ptr x, float factor, int n, @Constant int BLOCK) {
 *   var i = add(programId(0) * BLOCK, arange(0, BLOCK));
 *   var inside = compare(i, n, LessThan);
 *   store(add(x, i), mul(load(add(x, i), inside), factor), inside);
 * }
 * }
 *
 * <p>It inherits them by subject, from {@link GridOps}, {@link ShapeOps}, {@link ArithmeticOps},
 * {@link LogicOps}, {@link MathOps}, {@link ReductionOps}, {@link SortingOps}, {@link ProductOps}
 * and {@link MemoryOps}.
 *
 * <p>An {@code Object} operand is a {@link Tensor} or a scalar: a Java number or boolean, or a tile
 * of rank 0. Operands broadcast against each other, aligned at their last axis. Types, shapes, axes
 * and enums are compile-time constants.
 *
 * <p>Mixed types follow Java's numeric promotion, for tiles, scalars and constants alike: bytes and
 * shorts compute in {@code int}, and a {@code double} scalar makes a {@code float} tile {@code
 * double}. A small float stays small only with its own type, and otherwise counts as {@code float}.
 * Mathematical functions convert integers to {@code double}.
 *
 * <p>An integer lane that is divided by zero fails the launch, unless a mask or {@link #where}
 * discards it before any use but arithmetic. A divisor that is a masked load's padding gives 0.
 */
public final class Triton extends MemoryOps {
  private Triton() {}

  /** The relations that {@link #compare} tests. */
  public enum CompareKind {
    /** {@code a == b}. */
    Equal,
    /** {@code a != b}. */
    NotEqual,
    /** {@code a < b}. */
    LessThan,
    /** {@code a <= b}. */
    LessThanOrEqual,
    /** {@code a > b}. */
    GreaterThan,
    /** {@code a >= b}. */
    GreaterThanOrEqual
  }

  /** How {@link #dot(Tensor, Tensor, Precision)} multiplies {@code float}s. */
  public enum Precision {
    /** With all 24 bits of each operand. */
    IEEE,
    /**
     * With at least 11 bits of each operand, which lets tensor cores do it. For 8-bit floats, it
     * lets them keep the sums of one {@code dot} with 14 bits.
     */
    TF32
  }

  /** Advice on how to cache a load or a store. A device ignores what it has no use for. */
  public enum Hint {
    /** The data will not be used again soon. */
    EVICT_FIRST,
    /** The data will be used again. */
    EVICT_LAST,
    /** Cache a load at all levels. */
    CACHE_ALL,
    /** Cache only at the level that all programs share. */
    CACHE_GLOBAL,
    /** The data is accessed once. */
    CACHE_STREAMING,
    /** Keep a store in the cache. */
    WRITE_BACK,
    /** Write a store through to memory. */
    WRITE_THROUGH,
    /** Read memory anew at each load, because another program may have changed it. */
    VOLATILE
  }

  /** How an atomic update is ordered with the program's other accesses. */
  public enum MemoryOrder {
    /** Not at all, as other programs see them. */
    RELAXED,
    /** Later accesses stay after it. */
    ACQUIRE,
    /** Earlier accesses stay before it. */
    RELEASE,
    /** Both acquire and release. */
    ACQUIRE_RELEASE
  }

  /** Who sees an update as atomic and ordered. */
  public enum MemoryScope {
    /** This program. */
    PROGRAM,
    /** All programs on the device. */
    DEVICE,
    /** The host and other devices too. */
    SYSTEM
  }

  /**
   * Prints values to standard output while the kernel runs.
   *
   * @param prefix a constant that labels the output
   * @param values tiles or scalars
   */
  @CodeReflection
  public static void devicePrint(String prefix, Object... values) {
    Primitives.print(prefix, values);
  }

  /**
   * Fails the launch with a {@link LaunchException} unless a condition holds throughout.
   *
   * @param condition booleans
   * @param message a constant
   */
  @CodeReflection
  public static void deviceAssert(Object condition, String message) {
    Primitives.deviceAssert(condition, message);
  }

  /**
   * Fails the compilation with a {@link CompileException} unless a condition holds.
   *
   * @param condition a constant
   * @param message a constant
   */
  @CodeReflection
  public static void staticAssert(boolean condition, String message) {
    Primitives.staticAssert(condition, message);
  }
}
