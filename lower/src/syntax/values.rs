//! Expressions that compute values: literals, operators, data, calls and pipelines.

use ribo_ir::{Arithmetic, Data, Numeric};

use super::{Closure, Kind, Name, Search, Stage, position};
use crate::{
    Binary, Constant, Expr, Function, Local, Pattern, Primitive, Record, Reply, Unary, Variant,
};

impl Expr {
    pub fn unit() -> Expr {
        Expr::literal(Data::Null)
    }

    pub fn bool(value: bool) -> Expr {
        Expr::literal(Data::Bool(value))
    }

    pub fn int(value: i64) -> Expr {
        Expr::literal(Data::Int(value))
    }

    /// An unsigned integer travels as the signed one with the same bits.
    pub fn uint(value: u64) -> Expr {
        Expr::int(value.cast_signed())
    }

    pub fn float(value: f64) -> Expr {
        Expr::literal(Data::Float(value))
    }

    pub fn text(value: impl Into<String>) -> Expr {
        Expr::literal(Data::Text(value.into()))
    }

    pub fn unary(self, op: Unary) -> Expr {
        Expr::new(Kind::Unary(op, self))
    }

    /// Integer division and the unsigned operations have no node of their own, and are decomposed.
    ///
    /// ```
    /// # use ribo_lower::{Binary, Comparison, Expr, Module, Numeric::{Int, UInt}};
    /// let three = Expr::int(7).binary(Binary::Div(Int), Expr::int(2));
    /// let yes = Expr::uint(u64::MAX).binary(Binary::Compare(Comparison::Gt, UInt), Expr::uint(1));
    /// # Module::new().finish(Expr::tuple([three, yes]), None).unwrap();
    /// ```
    pub fn binary(self, op: Binary, right: Expr) -> Expr {
        Expr::new(Kind::Binary(op, self, right))
    }

    /// A library operation on the operands that its documentation lists.
    pub fn primitive(primitive: Primitive, operands: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::new(Kind::Primitive(primitive, operands.into_iter().collect()))
    }

    /// Stops the program with the code `failed`. It fits wherever any value does.
    ///
    /// ```
    /// # use ribo_lower::{Expr, Module};
    /// let checked = Expr::if_else(Expr::bool(false), Expr::int(1), Expr::fail(Expr::text("no")));
    /// # Module::new().finish(checked, None).unwrap();
    /// ```
    pub fn fail(message: Expr) -> Expr {
        Expr::primitive(Primitive::Fail, [message])
    }

    /// Joins any number of texts, as string interpolation does.
    pub fn join_texts(parts: impl IntoIterator<Item = Expr>) -> Expr {
        let joined = parts.into_iter().reduce(|left, right| left.binary(Binary::JoinTexts, right));
        joined.unwrap_or_else(|| Expr::text(""))
    }

    /// An array. Its elements are all of one type.
    ///
    /// ```
    /// # use ribo_lower::{Expr, Module, Primitive};
    /// let rows = Expr::array([Expr::primitive(Primitive::Range, [Expr::int(3)]), Expr::array([])]);
    /// let two = rows.index(Expr::int(0)).index(Expr::int(2));
    /// # Module::new().finish(two, None).unwrap();
    /// ```
    pub fn array(elements: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::new(Kind::Array(elements.into_iter().collect()))
    }

    /// An element of an array; fails when out of range.
    pub fn index(self, index: Expr) -> Expr {
        Expr::primitive(Primitive::Index, [self, index])
    }

    /// A tuple; without elements, unit. One that is taken apart at once is never built.
    ///
    /// ```
    /// # use ribo_lower::{Expr, Module};
    /// let text = Expr::tuple([Expr::int(1), Expr::text("one")]).element(1);
    /// # Module::new().finish(text, None).unwrap();
    /// ```
    pub fn tuple(elements: impl IntoIterator<Item = Expr>) -> Expr {
        let fields: Vec<_> = (0..).map(position).zip(elements).collect();
        if fields.is_empty() {
            return Expr::unit();
        }
        Expr::new(Kind::Record { record: Record::tuple(fields.len()), fields, base: None })
    }

