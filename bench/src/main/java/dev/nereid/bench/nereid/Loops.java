package dev.nereid.bench.nereid;

import dev.nereid.Atomics;
import dev.nereid.Buffer;
import dev.nereid.RandomStream;
import dev.nereid.bench.protocol.Problem;
import java.util.Arrays;
import java.util.SplittableRandom;

/** The loops of the rows for {@code forEach}. peers/each_kernels.py has their twins in CUDA C. */
final class Loops {
  private static final int CHEAP_SAMPLE = 1 << 18;
  private static final int DEAR_SAMPLE = 1 << 9;
  private static final double RATE = 0.02;
  private static final double VOLATILITY = 0.3;
  private static final float SOFTENING = 1e-3f;

  private final SplittableRandom random = new SplittableRandom(0);

  private Loops() {}

  static Loop of(Problem problem) {
    var loops = new Loops();
    int n = problem.size("N");
    return switch (problem.task()) {
      case "each-saxpy" -> loops.saxpy(n);
      case "each-black-scholes" -> loops.blackScholes(n);
      case "each-monte-carlo" -> monteCarlo(n, problem.size("steps"));
      case "each-mandelbrot" -> mandelbrot(n, problem.size("limit"));
      case "each-n-body" -> loops.nBody(n);
      case "each-stencil" -> loops.stencil(n);
      case "each-blur" -> loops.blur(problem.size("rows"), n);
      case "each-spmv" -> loops.spmv(n);
      case "each-histogram" -> loops.histogram(n, problem.size("bins"));
      default -> throw new IllegalArgumentException("unknown task " + problem.task());
    };
  }

  private Loop saxpy(int n) {
    float a = 1.5f;
    float[] x = floats(n);
    float[] y = floats(n);
    return new Loop(
        y,
        CHEAP_SAMPLE,
        runner -> runner.forEach(n, i -> y[i] = a * x[i] + y[i]),
        (device, upload) -> {
          Buffer xs = upload.apply(x);
          Buffer ys = upload.apply(y);
          return () -> device.forEach(n, i -> ys.setFloat(i, a * xs.getFloat(i) + ys.getFloat(i)));
        });
  }

  private Loop blackScholes(int n) {
    double[] spot = doubles(n, 50, 150);
    double[] strike = doubles(n, 50, 150);
    double[] years = doubles(n, 0.1, 5);
    double[] price = unwritten(n);
    return new Loop(
        price,
        CHEAP_SAMPLE,
        runner -> runner.forEach(n, i -> price[i] = call(spot[i], strike[i], years[i])),
        (device, upload) -> {
          Buffer s = upload.apply(spot);
          Buffer k = upload.apply(strike);
          Buffer t = upload.apply(years);
          Buffer out = upload.apply(price);
          return () ->
              device.forEach(
                  n, i -> out.setDouble(i, call(s.getDouble(i), k.getDouble(i), t.getDouble(i))));
        });
  }

  private static double call(double spot, double strike, double years) {
    double spread = VOLATILITY * Math.sqrt(years);
    double d = (Math.log(spot / strike) + RATE * years) / spread + spread / 2;
    return spot * normalCdf(d) - strike * Math.exp(-RATE * years) * normalCdf(d - spread);
  }

