package dev.nereid.spark;

import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

/** Gives a class of tests a local Spark of its own. */
abstract class InLocalSpark {
  static SparkSession spark;

  @BeforeAll
  static void start() {
    spark =
        SparkSession.builder()
            .master("local[2]")
            .config("spark.ui.enabled", false)
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.log.level", "OFF")
            .config("spark.sql.shuffle.partitions", 2)
            .config("spark.sql.datetime.java8API.enabled", true)
            // Spark would otherwise hide generated code that does not compile.
            .config("spark.sql.codegen.fallback", false)
            .getOrCreate();
  }

  @AfterAll
  static void stop() {
    spark.stop();
  }
}
