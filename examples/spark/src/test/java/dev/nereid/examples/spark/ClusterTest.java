package dev.nereid.examples.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.spark.SparkException;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Runs the example on a cluster of executor processes, which each test starts on this machine. */
@Tag("slow")
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class ClusterTest {
  private static final int ROWS = 4000;
  private static final String ABSENT_CARD = "GPU-00000000-0000-0000-0000-000000000063";

  @TempDir Path folder;

  @Test
  void theResultSurvivesTheDeathOfAnExecutor() throws Exception {
    try (SparkSession spark = cluster(2).getOrCreate()) {
      Broadcast<float[]> catalogue = NearestNeighbours.catalogue(spark, 300);
      Dataset<Row> queries = NearestNeighbours.queries(spark, catalogue, ROWS);
      List<Row> calm = search(queries, catalogue, null).collectAsList();
      assertNearest(calm, catalogue.value());
      Map<Long, Set<List<Long>>> executors = traces(calm);
      assertEquals(2, executors.size(), "" + executors);
      executors.forEach(
          (_, seen) -> {
            assertEquals(1, seen.stream().map(List::getFirst).distinct().count(), "devices");
            assertEquals(1, seen.stream().mapToLong(List::getLast).max().orElseThrow(), "compiles");
          });

      Path victims = Files.createDirectory(folder.resolve("victims"));
      var job =
          CompletableFuture.supplyAsync(search(queries, catalogue, "" + victims)::collectAsList);
      while (victims.toFile().list().length == 0 && !job.isDone()) {
        Thread.sleep(Duration.ofMillis(50));
      }
      assertFalse(job.isDone(), "the job did not wait to be hit");
      long victim = Long.parseLong(victims.toFile().list()[0]);
      ProcessHandle executor =
          ProcessHandle.current()
              .descendants()
              .filter(p -> p.pid() == victim)
              .findAny()
              .orElseThrow();
      assertTrue(executor.destroyForcibly());
      List<Row> disturbed = job.get();
      assertFalse(executor.isAlive());
      assertEquals(ROWS, disturbed.size());
      assertEquals(answers(calm), answers(disturbed));
    }
  }

  @Test
  void aTaskTakesTheGpuThatSparkGivesItAndNoOther() throws IOException {
    Path script = folder.resolve("gpus");
    Files.writeString(
        script,
        "#!/bin/sh\necho '{\"name\": \"gpu\", \"addresses\": [\"" + ABSENT_CARD + "\"]}'\n");
    assertTrue(script.toFile().setExecutable(true));
    try (SparkSession spark =
        cluster(1)
            .config("spark.worker.resource.gpu.discoveryScript", script.toString())
            .config("spark.worker.resource.gpu.amount", 1)
            .config("spark.executor.resource.gpu.amount", 1)
            .config("spark.task.resource.gpu.amount", 1)
            .getOrCreate()) {
      Broadcast<float[]> catalogue = NearestNeighbours.catalogue(spark, 10);
      Dataset<Row> job = search(NearestNeighbours.queries(spark, catalogue, 10), catalogue, null);
      String message = assertThrows(SparkException.class, job::collectAsList).getMessage();
      assertTrue(message.contains("cuda:" + ABSENT_CARD), message);
    }
  }

  private SparkSession.Builder cluster(int executors) {
    return SparkSession.builder()
        .master("local-cluster[" + executors + ",1,1024]")
        .config("spark.ui.enabled", false)
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.scheduler.minRegisteredResourcesRatio", 1.0)
        .config("spark.scheduler.maxRegisteredResourcesWaitingTime", "5min")
        // On a GPU the short last batch of a partition would select a second variant.
        .config("spark.executorEnv.NEREID_DEVICE", "cpu")
        .config("spark.executorEnv.NEREID_CACHE", folder.resolve("cache").toString())
        .config(
            "spark.executor.extraJavaOptions",
            "-XX:TieredStopAtLevel=1 -Dnereid.library=" + System.getProperty("nereid.library"));
  }

  /** With a folder, one task announces its process there halfway through, and then stalls. */
  private static Dataset<Row> search(
      Dataset<Row> queries, Broadcast<float[]> items, String victims) {
    return NearestNeighbours.withColumns(
            batch -> {
              Witness.watchCompiler();
              NearestNeighbours.launch(batch, items);
              if (victims != null && ((long[]) batch.column("id"))[0] == ROWS / 2 + 128) {
                Witness.stallOnce(Path.of(victims));
              }
              long[] trace = Witness.trace(batch.device());
              Arrays.setAll((long[]) batch.column("trace"), i -> trace[i % trace.length]);
            })
        .reading("id", long.class)
        .writing("trace", long.class, 3)
        .withBatchRows(128)
        .appendTo(queries);
  }

  private static Map<Long, Set<List<Long>>> traces(List<Row> rows) {
    return rows.stream()
        .map(row -> row.<Long>getList(row.fieldIndex("trace")))
        .collect(
            Collectors.groupingBy(
                List::getFirst,
                Collectors.mapping(
                    trace -> List.of(trace.get(1), trace.get(2)), Collectors.toSet())));
  }

  private static List<List<Object>> answers(List<Row> rows) {
    return rows.stream()
        .map(row -> List.<Object>of(row.getAs("id"), row.getAs("nearest"), row.getAs("distance")))
        .toList();
  }

  private static void assertNearest(List<Row> rows, float[] catalogue) {
    assertEquals(ROWS, rows.size());
    for (Row row : rows) {
      List<Float> query = row.getList(row.fieldIndex("embedding"));
      var answer = Neighbour.of(query::get, catalogue);
      assertEquals(answer.item(), row.<Integer>getAs("nearest"));
      assertEquals(answer.distance(), row.<Float>getAs("distance"), 1e-4);
    }
  }
}
