package dev.nereid.kernels.internal;

import dev.nereid.DeviceArray;
import dev.nereid.LaunchException;
import dev.nereid.kernels.Matrix;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Checks the arrays of one call. Inputs come first; each result is compared with all before it. */
final class ArrayOperands {
  /** In a shape, stands for any size. */
  static final int ANY = -1;

  private final Operands check;
  private final Map<String, Matrix> earlier = new LinkedHashMap<>();
  private final Map<DeviceArray, String> names = new IdentityHashMap<>();

  ArrayOperands(String method) {
    check = new Operands(method);
  }

  void require(boolean condition, String format, Object... details) {
    check.require(condition, format, details);
  }

  int count(long count, String what) {
    return check.count(count, what);
  }

  /** Returns the shape of an array that has rows. */
  int[] shapeOf(String name, DeviceArray array) {
    require(array != null, "%s is null", name);
    require(array.rank() > 0, "%s is %s, but must have an axis", name, array);
    return array.shape();
  }

  DeviceArray input(String name, DeviceArray array, List<Class<?>> types, int... shape) {
    boolean fits = shapeOf(name, array).length == shape.length;
    for (int axis = 0; fits && axis < shape.length; axis++) {
      fits = shape[axis] == ANY || shape[axis] == array.size(axis);
    }
    if (!fits) {
      String sizes =
          Arrays.stream(shape)
              .mapToObj(size -> size == ANY ? "any" : "" + size)
              .collect(Collectors.joining(" x "));
      require(false, "%s is %s, but must be %s", name, array, sizes);
    }
    names.putIfAbsent(array, name);
    earlier.put(name, check.input(name, view(array, Matrix::of), types));
    return array;
  }

  DeviceArray output(String name, DeviceArray array, List<Class<?>> types, int... shape) {
    return outputOver(List.of(), name, array, types, shape);
  }

  /** A result that may lie exactly on one of the named inputs. */
  DeviceArray outputOver(
      List<String> inputs, String name, DeviceArray array, List<Class<?>> types, int... shape) {
    input(name, array, types, shape);
    Matrix result = check.output(name, earlier.get(name), types);
    earlier.forEach(
        (other, matrix) -> {
          if (inputs.contains(other)) {
            check.apartOrInPlace(name, result, other, matrix);
          } else if (!other.equals(name)) {
            check.apart(name, result, other, matrix);
          }
        });
    return array;
  }

  /** Returns an array with all its axes but the last as one. */
  DeviceArray rows(DeviceArray array) {
    long rows =
        Arrays.stream(array.shape(), 0, array.rank() - 1).asLongStream().reduce(1, (a, b) -> a * b);
    return reshape(array, count(rows, "rows"), array.size(-1));
  }

  /** Gives another shape to an array that has been checked. */
  DeviceArray reshape(DeviceArray array, int... shape) {
    return view(array, x -> x.reshape(shape));
  }

  /** An array's own refusal cannot say which operand it is. */
  private <T> T view(DeviceArray array, Function<DeviceArray, T> view) {
    try {
      return view.apply(array);
    } catch (LaunchException e) {
      throw new LaunchException(
          "%s: %s: %s".formatted(check.method(), names.get(array), e.getMessage()), e);
    }
  }
}
