//! Sequencing, mutable locals, loops and exits.

use insta::assert_snapshot;
use ribo_lower::{Binary, Expr, Pattern, Range, Target};

use crate::harness::program;
use crate::shorthand::*;

#[test]
fn statements_run_in_order() {
    let sequence =
        program(["a"], |_, [a]| Expr::block([print(a), print(2)], sub(noisy(3), noisy(a))));
    assert_snapshot!(sequence.listing());
    sequence.prints([1], "1 2 3 1");
}

#[test]
fn an_operand_keeps_its_value_when_a_later_one_assigns() {
    let reassign = |a| Expr::block([Expr::assign(a, Expr::int(100))], Expr::int(1));
    program(["a"], |_, [a]| add(a, reassign(a))).gives([5], 6);
    program(["a"], |_, [a]| Expr::block([increase(a, reassign(a))], a.get())).gives([5], 6);
}

#[test]
fn locals_with_one_name_stay_apart() {
    let hygiene = program(["x"], |module, [x]| {
        let named = locals(module, ["x", "x", "x_2", "$0", "_", ""]);
        let lets = named.iter().zip(1..).map(|(&local, step)| let_(local, mul(x, step)));
        let all = Expr::array(named.iter().chain([&x]).map(|local| local.get()));
        Expr::block(lets, all)
    });
    hygiene.gives([2], ints([2, 4, 6, 8, 10, 12, 2]));
}

#[test]
fn a_branch_that_assigns_one_local_is_a_value() {
    let magnitude = program(["n"], |_, [n]| {
        Expr::block([Expr::if_then(lt(n, 0), Expr::assign(n, sub(0, n)))], mul(n, n))
    });
    assert_snapshot!(magnitude.listing());
    magnitude.gives([-3], 9);
}

#[test]
fn a_branch_that_assigns_several_goes_to_a_join_point() {
    let ordered = program(["a", "b"], |_, [a, b]| {
        let swap = Expr::assign(Target::tuple([a, b]), Expr::tuple([b.get(), a.get()]));
        Expr::block([Expr::if_then(lt(b, a), swap)], sub(mul(a, 10), b))
    });
    assert_snapshot!(ordered.listing());
    ordered.gives([1, 2], 8);
    ordered.gives([2, 1], 8);
}

#[test]
fn a_loop_takes_what_it_uses_and_returns_what_is_needed() {
    let fibonacci = program(["n", "unused"], |module, [n, unused]| {
        let [a, b, i] = locals(module, ["a", "b", "i"]);
        let step = Expr::assign(Target::tuple([a, b]), Expr::tuple([b.get(), add(a, b)]));
        let each = count_to(module, i, n, Expr::block([increase(unused, i)], step));
        Expr::block([let_(a, 0), let_(b, 1), each], mul(a, b))
    });
    assert_snapshot!(fibonacci.listing());
    fibonacci.gives([10, 0], 55 * 89);
    fibonacci.gives([-1, 0], 0);
}

#[test]
fn an_inner_loop_can_leave_in_every_way() {
    let search = program(["n"], |module, [n]| {
        let [total, i, j] = locals(module, ["total", "i", "j"]);
        let outer = module.label();
        let exits = [
            Expr::if_then(eq(mul(i, j), n), Expr::return_(sub(0, total))),
            Expr::if_then(lt(i, j), Expr::continue_(outer)),
            Expr::if_then(lt(n, total), Expr::break_(outer, Expr::unit())),
        ];
        let inner = count_to(module, j, 4, Expr::block(exits, increase(total, j)));
        let rows = Range::exclusive(Expr::int(1), Expr::int(6));
        let each = Expr::for_range(outer, i, rows, Expr::block([inner], increase(total, 100)));
        Expr::block([let_(total, 0), each], mul(total, 2))
    });
    assert_snapshot!(search.listing());
    search.gives([4], -2);
    search.gives([7], 220);
    search.gives([1000], 644);
}

#[test]
fn a_labelled_block_and_a_loop_give_the_value_of_their_break() {
    let root = program(["n"], |module, [n]| {
        let (block, search, r) = (module.label(), module.label(), module.local("r"));
        let found = Expr::if_then(lt(n, mul(r, r)), Expr::break_(search, sub(r, 1)));
        let refuse = Expr::if_then(lt(n, 0), Expr::break_(block, Expr::int(-1)));
        let body = Expr::block(
            [refuse, let_(r, 0)],
            Expr::loop_(search, Expr::block([found], increase(r, 1))),
        );
        mul(Expr::labelled(block, body), 10)
    });
    assert_snapshot!(root.listing());
    root.gives([17], 40);
    root.gives([-4], -10);
}

#[test]
fn an_inclusive_range_ends_at_the_largest_integer() {
    let counter = |range: fn(Range) -> Range| {
        program(["from", "to"], |module, [from, to]| {
            let count = module.local("count");
            let range = range(Range::inclusive(from.get(), to.get()));
            let each =
                Expr::for_range(module.label(), Pattern::wildcard(), range, increase(count, 1));
            Expr::block([let_(count, 0), each], count.get())
        })
    };
    let signed = counter(|range| range);
    assert_snapshot!(signed.listing());
    signed.gives([i64::MAX - 2, i64::MAX], 3);
    signed.gives([3, 2], 0);
    counter(Range::unsigned).gives([-2, -1], 2);
    counter(Range::unsigned).gives([i64::MAX, i64::MIN], 2);
}

#[test]
fn a_loop_sees_the_array_and_the_count_that_it_started_with() {
    let snapshot = program(["items"], |module, [items]| {
        let [item, i] = locals(module, ["item", "i"]);
        let grow = Expr::assign(items, push(items, mul(item, 10)));
        let meddle = Expr::block([increase(i, 5)], Expr::assign(items, push(items, i)));
        let each = Expr::for_each(module.label(), item, items.get(), grow);
        Expr::block([each, count_to(module, i, 2, meddle)], items.get())
    });
    assert_snapshot!(snapshot.listing());
    snapshot.gives([ints([1, 2])], ints([1, 2, 10, 20, 5, 6]));
}

#[test]
fn a_failure_leaves_from_inside_an_operand() {
    let checked = program(["n"], |_, [n]| {
        add(noisy(n), Expr::if_else(lt(n, 0), Expr::fail(Expr::text("negative")), noisy(1)))
    });
    assert_snapshot!(checked.listing());
    checked.gives([1], 2);
    let failed = checked.run([-1]);
    assert_eq!(failed.outcome(), (Err("failed"), &["-1".to_owned()][..]));
    assert_eq!(failed.result.unwrap_err().message(), "negative");
}

#[test]
fn a_variable_that_only_feeds_itself_still_meets_the_memory_limit() {
    let mut doubling = program(["text"], |module, [text]| {
        let twice = Expr::update(text, Binary::JoinTexts, text.get());
        Expr::loop_(module.label(), twice)
    });
    doubling.limits.memory = Some(1 << 20);
    doubling.fails(["ab"], "memory_exhausted");
}
