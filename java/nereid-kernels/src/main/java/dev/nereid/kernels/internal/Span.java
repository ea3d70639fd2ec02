package dev.nereid.kernels.internal;

/** Some neighbouring rows. */
record Span(int first, int length) {}
