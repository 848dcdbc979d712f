"""`Function.map`. Most cases check it against calling the function for each row."""

import contextvars
import itertools
import json
import threading
from datetime import UTC, date, datetime
from decimal import Decimal

import duckdb
import pandas
import polars
import pyarrow as pa
import pyarrow.parquet
import pytest

import ribo

ITEMS = """
pub struct Point { x: Int, label: Option<Text> }
pub enum Level { Low, High }
pub enum Shape tagged "type" { Circle(radius: Float) as "circle", Empty as "empty" }
pub struct Chain { next: Option<Chain> }
"""
TEXTS = ["", "a", "a\0", "Größe", "exactly 16 bytes", "exactly 16 bytes!", "exactly 16 bytes?", "x" * 100]
NOON = datetime(2026, 7, 1, 12, 0, 0, 5000, tzinfo=UTC)
POINT = pa.struct([("unused", pa.binary()), ("Label", pa.string()), ("x", pa.int16())])
PRICE = """
pub struct Order { country: Text, net: Float, coupon: Option<Float> }
pub fn f(order: Order) -> Float { order.net * if order.country == "DE" { 2.0 } else { 1.0 } - order.coupon.or(0.0) }
"""
SPIN = "pub fn f(n: Int) -> Int { var sum = 0; for i in 0..n { sum ^= i; } 100 / (n + 1) + sum }"


def values(f, table, **options):
    result = pa.table(f.map(table, **options))
    result.validate(full=True)
    return result["value"].to_pylist()


def stream(batches, schema=None):
    return pa.RecordBatchReader.from_batches(schema or pa.schema([("n", pa.int64())]), batches)


COLUMNS = [
    ("Bool", pa.bool_(), [True, False, False]),
    *(("Int", ty, [0, 127, -128]) for ty in [pa.int8(), pa.int16(), pa.int32(), pa.int64()]),
    *(("Int", ty, [0, 255]) for ty in [pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64()]),
    ("UInt", pa.uint64(), [0, 2**64 - 1]),
    ("Int", pa.float64(), [1.0, -2.0]),
    *(("Float", ty, [0.5, -2.0]) for ty in [pa.float16(), pa.float32(), pa.float64()]),
    ("Float", pa.int64(), [1, 2]),
    ("Float", pa.decimal128(5, 2), [Decimal("1.25")]),
    *(("Text", ty, TEXTS) for ty in [pa.string(), pa.large_string(), pa.string_view()]),
    ("Text", pa.string(), [f"text {n}" for n in range(2999)]),
    ("Text", pa.dictionary(pa.int8(), pa.string()), TEXTS),
    ("Int", pa.dictionary(pa.uint32(), pa.int64()), [5, 6]),
    ("Level", pa.string(), ["low", "High"]),
    *(
        ("Decimal", ty, [Decimal("12.50"), Decimal("-0.01")])
        for ty in [pa.decimal32(9, 2), pa.decimal64(18, 2), pa.decimal128(38, 2), pa.decimal256(60, 2)]
    ),
    ("Decimal", pa.string(), ["1.10"]),
    *(("Date", ty, [date(1969, 12, 31), date(9999, 12, 31), date(1, 1, 1)]) for ty in [pa.date32(), pa.date64()]),
    *(("Time", pa.timestamp(unit, "UTC"), [NOON, NOON.replace(year=1950)]) for unit in ["ms", "us", "ns"]),
    *(("Time", pa.timestamp("s", zone), [NOON.replace(microsecond=0)]) for zone in ["Asia/Tokyo", "-03:30"]),
    *(
        ("[Option<Int>]", kind(pa.int32()), [[1, None], [], [3]])
        for kind in [pa.list_, pa.large_list, pa.list_view, pa.large_list_view]
    ),
    ("(Int, Int)", pa.list_(pa.int64(), 2), [[1, 2], [3, 4]]),
    ("Dict<Int, Text>", pa.map_(pa.int8(), pa.string()), [[(2, "a"), (1, "b")], []]),
    ("Dict<Text, Int>", pa.map_(pa.string(), pa.int8()), [[("a", 1)], []]),
    ("Point", POINT, [{"x": 1, "Label": "a", "unused": b""}, {"x": 2}]),
    ("[Point]", pa.list_(POINT), [[{"x": 1}], []]),
    ("Shape", None, [{"type": "circle", "radius": 1.0}, {"type": "empty"}]),
    ("Json", None, [{"a": [1, 2]}, {"a": []}]),
]


