package dev.nereid.spark;

import dev.nereid.NereidException;
import java.lang.reflect.Array;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.expressions.codegen.UnsafeArrayWriter;
import org.apache.spark.sql.catalyst.expressions.codegen.UnsafeRowWriter;
import org.apache.spark.sql.catalyst.expressions.codegen.UnsafeWriter;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;

/**
 * One field of one batch, and its passage between Spark and a primitive array. It boxes nothing.
 */
final class Column {
  final Field field;
  final Object elements;

  /** Null unless the field allows nulls. */
  final boolean[] nulls;

  Column(Field field, int rows) {
    this.field = field;
    this.elements = Array.newInstance(field.element(), rows * field.width());
    this.nulls = field.allowsNulls() ? new boolean[rows] : null;
  }

  /** Copies this column from rows, of which the first has a number within its partition. */
  void gather(int count, IntFunction<InternalRow> rows, int position, long first) {
    int width = field.width();
    for (int index = 0; index < count; index++) {
      InternalRow row = rows.apply(index);
      if (row.isNullAt(position)) {
        if (nulls == null) {
          throw refusal(
              first + index, "is null; declare it with allowingNulls, or fill or drop nulls first");
        }
        nulls[index] = true;
      } else if (!field.isArray()) {
        read(row, position, index);
      } else {
        ArrayData values = row.getArray(position);
        if (values.numElements() != width) {
          throw refusal(
              first + index,
              "has %d elements, but is read with %d".formatted(values.numElements(), width));
        }
        for (int k = 0; k < width; k++) {
          if (values.isNullAt(k)) {
            throw refusal(first + index, "has a null at element " + k);
          }
          read(values, k, index * width + k);
        }
      }
    }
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

  /** Writes a column of numbers to an empty vector. */
  void scatter(int count, OnHeapColumnVector to) {
    to.reserve(count);
    switch (elements) {
      case float[] floats -> to.putFloats(0, count, floats, 0);
      case double[] doubles -> to.putDoubles(0, count, doubles, 0);
      case long[] longs -> to.putLongs(0, count, longs, 0);
      case int[] ints -> to.putInts(0, count, ints, 0);
      case short[] shorts -> to.putShorts(0, count, shorts, 0);
      case byte[] bytes -> to.putBytes(0, count, bytes, 0);
      default ->
          IntStream.range(0, count).forEach(i -> to.putBoolean(i, ((boolean[]) elements)[i]));
    }
    for (int index = 0; nulls != null && index < count; index++) {
      if (nulls[index]) {
        to.putNull(index);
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

  private NereidException refusal(long row, String problem) {
    return new NereidException(
        "column '%s' in row %d of its partition %s".formatted(field.name(), row, problem));
  }
}
