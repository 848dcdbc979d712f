//! A tree that makes no sense gives an error with its place, never bad IR.

use ribo_lower::{Arm, Expr, Module, Pattern, Primitive, Record, Reply, Span};

use crate::shorthand::*;

#[track_caller]
fn assert_refused(message: &str, build: impl FnOnce(&mut Module) -> Expr) {
    let mut module = Module::new();
    let root = build(&mut module);
    assert_eq!(module.finish(root, None).unwrap_err().to_string(), message);
}

#[test]
fn a_local_outside_its_block() {
    let mut module = Module::new();
    let (x, span) = (module.local("x"), Span { file: 0, start: 3, end: 4 });
    let root = Expr::block([Expr::block([let_(x, 1)], x.get())], x.get().at(span));
    let error = module.finish(root, None).unwrap_err();
    assert_eq!(error.to_string(), "the local `x` is used where it is not bound");
    assert_eq!(error.span, Some(span));
}

#[test]
fn a_closure_that_assigns_or_jumps_out() {
    assert_refused("a closure assigns `n`, which it captured by value", |module| {
        let [n, x] = locals(module, ["n", "x"]);
        Expr::block([let_(n, 0)], range(3).map(Expr::closure([x], increase(n, x))))
    });
    assert_refused(
        "a `break` or `continue` is not inside the block or loop that it names",
        |module| {
            let (label, x) = (module.label(), module.local("x"));
            Expr::loop_(label, Expr::closure([x], Expr::continue_(label)))
        },
    );
}

#[test]
fn items_without_a_meaning() {
    assert_refused("`f` is declared but never defined", |module| module.declare("f").get());
    assert_refused("the constant `A` is defined in terms of itself", |module| {
        let [a, b] = ["A", "B"].map(|name| module.declare_constant(name));
        module.define_constant(a, b.get());
        module.define_constant(b, add(a.get(), 1));
        a.get()
    });
}

#[test]
fn the_wrong_operands() {
    assert_refused("`Push` takes 2 operands, but is given 0", |_| {
        Expr::primitive(Primitive::Push, [])
    });
    assert_refused("the argument `a` is given twice", |_| {
        Expr::dispatch("app/h", "op", [("a", Expr::unit()), ("a", Expr::unit())], Reply::Value)
    });
    for names in [&["x"][..], &["x", "y", "z"], &["x", "x", "y"]] {
        assert_refused("the fields given for `P` are not the ones that it has", |_| {
            Expr::record(
                &Record::new("P", ["x", "y"]),
                names.iter().map(|name| (name, Expr::unit())),
            )
        });
    }
}

#[test]
fn a_guard_that_would_be_copied_without_bound() {
    assert_refused(
        "the pattern of a guarded arm has more than 256 alternatives that bind names",
        |module| {
            let parts = locals(module, ["x"; 40]).map(|x| Pattern::any_of([x.into(), x.into()]));
            let unknown = Expr::read_tree("unknown");
            unknown.clone().match_([Arm::new(Pattern::tuple(parts), Expr::unit()).guarded(unknown)])
        },
    );
}
