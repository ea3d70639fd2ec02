package dev.nereid.internal.scalar;

import dev.nereid.internal.codemodel.Symbols;
import dev.nereid.internal.language.Powers;
import java.lang.constant.MethodTypeDesc;

/** A method that can be inlined. */
record Code(
    Class<?> owner, String file, String name, MethodTypeDesc type, boolean isStatic, Flow flow) {
  /** Tells whether it is the JDK's, or stands in for some that is. */
  boolean isOfJdk() {
    return Symbols.isJdk(owner) || owner == StandIns.class || owner == Powers.class;
  }
}
