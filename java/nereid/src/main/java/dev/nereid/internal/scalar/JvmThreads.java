package dev.nereid.internal.scalar;

import dev.nereid.Body;
import dev.nereid.LaunchException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.LongStream;

/** Runs a body as the Java that it is, in a parallel stream. */
public final class JvmThreads {
  private static final String CALLERS =
      "dev\\.nereid\\.(internal\\.(scalar|pipeline)\\..*|\\w+Pipeline)";

  private JvmThreads() {}

  static void run(Range range, Object body) {
    // The stream would throw while other elements still run, so the first failure waits here.
    var failure = new AtomicReference<LaunchException>();
    LongStream.range(0, range.count())
        .parallel()
        .anyMatch(
            position -> {
              try {
                run(range, body, position);
                return false;
              } catch (RuntimeException | Error e) {
                failure.compareAndSet(null, describe(e, range, position));
                return true;
              }
            });
    if (failure.get() != null) {
      throw failure.get();
    }
  }

  private static void run(Range range, Object body, long position) {
    if (range.indexType() == Type.I64) {
      ((Body.OfLong) body).run(position);
    } else if (range.rank() == 1) {
      ((Body) body).run((int) position);
    } else {
      long[] at = range.indices(position);
      if (range.rank() == 2) {
        ((Body.Of2) body).run((int) at[0], (int) at[1]);
      } else {
        ((Body.Of3) body).run((int) at[0], (int) at[1], (int) at[2]);
      }
    }
  }

  private static LaunchException describe(Throwable thrown, Range range, long position) {
    var text = new StringBuilder("forEach failed with ").append(thrown);
    text.append(", in element ").append(position);
    if (range.rank() > 1) {
      text.append(", at ").append(Range.describe(range.indices(position)));
    }
    return describe(text.toString(), thrown);
  }

  /** Returns a failure whose message ends with the lines of the user's code that threw. */
  public static LaunchException describe(String start, Throwable thrown) {
    var text = new StringBuilder(start);
    String lead = "\n  at ";
    for (StackTraceElement frame : thrown.getStackTrace()) {
      if (frame.getClassName().matches(CALLERS)) {
        break;
      } else if (!"java.base".equals(frame.getModuleName())) {
        text.append(lead).append(frame.getFileName()).append(':').append(frame.getLineNumber());
        lead = "\n  called from ";
      }
    }
    return new LaunchException(text.toString(), thrown);
  }
}
