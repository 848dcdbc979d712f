//! Hands a view to a serde serializer, for every writer that needs one.

use std::cell::Cell;
use std::io::{self, Write};

use ribo_runtime::Fault;
use ribo_runtime::convert::fits_json;
use ribo_runtime::limits::{self, Reservation};
use ribo_stack::recurse;
use serde::ser::{self, Serialize, SerializeMap, Serializer};
use serde_json::value::RawValue;

use crate::Error;
use crate::view::{Decimals, Name, Shown, View};

pub(crate) fn write_json(view: View<'_>, out: &mut impl Write) -> Result<(), Error> {
    serialize(view, |view| Ok(serde_json::to_writer(out, view)?))
}

/// A fault, such as a timeout, is kept apart from the errors of the output.
pub(crate) fn serialize(
    view: View<'_>,
    write: impl FnOnce(&View<'_>) -> io::Result<()>,
) -> Result<(), Error> {
    let fault = Cell::new(None);
    let written = write(&view.reporting_to(&fault));
    written.map_err(|error| match fault.take() {
        Some(fault) => fault.into(),
        None => error.downcast::<Fault>().map_or_else(Error::Output, Error::from),
    })
}

impl Serialize for View<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let fail = |fault: Fault| {
            let error = ser::Error::custom(&fault);
            self.fault.inspect(|kept| kept.set(Some(fault)));
            error
        };
        if let Some(fields) = self.declared_fields() {
            limits::work(64).map_err(fail)?;
            return recurse(|| serializer.collect_map(fields));
        }
        match self.show().map_err(fail)? {
            Shown::Null => serializer.serialize_unit(),
            Shown::Bool(value) => serializer.serialize_bool(value),
            Shown::Int(number) => serializer.serialize_i64(number),
            Shown::UInt(number) => serializer.serialize_u64(number),
            Shown::Float(number) => {
                serializer.serialize_f64(if number.is_nan() { f64::NAN } else { number })
            }
            Shown::Decimal(digits) => match self.decimals {
                Decimals::Exact => {
                    RawValue::from_string(digits).map_err(ser::Error::custom)?.serialize(serializer)
                }
                Decimals::Either if fits_json(&digits) => match digits.parse() {
                    Ok(whole) => serializer.serialize_i128(whole),
                    Err(_) => serializer.serialize_f64(digits.parse().map_err(ser::Error::custom)?),
                },
                Decimals::Text | Decimals::Either => serializer.serialize_str(&digits),
            },
            Shown::String(value) => match (value.as_text(), value.as_bytes().unwrap_or_default()) {
                (Some(text), _) => serializer.serialize_str(text),
                (None, bytes) if serializer.is_human_readable() => {
                    serializer.serialize_str(&hex::encode(bytes))
                }
                (None, bytes) => serializer.serialize_bytes(bytes),
            },
            Shown::List(elements) => recurse(|| serializer.collect_seq(elements)),
            Shown::Pairs(pairs) => recurse(|| serializer.collect_seq(pairs)),
            Shown::Object(entries) => recurse(|| serializer.collect_map(entries)),
            Shown::Variant { name, payload, .. } if payload.is_empty() => {
                name.serialize(serializer)
            }
            Shown::Variant { name, payload, .. } => recurse(|| {
                let mut map = serializer.serialize_map(Some(1))?;
                map.serialize_entry(&name, &payload)?;
                map.end()
            }),
        }
    }
}

impl Serialize for Name<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}

/// Gathers the many small pieces of an output, since each write to it is a call.
pub(crate) struct Batched<'a> {
    buffer: &'a mut Vec<u8>,
    out: &'a mut dyn Write,
}

impl Batched<'_> {
    const CAPACITY: usize = 1 << 13;

    /// All that `write` writes has reached `out` when this returns.
    #[inline]
    pub fn writing(
        buffer: &mut Vec<u8>,
        out: &mut dyn Write,
        write: impl FnOnce(&mut Batched<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut batched = Batched { buffer, out };
        write(&mut batched).and(batched.flush().map_err(Error::Output))
    }

    #[inline(always)]
    pub fn put(&mut self, text: &str) -> Result<(), Error> {
        self.write_all(text.as_bytes()).map_err(Error::Output)
    }

    #[inline(never)]
    fn write_through(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.flush()?;
        self.buffer.reserve(Self::CAPACITY);
        self.out.write_all(bytes)
    }
}

impl Write for Batched<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline(always)]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        if bytes.len() > self.buffer.capacity() - self.buffer.len() {
            return self.write_through(bytes);
        }
        self.buffer.extend_from_slice(bytes);
        Ok(())
    }

    /// It only hands on what it has.
    fn flush(&mut self) -> io::Result<()> {
        let written = self.out.write_all(self.buffer);
        self.buffer.clear();
        written
    }
}

/// Holds a value's JSON, of which all but the start counts against the memory limit.
#[derive(Default)]
pub(crate) struct Buffer {
    pub bytes: Vec<u8>,
    reservation: Reservation,
}

impl Write for Buffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.bytes.len() + bytes.len() > 1 << 20 {
            self.reservation.grow(bytes.len()).map_err(io::Error::other)?;
        }
        self.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
