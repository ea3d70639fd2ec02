package dev.nereid.spark;

import dev.nereid.spark.internal.InputFile;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * A partition as Spark's batches of columns, which is how it reads Parquet, ORC and Arrow. A batch
 * of the job's length is held, and passed on, in <em>pieces</em> that each come from one batch of
 * the source. So a vector of long strings is never longer than one that Spark has made.
 */
final class ColumnBatches implements Iterator<ColumnarBatch> {
  /** Its vectors are the table's columns, and then the written ones. */
  private record Piece(OnHeapColumnVector[] vectors, ColumnarBatch batch) {}

  private final Partition partition;
  private final Iterator<ColumnarBatch> source;
  private final int tableColumns;
  private final StructType whole;

  /** The next batch uses them again. */
  private final List<Piece> pieces = new ArrayList<>();

  /** The file of each filled piece. */
  private final List<InputFile> files = new ArrayList<>();

  private int filled;
  private int given;

  /** The source's batch, and how many of its rows are used. */
  private ColumnarBatch current;

  private int used;

  ColumnBatches(Partition partition, StructType schema, Iterator<ColumnarBatch> source) {
    this.partition = partition;
    this.source = source;
    tableColumns = schema.size();
    StructType longer = schema;
    for (StructField field : partition.job.written().fields()) {
      longer = longer.add(field);
    }
    whole = longer;
  }

  @Override
  public boolean hasNext() {
    return given < filled || hasRows();
  }

  private boolean hasRows() {
    // A source may change its batch as soon as it is asked for another.
    while (current == null || used == current.numRows()) {
      current = null;
      if (!source.hasNext()) {
        return false;
      }
      current = source.next();
      used = 0;
    }
    return true;
  }

  @Override
  public ColumnarBatch next() {
    if (given == filled) {
      runBatch();
    }
    files.get(given).restore();
    return pieces.get(given++).batch;
  }

  private void runBatch() {
    given = 0;
    filled = 0;
    files.clear();
    int count = 0;
    while (count < partition.job.batchRows() && hasRows()) {
      int taken = Math.min(current.numRows() - used, partition.job.batchRows() - count);
      take(taken);
      count += taken;
    }
    Column[] written =
        partition.compute(
            count,
            (column, position) -> {
              for (Piece piece : pieces.subList(0, filled)) {
                column.gather(piece.vectors[position], piece.batch.numRows());
              }
            });
    int first = 0;
    for (Piece piece : pieces.subList(0, filled)) {
      for (int column = 0; column < written.length; column++) {
        written[column].scatter(first, piece.batch.numRows(), piece.vectors[tableColumns + column]);
      }
      first += piece.batch.numRows();
    }
  }

  private void take(int count) {
    if (filled == pieces.size()) {
      OnHeapColumnVector[] vectors = OnHeapColumnVector.allocateColumns(1, whole);
      pieces.add(new Piece(vectors, new ColumnarBatch(vectors)));
    }
    Piece piece = pieces.get(filled++);
    for (OnHeapColumnVector vector : piece.vectors) {
      vector.reset();
    }
    for (int column = 0; column < tableColumns; column++) {
      Vectors.append(current.column(column), used, count, piece.vectors[column]);
    }
    piece.batch.setNumRows(count);
    files.add(InputFile.current());
    used += count;
  }
}
