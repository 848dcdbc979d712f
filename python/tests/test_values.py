"""Python objects in and out."""

import collections
import dataclasses
import enum
import math
import types
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy
import pandas
import pydantic
import pytest

import ribo

ITEMS = """
pub struct Order { country: Text, net: Float, note: Option<Text> }
pub struct Event { time: Int as "@timestamp" }
pub enum Tree { Leaf, Node(Tree, Int, Tree) }
pub enum Level { Low, High }
pub struct Terms { discount_rate: Option<Float>, count: Option<Int> }
pub enum Shape tagged "type" { Circle(radius: Float) as "circle", Empty as "empty" }
"""
ORDER = {"country": "DE", "net": 1.5, "note": None}
NOON = datetime(2026, 7, 1, 12, 0, 0, 5, tzinfo=UTC)


@dataclasses.dataclass(slots=True)
class Record:
    country: str
    net: float


class Model(pydantic.BaseModel):
    country: str
    net: float


Row = collections.namedtuple("Row", "net country")
Level = enum.IntEnum("Level", "LOW HIGH")
Code = enum.StrEnum("Code", {"LOW": "l", "TOP": "high", "circle": "c"})
TERMS = {"discount_rate": 0.5, "count": None}


class Slotted:
    __slots__ = ("COUNT", "discountRate")

    def __init__(self):
        self.discountRate = 0.5


class Computed:
    discountRate = property(lambda _: 0.5)
    unused = property(lambda _: 1 / 0)


@pytest.mark.parametrize(
    ("ty", "value"),
    [
        ("Int", -(2**63)),
        ("UInt", 2**64 - 1),
        ("Float", -0.0),
        ("Float", math.inf),
        ("Bool", True),
        ("Text", "Größe \0 😀"),
        ("()", None),
        ("Decimal", Decimal("12.50")),
        ("Decimal", Decimal("-1234567890123456789.123456789")),
        ("Date", date(1, 1, 1)),
        ("Time", NOON),
        ("Time", datetime.max.replace(tzinfo=UTC)),
        ("Time", NOON.astimezone(timezone(timedelta(hours=-3, minutes=-30)))),
        ("Time", NOON.astimezone(ZoneInfo("Europe/Berlin"))),
        ("[[Int]]", [[1, 2], []]),
        ("(Int, Text)", (1, "a")),
        ("Set<Int>", {1, 2}),
        ("Option<Set<(Int, Date)>>", {(1, date(2026, 1, 31))}),
        ("Dict<Text, Decimal>", {"b": Decimal(1), "a": Decimal(2)}),
        ("Dict<Int, [Text]>", {2: ["a"], 1: []}),
        ("Dict<(Int, Int), Bool>", {(1, 2): False}),
        ("Dict<[Int], Int>", {(1, 2): 3}),
        ("Dict<Int, Int>", {}),
        ("Order", ORDER),
        ("Event", {"@timestamp": 5}),
        ("[Option<Int>]", [None, 3]),
        ("Tree", {"Node": ["Leaf", 1, {"Node": ["Leaf", 2, "Leaf"]}]}),
        ("[Shape]", [{"type": "circle", "radius": 1.0}, {"type": "empty"}]),
        ("Result<Int, Text>", {"Err": ["no"]}),
        ("Json", {"b": [1, 2.5, None, True, "x"], "a": {}}),
    ],
)
def test_a_value_comes_back_as_it_went(identity, ty, value):
    assert repr(identity(ty, ITEMS)(value)) == repr(value)