@pytest.mark.parametrize("has_nulls", [False, True])
@pytest.mark.parametrize(("ty", "arrow_type", "cells"), COLUMNS, ids=[f"{each[0]}-{each[1]}" for each in COLUMNS])
def test_a_column_is_read_as_its_python_objects_are(function, ty, arrow_type, cells, has_nulls):
    ty, cells = (f"Option<{ty}>", [*cells, None]) if has_nulls else (ty, cells)
    show = function(f'{ITEMS} pub fn f(n: Int, x: {ty}) -> Text {{ "${{n}} ${{x}}" }}')
    whole = pa.array(list(itertools.islice(itertools.cycle(cells), max(150, len(cells)))), arrow_type)
    column = pa.chunked_array([whole.slice(3), whole.slice(0, 0), whole.slice(11, 37)])
    expected = [show(n, cell) for n, cell in enumerate(column.to_pylist())]
    assert values(show, pa.table({"x": column, "n": range(len(column))}), threads=2) == expected


@pytest.mark.parametrize(
    ("ty", "expression", "arrow_type"),
    [
        ("()", "()", pa.null()),
        ("Bool", "n % 3 == 0", pa.bool_()),
        ("UInt", "n as UInt", pa.uint64()),
        ("Option<Float>", "Some(n as Float).filter(|_| n % 3 > 0)", pa.float64()),
        ("Option<Text>", 'Some("é".repeat(n % 9)).filter(|_| n % 3 > 0)', pa.string()),
        ("Level", "if n % 2 == 0 { Low } else { High }", pa.string()),
        ("Decimal", "n as Decimal / -8", pa.decimal128(38, 18)),
        ("Date", "date(1969, 12, 1).add_days(n)", pa.date32()),
        ("Time", "unix_time(n - 100)", pa.timestamp("us", "UTC")),
        ("[[Int]]", "range(n % 3).map(|i| range(i))", pa.list_(pa.list_(pa.int64()))),
        (
            "Option<Point>",
            'Some(Point(x: n, label: Some("a"))).filter(|_| n % 3 > 0)',
            pa.struct([("x", pa.int64()), ("label", pa.string())]),
        ),
    ],
)
def test_a_result_is_written_as_its_python_object_is(function, ty, expression, arrow_type):
    f = function(f"{ITEMS} pub fn f(n: Int) -> {ty} {{ {expression} }}")
    table = pa.table({"n": range(300)})
    assert pa.schema(f.map(table)) == pa.schema([("value", arrow_type)])
    assert values(f, table) == [f(n) for n in range(300)]


def test_a_struct_gives_a_column_for_each_field(function):
    f = function(
        ITEMS
        + """pub struct Out { pair: (Int, Text), tags: Set<Int>, names: Dict<Int, Text>, shape: Shape, chain: Chain }
        pub fn f(n: Int) -> Out {
            let chain = Chain(next: Some(Chain(next: None)));
            Out(pair: (n, "a"), tags: [n, n].to_set(), names: dict().insert(n, "b"), shape: Circle(radius: 1.0), chain:)
        }"""
    )
    *_, row = pa.table(f.map(pa.table({"n": range(8)}))).to_pylist()
    assert json.loads(row.pop("shape")) == {"type": "circle", "radius": 1.0}
    assert json.loads(row.pop("chain")["next"]) == {"next": None}
    assert row == {"pair": {"0": 7, "1": "a"}, "tags": [7], "names": [(7, "b")]}


def test_decimals_are_rounded_to_the_columns_places_and_never_cut(function):
    third = function("pub fn f(n: Decimal) -> Decimal { n / 3 }")
    assert values(third, pa.table({"n": [2]})) == [Decimal("0.666666666666666667")]
    assert values(third, pa.table({"n": pa.array([Decimal(3)], pa.decimal128(38, 35))})) == [1]
    with pytest.raises(ribo.InputError, match=r"row 2 .*out of range for a decimal128\(38, 18\) column"):
        values(third, pa.table({"n": ["3", "3" + "0" * 20]}))


