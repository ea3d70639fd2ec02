"""Public Triton programs, at the sizes that people run them."""

from typing import Any

import torch
import torch.nn.functional as F
from workload_parts import Step, Workloads, backward, integers, normal, with_templates

WORKLOADS = Workloads()


@WORKLOADS.add
def liger_norms() -> Step:
    from liger_kernel.transformers import functional as liger

    x, rest, gain, bias = (
        normal(*shape, grad=True) for shape in ((8192, 4096), (8192, 4096), (4096,), (4096,))
    )
    image, scale = normal(32, 256, 4096, grad=True), normal(256, grad=True)

    def step() -> None:
        backward(liger.liger_rms_norm(x, gain, 1e-6))
        backward(liger.liger_layer_norm(x, gain, bias, 1e-6))
        backward(liger.liger_fused_add_rms_norm(x, rest, gain, 1e-6))
        backward(liger.liger_group_norm(image, scale, scale, 256, 32, 1e-6))

    return step


@WORKLOADS.add
def liger_layers() -> Step:
    from liger_kernel.transformers import functional as liger

    a, b = normal(4096, 14336, grad=True), normal(4096, 14336, grad=True)
    q, k, angle = (
        normal(4, 2048, 32, 128, grad=True),
        normal(4, 2048, 8, 128, grad=True),
        normal(1, 2048, 128),
    )

    def step() -> None:
        backward(liger.liger_swiglu(a * 1, b * 1))
        backward(liger.liger_geglu(a * 1, b * 1))
        backward(
            liger.liger_rope(
                (q * 1).transpose(1, 2), (k * 1).transpose(1, 2), angle.cos(), angle.sin()
            )
        )

    return step


@WORKLOADS.add
def liger_losses() -> Step:
    from liger_kernel.transformers import functional as liger

    logits, labels = normal(2048, 128256, grad=True), integers(128256, 2048)
    p, q = (normal(1024, 32000, dtype=torch.float32).log_softmax(-1) for _ in "pq")
    p.requires_grad_()

    def step() -> None:
        liger.liger_cross_entropy(logits * 1, labels).mul(0.5).backward()
        liger.liger_kl_div(p, q.exp()).backward()
        liger.liger_jsd(p, q).backward()

    return step


def heads(count: int, width: int = 128) -> list[torch.Tensor]:
    return [F.normalize(normal(4, 4096, 16, width), dim=-1).requires_grad_() for _ in range(count)]


@WORKLOADS.add
def fla_gla() -> Step:
    from fla.ops.gla import chunk_gla

    q, k, v = heads(3)
    gate = (F.logsigmoid(normal(4, 4096, 16, 128)) / 16).requires_grad_()
    return lambda: backward(chunk_gla(q, k, v, gate))


@WORKLOADS.add
def fla_delta_rule() -> Step:
    from fla.ops.delta_rule import chunk_delta_rule

    q, k, v = heads(3)
    beta = normal(4, 4096, 16).sigmoid().requires_grad_()
    return lambda: backward(chunk_delta_rule(q, k, v, beta))


@WORKLOADS.add
def fla_attention() -> Step:
    from fla.ops.attn import parallel_attn

    q, k, v = heads(3)
    return lambda: backward(parallel_attn(q, k, v))


@WORKLOADS.add
def fla_recurrent() -> Step:
    from fla.ops.gated_delta_rule import fused_recurrent_gated_delta_rule
    from fla.ops.hgrn import chunk_hgrn

    q, k, v = (F.normalize(normal(64, 16, 16, 128), dim=-1) for _ in "qkv")
    gate, beta = F.logsigmoid(normal(64, 16, 16, dtype=torch.float32)), normal(64, 16, 16).sigmoid()
    x, forget = (
        normal(8, 2048, 2048, grad=True),
        F.logsigmoid(normal(8, 2048, 2048)).requires_grad_(),
    )

    def step() -> None:
        fused_recurrent_gated_delta_rule(q, k, v, g=gate, beta=beta, output_final_state=True)
        backward(chunk_hgrn(x, forget))

    return step


@WORKLOADS.add
def paged_attention() -> Step:
    from conch.ops.attention.paged_attention import paged_attention as decode
    from conch.ops.attention.varlen_attention import varlen_attention as prefill

    keys, values = normal(4096, 32, 8, 128), normal(4096, 32, 8, 128)
    pages = torch.randperm(4096, device="cuda").int().view(64, 64)
    lengths = integers(1024, 64, dtype=torch.int32) + 1024
    starts = torch.arange(0, 9 * 1024, 1024, device="cuda", dtype=torch.int32)
    one, many = normal(64, 32, 128), normal(8 * 1024, 32, 128)

    def step() -> None:
        decode(one, keys, values, pages, lengths)
        prefill(many, keys, values, starts, 1024, lengths[:8], 2048, pages[:8], causal=True)

    return step


