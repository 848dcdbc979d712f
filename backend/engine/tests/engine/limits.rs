//! Limits, grants and hostile programs, on every tier.

use std::time::Duration;

use ribo_engine::{Entry, Fault, Grants, Limits, Runner, Setting, Stored, Tier};
use ribo_ir::program::Overlay;
use ribo_ir::{Data, Entity, MemoryRepository, Repository};

pub const MEMORY: Limits =
    Limits { steps: None, depth: None, memory: Some(16 << 20), timeout: None };
const BRIEF: Limits =
    Limits { timeout: Some(Duration::from_millis(100)), memory: Some(1 << 30), ..MEMORY };

/// The outcome of a program in the text form, which must be the same on every tier.
pub fn run_with(text: &str, grants: &Grants, limits: Limits) -> Result<Stored, String> {
    let artifact = ribo_ir::text::parse("test.rir", text).unwrap();
    let root = artifact.program.root;
    let outcomes = Tier::ALL.map(|tier| {
        let store = MemoryRepository::default();
        let secret = Entity::new("app/secret", Data::map([("pin", 1234.into())]));
        store.bind("private/key", secret.hash(), &[secret]).unwrap();
        let mut runner = Runner::new(Setting::new(vec![root], grants.clone()), tier, None);
        let outcome = runner.evaluate(
            &Overlay::new(artifact.clone(), store),
            &mut String::new(),
            limits,
            &Entry::value(root),
            &[],
        );
        outcome.result.map(|value| value.root).map_err(|fault: Fault| fault.code().to_owned())
    });
    assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]), "{outcomes:?}");
    outcomes[0].clone()
}

pub fn run(text: &str, limits: Limits) -> Result<Stored, String> {
    run_with(text, &Grants::all_paths(), limits)
}

pub fn value(data: impl Into<Data>) -> Result<Stored, String> {
    Ok(Stored::Data(data.into()))
}

pub fn error(code: &str) -> Result<Stored, String> {
    Err(code.into())
}

/// `@twice` nests its start in pairs that share both halves.
const DOUBLING: &str = "
    fn pair(x) = builtin assoc(collection: builtin assoc(collection: [null, null], index: 0, value: x), index: 1, value: x);
    fn twice(n, x) = if n then @twice(n: n - 1, x: @pair(x: x)) else x;";

