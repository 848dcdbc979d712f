//! The handlers under `ribo/`, for what the standard IR cannot say. Every program may call them.

mod data;
mod format;
mod text;

use serde::{Deserialize, Serialize};

use self::data::Direction;
use crate::Evaluation;
use crate::fault::{Fault, Result, codes, cut};
use crate::limits;
pub use crate::linear_memory::LinearMemory;
use crate::operation::number::division_by_zero;
use crate::value::expect::{self, integer, number, owned_array};
pub use crate::value::{DICT_TYPE, Dict};
use crate::value::{Kind, Value};

/// What a handler replies, so that native code needs no test after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply {
    /// It always fails.
    Never,
    Of(Kind),
    ArrayOf(Kind),
    /// An array like its first argument.
    Part,
    /// A dict. It is an entity, and so the only reply that is not wrapped in a `compute/result`.
    Dict,
    Keys,
    Values,
    Value,
}

macro_rules! handlers {
    (|$evaluation:ident, $args:ident| $($path:literal {
        $($name:ident = $operation:literal ($($param:ident),*) -> $reply:expr => $body:expr,)*
    })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Library {
            $($($name,)*)*
        }

        impl Library {
            pub fn find(path: &str, operation: &str) -> Option<Self> {
                match (path, operation) {
                    $($(($path, $operation) => Some(Self::$name),)*)*
                    _ => None,
                }
            }

            /// The names of the arguments, in the order that [`Library::execute`] takes them.
            pub fn params(self) -> &'static [&'static str] {
                match self {
                    $($(Self::$name => &[$(stringify!($param)),*],)*)*
                }
            }

            pub fn reply(self) -> Reply {
                use {Kind::*, Reply::{ArrayOf, Keys, Never, Of, Part, Values}};
                match self {
                    $($(Self::$name => $reply,)*)*
                }
            }

            pub fn execute(self, $evaluation: &mut Evaluation<'_>, $args: &mut [Value]) -> Result<Value> {
                match self {
                    $($(Self::$name => Ok(Value::from($body)),)*)*
                }
            }
        }
    };
}

