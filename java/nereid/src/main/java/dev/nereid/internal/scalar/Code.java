package dev.nereid.internal.scalar;

import java.lang.constant.MethodTypeDesc;

/** A method that can be inlined. */
record Code(
    Class<?> owner, String file, String name, MethodTypeDesc type, boolean isStatic, Flow flow) {}
