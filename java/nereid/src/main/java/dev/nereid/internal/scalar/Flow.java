package dev.nereid.internal.scalar;

import dev.nereid.internal.codemodel.Probes;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeModel;
import java.lang.classfile.Instruction;
import java.lang.classfile.Label;
import java.lang.classfile.instruction.BranchInstruction;
import java.lang.classfile.instruction.ExceptionCatch;
import java.lang.classfile.instruction.IncrementInstruction;
import java.lang.classfile.instruction.LabelTarget;
import java.lang.classfile.instruction.LineNumber;
import java.lang.classfile.instruction.LoadInstruction;
import java.lang.classfile.instruction.LookupSwitchInstruction;
import java.lang.classfile.instruction.ReturnInstruction;
import java.lang.classfile.instruction.StoreInstruction;
import java.lang.classfile.instruction.SwitchCase;
import java.lang.classfile.instruction.TableSwitchInstruction;
import java.lang.classfile.instruction.ThrowInstruction;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A method's basic blocks, with their dominators, loops and live variables. */
final class Flow {
  /** An instruction and its line. */
  record Step(Instruction instruction, int line) {}

  /** Straight-line code. */
  static final class Block {
    final List<Step> steps = new ArrayList<>();

    /** For a branch, where it jumps and then where it falls; for a switch, the default first. */
    final List<Block> successors = new ArrayList<>();

    final Map<Block, List<Integer>> cases = new LinkedHashMap<>();
    final BitSet live = new BitSet();

    /** The blocks that run after this one and inside its loops, in order. */
    final List<Block> children = new ArrayList<>();

    /** For a loop's header, the blocks that run after the loop, in order. */
    final List<Block> followers = new ArrayList<>();

    /** For a loop's header, the loop's blocks; otherwise empty. */
    final Set<Block> loop = new LinkedHashSet<>();

    /** Every path from here throws, without a loop on the way. */
    boolean isDoomed;

    /** Its dominator's only edge to it is the only way in, and leaves no loop. */
    boolean isNested;

    private final List<Block> predecessors = new ArrayList<>();
    private Block dominator;
    private int order = -1;

    Instruction last() {
      return steps.isEmpty() ? null : steps.getLast().instruction;
    }
  }

  final Block entry = new Block();
  int slots;

  /** Why the method cannot be translated, or null. */
  String problem;

  int problemLine;

  private final Map<Label, Block> labelled = new HashMap<>();
  private final List<Block> ordered = new ArrayList<>();

  Flow(CodeModel code) {
    List<Block> blocks = split(Probes.without(code));
    for (int i = 0; i < blocks.size(); i++) {
      link(blocks.get(i), i + 1 < blocks.size() ? blocks.get(i + 1) : null);
    }
    findDoomed(blocks);
    for (ExceptionCatch handler : code.exceptionHandlers()) {
      // A handler that only throws again changes nothing: the launch fails either way.
      if (!labelled.get(handler.handler()).isDoomed) {
        reject("an exception cannot be caught on a device", labelled.get(handler.tryStart()));
      }
    }
    visit(entry, new HashSet<>());
    for (int i = 0; i < ordered.size(); i++) {
      ordered.get(i).order = i;
    }
    findDominators();
    findLoops();
    nest();
    findLive();
  }

  private void reject(String why, Block where) {
    problem = why;
    problemLine = where.steps.isEmpty() ? 0 : where.steps.getFirst().line;
  }

  private List<Block> split(List<CodeElement> code) {
    var targets = new HashSet<Label>();
    for (CodeElement element : code) {
      switch (element) {
        case BranchInstruction branch -> targets.add(branch.target());
        case TableSwitchInstruction table -> targets.add(table.defaultTarget());
        case LookupSwitchInstruction lookup -> targets.add(lookup.defaultTarget());
        case ExceptionCatch handler ->
            targets.addAll(List.of(handler.handler(), handler.tryStart()));
        default -> {}
      }
      casesOf(element).forEach(option -> targets.add(option.target()));
    }
    var blocks = new ArrayList<>(List.of(entry, new Block()));
    int line = 0;
    for (CodeElement element : code) {
      if (element instanceof LineNumber number) {
        line = number.line();
      } else if (element instanceof LabelTarget target && targets.contains(target.label())) {
        if (!blocks.getLast().steps.isEmpty()) {
          blocks.add(new Block());
        }
        labelled.put(target.label(), blocks.getLast());
      } else if (element instanceof Instruction instruction) {
        blocks.getLast().steps.add(new Step(instruction, line));
        slots = Math.max(slots, written(instruction) + 1);
        if (endsBlock(instruction)) {
          blocks.add(new Block());
        }
      }
    }
    return blocks;
  }

