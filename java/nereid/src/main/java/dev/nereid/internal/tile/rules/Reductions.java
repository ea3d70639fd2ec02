package dev.nereid.internal.tile.rules;

import dev.nereid.Triton.Precision;
import dev.nereid.internal.language.Binary;
import dev.nereid.internal.tile.ir.Body;
import dev.nereid.internal.tile.ir.Builder;
import dev.nereid.internal.tile.ir.Element;
import dev.nereid.internal.tile.ir.Op;
import dev.nereid.internal.tile.ir.Refusal;
import dev.nereid.internal.tile.ir.Type;
import dev.nereid.internal.tile.ir.Value;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Operations that combine the elements of tiles. */
public final class Reductions {
  /** Emits the code that combines two lists of scalars into one. */
  public interface Combiner {
    List<Value> combine(List<Value> left, List<Value> right);
  }

  private final Builder ir;
  private final Conversions conversions;

  public Reductions(Builder ir) {
    this.ir = ir;
    this.conversions = new Conversions(ir);
  }

  /** The accumulator may be null. */
  public Value dot(Value a, Value b, Value accumulator, Precision precision) {
    int rank = a.rank();
    if (rank < 2
        || rank > 3
        || b.rank() != rank
        || a.shape()[rank - 1] != b.shape()[rank - 2]
        || rank == 3 && a.shape()[0] != b.shape()[0]) {
      throw new Refusal(
          "cannot multiply "
              + a
              + " by "
              + b
              + "; the shapes must be [M, K] and [K, N], or [B, M, K] and [B, K, N]");
    }
    Element input = inputOf(a, b);
    if (!input.isFloat() && input != Element.I8) {
      throw new Refusal(
          "cannot multiply "
              + a
              + " by "
              + b
              + "; the elements must be bytes or floats, so use conv");
    }
    int[] shape = a.shape().clone();
    shape[rank - 1] = b.shape()[rank - 1];
    Element sum = input == Element.I8 ? Element.I32 : input == Element.F64 ? input : Element.F32;
    Type type = Type.scalar(sum).with(shape);
    var operands = new ArrayList<Value>();
    operands.add(conversions.convert(input, a));
    operands.add(conversions.convert(input, b));
    if (accumulator != null) {
      if (!accumulator.type.equals(type)) {
        throw new Refusal(
            "the accumulator is " + accumulator + ", but " + a + " times " + b + " needs " + type);
      }
      operands.add(accumulator);
    }
    Op dot = ir.add("tt.dot", operands);
    if (precision == Precision.TF32
        && (input == Element.F32 || input.isFloat() && input.bits == 8)) {
      dot.with("inputPrecision", "tf32");
    }
    return dot.addResult(type);
  }

  /** Returns the type that the operands are multiplied in, which is small if either of them is. */
  private static Element inputOf(Value a, Value b) {
    for (Value operand : List.of(a, b)) {
      if (operand.promotedFrom != null && operand.element().isFloat()) {
        throw new Refusal(
            "only promotion made "
                + operand
                + " from "
                + operand.promotedFrom
                + ", and such a product is far slower than one of 16-bit floats; say which is meant"
                + " with to("
                + (operand.promotedFrom.isFloat() ? operand.promotedFrom : Element.F16)
                + ".class) or to("
                + operand.element()
                + ".class)");
      }
    }
    Element common = Promotion.common(a, b);
    Element small = a.element().isFloat() && a.element().bits < 32 ? a.element() : b.element();
    if (!small.isFloat() || small.bits >= 32) {
      return common;
    }
    for (Element type : List.of(a.element(), b.element(), Element.F16)) {
      if (type.isFloat() && type.bits < 32 && type.holds(a.element()) && type.holds(b.element())) {
        return type;
      }
    }
    throw new Refusal(
        "multiplying "
            + a
            + " by "
            + b
            + " would leave the tensor cores; say which is meant with to("
            + small
            + ".class) or to("
            + common
            + ".class)");
  }

