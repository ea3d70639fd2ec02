package dev.nereid.internal.lambda;

import static java.lang.classfile.ClassFile.ACC_STATIC;
import static java.lang.constant.ConstantDescs.BSM_CLASS_DATA_AT;
import static java.lang.constant.ConstantDescs.CD_MethodHandle;
import static java.lang.constant.ConstantDescs.CD_MethodHandles;
import static java.lang.constant.ConstantDescs.CD_MethodHandles_Lookup;
import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.DEFAULT_NAME;

import dev.nereid.CompileException;
import dev.nereid.internal.codemodel.MethodCode;
import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassHierarchyResolver;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.Instruction;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.ExceptionCatch;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.LabelTarget;
import java.lang.classfile.instruction.LocalVariable;
import java.lang.constant.ClassDesc;
import java.lang.constant.DirectMethodHandleDesc.Kind;
import java.lang.constant.DynamicConstantDesc;
import java.lang.constant.MethodHandleDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.MethodType;
import java.lang.reflect.AccessFlag;
import java.lang.reflect.Member;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A copy of a lambda's method, in a hidden class of the lambda's own nest. The JVM runs it, so any
 * expression means what it does in the lambda, and costs as little.
 */
final class Twin {
  private static final ClassDesc OBJECTS = CD_Object.arrayType();
  private static final AtomicLong OPENERS = new AtomicLong();

  private final MethodCode method;
  private final List<CodeElement> code;
  private final Lookup lookup;
  private final ClassDesc name;

  /** By position in the code: the number that is returned after a call's arguments. */
  private final Map<Integer, Integer> exits = new HashMap<>();

  /** By position in the code: what only a subclass may do, which the twin is not. */
  private final Map<Integer, MethodHandle> inherited = new HashMap<>();

  Twin(MethodCode method, List<CodeElement> code) {
    this.method = method;
    this.code = code;
    this.name = ClassDesc.of(method.owner().getName() + "$$Launch");
    try {
      this.lookup = lookupIn(method.owner());
    } catch (ReflectiveOperationException e) {
      throw failure(e);
    }
  }

  /** A nestmate needs a lookup from within the module, which an open package lets a class give. */
  private static Lookup lookupIn(Class<?> owner) throws ReflectiveOperationException {
    Twin.class.getModule().addReads(owner.getModule());
    Lookup outside = MethodHandles.privateLookupIn(owner, MethodHandles.lookup());
    if (outside.hasFullPrivilegeAccess()) {
      return outside;
    }
    var type = MethodTypeDesc.of(CD_MethodHandles_Lookup);
    byte[] opener =
        ClassFile.of()
            .build(
                ClassDesc.of(owner.getName() + "$$Lookup" + OPENERS.incrementAndGet()),
                file ->
                    file.withMethodBody(
                        "lookup",
                        type,
                        ACC_STATIC,
                        body -> body.invokestatic(CD_MethodHandles, "lookup", type).areturn()));
    var inside = outside.defineClass(opener).getDeclaredMethod("lookup");
    inside.setAccessible(true);
    return MethodHandles.privateLookupIn(owner, (Lookup) inside.invoke(null));
  }

  /** Returns the field or method that an instruction uses, or null. */
  Member resolve(CodeElement element) {
    MethodHandle handle = handleOf(element);
    return handle == null ? null : MethodHandles.reflectAs(Member.class, handle);
  }

  private MethodHandle handleOf(CodeElement element) {
    MethodHandleDesc target;
    if (element instanceof FieldInstruction field) {
      Kind kind =
          switch (field.opcode()) {
            case GETFIELD -> Kind.GETTER;
            case PUTFIELD -> Kind.SETTER;
            case GETSTATIC -> Kind.STATIC_GETTER;
            default -> Kind.STATIC_SETTER;
          };
      target =
          MethodHandleDesc.ofField(
              kind, field.owner().asSymbol(), field.name().stringValue(), field.typeSymbol());
    } else if (element instanceof InvokeInstruction call
        && !call.name().equalsString("<init>")
        && !call.owner().asSymbol().isArray()) {
      Kind kind =
          switch (call.opcode()) {
            case INVOKESTATIC -> call.isInterface() ? Kind.INTERFACE_STATIC : Kind.STATIC;
            case INVOKESPECIAL -> call.isInterface() ? Kind.INTERFACE_SPECIAL : Kind.SPECIAL;
            default -> call.isInterface() ? Kind.INTERFACE_VIRTUAL : Kind.VIRTUAL;
          };
      target =
          MethodHandleDesc.ofMethod(
              kind, call.owner().asSymbol(), call.name().stringValue(), call.typeSymbol());
    } else {
      return null;
    }
    try {
      MethodHandle handle = target.resolveConstantDesc(lookup);
      MethodHandles.reflectAs(Member.class, handle);
      return handle;
    } catch (ReflectiveOperationException | LinkageError | IllegalArgumentException _) {
      // The instruction stays as it is, for the JVM to link or refuse if it is ever reached.
      return null;
    }
  }

