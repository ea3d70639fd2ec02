package dev.nereid.spark.internal;

import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.execution.vectorized.WritableColumnVector;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Gathers rows into batches of columns, each from one file. Spark's generated code calls it. */
public final class ColumnFiller {
  private static final int ROWS = 4096;

  private final StructType schema;
  private WritableColumnVector[] vectors;
  private InputFile file;
  private int count;

  /** A batch travels as the only field of a row, since generated code gives nothing but rows. */
  record Filled(ColumnarBatch batch, InputFile file) {
    static Filled in(InternalRow row) {
      return (Filled) ((GenericInternalRow) row).values()[0];
    }
  }

  public ColumnFiller(StructType schema) {
    this.schema = schema;
  }

  public boolean hasRows() {
    return count > 0;
  }

  /** Tells whether the batch must be taken before another row is added. */
  public boolean isComplete() {
    return count == ROWS || count > 0 && !file.isCurrent() && hasLeftFile();
  }

  /** A file that has been restored is the same, though its name is a new string. */
  private boolean hasLeftFile() {
    InputFile now = InputFile.current();
    if (!now.equals(file)) {
      return true;
    }
    file = now;
    return false;
  }

  /** Returns the vectors, to each of which the caller appends the row's value. */
  public WritableColumnVector[] addRow() {
    if (count++ == 0) {
      // One row of a join can fill many batches before the first is read.
      vectors = OnHeapColumnVector.allocateColumns(ROWS, schema);
      file = InputFile.current();
    }
    return vectors;
  }

  /** Returns the batch, and starts another. */
  public InternalRow take() {
    var filled = new Filled(new ColumnarBatch(vectors, count), file);
    count = 0;
    return new GenericInternalRow(new Object[] {filled});
  }
}
