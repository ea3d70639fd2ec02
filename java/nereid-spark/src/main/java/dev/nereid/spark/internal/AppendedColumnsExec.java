package dev.nereid.spark.internal;

import static dev.nereid.spark.internal.AppendedColumns.seq;

import java.io.Serial;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.ExperimentalMethods;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.RowToColumnarExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;

/**
 * Runs {@link AppendedColumns} on Spark's own columns or binary rows, which {@code mapPartitions}
 * would box.
 */
public final class AppendedColumnsExec extends SparkPlan {
  @Serial private static final long serialVersionUID = 1L;

  private static final SparkStrategy STRATEGY =
      new SparkStrategy() {
        @Override
        public Seq<SparkPlan> apply(LogicalPlan plan) {
          return seq(
              plan instanceof AppendedColumns step
                  ? List.of(new AppendedColumnsExec(step.job, step.written, planLater(step.child)))
                  : List.of());
        }
      };

  private final Appender job;

  @SuppressWarnings("serial") // Scala's lists are serialisable.
  private final Seq<Attribute> written;

  private final SparkPlan child;

  public AppendedColumnsExec(Appender job, Seq<Attribute> written, SparkPlan child) {
    this.job = job;
    this.written = written;
    this.child = child;
  }

  /** Teaches a session's planner this step, unless it knows it. */
  static synchronized void register(ExperimentalMethods planner) {
    var strategies = new ArrayList<>(CollectionConverters.asJava(planner.extraStrategies()));
    if (!strategies.contains(STRATEGY)) {
      strategies.add(STRATEGY);
      planner.extraStrategies_$eq(seq(strategies));
    }
  }

  @Override
  public RDD<InternalRow> doExecute() {
    Appender work = job;
    StructType schema = child.schema();
    return child.execute().toJavaRDD().mapPartitions(rows -> work.appendToRows(schema, rows)).rdd();
  }

  @Override
  public boolean supportsColumnar() {
    return job.takesColumns(child.schema(), child.supportsColumnar());
  }

  @Override
  public RDD<ColumnarBatch> doExecuteColumnar() {
    Appender work = job;
    StructType schema = child.schema();
    JavaRDD<ColumnarBatch> source =
        child instanceof RowToColumnarExec conversion
            ? FillColumnsExec.batchesOf(conversion.child())
            : child.executeColumnar().toJavaRDD();
    return source.mapPartitions(batches -> work.appendToColumns(schema, batches)).rdd();
  }

  @Override
  public Seq<Attribute> output() {
    return AppendedColumns.concat(child.output(), written);
  }

  @Override
  public AttributeSet producedAttributes() {
    return AttributeSet.apply(
        AppendedColumns.seq(List.<Expression>copyOf(CollectionConverters.asJava(written))));
  }

  @Override
  public Seq<SparkPlan> children() {
    return seq(List.of(child));
  }

  @Override
  public SparkPlan withNewChildrenInternal(IndexedSeq<SparkPlan> children) {
    return new AppendedColumnsExec(job, written, children.head());
  }

  private List<Object> parts() {
    return List.of(job, written, child);
  }

  @Override
  public int productArity() {
    return parts().size();
  }

  @Override
  public Object productElement(int index) {
    return parts().get(index);
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof AppendedColumnsExec;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof AppendedColumnsExec that && parts().equals(that.parts());
  }

  @Override
  public int hashCode() {
    return parts().hashCode();
  }
}
