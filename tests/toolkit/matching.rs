//! Patterns, guards and `?`.

use insta::assert_snapshot;
use ribo_lower::{Arm, Expr, Module, Pattern, Primitive, Variant};

use crate::harness::program;
use crate::shorthand::*;

fn shape(tag: &str) -> Variant {
    Variant::new("app/Shape", tag)
}

/// A call that prints `n`, and gives `Dot`, `Square(n)` or `Box(n, 2)` by its sign.
fn shape_of(module: &mut Module, argument: Expr) -> Expr {
    let (classify, n) = (module.declare("classify"), module.local("n"));
    let sized = Expr::if_else(
        lt(0, n),
        Expr::variant(&shape("Square"), [n.get()]),
        Expr::variant(&shape("Box"), [n.get(), Expr::int(2)]),
    );
    module.define(
        classify,
        [n],
        Expr::if_else(eq(noisy(n), 0), Expr::variant(&shape("Dot"), []), sized),
    );
    classify.call([argument])
}

#[test]
fn the_scrutinee_runs_once_and_the_last_case_is_not_tested() {
    let area = program(["n"], |module, [n]| {
        let [a, b] = locals(module, ["a", "b"]);
        shape_of(module, n.get()).match_exhaustive([
            Arm::new(Pattern::variant(&shape("Square"), [Pattern::int(1)]), Expr::int(100)),
            Arm::new(Pattern::tag(&shape("Dot")), Expr::int(0)),
            Arm::new(Pattern::variant(&shape("Square"), [a]), mul(a, a)),
            Arm::new(Pattern::variant(&shape("Box"), [a, b]), mul(a, b)),
        ])
    });
    assert_snapshot!(area.listing());
    for (n, expected) in [(0, 0), (1, 100), (3, 9), (-3, -6)] {
        area.gives([n], expected);
        area.prints([n], &n.to_string());
    }
}

#[test]
fn alternatives_share_their_arm() {
    let width = program(["n"], |module, [n]| {
        let a = module.local("a");
        let square = Pattern::variant(&shape("Square"), [a]);
        let sized = Pattern::any_of([square, Pattern::variant(&shape("Box"), [a])]);
        shape_of(module, n.get()).match_([Arm::new(sized, mul(a, 10))])
    });
    assert_snapshot!(width.listing());
    width.gives([2], 20);
    width.gives([-2], -20);
    width.fails([0], "no_match");
}

#[test]
fn a_guard_is_tried_with_each_alternative() {
    let large = program(["a", "b"], |module, [a, b]| {
        let x = module.local("x");
        let either = [[x.into(), Pattern::wildcard()], [Pattern::wildcard(), x.into()]];
        Expr::tuple([a.get(), b.get()]).match_exhaustive([
            Arm::new(Pattern::any_of(either.map(Pattern::tuple)), mul(x, 2))
                .guarded(lt(5, noisy(x))),
            Arm::new(Pattern::wildcard(), Expr::int(0)),
        ])
    });
    assert_snapshot!(large.listing());
    large.gives([9, 7], 18);
    large.gives([1, 7], 14);
    large.prints([1, 2], "1 2");
}

#[test]
fn literals_of_every_kind_match() {
    let classify = program(["flag", "text", "x"], |_, [flag, text, x]| {
        let row = |flag, text, x| Pattern::tuple([flag, text, x]);
        let any = Pattern::wildcard;
        Expr::tuple([flag.get(), text.get(), x.get()]).match_exhaustive([
            Arm::new(row(Pattern::bool(false), Pattern::text("a"), any()), Expr::int(1)),
            Arm::new(row(any(), Pattern::text("b"), Pattern::float(-0.0)), Expr::int(2)),
            Arm::new(row(Pattern::bool(true), any(), any()), Expr::int(3)),
            Arm::new(row(Pattern::bool(false), any(), any()), Expr::int(4)),
        ])
    });
    assert_snapshot!(classify.listing());
    for (flag, text, x, expected) in
        [(false, "a", 0.0, 1), (true, "b", 0.0, 2), (true, "a", 0.0, 3), (false, "b", 1.0, 4)]
    {
        classify.gives([flag.into(), text.into(), ribo_ir::Data::Float(x)], expected);
    }
}

#[test]
fn try_returns_the_failure_from_inside_a_loop() {
    let total = program(["table", "keys"], |module, [table, keys]| {
        let (add_up, [sum, key]) = (module.declare("add_up"), locals(module, ["sum", "key"]));
        let found = Expr::primitive(Primitive::ArrayGet, [table.get(), key.get()]);
        let each = Expr::for_each(
            module.label(),
            key,
            keys.get(),
            increase(sum, found.try_(&Variant::some())),
        );
        let result = Expr::variant(&Variant::some(), [sum.get()]);
        module.define(add_up, [table, keys], Expr::block([let_(sum, 0), each], result));
        add_up.call([table.get(), keys.get()]).unwrap_or(&Variant::some(), Expr::int(-1))
    });
    assert_snapshot!(total.listing());
    total.gives([ints([5, 7]), ints([0, 1, 1])], 19);
    total.gives([ints([5, 7]), ints([0, 2])], -1);
}
