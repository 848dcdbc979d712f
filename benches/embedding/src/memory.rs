//! Resident memory over 10,000 rounds of compiling, calling and dropping a script. Needs Linux.

use std::time::Instant;

use ribo::{Engine, Tier};

use crate::{Outcome, process};

pub fn run() -> Outcome {
    let (engine, started) = (Engine::new()?.with_tier(Tier::Native), Instant::now());
    println!("Compiling to native code, calling and dropping");
    for round in 1..=10_000_i64 {
        let script = engine.compile(&format!("pub fn f(n: Int) -> [Int] {{ [n, {round}] }}"))?;
        assert_eq!(script.call::<[i64; 2]>("f", 1)?, [1, round]);
        if [100, 1_000, 10_000].contains(&round) {
            println!("  after {round:>6} rounds: {} kB", process::resident_kb()?);
        }
    }
    println!("  {:.2?} a round", started.elapsed() / 10_000);
    Ok(())
}
