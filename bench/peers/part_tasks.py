"""The peers of the kernels between a model's products: torch.compile, and Liger's own kernels."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import torch
from measure import let_inductor_tune_in_turns, library
from protocol import Contender, Contenders, Sizes
from torch import Tensor
from torch.nn import functional

DEVICE = "cuda"
EPSILON = 1e-5
HEAD_WIDTH = 64
PAGE = 16


def random(*shape: int, dtype: Any = torch.bfloat16) -> Tensor:
    return torch.randn(shape, device=DEVICE, dtype=dtype)


def tables(sizes: Sizes, count: int) -> list[Tensor]:
    return [random(sizes["rows"], sizes["N"]) for _ in range(count)]


def peers(
    function: Callable[..., Any],
    operands: list[Any],
    liger: tuple[str, Callable[[Any], Callable[[], Any]]] | None = None,
    is_random: bool = False,
) -> Contenders:
    """Each side's first result is checked against the function, run eagerly on copies.

    `liger` names a module, and makes a call from it.
    """

    def first(call: Callable[[], Any]) -> Tensor:
        results = call()
        return results if isinstance(results, Tensor) else results[0]

    def contender(prepare: Callable[[], Callable[[], Any]]) -> Contender:
        def contend(request: Any) -> Any:
            copies = (each.clone() if isinstance(each, Tensor) else each for each in operands)
            want = None if is_random else first(partial(function, *copies))
            return library(partial(first, prepare()), want)(request)

        return contend

    let_inductor_tune_in_turns()
    compiled = torch.compile(function, dynamic=False)
    contenders = {"torch.compile": contender(lambda: partial(compiled, *operands))}
    if liger:
        name, prepare = liger
        contenders["Liger"] = contender(lambda: prepare(import_module(f"liger_kernel.ops.{name}")))
    return contenders


def part_rotary(sizes: Sizes) -> Contenders:
    heads = sizes["N"] // HEAD_WIDTH
    q, k = (random(1, sizes["rows"], n, HEAD_WIDTH) for n in (heads - heads // 5, heads // 5))
    angles = random(1, sizes["rows"], HEAD_WIDTH // 2).repeat(1, 1, 2)
    operands = [q.transpose(1, 2), k.transpose(1, 2), angles.cos(), angles.sin()]

    def rotate(q: Tensor, k: Tensor, cos: Tensor, sin: Tensor) -> list[Tensor]:
        halves = (x.chunk(2, -1) for x in (q, k))
        return [torch.cat((a, b), -1) * cos + torch.cat((-b, a), -1) * sin for a, b in halves]

    return peers(rotate, operands, ("rope", lambda ops: partial(ops.rope_forward, *operands)))


def part_append(sizes: Sizes) -> Contenders:
    pages = -(-sizes["rows"] // PAGE)
    table = torch.arange(pages, device=DEVICE).flip(0)
    positions = torch.arange(sizes["rows"], device=DEVICE)

    def append(k: Tensor, v: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        slots = table[positions // PAGE] * PAGE + positions % PAGE
        keys[slots], values[slots] = k, v
        return keys

    return peers(append, [*tables(sizes, 2), *(random(pages * PAGE, sizes["N"]) for _ in "kv")])


def part_swiglu(sizes: Sizes) -> Contenders:
    gate, up = tables(sizes, 2)
    return peers(
        lambda gate, up: functional.silu(gate) * up,
        [gate, up],
        ("swiglu", lambda ops: lambda: ops.swiglu_forward(gate, up)[2]),
    )


def part_swiglu_back(sizes: Sizes) -> Contenders:
    def slopes(gate: Tensor, up: Tensor, dy: Tensor) -> tuple[Tensor, Tensor]:
        return torch.ops.aten.silu_backward(dy * up, gate), dy * functional.silu(gate)

    operands = tables(sizes, 3)
    return peers(slopes, operands, ("swiglu", lambda ops: partial(ops.swiglu_backward, *operands)))


def part_gelu_back(sizes: Sizes) -> Contenders:
    return peers(lambda dy, x: torch.ops.aten.gelu_backward(dy, x), tables(sizes, 2))


def part_add_norm(sizes: Sizes) -> Contenders:
    def add_norm(x: Tensor, residual: Tensor, gain: Tensor) -> tuple[Tensor, Tensor]:
        return functional.rms_norm(x + residual, gain.shape, gain, EPSILON), x + residual

    def with_liger(ops: Any) -> Callable[[], Any]:
        return partial(ops.fused_add_rms_norm_forward, *operands, EPSILON, 0.0, "llama")

    operands = [*tables(sizes, 2), random(sizes["N"])]
    return peers(add_norm, operands, ("fused_add_rms_norm", with_liger))


def norm_slopes(dy: Tensor, x: Tensor, gain: Tensor, centres: bool) -> list[Tensor]:
    values = x.float() - x.float().mean(1, keepdim=True) if centres else x.float()
    factor = (values.square().mean(1, keepdim=True) + EPSILON).rsqrt()
    unit, d_unit = values * factor, dy.float() * gain
    across = d_unit - unit * (d_unit * unit).mean(1, keepdim=True)
    dx = (across - d_unit.mean(1, keepdim=True) if centres else across) * factor
    sums = [(dy * unit).sum(0), *([dy.float().sum(0)] if centres else [])]
    return [each.to(x.dtype) for each in (dx, *sums)]


def part_rms_back(sizes: Sizes) -> Contenders:
    (dy, x), gain = tables(sizes, 2), random(sizes["N"])

    def with_liger(ops: Any) -> Callable[[], Any]:
        _, _, kept, block, warps, mode = ops.rms_norm_forward(x, gain, EPSILON, 0.0, "llama", None)
        return partial(
            ops.rms_norm_backward, dy, x, gain, kept, 0.0, mode, block, warps, False, None
        )

    return peers(norm_slopes, [dy, x, gain, False], ("rms_norm", with_liger))


def part_layer_back(sizes: Sizes) -> Contenders:
    (dy, x), gain, bias = tables(sizes, 2), random(sizes["N"]), random(sizes["N"])

    def with_liger(ops: Any) -> Callable[[], Any]:
        kept = ops.layer_norm_forward(x, gain, bias, EPSILON)[2:4]
        return partial(ops.layer_norm_backward, dy, x, gain, bias, *kept)

    return peers(norm_slopes, [dy, x, gain, True], ("layer_norm", with_liger))


def part_embedding_back(sizes: Sizes) -> Contenders:
    indices = torch.arange(sizes["rows"], device=DEVICE) * 7 % -(-sizes["rows"] // 2)
    (dy,) = tables(sizes, 1)
    return peers(lambda table, dy: table.index_add_(0, indices, dy.float()), [dy.float(), dy])


def part_cross_entropy(sizes: Sizes) -> Contenders:
    (logits,) = tables(sizes, 1)
    labels = torch.arange(sizes["rows"], device=DEVICE) * 7 % sizes["N"]

    def slopes(logits: Tensor) -> tuple[Tensor, Tensor]:
        logs = logits.float().log_softmax(1)
        chosen = torch.arange(logits.shape[1], device=DEVICE) == labels[:, None]
        gradient = (logs.exp() - chosen.float()) / len(logits)
        return gradient.to(logits.dtype), -logs.gather(1, labels[:, None])

    def with_liger(ops: Any) -> Callable[[], Any]:
        # It computes the gradient, in place, only of a tensor that asks for one.
        own = logits.clone().requires_grad_()
        options = (None, -100, 0.0, 0.0, "mean", None, False)
        return lambda: ops.cross_entropy_forward(own, labels, *options)[-1].detach()

    return peers(slopes, [logits], ("cross_entropy", with_liger))


def part_sample(sizes: Sizes) -> Contenders:
    def draw(logits: Tensor) -> Tensor:
        best, tokens = (logits / 0.8).topk(50)
        chances = best.softmax(1)
        chances = chances.masked_fill(chances.cumsum(1) - chances >= 0.9, 0)
        return tokens.gather(1, (chances / -torch.rand_like(chances).log()).argmax(1, True))

    return peers(draw, [random(sizes["rows"], sizes["N"], dtype=torch.float32)], is_random=True)


def part_adamw(sizes: Sizes) -> Contenders:
    weights = [random(sizes["N"], dtype=torch.float32) for _ in range(sizes["rows"])]
    for each in weights:
        each.grad = torch.randn_like(each)
    optimiser = torch.optim.AdamW(weights, fused=True)
    return {"PyTorch fused": library(optimiser.step)}