@pytest.mark.parametrize(
    ("ty", "given", "expected"),
    [
        ("Float", 3, 3.0),
        ("Float", 10**50, 1e50),
        ("Float", Decimal("0.25"), 0.25),
        ("Int", 3.0, 3),
        ("Int", numpy.int32(7), 7),
        ("Int", Level.HIGH, 2),
        ("UInt", numpy.uint64(2**64 - 1), 2**64 - 1),
        ("Float", numpy.float32(0.5), 0.5),
        ("Float", numpy.float64(0.5), 0.5),
        ("Bool", numpy.bool_(True), True),
        ("Text", numpy.str_("a"), "a"),
        ("Decimal", "12.50", Decimal("12.50")),
        ("Decimal", 7, Decimal(7)),
        ("Decimal", Decimal("1E+3"), Decimal(1000)),
        ("Date", "2026-01-31", date(2026, 1, 31)),
        ("Date", numpy.datetime64("2026-01-31"), date(2026, 1, 31)),
        ("Time", "2026-07-01T12:00:00.000005Z", NOON),
        ("Time", pandas.Timestamp(NOON), NOON),
        ("Option<Time>", pandas.NaT, None),
        ("[Int]", range(3), [0, 1, 2]),
        ("[Int]", collections.deque([1]), [1]),
        ("[Text]", {"a": 1}.keys(), ["a"]),
        ("[Int]", numpy.arange(3), [0, 1, 2]),
        ("[Int]", numpy.arange(6)[::-2], [5, 3, 1]),
        ("[Int]", numpy.arange(3, dtype=">i8"), [0, 1, 2]),
        ("[Int]", numpy.arange(0), []),
        ("[Float]", numpy.arange(2), [0.0, 1.0]),
        ("Option<[Float]>", numpy.array([0.5]), [0.5]),
        ("[Bool]", numpy.array([True, False]), [True, False]),
        ("[[Float]]", numpy.eye(2), [[1.0, 0.0], [0.0, 1.0]]),
        ("[Option<Int>]", numpy.ma.array([1, 2], mask=[False, True]), [1, None]),
        ("[Float]", pandas.Series([1.5]), [1.5]),
        ("Set<Int>", [1, 1], {1}),
        ("Set<Int>", frozenset([1]), {1}),
        ("(Int, Int)", [1, 2], (1, 2)),
        ("(Float, Text)", Row(1.5, "DE"), (1.5, "DE")),
        ("Dict<Int, Int>", {"1": 2}, {1: 2}),
        ("Dict<Text, Int>", types.MappingProxyType({"a": 1}), {"a": 1}),
        ("Order", {"Net": 1.5, "unused": object(), "country": "DE"}, ORDER),
        ("Order", collections.OrderedDict(ORDER), ORDER),
        ("Order", Record("DE", 1.5), ORDER),
        ("Order", Model(country="DE", net=1.5), ORDER),
        ("Order", Row(1.5, "DE"), ORDER),
        ("Option<Order>", types.SimpleNamespace(country="DE", net=1.5), ORDER),
        ("Event", types.SimpleNamespace(time=5), {"@timestamp": 5}),
        ("Shape", types.SimpleNamespace(type="circle", radius=2), {"type": "circle", "radius": 2.0}),
        ("Terms", dataclasses.make_dataclass("Terms", ["discountRate"])(0.5), TERMS),
        ("Terms", collections.namedtuple("Terms", "discountRate")(0.5), TERMS),
        ("Terms", pydantic.create_model("Terms", discountRate=(float, 0.5))(), TERMS),
        ("Terms", types.SimpleNamespace(DiscountRate=9.0, discount_rate=0.5, _count=1), TERMS),
        ("Terms", Slotted(), TERMS),
        ("Terms", Computed(), TERMS),
        ("Terms", pandas.Series({"discountRate": 0.5}), TERMS),
        ("Terms", types.SimpleNamespace(), {"discount_rate": None, "count": None}),
        ("Float", numpy.longdouble(1), 1.0),
        ("[Float]", numpy.ones(1, numpy.longdouble), [1.0]),
        ("[Level]", [Code.LOW, Code.TOP], ["Low", "High"]),
        ("Dict<Level, Text>", {Code.LOW: Code.LOW}, {"Low": "l"}),
        ("Shape", {"type": Code.circle, "radius": 2}, {"type": "circle", "radius": 2.0}),
        ("Level", Level.HIGH, "High"),
        ("Json", Record("DE", 1.5), {"country": "DE", "net": 1.5}),
    ],
)
def test_other_spellings_of_a_value(identity, ty, given, expected):
    assert repr(identity(ty, ITEMS)(given)) == repr(expected)


