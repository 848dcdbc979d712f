//! The typed builder: an arena of expressions that becomes an [`Artifact`].
//!
//! Nothing is hashed before [`Builder::finish`], so functions may refer to each other in any order;
//! `finish` finds the recursive groups and names them as [`crate::code`] describes.
//!
//! ```
//! use ribo_ir::{Arithmetic, Builder};
//!
//! let mut b = Builder::new();
//! let double = b.declare("double");
//! let (x, two) = (b.variable("x"), b.literal(2));
//! let product = b.arithmetic(Arithmetic::Mul, x, two);
//! let lambda = b.lambda(["x"], product);
//! b.define(double, lambda);
//! let (callee, argument) = (b.function(double), b.literal(21));
//! let root = b.apply(callee, [("x", argument)]);
//! let artifact = b.finish(root)?.artifact;
//! assert_eq!(artifact.program.bindings.len(), 1);
//! # Ok::<(), ribo_ir::BuildError>(())
//! ```

pub mod array;
pub mod checked;
mod expressions;
mod link;
mod spans;
mod template;

use std::collections::BTreeMap;

use ribo_budget::{Budget, Exhausted};

use crate::program::{Artifact, Function, Program, ROOT, Role, Signature, Source, Span, Spans};
use crate::{Entity, Hash, MAX_DATA_DEPTH, Node};
pub(crate) use link::Names;

#[derive(Debug, Default)]
pub struct Builder {
    slots: Vec<Slot>,
    functions: Vec<Declaration>,
    sources: Vec<Source>,
    signature: Option<Signature>,
    kept: Vec<Expr>,
    current_span: Option<Span>,
    budget: Budget,
    /// What [`Builder::once`] has made, by its key.
    idioms: Vec<(usize, Expr)>,
}

/// An expression of one [`Builder`]. It may be used any number of times. Operands have smaller ids
/// than the nodes that use them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Expr(u32);

/// A function or constant of one [`Builder`], which will be bound under `code/`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId(u32);

/// What [`Builder::finish`] gives.
#[derive(Debug)]
pub struct Built {
    pub artifact: Artifact,
    paths: Vec<String>,
    hashes: Vec<Option<Hash>>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BuildError {
    #[error(
        "`{name}` is bound to a cast to uint, whose intent a `let` loses: cast at the operation"
    )]
    UnsignedCastBound { name: String },
    #[error("the function `{name}` is declared but never defined")]
    Undefined { name: String },
    #[error("a literal or type nests more than {MAX_DATA_DEPTH} levels deep")]
    TooDeep,
    #[error("{cause}")]
    Exhausted { cause: Exhausted, span: Option<Span> },
}

/// What a function takes until the program is built, apart from the copies of its name.
const FUNCTION_BYTES: usize = 1024;

#[derive(Debug)]
struct Slot {
    item: Item,
    span: Option<Span>,
}

#[derive(Debug)]
enum Item {
    Node(Node<Expr>),
    /// A `lookup/tree` of a path that is not known yet.
    Function(FunctionId),
    Entity(Entity),
    Hash(Hash),
    Template(Box<template::Template>),
}

#[derive(Debug)]
struct Declaration {
    /// The last segment of its path.
    segment: String,
    name: String,
    body: Option<Expr>,
    owner: Option<FunctionId>,
    role: Role,
    signature: Option<Signature>,
}

impl Builder {
    pub fn new() -> Builder {
        Builder::default()
    }

    /// A builder that charges what it holds to `budget`. Once that is exhausted, the caller should
    /// stop building, and [`Builder::finish`] fails.
    pub fn within(budget: &Budget) -> Builder {
        Builder { budget: budget.clone(), ..Builder::default() }
    }

