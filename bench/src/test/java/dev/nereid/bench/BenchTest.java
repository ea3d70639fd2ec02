package dev.nereid.bench;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonParser;
import dev.nereid.bench.protocol.Reply;
import dev.nereid.bench.protocol.Reply.Status;
import dev.nereid.bench.protocol.Request;
import dev.nereid.bench.protocol.Turn;
import dev.nereid.bench.protocol.Values;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BenchTest {
  private static final List<Row> ROWS = Rows.all(1);
  private static final Duration LIMIT = Duration.ofMinutes(1);

  @TempDir Path folder;

  @Test
  void alternativesMultiplyAndOtherSizesMakeOtherRows() {
    List<Row> rows = Selection.of(ROWS, List.of("add:BLOCK=64/128,warps=1/2", "add:N=5"));
    assertEquals(
        "[BLOCK=64 warps=1, BLOCK=64 warps=2, BLOCK=128 warps=1, BLOCK=128 warps=2]",
        rows.getFirst().tries().toString());
    assertEquals(5, rows.get(1).problem().size("N"));
    assertEquals(40, Selection.of(ROWS, List.of("sweep")).size());
    assertThrows(IllegalArgumentException.class, () -> Selection.of(ROWS, List.of("ad")));
    assertThrows(IllegalArgumentException.class, () -> Selection.of(ROWS, List.of("add:wraps=1")));
  }

  @Test
  void aLossIsShownAndAWrongResultDoesNotCount() {
    var text = new ByteArrayOutputStream();
    Row row = Selection.of(ROWS, List.of("add:warps=1/2")).getFirst();
    var report = new Report(new PrintStream(text), Map.of(), List.of(row));
    report.begin(row);
    report.add(
        row, row.contenders().get(0), Reply.measured(row.problem(), List.of(1.0), Double.NaN));
    report.add(row, row.contenders().get(1), Reply.measured(row.problem(), List.of(4.0), 0));
    report.add(row, row.contenders().get(2), Reply.measured(row.problem(), List.of(2.0), 0));
    report.end(row);
    assertFalse(report.conclude());
    assertTrue(
        text.toString().matches("(?s).*0.500 +0.98 +1.00 +UNDER THE FLOOR.*"), text::toString);
  }

  @Test
  void rowsAreLeftOutByName() {
    List<Row> chosen = Selection.of(ROWS, List.of("*add", "softmax"));
    assertEquals(
        List.of("add", "softmax"),
        Selection.without(chosen, ROWS, List.of("cpu-*", "sweep")).stream()
            .map(Row::name)
            .toList());
    for (String glob : List.of("ad", "*")) {
      assertThrows(
          IllegalArgumentException.class, () -> Selection.without(chosen, ROWS, List.of(glob)));
    }
  }

  @Test
  void aRowThatEndsEarlyIsSavedAtOnceAndPrintedInItsPlace() throws IOException {
    Path json = folder.resolve("out.json");
    var text = new ByteArrayOutputStream();
    List<Row> rows = Selection.of(ROWS, List.of("add", "softmax"));
    var report = new Report(new PrintStream(text), Map.of(), rows);
    report.begin(rows.getLast());
    report.begin(rows.getFirst());
    report.end(rows.getLast());
    report.write(json);
    assertEquals(List.of("softmax"), namesIn(json));
    report.end(rows.getFirst());
    report.write(json);
    assertEquals(List.of("add", "softmax"), namesIn(json));
    assertEquals(namesIn(json), text.toString().lines().map(line -> line.split(":")[0]).toList());
  }

  /** Each peer's child writes to a log all the time, and the peer marks its turns there. */
  @Test
  void noOtherLaneRunsWhileAContenderIsTimed() throws IOException {
    Path log = folder.resolve("log");
    Path peer = folder.resolve("peer");
    Files.writeString(
        peer,
        """
        #!/bin/sh
        log=$(dirname "$0")/log ok='{"status":"OK","note":"","millis":[1]}'
        while :; do echo "$$ runs" >>"$log"; sleep 0.01; done &
        echo "$ok"
        while read -r request; do
          case $request in '{'*)
            echo '%s'; read -r _; sleep 0.1
            echo "$$ begins" >>"$log"; sleep 0.1; echo "$$ ends" >>"$log"
            echo '%s'
          esac
          echo "$ok"
        done
        """
            .formatted(Turn.TAKE, Turn.GIVE_BACK));
    assertTrue(peer.toFile().setExecutable(true));
    Path json = folder.resolve("out.json");
    String rows = "add softmax layer-norm ready-dropout ready-softmax part-swiglu";
    String options = " --jobs=3 --tiny --quick --device=cpu --python=" + peer + " --out=" + json;
    assertEquals(0, Bench.execute((rows + options).split(" ")));
    assertEquals(List.of(rows.split(" ")), namesIn(json));

    var timed = new ArrayList<String>();
    String holder = null;
    for (String line : Files.readAllLines(log)) {
      String process = line.split(" ")[0];
      assertTrue(holder == null || holder.equals(process), line + " in the turn of " + holder);
      if (line.endsWith("begins")) {
        holder = process;
        timed.add(process);
      } else if (line.endsWith("ends")) {
        holder = null;
      }
    }
    assertEquals(10, timed.size());
    assertEquals(3, timed.stream().distinct().count());
  }

  @Test
  void javaWarmsUpAndIsTimedInATurnWhichStopsTheOtherLanesClocks() throws IOException {
    Row row = Selection.shrink(Selection.of(ROWS, List.of("cpu-each-saxpy")).getFirst());
    var request = new Request(row.problem(), Row.NEREID, Values.NONE, 2, 100, 300, false);
    try (var turns = new Turns(2);
        var lane = new Lane(turns.seat(0), "cpu", "", "absent")) {
      long lag = System.nanoTime() - turns.seat(1).nanos();
      assertEquals(2, lane.measure(request, LIMIT).millis().size());
      long stopped = System.nanoTime() - turns.seat(1).nanos() - lag;
      assertTrue(stopped / 1e6 >= 2 * 100 + 300, stopped + " ns");
      assertEquals(Status.ABSENT, lane.peer.start().status());
    }
  }

  @Test
  void anotherLanesTurnDoesNotCountTowardsTheLimit() throws Exception {
    try (var turns = new Turns(2);
        var worker = takerOfTurns(turns.seat(1))) {
      worker.start();
      turns.seat(0).take();
      var reply = CompletableFuture.supplyAsync(() -> worker.ask("work", Duration.ofSeconds(1)));
      Thread.sleep(1500);
      turns.seat(0).giveBack();
      assertEquals(Status.OK, reply.get().status());
    }
  }

  @Test
  void aWorkerThatHangsOrDiesInItsTurnLeavesNobodyStopped() throws Exception {
    try (var turns = new Turns(2);
        var failing = takerOfTurns(turns.seat(0));
        var other = takerOfTurns(turns.seat(1))) {
      other.start();
      for (String failure : List.of("hang", "die")) {
        assertEquals(Status.FAILED, failing.ask(failure, Duration.ofMillis(500)).status());
        var reply = CompletableFuture.supplyAsync(() -> other.ask("work", LIMIT));
        assertEquals(Status.OK, reply.get(LIMIT.toSeconds(), TimeUnit.SECONDS).status());
      }
    }
  }

  /** Closing only ends the shell's input, as the death of the JVM does. */
  @Test
  void stoppedProcessesEndWithTheBenchmark() throws Exception {
    Process stopped;
    try (var groups = new ProcessGroups()) {
      stopped = groups.start(List.of("sleep", "600"));
      groups.signal("STOP", List.of(stopped));
    }
    assertTrue(stopped.waitFor(LIMIT));
  }

  private static Worker takerOfTurns(Turns.Seat seat) {
    String script =
        """
        ok='{"status":"OK","note":"","millis":[]}'
        echo "$ok"
        while read -r line; do
          echo '%s'; read -r _
          case $line in *hang*) sleep 60;; *die*) exit;; esac
          echo '%s'; echo "$ok"
        done
        """;
    return new Worker(List.of("sh", "-c", script.formatted(Turn.TAKE, Turn.GIVE_BACK)), seat);
  }

  private static List<String> namesIn(Path json) throws IOException {
    var results = JsonParser.parseString(Files.readString(json)).getAsJsonObject();
    return results.getAsJsonArray("rows").asList().stream()
        .map(row -> row.getAsJsonObject().get("name").getAsString())
        .toList();
  }

  @Test
  void aWorkerThatHangsOrDiesIsReplaced() throws IOException {
    String script =
        """
        ok='{"status":"OK","note":"","millis":[]}'
        echo "$ok"
        while read -r line; do case $line in *hang*) sleep 60;; *die*) exit;; esac; echo "$ok"; done
        """;
    try (var turns = new Turns(1);
        var worker = new Worker(List.of("sh", "-c", script), turns.seat(0))) {
      assertEquals(Status.FAILED, worker.ask("hang", Duration.ofMillis(100)).status());
      assertEquals(Status.FAILED, worker.ask("die", Duration.ofSeconds(30)).status());
      assertEquals(Status.OK, worker.ask("work", Duration.ofSeconds(30)).status());
    }
  }

  @Test
  void everyLoopAgreesWithTheJvmOverBuffersAndArraysAndInAStream() throws IOException {
    Path json = folder.resolve("out.json");
    var words = new ArrayList<>(List.of("cpu-each-saxpy", "cpu-each-blur", "--out=" + json));
    ROWS.stream()
        .filter(row -> row.name().equals(row.problem().task()))
        .map(Row::name)
        .filter(name -> name.startsWith("each-"))
        .forEach(words::add);
    words.addAll(List.of("--tiny", "--quick", "--device=cpu", "--no-peers"));
    assertEquals(0, Bench.execute(words.toArray(String[]::new)));
    var rows =
        JsonParser.parseString(Files.readString(json)).getAsJsonObject().getAsJsonArray("rows");
    assertEquals(11, rows.size());
    assertEquals(2, rows.get(0).getAsJsonObject().getAsJsonArray("ratios").size());
    assertEquals(2, rows.get(1).getAsJsonObject().getAsJsonArray("ratios").size());
  }

  @Test
  void theSortsAndSearchesAgreeWithTheJdk() throws IOException {
    Path json = folder.resolve("out.json");
    String rows = "sort-* group-by nearest sparse-product cpu-group-by";
    String options = " --tiny --quick --device=cpu --no-peers --out=" + json;
    assertEquals(0, Bench.execute((rows + options).split(" ")));
    var results = JsonParser.parseString(Files.readString(json)).getAsJsonObject();
    assertEquals(6, results.getAsJsonArray("rows").size());
  }

  @Test
  void aLlamaAndItsPartsRunAtATinySize() throws IOException {
    Path json = folder.resolve("out.json");
    String rows = "llama:layers=1,heads=4,tokens=3,batch=2 part-*:rows=3";
    String options = " --tiny --rounds=0 --device=cpu --no-peers --out=" + json;
    assertEquals(0, Bench.execute((rows + options).split(" ")));
    var results = JsonParser.parseString(Files.readString(json)).getAsJsonObject();
    assertEquals(13, results.getAsJsonArray("rows").size());
  }

  @Test
  void everyTaskRunsAtATinySizeAndAbsentPeersAreReported() throws IOException {
    Path json = folder.resolve("out.json");
    String rows =
        "matmul-odd linear-1 attention-causal layer-norm log-* ready-* cpu-matmul cpu-softmax"
            + " attention-backward paged int4-16 experts convolution:images=2,S=5"
            + " cpu-add upload gpt2 array-*-16 cpu-array-scan";
    String options = " --tiny --quick --device=cpu --python=absent";
    Stream<String> words =
        Stream.concat(Stream.of((rows + options).split(" ")), Stream.of("--out=" + json));
    assertEquals(0, Bench.execute(words.toArray(String[]::new)));
    var first =
        JsonParser.parseString(Files.readString(json))
            .getAsJsonObject()
            .getAsJsonArray("rows")
            .get(0);
    assertTrue(first.toString().contains("\"status\":\"ABSENT\""), first::toString);
    assertEquals(1, first.getAsJsonObject().getAsJsonArray("ratios").size());
  }
}
