package dev.nereid.suite;

import static dev.nereid.Triton.dot;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.zeros;
import static dev.nereid.suite.Faults.assertFault;
import static dev.nereid.suite.Faults.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.Atomics;
import dev.nereid.BFloat16;
import dev.nereid.Body;
import dev.nereid.Buffer;
import dev.nereid.CallTuner;
import dev.nereid.Candidate;
import dev.nereid.Cell;
import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.Float16;
import dev.nereid.Float8E4M3;
import dev.nereid.Graph;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.LaunchException;
import dev.nereid.NpyArray;
import dev.nereid.Queue;
import dev.nereid.Snapshot;
import dev.nereid.Tensor;
import dev.nereid.TiledView;
import dev.nereid.View;
import dev.nereid.junit.OnDevices;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.io.TempDir;

/** Shaped arrays: their views and copies, in bodies of {@code forEach} and in tile kernels. */
class DeviceArrayTest {
  /** Returns an array in which each element is its own row-major position. */
  private static DeviceArray numbered(Device device, int... shape) {
    int count = Arrays.stream(shape).reduce(1, (a, b) -> a * b);
    return DeviceArray.of(device.upload(IntStream.range(0, count).toArray()), shape);
  }

  private static int[] ints(DeviceArray array) {
    int[] host = new int[(int) array.length()];
    array.copyTo(host);
    return host;
  }

  /** Reads the elements one by one, so that no kernel takes part. */
  private static int[] oneByOne(DeviceArray array) {
    int[] host = new int[(int) array.length()];
    int[] index = new int[array.rank()];
    for (int i = 0; i < host.length; i++) {
      for (int axis = index.length - 1, rest = i; axis >= 0; rest /= array.size(axis--)) {
        index[axis] = rest % array.size(axis);
      }
      host[i] = array.getInt(index);
    }
    return host;
  }

  private static void assertHolds(DeviceArray array, int... expected) {
    assertArrayEquals(expected, ints(array), array.toString());
  }

  @OnDevices
  void viewsShareTheElements(Device device) {
    DeviceArray a = numbered(device, 3, 4);
    assertHolds(a.slice(1, 1, 2), 1, 2, 5, 6, 9, 10);
    assertHolds(a.select(-1, 2), 2, 6, 10);
    assertHolds(a.select(0, 1).select(0, 3), 7);
    assertHolds(a.slice(0, 1, 2).transposed(), 4, 8, 5, 9, 6, 10, 7, 11);
    assertHolds(a.reshape(2, 6).select(0, 1), 6, 7, 8, 9, 10, 11);
    assertHolds(a.transposed().reshape(2, 2, 3).select(1, 1), 1, 5, 9, 3, 7, 11);
    assertHolds(a.slice(0, 3, 0).slice(1, 4, 0).reshape(5, 0));
    assertEquals(7L << 32 | 6, a.slice(1, 2, 2).as(long.class).getLong(1, 0));
    assertEquals(9, a.as(byte.class).getByte(2, 4));
    a.transposed().as(float.class).setFloat(3, 0, 1f);
    assertEquals(Float.floatToIntBits(1f), a.getInt(0, 3));
    a.select(1, 0).copyFrom(new int[] {-1, -2, -3});
    assertHolds(a.slice(1, 0, 2), -1, 1, -2, 5, -3, 9);
    assertEquals("int[3 x 4]", a.toString());
    assertEquals("int[4 x 3] with strides [1, 4]", a.transposed().toString());
  }

