//! What every user of the engine needs around one evaluation: where to enter a program, how to
//! start the evaluation, where its native code is cached, and how to trace a failure to the source.

#[cfg(any(feature = "inspect", feature = "peer"))]
mod application;
mod entry_point;
mod native_cache;
mod reach;
mod scratch;
pub mod session;
mod source_map;
pub mod unfolded;

use ribo_engine::Stats;

pub use self::entry_point::EntryPoint;
pub use self::native_cache::NativeCache;
pub use self::reach::Reachable;
pub use self::scratch::Scratch;
pub use self::source_map::SourceMap;
use crate::Error;

/// The outcome of a call or a run, and what it cost.
pub struct Report<T = ()> {
    pub result: Result<T, Error>,
    pub stats: Stats,
}

impl<T> From<Error> for Report<T> {
    /// For a program that was refused before it started.
    fn from(error: Error) -> Self {
        Self { result: Err(error), stats: Stats::default() }
    }
}
