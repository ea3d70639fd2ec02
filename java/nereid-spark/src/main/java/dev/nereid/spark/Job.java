package dev.nereid.spark;

import dev.nereid.spark.internal.Appender;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * What travels to the executors.
 *
 * @param positions where each of the inputs is in a row
 */
record Job(
    BatchKernel.Work work,
    List<Field> inputs,
    List<Integer> positions,
    List<Field> outputs,
    int batchRows)
    implements Appender {
  @Override
  public StructType written() {
    var schema = new StructType();
    for (Field output : outputs) {
      schema = schema.add(output.name(), output.type(), output.allowsNulls());
    }
    return schema;
  }

  /** Making vectors of strings or arrays out of rows would cost more than it saves. */
  @Override
  public boolean takesColumns(StructType schema, boolean comesInColumns) {
    return Stream.of(schema, written())
        .flatMap(part -> Stream.of(part.fields()))
        .map(StructField::dataType)
        .allMatch(comesInColumns ? Vectors::canCopy : Vectors::isPrimitive);
  }

  @Override
  public Iterator<InternalRow> appendToRows(StructType schema, Iterator<InternalRow> source) {
    return source.hasNext() ? new RowBatches(new Partition(this), schema, source) : source;
  }

  @Override
  public Iterator<ColumnarBatch> appendToColumns(
      StructType schema, Iterator<ColumnarBatch> source) {
    return source.hasNext() ? new ColumnBatches(new Partition(this), schema, source) : source;
  }

  /** What Spark's {@code explain} shows. */
  @Override
  public String toString() {
    return "BatchKernel reading " + inputs.stream().map(Field::name).toList();
  }
}
