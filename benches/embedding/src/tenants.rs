//! The memory of 2,000 different rules, each called from each of 32 threads until all are hot.

use std::sync::Barrier;
use std::thread;
use std::time::Instant;

use crate::engines::Rule;
use crate::order::order;
use crate::{Outcome, process};

pub const TITLE: &str = "2,000 rules of 15 lines, each called 100 times from each of 32 threads";

const RULES: usize = 2000;
const THREADS: usize = 32;
const ROUNDS: usize = 100;

pub fn run<R: Rule>() -> Outcome {
    let rules = (0..RULES).map(|tenant| R::upload(&R::pricing(tenant)));
    let (rules, orders) = (rules.collect::<Outcome<Vec<_>>>()?, Vec::from_iter((0..64).map(order)));
    let (barrier, started) = (Barrier::new(THREADS + 1), Instant::now());
    let call_all = |thread: usize| {
        for round in 0..ROUNDS {
            for n in (0..RULES).map(|n| n + thread * 61) {
                rules[n % RULES].call(&orders[(n + round) % orders.len()]).unwrap();
            }
            // The last fifth of the calls find all code ready.
            if round == ROUNDS * 4 / 5 {
                R::settle();
            }
        }
        // The threads stay until they are counted.
        (0..2).for_each(|_| _ = barrier.wait());
    };
    thread::scope(|scope| {
        (0..THREADS).for_each(|thread| _ = scope.spawn(move || call_all(thread)));
        barrier.wait();
        let (time, memory, mappings) =
            (started.elapsed(), process::peak_resident_kb(), process::mappings());
        barrier.wait();
        let (megabytes, mappings) = (memory? * 1024 / 1_000_000, mappings?);
        println!("  {:<28}{megabytes:>6} MB at most{mappings:>8} mappings{time:>10.1?}", R::ENGINE);
        Ok(())
    })
}
