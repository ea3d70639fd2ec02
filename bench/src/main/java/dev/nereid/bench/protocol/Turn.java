package dev.nereid.bench.protocol;

import java.util.function.Supplier;

/** A worker's side of the turn, during which no other lane runs. */
public final class Turn {
  public static final String TAKE = "{\"turn\": \"take\"}";
  public static final String GIVE_BACK = "{\"turn\": \"give back\"}";

  private Turn() {}

  /** The work must not compile, since a stopped process may hold the lock of a cache. */
  public static <T> T during(Supplier<T> work) {
    IO.println(TAKE);
    if (IO.readln() == null) {
      throw new IllegalStateException("the benchmark ended before it gave the turn");
    }
    try {
      return work.get();
    } finally {
      IO.println(GIVE_BACK);
    }
  }
}
