package dev.nereid.spark;

import dev.nereid.NereidException;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * A column that kernels read or write.
 *
 * @param width the elements in each row
 * @param isArray whether a row holds an array, even one of width 1, and not a number
 */
record Field(String name, Class<?> element, int width, boolean isArray, boolean allowsNulls)
    implements Serializable {
  private static final Map<Class<?>, DataType> TYPES =
      Map.of(
          boolean.class, DataTypes.BooleanType,
          byte.class, DataTypes.ByteType,
          short.class, DataTypes.ShortType,
          int.class, DataTypes.IntegerType,
          long.class, DataTypes.LongType,
          float.class, DataTypes.FloatType,
          double.class, DataTypes.DoubleType);

  Field {
    if (name == null || element == null) {
      throw new NereidException("a column's " + (name == null ? "name" : "type") + " is null");
    } else if (!TYPES.containsKey(element)) {
      throw new NereidException(
          "column '%s' cannot hold %s; use boolean, byte, short, int, long, float or double"
              .formatted(name, element.getSimpleName()));
    } else if (width < 1) {
      throw new NereidException(
          "column '%s' needs a width of at least 1, not %d".formatted(name, width));
    }
  }

  Field(String name, Class<?> element, int width, boolean isArray) {
    this(name, element, width, isArray, false);
  }

  Field allowingNulls() {
    return new Field(name, element, width, isArray, true);
  }

  DataType elementType() {
    return TYPES.get(element);
  }

  DataType type() {
    return isArray ? DataTypes.createArrayType(elementType(), false) : elementType();
  }

  /** Returns the position of this column. Only its values can show that it has a null. */
  int findIn(StructType schema) {
    List<String> names = List.of(schema.fieldNames());
    int index = names.indexOf(name);
    if (index < 0 || index != names.lastIndexOf(name)) {
      throw new NereidException(
          "the Dataset has %s column '%s'; its columns are %s"
              .formatted(index < 0 ? "no" : "more than one", name, String.join(", ", names)));
    }
    DataType found = schema.fields()[index].dataType();
    if (!found.catalogString().equals(type().catalogString())) {
      throw new NereidException(
          "column '%s' is %s, but is read as %s; %s"
              .formatted(
                  name,
                  found.catalogString(),
                  type().catalogString(),
                  found instanceof ArrayType && !isArray ? "give its width" : "cast it first"));
    }
    return index;
  }
}
