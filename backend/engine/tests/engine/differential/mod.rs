//! Generated IR, well formed and not, must behave alike on every tier: the same value or error, the
//! same effects in the same order, and the same steps, with budgets at the edge.
//!
//! `RIBO_CASES` sets how many programs are tried, and `RIBO_SEED` which.

mod compare;
mod generate;

use std::panic::{AssertUnwindSafe, catch_unwind};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use self::compare::compare;
use self::generate::generate;

#[test]
fn tiers_agree_on_generated_programs() {
    let setting = |name: &str, default: u64| {
        std::env::var(name).map_or(default, |value| value.parse().unwrap())
    };
    let config = Config {
        cases: setting("RIBO_CASES", 800) as u32,
        rng_seed: RngSeed::Fixed(setting("RIBO_SEED", 1)),
        failure_persistence: None,
        max_shrink_iters: 400,
        ..Config::default()
    };
    let tape = |longest| prop::collection::vec(any::<u8>(), 1..longest);
    let cases = (
        prop_oneof![7 => tape(56), 1 => tape(240)],
        any::<bool>(),
        prop::option::weighted(0.4, 1..14_u64),
        any::<u64>(),
    );
    let result = TestRunner::new(config).run(&cases, |(choices, is_metered, depth, cut)| {
        let program = generate(&choices);
        let outcome = catch_unwind(AssertUnwindSafe(|| compare(&program, is_metered, depth, cut)));
        outcome
            .unwrap_or_else(|_| Err(format!("a panic in:\n{program}")))
            .map_err(TestCaseError::fail)
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
}
