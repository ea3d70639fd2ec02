"""Transformers, on the model that Nereid's side saved in the run's scratch folder."""

import json
from functools import partial
from typing import Any

import torch
from measure import let_inductor_tune_in_turns
from protocol import Contenders, Reply, Request, Sizes, measured, wall_millis
from transformers import AutoModelForCausalLM
from transformers.utils import logging

DEVICE = "cuda"
# Compiling, recording CUDA graphs and replaying them each take a call.
WARM_UPS = 3


def judge(exact: Any, tokens: list[int], prompt: int) -> tuple[float, Any]:
    """Near ties part two greedy runs, so each is judged on its own tokens, in float32.

    Returns how far the worst choice falls short of the best, as a share of the logits' range, and
    the last logits.
    """
    sequence = torch.tensor(tokens, device=DEVICE)
    with torch.no_grad():
        logits = exact(sequence[None, :-1], logits_to_keep=len(tokens) - prompt).logits[0]
    chosen = logits.gather(1, sequence[prompt:, None])[:, 0]
    best = logits.amax(1)
    return float(((best - chosen) / (best - logits.amin(1))).max()), logits[-1].cpu()


def compiled(sizes: Sizes, request: Request) -> Reply:
    logging.disable_progress_bar()
    let_inductor_tune_in_turns()
    model, exact = (
        AutoModelForCausalLM.from_pretrained(request.scratch, dtype=dtype).to(DEVICE).eval()
        for dtype in (torch.bfloat16, torch.float32)
    )
    firsts = torch.arange(sizes.get("batch", 1), device=DEVICE)[:, None]
    prompt = (firsts + torch.arange(sizes["prompt"], device=DEVICE)) % sizes["words"]
    prefill = torch.compile(model)

    def generate() -> Any:
        """Returns the last sequence."""
        if sizes["tokens"] == 1:
            # `generate` compiles only the steps after the first.
            with torch.no_grad():
                logits = prefill(prompt, use_cache=False, logits_to_keep=1).logits
            return torch.cat((prompt[-1], logits[-1].argmax(1))).tolist()
        return model.generate(
            prompt,
            attention_mask=torch.ones_like(prompt),
            max_new_tokens=sizes["tokens"],
            do_sample=False,
            cache_implementation="static",
        )[-1].tolist()

    tokens = [generate() for _ in range(WARM_UPS)][-1]
    errors, note = [judge(exact, tokens, sizes["prompt"])[0]], "Nereid left no result"
    transcript = request.scratch / "nereid.json"
    if transcript.exists():
        nereid = json.loads(transcript.read_text())
        shortfall, logits = judge(exact, nereid["tokens"], sizes["prompt"])
        distance = float((torch.tensor(nereid["logits"]) - logits).norm() / logits.norm())
        same = sum(a == b for a, b in zip(tokens, nereid["tokens"], strict=True)) - sizes["prompt"]
        note = (
            f"{same} of {sizes['tokens']} tokens are Nereid's, "
            f"whose last logits are {distance:.1e} from transformers' in float32"
        )
        errors += [distance, shortfall]
    return measured(request, lambda: wall_millis(generate), float(torch.tensor(errors).max()), note)


def gpt2(sizes: Sizes) -> Contenders:
    return {"transformers compiled": partial(compiled, sizes)}


llama = gpt2
