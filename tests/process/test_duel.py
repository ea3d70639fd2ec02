"""The parts of the duel that need no card: its processes, its JSON and its scores."""

import importlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any

DUEL = Path(__file__).resolve().parents[2] / "bench" / "duel"
sys.path.insert(0, str(DUEL))

import scheduling  # noqa: E402
import workload_files  # noqa: E402
from duel_results import Results  # noqa: E402


def row(workload: str, triton: float, nereid: float, **more: Any) -> dict[str, Any]:
    times = {"triton_us": triton, "nereid_us": nereid, "unchecked_us": nereid / 2, "compile_s": 1}
    return {"workload": workload, "kernel": f"{workload}.0.k", "dot": False, **times, **more}


def misbehave(seat: scheduling.Seat) -> None:
    """Does what its name says, after it has saved a row."""
    seat.results.rows.append(row(seat.name, 40, 20))
    seat.save()
    if seat.name == "raises":
        raise ValueError("no such operator")
    if seat.name == "dies":
        os.kill(os.getpid(), signal.SIGKILL)
    if seat.name == "never_ready":
        time.sleep(600)
    seat.await_turn()
    if seat.name == "hangs":
        time.sleep(600)
    seat.results.rows.append(row(seat.name, 50, 25))


class DuelTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def call(self, script: str, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        command: list[str | Path] = [sys.executable, "-B", DUEL / script, *arguments]
        environment = {**os.environ, "NEREID_LIBRARY": ""}
        return subprocess.run(command, capture_output=True, text=True, env=environment)

    def stored(self, name: str, rows: list[dict[str, Any]], **more: Any) -> Path:
        """A file in format 1, which every later version must read."""
        fields = {"format": 1, "run": {"card": "none"}, "held_out": False, "failures": {}}
        (self.folder / name).write_text(json.dumps({**fields, "rows": rows, **more}))
        return self.folder / name

    def test_a_bad_workload_costs_the_others_nothing(self) -> None:
        names = ["raises", "dies", "never_ready", "hangs", "good"]
        results = scheduling.run(misbehave, names, self.folder, 8, 3)
        self.assertEqual([each["workload"] for each in results.rows], [*names, "good"])
        causes = ["no such operator", "status -9", "not ready", "not timed"]
        self.assertEqual(len(results.failures), len(causes))
        for name, cause in zip(names, causes, strict=False):
            self.assertIn(cause, results.failures[name])
        results.write(self.folder / "all.json")
        self.assertEqual(Results.read(self.folder / "all.json"), results)

    def test_scores_follow_the_manual_and_keep_the_sets_of_workloads_apart(self) -> None:
        rows = [
            row("capped", 1000, 100, errors={"out": 0.02, "ws_ptr": 1}),
            row("slow", 100, 800),
            row("short", 19, 1000),
            row("wrong", 5, 5, errors={"out": 0.04}),
            row("refused", 100, 100, refused="line 3\nmore"),
            row("product", 100, 100, dot=True),
        ]
        apart = self.stored("b", [row("new", 90, 100)], held_out=True, failures={"gone": "why"})
        second = self.stored("c", [row("later", 70, 100)], more=["later"])
        printed = self.call("scores.py", self.stored("a", rows), apart, second).stdout
        usual, more, held_out = re.split(r"\S+ workloads,", " ".join(printed.split()))
        self.assertIn("without a dot 1 0 1 0.70 0.70 1", more)
        self.assertIn("without a dot 5 2 2 0.50 0.12 1 0.50 0.50", usual)
        self.assertIn("with a dot 1 0 1 1.00 1.00 0", usual)
        self.assertIn("out DIFFERS by 0.04 refused.0.k REFUSED line 3 product", usual)
        self.assertIn("without a dot 1 0 1 0.90 0.90 0", held_out)
        self.assertIn("gone FAILED: why", held_out)

    def test_a_workloads_module_can_be_imported_by_name_as_dynamo_does(self) -> None:
        source = self.folder / "json.py"
        source.write_text("WORKLOADS = {'one': lambda: 1}")
        one = workload_files.load(source)["one"]
        self.assertIs(vars(importlib.import_module(one.__module__)), one.__globals__)
        self.assertIs(importlib.import_module("json"), json)

    def test_bad_input_is_named(self) -> None:
        self.assertIn("has format 2", self.call("scores.py", self.stored("a", [], format=2)).stderr)
        self.assertIn("no results of the duel", self.call("scores.py", DUEL / "duel.py").stderr)
        source = self.folder / "mine.py"
        source.write_text("WORKLOADS = {'one': None, 'two': None}")
        mine = ("duel.py", "--workloads", source)
        self.assertEqual(self.call(*mine, "t*", "--list").stdout, "two\n")
        self.assertIn("no workload matches x; there are one, two", self.call(*mine, "x").stderr)
        self.assertIn("has no wheels", self.call(*mine, "--wheels", self.folder).stderr)
        self.assertIn("set NEREID_LIBRARY", self.call(*mine).stderr)


if __name__ == "__main__":
    unittest.main()
