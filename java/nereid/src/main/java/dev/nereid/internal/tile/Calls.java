package dev.nereid.internal.tile;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.GridOps;
import dev.nereid.internal.codemodel.ClassCode;
import dev.nereid.internal.codemodel.MethodCode;
import dev.nereid.internal.codemodel.Op.Member;
import dev.nereid.internal.codemodel.Region;
import dev.nereid.internal.codemodel.Symbols;
import dev.nereid.internal.codemodel.UnsupportedCodeException;
import dev.nereid.internal.language.Binary;
import dev.nereid.internal.language.Powers;
import dev.nereid.internal.tile.ir.Body;
import dev.nereid.internal.tile.ir.Builder;
import dev.nereid.internal.tile.ir.Element;
import dev.nereid.internal.tile.ir.Location;
import dev.nereid.internal.tile.ir.NotationPrinter;
import dev.nereid.internal.tile.ir.Op;
import dev.nereid.internal.tile.ir.Refusal;
import dev.nereid.internal.tile.ir.Value;
import dev.nereid.type.TypeElement;
import java.io.PrintStream;
import java.lang.constant.ClassDesc;
import java.lang.constant.DirectMethodHandleDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.reflect.AccessFlag;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Decides what a call means, and inlines it if that is Java. */
final class Calls {
  /** The deepest chain of calls, those within the language included. */
  static final int MAX_DEPTH = 128;

  /** The most axes of a user's tile. The language's own code may use more on the way. */
  static final int MAX_RANK = 4;

  private static final String TEST_SUPPORT = "dev.nereid.junit.TritonTest";

  private final Evaluation evaluation;
  private final Builder ir;

  Calls(Evaluation evaluation) {
    this.evaluation = evaluation;
    this.ir = evaluation.ir;
  }

  /** Returns the result, or null if there is none. A receiver is the first argument. */
  Object invoke(Frame caller, Class<?> owner, Member member, boolean virtual, Object[] arguments) {
    if (PrimitiveCalls.isOwner(owner)) {
      return new PrimitiveCalls(evaluation, caller).invoke(member.name(), arguments);
    } else if (Idioms.isNullCheck(owner, member)) {
      Heap.nonNull(arguments[0], "an object");
      return null;
    } else if (owner == Powers.class && member.name().equals("nearPower")) {
      return evaluation.arithmetic.binary(Binary.POW, (Value) arguments[0], (Value) arguments[1]);
    } else if (owner.getName().equals(TEST_SUPPORT) && member.name().equals("consume")) {
      consume(arguments[0]);
      return null;
    }
    Class<?> type = owner;
    if (virtual) {
      Object receiver = Heap.nonNull(arguments[0], "an object");
      if (receiver instanceof Aggregate function && isCallOf(function, member)) {
        return apply(caller, function, Arrays.copyOfRange(arguments, 1, arguments.length));
      }
      // Test runners and servers put a class of their own in System.out.
      type = owner == PrintStream.class || isPrivate(owner, member) ? owner : Classes.of(receiver);
    }
    if (type.isHidden()) {
      throw new Refusal(
          "a lambda that was made outside the kernel cannot be compiled; write it in the kernel, or"
              + " use a @CodeReflection method");
    }
    boolean foreign =
        type.isArray()
            || Element.find(type) != null
            || TypeElement.class.isAssignableFrom(type)
            || Throwable.class.isAssignableFrom(type)
            || type.isEnum() && !virtual && isGeneratedForEnum(member);
    MethodCode code = foreign ? null : Classes.method(type, member.name(), member.descriptor());
    if (code == null) {
      return new JdkCalls(evaluation, caller, type, member, arguments).invoke();
    } else if (Idioms.isSwitchTable(code)) {
      return evaluation.heap.fromJvm(Idioms.switchTable(code), int[].class);
    } else if (!isCompilable(code)) {
      throw new Refusal(
          "the call of "
              + owner.getSimpleName()
              + "."
              + member.name()
              + " cannot be compiled: the method lacks @CodeReflection"
              + (type == owner ? "" : " in " + type.getName()));
    }
    checkConstants(code, arguments);
    return ir.isCodeModel && staysCall(caller, code, arguments)
        ? outline(caller, code, arguments)
        : inline(caller, code, arguments);
  }

  private void consume(Object value) {
    List<Value> leaves = Aggregate.leaves(value, new ArrayList<>());
    if (leaves.isEmpty()) {
      throw new Refusal("consume takes a tile or a scalar, not " + Aggregate.describe(value));
    } else if (ir.isCodeModel) {
      ir.add("tt.consume", leaves);
    }
  }