  @OnDevices("cpu")
  void aReshapeKeepsTheOrderOrIsRefused(Device device) {
    var random = new SplittableRandom(1);
    DeviceArray whole = numbered(device, 2, 6, 1, 4);
    int accepted = 0;
    for (int trial = 0; trial < 300; trial++) {
      DeviceArray view = whole.transposed(random.nextInt(4), random.nextInt(4));
      int axis = random.nextInt(4);
      view = view.slice(axis, 0, 1 + random.nextInt(view.size(axis)));
      int[] shape = {1, 1, 1, 1};
      for (int rest = (int) view.length(), factor = 2; rest > 1; ) {
        if (rest % factor == 0) {
          shape[random.nextInt(4)] *= factor;
          rest /= factor;
        } else {
          factor++;
        }
      }
      try {
        assertArrayEquals(oneByOne(view), oneByOne(view.reshape(shape)), view.toString());
        accepted++;
      } catch (LaunchException e) {
        assertTrue(e.getMessage().contains("copy it into a new array"), e.getMessage());
        assertTrue(view.toString().contains("strides"), view.toString());
      }
    }
    assertTrue(accepted > 50 && accepted < 300, "accepted " + accepted);
  }

  @OnDevices
  void refusesWhatDoesNotFit(Device device) {
    DeviceArray a = numbered(device, 3, 4);
    assertFault(() -> DeviceArray.of(a.buffer(), 5, 2), "[5 x 2]", "12 int");
    assertFault(() -> device.allocateArray(int.class, -1, -1), "[-1, -1]");
    assertFault(() -> device.allocateArray(int.class, 1 << 30, 1 << 30, 16), "shape");
    assertFault(() -> a.size(2), "no axis 2");
    assertFault(() -> a.getInt(0, 4), "index 4", "axis 1");
    assertFault(() -> a.getInt(0), "2 indices");
    assertFault(() -> a.slice(1, 2, 3), "out of bounds");
    assertFault(() -> a.reshape(5), "[5]");
    assertFault(() -> a.transposed().reshape(12), "copy it");
    assertFault(() -> a.transposed().as(byte.class), "contiguous");
    assertFault(() -> a.slice(1, 1, 2).as(long.class), "aligned");
    assertFault(() -> a.fill(0.5), "Double 0.5", "type int");
    assertFault(() -> a.as(byte.class).fill(200), "Integer 200");
    assertFault(() -> device.copy(a, a.transposed()), "int[3 x 4]", "int[4 x 3]");
    assertFault(() -> a.copyFrom(a), "Device.copy");
    DeviceArray row = a.select(0, 0);
    a.transposed().close();
    assertEquals(1, row.getInt(1));
    a.close();
    assertFault(() -> row.getInt(1), "closed");
  }

  @OnDevices
  void fillsOnlyTheView(Device device) {
    DeviceArray a = numbered(device, 3, 4);
    a.slice(1, 1, 2).fill(-7);
    assertHolds(a, 0, -7, -7, 3, 4, -7, -7, 7, 8, -7, -7, 11);
    DeviceArray halves = device.allocateArray(Float16.class, 1500);
    halves.fill(Float16.valueOf(-1.5f));
    short[] bits = new short[1500];
    halves.copyTo(bits);
    assertTrue(IntStream.range(0, 1500).allMatch(i -> Float.float16ToFloat(bits[i]) == -1.5f));
    DeviceArray one = device.allocateArray(double.class);
    one.fill(-3);
    assertEquals(-3, one.getDouble());
    DeviceArray flags = device.allocateArray(boolean.class, 3);
    flags.slice(0, 1, 1).fill(true);
    boolean[] host = new boolean[3];
    flags.copyTo(host);
    assertArrayEquals(new boolean[] {false, true, false}, host);
  }

  @OnDevices
  void copiesBetweenAnyLayouts(Device device) {
    DeviceArray square = numbered(device, 40, 40);
    device.copy(square.transposed(), square);
    assertHolds(square, IntStream.range(0, 1600).map(i -> i % 40 * 40 + i / 40).toArray());
    DeviceArray wide = numbered(device, 5, 301).slice(1, 1, 300);
    assertHolds(wide, IntStream.range(0, 1500).map(i -> i + i / 300 + 1).toArray());
    DeviceArray deep = numbered(device, 2, 3, 2, 3, 2, 2).transposed(0, 5).transposed(1, 4);
    assertArrayEquals(oneByOne(deep.transposed(2, 3)), ints(deep.transposed(2, 3)));
  }

