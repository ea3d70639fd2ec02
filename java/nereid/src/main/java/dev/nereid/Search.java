package dev.nereid;

import dev.nereid.internal.runtime.Call;
import dev.nereid.internal.runtime.Capture;
import dev.nereid.internal.runtime.DeviceMemory;
import dev.nereid.internal.runtime.Differences;
import dev.nereid.internal.runtime.HostMemory;
import dev.nereid.internal.runtime.Session;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;

/** One timing of a {@link Tuner}'s candidates. */
final class Search {
  private static final Duration QUIET_START = Duration.ofSeconds(2);
  private static final Duration TIME_EACH = Duration.ofMillis(25);
  private static final int FEWEST_RUNS = 3;
  private static final int MOST_RUNS = 25;

  /** A candidate this many times slower than the best so far is timed only once. */
  private static final int HOPELESS = 3;

  private final Kernel kernel;
  private final Queue callers;
  private final Session session;
  private final Function<Candidate, Grid> grids;
  private final TuningRules rules;
  private final long started = System.nanoTime();

  /** What the search allocated. */
  private final List<DeviceMemory> owned = new ArrayList<>();

  /** Each argument that a candidate may write, and the copy that it is given instead. */
  private final Map<DeviceMemory, DeviceMemory> standIns = new IdentityHashMap<>();

  /** The first candidate that ran, and what it left in each argument that it may write. */
  private Candidate reference;

  private final Map<DeviceMemory, DeviceMemory> expected = new IdentityHashMap<>();

  private Duration best;
  private boolean allRefusedByCompiler = true;

  Search(Kernel kernel, Queue callers, Function<Candidate, Grid> grids, TuningRules rules) {
    this.kernel = kernel;
    this.callers = callers;
    this.session = callers.session;
    this.grids = grids;
    this.rules = rules;
  }

  List<Tuner.Trial> run(List<Candidate> candidates, Object[] given) {
    Capture.forbid("tune a kernel");
    callers.synchronize();
    try (Queue queue = Queue.open(session)) {
      Object[] arguments = onDevice(given);
      List<CompletableFuture<Void>> compiled = compile(candidates, arguments);
      var trials = new ArrayList<Tuner.Trial>();
      for (Candidate candidate : candidates) {
        Tuner.Trial trial = tryOut(candidate, compiled.get(trials.size()), queue, arguments);
        trials.add(trial);
        report(
            "%d of %d, %s: %s",
            trials.size(),
            candidates.size(),
            candidate,
            trial.time().map(Search::describe).orElse("skipped: " + trial.reason()));
      }
      return List.copyOf(trials);
    } finally {
      owned.forEach(DeviceMemory::close);
    }
  }

  /** Returns the index of the winner, or throws every candidate's reason. */
  int fastest(List<Tuner.Trial> trials) {
    var message = new StringBuilder("no candidate can run kernel " + kernel.name());
    for (int i = 0; i < trials.size(); i++) {
      Tuner.Trial trial = trials.get(i);
      if (best != null && trial.time().equals(Optional.of(best))) {
        return i;
      }
      message.append("\n  ").append(trial.candidate()).append(": ").append(trial.reason());
    }
    throw allRefusedByCompiler
        ? new CompileException(message.toString())
        : new LaunchException(message.toString());
  }

  /** Copies host memory to the device, so that transfers are not timed and it is never written. */
  private Object[] onDevice(Object[] given) {
    Map<Object, Buffer> copies = new IdentityHashMap<>();
    Object[] leaves = kernel.flatten(given).clone();
    for (int i = 0; i < leaves.length; i++) {
      if (kernel.accept(i, leaves[i]) instanceof HostMemory host) {
        Object memory = leaves[i] instanceof Ptr pointer ? pointer.memory : leaves[i];
        leaves[i] =
            Ptr.of(
                copies.computeIfAbsent(
                    memory, _ -> new Buffer(own(DeviceMemory.upload(session, host)))));
      }
    }
    return kernel.assemble(leaves, given.length);
  }

  private DeviceMemory own(DeviceMemory memory) {
    owned.add(memory);
    return memory;
  }

  /** Waits for all, since a compiler that is still at work would disturb the timing. */
  private List<CompletableFuture<Void>> compile(List<Candidate> candidates, Object[] arguments) {
    var compiled = new ArrayList<CompletableFuture<Void>>();
    try (ExecutorService threads =
        Executors.newFixedThreadPool(Runtime.getRuntime().availableProcessors())) {
      for (Candidate candidate : candidates) {
        compiled.add(CompletableFuture.runAsync(() -> compile(candidate, arguments), threads));
      }
      for (int i = 0; i < compiled.size(); i++) {
        compiled.get(i).exceptionally(_ -> null).join();
        report("compiled %d of %d", i + 1, compiled.size());
      }
    }
    return compiled;
  }

  private void compile(Candidate candidate, Object[] arguments) {
    try (Call call = call(candidate, arguments)) {
      session.backend().compile(call);
    }
  }

