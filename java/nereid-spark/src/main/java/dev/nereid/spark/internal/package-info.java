/** The step that Nereid adds to Spark's query plans. It is public only for Spark's reflection. */
package dev.nereid.spark.internal;
