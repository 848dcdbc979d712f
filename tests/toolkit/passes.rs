//! Each pass over the graph: the IR where it fires, and where it must not.

use insta::assert_snapshot;
use ribo_lower::{Arm, Expr, Label, Local, Pattern, Variant};

use crate::harness::{Program, program};
use crate::shorthand::*;

/// Both listings, under headings.
fn contrast(fires: &Program, does_not: &Program) -> String {
    format!("-- fires\n{}\n-- does not fire\n{}", fires.listing(), does_not.listing())
}

#[test]
fn dead_code_spares_effects() {
    let unused = |value: fn(Local) -> Expr| {
        program(["a"], |module, [a]| Expr::block([let_(module.local("unused"), value(a))], a.get()))
    };
    let (pure, printing) = (unused(|a| mul(a, 77)), unused(|a| mul(noisy(a), 77)));
    assert!(!pure.listing().contains("77"));
    printing.prints([5], "5");
    assert_snapshot!(contrast(&pure, &printing));
}

#[test]
fn jump_threading_needs_a_label_that_only_jumps() {
    let choice = |a| Expr::if_else(lt(a, 0), noisy(1), noisy(2));
    let last = program(["a"], |_, [a]| choice(a));
    let operand = program(["a"], |_, [a]| add(choice(a), a));
    operand.gives([5], 7);
    assert_snapshot!(contrast(&last, &operand));
}

#[test]
fn lambda_lifting_is_only_for_loops() {
    let left = |wrap: fn(Label, Expr) -> Expr| {
        program(["a"], |module, [a]| {
            let label = module.label();
            let leave = Expr::if_then(lt(9, a), Expr::break_(label, Expr::unit()));
            Expr::block([wrap(label, Expr::block([leave], increase(a, 1)))], mul(a, a))
        })
    };
    let (in_loop, in_block) = (left(Expr::loop_), left(Expr::labelled));
    in_loop.gives([5], 100);
    in_block.gives([5], 36);
    assert!(!in_block.listing().contains("loop"));
    assert_snapshot!(contrast(&in_loop, &in_block));
}

#[test]
fn block_merging_needs_a_single_predecessor() {
    let joined = |has_two| {
        program(["a", "b"], |_, [a, b]| {
            let change = Expr::block([increase(a, 1)], increase(b, 1));
            let otherwise = if has_two { increase(b, 2) } else { Expr::return_(Expr::int(0)) };
            Expr::block([Expr::if_else(lt(a, b), change, otherwise)], mul(a, b))
        })
    };
    joined(false).gives([1, 2], 6);
    joined(true).gives([2, 1], 6);
    assert_snapshot!(contrast(&joined(false), &joined(true)));
}

#[test]
fn field_capture_leaves_a_variant_whole() {
    let closing_over = |wrap: fn(Expr) -> Expr, read: fn(Expr, Local) -> Expr| {
        program(["a"], |module, [a]| {
            let [make, whole, part, closure] =
                ["make", "whole", "part", "f"].map(|it| module.local(it));
            let input = module.local("input");
            let statements = [
                let_(make, Expr::closure([input], wrap(input.get()))),
                let_(whole, make.get().call([a.get()])),
                let_(closure, Expr::closure([part; 0], read(whole.get(), part))),
            ];
            Expr::block(statements, add(closure.get().call([]), closure.get().call([])))
        })
    };
    let nested = closing_over(
        |a| Expr::tuple([Expr::tuple([a, Expr::int(0)]), Expr::int(1)]),
        |whole, _| whole.element(0).element(0),
    );
    let optional = closing_over(
        |_| Expr::variant(&Variant::none(), []),
        |whole, part| {
            whole.match_exhaustive([
                Arm::new(Pattern::variant(&Variant::some(), [part]), part.get()),
                Arm::new(Pattern::variant(&Variant::none(), [part; 0]), Expr::int(1)),
            ])
        },
    );
    nested.gives([5], 10);
    optional.gives([5], 2);
    assert_snapshot!(contrast(&nested, &optional));
}
