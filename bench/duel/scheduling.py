"""Gives each workload a process. They compile side by side, and are then timed one at a time."""

import multiprocessing
import os
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path

from duel_results import Results


@dataclass(frozen=True)
class Seat:
    """A workload's link with the run."""

    name: str
    out: Path
    results: Results
    pipe: Connection

    def save(self) -> None:
        """What has been saved counts, even if the process then dies."""
        self.results.write(saved(self.out, self.name))

    def note_failure(self) -> None:
        """Keeps the exception being handled, unless an earlier one is its likely cause."""
        self.results.failures.setdefault(self.name, traceback.format_exc()[-2000:].strip())

    def await_turn(self) -> None:
        """Returns when this workload has the card to itself."""
        self.pipe.send("ready")
        self.pipe.recv()


def saved(out: Path, name: str) -> Path:
    return out / "rows" / f"{name}.json"


def serve(work: Callable[[Seat], None], seat: Seat) -> None:
    try:
        work(seat)
    except Exception:
        seat.note_failure()
    seat.save()
    sys.stdout.flush()
    # A library's threads or exit handlers could keep the process, and so hold up the next.
    os._exit(0)


def run(
    work: Callable[[Seat], None],
    names: Sequence[str],
    out: Path,
    compile_seconds: float,
    timing_seconds: float,
) -> Results:
    """A workload that fails, dies or hangs costs only the rows that it had yet to save."""
    (out / "rows").mkdir(parents=True, exist_ok=True)
    context = multiprocessing.get_context("spawn")
    workers: dict[str, tuple[BaseProcess, Connection]] = {}
    results = Results()
    try:
        for name in names:
            saved(out, name).unlink(missing_ok=True)
            here, there = context.Pipe()
            started = context.Process(target=serve, args=(work, Seat(name, out, Results(), there)))
            started.start()
            there.close()
            workers[name] = started, here
        deadline = time.monotonic() + compile_seconds
        for name, (process, pipe) in workers.items():
            if not pipe.poll(max(0, deadline - time.monotonic())):
                results.failures[name] = f"it was not ready within {compile_seconds} s"
                stop(process)
        for name, (process, pipe) in workers.items():
            with suppress(ConnectionError):
                pipe.send("go")
            process.join(timing_seconds)
            if process.is_alive():
                results.failures[name] = f"it was not timed within {timing_seconds} s"
                stop(process)
            elif process.exitcode:
                results.failures.setdefault(name, f"it ended with status {process.exitcode}")
    finally:
        for process, _ in workers.values():
            stop(process)
    for name in names:
        if saved(out, name).exists():
            part = Results.read(saved(out, name))
            results.run |= part.run
            results.failures |= part.failures
            results.rows += part.rows
    return results


def stop(process: BaseProcess) -> None:
    process.kill()
    process.join()
