package dev.nereid.bench;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonParser;
import dev.nereid.bench.protocol.Reply;
import dev.nereid.bench.protocol.Reply.Status;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BenchTest {
  private static final List<Row> ROWS = Rows.all(1);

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
    var report = new Report(new PrintStream(text), Map.of());
    Row row = Selection.of(ROWS, List.of("add:warps=1/2")).getFirst();
    report.begin(row);
    report.add(row.contenders().get(0), Reply.measured(row.problem(), List.of(1.0), Double.NaN));
    report.add(row.contenders().get(1), Reply.measured(row.problem(), List.of(4.0), 0));
    report.add(row.contenders().get(2), Reply.measured(row.problem(), List.of(2.0), 0));
    report.end(row);
    assertFalse(report.conclude());
    assertTrue(
        text.toString().matches("(?s).*0.500 +0.98 +1.00 +UNDER THE FLOOR.*"), text::toString);
  }

  @Test
  void aWorkerThatHangsOrDiesIsReplaced() {
    String script =
        """
        ok='{"status":"OK","note":"","millis":[]}'
        echo "$ok"
        while read -r line; do case $line in *hang*) sleep 60;; *die*) exit;; esac; echo "$ok"; done
        """;
    try (var worker = new Worker(List.of("sh", "-c", script))) {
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