handlers! { |evaluation, args|
    "ribo/core" {
        Print = "print"(text) -> Of(Null) => print(evaluation, string(&args[0])?)?,
        Fail = "fail"(message) -> Never => raise(codes::FAILED, string(&args[0])?)?,
        Raise = "raise"(code, message) -> Never => raise(string(&args[0])?, string(&args[1])?)?,
    }
    "ribo/bits" {
        And = "and"(left, right) -> Of(Int) => integer(&args[0])? & integer(&args[1])?,
        Or = "or"(left, right) -> Of(Int) => integer(&args[0])? | integer(&args[1])?,
        Xor = "xor"(left, right) -> Of(Int) => integer(&args[0])? ^ integer(&args[1])?,
        Shl = "shl"(left, right) -> Of(Int) => integer(&args[0])?.wrapping_shl(integer(&args[1])? as u32),
        Shr = "shr"(left, right) -> Of(Int) => integer(&args[0])?.wrapping_shr(integer(&args[1])? as u32),
        UShr = "ushr"(left, right) -> Of(Int) => (integer(&args[0])? as u64).wrapping_shr(integer(&args[1])? as u32) as i64,
        UDivWide = "udiv_wide"(high, low, divisor) -> Of(Int) => divide_wide(unsigned(&args[0])? << 64 | unsigned(&args[1])?, unsigned(&args[2])?)?,
    }
    "ribo/float" {
        Abs = "abs"(value) -> Of(Float) => number(&args[0])?.abs(),
        Sqrt = "sqrt"(value) -> Of(Float) => number(&args[0])?.sqrt(),
        Floor = "floor"(value) -> Of(Float) => number(&args[0])?.floor(),
        Ceil = "ceil"(value) -> Of(Float) => number(&args[0])?.ceil(),
        Round = "round"(value) -> Of(Float) => number(&args[0])?.round(),
        Exp = "exp"(value) -> Of(Float) => libm::exp(number(&args[0])?),
        Ln = "ln"(value) -> Of(Float) => libm::log(number(&args[0])?),
        Sin = "sin"(value) -> Of(Float) => libm::sin(number(&args[0])?),
        Cos = "cos"(value) -> Of(Float) => libm::cos(number(&args[0])?),
        Pow = "pow"(left, right) -> Of(Float) => libm::pow(number(&args[0])?, number(&args[1])?),
        Rem = "rem"(left, right) -> Of(Float) => libm::fmod(number(&args[0])?, number(&args[1])?),
        Min = "min"(left, right) -> Of(Float) => pick(number(&args[0])?, number(&args[1])?, f64::gt),
        Max = "max"(left, right) -> Of(Float) => pick(number(&args[0])?, number(&args[1])?, f64::lt),
    }
    "ribo/array" {
        ArraySlice = "slice"(array, from, to) -> Part => slice_array(args)?,
    }
    "ribo/text" {
        TextConcat = "concat"(left, right) -> Of(Text) => text::concat(args[0].take(), &args[1])?,
        TextLen = "len"(text) -> Of(Int) => string(&args[0])?.len(),
        TextSlice = "slice"(text, from, to) -> Of(Text) => text::slice(string(&args[0])?, &args[1], &args[2])?,
        Chars = "chars"(text) -> ArrayOf(Text) => text::chars(scanned(&args[0])?)?,
        Bytes = "bytes"(text) -> ArrayOf(Int) => text::bytes(scanned(&args[0])?)?,
        Lines = "lines"(text) -> ArrayOf(Text) => text::pieces(scanned(&args[0])?.lines())?,
        Words = "words"(text) -> ArrayOf(Text) => text::pieces(scanned(&args[0])?.split_whitespace())?,
        Split = "split"(text, separator) -> ArrayOf(Text) => text::split(scanned(&args[0])?, string(&args[1])?)?,
        Trim = "trim"(text) -> Of(Text) => text::trim(&args[0])?,
        Lower = "lower"(text) -> Of(Text) => text::rewritten(scanned(&args[0])?, 3, str::to_lowercase)?,
        Upper = "upper"(text) -> Of(Text) => text::rewritten(scanned(&args[0])?, 3, str::to_uppercase)?,
        Quote = "quote"(text) -> Of(Text) => text::rewritten(scanned(&args[0])?, 6, text::quote)?,
        Contains = "contains"(text, part) -> Of(Bool) => scanned(&args[0])?.contains(string(&args[1])?),
        StartsWith = "starts_with"(text, part) -> Of(Bool) => string(&args[0])?.starts_with(scanned(&args[1])?),
        EndsWith = "ends_with"(text, part) -> Of(Bool) => string(&args[0])?.ends_with(scanned(&args[1])?),
        Replace = "replace"(text, from, to) -> Of(Text) => text::replace(scanned(&args[0])?, string(&args[1])?, string(&args[2])?)?,
        TextRepeat = "repeat"(text, count) -> Of(Text) => text::repeat(string(&args[0])?, integer(&args[1])?)?,
        Join = "join"(parts, separator) -> Of(Text) => text::join(expect::array(&args[0])?, string(&args[1])?)?,
        ParseInt = "parse_int"(text) -> ArrayOf(Int) => text::parse::<i64>(scanned(&args[0])?)?,
        ParseFloat = "parse_float"(text) -> ArrayOf(Float) => text::parse::<f64>(scanned(&args[0])?)?,
        Format = "format"(value, spec) -> Of(Text) => format::format(&args[0], string(&args[1])?, false)?,
        FormatUnsigned = "format_unsigned"(value, spec) -> Of(Text) => format::format(&args[0], string(&args[1])?, true)?,
    }
    "ribo/dict" {
        DictNew = "new"() -> Reply::Dict => Dict::new()?,
        DictInsert = "insert"(dict, key, value) -> Reply::Dict => Dict::try_from(args[0].take())?.with(args[1].take(), args[2].take())?,
        DictRemove = "remove"(dict, key) -> Reply::Dict => Dict::try_from(args[0].take())?.without(&args[1])?,
        DictLen = "len"(dict) -> Of(Int) => Dict::try_from(args[0].take())?.len(),
        DictKeys = "keys"(dict) -> Keys => Dict::try_from(args[0].take())?.keys()?,
        DictValues = "values"(dict) -> Values => Dict::try_from(args[0].take())?.values()?,
        DictContains = "contains"(dict, key) -> Of(Bool) => Dict::try_from(args[0].take())?.find(&args[1])?.is_some(),
        DictGet = "get"(dict, key) -> Reply::Value => Dict::try_from(args[0].take())?.get(&args[1])?,
    }
    "ribo/data" {
        Check = "check"(value, descriptor, subject) -> Reply::Value => data::convert(evaluation, Direction::In, &args[0], &args[1], string(&args[2])?)?,
        Export = "export"(value, descriptor, subject) -> Reply::Value => data::convert(evaluation, Direction::Out, &args[0], &args[1], string(&args[2])?)?,
    }
    "ribo/memory" {
        Load = "load"(address) -> Of(Int) => memory(evaluation)?.load::<8>(integer(&args[0])?)?,
        LoadByte = "load_byte"(address) -> Of(Int) => memory(evaluation)?.load::<1>(integer(&args[0])?)?,
        Store = "store"(address, value) -> Of(Null) => memory(evaluation)?.store::<8>(integer(&args[0])?, integer(&args[1])?)?,
        StoreByte = "store_byte"(address, value) -> Of(Null) => memory(evaluation)?.store::<1>(integer(&args[0])?, integer(&args[1])?)?,
    }
}

