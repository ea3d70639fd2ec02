"""The messages of dev.nereid.bench.protocol, as the peers see them."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Sizes = dict[str, Any]


@dataclass(frozen=True)
class Request:
    tolerance: float
    rounds: int
    pause: float
    tunes: bool
    # The folder of what bench/native builds.
    programs: Path
    # Where Nereid's side leaves files.
    scratch: Path


@dataclass(frozen=True)
class Reply:
    status: str
    note: str = ""
    millis: Sequence[float] = ()
    error: float | None = None


Contender = Callable[[Request], Reply]
Contenders = dict[str, Contender]


@contextmanager
def turn() -> Iterator[None]:
    """No other lane runs in it. It must not compile: a stopped lane may hold a cache's lock."""
    print('{"turn": "take"}', flush=True)
    if not sys.stdin.readline():
        sys.exit("the benchmark ended before it gave the turn")
    try:
        yield
    finally:
        print('{"turn": "give back"}', flush=True)


def measured(
    request: Request, one_round: Callable[[], float], error: float | None = None, note: str = ""
) -> Reply:
    if error is not None and not error <= request.tolerance:
        return Reply("WRONG", f"{note} relative error {error:.1e}")
    millis = []
    if request.rounds:
        with turn():
            for _ in range(request.rounds):
                time.sleep(request.pause)
                millis.append(one_round())
    return Reply("OK", note, millis, error)


def wall_millis(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return (time.perf_counter() - start) * 1e3
