package dev.nereid.internal.interpreter;

import dev.nereid.BFloat16;
import dev.nereid.Float16;
import dev.nereid.Float8E4M3;
import dev.nereid.Float8E5M2;
import dev.nereid.internal.interpreter.BadLanes.Mark;
import dev.nereid.type.JavaType;
import dev.nereid.type.PtrType;
import dev.nereid.type.TensorType;
import java.util.Arrays;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;

/**
 * The values of a tile, in row-major order. The arrays never change.
 *
 * @param element the type of the elements, or of what they point to
 * @param lanes each element's bits, or each pointer's offset in elements
 * @param targets the argument that each pointer came from; null in a tile of numbers
 * @param marks which lanes are {@linkplain BadLanes bad} or padding; may be null if none is
 */
public record Tile(
    Element element, int[] shape, long[] lanes, PointerArgument[] targets, Mark[] marks) {
  private static final int[] SCALAR = {};

  /** Every operation makes a tile, so this is where a cancelled launch ends. */
  public Tile {
    Program.poll();
  }

  Tile(Element element, int[] shape, long[] lanes, PointerArgument[] targets) {
    this(element, shape, lanes, targets, null);
  }

  /** Returns a boxed number or boolean as a tile of rank 0. */
  public static Tile ofScalar(Object value) {
    return switch (value) {
      case Integer x -> scalar(Element.INT, x);
      case Float x -> scalar(Element.FLOAT, Float.floatToRawIntBits(x));
      case Long x -> scalar(Element.LONG, x);
      case Double x -> scalar(Element.DOUBLE, Double.doubleToRawLongBits(x));
      case Boolean x -> scalar(Element.BOOLEAN, x ? 1 : 0);
      case Byte x -> scalar(Element.BYTE, x);
      case Short x -> scalar(Element.SHORT, x);
      case Character x -> scalar(Element.INT, x);
      case Float16 x -> scalar(Element.FLOAT16, x.bits());
      case BFloat16 x -> scalar(Element.BFLOAT16, x.bits());
      case Float8E4M3 x -> scalar(Element.E4M3, x.bits());
      case Float8E5M2 x -> scalar(Element.E5M2, x.bits());
      default -> throw new IllegalArgumentException(value + " is neither a tile nor a number");
    };
  }

  static Tile scalar(Element element, long lane) {
    return new Tile(element, SCALAR, new long[] {lane}, null);
  }

  static Tile pointer(PointerArgument target) {
    return new Tile(
        Element.of(target.element()), SCALAR, new long[1], new PointerArgument[] {target});
  }

  static Tile generate(Element element, int[] shape, IntToLongFunction lane) {
    long[] lanes = new long[Shapes.size(shape)];
    Arrays.setAll(lanes, lane);
    return new Tile(element, shape, lanes, null);
  }

  /** Returns a tile whose lane {@code i} is lane {@code source(i)} of this one. */
  Tile select(int[] newShape, IntUnaryOperator source) {
    long[] selected = new long[Shapes.size(newShape)];
    PointerArgument[] origins = isPointer() ? new PointerArgument[selected.length] : null;
    for (int i = 0; i < selected.length; i++) {
      int from = source.applyAsInt(i);
      selected[i] = lanes[from];
      if (origins != null) {
        origins[i] = targets[from];
      }
    }
    var tile = new Tile(element, newShape, selected, origins);
    return marks == null ? tile : BadLanes.marked(tile, i -> marks[source.applyAsInt(i)]);
  }

  Tile withMarks(Mark[] newMarks) {
    return newMarks == marks ? this : new Tile(element, shape, lanes, targets, newMarks);
  }

  Mark markAt(int lane) {
    return marks == null ? null : marks[lane];
  }

  /** Returns the lane's mark if the lane is bad, and otherwise null. */
  Mark faultAt(int lane) {
    return markAt(lane) == Mark.PADDING ? null : markAt(lane);
  }

  /** Tells whether the elements are pointers. */
  public boolean isPointer() {
    return targets != null;
  }

  /** Returns the number of axes. */
  public int rank() {
    return shape.length;
  }

  /** Returns the type. */
  public TensorType type() {
    JavaType type = JavaType.of(element.javaClass());
    return TensorType.of(isPointer() ? new PtrType(type) : type, shape);
  }

  /** Returns the first element as a Java object. */
  public Object boxed() {
    return element.box(lanes[0]);
  }

  double real(int lane) {
    return element.decode(lanes[lane]);
  }

  String text(int lane) {
    return isPointer()
        ? targets[lane].label() + " + " + lanes[lane]
        : element.box(lanes[lane]).toString();
  }

  /** Returns the values as nested lists. */
  @Override
  public String toString() {
    StringBuilder text = new StringBuilder();
    append(text, 0, 0);
    return text.toString();
  }

  private void append(StringBuilder text, int axis, int outer) {
    if (axis == rank()) {
      text.append(text(outer));
      return;
    }
    String separator = axis == rank() - 1 ? ", " : ",\n" + " ".repeat(axis + 1);
    text.append('[');
    for (int i = 0; i < shape[axis]; i++) {
      append(text.append(i == 0 ? "" : separator), axis + 1, outer * shape[axis] + i);
    }
    text.append(']');
  }
}
