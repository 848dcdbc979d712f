//! Facts about a value as it would be written out, found without writing it.
//!
//! Sixty rounds of `x = [x, x]` take a few kilobytes and unfold to 2^60 parts. So a shared object is
//! opened once, and its summary is used again wherever it occurs.

use foldhash::HashMap;

use crate::fault::Result;
use crate::limits;
use crate::value::{Kind, Value};

/// A byte for each part of the value and for each byte of its texts, so at most what any format
/// takes.
pub fn unfolded_size(value: &Value) -> Result<u64> {
    if let Some(size) = size_of_row(value, 1) {
        return Ok(size);
    }
    summarise(value, u64::saturating_add, |value, parts| {
        let mut size = 0;
        let mut visit = |part: &Value| {
            size += 1 + part.as_bytes().map_or(0, <[u8]>::len) as u64;
            if part.kind() >= Kind::Array && part.kind() != Kind::Closure {
                return parts.add(part);
            }
            limits::work(4)
        };
        match (value.as_array(), value.as_record()) {
            (Some(array), _) if !array.storage().holds_references() => {
                return Ok(array.len() as u64);
            }
            (Some(array), _) => array.iter().try_for_each(|element| visit(&element))?,
            (_, Some(record)) if let Some(dict) = record.as_dict() => {
                visit(&dict.keys()?.into())?;
                visit(&dict.values()?.into())?;
            }
            (_, Some(record)) => record.fields().try_for_each(|field| visit(&field))?,
            _ => visit(value)?,
        }
        Ok(size)
    })
}

/// The size of a narrow record with no arrays, and at most so many levels of records in it. Each
/// element of a stream is measured, and most are such.
fn size_of_row(value: &Value, levels: u32) -> Option<u64> {
    let is_row = value.kind() != Kind::Closure;
    let record = value.as_record().filter(|it| is_row && it.fields().len() <= 64)?;
    record.fields().try_fold(0, |size, field| {
        let inner = match field.kind() >= Kind::Array {
            true => size_of_row(&field, levels.checked_sub(1)?)?,
            false => field.as_bytes().map_or(0, <[u8]>::len) as u64,
        };
        Some(size + 1 + inner)
    })
}

/// As [`unfolded_size`], but counts only the elements of arrays that lie directly in one another.
pub(crate) fn unfolded_elements(value: &Value) -> Result<u64> {
    summarise(value, u64::saturating_add, |value, parts| {
        let Some(array) = value.as_array() else { return Ok(0) };
        for element in array.iter() {
            if element.kind() == Kind::Array { parts.add(&element) } else { limits::work(2) }?;
        }
        Ok(array.len() as u64)
    })
}

/// `open` gives a value's own summary and names its parts, whose summaries `join` then adds to it.
pub(crate) fn summarise(
    root: &Value,
    join: impl Fn(u64, u64) -> u64,
    mut open: impl FnMut(&Value, &mut Parts) -> Result<u64>,
) -> Result<u64> {
    // Each entry keeps its object alive, so that no address comes to mean another.
    let mut known = HashMap::<u64, (Value, u64)>::default();
    let (mut parts, mut outer) = (Parts(Vec::new()), Vec::new());
    // The innermost open value: itself if it is shared, and where its parts begin.
    let (mut shared, mut first, mut summary) = (None::<Value>, 0, open(root, &mut parts)?);
    loop {
        if parts.0.len() > first
            && let Some((part, is_shared)) = parts.0.pop()
        {
            limits::work(32)?;
            if let Some((_, known)) = is_shared.then(|| known.get(&part.bits())).flatten() {
                summary = join(summary, *known);
                continue;
            }
            outer.try_reserve(1)?;
            outer.push((shared, first, summary));
            first = parts.0.len();
            summary = open(&part, &mut parts)?;
            shared = is_shared.then_some(part);
            continue;
        }
        if let Some(value) = shared {
            known.try_reserve(1)?;
            known.insert(value.bits(), (value, summary));
        }
        let Some((its_shared, its_first, so_far)) = outer.pop() else { return Ok(summary) };
        (shared, first, summary) = (its_shared, its_first, join(so_far, summary));
    }
}

/// The values that wait to be opened, and whether each was shared before it came here.
pub(crate) struct Parts(Vec<(Value, bool)>);

impl Parts {
    pub(crate) fn add(&mut self, part: &Value) -> Result<()> {
        let is_shared = part.is_shared();
        self.0.try_reserve(1)?;
        self.0.push((part.clone(), is_shared));
        limits::work(8)
    }
}