impl Library {
    /// The start of every library handler's path. No host can answer there.
    pub const PREFIX: &str = "ribo/";

    pub fn consumes(self, index: usize) -> bool {
        self == Self::DictInsert
            || (index == 0
                && matches!(self, Self::TextConcat | Self::ArraySlice | Self::DictRemove))
    }

    pub fn has_effect(self) -> bool {
        matches!(self, Self::Print | Self::Load | Self::LoadByte | Self::Store | Self::StoreByte)
    }
}

fn print(evaluation: &mut Evaluation<'_>, line: &str) -> Result<()> {
    evaluation.meter.charge(0)?;
    limits::work(1024 + line.len())?;
    evaluation.has_looked_outside = true;
    evaluation.host.print(line)
}

fn raise(code: &str, message: &str) -> Result<()> {
    /// A failure lives outside the heap, and so outside its limit.
    const MAX_CHARACTERS: usize = 4096;
    limits::work(code.len().max(message.len()).min(MAX_CHARACTERS))?;
    Err(Fault::new(cut(code, MAX_CHARACTERS).into_owned(), cut(message, MAX_CHARACTERS)))
}

fn unsigned(value: &Value) -> Result<u128> {
    integer(value).map(|bits| u128::from(bits as u64))
}

/// The low 64 bits of the quotient.
fn divide_wide(dividend: u128, divisor: u128) -> Result<i64> {
    dividend.checked_div(divisor).map(|quotient| quotient as i64).ok_or_else(division_by_zero)
}

/// `right` where it `beats` the left, or the left is NaN.
fn pick(left: f64, right: f64, beats: fn(&f64, &f64) -> bool) -> f64 {
    if beats(&left, &right) || left.is_nan() { right } else { left }
}

fn slice_array(args: &mut [Value]) -> Result<crate::value::Array> {
    let mut array = owned_array(args[0].take())?;
    array.keep(range(&args[1], &args[2], array.len())?)?;
    Ok(array)
}

fn range(from: &Value, to: &Value, len: usize) -> Result<std::ops::Range<usize>> {
    let (from, to) = (integer(from)?, integer(to)?);
    if 0 <= from && from <= to && to as usize <= len {
        Ok(from as usize..to as usize)
    } else {
        Err(Fault::new(
            codes::INDEX_OUT_OF_RANGE,
            format!("the range is {from}..{to}, but the length is {len}"),
        ))
    }
}

#[inline]
fn string(value: &Value) -> Result<&str> {
    expect::text(value, "a text")
}

/// A text that is about to be read whole.
fn scanned(value: &Value) -> Result<&str> {
    let text = string(value)?;
    limits::work(text.len()).map(|()| text)
}

/// The host's memory, for an access within the budget. Without one, every address is out of range.
fn memory<'a>(evaluation: &'a mut Evaluation<'_>) -> Result<&'a LinearMemory> {
    evaluation.meter.charge(0)?;
    evaluation
        .host
        .memory()
        .ok_or_else(|| Fault::new(codes::INDEX_OUT_OF_RANGE, "the host gives no memory"))
}
