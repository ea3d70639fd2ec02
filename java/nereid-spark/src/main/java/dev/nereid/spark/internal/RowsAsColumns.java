package dev.nereid.spark.internal;

import java.util.Iterator;
import java.util.NoSuchElementException;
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

  /** Where the rows stand, while the latest batch's file is shown in its place. */
  private InputFile ahead;

  RowsAsColumns(StructType schema, Iterator<InternalRow> rows) {
    this.rows = rows;
    converter = new RowToColumnConverter(schema);
    vectors = OnHeapColumnVector.allocateColumns(ROWS, schema);
  }

  @Override
  public boolean hasNext() {
    if (ahead != null) {
      ahead.restore();
      ahead = null;
    }
    return rows.hasNext();
  }

  /** Returns rows of one file. */
  @Override
  public ColumnarBatch next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    InputFile file = InputFile.current();
    for (OnHeapColumnVector vector : vectors) {
      vector.reset();
    }
    int count = 0;
    for (; count < ROWS && rows.hasNext() && file.isCurrent(); count++) {
      converter.convert(rows.next(), vectors);
    }
    ahead = InputFile.current();
    file.restore();
    return new ColumnarBatch(vectors, count);
  }
}