  private Call call(Candidate candidate, Object[] arguments) {
    return Kernel.call(candidate.configure(kernel), session, candidate.complete(arguments));
  }

  private Tuner.Trial tryOut(
      Candidate candidate, CompletableFuture<Void> compiled, Queue queue, Object[] arguments) {
    try {
      compiled.join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof CompileException refusal) {
        return new Tuner.Trial(candidate, Optional.empty(), refusal.getMessage());
      }
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
    allRefusedByCompiler = false;
    List<DeviceMemory> written = copyWritten(candidate, arguments);
    Object[] harmless = candidate.complete(withStandIns(arguments));
    try (Graph launch =
        queue.prepare(candidate.configure(kernel), grids.apply(candidate), harmless)) {
      String difference = compare(candidate, launch, queue, arguments, written);
      if (difference != null) {
        return new Tuner.Trial(candidate, Optional.empty(), difference);
      }
      Duration time = medianTime(launch, queue, written);
      best = best == null || time.compareTo(best) < 0 ? time : best;
      return new Tuner.Trial(candidate, Optional.of(time), "");
    } catch (LaunchException e) {
      return new Tuner.Trial(candidate, Optional.empty(), e.getMessage());
    }
  }

  private List<DeviceMemory> copyWritten(Candidate candidate, Object[] arguments) {
    var written = new ArrayList<DeviceMemory>();
    try (Call call = call(candidate, arguments)) {
      for (int i = 0; i < kernel.parameters().size(); i++) {
        if (call.argument(i) instanceof DeviceMemory memory
            && session.backend().mayWrite(call, i)) {
          written.add(memory);
          standIns.computeIfAbsent(memory, _ -> own(memory.duplicate()));
        }
      }
    }
    return written;
  }

  private Object[] withStandIns(Object[] arguments) {
    Object[] leaves = kernel.flatten(arguments).clone();
    for (int i = 0; i < leaves.length; i++) {
      if (kernel.accept(i, leaves[i]) instanceof DeviceMemory memory
          && standIns.containsKey(memory)) {
        leaves[i] = Ptr.of(new Buffer(standIns.get(memory)));
      }
    }
    return kernel.assemble(leaves, arguments.length);
  }

  /** Warms a candidate up, and returns how its results differ from the reference's, or null. */
  private String compare(
      Candidate candidate,
      Graph launch,
      Queue queue,
      Object[] arguments,
      List<DeviceMemory> written) {
    try {
      launch.launch();
      queue.synchronize();
      if (rules.tolerance() != null && rules.tolerance().isInfinite()) {
        return null;
      } else if (reference == null) {
        reference = candidate;
        written.forEach(x -> expected.computeIfAbsent(x, _ -> own(standIns.get(x).duplicate())));
        return null;
      }
      Object[] leaves = kernel.flatten(arguments);
      for (int i = 0; i < leaves.length; i++) {
        if (kernel.accept(i, leaves[i]) instanceof DeviceMemory given
            && standIns.containsKey(given)) {
          DeviceMemory right = expected.getOrDefault(given, given);
          String difference = Differences.first(standIns.get(given), right, rules.tolerance());
          if (difference != null) {
            return "its result differs from that of %s: in %s, %s"
                .formatted(reference, kernel.parameters().get(i).label(), difference);
          }
        }
      }
      return null;
    } finally {
      restore(written);
    }
  }

  private void restore(List<DeviceMemory> written) {
    written.forEach(memory -> standIns.get(memory).restore(memory));
  }

  private Duration medianTime(Graph launch, Queue queue, List<DeviceMemory> written) {
    var times = new ArrayList<Duration>();
    Duration total = Duration.ZERO;
    while (times.size() < FEWEST_RUNS
        || times.size() < MOST_RUNS && total.compareTo(TIME_EACH) < 0) {
      times.add(runOnce(launch, queue, written));
      total = total.plus(times.getLast());
      boolean isSlow = best != null && times.getFirst().compareTo(best.multipliedBy(HOPELESS)) > 0;
      if (isSlow && total.compareTo(TIME_EACH) > 0) {
        break;
      }
    }
    Collections.sort(times);
    return times.get(times.size() / 2);
  }

  /** Every run starts from the caller's data, on which the kernel's work may depend. */
  private Duration runOnce(Graph launch, Queue queue, List<DeviceMemory> written) {
    try (Event start = queue.record()) {
      launch.launch();
      try (Event end = queue.record()) {
        return end.since(start);
      }
    } finally {
      try {
        queue.synchronize();
      } finally {
        restore(written);
      }
    }
  }

  private static String describe(Duration time) {
    return time.toNanos() / 100 / 10.0 + " us";
  }

  private void report(String format, Object... values) {
    String line = "tuning " + kernel.name() + ": " + format.formatted(values);
    if (rules.progress() != null) {
      rules.progress().accept(line);
    } else if (System.nanoTime() - started > QUIET_START.toNanos()) {
      System.err.println("nereid: " + line);
    }
  }
}
