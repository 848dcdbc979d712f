//! Times calls from Rust, beside mlua and Rhai, and writes among many cells.
//!
//! ```text
//! cargo bench --manifest-path benches/embedding/Cargo.toml [calls|cells|memory]…
//! ```

mod calls;
mod cells;
mod memory;

use std::time::Instant;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// A name, and one run of what it names.
type Contestant<'a> = (&'a str, Box<dyn FnMut() + 'a>);

fn main() -> Outcome {
    let chosen = Vec::from_iter(std::env::args().skip(1).filter(|word| word != "--bench"));
    let all: [(&str, fn() -> Outcome); 3] =
        [("memory", memory::run), ("calls", calls::run), ("cells", cells::run)];
    all.into_iter()
        .filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|it| it == name))
        .try_for_each(|(_, run)| run())
}

/// Prints the median time of a run of each, and its ratio to the first's. They take turns, a short
/// batch at a time, so that whatever else the machine does falls on all alike.
fn race(title: &str, rounds: usize, batch: u32, mut contestants: Vec<Contestant<'_>>) {
    let mut times = vec![Vec::new(); contestants.len()];
    for _ in 0..rounds {
        for ((_, run), times) in contestants.iter_mut().zip(&mut times) {
            let started = Instant::now();
            (0..batch).for_each(|_| run());
            times.push(started.elapsed().as_secs_f64() / f64::from(batch));
        }
    }
    times.iter_mut().for_each(|times| times.sort_by(f64::total_cmp));
    println!("{title}");
    for ((name, _), own) in contestants.iter().zip(&times) {
        let (median, first) = (own[rounds / 2], times[0][rounds / 2]);
        println!("  {name:<52}{:>10.0} ns{:>8.2}x", median * 1e9, median / first);
    }
}