  /** Aligned rows select wide accesses, which ragged ones do not. */
  @OnDevices(types = {byte.class, Float16.class, float.class, double.class})
  void copiesAndFillsAlignedBlocks(Device device, Class<?> type) {
    DeviceArray from = numbered(device, 8, 384);
    DeviceArray to = device.allocateArray(int.class, 8, 384);
    device.copy(from.slice(1, 32, 320).as(type), to.slice(1, 0, 320).as(type));
    to.slice(1, 64, 32).as(long.class).fill(-1);
    to.slice(0, 8, 0).as(type).as(byte.class).fill(1);
    int[] expected = new int[8 * 384];
    Arrays.setAll(expected, i -> i % 384 / 32 == 2 ? -1 : i % 384 < 320 ? i + 32 : 0);
    assertHolds(to, expected);
    DeviceArray flat = to.as(type);
    device.copy(from.as(type), flat);
    assertHolds(to, ints(from));
  }

  @OnDevices
  void aGraphRecordsFillsAndCopies(Device device) {
    DeviceArray a = numbered(device, 5);
    try (Queue queue = device.newQueue();
        Graph shift =
            queue.capture(
                () -> {
                  queue.copy(a.slice(0, 0, 4), a.slice(0, 1, 4));
                  queue.fill(a.slice(0, 0, 1), 9);
                })) {
      assertHolds(a, 0, 1, 2, 3, 4);
      shift.launch();
      shift.launch();
      assertHolds(a, 9, 9, 0, 1, 2);
    }
  }

  private static void count(Device device, DeviceArray array) {
    device.forEach(
        array.size(0),
        i -> {
          if (array.rank() == 1) {
            array.setInt(i, array.size(-1));
          } else {
            array.setInt(i, 0, (int) array.length());
          }
        });
  }

  @OnDevices
  void aBodyReadsAndWritesThroughViews(Device device) {
    DeviceArray from = numbered(device, 3, 2).transposed();
    DeviceArray to = numbered(device, 2, 3);
    device.forEach(2, 3, (r, c) -> to.setInt(r, c, to.getInt(r, c) + 10 * from.getInt(r, c)));
    assertHolds(to, 0, 21, 42, 13, 34, 55);
    DeviceArray deep = device.allocateArray(double.class, 2, 1, 1, 1, 3);
    device.forEach(
        2,
        r -> {
          for (int c = 0; c < deep.size(4); c++) {
            deep.setDouble(new int[] {r, 0, 0, 0, c}, from.getInt(r, c) / 2.0);
          }
        });
    assertEquals(2.5, deep.getDouble(1, 0, 0, 0, 2));
    device.forEach(50, i -> Atomics.add(to.buffer(), to.offset(1, i % 2), 1));
    assertHolds(to, 0, 21, 42, 38, 59, 55);
    count(device, to.select(0, 1));
    count(device, to);
    assertHolds(to, 6, 21, 42, 6, 3, 3);
  }

  @OnCompilers
  void aGraphRecordsABody(Device device) {
    DeviceArray a = numbered(device, 2, 2);
    try (Graph twice =
        device.capture(() -> device.forEach(2, 2, (r, c) -> a.setInt(r, c, 2 * a.getInt(r, c))))) {
      twice.launch();
      twice.launch();
    }
    assertHolds(a, 0, 4, 8, 12);
  }

  private static void run(Device device, int n, Body body) {
    device.forEach(n, body);
    device.synchronize();
  }

