/**
 * Runs pipelines. A {@code Plan} says what to compute. A {@code Job} is one terminal operation: it
 * turns the plan into a {@code Feed} of elements, and hands that to an {@code Engine}, which is the
 * kernels of a device or the JVM's threads.
 */
package dev.nereid.internal.pipeline;
