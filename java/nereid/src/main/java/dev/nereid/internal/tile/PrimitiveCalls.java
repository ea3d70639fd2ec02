package dev.nereid.internal.tile;

import dev.nereid.Tensor;
import dev.nereid.Triton;
import dev.nereid.Triton.CompareKind;
import dev.nereid.Triton.Hint;
import dev.nereid.Triton.MemoryOrder;
import dev.nereid.Triton.MemoryScope;
import dev.nereid.Triton.Precision;
import dev.nereid.internal.codemodel.Op.Member;
import dev.nereid.internal.language.Atomic;
import dev.nereid.internal.language.Binary;
import dev.nereid.internal.language.Unary;
import dev.nereid.internal.tile.ir.Builder;
import dev.nereid.internal.tile.ir.Element;
import dev.nereid.internal.tile.ir.Refusal;
import dev.nereid.internal.tile.ir.Type;
import dev.nereid.internal.tile.ir.Value;
import dev.nereid.internal.tile.rules.Accesses;
import dev.nereid.internal.tile.rules.Arithmetic;
import dev.nereid.internal.tile.rules.Checks;
import dev.nereid.internal.tile.rules.Conversions;
import dev.nereid.internal.tile.rules.Reductions;
import dev.nereid.internal.tile.rules.Shapes;
import dev.nereid.type.JavaType;
import dev.nereid.type.PtrType;
import dev.nereid.type.TensorType;
import java.lang.constant.ConstantDescs;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BinaryOperator;

/** One call of {@code dev.nereid.Primitives}: unpacks its arguments and applies its rule. */
final class PrimitiveCalls {
  private final Evaluation evaluation;
  private final Builder ir;
  private final Frame caller;
  private Object[] arguments;

  PrimitiveCalls(Evaluation evaluation, Frame caller) {
    this.evaluation = evaluation;
    this.ir = evaluation.ir;
    this.caller = caller;
  }

  static boolean isOwner(Class<?> type) {
    return type == Linked.class
        || type.getName().equals("dev.nereid.Primitives")
            && type.getClassLoader() == Triton.class.getClassLoader();
  }

  Object invoke(String name, Object[] given) {
    arguments = given;
    switch (name) {
      case "store" -> new Accesses(ir).store(tile(0), tile(1), optional(2), hints(3));
      case "print" -> ir.add("tt.print", tiles(arguments[1])).with("prefix", get(0, String.class));
      case "deviceAssert" -> {
        Arithmetic.requireMask(tile(0), "condition");
        if (!tile(0).is(1)) {
          ir.add("tt.assert", tile(0)).with("message", get(1, String.class));
        }
      }
      case "staticAssert" -> {
        if (integer(0, "the condition") == 0) {
          throw new Refusal(String.valueOf(arguments[1]));
        }
      }
      default -> {
        return compute(name);
      }
    }
    return null;
  }

  private Object compute(String name) {
    Conversions conversions = evaluation.conversions;
    Arithmetic arithmetic = evaluation.arithmetic;
    var shapes = new Shapes(ir);
    return switch (name) {
      case "programId" -> grid("tt.get_program_id");
      case "numPrograms" -> grid("tt.get_num_programs");
      case "type" -> publicType(tile(0).type);
      case "isPointer" -> ir.constant(tile(0).type.pointer() ? 1 : 0);
      case "shape" -> evaluation.heap.fromJvm(tile(0).shape(), int[].class);
      case "elementType" -> tile(0).element().javaClass;
      case "joinShape" -> publicType(type(0).with(Shapes.common(type(0), type(1))));
      case "arange" -> shapes.range(integer(0, "the start"), integer(1, "the end"));
      case "full" -> shapes.full(element(0), tile(1), integers(2, "a tile's size"));
      case "broadcast" -> shapes.broadcast(tile(0), type(1).shape());
      case "broadcastTo" -> shapes.broadcast(tile(0), integers(1, "a tile's size"));
      case "expandDims" -> shapes.expand(tile(0), axis(1));
      case "reshape" -> shapes.reshape(tile(0), integers(1, "a tile's size"));
      case "permute" -> shapes.permute(tile(0), integers(1, "an axis"));
      case "join" -> shapes.join(tile(0), tile(1));
      case "split" -> array(shapes.split(tile(0)));
      case "gather" -> shapes.gather(tile(0), tile(1), axis(2));
      case "countingSort" ->
          array(
              shapes.countingSort(tile(0), integer(1, "the number of bins"), tiles(arguments[2])));
      case "unary" -> arithmetic.unary(get(0, Unary.class), tile(1));
      case "binary" -> arithmetic.binary(get(0, Binary.class), tile(1), tile(2));
      case "compare" ->
          arithmetic.compare(
              get(0, CompareKind.class), integer(1, "the sign") != 0, tile(2), tile(3));
      case "fma" -> arithmetic.fma(tile(0), tile(1), tile(2));
      case "map" -> LaneMaps.map(ir, arguments[0], tiles(arguments[1]));
      case "call" -> array(call());
      case "where" -> arithmetic.where(tile(0), tile(1), tile(2));
      case "require" -> new Checks(ir).require(tile(0), tile(1), get(2, String.class));
      case "cdiv" -> arithmetic.cdiv((Value) arguments[0], (Value) arguments[1]);
      case "conv" -> conversions.cast(element(0), tile(1));
      case "convKeepingPromotion" -> conversions.convert(element(0), tile(1));
      case "convUnsigned" -> conversions.castUnsigned(element(0), tile(1));
      case "bitcast" -> conversions.bitcast(element(0), tile(1));
      case "scalar" -> scalar();
      case "load" -> new Accesses(ir).load(tile(0), optional(1), optional(2), hints(3));
      case "atomic" ->
          new Accesses(ir)
              .atomic(
                  get(0, Atomic.class),
                  tile(1),
                  tile(2),
                  optional(3),
                  get(4, MemoryOrder.class),
                  get(5, MemoryScope.class));
      case "atomicCas" ->
          new Accesses(ir)
              .compareAndSwap(
                  tile(0),
                  tile(1),
                  tile(2),
                  optional(3),
                  get(4, MemoryOrder.class),
                  get(5, MemoryScope.class));
      case "dot" -> new Reductions(ir).dot(tile(0), tile(1), optional(2), get(3, Precision.class));
      case "histogram" -> new Reductions(ir).histogram(tile(0), integer(1, "the number of bins"));
      case "fold" -> new Reductions(ir).fold(get(0, Binary.class), tile(1), axis(2));
      case "reduce" ->
          array(new Reductions(ir).reduce(tiles(arguments[0]), axis(1), this::combine));
      case "scan" ->
          array(
              new Reductions(ir)
                  .scan(
                      tiles(arguments[0]),
                      axis(1),
                      integer(2, "the direction") != 0,
                      this::combine));
      default -> throw new IllegalArgumentException("no rule for the primitive " + name);
    };
  }