  private static List<SwitchCase> casesOf(CodeElement element) {
    return switch (element) {
      case TableSwitchInstruction table -> table.cases();
      case LookupSwitchInstruction lookup -> lookup.cases();
      case null, default -> List.of();
    };
  }

  static boolean endsBlock(Instruction instruction) {
    return instruction instanceof BranchInstruction
        || instruction instanceof TableSwitchInstruction
        || instruction instanceof LookupSwitchInstruction
        || instruction instanceof ReturnInstruction
        || instruction instanceof ThrowInstruction;
  }

  /** Returns the variable that an instruction assigns, or -1. */
  static int written(Instruction instruction) {
    return switch (instruction) {
      case StoreInstruction store -> store.slot();
      case IncrementInstruction increment -> increment.slot();
      default -> -1;
    };
  }

  private void link(Block block, Block next) {
    switch (block.last()) {
      case BranchInstruction branch -> {
        block.successors.add(labelled.get(branch.target()));
        if (!branch.opcode().name().startsWith("GOTO")) {
          block.successors.add(next);
        }
      }
      case TableSwitchInstruction table ->
          block.successors.add(labelled.get(table.defaultTarget()));
      case LookupSwitchInstruction lookup ->
          block.successors.add(labelled.get(lookup.defaultTarget()));
      case ReturnInstruction _, ThrowInstruction _ -> {}
      case null, default -> {
        if (next != null) {
          block.successors.add(next);
        }
      }
    }
    for (SwitchCase option : casesOf(block.last())) {
      Block target = labelled.get(option.target());
      if (target != block.successors.getFirst()) {
        block.cases.computeIfAbsent(target, _ -> new ArrayList<>()).add(option.caseValue());
      }
    }
    block.successors.addAll(block.cases.keySet());
  }

  private static void findDoomed(List<Block> blocks) {
    for (Block block : blocks.reversed()) {
      block.isDoomed =
          !(block.last() instanceof ReturnInstruction)
              && block.successors.stream().allMatch(next -> next.isDoomed);
    }
  }

  private void visit(Block block, Set<Block> seen) {
    if (seen.add(block)) {
      for (Block next : block.successors) {
        next.predecessors.add(block);
        visit(next, seen);
      }
      ordered.addFirst(block);
    }
  }

  /** One pass is enough, as only graphs whose loops have one entry are accepted. */
  private void findDominators() {
    for (Block block : ordered) {
      for (Block from : block.predecessors) {
        if (from.order < block.order) {
          block.dominator = block.dominator == null ? from : common(block.dominator, from);
        }
      }
    }
  }

  private static Block common(Block a, Block b) {
    Block left = a;
    Block right = b;
    while (left != right) {
      if (left.order > right.order) {
        left = left.dominator;
      } else {
        right = right.dominator;
      }
    }
    return left;
  }

  private void findLoops() {
    for (Block header : ordered) {
      for (Block from : header.predecessors) {
        if (from.order >= header.order) {
          if (common(header, from) != header) {
            reject("a loop with two entries cannot be compiled", header);
          }
          header.loop.add(header);
          enclose(from, header.loop);
        }
      }
    }
  }

  private static void enclose(Block block, Set<Block> loop) {
    if (loop.add(block)) {
      block.predecessors.forEach(from -> enclose(from, loop));
    }
  }

  private void nest() {
    for (Block block : ordered.subList(1, ordered.size())) {
      Block outermostLeft = null;
      for (Block above = block.dominator; above != null; above = above.dominator) {
        if (above.loop.contains(block.dominator) && !above.loop.contains(block)) {
          outermostLeft = above;
        }
      }
      long ways = block.predecessors.stream().filter(from -> from.order < block.order).count();
      block.isNested = outermostLeft == null && ways == 1;
      (outermostLeft == null ? block.dominator.children : outermostLeft.followers).add(block);
    }
  }

  private void findLive() {
    for (boolean changed = true; changed; ) {
      changed = false;
      for (Block block : ordered.reversed()) {
        var live = new BitSet();
        block.successors.forEach(next -> live.or(next.live));
        for (Step step : block.steps.reversed()) {
          switch (step.instruction) {
            case StoreInstruction store -> live.clear(store.slot());
            case LoadInstruction load -> live.set(load.slot());
            case IncrementInstruction increment -> live.set(increment.slot());
            default -> {}
          }
        }
        changed |= !live.equals(block.live);
        block.live.or(live);
      }
    }
  }
}
