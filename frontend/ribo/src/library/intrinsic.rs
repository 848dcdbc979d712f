//! The library functions that are not written in ribo, but lowered in place to the toolkit.

use ribo_library::Library;
use ribo_lower::Primitive;

use crate::types::Bound;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Intrinsic {
    /// The toolkit's operation on the same operands.
    Primitive(Primitive),
    /// Shows its operand, and hands that to the operation.
    Print(Primitive),
    ToText,
    ShowPrefix,
    Fail,
    Map,
    Filter,
    FilterMap,
    Fold,
    Count,
    Any,
    All,
    Find,
    Sum,
    StreamSum,
    /// Makes a stream of a state and a step.
    Stream,
    OptionOr,
    ResultOr,
    /// Gives its operand, as a type that is stored in the same way.
    Same,
    /// An operation of `ribo/json`, which is also given the type of the other side.
    Json(Primitive),
}

/// The functions in `decimal.ribo` that the operators and casts of that type stand for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum DecimalOperator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    Negate,
    FromInt,
    FromUInt,
    FromFloat,
}

impl DecimalOperator {
    pub const ALL: [Self; 9] = {
        use DecimalOperator::*;
        [Add, Subtract, Multiply, Divide, Modulo, Negate, FromInt, FromUInt, FromFloat]
    };

    pub fn name(self) -> &'static str {
        [
            "add",
            "subtract",
            "multiply",
            "divide",
            "modulo",
            "negate",
            "from_int",
            "from_uint",
            "from_float",
        ][self as usize]
    }
}

impl Intrinsic {
    /// The intrinsic that a library file means by `extern "name"`. An operation of `ribo-library`
    /// is named by its handler and its own name, as in `text.upper`.
    pub fn named(name: &str) -> Option<Intrinsic> {
        Some(Intrinsic::Primitive(match name {
            "print" => return Some(Intrinsic::Print(Primitive::Print)),
            "eprint" => return Some(Intrinsic::Print(Primitive::Eprint)),
            "to_text" => return Some(Intrinsic::ToText),
            "show_prefix" => return Some(Intrinsic::ShowPrefix),
            "fail" => return Some(Intrinsic::Fail),
            "map" => return Some(Intrinsic::Map),
            "filter" => return Some(Intrinsic::Filter),
            "filter_map" => return Some(Intrinsic::FilterMap),
            "parse_json" => return Some(Intrinsic::Json(Primitive::JsonParse)),
            "decode_json" => return Some(Intrinsic::Json(Primitive::JsonDecode)),
            "to_json" => return Some(Intrinsic::Json(Primitive::JsonEncode)),
            "same" => return Some(Intrinsic::Same),
            "fold" => return Some(Intrinsic::Fold),
            "count" => return Some(Intrinsic::Count),
            "any" => return Some(Intrinsic::Any),
            "all" => return Some(Intrinsic::All),
            "find" => return Some(Intrinsic::Find),
            "sum" => return Some(Intrinsic::Sum),
            "stream.sum" => return Some(Intrinsic::StreamSum),
            "stream" => return Some(Intrinsic::Stream),
            "option.or" => return Some(Intrinsic::OptionOr),
            "result.or" => return Some(Intrinsic::ResultOr),
            "raise" => Primitive::Raise,
            "store" => Primitive::WriteTree,
            "range" => Primitive::Range,
            "array.len" => Primitive::Length,
            "array.get" => Primitive::ArrayGet,
            "array.push" => Primitive::Push,
            "array.flatten" => Primitive::Flatten,
            "array.enumerate" => Primitive::Enumerate,
            "array.zip" => Primitive::Zip,
            "array.reverse" => Primitive::Reverse,
            "array.windows" => Primitive::Windows,
            "array.chunks" => Primitive::Chunks,
            "dict.get" => Primitive::DictGet,
            _ => {
                let (handler, operation) = name.split_once('.')?;
                Library::find(&format!("{}{handler}", Library::PREFIX), operation)?.into()
            }
        }))
    }

    /// The bound on its first type parameter.
    pub fn bound(self) -> Option<Bound> {
        match self {
            Intrinsic::Print(_) | Intrinsic::ToText => Some(Bound::Show),
            Intrinsic::ShowPrefix => Some(Bound::ShowPrefix),
            Intrinsic::Json(_) => Some(Bound::Json),
            Intrinsic::Sum | Intrinsic::StreamSum => Some(Bound::Sum),
            Intrinsic::Primitive(Primitive::WriteTree) => Some(Bound::Data),
            _ => None,
        }
    }

    pub fn calls_last_operand(self) -> bool {
        use Intrinsic::{All, Any, Count, Filter, FilterMap, Find, Fold, Map};
        matches!(self, Map | Filter | FilterMap | Fold | Count | Any | All | Find)
    }

    pub fn has_effects(self) -> bool {
        matches!(self, Intrinsic::Print(_) | Intrinsic::Primitive(Primitive::WriteTree))
    }
}