  @OnDevices
  void aBodyChecksEachIndexAgainstItsAxis(Device device) {
    DeviceArray a = numbered(device, 3, 4);
    String file = "DeviceArrayTest.java:";
    assertFault(() -> run(device, 5, i -> a.setInt(0, i, 0)), "out of bounds", file, "element 4");
    assertFault(() -> run(device, 2, i -> a.getInt(1, i - 1)), "out of bounds", "element 0");
    assertEquals(4, a.getInt(1, 0));
    assertFault(() -> run(device, 1, i -> a.setFloat(0, i, 1)), "float");
    assertRefused(() -> run(device, 1, i -> a.setInt(i, 0)), "rank 2", file);
    assertRefused(() -> run(device, 1, i -> a.select(0, i).setInt(0, 0)), "before forEach");
  }

  @OnDevices
  void racesAreSeenThroughViews(Device device) {
    DeviceArray a = numbered(device, 40, 40);
    DeviceArray turned = a.transposed();
    DeviceArray top = a.slice(0, 0, 20);
    DeviceArray lower = a.slice(0, 7, 20);
    DeviceArray bytes = a.as(byte.class);
    assertRefused(() -> run(device, 9, i -> a.setInt(0, 0, a.getInt(0, 0) + i)), "race", "atomic");
    assertRefused(() -> run(device, 9, i -> a.setInt(0, i + 1, a.getInt(0, i))), "race");
    assertRefused(
        () -> run(device, 9, i -> a.setInt(0, a.getInt(1, i), a.getInt(0, a.getInt(1, i)) + 1)),
        "race");
    assertRefused(
        () -> device.forEach(40, 40, (r, c) -> a.setInt(r, c, turned.getInt(r, c))), "race");
    assertRefused(
        () -> device.forEach(20, 40, (r, c) -> top.setInt(r, c, lower.getInt(r, c))), "race");
    assertRefused(() -> run(device, 9, i -> a.setInt(0, i, bytes.getByte(0, 4 * i + 5))), "race");

    // These share a buffer, but no element reads what another writes.
    run(device, 9, i -> a.setInt(0, i, bytes.getByte(0, 4 * i) + 1));
    assertEquals(9, a.getInt(0, 8));
    DeviceArray left = a.slice(1, 0, 20);
    DeviceArray right = a.slice(1, 20, 20);
    device.forEach(40, 20, (r, c) -> left.setInt(r, c, right.getInt(r, c)));
    assertEquals(1599, a.getInt(39, 19));
  }

  /** Multiplies by the transpose of the second array. */
  @CodeReflection
  static void matmul(DeviceArray a, DeviceArray b, DeviceArray c, @Constant int tile) {
    TiledView left = a.tiled(tile, tile);
    TiledView right = b.transposed().tiled(tile, tile);
    Tensor total = zeros(float.class, tile, tile);
    for (int step = 0; step < left.tiles(1); step++) {
      total = dot(left.load(programId(0), step), right.load(step, programId(1)), total);
    }
    c.tiled(tile, tile).store(total, programId(0), programId(1));
  }

  @CodeReflection
  static void batched(DeviceArray a, DeviceArray b, DeviceArray c, @Constant int tile) {
    int batch = programId(2);
    matmul(a.select(0, batch), b.select(0, batch), c.select(0, batch), tile);
  }

  private static DeviceArray halves(Device device, float[] values, int... shape) {
    return DeviceArray.of(device.upload(View.of(Float16.toBits(values), Float16.class)), shape);
  }

  @OnDevices
  void aTileKernelTakesAnArrayAsOneParameter(Device device) {
    int m = 70;
    int k = 80;
    var random = new SplittableRandom(2);
    float[] x = new float[2 * m * k];
    float[] y = new float[2 * k * k];
    IntStream.range(0, x.length).forEach(i -> x[i] = random.nextInt(-4, 5));
    IntStream.range(0, y.length).forEach(i -> y[i] = random.nextInt(-4, 5));
    DeviceArray a = halves(device, x, 2, m, k);
    DeviceArray b = halves(device, y, 2, k, k).transposed().slice(1, 8, 40);
    DeviceArray c = device.allocateArray(float.class, 2, m, 40);
    device.launch(Grid.of(2, 1, 2), () -> batched(a, b, c, 64));
    float[] expected = new float[2 * m * 40];
    for (int i = 0; i < expected.length; i++) {
      for (int step = 0; step < k; step++) {
        expected[i] += x[i / 40 * k + step] * y[(i / 40 / m * k + step) * k + 8 + i % 40];
      }
    }
    float[] actual = new float[expected.length];
    c.copyTo(actual);
    assertArrayEquals(expected, actual);
  }

