package dev.nereid.internal.codemodel;

import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeModel;
import java.lang.classfile.Instruction;
import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.BranchInstruction;
import java.lang.classfile.instruction.ConstantInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.LabelTarget;
import java.lang.classfile.instruction.LoadInstruction;
import java.lang.classfile.instruction.StoreInstruction;
import java.lang.constant.DynamicConstantDesc;
import java.util.ArrayList;
import java.util.List;

/**
 * Takes out what JaCoCo's offline instrumentation put into a method. That fetches an array into a
 * variable of its own, and sets one element on each edge. To probe a taken branch, it turns {@code
 * if (c) goto T} into {@code if (!c) goto L; probe; goto T; L:}.
 */
public final class Probes {
  /** Load the array, push the index, push 1, store. */
  private static final int PROBE_LENGTH = 4;

  /** Each branch stands beside its opposite. */
  private static final List<Opcode> OPPOSITES =
      List.of(
          Opcode.IFEQ,
          Opcode.IFNE,
          Opcode.IFLT,
          Opcode.IFGE,
          Opcode.IFGT,
          Opcode.IFLE,
          Opcode.IF_ICMPEQ,
          Opcode.IF_ICMPNE,
          Opcode.IF_ICMPLT,
          Opcode.IF_ICMPGE,
          Opcode.IF_ICMPGT,
          Opcode.IF_ICMPLE,
          Opcode.IF_ACMPEQ,
          Opcode.IF_ACMPNE,
          Opcode.IFNULL,
          Opcode.IFNONNULL);

  private Probes() {}

  /** Returns a method's code as its compiler wrote it. */
  public static List<CodeElement> without(CodeModel model) {
    List<CodeElement> code = model.elementList();
    int first = 0;
    while (!(code.get(first) instanceof Instruction)) {
      first++;
    }
    if (!fetchesProbes(code.get(first))) {
      return code;
    }
    var kept = new ArrayList<>(code.subList(0, first));
    int at = first;
    while (!(code.get(at) instanceof StoreInstruction)) {
      at++;
    }
    int slot = ((StoreInstruction) code.get(at++)).slot();
    while (at < code.size()) {
      if (code.get(at) instanceof LoadInstruction load && load.slot() == slot) {
        at += PROBE_LENGTH;
        at += restoreBranch(kept, code.subList(at, code.size())) ? 1 : 0;
      } else {
        kept.add(code.get(at++));
      }
    }
    return kept;
  }

  private static boolean fetchesProbes(CodeElement element) {
    return element instanceof InvokeInstruction call && call.name().equalsString("$jacocoInit")
        || element instanceof ConstantInstruction constant
            && constant.constantValue() instanceof DynamicConstantDesc<?> dynamic
            && dynamic.constantName().equals("$jacocoData");
  }

  /** Merges a branch just before a probe with the jump just after it, which it skipped. */
  private static boolean restoreBranch(List<CodeElement> before, List<CodeElement> after) {
    if (after.size() > 1
        && !before.isEmpty()
        && before.getLast() instanceof BranchInstruction skip
        && OPPOSITES.contains(skip.opcode())
        && after.get(0) instanceof BranchInstruction jump
        && jump.opcode() == Opcode.GOTO
        && after.get(1) instanceof LabelTarget next
        && next.label() == skip.target()) {
      Opcode opposite = OPPOSITES.get(OPPOSITES.indexOf(skip.opcode()) ^ 1);
      before.set(before.size() - 1, BranchInstruction.of(opposite, jump.target()));
      return true;
    }
    return false;
  }
}
