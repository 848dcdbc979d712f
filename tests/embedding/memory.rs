//! Memory stays flat. It is measured in a process of its own, where no other test allocates.
#![cfg(target_os = "linux")]

use std::process::Command;
use std::{env, fs};

use ribo::{Engine, Tier};

use crate::compile;

/// Set in the process that measures, to the number of rounds.
const ROUNDS: &str = "RIBO_TEST_ROUNDS";

#[test]
fn dropping_a_script_frees_its_code() {
    let Ok(rounds) = env::var(ROUNDS) else {
        let mut child = Command::new(env::current_exe().unwrap());
        let child = child.args(["--exact", "memory::dropping_a_script_frees_its_code"]);
        let output = child.env(ROUNDS, "200").output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        return assert!(output.status.success() && printed.contains("1 passed"), "{printed}");
    };
    for tier in [Tier::Interp, Tier::Native] {
        let engine = Engine::new().unwrap().with_tier(tier);
        let round = |n: i64| {
            let script = compile(&engine, &format!("pub fn f(n: Int) -> [Int] {{ [n, {n}] }}"));
            assert_eq!(script.call::<[i64; 2]>("f", 1).unwrap(), [1, n]);
        };
        (-20..0).for_each(round);
        let before = pages();
        (0..rounds.parse().unwrap()).for_each(round);
        // Code that leaked would keep at least one page each round, mapped and resident.
        let grown = pages().into_iter().zip(before).map(|(after, before)| after - before);
        assert!(grown.clone().all(|pages| pages < 100), "{tier:?}: {:?}", Vec::from_iter(grown));
    }
}

/// The pages that are mapped, and those that are resident.
fn pages() -> Vec<i64> {
    let sizes = fs::read_to_string("/proc/self/statm").unwrap();
    sizes.split(' ').take(2).map(|pages| pages.parse().unwrap()).collect()
}

#[test]
fn a_store_in_memory_forgets_what_was_overwritten() {
    let engine = Engine::new().unwrap();
    for n in 0..40 {
        engine.put("note", &n.to_string().repeat(400_000)).unwrap();
    }
    assert!(engine.store().info().unwrap().entity_bytes < 12 << 20);
    assert_eq!(engine.get::<String>("note").unwrap().len(), 800_000);
}
