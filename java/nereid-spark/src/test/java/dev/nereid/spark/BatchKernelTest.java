package dev.nereid.spark;

import static dev.nereid.Triton.*;
import static org.apache.spark.sql.functions.expr;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.CodeReflection;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.NereidException;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.MapFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.streaming.Trigger;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

class BatchKernelTest extends InLocalSpark {
  private static final BatchKernel PAIRS = copying(2, float.class);

  @CodeReflection
  static void copy(Ptr from, Ptr to, int count) {
    Tensor i = arange(0, 64).add(programId(0) * 64);
    store(to.add(i), load(from.add(i), i.lt(count)), i.lt(count));
  }

  private static void copy(Batch batch, int count) {
    Kernel kernel = Kernel.of(BatchKernelTest.class, "copy");
    batch.launch(kernel, Grid.covering(count, 64), batch.column("x"), batch.column("y"), count);
  }

  private static BatchKernel copying(int width, Class<?> type) {
    return BatchKernel.of(batch -> copy(batch, batch.rows() * width))
        .reading("x", type, width)
        .writing("y", type, width);
  }

  @Test
  void everyTypePassesAndOtherColumnsStayAsTheyAre() {
    Map<Class<?>, String> types =
        Map.of(
            boolean.class,
            "boolean",
            byte.class,
            "tinyint",
            short.class,
            "smallint",
            int.class,
            "int",
            long.class,
            "bigint",
            float.class,
            "float",
            double.class,
            "double");
    types.forEach(
        (type, name) -> {
          Dataset<Row> table =
              table(
                  "if(id = 3, null, concat('é', id)) as `a.b c`",
                  "cast(array(id % 100, id % 3, -1) as array<" + name + ">) as x");
          List<Row> after = copying(3, type).withBatchRows(64).appendTo(table).collectAsList();
          assertEquals(301, after.size());
          for (int i = 0; i < after.size(); i++) {
            assertEquals(i == 3 ? null : "é" + i, after.get(i).get(0));
            assertEquals(after.get(i).getList(1), after.get(i).getList(2), name);
          }
        });
  }

  @Test
  void numbersPassAndEmptyPartitionsDoNoHarm() {
    BatchKernel numbers =
        BatchKernel.of(batch -> copy(batch, batch.rows()))
            .reading("x", long.class)
            .writing("y", long.class);
    Dataset<Row> few = table("id * 3 as x").where("x < 9");
    assertEquals("[[0,0], [3,3], [6,6]]", numbers.appendTo(few).collectAsList().toString());
  }

  @Test
  void rowsComeFromAndGoToOtherFunctions() {
    MapFunction<Long, Row> before =
        id ->
            RowFactory.create(
                List.of(new float[] {0, 1}, new Float[] {2f, 3f}, new float[] {4, 5})
                    .get(id.intValue()));
    MapFunction<Row, Float> after = row -> row.<Float>getList(row.fieldIndex("y")).getLast();
    Dataset<Row> table =
        spark.range(0, 3, 1, 1).map(before, Encoders.row(StructType.fromDDL("x array<float>")));
    assertEquals(
        List.of(1f, 3f, 5f), PAIRS.appendTo(table).map(after, Encoders.FLOAT()).collectAsList());
  }

  @Test
  void columnsThatAreNotAsDeclaredAreRefusedAtOnce() {
    assertRefused("no column 'x'; its columns are id", () -> PAIRS.appendTo(table("id")));
    assertRefused("more than one column 'x'", () -> PAIRS.appendTo(table("id as x", "id as x")));
    assertRefused(
        "column 'x' is array<double>, but is read as array<float>; cast it first",
        () -> PAIRS.appendTo(table("array(1d, 2d) as x")));
    assertRefused(
        "give its width",
        () -> BatchKernel.of(_ -> {}).reading("x", float.class).appendTo(table("array(1f) as x")));
    assertRefused(
        "already has a column 'y'", () -> PAIRS.appendTo(table("array(1f, 2f) as x", "id as Y")));
    assertRefused("the Dataset is null", () -> PAIRS.appendTo(null));
    assertRefused("the work is null", () -> BatchKernel.of(null));
    assertRefused("name is null", () -> PAIRS.reading(null, int.class));
    assertRefused("declared twice", () -> PAIRS.writing("x", int.class));
    assertRefused("reading or writing first", () -> PAIRS.allowingNulls("z"));
    assertRefused("cannot hold String", () -> PAIRS.reading("z", String.class));
    assertRefused("width of at least 1", () -> PAIRS.reading("z", int.class, 0));
    assertRefused("at least 1 row", () -> PAIRS.withBatchRows(0));
    assertRefused(
        "shorter batches",
        () -> PAIRS.withBatchRows(1 << 30).appendTo(table("array(1f, 2f) as x")));
  }

