package dev.nereid.internal.tile;

import dev.nereid.internal.codemodel.Block;
import dev.nereid.internal.codemodel.MethodCode;
import dev.nereid.internal.codemodel.Op;
import dev.nereid.internal.codemodel.Op.Member;
import dev.nereid.internal.codemodel.Op.Operator;
import dev.nereid.internal.codemodel.Symbols;
import dev.nereid.internal.tile.ir.Location;
import dev.nereid.internal.tile.ir.Refusal;
import dev.nereid.internal.tile.ir.Value;
import java.lang.classfile.TypeKind;
import java.lang.constant.ClassDesc;
import java.lang.constant.DynamicCallSiteDesc;
import java.lang.reflect.AccessFlag;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.List;

/** One call of a method: evaluates its blocks, and knows whose source they belong to. */
final class Frame {
  final MethodCode method;
  final Frame caller;
  final boolean isLibrary;
  final int depth;

  private final Evaluation evaluation;
  private final Heap heap;
  private final Location callSite;
  private Location place;

  Frame(Evaluation evaluation, MethodCode method, Frame caller) {
    this.evaluation = evaluation;
    this.heap = evaluation.heap;
    this.method = method;
    this.caller = caller;
    this.depth = caller == null ? 0 : caller.depth + 1;
    this.callSite = caller == null ? null : evaluation.ir.location;
    boolean glue = method.is(AccessFlag.BRIDGE);
    this.isLibrary = caller != null && (glue || evaluation.isLibrary(method.owner()));
    this.place = !isLibrary ? null : glue ? callSite : callSite.within(method.name());
  }

  /** Attributes what follows to a line; code of the language keeps its caller's. */
  void moveTo(int line) {
    if (!isLibrary && (place == null || place.line() != line)) {
      place =
          new Location(method.sourceFile(), line, method.owner(), method.name(), null, callSite);
    }
    evaluation.ir.location = place;
  }

  static Object[] pick(Object[] values, int[] numbers) {
    var picked = new Object[numbers.length];
    for (int i = 0; i < picked.length; i++) {
      picked[i] = values[numbers[i]];
    }
    return picked;
  }

  /** Returns all the values of a block. */
  Object[] run(Block block, Object[] arguments) {
    evaluation.spend(block.ops().size() + 1);
    Object[] values = Arrays.copyOf(arguments, block.parameters() + block.ops().size());
    int next = block.parameters();
    for (int i = 0; i < block.ops().size(); i++) {
      Op op = block.ops().get(i);
      moveTo(op.line());
      Object[] operands = pick(values, op.operands());
      boolean isDropped =
          i + 1 < block.ops().size() && block.ops().get(i + 1).kind() == Op.Kind.DISCARD;
      DroppedResult dropped =
          isDropped && !isLibrary ? new DroppedResult(evaluation, operands) : null;
      values[next++] = evaluate(op, operands);
      if (dropped != null) {
        var call = (Member) op.detail();
        dropped.check(type(call.owner()), call, values[next - 1]);
      }
    }
    return values;
  }

  private Object evaluate(Op op, Object[] in) {
    Object detail = op.detail();
    switch (op.kind()) {
      case PUT_STATIC -> heap.put(field(detail), null, in[0]);
      case PUT_FIELD -> heap.put(field(detail), in[0], in[1]);
      case ARRAY_STORE -> heap.store(in[0], in[1], in[2]);
      case DISCARD -> {}
      default -> {
        return compute(op.kind(), detail, in);
      }
    }
    return null;
  }

  private Object compute(Op.Kind kind, Object detail, Object[] in) {
    Scalars scalars = evaluation.scalars;
    return switch (kind) {
      case CONSTANT -> constant(detail);
      case ARITHMETIC -> scalars.apply((Operator) detail, (Value) in[0], (Value) in[in.length - 1]);
      case CONVERT -> scalars.convert((TypeKind) detail, (Value) in[0]);
      case GET_STATIC -> heap.get(field(detail), null);
      case GET_FIELD -> heap.get(field(detail), Heap.nonNull(in[0], "an object"));
      case INVOKE_EXACT, INVOKE_VIRTUAL -> {
        var member = (Member) detail;
        yield evaluation.calls.invoke(
            this, type(member.owner()), member, kind == Op.Kind.INVOKE_VIRTUAL, in);
      }
      case INVOKE_DYNAMIC ->
          new CallSites(evaluation, method.owner()).link((DynamicCallSiteDesc) detail, in);
      case NEW -> heap.newObject(type(detail));
      case NEW_ARRAY -> heap.newArray(type(detail), List.of(in));
      case CAST -> cast(in[0], type(detail));
      case INSTANCE_OF ->
          evaluation.ir.constant(
              in[0] != null && type(detail).isAssignableFrom(Classes.of(in[0])) ? 1 : 0);
      case ARRAY_LENGTH -> evaluation.ir.constant(heap.elements(in[0]).length);
      case ARRAY_LOAD -> heap.load(in[0], in[1]);
      case PUT_STATIC, PUT_FIELD, ARRAY_STORE, DISCARD ->
          throw new IllegalArgumentException(kind.name());
    };
  }

  private Object constant(Object literal) {
    if (literal instanceof Number) {
      return evaluation.scalars.constant(literal);
    } else if (literal instanceof ClassDesc) {
      return type(literal);
    } else if (literal instanceof String text) {
      return text.intern();
    } else if (literal != null) {
      throw new Refusal("the dynamic constant " + literal + " cannot be compiled");
    }
    return null;
  }

  private static Object cast(Object reference, Class<?> to) {
    if (reference != null && !to.isAssignableFrom(Classes.of(reference))) {
      throw new Refusal(
          Aggregate.describe(reference)
              + " cannot be cast to "
              + to.getSimpleName()
              + (reference instanceof Value
                  ? "; intValue and its like turn a tile of rank 0 into a Java number"
                  : ""));
    }
    return reference;
  }

  private Class<?> type(Object name) {
    return Symbols.resolve((ClassDesc) name, method.owner());
  }

  private Field field(Object member) {
    return Classes.field((Member) member, method.owner());
  }
}
