//! Values during an evaluation: a kind and a word, with plain reference counts.
//!
//! Values are immutable and so acyclic. An object with a count of one is updated in place, as in
//! "Perceus: Garbage Free Reference Counting with Reuse" (Reinking, Xie, de Moura and Leijen).

#![expect(unsafe_code, reason = "this module tree is the layout of values in memory")]

mod array;
mod buffer;
mod class;
mod closure;
mod compound;
mod dict;
pub(crate) mod expect;
pub mod heap;
pub mod object;
mod record;
mod record_builder;
mod space;
mod template;
mod text;
mod text_builder;

use std::marker::PhantomData;
use std::mem::{self, ManuallyDrop};
use std::ops::Deref;

pub use array::{Array, Packed};
pub use class::{Class, ClassId, Family, LayoutWord};
pub(crate) use class::{DECIMAL_TYPE, TIME_TYPE};
pub use closure::{Definition, FunctionKey, LoopKind, Names};
pub(crate) use dict::Columns;
pub use dict::{DICT_TYPE, Dict};
pub use record::Record;
pub use record_builder::RecordBuilder;
use serde::{Deserialize, Serialize};
pub(crate) use template::Template;
pub use text::Text;
pub(crate) use text::{MAX_SHORT_TEXT, same_bytes};
pub(crate) use text_builder::{TextBuilder, digit_count};

use self::object::{HOLE, header_at};

#[repr(C)]
pub struct Value {
    kind: Kind,
    bits: u64,
    thread_bound: PhantomData<*mut ()>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[repr(u8)]
pub enum Kind {
    Null,
    Bool,
    Int,
    /// An integer that encodes, and converts to a float, as unsigned.
    UInt,
    Float,
    Text,
    Bytes,
    Array,
    Map,
    Entity,
    Closure,
    Error,
}

impl Kind {
    pub const ALL: [Self; 12] = {
        use Kind::*;
        [Null, Bool, Int, UInt, Float, Text, Bytes, Array, Map, Entity, Closure, Error]
    };

    #[inline]
    pub const fn is_counted(self) -> bool {
        self as u8 >= Self::Text as u8
    }

    #[inline]
    pub const fn is_record(self) -> bool {
        self as u8 >= Self::Map as u8
    }

    /// The kind as a message names it.
    pub const fn described(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool => "a boolean",
            Self::Int | Self::UInt => "an integer",
            Self::Float => "a float",
            Self::Text => "a text",
            Self::Bytes => "a byte string",
            Self::Array => "an array",
            Self::Map => "a map",
            Self::Entity => "an entity",
            Self::Closure => "a closure",
            Self::Error => "an error",
        }
    }
}

impl Value {
    pub const NULL: Self = Self::new(Kind::Null, 0);

    #[inline]
    const fn new(kind: Kind, bits: u64) -> Self {
        Self { kind, bits, thread_bound: PhantomData }
    }

    #[inline]
    pub fn unsigned(value: u64) -> Self {
        Self::new(Kind::UInt, value)
    }

    /// The value with these bits, of a kind that is not counted. Any other kind gives null.
    #[inline]
    pub fn scalar(kind: Kind, bits: u64) -> Self {
        match kind {
            Kind::Bool => (bits != 0).into(),
            Kind::Int => bits.cast_signed().into(),
            Kind::UInt => Self::unsigned(bits),
            Kind::Float => f64::from_bits(bits).into(),
            _ => Self::NULL,
        }
    }

    /// # Safety
    /// `bits` is a payload of that kind; if it is a reference, the value takes over one count.
    #[inline]
    pub unsafe fn from_raw(kind: Kind, bits: u64) -> Self {
        Self::new(kind, bits)
    }

    /// The payload, with the count that this value held.
    #[inline]
    pub fn into_bits(self) -> u64 {
        ManuallyDrop::new(self).bits
    }

    #[inline]
    pub fn kind(&self) -> Kind {
        self.kind
    }

    #[inline]
    pub fn bits(&self) -> u64 {
        self.bits
    }

    #[inline]
    pub fn as_bool(&self) -> Option<bool> {
        (self.kind == Kind::Bool).then_some(self.bits != 0)
    }

    /// The bit pattern of an integer of either kind.
    #[inline]
    pub fn as_int(&self) -> Option<i64> {
        matches!(self.kind, Kind::Int | Kind::UInt).then_some(self.bits as i64)
    }

    #[inline]
    pub fn as_float(&self) -> Option<f64> {
        (self.kind == Kind::Float).then(|| f64::from_bits(self.bits))
    }

    /// Any number as a float, rounded if it must be.
    #[inline]
    pub fn to_float(&self) -> Option<f64> {
        match self.kind {
            Kind::Int => Some(self.bits as i64 as f64),
            Kind::UInt => Some(self.bits as f64),
            _ => self.as_float(),
        }
    }

    /// Moves the value out, leaving null.
    #[inline]
    pub fn take(&mut self) -> Self {
        mem::take(self)
    }