  @Test
  void badValuesAreNamedWithTheirRow() {
    String place = "column 'x' in row 70 of its partition ";
    assertFails(place + "is null", PAIRS, "null");
    assertFails(place + "has a null at element 1", PAIRS, "array(1f, null)");
    assertFails(place + "has 3 elements, but is read with 2", PAIRS, "array(1f, 2f, 3f)");
  }

  @Test
  void theWorksOwnFaultsFailTheJob() {
    BatchKernel tooFar = BatchKernel.of(batch -> copy(batch, 999)).reading("x", float.class, 2);
    assertFails("no column 'y'; reading and writing declared x", tooFar, "array(1f, 2f)");
    assertFails("out of bounds", tooFar.writing("y", float.class, 2), "array(1f, 2f)");
  }

  /** Doubles x, gives null for null, and counts in each batch the rows that are not null. */
  private static BatchKernel doubling() {
    return BatchKernel.of(
            batch -> {
              long[] x = (long[]) batch.column("x");
              long[] y = (long[]) batch.column("y");
              boolean[] isAbsent = batch.nulls("x");
              boolean[] staysAbsent = batch.nulls("y");
              batch.forEach(
                  i -> {
                    y[i] = 2 * x[i];
                    x[i] = -1;
                    staysAbsent[i] = isAbsent[i];
                  });
              int present = (int) batch.range().filter(i -> !isAbsent[i]).count();
              Arrays.fill((int[]) batch.column("present"), present);
            })
        .reading("x", long.class)
        .writing("y", long.class)
        .writing("present", int.class)
        .allowingNulls("x")
        .allowingNulls("y");
  }

  private static String planOf(Dataset<Row> table) {
    return table.queryExecution().executedPlan().toString();
  }

  @Test
  void nullsPassAsColumnsAndAsRows(@TempDir Path folder) {
    String file = folder.resolve("table").toString();
    String[] numbers = {
      "if(id % 4 = 1, null, id) as x",
      "id % 2 = 0",
      "tinyint(id % 99)",
      "smallint(id)",
      "float(id)",
      "if(id = 5, null, double(id))",
      "date_from_unix_date(int(id))",
      "timestamp_seconds(id)"
    };
    spark
        .range(0, 9000, 1, 1)
        .selectExpr(numbers)
        .toDF("x", "a", "b", "c", "d", "e", "f", "g")
        .write()
        .parquet(file);
    Dataset<Row> columns = spark.read().parquet(file);
    // Spark can make no column of a void.
    Dataset<Row> rows =
        columns.selectExpr("*", "null as h", "repeat('é', int(x % 300)) as i", "map(1, x) as j");
    for (Dataset<Row> table : List.of(columns, rows)) {
      Dataset<Row> result = doubling().withBatchRows(5000).appendTo(table);
      assertEquals(
          table == columns,
          planOf(result).strip().startsWith("*(1) ColumnarToRow"),
          planOf(result));
      Dataset<Row> expected = table.selectExpr("*", "2 * x", "if(d < 5000, 3750, 3000)");
      assertEquals(expected.collectAsList(), result.collectAsList());
    }
  }

  @Test
  void stringsDecimalsAndArraysFromAFileStayInColumns(@TempDir Path folder) {
    Dataset<Row> table =
        spark
            .range(0, 9000, 1, 1)
            .selectExpr(
                "if(id % 7 = 1, null, array(float(id), float(id % 3))) as x",
                "if(id % 5 = 0, null, repeat('é', int(id % 9))) as a",
                "binary(string(id)) as b",
                "if(id = 8, null, cast(id / 8 as decimal(9, 3))) as c",
                "cast(id * 1e20 as decimal(30, 2)) as d",
                "array(array_repeat(nullif(id % 4, 2), int(id % 3)), null) as e",
                "array(string(id), null) as f",
                "int(id div 9000) as g");
    BatchKernel pairs =
        BatchKernel.of(
                batch -> {
                  copy(batch, 2 * batch.rows());
                  System.arraycopy(batch.nulls("x"), 0, batch.nulls("y"), 0, batch.rows());
                })
            .reading("x", float.class, 2)
            .writing("y", float.class, 2)
            .allowingNulls("x")
            .allowingNulls("y");
    for (String format : List.of("parquet", "orc")) {
      String file = folder.resolve(format).toString();
      table.write().partitionBy("g").format(format).save(file);
      Dataset<Row> read = spark.read().format(format).load(file);
      Dataset<Row> result = pairs.withBatchRows(5000).appendTo(read);
      assertInColumns(result);
      assertEquals(table.selectExpr("*", "x as y").collectAsList(), result.collectAsList());
    }
  }

