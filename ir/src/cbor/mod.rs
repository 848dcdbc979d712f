//! Canonical CBOR: shortest numbers, definite lengths, keys by encoded length and then bytewise,
//! one NaN, no tags.
//!
//! `cbor-core` picks and checks the width of floats. Its own profile differs from ours in key
//! order, NaN payloads and tags.

mod decoder;

use cbor_core::{Float, Value};

pub(crate) use self::decoder::Decoder;
use crate::Data;

/// How deeply arrays and maps may nest in one entity's data.
pub const MAX_DATA_DEPTH: usize = 512;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("the data ends too early")]
    Truncated,
    #[error("the data is not well-formed CBOR")]
    Malformed,
    #[error("the data is not canonical CBOR")]
    NotCanonical,
    #[error("the data nests more than {MAX_DATA_DEPTH} levels deep")]
    TooDeep,
    #[error("the data holds {0}, which entities do not allow")]
    Unsupported(&'static str),
    #[error("the data is not an entity: a map of `type` and `data`")]
    NotAnEntity,
    #[error("the data needs more memory than it may take")]
    NoRoom,
}

impl Data {
    pub fn encode(&self) -> Vec<u8> {
        let mut encoder = Encoder::default();
        encoder.data(self);
        encoder.bytes
    }

    /// Reads canonical CBOR, and refuses anything else.
    pub fn decode(bytes: &[u8]) -> Result<Data, DecodeError> {
        decode(bytes, MAX_DATA_DEPTH)
    }

    /// As [`Data::decode`], for data that may take at most `room` bytes of memory.
    pub fn decode_within(bytes: &[u8], room: usize) -> Result<Data, DecodeError> {
        decode_whole(Decoder::new(bytes, room), MAX_DATA_DEPTH)
    }
}

pub(crate) fn decode(bytes: &[u8], depth: usize) -> Result<Data, DecodeError> {
    decode_whole(Decoder::new(bytes, usize::MAX), depth)
}

fn decode_whole(mut decoder: Decoder, depth: usize) -> Result<Data, DecodeError> {
    let data = decoder.data(depth)?;
    if decoder.rest.is_empty() { Ok(data) } else { Err(DecodeError::Malformed) }
}

/// Writes items straight into a buffer, with no tree in between: a large program has a million
/// nodes. The caller gives a map's keys in canonical order.
#[derive(Default)]
pub(crate) struct Encoder {
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Major {
    Unsigned,
    Negative,
    Bytes,
    Text,
    Array,
    Map,
}

impl Major {
    /// `None` for a tag, a simple value or a float.
    fn of(first_byte: u8) -> Option<Major> {
        let all = [Self::Unsigned, Self::Negative, Self::Bytes, Self::Text, Self::Array, Self::Map];
        all.get(usize::from(first_byte >> 5)).copied()
    }
}

impl Encoder {
    const NAN: [u8; 3] = [0xf9, 0x7e, 0x00];

    pub fn data(&mut self, data: &Data) {
        match data {
            Data::Null => self.scalar(Value::null()),
            Data::Bool(truth) => self.scalar(Value::from(*truth)),
            Data::Int(number @ 0..) => self.head(Major::Unsigned, *number as u64),
            Data::Int(number) => self.head(Major::Negative, !*number as u64),
            Data::UInt(number) => self.head(Major::Unsigned, *number),
            Data::Float(number) if number.is_nan() => self.bytes.extend(Self::NAN),
            Data::Float(number) => self.scalar(Value::Float(Float::from_f64(*number))),
            Data::Text(text) => self.text(text),
            Data::Bytes(bytes) => self.byte_string(bytes),
            Data::Array(elements) => {
                self.array(elements.len());
                elements.iter().for_each(|element| self.data(element));
            }
            Data::Map(entries) => {
                self.map(entries.len());
                for (key, value) in entries {
                    self.data(key);
                    self.data(value);
                }
            }
        }
    }

    pub fn text(&mut self, text: &str) {
        self.head(Major::Text, text.len() as u64);
        self.bytes.extend_from_slice(text.as_bytes());
    }

    pub fn byte_string(&mut self, bytes: &[u8]) {
        self.head(Major::Bytes, bytes.len() as u64);
        self.bytes.extend_from_slice(bytes);
    }

    pub fn array(&mut self, length: usize) {
        self.head(Major::Array, length as u64);
    }

    pub fn map(&mut self, length: usize) {
        self.head(Major::Map, length as u64);
    }

    fn scalar(&mut self, value: Value) {
        value.write_to(&mut self.bytes).expect("writing to a vector cannot fail");
    }

    fn head(&mut self, major: Major, argument: u64) {
        let (info, width) = match argument {
            0..24 => (argument as u8, 0),
            24..=0xff => (24, 1),
            0x100..=0xffff => (25, 2),
            0x1_0000..=0xffff_ffff => (26, 4),
            _ => (27, 8),
        };
        self.bytes.push((major as u8) << 5 | info);
        self.bytes.extend_from_slice(&argument.to_be_bytes()[8 - width..]);
    }
}
