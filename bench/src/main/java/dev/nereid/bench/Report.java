package dev.nereid.bench;

import com.google.gson.GsonBuilder;
import dev.nereid.bench.Row.Contender;
import dev.nereid.bench.Row.Goal;
import dev.nereid.bench.nereid.JavaWorker;
import dev.nereid.bench.protocol.Problem;
import dev.nereid.bench.protocol.Reply;
import dev.nereid.bench.protocol.Reply.Status;
import dev.nereid.bench.protocol.Values;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The results so far, as lines for people and as JSON. Both keep the order of the rows. */
final class Report {
  private static final int FORMAT = 1;
  private static final int NOTE_WIDTH = 400;
  private static final String RATIO_LINE = "%-29s %-20s %9s %9s %6s %5s %5s  %s%n";

  record Measurement(String who, Values settings, Reply reply) {}

  /** {@code speed} is the peer's time over Nereid's: above 1, Nereid is faster. */
  record Ratio(Goal goal, double subjectMillis, double againstMillis, double speed) {
    String verdict() {
      if (speed < goal.floor()) {
        return "UNDER THE FLOOR";
      }
      return speed < goal.aim() ? "under the aim" : goal.aim() == 0 && speed < 1 ? "slower" : "";
    }
  }

  record Result(
      String name, Problem problem, Work work, List<Measurement> times, List<Ratio> ratios) {}

  private record File(int format, Map<String, Object> run, List<Result> rows) {}

  /** A row's result, and those of its lines that wait for an earlier row to end. */
  private static final class Entry {
    final Result result;
    final List<String> lines = new ArrayList<>();
    boolean ended;

    Entry(Row row) {
      Problem problem = row.problem();
      result =
          new Result(row.name(), problem, Work.of(problem), new ArrayList<>(), new ArrayList<>());
    }
  }

  private final PrintStream out;
  private final Map<String, Object> run;

  /** By identity, since --tiny can make two rows equal. */
  private final Map<Row, Entry> entryOf = new IdentityHashMap<>();

  private final List<Entry> entries = new ArrayList<>();

  Report(PrintStream out, Map<String, Object> run, List<Row> rows) {
    this.out = out;
    this.run = run;
    rows.forEach(row -> entries.add(entryOf.computeIfAbsent(row, Entry::new)));
    run.forEach((name, value) -> out.println(name + ": " + value));
  }

  synchronized void begin(Row row) {
    entryOf.get(row).lines.add(row.name() + ": " + row.problem());
    printLines();
  }

  synchronized void add(Row row, Contender contender, Reply reply) {
    Result result = entryOf.get(row).result;
    result.times.add(new Measurement(contender.who(), contender.settings(), reply));
    var line = new StringBuilder("  %-19s".formatted(contender.who()));
    if (!reply.millis().isEmpty()) {
      double millis = reply.medianMillis();
      line.append(" %9s ms %13s".formatted(digits(millis), result.work.rate(millis)));
      line.append(
          reply.millis().size() > 1 ? " spread %.1f%%".formatted(100 * reply.spread()) : "");
    }
    line.append(reply.error() == null ? "" : " error %.1e".formatted(reply.error()));
    line.append(reply.status() == Status.OK ? "" : " " + reply.status());
    String note = (contender.settings() + " " + reply.note()).strip().replaceAll("\\s+", " ");
    line.append(' ').append(note, 0, Math.min(note.length(), NOTE_WIDTH));
    entryOf.get(row).lines.add(line.toString());
    printLines();
  }

  synchronized void end(Row row) {
    Entry entry = entryOf.get(row);
    for (Goal goal : row.goals()) {
      Optional<Double> subject = fastest(entry.result, goal.subject());
      Optional<Double> against = fastest(entry.result, goal.against());
      if (subject.isPresent() && against.isPresent()) {
        double speed = against.get() / subject.get();
        entry.result.ratios.add(new Ratio(goal, subject.get(), against.get(), speed));
      }
    }
    entry.ended = true;
    printLines();
  }

  private void printLines() {
    for (Entry entry : entries) {
      entry.lines.forEach(out::println);
      entry.lines.clear();
      if (!entry.ended) {
        return;
      }
    }
  }

  private List<Result> results() {
    return entries.stream().filter(entry -> entry.ended).map(entry -> entry.result).toList();
  }

