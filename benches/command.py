#!/usr/bin/env python3
"""Times the ribo command, each figure beside a peer or a baseline from the same run.

    cargo build --release && benches/command.py [--ribo PATH] [--runs N] [NAME ...]

Needs luajit. A time is the least over the runs, of the whole process from start to exit.
"""

import argparse
import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

Command = Callable[[], list[str]]

# A repeated run must be run, not remembered.
ENVIRONMENT: dict[str, str] = {**os.environ, "RIBO_NO_MEMO": "1"}

SUM_RIBO = """
struct Order { customer: Text, total: Float }

fn main(orders: [Order]) {
    var sums: Dict<Text, Float> = dict();
    for order in orders {
        sums[order.customer] = sums.get(order.customer).or(0.0) + order.total;
    }
    for (name, total) in sums.entries().sort_by(|a, b| a.1 > b.1).take(3) {
        print("${name}: ${total:.2}");
    }
}
"""

# The faster of the module's two readers: DictReader takes about twice as long.
SUM_PYTHON = """
import csv, sys

def main() -> None:
    sums: dict[str, float] = {}
    with open(sys.argv[1], newline="") as file:
        rows = csv.reader(file)
        header = next(rows)
        customer, total = header.index("customer"), header.index("total")
        for row in rows:
            sums[row[customer]] = sums.get(row[customer], 0.0) + float(row[total])
    for name, amount in sorted(sums.items(), key=lambda item: -item[1])[:3]:
        print(f"{name}: {amount:.2f}")

main()
"""

FUNCTION = """
fn step{n}(values: [Int], limit: Int) -> Int {{
    var total = {n};
    for value in values.filter(|v| v % 3 != {n} % 3) {{
        match (value > limit, value % 2) {{
            (true, 0) => total += value / 2,
            _ => total -= 1,
        }}
    }}
    total + "${{total}}".len() }}"""

FILL = """
struct Leaf { n: Int }
fn main(count: Int) {
    for group in 0..count / 1000 {
        store("bulk/${group}", range(1000).map(|i| Leaf(n: group * 1000 + i)));
    }
}
"""


@dataclass
class Bench:
    ribo: str
    folder: Path
    runs: int

    def write(self, name: str, text: str) -> str:
        (self.folder / name).write_text(text)
        return str(self.folder / name)

    def warm(self, *words: str, store: str = "store") -> Command:
        return lambda: [self.ribo, "--store", str(self.folder / store), *words]

    def cold(self, *words: str) -> Command:
        return lambda: [self.ribo, "--store", tempfile.mkdtemp(dir=self.folder), *words]

    def race(self, *commands: Command, scale: int = 1, same_output: bool = True) -> list[float]:
        """Milliseconds for each. They take turns, so that a slow spell hits them all."""
        rounds = [[timed(command()) for command in commands] for _ in range(self.runs * scale + 1)]
        outputs = {output for _, output in rounds[-1]}
        if same_output and len(outputs) > 1:
            sys.exit(f"the outputs differ: {outputs}")
        return [min(seconds for seconds, _ in runs[1:]) * 1000 for runs in zip(*rounds)]


def timed(command: list[str]) -> tuple[float, bytes]:
    start = time.perf_counter()
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True, env=ENVIRONMENT).stdout
    return time.perf_counter() - start, output


def large_program(lines: int) -> str:
    """All of it can be reached, though without arguments it prints 1 at once."""
    count = lines // FUNCTION.count("\n")
    calls = " ".join(f"sum += step{n}(values, {n});" for n in range(count))
    functions = "".join(FUNCTION.format(n=n) for n in range(count))
    return f"""{functions}
fn all(values: [Int]) -> Int {{ var sum = 0; {calls} sum }}
fn main(values: Option<[Int]>) {{ print(values.map(all).or(1)); }}
"""


def check(bench: Bench) -> None:
    sizes = [10_000, 100_000]
    files = [bench.write(f"check{lines}.ribo", large_program(lines)) for lines in sizes]
    times = bench.race(*(bench.warm("check", file) for file in files))
    for lines, ms in zip(sizes, times):
        print(f"check, {lines:,} lines: {ms:.1f} ms, {lines / ms * 1000:,.0f} lines a second")
    print(f"  ten times the lines take {times[1] / times[0]:.1f} times as long")


def start(bench: Bench) -> None:
    ribo, lua = bench.write("one.ribo", "fn main() { print(1); }"), bench.write("one.lua", "print(1)")
    peer, warm, cold = bench.race(
        lambda: ["luajit", lua], bench.warm("run", ribo), bench.cold("run", ribo), scale=10
    )
    print(f"one line: {warm:.2f} ms, on an empty store {cold:.2f} ms; LuaJIT {peer:.2f} ms")
    print(f"  twice LuaJIT's time plus 5 ms is {2 * peer + 5:.2f} ms")


def warm(bench: Bench) -> None:
    one = bench.write("one.ribo", "fn main() { print(1); }")
    large = bench.write("large.ribo", large_program(5_000))
    base, cached = bench.race(bench.warm("run", one), bench.warm("run", large), scale=4)
    (cold,) = bench.race(bench.cold("run", large))
    print(f"5,000 lines: {cached:.2f} ms, {cached - base:.2f} ms more than one line")
    print(f"  on an empty store {cold:.0f} ms")


