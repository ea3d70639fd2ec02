package dev.nereid.internal.interpreter;

import dev.nereid.LaunchException;
import dev.nereid.NereidException;
import java.util.StringJoiner;

/** The point of the grid that the current thread is running. */
public final class Program {
  static final ScopedValue<Program> CURRENT = ScopedValue.newInstance();

  private final int[] id;
  private final int[] grid;
  private final Runnable poll;

  Program(int[] id, int[] grid, Runnable poll) {
    this.id = id;
    this.grid = grid;
    this.poll = poll;
  }

  /** Throws if this thread runs a launch that has been cancelled. */
  static void poll() {
    if (CURRENT.isBound()) {
      CURRENT.get().poll.run();
    }
  }

  /** Returns the running program. */
  public static Program current() {
    if (!CURRENT.isBound()) {
      throw new NereidException(
          "no kernel is running; pass the kernel to Device.launch instead of calling its method");
    }
    return CURRENT.get();
  }

  /** Implements {@code programId}. */
  public int id(int axis) {
    return id[axis];
  }

  /** Implements {@code numPrograms}. */
  public int count(int axis) {
    return grid[axis];
  }

  /** Implements {@code devicePrint}. */
  public void print(String prefix, Tile[] values) {
    StringJoiner line = new StringJoiner(" ").add(this + ":").add(prefix);
    for (Tile value : values) {
      line.add(value.toString());
    }
    System.out.println(line);
  }

  /** Implements {@code deviceAssert}. */
  public static void check(Tile condition, String message) {
    for (long lane : condition.lanes()) {
      if (lane == 0) {
        throw new LaunchException("assertion failed: " + message);
      }
    }
  }

  @Override
  public String toString() {
    return "program (" + id[0] + ", " + id[1] + ", " + id[2] + ")";
  }
}
