package dev.nereid;

import dev.nereid.Triton.Hint;
import dev.nereid.Triton.MemoryOrder;
import dev.nereid.Triton.MemoryScope;
import dev.nereid.internal.language.Atomic;

/** The operations of {@link Triton} that load, store and update memory. */
public abstract sealed class MemoryOps extends ProductOps permits Triton {
  MemoryOps() {}

  // Memory

  /**
   * Reads memory.
   *
   * @param pointers a pointer or a tile of them
   * @param hints advice for the caches
   * @return a tile of the shape of the pointers
   */
  @CodeReflection
  public static Tensor load(Tensor pointers, Hint... hints) {
    return Primitives.load(pointers, null, null, hints);
  }

  /**
   * Reads memory where a mask holds, and gives zero elsewhere.
   *
   * @param pointers a pointer or a tile of them
   * @param mask booleans; where false, no memory is touched
   * @param hints advice for the caches
   * @return a tile of the shape that the operands broadcast to
   */
  @CodeReflection
  public static Tensor load(Tensor pointers, Object mask, Hint... hints) {
    return Primitives.load(pointers, mask, null, hints);
  }

  /**
   * Reads memory where a mask holds, and gives another value elsewhere.
   *
   * @param pointers a pointer or a tile of them
   * @param mask booleans; where false, no memory is touched
   * @param other a tile or a scalar that the element type can hold, as in {@link #full}
   * @param hints advice for the caches
   * @return a tile of the shape that the operands broadcast to
   */
  @CodeReflection
  public static Tensor load(Tensor pointers, Object mask, Object other, Hint... hints) {
    return Primitives.load(pointers, mask, other, hints);
  }

  /**
   * Writes memory.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param hints advice for the caches
   */
  @CodeReflection
  public static void store(Tensor pointers, Object value, Hint... hints) {
    Primitives.store(pointers, value, null, hints);
  }

  /**
   * Writes memory where a mask holds.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param mask booleans; where false, no memory is touched
   * @param hints advice for the caches
   */
  @CodeReflection
  public static void store(Tensor pointers, Object value, Object mask, Hint... hints) {
    Primitives.store(pointers, value, mask, hints);
  }

  // Atomics

  /**
   * Adds to memory, atomically for each element. It acquires and releases across the device.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @return the old values
   */
  @CodeReflection
  public static Tensor atomicAdd(Tensor pointers, Object value) {
    return atomicAdd(pointers, value, null);
  }

  /**
   * As {@link #atomicAdd(Tensor, Object)}, where a mask holds.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param mask booleans; where false, no memory is touched
   * @return the old values, and zero where the mask is false
   */
  @CodeReflection
  public static Tensor atomicAdd(Tensor pointers, Object value, Object mask) {
    return atomicAdd(pointers, value, mask, MemoryOrder.ACQUIRE_RELEASE, MemoryScope.DEVICE);
  }

  /**
   * As {@link #atomicAdd(Tensor, Object, Object)}, with a chosen ordering.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param mask booleans, or null for all elements
   * @param order how the update is ordered with other accesses
   * @param scope which programs that order holds for
   * @return the old values, and zero where the mask is false
   */
  @CodeReflection
  public static Tensor atomicAdd(
      Tensor pointers, Object value, Object mask, MemoryOrder order, MemoryScope scope) {
    return Primitives.atomic(Atomic.ADD, pointers, value, mask, order, scope);
  }

  /**
   * Lowers memory to {@link #minimum} of itself and a value, atomically for each element. It
   * acquires and releases across the device.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @return the old values
   */
  @CodeReflection
  public static Tensor atomicMin(Tensor pointers, Object value) {
    return atomicMin(pointers, value, null);
  }

  /**
   * As {@link #atomicMin(Tensor, Object)}, where a mask holds.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param mask booleans; where false, no memory is touched
   * @return the old values, and zero where the mask is false
   */
  @CodeReflection
  public static Tensor atomicMin(Tensor pointers, Object value, Object mask) {
    return atomicMin(pointers, value, mask, MemoryOrder.ACQUIRE_RELEASE, MemoryScope.DEVICE);
  }

