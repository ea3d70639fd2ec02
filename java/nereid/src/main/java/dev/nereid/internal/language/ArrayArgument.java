package dev.nereid.internal.language;

import dev.nereid.Constant;
import dev.nereid.DeviceArray;
import dev.nereid.Ptr;
import java.lang.reflect.Method;
import java.util.Arrays;

/** The record that stands for a {@link DeviceArray} among a kernel's parameters. */
public record ArrayArgument(
    Ptr data,
    @Constant int rank,
    int size0,
    int size1,
    int size2,
    int size3,
    long stride0,
    long stride1,
    long stride2,
    long stride3) {
  /** The most axes, which is also the most that a tile has. */
  public static final int MAX_RANK = 4;

  static ArrayArgument of(DeviceArray array) {
    int[] sizes = Arrays.copyOf(array.shape(), MAX_RANK);
    long[] strides = new long[MAX_RANK];
    for (int axis = 0; axis < array.rank(); axis++) {
      strides[axis] = array.stride(axis);
    }
    return new ArrayArgument(
        array.pointer(),
        array.rank(),
        sizes[0],
        sizes[1],
        sizes[2],
        sizes[3],
        strides[0],
        strides[1],
        strides[2],
        strides[3]);
  }

  /** Users must not make arrays from pointers, so the factory is not public. */
  DeviceArray toArray() {
    try {
      Method factory = DeviceArray.class.getDeclaredMethod("assemble", ArrayArgument.class);
      factory.setAccessible(true);
      return (DeviceArray) factory.invoke(null, this);
    } catch (ReflectiveOperationException e) {
      throw new AssertionError(e);
    }
  }
}
