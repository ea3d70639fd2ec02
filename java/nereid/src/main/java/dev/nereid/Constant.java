package dev.nereid;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks a parameter whose value is fixed at compile time, such as a tile size.
 *
 * <p>A kernel is compiled once for each combination of its constants. On a helper's parameter the
 * mark is optional, and makes it an error to pass a value that is only known at run time.
 *
 * <p>On a record parameter it fixes every component, and on a component only that one.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.PARAMETER, ElementType.RECORD_COMPONENT})
public @interface Constant {}
