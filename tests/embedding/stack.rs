//! A host may call from a thread with little stack. No script or value, however deep, needs more.

use std::fmt::Debug;

use ribo::ir::{Data, Entity, MAX_DATA_DEPTH, bundle, text};
use ribo::{Engine, Error};

use crate::{code, compile, load_ir, message, with_the_tree};

/// An unoptimised build needs several times the 256 KiB that `docs/limits.md` asks for.
const STACK_BYTES: usize = if cfg!(debug_assertions) { 1 << 20 } else { 256 << 10 };

fn on_a_small_stack(test: impl Fn(Engine) + Send) {
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    std::thread::scope(|scope| _ = thread.spawn_scoped(scope, || with_the_tree(test)).unwrap());
}

#[track_caller]
fn assert_says<T: Debug>(result: Result<T, Error>, part: &str) {
    let message = message(result);
    assert!(message.contains(part), "{message}");
}

#[test]
fn deep_sources_compile_or_are_refused() {
    on_a_small_stack(|engine| {
        let nested = |open: &str, close: &str, depth| {
            format!("fn main(n: Int) -> Int {{ {}n{} }}", open.repeat(depth), close.repeat(depth))
        };
        for (open, close) in
            [("1 + (", ")"), ("(|| ", ")() + 1"), ("if n > 0 { 1 + ", " } else { 0 }")]
        {
            assert_eq!(
                compile(&engine, &nested(open, close, 400)).call::<i64>("main", 1).unwrap(),
                401
            );
            assert_says(engine.compile(&nested(open, close, 11_000)), "limit of 10000 levels");
        }
    });
}

#[test]
fn deep_values_and_endless_recursion_stay_off_the_hosts_stack() {
    on_a_small_stack(|engine| {
        let script = compile(
            &engine,
            "pub enum List { End, Link(List) }
            pub fn list(n: Int) -> List { range(n).fold(End, |rest, _| Link(rest)) }
            pub fn used(n: Int) -> Int {
                store(\"list\", list(n));
                dict().insert(list(n), list(n).to_text().len())[list(n)]
            }
            pub fn endless(n: Int) -> Int { [n].map(endless)[0] + 1 }",
        );
        assert_eq!(script.call::<i64>("used", 10_000).unwrap(), 60_003);
        assert_says(script.call::<serde_json::Value>("list", 10_000), "1000 levels");
        let endless = script.function("endless").unwrap().with_steps(500_000);
        assert_eq!(code(endless.call::<i64>(1)), "budget_exhausted");
    });
}

#[test]
fn the_deepest_data_is_read_run_and_stored() {
    on_a_small_stack(|engine| {
        let depth = MAX_DATA_DEPTH - 1;
        let deep = format!("{}{}", "[".repeat(depth), "]".repeat(depth));
        let program = format!(
            "root = let x = {deep}, _ = builtin store(path: \"deep\", value: x) in length(x);"
        );
        let mut artifact = text::parse("deep.rir", &program).unwrap();
        let keys = (0..depth).fold(Data::Null, |inner, _| Data::Map(vec![(inner, Data::Null)]));
        artifact.insert(Entity::new("deep", keys));
        let artifact = bundle::decode(&bundle::encode(&artifact).unwrap()).unwrap();
        assert_eq!(engine.load_ir(artifact).unwrap().call::<i64>("main", ()).unwrap(), 1);
        engine.get::<serde::de::IgnoredAny>("deep").unwrap();
    });
}

#[test]
fn a_failure_keeps_only_the_start_of_a_huge_message() {
    on_a_small_stack(|engine| {
        let script = load_ir(
            &engine,
            "root = let long = (call \"ribo/text\" repeat(text: \"a\", count: 1000000)).value in
                call \"ribo/core\" raise(code: long, message: long);",
        );
        let failure = || script.call::<()>("main", ());
        assert_eq!([code(failure()), message(failure())].map(|it| it.chars().count()), [4097; 2]);
    });
}
