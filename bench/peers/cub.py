"""Calls CUB. Each family of tasks has a file cub_FAMILY.cu, which nvcc builds on first use.

A function there is `extern "C"`, takes CUB's temporary storage and the address of its size, then
pointers and ints, and returns a cudaError_t.
"""

import ctypes
import fcntl
import hashlib
import os
import shutil
import subprocess
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import torch
from torch import Tensor


def build(family: str) -> Path:
    nvcc = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
    if nvcc is None:
        raise ModuleNotFoundError("nvcc is not on the PATH")
    source = Path(__file__).with_name(f"cub_{family}.cu")
    major, minor = torch.cuda.get_device_capability()
    command = [nvcc, "-O3", "-std=c++17", f"-arch=sm_{major}{minor}", "-shared", "-Xcompiler=-fPIC"]
    version = subprocess.run([nvcc, "--version"], capture_output=True, check=True).stdout
    key = hashlib.sha256(source.read_bytes() + version + " ".join(command).encode()).hexdigest()
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "nereid-bench")
    folder.mkdir(parents=True, exist_ok=True)
    library = folder / f"{family}-{key[:16]}.so"
    # Several workers may want the same library.
    with library.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not library.exists():
            unfinished = library.with_suffix(".part")
            subprocess.run([*command, "-o", str(unfinished), str(source)], check=True)
            unfinished.rename(library)
    return library


def build_all(families: Iterable[str]) -> None:
    """Builds them side by side. A failure shows again when the family is timed."""
    with ThreadPoolExecutor() as threads:
        for family in families:
            threads.submit(build, family)


@cache
def load(family: str) -> ctypes.CDLL:
    return ctypes.CDLL(str(build(family)))


def prepare(family: str, name: str, *arguments: Tensor | int) -> Callable[[], None]:
    """Allocates the temporary storage. The call uses the default stream, as PyTorch's events do."""
    function = getattr(load(family), name)
    operands = [
        ctypes.c_void_p(x.data_ptr()) if isinstance(x, Tensor) else ctypes.c_int(x)
        for x in arguments
    ]
    size = ctypes.c_size_t(0)

    def run(storage: int | None) -> None:
        if error := function(ctypes.c_void_p(storage), ctypes.byref(size), *operands):
            raise RuntimeError(f"{name} failed with CUDA error {error}")

    run(None)
    held = (torch.empty(max(size.value, 1), dtype=torch.uint8, device="cuda"), arguments)
    return lambda: run(held[0].data_ptr())
