//! What each [`Primitive`] is made of: a node where the standard IR has one, else a handler under
//! `ribo/`.

use ribo_ir::{Comparison, Numeric};

use super::matching::{Lookup, Subject};
use super::{Builder, Flow};
use crate::facts::Risk;
use crate::graph::{Handler, Op, Weight};
use crate::{Expr, Primitive, Reply};

enum Recipe {
    Op(Op<'static>, usize),
    /// An operation that never returns.
    Failure(Op<'static>, usize),
    ArrayGet,
    DictGet,
    /// An operation that replies with an array of no or one element.
    Parse(Op<'static>),
    /// A loop that pairs up the elements of this many arrays.
    Pairs(usize),
    Reverse,
}

impl<'m> Builder<'_, 'm> {
    pub(super) fn primitive(
        &mut self,
        primitive: Primitive,
        operands: &'m [Expr],
    ) -> Flow<Subject> {
        let recipe = recipe(primitive);
        let arity = match recipe {
            Recipe::Op(_, arity) | Recipe::Failure(_, arity) | Recipe::Pairs(arity) => arity,
            Recipe::ArrayGet | Recipe::DictGet => 2,
            Recipe::Parse(_) | Recipe::Reverse => 1,
        };
        self.expect_arity(|| format!("{primitive:?}"), arity, operands.len())?;
        if let Recipe::Pairs(_) = recipe {
            return self.pairs(primitive, operands).map(Subject::Value);
        }
        let operands = self.values(operands)?;
        let (array, index) = match recipe {
            Recipe::Op(Op::WriteTree, _) => {
                self.emit(Op::WriteTree, &operands);
                return Ok(Subject::Value(self.unit));
            }
            Recipe::Op(op, _) => return Ok(Subject::Value(self.emit(op, &operands))),
            Recipe::Failure(op, _) => {
                let failure = self.emit(op, &operands);
                match self.stop(failure)? {}
            }
            Recipe::DictGet => {
                let found = self.emit(dict_contains(), &operands);
                let (within, key) = (operands[0], operands[1]);
                return Ok(Subject::Lookup(Lookup { found, within, key, is_dict: true }));
            }
            Recipe::Reverse => return self.reversed(operands[0]).map(Subject::Value),
            Recipe::Pairs(_) => unreachable!("pairs evaluate their own operands"),
            Recipe::ArrayGet => (operands[0], operands[1]),
            Recipe::Parse(op) => (self.emit(op, &operands), self.int(0)),
        };
        // Read as unsigned, a negative index is too large.
        let length = self.emit(Op::Length, &[array]);
        let found = self.emit(Op::Compare(Comparison::Lt, Some(Numeric::UInt)), &[index, length]);
        Ok(Subject::Lookup(Lookup { found, within: array, key: index, is_dict: false }))
    }
}

pub(crate) fn primitive_risk(primitive: Primitive) -> Risk {
    match (primitive, recipe(primitive)) {
        (Primitive::Print | Primitive::WriteTree, _) => Risk::Effects,
        (_, Recipe::Op(op, _) | Recipe::Failure(op, _)) if !op.weight(None).is_removable() => {
            Risk::Fallible
        }
        (_, Recipe::Pairs(_) | Recipe::Reverse) => Risk::Total,
        _ => Risk::Plain,
    }
}

fn recipe(primitive: Primitive) -> Recipe {
    use Primitive::*;
    use Weight::{Check, Opaque, Read, Scalar, Update};

    let float = |operation, params| handler("ribo/float", operation, params, Scalar);
    let text = |operation, params, weight| handler("ribo/text", operation, params, weight);
    let dict = |operation| handler("ribo/dict", operation, &["dict"], Read);
    let op = match primitive {
        Fail => return Recipe::Failure(handler("ribo/core", "fail", &["message"], Opaque), 1),
        Raise => return Recipe::Failure(raise(), 2),
        ArrayGet => return Recipe::ArrayGet,
        DictGet => return Recipe::DictGet,
        ParseInt => return Recipe::Parse(text("parse_int", &["text"], Read)),
        ParseFloat => return Recipe::Parse(text("parse_float", &["text"], Read)),
        WriteTree => return Recipe::Op(Op::WriteTree, 2),
        Length => return Recipe::Op(Op::Length, 1),
        Index => return Recipe::Op(Op::Index, 2),
        Push => return Recipe::Op(Op::Push, 2),
        Repeat => return Recipe::Op(Op::Repeat, 2),
        Range => return Recipe::Op(Op::Range, 1),
        Flatten => return Recipe::Op(Op::Flatten, 1),
        Enumerate => return Recipe::Pairs(1),
        Zip => return Recipe::Pairs(2),
        Reverse => return Recipe::Reverse,

        Print => handler("ribo/core", "print", &["text"], Opaque),
        ArraySlice => handler("ribo/array", "slice", &["array", "from", "to"], Opaque),

        FloatAbs => float("abs", &["value"]),
        FloatSqrt => float("sqrt", &["value"]),
        FloatFloor => float("floor", &["value"]),
        FloatCeil => float("ceil", &["value"]),
        FloatRound => float("round", &["value"]),
        FloatExp => float("exp", &["value"]),
        FloatLn => float("ln", &["value"]),
        FloatSin => float("sin", &["value"]),
        FloatCos => float("cos", &["value"]),
        FloatPow => float("pow", PAIR),
        FloatMin => float("min", PAIR),
        FloatMax => float("max", PAIR),

        TextLen => text("len", &["text"], Read),
        TextChars => text("chars", &["text"], Read),
        TextBytes => text("bytes", &["text"], Read),
        TextLines => text("lines", &["text"], Read),
        TextWords => text("words", &["text"], Read),
        TextTrim => text("trim", &["text"], Update),
        TextLower => text("lower", &["text"], Update),
        TextUpper => text("upper", &["text"], Update),
        TextQuote => text("quote", &["text"], Read),
        TextSlice => text("slice", &["text", "from", "to"], Opaque),
        TextSplit => text("split", &["text", "separator"], Read),
        TextContains => text("contains", &["text", "part"], Read),
        TextStartsWith => text("starts_with", &["text", "part"], Read),
        TextEndsWith => text("ends_with", &["text", "part"], Read),
        TextReplace => text("replace", &["text", "from", "to"], Update),
        TextRepeat => text("repeat", &["text", "count"], Check),
        TextJoin => text("join", &["parts", "separator"], Read),
        Format => text("format", &["value", "spec"], Read),
        FormatUnsigned => text("format_unsigned", &["value", "spec"], Read),

        DictNew => new_dict("new", &[]),
        DictInsert => dict_insert(),
        DictRemove => new_dict("remove", &["dict", "key"]),
        DictLen => dict("len"),
        DictKeys => dict("keys"),
        DictValues => dict("values"),
        DictContains => dict_contains(),
        DictAt => dict_at(),
    };
    let arity = if let Op::Dispatch(handler) = &op { handler.params.len() } else { 0 };
    Recipe::Op(op, arity)
}

type Params = &'static [&'static str];

const PAIR: Params = &["left", "right"];

pub(super) fn bits(operation: &'static str) -> Op<'static> {
    handler("ribo/bits", operation, PAIR, Weight::Scalar)
}

pub(super) fn float_remainder() -> Op<'static> {
    handler("ribo/float", "rem", PAIR, Weight::Scalar)
}

pub(super) fn join_texts() -> Op<'static> {
    handler("ribo/text", "concat", PAIR, Weight::Update)
}

pub(super) fn raise() -> Op<'static> {
    handler("ribo/core", "raise", &["code", "message"], Weight::Opaque)
}

/// Its reply is always wrapped, even around an entity.
pub(super) fn dict_at() -> Op<'static> {
    handler("ribo/dict", "get", &["dict", "key"], Weight::Check)
}

pub(super) fn dict_insert() -> Op<'static> {
    new_dict("insert", &["dict", "key", "value"])
}

fn dict_contains() -> Op<'static> {
    handler("ribo/dict", "contains", &["dict", "key"], Weight::Read)
}

fn new_dict(operation: &'static str, params: Params) -> Op<'static> {
    let (params, weight) = (params.to_vec(), Weight::Update);
    let handler = Handler { path: "ribo/dict", operation, params, reply: Reply::Entity, weight };
    Op::Dispatch(Box::new(handler))
}

fn handler(
    path: &'static str,
    operation: &'static str,
    params: Params,
    weight: Weight,
) -> Op<'static> {
    let params = params.to_vec();
    Op::Dispatch(Box::new(Handler { path, operation, params, reply: Reply::Value, weight }))
}
