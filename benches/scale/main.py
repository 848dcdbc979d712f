#!/usr/bin/env python3
"""Times every command and every function of the language's library as its input grows.

    cargo build --release && benches/scale/main.py [--ribo PATH] [--tier TIER] [commands|library|NAME ...]

Each row has the processor time on a small input, a usual one, and 10 and 100 times that, each on an empty
store. Growth is that of the last tenfold step, less the small input's time: about 10 is linear.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import commands
import library
from commands import Case

SMALL = 4
USUAL_ELEMENTS = 10_000
# Sorting, and caches that no longer hold the data, stay below this.
STEEP = 25
# Below this many milliseconds, growth is noise.
NEGLIGIBLE = 20
PATIENCE_SECONDS = 10


def seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(ribo: str, folder: Path, line: str, stdin: str = "") -> float:
    """Milliseconds, or infinity if it takes too long."""
    words, _, output = line.partition(" > ")
    before = seconds_of_children()
    with open(folder / output if output else os.devnull, "wb") as stdout:
        done = subprocess.run(
            [ribo, *words.split()],
            check=False,
            cwd=folder,
            input=stdin.encode(),
            stdout=stdout,
            stderr=subprocess.PIPE,
            env={**os.environ, "RIBO_STORE": "store", "RIBO_NO_MEMO": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (PATIENCE_SECONDS, PATIENCE_SECONDS)),
        )
    seconds = seconds_of_children() - before
    if done.returncode != 0 and seconds < 0.9 * PATIENCE_SECONDS:
        raise ChildProcessError(f"`ribo {line}` failed: {done.stderr.decode()[-400:]}")
    return 1000 * seconds if done.returncode == 0 else float("inf")


def measure(ribo: str, case: Case) -> float:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, text in case.files.items():
            (folder / file).write_text(text)
        for line in case.setup:
            run(ribo, folder, line)
        return run(ribo, folder, case.timed, case.stdin)


def report(ribo: str, name: str, usual: int, case: Callable[[int], Case]) -> bool:
    """Whether it grows as it should."""
    try:
        times = [measure(ribo, case(size)) for size in (SMALL, usual, 10 * usual, 100 * usual)]
    except ChildProcessError as error:
        print(f"{name:32}{error}", flush=True)
        return False
    growth = (times[3] - times[0]) / max(times[2] - times[0], NEGLIGIBLE / 10)
    verdict = "" if growth < STEEP else "  steep"
    print(f"{name:32}{usual:7}" + "".join(f"{ms:9.1f}" for ms in times) + f"{max(growth, 0):8.1f}{verdict}", flush=True)
    return not verdict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="a group, or the start of a case's name")
    parser.add_argument("--ribo", type=os.path.abspath, default=str(Path(__file__).parents[2] / "target/release/ribo"))
    parser.add_argument("--tier", default="auto", help="for the library")
    options = parser.parse_args()

    def running(source: str) -> Callable[[int], Case]:
        return lambda n: Case(f"run --tier {options.tier} main.ribo {n}", {"main.ribo": source})

    functions = {name: (USUAL_ELEMENTS, running(source)) for name, source in library.programs().items()}
    print(f"{'':32}{'usual n':>7}{'small':>9}{'usual':>9}{'10×':>9}{'100× ms':>9}{'growth':>8}")
    results = [
        report(options.ribo, name, usual, case)
        for group, cases in [("commands", commands.CASES), ("library", functions)]
        for name, (usual, case) in cases.items()
        if not options.names or group in options.names or name.startswith(tuple(options.names))
    ]
    if not all(results):
        sys.exit(f"{results.count(False)} of {len(results)} failed or grew too fast")


if __name__ == "__main__":
    main()