    /// A part of a tuple.
    pub fn element(self, index: usize) -> Expr {
        Expr::new(Kind::Field(self, position(index)))
    }

    /// A record from all its fields, which run in the order given here.
    ///
    /// ```
    /// # use ribo_lower::{Expr, Module, Record};
    /// let point = Record::new("demo/Point", ["x", "y"]);
    /// let origin = Expr::record(&point, [("y", Expr::int(0)), ("x", Expr::int(0))]);
    /// let one = Expr::record_from(&point, [("x", Expr::int(1))], origin).field("x");
    /// # Module::new().finish(one, None).unwrap();
    /// ```
    pub fn record(
        record: &Record,
        fields: impl IntoIterator<Item = (impl AsRef<str>, Expr)>,
    ) -> Expr {
        Expr::new(Kind::Record { record: record.clone(), fields: named(fields), base: None })
    }

    /// A record that takes the fields not given from `base`, which runs last.
    pub fn record_from(
        record: &Record,
        fields: impl IntoIterator<Item = (impl AsRef<str>, Expr)>,
        base: Expr,
    ) -> Expr {
        Expr::new(Kind::Record { record: record.clone(), fields: named(fields), base: Some(base) })
    }

    /// A field of a record that has it wherever the record is in scope. To read a variant, match it.
    pub fn field(self, name: &str) -> Expr {
        Expr::new(Kind::Field(self, name.into()))
    }

    /// A value of an enum. [`Expr::match_`] takes it apart.
    pub fn variant(variant: &Variant, payload: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::new(Kind::Variant(variant.clone(), payload.into_iter().collect()))
    }

    /// The payload if this value is the variant `success`, and else `default`, which runs either
    /// way. After [`Primitive::DictGet`] or [`Primitive::ArrayGet`] no `Option` is built.
    pub fn unwrap_or(self, success: &Variant, default: Expr) -> Expr {
        Expr::new(Kind::UnwrapOr { value: self, success: success.clone(), default })
    }

    /// A closure. It captures locals by value and cannot assign them. The parameters are
    /// irrefutable patterns, and [`Expr::return_`] leaves the closure.
    ///
    /// ```
    /// # use ribo_lower::{Binary, Expr, Module, Numeric::Int};
    /// # let mut module = Module::new();
    /// let [n, x] = ["n", "x"].map(|name| module.local(name));
    /// let adder = Expr::closure([n], Expr::closure([x], x.get().binary(Binary::Add(Int), n.get())));
    /// let three = adder.call([Expr::int(1)]).call([Expr::int(2)]);
    /// # module.finish(three, None).unwrap();
    /// ```
    pub fn closure(params: impl IntoIterator<Item = impl Into<Pattern>>, body: Expr) -> Expr {
        Expr::new(Kind::Closure(Closure::new(params, body)))
    }

    /// Calls a function value with arguments by position. In tail position it uses no stack, even
    /// inside a loop.
    pub fn call(self, args: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::new(Kind::Call(self, args.into_iter().collect()))
    }

    /// The drop-down: an operation of the handler at `path`. The arguments run in the order given.
    ///
    /// ```
    /// # use ribo_lower::{Expr, Module, Reply};
    /// let name = Expr::dispatch("app/users", "name", [("id", Expr::int(7))], Reply::Value);
    /// # Module::new().finish(name, None).unwrap();
    /// ```
    pub fn dispatch(
        path: &str,
        operation: &str,
        args: impl IntoIterator<Item = (impl AsRef<str>, Expr)>,
        reply: Reply,
    ) -> Expr {
        let (path, operation) = (path.into(), operation.into());
        Expr::new(Kind::Dispatch { path, operation, args: named(args), reply })
    }