  /**
   * As {@link #atomicMin(Tensor, Object, Object)}, with a chosen ordering.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param mask booleans, or null for all elements
   * @param order how the update is ordered with other accesses
   * @param scope which programs that order holds for
   * @return the old values, and zero where the mask is false
   */
  @CodeReflection
  public static Tensor atomicMin(
      Tensor pointers, Object value, Object mask, MemoryOrder order, MemoryScope scope) {
    return Primitives.atomic(Atomic.MIN, pointers, value, mask, order, scope);
  }

  /**
   * Raises memory to {@link #maximum} of itself and a value, atomically for each element. It
   * acquires and releases across the device.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @return the old values
   */
  @CodeReflection
  public static Tensor atomicMax(Tensor pointers, Object value) {
    return atomicMax(pointers, value, null);
  }

  /**
   * As {@link #atomicMax(Tensor, Object)}, where a mask holds.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param mask booleans; where false, no memory is touched
   * @return the old values, and zero where the mask is false
   */
  @CodeReflection
  public static Tensor atomicMax(Tensor pointers, Object value, Object mask) {
    return atomicMax(pointers, value, mask, MemoryOrder.ACQUIRE_RELEASE, MemoryScope.DEVICE);
  }

  /**
   * As {@link #atomicMax(Tensor, Object, Object)}, with a chosen ordering.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param mask booleans, or null for all elements
   * @param order how the update is ordered with other accesses
   * @param scope which programs that order holds for
   * @return the old values, and zero where the mask is false
   */
  @CodeReflection
  public static Tensor atomicMax(
      Tensor pointers, Object value, Object mask, MemoryOrder order, MemoryScope scope) {
    return Primitives.atomic(Atomic.MAX, pointers, value, mask, order, scope);
  }

  /**
   * Applies {@link #and} to memory, atomically for each element. It acquires and releases across
   * the device.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @return the old values
   */
  @CodeReflection
  public static Tensor atomicAnd(Tensor pointers, Object value) {
    return atomicAnd(pointers, value, null);
  }

  /**
   * As {@link #atomicAnd(Tensor, Object)}, where a mask holds.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param mask booleans; where false, no memory is touched
   * @return the old values, and zero where the mask is false
   */
  @CodeReflection
  public static Tensor atomicAnd(Tensor pointers, Object value, Object mask) {
    return atomicAnd(pointers, value, mask, MemoryOrder.ACQUIRE_RELEASE, MemoryScope.DEVICE);
  }

  /**
   * As {@link #atomicAnd(Tensor, Object, Object)}, with a chosen ordering.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param mask booleans, or null for all elements
   * @param order how the update is ordered with other accesses
   * @param scope which programs that order holds for
   * @return the old values, and zero where the mask is false
   */
  @CodeReflection
  public static Tensor atomicAnd(
      Tensor pointers, Object value, Object mask, MemoryOrder order, MemoryScope scope) {
    return Primitives.atomic(Atomic.AND, pointers, value, mask, order, scope);
  }

  /**
   * Applies {@link #or} to memory, atomically for each element. It acquires and releases across the
   * device.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @return the old values
   */
  @CodeReflection
  public static Tensor atomicOr(Tensor pointers, Object value) {
    return atomicOr(pointers, value, null);
  }

  /**
   * As {@link #atomicOr(Tensor, Object)}, where a mask holds.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param mask booleans; where false, no memory is touched
   * @return the old values, and zero where the mask is false
   */
  @CodeReflection
  public static Tensor atomicOr(Tensor pointers, Object value, Object mask) {
    return atomicOr(pointers, value, mask, MemoryOrder.ACQUIRE_RELEASE, MemoryScope.DEVICE);
  }

  /**
   * As {@link #atomicOr(Tensor, Object, Object)}, with a chosen ordering.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param mask booleans, or null for all elements
   * @param order how the update is ordered with other accesses
   * @param scope which programs that order holds for
   * @return the old values, and zero where the mask is false
   */
  @CodeReflection
  public static Tensor atomicOr(
      Tensor pointers, Object value, Object mask, MemoryOrder order, MemoryScope scope) {
    return Primitives.atomic(Atomic.OR, pointers, value, mask, order, scope);
  }

  /**
   * Applies {@link #xor} to memory, atomically for each element. It acquires and releases across
   * the device.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @return the old values
   */
  @CodeReflection
  public static Tensor atomicXor(Tensor pointers, Object value) {
    return atomicXor(pointers, value, null);
  }