@pytest.mark.parametrize(
    ("ty", "given", "message"),
    [
        ("Int", "1", 'argument `x`: expected an Int, found the text "1"'),
        ("Int", True, "expected an Int, found `true`"),
        ("Int", 2**63, "out of range for an Int"),
        ("Int", 10**50, "out of range for an Int"),
        ("Int", object(), "expected an Int, found an object of the class `object`"),
        ("Text", "\ud800", "UnicodeEncodeError"),
        ("[Text]", "ab", "expected an array, found the text"),
        ("[Int]", iter([1]), "found an object of the class `list_iterator`"),
        ("[Int]", numpy.ma.array([1, 2], mask=[False, True]), "field `[1]`: expected an Int, found null"),
        ("Decimal", Decimal("NaN"), "out of range for a Decimal"),
        ("Time", NOON.replace(tzinfo=None), "found a datetime without a time zone"),
        ("Date", NOON, "expected a Date"),
        ("(Int, Int)", (1,), "expected 2 values, found 1"),
        ("[Order]", [ORDER, {"country": "DE", "net": "x"}], "field `[1].net`: expected a Float"),
        ("Order", {"country": "DE", "nett": 1}, "the nearest key is `nett`"),
        ("Order", {"country": "DE", "net": "x", "note": None}, "field `net`: expected a Float"),
        ("Order", {"countrz": "DE", "net": 1.5, "note": None}, "field `country`: it is missing"),
        ("Order", {1: 2}, "a key that is not a text"),
        ("Order", types.SimpleNamespace(country="DE"), "field `net`: it is missing"),
        ("Order", ["DE", 1.5], "expected an object for `Order`, found an array"),
        ("Shape", {"type": "square"}, "found `square`"),
        ("Order", types.SimpleNamespace(country="DE", nett=1), "the nearest key is `nett`"),
        ("Terms", types.SimpleNamespace(discountRate=1, DiscountRate=2), "both match"),
        ("Terms", types.SimpleNamespace(discountRate="x"), "field `discount_rate`: expected a Float"),
        *(
            ("Terms", given, f"found an object of the class `{type(given).__name__}`")
            for given in [b"x", {1, 2}, len, Record, numpy.int64(3), numpy.arange(2), object(), 1j, iter([])]
        ),
        ("Float", numpy.clongdouble(1), "found an object of the class `complex`"),
    ],
)
def test_what_does_not_fit_is_refused_with_its_place(identity, ty, given, message):
    with pytest.raises(ribo.InputError) as refused:
        identity(ty, ITEMS)(given)
    assert message in str(refused.value)


def test_a_time_keeps_its_zone_across_a_change_of_clocks(function):
    later = function("pub fn f(time: Time) -> Int { time.add_seconds(86400).hour() }")
    assert later(datetime(2026, 3, 28, 12, tzinfo=ZoneInfo("Europe/Berlin"))) == 13


def test_a_struct_in_a_set_equals_its_dict_and_can_be_passed_again(identity):
    same = identity("Set<Event>", ITEMS)
    assert list(same(same([{"@timestamp": 5}]))) == [{"@timestamp": 5}]


def test_an_object_that_contains_itself_is_refused(identity):
    loop = []
    loop.append(loop)
    with pytest.raises(ribo.InputError, match="contains itself"):
        identity("Json")(loop)


def test_a_result_that_nests_too_deeply_is_refused(function):
    deep = function(ITEMS + "pub fn f(n: Int) -> Tree { range(n).fold(Leaf, |tree, i| Node(tree, i, Leaf)) }")
    assert deep(900)["Node"][1] == 899
    with pytest.raises(ribo.InputError, match="1000 levels"):
        deep(100_000)


@pytest.mark.parametrize("huge", [range(10**15), numpy.broadcast_to(1, 10**12), numpy.arange(10**6)])
def test_an_argument_counts_against_the_memory_limit(function, huge):
    with pytest.raises(ribo.RunError) as failed:
        function("pub fn f(x: [Int]) -> Int { x.len() }", memory=1 << 20)(huge)
    assert failed.value.code == "memory_exhausted"


def test_a_small_value_that_stands_for_a_huge_object_counts_against_the_memory_limit(function):
    with pytest.raises(ribo.RunError) as failed:
        function("pub fn f() -> [[[Int]]] { [[[0; 1000]; 1000]; 1000] }", memory=1 << 20)()
    assert failed.value.code == "memory_exhausted"


def test_an_exception_from_a_property_is_the_cause(identity):
    class Broken:
        country = "DE"
        net = property(lambda _: 1 / 0)

    with pytest.raises(ribo.InputError, match="field `net`") as refused:
        identity("Order", ITEMS)(Broken())
    assert isinstance(refused.value.__cause__, ZeroDivisionError)


def test_a_dict_may_be_emptied_while_it_is_read(identity):
    orders = {}

    class Saboteur:
        country = "DE"
        net = property(lambda _: orders.clear() or 1.5)

    orders.update(a=Saboteur(), b=Saboteur())
    assert identity("Dict<Text, Order>", ITEMS)(orders) == {"a": ORDER}
