package dev.nereid;

import dev.nereid.internal.lambda.KernelLambda.Invocation;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * A {@link Tuner} for the kernel that a lambda calls. A candidate's constants take the place of the
 * call's last arguments, whose own values are not used. It is thread-safe.
 *
 * {@snippet :
 * CallTuner tuned = CallTuner.of(Candidate.of(256), Candidate.of(2048).withWarps(8)).keyedBy(2);
 * tuned.launch(device, c -> Grid.covering(n, c.intAt(0)), () -> scale(Ptr.of(x), 2f, n, 0));
 * }
 */
public final class CallTuner {
  private final List<Candidate> candidates;
  private final TuningRules rules;
  private final Map<Kernel, Tuner> tuners = new ConcurrentHashMap<>();

  private record Job(Tuner tuner, Object[] arguments) {}

  private CallTuner(List<Candidate> candidates, TuningRules rules) {
    this.candidates = candidates;
    this.rules = rules;
  }

  /**
   * Returns a tuner whose key is the kernel, the device, the element types and the other constants.
   *
   * @param candidates at least one, each with the same number of constants
   * @return the tuner
   */
  public static CallTuner of(Candidate... candidates) {
    if (candidates == null || candidates.length == 0 || Arrays.asList(candidates).contains(null)) {
      throw new LaunchException("a tuner needs at least one candidate, and none may be null");
    }
    return new CallTuner(List.of(candidates), TuningRules.DEFAULT);
  }

  /**
   * Sets the arguments whose values each get their own search, as {@link Tuner#keyedBy} does.
   *
   * @param indices positions among the call's arguments, from 0
   * @return a tuner with that key
   */
  public CallTuner keyedBy(int... indices) {
    return new CallTuner(candidates, rules.keyedBy(indices));
  }

  /**
   * Sets the arguments whose sizes get a search for each power of two, so that 513 to 1,024 share
   * one winner. Of memory, the length counts.
   *
   * @param indices positions among a launch's arguments, from 0
   * @return a tuner with that key, besides that of {@link #keyedBy}
   */
  public CallTuner bucketedBy(int... indices) {
    return new CallTuner(candidates, rules.bucketedBy(indices));
  }

  /**
   * Sets how far a candidate's floating-point results may be from those of the first candidate that
   * runs. One that is further is skipped, and so is one whose integers differ.
   *
   * @param relative a fraction of an element's size plus the mean size; by default, it depends on
   *     the element type. Infinity compares nothing, for results that depend on the candidate
   * @return a tuner with that tolerance
   */
  public CallTuner withTolerance(double relative) {
    return new CallTuner(candidates, rules.withTolerance(relative));
  }

  /**
   * Sets where a search reports, as {@link Tuner#withProgress} does.
   *
   * @param lines takes one line at a time, on the launching thread
   * @return a tuner that reports there
   */
  public CallTuner withProgress(Consumer<String> lines) {
    return new CallTuner(candidates, rules.withProgress(lines));
  }

  /**
   * Launches the winner in the device's own queue, searching for it first if the key is new.
   *
   * @param device the device
   * @param grid gives each candidate's grid
   * @param call is evaluated once, also when there is a search
   * @throws NereidException if no candidate can run; it says why for each
   */
  public void launch(Device device, Function<Candidate, Grid> grid, KernelCall call) {
    launch(device == null ? null : device.queue(), grid, call);
  }

  /**
   * Launches the winner in a queue, searching for it first if the key is new.
   *
   * @param queue the queue, which a search waits for
   * @param grid gives each candidate's grid
   * @param call is evaluated once, also when there is a search
   * @throws NereidException if no candidate can run; it says why for each
   */
  public void launch(Queue queue, Function<Candidate, Grid> grid, KernelCall call) {
    Job job = jobOf(call);
    job.tuner.launch(queue, grid, job.arguments);
  }

  /**
   * Returns the candidate that a launch would run. The arguments keep their contents.
   *
   * @param device the device
   * @param grid gives each candidate's grid
   * @param call as for a launch
   * @return the winner
   */
  public Candidate choose(Device device, Function<Candidate, Grid> grid, KernelCall call) {
    Job job = jobOf(call);
    return job.tuner.choose(device, grid, job.arguments);
  }

  /**
   * Times every candidate afresh, and remembers nothing. The arguments keep their contents.
   *
   * @param device the device
   * @param grid gives each candidate's grid
   * @param call as for a launch
   * @return a trial for each candidate, in their order
   */
  public List<Tuner.Trial> measure(Device device, Function<Candidate, Grid> grid, KernelCall call) {
    Job job = jobOf(call);
    return job.tuner.measure(device, grid, job.arguments);
  }

  private Job jobOf(KernelCall call) {
    ConfiguredCall configured = ConfiguredCall.of(call);
    Invocation made = configured.require();
    Tuner tuner =
        tuners.computeIfAbsent(
            configured.kernel(made), kernel -> Tuner.of(kernel, candidates).with(rules));
    int count = made.arguments().length - candidates.getFirst().constants().size();
    return new Job(tuner, Arrays.copyOf(made.arguments(), count));
  }
}
