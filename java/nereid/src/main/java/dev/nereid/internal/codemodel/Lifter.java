package dev.nereid.internal.codemodel;

import dev.nereid.internal.codemodel.Block.Condition;
import dev.nereid.internal.codemodel.Block.Exit;
import dev.nereid.internal.codemodel.Block.Jump;
import dev.nereid.internal.codemodel.Block.Relation;
import dev.nereid.internal.codemodel.FlowGraph.Node;
import dev.nereid.internal.codemodel.Op.Kind;
import dev.nereid.internal.codemodel.Op.Member;
import dev.nereid.internal.codemodel.Op.Operator;
import java.lang.classfile.Instruction;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.ArrayLoadInstruction;
import java.lang.classfile.instruction.ConstantInstruction;
import java.lang.classfile.instruction.ConvertInstruction;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.IncrementInstruction;
import java.lang.classfile.instruction.InvokeDynamicInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.LoadInstruction;
import java.lang.classfile.instruction.NewMultiArrayInstruction;
import java.lang.classfile.instruction.NewObjectInstruction;
import java.lang.classfile.instruction.NewPrimitiveArrayInstruction;
import java.lang.classfile.instruction.NewReferenceArrayInstruction;
import java.lang.classfile.instruction.OperatorInstruction;
import java.lang.classfile.instruction.StoreInstruction;
import java.lang.classfile.instruction.SwitchCase;
import java.lang.classfile.instruction.TypeCheckInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Turns the stack code of one node into a {@link Block}. */
final class Lifter {
  /** The second stack slot of a {@code long} or {@code double}, so that dup needs no types. */
  private static final int UPPER_HALF = -1;

  private final FlowGraph graph;
  private final Node node;
  private final List<Integer> stack = new ArrayList<>();
  private final Map<Integer, Integer> locals = new HashMap<>();
  private final List<Op> ops = new ArrayList<>();
  private int parameters;
  private int line;

  /** What the last instruction would have pushed for NaN, if it compared two wide values. */
  private Integer unorderedSign;

  private Lifter(FlowGraph graph, Node node, List<Integer> stackOnEntry) {
    this.graph = graph;
    this.node = node;
    for (int slot = node.live.nextSetBit(0); slot >= 0; slot = node.live.nextSetBit(slot + 1)) {
      locals.put(slot, parameters++);
    }
    for (int value : stackOnEntry) {
      stack.add(value == UPPER_HALF ? UPPER_HALF : parameters++);
    }
  }

  /** Returns a block for each node. Its parameters are the live variables and then the stack. */
  static List<Block> lift(FlowGraph graph) {
    var blocks = new ArrayList<Block>();
    var stacks = new HashMap<Node, List<Integer>>();
    for (Node node : graph.nodes) {
      var lifter = new Lifter(graph, node, stacks.getOrDefault(node, List.of()));
      Exit exit = lifter.run();
      blocks.add(new Block(node.index, lifter.parameters, List.copyOf(lifter.ops), exit));
      for (Node successor : node.successors) {
        stacks.putIfAbsent(successor, lifter.stack);
      }
    }
    return blocks;
  }

  private Exit run() {
    line = graph.line(node.start);
    for (int i = node.start; i < node.end; i++) {
      line = graph.line(i);
      Instruction instruction = graph.code.get(i);
      Opcode opcode = instruction.opcode();
      switch (opcode.kind()) {
        case BRANCH -> {
          return node.successors.size() == 1 ? jump() : branch(opcode);
        }
        case LOOKUP_SWITCH, TABLE_SWITCH -> {
          return select(FlowGraph.cases(instruction));
        }
        case RETURN -> {
          int[] result = pop(opcode == Opcode.RETURN ? 0 : 1);
          return new Exit(Exit.Kind.RETURN, result, null, List.of(), line);
        }
        case THROW_EXCEPTION -> {
          return new Exit(Exit.Kind.THROW, pop(1), null, List.of(), line);
        }
        default -> step(instruction);
      }
    }
    return jump();
  }

