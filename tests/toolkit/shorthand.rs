//! Short ways to write the trees of the tests.

use ribo_ir::Data;
use ribo_lower::Numeric::Int;
use ribo_lower::{Binary, Comparison, Expr, Local, Module, Primitive, Range};

/// A local stands for its value, and an integer for a literal.
pub trait Operand {
    fn expr(self) -> Expr;
}

impl Operand for Expr {
    fn expr(self) -> Expr {
        self
    }
}

impl Operand for Local {
    fn expr(self) -> Expr {
        self.get()
    }
}

impl Operand for i64 {
    fn expr(self) -> Expr {
        Expr::int(self)
    }
}

macro_rules! operators {
    ($($name:ident = $op:expr;)*) => {$(
        pub fn $name(left: impl Operand, right: impl Operand) -> Expr {
            left.expr().binary($op, right.expr())
        }
    )*};
}

operators! {
    add = Binary::Add(Int);
    sub = Binary::Sub(Int);
    mul = Binary::Mul(Int);
    div = Binary::Div(Int);
    rem = Binary::Rem(Int);
    eq = Binary::Compare(Comparison::Eq, Int);
    lt = Binary::Compare(Comparison::Lt, Int);
}

pub fn at(array: impl Operand, index: impl Operand) -> Expr {
    array.expr().index(index.expr())
}

pub fn len(array: impl Operand) -> Expr {
    Expr::primitive(Primitive::Length, [array.expr()])
}

pub fn push(array: impl Operand, value: impl Operand) -> Expr {
    Expr::primitive(Primitive::Push, [array.expr(), value.expr()])
}

pub fn repeat(value: impl Operand, count: impl Operand) -> Expr {
    Expr::primitive(Primitive::Repeat, [value.expr(), count.expr()])
}

pub fn range(count: impl Operand) -> Expr {
    Expr::primitive(Primitive::Range, [count.expr()])
}

pub fn let_(local: Local, value: impl Operand) -> Expr {
    Expr::let_(local, value.expr())
}

pub fn increase(local: Local, by: impl Operand) -> Expr {
    Expr::update(local, Binary::Add(Int), by.expr())
}

/// `for counter in 0..end`
pub fn count_to(module: &mut Module, counter: Local, end: impl Operand, body: Expr) -> Expr {
    Expr::for_range(module.label(), counter, Range::exclusive(Expr::int(0), end.expr()), body)
}

pub fn print(value: impl Operand) -> Expr {
    let text = Expr::primitive(Primitive::Format, [value.expr(), Expr::text("")]);
    Expr::primitive(Primitive::Print, [text])
}

/// Prints a value, and gives it.
pub fn noisy(value: impl Operand + Copy) -> Expr {
    Expr::block([print(value)], value.expr())
}

pub fn locals<const N: usize>(module: &mut Module, names: [&str; N]) -> [Local; N] {
    names.map(|name| module.local(name))
}

pub fn ints(values: impl IntoIterator<Item = i64>) -> Data {
    Data::array(values)
}
