package dev.nereid.internal.tile;

import dev.nereid.internal.codemodel.Block;
import dev.nereid.internal.codemodel.MethodCode;
import dev.nereid.internal.codemodel.Op;
import dev.nereid.internal.codemodel.Op.Member;
import dev.nereid.internal.tile.ir.Refusal;
import java.lang.annotation.Annotation;
import java.lang.reflect.AccessFlag;
import java.lang.reflect.InaccessibleObjectException;
import java.lang.reflect.Method;

/** Code that Kotlin's compiler and Eclipse's generate, which nobody can annotate. */
final class Idioms {
  private Idioms() {}

  /** Tells whether a call is one of Kotlin's checks that its first argument is not null. */
  static boolean isNullCheck(Class<?> owner, Member member) {
    return owner.getName().equals("kotlin.jvm.internal.Intrinsics")
        && member.name().startsWith("checkNotNull");
  }

  /** Tells whether a method is the body of a Kotlin lambda, which is not marked as synthetic. */
  static boolean isKotlinLambda(MethodCode code) {
    return code.is(AccessFlag.PRIVATE) && code.name().contains("$lambda$") && isKotlin(code);
  }

  private static boolean isKotlin(MethodCode code) {
    for (Annotation annotation : code.owner().getDeclaredAnnotations()) {
      if (annotation.annotationType().getName().equals("kotlin.Metadata")) {
        return true;
      }
    }
    return false;
  }

  /** Tells whether a method only returns the field of a Kotlin property. */
  static boolean isKotlinGetter(MethodCode code) {
    if (code.type().parameterCount() != 0 || !isKotlin(code)) {
      return false;
    }
    // The outermost block is empty, and leads to the first statement.
    var first = code.body().branches();
    Block block = first.size() == 1 ? first.getFirst().block() : null;
    return block != null
        && block.exit().kind() == Block.Exit.Kind.RETURN
        && block.ops().size() == 1
        && (block.ops().getFirst().kind() == Op.Kind.GET_FIELD
            || block.ops().getFirst().kind() == Op.Kind.GET_STATIC);
  }

  /** Tells whether a method is ecj's map from an enum's ordinals to the cases of a switch. */
  static boolean isSwitchTable(MethodCode code) {
    return code.is(AccessFlag.SYNTHETIC)
        && code.name().startsWith("$SWITCH_TABLE$")
        && code.descriptor().equals("()[I");
  }

  /** Runs such a method, which catches exceptions and keeps its result in a mutable field. */
  static Object switchTable(MethodCode code) {
    Class<?> owner = code.owner();
    try {
      Method table = owner.getDeclaredMethod(code.name());
      table.setAccessible(true);
      return table.invoke(null);
    } catch (InaccessibleObjectException _) {
      throw new Refusal(
          "the switch cannot be read; add `opens %s;` to %s"
              .formatted(owner.getPackageName(), owner.getModule()));
    } catch (ReflectiveOperationException | LinkageError e) {
      throw new Refusal("the switch cannot be read: " + (e.getCause() == null ? e : e.getCause()));
    }
  }
}
