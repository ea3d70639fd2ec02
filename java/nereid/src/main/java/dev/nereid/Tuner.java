package dev.nereid;

import dev.nereid.internal.runtime.Call;
import dev.nereid.internal.runtime.Elements;
import dev.nereid.internal.runtime.Parameter;
import dev.nereid.internal.runtime.Winners;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Runs a kernel in the fastest of several ways. The first launch with each key times the
 * candidates, and the winner is remembered, also on disk. A search writes only to copies of the
 * arguments, so in-place and atomic kernels are safe. It skips a candidate whose results differ
 * from those of the first that runs. A tuner is thread-safe.
 *
 * {@snippet :
 * Tuner tuned = Tuner.of(saxpy, Candidate.of(256), Candidate.of(2048).withWarps(8)).keyedBy(3);
 * tuned.launch(device, c -> Grid.covering(n, c.intAt(0)), x, y, 2f, n);
 * }
 *
 * <p>{@link CallTuner} does the same for a call that javac checks.
 */
public final class Tuner {
  private final Kernel kernel;
  private final List<Candidate> candidates;
  private final TuningRules rules;
  private final Map<List<Object>, Candidate> winners = new ConcurrentHashMap<>();

  /** Searches that ran at once would spoil each other's times. */
  private static final ReentrantLock SEARCHING = new ReentrantLock();

  /**
   * How one candidate fared.
   *
   * @param candidate the candidate
   * @param time the median time on the device; empty if it was skipped
   * @param reason why it was skipped; empty if it was not
   */
  public record Trial(Candidate candidate, Optional<Duration> time, String reason) {}

  private Tuner(Kernel kernel, List<Candidate> candidates, TuningRules rules) {
    this.kernel = kernel;
    this.candidates = candidates;
    this.rules = rules;
    rules.checkIndices(argumentCount());
  }

  /**
   * Returns a tuner whose key is the device, the element types and the other constants.
   *
   * @param kernel the kernel
   * @param candidates at least one, each with the same number of constants
   * @return the tuner
   */
  public static Tuner of(Kernel kernel, List<Candidate> candidates) {
    if (kernel == null || candidates == null || candidates.isEmpty()) {
      throw new LaunchException("a tuner needs a kernel and at least one candidate");
    }
    for (Candidate candidate : candidates) {
      if (candidate == null
          || candidate.constants().size() != candidates.getFirst().constants().size()
          || candidate.constants().size() > kernel.arity()) {
        throw new LaunchException(
            "the candidates must fill the same last parameters of %s, but one is %s"
                .formatted(kernel.name(), candidate));
      }
      candidate.configure(kernel);
    }
    return new Tuner(kernel, List.copyOf(candidates), TuningRules.DEFAULT);
  }

  /**
   * Returns a tuner, as {@link #of(Kernel, List)} does.
   *
   * @param kernel the kernel
   * @param candidates at least one, each with the same number of constants
   * @return the tuner
   */
  public static Tuner of(Kernel kernel, Candidate... candidates) {
    return of(kernel, candidates == null ? null : Arrays.asList(candidates));
  }

  /**
   * Sets the arguments whose values each get their own search. Of memory, the length counts.
   *
   * @param indices positions among a launch's arguments, from 0
   * @return a tuner with that key
   */
  public Tuner keyedBy(int... indices) {
    return new Tuner(kernel, candidates, rules.keyedBy(indices));
  }

  /**
   * Sets the arguments whose sizes get a search for each power of two, so that 513 to 1,024 share
   * one winner. Of memory, the length counts.
   *
   * @param indices positions among a launch's arguments, from 0
   * @return a tuner with that key, besides that of {@link #keyedBy}
   */
  public Tuner bucketedBy(int... indices) {
    return new Tuner(kernel, candidates, rules.bucketedBy(indices));
  }

  /**
   * Sets how far a candidate's floating-point results may be from those of the first candidate that
   * runs. One that is further is skipped, and so is one whose integers differ.
   *
   * @param relative a fraction of an element's size plus the mean size; by default, it depends on
   *     the element type. Infinity compares nothing, for results that depend on the candidate
   * @return a tuner with that tolerance
   */
  public Tuner withTolerance(double relative) {
    return new Tuner(kernel, candidates, rules.withTolerance(relative));
  }

  /**
   * Sets where a search reports each candidate's time, or why it was skipped. By default, a search
   * that takes over two seconds reports to standard error.
   *
   * @param lines takes one line at a time, on the launching thread
   * @return a tuner that reports there
   */
  public Tuner withProgress(Consumer<String> lines) {
    return new Tuner(kernel, candidates, rules.withProgress(lines));
  }

  Tuner with(TuningRules others) {
    return new Tuner(kernel, candidates, others);
  }

