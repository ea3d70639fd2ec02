package dev.nereid.spark;

import dev.nereid.Body;
import dev.nereid.Buffer;
import dev.nereid.Device;
import dev.nereid.Grid;
import dev.nereid.IntPipeline;
import dev.nereid.Kernel;
import dev.nereid.NereidException;
import dev.nereid.Queue;
import java.util.Map;
import org.apache.spark.broadcast.Broadcast;

/** Some rows of a Dataset on an executor, as one primitive array for each declared column. */
public final class Batch {
  private final Task task;
  private final int rows;
  private final Map<String, Column> columns;

  Batch(Task task, int rows, Map<String, Column> columns) {
    this.task = task;
    this.rows = rows;
    this.columns = columns;
  }

  /**
   * Counts the rows.
   *
   * @return at least 1
   */
  public int rows() {
    return rows;
  }

  /**
   * Returns a column, for a lambda to capture, or to pass for a {@link dev.nereid.Ptr}.
   *
   * @param name a column that is read or written
   * @return a primitive array that holds the rows one after another; zeros in a written column, and
   *     in place of a null
   */
  public Object column(String name) {
    return find(name).elements;
  }

  /**
   * Returns a flag for each row that says whether a column is null there.
   *
   * @param name a column that is declared with {@link BatchKernel#allowingNulls}
   * @return the flags. In a written column they are false, until you set them
   */
  public boolean[] nulls(String name) {
    boolean[] nulls = find(name).nulls;
    if (nulls == null) {
      throw new NereidException(
          "column '%s' has no nulls; declare it with allowingNulls".formatted(name));
    }
    return nulls;
  }

  private Column find(String name) {
    Column column = columns.get(name);
    if (column == null) {
      throw new NereidException(
          "the batch has no column '%s'; reading and writing declared %s"
              .formatted(name, String.join(", ", columns.keySet())));
    }
    return column;
  }

  /**
   * Runs ordinary Java for each row, as {@link Device#forEach(int, Body)} does.
   *
   * @param body takes the row's index in the batch
   */
  public void forEach(Body body) {
    task.queue.forEach(rows, body);
  }

  /**
   * Starts a pipeline of the rows' indices, as {@link Device#range} does.
   *
   * @return a pipeline that runs in the task's queue
   */
  public IntPipeline range() {
    return task.queue.range(rows);
  }

  /**
   * Returns the task's own queue, for any other work on the device.
   *
   * @return a queue that is waited for after each batch, and closed when the task ends
   */
  public Queue queue() {
    return task.queue;
  }

  /**
   * Returns a broadcast array on the device. It is uploaded once for each task.
   *
   * @param array a primitive array that kernels only read
   * @return a buffer that is closed when the task ends
   */
  public Buffer upload(Broadcast<?> array) {
    return task.upload(array);
  }

  /**
   * Runs a kernel on the executor's device, and waits for it.
   *
   * @param kernel the kernel, which the executor compiles when it first meets it
   * @param grid its programs
   * @param arguments as for {@link Device#launch}
   */
  public void launch(Kernel kernel, Grid grid, Object... arguments) {
    task.queue.launch(kernel, grid, arguments);
    task.queue.synchronize();
  }

  /**
   * Returns the executor's device: the GPU that Spark gave the task, else {@link Device#open()}.
   *
   * @return a device that the executor's tasks share, so do not close it
   */
  public Device device() {
    return task.device;
  }
}
