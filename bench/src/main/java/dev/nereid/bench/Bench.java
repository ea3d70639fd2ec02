package dev.nereid.bench;

import dev.nereid.bench.Row.Contender;
import dev.nereid.bench.nereid.JavaWorker;
import dev.nereid.bench.protocol.Problem;
import dev.nereid.bench.protocol.Reply.Status;
import dev.nereid.bench.protocol.Request;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;

/** The benchmark's command. It measures nothing itself: the workers of its lanes do. */
@Command(
    name = "bench",
    description = "Checks and times Nereid beside its peers, and prints the ratios of speed.",
    sortOptions = false,
    footer = {
      "",
      "Settings: BM BN BK GROUP SPLIT BLOCK warps stages target checked=0|1 kernel=plain|ready",
      "Examples:",
      "  bench --quick 'matmul-*' add",
      "  bench --quick --no-peers matmul-4096:BN=128/256,stages=3/4",
      "  bench matmul-4096:M=2000,layout=tn",
      "  bench --jobs 8 --except 'cpu-*'",
      "  bench --seed 7 sweep"
    })
public final class Bench implements Callable<Integer> {
  private static final int PEER_COMPILERS = 6;

  /** What torch.compile may need for a whole model, or a stream for its rounds on two cores. */
  private static final int SLOW_SECONDS = 240;

  private static final Duration COMPILE_LIMIT = Duration.ofMinutes(3);

  @Parameters(
      paramLabel = "ROW[:NAME=VALUE[/VALUE...],...]",
      description = "Rows, with * for any text, and other sizes or settings to try. Default: all.")
  private List<String> words = List.of("*");

  @Option(names = "--except", paramLabel = "ROW", description = "Leave rows out; may be repeated.")
  private List<String> except = new ArrayList<>();

  @Option(names = "--list", description = "List the rows.")
  private boolean list;

  @Option(names = "--quick", description = "One round, a short pause, and no tuning of peers.")
  private boolean quick;

  @Option(names = "--rounds", description = "Rounds for each time (5); 0 only checks results.")
  private Integer rounds;

  @Option(names = "--pause", paramLabel = "MILLIS", description = "The rest before a round (400).")
  private Integer pause;

  @Option(
      names = "--jobs",
      paramLabel = "N",
      description = "Rows to prepare at once (1). Each contender is still timed alone.")
  private int jobs = 1;

  @Option(names = "--no-peers", description = "Leave out the contenders that need Python.")
  private boolean noPeers;

  @Option(names = "--seed", description = "Chooses the sweep's shapes (1).")
  private long seed = 1;

  @Option(names = "--device", description = "By default, the best one.")
  private String device = "";

  @Option(names = "--tiny", description = "Shrink every size, to try the benchmark itself.")
  private boolean tiny;

  @Option(names = "--out", description = "Where the JSON goes (bench.json).")
  private Path out = Path.of(System.getProperty("nereid.bench.out", "bench.json"));

  @Option(names = "--dump", description = "A folder for each kernel's IR, assembly and report.")
  private String dump = "";

  @Option(names = "--seconds", description = "Give up on a contender after this long (60).")
  private int seconds = 60;

  @Option(names = "--python", description = "An interpreter with the peers (python3).")
  private String python = "python3";

  @Option(names = "--help", usageHelp = true, description = "Print this.")
  private boolean help;

  private final CommandLine parser = new CommandLine(this);

  private Bench() {}

  public static void main(String[] args) {
    Locale.setDefault(Locale.ROOT);
    System.exit(execute(args));
  }

  static int execute(String... args) {
    return new Bench().parser.execute(args);
  }

  @Override
  public Integer call() throws IOException {
    if (jobs < 1 || pauseMillis() < 0) {
      throw new ParameterException(parser, "--jobs must be at least 1, and --pause at least 0");
    }
    List<Row> rows = chooseRows();
    if (list) {
      rows.forEach(
          row -> System.out.printf("%-22s %s, with %s%n", row.name(), row.problem(), row.tries()));
      return 0;
    }
    try (var lanes = new Lanes(Math.min(jobs, rows.size()), device, dump, python)) {
      Lane first = lanes.all().getFirst();
      compileAll(rows, lanes.all());
      var report = new Report(System.out, describe(rows, first), rows);
      lanes.run(rows, (lane, row) -> measure(row, lane, report));
      return report.conclude() && first.java.start().status() == Status.OK ? 0 : 1;
    }
  }

