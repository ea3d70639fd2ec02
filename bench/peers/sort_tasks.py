"""The peers of the rows that sort, group, search and multiply sparse matrices."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import torch
from array_tasks import error_of, with_cub, with_cupy, with_torch
from measure import timed
from protocol import Contender, Contenders, Reply, Request, Sizes
from torch import Tensor

FAMILY = "sort"


def random_longs(n: int) -> Tensor:
    """All 64 bits are random."""
    return torch.randint(-(2**31), 2**31, (2 * n,), device="cuda").int().view(torch.int64)


def in_parts(
    peer: str, call: Callable[..., tuple[Any, ...]], want: tuple[Tensor, ...], *operands: Tensor
) -> Contender:
    """`call` gets the peer's module and the operands, and returns several arrays."""

    def contend(request: Request) -> Reply:
        module = import_module(peer)
        arguments = (module, *map(module.asarray, operands))
        error = max(map(error_of, call(*arguments), want))
        return timed(request, lambda: call(*arguments), error, "")

    return contend


def sort_longs(sizes: Sizes) -> Contenders:
    x = random_longs(sizes["N"])
    want, y, spare = torch.sort(x).values, torch.zeros_like(x), torch.zeros_like(x)
    return {
        "CUB": with_cub(FAMILY, "longs", lambda: y, want, x, y, spare, len(x)),
        "CuPy": with_cupy(lambda cupy, x: cupy.sort(x), want, x),
        "PyTorch": with_torch(lambda: torch.sort(x).values, want),
    }


def sort_pairs(sizes: Sizes) -> Contenders:
    n = sizes["N"]
    x = random_longs(n).view(torch.int32)
    keys, values = x[:n], x[n:]

    def in_torch(_: Any, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
        ordered, order = torch.sort(keys, stable=True)
        return ordered, values[order]

    def in_cupy(cupy: Any, keys: Any, values: Any) -> tuple[Any, Any]:
        order = cupy.argsort(keys)
        return keys[order], values[order]

    want, y, spare = in_torch(torch, keys, values), torch.zeros_like(x), torch.zeros_like(x)
    return {
        "CUB": with_cub(FAMILY, "pairs", lambda: y, torch.cat(want), x, y, spare, n),
        "CuPy": in_parts("cupy", in_cupy, want, keys, values),
        "PyTorch": in_parts("torch", in_torch, want, keys, values),
    }


def sort_group_by(sizes: Sizes) -> Contenders:
    n, count = sizes["N"], sizes["groups"]
    ids = torch.randint(0, 2**62, (count,), device="cuda")
    keys = ids[torch.randint(0, count, (n,), device="cuda")]
    values = torch.randint(-(2**40), 2**40, (n,), device="cuda")

    def in_torch(_: Any, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
        distinct, group = torch.unique(keys, return_inverse=True)
        return distinct, torch.zeros_like(distinct).index_add_(0, group, values)

    def in_cupy(cupy: Any, keys: Any, values: Any) -> tuple[Any, Any]:
        distinct, group = cupy.unique(keys, return_inverse=True)
        # It adds only unsigned longs atomically.
        sums = cupy.zeros(len(distinct), cupy.uint64)
        cupy.add.at(sums, group, values.view(cupy.uint64))
        return distinct, sums.view(cupy.int64)

    want = in_torch(torch, keys, values)
    spare, groups = keys.new_zeros(2 * n), keys.new_zeros(2, n)
    found = torch.zeros(1, device="cuda", dtype=torch.int32)
    slots = 1 << (4 * count - 1).bit_length()
    table, sums = keys.new_zeros(slots), keys.new_zeros(slots)

    def reduced() -> Tensor:
        return groups[:, : int(found)]

    def hashed() -> Tensor:
        distinct, order = torch.sort(table[table != -1])
        return torch.cat([distinct, sums[table != -1][order]])

    both, rows = torch.cat(want), (keys, values)
    return {
        "CUDA C": with_cub(FAMILY, "hashTable", hashed, both, *rows, table, sums, slots, n),
        "CUB": with_cub(FAMILY, "sortAndReduce", reduced, both, *rows, spare, groups, found, n),
        "CuPy": in_parts("cupy", in_cupy, want, *rows),
        "PyTorch": in_parts("torch", in_torch, want, *rows),
    }


def sort_nearest(sizes: Sizes) -> Contenders:
    """Rounding may swap neighbours that are almost equally near, so the distances are checked."""
    torch.set_float32_matmul_precision("highest")
    x = torch.rand(sizes["N"], sizes["D"], device="cuda")
    q, k = torch.rand(sizes["queries"], sizes["D"], device="cuda"), sizes["k"]

    def in_torch(x: Tensor, q: Tensor) -> Tensor:
        scores = torch.addmm((x * x).sum(1), q, x.t(), alpha=-2)
        return scores.topk(k, dim=1, largest=False).values + (q * q).sum(1, keepdim=True)

    want = in_torch(x.double(), q.double())
    return {"PyTorch": with_torch(lambda: in_torch(x, q), want)}


def sort_sparse(sizes: Sizes) -> Contenders:
    """One row in 1,024 is 1,024 times as long as the others."""
    n = sizes["N"]
    lengths = torch.where(torch.arange(n, device="cuda") % 1024 == 0, 16384, 16)
    starts = torch.cat([lengths.new_zeros(1), lengths.cumsum(0)]).int()
    entries = int(starts[-1])
    columns = torch.randint(0, n, (entries,), device="cuda", dtype=torch.int32)
    values = torch.rand(entries, device="cuda", dtype=torch.float64)
    x = torch.rand(n, device="cuda", dtype=torch.float64)
    rows = torch.repeat_interleave(lengths)
    want = torch.zeros_like(x).index_add_(0, rows, values * x[columns.long()])
    matrix = torch.sparse_csr_tensor(starts, columns, values, (n, n), check_invariants=False)

    def with_cusparse(request: Request) -> Reply:
        cupy, sparse = import_module("cupy"), import_module("cupyx.scipy.sparse")
        a = sparse.csr_matrix(tuple(map(cupy.array, (values, columns, starts))), shape=(n, n))
        vector = cupy.asarray(x)
        return timed(request, lambda: a @ vector, error_of(a @ vector, want), "cuSPARSE")

    return {"CuPy": with_cusparse, "PyTorch": with_torch(lambda: torch.mv(matrix, x), want)}
