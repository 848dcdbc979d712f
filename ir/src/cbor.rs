//! Canonical CBOR: shortest numbers, definite lengths, keys by encoded length and then bytewise,
//! one NaN, no tags.
//!
//! `cbor-core` parses, and picks the width of floats. Its own profile differs from ours in key
//! order, NaN payloads and tags, so input is canonical exactly when it encodes back to itself.

use std::io::Read;

use cbor_core::{DecodeOptions, Float, IoError, SimpleValue, Strictness, Value};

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
}

pub(crate) fn decode(bytes: &[u8], depth: usize) -> Result<Data, DecodeError> {
    let data = parse(bytes, depth)?;
    let mut encoder = Encoder { bytes: Vec::with_capacity(bytes.len()) };
    encoder.data(&data);
    if encoder.bytes == bytes { Ok(data) } else { Err(DecodeError::NotCanonical) }
}

/// Decodes one item, leaving it to the caller to know or check that it is canonical.
pub(crate) fn parse(bytes: &[u8], depth: usize) -> Result<Data, DecodeError> {
    convert(options(bytes, depth).decode(bytes).map_err(explain)?)
}

/// Like [`parse`], for an item at the front of `rest`.
pub(crate) fn take(rest: &mut &[u8], depth: usize) -> Result<Data, DecodeError> {
    convert(options(rest, depth).read_from(rest).map_err(|error| match error {
        IoError::Data(error) => explain(error),
        IoError::Io(_) => DecodeError::Truncated,
    })?)
}

/// Reads only the head of the map at the front of `rest`.
pub(crate) fn take_map_length(rest: &mut &[u8]) -> Result<u64, DecodeError> {
    let (first, mut after) = rest.split_first().ok_or(DecodeError::Truncated)?;
    // But for its major type, a head is the unsigned integer that it counts.
    let as_unsigned = [first ^ (Major::Map as u8) << 5];
    let head = DecodeOptions::new().recursion_limit(0).length_limit(0);
    let length = head.read_from(as_unsigned.chain(&mut after));
    *rest = after;
    match length {
        Ok(Value::Unsigned(length)) => Ok(length),
        Err(IoError::Data(cbor_core::Error::UnexpectedEof)) => Err(DecodeError::Truncated),
        _ => Err(DecodeError::Malformed),
    }
}

fn options(bytes: &[u8], depth: usize) -> DecodeOptions {
    DecodeOptions::new()
        .strictness(Strictness { allow_unsorted_map_keys: true, ..Strictness::STRICT })
        .recursion_limit(depth as u16)
        // A length that the input claims reserves no more memory than the input has bytes.
        .oom_mitigation(bytes.len())
}

fn explain(error: cbor_core::Error) -> DecodeError {
    match error {
        cbor_core::Error::UnexpectedEof => DecodeError::Truncated,
        cbor_core::Error::NonDeterministic => DecodeError::NotCanonical,
        cbor_core::Error::NestingTooDeep => DecodeError::TooDeep,
        _ => DecodeError::Malformed,
    }
}

fn convert(value: Value) -> Result<Data, DecodeError> {
    Ok(match value {
        Value::SimpleValue(SimpleValue::NULL) => Data::Null,
        Value::SimpleValue(SimpleValue::TRUE) => Data::Bool(true),
        Value::SimpleValue(SimpleValue::FALSE) => Data::Bool(false),
        Value::SimpleValue(_) => return Err(DecodeError::Unsupported("a CBOR simple value")),
        Value::Tag(..) => return Err(DecodeError::Unsupported("a CBOR tag")),
        Value::Unsigned(number) => number.into(),
        Value::Negative(complement) => match i64::try_from(complement) {
            Ok(complement) => Data::Int(!complement),
            Err(_) => return Err(DecodeError::Unsupported("an integer below -2^63")),
        },
        Value::Float(number) => Data::Float(number.to_f64()),
        Value::ByteString(bytes) => Data::Bytes(bytes.into_owned()),
        Value::TextString(text) => Data::Text(text.into_owned()),
        Value::Array(elements) => {
            Data::Array(elements.into_iter().map(convert).collect::<Result<_, _>>()?)
        }
        Value::Map(map) => {
            let mut entries = Vec::with_capacity(map.len());
            for (key, value) in map {
                entries.push((convert(key)?, convert(value)?));
            }
            Data::map(entries)
        }
    })
}

/// Writes items straight into a buffer, with no tree in between: a large program has a million
/// nodes. The caller gives a map's keys in canonical order.
#[derive(Default)]
pub(crate) struct Encoder {
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy)]
enum Major {
    Unsigned,
    Negative,
    Bytes,
    Text,
    Array,
    Map,
}

impl Encoder {
    pub fn data(&mut self, data: &Data) {
        match data {
            Data::Null => self.scalar(Value::null()),
            Data::Bool(truth) => self.scalar(Value::from(*truth)),
            Data::Int(number @ 0..) => self.head(Major::Unsigned, *number as u64),
            Data::Int(number) => self.head(Major::Negative, !*number as u64),
            Data::UInt(number) => self.head(Major::Unsigned, *number),
            Data::Float(number) if number.is_nan() => self.bytes.extend([0xf9, 0x7e, 0x00]),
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
