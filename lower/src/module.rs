//! A program under construction: its functions, constants, names and source texts.

use ribo_budget::Budget;
use ribo_ir::program::{Role, Signature};

use crate::ids::ItemId;
use crate::syntax::Closure;
use crate::{Constant, Expr, Function, Label, Local, Pattern};

/// Everything that may become part of one program. Items are declared first and defined in any
/// order, so recursion and mutual recursion need nothing more. Only what the root and the exports
/// reach is lowered, and only that has to be defined.
///
/// ```
/// use ribo_lower::{Binary, Comparison, Expr, Module, Numeric::Int};
///
/// let mut module = Module::new();
/// let [even, odd] = ["even", "odd"].map(|name| module.declare(name));
/// for (function, at_zero, other) in [(even, true, odd), (odd, false, even)] {
///     let n = module.local("n");
///     let is_zero = n.get().binary(Binary::Compare(Comparison::Eq, Int), Expr::int(0));
///     let rest = other.call([n.get().binary(Binary::Sub(Int), Expr::int(1))]);
///     module.define(function, [n], Expr::if_else(is_zero, Expr::bool(at_zero), rest));
/// }
/// module.finish(even.call([Expr::int(1_000_000)]), None)?;
/// # Ok::<(), ribo_lower::LowerError>(())
/// ```
#[derive(Default)]
pub struct Module {
    items: Vec<Item>,
    locals: Vec<LocalData>,
    pub(crate) sources: Vec<(String, String)>,
    pub(crate) exports: Vec<(ItemId, Role, Option<Signature>)>,
    labels: u32,
    pub(crate) has_scalars: bool,
    pub(crate) budget: Budget,
}

struct LocalData {
    name: Box<str>,
    is_scalar: bool,
}

pub(crate) struct Item {
    pub name: String,
    pub definition: Option<Definition>,
}

pub(crate) enum Definition {
    Function {
        closure: Closure,
        inline: bool,
    },
    Constant(Expr),
    /// A function that is already bound, at the path that is the item's name.
    Import {
        arity: usize,
    },
}

impl Module {
    pub fn new() -> Module {
        Module::default()
    }

    /// A module whose lowering is charged to `budget`, and refused once that is exhausted.
    pub fn within(budget: &Budget) -> Module {
        Module { budget: budget.clone(), ..Module::default() }
    }

    /// Adds a source text, and gives its number for [`Span::file`](crate::Span::file).
    pub fn add_source(&mut self, name: impl Into<String>, text: impl Into<String>) -> u32 {
        let text = text.into();
        self.budget.allocate(text.len());
        self.sources.push((name.into(), text));
        self.sources.len() as u32 - 1
    }

    pub fn local(&mut self, name: &str) -> Local {
        self.add_local(name, false)
    }

    /// A local that only ever holds a number or a boolean. Knowing that lets the toolkit keep the IR
    /// small where thousands of variables live across thousands of jumps.
    pub fn scalar(&mut self, name: &str) -> Local {
        self.has_scalars = true;
        self.add_local(name, true)
    }

    pub fn label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels)
    }

    /// Declares a function. The name is shown in call traces and is part of the function's path,
    /// so qualify it: functions with the same name and the same code share their spans.
    pub fn declare(&mut self, name: impl Into<String>) -> Function {
        Function(self.add_item(name.into()))
    }

    /// Gives a function its parameters, which are irrefutable patterns, and its body.
    pub fn define(
        &mut self,
        function: Function,
        params: impl IntoIterator<Item = impl Into<Pattern>>,
        body: Expr,
    ) {
        let closure = Closure::new(params, body);
        self.set(function.0, Definition::Function { closure, inline: false });
    }

    /// Like [`Module::define`], but a direct call becomes a copy of the body, with the call's span.
    /// This is for a library's one-line functions.
    pub fn define_inline(
        &mut self,
        function: Function,
        params: impl IntoIterator<Item = impl Into<Pattern>>,
        body: Expr,
    ) {
        let closure = Closure::new(params, body);
        self.set(function.0, Definition::Function { closure, inline: true });
    }

    /// A function that an earlier [`Module::link`] bound at `path`. It is not lowered again, so
    /// whoever runs this module must still have that binding.
    pub fn import(&mut self, path: impl Into<String>, arity: usize) -> Function {
        let item = self.add_item(path.into());
        self.set(item, Definition::Import { arity });
        Function(item)
    }

    pub fn declare_constant(&mut self, name: impl Into<String>) -> Constant {
        Constant(self.add_item(name.into()))
    }

    /// Gives a constant its value. One that folds to a literal is copied to its uses; any other is
    /// bound under `code/`.
    ///
    /// ```
    /// use ribo_lower::{Binary, Expr, Module, Numeric::Int};
    ///
    /// let mut module = Module::new();
    /// let size = module.declare_constant("SIZE");
    /// module.define_constant(size, Expr::int(4).binary(Binary::Mul(Int), Expr::int(1024)));
    /// assert!(module.finish(size.get(), None)?.program.bindings.is_empty());
    /// # Ok::<(), ribo_lower::LowerError>(())
    /// ```
    pub fn define_constant(&mut self, constant: Constant, value: Expr) {
        self.set(constant.0, Definition::Constant(value));
    }

    /// Keeps a function in the program whether or not the root reaches it, and says who calls it.
    pub fn export(&mut self, function: Function, role: Role, signature: Option<Signature>) {
        self.exports.push((function.0, role, signature));
    }

    /// Like [`Module::export`], for a closed expression such as a cell's formula.
    pub fn export_constant(&mut self, value: Constant, role: Role, signature: Option<Signature>) {
        self.exports.push((value.0, role, signature));
    }

    pub(crate) fn item(&self, item: ItemId) -> &Item {
        &self.items[item.0 as usize]
    }

    pub(crate) fn local_name(&self, local: Local) -> &str {
        &self.locals[local.0 as usize].name
    }

    pub(crate) fn is_scalar(&self, local: Local) -> bool {
        self.locals[local.0 as usize].is_scalar
    }

    fn add_local(&mut self, name: &str, is_scalar: bool) -> Local {
        // A local comes with the pattern that binds it.
        self.budget.allocate(192 + name.len());
        self.locals.push(LocalData { name: name.into(), is_scalar });
        Local(self.locals.len() as u32 - 1)
    }

    fn add_item(&mut self, name: String) -> ItemId {
        self.budget.allocate(2 * size_of::<Item>() + name.len());
        self.items.push(Item { name, definition: None });
        ItemId(self.items.len() as u32 - 1)
    }

    fn set(&mut self, item: ItemId, definition: Definition) {
        self.items[item.0 as usize].definition = Some(definition);
    }
}

impl Item {
    pub fn constant(&self) -> Option<&Expr> {
        if let Some(Definition::Constant(value)) = &self.definition { Some(value) } else { None }
    }
}
