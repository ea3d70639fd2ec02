package dev.nereid.internal.tile;

import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.internal.codemodel.ClassCode;
import dev.nereid.internal.codemodel.MethodCode;
import dev.nereid.internal.codemodel.Op.Member;
import dev.nereid.internal.codemodel.Symbols;
import dev.nereid.internal.tile.ir.Refusal;
import dev.nereid.internal.tile.ir.Value;
import java.lang.reflect.AccessFlag;
import java.lang.reflect.Field;

/** Finds the fields and methods that a kernel uses. */
final class Classes {
  private Classes() {}

  /** Returns the class that a reference would have if the method ran in Java. */
  static Class<?> of(Object reference) {
    if (reference instanceof Value tile) {
      return tile.type.pointer() && tile.rank() == 0 ? Ptr.class : Tensor.class;
    }
    return reference instanceof Aggregate aggregate ? aggregate.type : reference.getClass();
  }

  static Field field(Member member, Class<?> user) {
    Field field = Symbols.field(Symbols.resolve(member.owner(), user), member.name());
    if (field == null) {
      throw stale(member);
    }
    return field;
  }

  static Object constant(Class<?> enumeration, String name) {
    for (Object constant : enumeration.getEnumConstants()) {
      if (((Enum<?>) constant).name().equals(name)) {
        return constant;
      }
    }
    throw new Refusal(enumeration.getSimpleName() + " has no constant " + name);
  }

  static Refusal stale(Member member) {
    return new Refusal(
        member.owner().displayName()
            + " has no "
            + member.name()
            + "; compile the kernel against the classes that it runs with");
  }

  /** Returns the code that a call selects, or null if that belongs to the JDK. */
  static MethodCode method(Class<?> type, String name, String descriptor) {
    for (Class<?> at = type; !Symbols.isJdk(at); at = at.getSuperclass()) {
      MethodCode declared = ClassCode.of(at).method(name, descriptor);
      if (declared != null && !declared.is(AccessFlag.ABSTRACT)) {
        return declared;
      } else if (at.isInterface()) {
        break;
      }
    }
    return defaultMethod(type, name, descriptor, null);
  }

  private static MethodCode defaultMethod(
      Class<?> type, String name, String descriptor, MethodCode found) {
    MethodCode best = found;
    for (Class<?> parent : Symbols.parents(type)) {
      if (!Symbols.isJdk(parent)) {
        MethodCode declared = ClassCode.of(parent).method(name, descriptor);
        if (declared != null
            && !declared.is(AccessFlag.ABSTRACT)
            && (best == null || best.owner().isAssignableFrom(parent))) {
          best = declared;
        }
        best = defaultMethod(parent, name, descriptor, best);
      }
    }
    return best;
  }
}
