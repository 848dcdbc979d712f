//! Dictionary passing (Wadler and Blott, "How to make ad-hoc polymorphism less ad hoc", 1989).
//!
//! The IR has no types, so a generic function takes one more argument for each bound on each type
//! parameter: a closure that does that operation for the actual type. It is called a *descriptor*
//! here, since a dict is something else in ribo.
//!
//! ```text
//! fn same<T>(a: T, b: T) { a == b }   =>   fn same(a, b, equal) { equal(a, b) }
//! same(1.5, x)                             same(1.5, x, |left, right| left == right)
//! ```
//!
//! | Bound | Descriptor |
//! |---|---|
//! | `Show` | `fn(out: Text, value: T, quote: Bool) -> Text`, which appends to `out` |
//! | `ShowPrefix` | `fn(out: Text, value: T, limit: Int) -> Text`, which stops once `out` is longer |
//! | `Equal`, `Less` | `fn(left: T, right: T) -> Bool` |
//! | `Order` | `fn(left: T, right: T) -> Int`, which is negative, zero or positive |
//! | `Json` | No closure, but the type's signature as a literal |
//! | `Data` | `fn(value: T) -> T`, which makes it fit to leave the program |
//!
//! Each type constructor has one generated helper for each bound, which takes the descriptors of its
//! arguments. So the helpers are finite in number, even under polymorphic recursion.

use ribo_lower::{Boundary, Expr, Function, Local, Module, Pattern, Primitive, Range};

use super::show::Extent;
use super::{Lowerer, Pending, signature};
use crate::hir::{Bound, Definition, Variant};
use crate::limits::recurse;
use crate::syntax::ast::BinaryOp;
use crate::types::{Head, Ty};

/// The descriptors that a function takes: each a type parameter's position, and a bound.
pub fn of(definition: &Definition) -> impl Iterator<Item = (u32, Bound)> {
    let generics = (0..).zip(&definition.generics);
    let all = generics
        .flat_map(|(position, generic)| generic.bounds.iter().map(move |&bound| (position, bound)));
    all.filter(|(_, bound)| !matches!(bound, Bound::Key | Bound::Sum))
}

/// The descriptors that are parameters of the function being lowered, in sorted order.
pub struct Descriptors(Vec<((u32, Bound), Local)>);

/// The generated function that implements a bound for all types with one head.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Helper {
    pub bound: Bound,
    pub head: Head,
    pub arity: usize,
}

impl Descriptors {
    pub fn new(keys: impl Iterator<Item = (u32, Bound)>, module: &mut Module) -> Self {
        Self(keys.map(|key| (key, module.local(verb(key.1)))).collect())
    }

    pub fn locals(&self) -> impl Iterator<Item = Local> {
        self.0.iter().map(|&(_, local)| local)
    }

    pub fn get(&self, position: u32, bound: Bound) -> Expr {
        let index = self.0.binary_search_by_key(&(position, bound), |&(key, _)| key);
        self.0[index.expect("the checker infers every bound")].1.get()
    }
}

fn verb(bound: Bound) -> &'static str {
    match bound {
        Bound::Show => "show",
        Bound::ShowPrefix => "show_prefix",
        Bound::Less => "less",
        Bound::Order => "compare",
        Bound::Data => "export",
        Bound::Json => "type",
        _ => "equal",
    }
}

impl Lowerer<'_> {
    pub(super) fn descriptor(&mut self, ty: Ty, bound: Bound, given: &Descriptors) -> Expr {
        self.charge(6, 0);
        if self.reporter.is_full() {
            return Expr::unit();
        }
        let head = self.program.types.head(ty);
        if let Head::Param(position, _) = head {
            return given.get(position, bound);
        }
        if matches!(bound, Bound::Show | Bound::ShowPrefix) {
            let (name, extent): (_, fn(Expr) -> Extent) = match bound {
                Bound::Show => ("quote", |quote| Extent::Whole { quote }),
                _ => ("limit", |limit| Extent::Start { limit }),
            };
            let [out, value, setting] = self.locals(["out", "value", name]);
            let written = self.write(&extent(setting.get()), ty, out.get(), value.get(), given);
            return Expr::closure([out, value, setting], written);
        }
        if bound == Bound::Json {
            let new = || Boundary::from(&signature::for_json(ty, self.program)).descriptor();
            return self.json_types.entry(ty).or_insert_with(new).clone();
        }
        if bound == Bound::Data {
            let value = self.module.local("value");
            return Expr::closure([value], self.export(ty, value.get(), given));
        }
        let [left, right] = self.locals(["left", "right"]);
        let test = match bound {
            Bound::Less => self.ordered(BinaryOp::Lt, ty, [left.get(), right.get()], given),
            Bound::Order => self.compare(ty, [left.get(), right.get()], given),
            _ => self.equal(ty, left.get(), right.get(), given),
        };
        Expr::closure([left, right], test)
    }

    /// Calls the helper for a compound type.
    pub(super) fn call_helper(
        &mut self,
        bound: Bound,
        ty: Ty,
        operands: impl IntoIterator<Item = Expr>,
        given: &Descriptors,
    ) -> Expr {
        let program = self.program;
        let (head, args) = (program.types.head(ty), program.types.args(ty));
        let helper = Helper { bound, head, arity: args.len() };
        let function = *self.helpers.entry(helper).or_insert_with(|| {
            let subject = match head {
                Head::Adt(adt) => &program.adts[adt].full_name,
                Head::Array => "array",
                Head::Dict => "dict",
                Head::Set => "set",
                Head::Heap => "heap",
                _ => "tuple",
            };
            let function = self.module.declare(format!("{subject}.{}", verb(bound)));
            self.pending.push(Pending::Helper(helper, function));
            function
        });
        let descriptors = args.iter().map(|&arg| recurse(|| self.descriptor(arg, bound, given)));
        function.call(operands.into_iter().chain(descriptors))
    }

    pub(super) fn define_helper(&mut self, helper: Helper, function: Function) {
        let parts = match helper.head {
            Head::Adt(adt) => self.program.adts[adt].parts().count(),
            _ => helper.arity,
        };
        self.charge(16 * parts, 0);
        if self.reporter.is_full() {
            return;
        }
        let keys = (0..helper.arity as u32).map(|position| (position, helper.bound));
        let given = Descriptors::new(keys, &mut self.module);
        let (operands, body) = match helper.bound {
            Bound::Show | Bound::ShowPrefix => self.show_helper(helper, &given),
            Bound::Data => self.export_helper(helper, &given),
            Bound::Order => self.order_helper(helper, &given),
            _ => self.equality_helper(helper, &given),
        };
        self.module.define(function, operands.into_iter().chain(given.locals()), body);
    }

    pub(super) fn locals<const N: usize>(&mut self, names: [&str; N]) -> [Local; N] {
        names.map(|name| self.module.local(name))
    }

    /// The pattern that binds a variant's whole payload, and the locals that it binds.
    pub(super) fn open_variant(&mut self, variant: Variant) -> (Pattern, Vec<Local>) {
        let locals: Vec<_> =
            self.program.variant(variant).1.iter().map(|_| self.module.local("part")).collect();
        (Pattern::variant(&self.variant(variant), locals.iter().copied()), locals)
    }

    /// A loop over the indices of `array`.
    pub(super) fn each_index(&mut self, array: Local, body: impl FnOnce(Expr) -> Expr) -> Expr {
        let index = self.module.local("index");
        let indices =
            Range::exclusive(Expr::int(0), Expr::primitive(Primitive::Length, [array.get()]));
        Expr::for_range(self.module.label(), index, indices, body(index.get()))
    }
}
