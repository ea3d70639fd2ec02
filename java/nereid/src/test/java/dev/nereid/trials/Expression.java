package dev.nereid.trials;

import dev.nereid.Triton;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.OperatorInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A Java expression that prints as source and emits its own bytecode, since the hosts that have a
 * GPU may have no javac. Where one is wanted, a plain object stands for its literal.
 */
sealed interface Expression {
  Class<?> type();

  void emit(Listing out);

  static Expression of(Object value) {
    return value instanceof Expression expression ? expression : new Literal(value);
  }

  /** Calls a method of {@link Triton} or {@link Combiners}. An array among the operands spreads. */
  static Expression call(String name, Object... operands) {
    return Call.resolve(null, name, operands);
  }

  default Expression invoke(String name, Object... operands) {
    return Call.resolve(this, name, operands);
  }

  /** Applies one of {@code + - * / % &} to two ints. */
  default Expression apply(char operator, Object right) {
    Expression other = of(right);
    boolean neutral = other.equals(new Literal("*/".indexOf(operator) >= 0 ? 1 : 0));
    if (neutral && "+-*/".indexOf(operator) >= 0) {
      return this;
    }
    return operator == '+' && equals(new Literal(0)) ? other : new Operation(this, operator, other);
  }

  static ClassDesc describe(Class<?> type) {
    return type.describeConstable().orElseThrow();
  }

  /** An int, a boolean, a plain string, a class or an enum constant. */
  record Literal(Object value) implements Expression {
    @Override
    public Class<?> type() {
      return MethodType.methodType(value.getClass()).unwrap().returnType();
    }

    @Override
    public void emit(Listing out) {
      switch (value) {
        case Boolean truth -> out.code.loadConstant(truth ? 1 : 0);
        case Enum<?> name -> out.code.getstatic(describe(type()), name.name(), describe(type()));
        case Class<?> type when type.isPrimitive() ->
            out.code.getstatic(describe(Call.boxOf(type)), "TYPE", describe(Class.class));
        case Class<?> type -> out.code.loadConstant(describe(type));
        default -> out.code.loadConstant((ConstantDesc) value);
      }
    }

    @Override
    public String toString() {
      return switch (value) {
        case Class<?> type -> type.getSimpleName() + ".class";
        case Enum<?> name -> type().getSimpleName() + "." + name;
        case String text -> '"' + text + '"';
        default -> value.toString();
      };
    }
  }

  record Variable(String name, Class<?> type) implements Expression {
    @Override
    public void emit(Listing out) {
      out.code.loadLocal(TypeKind.from(type), out.slot(this));
    }

    @Override
    public String toString() {
      return name;
    }
  }

  record Operation(Expression left, char operator, Expression right) implements Expression {
    private static final Map<Character, Opcode> OPCODES =
        Map.of(
            '+',
            Opcode.IADD,
            '-',
            Opcode.ISUB,
            '*',
            Opcode.IMUL,
            '/',
            Opcode.IDIV,
            '%',
            Opcode.IREM,
            '&',
            Opcode.IAND);

    @Override
    public Class<?> type() {
      return int.class;
    }

    @Override
    public void emit(Listing out) {
      left.emit(out);
      right.emit(out);
      out.code.with(OperatorInstruction.of(OPCODES.get(operator)));
    }

    @Override
    public String toString() {
      return "(" + left + " " + operator + " " + right + ")";
    }
  }

  /** The receiver is null for a static method. */
  record Call(Expression receiver, Method method, List<Expression> operands) implements Expression {
    private static final int UNFIT = 1000;
    private static final Map<String, List<Method>> STATIC =
        Stream.of(Triton.class.getMethods(), Combiners.class.getDeclaredMethods())
            .flatMap(Arrays::stream)
            .filter(method -> Modifier.isStatic(method.getModifiers()))
            .filter(method -> !Modifier.isPrivate(method.getModifiers()))
            .collect(Collectors.groupingBy(Method::getName));

    static Call resolve(Expression receiver, String name, Object[] given) {
      List<Expression> operands = Arrays.stream(given).flatMap(Call::spread).toList();
      return (receiver == null ? STATIC.get(name) : List.of(receiver.type().getMethods()))
          .stream()
              .filter(method -> method.getName().equals(name))
              .map(method -> new Call(receiver, method, operands))
              .filter(call -> call.conversions() < UNFIT)
              .min(Comparator.comparingInt(Call::conversions))
              .orElseThrow(() -> new IllegalArgumentException(name + operands));
    }

    private static Stream<Expression> spread(Object operand) {
      return switch (operand) {
        case int[] numbers -> Arrays.stream(numbers).mapToObj(Literal::new);
        case Object[] objects -> Arrays.stream(objects).map(Expression::of);
        default -> Stream.of(Expression.of(operand));
      };
    }

    static Class<?> boxOf(Class<?> type) {
      return MethodType.methodType(type).wrap().returnType();
    }

    private int fixed() {
      return method.getParameterCount() - (method.isVarArgs() ? 1 : 0);
    }

    private Class<?> wanted(int index) {
      Class<?>[] types = method.getParameterTypes();
      return index < fixed() ? types[index] : types[fixed()].componentType();
    }

    private int conversions() {
      if (operands.size() < fixed() || operands.size() > fixed() && !method.isVarArgs()) {
        return UNFIT;
      }
      int count = 0;
      for (int i = 0; i < operands.size(); i++) {
        Class<?> from = operands.get(i).type();
        Class<?> to = wanted(i);
        boolean fits = to.isAssignableFrom(boxOf(from)) || from == int.class && to == long.class;
        count += to == from ? 0 : fits ? 1 : UNFIT;
      }
      return count;
    }

    @Override
    public Class<?> type() {
      return method.getReturnType();
    }

    @Override
    public void emit(Listing out) {
      CodeBuilder code = out.code;
      if (receiver != null) {
        receiver.emit(out);
      }
      for (int i = 0; i < fixed(); i++) {
        emitOperand(i, out);
      }
      if (method.isVarArgs()) {
        Class<?> element = wanted(fixed());
        code.loadConstant(operands.size() - fixed());
        if (element.isPrimitive()) {
          code.newarray(TypeKind.from(element));
        } else {
          code.anewarray(describe(element));
        }
        for (int i = fixed(); i < operands.size(); i++) {
          code.dup().loadConstant(i - fixed());
          emitOperand(i, out);
          code.arrayStore(TypeKind.from(element));
        }
      }
      code.invoke(
          receiver == null ? Opcode.INVOKESTATIC : Opcode.INVOKEVIRTUAL,
          describe(method.getDeclaringClass()),
          method.getName(),
          MethodType.methodType(type(), method.getParameterTypes()).describeConstable().get(),
          false);
    }

    private void emitOperand(int index, Listing out) {
      operands.get(index).emit(out);
      Class<?> from = operands.get(index).type();
      if (from == int.class && wanted(index) == long.class) {
        out.code.i2l();
      } else if (from.isPrimitive() && !wanted(index).isPrimitive()) {
        ClassDesc box = describe(boxOf(from));
        out.code.invokestatic(box, "valueOf", MethodTypeDesc.of(box, describe(from)));
      }
    }

    @Override
    public String toString() {
      String list = operands.toString();
      return (receiver == null ? "" : receiver + ".")
          + method.getName()
          + "("
          + list.substring(1, list.length() - 1)
          + ")";
    }
  }
}
