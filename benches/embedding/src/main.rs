//! Ribo inside a Rust host, beside mlua and Rhai.
//!
//! ```text
//! cargo bench --manifest-path benches/embedding/Cargo.toml [calls|tenants|waiting|neighbours|cells|memory]…
//! ```

mod calls;
mod cells;
mod engines;
mod memory;
mod neighbours;
mod order;
mod process;
mod tenants;
mod waiting;

use std::env;
use std::process::Command;
use std::time::Instant;

use self::engines::Rule;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// A name, and one run of what it names.
type Contestant<'a> = (&'a str, Box<dyn FnMut() + 'a>);

/// Set in a child process, to the one engine that it measures.
const ENGINE: &str = "RIBO_BENCH_ENGINE";

fn main() -> Outcome {
    let chosen = Vec::from_iter(env::args().skip(1).filter(|word| word != "--bench"));
    let is_chosen = |name: &str| chosen.is_empty() || chosen.iter().any(|it| it == name);
    match env::var(ENGINE).as_deref() {
        Ok("ribo") => return host::<engines::ribo::Ribo>(&chosen[0]),
        #[cfg(feature = "lua")]
        Ok("lua") => return host::<engines::lua::Lua>(&chosen[0]),
        #[cfg(feature = "rhai")]
        Ok("rhai") => return host::<engines::rhai::Rhai>(&chosen[0]),
        _ => {}
    }
    if is_chosen("calls") {
        calls::run()?;
        with_luau("calls")?;
    }
    let engines =
        [("ribo", true), ("rhai", cfg!(feature = "rhai")), ("lua", cfg!(feature = "lua"))];
    let hosting = [
        ("tenants", tenants::TITLE),
        ("waiting", waiting::TITLE),
        ("neighbours", neighbours::TITLE),
    ];
    for (name, title) in hosting.into_iter().filter(|(name, _)| is_chosen(name)) {
        println!("{title}");
        for (engine, _) in engines.into_iter().filter(|&(_, is_built)| is_built) {
            succeed(Command::new(env::current_exe()?).arg(name).env(ENGINE, engine))?;
        }
        with_luau(name)?;
    }
    let alone: [(&str, fn() -> Outcome); 2] = [("memory", memory::run), ("cells", cells::run)];
    alone.into_iter().filter(|(name, _)| is_chosen(name)).try_for_each(|(_, run)| run())
}

fn host<R: Rule>(scenario: &str) -> Outcome {
    match scenario {
        "tenants" => tenants::run::<R>(),
        "waiting" => waiting::run::<R>(),
        "neighbours" => neighbours::run::<R>(),
        _ => calls::run(),
    }
}

/// Runs a scenario in a build of this package with Luau, if this is the one with LuaJIT.
fn with_luau(scenario: &str) -> Outcome {
    if !cfg!(feature = "luajit") {
        return Ok(());
    }
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "bench",
        "--quiet",
        "--no-default-features",
        "--features",
        "luau,rhai",
        "--",
        scenario,
    ]);
    succeed(cargo.current_dir(env!("CARGO_MANIFEST_DIR")).env(ENGINE, "lua"))
}

fn succeed(command: &mut Command) -> Outcome {
    if command.status()?.success() { Ok(()) } else { Err(format!("{command:?} failed").into()) }
}

fn two_threads() -> Outcome<tokio::runtime::Runtime> {
    Ok(tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_io().build()?)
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
        println!("  {name:<56}{:>10.0} ns{:>8.2}x", median * 1e9, median / first);
    }
}
