//! The library as a host uses it. Every behaviour is tried on every tier.

mod calls;
mod cells;
mod chunks;
mod compiling;
mod context;
mod conversion;
mod data_limits;
mod diagnostics;
mod files;
mod handlers;
mod iterators;
mod libraries;
mod memo;
mod memory;
mod names;
mod prelude;
mod reuse;
mod round_trip;
mod sharing;
mod stack;
mod tasks;
mod timeouts;
mod uploads;
mod values;

use ribo::{Engine, Error, Script, Tier};

/// Runs `test` with a new engine for each tier.
fn on_every_tier(test: impl Fn(Engine)) {
    for tier in Tier::ALL {
        println!("on {tier:?}");
        test(Engine::new().unwrap().with_tier(tier));
    }
}

/// The same, with all of the tree granted.
fn with_the_tree(test: impl Fn(Engine)) {
    on_every_tier(|engine| test(engine.allow_read("*").allow_write("*")));
}

/// Whether this process runs only `test`. If not, this first sees it pass in one that does.
#[cfg(all(unix, any(target_os = "linux", feature = "jit")))]
fn is_alone(test: &str) -> bool {
    const ALONE: &str = "RIBO_TEST_ALONE";
    if std::env::var_os(ALONE).is_some() {
        return true;
    }
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    let output = child.args(["--exact", test]).env(ALONE, "1").output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && printed.contains("1 passed"), "{printed}");
    false
}

#[track_caller]
fn compile(engine: &Engine, source: &str) -> Script {
    engine.compile(source).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn load_ir(engine: &Engine, text: &str) -> Script {
    engine.load_ir(ribo::ir::text::parse("test.rir", text).unwrap()).unwrap()
}

/// The code of a run-time failure.
#[track_caller]
fn code<T: std::fmt::Debug>(result: Result<T, Error>) -> String {
    let error = result.unwrap_err();
    error.code().unwrap_or_else(|| panic!("{error}")).to_owned()
}

#[track_caller]
fn message<T: std::fmt::Debug>(result: Result<T, Error>) -> String {
    result.unwrap_err().diagnostics().swap_remove(0).message
}
