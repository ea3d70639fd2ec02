"""What workloads are made of."""

from collections.abc import Callable
from typing import Any

import torch

Step = Callable[[], Any]
Workload = Callable[[], Step]


class Workloads(dict[str, Workload]):
    """By name, the functions that each set up a program and return its step."""

    def add(self, function: Workload) -> Workload:
        self[function.__name__] = function
        return function


def normal(*shape: int, dtype: torch.dtype = torch.bfloat16, grad: bool = False) -> torch.Tensor:
    return torch.randn(*shape, device="cuda").to(dtype).requires_grad_(grad)


def integers(end: int, *shape: int, dtype: torch.dtype = torch.int64) -> torch.Tensor:
    return torch.randint(end, shape, device="cuda", dtype=dtype)


def backward(result: Any) -> None:
    outputs = [
        x
        for x in (result if isinstance(result, tuple) else [result])
        if torch.is_tensor(x) and x.requires_grad
    ]
    torch.autograd.backward(outputs, [torch.randn_like(x) for x in outputs])


def compiled(*calls: tuple[Callable[..., Any], tuple[Any, ...]], dynamic: bool = False) -> Step:
    """Compiles each function apart, and differentiates those with inputs that ask for it."""
    parts = [(torch.compile(function, dynamic=dynamic), inputs) for function, inputs in calls]

    def step() -> None:
        for function, inputs in parts:
            result = function(*inputs)
            if any(each.requires_grad for each in inputs):
                backward(result)

    return step


def with_templates(function: Callable[..., Any]) -> Any:
    """torch.compile with its own products and convolutions in place of NVIDIA's libraries."""
    return torch.compile(
        function,
        dynamic=False,
        options={
            "max_autotune": True,
            "max_autotune_gemm_backends": "TRITON",
            "max_autotune_conv_backends": "TRITON",
            "test_configs.max_mm_configs": 6,
        },
    )
