package dev.nereid.spark;

import java.util.Iterator;
import java.util.Map;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * A partition as Spark's batches of columns, which is how it reads Parquet, ORC and Arrow. They are
 * cut and joined into batches of the job's length. Spark chooses the length of its own, so they
 * suit only values of a fixed size.
 */
final class ColumnBatches implements Iterator<ColumnarBatch> {
  private interface Copy {
    void put(ColumnVector from, int index, OnHeapColumnVector to, int place);
  }

  private static final Copy INT = (from, i, to, at) -> to.putInt(at, from.getInt(i));
  private static final Copy LONG = (from, i, to, at) -> to.putLong(at, from.getLong(i));
  private static final Map<DataType, Copy> COPIES =
      Map.of(
          DataTypes.BooleanType,
          (from, i, to, at) -> to.putBoolean(at, from.getBoolean(i)),
          DataTypes.ByteType,
          (from, i, to, at) -> to.putByte(at, from.getByte(i)),
          DataTypes.ShortType,
          (from, i, to, at) -> to.putShort(at, from.getShort(i)),
          DataTypes.FloatType,
          (from, i, to, at) -> to.putFloat(at, from.getFloat(i)),
          DataTypes.DoubleType,
          (from, i, to, at) -> to.putDouble(at, from.getDouble(i)),
          DataTypes.IntegerType,
          INT,
          DataTypes.DateType,
          INT,
          DataTypes.LongType,
          LONG,
          DataTypes.TimestampType,
          LONG,
          DataTypes.TimestampNTZType,
          LONG);

  private final Partition partition;
  private final Iterator<ColumnarBatch> source;

  /** The table's columns, and then the written ones. */
  private final OnHeapColumnVector[] vectors;

  private final int given;
  private final ColumnarBatch batch;

  /** The source's batch, and how many of its rows are used. */
  private ColumnarBatch current;

  private int used;

  ColumnBatches(Partition partition, StructType schema, Iterator<ColumnarBatch> source) {
    this.partition = partition;
    this.source = source;
    StructType whole = schema;
    for (StructField field : partition.job.written().fields()) {
      whole = whole.add(field);
    }
    given = schema.size();
    vectors = OnHeapColumnVector.allocateColumns(1, whole);
    batch = new ColumnarBatch(vectors);
  }

  static boolean holds(DataType type) {
    return COPIES.containsKey(type);
  }

  @Override
  public boolean hasNext() {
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
    for (OnHeapColumnVector vector : vectors) {
      vector.reset();
    }
    int count = 0;
    while (count < partition.job.batchRows() && hasNext()) {
      int taken = Math.min(current.numRows() - used, partition.job.batchRows() - count);
      for (int column = 0; column < given; column++) {
        copy(current.column(column), taken, vectors[column], count);
      }
      used += taken;
      count += taken;
    }
    batch.setNumRows(count);
    Column[] written = partition.compute(count, batch::getRow);
    for (int column = 0; column < written.length; column++) {
      written[column].scatter(count, vectors[given + column]);
    }
    return batch;
  }

  private void copy(ColumnVector from, int count, OnHeapColumnVector to, int first) {
    Copy copy = COPIES.get(to.dataType());
    to.reserve(first + count);
    for (int i = 0; i < count; i++) {
      if (from.isNullAt(used + i)) {
        to.putNull(first + i);
      } else {
        copy.put(from, used + i, to, first + i);
      }
    }
  }
}
