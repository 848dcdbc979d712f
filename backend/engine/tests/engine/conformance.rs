//! The conformance vectors, with their step counts.

use ribo_engine::vector::{Report, Vector};
use ribo_engine::{Policy, Tier};

pub fn vectors(file: &str) -> Vec<Vector> {
    let lines = std::fs::read_to_string(format!(
        "{}/../../tests/vectors/{file}",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn check(file: &str, count: usize, tier: Tier, policy: Policy) -> Vec<Report> {
    let vectors = vectors(file);
    assert_eq!(vectors.len(), count);
    let (mut failures, mut reports) = (Vec::new(), Vec::new());
    for vector in vectors {
        let report = vector
            .run_with(
                tier,
                policy,
                ribo_engine::Limits { memory: Some(1 << 30), ..Default::default() },
            )
            .unwrap();
        if !vector.accepts(&report) || (tier == Tier::Native && report.interpreted_steps != 0) {
            failures
                .push(format!("{report:?}, not {:?} in {:?} steps", vector.expect, vector.steps));
        }
        reports.push(report);
    }
    assert!(failures.is_empty(), "{} vectors failed:\n{}", failures.len(), failures.join("\n"));
    reports
}

#[test]
fn vectors_pass_interpreted() {
    check("compute.jsonl", 1647, Tier::Interp, Policy::default());
    check("workloads.jsonl", 5, Tier::Interp, Policy::default());
}

#[cfg(feature = "jit")]
#[test]
fn vectors_pass_natively() {
    check("compute.jsonl", 1647, Tier::Native, Policy::default());
    check("workloads.jsonl", 5, Tier::Native, Policy::default());
}

#[cfg(feature = "jit")]
#[test]
fn vectors_pass_while_tiers_change() {
    for heat in [4, 32] {
        let reports = check("compute.jsonl", 1647, Tier::Auto, Policy::restless(heat));
        let mixed =
            reports.iter().filter(|it| (1..it.steps).contains(&it.interpreted_steps)).count();
        assert!(mixed >= 30, "at a heat of {heat}, only {mixed} vectors changed tier");
    }
    check("workloads.jsonl", 5, Tier::Auto, Policy::restless(1000));
    check("workloads.jsonl", 5, Tier::Auto, Policy::default());
}