def exe(bench: Bench) -> None:
    sources = [bench.write("one.ribo", "fn main() { print(1); }"), bench.write("large.ribo", large_program(5_000))]
    builds = [timed(bench.warm("build", "--exe", source)())[0] * 1000 for source in sources]
    one, large = (Path(source).with_suffix("") for source in sources)
    peer, *starts = bench.race(bench.warm("run", sources[0]), lambda: [str(one)], lambda: [str(large)], scale=10)
    for name, file, build, start in zip(["one line", "5,000 lines"], [one, large], builds, starts):
        print(f"executable of {name}: {file.stat().st_size / 1e6:.1f} MB, built in {build:.0f} ms, runs in {start:.2f} ms")
    print(f"  a warm `ribo run` of one line takes {peer:.2f} ms")


def csv(bench: Bench) -> None:
    draw = random.Random(1).randrange
    rows = (
        f"{n},Customer {draw(5000)},Product {draw(40)},{draw(1, 20)},{draw(100, 99999) / 100}\n"
        for n in range(1_000_000)
    )
    table = bench.write("orders.csv", "id,customer,product,quantity,total\n" + "".join(rows))
    ribo, python = bench.write("sum.ribo", SUM_RIBO), bench.write("sum.py", SUM_PYTHON)
    ours, peer = bench.race(bench.cold("run", ribo, f"@{table}"), lambda: [sys.executable, python, table])
    print(f"sum by customer over a million CSV rows: {ours:.0f} ms; Python {peer:.0f} ms")
    print(f"  {peer / ours:.1f} times as fast")


def job(bench: Bench, name: str, file: str, header: str, row: Callable[[], str]) -> None:
    """Races the two programs of that name in `jobs` on a million rows."""
    data = bench.write(file, header + "".join(f"{row()}\n" for _ in range(1_000_000)))
    program = Path(__file__).parent / "jobs" / name
    ours, peer = bench.race(
        bench.cold("run", f"{program}.ribo", f"@{data}"), lambda: [sys.executable, "-P", f"{program}.py", data]
    )
    print(f"{name}, a million rows: {ours:.0f} ms; Python {peer:.0f} ms, {peer / ours:.1f} times as long")


def invoice(bench: Bench) -> None:
    draw = random.Random(1).randrange

    def row() -> str:
        month = f"2026-{draw(1, 13):02}"
        time, due = f"{month}-{draw(1, 15):02}T{draw(24):02}:{draw(60):02}:00Z", f"{month}-{draw(15, 29)}"
        return f"{time},{due},Customer {draw(2000)},{draw(1, 20)},{draw(1, 999)}.{draw(100):02}"

    job(bench, "invoice", "sales.csv", "time,due,customer,quantity,price\n", row)


def log(bench: Bench) -> None:
    draw = random.Random(1)

    def row() -> str:
        host, time = f"10.0.{draw.randrange(256)}.7", f"02/Mar/2026:09:{draw.randrange(60):02}:00 +0100"
        request = f"{draw.choice(['GET', 'POST', 'PUT'])} /orders/{draw.randrange(9999)} HTTP/1.1"
        return f'{host} - - [{time}] "{request}" {draw.choice([200, 304, 404, 500])} {draw.randrange(9999)}'

    job(bench, "log", "access.log", "", row)


def walk(bench: Bench) -> None:
    draw = random.Random(1).randrange

    def value(depth: int) -> object:
        match draw(6 if depth else 4):
            case 4:
                return [value(depth - 1) for _ in range(draw(4))]
            case 5:
                return {f"key{draw(20)}": value(depth - 1) for _ in range(draw(4))}
            case kind:
                return [draw(1000), f"text {draw(1000)}", draw(1000) / 8, None][kind]

    job(bench, "walk", "events.log", "", lambda: json.dumps({"id": draw(1000), "a": value(2), "b": value(2)}))


def tree(bench: Bench) -> None:
    timed(bench.warm("run", bench.write("fill.ribo", FILL), "1000000", store="full")())
    numbers = itertools.count()

    def put(store: str) -> Command:
        return lambda: bench.warm("put", "shop/rate", str(next(numbers)), store=store)()

    def get(store: str) -> Command:
        return bench.warm("get", "shop/rate", store=store)

    for name, command in [("put", put), ("get", get)]:
        empty, full = bench.race(command("empty"), command("full"), scale=10, same_output=False)
        print(f"{name} among a million entities: {full:.2f} ms, {full / empty:.2f} times an empty store's")


def main() -> None:
    benchmarks = {each.__name__: each for each in [check, start, warm, exe, csv, invoice, log, walk, tree]}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(benchmarks))
    parser.add_argument("--ribo", default=str(Path(__file__).parent.parent / "target/release/ribo"))
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(benchmarks):
        parser.error(f"there is no benchmark {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.names or benchmarks:
            benchmarks[name](Bench(os.path.abspath(arguments.ribo), Path(folder), arguments.runs))


if __name__ == "__main__":
    main()