  public Value histogram(Value x, int bins) {
    if (x.rank() != 1 || !Conversions.number(x).isInteger()) {
      throw new Refusal("expected integers, but got " + x + "; use conv");
    }
    return ir.apply("tt.histogram", Type.INT.with(new int[] {bins}), x);
  }

  /** Reduces by one operation, in the tile's own type. */
  public Value fold(Binary operation, Value x, int axis) {
    Element element = Conversions.number(x);
    Element working = element.isFp8() ? Element.F32 : element;
    String name = Arithmetic.nameOf(operation, working);
    if (name == null) {
      throw new Refusal("expected integers or booleans, but got " + x);
    }
    Combiner step = (left, right) -> List.of(ir.apply(name, left.getFirst(), right.getFirst()));
    List<Value> tiles = List.of(conversions.convert(working, x));
    Value result = conversions.convert(element, reduce(tiles, axis, step).getFirst());
    // A sum of integers is an int in any case.
    result.promotedFrom =
        operation == Binary.ADD && !element.isFloat() ? null : Promotion.handedOn(x);
    return result;
  }

  public List<Value> reduce(List<Value> tiles, int axis, Combiner combiner) {
    Op reduce = combining("tt.reduce", tiles, axis, combiner);
    for (Value tile : tiles) {
      reduce.addResult(tile.type.with(Shapes.without(tile.shape(), axis)));
    }
    return reduce.results;
  }

  public List<Value> scan(List<Value> tiles, int axis, boolean reverse, Combiner combiner) {
    Op scan = combining("tt.scan", tiles, axis, combiner).with("reverse", reverse);
    for (Value tile : tiles) {
      scan.addResult(tile.type);
    }
    return scan.results;
  }

  private Op combining(String name, List<Value> tiles, int axis, Combiner combiner) {
    var body = new Body();
    for (int i = 0; i < 2 * tiles.size(); i++) {
      Value tile = tiles.get(i % tiles.size());
      if (!Arrays.equals(tile.shape(), tiles.getFirst().shape())) {
        throw new Refusal(
            tiles.getFirst() + " and " + tile + " must have one shape; use broadcastTo");
      }
      body.addParameter(Type.scalar(Conversions.number(tile)), null);
    }
    Op op = ir.add(name, List.copyOf(tiles)).with("axis", axis);
    op.bodies.add(body);
    Body outer = ir.body;
    ir.body = body;
    int count = tiles.size();
    List<Value> results = combine(combiner, body.parameters, count);
    ir.location = op.location;
    if (results.size() != count) {
      throw new Refusal(
          "the function must return one value for each of the "
              + count
              + " tiles, not "
              + results.size());
    }
    for (int i = 0; i < count; i++) {
      requireScalar(results.get(i));
      body.results.add(conversions.convert(tiles.get(i).element(), results.get(i)));
    }
    requireScalarCode(body);
    ir.body = outer;
    return op;
  }

  private List<Value> combine(Combiner combiner, List<Value> both, int count) {
    ir.isCombining = true;
    try {
      return combiner.combine(both.subList(0, count), both.subList(count, 2 * count));
    } finally {
      ir.isCombining = false;
    }
  }

  private static void requireScalar(Value value) {
    if (value.rank() > 0) {
      throw new Refusal(
          "the function that combines elements works on scalars, but here has "
              + value
              + "; pass further tiles in the array of tiles");
    }
  }

  /** How often and where the function runs is the device's choice, so it must only compute. */
  private void requireScalarCode(Body body) {
    for (Op op : body.ops) {
      var outer = ir.location;
      ir.location = op.location;
      for (Body inner : op.bodies) {
        requireScalarCode(inner);
      }
      if (op.effect().compareTo(Op.Effect.READS) >= 0 || op.name.equals("tt.print")) {
        throw new Refusal(
            "the function that combines elements cannot access memory or print; do that before it");
      }
      for (Value operand : op.operands) {
        requireScalar(operand);
      }
      ir.location = outer;
    }
  }
}
