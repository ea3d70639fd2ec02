package dev.nereid.internal.pipeline.kernels;

import dev.nereid.CodeReflection;

/**
 * A reduction that needs no lambda. It gives a value and a <em>mark</em>: the index of the element
 * that it picks, or -1 if there is none; or else, if it picks none, the number of elements.
 */
public enum Fold {
  SUM,
  MIN,
  MAX,
  FIRST,
  FIRST_MIN,
  FIRST_MAX;

  /** Tells whether the result is one element, with its index. */
  @CodeReflection
  public boolean picks() {
    return this == FIRST || this == FIRST_MIN || this == FIRST_MAX;
  }
}
