//! Sequencing, binding, assignment, branches, loops and exits.
//!
//! An exit (`break`, `continue`, `return`, a failure) may stand at any depth of any expression.

use ribo_ir::Numeric;

use super::Combiner;
use super::{Kind, Source};
use crate::Function;
use crate::{Arm, Binary, Expr, Label, Pattern, Place, Primitive, Target, Variant};

/// The integers that [`Expr::for_range`] counts through. The bounds run once, and a backward range
/// is empty.
#[derive(Clone)]
pub struct Range {
    pub(crate) from: Expr,
    pub(crate) to: Expr,
    pub(crate) inclusive: bool,
    pub(crate) of: Numeric,
}

impl Range {
    pub fn exclusive(from: Expr, to: Expr) -> Range {
        Range { from, to, inclusive: false, of: Numeric::Int }
    }

    pub fn inclusive(from: Expr, to: Expr) -> Range {
        Range { from, to, inclusive: true, of: Numeric::Int }
    }

    /// Reads the bounds as unsigned.
    pub fn unsigned(self) -> Range {
        Range { of: Numeric::UInt, ..self }
    }

    /// The array of its numbers, which a loop or a pipeline reads without building it.
    pub fn array(self) -> Expr {
        Expr::new(Kind::Range(self))
    }
}

impl Expr {
    /// Runs the statements in order, then gives `value`. A local that a statement binds lasts until
    /// the end of the block.
    ///
    /// ```
    /// # use ribo_lower::{Expr, Module, Primitive};
    /// let greet = Expr::primitive(Primitive::Print, [Expr::text("hello")]);
    /// let twice = Expr::block([greet.clone(), greet], Expr::unit());
    /// # Module::new().finish(twice, None).unwrap();
    /// ```
    pub fn block(statements: impl IntoIterator<Item = Expr>, value: Expr) -> Expr {
        Expr::new(Kind::Block(statements.into_iter().collect(), value))
    }

    /// A statement that binds an irrefutable pattern, which may be just a [`Local`](crate::Local).
    pub fn let_(pattern: impl Into<Pattern>, value: Expr) -> Expr {
        Expr::new(Kind::Let(pattern.into(), value))
    }

    /// As [`Expr::let_`], for a pattern that may not match. Then `otherwise` runs, which must leave.
    pub fn let_else(pattern: Pattern, value: Expr, otherwise: Expr) -> Expr {
        Expr::new(Kind::LetElse { pattern, value, otherwise })
    }

    /// Assigns a local, a [`Place`] or several at once, and gives unit. The indices run first, then
    /// `value`, and then the places are written from left to right.
    ///
    /// ```
    /// # use ribo_lower::{Expr, Module, Place, Target};
    /// # let mut module = Module::new();
    /// // var a = [1, 2]; (a[0], a[1]) = (a[1], a[0]); a
    /// let a = module.local("a");
    /// let places = Target::tuple([0, 1].map(|i| Place::from(a).index(Expr::int(i))));
    /// let swap = Expr::assign(places, Expr::tuple([1, 0].map(|i| a.get().index(Expr::int(i)))));
    /// let swapped = Expr::block([Expr::let_(a, Expr::array([1, 2].map(Expr::int))), swap], a.get());
    /// # module.finish(swapped, None).unwrap();
    /// ```
    pub fn assign(target: impl Into<Target>, value: Expr) -> Expr {
        Expr::new(Kind::Assign(target.into(), value))
    }

    /// `place op= value`, with the indices run once.
    pub fn update(place: impl Into<Place>, op: Binary, value: Expr) -> Expr {
        Expr::new(Kind::Update(place.into(), Combiner::Operator(op), value))
    }

    /// The same for an operator that is a function of two parameters.
    pub fn update_with(place: impl Into<Place>, function: Function, value: Expr) -> Expr {
        Expr::new(Kind::Update(place.into(), Combiner::Function(function.get()), value))
    }

    pub fn if_else(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
        Expr::new(Kind::If(condition, then, otherwise))
    }

    /// `if` without `else`, where `then` gives unit.
    pub fn if_then(condition: Expr, then: Expr) -> Expr {
        Expr::if_else(condition, then, Expr::unit())
    }

    /// `&&`: `right` runs only if this is true.
    ///
    /// ```
    /// # use ribo_lower::{Expr, Module};
    /// let no = Expr::bool(false).and(Expr::fail(Expr::text("never runs")));
    /// # Module::new().finish(no, None).unwrap();
    /// ```
    pub fn and(self, right: Expr) -> Expr {
        Expr::if_else(self, right, Expr::bool(false))
    }

