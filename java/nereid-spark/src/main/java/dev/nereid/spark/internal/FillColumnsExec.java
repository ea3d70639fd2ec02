package dev.nereid.spark.internal;

import static dev.nereid.spark.internal.AppendedColumns.seq;

import java.io.Serial;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.codegen.CodeGenerator;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.execution.CodegenSupport;
import org.apache.spark.sql.execution.RowToColumnConverter;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.WholeStageCodegenExec;
import org.apache.spark.sql.execution.vectorized.WritableColumnVector;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/**
 * Turns rows of primitives into batches of columns. Unlike Spark's {@code RowToColumnarExec}, it
 * joins the loop that Spark generates for the steps before it, which then makes no rows at all.
 */
public final class FillColumnsExec extends SparkPlan implements CodegenSupport {
  @Serial private static final long serialVersionUID = 1L;

  private final SparkPlan child;
  private transient CodegenSupport parent;

  /** The name of the generated code's {@link ColumnFiller}. */
  private transient String filler;

  public FillColumnsExec(SparkPlan child) {
    this.child = child;
  }

  static JavaRDD<ColumnarBatch> batchesOf(SparkPlan rows) {
    SparkPlan filling =
        rows instanceof WholeStageCodegenExec stage
            ? new WholeStageCodegenExec(new FillColumnsExec(stage.child()), stage.codegenStageId())
            : new FillColumnsExec(rows);
    return filling.execute().toJavaRDD().mapPartitions(FilledBatches::new);
  }

  /** For steps that have no generated code, or whose code Spark has failed to compile. */
  @Override
  public RDD<InternalRow> doExecute() {
    StructType schema = child.schema();
    return child.execute().toJavaRDD().mapPartitions(rows -> fill(schema, rows)).rdd();
  }

  private static Iterator<InternalRow> fill(StructType schema, Iterator<InternalRow> rows) {
    var converter = new RowToColumnConverter(schema);
    var filler = new ColumnFiller(schema);
    return new Iterator<>() {
      @Override
      public boolean hasNext() {
        return rows.hasNext();
      }

      @Override
      public InternalRow next() {
        do {
          converter.convert(rows.next(), filler.addRow());
        } while (rows.hasNext() && !filler.isComplete());
        return filler.take();
      }
    };
  }

  @Override
  public Seq<RDD<InternalRow>> inputRDDs() {
    return ((CodegenSupport) child).inputRDDs();
  }

  @Override
  public String doProduce(CodegenContext code) {
    String type = ColumnFiller.class.getName();
    String schema = code.addReferenceObj("schema", child.schema(), null);
    filler =
        code.addMutableState(
            type, "filler", name -> "%s = new %s(%s);".formatted(name, type, schema), true, true);
    return """
    %s
    if (%s.hasRows()) append(%<s.take());
    """
        .formatted(((CodegenSupport) child).produce(code, this), filler);
  }

  @Override
  public String doConsume(CodegenContext code, Seq<ExprCode> values, ExprCode row) {
    String vectors = code.freshName("vectors");
    var text = new StringBuilder();
    text.append("if (%s.isComplete()) append(%<s.take());\n".formatted(filler));
    text.append(
        "%s[] %s = %s.addRow();\n"
            .formatted(WritableColumnVector.class.getName(), vectors, filler));
    for (int i = 0; i < values.size(); i++) {
      ExprCode value = values.apply(i);
      String type = CodeGenerator.primitiveTypeName(child.output().apply(i).dataType());
      text.append(
          "if (%s) %s.appendNull(); else %<s.append%s(%s);\n"
              .formatted(value.isNull(), vectors + "[" + i + "]", type, value.value()));
    }
    return text.toString();
  }

  @Override
  public AttributeSet usedInputs() {
    return child.outputSet();
  }

  @Override
  public CodegenSupport parent() {
    return parent;
  }

  @Override
  public void parent_$eq(CodegenSupport consumer) {
    parent = consumer;
  }

  /** Only {@link FilledBatches} can read its rows. */
  @Override
  public Seq<Attribute> output() {
    return seq(List.of());
  }

  @Override
  public Seq<SparkPlan> children() {
    return seq(List.of(child));
  }

  @Override
  public SparkPlan withNewChildrenInternal(IndexedSeq<SparkPlan> children) {
    return new FillColumnsExec(children.head());
  }

  @Override
  public int productArity() {
    return 1;
  }

  @Override
  public Object productElement(int index) {
    return List.of(child).get(index);
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof FillColumnsExec;
  }
}
