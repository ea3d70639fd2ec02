package dev.nereid.spark;

import dev.nereid.NereidException;
import dev.nereid.spark.internal.AppendedColumns;
import java.io.Serializable;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/**
 * Computes new columns of a Dataset with kernels, a batch of rows at a time. It is immutable.
 *
 * {@snippet :
 * Dataset<Row> scaled =
 *     BatchKernel.of(
 *             batch -> {
 *               float[] x = (float[]) batch.column("x");
 *               float[] y = (float[]) batch.column("y");
 *               batch.forEach(i -> y[i] = 2 * x[i]);
 *             })
 *         .reading("x", float.class)
 *         .writing("y", float.class)
 *         .appendTo(table);
 * }
 */
public final class BatchKernel {
  private static final int DEFAULT_ROWS = 1 << 16;

  /** By default wide rows make shorter batches, as a task holds its whole batch on the heap. */
  private static final int DEFAULT_ELEMENTS = 1 << 21;

  /** What an executor does with each batch. Spark may do it again after a failure. */
  @FunctionalInterface
  public interface Work extends Serializable {
    /**
     * Fills the batch's written columns.
     *
     * @param batch valid until this returns
     */
    void run(Batch batch);
  }

  private final Work work;
  private final List<Field> inputs;
  private final List<Field> outputs;

  /** Zero for the default. */
  private final int batchRows;

  private BatchKernel(Work work, List<Field> inputs, List<Field> outputs, int batchRows) {
    this.work = work;
    this.inputs = inputs;
    this.outputs = outputs;
    this.batchRows = batchRows;
  }

  /**
   * Starts with no columns.
   *
   * @param work what to launch for a batch; it is serialised with all that it captures
   * @return the kernel
   */
  public static BatchKernel of(Work work) {
    if (work == null) {
      throw new NereidException("the work is null");
    }
    return new BatchKernel(work, List.of(), List.of(), 0);
  }

  /**
   * Declares a column of numbers to read.
   *
   * @param column its exact name
   * @param element its type, a primitive class
   * @return a kernel that reads it too
   */
  public BatchKernel reading(String column, Class<?> element) {
    return new BatchKernel(
        work, and(inputs, new Field(column, element, 1, false)), outputs, batchRows);
  }

  /**
   * Declares a column of arrays to read.
   *
   * @param column its exact name
   * @param element the type of the elements, a primitive class
   * @param width the length of every array
   * @return a kernel that reads it too
   */
  public BatchKernel reading(String column, Class<?> element, int width) {
    return new BatchKernel(
        work, and(inputs, new Field(column, element, width, true)), outputs, batchRows);
  }

  /**
   * Declares a new column of numbers.
   *
   * @param column its name
   * @param element its type, a primitive class
   * @return a kernel that writes it too
   */
  public BatchKernel writing(String column, Class<?> element) {
    return new BatchKernel(
        work, inputs, and(outputs, new Field(column, element, 1, false)), batchRows);
  }

  /**
   * Declares a new column of arrays.
   *
   * @param column its name
   * @param element the type of the elements, a primitive class
   * @param width the length of every array
   * @return a kernel that writes it too
   */
  public BatchKernel writing(String column, Class<?> element, int width) {
    return new BatchKernel(
        work, inputs, and(outputs, new Field(column, element, width, true)), batchRows);
  }

  /**
   * Lets a declared column be null in some rows, which {@link Batch#nulls} then flags. Otherwise a
   * null fails the job. The elements of an array can never be null.
   *
   * @param column one that is read or written
   * @return a kernel that allows them
   */
  public BatchKernel allowingNulls(String column) {
    if (!declares(column)) {
      throw new NereidException(
          "declare column '%s' with reading or writing first".formatted(column));
    }
    UnaryOperator<Field> change =
        field -> field.name().equals(column) ? field.allowingNulls() : field;
    return new BatchKernel(
        work,
        inputs.stream().map(change).toList(),
        outputs.stream().map(change).toList(),
        batchRows);
  }

  /**
   * Sets the rows in a batch; the last of a partition may have fewer. The default is the greatest
   * power of two up to 65,536 at which the declared columns have at most 2^21 elements.
   *
   * @param rows at least 1
   * @return a kernel with that size
   */
  public BatchKernel withBatchRows(int rows) {
    if (rows < 1) {
      throw new NereidException("a batch needs at least 1 row, not " + rows);
    }
    return new BatchKernel(work, inputs, outputs, rows);
  }

  /**
   * Adds the written columns to a Dataset. Its schema is checked now, and its values as they pass.
   *
   * @param table a Dataset with the columns that are read, and none of those that are written
   * @return its rows in the same partitions and order, each with the new columns at its end
   * @throws NereidException if the columns are not as declared
   */
  public Dataset<Row> appendTo(Dataset<?> table) {
    if (table == null) {
      throw new NereidException("the Dataset is null");
    }
    StructType schema = table.schema();
    List<Integer> positions = inputs.stream().map(input -> input.findIn(schema)).toList();
    for (Field output : outputs) {
      if (Stream.of(schema.fieldNames()).anyMatch(output.name()::equalsIgnoreCase)) {
        throw new NereidException(
            "the Dataset already has a column '%s'; write to another".formatted(output.name()));
      }
    }
    return AppendedColumns.of(table, new Job(work, inputs, positions, outputs, rows()));
  }

  private int rows() {
    long width = Stream.concat(inputs.stream(), outputs.stream()).mapToLong(Field::width).sum();
    if (batchRows * width >= Integer.MAX_VALUE) {
      throw new NereidException(
          "%d rows of %d elements do not fit Java's arrays; use shorter batches"
              .formatted(batchRows, width));
    }
    int fitting = Math.clamp(DEFAULT_ELEMENTS / Math.max(width, 1), 1, DEFAULT_ROWS);
    return batchRows > 0 ? batchRows : Integer.highestOneBit(fitting);
  }

  private boolean declares(String column) {
    return Stream.concat(inputs.stream(), outputs.stream()).anyMatch(f -> f.name().equals(column));
  }

  private List<Field> and(List<Field> fields, Field added) {
    if (declares(added.name())) {
      throw new NereidException("column '%s' is declared twice".formatted(added.name()));
    }
    return Stream.concat(fields.stream(), Stream.of(added)).toList();
  }
}
