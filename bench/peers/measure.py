"""Checks and times contenders on the card."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from importlib import import_module

import torch
import triton
from protocol import Contender, Reply, Request, measured, turn
from torch import Tensor

Config = dict[str, int]
TUNING_PAUSE = 0.25
FLUSH_INTS = 1 << 26
WARM_UP_MILLIS = 2
REPEAT_MILLIS = 20
TRIALS = 5


def relative_error(got: Tensor, want: Tensor) -> float:
    wide = torch.float32 if got.is_floating_point() and got.itemsize < 8 else torch.float64
    return float((got.to(wide) - want.to(wide)).norm() / want.to(wide).norm())


def typical_millis(call: Callable[[], object], pause: float = 0) -> float:
    """As `Stopwatch.java` takes it, which gives the reasons."""
    time.sleep(pause)
    flushed = torch.empty(FLUSH_INTS, dtype=torch.int32, device="cuda")
    call()
    torch.cuda.synchronize()
    start = time.perf_counter()
    sample(call, TRIALS, flushed)
    estimate = (time.perf_counter() - start) * 1e3 / TRIALS
    for _ in range(max(1, int(WARM_UP_MILLIS / estimate))):
        call()
    millis = sorted(sample(call, max(1, int(REPEAT_MILLIS / estimate)), flushed))
    outer = (len(millis) + 1) // 4
    return statistics.fmean(millis[outer : len(millis) - outer])


def sample(call: Callable[[], object], count: int, flushed: Tensor) -> list[float]:
    event = partial(torch.cuda.Event, enable_timing=True)
    spans = [(event(), event()) for _ in range(count)]
    spacer = flushed[:1]
    for index, (start, end) in enumerate(spans):
        if index % 2:
            spacer.zero_()
        flushed.zero_()
        start.record()
        call()
        end.record()
    torch.cuda.synchronize()
    return [start.elapsed_time(end) for start, end in spans]


def timed(request: Request, call: Callable[[], object], error: float | None, note: str) -> Reply:
    return measured(request, partial(typical_millis, call), error, note)


@cache
def let_inductor_tune_in_turns() -> None:
    """It times a kernel's configurations at the first launch, and other lanes would mislead it."""
    tuner = import_module("torch._inductor.runtime.triton_heuristics").CachingAutotuner
    tuner.benchmark_all_configs = turn()(tuner.benchmark_all_configs)


def library(call: Callable[[], Tensor], want: Tensor | None = None, note: str = "") -> Contender:
    """A call that returns its result. Without `want` it is a ceiling, with nothing to check."""

    def contend(request: Request) -> Reply:
        # Even with nothing to check, the first call may compile, so it comes before the turn.
        got = call()
        error = None if want is None else relative_error(got, want)
        del got
        return timed(request, call, error, note)

    return contend


def fastest(ways: Mapping[str, Callable[[], Callable[[], Tensor]]], want: Tensor) -> Contender:
    """The fastest of a library's ways to a result. Each makes its call, or raises if it cannot."""

    def contend(request: Request) -> Reply:
        right = []
        notes = []
        for name, prepare in ways.items():
            try:
                call = prepare()
                error = relative_error(call(), want)
            except RuntimeError:
                notes.append(f"({name} refuses)")
                continue
            if error <= request.tolerance:
                right.append((name, call, error))
            else:
                notes.append(f"({name} has error {error:.1e})")
        if not right:
            return Reply("WRONG", " ".join(notes))
        if request.rounds:
            with turn():
                right.sort(key=lambda way: typical_millis(way[1], min(request.pause, TUNING_PAUSE)))
        name, call, error = right[0]
        return timed(request, call, error, " ".join([name, *notes]))

    return contend


def error_after(call: Callable[[], object], out: Tensor, want: Tensor) -> float:
    out.fill_(float("nan") if out.is_floating_point() else -1)
    call()
    return relative_error(out, want)


def describe(config: Config) -> str:
    return " ".join(f"{key.removeprefix('num_')}={value}" for key, value in config.items())


def tuned(
    launch: Callable[[Config], object],
    configs: Sequence[Config],
    out: Tensor,
    want: Tensor,
    always: bool = False,
) -> Contender:
    """The fastest right configuration, timed again after selection. The usual best comes first."""

    def contend(request: Request) -> Reply:
        right: list[tuple[Config, float]] = []
        notes = []
        for config in configs if request.tunes or always else configs[:1]:
            try:
                error = error_after(partial(launch, config), out, want)
            except triton.OutOfResources:
                notes.append(f"({describe(config)} does not fit)")
                continue
            if error <= request.tolerance:
                right.append((config, error))
            else:
                notes.append(f"({describe(config)} has error {error:.1e})")
        if not right:
            return Reply("WRONG", " ".join(notes))
        if len(right) > 1 and request.rounds:
            pause = min(request.pause, TUNING_PAUSE)
            with turn():
                right.sort(key=lambda trial: typical_millis(partial(launch, trial[0]), pause))
        best, error = right[0]
        return timed(request, partial(launch, best), error, " ".join([describe(best), *notes]))

    return contend
