#!/usr/bin/env python3
"""Times the applications in benches/apps and the kernels in benches/programs beside their twins in C, Lua and JavaScript.

    benches/compare.py [NAME ...] [--ribo PATH] [--runs N]

Needs gcc, luajit and node. A time is the least CPU time of the whole process, and every output is
checked. Each run of ribo gets an empty store, so compiling is included. Prints a Markdown table
for the applications and one for the kernels.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

HERE = Path(__file__).resolve().parent
PEERS = ["gcc", "luajit", "node"]
SUITES = {"Application": HERE / "apps", "Kernel": HERE / "programs"}
COLUMNS = ["ribo, s", "÷ gcc -O2", "÷ LuaJIT", "÷ node", "Metered ÷ not", "MB: ribo, C, node"]


@dataclass
class Cost:
    seconds: float
    megabytes: float


def measure(command: list[str], expected: bytes) -> Cost:
    with tempfile.TemporaryDirectory() as scratch:
        # A child of this script would count the script's own memory as its peak.
        report = Path(scratch, "peak")
        timed = ["/usr/bin/time", "-f", "%M", "-o", str(report), *command]
        environment = {**os.environ, "RIBO_STORE": str(Path(scratch, "store"))}
        with subprocess.Popen(timed, stdout=subprocess.PIPE, env=environment) as process:
            output = process.stdout.read() if process.stdout else b""
            _, status, usage = os.wait4(process.pid, 0)
        if status != 0 or output != expected:
            sys.exit(f"wrong output or status from {' '.join(command)}")
        return Cost(usage.ru_utime + usage.ru_stime, int(report.read_text()) / 1024)


def race(folder: Path, ribo: str, runs: int) -> dict[str, Cost]:
    """Takes the commands in turn, so that a slow spell of the machine hits them all."""
    with tempfile.TemporaryDirectory() as scratch:
        twin = f"{scratch}/twin"
        subprocess.run(["gcc", "-O2", "-ffp-contract=off", folder / "main.c", "-o", twin, "-lm"], check=True)
        commands = {
            "ribo": [ribo, "run", f"{folder}/main.ribo"],
            "metered": [ribo, "run", "--steps", str(10**15), f"{folder}/main.ribo"],
            "gcc": [twin],
            "luajit": ["luajit", f"{folder}/main.lua"],
            "node": ["node", f"{folder}/main.js"],
        }
        args, expected = (folder / "args").read_text().split(), (folder / "expected").read_bytes()
        rounds = [{name: measure(line + args, expected) for name, line in commands.items()} for _ in range(runs)]
    return {name: min((costs[name] for costs in rounds), key=lambda cost: cost.seconds) for name in commands}


def print_row(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_table(title: str, folders: list[Path], ribo: str, runs: int) -> None:
    print_row([title, *COLUMNS])
    print_row(["---"] * (1 + len(COLUMNS)))
    rows: list[list[float]] = []
    for folder in folders:
        costs = race(folder, ribo, runs)
        ours = costs["ribo"].seconds
        rows.append([*(ours / costs[peer].seconds for peer in PEERS), costs["metered"].seconds / ours])
        memory = ", ".join(f"{costs[name].megabytes:.0f}" for name in ["ribo", "gcc", "node"])
        print_row([folder.name, *(f"{figure:.2f}" for figure in [ours, *rows[-1]]), memory])
    print_row(["**Geometric mean**", "", *(f"**{geometric_mean(column):.2f}**" for column in zip(*rows)), ""])
    print()


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("names", nargs="*", help="programs, or `apps` or `programs` for all in that folder")
    parser.add_argument("--ribo", default=str(HERE.parent / "target/release/ribo"))
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    wanted = set(options.names)
    known = {folder.name for suite in SUITES.values() for folder in [suite, *suite.iterdir()]}
    if unknown := wanted - known:
        sys.exit(f"no such benchmark: {', '.join(sorted(unknown))}")
    for title, suite in SUITES.items():
        folders = [folder for folder in sorted(suite.iterdir()) if not wanted or wanted & {suite.name, folder.name}]
        if folders:
            print_table(title, folders, options.ribo, options.runs)


if __name__ == "__main__":
    main()
