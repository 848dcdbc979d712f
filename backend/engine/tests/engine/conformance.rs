//! The conformance vectors, with their step counts.

use ribo_engine::Tier;
use ribo_engine::vector::Vector;

fn check(file: &str, count: usize, tier: Tier) {
    let lines = std::fs::read_to_string(format!(
        "{}/../../tests/vectors/{file}",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap();
    assert_eq!(lines.lines().count(), count);
    let mut failures = Vec::new();
    for line in lines.lines() {
        let vector: Vector = serde_json::from_str(line).unwrap();
        let report = vector.run(tier, 1 << 30).unwrap();
        if !vector.accepts(&report) || (tier == Tier::Native && report.interpreted_steps != 0) {
            failures
                .push(format!("{report:?}, not {:?} in {:?} steps", vector.expect, vector.steps));
        }
    }
    assert!(failures.is_empty(), "{} vectors failed:\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn vectors_pass_interpreted() {
    check("compute.jsonl", 1647, Tier::Interp);
    check("workloads.jsonl", 5, Tier::Interp);
}

#[cfg(feature = "jit")]
#[test]
fn vectors_pass_natively() {
    check("compute.jsonl", 1647, Tier::Native);
    check("workloads.jsonl", 5, Tier::Native);
}
