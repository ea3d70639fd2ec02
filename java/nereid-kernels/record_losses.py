"""Records the losses of the block that TrainingTest trains. It needs torch."""

from pathlib import Path

import torch
from torch.nn import functional

WORDS, WIDTH, INNER, TOKENS = 37, 24, 40, 30
SHAPES = [
    (WORDS, WIDTH),
    (WIDTH,),
    (2 * INNER, WIDTH),
    (WIDTH, INNER),
    (WIDTH,),
    (WIDTH,),
]


def start(index: int, shape: tuple[int, ...]) -> torch.Tensor:
    i = torch.arange(torch.Size(shape).numel(), dtype=torch.float64)
    values = 0.3 * torch.sin(0.37 * i * i + index) + (index in (1, 4))
    return values.float().double().reshape(shape).requires_grad_()


def main() -> None:
    weights = [start(index, shape) for index, shape in enumerate(SHAPES)]
    table, rms_gain, expand, contract, gain, bias = weights
    optimiser = torch.optim.AdamW(weights, betas=(0.9, 0.95), eps=1e-6, weight_decay=0.1)
    lines = [f"# PyTorch {torch.__version__}, in float64"]
    for step in range(20):
        tokens = (torch.arange(TOKENS) ** 2 + step) % WORDS
        labels = (3 * tokens + 1) % WORDS
        labels[::5] = -100
        x = table[tokens]
        gate, up = (functional.rms_norm(x, [WIDTH], rms_gain, 1e-5) @ expand.T).chunk(2, -1)
        x = x + (functional.silu(gate) * up) @ contract.T
        x = functional.gelu(functional.layer_norm(x, [WIDTH], gain, bias, 1e-5))
        loss = functional.cross_entropy(x @ table.T, labels)
        lines.append(f"{loss.item():.9f}")
        optimiser.zero_grad()
        loss.backward()
        optimiser.param_groups[0]["lr"] = 0.03 - 0.001 * step
        optimiser.step()
    file = Path(__file__).parent / "src/test/resources/dev/nereid/kernels/losses.txt"
    file.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
