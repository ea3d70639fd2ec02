"""The Triton kernels that Nereid is compared to, as a user would write them."""

import triton
import triton.language as tl


@triton.jit
def grouped_tile(
    tile: tl.tensor,
    M: tl.tensor,
    N: tl.tensor,
    BM: tl.constexpr,
    BN: tl.constexpr,
    GROUP: tl.constexpr,
) -> tuple[tl.tensor, tl.tensor]:
    """Walks the output in bands of GROUP tile rows, column by column within a band."""
    per_band = GROUP * tl.cdiv(N, BN)
    top = tile // per_band * GROUP
    height = tl.minimum(tl.cdiv(M, BM) - top, GROUP)
    place = tile % per_band
    return top + place % height, place // height


@triton.jit
def matmul(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    M: tl.tensor,
    N: tl.tensor,
    K: tl.tensor,
    a_m: tl.tensor,
    a_k: tl.tensor,
    b_k: tl.tensor,
    b_n: tl.tensor,
    c_m: tl.tensor,
    c_n: tl.tensor,
    BM: tl.constexpr,
    BN: tl.constexpr,
    BK: tl.constexpr,
    GROUP: tl.constexpr,
    ACC: tl.constexpr,
) -> None:
    tile_m, tile_n = grouped_tile(tl.program_id(0), M, N, BM, BN, GROUP)
    rows = tile_m * BM + tl.arange(0, BM)
    cols = tile_n * BN + tl.arange(0, BN)
    depth = tl.arange(0, BK)
    left = a + (rows % M)[:, None] * a_m + depth[None, :] * a_k
    right = b + depth[:, None] * b_k + (cols % N)[None, :] * b_n
    total = tl.zeros((BM, BN), ACC)
    for step in range(tl.cdiv(K, BK)):
        live = depth < K - step * BK
        x = tl.load(left, live[None, :], 0.0)
        y = tl.load(right, live[:, None], 0.0)
        total = tl.dot(x, y, total, out_dtype=ACC)
        left += BK * a_k
        right += BK * b_k
    inside = (rows < M)[:, None] & (cols < N)[None, :]
    tl.store(c + rows[:, None] * c_m + cols[None, :] * c_n, total.to(c.dtype.element_ty), inside)


@triton.jit
def descriptor_matmul(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    M: tl.tensor,
    N: tl.tensor,
    K: tl.tensor,
    PROGRAMS: tl.constexpr,
    BM: tl.constexpr,
    BN: tl.constexpr,
    BK: tl.constexpr,
    GROUP: tl.constexpr,
) -> None:
    """Persistent, and fed by TMA: `a`, `b` and `c` are tensor descriptors."""
    for tile in tl.range(tl.program_id(0), tl.cdiv(M, BM) * tl.cdiv(N, BN), PROGRAMS, flatten=True):
        tile_m, tile_n = grouped_tile(tile, M, N, BM, BN, GROUP)
        total = tl.zeros((BM, BN), tl.float32)
        for step in range(tl.cdiv(K, BK)):
            left = a.load([tile_m * BM, step * BK])
            total = tl.dot(left, b.load([step * BK, tile_n * BN]), total)
        c.store([tile_m * BM, tile_n * BN], total.to(c.dtype))


@triton.jit
def int8_linear(
    x: tl.tensor,
    w: tl.tensor,
    bias: tl.tensor,
    y: tl.tensor,
    scale: tl.tensor,
    M: tl.tensor,
    N: tl.tensor,
    K: tl.tensor,
    BM: tl.constexpr,
    BN: tl.constexpr,
    BK: tl.constexpr,
    GROUP: tl.constexpr,
) -> None:
    tile_m, tile_n = grouped_tile(tl.program_id(0), M, N, BM, BN, GROUP)
    rows = tile_m * BM + tl.arange(0, BM)
    cols = tile_n * BN + tl.arange(0, BN)
    depth = tl.arange(0, BK)
    left = x + (rows % M)[:, None] * K + depth[None, :]
    right = w + depth[:, None] + (cols % N)[None, :] * K
    total = tl.zeros((BM, BN), tl.float32)
    for step in range(tl.cdiv(K, BK)):
        live = depth < K - step * BK
        weights = tl.load(right, live[:, None], 0).to(tl.bfloat16)
        total = tl.dot(tl.load(left, live[None, :], 0), weights, total)
        left += BK
        right += BK
    total = total * scale + tl.load(bias + cols, cols < N, 0).to(tl.float32)[None, :]
    inside = (rows < M)[:, None] & (cols < N)[None, :]
    tl.store(y + rows[:, None] * N + cols[None, :], total.to(tl.bfloat16), inside)


