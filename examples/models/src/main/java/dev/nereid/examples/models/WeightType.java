package dev.nereid.examples.models;

import dev.nereid.BFloat16;

/** How a model's matrices are held. All sums are in {@code float}. */
public enum WeightType {
  FLOAT32,
  BFLOAT16,
  /** Bytes, with a scale for each row. */
  INT8,
  /** Two weights in a byte, with a scale for each 32 weights of a row. */
  INT4;

  /** The type of what goes with such matrices, such as the key-value cache. */
  public Class<?> floats() {
    return this == FLOAT32 ? float.class : BFloat16.class;
  }
}
