"""For each task on the card: random inputs, a reference, and the contenders by name."""

from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise
from typing import Any

import torch
import torch.nn.functional as F
import triton
import triton.language as tl
import triton_kernels as kernels
from measure import Config, fastest, library, tuned
from protocol import Contender, Contenders, Sizes, turn
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from triton.tools.tensor_descriptor import TensorDescriptor
from triton_ir import from_cpp

DEVICE = "cuda"
TYPES = {
    "f64": torch.float64,
    "f32": torch.float32,
    "tf32": torch.float32,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "e4m3": torch.float8_e4m3fn,
    "i8": torch.int8,
}


def random(kind: str, *shape: int) -> Tensor:
    if kind == "i8":
        return torch.randint(-128, 128, shape, device=DEVICE, dtype=torch.int8)
    return torch.randn(*shape, device=DEVICE).to(TYPES[kind])


def tiles(*choices: tuple[int, int, int, int, int]) -> list[Config]:
    return [
        {"BM": m, "BN": n, "BK": k, "GROUP": 8, "num_warps": warps, "num_stages": stages}
        for m, n, k, warps, stages in choices
    ]


def blocks(*choices: tuple[int, int]) -> list[Config]:
    return [{"BLOCK": block, "num_warps": warps} for block, warps in choices]


# Each list starts with the winner of a wider search on an H100.
LARGE_TILES = tiles((128, 256, 64, 8, 3), (128, 256, 64, 8, 4), (256, 128, 64, 8, 4))
SMALL_TILES = tiles((64, 128, 128, 4, 4), (64, 128, 64, 4, 4), (128, 128, 64, 4, 4))
UNALIGNED_TILES = tiles((128, 128, 16, 8, 3), (128, 128, 32, 8, 4), (128, 256, 16, 8, 3))
SWEEP_TILES = tiles((128, 256, 64, 8, 3), (128, 128, 16, 8, 3), (32, 64, 64, 4, 3))
DESCRIPTOR_TILES = tiles((128, 256, 64, 8, 3), (128, 128, 64, 4, 4), (64, 128, 128, 4, 4))
FIXED_TILE = tiles((32, 64, 32, 4, 3))
TF32_TILES = tiles((256, 128, 32, 8, 3), (128, 256, 32, 8, 3), (128, 128, 32, 8, 4))
BYTE_TILES = tiles((128, 128, 128, 8, 3), (128, 256, 128, 8, 3), (256, 128, 128, 8, 4))
THIN_LINEAR_TILES = tiles((16, 64, 256, 4, 4), (16, 32, 512, 4, 4), (16, 64, 512, 8, 3))
WIDE_LINEAR_TILES = tiles((128, 128, 64, 4, 4), (256, 128, 64, 8, 4), (128, 256, 64, 8, 3))
ATTENTION_TILES = [
    {"BM": m, "BN": n, "num_warps": warps, "num_stages": 3}
    for m, n, warps in [(128, 128, 8), (128, 64, 8), (64, 64, 4)]
]


def tile_grid(m: int, n: int, config: Config) -> tuple[int]:
    return (triton.cdiv(m, config["BM"]) * triton.cdiv(n, config["BN"]),)


def matmul_tiles(m: int, n: int, k: int, kind: str) -> list[Config]:
    if kind == "tf32":
        return TF32_TILES
    if kind in ("i8", "e4m3"):
        return BYTE_TILES if kind == "i8" else BYTE_TILES[1:] + BYTE_TILES[:1]
    if m % 16 or n % 16 or k % 16:
        return UNALIGNED_TILES
    return LARGE_TILES if m * n > 2**21 else SMALL_TILES


