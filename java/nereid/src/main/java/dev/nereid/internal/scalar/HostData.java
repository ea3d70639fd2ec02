package dev.nereid.internal.scalar;

import dev.nereid.internal.scalar.Inputs.Input;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** The numbers that a launch will load from those of the host's arrays that stay as they are. */
final class HostData {
  static final HostData NONE = new HostData(Map.of(), Set.of(), null, false);

  /** What was found at a place. It holds no array, so a program can keep it. */
  record Read(Place place, long[] indices, Object found) {
    boolean isCurrent(Object[] values) {
      Object now = find(place, values, indices, indices.length);
      return found == null ? now == null : found.equals(now);
    }
  }

  /** Whether floats are read and compared. A verdict that rests on them cannot be kept. */
  final boolean hasReals;

  private final Map<Scalar, Place> loads;
  private final Set<Input> written;
  private final Object[] values;
  private final Set<Object> changing = Collections.newSetFromMap(new IdentityHashMap<>());
  private List<Read> reads;

  HostData(Map<Scalar, Place> loads, Set<Input> written, Object[] values, boolean hasReals) {
    this.loads = loads;
    this.written = written;
    this.values = values;
    this.hasReals = hasReals;
    reads = hasReals ? null : new ArrayList<>();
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

  /** Returns all that the answers so far rest on, or null if they rest on more than that. */
  Read[] reads() {
    return reads == null ? null : reads.toArray(Read[]::new);
  }

  /** Returns where a value is loaded from, or null. */
  Place placeOf(Scalar load) {
    return loads.get(load);
  }

  /** Returns what a load gives, or null. The function evaluates its indices, or gives null. */
  Number read(Scalar load, Function<List<Scalar>, List<Long>> evaluate) {
    Place place = loads.get(load);
    boolean isKnown = place != null && (place.isRow() || !written.contains(place.array()));
    List<Long> path = isKnown ? evaluate.apply(place.path()) : null;
    if (path == null) {
      return null;
    }
    var indices = new long[path.size()];
    for (int i = 0; i < indices.length; i++) {
      indices[i] = path.get(i);
    }
    if (!place.isRow() && changing.contains(find(place, values, indices, indices.length - 1))) {
      reads = null;
      return null;
    }
    Object found = find(place, values, indices, indices.length);
    if (reads != null) {
      reads.add(new Read(place, indices, found));
    }
    return found == null ? null : Program.number(found);
  }

  /** Follows the first few indices, and returns a row's length if that is what the place means. */
  private static Object find(Place place, Object[] values, long[] indices, int count) {
    Object found = values[place.array().number];
    for (int i = 0; i < count; i++) {
      found = Place.element(found, indices[i]);
    }
    return found != null && place.isRow() ? (Object) Array.getLength(found) : found;
  }
}