  private List<Value> call() {
    var results = new ArrayList<Element>();
    for (Object type : evaluation.heap.elements(arguments[1])) {
      results.add(Element.of((Class<?>) type));
    }
    return Linked.emit(
        ir, evaluation.linkage.function(get(0, String.class)), results, tiles(arguments[2]));
  }

  private Value grid(String operation) {
    int axis = axis(0);
    if (axis < 0 || axis > 2) {
      throw new Refusal("the grid has the axes 0, 1 and 2, not " + axis);
    }
    return ir.add(operation).with("axis", axis).addResult(Type.INT);
  }

  private Aggregate scalar() {
    if (tile(1).rank() > 0) {
      throw new Refusal(
          "only a tile of rank 0 is a Java number, not "
              + tile(1)
              + "; reduce it with sum or max, or choose for each element with where");
    }
    return Aggregate.box(evaluation.conversions.cast(element(0), new Checks(ir).use(tile(1))));
  }

  /** Calls the function that is the last argument. */
  private List<Value> combine(List<Value> left, List<Value> right) {
    String descriptor = "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;";
    var apply = new Member(ConstantDescs.CD_Object, "apply", descriptor);
    Object[] operands = {arguments[arguments.length - 1], array(left), array(right)};
    return tiles(evaluation.calls.invoke(caller, BinaryOperator.class, apply, true, operands));
  }

  private <T> T get(int index, Class<T> type) {
    return type.cast(Heap.nonNull(arguments[index], type.getSimpleName()));
  }

  private Element element(int index) {
    return Element.of(get(index, Class.class));
  }

  private int axis(int index) {
    return integer(index, "the axis");
  }

  private int integer(int index, String role) {
    return Evaluation.constant(arguments[index], role).intValue();
  }

  private int[] integers(int index, String role) {
    Object[] elements = evaluation.heap.elements(arguments[index]);
    int[] values = new int[elements.length];
    for (int i = 0; i < values.length; i++) {
      values[i] = Evaluation.constant(elements[i], role).intValue();
    }
    return values;
  }

  private List<Hint> hints(int index) {
    var hints = new ArrayList<Hint>();
    for (Object hint : evaluation.heap.elements(arguments[index])) {
      hints.add((Hint) Heap.nonNull(hint, "a hint"));
    }
    return hints;
  }

  private Value optional(int index) {
    return arguments[index] == null ? null : tile(index);
  }

  private Value tile(int index) {
    return asTile(arguments[index]);
  }

  private static Value asTile(Object operand) {
    if (operand instanceof Value tile) {
      return tile;
    } else if (Aggregate.unboxed(operand) == null || Classes.of(operand) == Character.class) {
      throw new Refusal(
          "expected a tile, a pointer or a number, but got " + Aggregate.describe(operand));
    }
    return Aggregate.unboxed(operand);
  }

  private List<Value> tiles(Object array) {
    var tiles = new ArrayList<Value>();
    for (Object element : evaluation.heap.elements(array)) {
      tiles.add(asTile(element));
    }
    return tiles;
  }

  private Aggregate array(List<Value> tiles) {
    return evaluation.heap.array(Tensor[].class, tiles.toArray());
  }

  private Type type(int index) {
    TensorType type = get(index, TensorType.class);
    int[] shape = new int[type.rank()];
    for (int axis = 0; axis < shape.length; axis++) {
      shape[axis] = type.size(axis);
    }
    JavaType element =
        type.element() instanceof PtrType to ? to.pointee() : (JavaType) type.element();
    return new Type(Element.of(element.javaClass()), type.element() instanceof PtrType, shape)
        .with(shape);
  }

  private static TensorType publicType(Type type) {
    JavaType element = JavaType.of(type.element().javaClass);
    return TensorType.of(type.pointer() ? new PtrType(element) : element, type.shape());
  }
}