def matmul(sizes: Sizes) -> Contenders:
    m, n, k, kind = sizes["M"], sizes["N"], sizes["K"], sizes["type"]
    a = random(kind, k, m).T if sizes["layout"][0] == "t" else random(kind, m, k)
    b = random(kind, n, k).T if sizes["layout"][1] == "t" else random(kind, k, n)
    result = {"i8": torch.int32, "e4m3": torch.float16}.get(kind, a.dtype)
    c = torch.empty(m, n, device=DEVICE, dtype=result)
    want = a.double() @ b.double()
    arguments = (a, b, c, m, n, k, *a.stride(), *b.stride(), *c.stride())

    def launch(config: Config) -> Any:
        total = tl.int32 if kind == "i8" else tl.float32
        return kernels.matmul[tile_grid(m, n, config)](*arguments, ACC=total, **config)

    @cache
    def descriptors(bm: int, bn: int, bk: int) -> list[TensorDescriptor]:
        shapes = ((a, [bm, bk]), (b, [bk, bn]), (c, [bm, bn]))
        return [TensorDescriptor.from_tensor(matrix, tile) for matrix, tile in shapes]

    def launch_with_descriptors(config: Config) -> None:
        programs = min(tile_grid(m, n, config)[0], processors)
        described = descriptors(config["BM"], config["BN"], config["BK"])
        kernels.descriptor_matmul[(programs,)](*described, m, n, k, PROGRAMS=programs, **config)

    processors = torch.cuda.get_device_properties(DEVICE).multi_processor_count
    torch.set_float32_matmul_precision("high" if kind == "tf32" else "highest")
    one = torch.ones((), device=DEVICE)
    vendor = {
        "i8": partial(torch._int_mm, a, b, out=c),
        "e4m3": partial(torch._scaled_mm, a, b, one, one, out_dtype=result),
    }.get(kind, partial(torch.matmul, a, b, out=c))
    configs = matmul_tiles(m, n, k, kind)
    grid = tile_grid(m, n, configs[0])
    return {
        "Triton": tuned(launch, configs, c, want),
        "Triton, descriptors": tuned(
            launch_with_descriptors, DESCRIPTOR_TILES, c, want, always=True
        ),
        "Triton, same tile": tuned(launch, FIXED_TILE, c, want),
        "Triton, three tiles": tuned(launch, SWEEP_TILES, c, want, always=True),
        "Triton, same IR": tuned(launch, configs[:1], c, want),
        "Nereid from C++": from_cpp(launch, configs[0], grid, arguments, c, want),
        "cuBLAS": library(vendor, want),
    }


