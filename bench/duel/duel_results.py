"""The duel's JSON."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

FORMAT = 1

# One kernel. It always has workload, kernel, grid, warps, dot, triton_spills and arguments. Then
# come compile_s, errors (by written argument) and triton_us, nereid_us and unchecked_us, as far as
# it got, and refused if Nereid gave an error.
Row = dict[str, Any]


@dataclass
class Results:
    # The card, and the versions of the peers.
    run: dict[str, str] = field(default_factory=dict)
    held_out: bool = False
    # Why each workload that did not finish stopped.
    failures: dict[str, str] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)
    # The workloads that are from the more_*.py files.
    more: list[str] = field(default_factory=list)

    def write(self, file: Path) -> None:
        """The writer may be killed, so the file appears whole or not at all."""
        partial = file.with_name(file.name + ".part")
        partial.write_text(json.dumps({"format": FORMAT, **asdict(self)}) + "\n")
        partial.replace(file)

    @staticmethod
    def read(file: Path) -> "Results":
        try:
            stored = json.loads(file.read_text())
            if stored["format"] != FORMAT:
                raise SystemExit(f"{file} has format {stored['format']}, and only 1 is known")
            run, held_out, failures = stored["run"], stored["held_out"], stored["failures"]
            return Results(run, held_out, failures, stored["rows"], stored.get("more", []))
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise SystemExit(f"{file} holds no results of the duel: {error!r}") from error
