package dev.nereid.internal.tile.rules;

import dev.nereid.internal.tile.ir.Builder;
import dev.nereid.internal.tile.ir.Element;
import dev.nereid.internal.tile.ir.Op;
import dev.nereid.internal.tile.ir.Refusal;
import dev.nereid.internal.tile.ir.Type;
import dev.nereid.internal.tile.ir.Value;
import java.util.Arrays;
import java.util.List;

/** Operations that make tiles or move their elements. */
public final class Shapes {
  private final Builder ir;
  private final Conversions conversions;

  public Shapes(Builder ir) {
    this.ir = ir;
    this.conversions = new Conversions(ir);
  }

  /** Returns the shape that all the types broadcast to. */
  public static int[] common(Type... types) {
    int[] shape = new int[0];
    for (int i = 0; i < types.length; i++) {
      int[] next = types[i].shape();
      int[] longer = (next.length > shape.length ? next : shape).clone();
      int[] shorter = next.length > shape.length ? shape : next;
      for (int axis = 0; axis < shorter.length; axis++) {
        int at = longer.length - shorter.length + axis;
        if (longer[at] == 1) {
          longer[at] = shorter[axis];
        } else if (shorter[axis] != 1 && shorter[axis] != longer[at]) {
          Type earlier = Arrays.equals(types[0].shape(), shape) ? types[0] : types[i - 1];
          throw new Refusal(
              "the shapes of "
                  + earlier
                  + " and "
                  + types[i]
                  + " do not broadcast; aligned at the last axis, sizes must be equal or 1, and"
                  + " expand adds an axis of size 1");
        }
      }
      shape = longer;
    }
    return shape;
  }

  static int[] without(int[] shape, int axis) {
    int[] rest = Arrays.copyOf(shape, shape.length - 1);
    System.arraycopy(shape, axis + 1, rest, axis, rest.length - axis);
    return rest;
  }

  public Value range(int start, int end) {
    long size = (long) end - start;
    if (size < 1) {
      throw new Refusal("the range from " + start + " to " + end + " is empty; a tile cannot be");
    }
    Type type = Type.INT.with(new int[] {(int) Math.min(size, 1 << 30)});
    return ir.add("tt.make_range").with("start", start).with("end", end).addResult(type);
  }

  public Value full(Element element, Value x, int[] shape) {
    Value converted = conversions.cast(element, new Holding(ir).filling(element, x));
    return converted.constant != null && converted.rank() == 0
        ? ir.constant(converted.type.with(shape), converted.constant)
        : broadcast(converted, shape);
  }

  public Value broadcast(Value x, int[] shape) {
    if (Arrays.equals(x.shape(), shape)) {
      return x;
    }
    Type type = x.type.with(shape);
    if (x.rank() == 0) {
      return ir.apply("tt.splat", type, x);
    }
    boolean fits = x.rank() <= shape.length;
    for (int axis = 0; fits && axis < x.rank(); axis++) {
      int extent = x.shape()[axis];
      fits = extent == 1 || extent == shape[shape.length - x.rank() + axis];
    }
    if (!fits) {
      throw new Refusal(
          x
              + " does not broadcast to the shape "
              + Arrays.toString(shape)
              + "; only axes of size 1 grow, and new axes come first");
    }
    Value ranked = x;
    while (ranked.rank() < shape.length) {
      ranked = expand(ranked, 0);
    }
    return ranked.type.equals(type) ? ranked : ir.apply("tt.broadcast", type, ranked);
  }

  Value broadcastUnlessUniform(Value x, int[] shape) {
    return x.uniform().rank() == 0 ? x.uniform() : broadcast(x, shape);
  }

  /** Broadcasts the operands to their common shape, in place. */
  public Value[] together(Value... operands) {
    var types = new Type[operands.length];
    for (int i = 0; i < types.length; i++) {
      types[i] = operands[i].type;
    }
    int[] shape = common(types);
    for (int i = 0; i < types.length; i++) {
      operands[i] = broadcast(operands[i], shape);
    }
    return operands;
  }

