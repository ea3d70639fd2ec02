/**
 * The algorithms over whole arrays, as tile kernels and the host code that launches them. Each call
 * gets its data and its scratch memory from a {@code Workspace}.
 */
package dev.nereid.internal.algorithms;