  record Rows(DeviceArray array, int value) {}

  @CodeReflection
  static void setRows(Rows rows) {
    rows.array().select(0, programId(0)).tiled(4).store(rows.value(), 0);
  }

  @OnDevices
  void aTileKernelStaysInsideItsView(Device device) {
    DeviceArray a = numbered(device, 3, 3);
    Kernel kernel = Kernel.of(DeviceArrayTest.class, "setRows");
    var rows = new Rows(a.transposed().slice(0, 0, 2).slice(1, 0, 2), -1);
    device.launch(kernel, Grid.of(2), rows);
    assertHolds(a, -1, -1, 2, -1, -1, 5, 6, 7, 8);
    assertFault(
        () -> {
          device.launch(kernel, Grid.of(3), rows);
          device.synchronize();
        },
        "out of bounds",
        "DeviceArrayTest.java:");
    assertEquals(2, a.getInt(0, 2));
    assertFault(
        () -> device.launch(kernel, Grid.of(1), new Rows(a.reshape(1, 1, 1, 3, 3), 0)), "4 axes");
  }

  @CodeReflection
  static void twice(DeviceArray x, @Constant int tile) {
    x.tiled(tile).store(x.tiled(tile).load(programId(0)).mul(2), programId(0));
  }

  @OnDevices({"cuda", "cpu", "interpreter"})
  void aTunerLeavesOneLaunchInTheArray(Device device) {
    DeviceArray a = numbered(device, 3, 2);
    CallTuner.of(Candidate.of(2), Candidate.of(4))
        .keyedBy(0)
        .launch(device, c -> Grid.covering(3, c.intAt(0)), () -> twice(a.select(1, 1), 0));
    assertHolds(a, 0, 2, 2, 6, 4, 10);
  }

  @OnDevices("sim:sm_90a")
  void aProductOfArraysLoadsWithTma(Device device) {
    DeviceArray a = device.allocateArray(Float16.class, 2, 256, 256);
    DeviceArray c = device.allocateArray(float.class, 2, 256, 256);
    DeviceArray one = a.select(0, 1);
    for (String report :
        new String[] {
          device.emit(Kernel.Stage.REPORT, () -> matmul(one, one, c.select(0, 0), 64)),
          device.emit(Kernel.Stage.REPORT, () -> matmul(one, one.transposed(), c.select(0, 0), 64)),
          device.emit(Kernel.Stage.REPORT, () -> batched(a, a, c, 64))
        }) {
      assertEquals(
          2,
          report.lines().filter(line -> line.matches(".*load: TMA(, multicast.*)?")).count(),
          report);
    }
  }

  @OnDevices
  void keepsItsShapeInANumpyFile(Device device, @TempDir Path folder) {
    Path file = folder.resolve("a.npy");
    NpyArray.write(file, numbered(device, 2, 3).transposed());
    DeviceArray read = NpyArray.read(file).upload(device);
    assertArrayEquals(new int[] {3, 2}, read.shape());
    assertHolds(read, 0, 3, 1, 4, 2, 5);
  }

  @OnDevices
  void aBodyUsesShortsAndBooleans(Device device) {
    DeviceArray numbers = DeviceArray.of(device.upload(new short[] {-300, 2, 3, -4}), 2, 2);
    DeviceArray signs = device.allocateArray(boolean.class, 2, 2);
    device.forEach(2, 2, (r, c) -> signs.setBoolean(c, r, numbers.getShort(r, c) < 0 | c > r));
    device.forEach(
        2, 2, (r, c) -> numbers.setShort(r, c, (short) (signs.getBoolean(r, c) ? -7 : 9)));
    short[] host = new short[4];
    numbers.copyTo(host);
    assertArrayEquals(new short[] {-7, 9, -7, -7}, host);
  }

