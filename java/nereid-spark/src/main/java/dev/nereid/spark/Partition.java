package dev.nereid.spark;

import java.util.LinkedHashMap;
import java.util.function.IntFunction;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;

/** Runs a job's work for each batch of one partition. */
final class Partition {
  final Job job;
  private final Task task = Task.open(TaskContext.get());
  private long earlierRows;

  Partition(Job job) {
    this.job = job;
  }

  /** Returns the written columns of the next batch. */
  Column[] compute(int count, IntFunction<InternalRow> rows) {
    var columns = new LinkedHashMap<String, Column>();
    for (int i = 0; i < job.inputs().size(); i++) {
      var column = new Column(job.inputs().get(i), count);
      column.gather(count, rows, job.positions().get(i), earlierRows);
      columns.put(column.field.name(), column);
    }
    var written = new Column[job.outputs().size()];
    for (int i = 0; i < written.length; i++) {
      written[i] = new Column(job.outputs().get(i), count);
      columns.put(written[i].field.name(), written[i]);
    }
    job.work().run(new Batch(task, count, columns));
    task.queue.synchronize();
    earlierRows += count;
    return written;
  }
}
