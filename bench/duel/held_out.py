"""Programs on which nothing is tuned, to show whether a gain is general."""

from typing import Any

import torch
import torch.nn.functional as F
from workload_parts import Step, Workloads, backward, compiled, integers, normal, with_templates

WORKLOADS = Workloads()


@WORKLOADS.add
def fla_retention() -> Step:
    from fla.ops.retention import chunk_retention

    q, k = (F.normalize(normal(6, 3000, 8, 64), dim=-1).requires_grad_() for _ in "qk")
    v = normal(6, 3000, 8, 256, grad=True)
    return lambda: backward(chunk_retention(q, k, v))


@WORKLOADS.add
def fla_forgetting() -> Step:
    from fla.ops.forgetting_attn import parallel_forgetting_attn

    q, k, v = normal(3, 2500, 24, 64), normal(3, 2500, 6, 64), normal(3, 2500, 6, 64)
    decay = F.logsigmoid(normal(3, 2500, 24, dtype=torch.float32) + 4)
    return lambda: parallel_forgetting_attn(q, k, v, decay)


@WORKLOADS.add
def windowed_attention() -> Step:
    from torch.nn.attention.flex_attention import create_block_mask
    from torch.nn.attention.flex_attention import flex_attention as flex

    def is_near(_batch: Any, _head: Any, i: Any, j: Any) -> Any:
        return (i >= j) & (i - j < 1024)

    def capped(score: Any, _batch: Any, _head: Any, _i: Any, _j: Any) -> Any:
        return 30 * torch.tanh(score / 30)

    q, k, v = (normal(2, heads, 6144, 64, dtype=torch.float16) for heads in (32, 8, 8))
    mask, run = create_block_mask(is_near, None, None, 6144, 6144), torch.compile(flex)
    return lambda: run(q, k, v, score_mod=capped, block_mask=mask, enable_gqa=True)


@WORKLOADS.add
def encoder_products() -> Step:
    def layer(x: Any, weights: Any, rest: Any, q: Any, k: Any) -> Any:
        return F.relu(x @ weights) + rest, q @ k.transpose(1, 2)

    shapes = (12608, 3072), (3072, 768), (12608, 768), (384, 200, 96), (384, 200, 96)
    inputs = [normal(*shape, dtype=torch.float16) / 4 for shape in shapes]
    run = with_templates(layer)
    return lambda: run(*inputs)


@WORKLOADS.add
def strided_convolution() -> Step:
    image, filters = (
        normal(*shape, dtype=torch.float16).to(memory_format=torch.channels_last)
        for shape in ((48, 64, 76, 76), (192, 64, 5, 5))
    )
    run = with_templates(lambda x, w: F.silu(F.conv2d(x, w, stride=2, padding=2)))
    return lambda: run(image, filters)


@WORKLOADS.add
def liger_diffusion() -> Step:
    from liger_kernel.transformers import functional as liger

    x, gain = normal(8, 2304, 1152, grad=True), normal(1152, grad=True)
    scale, shift = normal(8, 1152, grad=True), normal(8, 1152, grad=True)
    blocks, scores = normal(6, 4, 1024, 1152, grad=True), normal(20000, 900, grad=True)

    def step() -> None:
        backward(liger.liger_modulated_rms_norm(x, gain, scale, shift))
        backward(liger.liger_attn_res(blocks, gain / 32, gain))
        backward(liger.liger_sparsemax(scores))

    return step


@WORKLOADS.add
def fla_layers() -> Step:
    from fla.modules.activations import swish
    from fla.modules.norm.layernorm import group_norm
    from fla.modules.norm.layernorm_gated import rmsnorm_fn
    from fla.ops.gla import fused_recurrent_gla

    x, gate, gain = (normal(*shape, grad=True) for shape in ((12000, 2560), (12000, 2560), (2560,)))
    q, k, v = (F.normalize(normal(32, 128, 16, 64), dim=-1) for _ in "qkv")
    decay = F.logsigmoid(normal(32, 128, 16, 64)) / 8

    def step() -> None:
        backward(group_norm(x, gain, gain, num_groups=10))
        backward(rmsnorm_fn(x, gain, None, gate, group_size=640))
        backward(swish(x))
        fused_recurrent_gla(q, k, v, decay)

    return step


@WORKLOADS.add
def convnext_block() -> Step:
    def block(x: Any, gain: Any, scale: Any) -> Any:
        y = F.gelu(F.layer_norm(x.permute(0, 2, 3, 1), (160,), gain))
        energy = torch.linalg.vector_norm(y, dim=(1, 2), keepdim=True)
        y = y * (energy / (energy.mean(-1, keepdim=True) + 1e-6)) * scale
        return x + y.permute(0, 3, 1, 2)

    return compiled(
        (block, (normal(48, 160, 60, 60, grad=True), normal(160, grad=True), normal(160)))
    )


@WORKLOADS.add
def simulations() -> Step:
    def diffuse(u: Any) -> Any:
        around = sum(u.roll(step, axis) for step in (1, -1) for axis in range(3))
        return u + 0.1 * (around - 6 * u)

    def assign(points: Any, centres: Any) -> Any:
        return (points[:, None] - centres).square().sum(-1).argmin(1)

    def overlaps(a: Any, b: Any) -> Any:
        sides = torch.minimum(a[:, None, 2:], b[:, 2:]) - torch.maximum(a[:, None, :2], b[:, :2])
        return sides.clamp_min(0).prod(-1)

    def look_up(x: Any, table: Any) -> Any:
        place = x.sigmoid() * (len(table) - 2)
        first = place.long()
        return torch.lerp(table[first], table[first + 1], place - first)

    def drawdown(returns: Any) -> Any:
        wealth = (returns / 100).cumsum(1).exp()
        return wealth.amax(1) - wealth[:, -1]

    def frames(signal: Any, window: Any) -> Any:
        return (signal.unfold(-1, 400, 160) * window).square().mean(-1).log1p()

    f32 = torch.float32
    return compiled(
        (diffuse, (normal(250, 250, 250, dtype=f32),)),
        (assign, (normal(400_000, 6, dtype=f32), normal(50, 6, dtype=f32))),
        (overlaps, (normal(6000, 4, dtype=f32), normal(3500, 4, dtype=f32))),
        (look_up, (normal(20_000_000, dtype=f32), normal(5000, dtype=f32))),
        (drawdown, (normal(60_000, 252, dtype=torch.float64),)),
        (frames, (normal(96, 240_000, dtype=f32), normal(400, dtype=f32))),
    )


@WORKLOADS.add
def decoding() -> Step:
    def penalise(logits: Any, seen: Any) -> Any:
        return logits.scatter(1, seen, -100.0).float().softmax(-1)

    def entropy(logits: Any) -> Any:
        logs = logits.float().log_softmax(-1)
        return -(logs.exp() * logs).sum(-1)

    def reorder_beams(cache: Any, beams: Any) -> Any:
        return cache.index_select(0, beams)

    def merge_splits(parts: Any, logs: Any) -> Any:
        return (parts * logs.softmax(1)[..., None]).sum(1).bfloat16()

    f32 = torch.float32
    return compiled(
        (penalise, (normal(192, 100_277), integers(100_277, 192, 500))),
        (entropy, (normal(1500, 32_003),)),
        (reorder_beams, (normal(40, 10, 900, 80), integers(40, 40))),
        (merge_splits, (normal(16384, 12, 128, dtype=f32), normal(16384, 12, dtype=f32))),
        dynamic=True,
    )