  /** A generic interface may give a lambda's method a second type, but so may an overload. */
  private static boolean isCallOf(Aggregate function, Member member) {
    Lambda lambda = function.lambda;
    if (lambda == null || !lambda.method().equals(member.name())) {
      return false;
    }
    var called = MethodTypeDesc.ofDescriptor(member.descriptor());
    return called.equals(lambda.type())
        || called.parameterCount() == lambda.type().parameterCount()
            && Classes.method(function.type, member.name(), member.descriptor()) == null;
  }

  /** Tells whether a static method of an enum is one that every enum has. */
  private static boolean isGeneratedForEnum(Member member) {
    return member.name().equals("values") && member.descriptor().startsWith("()")
        || member.name().equals("valueOf")
            && member.descriptor().startsWith("(Ljava/lang/String;)");
  }

  private static boolean isPrivate(Class<?> owner, Member member) {
    if (owner.isArray() || Symbols.isJdk(owner)) {
      return false;
    }
    MethodCode declared = ClassCode.of(owner).method(member.name(), member.descriptor());
    return declared != null && declared.is(AccessFlag.PRIVATE);
  }

  private static boolean isSynthetic(MethodCode code) {
    return code.is(AccessFlag.SYNTHETIC) || Idioms.isKotlinLambda(code);
  }

  private static boolean isCompilable(MethodCode code) {
    if (code.isAnnotated(CodeReflection.class)
        || JdkCalls.isSubstitute(code.owner())
        || isSynthetic(code)
        || code.name().equals("<init>")
        || isGeneratedForRecord(code)
        || Idioms.isKotlinGetter(code)) {
      return true;
    }
    for (Field field :
        code.owner().isRecord() ? Symbols.instanceFields(code.owner()) : List.<Field>of()) {
      if (field.getName().equals(code.name()) && code.type().parameterCount() == 0) {
        return true;
      }
    }
    return false;
  }

  /** No one can annotate these, so {@link CallSites} refuses them with better advice. */
  private static boolean isGeneratedForRecord(MethodCode code) {
    return code.owner().isRecord()
        && code.is(AccessFlag.FINAL)
        && List.of("equals", "hashCode", "toString").contains(code.name());
  }

  private static void checkConstants(MethodCode code, Object[] arguments) {
    int first = arguments.length - code.type().parameterCount();
    for (int i = first; i < arguments.length; i++) {
      if (code.isAnnotated(i - first, Constant.class)) {
        for (Value leaf : Aggregate.leaves(arguments[i], new ArrayList<>())) {
          if (leaf.constant == null) {
            Evaluation.constant(leaf, "the @Constant " + parameter(code, i - first));
          }
        }
      }
    }
  }

  /**
   * Names a parameter by position, from 1 as a launch does, and by name where the class file has
   * it.
   */
  static String parameter(MethodCode code, int index) {
    String name = code.parameterNames().get(index);
    return "parameter "
        + (index + 1)
        + (name.isEmpty() ? "" : " (" + name + ")")
        + " of "
        + code.name();
  }

  /** Evaluates a method's body in place. The kernel itself has no caller. */
  Object inline(Frame caller, MethodCode code, Object[] arguments) {
    refuseRecursion(caller, code);
    Location callSite = ir.location;
    var frame = new Frame(evaluation, code, caller);
    Region body;
    try {
      if (code.is(AccessFlag.SYNCHRONIZED)) {
        frame.moveTo(code.firstLine());
        throw new Refusal("synchronized cannot be compiled");
      }
      body = code.body();
    } catch (UnsupportedCodeException e) {
      frame.moveTo(e.line());
      throw new Refusal(e.getMessage());
    }
    Object[] result =
        new ControlFlow(evaluation, frame).run(body, arguments).targets().get(Outcome.RETURN);
    ir.location = callSite;
    if (result == null && caller != null) {
      throw new Refusal(code.name() + " never returns; give its loop an exit");
    }
    Object value = result == null || result.length == 0 ? null : result[0];
    if (value instanceof Value tile && tile.rank() > MAX_RANK && !caller.isLibrary) {
      throw new Refusal(
          code.name()
              + " gives "
              + tile
              + ", but a tile has at most "
              + MAX_RANK
              + " axes; merge some with reshape");
    }
    return value;
  }

  /** A helper may be entered again through a lambda that it was given: that is not recursion. */
  private void refuseRecursion(Frame caller, MethodCode code) {
    for (Frame at = caller; at != null; at = at.caller) {
      if (at.method == code && !at.isLibrary && !isSynthetic(code)) {
        throw new Refusal("the recursion of " + code.name() + " cannot be compiled; use a loop");
      } else if (isSynthetic(at.method) && !at.method.is(AccessFlag.BRIDGE)) {
        break;
      }
    }
    if (caller != null && caller.depth >= MAX_DEPTH) {
      throw Refusal.exhausted(
          "calls are nested beyond the limit of "
              + MAX_DEPTH
              + "; recursion cannot be compiled, so use a loop");
    }
  }

