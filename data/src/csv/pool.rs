//! Reads each distinct cell of a column once, in the rows that are not packed. Dates, names and
//! categories repeat all the way down a table, and one shared value for each takes less time and memory.

use foldhash::HashMap;
use ribo_runtime::convert::Converted;
use ribo_runtime::limits;
use ribo_runtime::value::Value;

/// A column with more distinct cells than this is taken not to repeat itself.
const MAX_DISTINCT: usize = 1 << 16;
/// A longer cell is taken for prose, and not worth a copy as a key.
const MAX_BYTES: usize = 128;

pub struct Pool {
    capacity: usize,
    /// Most names fit in the key itself, which spares a second look at memory.
    short: HashMap<u128, Value>,
    long: HashMap<Box<str>, Value>,
}

impl Pool {
    /// Pools lie outside the heap, so those of all `columns` keep to a part of the memory limit. Those
    /// of a stream keep to a few megabytes, since nothing else holds their values.
    pub fn new(columns: usize, is_stream: bool) -> Self {
        let most = if is_stream { MAX_DISTINCT / columns } else { MAX_DISTINCT };
        let capacity = most.min(limits::memory_left() / columns / (8 * MAX_BYTES));
        Self { capacity, short: HashMap::default(), long: HashMap::default() }
    }

    #[inline]
    pub fn share(&mut self, cell: &str, read: impl FnOnce() -> Converted) -> Converted {
        if self.short.len() + self.long.len() >= self.capacity || cell.len() > MAX_BYTES {
            return read();
        }
        let key = packed(cell.as_bytes());
        if let Some(value) = key.map_or_else(|| self.long.get(cell), |key| self.short.get(&key)) {
            return Ok(value.clone());
        }
        let value = read()?;
        match key {
            Some(key) => self.short.insert(key, value.clone()),
            None => self.long.insert(cell.into(), value.clone()),
        };
        Ok(value)
    }
}

/// Up to 15 bytes, and above them their number.
#[inline]
fn packed(bytes: &[u8]) -> Option<u128> {
    let word = |chunk: &[u8; 8]| u128::from(u64::from_le_bytes(*chunk));
    let content = match bytes.first_chunk().zip(bytes.last_chunk()) {
        _ if bytes.len() > 15 => return None,
        Some((first, last)) => word(first) | word(last) << (8 * (bytes.len() - 8)),
        None => bytes.iter().rfold(0, |content, &byte| content << 8 | u128::from(byte)),
    };
    Some(content | (bytes.len() as u128) << 120)
}

#[test]
fn cells_that_differ_are_packed_differently() {
    let mut keys = std::collections::HashSet::new();
    for len in 0..16 {
        for changed in 0..=len {
            let bytes = Vec::from_iter((0..len).map(|at| u8::from(at == changed) << 7));
            assert!(keys.insert(packed(&bytes).unwrap()), "{bytes:?}");
        }
    }
    assert_eq!(packed(&[0; 16]), None);
}