  private void step(Instruction instruction) {
    if (unorderedSign != null) {
      throw foreign(instruction);
    }
    Opcode opcode = instruction.opcode();
    switch (opcode.kind()) {
      case NOP -> {}
      case STACK -> shuffle(opcode);
      case LOAD -> {
        var load = (LoadInstruction) instruction;
        push(locals.get(load.slot()), load.typeKind());
      }
      case STORE -> locals.put(((StoreInstruction) instruction).slot(), pop(1)[0]);
      case INCREMENT -> {
        var increment = (IncrementInstruction) instruction;
        int[] operands = {locals.get(increment.slot()), constant(increment.constant())};
        locals.put(increment.slot(), add(Kind.ARITHMETIC, operands, Operator.ADD));
      }
      case CONSTANT -> {
        var constant = (ConstantInstruction) instruction;
        push(
            constant(opcode == Opcode.ACONST_NULL ? null : constant.constantValue()),
            constant.typeKind());
      }
      case OPERATOR -> operate((OperatorInstruction) instruction);
      case CONVERT -> {
        TypeKind to = ((ConvertInstruction) instruction).toType();
        apply(Kind.CONVERT, 1, to, to);
      }
      case FIELD_ACCESS -> access((FieldInstruction) instruction);
      case INVOKE -> {
        var call = (InvokeInstruction) instruction;
        boolean exact = opcode == Opcode.INVOKESTATIC || opcode == Opcode.INVOKESPECIAL;
        invoke(
            exact ? Kind.INVOKE_EXACT : Kind.INVOKE_VIRTUAL,
            call.typeSymbol(),
            opcode == Opcode.INVOKESTATIC ? 0 : 1,
            new Member(
                call.owner().asSymbol(), call.name().stringValue(), call.type().stringValue()));
      }
      case INVOKE_DYNAMIC -> {
        var call = (InvokeDynamicInstruction) instruction;
        invoke(Kind.INVOKE_DYNAMIC, call.typeSymbol(), 0, call.invokedynamic().asSymbol());
      }
      case NEW_OBJECT ->
          create(Kind.NEW, 0, ((NewObjectInstruction) instruction).className().asSymbol());
      case NEW_PRIMITIVE_ARRAY -> {
        TypeKind element = ((NewPrimitiveArrayInstruction) instruction).typeKind();
        create(Kind.NEW_ARRAY, 1, element.upperBound().arrayType());
      }
      case NEW_REF_ARRAY -> {
        var element = ((NewReferenceArrayInstruction) instruction).componentType();
        create(Kind.NEW_ARRAY, 1, element.asSymbol().arrayType());
      }
      case NEW_MULTI_ARRAY -> {
        var array = (NewMultiArrayInstruction) instruction;
        create(Kind.NEW_ARRAY, array.dimensions(), array.arrayType().asSymbol());
      }
      case TYPE_CHECK ->
          create(
              opcode == Opcode.CHECKCAST ? Kind.CAST : Kind.INSTANCE_OF,
              1,
              ((TypeCheckInstruction) instruction).type().asSymbol());
      case ARRAY_LOAD ->
          apply(Kind.ARRAY_LOAD, 2, null, ((ArrayLoadInstruction) instruction).typeKind());
      case ARRAY_STORE -> apply(Kind.ARRAY_STORE, 3, null, TypeKind.VOID);
      default -> throw foreign(instruction);
    }
  }

  private UnsupportedCodeException foreign(Instruction instruction) {
    return new UnsupportedCodeException(
        "the bytecode " + instruction.opcode() + " is not used as javac uses it", line);
  }

  private void operate(OperatorInstruction instruction) {
    switch (instruction.opcode()) {
      case ARRAYLENGTH -> apply(Kind.ARRAY_LENGTH, 1, null, TypeKind.INT);
      case LCMP, FCMPL, DCMPL -> unorderedSign = -1;
      case FCMPG, DCMPG -> unorderedSign = 1;
      default -> {
        Operator operator = Operator.valueOf(instruction.opcode().name().substring(1));
        apply(Kind.ARITHMETIC, operator == Operator.NEG ? 1 : 2, operator, instruction.typeKind());
      }
    }
  }

  private void access(FieldInstruction field) {
    var member =
        new Member(
            field.owner().asSymbol(), field.name().stringValue(), field.type().stringValue());
    TypeKind type = TypeKind.from(field.typeSymbol());
    switch (field.opcode()) {
      case GETSTATIC -> apply(Kind.GET_STATIC, 0, member, type);
      case GETFIELD -> apply(Kind.GET_FIELD, 1, member, type);
      case PUTSTATIC -> apply(Kind.PUT_STATIC, 1, member, TypeKind.VOID);
      default -> apply(Kind.PUT_FIELD, 2, member, TypeKind.VOID);
    }
  }