  private static Optional<Double> fastest(Result result, String who) {
    return result.times.stream()
        .filter(time -> time.who.equals(who) && time.reply.counts())
        .map(time -> time.reply.medianMillis())
        .min(Comparator.naturalOrder());
  }

  /** Writes every row that has ended, even if an earlier one has not. */
  synchronized void write(Path file) {
    var json = new GsonBuilder().setPrettyPrinting().disableHtmlEscaping().create();
    try {
      Files.createDirectories(file.toAbsolutePath().getParent());
      Files.writeString(file, json.toJson(new File(FORMAT, run, results())) + "\n");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Prints the ratios and what went wrong. Returns whether all of Nereid's results were right. */
  boolean conclude() {
    if (results().stream().anyMatch(result -> !result.ratios.isEmpty())) {
      out.printf(
          "%n" + RATIO_LINE, "row", "against", "Nereid ms", "its ms", "speed", "floor", "aim", "");
    }
    var sweep = new LinkedHashMap<String, List<Double>>();
    for (Result result : results()) {
      for (Ratio ratio : result.ratios) {
        boolean inSweep = result.name.startsWith("sweep");
        if (inSweep) {
          sweep.computeIfAbsent(ratio.goal.against(), _ -> new ArrayList<>()).add(ratio.speed);
        }
        if (!inSweep || ratio.speed < 1) {
          print(result.name, ratio);
        }
      }
    }
    sweep.forEach(
        (peer, speeds) -> {
          speeds.sort(null);
          out.printf(
              "The sweep's %d shapes against %s: worst %.2f, median %.2f, best %.2f; its losses are"
                  + " above.%n",
              speeds.size(), peer, speeds.getFirst(), Reply.median(speeds), speeds.getLast());
        });
    printMeanOfLoops(Row.CUDA_C, 0.95, 1.2);
    printMeanOfLoops(JavaWorker.STREAM, 1.3, 3);
    return printTroubles();
  }

  private void printMeanOfLoops(String peer, double floor, double aim) {
    var logarithms =
        results().stream()
            .filter(result -> result.name.contains("each-"))
            .flatMap(result -> result.ratios.stream())
            .filter(ratio -> ratio.goal.subject().equals(Row.NEREID))
            .filter(ratio -> ratio.goal.against().equals(peer))
            .mapToDouble(ratio -> Math.log(ratio.speed))
            .summaryStatistics();
    if (logarithms.getCount() > 1) {
      out.printf(
          "Geometric mean of %d loops against %s: %.3f (floor %.2f, aim %.2f).%n",
          logarithms.getCount(), peer, Math.exp(logarithms.getAverage()), floor, aim);
    }
  }

  private void print(String name, Ratio ratio) {
    Goal goal = ratio.goal;
    String variant =
        switch (goal.subject()) {
          case Row.UNCHECKED -> " unch.";
          case JavaWorker.ON_ARRAYS -> " arrays";
          default -> "";
        };
    out.printf(
        RATIO_LINE,
        name + variant,
        goal.against(),
        digits(ratio.subjectMillis),
        digits(ratio.againstMillis),
        "%.3f".formatted(ratio.speed),
        goal.floor() == 0 ? "" : "%.2f".formatted(goal.floor()),
        goal.aim() == 0 ? "" : "%.2f".formatted(goal.aim()),
        ratio.verdict());
  }

  private boolean printTroubles() {
    boolean right = true;
    for (Status status : List.of(Status.ABSENT, Status.REFUSED, Status.FAILED, Status.WRONG)) {
      var names = new ArrayList<String>();
      for (Result result : results()) {
        for (Measurement time : result.times) {
          if (time.reply.status() == status) {
            names.add(status == Status.ABSENT ? time.who : result.name + " (" + time.who + ")");
            right &= status == Status.ABSENT || !time.who.startsWith(Row.NEREID);
          }
        }
      }
      if (!names.isEmpty()) {
        out.println(status + ": " + String.join("; ", names.stream().distinct().toList()));
      }
    }
    return right;
  }

  private static String digits(double millis) {
    return (millis < 0.1 ? "%.5f" : millis < 100 ? "%.4f" : "%.1f").formatted(millis);
  }
}
