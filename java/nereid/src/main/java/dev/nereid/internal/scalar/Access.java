package dev.nereid.internal.scalar;

import dev.nereid.internal.scalar.Inputs.Input;
import dev.nereid.internal.tile.ir.Location;
import java.util.List;
import java.util.Set;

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

  /** Adds all that decides its places in each turn, and perhaps whether it happens. */
  Set<Scalar> addSources(Set<Scalar> seen, boolean withConditions) {
    indices.forEach(x -> x.addSources(seen));
    for (Emitter.Region at = region; at != null && withConditions; at = at.parent) {
      Scalar test = at.turns == null ? at.condition : at.turns.again;
      if (test != null) {
        test.addSources(seen);
      }
    }
    for (int size = 0; size < seen.size(); ) {
      size = seen.size();
      for (Scalar x : List.copyOf(seen)) {
        if (x.operation.equals(Scalar.CARRIED) && !x.type.isFloat()) {
          x.region.turns.next.get(x).addSources(seen);
        }
      }
    }
    return seen;
  }

  /** Names the place that some values of the indices give. */
  String describe(List<Long> place) {
    return place.toString().replace(", ", "][") + " of " + array.name;
  }
}
