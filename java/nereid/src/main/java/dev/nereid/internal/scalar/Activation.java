package dev.nereid.internal.scalar;

import dev.nereid.internal.scalar.Flow.Block;
import dev.nereid.internal.scalar.Flow.Step;
import dev.nereid.internal.scalar.Value.Comparison;
import dev.nereid.internal.scalar.Value.Known;
import dev.nereid.internal.scalar.Value.Opaque;
import dev.nereid.internal.tile.ir.Location;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.BranchInstruction;
import java.lang.classfile.instruction.ReturnInstruction;
import java.lang.classfile.instruction.ThrowInstruction;
import java.util.List;
import java.util.Locale;

/**
 * One inlined call. It turns the method's jumps into nested regions: a block with one way in goes
 * inside the branch that leads to it, and any other follows its dominator, under a guard.
 */
final class Activation {
  private final Translator in;
  private final Emitter ir;
  private final Code code;
  private final Location caller;
  private final Instructions instructions;

  Activation(Translator in, Code code) {
    this.in = in;
    this.ir = in.ir;
    this.code = code;
    this.caller = ir.location;
    this.instructions = new Instructions(in, code);
  }

  /** Returns the state after the method, with any result on its stack; null if it never returns. */
  State run(State start) {
    Flow flow = code.flow();
    if (flow.problem != null) {
      moveTo(flow.problemLine);
      throw ir.refuse(flow.problem);
    }
    State end = enter(flow.entry, start).state(Exits.ONWARD);
    ir.location = caller;
    return end;
  }

  /** The JDK's own lines would tell a user nothing. */
  void moveTo(int line) {
    if (caller == null || !code.isOfJdk()) {
      ir.location = new Location(code.file(), line, code.owner(), code.name(), null, caller);
    }
  }

  private Exits enter(Block block, State state) {
    return block.loop.isEmpty()
        ? through(block, state)
        : resume(new Loop(in, this, block).write(state), block.followers);
  }

  /** Runs a block and its children. */
  Exits through(Block block, State state) {
    State end = straight(block, state);
    return end == null ? new Exits() : resume(leave(block, end), block.children);
  }

  /** Runs a block up to its jump. Returns null if it throws before that. */
  State straight(Block block, State start) {
    State state = start;
    for (Step step : block.steps) {
      moveTo(step.line());
      if (state != null && !Flow.endsBlock(step.instruction())) {
        state = instructions.execute(step.instruction(), state);
      }
    }
    return state;
  }

  /** Runs those of some blocks that an edge leads to. */
  Exits resume(Exits start, List<Block> blocks) {
    Exits exits = start;
    for (Block block : blocks) {
      State state = exits.state(block);
      if (state != null) {
        Exits rest = exits.without(block);
        exits = Exits.branch(in, exits.guard(ir, block), () -> enter(block, state), () -> rest);
      }
    }
    return exits;
  }

  Exits jump(Block from, Block to, State state) {
    State next = arriving(to, state);
    boolean isBack = to.loop.contains(from);
    return to.isDoomed || to.isNested && !isBack ? enter(to, next) : Exits.to(to, next);
  }

  /** Returns a copy without the variables that a block no longer needs. */
  static State arriving(Block block, State state) {
    State next = state.copy();
    for (int slot = 0; slot < next.locals.size(); slot++) {
      if (!block.live.get(slot)) {
        next.locals.set(slot, null);
      }
    }
    return next;
  }

  private Exits leave(Block block, State state) {
    if (block.last() instanceof ReturnInstruction exit) {
      var end = new State(List.of());
      end.adopt(state);
      end.stack.addAll(state.pop(exit.typeKind() == TypeKind.VOID ? 0 : 1));
      return Exits.to(Exits.ONWARD, end);
    } else if (block.last() instanceof ThrowInstruction) {
      in.fail(state.pop() instanceof Opaque thrown ? thrown.text() : "an exception");
      return new Exits();
    } else if (block.last() instanceof BranchInstruction branch) {
      if (block.successors.size() == 2) {
        return Exits.branch(
            in,
            fallsThrough(branch.opcode(), state),
            () -> jump(block, block.successors.get(1), state),
            () -> jump(block, block.successors.get(0), state));
      }
    } else if (Flow.endsBlock(block.last())) {
      return choose(block, state.popScalar(), 1, state);
    }
    return jump(block, block.successors.getFirst(), state);
  }

  private Exits choose(Block block, Scalar key, int option, State state) {
    if (option == block.successors.size()) {
      return jump(block, block.successors.getFirst(), state);
    }
    Block target = block.successors.get(option);
    Scalar matches =
        block.cases.get(target).stream()
            .map(value -> ir.compare("eq", key, ir.constant(value)))
            .reduce((a, b) -> ir.apply("arith.ori", a, b))
            .orElseThrow();
    return Exits.branch(
        in, matches, () -> jump(block, target, state), () -> choose(block, key, option + 1, state));
  }

  /** Returns the opposite of a jump's condition, which is what the source usually says. */
  private Scalar fallsThrough(Opcode opcode, State state) {
    String name = opcode.name();
    if (name.endsWith("NULL") || name.startsWith("IF_ACMP")) {
      Value other = name.endsWith("NULL") ? new Known(null) : state.pop();
      Scalar same = in.equality.same(state.pop(), other);
      return opcode == Opcode.IFNULL || opcode == Opcode.IF_ACMPEQ ? ir.not(same) : same;
    }
    String relation =
        switch (name.substring(name.length() - 2).toLowerCase(Locale.ROOT)) {
          case "eq" -> "ne";
          case "ne" -> "eq";
          case "lt" -> "ge";
          case "ge" -> "lt";
          case "gt" -> "le";
          default -> "gt";
        };
    Scalar right = name.startsWith("IF_ICMP") ? state.popScalar() : ir.constant(0);
    Value left = state.pop();
    Comparison test = left instanceof Comparison c ? c : new Comparison((Scalar) left, right, 0);
    String signed = relation.equals("eq") || relation.equals("ne") ? relation : "s" + relation;
    if (!test.left().type.isFloat()) {
      return ir.compare(signed, test.left(), test.right());
    }
    boolean ifUnordered = ir.compare(signed, ir.constant(test.ifUnordered()), right).is(1);
    return ir.compare((ifUnordered ? "u" : "o") + relation, test.left(), test.right());
  }
}
