/**
 * Reads {@code () -> kernel(arguments)}. {@link dev.nereid.internal.lambda.KernelLambda} finds the
 * kernel's call in the lambda's bytecode, and {@code Twin} defines a copy of the lambda that
 * returns the arguments where the lambda would have made the call.
 */
package dev.nereid.internal.lambda;
