package dev.nereid.spark;

import dev.nereid.spark.internal.InputFile;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.expressions.codegen.GenerateUnsafeRowJoiner;
import org.apache.spark.sql.catalyst.expressions.codegen.UnsafeRowJoiner;
import org.apache.spark.sql.catalyst.expressions.codegen.UnsafeRowWriter;
import org.apache.spark.sql.types.StructType;

/** A partition as Spark's binary rows, which may hold any type. It holds one batch at a time. */
final class RowBatches implements Iterator<InternalRow> {
  private record FileStart(int row, InputFile file) {}

  private final Partition partition;
  private final Iterator<InternalRow> source;
  private final UnsafeProjection toBinary;
  private final HeldRows rows;
  private final UnsafeRowWriter added;
  private final UnsafeRowJoiner joiner;
  private final Deque<FileStart> files = new ArrayDeque<>();
  private Column[] written;
  private int given;

  RowBatches(Partition partition, StructType schema, Iterator<InternalRow> source) {
    this.partition = partition;
    this.source = source;
    toBinary = UnsafeProjection.create(schema);
    rows = new HeldRows(schema.size());
    added = new UnsafeRowWriter(partition.job.outputs().size());
    joiner = GenerateUnsafeRowJoiner.create(schema, partition.job.written());
  }

  @Override
  public boolean hasNext() {
    return given < rows.count() || source.hasNext();
  }

  @Override
  public InternalRow next() {
    if (given == rows.count()) {
      runBatch();
    }
    if (!files.isEmpty() && files.getFirst().row == given) {
      files.removeFirst().file.restore();
    }
    added.reset();
    added.zeroOutNullBytes();
    for (int i = 0; i < written.length; i++) {
      written[i].scatter(given, added, i);
    }
    return joiner.join(rows.get(given++), added.getRow());
  }

  private void runBatch() {
    rows.clear();
    do {
      InternalRow row = source.next();
      if (files.isEmpty() || !files.getLast().file.isCurrent()) {
        files.add(new FileStart(rows.count(), InputFile.current()));
      }
      rows.add(row instanceof UnsafeRow binary ? binary : toBinary.apply(row));
    } while (rows.count() < partition.job.batchRows() && source.hasNext());
    written =
        partition.compute(
            rows.count(),
            (column, position) -> {
              for (int i = 0; i < rows.count(); i++) {
                column.gather(rows.get(i), position);
              }
            });
    given = 0;
  }
}
