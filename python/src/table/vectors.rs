//! Turns some rows of a column into the arrays that the native loop indexes.

use std::ops::Range;

use arrow_buffer::{ArrowNativeType, BooleanBuffer};
use ribo_runtime::convert::{Converted, Ty, TyKind};
use ribo_runtime::value::{Packed, Value};

use super::column::{Column, Texts, Values, between};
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
const SLOTS: usize = 256;

/// What tells a row's value from others: up to 16 bytes of it, and its length.
#[derive(Clone, Copy)]
struct Key([u64; 2], usize);

// No text has these, since its key is zero after its length.
const NULL_KEY: Key = Key([0, 1], 0);
const NO_KEY: Key = Key([0, 2], 0);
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
    let mut coder = Coder { column, rows: rows.clone(), firsts: Vec::new() };
    let number = |number| Key([number, 0], 0);
    let codes = match &column.values {
        Values::Null => coder.codes(rows.map(|_| NULL_KEY)),
        Values::Text(Texts::Offsets32(offsets, bytes)) => {
            coder.codes(text_keys(offsets, bytes, rows))
        }
        Values::Text(Texts::Offsets64(offsets, bytes)) => {
            coder.codes(text_keys(offsets, bytes, rows))
        }
        // The view of a null may point anywhere.
        Values::Text(texts) => coder.look_up(rows.map(|row| match column.is_null(row) {
            true => NULL_KEY,
            false => text_key(texts.locate(row)),
        })),
        Values::Dictionary(index, _) => coder.codes(rows.map(|row| number(index(row) as u64))),
        Values::Date(days) => coder.codes(rows.map(|row| number(days(row) as u64))),
        _ => {
            coder.firsts.extend(rows.clone());
            Vec::from_iter(0..rows.len() as i64)
        }
    };
    Ok([packed(&codes)?, gathered(coder.firsts, |row| column.read(row, ty))?])
}

/// Gives rows with equal values one code, as far as a direct-mapped cache finds them.
struct Coder<'a> {
    column: &'a Column,
    rows: Range<usize>,
    /// For each code, the first row that has it.
    firsts: Vec<usize>,
}

impl Coder<'_> {
    #[inline(always)]
    fn codes(&mut self, keys: impl Iterator<Item = Key>) -> Vec<i64> {
        let Some(nulls) = &self.column.nulls else { return self.look_up(keys) };
        let keys = keys.zip(self.rows.clone());
        self.look_up(keys.map(|(key, row)| if nulls.is_null(row) { NULL_KEY } else { key }))
    }

    #[inline(never)]
    fn look_up(&mut self, keys: impl Iterator<Item = Key>) -> Vec<i64> {
        let mut cache = [(NO_KEY, 0); SLOTS];
        let mut codes = vec![0; self.rows.len()];
        for (position, (code, key)) in codes.iter_mut().zip(keys).enumerate() {
            let (known, its_code) = &mut cache[key.slot()];
            if !known.is(key) || key.1 > KEY_BYTES && !self.are_equal(*its_code, position) {
                (*known, *its_code) = (key, self.new_code(position));
            }
            *code = *its_code;
        }
        codes
    }

    /// For texts whose keys hold only their starts.
    #[cold]
    #[inline(never)]
    fn are_equal(&self, code: i64, position: usize) -> bool {
        let Values::Text(texts) = &self.column.values else { return true };
        texts.bytes(self.firsts[code as usize]) == texts.bytes(self.rows.start + position)
    }

    #[cold]
    #[inline(never)]
    fn new_code(&mut self, position: usize) -> i64 {
        self.firsts.push(self.rows.start + position);
        self.firsts.len() as i64 - 1
    }
}

#[inline(always)]
fn text_keys<O: ArrowNativeType>(
    offsets: &[O],
    bytes: &[u8],
    rows: Range<usize>,
) -> impl Iterator<Item = Key> {
    offsets[rows.start..=rows.end].windows(2).map(move |pair| text_key(between(pair, bytes)))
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
    #[cold]
    #[inline(never)]
    fn at_the_end(bytes: &[u8]) -> u128 {
        bytes.iter().rfold(0, |start, &byte| start << 8 | u128::from(byte))
    }
    let start = match bytes.first_chunk() {
        Some(&start) => u128::from_le_bytes(start),
        None => at_the_end(bytes),
    };
    let masked = start & MASKS[len.min(KEY_BYTES)];
    Key([masked as u64, (masked >> 64) as u64], len)
}

impl Key {
    #[inline(always)]
    fn is(self, other: Self) -> bool {
        (self.0[0] ^ other.0[0]) | (self.0[1] ^ other.0[1]) | (self.1 ^ other.1) as u64 == 0
    }

    /// Fibonacci hashing.
    #[inline(always)]
    fn slot(self) -> usize {
        let folded = self.0[0].wrapping_add(self.0[1]).wrapping_add(self.1 as u64);
        (folded.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOTS.ilog2())) as usize
    }
}

fn gathered(
    rows: impl IntoIterator<Item = usize>,
    mut read: impl FnMut(usize) -> Converted,
) -> Converted {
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