@triton.jit
def log_softmax(
    x: tl.tensor,
    y: tl.tensor,
    row_max: tl.tensor,
    row_sum: tl.tensor,
    n: tl.tensor,
    BLOCK: tl.constexpr,
) -> None:
    row = tl.program_id(0)
    x += row.to(tl.int64) * n
    y += row.to(tl.int64) * n
    lane = tl.arange(0, BLOCK)
    sums = tl.zeros((BLOCK,), tl.float32)
    peaks = tl.full((BLOCK,), -float("inf"), tl.float32)
    for at in range(0, n, BLOCK):
        v = tl.load(x + at + lane, at + lane < n, -float("inf")).to(tl.float32)
        peaks = tl.maximum(peaks, v)
    peak = tl.max(peaks)
    for at in range(0, n, BLOCK):
        v = tl.load(x + at + lane, at + lane < n, -float("inf")).to(tl.float32)
        sums += tl.exp(v - peak)
    total = tl.sum(sums)
    tl.store(row_max + row, peak)
    tl.store(row_sum + row, total)
    shift = peak + tl.log(total)
    for at in range(0, n, BLOCK):
        v = tl.load(x + at + lane, at + lane < n).to(tl.float32)
        tl.store(y + at + lane, (v - shift).to(tl.bfloat16), at + lane < n)


@triton.jit
def vector_add(a: tl.tensor, b: tl.tensor, c: tl.tensor, n: tl.tensor, BLOCK: tl.constexpr) -> None:
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(c + i, tl.load(a + i, i < n) + tl.load(b + i, i < n), i < n)


@triton.jit
def softmax(x: tl.tensor, y: tl.tensor, n: tl.tensor, BLOCK: tl.constexpr) -> None:
    lane = tl.arange(0, BLOCK)
    at = tl.program_id(0) * n + lane
    v = tl.load(x + at, lane < n, -float("inf"))
    e = tl.exp(v - tl.max(v))
    tl.store(y + at, e / tl.sum(e), lane < n)


@triton.jit
def layer_norm(
    x: tl.tensor,
    gain: tl.tensor,
    bias: tl.tensor,
    y: tl.tensor,
    n: tl.tensor,
    eps: tl.tensor,
    BLOCK: tl.constexpr,
) -> None:
    lane = tl.arange(0, BLOCK)
    live = lane < n
    at = tl.program_id(0) * n + lane
    v = tl.load(x + at, live, 0).to(tl.float32)
    centred = tl.where(live, v - tl.sum(v) / n, 0.0)
    unit = centred * tl.rsqrt(tl.sum(centred * centred) / n + eps)
    tl.store(y + at, unit * tl.load(gain + lane, live) + tl.load(bias + lane, live), live)


@triton.jit
def attend(
    q: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    out: tl.tensor,
    weight: tl.tensor,
    peak: tl.tensor,
    rows: tl.tensor,
    begin: tl.tensor,
    end: tl.tensor,
    scale: tl.tensor,
    D: tl.constexpr,
    BN: tl.constexpr,
    MASKED: tl.constexpr,
) -> tuple[tl.tensor, tl.tensor, tl.tensor]:
    """Folds the keys in [begin, end) into a running softmax-weighted sum."""
    tile = tl.arange(0, BN)[:, None] * D + tl.arange(0, D)[None, :]
    for at in range(begin, end, BN):
        score = tl.dot(q, tl.trans(tl.load(k + at * D + tile)))
        if MASKED:
            seen = rows[:, None] >= at + tl.arange(0, BN)[None, :]
            score = tl.where(seen, score, -float("inf"))
        higher = tl.maximum(peak, tl.max(score, 1) * scale)
        p = tl.exp2(score * scale - higher[:, None])
        fade = tl.exp2(peak - higher)
        weight = weight * fade + tl.sum(p, 1)
        out = tl.dot(p.to(tl.float16), tl.load(v + at * D + tile), out * fade[:, None])
        peak = higher
    return out, weight, peak


@triton.jit
def attention(
    q: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    o: tl.tensor,
    S: tl.tensor,
    scale: tl.tensor,
    D: tl.constexpr,
    BM: tl.constexpr,
    BN: tl.constexpr,
    CAUSAL: tl.constexpr,
) -> None:
    """Forward attention; S must be a multiple of BM, and BM of BN."""
    head = tl.program_id(1).to(tl.int64) * S * D
    top = tl.program_id(0) * BM
    rows = top + tl.arange(0, BM)
    at = rows[:, None] * D + tl.arange(0, D)[None, :]
    query = tl.load(q + head + at)
    out = tl.zeros((BM, D), tl.float32)
    weight = tl.zeros((BM,), tl.float32)
    peak = tl.full((BM,), -float("inf"), tl.float32)
    scale *= 1.4426950408889634  # log2(e)
    if CAUSAL:
        out, weight, peak = attend(
            query, k + head, v + head, out, weight, peak, rows, 0, top, scale, D, BN, False
        )
        out, weight, peak = attend(
            query, k + head, v + head, out, weight, peak, rows, top, top + BM, scale, D, BN, True
        )
    else:
        out, weight, peak = attend(
            query, k + head, v + head, out, weight, peak, rows, 0, S, scale, D, BN, False
        )
    tl.store(o + head + at, (out / weight[:, None]).to(tl.float16))


@triton.jit
def read_only(words: tl.tensor, sums: tl.tensor, BLOCK: tl.constexpr) -> None:
    """The least that a kernel which needs all of `words` can do."""
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(sums + tl.program_id(0), tl.sum(tl.load(words + i)))