#[test]
fn an_endless_loop_meets_the_budget_and_the_clock() {
    let endless = "fn spin(n) = @spin(n: n + 1); root = @spin(n: 0);";
    assert_eq!(run(endless, Limits { steps: Some(100_000), ..MEMORY }), error("budget_exhausted"));
    assert_eq!(run(endless, BRIEF), error("timeout"));
    assert_eq!(
        run(r#"bind "a" = tree "b"; bind "b" = tree "a"; root = tree "a";"#, BRIEF),
        error("timeout")
    );
}

#[test]
fn an_exhausted_budget_is_placed_in_the_code_that_spins() {
    for spin in ["@spin(n: n + 1)", "if n < 0 then 0 else @spin(n: n + 1)", "1 + @spin(n: n)"] {
        let text = format!("fn spin(n) = {spin}; root = @spin(n: 0);");
        let artifact = ribo_ir::text::parse("test.rir", &text).unwrap();
        let root = artifact.program.root;
        for tier in Tier::ALL {
            let setting = Setting::new(vec![root], Grants::default());
            let limits = Limits { steps: Some(10_000), ..MEMORY };
            let outcome = Runner::new(setting, tier, None).evaluate(
                &artifact,
                &mut String::new(),
                limits,
                &Entry::value(root),
                &[],
            );
            let fault = outcome.result.err().unwrap();
            let is_in_spin = fault.trace().first().is_some_and(|site| site.path.ends_with("spin"));
            assert!(fault.code() == "budget_exhausted" && is_in_spin, "{fault:?} on {tier:?}");
        }
    }
}

#[test]
fn a_full_stack_is_never_contained() {
    let text =
        "fn down(n) = 1 + @down(n: n); root = length(builtin map(collection: [1], fn: @down));";
    assert_eq!(run(text, Limits::default()), error("depth_exceeded"));
    assert_eq!(run(text, Limits { depth: Some(100), ..MEMORY }), value(1));
}

#[test]
fn a_hundred_thousand_calls_nest() {
    assert_eq!(
        run("fn down(n) = if n then 1 + @down(n: n - 1) else 0; root = @down(n: 100000);", MEMORY),
        value(100_000)
    );
}

#[test]
fn tail_calls_between_functions_and_through_values_take_no_stack() {
    let text = r#"
        fn even(n, f) = if n then f(n: n - 1, f: @even) else true;
        fn odd(n, f) = if n then f(n: n - 1, f: @odd) else false;
        root = let _ = builtin store(path: "f", value: @odd) in @even(n: 40001, f: tree "f");"#;
    assert_eq!(run(text, Limits { depth: Some(8), ..MEMORY }), value(false));
}

#[test]
fn memory_is_charged_before_it_is_taken() {
    assert_eq!(run("root = builtin range(n: 4000000000);", MEMORY), error("memory_exhausted"));
    let doubling = r#"fn grow(s) = @grow(s: call "ribo/text" concat(left: s, right: s).value); root = @grow(s: "x");"#;
    assert_eq!(run(doubling, MEMORY), error("memory_exhausted"));
    assert_eq!(
        run(r#"fn list(l) = @list(l: new "app/cons" {rest: l}); root = @list(l: null);"#, MEMORY),
        error("memory_exhausted")
    );
}

#[test]
fn a_small_memory_limit_is_not_spent_on_the_code() {
    let terms: String = (0..1500).map(|term| format!("x = x + {term}, ")).collect();
    assert_eq!(
        run(
            &format!("root = let x = 0, {terms} y = [1] in x;"),
            Limits { memory: Some(64 << 10), ..MEMORY }
        ),
        value(1_124_250)
    );
}

#[test]
fn one_value_is_read_as_an_integer_and_as_a_float() {
    let text = "fn pick(x, c) = (if c then [1, 2][x] else 0) + (0.5 - x); root = @pick(x: [1, 0.5][0], c: [true, 1][0]);";
    assert_eq!(run(text, MEMORY), value(1.5));
}

#[test]
fn thousands_of_values_may_be_alive_at_once() {
    let rows: String =
        (0..1200).map(|row| format!(r#"r{row} = builtin range(n: n + {row} % 2), "#)).collect();
    let lengths: String = (0..1200).map(|row| format!("t = t + length(r{row}), ")).collect();
    assert_eq!(
        run(&format!("root = let n = [1, 2][0], t = 0, {rows} {lengths} u = t in u;"), MEMORY),
        value(1800)
    );
}

#[test]
fn contained_failures_leak_nothing() {
    let text = "
        fn fails(x) = let held = builtin range(n: 10000) in length(held) % (x - x) + length(held);
        root = builtin fold(collection: builtin range(n: 1000), initial: 0, fn: fn(count, x) =>
          count + length(builtin map(collection: [1], fn: @fails)));";
    assert_eq!(run(text, MEMORY), value(1000));
}

#[test]
fn heavily_shared_values_compare_quickly_and_materialize_within_limits() {
    assert_eq!(
        run(&format!("{DOUBLING} root = @twice(n: 60, x: 1) == @twice(n: 60, x: 1.0);"), MEMORY),
        value(true)
    );
    assert_eq!(
        run(&format!("{DOUBLING} root = @twice(n: 60, x: 1);"), MEMORY),
        error("memory_exhausted")
    );
    assert_eq!(
        run(&format!("{DOUBLING} root = @twice(n: 60, x: 1);"), Limits { memory: None, ..BRIEF }),
        error("timeout")
    );
}

#[test]
fn deep_values_are_compared_hashed_and_dropped_without_recursion() {
    let text = r#"
        fn list(n, l) = if n then @list(n: n - 1, l: new "app/cons" {rest: l}) else l;
        fn nest(n, x) = if n then @nest(n: n - 1, x: builtin assoc(collection: [null], index: 0, value: x)) else x;
        root = @list(n: 100000, l: 1) == @list(n: 100000, l: 1) and @nest(n: 100000, x: 1) != @nest(n: 100000, x: 2)
          and length(builtin `group-by`(collection: [1], fn: fn(x) => @list(n: 20000, l: x))) == 1;"#;
    assert_eq!(run(text, Limits::default()), value(true));
}

#[test]
fn shared_nodes_are_not_expanded_into_a_tree() {
    let levels: String =
        (1..=60).map(|level| format!("def &x{level} = &x{0} + &x{0};", level - 1)).collect();
    let program = |root: &str| format!("def &x0 = x; {levels} root = let x = 1 in {root};");
    assert_eq!(
        run(&program("&x60"), Limits { steps: Some(100_000), ..MEMORY }),
        error("budget_exhausted")
    );
    assert_eq!(run(&program("if x then &x12 else &x60"), MEMORY), value(4096));
}

#[test]
fn a_run_sees_an_expression_that_it_rewrote() {
    let text = r#"
        root = let
          write = fn(n) => builtin store(path: "rule", value: new "compute/lookup/scope" {name: n}),
          read = fn(a, b) => tree "rule",
          _ = write(n: "a"), first = read(a: 1, b: 2), _ = write(n: "b")
        in 10 * first + read(a: 1, b: 2);"#;
    assert_eq!(run(text, MEMORY), value(12));
}

#[test]
fn no_spelling_of_a_path_escapes_the_grants() {
    let public = vec!["public/*".to_owned()];
    let grants =
        Grants { read: public.clone(), write: public.clone(), call: public, content: false };
    for path in [
        "private/key",
        "public/../private/key",
        "public//..//private/key",
        "/private/key",
        "../public/x",
        "public",
        "publicity/x",
    ] {
        for access in [
            format!("tree {path:?}"),
            format!("builtin store(path: {path:?}, value: 1)"),
            format!("call {path:?} go()"),
        ] {
            assert_eq!(
                run_with(&format!("root = {access};"), &grants, MEMORY),
                error("permission_denied"),
                "{access}"
            );
        }
    }
    let text = r#"root = let _ = builtin store(path: "public//a/./b", value: new "app/n" {n: 7}) in (tree "public/a/c/../b").n;"#;
    assert_eq!(run_with(text, &grants, MEMORY), value(7));
}

#[test]
fn no_program_writes_code_or_system_paths() {
    for path in ["code/x", "system/x", "data/../system/compute/processes/x", "//code//x", ""] {
        assert_eq!(
            run(&format!("root = builtin store(path: {path:?}, value: 1);"), MEMORY),
            error("permission_denied"),
            "{path}"
        );
    }
}

#[test]
fn a_hash_is_no_way_round_the_grants() {
    let secret =
        format!("#{}", Entity::new("app/secret", Data::map([("pin", 1234.into())])).hash().hex());
    let by_path = format!(r#"root = (hash({secret}) at "private/key").pin;"#);
    let by_scope = format!(
        r#"root = (entity "compute/closure" {{params: [], body: ref(s.pin),
           env: ref(entity "compute/scope" {{bindings: {{s: {{kind: "entity", entity_hash: ref({secret})}}}}}})}})();"#
    );
    let nothing = Grants::default();
    assert_eq!(
        run_with(&format!("root = hash({secret}).pin;"), &Grants::all_paths(), MEMORY),
        error("not_found")
    );
    assert_eq!(run_with(&by_path, &nothing, MEMORY), error("not_found"));
    assert_eq!(run_with(&by_scope, &nothing, MEMORY), error("scope_unreachable"));
    assert_eq!(run(&by_path, MEMORY), value(1234));
    assert_eq!(run(&by_scope, MEMORY), value(1234));
}
