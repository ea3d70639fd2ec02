/**
 * Runs ordinary Java for each element of a range.
 *
 * <p>{@code Translator} executes the body's bytecode on symbols, and so inlines every call and
 * takes every object apart into numbers. What is left is the scalar region of one {@code
 * tt.map_elementwise}. {@code Inputs} remembers how to fetch the arguments from the next lambda of
 * the same class, and {@code ForEach} launches it. {@code Steps} translates a pipeline's lambdas in
 * the same way, into a {@code LinkedFunction} that tile kernels call.
 */
package dev.nereid.internal.scalar;
