package dev.nereid.spark.internal;

import dev.nereid.NereidException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.classic.SparkSession;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;

/**
 * The step of a query that an {@link Appender} is. Spark copies it as it would a Scala case class,
 * through its public constructor and its product's elements.
 */
public final class AppendedColumns extends LogicalPlan {
  final Appender job;
  final Seq<Attribute> written;
  final LogicalPlan child;

  public AppendedColumns(Appender job, Seq<Attribute> written, LogicalPlan child) {
    this.job = job;
    this.written = written;
    this.child = child;
  }

  /** Returns a Dataset with more columns. Nothing runs until Spark needs its rows. */
  public static Dataset<Row> of(Dataset<?> table, Appender job) {
    if (!(table.sparkSession() instanceof SparkSession session)) {
      throw new NereidException("the Dataset must be the driver's own, not one of Spark Connect");
    }
    AppendedColumnsExec.register(session.experimental());
    List<Attribute> written =
        List.copyOf(CollectionConverters.asJava(DataTypeUtils.toAttributes(job.written())));
    var plan = new AppendedColumns(job, seq(written), table.queryExecution().analyzed());
    // Spark can tell the two sides of a self-join apart only by columns that it has named itself.
    return org.apache.spark.sql.classic.Dataset.ofRows(session, plan)
        .toDF(plan.schema().fieldNames());
  }

  static <T> Seq<T> seq(List<T> list) {
    return CollectionConverters.asScala(list).toList();
  }

  static Seq<Attribute> concat(Seq<Attribute> first, Seq<Attribute> second) {
    return seq(
        Stream.of(first, second).flatMap(x -> CollectionConverters.asJava(x).stream()).toList());
  }

  @Override
  public Seq<Attribute> output() {
    return concat(child.output(), written);
  }

  /** The job finds its columns by position, so the optimiser must not drop any. */
  @Override
  public AttributeSet references() {
    return child.outputSet();
  }

  @Override
  public AttributeSet producedAttributes() {
    return AttributeSet.apply(
        AppendedColumns.seq(List.<Expression>copyOf(CollectionConverters.asJava(written))));
  }

  @Override
  public Seq<LogicalPlan> children() {
    return seq(List.of(child));
  }

  @Override
  public LogicalPlan withNewChildrenInternal(IndexedSeq<LogicalPlan> children) {
    return new AppendedColumns(job, written, children.head());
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
    return other instanceof AppendedColumns;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof AppendedColumns that && parts().equals(that.parts());
  }

  @Override
  public int hashCode() {
    return parts().hashCode();
  }
}
