"""More programs for torch.compile. They do not count towards the main score."""

from typing import Any

import torch
import torch.nn.functional as F
from workload_parts import Step, Workloads, compiled, integers, normal

WORKLOADS = Workloads()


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


@WORKLOADS.add
def resampling() -> Step:
    def warp(image: Any, grid: Any) -> Any:
        return F.grid_sample(image, grid.tanh(), align_corners=False)

    def enlarge(x: Any) -> Any:
        return F.interpolate(x, scale_factor=1.5, mode="bicubic")

    def shrink(x: Any) -> Any:
        return F.adaptive_avg_pool2d(x, (50, 50)), F.avg_pool2d(x, 3, 2, 1)

    def edges(x: Any) -> Any:
        padded = F.pad(x, (2, 2, 2, 2), mode="replicate")
        return (padded[..., 4:, 2:-2] - padded[..., 2:-2, :-4]).abs().flip(-1)

    def patches(x: Any) -> Any:
        return F.unfold(x, 3, padding=1)

    def pool(x: Any) -> Any:
        return F.max_pool2d(F.hardswish(x), 2)

    f32 = torch.float32
    last = normal(64, 96, 56, 56).to(memory_format=torch.channels_last).requires_grad_()
    return compiled(
        (warp, (normal(16, 16, 256, 256, dtype=f32), normal(16, 256, 256, 2, dtype=f32))),
        (enlarge, (normal(16, 24, 128, 128, dtype=f32),)),
        (shrink, (normal(32, 64, 113, 113, grad=True),)),
        (edges, (normal(24, 3, 720, 1280, dtype=torch.float16),)),
        (patches, (normal(16, 32, 96, 96),)),
        (pool, (last,)),
    )


@WORKLOADS.add
def short_rows() -> Step:
    def route(logits: Any) -> Any:
        weights = logits.softmax(-1)
        return weights, weights.max(-1)

    def head_norm(x: Any, gain: Any) -> Any:
        return F.layer_norm(x, (80,), gain)

    def relative_scores(scores: Any, table: Any, buckets: Any) -> Any:
        return (scores + table[buckets].permute(2, 0, 1)).softmax(-1)

    def cosine(a: Any, b: Any) -> Any:
        return F.cosine_similarity(a, b, -1)

    def normals(a: Any, b: Any) -> Any:
        return F.normalize(torch.linalg.cross(a, b), dim=-1)

    def channel_norm(x: Any) -> Any:
        return (x - x.mean(1, keepdim=True)) * x.var(1, keepdim=True).rsqrt()

    def running(x: Any) -> Any:
        return x.logcumsumexp(-1)

    f32 = torch.float32
    return compiled(
        (route, (normal(1 << 19, 60, dtype=f32),)),
        (head_norm, (normal(400_000, 80, grad=True), normal(80, grad=True))),
        (relative_scores, (normal(64, 12, 197, 197), normal(732, 12), integers(732, 197, 197))),
        (cosine, (normal(100_000, 300), normal(100_000, 300))),
        (normals, (normal(1 << 22, 3, dtype=f32), normal(1 << 22, 3, dtype=f32))),
        (channel_norm, (normal(64, 192, 57, 57),)),
        (running, (normal(30_000, 700, dtype=f32),)),
    )


@WORKLOADS.add
def training_parts() -> Step:
    def dropped(x: Any, rest: Any) -> Any:
        return F.rms_norm(F.dropout(x, 0.1) + rest, x.shape[-1:])

    def loss(logits: Any, labels: Any) -> Any:
        return F.cross_entropy(logits.float(), labels, reduction="none", label_smoothing=0.1)

    def focal(logits: Any, wanted: Any) -> Any:
        each = F.binary_cross_entropy_with_logits(logits, wanted.float(), reduction="none")
        return (each * (1 - (-each).exp()) ** 2).mean()

    def permute_tokens(x: Any, order: Any, weights: Any) -> Any:
        return (x[order].view(-1, 2, x.shape[-1]) * weights[..., None]).sum(1)

    def pick(x: Any, places: Any) -> Any:
        return x.gather(1, places) * 2

    def to_blocks(x: Any) -> Any:
        blocks = x.view(len(x), -1, 32).float()
        scale = blocks.abs().amax(-1, keepdim=True) / 448
        return (blocks / scale).to(torch.float8_e4m3fn).flatten(1).T.contiguous(), scale

    f32 = torch.float32
    return compiled(
        (dropped, (normal(16384, 1536, grad=True), normal(16384, 1536))),
        (loss, (normal(4096, 30522, grad=True), integers(30522, 4096))),
        (focal, (normal(200_000, 91, dtype=f32, grad=True), normal(200_000, 91, dtype=f32) > 0)),
        (permute_tokens, (normal(16384, 2048), integers(16384, 16384), normal(8192, 2))),
        (pick, (normal(8192, 4096), integers(4096, 8192, 1000))),
        (to_blocks, (normal(8192, 4096),)),
    )


