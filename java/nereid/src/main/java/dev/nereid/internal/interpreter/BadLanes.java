package dev.nereid.internal.interpreter;

import dev.nereid.LaunchException;
import java.util.function.IntFunction;

/**
 * Lanes that have no meaning, such as the quotients of a division by zero. Each holds its fault,
 * which arithmetic hands on and any other use throws.
 */
public final class BadLanes {
  /**
   * What is special about a lane.
   *
   * @param fault null for the padding of a masked load
   */
  record Mark(LaunchException fault) {
    static final Mark PADDING = new Mark(null);
  }

  private BadLanes() {}

  /** Implements {@code require}. */
  public static Tile require(Tile x, Tile valid, String message) {
    Tile good = Shapes.broadcast(valid, x.shape());
    // Made here, so that its stack has the line that is at fault.
    var failed = new Mark[1];
    Tile checked =
        marked(
            good,
            i -> {
              if (good.lanes()[i] == 0 && failed[0] == null) {
                failed[0] = new Mark(new LaunchException(message));
              }
              return good.lanes()[i] == 0 ? failed[0] : null;
            });
    return from(x, x, valid, checked);
  }

  /** Returns a tile after throwing the first fault in it. */
  public static Tile used(Tile x) {
    for (int i = 0; x != null && x.marks() != null && i < x.lanes().length; i++) {
      use(x, i);
    }
    return x;
  }

  /** Returns a lane, unless it is bad. */
  static long use(Tile x, int lane) {
    if (x.faultAt(lane) != null) {
      throw x.faultAt(lane).fault();
    }
    return x.lanes()[lane];
  }

  /** Gives a result of arithmetic the faults of its operands. */
  static Tile from(Tile result, Tile... operands) {
    Tile marked = result.withMarks(null);
    for (Tile operand : operands) {
      if (operand.marks() != null) {
        Tile earlier = marked;
        Tile wide = Shapes.broadcast(operand, result.shape());
        marked =
            marked(result, i -> earlier.faultAt(i) == null ? wide.faultAt(i) : earlier.faultAt(i));
      }
    }
    return marked;
  }

  static Tile marked(Tile x, IntFunction<Mark> mark) {
    Mark[] marks = null;
    for (int i = 0; i < x.lanes().length; i++) {
      Mark found = mark.apply(i);
      if (found != null) {
        marks = marks == null ? new Mark[x.lanes().length] : marks;
        marks[i] = found;
      }
    }
    return x.withMarks(marks);
  }
}
