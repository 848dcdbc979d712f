//! The memory of calls that all wait for their host at once.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use tokio::sync::Semaphore;

use crate::engines::Rule;
use crate::{Outcome, process};

pub const TITLE: &str = "10,000 calls that wait at once, on two threads (Rhai: on one each)";

const CALLS: usize = 10_000;

/// Opens when the last call has arrived, which first measures the process.
pub struct Gate {
    arrived: AtomicUsize,
    permits: Semaphore,
    /// The kilobytes and the mappings.
    measured: OnceLock<(usize, usize)>,
}

impl Gate {
    pub async fn pass(&self) -> f64 {
        self.arrive();
        _ = self.permits.acquire().await;
        1.0
    }

    #[cfg(feature = "rhai")]
    pub fn pass_blocking(&self) -> f64 {
        self.arrive();
        self.measured.wait();
        1.0
    }

    fn arrive(&self) {
        if self.arrived.fetch_add(1, Ordering::Relaxed) + 1 == CALLS {
            self.measured.set((kilobytes().unwrap(), process::mappings().unwrap())).unwrap();
            self.permits.close();
        }
    }
}

pub fn run<R: Rule>() -> Outcome {
    let (arrived, measured) = Default::default();
    let (gate, before) =
        (Arc::new(Gate { arrived, permits: Semaphore::new(0), measured }), kilobytes()?);
    R::wait_at(gate.clone(), CALLS)?;
    let (after, mappings) = gate.measured.get().ok_or("not all calls waited")?;
    let each = (after - before) as f64 * 1.024 / CALLS as f64;
    println!("  {:<28}{each:>6.1} KB a call{mappings:>9} mappings", R::ENGINE);
    Ok(())
}

/// A stack that is mostly untouched costs about as much in page tables as a page does.
fn kilobytes() -> Outcome<usize> {
    Ok(process::resident_kb()? + process::page_tables_kb()?)
}
