"""Runs the benchmark's peers. The protocol is described in dev.nereid.bench.protocol.

Usage: python worker.py FOLDER_OF_NATIVE_PROGRAMS SCRATCH_FOLDER
"""

import gc
import json
import sys
import traceback
from dataclasses import asdict
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

from protocol import Contenders, Reply, Request

HOST_TASKS = ("launch", "compile", "start", "upload")
# The algorithms' tasks are named FAMILY-NAME. A family has FAMILY_tasks.py and cub_FAMILY.cu.
FAMILIES = ("array", "sort")


def card_peers() -> Reply:
    try:
        torch, triton = import_module("torch"), import_module("triton")
    except ImportError as missing:
        return Reply("ABSENT", str(missing))
    if not torch.cuda.is_available():
        return Reply("ABSENT", "PyTorch sees no GPU")
    torch.manual_seed(0)
    return Reply(
        "OK",
        f"Triton {triton.__version__}, PyTorch {torch.__version__}, CUDA {torch.version.cuda}, "
        f"cuDNN {torch.backends.cudnn.version()}",
    )


def release_last_row() -> None:
    """Several workers share the card, and each library would keep the most that it ever needed."""
    contenders.cache_clear()
    gc.collect()
    if torch := sys.modules.get("torch"):
        torch.cuda.empty_cache()
    if cupy := sys.modules.get("cupy"):
        cupy.get_default_memory_pool().free_all_blocks()


@lru_cache(maxsize=1)
def contenders(module: str, task: str, text: str) -> Contenders:
    release_last_row()
    pairs = (pair.split("=") for pair in text.split())
    sizes = {name: int(value) if value.isdigit() else value for name, value in pairs}
    prepared: Contenders = getattr(import_module(module), task.replace("-", "_"))(sizes)
    return prepared


def family_of(task: str) -> str:
    return task.partition("-")[0]


def answer(message: dict[str, Any], card: Reply) -> Reply:
    task, sizes = message["problem"]["task"], message["problem"]["sizes"]
    if "on=cpu" in sizes:
        module = "cpu_tasks"
    elif card.status != "OK":
        return card
    elif task in ("gpt2", "llama"):
        module = "model_tasks"
    elif task.startswith("part-"):
        module = "part_tasks"
    elif task.startswith("each-"):
        module = "each_tasks"
    elif family_of(task) in FAMILIES:
        module = f"{family_of(task)}_tasks"
    else:
        module = "host_tasks" if task in HOST_TASKS else "device_tasks"
    request = Request(
        message["problem"]["tolerance"],
        message["rounds"],
        message["pauseMillis"] / 1e3,
        message["tunes"],
        Path(sys.argv[1]),
        Path(sys.argv[2]),
    )
    try:
        return contenders(module, task, sizes)[message["who"]](request)
    except ModuleNotFoundError as missing:
        return Reply("ABSENT", str(missing))
    except Exception as failure:
        traceback.print_exc(limit=-2)
        return Reply("FAILED", f"{type(failure).__name__}: {failure}")


def compile_all(messages: list[dict[str, Any]], card: Reply) -> Reply:
    """Builds CUB's libraries and runs Triton's kernels once. A failure shows again when timed."""
    families = {family_of(message["problem"]["task"]) for message in messages} & set(FAMILIES)
    if families and card.status == "OK":
        import_module("cub").build_all(families)
    for message in messages:
        if message["who"].startswith("Triton") and message["problem"]["task"] not in HOST_TASKS:
            answer(message, card)
    return Reply("OK")


def send(reply: Reply) -> None:
    print(json.dumps(asdict(reply)), flush=True)


def main() -> None:
    card = card_peers()
    send(Reply("OK", card.note if card.status == "OK" else f"absent: {card.note}"))
    for line in sys.stdin:
        message = json.loads(line)
        send(compile_all(message, card) if isinstance(message, list) else answer(message, card))


if __name__ == "__main__":
    main()
