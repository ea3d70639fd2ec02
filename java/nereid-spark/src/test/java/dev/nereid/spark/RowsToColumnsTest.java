package dev.nereid.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.spark.internal.ColumnFiller;
import dev.nereid.spark.internal.InputFile;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.rdd.InputFileBlockHolder;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Rows of primitives become columns inside the loop that Spark generates, or else after it. */
class RowsToColumnsTest extends InLocalSpark {
  private static final BatchKernel NEGATING =
      BatchKernel.of(
              batch -> {
                long[] x = (long[]) batch.column("x");
                long[] y = (long[]) batch.column("y");
                batch.forEach(i -> y[i] = -x[i]);
              })
          .reading("x", long.class)
          .writing("y", long.class)
          .withBatchRows(5000);

  private static SparkSession with(String setting, String value) {
    SparkSession session = spark.newSession();
    session.conf().set(setting, value);
    return session;
  }

  private static SparkSession withoutGeneratedCode() {
    return with("spark.sql.codegen.wholeStage", "false");
  }

  private static SparkSession refusingItsGeneratedCode() {
    return with("spark.sql.codegen.hugeMethodLimit", "1");
  }

  private static void assertNegates(Dataset<Row> table, String... wanted) {
    assertEquals(
        table.selectExpr("*", "-x as y").selectExpr(wanted).collectAsList(),
        NEGATING.appendTo(table).selectExpr(wanted).collectAsList());
  }

  @Test
  void everyKindOfStepGivesItsRowsInOrder() {
    List<String> queries =
        List.of(
            """
            select id x, id % 2 = 0, tinyint(id % 99), smallint(id), nullif(int(id % 7), 3),
              float(id), if(id % 5 = 0, null, id / 3), date_from_unix_date(int(id)),
              timestamp_micros(id), 7, int(null)
            from range(0, 9000, 1, 1)
            """,
            "select id x from range(0, 8192, 1, 2)",
            "select id x from range(9000) where id < 0",
            "select id x from range(0, 20000, 1, 1) limit 4097",
            "select id x from range(9000) order by id desc",
            "select id % 5000 x, count(*) from range(9000) group by 1 order by 1",
            "select explode(sequence(id, 9000)) x from range(2)",
            "select /*+ broadcast(b) */ b.id x from range(2) a join range(9000) b on a.id <= b.id",
            "select id + (select max(id) from range(5)) x from range(9)");
    for (String query : queries) {
      assertNegates(spark.sql(query), "*");
    }
    assertNegates(withoutGeneratedCode().sql(queries.getFirst()), "*");
    assertNegates(refusingItsGeneratedCode().sql(queries.getFirst()), "*");
  }

  @Test
  void eachRowKeepsItsFileWhereOneTaskReadsSeveral(@TempDir Path folder) {
    String files = folder.resolve("table").toString();
    spark.range(0, 15_000, 1, 3).toDF("x").write().parquet(files);
    for (SparkSession session : List.of(spark, withoutGeneratedCode())) {
      Dataset<Row> read = session.read().parquet(files).where("x % 9 != 0");
      assertNegates(read.coalesce(1).where("rand() < 2"), "y", "input_file_name()");
    }
  }

  @Test
  void aFileThatHasBeenRestoredDoesNotEndTheBatch() {
    var filler = new ColumnFiller(new StructType());
    try {
      InputFileBlockHolder.set("first", 0, 9);
      filler.addRow();
      InputFile.current().restore();
      assertFalse(filler.isComplete());
      InputFileBlockHolder.set("first", 9, 9);
      assertTrue(filler.isComplete());
    } finally {
      InputFileBlockHolder.unset();
    }
  }

  @Test
  void theGeneratedLoopFillsTheColumnsItself() {
    assertFalse(pullsRows(spark));
    assertTrue(pullsRows(withoutGeneratedCode()));
  }

  private static boolean pullsRows(SparkSession session) {
    UDF1<Long, Boolean> isPulled =
        _ ->
            StackWalker.getInstance()
                .walk(frames -> frames.anyMatch(x -> x.getClassName().contains("FillColumnsExec")));
    session.udf().register("pulled", isPulled, DataTypes.BooleanType);
    Dataset<Row> table = session.sql("select id x, pulled(id) from range(1)");
    return NEGATING.appendTo(table).first().getBoolean(1);
  }
}
