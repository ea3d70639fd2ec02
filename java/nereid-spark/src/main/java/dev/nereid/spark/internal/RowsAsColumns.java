package dev.nereid.spark.internal;

import java.util.Iterator;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.RowToColumnConverter;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * Does the work of Spark's {@code RowToColumnarExec}, which spends most of its time making a new
 * array of the vectors for every row.
 */
final class RowsAsColumns implements Iterator<ColumnarBatch> {
  private static final int ROWS = 4096;

  private final Iterator<InternalRow> rows;
  private final RowToColumnConverter converter;
  private final OnHeapColumnVector[] vectors;

  RowsAsColumns(StructType schema, Iterator<InternalRow> rows) {
    this.rows = rows;
    converter = new RowToColumnConverter(schema);
    vectors = OnHeapColumnVector.allocateColumns(ROWS, schema);
  }

  @Override
  public boolean hasNext() {
    return rows.hasNext();
  }

  @Override
  public ColumnarBatch next() {
    for (OnHeapColumnVector vector : vectors) {
      vector.reset();
    }
    int count = 0;
    for (; count < ROWS && rows.hasNext(); count++) {
      converter.convert(rows.next(), vectors);
    }
    return new ColumnarBatch(vectors, count);
  }
}
