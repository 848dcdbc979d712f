#!/usr/bin/env python3
"""Times ribo's Forth beside gforth: start-up, then each program in benches/forth.

    cargo build --release && benches/forth.py [--ribo PATH] [--runs N] [--tier TIER] [NAME ...]

Needs gforth. A time is the least over the runs, of the whole process, each on an empty store.
"""

import argparse
import os
import statistics
import tempfile
from pathlib import Path

from command import Bench

HERE = Path(__file__).parent
ONE_LINERS = ["1 2 + . CR BYE", ": SQUARES 5 0 DO I I * . LOOP ; SQUARES CR BYE"]


def start(bench: Bench, tier: str) -> None:
    file = str(bench.folder / "one.fth")
    for line in ONE_LINERS:
        bench.write("one.fth", line + "\n")
        ours, peer = bench.race(bench.cold("run", "--tier", tier, file), lambda: ["gforth", file], scale=10)
        print(f"{line}\n  {ours:.2f} ms; gforth {peer:.2f} ms, and twice that plus 5 ms is {2 * peer + 5:.2f} ms")


def program(bench: Bench, tier: str, name: str) -> float:
    """Gives ribo's time over gforth-fast's."""
    file = str(HERE / "forth" / f"{name}.fth")
    ours, peer = bench.race(bench.cold("run", "--tier", tier, file), lambda: ["gforth-fast", "-m", "4M", file])
    print(f"{name:10} {ours:6.0f} ms; gforth-fast {peer:6.0f} ms ({ours / peer:.2f})", flush=True)
    return ours / peer


def main() -> None:
    known = ["start", *sorted(file.stem for file in (HERE / "forth").glob("*.fth"))]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    parser.add_argument("--ribo", default=str(HERE.parent / "target/release/ribo"))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--tier", default="auto")
    arguments = parser.parse_args()
    names = arguments.names or known
    if unknown := set(names) - set(known):
        parser.error(f"there is no benchmark {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(os.path.abspath(arguments.ribo), Path(folder), arguments.runs)
        if "start" in names:
            start(bench, arguments.tier)
        ratios = [program(bench, arguments.tier, name) for name in names if name != "start"]
    if ratios:
        print(f"geometric mean: {statistics.geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main()
