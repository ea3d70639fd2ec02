package dev.nereid.bench.protocol;

/**
 * Asks a worker to check one contender's result on a problem, and to time it.
 *
 * @param rounds how many times to take; with none, the result is only checked
 * @param pauseMillis the rest before each round, which lets the card's clock recover
 * @param warmUpMillis the unit of the warm-ups that go by the clock
 * @param tunes whether a peer tries several configurations, or only its usual best
 */
public record Request(
    Problem problem,
    String who,
    Values settings,
    int rounds,
    int pauseMillis,
    int warmUpMillis,
    boolean tunes) {

  public Request untimed() {
    return new Request(problem, who, settings, 0, 0, 0, tunes);
  }
}
