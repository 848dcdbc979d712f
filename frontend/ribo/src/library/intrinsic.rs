//! The library functions that are not written in ribo, but lowered in place to the toolkit.

use ribo_lower::Primitive;

use crate::types::Bound;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Intrinsic {
    /// The toolkit's operation on the same operands.
    Primitive(Primitive),
    Print,
    ToText,
    ShowPrefix,
    Fail,
    Map,
    Filter,
    Fold,
    Count,
    Any,
    All,
    Find,
    Sum,
    OptionOr,
    ResultOr,
}

impl Intrinsic {
    /// The intrinsic that a library file means by `extern "name"`.
    pub fn named(name: &str) -> Option<Intrinsic> {
        Some(Intrinsic::Primitive(match name {
            "print" => return Some(Intrinsic::Print),
            "to_text" => return Some(Intrinsic::ToText),
            "show_prefix" => return Some(Intrinsic::ShowPrefix),
            "fail" => return Some(Intrinsic::Fail),
            "map" => return Some(Intrinsic::Map),
            "filter" => return Some(Intrinsic::Filter),
            "fold" => return Some(Intrinsic::Fold),
            "count" => return Some(Intrinsic::Count),
            "any" => return Some(Intrinsic::Any),
            "all" => return Some(Intrinsic::All),
            "find" => return Some(Intrinsic::Find),
            "sum" => return Some(Intrinsic::Sum),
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
            "array.slice" => Primitive::ArraySlice,
            "text.parse_int" => Primitive::ParseInt,
            "text.parse_float" => Primitive::ParseFloat,
            "text.len" => Primitive::TextLen,
            "text.chars" => Primitive::TextChars,
            "text.bytes" => Primitive::TextBytes,
            "text.lines" => Primitive::TextLines,
            "text.words" => Primitive::TextWords,
            "text.trim" => Primitive::TextTrim,
            "text.lower" => Primitive::TextLower,
            "text.upper" => Primitive::TextUpper,
            "text.slice" => Primitive::TextSlice,
            "text.split" => Primitive::TextSplit,
            "text.contains" => Primitive::TextContains,
            "text.starts_with" => Primitive::TextStartsWith,
            "text.ends_with" => Primitive::TextEndsWith,
            "text.replace" => Primitive::TextReplace,
            "text.repeat" => Primitive::TextRepeat,
            "text.join" => Primitive::TextJoin,
            "float.abs" => Primitive::FloatAbs,
            "float.sqrt" => Primitive::FloatSqrt,
            "float.floor" => Primitive::FloatFloor,
            "float.ceil" => Primitive::FloatCeil,
            "float.round" => Primitive::FloatRound,
            "float.exp" => Primitive::FloatExp,
            "float.ln" => Primitive::FloatLn,
            "float.sin" => Primitive::FloatSin,
            "float.cos" => Primitive::FloatCos,
            "float.pow" => Primitive::FloatPow,
            "float.min" => Primitive::FloatMin,
            "float.max" => Primitive::FloatMax,
            "dict.new" => Primitive::DictNew,
            "dict.insert" => Primitive::DictInsert,
            "dict.remove" => Primitive::DictRemove,
            "dict.len" => Primitive::DictLen,
            "dict.keys" => Primitive::DictKeys,
            "dict.values" => Primitive::DictValues,
            "dict.contains" => Primitive::DictContains,
            "dict.get" => Primitive::DictGet,
            _ => return None,
        }))
    }

    /// The bound on its first type parameter.
    pub fn bound(self) -> Option<Bound> {
        match self {
            Intrinsic::Print | Intrinsic::ToText => Some(Bound::Show),
            Intrinsic::ShowPrefix => Some(Bound::ShowPrefix),
            Intrinsic::Sum => Some(Bound::Sum),
            Intrinsic::Primitive(Primitive::WriteTree) => Some(Bound::Data),
            _ => None,
        }
    }

    pub fn calls_last_operand(self) -> bool {
        use Intrinsic::{All, Any, Count, Filter, Find, Fold, Map};
        matches!(self, Map | Filter | Fold | Count | Any | All | Find)
    }

    pub fn has_effects(self) -> bool {
        matches!(self, Intrinsic::Print | Intrinsic::Primitive(Primitive::WriteTree))
    }
}
