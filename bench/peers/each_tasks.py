"""For each loop of `forEach`: random inputs, NumPy's results for a sample, and CUDA C."""

import math
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from each_kernels import PRELUDE, SOURCES
from measure import timed
from protocol import Contenders, Reply, Request, Sizes

Array = Any
RATE, VOLATILITY = 0.02, 0.3
RANDOM = np.random.default_rng(0)


def cuda_c(
    name: str,
    extent: tuple[int, ...],
    block: tuple[int, ...],
    arguments: tuple[Any, ...],
    at: Array,
    want: Array,
) -> Contenders:
    """The first argument is the output, which must come to hold `want` at the indices `at`."""

    def contend(request: Request) -> Reply:
        cupy = import_module("cupy")

        def on_card(x: Any) -> Any:
            if isinstance(x, np.ndarray):
                return cupy.asarray(x)
            return np.int32(x) if isinstance(x, int) else x

        kernel = cupy.RawKernel(PRELUDE + SOURCES[name], name, options=("--fmad=false",))
        grid = tuple(math.ceil(size / side) for size, side in zip(extent, block, strict=True))
        operands = tuple(map(on_card, arguments))
        # CuPy launches in the default stream, where PyTorch records the events.
        call = partial(kernel, grid, block, operands)
        call()
        got, wide = operands[0].get(), want.astype(np.float64)
        error = float(np.linalg.norm(got[at] - wide) / np.linalg.norm(wide))
        note = f"block={'x'.join(map(str, block))}"
        return timed(request, call, math.nan if np.isnan(got).any() else error, note)

    return {"CUDA C": contend}


def sample(n: int, count: int = 4096) -> Array:
    return np.append(RANDOM.integers(0, n, count), [0, n - 1])


def each_saxpy(sizes: Sizes) -> Contenders:
    n, a = sizes["N"], np.float32(1.5)
    x, y, at = RANDOM.random(n, np.float32), RANDOM.random(n, np.float32), sample(n)
    return cuda_c("saxpy", (n,), (256,), (y, x, a, n), at, a * x[at] + y[at])


def normal_cdf(x: Array) -> Array:
    t = 1 / (1 + 0.2316419 * np.abs(x))
    series = np.polyval([1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.31938153, 0], t)
    tail = np.exp(-0.5 * x * x) / math.sqrt(math.tau) * series
    return np.where(x < 0, tail, 1 - tail)


def each_black_scholes(sizes: Sizes) -> Contenders:
    n, at = sizes["N"], sample(sizes["N"])
    inputs = [RANDOM.uniform(low, high, n) for low, high in [(50, 150), (50, 150), (0.1, 5)]]
    spot, strike, years = (x[at] for x in inputs)
    spread = VOLATILITY * np.sqrt(years)
    d = (np.log(spot / strike) + RATE * years) / spread + spread / 2
    want = spot * normal_cdf(d) - strike * np.exp(-RATE * years) * normal_cdf(d - spread)
    return cuda_c("black_scholes", (n,), (256,), (np.full(n, np.nan), *inputs, n), at, want)


