"""Prints the duel's results as a table, with its scores."""

import argparse
import statistics
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from duel_results import Results, Row

MOST_ERROR, SHORTEST_US, MOST_CREDIT = 0.03, 20, 2
# torch.compile's scratch memory, whose contents depend on the order of the programs.
WORKSPACE = "ws_ptr"
FIRST, MORE, HELD_OUT = "The duel", "More workloads", "Held-out workloads"


def differences(row: Row) -> dict[str, float]:
    return {
        name: error
        for name, error in row.get("errors", {}).items()
        if name != WORKSPACE and not error <= MOST_ERROR
    }


def is_timed(row: Row) -> bool:
    return "nereid_us" in row and "refused" not in row


def has_failed(row: Row) -> bool:
    return not is_timed(row) or bool(differences(row))


def outcome(row: Row) -> str:
    if not is_timed(row):
        return (
            f"REFUSED {row['refused'].splitlines()[0][:150]}" if "refused" in row else "NOT TIMED"
        )
    return (
        f"{row['triton_us']:9.1f} {row['nereid_us']:9.1f}"
        f" {row['triton_us'] / row['nereid_us']:7.2f}"
        f" {row['triton_us'] / row['unchecked_us']:9.2f} {row['compile_s']:9.1f}"
        + "".join(f"  {name} DIFFERS by {error:.3g}" for name, error in differences(row).items())
    )


def summary(name: str, rows: list[Row]) -> str:
    failed = sum(map(has_failed, rows))
    scored = [row for row in rows if is_timed(row) and row["triton_us"] >= SHORTEST_US]
    line = f"{name:24} {len(rows):7} {failed:6} {len(scored):6}"
    if not scored:
        return line
    speeds = [min(row["triton_us"] / row["nereid_us"], MOST_CREDIT) for row in scored]
    checks = [row["unchecked_us"] / row["nereid_us"] for row in scored]
    return (
        f"{line} {statistics.geometric_mean(speeds):6.2f} {min(speeds):6.2f}"
        f" {sum(s < 0.9 for s in speeds):9}"
        f" {statistics.geometric_mean(checks):7.2f} {min(checks):6.2f}"
    )


def section(rows: list[Row], failures: dict[str, str]) -> list[str]:
    lines = [f"{'kernel (* has a dot)':62} Triton µs Nereid µs checked unchecked compile s"]
    groups = defaultdict(list)
    for row in rows:
        lines.append(f"{row['kernel'][:60]:60} {'*' if row['dot'] else ' '} {outcome(row)}")
        groups[row["workload"]].append(row)
    groups["with a dot"] = [row for row in rows if row["dot"]]
    groups["without a dot"] = [row for row in rows if not row["dot"]]
    groups["all"] = rows
    lines += ["", f"{'':24} kernels failed scored  score  worst under 0.9  checks  worst"]
    lines += [summary(name, group) for name, group in groups.items()]
    return lines + [f"{name} FAILED: {why[-500:]}" for name, why in failures.items()]


def title_of(run: Results, workload: str) -> str:
    return HELD_OUT if run.held_out else MORE if workload in run.more else FIRST


def table(runs: Sequence[Results]) -> str:
    """No set of workloads counts towards another's score."""
    sections = []
    for title in FIRST, MORE, HELD_OUT:
        rows = [row for run in runs for row in run.rows if title_of(run, row["workload"]) == title]
        failures = {
            name: why
            for run in runs
            for name, why in run.failures.items()
            if title_of(run, name) == title
        }
        if rows or failures:
            setting = next(run.run for run in runs if run.held_out == (title == HELD_OUT))
            heading = ", ".join([title, *(f"{key} {value}" for key, value in setting.items())])
            sections.append("\n".join([heading, *section(rows, failures)]))
    return "\n\n".join(sections)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="JSON")
    print(table([Results.read(file) for file in parser.parse_args().files]))
