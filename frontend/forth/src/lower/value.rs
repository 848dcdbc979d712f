//! Cells while a word is lowered, and the expressions that operate on them.

use ribo_ir::Span;
use ribo_lower::Numeric::{Int, UInt};
use ribo_lower::{Binary, Comparison, Expr, Local, Primitive, Reply, Unary};

use crate::HANDLER;
use crate::error::Problem;
use crate::memory::CELL;
use crate::operator::Operator;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Value {
    Literal(i64),
    Cell(Local),
    /// A boolean that stands for 1 or 0. Most are only ever tested.
    Flag(Local),
}

/// The result of an operator, which is yet to be bound.
pub(super) enum Outcome {
    Same(Value),
    Cell(Expr),
    Flag(Expr),
}

impl Value {
    pub fn cell(self) -> Expr {
        match self {
            Value::Literal(value) => int(value),
            Value::Cell(local) => local.get(),
            Value::Flag(local) => Expr::if_else(local.get(), int(1), int(0)),
        }
    }

    /// Whether its truth is `sense`.
    pub fn is(self, sense: bool) -> Expr {
        match self {
            Value::Literal(value) => Expr::bool((value != 0) == sense),
            Value::Cell(local) => operate(
                if sense { Operator::NotEqual } else { Operator::Equal },
                local.get(),
                int(0),
            ),
            Value::Flag(local) if sense => local.get(),
            Value::Flag(local) => local.get().unary(Unary::Not),
        }
    }
}

pub(super) fn combine(operator: Operator, left: Value, right: Value) -> Outcome {
    use Operator::{And, Equal, Greater, Less, LessUnsigned, NotEqual, Or, Xor};
    use Value::{Flag, Literal};
    let on_flags = |binary| Outcome::Flag(left.is(true).binary(binary, right.is(true)));
    match (operator, left, right) {
        (_, Literal(left), Literal(right)) if let Some(value) = operator.apply(left, right) => {
            Outcome::Same(Literal(value))
        }
        (Equal | NotEqual | Xor, flag @ Flag(_), Literal(bit @ (0 | 1)))
        | (Equal | NotEqual | Xor, Literal(bit @ (0 | 1)), flag @ Flag(_)) => {
            Outcome::Flag(flag.is((operator == Equal) == (bit == 1)))
        }
        (And, Flag(_), Flag(_)) => on_flags(Binary::Both),
        (Or, Flag(_), Flag(_)) => on_flags(Binary::Either),
        (Equal, Flag(_), Flag(_)) => on_flags(Binary::Equal),
        (NotEqual | Xor, Flag(_), Flag(_)) => on_flags(Binary::NotEqual),
        (Equal | NotEqual | Less | Greater | LessUnsigned, ..) => {
            Outcome::Flag(operate(operator, left.cell(), right.cell()))
        }
        _ => Outcome::Cell(operate(operator, left.cell(), right.cell())),
    }
}

/// A comparison gives a boolean.
pub(super) fn operate(operator: Operator, left: Expr, right: Expr) -> Expr {
    let binary = match operator {
        Operator::Add => Binary::Add(Int),
        Operator::Subtract => Binary::Sub(Int),
        Operator::Multiply => Binary::Mul(Int),
        Operator::Divide => Binary::Div(Int),
        Operator::Remainder => Binary::Rem(Int),
        Operator::DivideUnsigned => Binary::Div(UInt),
        Operator::And => Binary::BitAnd,
        Operator::Or => Binary::BitOr,
        Operator::Xor => Binary::BitXor,
        Operator::ShiftLeft => Binary::ShiftLeft,
        Operator::ShiftRight => Binary::ShiftRight(UInt),
        Operator::ShiftRightSigned => Binary::ShiftRight(Int),
        Operator::Equal => Binary::Compare(Comparison::Eq, Int),
        Operator::NotEqual => Binary::Compare(Comparison::Neq, Int),
        Operator::Less => Binary::Compare(Comparison::Lt, Int),
        Operator::Greater => Binary::Compare(Comparison::Gt, Int),
        Operator::LessUnsigned => Binary::Compare(Comparison::Lt, UInt),
    };
    left.binary(binary, right)
}

pub(super) fn placed(expr: Expr, span: Option<Span>) -> Expr {
    if let Some(span) = span { expr.at(span) } else { expr }
}

pub(super) fn int(value: i64) -> Expr {
    Expr::int(value)
}

pub(super) fn divide_wide([low, high, divisor]: [Expr; 3]) -> Expr {
    Expr::primitive(Primitive::DivideWide, [high, low, divisor])
}

pub(super) fn load(size: i64, address: Expr) -> Expr {
    let load = if size == CELL { Primitive::MemoryLoad } else { Primitive::MemoryLoadByte };
    Expr::primitive(load, [address])
}

pub(super) fn store(size: i64, address: Expr, value: Expr) -> Expr {
    let store = if size == CELL { Primitive::MemoryStore } else { Primitive::MemoryStoreByte };
    Expr::primitive(store, [address, value])
}

/// A dispatch to the system that gives a cell.
pub(super) fn request(operation: &str, arguments: impl IntoIterator<Item = Expr>) -> Expr {
    Expr::dispatch(HANDLER, operation, ["0", "1", "2"].into_iter().zip(arguments), Reply::Value)
}

/// Asks the system for a function, and calls it with the stack.
pub(super) fn call_resolved(operation: &str, argument: Expr, pointer: Local) -> Expr {
    let function = Expr::dispatch(HANDLER, operation, [("0", argument)], Reply::Entity);
    evidently_integer(function.call([pointer.get()]))
}

/// The backend cannot know what the system replies, and would keep all that is computed from it
/// tagged. Only an integer comes out of a bit operation.
pub(super) fn evidently_integer(reply: Expr) -> Expr {
    reply.binary(Binary::BitOr, int(0))
}

pub(super) fn fail_if(condition: Expr, problem: Problem) -> Expr {
    let raise = Expr::primitive(Primitive::Raise, problem.code_and_message().map(Expr::text));
    Expr::if_then(condition, raise)
}
