//! Compiling costs no more than the job needs, and ends when its budget does.

mod allocator;
mod sources;

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use ribo_budget::{Budget, Limits};
use ribo_frontend::{Diagnostic, Options, ReplSession, Source};

use self::allocator::measure;
use self::sources::{LINEAR, SUPERLINEAR};
use crate::{ROOT, rendered};

fn compile(source: &str, budget: &Budget) -> Result<(), Vec<Diagnostic>> {
    let options = Options { exports: true, tests: true };
    ribo_frontend::compile(Path::new(ROOT), |_| Ok(source), options, budget).map(drop)
}

fn with_memory(limit: usize) -> Budget {
    Budget::new(Limits { memory: Some(limit), ..Limits::none("compiling") })
}

/// Its clock moves on by a second at each reading.
fn with_readings(count: u64) -> Budget {
    let seconds = AtomicU64::new(0);
    let clock = Box::new(move || Duration::from_secs(seconds.fetch_add(1, Ordering::Relaxed)));
    let time = Some((Duration::from_secs(count), clock as _));
    Budget::new(Limits { time, ..Limits::none("compiling") })
}

#[track_caller]
fn assert_refused(errors: &[Diagnostic], budget: &Budget) {
    let cause = budget.check().expect_err(&rendered(errors)).to_string();
    let [error] = errors else { panic!("{}", rendered(errors)) };
    assert_eq!((&error.message, error.labels[0].source.name()), (&cause, ROOT));
}

#[test]
fn work_grows_in_step_with_the_source() {
    for (name, source) in LINEAR {
        let [small, large] = [450, 900].map(|size| {
            let source = source(size);
            let (outcome, usage) = measure(|| compile(&source, &Budget::default()));
            outcome.unwrap_or_else(|errors| panic!("{name}: {}", rendered(&errors)));
            usage.total
        });
        assert!(large < small * 5 / 2, "{name}: {small} bytes, and for twice the size {large}");
    }
}

#[test]
fn the_memory_that_is_taken_stays_near_the_limit() {
    const LIMIT: usize = 4 << 20;
    for (name, source) in LINEAR.iter().chain(SUPERLINEAR) {
        // Small sizes run out in the late passes, and large ones in the early passes.
        let mut refusals = 0;
        for size in std::iter::successors(Some(60), |size| Some(size * 2)) {
            let (source, budget) = (source(size), with_memory(LIMIT));
            let (outcome, usage) = measure(|| compile(&source, &budget));
            assert!(usage.peak < 2 * LIMIT + 2 * source.len(), "{name}, {size}: {}", usage.peak);
            let Err(errors) = outcome else { continue };
            assert_refused(&errors, &budget);
            assert!(usage.peak > LIMIT / 10, "{name}, {size}: refused at {}", usage.peak);
            refusals += 1;
            if refusals == 3 {
                break;
            }
        }
    }
}

#[test]
fn the_clock_is_read_throughout() {
    for (name, source) in LINEAR.iter().chain(SUPERLINEAR) {
        let (source, budget) = (source(900), with_readings(2));
        let (outcome, usage) = measure(|| compile(&source, &budget));
        assert_refused(&outcome.expect_err(name), &budget);
        assert!(usage.total < (16 << 20) + 8 * source.len(), "{name}: {}", usage.total);
    }
}

const VARIED: &str = r#"
    struct P { x: Float, tags: [Text] }
    enum Shape { Dot(P), Line(P, P) }
    const ORIGIN: P = P(x: 0.0, tags: ["o"]);
    extern "host" fn fetch(id: Int) -> Option<Shape>;
    input scale: Float at "scale";
    cell twice: Float at "twice" = scale * 2.0;
    fn same<T>(a: T, b: T) -> Bool { a == b }
    pub fn run(n: Int) -> Option<Int> {
        var (count, p) = (0, ORIGIN);
        for i in 0..n {
            match (fetch(i)?, i) {
                (Dot(a), 1 | 2) | (Line(a, _), _) if same(a, p) => continue,
                (Dot(P(x:, ..)), _) => p.tags[0] = "${x:.1} ${p}",
                _ => count += range(i).filter(|k| k > n).sum(),
            }
        }
        Some(count)
    }"#;

#[test]
fn the_budget_may_end_anywhere() {
    let mut limits = (0..).step_by(1_500).map(with_memory);
    limits.find(|budget| {
        compile(VARIED, budget).inspect_err(|it| assert_refused(it, budget)).is_ok()
    });

    let source = Source::new(ROOT, VARIED);
    for budget in (0..200_000).step_by(10_000).map(with_memory) {
        let outcome = ribo_frontend::format(ROOT, VARIED.as_bytes(), &budget);
        assert_eq!(outcome.is_err(), budget.is_exhausted());
    }
    for budget in (0..200_000).step_by(10_000).map(with_memory) {
        assert_eq!(ribo_frontend::dump_ast(&source, &budget).is_err(), budget.is_exhausted());
    }
}

#[test]
fn a_prompt_goes_on_after_a_refusal() {
    let (mut session, no_files) = (ReplSession::default(), |_: &Path| Ok(Vec::new()));
    let input = Source::new(ROOT, format!("{VARIED} run(3)"));
    let mut enter = |budget: &Budget| session.check(input.clone(), no_files, budget)?.to_run();
    let mut limits = (0..).step_by(5_000).map(with_memory);
    let enough = limits
        .position(|budget| enter(&budget).inspect_err(|it| assert_refused(it, &budget)).is_ok());
    assert!(enough > Some(10));
}
