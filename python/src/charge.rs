//! The memory of a copy that leaves an evaluation.

use ribo_runtime::Result;
use ribo_runtime::limits::{self, Reservation};

/// A small value can stand for a huge one by sharing its parts, so its copy counts against the
/// evaluation's limits until this is dropped.
#[derive(Default)]
pub struct Charge {
    reserved: Option<Reservation>,
    unreserved: usize,
}

/// Asking the limits costs more than copying a number does, so they hear of this much at a time.
const BATCH_BYTES: usize = 16 << 10;

impl Charge {
    #[inline]
    pub fn add(&mut self, bytes: usize) -> Result<()> {
        self.unreserved += bytes;
        if self.unreserved < BATCH_BYTES {
            return Ok(());
        }
        limits::work(self.unreserved)?;
        self.reserved.get_or_insert_default().grow(std::mem::take(&mut self.unreserved))
    }
}