  /**
   * As {@link #atomicXor(Tensor, Object)}, where a mask holds.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param mask booleans; where false, no memory is touched
   * @return the old values, and zero where the mask is false
   */
  @CodeReflection
  public static Tensor atomicXor(Tensor pointers, Object value, Object mask) {
    return atomicXor(pointers, value, mask, MemoryOrder.ACQUIRE_RELEASE, MemoryScope.DEVICE);
  }

  /**
   * As {@link #atomicXor(Tensor, Object, Object)}, with a chosen ordering.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param mask booleans, or null for all elements
   * @param order how the update is ordered with other accesses
   * @param scope which programs that order holds for
   * @return the old values, and zero where the mask is false
   */
  @CodeReflection
  public static Tensor atomicXor(
      Tensor pointers, Object value, Object mask, MemoryOrder order, MemoryScope scope) {
    return Primitives.atomic(Atomic.XOR, pointers, value, mask, order, scope);
  }

  /**
   * Replaces the values in memory, atomically for each element. It acquires and releases across the
   * device.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @return the old values
   */
  @CodeReflection
  public static Tensor atomicXchg(Tensor pointers, Object value) {
    return atomicXchg(pointers, value, null);
  }

  /**
   * As {@link #atomicXchg(Tensor, Object)}, where a mask holds.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param mask booleans; where false, no memory is touched
   * @return the old values, and zero where the mask is false
   */
  @CodeReflection
  public static Tensor atomicXchg(Tensor pointers, Object value, Object mask) {
    return atomicXchg(pointers, value, mask, MemoryOrder.ACQUIRE_RELEASE, MemoryScope.DEVICE);
  }

  /**
   * As {@link #atomicXchg(Tensor, Object, Object)}, with a chosen ordering.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param mask booleans, or null for all elements
   * @param order how the update is ordered with other accesses
   * @param scope which programs that order holds for
   * @return the old values, and zero where the mask is false
   */
  @CodeReflection
  public static Tensor atomicXchg(
      Tensor pointers, Object value, Object mask, MemoryOrder order, MemoryScope scope) {
    return Primitives.atomic(Atomic.EXCHANGE, pointers, value, mask, order, scope);
  }

  /**
   * Replaces the values in memory that have the expected bits, atomically for each element. It
   * acquires and releases across the device.
   *
   * @param pointers a pointer or a tile of them
   * @param expected a tile or a scalar
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @return the old values
   */
  @CodeReflection
  public static Tensor atomicCas(Tensor pointers, Object expected, Object value) {
    return atomicCas(pointers, expected, value, MemoryOrder.ACQUIRE_RELEASE, MemoryScope.DEVICE);
  }

  /**
   * As {@link #atomicCas(Tensor, Object, Object)}, with a chosen ordering.
   *
   * @param pointers a pointer or a tile of them
   * @param expected a tile or a scalar
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param order how the update is ordered with other accesses
   * @param scope which programs that order holds for
   * @return the old values
   */
  @CodeReflection
  public static Tensor atomicCas(
      Tensor pointers, Object expected, Object value, MemoryOrder order, MemoryScope scope) {
    return atomicCas(pointers, expected, value, null, order, scope);
  }

  /**
   * As {@link #atomicCas(Tensor, Object, Object)}, where a mask holds.
   *
   * @param pointers a pointer or a tile of them
   * @param expected a tile or a scalar
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param mask booleans; memory is not touched where they are false
   * @return the old values, and zero where the mask is false
   */
  @CodeReflection
  public static Tensor atomicCas(Tensor pointers, Object expected, Object value, Object mask) {
    return atomicCas(
        pointers, expected, value, mask, MemoryOrder.ACQUIRE_RELEASE, MemoryScope.DEVICE);
  }

  /**
   * As {@link #atomicCas(Tensor, Object, Object, Object)}, with a chosen ordering.
   *
   * @param pointers a pointer or a tile of them
   * @param expected a tile or a scalar
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param mask booleans, or null for all
   * @param order how the update is ordered with other accesses
   * @param scope which programs that order holds for
   * @return the old values, and zero where the mask is false
   */
  @CodeReflection
  public static Tensor atomicCas(
      Tensor pointers,
      Object expected,
      Object value,
      Object mask,
      MemoryOrder order,
      MemoryScope scope) {
    return Primitives.atomicCas(pointers, expected, value, mask, order, scope);
  }
}