  /** Calls a lambda, boxing and unboxing as {@code LambdaMetafactory} would. */
  Object apply(Frame caller, Aggregate function, Object[] arguments) {
    Lambda lambda = function.lambda;
    DirectMethodHandleDesc target = lambda.target();
    MethodTypeDesc wanted = target.invocationType();
    var all = new ArrayList<>(Arrays.asList(function.parts));
    for (int i = 0; i < arguments.length; i++) {
      all.add(
          adapt(arguments[i], lambda.type().parameterType(i), wanted.parameterType(all.size())));
    }
    Class<?> owner = Symbols.resolve(target.owner(), lambda.creator());
    var member = new Member(target.owner(), target.methodName(), target.lookupDescriptor());
    boolean constructs = target.kind() == DirectMethodHandleDesc.Kind.CONSTRUCTOR;
    boolean virtual =
        target.kind() == DirectMethodHandleDesc.Kind.VIRTUAL
            || target.kind() == DirectMethodHandleDesc.Kind.INTERFACE_VIRTUAL;
    if (constructs) {
      all.addFirst(evaluation.heap.newObject(owner));
    }
    Object result = invoke(caller, owner, member, virtual, all.toArray());
    return adapt(
        constructs ? all.getFirst() : result, wanted.returnType(), lambda.type().returnType());
  }

  private Object adapt(Object value, ClassDesc from, ClassDesc to) {
    if (!from.isPrimitive() && !to.isPrimitive() || from.equals(to)) {
      return value;
    }
    Class<?> primitive = Symbols.resolve(to.isPrimitive() ? to : from, Object.class);
    if (primitive == void.class) {
      return null;
    }
    Value scalar =
        from.isPrimitive() ? (Value) value : Aggregate.unboxed(Heap.nonNull(value, "a number"));
    if (primitive == char.class) {
      return to.isPrimitive()
          ? scalar
          : new Aggregate(Character.class, new Object[] {scalar}, null, null);
    }
    Value converted = evaluation.conversions.convert(Element.of(primitive), scalar);
    return to.isPrimitive() ? evaluation.scalars.widen(converted) : Aggregate.box(converted);
  }

  /** A static helper of the user's, or {@code cdiv}, with something left to do at run time. */
  private boolean staysCall(Frame caller, MethodCode code, Object[] arguments) {
    boolean cdiv =
        code.owner() == GridOps.class
            && code.name().equals("cdiv")
            && code.type().returnType().isPrimitive();
    boolean runs = false;
    for (Object argument : arguments) {
      if (argument instanceof Aggregate) {
        return false;
      }
      runs |= argument instanceof Value value && value.constant == null;
    }
    return runs
        && !ir.constantsOnly
        && !caller.isLibrary
        && code.is(AccessFlag.STATIC)
        && !isSynthetic(code)
        && (cdiv || !evaluation.isLibrary(code.owner()));
  }

  /** Makes a function of a helper, specialised to its constants, if it returns a plain value. */
  private Object outline(Frame caller, MethodCode code, Object[] arguments) {
    Evaluation.Checkpoint start = evaluation.checkpoint();
    var function = new Body();
    var name = new StringBuilder(code.name());
    var operands = new ArrayList<Value>();
    Object[] inner = arguments.clone();
    ir.body = function;
    for (int i = 0; i < inner.length; i++) {
      if (inner[i] instanceof Value value && value.constant == null) {
        operands.add(value);
        inner[i] = function.addParameter(value.type, null);
        name.append('_').append(NotationPrinter.type(value.type));
      } else if (inner[i] instanceof Value value) {
        inner[i] = ir.constant(value.type, value.constant);
        name.append('_')
            .append(value.rank() == 0 ? "" : NotationPrinter.type(value.type))
            .append(value.constant);
      } else {
        name.append('_').append(inner[i]);
      }
    }
    Object result = inline(caller, code, inner);
    ir.body = start.body();
    boolean isVoid = code.descriptor().endsWith(")V");
    if (!isVoid && !(result instanceof Value plain && plain.constant == null)) {
      evaluation.restore(start);
      return inline(caller, code, arguments);
    }
    name.append('_').append(isVoid ? "void" : NotationPrinter.type(((Value) result).type));
    Op call = ir.add("tt.call", operands).with("callee", name.toString());
    call.bodies.add(function);
    if (isVoid) {
      return null;
    }
    function.results.add((Value) result);
    return call.addResult(((Value) result).type);
  }
}
