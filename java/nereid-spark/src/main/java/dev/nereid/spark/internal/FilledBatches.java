package dev.nereid.spark.internal;

import dev.nereid.spark.internal.ColumnFiller.Filled;
import java.util.Iterator;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** The batches of a {@link FillColumnsExec}. Each makes its own file the one that Spark shows. */
final class FilledBatches implements Iterator<ColumnarBatch> {
  private final Iterator<InternalRow> source;

  /** Where the source stands, while the latest batch's file is shown in its place. */
  private InputFile ahead;

  FilledBatches(Iterator<InternalRow> source) {
    this.source = source;
  }

  @Override
  public boolean hasNext() {
    returnToSource();
    return source.hasNext();
  }

  @Override
  public ColumnarBatch next() {
    returnToSource();
    Filled filled = Filled.in(source.next());
    ahead = InputFile.current();
    filled.file().restore();
    return filled.batch();
  }

  private void returnToSource() {
    if (ahead != null) {
      ahead.restore();
      ahead = null;
    }
  }
}
