package dev.nereid.internal.scalar;

import dev.nereid.internal.scalar.Flow.Block;
import dev.nereid.internal.scalar.Flow.Step;
import java.lang.classfile.Instruction;
import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.ConstantInstruction;
import java.lang.classfile.instruction.IncrementInstruction;
import java.lang.classfile.instruction.LoadInstruction;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.function.Function;

/**
 * Writes one loop, as {@code scf.for} if it plainly counts and otherwise as {@code scf.while}. The
 * body is translated again until it changes nothing that the loop does not carry.
 */
final class Loop {
  private static final int MAX_ATTEMPTS = 24;
  private static final Set<Opcode> ARITHMETIC =
      Set.of(Opcode.IADD, Opcode.ISUB, Opcode.IMUL, Opcode.IDIV);

  private final Translator in;
  private final Emitter ir;
  private final Activation method;
  private final Block header;
  private final BitSet written = new BitSet();
  private final List<Scalar> carried = new ArrayList<>();

  private Emitter.Region body;

  /** What each turn starts with. */
  private State start;

  Loop(Translator in, Activation method, Block header) {
    this.in = in;
    this.ir = in.ir;
    this.method = method;
    this.header = header;
    instructions().stream().mapToInt(Flow::written).filter(x -> x >= 0).forEach(written::set);
  }

  private List<Instruction> instructions() {
    return header.loop.stream().flatMap(x -> x.steps.stream()).map(Step::instruction).toList();
  }

  Exits write(State entry) {
    IncrementInstruction increment = increment();
    if (increment != null) {
      State tested = method.straight(header, entry.copy());
      if (tested == null) {
        return new Exits();
      }
      Scalar bound = tested.popScalar();
      boolean isInclusive = header.last().opcode() == Opcode.IF_ICMPGT;
      long reach = increment.constant() - (isInclusive ? 0 : 1);
      boolean cannotWrap =
          reach == 0 || bound.isConstant() && bound.payload + reach <= Integer.MAX_VALUE;
      if (cannotWrap) {
        tested.pop();
        Scalar end = isInclusive ? ir.apply("arith.addi", bound, ir.constant(1)) : bound;
        return writeFor(tested, increment, end);
      }
    }
    return writeWhile(entry);
  }

  /** Returns the step of a loop that ends only when its counter passes a fixed bound, or null. */
  private IncrementInstruction increment() {
    Opcode test = header.last().opcode();
    if (test != Opcode.IF_ICMPGE && test != Opcode.IF_ICMPGT
        || !(header.steps.getFirst().instruction() instanceof LoadInstruction counter)
        || header.loop.contains(header.successors.getFirst())
        || header.successors.getFirst().live.get(counter.slot())
        || !isBound(header.steps.subList(1, header.steps.size() - 1))) {
      return null;
    }
    List<Instruction> writes =
        instructions().stream().filter(x -> Flow.written(x) == counter.slot()).toList();
    if (writes.size() != 1
        || !(writes.getFirst() instanceof IncrementInstruction increment)
        || increment.constant() <= 0) {
      return null;
    }
    for (Block block : header.loop) {
      boolean counts = block.steps.stream().anyMatch(x -> x.instruction() == increment);
      if (block.successors.contains(header) != counts || counts && block.successors.size() > 1) {
        return null;
      }
      for (Block next : block.successors) {
        if (block != header && !header.loop.contains(next) && !next.isDoomed) {
          return null;
        }
      }
    }
    return increment;
  }

  /** Tells whether some steps push one value that no turn changes, and leave those below alone. */
  private boolean isBound(List<Step> steps) {
    int depth = 0;
    for (Step step : steps) {
      Instruction next = step.instruction();
      if (next instanceof LoadInstruction load && !written.get(load.slot())
          || next instanceof ConstantInstruction) {
        depth++;
      } else if (ARITHMETIC.contains(next.opcode()) && depth >= 2) {
        depth--;
      } else if (next.opcode() != Opcode.ARRAYLENGTH) {
        return false;
      }
    }
    return depth == 1;
  }

  private Exits writeFor(State entry, IncrementInstruction increment, Scalar end) {
    Scalar first = (Scalar) entry.locals.get(increment.slot());
    ir.open(null, true);
    Block inside = header.successors.get(1);
    Exits exits =
        settle(entry, state -> method.resume(method.jump(header, inside, state), header.children));
    Scalar counter = (Scalar) start.locals.get(increment.slot());
    carried.remove(counter);
    List<Scalar> next = valuesIn(exits.state(header));
    ir.close();

    var results = new LinkedHashMap<Scalar, Scalar>();
    carried.forEach(x -> results.put(x, ir.define(ir.newName(), x.type, Scalar.UNKNOWN)));
    String state = " iter_args(%s) -> (%s)".formatted(bindings(entry), Emitter.types(carried));
    ir.line(
        "%sscf.for %s = %s to %s step %s%s : i32 {\n%sscf.yield%s\n}"
            .formatted(
                Emitter.assigning(results.values()),
                counter,
                first,
                end,
                ir.constant(increment.constant()),
                carried.isEmpty() ? "" : state,
                body.text,
                Emitter.typed(next)));
    Map<Scalar, Scalar> following = paired(next);
    following.put(
        counter, implied("arith.addi", Type.I32, counter, ir.constant(increment.constant())));
    body.condition = implied("arith.cmpi slt,", Type.I1, counter, end);
    body.turns = new Turns(following, body.condition);
    State after = in.joins.join(start, null, (x, _) -> results.getOrDefault(x, x));
    return method.jump(header, header.successors.getFirst(), after);
  }

