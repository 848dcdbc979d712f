"""Engines, limits, errors and handlers."""

import contextvars
import dataclasses
import enum
import pickle
from datetime import date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

import ribo

FOREVER = "pub fn f() -> Int { var n = 0; while n >= 0 { n = (n + 1) % 1000; } n }"
ASKING = 'extern "app" fn ask(n: Int) -> Int;\npub fn f(n: Int) -> Int { ask(n) + 1 }'


def asking(handler, source=ASKING, **settings):
    engine = ribo.Engine(**settings)
    engine.register("app", "ask", handler)
    return engine.compile(source).function("f")


def test_a_script_lists_and_calls_its_functions():
    script = ribo.Engine().compile("pub fn add(a: Int, b: Int) -> Int { let unused = 1; a + b }")
    assert (script.functions, script.call("add", 1, 2)) == (["add"], 3)
    assert [(each.severity, each.line) for each in script.warnings] == [("warning", 1)]
    with pytest.raises(ribo.InputError, match="did you mean `add`"):
        script.function("addd")
    with pytest.raises(ribo.InputError, match="`add` takes 2 arguments, but is given 1"):
        script.call("add", 1)
    with pytest.raises(TypeError, match="by position"):
        script.function("add")(a=1, b=2)


def test_a_compile_error_has_each_place():
    with pytest.raises(ribo.CompileError) as refused:
        ribo.Engine().compile('pub fn f() -> Int {\n    "é" ++ nope\n}\npub fn g() -> Int { true }')
    assert {(2, 12), (4, 21)} <= {(each.line, each.column) for each in refused.value.diagnostics}
    assert "nope" in refused.value.diagnostics[0].message
    assert "script.ribo:2:12" in str(refused.value)
    assert pickle.loads(pickle.dumps(refused.value)).diagnostics == refused.value.diagnostics


@pytest.mark.parametrize(
    ("source", "settings", "code"),
    [
        (FOREVER, {}, "budget_exhausted"),
        (FOREVER, {"steps": None, "timeout": 0}, "timeout"),
        ("pub fn f() -> Int { range(10_000_000).len() + [0; 1_000_000_000].len() }", {}, "memory_exhausted"),
        ("pub fn f() -> Int { 1 + f() }", {"steps": None}, "depth_exceeded"),
        ("pub fn f() -> Int { [1][2] }", {}, "index_out_of_range"),
        ('extern "app" fn ask() -> Int; pub fn f() -> Int { ask() }', {}, "not_found"),
    ],
)
def test_a_failure_has_its_code(function, source, settings, code):
    with pytest.raises(ribo.RunError) as failed:
        function(source, **settings)()
    copy = pickle.loads(pickle.dumps(failed.value))
    assert (copy.code, str(copy)) == (code, str(failed.value))
    assert isinstance(copy, ribo.Error)


def test_none_lifts_a_limit(function):
    source = "pub fn f(n: Int) -> Int { var sum = 0; for i in 0..n { sum ^= i; } sum }"
    with pytest.raises(ribo.RunError, match="budget"):
        function(source)(50_000_001)
    assert function(source, steps=None, memory=None, timeout=None)(50_000_001) == 50_000_000


@pytest.mark.parametrize("settings", [{"steps": -1}, {"memory": 1e6}, {"timeout": -1}, {"timeout": float("nan")}])
def test_a_bad_limit_is_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        ribo.Engine(**settings)


def test_a_prelude_is_seen_by_every_script(function):
    assert function("pub fn f() -> Int { double(4) }", prelude="pub fn double(n: Int) -> Int { 2 * n }")() == 8
    with pytest.raises(ribo.CompileError, match="prelude.ribo:1"):
        ribo.Engine(prelude="pub fn")


def test_a_file_is_loaded_with_its_imports_and_a_store_is_used(tmp_path):
    (tmp_path / "rates.ribo").write_text("pub fn vat() -> Int { 19 }")
    (tmp_path / "main.ribo").write_text("import rates;\nfn main() -> Int { rates.vat() }")
    assert ribo.Engine(store=tmp_path / "store").load(tmp_path / "main.ribo").call("main") == 19
    assert any((tmp_path / "store").iterdir())
    with pytest.raises(ribo.CompileError, match="cannot read .*missing.ribo"):
        ribo.Engine().load(tmp_path / "missing.ribo")
    with pytest.raises(ribo.Error, match="rates.ribo"):
        ribo.Engine(store=tmp_path / "rates.ribo")


def test_printed_lines_go_only_to_on_print(function, capfd):
    source, lines = 'pub fn f() { print("a"); print(2); }', []
    function(source)()
    function(source, on_print=lines.append)()
    assert (lines, capfd.readouterr().out) == (["a", "2"], "")
    with pytest.raises(ZeroDivisionError):
        function(source, on_print=lambda _: 1 / 0)()


def test_a_handler_gets_keywords_and_its_reply_gets_the_declared_type():
    @dataclasses.dataclass
    class Quote:
        price: Decimal
        valid_until: date
        tags: set

    def ask(*, price, span):
        assert (price, span) == (Decimal("12345678901234567890.10"), (date(2026, 1, 31), 2))
        return Quote(price, span[0], {"a"})

    quote = asking(
        ask,
        """pub struct Quote { price: Decimal, valid_until: Date, tags: Set<Text> }
        extern "app" fn ask(span: (Date, Int), price: Decimal) -> Quote;
        pub fn f(price: Decimal) -> Quote { ask((date(2026, 1, 31), 2), price) }""",
    )
    price = Decimal("12345678901234567890.10")
    assert repr(quote(price)) == repr({"price": price, "valid_until": date(2026, 1, 31), "tags": {"a"}})


