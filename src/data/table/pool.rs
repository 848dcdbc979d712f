//! Reads each distinct cell of a column once. Names and categories repeat all the way down a table,
//! and one shared value for each takes less memory and stays in the processor's cache.

use foldhash::HashMap;
use ribo_engine::runtime::value::Value;

use crate::data::Problem;

/// A column with more distinct cells than this is taken not to repeat itself.
const MAX_DISTINCT: usize = 1 << 16;

/// Its keys are copies, which lie closer together than the cells in the file do.
pub struct Pool(Option<HashMap<Box<str>, Value>>);

impl Pool {
    pub fn new() -> Self {
        Self(Some(HashMap::default()))
    }

    #[inline]
    pub fn share(
        &mut self,
        cell: &str,
        read: impl FnOnce() -> Result<Value, Problem>,
    ) -> Result<Value, Problem> {
        let Some(values) = &mut self.0 else { return read() };
        if let Some(value) = values.get(cell) {
            return Ok(value.clone());
        }
        let value = read()?;
        if values.len() < MAX_DISTINCT {
            values.insert(cell.into(), value.clone());
        } else {
            self.0 = None;
        }
        Ok(value)
    }
}
