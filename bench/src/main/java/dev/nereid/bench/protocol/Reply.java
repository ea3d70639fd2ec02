package dev.nereid.bench.protocol;

import java.util.List;

/**
 * A worker's answer.
 *
 * @param note the configuration that a peer chose, or the reason why there is no result
 * @param millis the typical time of one call, in each round
 * @param error the result's relative error; null where there is no result to compare
 */
public record Reply(Status status, String note, List<Double> millis, Double error) {
  public enum Status {
    OK,
    /** The result is outside the tolerance, so its time counts for nothing. */
    WRONG,
    /** The contender cannot run on this machine. */
    ABSENT,
    /** The configuration does not compile; the worker is unharmed. */
    REFUSED,
    /** After this the worker is replaced, since its device may be lost. */
    FAILED
  }

  public static Reply of(Status status, String note) {
    return new Reply(status, note, List.of(), null);
  }

  public static Reply measured(Problem problem, List<Double> millis, double error) {
    Status status = error <= problem.tolerance() ? Status.OK : Status.WRONG;
    return Double.isFinite(error)
        ? new Reply(status, "", millis, error)
        : new Reply(status, "elements are unwritten or not finite", millis, null);
  }

  public boolean counts() {
    return status == Status.OK && !millis.isEmpty();
  }

  public double medianMillis() {
    return median(millis);
  }

  /** The range of the rounds over their median. */
  public double spread() {
    var range = millis.stream().mapToDouble(Double::doubleValue).summaryStatistics();
    return (range.getMax() - range.getMin()) / medianMillis();
  }

  public static double median(List<Double> samples) {
    List<Double> sorted = samples.stream().sorted().toList();
    return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
  }
}