  /** Describes an operation that {@code scf.for} does by itself. */
  private Scalar implied(String operation, Type type, Scalar... operands) {
    return new Scalar(null, type, operation, List.of(operands), 0, body, -1);
  }

  private Map<Scalar, Scalar> paired(List<Scalar> values) {
    var pairs = new LinkedHashMap<Scalar, Scalar>();
    carried.forEach(x -> pairs.put(x, values.get(pairs.size())));
    return pairs;
  }

  private Exits writeWhile(State entry) {
    ir.open(null, true);
    Exits exits = settle(entry, state -> method.through(header, state));
    State back = exits.state(header);
    Scalar again = exits.guard(ir, header);
    Exits rest = exits.without(header);
    List<Scalar> passed = valuesIn(back);
    body.turns = new Turns(paired(passed), again);
    ir.close();

    var results = new ArrayList<Scalar>();
    passed.forEach(x -> results.add(ir.define(ir.newName(), x.type, Scalar.UNKNOWN)));
    var outside = new LinkedHashMap<Scalar, Scalar>();
    BinaryOperator<Scalar> leaf =
        (x, _) ->
            x.isVisible()
                ? x
                : outside.computeIfAbsent(x, _ -> ir.define(ir.newName(), x.type, Scalar.UNKNOWN));
    var after = new Exits();
    rest.edges.forEach(
        (target, edge) ->
            after.edges.put(
                target,
                new Exits.Edge(
                    leaf.apply(rest.guard(ir, target), null),
                    in.joins.join(edge.state(), null, leaf))));
    passed.addAll(outside.keySet());
    results.addAll(outside.values());
    List<Scalar> arguments =
        passed.stream().map(x -> ir.define(ir.newName(), x.type, Scalar.UNKNOWN)).toList();
    ir.line(
        "%sscf.while (%s) : (%s) -> (%s) {\n%sscf.condition(%s)%s\n} do {\n^turn(%s):\nscf.yield%s\n}"
            .formatted(
                Emitter.assigning(results),
                bindings(entry),
                Emitter.types(carried),
                Emitter.types(passed),
                body.text,
                again,
                Emitter.typed(passed),
                Emitter.join(arguments, x -> x + ": " + x.type),
                Emitter.typed(arguments.subList(0, carried.size()))));
    return after;
  }

  private Exits settle(State entry, Function<State, Exits> turn) {
    body = ir.region;
    start = entry.copy();
    for (int slot = 0; slot < start.locals.size(); slot++) {
      if (written.get(slot) && start.locals.get(slot) instanceof Scalar first) {
        start.locals.set(slot, carry(first, first.type));
      }
    }
    int accesses = in.accesses.size();
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      body.text.setLength(0);
      in.accesses.subList(accesses, in.accesses.size()).clear();
      Exits exits = turn.apply(start.copy());
      method.moveTo(header.steps.getFirst().line());
      State back = exits.state(header);
      if (back == null) {
        return exits;
      }
      back.heap.keySet().retainAll(start.heap.keySet());
      State wider =
          in.joins.join(
              start,
              back,
              (x, y) -> x == y || y == null || carried.contains(x) ? x : carry(x, y.type));
      if (wider.isSameAs(start)) {
        return exits;
      }
      start = wider;
    }
    throw ir.refuse(Heap.OUTLIVES_TURN);
  }

  private Scalar carry(Scalar first, Type type) {
    Scalar[] operands = first == null ? new Scalar[0] : new Scalar[] {first};
    carried.add(ir.define(ir.newName(), type, Scalar.CARRIED, operands));
    return carried.getLast();
  }

  /** Returns what a state has for each carried variable: zero if nothing, or if it is null. */
  private List<Scalar> valuesIn(State state) {
    Map<Scalar, Scalar> found = new LinkedHashMap<>();
    in.joins.join(
        start,
        state,
        (x, y) -> {
          found.put(x, y);
          return x;
        });
    var values = new ArrayList<Scalar>();
    carried.forEach(x -> values.add(found.get(x) == null ? ir.constant(x.type, 0) : found.get(x)));
    return values;
  }

  private String bindings(State entry) {
    var first = valuesIn(entry).iterator();
    return Emitter.join(carried, x -> x + " = " + first.next());
  }
}
