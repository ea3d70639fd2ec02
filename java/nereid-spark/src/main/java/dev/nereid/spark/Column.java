package dev.nereid.spark;

import dev.nereid.NereidException;
import java.lang.reflect.Array;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.expressions.codegen.UnsafeArrayWriter;
import org.apache.spark.sql.catalyst.expressions.codegen.UnsafeRowWriter;
import org.apache.spark.sql.catalyst.expressions.codegen.UnsafeWriter;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.execution.vectorized.WritableColumnVector;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarArray;

/**
 * One field of one batch, and its passage between Spark and a primitive array. It boxes nothing.
 */
final class Column {
  final Field field;
  final Object elements;

  /** Null unless the field allows nulls. */
  final boolean[] nulls;

  /** The number of the batch's first row within its partition. */
  private final long firstRow;

  private int gathered;

  Column(Field field, int rows, long firstRow) {
    this.field = field;
    this.elements = Array.newInstance(field.element(), rows * field.width());
    this.nulls = field.allowsNulls() ? new boolean[rows] : null;
    this.firstRow = firstRow;
  }

  /** Copies the values of the next rows. */
  void gather(ColumnVector vector, int count) {
    var values = new ColumnarArray(vector, 0, count);
    if (field.isArray() || vector.hasNull()) {
      for (int i = 0; i < count; i++) {
        gather(values, i);
      }
    } else {
      System.arraycopy(Vectors.toArray(values, field.elementType()), 0, elements, gathered, count);
      gathered += count;
    }
  }

  /** Copies the value of the next row. */
  void gather(SpecializedGetters from, int position) {
    int width = field.width();
    if (from.isNullAt(position)) {
      if (nulls == null) {
        throw refusal("is null; declare it with allowingNulls, or fill or drop nulls first");
      }
      nulls[gathered] = true;
    } else if (!field.isArray()) {
      read(from, position, gathered);
    } else {
      ArrayData values = from.getArray(position);
      if (values.numElements() != width) {
        throw refusal(
            "has %d elements, but is read with %d".formatted(values.numElements(), width));
      } else if (Vectors.firstNull(values) >= 0) {
        throw refusal("has a null at element " + Vectors.firstNull(values));
      }
      Object array = Vectors.toArray(values, field.elementType());
      System.arraycopy(array, 0, elements, gathered * width, width);
    }
    gathered++;
  }

  /** Writes one row's value. */
  void scatter(int index, UnsafeRowWriter row, int position) {
    if (nulls != null && nulls[index]) {
      row.setNullAt(position);
    } else if (!field.isArray()) {
      write(index, row, position);
    } else {
      int start = row.cursor();
      var array = new UnsafeArrayWriter(row, field.elementType().defaultSize());
      array.initialize(field.width());
      for (int k = 0; k < field.width(); k++) {
        write(index * field.width() + k, array, k);
      }
      row.setOffsetAndSizeFromPreviousCursor(position, start);
    }
  }

  /** Writes some rows to an empty vector. */
  void scatter(int first, int count, WritableColumnVector to) {
    int width = field.width();
    Vectors.appendElements(
        elements, first * width, count * width, field.isArray() ? to.arrayData() : to);
    for (int i = 0; field.isArray() && i < count; i++) {
      to.putArray(to.appendNotNull(), i * width, width);
    }
    for (int i = 0; nulls != null && i < count; i++) {
      if (nulls[first + i]) {
        to.putNull(i);
      }
    }
  }

  private void read(SpecializedGetters from, int position, int index) {
    switch (elements) {
      case float[] floats -> floats[index] = from.getFloat(position);
      case double[] doubles -> doubles[index] = from.getDouble(position);
      case long[] longs -> longs[index] = from.getLong(position);
      case int[] ints -> ints[index] = from.getInt(position);
      case short[] shorts -> shorts[index] = from.getShort(position);
      case byte[] bytes -> bytes[index] = from.getByte(position);
      default -> ((boolean[]) elements)[index] = from.getBoolean(position);
    }
  }

  private void write(int index, UnsafeWriter to, int position) {
    switch (elements) {
      case float[] floats -> to.write(position, floats[index]);
      case double[] doubles -> to.write(position, doubles[index]);
      case long[] longs -> to.write(position, longs[index]);
      case int[] ints -> to.write(position, ints[index]);
      case short[] shorts -> to.write(position, shorts[index]);
      case byte[] bytes -> to.write(position, bytes[index]);
      default -> to.write(position, ((boolean[]) elements)[index]);
    }
  }

  private NereidException refusal(String problem) {
    return new NereidException(
        "column '%s' in row %d of its partition %s"
            .formatted(field.name(), firstRow + gathered, problem));
  }
}
