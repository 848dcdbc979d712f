#!/usr/bin/env python3
"""Times one pricing rule from Python, in ribo and in its peers, in one run, and checks the answers.

    benches/from_python.py [--rows N]

Needs `pip install lupa zen-engine duckdb polars pyarrow numpy`, and `pip install ./python`. A figure is the least
wall time. A call starts from a dict and ends with a float; a table starts and ends as Arrow.
"""

import argparse
import math
import timeit
from collections.abc import Callable

import duckdb
import lupa.luajit21
import numpy
import polars
import pyarrow
import pyarrow.compute
import zen

import ribo

RIBO = """
pub struct Order {
    id: Int, customer: Text, country: Text, quantity: Int, unit_price: Float,
    weight: Float, years: Int, is_member: Bool, is_express: Bool, coupon: Float,
}
pub fn price(o: Order) -> Float {
    var total = o.quantity as Float * o.unit_price;
    if o.quantity >= 10 { total *= 0.9; }
    if o.is_member && o.years > 2 { total *= 0.95; }
    if o.customer == "Harbour Cafe" || o.id % 100 == 0 { total -= 5.0; }
    total += o.weight * if o.is_express { 2.5 } else { 1.0 };
    if o.country == "DE" { total *= 1.19; }
    total - o.coupon
}"""
LUA = """
return function(o)
    local total = o.quantity * o.unit_price
    if o.quantity >= 10 then total = total * 0.9 end
    if o.is_member and o.years > 2 then total = total * 0.95 end
    if o.customer == "Harbour Cafe" or o.id % 100 == 0 then total = total - 5.0 end
    total = total + o.weight * (o.is_express and 2.5 or 1.0)
    if o.country == "DE" then total = total * 1.19 end
    return total - o.coupon
end"""
ZEN = """(quantity * unit_price * (quantity >= 10 ? 0.9 : 1) * (is_member and years > 2 ? 0.95 : 1)
    - (customer == "Harbour Cafe" or id % 100 == 0 ? 5 : 0) + weight * (is_express ? 2.5 : 1))
    * (country == "DE" ? 1.19 : 1) - coupon"""
SQL = """(quantity * unit_price * case when quantity >= 10 then 0.9 else 1.0 end
    * case when is_member and years > 2 then 0.95 else 1.0 end
    - case when customer = 'Harbour Cafe' or id % 100 = 0 then 5.0 else 0.0 end
    + weight * case when is_express then 2.5 else 1.0 end) * case when country = 'DE' then 1.19 else 1.0 end - coupon as value"""


def orders(rows: int) -> pyarrow.Table:
    rng = numpy.random.default_rng(1)

    def texts(*choices: str) -> pyarrow.Array:
        return pyarrow.array(choices).take(rng.integers(len(choices), size=rows))

    return pyarrow.table({
        "id": numpy.arange(rows), "customer": texts("Harbour Cafe", "Library Canteen", "Kiosk"),
        "country": texts("DE", "FR", "NL"), "quantity": rng.integers(1, 20, rows), "unit_price": rng.random(rows) * 50,
        "weight": rng.random(rows), "years": rng.integers(0, 6, rows), "is_member": rng.random(rows) < 0.5,
        "is_express": rng.random(rows) < 0.2, "coupon": rng.random(rows),
    })


def race(title: str, contestants: dict[str, Callable[[], object]], total: Callable[..., float], items: int) -> None:
    """Prints the nanoseconds an item, and ribo's time over the fastest peer's."""
    totals = [total(run()) for run in contestants.values()]
    if not all(math.isclose(each, totals[0], rel_tol=1e-9) for each in totals):
        raise SystemExit(f"{title}: the answers differ: {totals}")
    rounds = [{name: timeit.timeit(run, number=1) for name, run in contestants.items()} for _ in range(7)]
    times = {name: min(each[name] for each in rounds) / items * 1e9 for name in contestants}
    figures = "".join(f"  {name} {time:.1f} ns" for name, time in times.items())
    ratio = times.pop("ribo") / min(times.values())
    print(f"{title}:{figures}  ({ratio:.2f})")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    table = orders(parser.parse_args().rows)
    dicts, frame = table.slice(0, 100_000).to_pylist(), polars.DataFrame(table)
    lua = lupa.luajit21.LuaRuntime()
    in_lua, in_zen = lua.execute(LUA), zen.compile_expression(ZEN).evaluate
    price = ribo.Engine().compile(RIBO).function("price")
    calls: dict[str, Callable[[], object]] = {
        "lupa": lambda: [in_lua(lua.table_from(order)) for order in dicts],
        "zen": lambda: [in_zen(order) for order in dicts],
        "ribo": lambda: [price(order) for order in dicts],
    }
    tables: dict[str, Callable[[], object]] = {
        "duckdb": lambda: pyarrow.table(duckdb.from_arrow(table).select(SQL)),
        "polars": lambda: frame.lazy().select(polars.sql_expr(SQL)).collect().to_arrow(),
        "ribo": lambda: pyarrow.table(price.map(table)),
    }
    race("a call", calls, sum, len(dicts))
    race("a row of a table", tables, lambda result: pyarrow.compute.sum(result["value"]).as_py(), table.num_rows)


if __name__ == "__main__":
    main()
