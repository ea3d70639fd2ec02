"""Kernels in Triton's own language, which record.py has each release of Triton print as IR.

The Triton tests of the numerical suite run each and know its results.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import triton
import triton.language as tl

RELEASE = tuple(int(part) for part in triton.__version__.split(".")[:2])
KERNELS: list[tuple[Any, list[str]]] = []

if RELEASE >= (3, 0):
    from triton.language.extra.cuda import libdevice
else:
    libdevice = tl.math

if RELEASE >= (3, 3):
    descriptor = getattr(tl, "make_tensor_descriptor", None)
    descriptor = descriptor or tl._experimental_make_tensor_descriptor


NO_BLOCK_POINTERS = (3, 9)


def kernel(
    types: str, since: tuple[int, int] = (2, 1), before: tuple[int, int] = (4, 0)
) -> Callable[[Any], None]:
    def register(function: Any) -> None:
        if since <= RELEASE < before:
            KERNELS.append((triton.jit(function), types.split()))

    return register


@kernel("*fp32 *fp32 i32")
def early_return(x: tl.tensor, out: tl.tensor, n: tl.tensor) -> None:
    pid = tl.program_id(0)
    if pid * 16 >= n:
        return
    i = pid * 16 + tl.arange(0, 16)
    v = tl.load(x + i, i < n, other=-1.0)
    if pid == 1:
        tl.store(out + i, -v, i < n)
        return
    tl.store(out + i, v + tl.num_programs(0), i < n)


@triton.jit(noinline=True)
def divide(x: tl.tensor, a: tl.tensor, b: tl.tensor) -> tuple[tl.tensor, tl.tensor]:
    if b == 0:
        return tl.load(x), b
    return a // b, a % b


@kernel("*i32 *i32")
def calls(x: tl.tensor, out: tl.tensor) -> None:
    pid = tl.program_id(0)
    quotient, remainder = divide(x, tl.load(x + pid), pid - 2)
    tl.store(out + 2 * pid, quotient)
    tl.store(out + 2 * pid + 1, remainder)


@kernel("*i32 *i32 *i32 i64")
def loops(x: tl.tensor, y: tl.tensor, out: tl.tensor, n: tl.tensor) -> None:
    i = tl.arange(0, 8)
    total = tl.zeros((8,), tl.int32)
    for k in range(n, 0, -2):
        if k % 3 == 0:  # noqa: SIM108
            source = x + k
        else:
            source = y
        total = total * 3 + tl.load(source + i)
    p = x + i
    while tl.sum(tl.load(p), 0) < 100:
        p += 1
        total += 1
    tl.store(out + i, total)


@kernel("*fp32 *fp32 i32", since=(3, 4))
def loop_hints(x: tl.tensor, out: tl.tensor, n: tl.tensor) -> None:
    tl.assume(n > 0)
    total = tl.zeros((16,), tl.float32)
    for a in tl.range(0, n, flatten=True, num_stages=3):
        for b in tl.range(0, n, loop_unroll_factor=2):
            i = tl.max_contiguous(tl.multiple_of(a + b + tl.arange(0, 16), 16), 16)
            total += tl.load(x + i)
    tl.store(out + tl.arange(0, 16), total)


@kernel("*fp16 *fp16 *fp32 i32 i32 i32", before=NO_BLOCK_POINTERS)
def block_pointers(
    a: tl.tensor, b: tl.tensor, c: tl.tensor, m: tl.tensor, n: tl.tensor, k: tl.tensor
) -> None:
    row = tl.program_id(0) * 16
    left = tl.make_block_ptr(a, (m, k), (k, 1), (row, 0), (16, 16), (1, 0))
    right = tl.make_block_ptr(b, (k, n), (1, k), (0, 0), (16, 32), (0, 1))
    total = tl.zeros((16, 32), tl.float32)
    for _ in range(0, k, 16):
        total += tl.dot(
            tl.load(left, boundary_check=(0, 1), padding_option="zero"),
            tl.load(right, boundary_check=(0, 1), padding_option="zero"),
        )
        left = tl.advance(left, (0, 16))
        right = tl.advance(right, (16, 0))
    out = tl.make_block_ptr(c, (m, n), (n, 1), (row, 0), (16, 32), (1, 0))
    tl.store(out, total, boundary_check=(0, 1))


@kernel("*fp32 *fp32 i32", since=(2, 3), before=NO_BLOCK_POINTERS)
def block_padding(x: tl.tensor, out: tl.tensor, n: tl.tensor) -> None:
    window = tl.make_block_ptr(x, (n,), (2,), (0,), (16,), (0,))
    if n > 3:
        window = tl.advance(window, (-2,))
    tl.store(out + tl.arange(0, 16), tl.load(window, boundary_check=(0,), padding_option="nan"))


@kernel("*fp32 *fp32 i32 i32", since=(3, 3))
def descriptors(x: tl.tensor, out: tl.tensor, m: tl.tensor, n: tl.tensor) -> None:
    source = descriptor(x, [m, n], [n, 1], [8, 16])
    target = descriptor(out, [m, n], [n, 1], [8, 16])
    row = tl.program_id(0) * 8
    for column in range(0, n, 16):
        target.store([row, column], source.load([row + 1, column]) + 1)


@kernel("*i32 *i32 *i32", since=(3, 3))
def descriptor_rows(x: tl.tensor, rows: tl.tensor, out: tl.tensor) -> None:
    picked = tl.load(rows + tl.arange(0, 8))
    v = descriptor(x, [10, 16], [16, 1], [1, 8]).gather(picked, 8)
    descriptor(out, [10, 8], [8, 1], [1, 8]).scatter(v, picked, 0)


@kernel("*i32 *i32", since=(3, 4))
def descriptor_sums(x: tl.tensor, sums: tl.tensor) -> None:
    v = descriptor(x, [8, 8], [8, 1], [8, 8]).load([0, 0])
    descriptor(sums, [6, 8], [8, 1], [8, 8]).atomic_add([0, 0], v)


@triton.jit
def merge_moments(
    count1: tl.tensor, mean1: tl.tensor, count2: tl.tensor, mean2: tl.tensor
) -> tuple[tl.tensor, tl.tensor]:
    count = count1 + count2
    return count, mean1 + (mean2 - mean1) * (count2 / count)


@kernel("*fp32 *fp32 *i32")
def reductions(x: tl.tensor, reals: tl.tensor, integers: tl.tensor) -> None:
    i = tl.arange(0, 8)
    j = tl.arange(0, 32)
    v = tl.load(x + i[:, None] * 32 + j[None, :])
    _, mean = tl.reduce((tl.zeros_like(v) + 1, v), 1, merge_moments)
    tl.store(reals + i, mean)
    tl.store(reals + 8 + j, tl.min(v, 0))
    tl.store(reals + 40, tl.max(tl.sum(v, 1), 0))
    tl.store(integers + i, tl.argmax(v, 1))
    tl.store(integers + 8 + j, tl.xor_sum(v.to(tl.int32), 0))


@triton.jit
def compose(
    scale1: tl.tensor, shift1: tl.tensor, scale2: tl.tensor, shift2: tl.tensor
) -> tuple[tl.tensor, tl.tensor]:
    return scale1 * scale2, shift1 * scale2 + shift2


@kernel("*i32 *i32")
def scan(x: tl.tensor, out: tl.tensor) -> None:
    i = tl.arange(0, 4)[:, None] * 16 + tl.arange(0, 16)[None, :]
    tl.store(out + i, tl.cumsum(tl.cumsum(tl.load(x + i), 1), 0))


@kernel("*i32 *i32 *i32", since=(3, 0))
def recurrence(a: tl.tensor, b: tl.tensor, out: tl.tensor) -> None:
    i = tl.arange(0, 64)
    _, v = tl.associative_scan((tl.load(a + i), tl.load(b + i)), 0, compose, reverse=True)
    tl.store(out + i, v)


@kernel("*i32 *fp32 *i32 *fp32")
def atomics(x: tl.tensor, y: tl.tensor, integers: tl.tensor, reals: tl.tensor) -> None:
    i = tl.arange(0, 4)
    at = tl.program_id(0) * 4 + i
    v = tl.load(x + at)
    tl.atomic_add(integers + i, v, i < 3)
    tl.atomic_max(integers + 4 + i, v)
    tl.atomic_min(integers + 8 + i, v)
    tl.atomic_and(integers + 12 + i, v)
    tl.atomic_or(integers + 16 + i, v)
    tl.atomic_xor(integers + 20 + i, v)
    tl.atomic_add(reals + i, tl.load(y + at))
    tl.atomic_max(reals + 4 + i, tl.load(y + at))
    tl.atomic_min(reals + 8 + i, tl.load(y + at))


@kernel("*i32 *i32")
def lock(flag: tl.tensor, counter: tl.tensor) -> None:
    while tl.atomic_cas(flag, 0, 1) == 1:
        pass
    tl.store(counter, tl.load(counter, volatile=True) + tl.program_id(0))
    tl.debug_barrier()
    tl.atomic_xchg(flag, 0)


@kernel("*fp32 *fp32")
def functions(x: tl.tensor, out: tl.tensor) -> None:
    i = tl.arange(0, 16)
    v = tl.load(x + i, cache_modifier=".cg")
    w = tl.abs(v) + 0.5
    tl.store(out + i, tl.exp(v) + tl.log(w) + tl.sqrt(w) + tl.sin(v) * tl.cos(v))
    tl.store(out + 16 + i, libdevice.tanh(v) + libdevice.pow(w, v) + libdevice.erf(v))
    tl.store(out + 32 + i, libdevice.floor(v) + libdevice.atan2(v, w) + libdevice.log1p(w))
    tl.store(
        out + 48 + i, tl.maximum(v, 0.25) + tl.minimum(v, -1.0) + w % 2.0, cache_modifier=".cs"
    )
    tl.store(out + 64 + i, libdevice.expm1(v.to(tl.float64)) + libdevice.rsqrt(w.to(tl.float64)))


@kernel("*i32 *u32 *i32")
def integers(x: tl.tensor, y: tl.tensor, out: tl.tensor) -> None:
    i = tl.arange(0, 16)
    a = tl.load(x + i, eviction_policy="evict_first")
    b = tl.load(y + i)
    tl.store(out + i, a // 7 * 100 + a % 7)
    seven = tl.full((16,), 7, tl.uint32)
    tl.store(out + 16 + i, b // seven + b % seven + (b >> 3))
    tl.store(out + 32 + i, tl.where(b > 0x7FFFFFFF, a >> 2, ~a << 3))
    tl.store(out + 48 + i, tl.umulhi(b, b) + libdevice.popc(a) + libdevice.clz(a))


@kernel("*fp32 *fp32 *i8 *i1")
def casts(x: tl.tensor, out: tl.tensor, small: tl.tensor, flags: tl.tensor) -> None:
    i = tl.arange(0, 16)
    v = tl.load(x + i)
    tl.store(out + i, v.to(tl.float16).to(tl.float32))
    tl.store(out + 16 + i, v.to(tl.bfloat16).to(tl.float32))
    tl.store(out + 32 + i, v.to(tl.float8e5).to(tl.float32))
    tl.store(out + 48 + i, (v.to(tl.int32, bitcast=True) >> 23).to(tl.float32))
    tl.store(small + i, v.to(tl.int8))
    tl.store(flags + i, tl.load(flags + i) ^ (v > 0))


@kernel("*fp32 *fp32", since=(3, 2))
def roundings(x: tl.tensor, out: tl.tensor) -> None:
    i = tl.arange(0, 16)
    v = tl.load(x + i)
    tl.store(out + i, v.to(tl.float16, fp_downcast_rounding="rtz").to(tl.float32))
    tl.store(out + 16 + i, v.to(tl.float8e4nv).to(tl.float32))
    tl.store(out + 32 + i, tl.clamp(tl.fma(v, v, v), -1.0, 9.0))
    tl.store(out + 48 + i, tl.div_rn(v, tl.sqrt_rn(v * v + 1)))


@kernel("*i32 *i32")
def transposition(x: tl.tensor, out: tl.tensor) -> None:
    i = tl.arange(0, 8)
    j = tl.arange(0, 16)
    v = tl.load(x + i[:, None] * 16 + j[None, :])
    tl.store(out + j[:, None] * 8 + i[None, :], tl.trans(v))
    tl.store(out + 128, tl.sum(tl.view(v, (128,)), 0))
    tl.store(out + 129, tl.sum(tl.cat(i, i * i, can_reorder=True), 0))


@kernel("*i32 *i32", since=(3, 0))
def shapes(x: tl.tensor, out: tl.tensor) -> None:
    i = tl.arange(0, 32)
    v = tl.load(x + i)
    tl.store(out + i, tl.reshape(tl.permute(tl.reshape(v, (2, 4, 4)), (2, 0, 1)), (32,)))
    even, odd = tl.split(tl.reshape(v, (16, 2)))
    tl.store(out + 32 + i, tl.interleave(odd, even))
    tl.store(out + 64 + tl.arange(0, 8), tl.histogram(v & 7, 8))


@kernel("*i32 *i32", since=(3, 0))
def sort(x: tl.tensor, out: tl.tensor) -> None:
    i = tl.arange(0, 8)
    tl.store(out + i, tl.sort(tl.load(x + i)))


@kernel("*i32 *i32", since=(3, 3))
def gather(x: tl.tensor, out: tl.tensor) -> None:
    i = tl.arange(0, 4)[:, None] * 8 + tl.arange(0, 8)[None, :]
    v = tl.load(x + i)
    tl.store(out + i, tl.gather(v, v & 7, 1) + tl.gather(v, v & 3, 0))


@kernel("*i8 *fp32 *i32 *fp32")
def dots(x: tl.tensor, y: tl.tensor, exact: tl.tensor, reals: tl.tensor) -> None:
    i = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
    a = tl.load(x + i)
    b = tl.load(y + i)
    tl.store(exact + i, tl.dot(a, a, out_dtype=tl.int32))
    tl.store(reals + i, tl.dot(b, b, allow_tf32=False))
    tl.store(reals + 1024 + i, tl.dot(b, tl.trans(b), allow_tf32=True))
    tl.store(reals + 2048 + i, tl.dot(b.to(tl.bfloat16), b.to(tl.bfloat16)))
    tl.store(reals + 3072 + i, tl.dot(b.to(tl.float16), b.to(tl.float16), out_dtype=tl.float16))


@kernel("*fp32 *fp32", since=(3, 2))
def batched_dot(x: tl.tensor, out: tl.tensor) -> None:
    i = tl.reshape(tl.arange(0, 2048), (2, 32, 32))
    v = tl.load(x + i)
    tl.store(out + i, tl.dot(v.to(tl.float8e4nv), v.to(tl.float8e5), v))


@kernel("*u8 *u8 *fp32 *u8 *fp32", since=(3, 3))
def scaled_dot(
    a: tl.tensor, a_scale: tl.tensor, b: tl.tensor, b_scale: tl.tensor, out: tl.tensor
) -> None:
    i = tl.arange(0, 32)
    scales = i[:, None] * 2 + tl.arange(0, 2)[None, :]
    square = i[:, None] * 32 + i[None, :]
    right = tl.load(b + tl.arange(0, 64)[:, None] * 32 + i[None, :]).to(tl.float8e5)
    left = tl.load(a + square)
    product = tl.dot_scaled(
        left, tl.load(a_scale + scales), "e2m1", right, tl.load(b_scale + scales), "e5m2"
    )
    tl.store(out + square, product)


@triton.jit
def collatz(v: tl.tensor, limit: tl.tensor) -> tuple[tl.tensor, tl.tensor]:
    if v <= 0:
        return v, limit
    steps = 0
    while v != 1 and steps < limit:
        if v % 2 == 0:  # noqa: SIM108
            v = v // 2
        else:
            v = 3 * v + 1
        steps += 1
    return v, steps


@triton.jit
def butterfly(a: tl.tensor, b: tl.tensor) -> tuple[tl.tensor, tl.tensor]:
    return a + b, a - b


@kernel("*i32 *i32", since=(3, 6))
def map_elementwise(x: tl.tensor, out: tl.tensor) -> None:
    i = tl.arange(0, 32)
    v = tl.load(x + i)
    last, steps = tl.map_elementwise(collatz, v, i)
    tl.store(out + i, last)
    tl.store(out + 32 + i, steps)
    (mixed,) = tl.map_elementwise(butterfly, v, pack=2)
    tl.store(out + 64 + i, mixed)


@kernel("*i32 *i32")
def addresses(x: tl.tensor, out: tl.tensor) -> None:
    i = tl.arange(0, 8)
    halves = x.to(tl.pointer_type(tl.int16))
    tl.store(out + i, tl.load(halves + 2 * i + 1).to(tl.int32))
    tl.store(out + 8 + i, ((x + i).to(tl.int64) - x.to(tl.int64)).to(tl.int32))


@kernel("*i32")
def reports(x: tl.tensor) -> None:
    v = tl.load(x + tl.arange(0, 2))
    tl.device_assert(v >= 0, "negative")
    tl.device_print("v", v)


@kernel("tensordesc<fp32[8,16]> *fp32", since=(3, 4))
def descriptor_parameter(source: tl.tensor, out: tl.tensor) -> None:
    i = tl.arange(0, 8)[:, None] * 16 + tl.arange(0, 16)[None, :]
    tl.store(out + i, source.load([2, 4]))


@kernel("*fp16 *u8 *u8 *fp32", since=(3, 4))
def scaled_dot_across(a: tl.tensor, b: tl.tensor, b_scale: tl.tensor, out: tl.tensor) -> None:
    i = tl.arange(0, 32)
    square = i[:, None] * 32 + i[None, :]
    right = tl.load(b + i[:, None] * 16 + tl.arange(0, 16)[None, :])
    scales = tl.load(b_scale + i[:, None])
    left = tl.load(a + square)
    product = tl.dot_scaled(left, None, "fp16", right, scales, "e2m1", rhs_k_pack=False)
    tl.store(out + square, product)


@kernel("*i32 *i32 *fp32 *fp32")
def rare_functions(x: tl.tensor, integers: tl.tensor, y: tl.tensor, reals: tl.tensor) -> None:
    i = tl.arange(0, 16)
    a = tl.load(x + i)
    b = tl.load(x + 16 + i)
    tl.store(integers + i, libdevice.mul24(a, b))
    tl.store(integers + 16 + i, libdevice.byte_perm(a, b, a ^ b))
    tl.store(integers + 32 + i, libdevice.mulhi(a, b))
    tl.store(integers + 48 + i, libdevice.brev(a) + libdevice.ffs(b))
    tl.store(integers + 64 + i, libdevice.hadd(a, b))
    v = tl.load(y + i)
    tl.store(integers + 80 + i, libdevice.float2int_rd(v))
    tl.store(reals + i, libdevice.norm3d(v, v + 1, v * 2))
    tl.store(reals + 16 + i, libdevice.rnorm4d(v, v + 1, v * 2, v - 3))


@kernel("*i32 *i32 i32", since=(3, 0), before=NO_BLOCK_POINTERS)
def nested_returns(x: tl.tensor, out: tl.tensor, n: tl.tensor) -> None:
    pid = tl.program_id(0)
    window = tl.make_block_ptr(x, (n,), (1,), (pid * 4,), (4,), (0,))
    v = tl.load(window, boundary_check=(0,), padding_option="zero")
    target = out + pid * 4 + tl.arange(0, 4)
    if pid % 2 == 0:
        if tl.sum(v, 0) < 0:
            return
        target += 32
        v = v * 2
    elif pid == 3:
        tl.store(target, v + 100)
        return
    for k in range(pid):
        v += k
    tl.store(target, v)


@kernel("*kfp32 *fp32 i32", since=(3, 7))
def dependent(x: tl.tensor, out: tl.tensor, n: tl.tensor) -> None:
    tl.extra.cuda.gdc_wait()
    i = tl.arange(0, 16)
    total = tl.zeros((16,), tl.float32)
    for k in tl.range(0, n, disable_licm=True):
        total += tl.load(x + k + i, cache_modifier=".cg", eviction_policy="evict_last")
    tl.extra.cuda.gdc_launch_dependents()
    tl.store(out + i, total)


@kernel("*fp32 *fp32", since=(3, 9))
def approximate(x: tl.tensor, out: tl.tensor) -> None:
    i = tl.arange(0, 16)
    tl.store(out + i, tl.fdiv(tl.load(x + i), tl.load(x + 16 + i), approx=True))


@kernel("*i64 *fp16 *i8", since=(3, 9))
def atomic_accesses(longs: tl.tensor, halves: tl.tensor, small: tl.tensor) -> None:
    i = tl.arange(0, 256)
    tl.atomic_store(longs + 256 + i, tl.atomic_load(longs + i, i < 200) + 1, i < 100)
    tl.atomic_store(halves, tl.atomic_load(halves + 1, sem="relaxed", scope="sys"), scope="cta")
    tl.atomic_store(small + 1, tl.atomic_load(small + 2), sem="relaxed")


@kernel("*i32 *i1 i64", since=(3, 9))
def polls(flags: tl.tensor, seen: tl.tensor, nanoseconds: tl.tensor) -> None:
    i = tl.arange(0, 64)
    tl.store(seen + i, tl.atomic_poll(flags + i, 1, timeout_ns=nanoseconds))
    tl.store(seen + 64, tl.atomic_poll(flags + 1, 1, sem="relaxed"))
    tl.store(seen + 65, tl.atomic_poll(flags, 1, timeout_ns=0))


@triton.jit
def bounded_sum(a: tl.tensor, b: tl.tensor) -> tl.tensor:
    total = a + b
    if total > 0:
        tl.device_assert(total <= 256, "too large")
    else:
        for _ in range(2):
            tl.device_assert(total > -1000, "too small")
    return total


@kernel("*i32 *i32", since=(3, 7))
def asserting_sum(x: tl.tensor, out: tl.tensor) -> None:
    tl.store(out, tl.reduce(tl.load(x + tl.arange(0, 256)), 0, bounded_sum))


@kernel("*i32 *i32", since=(3, 7))
def asserting_scan(x: tl.tensor, out: tl.tensor) -> None:
    i = tl.arange(0, 256)
    tl.store(out + i, tl.associative_scan(tl.load(x + i), 0, bounded_sum))


@kernel("*i8 *fp32 *fp16", since=(3, 7))
def assembly(small: tl.tensor, reals: tl.tensor, halves: tl.tensor) -> None:
    i = tl.arange(0, 1024)
    flipped, doubled = tl.inline_asm_elementwise(
        """not.b32 $0, $5; // four at once; ld
        add.f32 $1, $6, $6; add.f32 $2, $7, $7; add.f32 $3, $8, $8; add.f32 $4, $9, $9;""",
        "=r,=f,=r,=f,=f,r,f,r,f,f",
        [tl.load(small + i), tl.load(reals + i)],
        (tl.int8, tl.float32),
        is_pure=True,
        pack=4,
    )
    tl.store(small + i, flipped)
    tl.store(reals + i, doubled)
    j = tl.arange(0, 8)
    v = tl.load(halves + j)
    v = tl.inline_asm_elementwise("xor.b32 $0, $1, 0x80008000;", "=r,r", [v], tl.float16, True, 2)
    tl.store(halves + j, v)


@kernel("*i32 *i32", since=(3, 7))
def assembly_in_memory(x: tl.tensor, out: tl.tensor) -> None:
    i = tl.arange(0, 256)
    tl.store(x + i, i)
    v = tl.inline_asm_elementwise(
        "ld.global.b32 $0, [$1];", "=r,l", [x + 255 - i], tl.int32, is_pure=True, pack=1
    )
    tl.inline_asm_elementwise(
        "st.global.b32 [$1], {$2}; mov.b32 $0, 0;", "=r,l,r", [out + i, v], tl.int32, False, 1
    )
