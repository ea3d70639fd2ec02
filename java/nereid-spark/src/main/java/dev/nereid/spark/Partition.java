package dev.nereid.spark;

import java.util.LinkedHashMap;
import java.util.function.ObjIntConsumer;
import org.apache.spark.TaskContext;

/** Runs a job's work for each batch of one partition. */
final class Partition {
  final Job job;
  private final Task task = Task.of(TaskContext.get());
  private long earlierRows;

  Partition(Job job) {
    this.job = job;
  }

  /**
   * Returns the written columns of the next batch.
   *
   * @param gather fills a column from the table's column at a position
   */
  Column[] compute(int count, ObjIntConsumer<Column> gather) {
    var columns = new LinkedHashMap<String, Column>();
    for (int i = 0; i < job.inputs().size(); i++) {
      var column = new Column(job.inputs().get(i), count, earlierRows);
      gather.accept(column, job.positions().get(i));
      columns.put(column.field.name(), column);
    }
    var written = new Column[job.outputs().size()];
    for (int i = 0; i < written.length; i++) {
      written[i] = new Column(job.outputs().get(i), count, earlierRows);
      columns.put(written[i].field.name(), written[i]);
    }
    job.work().run(new Batch(task, count, columns));
    task.queue.synchronize();
    earlierRows += count;
    return written;
  }
}
