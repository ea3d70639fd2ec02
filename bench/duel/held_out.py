"""Programs without a dot on which nothing is tuned, to show whether a gain is general."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from workload_parts import Step, Workloads, backward, integers, normal

WORKLOADS = Workloads()


def compiled(*calls: tuple[Callable[..., Any], tuple[Any, ...]], dynamic: bool = False) -> Step:
    """Compiles each function apart, and differentiates those with inputs that ask for it."""
    parts = [(torch.compile(function, dynamic=dynamic), inputs) for function, inputs in calls]

    def step() -> None:
        for function, inputs in parts:
            result = function(*inputs)
            if any(each.requires_grad for each in inputs):
                backward(result)

    return step


@WORKLOADS.add
def more_liger() -> Step:
    from liger_kernel.transformers import functional as liger

    x, scores = normal(6144, 5120, grad=True), normal(32768, 1000, grad=True)
    gain, bias = normal(5120, grad=True), normal(5120, grad=True)
    one, three = normal(1, grad=True), normal(3, grad=True)
    p, q = (normal(2048, 16000, dtype=torch.float32).softmax(-1) for _ in "pq")
    p.requires_grad_()
    queries, keys = normal(2, 3000, 28, 128, grad=True), normal(2, 3000, 4, 128, grad=True)
    angle = normal(3, 2, 3000, 128)

    def step() -> None:
        backward(liger.liger_softmax(scores))
        backward(liger.liger_relu_squared(x * 1))
        backward(liger.liger_dyt(x, one, gain, bias))
        liger.liger_tvd(p, q).backward()
        turned = ((each * 1).transpose(1, 2) for each in (queries, keys))
        backward(liger.liger_qwen2vl_mrope(*turned, angle.cos(), angle.sin(), [16, 24, 24]))
        backward(liger.liger_poly_norm(x, three, one[0], in_place=False))

    return step


@WORKLOADS.add
def more_fla() -> Step:
    from fla.modules.norm.fused_norm_gate import rms_norm_gated
    from fla.modules.norm.l2norm import l2norm
    from fla.modules.rotary.ops import rotary_embedding
    from fla.modules.token_shift import token_shift
    from fla.ops.utils import chunk_global_cumsum, mean_pooling

    x, gate = normal(4, 4000, 12, 128, grad=True), normal(4, 4000, 12, 128, grad=True)
    gain, angle = normal(128, grad=True), normal(4000, 64)
    tokens = normal(8, 2000, 2560, grad=True)

    def step() -> None:
        backward(l2norm(x))
        backward(rms_norm_gated(x, gate, gain, None))
        backward(rotary_embedding(x, angle.cos(), angle.sin()))
        backward(token_shift(tokens))
        backward(mean_pooling(x, 64))
        chunk_global_cumsum(x.detach())

    return step


@WORKLOADS.add
def optimisers() -> Step:
    shapes = (3072, 3072), (11008, 1024), (50257, 256), (3072,)
    weights = [normal(*shape, dtype=torch.float32, grad=True) for shape in shapes]
    for each in weights:
        each.grad = torch.randn_like(each)
    optimiser = torch.optim.AdamW(weights, foreach=True)

    @torch.compile
    def adam() -> None:
        optimiser.step()

    def adafactor(w: Any, g: Any, rows: Any, columns: Any) -> None:
        square = g.float().square() + 1e-30
        rows.lerp_(square.mean(1), 0.1)
        columns.lerp_(square.mean(0), 0.1)
        update = g * (rows / rows.mean()).rsqrt()[:, None] * columns.rsqrt()
        w.sub_(1e-3 * update / update.square().mean().sqrt().clamp_min(1))

    def lion_with_byte_state(w: Any, g: Any, state: Any, scale: Any) -> None:
        momentum, blocks = state * scale, g.view(-1, 256).float()
        w.sub_(1e-4 * momentum.lerp(blocks, 0.1).sign().view_as(w))
        momentum = momentum.lerp(blocks, 0.01)
        scale.copy_(momentum.abs().amax(1, keepdim=True) / 127 + 1e-12)
        state.copy_((momentum / scale).round())

    w, g = normal(5120, 5632, dtype=torch.float32), normal(5120, 5632)
    rows, columns = (torch.ones(size, device="cuda") for size in w.shape)
    state = integers(127, w.numel() // 256, 256, dtype=torch.int8)
    scale = torch.ones(len(state), 1, device="cuda")
    others = compiled(
        (adafactor, (w, g, rows, columns)), (lion_with_byte_state, (w, g, state, scale))
    )

    def step() -> None:
        others()
        adam()

    return step


@WORKLOADS.add
def dynamic_shapes() -> Step:
    def residual_norm(x: Any, rest: Any, gain: Any) -> Any:
        return F.layer_norm(x + F.gelu(rest), x.shape[-1:]) * gain

    def masked_softmax(scores: Any, lengths: Any) -> Any:
        hidden = torch.arange(scores.shape[-1], device="cuda") >= lengths[:, None, None, None]
        return scores.masked_fill(hidden, -1e4).softmax(-1)

    def extend_cache(old: Any, new: Any) -> Any:
        return torch.cat([old, new.transpose(1, 2)], 2).repeat_interleave(4, 1)

    def gate(x: Any) -> Any:
        a, b = x.chunk(2, -1)
        return F.silu(a) * b

    x, rest = normal(24, 777, 1280, grad=True), normal(24, 777, 1280, grad=True)
    return compiled(
        (residual_norm, (x, rest, normal(1280, grad=True))),
        (masked_softmax, (normal(14, 12, 501, 501), integers(400, 14) + 100)),
        (extend_cache, (normal(10, 6, 1500, 96), normal(10, 37, 6, 96))),
        (gate, (normal(5003, 2 * 5504, grad=True),)),
        dynamic=True,
    )


@WORKLOADS.add
def images() -> Step:
    def decoder_block(x: Any, gain: Any) -> Any:
        return F.interpolate(F.silu(F.group_norm(x, 32, gain)), scale_factor=2.0)

    def shifted_windows(x: Any) -> Any:
        windows = x.roll((-3, -3), (1, 2)).view(-1, 8, 7, 8, 7, 96).transpose(2, 3)
        return F.layer_norm(windows.reshape(-1, 49, 96), (96,))

    def preprocess(photos: Any) -> Any:
        planes = photos.permute(0, 3, 1, 2).float() / 255
        resized = F.interpolate(planes, size=(299, 299), mode="bilinear")
        return ((resized - 0.45) / 0.225).half().contiguous()

    def blur_and_shuffle(x: Any) -> Any:
        return F.pixel_shuffle(F.avg_pool2d(F.pad(x, (1, 1, 1, 1), mode="reflect"), 3, 1), 2)

    return compiled(
        (decoder_block, (normal(16, 320, 64, 64, grad=True), normal(320, grad=True))),
        (shifted_windows, (normal(96, 56, 56, 96),)),
        (preprocess, (integers(256, 64, 480, 640, 3, dtype=torch.uint8),)),
        (blur_and_shuffle, (normal(16, 48, 180, 320, dtype=torch.float16),)),
    )


@WORKLOADS.add
def tables() -> Step:
    def pooled_embeddings(table: Any, ids: Any) -> Any:
        return F.embedding(ids, table).sum(1)

    def graph_messages(nodes: Any, sources: Any, targets: Any, weights: Any) -> Any:
        return torch.zeros_like(nodes).index_add(0, targets, nodes[sources] * weights[:, None])

    def unpack_nibbles(packed: Any, scales: Any) -> Any:
        values = torch.stack([packed & 15, packed >> 4], -1).view(len(packed), -1, 64)
        return ((values.half() - 8) * scales[..., None]).flatten(1)

    def sample(logits: Any, noise: Any) -> Any:
        return (logits.float() / 0.7 + noise).argmax(-1)

    def standardise(columns: Any) -> Any:
        variance, mean = torch.var_mean(columns, 0)
        return (columns - mean) * variance.rsqrt()

    f32, edges = torch.float32, 1 << 20
    ends = integers(200_000, edges), integers(200_000, edges)
    packed, scales = (
        integers(256, 8192, 3584, dtype=torch.uint8),
        normal(8192, 112, dtype=torch.float16),
    )
    return compiled(
        (
            pooled_embeddings,
            (normal(500_000, 96, dtype=f32, grad=True), integers(500_000, 16384, 26)),
        ),
        (graph_messages, (normal(200_000, 48, dtype=f32), *ends, normal(edges, dtype=f32))),
        (unpack_nibbles, (packed, scales)),
        (sample, (normal(256, 151_936), normal(256, 151_936, dtype=f32))),
        (standardise, (normal(1_000_000, 39, dtype=f32),)),
    )