    /// Adds a source text, and gives its number for [`Span::file`].
    pub fn add_source(&mut self, name: impl Into<String>, text: impl Into<String>) -> u32 {
        let source = Source { name: name.into(), text: text.into() };
        // It will also be the data of an entity, and that entity's encoding.
        self.budget.allocate(3 * source.text.len());
        self.sources.push(source);
        self.sources.len() as u32 - 1
    }

    /// Sets the span of the expressions made from now on, and gives the one in force before.
    pub fn at(&mut self, span: Option<Span>) -> Option<Span> {
        std::mem::replace(&mut self.current_span, span)
    }

    /// Sets the span of one expression. Spans never enter a hash.
    pub fn set_span(&mut self, expr: Expr, span: Span) {
        self.slots[expr.index()].span = Some(span);
    }

    pub fn span(&self, expr: Expr) -> Option<Span> {
        self.slots[expr.index()].span
    }

    /// The node that `expr` is, unless it is a function, an entity or a hash.
    pub fn node(&self, expr: Expr) -> Option<&Node<Expr>> {
        if let Item::Node(node) = &self.slots[expr.index()].item { Some(node) } else { None }
    }

    /// Makes the root a closure that is called with these parameters.
    pub fn set_signature(&mut self, signature: Signature) {
        self.signature = Some(signature);
    }

    /// Declares a function or constant. Any name will do; it becomes part of the path, so
    /// functions that are alike keep their own spans only if their names differ.
    pub fn declare(&mut self, name: impl Into<String>) -> FunctionId {
        let name = name.into();
        self.budget.allocate(FUNCTION_BYTES + 8 * name.len());
        self.functions.push(Declaration {
            segment: link::path_segment(&name),
            name,
            body: None,
            owner: None,
            role: Role::Internal,
            signature: None,
        });
        FunctionId(self.functions.len() as u32 - 1)
    }

    /// Gives a function its expression, which is usually a closed lambda.
    pub fn define(&mut self, function: FunctionId, body: Expr) {
        self.functions[function.index()].body = Some(body);
    }

    /// Changes a function's name, as if it had been declared with this one.
    pub(crate) fn rename(&mut self, function: FunctionId, name: impl Into<String>) {
        let declaration = &mut self.functions[function.index()];
        declaration.name = name.into();
        declaration.segment = link::path_segment(&declaration.name);
    }

    /// Sets the name to show for a function, where that is not the one in its path.
    pub fn set_display_name(&mut self, function: FunctionId, name: impl Into<String>) {
        self.functions[function.index()].name = name.into();
    }

    /// Marks `helper`, such as a loop, as part of `owner`.
    pub fn set_owner(&mut self, helper: FunctionId, owner: FunctionId) {
        self.functions[helper.index()].owner = Some(owner);
    }

    /// Says who calls a function from outside the program, and with what.
    pub fn describe(&mut self, function: FunctionId, role: Role, signature: Option<Signature>) {
        let declaration = &mut self.functions[function.index()];
        (declaration.role, declaration.signature) = (role, signature);
    }

    /// Puts `expr` in the artifact even if nothing uses it.
    pub fn keep(&mut self, expr: Expr) {
        self.kept.push(expr);
    }

    /// Hashes `root` and every declared function, and gathers them into a program.
    pub fn finish(self, root: Expr) -> Result<Built, BuildError> {
        self.finish_with(root, &[])
    }

