//! Turns some rows of a column into the arrays that the native loop indexes.

use std::ops::Range;

use arrow_buffer::BooleanBuffer;
use ribo_runtime::convert::{Converted, Ty, TyKind};
use ribo_runtime::value::{Packed, Value};

use super::column::{Column, Values};
use crate::HEAP;

/// How the loop finds a row's value. It depends only on the ribo type, so one loop serves every table.
#[derive(Clone, Copy)]
pub enum Encoding {
    /// `values[row]`, for numbers and booleans.
    Plain,
    /// `if is_valid[row] { Some(values[row]) } else { None }`, for options of those.
    Nullable,
    /// `values[codes[row]]`, so that a text that repeats is checked and allocated once.
    Dictionary,
}

/// How many distinct values are remembered while codes are given out. A power of two.
const SLOTS: usize = 1024;

/// What tells a row's value from others: up to 16 bytes of it, and its length.
#[derive(Clone, Copy, PartialEq)]
struct Key(u128, usize);

const NULL_KEY: Key = Key(0, usize::MAX);
const KEY_BYTES: usize = size_of::<u128>();

impl Encoding {
    pub fn of(ty: Ty<'_>) -> Self {
        let is_packed = |ty: Ty<'_>| {
            matches!(ty.kind, TyKind::Bool | TyKind::Int | TyKind::UInt | TyKind::Float)
        };
        match ty.kind {
            _ if is_packed(ty) => Self::Plain,
            TyKind::Option(optional) if is_packed(ty.part(optional.inner)) => Self::Nullable,
            _ => Self::Dictionary,
        }
    }
}

/// Appends the arrays of the encoding of `ty`, in the order in which the encoding indexes them.
pub fn encode(
    column: &Column,
    rows: Range<usize>,
    ty: Ty<'_>,
    arrays: &mut Vec<Value>,
) -> Converted<()> {
    match Encoding::of(ty) {
        Encoding::Plain if column.nulls.is_none() => arrays.push(plain(column, rows, ty)?),
        Encoding::Plain => {
            if rows.clone().any(|row| column.is_null(row)) {
                ty.null()?;
            }
            arrays.push(plain(column, rows, ty)?);
        }
        Encoding::Nullable => arrays.extend(nullable(column, rows, ty)?),
        Encoding::Dictionary => arrays.extend(dictionary(column, rows, ty)?),
    }
    Ok(())
}

fn plain(column: &Column, rows: Range<usize>, ty: Ty<'_>) -> Converted {
    match copied(column, rows.clone(), ty) {
        Some(array) => array,
        None => gathered(rows, |row| column.read(row, ty)),
    }
}

/// The array, if the column already has the type's representation. Its nulls give any value.
fn copied(column: &Column, rows: Range<usize>, ty: Ty<'_>) -> Option<Converted> {
    Some(match (&column.values, ty.kind) {
        (Values::Int64(numbers), TyKind::Int) => packed(&numbers[rows]),
        (Values::Float64(numbers), TyKind::Float) => packed(&numbers[rows]),
        (Values::Float(number), TyKind::Float) => packed(&Vec::from_iter(rows.map(number))),
        (Values::Bool(bits), TyKind::Bool) => unpacked(bits, rows),
        _ => return None,
    })
}

fn nullable(column: &Column, rows: Range<usize>, ty: Ty<'_>) -> Converted<[Value; 2]> {
    if let Some(values) = copied(column, rows.clone(), ty.required()) {
        let is_valid = match &column.nulls {
            Some(nulls) => unpacked(nulls.inner(), rows),
            None => packed(&vec![true; rows.len()]),
        };
        return Ok([is_valid?, values?]);
    }
    let filler = match ty.required().kind {
        TyKind::Bool => false.into(),
        _ => ty.required().integer(0)?,
    };
    let mut is_valid = Vec::with_capacity(rows.len());
    let values = gathered(rows, |row| {
        let option = column.read(row, ty)?;
        let content = option.as_record().and_then(|it| it.fields().next().map(|it| it.owned()));
        is_valid.push(content.is_some());
        Ok(content.unwrap_or_else(|| filler.clone()))
    })?;
    Ok([packed(&is_valid)?, values])
}

