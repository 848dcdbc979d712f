//! Reads each distinct cell of a column once. Names and categories repeat all the way down a table,
//! and one shared value for each takes less memory and stays in the processor's cache.

use std::borrow::Borrow;
use std::hash::{Hash, Hasher};

use foldhash::HashMap;
use ribo_engine::runtime::value::{Text, Value};

use crate::data::Problem;

/// A column with more distinct cells than this is taken not to repeat itself.
const MAX_DISTINCT: usize = 1 << 16;

pub struct Pool(Option<HashMap<Key, Value>>);

/// In a column of texts it is the value itself, so that a hit touches one object.
struct Key(Text);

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
            let key = value.as_text().cloned().map_or_else(|| Text::new(cell), Ok)?;
            values.insert(Key(key), value.clone());
        } else {
            self.0 = None;
        }
        Ok(value)
    }
}

impl Borrow<str> for Key {
    #[inline]
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl Hash for Key {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        str::hash(&self.0, hasher);
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        *self.0 == *other.0
    }
}

impl Eq for Key {}