    /// Like [`Builder::finish`], for a program that also binds paths of its own choosing.
    pub(crate) fn finish_with(
        mut self,
        root: Expr,
        bindings: &[(&str, Expr)],
    ) -> Result<Built, BuildError> {
        self.kept.extend(bindings.iter().map(|binding| binding.1).chain([root]));
        let bodies = self.functions.iter().map(|function| {
            function.body.ok_or_else(|| BuildError::Undefined { name: function.name.clone() })
        });
        let bodies = bodies.collect::<Result<Vec<_>, _>>()?;
        let link::Linked { entities, paths, hashes } = link::link(&self, &bodies, &self.kept)?;
        let hash_of = |expr: Expr| hashes[expr.index()].expect("roots and bodies are linked");

        let bound = || {
            let functions = paths.iter().map(String::as_str).zip(bodies.iter().copied());
            functions.chain(bindings.iter().copied())
        };
        let spans = Spans(spans::tables(&self.slots, bound().chain([(ROOT, root)])));
        let mut program = Program::new(hash_of(root));
        program.signature = self.signature.take();
        program.bindings = bound().map(|(path, body)| (path.to_owned(), hash_of(body))).collect();

        let owners = self.functions.iter().filter_map(|function| function.owner);
        self.budget.allocate(3 * owners.map(|owner| paths[owner.index()].len()).sum::<usize>());
        self.check_budget(root)?;
        let mut functions = BTreeMap::new();
        for (Declaration { name, owner, role, signature, .. }, path) in
            self.functions.into_iter().zip(&paths)
        {
            let owner = owner.map(|owner| paths[owner.index()].clone());
            functions.entry(path.clone()).or_insert(Function { name, owner, role, signature });
        }

        let mut artifact = Artifact { program, entities };
        artifact.set_functions(functions);
        artifact.set_sources(self.sources);
        artifact.set_spans(spans);
        let signature = artifact.program.signature.as_ref().map(Signature::to_data);
        if artifact.entities.values().any(Entity::is_too_deep)
            || signature.is_some_and(|data| data.is_deeper_than(MAX_DATA_DEPTH - 1))
        {
            return Err(BuildError::TooDeep);
        }
        Ok(Built { artifact, paths, hashes })
    }

    /// One of a few fixed expressions, which `make` adds, without spans, when it is first used.
    pub(crate) fn once(&mut self, key: usize, make: impl FnOnce(&mut Builder) -> Expr) -> Expr {
        if let Some(&(_, known)) = self.idioms.iter().find(|idiom| idiom.0 == key) {
            return known;
        }
        let span = self.at(None);
        let idiom = make(self);
        self.at(span);
        self.idioms.push((key, idiom));
        idiom
    }

    /// `place` is the expression to blame.
    fn check_budget(&self, place: Expr) -> Result<(), BuildError> {
        self.budget.check().map_err(|cause| {
            // A leaf has no span of its own, but what was made just before it is near.
            let span = self.slots[..=place.index()].iter().rev().find_map(|slot| slot.span);
            BuildError::Exhausted { cause, span }
        })
    }

    fn push(&mut self, item: Item) -> Expr {
        let footprint = if let Item::Node(node) = &item { node.footprint() } else { 0 };
        self.budget.allocate(2 * size_of::<Slot>() + footprint);
        let id = u32::try_from(self.slots.len()).expect("memory runs out before ids do");
        self.slots.push(Slot { item, span: self.current_span });
        Expr(id)
    }
}

impl Built {
    /// The tree path that a function is bound at.
    pub fn path(&self, function: FunctionId) -> &str {
        &self.paths[function.index()]
    }

    /// The hash of an expression, if the program uses it.
    pub fn hash(&self, expr: Expr) -> Option<Hash> {
        self.hashes[expr.index()]
    }
}

impl Expr {
    /// Its position in the arena, for side tables.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl FunctionId {
    /// Its position in order of declaration, for side tables.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Item {
    fn operands(&self) -> impl DoubleEndedIterator<Item = Expr> {
        let (node, listed) = match self {
            Item::Node(node) => (node, &[][..]),
            Item::Template(template) => (&Node::Malformed, &template.operands[..]),
            _ => (&Node::Malformed, &[][..]),
        };
        node.operands().chain(listed.iter().copied())
    }

    /// The expressions whose hashes its own depends on.
    fn references(&self) -> impl Iterator<Item = Expr> {
        let template = if let Item::Template(template) = self { Some(template) } else { None };
        self.operands().chain(template.into_iter().flat_map(|template| template.references()))
    }
}
