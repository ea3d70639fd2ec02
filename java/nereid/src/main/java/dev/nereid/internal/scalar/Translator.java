package dev.nereid.internal.scalar;

import dev.nereid.internal.scalar.Inputs.Input;
import dev.nereid.internal.scalar.Value.Host;
import dev.nereid.internal.scalar.Value.OneOf;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;

/** The translation of one body, and what its parts share. */
final class Translator {
  private static final int MAX_STEPS = 2_000_000;

  final Emitter ir;
  final Inputs inputs = new Inputs();
  final Members members;
  final Joins joins;
  final Heap heap;
  final Equality equality;
  final ArrayAccess arrays;
  final LocalArrays localArrays;
  final Calls calls;
  final List<Access> accesses = new ArrayList<>();
  final Map<Scalar, Place> loads = new HashMap<>();
  final Set<Input> written = new HashSet<>();

  /** What a function returns. */
  final List<Scalar> results = new ArrayList<>();

  private final Map<String, Scalar> parameters = new HashMap<>();
  private int steps;

  /** A function of lanes has no parameters through which the host's values could reach it. */
  boolean canReadHost;

  Translator(Emitter ir) {
    this.ir = ir;
    members = new Members(ir);
    joins = new Joins(ir);
    heap = new Heap(this);
    equality = new Equality(this);
    arrays = new ArrayAccess(this);
    localArrays = new LocalArrays(this);
    calls = new Calls(this);
  }

  /** Starts a translation that may read the host. The prefix is that of its names. */
  Translator(String prefix) {
    this(new Emitter(prefix, true));
    canReadHost = true;
  }

  /** Translates a body, which finds its indices in {@code %index0} and so on. */
  Translator(Object body, Range range) {
    this("%v");
    var arguments = new ArrayList<Value>(List.of(new Host(inputs.root(body))));
    for (int axis = 0; axis < range.rank(); axis++) {
      arguments.add(ir.global("%index" + axis, range.indexType(), Scalar.INDEX, axis));
    }
    var index = range.indexType() == Type.I64 ? ConstantDescs.CD_long : ConstantDescs.CD_int;
    var type = MethodTypeDesc.of(ConstantDescs.CD_void, Collections.nCopies(range.rank(), index));
    calls.virtual(body.getClass(), "run", type, arguments, new State(List.of()));
  }

  Scalar parameter(String name, Type type, Input input) {
    return parameters.computeIfAbsent(
        name, _ -> ir.global(name, type, Scalar.PARAMETER, input.number));
  }

  void spend() {
    if (++steps > MAX_STEPS) {
      throw ir.refuse("the body is too large once its calls are inlined; split it in two");
    }
  }

  /** Fails the launch, and ends the element, unless a condition holds. */
  void require(Scalar condition, String problem) {
    if (!condition.is(1)) {
      ir.line("tt.assert %s, %s : i1".formatted(condition, Emitter.quote(problem)));
    }
  }

  /** Fails the launch, and returns null, the state of code that cannot be reached. */
  State fail(String problem) {
    require(ir.truth(false), problem);
    return null;
  }

  /** Does something for each object that a reference may be, in a branch of its own. */
  State split(OneOf choice, State state, BiFunction<Value, State, State> action) {
    return split(choice, 0, state, action).state(Exits.ONWARD);
  }

  private Exits split(OneOf choice, int at, State state, BiFunction<Value, State, State> action) {
    Value option = choice.options().get(at);
    boolean isLast = at == choice.options().size() - 1;
    return Exits.branch(
        this,
        isLast ? ir.truth(true) : ir.compare("eq", choice.tag(), joins.tag(option)),
        () -> Exits.to(Exits.ONWARD, action.apply(option, state.copy())),
        () -> split(choice, at + 1, state, action));
  }
}
