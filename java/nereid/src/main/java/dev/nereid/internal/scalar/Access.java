package dev.nereid.internal.scalar;

import dev.nereid.internal.scalar.Inputs.Input;
import dev.nereid.internal.tile.ir.Location;
import java.util.List;

/**
 * An access to memory that the elements share.
 *
 * @param indices one for each level of the array
 * @param stored the value of a store; else null
 */
record Access(
    Kind kind,
    Input array,
    List<Scalar> indices,
    Scalar stored,
    Emitter.Region region,
    Location location) {
  enum Kind {
    LOAD,
    STORE,
    ATOMIC
  }

  /** Names the place that some values of the indices give. */
  String describe(List<Long> place) {
    return place.toString().replace(", ", "][") + " of " + array.name;
  }
}