    /// The entity at a path of the tree. If that is an expression it runs, and sees no local.
    /// [`Primitive::WriteTree`] writes.
    ///
    /// ```
    /// # use ribo_lower::{Expr, Module};
    /// let rate = Expr::read_tree("shop/settings").field("rate");
    /// # Module::new().finish(rate, None).unwrap();
    /// ```
    pub fn read_tree(path: &str) -> Expr {
        Expr::new(Kind::ReadTree(path.into()))
    }

    /// The strict map of an array: the first failure stops the program.
    ///
    /// `map`, [`filter`](Expr::filter), [`fold`](Expr::fold), [`sum`](Expr::sum) and
    /// [`count`](Expr::count) that are applied to each other form a pipeline. Each stage ends before
    /// the next begins, as far as anyone can tell: stages share one loop, with their closures
    /// inlined, as long as at most one of them can fail or have effects.
    ///
    /// ```
    /// # use ribo_lower::{Binary, Expr, Module, Numeric::Int, Primitive};
    /// # let mut module = Module::new();
    /// let x = module.local("x");
    /// let square = Expr::closure([x], x.get().binary(Binary::Mul(Int), x.get()));
    /// let total = Expr::primitive(Primitive::Range, [Expr::int(10)]).map(square).sum(Int);
    /// assert_eq!(module.finish(total, None)?.program.bindings.len(), 1); // one loop, no arrays
    /// # Ok::<(), ribo_lower::LowerError>(())
    /// ```
    pub fn map(self, function: Expr) -> Expr {
        Expr::new(Kind::Stage(self, Stage::Map(function)))
    }

    pub fn filter(self, predicate: Expr) -> Expr {
        Expr::new(Kind::Stage(self, Stage::Filter(predicate)))
    }

    /// Folds from the left with `step(accumulator, element)`.
    pub fn fold(self, initial: Expr, step: Expr) -> Expr {
        Expr::new(Kind::Stage(self, Stage::Fold { initial, step }))
    }

    /// Adds from the left, starting with zero.
    pub fn sum(self, of: Numeric) -> Expr {
        Expr::new(Kind::Stage(self, Stage::Sum(Binary::Add(of))))
    }

    /// As [`sum`](Expr::sum), but it fails with `overflow` where an addition of integers does.
    pub fn checked_sum(self, of: Numeric) -> Expr {
        Expr::new(Kind::Stage(self, Stage::Sum(Binary::Checked(Arithmetic::Add, of))))
    }

    /// The number of elements that satisfy `predicate`.
    pub fn count(self, predicate: Expr) -> Expr {
        Expr::new(Kind::Stage(self, Stage::Count(predicate)))
    }

    /// Whether some element satisfies `predicate`. Like [`all`](Expr::all) and
    /// [`find`](Expr::find), it may end a pipeline, and tests no element after the one that decides.
    pub fn any(self, predicate: Expr) -> Expr {
        Expr::new(Kind::Stage(self, Stage::Search(Search::Any, predicate)))
    }

    pub fn all(self, predicate: Expr) -> Expr {
        Expr::new(Kind::Stage(self, Stage::Search(Search::All, predicate)))
    }

    /// The first element that satisfies `predicate`, as an option.
    pub fn find(self, predicate: Expr) -> Expr {
        Expr::new(Kind::Stage(self, Stage::Search(Search::Find, predicate)))
    }
}

impl Local {
    /// Its current value.
    pub fn get(self) -> Expr {
        Expr::new(Kind::Local(self))
    }
}

impl Constant {
    pub fn get(self) -> Expr {
        Expr::new(Kind::Constant(self))
    }
}

impl Function {
    /// The function as a value.
    pub fn get(self) -> Expr {
        Expr::new(Kind::Function(self))
    }

    pub fn call(self, args: impl IntoIterator<Item = Expr>) -> Expr {
        self.get().call(args)
    }
}

pub(super) fn named<T>(parts: impl IntoIterator<Item = (impl AsRef<str>, T)>) -> Vec<(Name, T)> {
    parts.into_iter().map(|(name, part)| (name.as_ref().into(), part)).collect()
}