def gaussians(streams: Array, count: int) -> Array:
    """A row of `new RandomStream(42, stream).nextGaussianFloat()` for each stream."""
    blocks, low = np.arange((count + 1) // 2, dtype=np.uint64), 0xFFFFFFFF
    a, c = np.meshgrid(streams.astype(np.uint64), blocks, indexing="ij")
    b = d = np.zeros_like(a)
    for turn in range(10):
        key0, key1 = (42 + turn * 0x9E3779B9) & low, (turn * 0xBB67AE85) & low
        first, second = a * 0xD2511F53, c * 0xCD9E8D57
        a, b, c, d = (second >> 32) ^ b ^ key0, second & low, (first >> 32) ^ d ^ key1, first & low
    uniform = (np.stack([a, b, c, d], -1).reshape(len(streams), -1) >> 8) / 2**24
    normal = np.sqrt(-2 * np.log(1 - uniform[:, ::2])) * np.cos(math.tau * uniform[:, 1::2])
    return normal[:, :count].astype(np.float32)


def each_monte_carlo(sizes: Sizes) -> Contenders:
    n, steps, at = sizes["N"], sizes["steps"], sample(sizes["N"], 512)
    drift, shock = np.float64((RATE - VOLATILITY**2 / 2) / steps), VOLATILITY / np.sqrt(steps)
    prices = 100 * np.exp(drift + shock * gaussians(at, steps).astype(np.float64)).cumprod(1)
    arguments = (np.full(n, np.nan), drift, shock, steps, n)
    return cuda_c("monte_carlo", (n,), (256,), arguments, at, np.maximum(prices.mean(1) - 100, 0))


def each_mandelbrot(sizes: Sizes) -> Contenders:
    n, limit, at = sizes["N"], sizes["limit"], sample(sizes["N"] ** 2)
    step = np.float64(3 / n)
    re, im = at % n * step - 2, at // n * step - 1.5
    x, y, want = np.zeros((3, len(at)))
    for _ in range(limit):
        inside = x * x + y * y <= 4
        x, y = np.where(inside, x * x - y * y + re, x), np.where(inside, 2 * x * y + im, y)
        want += inside
    arguments = (np.full(n * n, -1, np.int32), step, limit, n)
    return cuda_c("mandelbrot", (n, n), (16, 8), arguments, at, want)


def each_n_body(sizes: Sizes) -> Contenders:
    n, at = sizes["N"], sample(sizes["N"], 30)
    places, mass = RANDOM.random((3, n), np.float32), RANDOM.random(n, np.float32)
    apart = places[:, None, :].astype(np.float64) - places[:, at, None]
    want = (apart * mass * ((apart * apart).sum(0) + 1e-3) ** -1.5).sum(2)
    arguments = (np.full(3 * n, np.nan, np.float32), *places, mass, n)
    return cuda_c("n_body", (n,), (128,), arguments, at + n * np.arange(3)[:, None], want)


def each_stencil(sizes: Sizes) -> Contenders:
    n, at = sizes["N"], sample(sizes["N"] ** 2)
    u = RANDOM.random((n, n))
    padded, r, c = np.pad(u, 1), at // n + 1, at % n + 1
    cross = [(-1, 0), (1, 0), (0, -1), (0, 1), (0, 0)]
    want = 0.2 * sum(padded[r + dy, c + dx] for dy, dx in cross)
    return cuda_c("stencil", (n, n), (64, 4), (np.full(n * n, np.nan), u, n), at, want)


def each_blur(sizes: Sizes) -> Contenders:
    rows, n = sizes["rows"], sizes["N"]
    image, at = RANDOM.integers(0, 256, (rows, n), np.uint8), sample(rows * n)
    padded = np.pad(image, 2, mode="edge")
    total = sum(padded[at // n + dy, at % n + dx].astype(int) for dy, dx in np.ndindex(5, 5))
    arguments = (np.zeros(rows * n, np.uint8), image, rows, n)
    return cuda_c("blur", (n, rows), (64, 4), arguments, at, (total + 12) // 25)


def each_spmv(sizes: Sizes) -> Contenders:
    n, at = sizes["N"], sample(sizes["N"])
    starts = np.append(0, RANDOM.integers(16, 49, n).cumsum()).astype(np.int32)
    columns = RANDOM.integers(0, n, starts[n], np.int32)
    values, x = RANDOM.uniform(-1, 1, starts[n]), RANDOM.uniform(-1, 1, n)
    entries = (slice(starts[row], starts[row + 1]) for row in at)
    want = np.array([values[row] @ x[columns[row]] for row in entries])
    arguments = (np.full(n, np.nan), starts, columns, values, x, n)
    return cuda_c("spmv", (n,), (128,), arguments, at, want)


def each_histogram(sizes: Sizes) -> Contenders:
    n, bins = sizes["N"], sizes["bins"]
    keys = RANDOM.integers(0, bins, n, np.int32)
    arguments, want = (np.zeros(bins, np.int32), keys, n), np.bincount(keys, minlength=bins)
    return cuda_c("histogram", (n,), (256,), arguments, np.arange(bins), want)
