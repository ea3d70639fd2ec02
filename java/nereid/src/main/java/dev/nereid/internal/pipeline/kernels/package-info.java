/**
 * The tile kernels behind pipelines. They call the user's lambdas through {@code Linked}: {@code
 * Front} computes the elements, and {@code Operator} combines them.
 */
package dev.nereid.internal.pipeline.kernels;
