package dev.nereid.internal.runtime;

import dev.nereid.LaunchException;

/** Diverts one thread's launches into a sequence. */
public final class Capture {
  private static final ScopedValue<Backend.Sequence> CURRENT = ScopedValue.newInstance();

  private Capture() {}

  /** Runs some code, and returns the launches that it made in a stream. */
  public static Backend.Sequence of(Backend.Stream stream, Runnable launches) {
    forbid("start another capture");
    Backend.Sequence sequence = stream.newSequence();
    boolean complete = false;
    try {
      ScopedValue.where(CURRENT, sequence).run(launches);
      complete = true;
      return sequence;
    } finally {
      if (!complete) {
        sequence.close();
      }
    }
  }

  /** Returns where this thread's launches in a stream go, or null if they run. */
  static Backend.Sequence in(Backend.Stream stream) {
    if (!CURRENT.isBound()) {
      return null;
    }
    if (CURRENT.get().stream != stream) {
      forbid("launch in another queue");
    }
    return CURRENT.get();
  }

  /** Tells whether this thread's launches in a stream are recorded. */
  public static boolean records(Backend.Stream stream) {
    return CURRENT.isBound() && CURRENT.get().stream == stream;
  }

  static boolean isOn() {
    return CURRENT.isBound();
  }

  /** Refuses, during a capture, what would take effect now and not be replayed. */
  public static void forbid(String action) {
    if (CURRENT.isBound()) {
      throw new LaunchException(
          "cannot " + action + " while capturing a graph; do that before or after");
    }
  }
}
