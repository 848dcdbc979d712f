//! Checks one body and builds its typed tree.
//!
//! Checking is bidirectional: an expression is given the type that is expected of it, where one is
//! known, which is how literals and closures get theirs. What is not known yet is a variable to
//! unify. A field, index or method of a value of unknown type is deferred to the end of the body.

mod access;
mod assign;
mod call;
mod candidates;
mod control;
mod expr;
mod finish;
mod inout;
mod jumps;
mod literals;
mod loops;
mod methods;
mod mismatch;
mod names;
mod operators;
mod pattern;
mod records;
mod sequences;
mod statements;
mod template;
mod unread;

use foldhash::HashMap;
use ribo_diagnostics::Code;

pub use self::statements::{Statements, check_statements};
use super::bounds::Obligation;
use super::modules::ModuleId;
use super::written_types::TypeScope;
use super::{Checker, Unchecked};
use crate::hir::*;
use crate::limits;
use crate::reporter::{Reported, Span};
use crate::syntax::Symbol;
use crate::syntax::ast::{self, Ast, ItemKind};
use crate::types::{Ty, Types};

pub fn check(checker: &mut Checker, unchecked: &Unchecked) {
    let &Unchecked { definition, module, ref ast, item } = unchecked;
    let (params, written_result, value) = match ast.items[item].kind {
        ItemKind::Function { ref signature, body } => {
            (&signature.params[..], signature.result, body)
        }
        ItemKind::Const { ty, value } | ItemKind::Cell { ty, value, .. } => {
            (&[][..], Some(ty), value)
        }
        ItemKind::Test { body } => (&[][..], None, body),
        _ => return,
    };
    let declared = &checker.program.definitions[definition];
    let generics: Vec<_> = declared.generics.iter().map(|generic| generic.name).collect();
    let param_types: Vec<_> = declared.params.iter().map(|param| param.ty).collect();
    let result =
        Expected { ty: declared.result, because: written_result.map(|ty| ast.types[ty].span) };
    let span = ast.items[item].span;
    let mut body = BodyChecker::new(checker, ast, module, definition, span, &generics, result);
    let params = body.params(params, &param_types);
    let value = body.check(value, result);
    if let Some(nodes) = body.finish() {
        checker.program.definitions[definition].body = Some(Body { params, value, nodes });
    }
}

struct BodyChecker<'a, 'r> {
    checker: &'a mut Checker<'r>,
    ast: &'a Ast,
    module: ModuleId,
    definition: DefinitionId,
    span: Span,
    generics: &'a [Symbol],
    nodes: Nodes,
    visible: HashMap<Symbol, LocalId>,
    /// What each declaration hid, to be restored when its scope ends.
    shadowed: Vec<(Symbol, Option<LocalId>)>,
    /// The function and the closures around the current expression.
    frames: Vec<Frame>,
    /// Whether control can no longer reach the current point from the start of its block.
    diverges: bool,
    deferred: Vec<access::Deferred>,
    late_checks: Vec<finish::LateCheck>,
    /// Set once a type is too large to go on.
    is_abandoned: bool,
    /// The value at the end of the first line that lacks its `;` and ran into the next.
    run_on_line: Option<Span>,
    errors_before: usize,
    first_obligation: usize,
}

struct Frame {
    result: Expected,
    loops: Vec<loops::Loop>,
    /// Whether it is a closure of two like parameters that gives a `Bool`, as `sort_by` takes.
    is_comparator: bool,
}

/// A type that an expression must have, and the place that says so.
#[derive(Clone, Copy)]
struct Expected {
    ty: Ty,
    because: Option<Span>,
}

impl From<Ty> for Expected {
    fn from(ty: Ty) -> Self {
        Self { ty, because: None }
    }
}

/// An expression's tree and type, before it is compared with what was expected.
type Typed = (ExprKind, Ty);

const FAULTY: Typed = (ExprKind::Error, Ty::ERROR);

impl<'a, 'r> BodyChecker<'a, 'r> {
    fn new(
        checker: &'a mut Checker<'r>,
        ast: &'a Ast,
        module: ModuleId,
        definition: DefinitionId,
        span: Span,
        generics: &'a [Symbol],
        result: Expected,
    ) -> Self {
        checker.program.types.forget_variables();
        checker.viewpoint = module;
        Self {
            errors_before: checker.reporter.error_count(),
            first_obligation: checker.obligations.len(),
            checker,
            ast,
            module,
            definition,
            span,
            generics,
            nodes: Nodes::default(),
            visible: HashMap::default(),
            shadowed: Vec::new(),
            frames: vec![Frame { result, loops: Vec::new(), is_comparator: false }],
            diverges: false,
            deferred: Vec::new(),
            late_checks: Vec::new(),
            is_abandoned: false,
            run_on_line: None,
        }
    }

    fn types(&mut self) -> &mut Types {
        &mut self.checker.program.types
    }

    fn type_of(&self, expr: ExprId) -> Ty {
        self.checker.program.types.shallow(self.nodes.exprs[expr].ty)
    }

    fn span_of(&self, expr: ExprId) -> Span {
        self.nodes.exprs[expr].span
    }

    /// The expectation of having the same type as `expr`.
    fn like(&self, expr: ExprId) -> Expected {
        Expected { ty: self.type_of(expr), because: Some(self.span_of(expr)) }
    }

    fn add(&mut self, (kind, ty): Typed, span: Span) -> ExprId {
        self.charge_node(span);
        self.nodes.exprs.push(Expr { kind, ty, span })
    }

    fn charge_node(&mut self, span: Span) {
        // The library is small, and a refusal should point into the user's code.
        if self.checker.modules[self.module].origin != Origin::Library {
            self.checker.reporter.charge(limits::HIR_NODE_BYTES, span);
        }
    }

    fn error(&mut self, code: Code, span: Span, message: impl Into<String>) -> Reported<'_> {
        self.checker.reporter.error(code, span, message)
    }

    fn require(&mut self, bound: Bound, ty: Ty, span: Span) {
        self.checker.obligations.push(Obligation { bound, ty, span, owner: Some(self.definition) });
    }

    fn type_scope(&self) -> TypeScope<'a> {
        let Self { ast, module, generics, definition, .. } = *self;
        TypeScope { ast, module, generics, owner: Some(definition), in_body: true }
    }

    fn annotation(&mut self, id: ast::TypeId) -> Expected {
        let ty = self.checker.written_type(id, self.type_scope());
        Expected { ty, because: Some(self.ast.types[id].span) }
    }

    /// Runs `inside`, then forgets the variables that it declared.
    fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let checkpoint = self.shadowed.len();
        let result = inside(self);
        for (name, hidden) in self.shadowed.drain(checkpoint..).rev() {
            match hidden {
                Some(local) => self.visible.insert(name, local),
                None => self.visible.remove(&name),
            };
        }
        result
    }

    /// Checks code that may not run. Says whether it diverges, which what follows it then does not.
    fn branch<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> (T, bool) {
        let outer = std::mem::take(&mut self.diverges);
        let result = self.scoped(inside);
        (result, std::mem::replace(&mut self.diverges, outer))
    }

    fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("the function's own frame is never popped")
    }
}
