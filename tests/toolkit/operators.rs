//! Operators that the IR lacks, or reads differently.

use insta::assert_snapshot;
use ribo_ir::Data;
use ribo_lower::Numeric::{Float, Int, UInt};
use ribo_lower::{Binary, Comparison, Expr, Unary};

use crate::harness::{Program, program};
use crate::shorthand::*;

fn binary(op: Binary) -> Program {
    program(["a", "b"], |_, [a, b]| a.get().binary(op, b.get()))
}

fn unary(op: Unary) -> Program {
    program(["a"], |_, [a]| a.get().unary(op))
}

#[test]
fn integer_division_truncates_and_runs_its_operands_once() {
    let divide = program(["a", "b"], |_, [a, b]| div(add(noisy(a), 0), noisy(b)));
    assert_snapshot!(divide.listing());
    for (a, b) in [(7, 2), (-7, 2), (7, -2), (i64::MAX, 3), (i64::MIN, -1)] {
        divide.gives([a, b], a.wrapping_div(b));
    }
    divide.prints([7, 2], "7 2");
    divide.fails([1, 0], "division_by_zero");
}

#[test]
fn unsigned_intent_survives_variables_and_branches() {
    let unsigned = program(["a", "b"], |module, [a, b]| {
        let x = module.local("x");
        let ops = [Binary::Div(UInt), Binary::Rem(UInt), Binary::ShiftRight(UInt)];
        let is_less = x.get().binary(Binary::Compare(Comparison::Lt, UInt), b.get());
        let results = ops.map(|op| x.get().binary(op, b.get()));
        let order = Expr::if_else(is_less, Expr::int(1), Expr::int(0));
        let chosen = Expr::if_else(eq(b, 0), b.get(), a.get());
        Expr::block([let_(x, chosen)], Expr::array(results.into_iter().chain([order])))
    });
    assert_snapshot!(unsigned.listing());
    for (a, b) in [(u64::MAX, 10), (u64::MAX, 1), (5, u64::MAX), (u64::MAX - 1, 1 << 63)] {
        let expected = [a / b, a % b, a.wrapping_shr(b as u32), u64::from(a < b)];
        unsigned.gives([a as i64, b as i64], ints(expected.map(|n| n as i64)));
    }
}

#[test]
fn conversions_keep_unsigned_values_signed_in_flight() {
    unary(Unary::Convert { from: UInt, to: Float }).gives([-1], u64::MAX as f64);
    unary(Unary::Convert { from: Int, to: Float }).gives([-1], -1.0);
    unary(Unary::Convert { from: Int, to: UInt }).gives([-1], -1);
    let to_unsigned = unary(Unary::Convert { from: Float, to: UInt });
    to_unsigned.gives([1e19], 1e19 as u64 as i64);
    to_unsigned.fails([-1.0], "cast_out_of_range");
    unary(Unary::Convert { from: Float, to: Int }).gives([-2.9], -2);
}

#[test]
fn negation_and_remainders_follow_rust() {
    unary(Unary::Negate(Float)).gives([0.0], -0.0);
    unary(Unary::Negate(Float)).gives([-0.0], 0.0);
    unary(Unary::Negate(Int)).gives([i64::MIN], i64::MIN);
    unary(Unary::BitNot).gives([5], !5);
    binary(Binary::Rem(Float)).gives([-7.5, 2.0], -1.5);
    binary(Binary::Rem(Int)).gives([-7, 2], -1);
    binary(Binary::ShiftRight(Int)).gives([-8, 65], -4);
}

#[test]
fn folding_literals_gives_what_the_engine_computes() {
    let orders = Comparison::ALL.iter().map(|&order| Binary::Compare(order, Int));
    let arithmetic =
        |of| [Binary::Add, Binary::Sub, Binary::Mul, Binary::Div, Binary::Rem].map(|op| op(of));
    let check = |op, operands: [Data; 2], literals: [Expr; 2]| {
        let [left, right] = literals;
        let folded = program([], |_, []| left.binary(op, right)).run([0; 0]);
        assert_eq!(folded.outcome(), binary(op).run(operands).outcome(), "{op:?}");
    };
    for op in arithmetic(Int).into_iter().chain(orders).chain([Binary::ShiftLeft]) {
        for pair in [[i64::MIN, -1], [-7, 2], [3, 0], [67, 67]] {
            check(op, pair.map(Data::from), pair.map(Expr::int));
        }
    }
    for op in arithmetic(Float) {
        for pair in [[0.0, 0.0], [-0.0, 0.0], [0.1, 3.0]] {
            check(op, pair.map(Data::from), pair.map(Expr::float));
        }
    }
}

#[test]
fn logic_short_circuits() {
    let logic = program(["a", "b", "c"], |_, [a, b, c]| noisy(a).and(noisy(b)).or(noisy(c)));
    assert_snapshot!(logic.listing());
    logic.prints([true, true, false], "true true");
    logic.prints([false, true, true], "false true");
    logic.gives([true, false, false], false);
}

#[test]
fn an_unused_failure_still_fails() {
    let unused =
        program(["a"], |_, [a]| Expr::block([div(1, a), div(a, 2), mul(a, a)], Expr::int(3)));
    assert_snapshot!(unused.listing());
    unused.gives([1], 3);
    unused.fails([0], "division_by_zero");
}
