//! The operations of a graph. Each becomes one IR node or one fixed idiom.

use ribo_ir::{Arithmetic, Checked, Comparison, Data, Logic, Numeric};

use super::{Block, Routine};
use crate::ids::ItemId;
use crate::syntax::Name;
use crate::{Record, Reply, Variant};

#[derive(Clone, PartialEq)]
pub(crate) enum Op<'m> {
    Function(ItemId),
    Constant(ItemId),
    Arithmetic(Arithmetic, Numeric),
    Checked(Checked),
    /// Without a kind of number: texts, or any values for equality.
    Compare(Comparison, Option<Numeric>),
    Logic(Logic),
    Convert {
        from: Numeric,
        to: Numeric,
    },
    Field(Name),
    /// The operands follow the record's fields.
    Construct(Record),
    Variant(Variant),
    Index,
    Length,
    Array,
    /// `(array, index, value)`
    Assoc,
    Push,
    JoinArrays,
    Flatten,
    /// `(value, count)`
    Repeat,
    Range,
    /// The builtin, with a routine that cannot fail.
    Map(Routine),
    Closure(Routine),
    Call(Callee),
    Dispatch(Box<Handler<'m>>),
    ReadTree(Name),
    WriteTree,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Callee {
    Function(ItemId),
    /// The lifted loop that had this header.
    Loop(Block),
    /// The first operand.
    Value,
}

/// One operation of a handler.
#[derive(Clone, PartialEq)]
pub(crate) struct Handler<'m> {
    pub path: &'m str,
    pub operation: &'m str,
    /// In the order of the operands.
    pub params: Vec<&'m str>,
    pub reply: Reply,
    pub class: OpClass,
}

/// How freely an operation may be dropped or moved. Each class allows less than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum OpClass {
    /// Cannot fail, and holds on to nothing that could be updated in place.
    Scalar,
    /// Reads a field.
    Projection,
    /// Cannot fail, but delaying it would keep its operands alive.
    Read,
    /// A read that may fail.
    Fallible,
    /// Cannot fail, and may reuse an operand.
    Update,
    /// May do anything.
    Opaque,
}

impl OpClass {
    pub fn is_removable(self) -> bool {
        !matches!(self, OpClass::Fallible | OpClass::Opaque)
    }
}

impl Op<'_> {
    /// `last` is the last operand, if that is a literal.
    pub fn class(&self, last: Option<&Data>) -> OpClass {
        match self {
            Op::Arithmetic(Arithmetic::Div | Arithmetic::Mod, Numeric::Int | Numeric::UInt)
                if !matches!(last, Some(Data::Int(divisor)) if *divisor != 0) =>
            {
                OpClass::Fallible
            }
            Op::Convert { from: Numeric::Float, .. }
            | Op::Checked(_)
            | Op::Index
            | Op::Constant(_)
            | Op::Repeat
            | Op::Range => OpClass::Fallible,
            Op::Function(_)
            | Op::Arithmetic(..)
            | Op::Compare(_, Some(_))
            | Op::Logic(_)
            | Op::Convert { .. } => OpClass::Scalar,
            Op::Field(_) => OpClass::Projection,
            Op::Compare(_, None)
            | Op::Construct(_)
            | Op::Variant(_)
            | Op::Length
            | Op::Array
            | Op::Closure(_) => OpClass::Read,
            Op::Push | Op::JoinArrays | Op::Flatten | Op::Map(_) => OpClass::Update,
            Op::Assoc | Op::Call(_) | Op::ReadTree(_) | Op::WriteTree => OpClass::Opaque,
            Op::Dispatch(handler) => handler.class,
        }
    }

    /// Whether an operand has to be a variable or a literal: because the idiom names it twice, or
    /// because a builtin would contain its failure.
    pub fn needs_atom(&self, operand: usize) -> bool {
        match self {
            Op::Arithmetic(Arithmetic::Div, of) => *of != Numeric::Float,
            Op::Array | Op::Assoc | Op::Push | Op::JoinArrays | Op::WriteTree => true,
            Op::Repeat => operand == 0,
            _ => false,
        }
    }

    pub fn routine(&self) -> Option<Routine> {
        if let Op::Map(routine) | Op::Closure(routine) = self { Some(*routine) } else { None }
    }
}