def test_a_handler_may_reply_with_a_decimal_alone():
    source = 'extern "app" fn ask() -> Option<Decimal>; pub fn f() -> Decimal { ask().or(0) * 2 }'
    assert str(asking(lambda: Decimal("1.10"), source)()) == "2.20"


Code = enum.StrEnum("Code", {"RED": "r", "LIME": "green", "CIRCLE": "c"})
Number = enum.IntEnum("Number", "RED GREEN")
NOON = datetime(2026, 3, 28, 12, tzinfo=ZoneInfo("Europe/Berlin"))


@pytest.mark.parametrize(
    ("ty", "reply", "expected"),
    [
        ("Time", NOON, NOON),
        ("[Option<Time>]", [NOON, None], [NOON, None]),
        ("Dict<Time, Int>", {NOON: 1}, {NOON: 1}),
        ("Text", NOON, "2026-03-28T12:00:00+01:00"),
        ("Json", {"at": NOON}, {"at": "2026-03-28T12:00:00+01:00"}),
        ("Color", Number.GREEN, "Green"),
        ("[Option<Color>]", [Code.RED, Code.LIME, Number.RED], ["Red", "Green", "Red"]),
        ("Dict<Color, Int>", {Number.RED: Number.GREEN}, {"Red": 2}),
        ("Int", Number.GREEN, 2),
        ("Text", Code.RED, "r"),
        ("Json", [Code.RED, Number.GREEN], ["r", 2]),
        ("Shape", {"type": Code.CIRCLE, "radius": 1.0}, {"type": "Circle", "radius": 1.0}),
    ],
)
def test_a_reply_is_read_as_an_argument_is(ty, reply, expected):
    source = f"""pub enum Color {{ Red, Green }}
        pub enum Shape tagged "type" {{ Circle(radius: Float) }}
        extern "app" fn ask() -> {ty};
        pub fn f(x: {ty}) -> [{ty}] {{ [x, ask()] }}"""
    assert repr(asking(lambda: reply, source)(reply)) == repr([expected, expected])


def test_a_time_in_a_reply_keeps_its_zone_across_a_change_of_clocks():
    source = 'extern "app" fn ask() -> Time; pub fn f() -> Int { ask().add_seconds(172800).hour() }'
    assert asking(lambda: NOON, source)() == 13


def test_on_print_cannot_be_async(function):
    async def log(line):
        pass

    with pytest.raises(TypeError, match="cannot be async"):
        ribo.Engine(on_print=log)
    with pytest.raises(TypeError, match="cannot be async"):
        function('pub fn f() { print("a"); }', on_print=lambda line: log(line))()


@pytest.mark.parametrize("reply", ["one", object(), None])
def test_a_reply_that_does_not_fit_fails_the_script(reply):
    with pytest.raises(ribo.RunError, match="the reply of `ask` at `app`") as failed:
        asking(lambda n: reply)(1)
    assert failed.value.code == "type_mismatch"


def test_a_handlers_exception_is_the_cause_and_the_function_still_works():
    invert = asking(lambda n: 10 // n)
    with pytest.raises(ribo.RunError, match="ZeroDivisionError") as failed:
        invert(0)
    assert (failed.value.code, type(failed.value.__cause__)) == ("failed", ZeroDivisionError)
    assert failed.value.__cause__.__traceback__ is not None
    assert invert(5) == 3


@pytest.mark.parametrize("signal", [KeyboardInterrupt, SystemExit])
def test_what_is_no_error_passes_through_a_script(signal):
    def ask(n):
        raise signal

    with pytest.raises(signal):
        asking(ask)(1)


def test_a_handler_can_be_registered_and_replaced_after_compiling():
    engine = ribo.Engine()
    f = engine.compile(ASKING).function("f")
    engine.register("/app/", "ask", lambda n: n)
    assert f(1) == 2
    engine.register("app", "ask", lambda n: -n)
    assert f(1) == 0
    with pytest.raises(ribo.InputError, match="ribo's own"):
        engine.register("ribo/text", "len", len)
    with pytest.raises(TypeError, match="callable"):
        engine.register("app", "ask", 5)


def test_context_variables_reach_a_handler():
    tenant = contextvars.ContextVar("tenant")
    tenant.set(7)
    assert asking(lambda n: tenant.get())(0) == 8


def test_a_handler_may_call_scripts_but_not_without_end():
    f = asking(lambda n: f(n - 1) if n else 0)
    assert f(10) == 11
    with pytest.raises(ribo.RunError) as failed:
        f(-1)
    assert failed.value.code == "depth_exceeded"
    assert f(2) == 3


def test_a_handler_has_stack_however_deep_the_script_is():
    def ask(n):
        nested = []
        for _ in range(500):
            nested = [nested]
        return len(repr(nested))

    source = (
        'extern "app" fn ask(n: Int) -> Int; pub fn f(n: Int) -> Int { if n == 0 { ask(0) } else { f(n - 1) ^ 1 } }'
    )
    assert asking(ask, source)(200_000) == 1002
