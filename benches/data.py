#!/usr/bin/env python3
"""Times the programs in benches/data beside DuckDB and Polars, on files of bicycle trips, and checks every answer.

    pip install duckdb polars && cargo build --release && benches/data.py [--ribo PATH] [--rows N] [--runs N]

A time is the least wall time, on all cores: ribo's from start to exit on an empty store, and a peer's for its
query alone. Prints a Markdown table.
"""

import argparse
import csv
import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
COLUMNS = ["id", "day", "station", "rider", "seconds", "km", "remark"]

# Each is given a query, the file for its table `trips`, and the file for its rows. It prints its seconds.
PEERS = {
    "DuckDB": """
import duckdb, sys, time
query, source, target = sys.argv[1:]
duckdb.execute("set enable_progress_bar = false")
start = time.perf_counter()
duckdb.execute(f"copy (with trips as (from '{source}') {query}) to '{target}'")
print(time.perf_counter() - start)
""",
    "Polars": """
import polars as pl, sys, time
query, source, target = sys.argv[1:]
start = time.perf_counter()
scan = pl.scan_csv if source.endswith(".csv") else pl.scan_ndjson
rows = pl.SQLContext(trips=scan(source, schema_overrides={"day": pl.Date})).execute(query)
(rows.sink_csv if target.endswith(".csv") else rows.sink_ndjson)(target)
print(time.perf_counter() - start)
""",
}


@dataclass
class Job:
    program: str
    source: str
    query: str
    target: str = "csv"


QUERIES = {
    "by_station": "select station, sum(seconds) as total from trips group by station order by station",
    "by_month": "select extract(month from day) as month, count(*) as trips, max(km) as longest from trips"
    " where rider = 'casual' group by 1 order by 1",
    "flat_tyres": "select id, station from trips where km > 19.9 and remark like '%flat%'",
}
JOBS = [
    *(Job(name, source, query) for source in ["csv", "jsonl"] for name, query in QUERIES.items()),
    Job("convert", "csv", "select * from trips", "jsonl"),
    Job("convert", "jsonl", "select * from trips", "csv"),
]


def write_trips(folder: Path, count: int) -> None:
    draw = random.Random(1).randrange
    remarks = [None, None, None, "rain", "flat tyre, walked", 'said "thanks"']
    with (folder / "trips.csv").open("w") as table, (folder / "trips.jsonl").open("w") as lines:
        writer = csv.writer(table, lineterminator="\n")
        writer.writerow(COLUMNS)
        for number in range(count):
            day, rider = f"2026-{draw(1, 13):02}-{draw(1, 29):02}", ["member", "casual"][draw(2)]
            trip = [number, day, f"Station {draw(3000)}", rider, draw(60, 7200), draw(2000) / 100, remarks[draw(6)]]
            writer.writerow(trip)
            lines.write(json.dumps(dict(zip(COLUMNS, trip)), separators=(",", ":")) + "\n")


def run_ribo(ribo: str, job: Job, source: Path, target: Path) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    program = HERE / "data" / f"{job.program}.ribo"
    with tempfile.TemporaryDirectory() as store, target.open("w") as output:
        start = time.perf_counter()
        command = [ribo, "--store", store, "run", "--output", job.target, str(program), f"@{source}"]
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=output).pid, 0)
        if status != 0:
            sys.exit(f"{job.program} failed")
        return time.perf_counter() - start, usage.ru_maxrss / 1024


def run_peer(script: str, job: Job, source: Path, target: Path) -> float:
    return float(subprocess.check_output([sys.executable, "-c", script, job.query, str(source), str(target)]))


def rows_of(path: Path, has_header: bool) -> Iterator[object]:
    with path.open(newline="") as file:
        if path.suffix == ".csv":
            yield from itertools.islice(csv.reader(file), int(has_header), None)
        else:
            yield from map(json.loads, file)


def race(ribo: str, job: Job, folder: Path, runs: int) -> str:
    source = folder / f"trips.{job.source}"
    ours, theirs = folder / f"ours.{job.target}", folder / f"theirs.{job.target}"
    seconds, megabytes = min(run_ribo(ribo, job, source, ours) for _ in range(runs))
    cells = [f"`{job.program}`", f"{job.source} to {job.target}", f"{seconds:.2f} s, {megabytes:.0f} MB"]
    for name, script in PEERS.items():
        peer = min(run_peer(script, job, source, theirs) for _ in range(runs))
        # A tuple's rows have no header.
        pairs = itertools.zip_longest(rows_of(ours, job.program == "convert"), rows_of(theirs, True))
        if any(our_row != their_row for our_row, their_row in pairs):
            sys.exit(f"{job.program}: the rows differ from those of {name}")
        cells.append(f"{seconds / peer:.2f}")
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--ribo", default=str(HERE.parent / "target/release/ribo"))
    parser.add_argument("--rows", type=int, default=3_000_000)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    print("| Job | Formats | Ribo | ÷ DuckDB | ÷ Polars |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        write_trips(Path(folder), arguments.rows)
        for job in JOBS:
            print(race(arguments.ribo, job, Path(folder), arguments.runs), flush=True)


if __name__ == "__main__":
    main()
