"""More programs from libraries of kernels. They do not count towards the main score."""

import torch
import torch.nn.functional as F
from workload_parts import Step, Workloads, backward, integers, normal

WORKLOADS = Workloads()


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
def odd_rows() -> Step:
    from fla.modules.fused_cross_entropy import cross_entropy_loss
    from fla.modules.norm.layernorm import layer_norm
    from liger_kernel.transformers import functional as liger

    x, gain = normal(6000, 5001, grad=True), normal(5001, grad=True)
    narrow, scale = normal(30_000, 1001, grad=True), normal(1001, grad=True)
    logits, labels = normal(2048, 50257, grad=True), integers(50257, 2048)

    def step() -> None:
        backward(liger.liger_softmax(x))
        backward(liger.liger_rms_norm(x, gain, 1e-6))
        backward(liger.liger_swiglu(x * 1, x * 2))
        backward(layer_norm(narrow, scale, scale))
        liger.liger_cross_entropy(logits * 1, labels, label_smoothing=0.1).backward()
        backward(cross_entropy_loss(logits, labels)[0])

    return step


@WORKLOADS.add
def serving() -> Step:
    from conch.ops.activation.gelu_tanh_and_mul import gelu_tanh_and_mul
    from conch.ops.embedding.rotary_embedding import rotary_embedding
    from conch.ops.normalization.rms_norm import fused_add_rms_norm
    from conch.ops.quantization.int8 import scaled_int8_quant
    from conch.ops.vllm.reshape_and_cache import reshape_and_cache
    from fla.modules.activations import logsigmoid, swiglu
    from fla.modules.causal_conv1d import causal_conv1d

    x, rest, gain = normal(8192, 4096), normal(8192, 4096), normal(4096)
    k, v, angles = normal(8192, 8, 128), normal(8192, 8, 128), normal(4096, 128)
    keys, values = normal(1024, 16, 8, 128), normal(1024, 16, 8, 128)
    positions, slots = integers(4096, 8192), torch.randperm(16384, device="cuda")[:8192]
    tokens, taps = normal(4, 2048, 3072, grad=True), normal(3072, 4, grad=True)

    def step() -> None:
        gelu_tanh_and_mul(x.float())
        fused_add_rms_norm(x.clone(), rest.clone(), gain, 1e-6)
        rotary_embedding(positions, x.clone(), k.flatten(1).clone(), 128, angles)
        scaled_int8_quant(x, torch.full((1,), 0.03, device="cuda"))
        reshape_and_cache(k, v, keys, values, slots)
        backward(causal_conv1d(tokens, taps, activation="silu")[0])
        backward(swiglu(tokens, tokens * 2))
        backward(logsigmoid(tokens))

    return step


@WORKLOADS.add
def fla_retention() -> Step:
    from fla.ops.retention import chunk_retention

    q, k = (F.normalize(normal(6, 3000, 8, 64), dim=-1).requires_grad_() for _ in "qk")
    v = normal(6, 3000, 8, 256, grad=True)
    return lambda: backward(chunk_retention(q, k, v))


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
