//! Nanoseconds a step on the five workloads, metered, on both tiers: `cargo bench -p ribo-engine`.
//!
//! Each workload is scaled up by its starting bindings, or else repeated. A figure is the least of
//! a few runs, after one that compiles; converting the bindings and the result is included.

use std::time::{Duration, Instant};

use ribo_engine::vector::{Expectation, Loaded, Vector};
use ribo_engine::{Runner, Tier};
use ribo_ir::Data;

const RUNS: usize = 5;
const RUN_TIME: Duration = Duration::from_millis(100);
const TARGETS: [(Tier, f64); 2] = [(Tier::Interp, 10.0), (Tier::Native, 0.5)];

fn main() {
    let lines = std::fs::read_to_string(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../tests/vectors/workloads.jsonl"
    ))
    .unwrap();
    let mut logarithms = [0.0; 2];
    println!("{:26} {:>12} {:>10} {:>10}", "ns a step", "steps", "interp", "native");
    for line in lines.lines() {
        let vector: Vector = serde_json::from_str(line).unwrap();
        let workload = scaled(&vector);
        let [interpreted, native] = TARGETS.map(|(tier, _)| measure(&workload, tier));
        assert_eq!((&interpreted.0, interpreted.1), (&native.0, native.1), "the tiers disagree");
        println!("{:26} {:12} {:10.3} {:10.3}", vector.id, native.1, interpreted.2, native.2);
        logarithms = [logarithms[0] + interpreted.2.ln(), logarithms[1] + native.2.ln()];
    }
    for ((tier, target), sum) in TARGETS.into_iter().zip(logarithms) {
        println!(
            "{tier:?}: geometric mean {:.3}, target {target}",
            (sum / lines.lines().count() as f64).exp()
        );
    }
}

fn scaled(vector: &Vector) -> Loaded {
    let mut workload = vector.load(ribo_engine::Limits::default()).unwrap();
    for (name, value) in workload.entry.scope.iter().zip(&mut workload.scope) {
        match (&**name, value) {
            // A small count is the argument of a function that grows exponentially.
            ("n", Data::Int(count)) => *count = if *count < 100 { *count + 6 } else { *count * 20 },
            ("rounds", rounds) => *rounds = Data::array(0..200),
            _ => {}
        }
    }
    workload
}

/// The outcome, its steps, and the nanoseconds that each took.
fn measure(workload: &Loaded, tier: Tier) -> (Expectation, u64, f64) {
    let mut runner = Runner::new(workload.setting.clone(), tier, None);
    let (outcome, stats) = workload.run(&mut runner);
    let steps = stats.steps.unwrap();
    let run = |_| {
        let (start, mut repeats) = (Instant::now(), 0);
        while start.elapsed() < RUN_TIME {
            assert_eq!(workload.run(&mut runner).0, outcome);
            repeats += 1;
        }
        start.elapsed().as_nanos() as f64 / (repeats * steps) as f64
    };
    let least = (0..RUNS).map(run).fold(f64::INFINITY, f64::min);
    (outcome, steps, least)
}
