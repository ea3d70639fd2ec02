"""Runs public Triton programs, and times each kernel as Triton and as Nereid compile it.

NEREID_LIBRARY names libnereid.so. docs/contributors/benchmark.md has the method.
"""

import argparse
import functools
import os
import subprocess
import sys
import tempfile
from fnmatch import fnmatchcase
from pathlib import Path

import scheduling
import scores
import workload_files

HERE = Path(__file__).resolve().parent
MORE = [HERE / "more_libraries.py", HERE / "more_compiled.py"]
TIMING_SECONDS = 25
# Inductor has to launch through Triton, and the workloads share the host's cores.
ENVIRONMENT = {
    "TORCHINDUCTOR_USE_STATIC_CUDA_LAUNCHER": "0",
    "TORCHINDUCTOR_COMPILE_THREADS": "1",
    "TORCHINDUCTOR_UNIQUE_KERNEL_NAMES": "1",
    "OMP_NUM_THREADS": "1",
}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="duel", description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", metavar="PATTERN", help="the workloads to run, such as 'fla_*'")
    add("--out", type=Path, default=Path("duel-results"), metavar="FOLDER", help="for the results")
    add("--wheels", type=Path, metavar="FOLDER", help="install these wheels, for this run only")
    add("--list", action="store_true", help="only print the workloads' names")
    add("--target", help="what Nereid compiles for; by default the card's best")
    add("--seconds", type=int, default=300, help="how long the workloads have to compile")
    source = parser.add_mutually_exclusive_group().add_argument
    source("--held-out", action="store_true", help="run the workloads that nothing is tuned on")
    source("--workloads", type=Path, metavar="FILE", help="run the WORKLOADS of another file")
    return parser.parse_intermixed_args()


def install(wheels: Path, site: str) -> None:
    files = sorted(wheels.glob("*.whl"))
    if not files:
        raise SystemExit(f"duel: {wheels} has no wheels")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--no-deps"]
    if subprocess.run([*pip, "--no-compile", "--target", site, *files]).returncode:
        raise SystemExit(f"duel: pip cannot install the wheels in {wheels}")
    sys.path.insert(1, site)


def names_in(source: Path) -> list[str]:
    try:
        return list(workload_files.load(source))
    except (ImportError, OSError) as error:
        raise SystemExit(f"duel: {sys.executable} cannot load {source}: {error}") from error


def choose(names: list[str], patterns: list[str]) -> list[str]:
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in names):
            raise SystemExit(f"duel: no workload matches {pattern}; there are {', '.join(names)}")
    return [name for name in names if any(fnmatchcase(name, each) for each in patterns or ["*"])]


def compete(sources: dict[str, Path], target: str | None, seat: scheduling.Seat) -> None:
    """A workload's process. Only these open the card."""
    import referee

    referee.run(sources[seat.name], target, seat)


def main() -> int:
    options = parse()
    os.environ.update(ENVIRONMENT)
    files = [HERE / "held_out.py"] if options.held_out else [HERE / "workloads.py", *MORE]
    with tempfile.TemporaryDirectory(prefix="duel-") as site:
        if options.wheels:
            install(options.wheels, site)
        chosen = [options.workloads] if options.workloads else files
        sources = {name: file for file in chosen for name in names_in(file)}
        names = choose(list(sources), options.patterns)
        if options.list:
            print(*names, sep="\n")
            return 0
        if not Path(os.environ.get("NEREID_LIBRARY", "")).is_file():
            raise SystemExit("duel: set NEREID_LIBRARY to the path of libnereid.so")
        (options.out / "kernels").mkdir(parents=True, exist_ok=True)
        work = functools.partial(compete, sources, options.target)
        results = scheduling.run(work, names, options.out, options.seconds, TIMING_SECONDS)
    results.held_out = options.held_out
    results.more = [name for name in names if sources[name] in MORE]
    results.write(options.out / ("held-out.json" if options.held_out else "duel.json"))
    print(scores.table([results]))
    return 1 if results.failures or any(map(scores.has_failed, results.rows)) else 0


if __name__ == "__main__":
    sys.exit(main())
