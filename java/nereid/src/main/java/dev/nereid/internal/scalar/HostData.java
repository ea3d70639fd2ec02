package dev.nereid.internal.scalar;

import java.lang.reflect.Array;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** The integers that a launch will load from those of the host's arrays that it does not write. */
final class HostData {
  static final HostData NONE = new HostData(Map.of(), Set.of(), null);

  private final Map<Scalar, Place> loads;
  private final Object[] values;
  private final Set<Object> changing = Collections.newSetFromMap(new IdentityHashMap<>());

  HostData(Map<Scalar, Place> loads, Set<Inputs.Input> written, Object[] values) {
    this.loads = loads;
    this.values = values;
    written.forEach(input -> addRows(values[input.number]));
  }

  private void addRows(Object array) {
    changing.add(array);
    if (array instanceof Object[] rows) {
      for (Object row : rows) {
        addRows(row);
      }
    }
  }

  /** Returns what a load gives, or null. The function evaluates its indices, or gives null. */
  Long read(Scalar load, Function<List<Scalar>, List<Long>> evaluate) {
    Place place = loads.get(load);
    List<Long> indices = place == null ? null : evaluate.apply(place.path());
    if (indices == null) {
      return null;
    }
    Object parent =
        Place.find(values[place.array().number], indices.subList(0, indices.size() - 1));
    Object found = Place.find(parent, List.of(indices.getLast()));
    if (found != null && place.isRow()) {
      return (long) Array.getLength(found);
    }
    return found == null || changing.contains(parent)
        ? null
        : (Long) load.type.wrap(Program.number(found).longValue());
  }
}
