"""Runs one workload, and compares and times each kernel that it launches."""

import fcntl
import re
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import libnereid
import torch
import triton
import workload_files
from duel_results import Row
from scheduling import Seat
from triton.runtime.autotuner import Autotuner

MOST_CONFIGS, REPEATS = 4, 7


def limit_autotuning(out: Path) -> None:
    """Few candidates, and each timed while no other workload is timing one."""
    from torch._inductor.runtime.benchmarking import benchmarker

    prune = Autotuner.prune_configs

    def alone(call: Callable[[], Any], quantiles: Sequence[float] | None = None, **_: Any) -> Any:
        call()
        with (out / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            return triton.testing.do_bench(
                call, warmup=1, rep=4, quantiles=quantiles, return_mode="min"
            )

    def fewer(tuner: Autotuner, arguments: dict[str, Any]) -> list[Any]:
        configs = prune(tuner, arguments)
        step = max(1, (len(configs) - 1) / (MOST_CONFIGS - 1))
        return [configs[round(i * step)] for i in range(min(len(configs), MOST_CONFIGS))]

    Autotuner.prune_configs, Autotuner.do_bench, benchmarker.benchmark_gpu = (
        fewer,
        staticmethod(alone),
        alone,
    )


def distance(
    before: torch.Tensor, want: torch.Tensor, got: torch.Tensor, dtype: torch.dtype
) -> float:
    """‖got − want‖ / ‖want‖ over the elements that either side changed. The tensors are bytes."""
    if torch.equal(want, got):
        return 0.0
    bits = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}[dtype.itemsize]
    old, a, b = (
        x[: len(x) // dtype.itemsize * dtype.itemsize].view(bits) for x in (before, want, got)
    )
    changed = (a != old) | (b != old)
    a, b = (
        torch.where(changed, x, 0).view(dtype).float().nan_to_num(1e9).clamp(-1e9, 1e9)
        for x in (a, b)
    )
    return float((a - b).norm() / a.norm().clamp_min(1e-30))


@contextmanager
def restoring(memories: list[torch.Tensor]) -> Iterator[list[torch.Tensor]]:
    before = [memory.clone() for memory in memories]
    try:
        yield before
    finally:
        for memory, old in zip(memories, before, strict=True):
            memory.copy_(old)


class Referee:
    """Stands between a workload and its launches. The workload goes on with Triton's results."""

    def __init__(self, seat: Seat, target: str | None) -> None:
        self.seat, self.target, self.phase = seat, target, "warm"
        self.rows: dict[str, Row] = {}
        self.kernels: dict[str, tuple[libnereid.Kernel, libnereid.Kernel]] = {}

    def __call__(
        self,
        compiled: Any,
        grid: Sequence[int],
        stream: int,
        values: list[Any],
        triton_launch: Callable[[], None],
    ) -> None:
        key = compiled.hash
        try:
            if self.phase == "compare" and key not in self.rows and 0 not in grid:
                self.compare(
                    self.new_row(compiled, grid, values), compiled, stream, values, triton_launch
                )
            elif self.phase == "time" and key in self.kernels:
                self.time(self.rows[key], *self.kernels.pop(key), stream, values, triton_launch)
                self.seat.save()
        except libnereid.NereidError as error:
            self.rows[key]["refused"] = str(error)[:500]
        triton_launch()

    def new_row(self, compiled: Any, grid: Sequence[int], values: list[Any]) -> Row:
        label = f"{self.seat.name}.{len(self.rows)}.{compiled.name[:60]}"
        text = re.sub(r'"/[^"\n]*/([^"/\n]+)"', r'"\1"', compiled.asm["ttir"])
        (self.seat.out / "kernels" / f"{label}.ttir").write_text(text)
        row = self.rows[compiled.hash] = {
            "workload": self.seat.name,
            "kernel": label,
            "grid": grid,
            "warps": compiled.metadata.num_warps,
            "dot": "tt.dot" in text,
            "triton_spills": compiled.n_spills,
            "arguments": [
                f"{v.dtype}{list(v.shape)}" if torch.is_tensor(v) else str(v) for v in values
            ],
        }
        self.seat.results.rows.append(row)
        self.seat.save()
        return row

    def written(
        self, kernel: Any, values: list[Any]
    ) -> tuple[list[torch.Tensor], list[torch.dtype]]:
        pairs = [
            (p, v)
            for p, v in zip(kernel.parameters, values, strict=True)
            if p.flags & libnereid.MAY_WRITE
        ]
        return (
            [
                torch.empty(0, dtype=torch.uint8, device="cuda").set_(v.untyped_storage())
                for _, v in pairs
            ],
            [libnereid.TYPES[p.type] for p, _ in pairs],
        )

    def compare(
        self,
        row: Row,
        compiled: Any,
        stream: int,
        values: list[Any],
        triton_launch: Callable[[], None],
    ) -> None:
        started = time.perf_counter()
        kernel = libnereid.Kernel(compiled, self.target)
        libnereid.call("device_compile", libnereid.DEVICE, kernel.handle, *kernel.bind(values))
        row["compile_s"] = round(time.perf_counter() - started, 2)
        memories, types = self.written(kernel, values)
        outcomes = []
        for launch in triton_launch, kernel.launcher(stream, row["grid"], values):
            with restoring(memories) as before:
                launch()
                libnereid.call("queue_synchronize", libnereid.queue(stream))
                outcomes.append([memory.clone() for memory in memories])
        # Only after a launch does the report know the grid, and so what the host can prove.
        (self.seat.out / "kernels" / f"{row['kernel']}.report").write_text(kernel.report(values))
        names = [p.name.decode() for p in kernel.parameters if p.flags & libnereid.MAY_WRITE]
        row["errors"] = dict(zip(names, map(distance, before, *outcomes, types), strict=True))
        unchecked = libnereid.Kernel(compiled, self.target, checked=False)
        libnereid.call(
            "device_compile", libnereid.DEVICE, unchecked.handle, *unchecked.bind(values)
        )
        self.kernels[compiled.hash] = kernel, unchecked

    def time(
        self,
        row: Row,
        kernel: Any,
        unchecked: Any,
        stream: int,
        values: list[Any],
        triton_launch: Callable[[], None],
    ) -> None:
        rivals = {
            "triton_us": triton_launch,
            "nereid_us": kernel.launcher(stream, row["grid"], values),
            "unchecked_us": unchecked.launcher(stream, row["grid"], values),
        }
        events: dict[str, list[Any]] = {side: [] for side in rivals}
        cache = torch.empty(512 << 20, dtype=torch.uint8, device="cuda")
        for side, launch in list(rivals.items()) * REPEATS:
            start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
            with restoring(self.written(kernel, values)[0]):
                cache.zero_()  # Empties the L2 cache, and lets the host run ahead of the card.
                start.record()
                launch()
                end.record()
            events[side].append((start, end))
        libnereid.call("queue_synchronize", libnereid.queue(stream))
        for side, pairs in events.items():
            row[side] = round(1000 * statistics.median(a.elapsed_time(b) for a, b in pairs), 1)


def run(source: Path, target: str | None, seat: Seat) -> None:
    """Takes the workload's step three times: to let Triton tune, to compare, and to time."""
    referee, step = Referee(seat, target), None
    limit_autotuning(seat.out)
    libnereid.intercept(referee)
    triton.set_allocator(
        lambda size, _alignment, _stream: torch.empty(size, dtype=torch.int8, device="cuda")
    )
    torch.manual_seed(0)
    seat.results.run = {
        "card": torch.cuda.get_device_name(),
        "target": target or "default",
        "Triton": str(triton.__version__),
        "PyTorch": str(torch.__version__),
    }
    for phase in "warm", "compare", "time":
        referee.phase = phase
        if phase == "time":
            seat.await_turn()
        try:
            step = step or workload_files.load(source)[seat.name]()
            step()
            torch.cuda.synchronize()
            torch.cuda.empty_cache()
        except Exception:  # The kernels before the failure can still be timed.
            seat.note_failure()
        seat.save()
