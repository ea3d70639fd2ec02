"""Records what transformers computes, for the tests in src/test.

Usage: python record_llama.py [MODEL]    It needs torch and transformers. MODEL may be a folder
that holds the real model. The tiny model is made afresh, with random weights.
"""

import json
import sys
from pathlib import Path

import torch
import transformers
from tokenizers import ByteLevelBPETokenizer
from transformers import LlamaConfig, LlamaForCausalLM

RESOURCES = Path(__file__).parent / "src/test/resources"
PROMPTS = [
    "What is a graphics card for?",
    "Write a Java method that adds {{ 2 + 3 }} to {% x %}.\n\tKeep it short. ",
    "Quelle est la capitale de l'Espagne, et où se trouve-t-elle ?",
    "東京について教えてください 🙂",
    "Сколько будет 12 умножить на 345?",
]

# It uses the parts of Jinja that Llama 3's template needs for a plain question.
TEMPLATE = """{{- bos_token }}
{%- if not tools is defined %}
    {%- set tools = none %}
{%- endif %}
{#- The system's message comes first. #}
{%- if messages[0]['role'] == 'system' %}
    {%- set rules = messages[0]['content']|trim %}
    {%- set messages = messages[1:] %}
{%- else %}
    {%- set rules = "" %}
{%- endif %}
{%- if extras is defined or tools is not none or not tools is none %}
    {{- tools | tojson(indent=4) }}
{%- endif %}
{{- "[" + rules + "]\\n\\n" }}
{%- for message in messages %}
    {%- if (message['role'] == 'user') != (loop.index0 % 2 == 0) %}
        {{- raise_exception("The roles must take turns") }}
    {%- elif not (message.role == 'tool' or 'tool_calls' in message) %}
        {{- message['role'] + ':\\n'+ message['content'] | trim + eos_token }}
    {%- endif %}
{%- endfor %}
{% if add_generation_prompt %}
  reply:
  {% endif %}
"""


def record(model: str, prompts: list[str], count: int, stride: int, file: Path) -> None:
    network = LlamaForCausalLM.from_pretrained(model, dtype=torch.float32).eval()
    tokeniser = transformers.AutoTokenizer.from_pretrained(model)
    runs = []
    for text in prompts:
        prompt = tokeniser.apply_chat_template(
            [{"role": "user", "content": text}],
            add_generation_prompt=True,
            return_tensors="pt",
            return_dict=True,
        )
        result = network.generate(
            **prompt,
            max_new_tokens=count,
            do_sample=False,
            output_logits=True,
            return_dict_in_generate=True,
        )
        tokens = result.sequences[0, prompt.input_ids.shape[1] :].tolist()
        assert network.config.eos_token_id not in tokens, f"the reply to {text!r} ended early"
        first, last = (result.logits[step][0, ::stride].tolist() for step in (0, -1))
        runs.append(
            {
                "text": text,
                "prompt": prompt.input_ids[0].tolist(),
                "tokens": tokens,
                "reply": tokeniser.decode(tokens, skip_special_tokens=True),
                "first_logits": [round(logit, 5) for logit in first],
                "last_logits": [round(logit, 5) for logit in last],
            }
        )
    prose = tokeniser((RESOURCES / "prose.txt").read_text(), return_tensors="pt").input_ids
    prose = prose[:, : network.config.max_position_embeddings - 1]
    with torch.no_grad():
        perplexity = network(prose, labels=prose).loss.exp().item()
    header = f'"by": "transformers {transformers.__version__}", "stride": {stride}'
    lines = ",\n".join(json.dumps(run, separators=(",", ":")) for run in runs)
    file.write_text(f'{{{header}, "perplexity": {perplexity:.4f}, "runs": [\n{lines}\n]}}\n')


def make_tiny_model(folder: Path) -> None:
    """It has odd sizes, grouped queries, Llama 3's scaling, shards and its own output layer."""
    words = ByteLevelBPETokenizer()
    words.train_from_iterator(PROMPTS, 301, min_frequency=1, special_tokens=["<s>", "</s>"])
    config = LlamaConfig(
        vocab_size=301,
        hidden_size=42,
        intermediate_size=72,
        num_hidden_layers=2,
        num_attention_heads=6,
        num_key_value_heads=2,
        head_dim=12,
        max_position_embeddings=200,
        bos_token_id=0,
        eos_token_id=1,
        rope_parameters={
            "rope_type": "llama3",
            "rope_theta": 500.0,
            "factor": 8.0,
            "low_freq_factor": 1.0,
            "high_freq_factor": 4.0,
            "original_max_position_embeddings": 64,
        },
    )
    torch.manual_seed(0)
    network = LlamaForCausalLM(config)
    for parameter in network.parameters():
        if parameter.dim() == 1:
            parameter.data.normal_(1.0, 0.2)
        else:
            # Each run of 32 is whole numbers from -8 to 7 times a power of two, as int4 holds it.
            whole = torch.randint(-7, 8, parameter.shape)
            whole[:, ::32] = -8
            scales = torch.tensor([1, -1, 2, -2])[torch.randint(4, whole[:, ::32].shape)] / 64
            parameter.data.copy_(whole * scales.repeat_interleave(32, 1)[:, : whole.shape[1]])
    network.bfloat16().save_pretrained(folder, max_shard_size="64KB")
    (folder / "generation_config.json").unlink()
    words.save(str(folder / "tokenizer.json"), pretty=False)
    settings = {"tokenizer_class": "TokenizersBackend", "bos_token": "<s>", "eos_token": "</s>"}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings) + "\n")
    (folder / "chat_template.jinja").write_text(TEMPLATE)


if __name__ == "__main__":
    tiny = RESOURCES / "tiny"
    make_tiny_model(tiny)
    record(str(tiny), [PROMPTS[1], " ".join(PROMPTS[2:]), "?"], 6, 1, RESOURCES / "tiny.json")
    real = sys.argv[1] if sys.argv[1:] else "HuggingFaceTB/SmolLM2-135M-Instruct"
    record(real, PROMPTS, 12, 97, RESOURCES / "smollm2.json")