  /** Makes the call at a position return its arguments, and after them a number. */
  void returnArguments(int position, int number) {
    exits.put(position, number);
  }

  /** Returns a function from the captured values to those results, or to null at a return. */
  MethodHandle define() {
    for (int at = 0; at < code.size(); at++) {
      Member member = exits.containsKey(at) ? null : resolve(code.get(at));
      if (member != null
          && (Modifier.isProtected(member.getModifiers())
              || ((Instruction) code.get(at)).opcode() == Opcode.INVOKESPECIAL)) {
        inherited.put(at, handleOf(code.get(at)));
      }
    }
    MethodTypeDesc declared = method.type().changeReturnType(OBJECTS);
    MethodTypeDesc type =
        method.is(AccessFlag.STATIC)
            ? declared
            : declared.insertParameterTypes(0, describe(method.owner()));
    var handles = new ArrayList<MethodHandle>();
    var classes = ClassHierarchyResolver.ofClassLoading(method.owner().getClassLoader());
    try {
      byte[] file =
          ClassFile.of(ClassFile.ClassHierarchyResolverOption.of(classes))
              .build(name, builder -> write(builder, type, handles));
      Lookup twin =
          lookup.defineHiddenClassWithClassData(file, handles, true, Lookup.ClassOption.NESTMATE);
      return twin.findStatic(twin.lookupClass(), "run", type.resolveConstantDesc(lookup))
          .asSpreader(Object[].class, type.parameterCount());
    } catch (ReflectiveOperationException | LinkageError | IllegalArgumentException e) {
      throw failure(e);
    }
  }

  private void write(ClassBuilder file, MethodTypeDesc type, List<MethodHandle> handles) {
    file.withMethodBody("run", type, ACC_STATIC, this::copy);
    for (int at : exits.keySet()) {
      file.withMethodBody("at" + at, typeAt(at), ACC_STATIC, body -> pack(body, at));
    }
    for (int at : inherited.keySet()) {
      int index = handles.size();
      handles.add(inherited.get(at));
      file.withMethodBody("at" + at, typeAt(at), ACC_STATIC, body -> forward(body, at, index));
    }
  }

  /** Returns the type of the method that stands in for an instruction. */
  private MethodTypeDesc typeAt(int at) {
    return exits.containsKey(at)
        ? ((InvokeInstruction) code.get(at)).typeSymbol().changeReturnType(OBJECTS)
        : MethodTypeDesc.ofDescriptor(inherited.get(at).type().descriptorString());
  }

  private void copy(CodeBuilder body) {
    for (int at = 0; at < code.size(); at++) {
      CodeElement element = code.get(at);
      if (exits.containsKey(at)) {
        body.invokestatic(name, "at" + at, typeAt(at)).areturn();
      } else if (inherited.containsKey(at)) {
        body.invokestatic(name, "at" + at, typeAt(at));
      } else if (element instanceof Instruction it && it.opcode().kind() == Opcode.Kind.RETURN) {
        body.aconst_null().areturn();
      } else if (element instanceof Instruction
          || element instanceof LabelTarget
          || element instanceof ExceptionCatch
          || element instanceof LocalVariable) {
        body.with(element);
      }
    }
  }

  private void pack(CodeBuilder body, int at) {
    List<ClassDesc> types = typeAt(at).parameterList();
    body.loadConstant(types.size() + 1).anewarray(CD_Object);
    for (int i = 0; i < types.size(); i++) {
      body.dup().loadConstant(i).loadLocal(TypeKind.from(types.get(i)), body.parameterSlot(i));
      if (types.get(i).isPrimitive()) {
        box(body, Class.forPrimitiveName(types.get(i).displayName()));
      }
      body.aastore();
    }
    box(body.dup().loadConstant(types.size()).loadConstant(exits.get(at).intValue()), int.class);
    body.aastore().areturn();
  }

  private static void box(CodeBuilder body, Class<?> primitive) {
    ClassDesc box = describe(MethodType.methodType(primitive).wrap().returnType());
    body.invokestatic(box, "valueOf", MethodTypeDesc.of(box, describe(primitive)));
  }

  private void forward(CodeBuilder body, int at, int index) {
    MethodTypeDesc type = typeAt(at);
    body.ldc(DynamicConstantDesc.ofNamed(BSM_CLASS_DATA_AT, DEFAULT_NAME, CD_MethodHandle, index));
    for (int i = 0; i < type.parameterCount(); i++) {
      body.loadLocal(TypeKind.from(type.parameterType(i)), body.parameterSlot(i));
    }
    body.invokevirtual(CD_MethodHandle, "invokeExact", type);
    body.return_(TypeKind.from(type.returnType()));
  }

  private static ClassDesc describe(Class<?> type) {
    return ClassDesc.ofDescriptor(type.descriptorString());
  }

  private CompileException failure(Throwable cause) {
    return new CompileException(
        "%s:%d: the lambda cannot be read: %s"
            .formatted(method.sourceFile(), method.firstLine(), cause),
        cause);
  }
}
