//! What each [`Primitive`] is made of: a node where the standard IR has one, else a handler under
//! `ribo/`.

use ribo_library::{Behaviour, Library, Signature, Type};

use crate::graph::{Handler, Op, OpClass};
use crate::{Primitive, Reply};

/// How a primitive is lowered. The numbers are counts of operands.
pub(crate) enum Lowering {
    Op(Op<'static>, usize),
    /// An operation that never returns.
    Failure(Op<'static>, usize),
    ArrayGet,
    DictGet,
    /// An operation that replies with an array of no or one element.
    Optional(Op<'static>, usize),
    /// A loop that computes each element in its turn.
    Sequence(usize),
    Reverse,
}

pub(crate) fn lowering(primitive: Primitive) -> Lowering {
    match primitive {
        Primitive::ArrayGet => Lowering::ArrayGet,
        Primitive::DictGet => Lowering::DictGet,
        Primitive::WriteTree => Lowering::Op(Op::WriteTree, 2),
        Primitive::Length => Lowering::Op(Op::Length, 1),
        Primitive::Index => Lowering::Op(Op::Index, 2),
        Primitive::Push => Lowering::Op(Op::Push, 2),
        Primitive::Repeat => Lowering::Op(Op::Repeat, 2),
        Primitive::Range => Lowering::Op(Op::Range, 1),
        Primitive::Flatten => Lowering::Op(Op::Flatten, 1),
        Primitive::Enumerate => Lowering::Sequence(1),
        Primitive::Zip | Primitive::Windows | Primitive::Chunks => Lowering::Sequence(2),
        Primitive::Reverse => Lowering::Reverse,
        _ => {
            let operation = primitive.library().expect("the other primitives are the library's");
            let Signature { params, result, .. } = operation.signature();
            match result {
                Type::Never => Lowering::Failure(call(operation), params.len()),
                Type::Option(_) => Lowering::Optional(call(operation), params.len()),
                _ => Lowering::Op(call(operation), params.len()),
            }
        }
    }
}

/// The dispatch to an operation of the library.
pub(crate) fn call(operation: Library) -> Op<'static> {
    let signature = operation.signature();
    let updates = operation.consumes(0);
    let class = match signature.behaviour {
        Behaviour::Total if signature.is_math() => OpClass::Scalar,
        Behaviour::Total if updates => OpClass::Update,
        Behaviour::Total => OpClass::Read,
        Behaviour::Fallible if !updates && signature.result != Type::Never => OpClass::Fallible,
        Behaviour::Fallible | Behaviour::Effect => OpClass::Opaque,
    };
    Op::Dispatch(Box::new(Handler {
        path: signature.path,
        operation: signature.name,
        params: signature.params.iter().map(|param| param.name).collect(),
        reply: if signature.is_reply_wrapped() { Reply::Value } else { Reply::Entity },
        class,
    }))
}
