//! Long and deep programs: the output grows linearly, and nothing overflows the stack.

use ribo_lower::{Arm, Expr, Local, Module, Pattern};

use crate::harness::{Program, program};
use crate::shorthand::*;

/// Checks the growth from `size / 2` to `size`, and gives the program of size 100 to run.
#[track_caller]
fn assert_linear(size: i64, build: impl Fn(&mut Module, Local, i64) -> Expr) -> Program {
    let of_size = |size| program(["n"], |module, [n]| build(module, n, size));
    let bytes = |size| -> usize {
        of_size(size).artifact.entities.values().map(|entity| entity.encode().len()).sum()
    };
    let (half, whole) = (bytes(size / 2), bytes(size));
    assert!(whole < half * 5 / 2, "{half} bytes grew to {whole}");
    of_size(100)
}

#[test]
fn early_returns_in_sequence() {
    let returns = assert_linear(4000, |_, n, size| {
        let step = |k| {
            Expr::if_else(
                lt(n, k),
                Expr::if_then(eq(n, 0), Expr::return_(Expr::int(k))),
                increase(n, -k),
            )
        };
        Expr::block((0..size).map(step), n.get())
    });
    returns.gives([10], 5);
}

#[test]
fn one_long_chain_of_arithmetic() {
    let mut chain =
        assert_linear(10_000, |_, n, size| Expr::block((0..size).map(|k| increase(n, k)), n.get()));
    chain.limits.depth = Some(30);
    chain.gives([1], 4951);
}

#[test]
fn deeply_nested_expressions() {
    let nested = assert_linear(6000, |_, n, size| {
        (0..size).fold(n.get(), |inner, k| add(Expr::if_else(eq(n, k), Expr::int(0), inner), 1))
    });
    nested.gives([90], 10);
}

#[test]
fn deeply_nested_loops_and_closures() {
    let loops = assert_linear(1000, |module, n, size| {
        let nest = (0..size).fold(increase(n, 1), |inner, _| {
            let [i, own] = locals(module, ["i", "own"]);
            count_to(
                module,
                i,
                1,
                Expr::block([let_(own, i), inner, increase(own, 1)], increase(n, own)),
            )
        });
        Expr::block([nest], n.get())
    });
    loops.gives([0], 101);
    let closures = assert_linear(2000, |module, n, size| {
        (0..size).fold(n.get(), |inner, k| {
            let x = module.local("x");
            Expr::closure([x], add(inner, x)).call([Expr::int(k)])
        })
    });
    closures.gives([1], 4951);
}

#[test]
fn many_continues_in_a_loop_that_reads_many_locals() {
    let skipping = assert_linear(1000, |module, n, size| {
        let (label, limits): (_, Vec<_>) =
            (module.label(), (0..size).map(|_| module.local("limit")).collect());
        let lets = limits.iter().zip(0..).map(|(&limit, k)| let_(limit, add(n, k)));
        let skips = limits.iter().map(|&limit| Expr::if_then(eq(n, limit), Expr::continue_(label)));
        let body = Expr::block([increase(n, 1)].into_iter().chain(skips), Expr::return_(n.get()));
        Expr::block(lets, Expr::loop_(label, body))
    });
    skipping.gives([5], 105);
}

#[test]
fn a_match_that_a_decision_tree_would_blow_up() {
    let diagonal = assert_linear(400, |_, n, size| {
        let either = || Pattern::any_of([Pattern::int(0), Pattern::int(1)]);
        let arms = (0..size).map(|k| {
            let fields = [(format!("{k}"), either()), (format!("{}", k + 1), either())];
            Arm::new(Pattern::record(fields), Expr::int(k))
        });
        Expr::tuple((0..=size).map(|k| sub(n, k))).match_(arms)
    });
    diagonal.gives([40], 39);
}

#[test]
fn a_deep_pattern() {
    let deep = assert_linear(4000, |_, n, size| {
        let pattern = (0..size)
            .fold(Pattern::int(3), |inner, k| Pattern::any_of([Pattern::int(1000 + k), inner]));
        n.get().match_([Arm::new(pattern, mul(n, 2))])
    });
    deep.gives([3], 6);
}

#[test]
fn arrays_that_double_at_every_step() {
    let doubling = assert_linear(1000, |_, n, size| {
        let double = Expr::assign(n, Expr::array([n.get(), n.get()]));
        Expr::block([let_(n, 1)].into_iter().chain((0..size).map(|_| double.clone())), len(n))
    });
    doubling.gives([0], 2);
}
