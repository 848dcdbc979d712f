//! The memo, which nobody can tell from evaluation but by its statistics.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use ribo::{Engine, Limits, Script};
use serde_json::Value;

use crate::{code, compile, load_ir, on_every_tier, with_the_tree};

/// `work(N)` takes just over the million steps that are worth keeping.
const WORK: &str = "fn work(n: Int) -> Int { var sum = 0; for i in 0..n { sum += i % 7 * 3 + i % 5 * 2 - i % 3; } sum }";
const N: i64 = 40_000;

fn with_work(engine: &Engine, rest: &str) -> Script {
    compile(engine, &format!("{WORK}\n{rest}"))
}

fn measured(script: &Script, n: i64) -> (Value, Option<u64>, usize) {
    let report = script.function("main").unwrap().measure(n);
    (report.result.unwrap(), report.stats.steps, report.stats.memo_hits)
}

#[test]
fn a_hit_gives_the_same_result_and_steps() {
    on_every_tier(|engine| {
        let script = with_work(
            &engine,
            r#"pub struct Out { sum: UInt, by: Dict<(Int, Text), [Option<Float>]> }
            fn main(n: Int) -> Out {
                Out(sum: (-work(n)) as UInt, by: dict().insert((2, "b"), [Some(0.5), None]).insert((1, "a"), []))
            }"#,
        );
        let (value, steps, hits) = measured(&script, N);
        assert_eq!(hits, 0);
        assert_eq!(measured(&script, N), (value.clone(), steps, 1));
        assert_ne!(measured(&script, N + 1).0, value);
        assert_eq!((measured(&script, 10).2, measured(&script, 10).2), (0, 0));
    });
}

#[test]
fn a_hit_does_not_get_round_a_limit() {
    on_every_tier(|engine| {
        let script =
            with_work(&engine, "fn main(n: Int) -> Int { work(n) + range(500_000).reverse()[n] }");
        let main = script.function("main").unwrap();
        let steps = main.measure::<i64>(N).stats.steps.unwrap();
        assert_eq!(main.with_steps(steps + 1).measure::<i64>(N).stats.memo_hits, 1);
        assert_eq!(code(main.with_steps(steps).call::<i64>(N)), "budget_exhausted");
        let shallow = Limits { depth: Some(2), ..engine.limits() };
        assert_eq!(code(main.with_limits(shallow).call::<i64>(N)), "depth_exceeded");
        let small = Limits { memory: Some(1 << 20), ..engine.limits() };
        assert_eq!(code(main.with_limits(small).call::<i64>(N)), "memory_exhausted");
    });
}

#[test]
fn nothing_that_looks_outside_is_served() {
    with_the_tree(|engine| {
        let counter = Arc::new(AtomicI64::new(0));
        let (ticks, lines) = (counter.clone(), counter.clone());
        engine
            .register("clock", "tick", [], move || Ok(ticks.fetch_add(1, Ordering::Relaxed)))
            .unwrap();
        engine.on_print(move |_| _ = lines.fetch_add(1, Ordering::Relaxed));
        engine.put("offset", &1).unwrap();
        for rest in [
            r#"input offset: Int at "offset"; fn main(n: Int) -> Int { work(n) + offset }"#,
            r#"extern "clock" fn tick() -> Int; fn main(n: Int) -> Int { work(n) + tick() }"#,
            "fn main(n: Int) { print(work(n)); }",
            r#"fn main(n: Int) { store("sum", work(n)); }"#,
        ] {
            let script = with_work(&engine, rest);
            assert_eq!((measured(&script, N).2, measured(&script, N).2), (0, 0), "{rest}");
        }
        assert_eq!(counter.load(Ordering::Relaxed), 4);
    });
}

#[test]
fn code_in_the_tree_is_not_taken_for_granted() {
    with_the_tree(|engine| {
        let script = load_ir(
            &engine,
            r#"fn count(n) = if n == 0 then tree "formula" else @count(n: n - 1);
            signature (n: Int) -> Int; root = @count;"#,
        );
        for answer in [1, 2] {
            engine
                .install_at("formula", &load_ir(&engine, &format!("root = {answer} + 0;")))
                .unwrap();
            assert_eq!(measured(&script, 150_000).0, answer);
        }
    });
}

#[test]
#[cfg(feature = "sqlite")]
fn it_outlives_the_engine_and_serves_any_tier_and_cells_too() {
    use ribo::Tier;
    use ribo::store::{Options, Store};

    let home = tempfile::tempdir().unwrap();
    let open = |tier| {
        let options =
            Options { secret_file: Some(home.path().join("secret")), ..Options::default() };
        let store = Store::open_with(home.path().join("store"), options).unwrap();
        Engine::with_store(store).with_tier(tier).allow_write("*")
    };
    let rest = r#"fn main(n: Int) -> Int { work(n) } cell sum: Int at "sum" = work(40_000);"#;
    let visit = |engine: Engine| {
        let script = with_work(&engine, rest);
        (measured(&script, N), engine.install(&script).unwrap().memo_hits)
    };
    let ((value, steps, hits), cell_hits) = visit(open(Tier::Native));
    assert_eq!((hits, cell_hits), (0, 0));
    assert_eq!(visit(open(Tier::Interp)), ((value.clone(), steps, 1), 1));
    assert_eq!(visit(open(Tier::Native).with_memo(false)), ((value, steps, 0), 0));
}