  @Test
  void arrowBatchesStayInColumns() {
    Dataset<Row> table = spark.read().format(ArrowSource.class.getName()).load();
    Dataset<Row> result = doubling().withBatchRows(250).appendTo(table).drop("present");
    assertInColumns(result);
    List<Row> rows = result.collectAsList();
    assertEquals(ArrowSource.BATCHES * ArrowSource.ROWS, rows.size());
    for (long i = 0; i < rows.size(); i++) {
      Row expected =
          i % 3 == 0 ? RowFactory.create(null, null, null) : RowFactory.create(i, "é" + i, 2 * i);
      assertEquals(expected, rows.get((int) i));
    }
  }

  /** The only conversion to rows is the one after the kernel. */
  private static void assertInColumns(Dataset<Row> result) {
    String plan = planOf(result);
    assertTrue(plan.contains("ColumnarToRow"), plan);
    assertTrue(plan.lastIndexOf("ColumnarToRow") < plan.indexOf("BatchKernel"), plan);
  }

  @Test
  void aResultIsADatasetLikeAnyOther() {
    Dataset<Row> result = doubling().appendTo(table("int(id) as other", "id as x").repartition(2));
    assertEquals(301, result.count());
    Dataset<Row> pairs = result.as("a").join(result.as("b"), expr("a.y = b.x"));
    assertEquals(
        List.of(RowFactory.create(151L, 45300L)),
        pairs.selectExpr("count(*)", "sum(b.y)").collectAsList());
    assertEquals(602, result.union(result).cache().count());
    Dataset<Row> again = doubling().appendTo(result.selectExpr("y as x"));
    assertEquals(1200L, again.selectExpr("max(y)").first().get(0));
  }

  @Test
  void aTaskOfManyPartitionsUploadsOnce() {
    var broadcast = JavaSparkContext.fromSparkContext(spark.sparkContext()).broadcast(new int[4]);
    BatchKernel identify =
        BatchKernel.of(
                batch ->
                    Arrays.fill(
                        (int[]) batch.column("buffer"),
                        System.identityHashCode(batch.upload(broadcast))))
            .writing("buffer", int.class);
    List<Row> rows = identify.appendTo(table("id")).coalesce(1).collectAsList();
    assertEquals(1, rows.stream().map(row -> row.get(1)).distinct().count());
  }

  @Test
  void eachRowKeepsTheNameOfItsFile(@TempDir Path folder) {
    String file = folder.resolve("table").toString();
    table("id as x").repartition(6).write().parquet(file);
    Dataset<Row> columns = spark.read().parquet(file);
    String[] wanted = {"x", "input_file_name()", "input_file_block_length()"};
    for (Dataset<Row> table :
        List.of(columns, columns.where("x > 5"), columns.selectExpr("x", "map(1, x)"))) {
      Dataset<Row> once = doubling().withBatchRows(80).appendTo(table);
      Dataset<Row> twice = doubling().withBatchRows(30).appendTo(once.drop("y", "present"));
      List<Row> expected = table.selectExpr(wanted).collectAsList();
      assertEquals(expected, once.selectExpr(wanted).collectAsList());
      assertEquals(expected, twice.selectExpr(wanted).collectAsList());
    }
  }

  @Test
  void aStreamGetsTheColumnsToo(@TempDir Path folder) throws Exception {
    table("id as x").write().parquet(folder.resolve("in").toString());
    Dataset<Row> stream =
        spark.readStream().schema("x bigint").parquet(folder.resolve("in").toString());
    var writer = doubling().appendTo(stream).writeStream().format("memory").queryName("doubled");
    writer.option("checkpointLocation", folder.resolve("state").toString());
    writer.trigger(Trigger.AvailableNow()).start().awaitTermination();
    assertEquals(90300L, spark.sql("select sum(y) from doubled").first().get(0));
  }

  private static Dataset<Row> table(String... columns) {
    return spark.range(0, 301, 1, 3).selectExpr(columns);
  }

  private static void assertFails(String words, BatchKernel kernel, String oddValue) {
    Dataset<Row> table = table("if(id = 70, " + oddValue + ", array(1f, 2f)) as x");
    Executable job = () -> kernel.withBatchRows(64).appendTo(table).collectAsList();
    String message = assertThrows(Exception.class, job).getMessage();
    assertTrue(message.contains(words), message);
  }

  private static void assertRefused(String words, Executable call) {
    String message = assertThrows(NereidException.class, call).getMessage();
    assertTrue(message.contains(words), message);
  }
}
