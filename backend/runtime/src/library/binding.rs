//! How each type of a signature becomes the Rust type that a body works on, and back.

use std::convert::Infallible;

use ribo_library::Type;
use ribo_library::types::{self as declared, Declared, Owned};

use crate::fault::Result;
use crate::value::expect::{self, mismatch};
use crate::value::{Array, Dict, Kind, Text, Value};

pub(super) trait Argument: Declared {
    type Rust<'a>;
    type Payload: Payload;

    /// Checks the value's kind. It takes the value only for an [`Owned`] parameter.
    fn read(value: &mut Value) -> Result<Self::Rust<'_>>;
}

pub(super) trait Reply {
    type Rust;
    type Payload: Payload;

    fn into_value(result: Self::Rust) -> Result<Value>;
}

/// How native code passes a payload: in a float register, or as a word.
pub(super) trait Payload {
    fn to_word(self) -> u64;
    fn from_word(word: u64) -> Self;
}

/// The kind of every value of this type, if they have but one. A `UInt` travels as an `Int`.
pub const fn kind_of(ty: Type) -> Option<Kind> {
    Some(match ty {
        Type::Unit => Kind::Null,
        Type::Bool => Kind::Bool,
        Type::Int | Type::UInt => Kind::Int,
        Type::Float => Kind::Float,
        Type::Text => Kind::Text,
        Type::Array(_) | Type::Option(_) => Kind::Array,
        Type::Dict(..) => Kind::Entity,
        Type::Never | Type::Any | Type::Parameter(_) => return None,
    })
}

/// The kinds of up to eight arguments, a byte each, from the lowest on.
pub fn packed_kinds(kinds: impl DoubleEndedIterator<Item = Kind>) -> u64 {
    kinds.rev().fold(0, |packed, kind| packed << 8 | kind as u64)
}

/// `passed` is the kind that came with the payload, which is needed only if the type does not tell.
///
/// # Safety
/// As for [`Value::from_raw`].
#[expect(unsafe_code, reason = "native code passes payloads without their types")]
#[inline(always)]
pub(super) unsafe fn from_payload<Ty: Declared + ?Sized>(bits: u64, passed: Option<u8>) -> Value {
    let passed =
        || Kind::ALL[usize::from(passed.expect("an operation has at most eight parameters"))];
    // SAFETY: the caller's promise.
    unsafe { Value::from_raw(const { kind_of(Ty::TYPE) }.unwrap_or_else(passed), bits) }
}

macro_rules! arguments {
    ($($(for<$($generic:ident),*>)? ($ty:ty) as $rust:ty, $payload:ty = |$value:ident| $read:expr;)*) => {$(
        impl$(<$($generic: Declared),*>)? Argument for $ty {
            type Rust<'a> = $rust;
            type Payload = $payload;

            #[inline(always)]
            fn read($value: &mut Value) -> Result<Self::Rust<'_>> {
                $read
            }
        }
    )*};
}

arguments! {
    (declared::Int) as i64, u64 = |value| expect::integer(value);
    (declared::UInt) as u64, u64 = |value| expect::integer(value).map(i64::cast_unsigned);
    (declared::Float) as f64, f64 = |value| expect::number(value);
    (declared::Text) as &'a Text, u64 = |value| value.as_text().ok_or_else(|| mismatch("a text", value));
    for<E> ([E]) as &'a Array, u64 = |value| expect::array(value);
    for<K, V> (declared::Dict<K, V>) as Dict, u64 = |value| Dict::try_from(value.clone());
    (declared::Any) as &'a Value, u64 = |value| Ok(value);
    (declared::K) as &'a Value, u64 = |value| Ok(value);
    (Owned<declared::Text>) as Text, u64 =
        |value| value.take().into_text().map_err(|found| mismatch("a text", &found));
    for<E> (Owned<[E]>) as Array, u64 = |value| expect::owned_array(value.take());
    for<K, V> (Owned<declared::Dict<K, V>>) as Dict, u64 = |value| Dict::try_from(value.take());
    (Owned<declared::K>) as Value, u64 = |value| Ok(value.take());
    (Owned<declared::V>) as Value, u64 = |value| Ok(value.take());
    (declared::T) as &'a Value, u64 = |value| Ok(value);
    (Owned<declared::T>) as Value, u64 = |value| Ok(value.take());
}

macro_rules! replies {
    ($($(for<$($generic:ident $(: $bound:ident)?),*>)? ($ty:ty) from $rust:ty, $payload:ty = |$result:ident| $value:expr;)*) => {$(
        impl$(<$($generic $(: $bound)?),*>)? Reply for $ty {
            type Rust = $rust;
            type Payload = $payload;

            #[inline(always)]
            fn into_value($result: $rust) -> Result<Value> {
                $value
            }
        }
    )*};
}

replies! {
    (declared::Never) from Infallible, u64 = |never| match never {};
    (declared::Unit) from (), u64 = |result| Ok(result.into());
    (declared::Bool) from bool, u64 = |result| Ok(result.into());
    (declared::Int) from i64, u64 = |result| Ok(result.into());
    (declared::UInt) from u64, u64 = |result| Ok(result.cast_signed().into());
    (declared::Float) from f64, f64 = |result| Ok(result.into());
    (declared::Text) from Text, u64 = |result| Ok(result.into());
    for<E> ([E]) from Array, u64 = |result| Ok(result.into());
    for<K, V> (declared::Dict<K, V>) from Dict, u64 = |result| Ok(result.into());
    for<E: Reply> (Option<E>) from Option<E::Rust>, u64 =
        |result| result.map_or_else(Array::empty, |it| only(E::into_value(it)?)).map(Value::from);
    (declared::Any) from Value, u64 = |result| Ok(result);
    (declared::T) from Value, u64 = |result| Ok(result);
    (declared::V) from Value, u64 = |result| Ok(result);
}

#[inline(always)]
fn only(element: Value) -> Result<Array> {
    let mut array = Array::with_room(element.kind(), 1)?;
    array.push(element).map(|()| array)
}

impl Payload for u64 {
    #[inline(always)]
    fn to_word(self) -> u64 {
        self
    }

    #[inline(always)]
    fn from_word(word: u64) -> Self {
        word
    }
}

impl Payload for f64 {
    #[inline(always)]
    fn to_word(self) -> u64 {
        self.to_bits()
    }

    #[inline(always)]
    fn from_word(word: u64) -> Self {
        Self::from_bits(word)
    }
}
