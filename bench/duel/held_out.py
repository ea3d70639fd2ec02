"""Programs on which nothing is tuned, to show whether a gain is general."""

from typing import Any

import torch
import torch.nn.functional as F
from workload_parts import Step, Workloads, backward, compiled, integers, normal, with_templates

WORKLOADS = Workloads()


@WORKLOADS.add
def fla_rwkv6() -> Step:
    from fla.ops.rwkv6 import chunk_rwkv6

    shape = 5, 2800, 24, 64
    r, k, v = (F.normalize(normal(*shape), dim=-1).requires_grad_() for _ in "rkv")
    decay, bonus = (F.logsigmoid(normal(*shape)) / 16).requires_grad_(), normal(24, 64, grad=True)
    return lambda: backward(chunk_rwkv6(r, k, v, decay, bonus))


@WORKLOADS.add
def fla_forgetting() -> Step:
    from fla.ops.forgetting_attn import parallel_forgetting_attn

    q, k, v = (normal(3, 2500, heads, 64, grad=True) for heads in (24, 6, 6))
    decay = F.logsigmoid(normal(3, 2500, 24, dtype=torch.float32) + 4).requires_grad_()
    return lambda: backward(parallel_forgetting_attn(q, k, v, decay))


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
def library_layers() -> Step:
    from conch.ops.activation.silu_and_mul import silu_and_mul
    from conch.ops.normalization.gemma_rms_norm import gemma_rms_norm
    from fla.modules.activations import sigmoidglu
    from liger_kernel.transformers import functional as liger

    streams, update = normal(2, 3500, 4, 1792, grad=True), normal(2, 3500, 1792, grad=True)
    before, after = (normal(2, 3500, 4, dtype=torch.float32, grad=True) for _ in range(2))
    across = normal(2, 3500, 4, 4, dtype=torch.float32, grad=True)
    x, gain, wide = normal(18_000, 2048), normal(2048), normal(4500, 2 * 8960)
    gate, value = normal(9000, 3584, grad=True), normal(9000, 3584, grad=True)

    def step() -> None:
        backward(liger.liger_mhc_pre(streams, before))
        backward(liger.liger_mhc_post_res(streams, update, after, across))
        backward(sigmoidglu(gate, value))
        silu_and_mul(wide)
        gemma_rms_norm(x.clone(), gain, 1e-6)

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
