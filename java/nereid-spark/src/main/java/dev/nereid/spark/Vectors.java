package dev.nereid.spark;

import java.util.Map;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.execution.vectorized.WritableColumnVector;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarArray;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;

/** Copies between Spark's vectors and primitive arrays, in bulk where nothing is null. */
final class Vectors {
  /** How the values of a type lie in a primitive array. */
  private record Primitive(Function<ArrayData, Object> toArray, Copy one) {}

  private interface Copy {
    void put(ArrayData from, int index, WritableColumnVector to, int place);
  }

  private static final Primitive INT =
      new Primitive(ArrayData::toIntArray, (from, i, to, at) -> to.putInt(at, from.getInt(i)));
  private static final Primitive LONG =
      new Primitive(ArrayData::toLongArray, (from, i, to, at) -> to.putLong(at, from.getLong(i)));
  private static final Map<DataType, Primitive> PRIMITIVES =
      Map.of(
          DataTypes.BooleanType,
          new Primitive(
              ArrayData::toBooleanArray,
              (from, i, to, at) -> to.putBoolean(at, from.getBoolean(i))),
          DataTypes.ByteType,
          new Primitive(
              ArrayData::toByteArray, (from, i, to, at) -> to.putByte(at, from.getByte(i))),
          DataTypes.ShortType,
          new Primitive(
              ArrayData::toShortArray, (from, i, to, at) -> to.putShort(at, from.getShort(i))),
          DataTypes.FloatType,
          new Primitive(
              ArrayData::toFloatArray, (from, i, to, at) -> to.putFloat(at, from.getFloat(i))),
          DataTypes.DoubleType,
          new Primitive(
              ArrayData::toDoubleArray, (from, i, to, at) -> to.putDouble(at, from.getDouble(i))),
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

  private Vectors() {}

  static boolean isPrimitive(DataType type) {
    return PRIMITIVES.containsKey(type);
  }

  static boolean canCopy(DataType type) {
    return switch (type) {
      case ArrayType array -> canCopy(array.elementType());
      case StringType _, BinaryType _, DecimalType _ -> true;
      default -> isPrimitive(type);
    };
  }

  /** Returns the position of the first null, or -1. */
  static int firstNull(ArrayData values) {
    for (int i = 0; i < values.numElements(); i++) {
      if (values.isNullAt(i)) {
        return i;
      }
    }
    return -1;
  }

  /** Returns values of a primitive type, none of which is null, in a new array. */
  static Object toArray(ArrayData values, DataType type) {
    return PRIMITIVES.get(type).toArray.apply(values);
  }

  /** Appends some rows of a vector of any kind. */
  static void append(ColumnVector from, int first, int count, WritableColumnVector to) {
    append(new ColumnarArray(from, first, count), from.hasNull(), to);
  }

  private static void append(ArrayData values, boolean mayHaveNulls, WritableColumnVector to) {
    Primitive primitive = PRIMITIVES.get(to.dataType());
    if (primitive != null && !(mayHaveNulls && firstNull(values) >= 0)) {
      appendElements(primitive.toArray.apply(values), 0, values.numElements(), to);
      return;
    }
    Copy copy = primitive != null ? primitive.one : copyOf(to.dataType());
    for (int i = 0; i < values.numElements(); i++) {
      if (values.isNullAt(i)) {
        to.appendNull();
      } else {
        copy.put(values, i, to, to.appendNotNull());
      }
    }
  }

  private static Copy copyOf(DataType type) {
    return switch (type) {
      case StringType _ -> Vectors::putString;
      case BinaryType _ -> (from, i, to, at) -> to.putByteArray(at, from.getBinary(i));
      case DecimalType decimal ->
          (from, i, to, at) ->
              to.putDecimal(
                  at,
                  from.getDecimal(i, decimal.precision(), decimal.scale()),
                  decimal.precision());
      default ->
          (from, i, to, at) -> {
            ArrayData elements = from.getArray(i);
            to.putArray(at, to.arrayData().getElementsAppended(), elements.numElements());
            append(elements, true, to.arrayData());
          };
    };
  }

  private static void putString(ArrayData from, int index, WritableColumnVector to, int place) {
    UTF8String text = from.getUTF8String(index);
    if (text.getBaseObject() instanceof byte[] bytes) {
      int start = (int) (text.getBaseOffset() - Platform.BYTE_ARRAY_OFFSET);
      to.putByteArray(place, bytes, start, text.numBytes());
    } else {
      to.putByteArray(place, text.getBytes());
    }
  }

  /** Appends a part of a primitive array. */
  static void appendElements(Object array, int first, int count, WritableColumnVector to) {
    switch (array) {
      case float[] floats -> to.appendFloats(count, floats, first);
      case double[] doubles -> to.appendDoubles(count, doubles, first);
      case long[] longs -> to.appendLongs(count, longs, first);
      case int[] ints -> to.appendInts(count, ints, first);
      case short[] shorts -> to.appendShorts(count, shorts, first);
      case byte[] bytes -> to.appendBytes(count, bytes, first);
      default -> {
        for (int i = 0; i < count; i++) {
          to.appendBoolean(((boolean[]) array)[first + i]);
        }
      }
    }
  }
}
