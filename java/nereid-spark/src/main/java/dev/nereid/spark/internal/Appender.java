package dev.nereid.spark.internal;

import java.io.Serializable;
import java.util.Iterator;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Adds columns to the rows of a partition. */
public interface Appender extends Serializable {
  /** Returns the columns that it adds. */
  StructType written();

  /** Returns the longer rows. Each is an {@code UnsafeRow}, valid until the next is asked for. */
  Iterator<InternalRow> appendToRows(StructType schema, Iterator<InternalRow> source);

  /** Tells whether a table should pass through {@link #appendToColumns}, which is faster. */
  boolean takesColumns(StructType schema, boolean comesInColumns);

  /** Returns batches with more columns. Each is valid until the next is asked for. */
  Iterator<ColumnarBatch> appendToColumns(StructType schema, Iterator<ColumnarBatch> source);
}