    /// An array's element or a record's field.
    ///
    /// # Panics
    /// If there is none at that position.
    #[inline]
    pub fn part(&self, position: usize) -> Borrowed<'_> {
        match self.as_array() {
            Some(array) => array.at(position),
            None => self.as_record().expect("only arrays and records have parts").at(position),
        }
    }

    /// As [`Value::part`], for a slot that nothing will read again: moved out if this is unique.
    #[inline]
    pub fn take_part(&mut self, position: usize) -> Self {
        let (part, whole) = match self.take().into_array().map_err(Self::into_record) {
            Ok(mut array) => (array.take(position), array.into()),
            Err(Ok(mut record)) => (record.take(position), record.into()),
            Err(Err(_)) => panic!("only arrays and records have parts"),
        };
        *self = whole;
        part
    }

    /// Whether more than one reference leads here, so that a walk may come by twice.
    #[inline]
    pub fn is_shared(&self) -> bool {
        // SAFETY: an object is alive while a value refers to it.
        self.is_object() && unsafe { (*header_at(self.bits)).count > 1 }
    }

    /// Keeps the object for as long as its heap, whatever is done to its count.
    pub(crate) fn make_immortal(&self) {
        if self.is_object() {
            // SAFETY: an object is alive while a value refers to it.
            unsafe { (*header_at(self.bits)).count = object::IMMORTAL };
        }
    }

    /// Whether the payload is the address of something counted.
    #[inline]
    pub fn is_object(&self) -> bool {
        self.kind.is_counted() && self.bits & HOLE == 0
    }
}

impl Default for Value {
    #[inline]
    fn default() -> Self {
        Self::NULL
    }
}

impl From<()> for Value {
    #[inline]
    fn from((): ()) -> Self {
        Self::NULL
    }
}

impl From<bool> for Value {
    #[inline]
    fn from(value: bool) -> Self {
        Self::new(Kind::Bool, value.into())
    }
}

impl From<i64> for Value {
    #[inline]
    fn from(value: i64) -> Self {
        Self::new(Kind::Int, value as u64)
    }
}

impl From<usize> for Value {
    #[inline]
    fn from(count: usize) -> Self {
        Self::new(Kind::Int, count as u64)
    }
}

impl From<f64> for Value {
    #[inline]
    fn from(value: f64) -> Self {
        Self::new(Kind::Float, value.to_bits())
    }
}

impl Clone for Value {
    #[inline]
    fn clone(&self) -> Self {
        if self.is_object() {
            // SAFETY: an object is alive while a value refers to it.
            unsafe { (*header_at(self.bits)).count += 1 };
        }
        Self::new(self.kind, self.bits)
    }
}

impl Drop for Value {
    #[inline]
    fn drop(&mut self) {
        if self.is_object() {
            // SAFETY: this value holds one count, and the object is freed only with the last.
            unsafe {
                let header = header_at(self.bits);
                (*header).count -= 1;
                if (*header).count == 0 {
                    object::free(self.bits);
                }
            }
        }
    }
}

/// A value that its parent keeps alive, read without touching a count.
pub struct Borrowed<'a>(ManuallyDrop<Value>, PhantomData<&'a Value>);

impl Borrowed<'_> {
    /// A slot whose reference was moved out reads as null, so no hole is ever followed.
    ///
    /// # Safety
    /// `bits` is a payload of that kind or a hole, and stays alive for the chosen lifetime.
    #[inline]
    pub unsafe fn from_raw(kind: Kind, bits: u64) -> Self {
        let is_hole = kind >= Kind::Array && bits == HOLE;
        let value = if is_hole { Value::NULL } else { Value::new(kind, bits) };
        Self(ManuallyDrop::new(value), PhantomData)
    }

    #[inline]
    pub fn owned(&self) -> Value {
        Value::clone(self)
    }
}

impl Deref for Borrowed<'_> {
    type Target = Value;

    #[inline]
    fn deref(&self) -> &Value {
        &self.0
    }
}

/// Declares a view of the values of some kinds, with its checked conversions.
macro_rules! view {
    ($(#[$doc:meta])* $name:ident, $borrow:ident, $convert:ident, $accepts:expr) => {
        $(#[$doc])*
        #[derive(Clone)]
        #[repr(transparent)]
        pub struct $name(Value);

        impl Value {
            #[inline]
            pub fn $borrow(&self) -> Option<&$name> {
                // SAFETY: the view is a transparent wrapper, and the kind is one that it accepts.
                $accepts(self.kind).then(|| unsafe { &*std::ptr::from_ref(self).cast::<$name>() })
            }

            #[inline]
            pub fn $convert(self) -> std::result::Result<$name, Value> {
                if $accepts(self.kind) { Ok($name(self)) } else { Err(self) }
            }
        }

        impl From<$name> for Value {
            #[inline]
            fn from(view: $name) -> Self {
                view.0
            }
        }

        impl AsRef<Value> for $name {
            #[inline]
            fn as_ref(&self) -> &Value {
                &self.0
            }
        }
    };
}
use view;

#[cfg(test)]
pub(crate) fn in_scratch_heap(test: impl FnOnce()) {
    let mut statics = heap::Statics::default();
    // SAFETY: a test makes and drops its values inside `test`.
    let _entered = unsafe { statics.enter() };
    test();
}
