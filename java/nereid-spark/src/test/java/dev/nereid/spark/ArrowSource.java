package dev.nereid.spark;

import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Set;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.catalog.Column;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.catalog.TableProvider;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.apache.spark.sql.vectorized.ArrowColumnVector;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** A connector that gives Arrow batches of numbers and names. Every third row is null. */
public final class ArrowSource implements TableProvider {
  static final int BATCHES = 7;
  static final int ROWS = 100;

  private static final StructType SCHEMA = StructType.fromDDL("x bigint, name string");

  @Override
  public StructType inferSchema(CaseInsensitiveStringMap options) {
    return SCHEMA;
  }

  @Override
  public Table getTable(StructType schema, Transform[] parts, Map<String, String> properties) {
    return new Numbers();
  }

  private record Numbers() implements SupportsRead {
    @Override
    public String name() {
      return "numbers";
    }

    @Override
    public Column[] columns() {
      return new Column[] {
        Column.create("x", DataTypes.LongType), Column.create("name", DataTypes.StringType)
      };
    }

    @Override
    public Set<TableCapability> capabilities() {
      return Set.of(TableCapability.BATCH_READ);
    }

    @Override
    public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
      return Whole::new;
    }
  }

  private record Whole() implements Scan, Batch, InputPartition, PartitionReaderFactory {
    @Override
    public StructType readSchema() {
      return SCHEMA;
    }

    @Override
    public Batch toBatch() {
      return this;
    }

    @Override
    public InputPartition[] planInputPartitions() {
      return new InputPartition[] {this};
    }

    @Override
    public PartitionReaderFactory createReaderFactory() {
      return this;
    }

    @Override
    public boolean supportColumnarReads(InputPartition partition) {
      return true;
    }

    @Override
    public PartitionReader<InternalRow> createReader(InputPartition partition) {
      throw new UnsupportedOperationException("the source has only columns");
    }

    @Override
    public PartitionReader<ColumnarBatch> createColumnarReader(InputPartition partition) {
      return new Reader();
    }
  }

  /** Each batch frees the memory of the one before. */
  private static final class Reader implements PartitionReader<ColumnarBatch> {
    private final RootAllocator allocator = new RootAllocator();
    private final BigIntVector numbers = new BigIntVector("x", allocator);
    private final VarCharVector names = new VarCharVector("name", allocator);
    private long row;

    @Override
    public boolean next() {
      numbers.allocateNew();
      names.allocateNew();
      for (int i = 0; i < ROWS; i++, row++) {
        if (row % 3 != 0) {
          numbers.setSafe(i, row);
          names.setSafe(i, ("é" + row).getBytes(StandardCharsets.UTF_8));
        }
      }
      numbers.setValueCount(ROWS);
      names.setValueCount(ROWS);
      return row <= BATCHES * ROWS;
    }

    @Override
    public ColumnarBatch get() {
      ColumnVector[] columns = {new ArrowColumnVector(numbers), new ArrowColumnVector(names)};
      return new ColumnarBatch(columns, ROWS);
    }

    @Override
    public void close() {
      numbers.close();
      names.close();
      allocator.close();
    }
  }
}