  /**
   * Abramowitz and Stegun's 26.2.17. {@code SpecialFunctions.normalCdf} would flatter Nereid, since
   * the JVM computes it in a much slower way than a device does.
   */
  private static double normalCdf(double x) {
    double t = 1 / (1 + 0.2316419 * Math.abs(x));
    double series =
        0.31938153 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429)));
    double tail = 0.3989422804014327 * Math.exp(-0.5 * x * x) * t * series;
    return x < 0 ? tail : 1 - tail;
  }

  private static Loop monteCarlo(int n, int steps) {
    double drift = (RATE - VOLATILITY * VOLATILITY / 2) / steps;
    double shock = VOLATILITY / Math.sqrt(steps);
    double[] payoff = unwritten(n);
    return new Loop(
        payoff,
        DEAR_SAMPLE,
        runner -> runner.forEach(n, i -> payoff[i] = asianCall(i, steps, drift, shock)),
        (device, upload) -> {
          Buffer out = upload.apply(payoff);
          return () -> device.forEach(n, i -> out.setDouble(i, asianCall(i, steps, drift, shock)));
        });
  }

  private static double asianCall(int path, int steps, double drift, double shock) {
    var stream = new RandomStream(42, path);
    double price = 100;
    double total = 0;
    for (int step = 0; step < steps; step++) {
      price *= Math.exp(drift + shock * stream.nextGaussianFloat());
      total += price;
    }
    return Math.max(total / steps - 100, 0);
  }

  private static Loop mandelbrot(int n, int limit) {
    double step = 3.0 / n;
    int[] turns = new int[n * n];
    Arrays.fill(turns, -1);
    return new Loop(
        turns,
        CHEAP_SAMPLE / 16,
        runner -> runner.forEach(n, n, (r, c) -> turns[r * n + c] = escape(r, c, step, limit)),
        (device, upload) -> {
          Buffer out = upload.apply(turns);
          return () ->
              device.forEach(n, n, (r, c) -> out.setInt(r * n + c, escape(r, c, step, limit)));
        });
  }

  private static int escape(int row, int column, double step, int limit) {
    double re = column * step - 2;
    double im = row * step - 1.5;
    double x = 0;
    double y = 0;
    int turn = 0;
    while (turn < limit && x * x + y * y <= 4) {
      double next = x * x - y * y + re;
      y = 2 * x * y + im;
      x = next;
      turn++;
    }
    return turn;
  }

  private Loop nBody(int n) {
    float[] x = floats(n);
    float[] y = floats(n);
    float[] z = floats(n);
    float[] mass = floats(n);
    float[] pull = new float[3 * n];
    Arrays.fill(pull, Float.NaN);
    return new Loop(
        pull,
        DEAR_SAMPLE,
        runner -> runner.forEach(n, i -> attract(i, n, x, y, z, mass, pull)),
        (device, upload) -> {
          Buffer xs = upload.apply(x);
          Buffer ys = upload.apply(y);
          Buffer zs = upload.apply(z);
          Buffer masses = upload.apply(mass);
          Buffer out = upload.apply(pull);
          return () -> device.forEach(n, i -> attract(i, n, xs, ys, zs, masses, out));
        });
  }

  private static void attract(
      int i, int n, float[] x, float[] y, float[] z, float[] mass, float[] pull) {
    float xi = x[i];
    float yi = y[i];
    float zi = z[i];
    float ax = 0;
    float ay = 0;
    float az = 0;
    for (int j = 0; j < n; j++) {
      float dx = x[j] - xi;
      float dy = y[j] - yi;
      float dz = z[j] - zi;
      float scale = inverseCube(dx, dy, dz) * mass[j];
      ax += dx * scale;
      ay += dy * scale;
      az += dz * scale;
    }
    pull[i] = ax;
    pull[n + i] = ay;
    pull[2 * n + i] = az;
  }

  private static void attract(
      int i, int n, Buffer x, Buffer y, Buffer z, Buffer mass, Buffer pull) {
    float xi = x.getFloat(i);
    float yi = y.getFloat(i);
    float zi = z.getFloat(i);
    float ax = 0;
    float ay = 0;
    float az = 0;
    for (int j = 0; j < n; j++) {
      float dx = x.getFloat(j) - xi;
      float dy = y.getFloat(j) - yi;
      float dz = z.getFloat(j) - zi;
      float scale = inverseCube(dx, dy, dz) * mass.getFloat(j);
      ax += dx * scale;
      ay += dy * scale;
      az += dz * scale;
    }
    pull.setFloat(i, ax);
    pull.setFloat(n + i, ay);
    pull.setFloat(2 * n + i, az);
  }

  private static float inverseCube(float dx, float dy, float dz) {
    float inverse = 1 / (float) Math.sqrt(dx * dx + dy * dy + dz * dz + SOFTENING);
    return inverse * inverse * inverse;
  }

  private Loop stencil(int n) {
    double[] u = doubles(n * n, 0, 1);
    double[] v = unwritten(n * n);
    return new Loop(
        v,
        CHEAP_SAMPLE,
        runner -> runner.forEach(n, n, (r, c) -> v[r * n + c] = relax(u, n, r, c)),
        (device, upload) -> {
          Buffer in = upload.apply(u);
          Buffer out = upload.apply(v);
          return () -> device.forEach(n, n, (r, c) -> out.setDouble(r * n + c, relax(in, n, r, c)));
        });
  }

  private static double relax(double[] u, int n, int r, int c) {
    int i = r * n + c;
    double up = r > 0 ? u[i - n] : 0;
    double down = r < n - 1 ? u[i + n] : 0;
    double left = c > 0 ? u[i - 1] : 0;
    double right = c < n - 1 ? u[i + 1] : 0;
    return 0.2 * (up + down + left + right + u[i]);
  }

  private static double relax(Buffer u, int n, int r, int c) {
    int i = r * n + c;
    double up = r > 0 ? u.getDouble(i - n) : 0;
    double down = r < n - 1 ? u.getDouble(i + n) : 0;
    double left = c > 0 ? u.getDouble(i - 1) : 0;
    double right = c < n - 1 ? u.getDouble(i + 1) : 0;
    return 0.2 * (up + down + left + right + u.getDouble(i));
  }

  private Loop blur(int rows, int n) {
    byte[] image = new byte[rows * n];
    random.nextBytes(image);
    byte[] soft = new byte[rows * n];
    return new Loop(
        soft,
        CHEAP_SAMPLE,
        runner -> runner.forEach(rows, n, (r, c) -> soft[r * n + c] = mean(image, rows, n, r, c)),
        (device, upload) -> {
          Buffer in = upload.apply(image);
          Buffer out = upload.apply(soft);
          return () ->
              device.forEach(rows, n, (r, c) -> out.setByte(r * n + c, mean(in, rows, n, r, c)));
        });
  }

  private static byte mean(byte[] image, int rows, int n, int r, int c) {
    int total = 0;
    for (int dy = -2; dy <= 2; dy++) {
      for (int dx = -2; dx <= 2; dx++) {
        total += image[within(r + dy, rows) * n + within(c + dx, n)] & 0xFF;
      }
    }
    return (byte) ((total + 12) / 25);
  }

  private static byte mean(Buffer image, int rows, int n, int r, int c) {
    int total = 0;
    for (int dy = -2; dy <= 2; dy++) {
      for (int dx = -2; dx <= 2; dx++) {
        total += image.getByte(within(r + dy, rows) * n + within(c + dx, n)) & 0xFF;
      }
    }
    return (byte) ((total + 12) / 25);
  }

  private static int within(int index, int size) {
    return Math.min(Math.max(index, 0), size - 1);
  }

  /** The matrix is in compressed rows, of 16 to 48 entries each. */
  private Loop spmv(int n) {
    int[] starts = new int[n + 1];
    for (int row = 0; row < n; row++) {
      starts[row + 1] = starts[row] + random.nextInt(16, 49);
    }
    int[] columns = ints(starts[n], n);
    double[] values = doubles(starts[n], -1, 1);
    double[] x = doubles(n, -1, 1);
    double[] y = unwritten(n);
    return new Loop(
        y,
        CHEAP_SAMPLE / 16,
        runner -> runner.forEach(n, row -> y[row] = dot(row, starts, columns, values, x)),
        (device, upload) -> {
          Buffer s = upload.apply(starts);
          Buffer c = upload.apply(columns);
          Buffer v = upload.apply(values);
          Buffer xs = upload.apply(x);
          Buffer out = upload.apply(y);
          return () -> device.forEach(n, row -> out.setDouble(row, dot(row, s, c, v, xs)));
        });
  }

  private static double dot(int row, int[] starts, int[] columns, double[] values, double[] x) {
    double sum = 0;
    for (int k = starts[row], end = starts[row + 1]; k < end; k++) {
      sum += values[k] * x[columns[k]];
    }
    return sum;
  }

  private static double dot(int row, Buffer starts, Buffer columns, Buffer values, Buffer x) {
    double sum = 0;
    for (int k = starts.getInt(row), end = starts.getInt(row + 1); k < end; k++) {
      sum += values.getDouble(k) * x.getDouble(columns.getInt(k));
    }
    return sum;
  }

  private Loop histogram(int n, int bins) {
    int[] keys = ints(n, bins);
    int[] counts = new int[bins];
    return new Loop(
        counts,
        n,
        runner -> runner.forEach(n, i -> Atomics.add(counts, keys[i], 1)),
        (device, upload) -> {
          Buffer in = upload.apply(keys);
          Buffer out = upload.apply(counts);
          return () -> device.forEach(n, i -> Atomics.add(out, in.getInt(i), 1));
        });
  }

  // No streams here: the JIT's profile of them is kept for the contender.

  private float[] floats(int n) {
    float[] array = new float[n];
    for (int i = 0; i < n; i++) {
      array[i] = random.nextFloat();
    }
    return array;
  }

  private double[] doubles(int n, double low, double high) {
    double[] array = new double[n];
    Arrays.setAll(array, _ -> random.nextDouble(low, high));
    return array;
  }

  private int[] ints(int n, int bound) {
    int[] array = new int[n];
    Arrays.setAll(array, _ -> random.nextInt(bound));
    return array;
  }

  private static double[] unwritten(int n) {
    double[] array = new double[n];
    Arrays.fill(array, Double.NaN);
    return array;
  }
}
