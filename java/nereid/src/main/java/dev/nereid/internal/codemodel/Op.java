package dev.nereid.internal.codemodel;

import java.lang.classfile.TypeKind;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDesc;
import java.lang.constant.DynamicCallSiteDesc;

/**
 * One step of a {@link Block}.
 *
 * @param operands the numbers of values in the same block, a receiver first
 * @param detail what {@link Kind} says, else null
 * @param line the source line, or 0 if the class file has none
 */
public record Op(Kind kind, int[] operands, Object detail, int line) {
  /** What an operation does, and which detail it has. */
  public enum Kind {
    /** A {@link ConstantDesc}, or null for {@code null}. */
    CONSTANT,
    /** An {@link Operator}. */
    ARITHMETIC,
    /** The {@link TypeKind} of the result. */
    CONVERT,
    /** A {@link Member}, as for the following five. */
    GET_STATIC,
    PUT_STATIC,
    GET_FIELD,
    PUT_FIELD,
    /** A static method, a constructor, or a method of a superclass. */
    INVOKE_EXACT,
    INVOKE_VIRTUAL,
    /** A {@link DynamicCallSiteDesc}: a lambda, a concatenation or a pattern switch. */
    INVOKE_DYNAMIC,
    /** The {@link ClassDesc} of the object or array, as for the following three. */
    NEW,
    NEW_ARRAY,
    CAST,
    INSTANCE_OF,
    ARRAY_LENGTH,
    ARRAY_LOAD,
    ARRAY_STORE,
    /** Follows a call whose result, its operand, is dropped. */
    DISCARD
  }

  /** Java's operators on {@code int}, {@code long}, {@code float} and {@code double}. */
  public enum Operator {
    ADD,
    SUB,
    MUL,
    DIV,
    REM,
    NEG,
    SHL,
    SHR,
    USHR,
    AND,
    OR,
    XOR
  }

  /** A field or method as the class file names it; {@code owner} may only inherit it. */
  public record Member(ClassDesc owner, String name, String descriptor) {}
}
