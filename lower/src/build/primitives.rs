//! Builds the use of a [`Primitive`].

use ribo_ir::{Comparison, Numeric};
use ribo_library::Library;

use super::scrutinees::{Lookup, Scrutinee};
use super::{Builder, Flow};
use crate::graph::Op;
use crate::primitives::{Lowering, call, lowering};
use crate::syntax::Kind;
use crate::{Expr, Primitive};

impl<'m> Builder<'_, 'm> {
    pub(super) fn primitive(
        &mut self,
        primitive: Primitive,
        operands: &'m [Expr],
    ) -> Flow<Scrutinee> {
        if let Some((count, text)) = counted_text(primitive, operands) {
            return self.primitive(count, text);
        }
        let lowering = lowering(primitive);
        let arity = match lowering {
            Lowering::Op(_, arity)
            | Lowering::Failure(_, arity)
            | Lowering::Optional(_, arity)
            | Lowering::Sequence(arity) => arity,
            Lowering::ArrayGet | Lowering::DictGet => 2,
            Lowering::Reverse => 1,
        };
        self.expect_arity(|| format!("{primitive:?}"), arity, operands.len())?;
        if let Lowering::Sequence(_) = lowering {
            return self.collect(primitive, operands).map(Scrutinee::Value);
        }
        let operands = self.values(operands)?;
        let (array, index) = match lowering {
            Lowering::Op(Op::WriteTree, _) => {
                self.emit(Op::WriteTree, &operands);
                return Ok(Scrutinee::Value(self.unit));
            }
            Lowering::Op(op, _) => return Ok(Scrutinee::Value(self.emit(op, &operands))),
            Lowering::Failure(op, _) => {
                let failure = self.emit(op, &operands);
                match self.stop(failure)? {}
            }
            Lowering::DictGet => {
                let found = self.emit(call(Library::DictContains), &operands);
                let (within, key) = (operands[0], operands[1]);
                return Ok(Scrutinee::Lookup(Lookup { found, within, key, is_dict: true }));
            }
            Lowering::Reverse => return self.reversed(operands[0]).map(Scrutinee::Value),
            Lowering::Sequence(_) => unreachable!("a sequence evaluates its own operands"),
            Lowering::ArrayGet => (operands[0], operands[1]),
            Lowering::Optional(op, _) => (self.emit(op, &operands), self.int(0)),
        };
        // Read as unsigned, a negative index is too large.
        let length = self.emit(Op::Length, &[array]);
        let found = self.emit(Op::Compare(Comparison::Lt, Some(Numeric::UInt)), &[index, length]);
        Ok(Scrutinee::Lookup(Lookup { found, within: array, key: index, is_dict: false }))
    }
}

/// For the length of a text's characters or bytes, what counts them without building the array.
fn counted_text(primitive: Primitive, operands: &[Expr]) -> Option<(Primitive, &[Expr])> {
    let (Primitive::Length, [array]) = (primitive, operands) else { return None };
    match &*array.kind {
        Kind::Primitive(Primitive::TextChars | Primitive::TextCodes, text) => {
            Some((Primitive::TextCount, text))
        }
        Kind::Primitive(Primitive::TextBytes, text) => Some((Primitive::TextLen, text)),
        _ => None,
    }
}