    /// `||`: `right` runs only if this is false.
    pub fn or(self, right: Expr) -> Expr {
        Expr::if_else(self, Expr::bool(true), right)
    }

    /// Runs the first arm that fits, and fails with `no_match` if none does. The scrutinee runs once.
    ///
    /// ```
    /// # use ribo_lower::{Arm, Expr, Module, Pattern, Variant};
    /// # let mut module = Module::new();
    /// let (some, n) = (Variant::some(), module.local("n"));
    /// let small = Pattern::any_of([Pattern::int(0), Pattern::int(1)]);
    /// let five = Expr::variant(&some, [Expr::int(5)]).match_([
    ///     Arm::new(Pattern::variant(&some, [small]), Expr::int(1)),
    ///     Arm::new(Pattern::variant(&some, [n]), n.get()),
    ///     Arm::new(Pattern::wildcard(), Expr::int(-1)),
    /// ]);
    /// # module.finish(five, None).unwrap();
    /// ```
    pub fn match_(self, arms: impl IntoIterator<Item = Arm>) -> Expr {
        let why = Pattern::NO_MATCH.map(Expr::text);
        let otherwise = Arm::new(Pattern::wildcard(), Expr::primitive(Primitive::Raise, why));
        self.match_exhaustive(arms.into_iter().chain([otherwise]))
    }

    /// A match whose arms the frontend has shown to cover every value, so that the last case needs
    /// no test.
    pub fn match_exhaustive(self, arms: impl IntoIterator<Item = Arm>) -> Expr {
        Expr::new(Kind::Match { scrutinee: self, arms: arms.into_iter().collect() })
    }

    /// `?`: gives the payload if this value is the variant `success`, and else returns the value.
    pub fn try_(self, success: &Variant) -> Expr {
        Expr::new(Kind::Try(self, success.clone()))
    }

    /// Gives the value of `body`, or that of a [`break_`](Expr::break_) to `label` inside it.
    pub fn labelled(label: Label, body: Expr) -> Expr {
        Expr::new(Kind::Labelled(label, body))
    }

    /// Repeats `body`, and gives the value of the [`break_`](Expr::break_) that ends it.
    ///
    /// Every loop becomes a function that calls itself in tail position. It takes the locals that
    /// it reads, and returns the ones that it changed and that are needed afterwards.
    ///
    /// ```
    /// # use ribo_lower::{Binary, Comparison, Expr, Module, Numeric::Int};
    /// # let mut module = Module::new();
    /// // var n = 1; loop { if n > 100 { break n; } n *= 2; }
    /// let (n, doubling) = (module.local("n"), module.label());
    /// let is_large = n.get().binary(Binary::Compare(Comparison::Gt, Int), Expr::int(100));
    /// let leave = Expr::if_then(is_large, Expr::break_(doubling, n.get()));
    /// let body = Expr::block([leave], Expr::update(n, Binary::Mul(Int), Expr::int(2)));
    /// let power = Expr::block([Expr::let_(n, Expr::int(1))], Expr::loop_(doubling, body));
    /// # module.finish(power, None).unwrap();
    /// ```
    pub fn loop_(label: Label, body: Expr) -> Expr {
        Expr::new(Kind::Loop(label, body))
    }

    pub fn while_(label: Label, condition: Expr, body: Expr) -> Expr {
        Expr::loop_(label, Expr::if_else(condition, body, Expr::break_(label, Expr::unit())))
    }

    /// Runs `body` for each integer. Assigning the counter does not change the count.
    pub fn for_range(label: Label, counter: impl Into<Pattern>, range: Range, body: Expr) -> Expr {
        Expr::new(Kind::For { label, pattern: counter.into(), source: Source::Range(range), body })
    }

    /// Runs `body` for each element that the array has when the loop starts.
    pub fn for_each(label: Label, element: impl Into<Pattern>, array: Expr, body: Expr) -> Expr {
        Expr::new(Kind::For { label, pattern: element.into(), source: Source::Array(array), body })
    }

    /// Leaves a loop or a labelled block. For `while` and `for`, the value is unit.
    pub fn break_(label: Label, value: Expr) -> Expr {
        Expr::new(Kind::Break(label, value))
    }

    pub fn continue_(label: Label) -> Expr {
        Expr::new(Kind::Continue(label))
    }

    /// Leaves the innermost function or closure.
    pub fn return_(value: Expr) -> Expr {
        Expr::new(Kind::Return(value))
    }
}
