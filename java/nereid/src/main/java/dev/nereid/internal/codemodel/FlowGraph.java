package dev.nereid.internal.codemodel;

import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeModel;
import java.lang.classfile.Instruction;
import java.lang.classfile.Label;
import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.BranchInstruction;
import java.lang.classfile.instruction.ExceptionCatch;
import java.lang.classfile.instruction.IncrementInstruction;
import java.lang.classfile.instruction.LabelTarget;
import java.lang.classfile.instruction.LineNumber;
import java.lang.classfile.instruction.LoadInstruction;
import java.lang.classfile.instruction.LookupSwitchInstruction;
import java.lang.classfile.instruction.NewObjectInstruction;
import java.lang.classfile.instruction.StoreInstruction;
import java.lang.classfile.instruction.SwitchCase;
import java.lang.classfile.instruction.TableSwitchInstruction;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/** A method's bytecode cut into basic blocks, with the local variables that are live in each. */
final class FlowGraph {
  /** The instructions from {@code start} up to {@code end}. */
  static final class Node {
    final int start;
    int end;
    int index = -1;

    /** Of a branch, the next instruction comes first; of a switch, the default comes last. */
    final List<Node> successors = new ArrayList<>();

    final List<Node> predecessors = new ArrayList<>();
    final BitSet live = new BitSet();

    Node(int start) {
      this.start = start;
    }
  }

  final List<Instruction> code = new ArrayList<>();

  /** The reachable nodes in reverse postorder. The first is empty, so no loop starts there. */
  final List<Node> nodes = new ArrayList<>();

  private final List<Integer> lines = new ArrayList<>();
  private final Map<Label, Integer> positions = new IdentityHashMap<>();
  private final Node[] starting;

  FlowGraph(CodeModel model, int[] parameterSlots) {
    int line = 0;
    for (CodeElement element : Probes.without(model)) {
      if (element instanceof Instruction instruction) {
        code.add(instruction);
        lines.add(line);
        if (instruction.opcode() == Opcode.MONITORENTER) {
          throw new UnsupportedCodeException("synchronized cannot be compiled", line);
        }
      } else if (element instanceof LabelTarget target) {
        positions.put(target.label(), code.size());
      } else if (element instanceof LineNumber number) {
        line = number.line();
      }
    }
    refuseHandlers(model);
    starting = new Node[code.size() + 1];
    var entry = new Node(0);
    entry.successors.add(nodeAt(0));
    cut();
    visit(entry);
    Collections.reverse(nodes);
    for (int i = 0; i < nodes.size(); i++) {
      nodes.get(i).index = i;
    }
    findLiveVariables();
    for (int slot : parameterSlots) {
      entry.live.set(slot);
    }
  }

  int line(int position) {
    return lines.get(position);
  }

  Node target(Label label) {
    return nodeAt(positions.get(label));
  }

  /** Returns the cases of a switch, or null for another instruction. */
  static List<SwitchCase> cases(Instruction instruction) {
    if (instruction instanceof TableSwitchInstruction table) {
      return table.cases();
    }
    return instruction instanceof LookupSwitchInstruction lookup ? lookup.cases() : null;
  }

  /** Returns the local variable that an instruction assigns, or -1. */
  static int assignedSlot(Instruction instruction) {
    if (instruction instanceof StoreInstruction store) {
      return store.slot();
    }
    return instruction instanceof IncrementInstruction increment ? increment.slot() : -1;
  }

  /**
   * Lets through only the handler that a compiler puts around the accessors of a record pattern.
   */
  private void refuseHandlers(CodeModel model) {
    for (ExceptionCatch handler : model.exceptionHandlers()) {
      int first = positions.get(handler.handler());
      // javac keeps the cause in a variable, and ecj on the stack.
      if (!(code.get(code.get(first) instanceof StoreInstruction ? first + 1 : first)
              instanceof NewObjectInstruction thrown
          && thrown.className().name().equalsString("java/lang/MatchException"))) {
        throw new UnsupportedCodeException(
            "try cannot be compiled: a kernel has no exceptions",
            line(positions.get(handler.tryStart())));
      }
    }
  }

  private Node nodeAt(int position) {
    if (starting[position] == null) {
      starting[position] = new Node(position);
    }
    return starting[position];
  }

  private void cut() {
    for (int i = 0; i < code.size(); i++) {
      if (successorsOf(i) != null) {
        nodeAt(i + 1);
      }
    }
    Node node = starting[0];
    for (int i = 0; i < code.size(); i++) {
      if (starting[i + 1] != null) {
        List<Node> successors = successorsOf(i);
        node.end = i + 1;
        node.successors.addAll(successors == null ? List.of(starting[i + 1]) : successors);
        node = starting[i + 1];
      }
    }
  }

  /** Returns null if control just passes on. */
  private List<Node> successorsOf(int position) {
    Instruction instruction = code.get(position);
    Opcode opcode = instruction.opcode();
    if (instruction instanceof BranchInstruction branch) {
      return opcode == Opcode.GOTO || opcode == Opcode.GOTO_W
          ? List.of(target(branch.target()))
          : List.of(nodeAt(position + 1), target(branch.target()));
    }
    List<SwitchCase> cases = cases(instruction);
    if (cases == null) {
      return opcode.kind() == Opcode.Kind.RETURN || opcode == Opcode.ATHROW ? List.of() : null;
    }
    Node otherwise =
        target(
            instruction instanceof TableSwitchInstruction table
                ? table.defaultTarget()
                : ((LookupSwitchInstruction) instruction).defaultTarget());
    var targets = new ArrayList<Node>();
    for (SwitchCase each : cases) {
      Node target = target(each.target());
      if (target != otherwise && !targets.contains(target)) {
        targets.add(target);
      }
    }
    targets.add(otherwise);
    return targets;
  }

  private void visit(Node node) {
    node.index = 0;
    for (Node successor : node.successors.reversed()) {
      successor.predecessors.add(node);
      if (successor.index < 0) {
        visit(successor);
      }
    }
    nodes.add(node);
  }

  private void findLiveVariables() {
    for (boolean changed = true; changed; ) {
      changed = false;
      for (Node node : nodes.reversed()) {
        var live = new BitSet();
        for (Node successor : node.successors) {
          live.or(successor.live);
        }
        for (int i = node.end - 1; i >= node.start; i--) {
          Instruction instruction = code.get(i);
          if (instruction instanceof StoreInstruction store) {
            live.clear(store.slot());
          } else if (instruction instanceof LoadInstruction load) {
            live.set(load.slot());
          } else if (instruction instanceof IncrementInstruction increment) {
            live.set(increment.slot());
          }
        }
        changed |= !live.equals(node.live);
        node.live.or(live);
      }
    }
  }
}
