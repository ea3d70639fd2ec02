package dev.nereid.internal.algorithms;

import dev.nereid.Buffer;
import dev.nereid.Queue;
import dev.nereid.internal.runtime.DeviceMemory;
import dev.nereid.internal.runtime.Session;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * The queue in which algorithms run, with what they need of its package's private parts.
 *
 * @param wrap makes a buffer of device memory
 * @param unwrap gives the {@code Elements} of a buffer, a view or a row-major array, and anything
 *     else as it is
 */
public record Site(
    Queue queue,
    Session session,
    Function<DeviceMemory, Buffer> wrap,
    UnaryOperator<Object> unwrap,
    Spares spares) {}