  /**
   * Launches the winner in the device's own queue, searching for it first if the key is new.
   *
   * @param device the device
   * @param grid gives each candidate's grid
   * @param arguments as for {@link Device#launch}, without the candidates' constants
   * @throws NereidException if no candidate can run; it says why for each
   */
  public void launch(Device device, Function<Candidate, Grid> grid, Object... arguments) {
    launch(device == null ? null : device.queue(), grid, arguments);
  }

  /**
   * Launches the winner in a queue, searching for it first if the key is new.
   *
   * @param queue the queue, which a search waits for
   * @param grid gives each candidate's grid
   * @param arguments as for {@link Queue#launch}, without the candidates' constants
   * @throws NereidException if no candidate can run; it says why for each
   */
  public void launch(Queue queue, Function<Candidate, Grid> grid, Object... arguments) {
    Candidate winner = winner(queue, grid, arguments);
    queue.launch(winner.configure(kernel), grid.apply(winner), winner.complete(arguments));
  }

  /**
   * Returns the candidate that {@link #launch} would run. The arguments keep their contents.
   *
   * @param device the device
   * @param grid gives each candidate's grid
   * @param arguments as for {@link #launch}
   * @return the winner
   */
  public Candidate choose(Device device, Function<Candidate, Grid> grid, Object... arguments) {
    return winner(device == null ? null : device.queue(), grid, arguments);
  }

  /**
   * Times every candidate afresh, and remembers nothing. The arguments keep their contents.
   *
   * @param device the device
   * @param grid gives each candidate's grid
   * @param arguments as for {@link #launch}
   * @return a trial for each candidate, in their order
   */
  public List<Trial> measure(Device device, Function<Candidate, Grid> grid, Object... arguments) {
    Queue queue = device == null ? null : device.queue();
    keyOf(queue, grid, arguments);
    return new Search(kernel.fitting(arguments), queue, grid, rules).run(candidates, arguments);
  }

  private int argumentCount() {
    return kernel.arity() - candidates.getFirst().constants().size();
  }

  /** Also checks the arguments. */
  private List<Object> keyOf(Queue queue, Function<Candidate, Grid> grid, Object[] arguments) {
    if (queue == null || grid == null || arguments == null) {
      throw new LaunchException("the device, the grid or the arguments are null");
    } else if (arguments.length != argumentCount()) {
      throw new LaunchException(
          "besides a candidate's constants, kernel %s takes %d arguments, but got %d"
              .formatted(kernel.name(), argumentCount(), arguments.length));
    }
    var key = new ArrayList<Object>(List.of(queue.session.backend().description()));
    Kernel fitted = kernel.fitting(arguments);
    Object[] leaves = fitted.flatten(arguments);
    for (int i = 0; i < leaves.length; i++) {
      Object argument = fitted.accept(i, leaves[i]);
      if (argument instanceof Elements elements) {
        key.add(elements.element());
        argument = elements.length();
      }
      boolean isConstant = fitted.parameters().get(i).kind() == Parameter.Kind.CONSTANT;
      key.add(isConstant ? argument : rules.keyOf(fitted.positionOf(i), argument));
    }
    return key;
  }

  private Candidate winner(Queue queue, Function<Candidate, Grid> grid, Object[] arguments) {
    List<Object> key = keyOf(queue, grid, arguments);
    Candidate known = winners.get(key);
    if (known != null) {
      return known;
    }
    // With no work to time, any winner would be chance, and would be kept for real work.
    if (candidates.stream().map(grid).allMatch(each -> each != null && each.isEmpty())) {
      return candidates.getFirst();
    }
    SEARCHING.lock();
    try {
      if (!winners.containsKey(key)) {
        winners.put(key, recallOrSearch(key, queue, grid, arguments));
      }
      return winners.get(key);
    } finally {
      SEARCHING.unlock();
    }
  }

  private Candidate recallOrSearch(
      List<Object> key, Queue queue, Function<Candidate, Grid> grid, Object[] arguments) {
    String question = kernel + "\n" + candidates + "\n" + key;
    question += rules.tolerance() == null ? "" : "\n" + rules.tolerance();
    Function<Integer, String> codeOf = index -> codeOf(candidates.get(index), queue, arguments);
    int index = Winners.recall(question, candidates.size(), codeOf);
    if (index < 0) {
      var search = new Search(kernel.fitting(arguments), queue, grid, rules);
      index = search.fastest(search.run(candidates, arguments));
      Winners.remember(question, index, codeOf.apply(index));
    }
    return candidates.get(index);
  }

  private String codeOf(Candidate candidate, Queue queue, Object[] arguments) {
    try (Call call = Kernel.call(kernel, queue.session, candidate.complete(arguments))) {
      return call.specialisation().text();
    } catch (CompileException e) {
      // The kernel has been edited, and this candidate no longer fits it.
      return "";
    }
  }
}
