package dev.nereid.internal.scalar;

import dev.nereid.DeviceArray;
import dev.nereid.internal.scalar.Inputs.Input;
import dev.nereid.internal.scalar.Value.Host;
import dev.nereid.internal.scalar.Value.Instance;
import java.util.List;
import java.util.function.Function;

/**
 * Reads a {@link DeviceArray} as a buffer and some numbers. An access is then one of that buffer,
 * which is how {@link Races} sees that two views share memory.
 */
final class DeviceArrays {
  private final Translator in;
  private final Emitter ir;

  DeviceArrays(Translator in) {
    this.in = in;
    this.ir = in.ir;
  }

  /** Returns the result of a method that touches no element. */
  Value describe(String name, List<Value> arguments, State state) {
    return switch (name) {
      case "buffer" -> buffer(arguments.getFirst());
      case "rank" -> ir.constant(rank(arguments.getFirst()));
      case "length" -> number(arguments.getFirst(), "length", DeviceArray::length);
      case "size" -> size(arguments.getFirst(), axis(arguments));
      case "stride" -> stride(arguments.getFirst(), axis(arguments));
      case "offset" -> offset(arguments, state);
      case "at" -> Buffers.cell(buffer(arguments.getFirst()), offset(arguments, state));
      default ->
          throw ir.refuse(
              "the call of DeviceArray.%s cannot run on a device; call it before forEach"
                  .formatted(name));
    };
  }

  Host buffer(Value array) {
    Input whole = ((Host) array).input();
    return new Host(in.inputs.derive(whole, "buffer", whole.name, x -> ((DeviceArray) x).buffer()));
  }

  /** Checks the indices that follow an array, and returns the element's place in its buffer. */
  Scalar offset(List<Value> arguments, State state) {
    Value array = arguments.getFirst();
    List<Value> indices = arguments.subList(1, arguments.size());
    if (indices.getFirst() instanceof Instance local && !in.localArrays.holds(state, local)) {
      indices = in.heap.contents(state, local);
    } else if (!(indices.getFirst() instanceof Scalar)) {
      throw ir.refuse("the indices of a DeviceArray must be a short array that the body makes");
    }
    if (indices.size() != rank(array)) {
      throw ir.refuse(
          "%s has rank %d, so it takes as many indices, not %d"
              .formatted(((Host) array).input().name, rank(array), indices.size()));
    }
    Scalar offset = ir.constant(0L);
    for (int axis = 0; axis < indices.size(); axis++) {
      Scalar index = (Scalar) indices.get(axis);
      in.arrays.checkIndex(index, size(array, axis));
      Scalar step = ir.apply("arith.muli", ir.convert(index, Type.I64), stride(array, axis));
      offset = axis == 0 ? step : ir.apply("arith.addi", offset, step);
    }
    return offset;
  }

  /** The translation fits one rank, which is fetched before any axis is. */
  private int rank(Value array) {
    return (int) in.inputs.pin(derive(array, "rank", DeviceArray::rank).number);
  }

  private int axis(List<Value> arguments) {
    int rank = rank(arguments.getFirst());
    Long axis = in.arrays.fix((Scalar) arguments.get(1));
    if (axis == null || axis < -rank || axis >= rank) {
      throw ir.refuse(
          "the axis must be the same for all elements, and one of the array's " + rank + " axes");
    }
    return Math.floorMod(axis, rank);
  }

  private Scalar size(Value array, int axis) {
    return number(array, "size(" + axis + ")", x -> x.size(axis));
  }

  private Scalar stride(Value array, int axis) {
    return number(array, "stride(" + axis + ")", x -> x.stride(axis));
  }

  private Scalar number(Value array, String name, Function<DeviceArray, Object> fetch) {
    Input input = derive(array, name, fetch);
    return (Scalar) in.heap.fromHost(input, Heap.unboxed(input.type));
  }

  private Input derive(Value array, String name, Function<DeviceArray, Object> fetch) {
    Input whole = ((Host) array).input();
    return in.inputs.derive(
        whole, name, whole.name + "." + name, x -> fetch.apply((DeviceArray) x));
  }
}
