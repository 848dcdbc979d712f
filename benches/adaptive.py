#!/usr/bin/env python3
"""Times the tier `auto` beside `interp` and `native`, and checks that its decisions never vary.

    benches/adaptive.py [--ribo PATH] [--runs N] tiers|variance [NAME ...]
    benches/adaptive.py write FOLDER      (the workloads, for `ribo doe` and `ribo profile`)

A time is the least CPU time of the whole process, on an empty store unless it says warm.
"""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent


def kernel(n: int) -> str:
    return f"""
fn f{n}(seed: Int, turns: Int) -> Int {{
    var x = seed + {n};
    for i in 0..turns {{
        x = if x % {n % 5 + 2} == 0 {{ x * {2 * n + 3} + i }} else {{ x + i * {n % 89 + 1} }} % 1_000_003;
    }}
    x
}}"""


def few_hot() -> str:
    """2,000 functions that all run, of which 20 are hot."""
    calls = "".join(f"    x = f{n}(x, {2_000_000 if n % 100 == 7 else 5});\n" for n in range(2000))
    return "".join(map(kernel, range(2000))) + f"\nfn main() {{\n    var x = 1;\n{calls}    print(x);\n}}\n"


def phases() -> str:
    """Eight phases, each with loops of its own round short calls. Each also runs a lukewarm function."""
    text = "".join(map(kernel, range(40)))
    for n in range(8):
        work = " ".join(f"x = f{4 * n + k}(x, {10 + 7 * k});" for k in range(4))
        text += f"""
fn phase{n}(seed: Int) -> Int {{
    var x = seed;
    for _ in 0..300 {{
        for _ in 0..300 {{ {work} }}
    }}
    x
}}"""
    calls = "".join(f"    x = f{32 + n}(phase{n}(x), 300);\n" for n in range(8))
    return f"{text}\nfn main() {{\n    var x = 1;\n{calls}    print(x);\n}}\n"


def host() -> str:
    """Forth's text interpreter is a host that calls the engine for each word. It goes four times
    round 40 words, and between them comes back to 4 others. Its cache holds 16."""
    words = "".join(
        f": W{n} 0 DO {2 * n + 3} * I + {1_000_003 + n} MOD LOOP ;\n" for n in range(44)
    )
    visits = "".join(f"500000 W{n} 100000 W{40 + n % 4}\n" for n in range(40))
    return f"{words}1\n{visits * 4}. CR\n"


WORKLOADS = {
    "few_hot.ribo": (few_hot, []),
    "phases.ribo": (phases, []),
    "host.fth": (host, ["--code-cache", "64K"]),
    "one_line.ribo": (lambda: "fn main() { print(1); }\n", []),
}


@dataclass
class Result:
    seconds: float
    kibibytes: int
    output: bytes
    stats: dict[str, int | str]


def run(ribo: str, words: list[str], store: str | None = None) -> Result:
    with tempfile.TemporaryDirectory() as empty:
        command = [ribo, "--store", store or empty, "run", "--stats", *words]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        assert process.stdout and process.stderr
        output, errors = process.stdout.read(), process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{shlex.join(command)} failed: {errors.decode()}")
    return Result(usage.ru_utime + usage.ru_stime, usage.ru_maxrss, output, json.loads(errors.splitlines()[-1]))


def tiers(ribo: str, name: str, words: list[str], runs: int) -> None:
    def on(tier: str, store: str | None = None) -> Result:
        return run(ribo, ["--tier", tier, *words], store)

    # The interpreter is far the slowest on the benchmark programs, so they go without it.
    names = ["auto", "native"] + (["interp"] if name in map(stem, WORKLOADS) else [])
    results = {tier: [on(tier)] for tier in names}
    best = min(each[0].seconds for each in results.values())
    for _ in range(runs - 1):
        for tier in names:
            if tier == "auto" or results[tier][0].seconds < 3 * best:
                results[tier].append(on(tier))
    if len({result.output for each in results.values() for result in each}) > 1:
        sys.exit(f"{name}: the outputs differ")
    ms = {tier: 1000 * min(result.seconds for result in each) for tier, each in results.items()}
    medians = {tier: statistics.median(result.seconds for result in each) for tier, each in results.items()}
    with tempfile.TemporaryDirectory() as store:
        _, warm = on("auto", store), on("auto", store)
    memory = results["auto"][0].kibibytes / results["native"][0].kibibytes
    print(
        f"{name:14}" + "".join(f" {tier} {time:7.1f} ms" for tier, time in ms.items()),
        f" ratio {ms['auto'] / min(ms[tier] for tier in names[1:]):.2f}",
        f"(of medians {medians['auto'] / min(medians[tier] for tier in names[1:]):.2f}), memory {memory:.2f};",
        f"warm: {warm.stats['compiled']} compiled, {warm.stats['cached']} cached",
        flush=True,
    )


def variance(ribo: str, name: str, words: list[str], runs: int) -> None:
    results = [run(ribo, words) for _ in range(runs)]
    decisions, outputs = {r.stats["decisions"] for r in results}, {r.output for r in results}
    print(f"{name:14} {runs} runs: {len(outputs)} output, decisions {sorted(decisions)}", flush=True)
    if len(decisions) > 1 or len(outputs) > 1:
        sys.exit("the runs differ")


def stem(name: str) -> str:
    return Path(name).stem


def write(folder: Path) -> dict[str, list[str]]:
    """Returns the arguments of `ribo run` for each workload."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, (text, _) in WORKLOADS.items():
        (folder / name).write_text(text())
    return {stem(name): [*options, str(folder / name)] for name, (_, options) in WORKLOADS.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=["tiers", "variance", "write"])
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--ribo", default=str(HERE.parent / "target/release/ribo"))
    parser.add_argument("--programs", type=Path, default=HERE / "programs", help="the benchmark programs")
    parser.add_argument("--runs", type=int, help="by default 7 for tiers, and 100 for variance")
    options = parser.parse_intermixed_args()
    if options.action == "write":
        if len(options.names) != 1:
            parser.error("`write` takes one folder")
        write(Path(options.names[0]))
        return
    measure, runs = {"tiers": (tiers, 7), "variance": (variance, 100)}[options.action]
    with tempfile.TemporaryDirectory() as folder:
        cases = write(Path(folder))
        for args in sorted(options.programs.glob("*/args")):
            cases[args.parent.name] = [str(args.with_name("main.ribo")), *shlex.split(args.read_text())]
        if unknown := set(options.names) - set(cases):
            parser.error(f"there is no workload {', '.join(sorted(unknown))}")
        for name in options.names or cases:
            measure(options.ribo, name, cases[name], options.runs or runs)


if __name__ == "__main__":
    main()
