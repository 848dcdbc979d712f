//! Strict `map`, `filter` and `fold`, and when they share a loop.

use insta::assert_snapshot;
use ribo_ir::{Data, MemoryRepository};
use ribo_lower::Numeric::{Float, Int};
use ribo_lower::{Expr, Primitive};

use crate::harness::program;
use crate::shorthand::*;

#[test]
fn stages_of_which_one_may_fail_share_a_loop() {
    let fused = program(["n", "d"], |module, [n, d]| {
        let [x, total] = locals(module, ["x", "total"]);
        range(n)
            .map(Expr::closure([x], div(x, d)))
            .filter(Expr::closure([x], eq(rem(x, 2), 1)))
            .fold(Expr::int(100), Expr::closure([total, x], add(total, x)))
    });
    assert_snapshot!(fused.listing());
    fused.gives([8, 2], 108);
    fused.fails([8, 0], "division_by_zero");
    fused.fails([-1, 1], "count_out_of_range");
}

#[test]
fn stages_with_effects_run_one_after_the_other() {
    let staged = program(["items"], |module, [items]| {
        let x = module.local("x");
        items
            .get()
            .map(Expr::closure([x], mul(noisy(x), 10)))
            .count(Expr::closure([x], lt(10, noisy(x))))
    });
    assert_snapshot!(staged.listing());
    staged.prints([ints(1..4)], "1 2 3 10 20 30");
    staged.gives([ints(1..4)], 2);
}

#[test]
fn the_earlier_stage_fails_first() {
    let risky = program(["items"], |module, [items]| {
        let x = module.local("x");
        items
            .get()
            .map(Expr::closure([x], div(10, x)))
            .map(Expr::closure([x], at(items, x)))
            .sum(Int)
    });
    risky.fails([ints([1, 0])], "division_by_zero");
    risky.fails([ints([1, 2])], "index_out_of_range");
}

#[test]
fn a_later_operand_waits_for_the_earlier_stage() {
    let waiting = program(["items", "k"], |module, [items, k]| {
        let [x, total] = locals(module, ["x", "total"]);
        let initial = Expr::block([Expr::assign(k, Expr::int(0))], Expr::int(0));
        items
            .get()
            .map(Expr::closure([x], mul(x, k)))
            .fold(initial, Expr::closure([total, x], add(total, x)))
    });
    waiting.gives([ints(1..4), 2.into()], 12);
}

#[test]
fn only_a_map_that_cannot_fail_uses_the_builtin() {
    let maps = program(["items", "k"], |module, [items, k]| {
        let [x, scaled] = locals(module, ["x", "scaled"]);
        let plain =
            items.get().map(Expr::closure([x], mul(x, k))).map(Expr::closure([x], div(x, 2)));
        Expr::block([let_(scaled, plain)], scaled.get().map(Expr::closure([x], div(12, x))))
    });
    assert_snapshot!(maps.listing());
    maps.gives([ints([1, 3]), 4.into()], ints([6, 2]));
    maps.fails([ints([1, 0]), 4.into()], "division_by_zero");
}

#[test]
fn an_empty_sum_is_the_zero_of_its_type() {
    program(["items"], |_, [items]| items.get().sum(Int)).gives([ints([])], 0);
    program(["items"], |_, [items]| items.get().sum(Float)).gives([ints([])], 0.0);
}

#[test]
fn nested_sequences_are_read_without_being_built() {
    const LENGTH: i64 = 20_000;
    let search = program(["n"], |module, [n]| {
        let [items, x, found] = locals(module, ["items", "x", "found"]);
        let backwards = Expr::primitive(Primitive::Reverse, [items.get()]);
        let pairs = Expr::primitive(Primitive::Zip, [backwards, range(n)]);
        let last = Expr::primitive(Primitive::Enumerate, [pairs])
            .map(Expr::closure([x], x.get().element(1).element(0)))
            .any(Expr::closure([x], eq(x, 0)));
        let steps = [let_(items, range(n)), print(0), let_(found, last), print(len(items))];
        Expr::block(steps, found.get())
    });
    for run in search.run_in(MemoryRepository::default, &[Data::from(LENGTH)]) {
        assert_eq!(run.result, Ok(true.into()));
        assert!(run.allocated[1] - run.allocated[0] < LENGTH as u64, "{}", search.listing());
    }
}