@WORKLOADS.add
def quantised() -> Step:
    from conch.ops.quantization.bitsandbytes.functional import dequantize_4bit, quantize_4bit
    from conch.ops.quantization.gemm import mixed_precision_gemm, scaled_gemm

    packed, scales = (
        integers(2**31, 512, 8192, dtype=torch.int32),
        normal(32, 8192, dtype=torch.float16) / 64,
    )
    a, b = (integers(127, 4096, 4096, dtype=torch.int8) for _ in "ab")
    scale, weights = normal(4096, 1, dtype=torch.float32), normal(4096 * 8192, dtype=torch.float16)

    def step() -> None:
        for rows in 16, 2048:
            mixed_precision_gemm(
                normal(rows, 4096, dtype=torch.float16), packed, scales, None, 4, 8, 128
            )
        scaled_gemm(a, b.T, scale, scale, torch.bfloat16)
        dequantize_4bit(*quantize_4bit(weights, quant_type="nf4"), quant_type="nf4")

    return step


@WORKLOADS.add
def sage_attention() -> Step:
    from sageattention import sageattn

    q, k, v = (normal(4, 32, 4096, 128, dtype=torch.float16) for _ in "qkv")
    return lambda: (sageattn(q, k.clone(), v), sageattn(q, k.clone(), v, is_causal=True))


@WORKLOADS.add
def flex_attention() -> Step:
    from torch.nn.attention.flex_attention import create_block_mask
    from torch.nn.attention.flex_attention import flex_attention as flex

    q, k, v = (normal(4, 16, 4096, 128, grad=True) for _ in "qkv")
    mask, run = (
        create_block_mask(lambda b, h, i, j: i >= j, None, None, 4096, 4096),
        torch.compile(flex),
    )
    return lambda: backward(run(q, k, v, block_mask=mask))


@WORKLOADS.add
def inductor_products() -> Step:
    x, weights, bias = normal(8192, 1024), normal(4096, 1024), normal(4096)
    a, b = normal(256, 512, 64), normal(256, 64, 512)
    run = with_templates(lambda x, w, bias, a, b: (F.gelu(F.linear(x, w) + bias), a @ b))
    return lambda: run(x, weights, bias, a, b)


@WORKLOADS.add
def inductor_convolution() -> Step:
    image, filters = (
        normal(*shape).to(memory_format=torch.channels_last)
        for shape in ((64, 128, 56, 56), (128, 128, 3, 3))
    )
    run = with_templates(lambda x, w: F.relu(F.conv2d(x, w, padding=1)))
    return lambda: run(image, filters)


@WORKLOADS.add
def inductor_llama() -> Step:
    from transformers import LlamaConfig, LlamaForCausalLM

    config = LlamaConfig(
        hidden_size=2048,
        intermediate_size=8192,
        num_hidden_layers=1,
        num_attention_heads=32,
        num_key_value_heads=8,
        vocab_size=32000,
        use_cache=False,
    )
    with torch.device("cuda"):
        model = torch.compile(LlamaForCausalLM(config).bfloat16())
    tokens = integers(32000, 8, 1024)
    return lambda: model(input_ids=tokens, labels=tokens).loss.backward()


@WORKLOADS.add
def inductor_resnet() -> Step:
    from torchvision.models import resnet18

    model = torch.compile(torch.nn.Sequential(*list(resnet18().children())[:5]).cuda().bfloat16())
    images = normal(128, 3, 224, 224)
    return lambda: backward(model(images))


@WORKLOADS.add
def inductor_numerics() -> Step:
    field, prices = (
        normal(4096, 4096, dtype=torch.float32),
        normal(3, 1 << 23, dtype=torch.float64).abs() + 0.1,
    )
    bodies, keys = normal(16384, 3, dtype=torch.float32), integers(1 << 16, 1 << 24)

    @torch.compile(dynamic=False)
    def run(u: torch.Tensor, prices: torch.Tensor, p: torch.Tensor, keys: torch.Tensor) -> Any:
        heat = u[1:-1, 1:-1] + 0.2 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2])
        spot, strike, years = prices
        d = ((spot / strike).log() + 0.07 * years) / (0.2 * years.sqrt())
        call = spot * torch.erf(d) - strike * (-0.05 * years).exp() * torch.erf(
            d - 0.2 * years.sqrt()
        )
        apart = p[:, None] - p[None]
        pull = (apart * (apart.square().sum(-1, keepdim=True) + 0.01).rsqrt() ** 3).sum(1)
        return heat, call, pull, torch.zeros(1 << 16, device="cuda").index_add(0, keys, u.flatten())

    parts = [
        torch.compile(f, dynamic=False)
        for f in (
            lambda u: u.T.contiguous(),
            lambda u: u.sum(0),
            lambda u: u.cumsum(1),
            lambda u: u.flatten().cumsum(0),
            lambda u: u.view(-1, 256).sort(-1),
        )
    ]
    return lambda: (run(field, prices, bodies, keys), [part(field) for part in parts])
