//! Reads canonical CBOR straight into [`Data`], and counts the memory before it takes it.
//!
//! A byte of input may become 32 bytes of data, and several hundred in a general CBOR tree, so a
//! limit on the input's size is no limit on memory.

use cbor_core::Value;

use super::{DecodeError, Encoder, Major};
use crate::Data;

/// About what the allocator adds to a block.
const BLOCK_BYTES: usize = 24;

pub(crate) struct Decoder<'a> {
    pub rest: &'a [u8],
    /// How many more bytes of memory the data may take.
    pub room: usize,
    /// Each item takes a byte at least, so all lengths together can claim no more than this.
    items: usize,
}

type Result<T> = std::result::Result<T, DecodeError>;

impl<'a> Decoder<'a> {
    pub fn new(bytes: &'a [u8], room: usize) -> Self {
        Self { rest: bytes, room, items: bytes.len() }
    }

    /// The next item, in which arrays and maps may nest `depth` levels deep.
    pub fn data(&mut self, depth: usize) -> Result<Data> {
        // Checking the stack costs time, so only one level in 32 does, and none of the first few.
        if depth % 32 == 16 { ribo_stack::recurse(|| self.item(depth)) } else { self.item(depth) }
    }

    fn item(&mut self, depth: usize) -> Result<Data> {
        let Some(major) = Major::of(*self.rest.first().ok_or(DecodeError::Truncated)?) else {
            return self.scalar();
        };
        let argument = self.head(major)?;
        let inner = depth.checked_sub(1).ok_or(DecodeError::TooDeep);
        Ok(match major {
            Major::Unsigned => argument.into(),
            Major::Negative => Data::Int(
                !i64::try_from(argument)
                    .map_err(|_| DecodeError::Unsupported("an integer below -2^63"))?,
            ),
            Major::Bytes => Data::Bytes(self.string(argument)?),
            Major::Text => Data::Text(
                String::from_utf8(self.string(argument)?).map_err(|_| DecodeError::Malformed)?,
            ),
            Major::Array => Data::Array(self.elements(argument, inner?)?),
            Major::Map => Data::Map(self.entries(argument, inner?)?),
        })
    }

    /// The number in the head of an item of this type.
    pub fn head(&mut self, major: Major) -> Result<u64> {
        let first = self.take(1)?[0];
        let (width, least) = match first & 0x1f {
            _ if Major::of(first) != Some(major) => return Err(DecodeError::Malformed),
            small @ 0..24 => return Ok(small.into()),
            24 => (1, 24),
            25 => (2, 1 << 8),
            26 => (4, 1 << 16),
            27 => (8, 1 << 32),
            31 => return Err(DecodeError::NotCanonical),
            _ => return Err(DecodeError::Malformed),
        };
        let argument = self.take(width)?.iter().fold(0, |high, &low| high << 8 | u64::from(low));
        if argument < least { Err(DecodeError::NotCanonical) } else { Ok(argument) }
    }

    pub fn charge(&mut self, bytes: usize) -> Result<()> {
        self.room = self.room.checked_sub(bytes).ok_or(DecodeError::NoRoom)?;
        Ok(())
    }

    fn elements(&mut self, count: u64, depth: usize) -> Result<Vec<Data>> {
        let mut elements = Vec::with_capacity(self.claim(count)?);
        for _ in 0..count {
            elements.push(self.data(depth)?);
        }
        Ok(elements)
    }

    fn entries(&mut self, count: u64, depth: usize) -> Result<Vec<(Data, Data)>> {
        let mut entries = Vec::with_capacity(self.claim(count.saturating_mul(2))? / 2);
        let mut previous: &[u8] = &[];
        for _ in 0..count {
            let start = self.rest;
            let key = self.data(depth)?;
            let encoded = &start[..start.len() - self.rest.len()];
            if (encoded.len(), encoded) <= (previous.len(), previous) {
                return Err(DecodeError::NotCanonical);
            }
            previous = encoded;
            entries.push((key, self.data(depth)?));
        }
        Ok(entries)
    }

    fn claim(&mut self, items: u64) -> Result<usize> {
        let items = usize::try_from(items).unwrap_or(usize::MAX);
        self.items = self.items.checked_sub(items).ok_or(DecodeError::Truncated)?;
        self.charge(BLOCK_BYTES + items * size_of::<Data>()).map(|()| items)
    }

    fn string(&mut self, length: u64) -> Result<Vec<u8>> {
        let bytes = self.take(usize::try_from(length).unwrap_or(usize::MAX))?;
        self.charge(BLOCK_BYTES + bytes.len()).map(|()| bytes.to_vec())
    }

    /// What starts with neither a number nor a length.
    fn scalar(&mut self) -> Result<Data> {
        let data = match self.rest[0] {
            0xf4 => Data::Bool(false),
            0xf5 => Data::Bool(true),
            0xf6 => Data::Null,
            first @ 0xf9..=0xfb => return self.float(1 + (2 << (first - 0xf9))),
            0xc0..0xe0 => return Err(DecodeError::Unsupported("a CBOR tag")),
            0xfc.. => return Err(DecodeError::Malformed),
            _ => return Err(DecodeError::Unsupported("a CBOR simple value")),
        };
        self.take(1).map(|_| data)
    }

    /// The library refuses a float that is wider than it need be, but allows any NaN.
    fn float(&mut self, length: usize) -> Result<Data> {
        let bytes = self.take(length)?;
        match Value::decode(bytes) {
            Ok(Value::Float(float)) if !float.to_f64().is_nan() || bytes == Encoder::NAN => {
                Ok(Data::Float(float.to_f64()))
            }
            _ => Err(DecodeError::NotCanonical),
        }
    }

    fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..length).ok_or(DecodeError::Truncated)
    }
}