  @OnDevices
  void aBodyWidensAndRoundsSmallFloats(Device device) {
    float[] values = {1.0004883f, -3.14159f, 1e-7f, 7e4f, -0f, 3.4e38f, Float.NaN, 0.0029f};
    float[] read = new float[values.length];
    int n = values.length;
    for (Class<?> type : List.of(Float16.class, BFloat16.class)) {
      DeviceArray small = device.allocateArray(type, n);
      device.forEach(n, i -> small.setFloat(i, values[i]));
      device.forEach(n, i -> read[i] = small.getFloat(i));
      assertArrayEquals(
          type == Float16.class
              ? Float16.toFloats(Float16.toBits(values))
              : BFloat16.toFloats(BFloat16.toBits(values)),
          read);
    }
    DeviceArray tiny = device.allocateArray(Float8E4M3.class, n);
    device.forEach(n, i -> tiny.setByte(i, Float8E4M3.valueOf(values[i]).bits()));
    device.forEach(n, i -> read[i] = tiny.getFloat(i));
    assertArrayEquals(Float8E4M3.toFloats(Float8E4M3.toBits(values)), read);
    assertRefused(() -> device.forEach(n, i -> tiny.setFloat(i, 1)), "setByte");
  }

  @OnDevices
  void aCellIsUpdatedAtomically(Device device) {
    DeviceArray table = device.allocateArray(int.class, 3, 2);
    DeviceArray turned = table.transposed();
    Buffer peak = device.allocate(double.class, 1);
    Cell highest = peak.at(0);
    device.forEach(
        40,
        i -> {
          turned.at(i % 2, 0).add(1);
          turned.at(0, 1).max(i);
          table.at(1, 1).or(1 << i % 4);
          if (table.at(2, 0).compareAndExchange(0, 5) == 0) {
            table.at(2, 1).add(1);
          }
          highest.max(i / 2.0);
        });
    assertHolds(table, 20, 20, 39, 15, 5, 1);
    assertEquals(19.5, peak.getDouble(0));
    assertFault(() -> run(device, 1, i -> table.at(0, 2).add(1)), "out of bounds");
  }

  @OnDevices
  void writesAndSnapshotsKeepTheirPlacesInAQueue(Device device) {
    DeviceArray table = device.allocateArray(int.class, 2, 2);
    int[] host = {1, 2, 3, 4};
    try (Queue queue = device.newQueue()) {
      queue.fill(table, 7);
      queue.write(table.transposed(), host);
      host[0] = -1;
      try (Snapshot before = queue.read(table)) {
        queue.fill(table, 9);
        before.copyTo(host);
      }
      assertArrayEquals(new int[] {1, 3, 2, 4}, host);
      assertHolds(table, 9, 9, 9, 9);
      assertFault(() -> queue.write(table, new int[3]), "2 x 2");

      queue.launch(Grid.of(3), () -> setRows(new Rows(table, 2)));
      try (Snapshot spoilt = queue.read(table)) {
        assertFault(() -> spoilt.copyTo(host), "out of bounds");
      }
    }
  }

  @OnDevices
  void oneElementIsReadAsACopyIs(Device device) {
    DeviceArray table = numbered(device, 2, 2);
    DeviceArray row = table.select(0, 1);
    assertEquals(3, row.getInt(1));
    assertFault(() -> row.getFloat(0), "as float");
    assertFault(() -> row.buffer().getInt(2), "out of bounds");
    try (Queue queue = device.newQueue()) {
      queue.launch(Grid.of(3), () -> setRows(new Rows(table, 2)));
      assertFault(() -> row.getInt(1), "out of bounds");
    }
    table.close();
    assertFault(() -> row.setInt(1, 0), "closed");
  }
}
