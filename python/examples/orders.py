"""The rule and the rows that the other examples use."""

import pyarrow

import ribo

SOURCE = """
pub struct Order { id: Int, country: Text, net: Float }
pub struct Priced { id: Int, gross: Float }

pub fn price(order: Order) -> Priced {
    let rate = if order.country == "DE" { 0.25 } else { 0.0 };
    Priced(id: order.id, gross: order.net * (1.0 + rate))
}
"""


def rule() -> ribo.Function:
    return ribo.Engine().compile(SOURCE).function("price")


def orders(count: int) -> pyarrow.Table:
    """Every other one is from Germany, so a pair of them comes to 225."""
    countries = [("DE", "CH")[n % 2] for n in range(count)]
    return pyarrow.table({"id": range(count), "country": countries, "net": [100.0] * count})