  public Value expand(Value x, int axis) {
    int[] shape = Arrays.copyOf(x.shape(), x.rank() + 1);
    System.arraycopy(x.shape(), axis, shape, axis + 1, x.rank() - axis);
    shape[axis] = 1;
    return x.rank() == 0
        ? broadcast(x, shape)
        : ir.add("tt.expand_dims", x).with("axis", axis).addResult(x.type.with(shape));
  }

  public Value reshape(Value x, int[] shape) {
    Type type = x.type.with(shape);
    if (type.size() != x.type.size()) {
      throw new Refusal(
          x
              + " has "
              + x.type.size()
              + " elements, but the shape "
              + Arrays.toString(shape)
              + " has "
              + type.size()
              + "; the numbers must be equal");
    } else if (x.rank() == 0 || type.equals(x.type)) {
      return broadcast(x, shape);
    }
    return ir.apply(shape.length == 0 ? "tt.unsplat" : "tt.reshape", type, x);
  }

  public Value permute(Value x, int[] order) {
    int[] sorted = order.clone();
    Arrays.sort(sorted);
    int[] shape = new int[x.rank()];
    for (int axis = 0; axis < Math.max(order.length, shape.length); axis++) {
      if (order.length != shape.length || sorted[axis] != axis) {
        throw new Refusal(
            "the order "
                + Arrays.toString(order)
                + " must name each of the "
                + x.rank()
                + " axes of "
                + x
                + " once, counting from 0");
      }
    }
    for (int axis = 0; axis < shape.length; axis++) {
      shape[axis] = x.shape()[order[axis]];
    }
    return Arrays.equals(order, sorted)
        ? x
        : ir.add("tt.trans", x).with("order", order).addResult(x.type.with(shape));
  }

  /** Returns both in their common type, or as they are if they are like pointers. */
  Value[] alike(Value a, Value b) {
    if (a.type.pointer() || b.type.pointer()) {
      if (a.type.pointer() != b.type.pointer() || a.element() != b.element()) {
        throw new Refusal(a + " and " + b + " have no common type; pointers must be to one type");
      }
      return new Value[] {a, b};
    }
    return new Promotion(ir).convert(Promotion.common(a, b), a, b);
  }

  public Value join(Value a, Value b) {
    Value[] pair = together(alike(a, b));
    int[] shape = Arrays.copyOf(pair[0].shape(), pair[0].rank() + 1);
    shape[shape.length - 1] = 2;
    return Promotion.record(ir.apply("tt.join", pair[0].type.with(shape), pair), a, b);
  }

  public List<Value> split(Value x) {
    if (x.rank() == 0 || x.shape()[x.rank() - 1] != 2) {
      throw new Refusal("the last axis of " + x + " must have size 2; reshape it first");
    }
    Type half = x.type.with(without(x.shape(), x.rank() - 1));
    Op split = ir.add("tt.split", x);
    return List.of(split.addResult(half), split.addResult(half));
  }

  public Value gather(Value x, Value index, int axis) {
    Conversions.number(x);
    if (!Conversions.number(index).isInteger()) {
      throw new Refusal("the indices must be integers, not " + index);
    } else if (index.rank() != x.rank()
        || !Arrays.equals(without(x.shape(), axis), without(index.shape(), axis))) {
      throw new Refusal(
          "the indices " + index + " must have the shape of " + x + " on every axis but " + axis);
    }
    Value narrow = conversions.convert(Element.I32, index);
    // A wrapped index spares the compiled code its own test.
    Value wrapped =
        Type.isPadded(x.shape()[axis], index.shape()[axis])
            ? narrow
            : ir.apply("arith.andi", narrow, ir.constant(narrow.type, x.shape()[axis] - 1));
    return ir.add("tt.gather", x, wrapped).with("axis", axis).addResult(x.type.with(index.shape()));
  }

  public List<Value> countingSort(Value digits, int width, List<Value> tiles) {
    Op sort = ir.add("tt.counting_sort", digits).with("width", width);
    for (Value tile : tiles) {
      sort.operands.add(tile);
      sort.addResult(tile.type).promotedFrom = tile.promotedFrom;
    }
    return sort.results;
  }
}
