//! Memory stays flat. It is measured in a process of its own, where no other test allocates.
#![cfg(target_os = "linux")]

use std::fs;

use ribo::{Engine, Tier};

use crate::{compile, is_alone};

#[test]
fn dropping_a_script_frees_its_code() {
    if !is_alone("memory::dropping_a_script_frees_its_code") {
        return;
    }
    for tier in [Tier::Interp, Tier::Native] {
        let engine = Engine::new().unwrap().with_tier(tier);
        let round = |n: i64| {
            let script = compile(&engine, &format!("pub fn f(n: Int) -> [Int] {{ [n, {n}] }}"));
            assert_eq!(script.call::<[i64; 2]>("f", 1).unwrap(), [1, n]);
        };
        (-20..0).for_each(round);
        let before = pages();
        (0..200).for_each(round);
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