def test_a_large_table_runs_in_native_code_and_keeps_its_order(function):
    rows = range(300_000)
    country, coupon = [["DE", "The Netherlands"][n % 3 % 2] for n in rows], [n % 5 or None for n in rows]
    table = pa.table(
        {"Net": pa.array(rows, pa.float64()), "country": country, "coupon": pa.array(coupon, pa.float64())}
    )
    expected = [n * (2 if country[n] == "DE" else 1) - n % 5 for n in rows]
    assert values(function(PRICE), table, threads=3) == expected


def test_columns_match_by_name(function):
    f = function(PRICE)
    assert values(f, pa.table({"unused": [b""], "NET": [2], "Country": ["DE"]})) == [4.0]
    assert values(f, pa.table({"order": [{"net": 2, "country": "DE"}]})) == [4.0]
    assert values(function("pub fn f() -> Int { 7 }"), pa.table({"n": [1, 2, 3]})) == [7] * 3
    assert pa.table(f.map(pa.table({"net": [2], "country": ["DE"]}).slice(0, 0))).shape == (0, 1)
    with pytest.raises(ribo.InputError, match=r"(?s)there is no column `net`.*`nett`"):
        f.map(pa.table({"nett": [2], "country": ["DE"]}))
    is_paid = function("pub fn f(paid: Option<Int>) -> Bool { paid.is_some() }")
    with pytest.warns(UserWarning, match="no column `paid`.*`paid_on`"):
        assert values(is_paid, pa.table({"paid_on": [1]})) == [False]
    with pytest.raises(ribo.InputError, match="only if it is the only parameter"):
        function("pub struct O { n: Int } pub fn f(o: O, k: Int) {}").map(pa.table({"n": [1], "k": [2]}))
    with pytest.raises(ribo.InputError, match="both match"):
        f.map(pa.table({"Net": [2], "NET": [2], "country": ["DE"]}))


@pytest.mark.parametrize(
    ("arrow_type", "name"),
    [(pa.binary(), "binary"), (pa.duration("s"), "duration"), (pa.list_(pa.time64("us")), "time64")],
)
def test_another_type_is_refused_by_name(identity, arrow_type, name):
    with pytest.raises(ribo.InputError, match=f"`x`: ribo does not read the Arrow type {name}"):
        identity("Json").map(pa.table({"x": pa.array([], arrow_type)}))


def test_what_is_no_table_is_refused(identity):
    for given in [[{"x": 1}], pa.chunked_array([[1]])]:
        with pytest.raises(ribo.InputError, match="table"):
            identity("Int").map(given)


def test_a_single_column_is_refused_as_one(identity):
    for given in [polars.Series("x", [1]), pa.chunked_array([[1]])]:
        with pytest.raises(ribo.InputError, match="expected a table, found a single column"):
            identity("Int").map(given)


@pytest.mark.parametrize("cells", [[None, None], [[], []], [{"a": [None]}, {"a": []}]])
def test_polars_columns_of_the_null_type(function, identity, cells):
    frame = polars.DataFrame({"x": cells, "n": [1, 2]})
    assert values(function("pub fn f(n: Int) -> Int { n }"), frame) == [1, 2]
    assert [json.loads(each or "null") for each in values(identity("Json"), frame)] == cells


def test_a_type_that_arrow_does_not_define_matters_only_if_it_is_used(function, identity):
    frame = polars.DataFrame({"a": [1, 2], "x": polars.Series([1, 2], dtype=polars.Int128), "b": [10, 20]})
    assert values(function("pub fn f(b: Int, c: Option<Int>, a: Int) -> Int { b - a }"), frame) == [9, 18]
    with pytest.raises(ribo.InputError, match="column `x`"):
        identity("Option<Int>").map(frame)


def test_a_null_row_of_a_stream_of_structs_is_refused(identity):
    rows = pa.array([None, {"x": 1}, {"x": 2}, None])
    assert values(identity("Int"), pa.chunked_array([rows[1:3], rows[2:3]])) == [1, 2, 2]
    with pytest.raises(ribo.InputError, match=r"row 4 \(index 3\): the whole row is null"):
        values(identity("Int"), pa.chunked_array([rows[1:3], rows[2:]]))
    with pytest.raises(ribo.InputError, match=r"row 1 \(index 0\): the whole row is null"):
        values(identity("Int"), pa.chunked_array([rows]))


