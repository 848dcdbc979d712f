//! Calls, closures, constants, the tree and the drop-down.

use insta::assert_snapshot;
use ribo_ir::{Data, Entity, MemoryRepository, Node, Repository};
use ribo_lower::{Expr, Pattern, Primitive, Record, Reply};

use crate::harness::program;
use crate::shorthand::*;

#[test]
fn mutual_recursion_in_tail_position_uses_no_depth() {
    let mut parity = program(["n"], |module, [n]| {
        let [even, odd] = ["even", "odd"].map(|name| module.declare(name));
        for (function, at_zero, other) in [(even, true, odd), (odd, false, even)] {
            let stop = Expr::if_then(eq(n, 0), Expr::return_(Expr::bool(at_zero)));
            module.define(function, [n], Expr::block([stop], other.call([sub(n, 1)])));
        }
        even.call([n.get()])
    });
    assert_snapshot!(parity.listing());
    parity.limits.depth = Some(10);
    parity.gives([1001], false);
}

#[test]
fn a_call_that_a_loop_returns_is_a_tail_call() {
    let mut countdown = program(["n"], |module, [n]| {
        let (down, [i, j]) = (module.declare("down"), locals(module, ["i", "j"]));
        let again = Expr::if_else(eq(rem(n, 2), 0), down.call([sub(n, j)]), down.call([sub(n, i)]));
        let inner = count_to(module, j, n, Expr::if_then(lt(0, mul(i, j)), Expr::return_(again)));
        let body = Expr::block([count_to(module, i, n, inner)], n.get());
        module.define(down, [n], body);
        down.call([n.get()])
    });
    assert_snapshot!(countdown.listing());
    countdown.limits.depth = Some(12);
    countdown.gives([100], 1);
}

#[test]
fn closures_capture_by_value_and_agree_on_parameter_names() {
    let compose = program(["n"], |module, [n]| {
        let (double, [x, f, g]) = (module.declare("double"), locals(module, ["x", "f", "g"]));
        module.define(double, [x], mul(x, 2));
        let both = Expr::array([Expr::closure([x], add(x, n)), double.get()]);
        let apply = Expr::assign(x, g.get().call([x.get()]));
        let each = Expr::for_each(module.label(), g, f.get(), apply);
        Expr::block([let_(f, both), increase(n, 100), let_(x, n), each], x.get())
    });
    assert_snapshot!(compose.listing());
    compose.gives([1], 204);
}

#[test]
fn a_dozen_arguments_run_as_written() {
    let many = program([], |module, []| {
        let (all, params) = (module.declare("all"), locals(module, ["p"; 12]));
        module.define(all, params, Expr::array(params.map(|param| param.get())));
        all.call((0..12).map(noisy))
    });
    many.gives([0; 0], ints(0..12));
    many.prints([0; 0], "0 1 2 3 4 5 6 7 8 9 10 11");
}

#[test]
fn an_inline_function_is_copied_and_returns_to_its_call() {
    let clamped = program(["n"], |module, [n]| {
        let (max, [a, b]) = (module.declare("max"), locals(module, ["a", "b"]));
        let body = Expr::block([Expr::if_then(lt(a, b), Expr::return_(b.get()))], a.get());
        module.define_inline(max, [a, b], body);
        add(max.call([max.call([n.get(), Expr::int(0)]), sub(0, n)]), 1)
    });
    assert_snapshot!(clamped.listing());
    clamped.gives([-5], 6);
    clamped.gives([3], 4);
}

#[test]
fn a_recursive_inline_function_is_called() {
    let factorial = program(["n"], |module, [n]| {
        let f = module.declare("f");
        module.define_inline(
            f,
            [n],
            Expr::if_else(eq(n, 0), Expr::int(1), mul(n, f.call([sub(n, 1)]))),
        );
        f.call([n.get()])
    });
    factorial.gives([5], 120);
}

#[test]
fn a_constant_is_a_literal_if_it_can_be() {
    let lookup = program(["i"], |module, [i]| {
        let [size, table] = ["SIZE", "TABLE"].map(|name| module.declare_constant(name));
        module.define_constant(table, range(size.get()));
        module.define_constant(size, mul(4, 25));
        add(at(table.get(), i), size.get())
    });
    assert_snapshot!(lookup.listing());
    lookup.gives([7], 107);
}

#[test]
fn handler_arguments_run_as_written_and_the_reply_is_unwrapped() {
    let ask = program(["n"], |_, [n]| {
        add(Expr::dispatch("app/echo", "ask", [("b", noisy(2)), ("a", noisy(n))], Reply::Value), 1)
    });
    assert_snapshot!(ask.listing());
    ask.gives([5], 6);
    ask.prints([5], "2 5 app/echo:ask");
}

#[test]
fn a_value_written_to_the_tree_reads_back() {
    let round_trip = program(["n"], |_, [n]| {
        let settings =
            Expr::record(&Record::new("app/Settings", ["rate"]), [("rate", div(100, n))]);
        let write = Expr::primitive(Primitive::WriteTree, [Expr::text("app/settings"), settings]);
        Expr::block([write], Expr::read_tree("app/settings").field("rate"))
    });
    assert_snapshot!(round_trip.listing());
    round_trip.gives([4], 25);
    round_trip.fails([0], "division_by_zero");
}

#[test]
fn an_expression_in_the_tree_sees_no_local() {
    let tree = || {
        let (tree, spy): (_, Entity) =
            (MemoryRepository::default(), Node::LookupScope("$0".into()).to_entity());
        tree.bind("spy", spy.hash(), &[spy]).unwrap();
        tree
    };
    let reader = program(["secret"], |module, [secret]| {
        let read = Expr::let_(Pattern::from(module.local("seen")), Expr::read_tree("spy"));
        Expr::block([read], secret.get())
    });
    assert_eq!(reader.run_in(tree, &[Data::Int(1)])[0].outcome().0, Err("not_found"));
}
