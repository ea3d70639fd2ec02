package dev.nereid.internal.scalar;

import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * Recognises a store that changes a place only to improve on what it holds, as {@code d[i][j] =
 * min(d[i][j], d[i][k] + d[k][j])} does. In such algorithms all elements read a pivot, here {@code
 * d[i][k]}, which cannot improve on itself.
 */
final class Relaxations {
  private static final Set<String> CONVERSIONS =
      Set.of("arith.extsi", "arith.extui", "arith.trunci");
  private static final Set<String> CHOICES =
      Set.of(
          "arith.minsi",
          "arith.maxsi",
          "arith.minimumf",
          "arith.maximumf",
          "arith.ori",
          "arith.andi");

  private final Map<Scalar, Place> loads;

  Relaxations(Map<Scalar, Place> loads) {
    this.loads = loads;
  }

  /** Tells whether a store is one, by its value or by a condition around it. */
  boolean includes(Access store) {
    for (Emitter.Region at = store.region(); at != null; at = at.parent) {
      if (at.condition != null && challenges(at.condition, store)) {
        return true;
      }
    }
    Scalar stored = unconverted(store.stored());
    return stored.operation.equals(Scalar.SELECT)
        ? challenges(stored.operands.getFirst(), store)
        : CHOICES.contains(stored.operation)
            && stored.operands.stream()
                .map(x -> ownPlace(x, store))
                .anyMatch(place -> place != null && place.array() == store.array());
  }

  /**
   * Tells whether a condition compares the element's own place with more of that array. It may be
   * another array than the store's, which then records the path.
   */
  private boolean challenges(Scalar condition, Access store) {
    for (Scalar test : condition.addSources(new HashSet<>())) {
      for (int side = 0; side < 2 && test.operation.startsWith("arith.cmp"); side++) {
        Place own = ownPlace(test.operands.get(side), store);
        if (own != null && reads(test.operands.get(1 - side), own.array())) {
          return true;
        }
      }
    }
    return false;
  }

  private boolean reads(Scalar x, Inputs.Input array) {
    return x.addSources(new HashSet<>()).stream()
        .map(loads::get)
        .anyMatch(place -> place != null && !place.isRow() && place.array() == array);
  }

  /** Returns where a value is loaded from, if that has the store's indices; else null. */
  private Place ownPlace(Scalar x, Access store) {
    Place place = loads.get(unconverted(x));
    return place != null && Scalar.numbers(place.path()).equals(Scalar.numbers(store.indices()))
        ? place
        : null;
  }

  private static Scalar unconverted(Scalar x) {
    return CONVERSIONS.contains(x.operation) ? unconverted(x.operands.getFirst()) : x;
  }
}
