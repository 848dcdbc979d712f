//! The IR has no types, so what depends on one travels as a closure, called a descriptor:
//!
//! | Need | Descriptor |
//! |---|---|
//! | `Show` | `fn(out: Text, value: T, quote: Bool) -> Text`, which appends to `out` |
//! | `Glimpse` | `fn(out: Text, value: T, limit: Int) -> Text`, which stops once `out` is longer |
//! | `Equal`, `Order` | `fn(left: T, right: T) -> Bool` |
//! | `Data` | `fn(value: T) -> T`, which makes it fit to leave the program |
//!
//! Each head has one generated helper for each need, which takes the descriptors of the head's
//! arguments. So the helpers are finite in number, even under polymorphic recursion.

use ribo_lower::{Expr, Function, Local, Module, Pattern, Primitive, Range};

use super::operators::operator;
use super::show::Extent;
use super::{Lowerer, Pending};
use crate::hir::{Definition, Need, Variant};
use crate::limits::recurse;
use crate::syntax::ast::BinaryOp;
use crate::types::{Head, Ty};

/// The descriptors that a function takes: each a type parameter's position, and a need.
pub fn of(definition: &Definition) -> impl Iterator<Item = (u32, Need)> {
    let generics = (0..).zip(&definition.generics);
    let all = generics
        .flat_map(|(position, generic)| generic.needs.iter().map(move |&need| (position, need)));
    all.filter(|(_, need)| !matches!(need, Need::Key | Need::Sum))
}

/// The descriptors that are parameters of the function being lowered, in sorted order.
pub struct Descriptors(Vec<((u32, Need), Local)>);

/// The generated function that meets a need for all types of one form.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Helper {
    pub need: Need,
    pub head: Head,
    pub arity: usize,
}

impl Descriptors {
    pub fn new(keys: impl Iterator<Item = (u32, Need)>, module: &mut Module) -> Self {
        Self(keys.map(|key| (key, module.local(verb(key.1)))).collect())
    }

    pub fn locals(&self) -> impl Iterator<Item = Local> {
        self.0.iter().map(|&(_, local)| local)
    }

    pub fn get(&self, position: u32, need: Need) -> Expr {
        let index = self.0.binary_search_by_key(&(position, need), |&(key, _)| key);
        self.0[index.expect("the checker infers every need")].1.get()
    }
}

fn verb(need: Need) -> &'static str {
    match need {
        Need::Show => "show",
        Need::Glimpse => "glimpse",
        Need::Order => "less",
        Need::Data => "export",
        _ => "equal",
    }
}

impl Lowerer<'_> {
    pub(super) fn descriptor(&mut self, ty: Ty, need: Need, given: &Descriptors) -> Expr {
        let head = self.program.types.head(ty);
        if let Head::Param(position, _) = head {
            return given.get(position, need);
        }
        if matches!(need, Need::Show | Need::Glimpse) {
            let (name, extent): (_, fn(Expr) -> Extent) = match need {
                Need::Show => ("quote", |quote| Extent::Whole { quote }),
                _ => ("limit", |limit| Extent::Start { limit }),
            };
            let [out, value, setting] = self.locals(["out", "value", name]);
            let written = self.write(&extent(setting.get()), ty, out.get(), value.get(), given);
            return Expr::closure([out, value, setting], written);
        }
        if need == Need::Data {
            let value = self.module.local("value");
            return Expr::closure([value], self.export(ty, value.get(), given));
        }
        let [left, right] = self.locals(["left", "right"]);
        let test = match need {
            Need::Order => left.get().binary(operator(BinaryOp::Lt, head), right.get()),
            _ => self.equal(ty, left.get(), right.get(), given),
        };
        Expr::closure([left, right], test)
    }

    /// Calls the helper for a compound type.
    pub(super) fn call_helper(
        &mut self,
        need: Need,
        ty: Ty,
        operands: impl IntoIterator<Item = Expr>,
        given: &Descriptors,
    ) -> Expr {
        let program = self.program;
        let (head, args) = (program.types.head(ty), program.types.args(ty));
        let helper = Helper { need, head, arity: args.len() };
        let function = *self.helpers.entry(helper).or_insert_with(|| {
            let subject = match head {
                Head::Adt(adt) => &program.adts[adt].full_name,
                Head::Array => "array",
                Head::Dict => "dict",
                _ => "tuple",
            };
            let function = self.module.declare(format!("{subject}.{}", verb(need)));
            self.pending.push(Pending::Helper(helper, function));
            function
        });
        let descriptors = args.iter().map(|&arg| recurse(|| self.descriptor(arg, need, given)));
        function.call(operands.into_iter().chain(descriptors))
    }

    pub(super) fn define_helper(&mut self, helper: Helper, function: Function) {
        let keys = (0..helper.arity as u32).map(|position| (position, helper.need));
        let given = Descriptors::new(keys, &mut self.module);
        let (operands, body) = match helper.need {
            Need::Show | Need::Glimpse => self.show_helper(helper, &given),
            Need::Data => self.export_helper(helper, &given),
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