@WORKLOADS.add
def dynamic_rows() -> Step:
    def log_probabilities(x: Any) -> Any:
        return x.log_softmax(-1)

    def column_means(x: Any, kept: Any) -> Any:
        return (x * kept[..., None]).sum(1) / kept.sum(1, keepdim=True)

    def rotate(x: Any, angle: Any) -> Any:
        a, b = x[..., ::2], x[..., 1::2]
        turned = a * angle.cos() - b * angle.sin(), a * angle.sin() + b * angle.cos()
        return torch.stack(turned, -1).flatten(-2)

    def instance_norm(x: Any) -> Any:
        return F.leaky_relu(F.instance_norm(x))

    def enlarge(x: Any) -> Any:
        return F.interpolate(x, scale_factor=2.0, mode="bilinear")

    def swap(x: Any) -> Any:
        return x.transpose(1, 2).contiguous()

    return compiled(
        (log_probabilities, (normal(6000, 5003, grad=True),)),
        (column_means, (normal(96, 333, 1030), normal(96, 333).abs())),
        (rotate, (normal(12, 20, 1001, 96), normal(1001, 48))),
        (instance_norm, (normal(12, 70, 151, 203),)),
        (enlarge, (normal(6, 40, 151, 203),)),
        (swap, (normal(50, 777, 641),)),
        dynamic=True,
    )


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
def speech_layers() -> Step:
    def gated(x: Any, gain: Any, bias: Any) -> Any:
        return F.silu(F.batch_norm(F.glu(x, 1), None, None, gain, bias, training=True))

    def snake(x: Any, frequency: Any) -> Any:
        return x + (frequency * x).sin().square() / (frequency.abs() + 0.1)

    def cell(gates: Any, state: Any) -> Any:
        keep, admit, candidate, show = gates.chunk(4, -1)
        state = keep.sigmoid() * state + admit.sigmoid() * candidate.tanh()
        return state, show.sigmoid() * state.tanh()

    return compiled(
        (gated, (normal(40, 1024, 750, grad=True), normal(512, grad=True), normal(512, grad=True))),
        (snake, (normal(12, 192, 11_025, grad=True), normal(192, 1, grad=True))),
        (cell, (normal(14_000, 4 * 640, grad=True), normal(14_000, 640, grad=True))),
    )


@WORKLOADS.add
def analytics() -> Step:
    def great_circle(a: Any, b: Any) -> Any:
        half = ((a - b) / 2).sin().square()
        chord = half[:, 0] + a[:, 0].cos() * b[:, 0].cos() * half[:, 1]
        return 2 * chord.clamp(0, 1).sqrt().asin()

    def bins(x: Any, edges: Any) -> Any:
        return torch.bucketize(x, edges).to(torch.uint8)

    def crossed(a: Any, b: Any) -> Any:
        mixed = (a * 1_000_003) ^ b
        return ((mixed ^ (mixed >> 17)) % 999_983).int()

    def skewness(x: Any, known: Any) -> Any:
        count = known.sum(1, keepdim=True)
        centred = (x - (x * known).sum(1, keepdim=True) / count) * known
        return centred.pow(3).sum(1) / centred.square().sum(1).pow(1.5)

    def likelihood(x: Any, means: Any, widths: Any) -> Any:
        return (-((x[:, None] - means) / widths.exp()).square() / 2 - widths).logsumexp(1)

    def ranges(ticks: Any) -> Any:
        bars = ticks.view(-1, 30, ticks.shape[-1])
        return bars.amax(1) - bars.amin(1)

    f32, f64 = torch.float32, torch.float64
    return compiled(
        (great_circle, (normal(5_000_000, 2, dtype=f64), normal(5_000_000, 2, dtype=f64))),
        (bins, (normal(18_000_000, dtype=f32), normal(200, dtype=f32).sort().values)),
        (crossed, (integers(1 << 30, 9_000_000), integers(1 << 30, 9_000_000))),
        (skewness, (normal(25_000, 1461, dtype=f32), normal(25_000, 1461, dtype=f32) > -1)),
        (likelihood, (normal(2_000_000, dtype=f32), normal(24, dtype=f32), normal(24, dtype=f32))),
        (ranges, (normal(48_000, 505, dtype=f32),)),
    )
