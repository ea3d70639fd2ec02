"""The peers of the pipelines' rows. All of them work on the same tensors on the card."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import cub
import torch
from measure import timed
from protocol import Contender, Contenders, Reply, Request, Sizes
from torch import Tensor

FAMILY = "array"


def error_of(got: Any, want: Tensor) -> float:
    """Integers must be equal. `got` is a tensor or an array of CuPy's."""
    result = torch.as_tensor(got, device="cuda").reshape(-1)
    if result.numel() != want.numel():
        return 1.0
    if not want.is_floating_point():
        return float(not torch.equal(result, want.reshape(-1)))
    return float((result.double() - want.reshape(-1)).norm() / want.norm())


def with_torch(call: Callable[[], Tensor], want: Tensor) -> Contender:
    return lambda request: timed(request, call, error_of(call(), want), "")


def with_cupy(call: Callable[..., Any], want: Tensor, *operands: Tensor) -> Contender:
    """`call` gets the module, and then the operands as its arrays."""

    def contend(request: Request) -> Reply:
        cupy = import_module("cupy")
        arguments = (cupy, *map(cupy.asarray, operands))
        return timed(request, lambda: call(*arguments), error_of(call(*arguments), want), "")

    return contend


def with_cub(
    family: str, name: str, result: Callable[[], Tensor], want: Tensor, *arguments: Tensor | int
) -> Contender:
    def contend(request: Request) -> Reply:
        call = cub.prepare(family, name, *arguments)
        call()
        return timed(request, call, error_of(result(), want), "")

    return contend


def array_sum(sizes: Sizes) -> Contenders:
    x, total = torch.rand(sizes["N"], device="cuda"), torch.zeros(1, device="cuda")
    want = x.sum(dtype=torch.float64)
    return {
        "CUB": with_cub(FAMILY, "sum", lambda: total, want, x, total, len(x)),
        "CuPy": with_cupy(lambda _, x: x.sum(), want, x),
        "PyTorch": with_torch(x.sum, want),
    }


def array_scan(sizes: Sizes) -> Contenders:
    x = torch.randint(-(2**33), 2**33, (sizes["N"],), device="cuda")
    want, y = torch.cumsum(x, 0), torch.zeros_like(x)
    return {
        "CUB": with_cub(FAMILY, "scan", lambda: y, want, x, y, len(x)),
        "CuPy": with_cupy(lambda cupy, x: cupy.cumsum(x), want, x),
        "PyTorch": with_torch(lambda: torch.cumsum(x, 0), want),
    }


def array_filter(sizes: Sizes) -> Contenders:
    x = torch.randint(-(2**30), 2**30, (sizes["N"],), device="cuda", dtype=torch.int32)
    want, kept = x[x < 0], torch.zeros_like(x)
    count = torch.zeros(1, device="cuda", dtype=torch.int32)
    return {
        "CUB": with_cub(FAMILY, "filter", lambda: kept[: int(count)], want, x, kept, count, len(x)),
        "CuPy": with_cupy(lambda _, x: x[x < 0], want, x),
        "PyTorch": with_torch(lambda: x[x < 0], want),
    }


def map_filter_sum(x: Any) -> Any:
    scaled = x * 3
    return scaled[scaled > 1.5].sum()


def array_fused(sizes: Sizes) -> Contenders:
    x, total = torch.rand(sizes["N"], device="cuda"), torch.zeros(1, device="cuda")
    want = (x * 3)[x * 3 > 1.5].sum(dtype=torch.float64)
    return {
        "CUB": with_cub(FAMILY, "fused", lambda: total, want, x, total, len(x)),
        "CuPy": with_cupy(lambda _, x: map_filter_sum(x), want, x),
        "PyTorch": with_torch(lambda: map_filter_sum(x), want),
    }
