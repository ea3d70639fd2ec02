package dev.nereid.bench;

import dev.nereid.bench.Row.Contender;
import dev.nereid.bench.nereid.JavaWorker;
import dev.nereid.bench.protocol.Reply;
import dev.nereid.bench.protocol.Reply.Status;
import dev.nereid.bench.protocol.Request;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.stream.IntStream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;

/** The benchmark's command. It measures nothing itself: two workers do, in turns. */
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
      "  bench --seed 7 sweep"
    })
public final class Bench implements Callable<Integer> {
  private static final int PEER_COMPILERS = 6;

  /** What torch.compile may need for a whole model. */
  private static final int MODEL_SECONDS = 240;

  private static final Duration COMPILE_LIMIT = Duration.ofMinutes(3);

  @Parameters(
      paramLabel = "ROW[:NAME=VALUE[/VALUE...],...]",
      description = "Rows, with * for any text, and other sizes or settings to try. Default: all.")
  private List<String> words = List.of("*");

  @Option(names = "--list", description = "List the rows.")
  private boolean list;

  @Option(names = "--quick", description = "One round, a short pause, and no tuning of peers.")
  private boolean quick;

  @Option(names = "--rounds", description = "Medians for each time (5); 0 only checks results.")
  private Integer rounds;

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
    List<Row> rows = chooseRows();
    if (list) {
      rows.forEach(
          row -> System.out.printf("%-22s %s, with %s%n", row.name(), row.problem(), row.tries()));
      return 0;
    }
    try (var scratch = Scratch.create();
        var java = new Worker(JavaWorker.command(device, dump, scratch.folder()));
        var peer = new Worker(peerCommand(scratch))) {
      compileAll(rows, java, peer, scratch);
      var report = new Report(System.out, describe(rows, java, peer));
      var known = new HashMap<Request, Reply>();
      for (Row row : rows) {
        report.begin(row);
        for (Contender contender : contenders(row)) {
          Worker worker = JavaWorker.runs(contender.who()) ? java : peer;
          Function<Request, Reply> ask =
              contender.who().equals(JavaWorker.STREAM)
                  ? request -> askFreshJvm(request, limit(row), scratch)
                  : request -> worker.ask(request, limit(row));
          report.add(contender, known.computeIfAbsent(request(row, contender), ask));
        }
        report.end(row);
        report.write(out);
      }
      return report.conclude() && java.start().status() == Status.OK ? 0 : 1;
    }
  }

  /** The JIT stops inlining a stream's lambda once it has seen several, which slows the stream. */
  private static Reply askFreshJvm(Request request, Duration limit, Scratch scratch) {
    try (var fresh = new Worker(JavaWorker.command("cpu", "", scratch.folder()))) {
      return fresh.ask(request, limit);
    }
  }

  private Duration limit(Row row) {
    boolean compilesModel = List.of("gpt2", "llama").contains(row.problem().task());
    return Duration.ofSeconds(compilesModel ? Math.max(seconds, MODEL_SECONDS) : seconds);
  }

  private List<Row> chooseRows() {
    try {
      List<Row> rows = Selection.of(Rows.all(seed), words);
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
    int medians = row.isSweep() ? Math.min(rounds(), 1) : rounds();
    return new Request(
        row.problem(), contender.who(), contender.settings(), medians, pauseMillis(), !quick);
  }

  private int rounds() {
    return rounds != null ? rounds : quick ? 1 : 5;
  }

  private int pauseMillis() {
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
   * time, so further processes share its work through its disk cache.
   */
  private void compileAll(List<Row> rows, Worker java, Worker peer, Scratch scratch) {
    List<Request> forPeers = requests(rows, false);
    int cores = Runtime.getRuntime().availableProcessors();
    int processes = Math.clamp(Math.min(forPeers.size() / 4, cores / 2), 1, PEER_COMPILERS);
    try (var threads = Executors.newCachedThreadPool()) {
      threads.execute(() -> java.ask(requests(rows, true), COMPILE_LIMIT));
      for (int i = 0; i < processes && !forPeers.isEmpty(); i++) {
        int first = i;
        List<Request> share =
            IntStream.iterate(first, at -> at < forPeers.size(), at -> at + processes)
                .mapToObj(forPeers::get)
                .toList();
        threads.execute(
            () -> {
              try (var extra = new Worker(peerCommand(scratch))) {
                (first == 0 ? peer : extra).ask(share, COMPILE_LIMIT);
              }
            });
      }
    }
  }

  private List<String> peerCommand(Scratch scratch) {
    return List.of(
        python,
        "-B",
        Path.of(System.getProperty("nereid.bench.peers", "bench/peers"), "worker.py").toString(),
        System.getProperty("nereid.bench.native", ""),
        scratch.folder().toString());
  }

  private Map<String, Object> describe(List<Row> rows, Worker java, Worker peer) {
    var run = new LinkedHashMap<String, Object>();
    run.put("device", java.start().note());
    run.put("peers", requests(rows, false).isEmpty() ? "none asked for" : peer.start().note());
    run.put("rounds", rounds());
    run.put("pauseMillis", pauseMillis());
    run.put("seed", seed);
    return run;
  }
}
