package dev.nereid.internal.scalar;

import dev.nereid.internal.codemodel.ClassCode;
import dev.nereid.internal.codemodel.Symbols;
import dev.nereid.internal.codemodel.UnsupportedCodeException;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.MethodModel;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.reflect.AccessFlag;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds classes, fields and methods as the JVM would. */
final class Members {
  /** The class files that were read, other than the JDK's. */
  final Set<ClassCode> sources = new LinkedHashSet<>();

  private final Emitter ir;
  private final Map<Class<?>, ClassModel> models = new HashMap<>();
  private final Map<MethodModel, Code> methods = new HashMap<>();

  Members(Emitter ir) {
    this.ir = ir;
  }

  Class<?> resolve(ClassDesc name, Class<?> user) {
    try {
      return Symbols.resolve(name, user);
    } catch (UnsupportedCodeException e) {
      throw ir.refuse(e.getMessage());
    }
  }

  /** Runs a class's static initialiser, as the JVM does before the first use of a member. */
  void initialise(Class<?> type) {
    try {
      Class.forName(type.getName(), true, type.getClassLoader());
    } catch (ClassNotFoundException | LinkageError e) {
      throw ir.refuse(
          "the class %s cannot be initialised: %s"
              .formatted(type.getName(), e.getCause() == null ? e : e.getCause()));
    }
  }

  Field field(Class<?> owner, String name) {
    Field field = Symbols.field(owner, name);
    if (field == null) {
      throw ir.refuse(owner.getName() + " has no field " + name);
    }
    return field;
  }

  /** Returns a class, its superclasses, and then their interfaces. */
  private static List<Class<?>> lineage(Class<?> type) {
    var all = new ArrayList<Class<?>>();
    for (Class<?> at = type; at != null; at = at.getSuperclass()) {
      all.add(at);
    }
    if (type.isInterface()) {
      all.addFirst(Object.class);
    }
    for (int i = 0; i < all.size(); i++) {
      all.addAll(List.of(all.get(i).getInterfaces()));
    }
    return all;
  }

  /**
   * Returns the class whose method a call on a class runs, or null if there is none. An interface
   * may make a default method abstract again, which a lambda then implements.
   */
  Class<?> declarer(Class<?> type, String name, MethodTypeDesc descriptor) {
    Class<?> best = null;
    boolean isAbstract = true;
    for (Class<?> at : lineage(type)) {
      boolean isBetter = best == null || best.isInterface() && best.isAssignableFrom(at);
      MethodModel method = isBetter && !at.isHidden() ? declared(at, name, descriptor) : null;
      if (method != null && (at == type || isInherited(at, method))) {
        best = at;
        isAbstract = method.flags().has(AccessFlag.ABSTRACT);
      }
    }
    return isAbstract ? null : best;
  }

  private static boolean isInherited(Class<?> owner, MethodModel method) {
    return !method.flags().has(AccessFlag.PRIVATE)
        && !(owner.isInterface() && method.flags().has(AccessFlag.STATIC));
  }

  /** Returns the class whose method a virtual call selects, or null if there is none. */
  Class<?> select(Class<?> named, Class<?> receiver, String name, MethodTypeDesc descriptor) {
    Class<?> resolved = declarer(named, name, descriptor);
    var flags = resolved == null ? null : declared(resolved, name, descriptor).flags();
    if (flags != null && flags.has(AccessFlag.PRIVATE)) {
      return resolved;
    }
    Class<?> selected = declarer(receiver, name, descriptor);
    if (flags != null
        && !flags.has(AccessFlag.PUBLIC)
        && !flags.has(AccessFlag.PROTECTED)
        && selected.getPackage() != resolved.getPackage()) {
      throw ir.refuse(
          "%s has a method %s that is also private to the package of %s; rename one"
              .formatted(selected.getName(), name, resolved.getName()));
    }
    return selected;
  }

  /** Returns a method that this very class declares, or null if it has no bytecode. */
  Code code(Class<?> owner, String name, MethodTypeDesc type) {
    MethodModel method = declared(owner, name, type);
    if (method == null || method.code().isEmpty()) {
      return null;
    } else if (method.flags().has(AccessFlag.SYNCHRONIZED)) {
      throw ir.refuse("the synchronized method " + name + " cannot run on a device; use Atomics");
    }
    var source = model(owner).findAttribute(Attributes.sourceFile());
    String file = source.map(x -> x.sourceFile().stringValue()).orElse(owner.getName());
    boolean isStatic = method.flags().has(AccessFlag.STATIC);
    return methods.computeIfAbsent(
        method, _ -> new Code(owner, file, name, type, isStatic, new Flow(method.code().get())));
  }

  private MethodModel declared(Class<?> owner, String name, MethodTypeDesc type) {
    for (MethodModel method : model(owner).methods()) {
      if (method.methodName().equalsString(name)
          && method.methodType().equalsString(type.descriptorString())) {
        return method;
      }
    }
    return null;
  }

  private ClassModel model(Class<?> type) {
    return models.computeIfAbsent(
        type,
        _ -> {
          try {
            // No build replaces the JDK's classes, so nothing has to watch their files.
            ClassCode file =
                Symbols.isJdk(type)
                    ? ClassCode.noting(new HashSet<>(), () -> ClassCode.of(type))
                    : ClassCode.of(type);
            if (!Symbols.isJdk(type)) {
              sources.add(file);
            }
            return ClassFile.of().parse(file.bytes());
          } catch (UnsupportedCodeException e) {
            throw ir.refuse(e.getMessage());
          }
        });
  }
}