def linear(sizes: Sizes) -> Contenders:
    m, n, k, scale = sizes["M"], sizes["N"], sizes["K"], 2**-7
    x, w, bias = random("bf16", m, k), random("i8", n, k), random("bf16", n)
    y, want = x.new_empty(m, n), F.linear(x.float(), w.float() * scale, bias.float())

    def launch(config: Config) -> None:
        kernels.int8_linear[tile_grid(m, n, config)](x, w, bias, y, scale, m, n, k, **config)

    return {
        "Triton": tuned(launch, THIN_LINEAR_TILES if m <= 16 else WIDE_LINEAR_TILES, y, want),
        "read only": read_only(w.view(-1).view(torch.int32), min(4096, k // 4)),
    }


def read_only(words: Tensor, block: int) -> Contender:
    sums = words.new_empty(words.numel() // block)

    def read() -> Tensor:
        kernels.read_only[(sums.numel(),)](words, sums, BLOCK=block, num_warps=8)
        return sums

    return library(read, words.view(-1, block).sum(1).int())


def int4(sizes: Sizes) -> Contenders:
    m, n, k, block = sizes["M"], sizes["N"], sizes["K"], 4096
    x, w = random("bf16", m, k), random("bf16", n, k)
    # Half a byte for each weight, and a 16-bit scale for each 128.
    blocks_read = triton.cdiv(n * (k // 8) + n * triton.cdiv(k, 128) // 2, block)
    return {
        "read only": read_only(random("i8", 4 * block * blocks_read).view(torch.int32), block),
        "bfloat16 cuBLAS": library(partial(F.linear, x, w), F.linear(x.float(), w.float())),
    }


def experts(sizes: Sizes) -> Contenders:
    count, m, n, k = sizes["experts"], sizes["M"], sizes["N"], sizes["K"]
    x, w, y = random("bf16", m, k), random("bf16", count, n, k), random("bf16", m, n)
    # The same shares as in ProductWorkloads.Experts.
    places = [1024 * i + (i * 37 % 61 - 30 if i % count else 0) for i in range(count + 1)]
    starts = [place * m // (1024 * count) for place in places]
    parts = [(x[a:b], w[i].T, y[a:b]) for i, (a, b) in enumerate(pairwise(starts))]

    def multiply() -> Tensor:
        for left, right, result in parts:
            torch.matmul(left, right, out=result)
        return y

    return {"cuBLAS": library(multiply, torch.cat([a.float() @ b.float() for a, b, _ in parts]))}


def convolution(sizes: Sizes) -> Contenders:
    x = random("bf16", sizes["images"], sizes["S"], sizes["S"], sizes["C"]).permute(0, 3, 1, 2)
    filters = random("bf16", sizes["N"], 3, 3, sizes["C"]).permute(0, 3, 1, 2)
    want = F.conv2d(x.float(), filters.float(), padding=1)
    torch.backends.cudnn.benchmark = True
    call = partial(F.conv2d, x, filters, padding=1)
    # cuDNN times its algorithms at the first call.
    with turn():
        call()
    return {"cuDNN": library(call, want)}


def attend(backend: SDPBackend, *operands: Tensor, **options: bool) -> Tensor:
    with sdpa_kernel(backend):
        return F.scaled_dot_product_attention(*operands, **options)


def fastest_backend(
    prepare: Callable[[SDPBackend], Callable[[], Tensor]], want: Tensor
) -> Contender:
    backends = (SDPBackend.CUDNN_ATTENTION, SDPBackend.FLASH_ATTENTION)
    return fastest({backend.name: partial(prepare, backend) for backend in backends}, want)


def attention(sizes: Sizes) -> Contenders:
    heads, length, depth, causal = sizes["heads"], sizes["S"], sizes["D"], bool(sizes["causal"])
    q, k, v, o = (random("f16", 1, heads, length, depth) for _ in range(4))
    arguments = (q, k, v, o, length, depth**-0.5)

    def prepare(backend: SDPBackend) -> Callable[[], Tensor]:
        return partial(attend, backend, q, k, v, is_causal=causal)

    def grid(config: Config) -> tuple[int, int]:
        return length // config["BM"], heads

    def launch(config: Config) -> Any:
        return kernels.attention[grid(config)](*arguments, D=depth, CAUSAL=causal, **config)

    torch.set_float32_matmul_precision("highest")
    groups = zip(*(x.float().split(8, 1) for x in (q, k, v)), strict=True)
    want = torch.cat([attend(SDPBackend.MATH, *group, is_causal=causal) for group in groups], 1)
    configs = ATTENTION_TILES[::-1] if causal else ATTENTION_TILES
    return {
        "Triton": tuned(launch, configs, o, want),
        "Triton, same IR": tuned(launch, configs[:1], o, want),
        "Nereid from C++": from_cpp(launch, configs[0], grid(configs[0]), arguments, o, want),
        "cuDNN": library(prepare(SDPBackend.CUDNN_ATTENTION), want),
        "PyTorch's fastest": fastest_backend(prepare, want),
    }


def attention_backward(sizes: Sizes) -> Contenders:
    *inputs, given = (random("f16", 1, sizes["heads"], sizes["S"], sizes["D"]) for _ in range(4))

    def gradient(backend: SDPBackend, d_out: Tensor, *operands: Tensor) -> Callable[[], Tensor]:
        """All three gradients are computed, and that of the keys is checked."""
        leaves = [x.detach().requires_grad_() for x in operands]
        out = attend(backend, *leaves, is_causal=bool(sizes["causal"]))
        return lambda: torch.autograd.grad(out, leaves, d_out, retain_graph=True)[1]

    torch.set_float32_matmul_precision("highest")
    groups = zip(*(x.float().split(8, 1) for x in (given, *inputs)), strict=True)
    want = torch.cat([gradient(SDPBackend.MATH, *group)() for group in groups], 1)
    best = fastest_backend(lambda backend: gradient(backend, given, *inputs), want)
    return {"PyTorch's fastest": best}


def paged(sizes: Sizes) -> Contenders:
    """PyTorch's cache is not paged."""
    q = random("bf16", sizes["batch"], sizes["heads"], 1, sizes["D"])
    k, v = (random("bf16", sizes["batch"], sizes["keyHeads"], sizes["S"], sizes["D"]) for _ in "kv")
    want = attend(SDPBackend.MATH, q.float(), k.float(), v.float(), enable_gqa=True)
    best = fastest_backend(lambda backend: partial(attend, backend, q, k, v, enable_gqa=True), want)
    return {"PyTorch's fastest": best}


def add(sizes: Sizes) -> Contenders:
    n = sizes["N"]
    a, b, c = (random("f32", n) for _ in range(3))
    # A copy that moves as many bytes as the sum does.
    source, target = (random("f32", 3 * n // 2) for _ in range(2))

    def launch(config: Config) -> None:
        kernels.vector_add[(triton.cdiv(n, config["BLOCK"]),)](a, b, c, n, **config)

    return {
        "Triton": tuned(launch, blocks((512, 4), (1024, 4), (4096, 8)), c, a + b),
        "copy": library(partial(target.copy_, source)),
    }


def rows_of(sizes: Sizes) -> tuple[int, int, Tensor, Tensor]:
    x = random(sizes["type"], sizes["rows"], sizes["N"])
    return sizes["rows"], sizes["N"], x, torch.empty_like(x)


def whole_rows(n: int) -> list[Config]:
    return blocks(*((triton.next_power_of_2(n), warps) for warps in (8, 4, 16)))


def softmax(sizes: Sizes) -> Contenders:
    rows, n, x, y = rows_of(sizes)
    want = torch.softmax(x.double(), 1)

    def launch(config: Config) -> None:
        kernels.softmax[(rows,)](x, y, n, **config)

    return {
        "Triton": tuned(launch, whole_rows(n), y, want),
        "PyTorch": library(partial(torch.softmax, x, 1), want),
        "copy": library(partial(y.copy_, x)),
    }


def layer_norm(sizes: Sizes) -> Contenders:
    rows, n, x, y = rows_of(sizes)
    gain, bias = random(sizes["type"], n), random(sizes["type"], n)
    want = F.layer_norm(x.float(), (n,), gain.float(), bias.float())

    def launch(config: Config) -> None:
        kernels.layer_norm[(rows,)](x, gain, bias, y, n, 1e-5, **config)

    return {"Triton": tuned(launch, whole_rows(n), y, want), "copy": library(partial(y.copy_, x))}


def log_softmax(sizes: Sizes) -> Contenders:
    rows, n, x, y = rows_of(sizes)
    peaks, sums, want = random("f32", rows), random("f32", rows), torch.log_softmax(x.float(), 1)

    def launch(config: Config) -> None:
        kernels.log_softmax[(rows,)](x, y, peaks, sums, n, **config)

    return {
        "Triton, same tile": tuned(launch, blocks((2048, 8)), y, want),
        "PyTorch": library(partial(torch.log_softmax, x, 1), want),
        "copy": library(partial(y.copy_, x)),
    }


def rms_norm(sizes: Sizes) -> Contenders:
    _, n, x, _ = rows_of(sizes)
    gain = random(sizes["type"], n)
    want = F.rms_norm(x.float(), (n,), gain.float(), 1e-5)
    return {"PyTorch": library(partial(F.rms_norm, x, (n,), gain, 1e-5), want)}


def cross_entropy(sizes: Sizes) -> Contenders:
    rows, n, x, _ = rows_of(sizes)
    losses = partial(F.cross_entropy, target=torch.randint(n, (rows,), device=DEVICE))
    want = losses(x.float(), reduction="none")
    return {"PyTorch": library(partial(losses, x, reduction="none"), want)}


def dropout(sizes: Sizes) -> Contenders:
    _, _, x, _ = rows_of(sizes)
    return {"PyTorch": library(partial(F.dropout, x, 0.1), note="(it also stores a mask)")}


def embedding(sizes: Sizes) -> Contenders:
    table = random(sizes["type"], sizes["words"], sizes["N"])
    words = torch.randint(sizes["words"], (sizes["rows"],), device=DEVICE)
    return {"PyTorch": library(partial(F.embedding, words, table), table[words])}