def test_the_second_of_two_readers_of_a_stream_is_refused(function):
    result = function("pub fn f(n: Int) -> Int { n }").map(stream([pa.record_batch({"n": [1, 2]})]))
    first, second = (pa.RecordBatchReader.from_stream(result) for _ in range(2))
    assert first.read_all()["value"].to_pylist() == [1, 2]
    with pytest.raises(pa.ArrowInvalid, match="read once"):
        second.read_all()


def test_a_bad_cell_is_named_by_its_row_and_field(function):
    table = pa.table({"net": [1.0] * 5000 + [None, None], "country": ["DE"] * 5002})
    with pytest.raises(ribo.InputError, match=r"row 5001 \(index 5000\).*field `net`: expected a Float, found null"):
        values(function(PRICE), table)
    not_utf8 = pa.array([b"DE", b"\xff"]).view(pa.string())
    with pytest.raises(ribo.InputError, match="row 2 .*not UTF-8"):
        values(function(PRICE), pa.table({"net": [1, 2], "country": not_utf8}))


def test_a_malformed_array_is_refused_at_its_row(identity):
    offsets = pa.array([0, 1, 50, 2], pa.int32()).buffers()[1]
    for ty, column in [
        ("Text", pa.Array.from_buffers(pa.string(), 3, [None, offsets, pa.py_buffer(b"ab")])),
        ("[Int]", pa.Array.from_buffers(pa.list_(pa.int64()), 3, [None, offsets], children=[pa.array([1, 2])])),
        ("Text", pa.DictionaryArray.from_arrays(pa.array([0, 9, -1]), pa.array(["a"]), safe=False)),
    ]:
        with pytest.raises(ribo.InputError, match="row 2 .*malformed"):
            values(identity(ty), pa.table({"x": column}))


@pytest.mark.parametrize("threads", [1, 4])
def test_a_failure_names_the_first_row_that_failed(function, threads):
    numbers = [1] * 40_000
    numbers[12_345], numbers[12_346], numbers[30_000] = -1, -1, 10**15
    table = pa.Table.from_batches(pa.table({"n": numbers}).to_batches(7000))
    result = function(SPIN, steps=None, timeout=None).map(table, threads=threads)
    for _ in range(2):
        with pytest.raises(ribo.RunError, match=r"(?s)row 12346 \(index 12345\).*script.ribo:1") as failed:
            pa.table(result)
        assert failed.value.code == "division_by_zero"


def test_the_limits_hold_for_each_row_exactly_as_for_a_call(function):
    f = function(SPIN, steps=2000)

    def fits(n):
        try:
            return f(n) is not None
        except ribo.RunError:
            return False

    most = max(itertools.takewhile(fits, itertools.count()))
    numbers = [0, most, 1, 1, 1, 1, 1] * 500
    assert values(f, pa.table({"n": numbers})) == [f(n) for n in numbers]
    with pytest.raises(ribo.RunError, match=r"row 3501 .*budget"):
        values(f, pa.table({"n": [*numbers, most + 1]}))


def test_a_function_without_loops_meets_its_budget_exactly_too(function):
    source = "fn g(n: Int) -> Int { n * n + 1 } pub fn f(n: Int) -> Int { if n > 0 { g(g(g(n))) + g(n) } else { 0 } }"
    table, outcomes = pa.table({"n": [0] * 20 + [1]}), set()
    for steps in range(20, 260, 3):
        f = function(source, steps=steps)
        try:
            expected = f(1)
        except ribo.RunError:
            expected = None
            with pytest.raises(ribo.RunError, match="row 21 .*budget"):
                values(f, table, threads=1)
        else:
            assert values(f, table, threads=1)[-1] == expected
        outcomes.add(expected)
    assert outcomes == {None, 28}


def test_rows_whose_results_pass_the_memory_limit_only_together(function):
    f = function('pub fn f(n: Int) -> [Text] { ["a", "x".repeat(n)] }', memory=1 << 20)
    assert values(f, pa.table({"n": [100_000] * 400}), threads=2) == [["a", "x" * 100_000]] * 400


