//! Rules of EXTENSION-COMPUTE that the vectors leave out, on every tier.

use ribo_engine::{Entry, Grants, Limits, Runner, Setting, Tier};
use ribo_ir::{Builder, Data, Hash, MemoryRepository, Node};

use crate::limits::{MEMORY, error, run, run_with, value};

/// A token with one grant, and further fields.
fn token(handler: &str, operation: &str, resource: &str, rest: &str) -> String {
    format!(
        r#"{{grants: [{{handlers: {{include: [{handler}]}}, operations: {{include: [{operation}]}},
           resources: {{include: [{resource}]}}}}], {rest}}}"#
    )
}

#[test]
fn a_range_that_no_array_can_hold_is_out_of_range() {
    for count in ["4294967296", "9000000000000000000", "-1"] {
        let range = format!("builtin range(n: {count})");
        for array in [range.clone(), format!("builtin map(collection: {range}, fn: fn(i) => 0)")] {
            assert_eq!(run(&format!("root = {array};"), MEMORY), error("count_out_of_range"));
        }
    }
}

#[test]
fn a_handler_and_its_operation_are_resolved_before_the_arguments() {
    for (call, code) in [
        (r#""app/x" go"#, "not_found"),
        (r#""ribo/none" go"#, "not_found"),
        (r#""ribo/text" go"#, "invalid_expression"),
        (r#""ribo/text" len"#, "division_by_zero"),
        (r#""system/compute" go"#, "invalid_expression"),
        (r#""system/compute" eval"#, "division_by_zero"),
        (r#""system/compute/builtins/none" go"#, "not_found"),
        (r#""system/compute/builtins/range" go"#, "invalid_expression"),
    ] {
        assert_eq!(
            run(&format!("root = call {call}(text: 1 / 0);"), MEMORY),
            error(code),
            "{call}"
        );
    }
}

#[test]
fn an_absolute_path_is_not_a_relative_one() {
    let text = r#"root = let _ = builtin store(path: "/peer/x", value: new "n" {n: 1}),
        _ = builtin store(path: "peer/x", value: new "n" {n: 2})
        in 100 * (tree "/peer/x").n + 10 * (tree "peer/x").n + (relative tree "/peer/x").n;"#;
    assert_eq!(run(text, MEMORY), value(122));
    assert_eq!(run(r#"root = tree "/private/key";"#, MEMORY), error("not_found"));
    let aliased = r#"root = builtin store(path: "/peer/system/x", value: 1);"#;
    assert_eq!(run(aliased, MEMORY), error("permission_denied"));
}

#[test]
fn data_is_no_operand() {
    assert_eq!(run(r#"root = 1 + entity "app/n" {n: 1};"#, MEMORY), error("not_found"));
}

#[test]
fn eval_runs_the_expression_at_its_target() {
    let eval = |bindings: &str, arguments: &str| {
        let call = format!(r#"call "system/compute" eval({arguments}) on ({{targets: ["job"]}})"#);
        run(&format!("{bindings} root = let x = 1 in ({call}).value;"), MEMORY)
    };
    let sum = r#"bind "job" = relative tree "n" + 2; bind "job/n" = 40;"#;
    assert_eq!(eval(sum, ""), value(42));
    assert_eq!(eval(sum, "budget: 5"), value(42));
    assert_eq!(eval(sum, "budget: 4"), error("budget_exhausted"));
    assert_eq!(eval(r#"bind "job" = x;"#, ""), error("not_found"));
    assert_eq!(eval(r#"bind "job" = entity "app/n" {};"#, ""), error("invalid_expression"));
    let again = r#"bind "job" = call "system/compute" eval() on ({targets: ["job"]});"#;
    assert_eq!(eval(again, ""), error("depth_exceeded"));
    assert_eq!(run(r#"root = call "system/compute" eval();"#, MEMORY), error("ambiguous_resource"));
}

#[test]
fn eval_spends_its_callers_steps() {
    let text = r#"fn count(n) = if n then @count(n: n - 1) else 0; bind "job" = @count(n: 100);
        root = let run = fn() => call "system/compute" eval() on ({targets: ["job"]}) in run().value + run().value;"#;
    assert_eq!(run(text, Limits { steps: Some(2000), ..MEMORY }), value(0));
    assert_eq!(run(text, Limits { steps: Some(1000), ..MEMORY }), error("budget_exhausted"));
}

#[test]
fn a_capability_is_a_token_that_only_narrows() {
    let program = |token: String| {
        format!(
            r#"bind "job" = (tree "private/key").pin;
               root = (call "system/compute" eval() on ({{targets: ["job"]}}) with ({token})).value;"#
        )
    };
    let (all, eval) = (r#""*""#, r#""system/compute""#);
    let constrained = |steps| {
        let constraint =
            format!(r#"constraints: {{"system/compute": {{max_compute_operations: {steps}}}}}"#);
        token(all, all, all, &constraint)
    };
    assert_eq!(run(&program(constrained(3)), MEMORY), value(1234));
    assert_eq!(run(&program(constrained(2)), MEMORY), error("budget_exhausted"));
    for narrower in [
        token(r#""app/*""#, all, all, ""),
        token(all, r#""get""#, all, ""),
        token(all, all, r#""private/*""#, ""),
        // These cover the call, but not the read that it leads to.
        token(eval, all, all, ""),
        token(all, all, r#""job""#, ""),
        r#"{"call": ["*"]}"#.into(),
    ] {
        assert_eq!(
            run(&program(narrower.clone()), MEMORY),
            error("permission_denied"),
            "{narrower}"
        );
    }
    let unlimited = program(token(all, all, all, ""));
    assert_eq!(run_with(&unlimited, &Grants::default(), MEMORY), error("permission_denied"));
}

#[test]
fn an_array_literal_costs_what_its_nodes_do() {
    for count in 1..=9 {
        let mut builder = Builder::new();
        let elements = Vec::from_iter((0..count).map(|at| builder.literal(10 * at)));
        let array = builder.array(&elements);
        let artifact = builder.finish(array).unwrap().artifact;
        let (idiom, repository) = (artifact.program.root, MemoryRepository::default());
        artifact.entities.values().for_each(|entity| _ = repository.insert(entity.clone()));
        // Spelt with another path, the call is no idiom, and runs as any `map` does.
        let mut node = Node::decode(&artifact.entities[&idiom]).unwrap();
        let Node::Dispatch { path, .. } = &mut node else { panic!("it is a call of `map`") };
        path.push('/');
        let general = repository.insert(node.to_entity());
        let outcome = |root: Hash, tier, depth| {
            let mut runner = Runner::new(Setting::new(vec![root], Grants::default()), tier, None);
            let limits = Limits { steps: Some(1000), depth: Some(depth), ..MEMORY };
            let outcome =
                runner.evaluate(&repository, &mut String::new(), limits, &Entry::value(root), &[]);
            let result = outcome.result.map(|it| it.root).map_err(|it| it.code().to_owned());
            (result, outcome.stats.steps)
        };
        for depth in 1..=5 {
            assert_eq!(outcome(idiom, Tier::Interp, depth), outcome(general, Tier::Interp, depth));
        }
        assert_eq!(
            outcome(idiom, Tier::Native, 4).0,
            value(Data::array((0..count).map(|at| 10 * at)))
        );
    }
}