fn dictionary(column: &Column, rows: Range<usize>, ty: Ty<'_>) -> Converted<[Value; 2]> {
    match &column.values {
        Values::Null => deduplicated(column, rows, ty, |_| NULL_KEY, |_, _| true),
        Values::Text(texts) => {
            let key = |row| text_key(texts.locate(row));
            deduplicated(column, rows, ty, key, |a, b| texts.bytes(a) == texts.bytes(b))
        }
        Values::Dictionary(index, _) => {
            deduplicated(column, rows, ty, |row| Key(index(row) as u128, 0), |_, _| true)
        }
        Values::Date(days) => {
            deduplicated(column, rows, ty, |row| Key(days(row) as u128, 0), |_, _| true)
        }
        _ => {
            let codes = packed(&Vec::from_iter(0..rows.len() as i64))?;
            Ok([codes, gathered(rows, |row| column.read(row, ty))?])
        }
    }
}

/// Rows with equal keys share a value, as far as a direct-mapped cache finds them. Where a key
/// holds only the start of its value, `are_equal` compares the two rows.
#[inline(always)]
fn deduplicated(
    column: &Column,
    rows: Range<usize>,
    ty: Ty<'_>,
    key_of: impl Fn(usize) -> Key,
    are_equal: impl Fn(usize, usize) -> bool,
) -> Converted<[Value; 2]> {
    let mut slots = [0_u16; SLOTS];
    let mut distinct: Vec<(Key, usize)> = Vec::new();
    let mut codes = vec![0_i64; rows.len()];
    for (code, row) in codes.iter_mut().zip(rows) {
        let key = if column.is_null(row) { NULL_KEY } else { key_of(row) };
        let slot = &mut slots[key.slot()];
        let is_known = distinct.get(usize::from(*slot)).is_some_and(|&(known, first)| {
            known == key && (key.1 <= KEY_BYTES || key == NULL_KEY || are_equal(first, row))
        });
        if !is_known {
            *slot = u16::try_from(distinct.len()).expect("the loop takes fewer rows at a time");
            distinct.push((key, row));
        }
        *code = (*slot).into();
    }
    Ok([packed(&codes)?, gathered(0..distinct.len(), |code| column.read(distinct[code].1, ty))?])
}

/// Reads 16 bytes whatever the length is and masks them, since a branch on it is often mispredicted.
#[inline(always)]
fn text_key((bytes, len): (&[u8], usize)) -> Key {
    static MASKS: [u128; KEY_BYTES + 1] = {
        let (mut masks, mut len) = ([u128::MAX; KEY_BYTES + 1], 0);
        while len < KEY_BYTES {
            masks[len] = (1 << (8 * len)) - 1;
            len += 1;
        }
        masks
    };
    let start = match bytes.first_chunk() {
        Some(&start) => u128::from_le_bytes(start),
        None => bytes.iter().rfold(0, |start, &byte| start << 8 | u128::from(byte)),
    };
    Key(start & MASKS[len.min(KEY_BYTES)], len)
}

impl Key {
    /// Fibonacci hashing.
    #[inline(always)]
    fn slot(self) -> usize {
        let folded = self.0 as u64 ^ ((self.0 >> 64) as u64).rotate_left(5) ^ self.1 as u64;
        (folded.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOTS.ilog2())) as usize
    }
}

fn gathered(rows: Range<usize>, mut read: impl FnMut(usize) -> Converted) -> Converted {
    let mut array = HEAP.array([])?;
    for row in rows {
        array.push(read(row)?)?;
    }
    Ok(array.into())
}

fn packed<T: Packed>(elements: &[T]) -> Converted {
    Ok(HEAP.packed(elements)?.into())
}

fn unpacked(bits: &BooleanBuffer, rows: Range<usize>) -> Converted {
    static BYTES: [[bool; 8]; 256] = {
        let (mut bytes, mut at) = ([[false; 8]; 256], 0);
        while at < 8 * 256 {
            bytes[at / 8][at % 8] = (at / 8) >> (at % 8) & 1 == 1;
            at += 1;
        }
        bytes
    };
    let (start, end) = (bits.offset() + rows.start, bits.offset() + rows.end);
    let bytes = &bits.values()[start / 8..end.div_ceil(8)];
    let bools = Vec::from_iter(bytes.iter().map(|&byte| BYTES[usize::from(byte)]));
    packed(&bools.as_flattened()[start % 8..][..rows.len()])
}
