//! What each [`Primitive`] is made of: a node where the standard IR has one, else a handler under
//! `ribo/`.

use ribo_ir::{Comparison, Numeric};
use ribo_library::{Behaviour, Library, Signature, Type};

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
    Optional(Op<'static>, usize),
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
            Recipe::Op(_, arity)
            | Recipe::Failure(_, arity)
            | Recipe::Optional(_, arity)
            | Recipe::Pairs(arity) => arity,
            Recipe::ArrayGet | Recipe::DictGet => 2,
            Recipe::Reverse => 1,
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
                let found = self.emit(call(Library::DictContains), &operands);
                let (within, key) = (operands[0], operands[1]);
                return Ok(Subject::Lookup(Lookup { found, within, key, is_dict: true }));
            }
            Recipe::Reverse => return self.reversed(operands[0]).map(Subject::Value),
            Recipe::Pairs(_) => unreachable!("pairs evaluate their own operands"),
            Recipe::ArrayGet => (operands[0], operands[1]),
            Recipe::Optional(op, _) => (self.emit(op, &operands), self.int(0)),
        };
        // Read as unsigned, a negative index is too large.
        let length = self.emit(Op::Length, &[array]);
        let found = self.emit(Op::Compare(Comparison::Lt, Some(Numeric::UInt)), &[index, length]);
        Ok(Subject::Lookup(Lookup { found, within: array, key: index, is_dict: false }))
    }
}

pub(crate) fn primitive_risk(primitive: Primitive) -> Risk {
    match (primitive, recipe(primitive)) {
        (Primitive::WriteTree, _) => Risk::Effects,
        _ if primitive.library().is_some_and(Library::has_effect) => Risk::Effects,
        (_, Recipe::Op(op, _) | Recipe::Failure(op, _) | Recipe::Optional(op, _))
            if !op.weight(None).is_removable() =>
        {
            Risk::Fallible
        }
        (_, Recipe::Pairs(_) | Recipe::Reverse) => Risk::Total,
        _ => Risk::Plain,
    }
}

fn recipe(primitive: Primitive) -> Recipe {
    match primitive {
        Primitive::ArrayGet => Recipe::ArrayGet,
        Primitive::DictGet => Recipe::DictGet,
        Primitive::WriteTree => Recipe::Op(Op::WriteTree, 2),
        Primitive::Length => Recipe::Op(Op::Length, 1),
        Primitive::Index => Recipe::Op(Op::Index, 2),
        Primitive::Push => Recipe::Op(Op::Push, 2),
        Primitive::Repeat => Recipe::Op(Op::Repeat, 2),
        Primitive::Range => Recipe::Op(Op::Range, 1),
        Primitive::Flatten => Recipe::Op(Op::Flatten, 1),
        Primitive::Enumerate => Recipe::Pairs(1),
        Primitive::Zip => Recipe::Pairs(2),
        Primitive::Reverse => Recipe::Reverse,
        _ => {
            let operation = primitive.library().expect("the other primitives are the library's");
            let Signature { params, result, .. } = operation.signature();
            match result {
                Type::Never => Recipe::Failure(call(operation), params.len()),
                Type::Option(_) => Recipe::Optional(call(operation), params.len()),
                _ => Recipe::Op(call(operation), params.len()),
            }
        }
    }
}

/// The dispatch to an operation of the library.
pub(super) fn call(operation: Library) -> Op<'static> {
    let signature = operation.signature();
    let updates = operation.consumes(0);
    let weight = match signature.behaviour {
        Behaviour::Total if signature.is_math() => Weight::Scalar,
        Behaviour::Total if updates => Weight::Update,
        Behaviour::Total => Weight::Read,
        Behaviour::Fallible if !updates && signature.result != Type::Never => Weight::Check,
        Behaviour::Fallible | Behaviour::Effect => Weight::Opaque,
    };
    Op::Dispatch(Box::new(Handler {
        path: signature.path,
        operation: signature.name,
        params: signature.params.iter().map(|param| param.name).collect(),
        reply: if signature.is_reply_wrapped() { Reply::Value } else { Reply::Entity },
        weight,
    }))
}
