package dev.nereid.examples.spark;

import dev.nereid.Device;
import dev.nereid.spark.BatchKernel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileUtil;
import org.apache.spark.api.java.function.MapPartitionsFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;

/** Times a light kernel over a column, against the same batches through Spark's boxed rows. */
public final class ColumnBenchmark {
  private static final int BATCH_ROWS = 1 << 16;
  private static final int ROUNDS = 7;
  private static final Device DEVICE = Device.open();

  private ColumnBenchmark() {}

  private static Dataset<Row> withBatchKernel(Dataset<Row> table) {
    return BatchKernel.of(
            batch -> {
              double[] x = (double[]) batch.column("x");
              double[] y = (double[]) batch.column("y");
              batch.forEach(i -> y[i] = 2 * x[i] + 1);
            })
        .reading("x", double.class)
        .writing("y", double.class)
        .appendTo(table);
  }

  private static Dataset<Row> withBoxedRows(Dataset<Row> table) {
    MapPartitionsFunction<Row, Row> batches =
        rows ->
            new Iterator<>() {
              private Iterator<Row> ready = List.<Row>of().iterator();

              @Override
              public boolean hasNext() {
                return ready.hasNext() || rows.hasNext();
              }

              @Override
              public Row next() {
                ready = ready.hasNext() ? ready : boxedBatch(rows);
                return ready.next();
              }
            };
    return table.mapPartitions(batches, Encoders.row(table.schema().add("y", "double", false)));
  }

  private static Iterator<Row> boxedBatch(Iterator<Row> source) {
    var rows = new ArrayList<Row>();
    while (rows.size() < BATCH_ROWS && source.hasNext()) {
      rows.add(source.next());
    }
    double[] x = rows.stream().mapToDouble(row -> row.getDouble(0)).toArray();
    double[] y = new double[x.length];
    DEVICE.forEach(x.length, i -> y[i] = 2 * x[i] + 1);
    for (int i = 0; i < y.length; i++) {
      rows.set(i, RowFactory.create(rows.get(i).get(0), y[i]));
    }
    return rows.iterator();
  }

  private static double nanosPerRow(Dataset<Row> result, long rows) {
    long start = System.nanoTime();
    double sum = result.selectExpr("sum(y)").first().getDouble(0);
    double nanos = (double) (System.nanoTime() - start) / rows;
    if (Math.abs(sum / rows / rows - 1) > 1e-9) {
      throw new IllegalStateException("the first " + rows + " odd numbers add up to " + sum);
    }
    return nanos;
  }

  /** The sides take turns, since a shared host changes its speed from second to second. */
  private static void compare(String source, Dataset<Row> table, long rows) {
    double[] boxed = new double[ROUNDS];
    double[] batched = new double[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
      boxed[round] = nanosPerRow(withBoxedRows(table), rows);
      batched[round] = nanosPerRow(withBatchKernel(table), rows);
    }
    System.out.printf(
        Locale.ROOT,
        "%-13s BatchKernel %5.1f ns a row, boxed rows %5.1f, ratio %5.2f (floor 3, aim 10)%n",
        source,
        median(batched),
        median(boxed),
        median(boxed) / median(batched));
  }

  private static double median(double[] rounds) {
    return Arrays.stream(rounds).sorted().toArray()[ROUNDS / 2];
  }

  /** Takes the number of rows. */
  public static void main(String[] args) throws IOException {
    if (args.length > 1 || !Stream.of(args).allMatch(word -> word.matches("[1-9]\\d{0,7}"))) {
      System.err.println("Usage: bench spark [ROWS], a number from 1 to 99999999");
      System.exit(2);
    }
    long rows = args.length > 0 ? Long.parseLong(args[0]) : 1 << 26;
    var settings = SparkSession.builder().master("local[*]").config("spark.ui.enabled", false);
    try (SparkSession spark = settings.config("spark.driver.host", "127.0.0.1").getOrCreate()) {
      Dataset<Row> table = spark.range(rows).selectExpr("double(id) as x");
      System.out.println(DEVICE + ", " + rows + " rows");
      compare("computed rows", table, rows);
      Path folder = Files.createTempDirectory("nereid-column");
      try {
        table.write().mode(SaveMode.Overwrite).parquet(folder.toString());
        compare("Parquet", spark.read().parquet(folder.toString()), rows);
      } finally {
        FileUtil.fullyDelete(folder.toFile());
      }
    }
  }
}