  private void measure(Row row, Lane lane, Report report) {
    report.begin(row);
    for (Contender contender : contenders(row)) {
      report.add(row, contender, lane.measure(request(row, contender), limit(row)));
    }
    report.end(row);
    report.write(out);
  }

  private Duration limit(Row row) {
    Problem problem = row.problem();
    boolean isSlow =
        List.of("gpt2", "llama").contains(problem.task())
            || problem.isAlgorithm() && problem.sizes().is("on", "cpu");
    return Duration.ofSeconds(isSlow ? Math.max(seconds, SLOW_SECONDS) : seconds);
  }

  private List<Row> chooseRows() {
    try {
      List<Row> all = Rows.all(seed);
      List<Row> rows = Selection.without(Selection.of(all, words), all, except);
      return tiny ? rows.stream().map(Selection::shrink).toList() : rows;
    } catch (IllegalArgumentException e) {
      throw new ParameterException(parser, e.getMessage());
    }
  }

  private List<Contender> contenders(Row row) {
    return row.contenders().stream()
        .filter(contender -> !noPeers || JavaWorker.runs(contender.who()))
        .toList();
  }

  private Request request(Row row, Contender contender) {
    return new Request(
        row.problem(),
        contender.who(),
        contender.settings(),
        row.isSweep() && rounds == null ? 1 : rounds(),
        pauseMillis(),
        usualPauseMillis(),
        !quick);
  }

  private int rounds() {
    return rounds != null ? rounds : quick ? 1 : 5;
  }

  private int pauseMillis() {
    return pause != null ? pause : usualPauseMillis();
  }

  /** Warm-ups go by this, so that a shorter pause does not leave the JIT cold. */
  private int usualPauseMillis() {
    return tiny ? 0 : quick ? 100 : 400;
  }

  private List<Request> requests(List<Row> rows, boolean forJava) {
    var requests = new ArrayList<Request>();
    for (Row row : rows) {
      contenders(row).stream()
          .filter(contender -> JavaWorker.runs(contender.who()) == forJava)
          .forEach(contender -> requests.add(request(row, contender).untimed()));
    }
    return requests;
  }

  /**
   * Fills both sides' caches on all cores before anything is timed. Triton compiles one kernel at a
   * time, so further processes share its work through its disk cache. The lanes' own come first.
   */
  private void compileAll(List<Row> rows, List<Lane> lanes) {
    List<Request> forPeers = requests(rows, false);
    int cores = Runtime.getRuntime().availableProcessors();
    int processes = Math.clamp(Math.min(forPeers.size() / 4, cores / 2), 1, PEER_COMPILERS);
    try (var threads = Executors.newCachedThreadPool()) {
      threads.execute(() -> lanes.getFirst().java.ask(requests(rows, true), COMPILE_LIMIT));
      for (int i = 0; i < processes && !forPeers.isEmpty(); i++) {
        int first = i;
        List<Request> share =
            IntStream.iterate(first, at -> at < forPeers.size(), at -> at + processes)
                .mapToObj(forPeers::get)
                .toList();
        threads.execute(
            () -> {
              try (var extra = lanes.getFirst().newPeer()) {
                (first < lanes.size() ? lanes.get(first).peer : extra).ask(share, COMPILE_LIMIT);
              }
            });
      }
    }
  }

  private Map<String, Object> describe(List<Row> rows, Lane lane) {
    var run = new LinkedHashMap<String, Object>();
    run.put("device", lane.java.start().note());
    run.put("peers", requests(rows, false).isEmpty() ? "none asked for" : lane.peer.start().note());
    run.put("rounds", rounds());
    run.put("pauseMillis", pauseMillis());
    run.put("seed", seed);
    run.put("jobs", jobs);
    return run;
  }
}