  private void invoke(Kind kind, MethodTypeDesc type, int receivers, Object detail) {
    apply(kind, receivers + type.parameterCount(), detail, TypeKind.from(type.returnType()));
  }

  private void create(Kind kind, int operands, ClassDesc type) {
    apply(kind, operands, type, TypeKind.REFERENCE);
  }

  private void shuffle(Opcode opcode) {
    switch (opcode) {
      case POP -> discard(stack.removeLast());
      case POP2 -> stack.subList(stack.size() - 2, stack.size()).clear();
      case SWAP -> stack.add(stack.remove(stack.size() - 2));
      case DUP -> duplicate(1, 0);
      case DUP_X1 -> duplicate(1, 1);
      case DUP_X2 -> duplicate(1, 2);
      case DUP2 -> duplicate(2, 0);
      case DUP2_X1 -> duplicate(2, 1);
      default -> duplicate(2, 2);
    }
  }

  private void discard(int value) {
    Kind last = ops.isEmpty() || value != parameters + ops.size() - 1 ? null : ops.getLast().kind();
    if (last == Kind.INVOKE_EXACT || last == Kind.INVOKE_VIRTUAL) {
      add(Kind.DISCARD, new int[] {value}, null);
    }
  }

  private void duplicate(int slots, int skipped) {
    int top = stack.size();
    stack.addAll(top - slots - skipped, List.copyOf(stack.subList(top - slots, top)));
  }

  private Exit jump() {
    return exit(Exit.Kind.JUMP, new int[0], null, List.of());
  }

  /** javac jumps if the source's condition fails, so the negation is what the user wrote. */
  private Exit branch(Opcode opcode) {
    String name = opcode.name();
    boolean ofReferences = name.endsWith("NULL") || name.startsWith("IF_A");
    if (opcode == Opcode.IFNULL || opcode == Opcode.IFNONNULL) {
      push(constant(null), TypeKind.REFERENCE);
      name = opcode == Opcode.IFNULL ? "EQ" : "NE";
    } else if (unorderedSign == null && !name.startsWith("IF_")) {
      push(constant(0), TypeKind.INT);
    }
    Relation relation = Relation.valueOf(name.substring(name.length() - 2)).negated();
    var condition =
        new Condition(
            relation, ofReferences, unorderedSign != null && relation.holds(unorderedSign));
    return exit(Exit.Kind.BRANCH, pop(2), condition, List.of());
  }

  private Exit select(List<SwitchCase> cases) {
    return exit(Exit.Kind.SWITCH, pop(1), null, cases);
  }

  private Exit exit(Exit.Kind kind, int[] operands, Condition condition, List<SwitchCase> cases) {
    var jumps = new ArrayList<Jump>();
    for (Node target : node.successors) {
      int[] keys = new int[cases.size()];
      int count = 0;
      for (SwitchCase each : cases) {
        if (graph.target(each.target()) == target) {
          keys[count++] = each.caseValue();
        }
      }
      jumps.add(new Jump(target.index, argumentsFor(target), Arrays.copyOf(keys, count)));
    }
    return new Exit(kind, operands, condition, List.copyOf(jumps), line);
  }

  private int[] argumentsFor(Node target) {
    int[] arguments = new int[target.live.cardinality() + stack.size()];
    int count = 0;
    for (int slot = target.live.nextSetBit(0); slot >= 0; slot = target.live.nextSetBit(slot + 1)) {
      arguments[count++] = locals.get(slot);
    }
    for (int value : stack) {
      if (value != UPPER_HALF) {
        arguments[count++] = value;
      }
    }
    return Arrays.copyOf(arguments, count);
  }

  private int constant(Object value) {
    return add(Kind.CONSTANT, new int[0], value);
  }

  private void apply(Kind kind, int operands, Object detail, TypeKind result) {
    push(add(kind, pop(operands), detail), result);
  }

  private int add(Kind kind, int[] operands, Object detail) {
    ops.add(new Op(kind, operands, detail, line));
    return parameters + ops.size() - 1;
  }

  private void push(int value, TypeKind type) {
    for (int slot = 0; slot < type.slotSize(); slot++) {
      stack.add(slot == 0 ? value : UPPER_HALF);
    }
  }

  private int[] pop(int count) {
    int[] values = new int[count];
    for (int i = count - 1; i >= 0; i--) {
      int top = stack.removeLast();
      values[i] = top == UPPER_HALF ? stack.removeLast() : top;
    }
    return values;
  }
}
