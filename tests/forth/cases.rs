//! The cases of `cases.jsonl`: a source, its input, and its exact output or the fact that it fails.

use ribo::forth::Forth;
use ribo::{Policy, Tier};
use serde::Deserialize;

use crate::{on, run_with};

#[derive(Deserialize)]
struct Case {
    id: String,
    source: String,
    #[serde(default)]
    stdin: String,
    /// Absent if the run must end in an error.
    stdout: Option<String>,
}

fn cases() -> Vec<Case> {
    include_str!("cases.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn all_pass(forth: &Forth) {
    let cases = cases();
    assert_eq!(cases.len(), 301);
    let failure = |case: &Case| match (run_with(forth, &case.source, &case.stdin), &case.stdout) {
        (Ok(output), Some(expected)) if output == *expected => None,
        (Err(error), None) if !error.to_string().contains("internal_error") => None,
        (Ok(output), expected) => {
            Some(format!("{}: expected {expected:?}, got {output:?}", case.id))
        }
        (Err(error), _) => Some(format!("{}: {error}", case.id)),
    };
    let failures: Vec<_> = cases.iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn the_cases_pass_on_every_tier() {
    std::thread::scope(|scope| {
        for tier in Tier::ALL {
            scope.spawn(move || all_pass(&on(tier)));
        }
        all_pass(&Forth { tuning: Policy::restless(40).into(), ..on(Tier::Auto) });
    });
}
