"""The loops of dev.nereid.bench.nereid.Loops in CUDA C, with a thread for each element."""

PRELUDE = r"""
#define X ((int) (blockIdx.x * blockDim.x + threadIdx.x))
#define Y ((int) (blockIdx.y * blockDim.y + threadIdx.y))
#define KERNEL extern "C" __global__ void
#define IN(type) const type* __restrict__
"""

SOURCES = {
    "saxpy": r"""
KERNEL saxpy(float* y, IN(float) x, float a, int n) {
  int i = X;
  if (i < n) y[i] = a * x[i] + y[i];
}
""",
    "black_scholes": r"""
__device__ double normal_cdf(double x) {
  double t = 1 / (1 + 0.2316419 * fabs(x));
  double series =
      0.31938153 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429)));
  double tail = 0.3989422804014327 * exp(-0.5 * x * x) * t * series;
  return x < 0 ? tail : 1 - tail;
}

KERNEL black_scholes(double* price, IN(double) spot, IN(double) strike, IN(double) years, int n) {
  int i = X;
  if (i >= n) return;
  double s = spot[i], k = strike[i], t = years[i], spread = 0.3 * sqrt(t);
  double d = (log(s / k) + 0.02 * t) / spread + spread / 2;
  price[i] = s * normal_cdf(d) - k * exp(-0.02 * t) * normal_cdf(d - spread);
}
""",
    "monte_carlo": r"""
// As RandomStream.nextGaussianFloat, which computes in double.
__device__ float gaussian(unsigned first, unsigned second) {
  double radius = (first >> 8) * (1.0f / 16777216), angle = (second >> 8) * (1.0f / 16777216);
  return (float) (sqrt(-2 * log(1 - radius)) * cos(6.283185307179586 * angle));
}

KERNEL monte_carlo(double* payoff, double drift, double shock, int steps, int n) {
  int i = X;
  if (i >= n) return;
  double price = 100, total = 0;
  for (int step = 0; step < steps; step += 2) {
    unsigned a = i, b = 0, c = step / 2, d = 0, key0 = 42, key1 = 0;
#pragma unroll
    for (int turn = 0; turn < 10; turn++) {
      unsigned long long first = a * 0xD2511F53ull, second = c * 0xCD9E8D57ull;
      a = (unsigned) (second >> 32) ^ b ^ key0;
      b = (unsigned) second;
      c = (unsigned) (first >> 32) ^ d ^ key1;
      d = (unsigned) first;
      key0 += 0x9E3779B9u;
      key1 += 0xBB67AE85u;
    }
    price *= exp(drift + shock * gaussian(a, b));
    total += price;
    if (step + 1 < steps) {
      price *= exp(drift + shock * gaussian(c, d));
      total += price;
    }
  }
  payoff[i] = fmax(total / steps - 100, 0.0);
}
""",
    "mandelbrot": r"""
KERNEL mandelbrot(int* turns, double step, int limit, int n) {
  int r = Y, c = X;
  if (r >= n || c >= n) return;
  double re = c * step - 2, im = r * step - 1.5, x = 0, y = 0;
  int turn = 0;
  while (turn < limit && x * x + y * y <= 4) {
    double next = x * x - y * y + re;
    y = 2 * x * y + im;
    x = next;
    turn++;
  }
  turns[r * n + c] = turn;
}
""",
    "n_body": r"""
KERNEL n_body(float* pull, IN(float) x, IN(float) y, IN(float) z, IN(float) mass, int n) {
  int i = X;
  if (i >= n) return;
  float xi = x[i], yi = y[i], zi = z[i], ax = 0, ay = 0, az = 0;
  for (int j = 0; j < n; j++) {
    float dx = x[j] - xi, dy = y[j] - yi, dz = z[j] - zi;
    float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + 1e-3f);
    float scale = inverse * inverse * inverse * mass[j];
    ax += dx * scale;
    ay += dy * scale;
    az += dz * scale;
  }
  pull[i] = ax;
  pull[n + i] = ay;
  pull[2 * n + i] = az;
}
""",
    "stencil": r"""
KERNEL stencil(double* v, IN(double) u, int n) {
  int r = Y, c = X, i = r * n + c;
  if (r >= n || c >= n) return;
  double up = r > 0 ? u[i - n] : 0, down = r < n - 1 ? u[i + n] : 0;
  double left = c > 0 ? u[i - 1] : 0, right = c < n - 1 ? u[i + 1] : 0;
  v[i] = 0.2 * (up + down + left + right + u[i]);
}
""",
    "blur": r"""
KERNEL blur(unsigned char* soft, IN(unsigned char) image, int rows, int n) {
  int r = Y, c = X, total = 0;
  if (r >= rows || c >= n) return;
  for (int dy = -2; dy <= 2; dy++)
    for (int dx = -2; dx <= 2; dx++)
      total += image[min(max(r + dy, 0), rows - 1) * n + min(max(c + dx, 0), n - 1)];
  soft[r * n + c] = (total + 12) / 25;
}
""",
    "spmv": r"""
KERNEL spmv(double* y, IN(int) starts, IN(int) columns, IN(double) values, IN(double) x, int n) {
  int row = X;
  if (row >= n) return;
  double sum = 0;
  for (int k = starts[row], end = starts[row + 1]; k < end; k++) sum += values[k] * x[columns[k]];
  y[row] = sum;
}
""",
    "histogram": r"""
KERNEL histogram(int* counts, IN(int) keys, int n) {
  int i = X;
  if (i < n) atomicAdd(counts + keys[i], 1);
}
""",
}
