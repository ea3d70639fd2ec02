/**
 * Runs ordinary Java for each element of a range.
 *
 * <p>{@code Translator} executes the body's bytecode on symbols, and so inlines every call and
 * takes every object apart into numbers. What is left is the scalar region of one {@code
 * tt.map_elementwise}. {@code Inputs} remembers how to fetch the arguments from the next lambda of
 * the same class, and {@code ForEach} launches it.
 */
package dev.nereid.internal.scalar;