def test_a_handler_is_called_once_for_each_row_in_order_and_in_the_callers_context():
    tenant, seen, engine = contextvars.ContextVar("tenant"), [], ribo.Engine()
    engine.register("app", "ask", lambda n: seen.append((n, threading.get_ident())) or tenant.get() // (n - 2000))
    f = engine.compile('extern "app" fn ask(n: Int) -> Int; pub fn f(n: Int) -> Int { ask(n) }').function("f")
    tenant.set(0)
    with pytest.raises(ribo.RunError, match="row 2001") as failed:
        values(f, pa.table({"n": range(3000)}))
    assert isinstance(failed.value.__cause__, ZeroDivisionError)
    assert seen == [(n, threading.get_ident()) for n in range(2001)]


def test_each_row_prints_once(function):
    lines = []
    values(function("pub fn f(n: Int) { print(n); }", on_print=lines.append), pa.table({"n": range(100)}))
    assert lines == [str(n) for n in range(100)]


def test_an_endless_stream_is_read_only_a_little_ahead(function):
    made = itertools.count()
    batches = (pa.record_batch({"n": range(1000 * n, 1000 * n + 1000)}) for n in made)
    result = function("pub fn f(n: Int) -> Int { -n }").map(stream(batches))
    reader, seen = pa.RecordBatchReader.from_stream(result), []
    while len(seen) < 20_000:
        seen += reader.read_next_batch()["value"].to_pylist()
    assert seen == [-n for n in range(len(seen))]
    assert next(made) <= 2 * len(seen) / 1000
    with pytest.raises(ribo.InputError, match="read once"):
        pa.table(result)


def test_a_stream_lets_go_of_what_it_has_read(function):
    f, peak, before = function("pub fn f(n: Int) -> Int { n }"), 0, pa.total_allocated_bytes()
    batches = (pa.record_batch({"n": pa.repeat(1, 10**6)}) for _ in range(20))
    for _ in pa.RecordBatchReader.from_stream(f.map(stream(batches), threads=1)):
        peak = max(peak, pa.total_allocated_bytes() - before)
    assert peak <= 5 * 8 * 10**6


def test_a_late_failure_of_a_stream_comes_after_the_rows_before_it(function):
    batches = [pa.record_batch({"n": [0, 0]}), pa.record_batch({"n": [0, -1, 0]})]
    reader, rows = pa.RecordBatchReader.from_stream(function(SPIN).map(stream(batches))), 0
    with pytest.raises(pa.ArrowInvalid, match=r"row 4 \(index 3\)"):
        for batch in reader:
            rows += len(batch)
    assert rows == 3


def test_a_failure_of_the_source_is_passed_on(function):
    with pytest.raises(ribo.InputError, match="cannot read the table.*by zero"):
        values(function(SPIN), stream(1 / 0 for _ in "a"))


def test_one_map_feeds_another(function):
    double = function("pub fn f(value: Int) -> Int { 2 * value }")
    assert values(double, double.map(double.map(pa.table({"value": [1, 2]})))) == [8, 16]


def test_polars_pandas_duckdb_and_parquet(function, tmp_path):
    f, orders = function(PRICE), {"country": ["DE", "The Netherlands"], "net": [1.0, 3.0]}
    categories = polars.DataFrame(orders, schema_overrides={"country": polars.Categorical})
    for frame in [polars.DataFrame(orders), categories]:
        assert polars.DataFrame(f.map(frame))["value"].to_list() == [2.0, 3.0]
    assert values(f, pandas.DataFrame(orders)) == [2.0, 3.0]
    pyarrow.parquet.write_table(pa.table(orders), tmp_path / "orders.parquet")
    prices = f.map(duckdb.connect().read_parquet(str(tmp_path / "orders.parquet")))  # noqa: F841
    assert duckdb.sql("select sum(value) from prices").fetchall() == [(5.0,)]


def test_pandas_dates_and_times_without_a_zone(identity):
    frame = pandas.DataFrame({"x": pandas.to_datetime(["2026-01-31"])})
    assert values(identity("Date"), frame) == [date(2026, 1, 31)]
    assert values(identity("Time"), frame) == [datetime(2026, 1, 31, tzinfo=UTC)]
