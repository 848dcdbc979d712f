//! Assignments, and which places may be assigned.

use ribo_diagnostics::Code;
use ribo_diagnostics::wording::cut;

use super::access::{Access, Operand};
use super::{BodyChecker, FAULTY, Typed};
use crate::check::index::Target;
use crate::hir::{Binder, ExprId, ExprKind, LocalId};
use crate::limits::recurse;
use crate::reporter::Span;
use crate::syntax::ast::{self, BinaryOp, ExprKind as Written, Name};
use crate::types::Ty;

impl BodyChecker<'_, '_> {
    pub(super) fn assign(
        &mut self,
        op: Option<BinaryOp>,
        target: ast::ExprId,
        value: ast::ExprId,
    ) -> Typed {
        let first_new = self.nodes.exprs.len();
        let (target, value) = match op {
            None => {
                let target = self.target(target);
                (target, self.check(value, self.like(target)))
            }
            Some(op) => {
                let target = self.place(target, self.ast.unparenthesised(target).span);
                (target, self.right_operand(op, target, value))
            }
        };
        self.warn_of_lost_change(op.is_some(), target, value, first_new);
        (ExprKind::Assign { op, target, value }, Ty::UNIT)
    }

    /// A place, `_`, or a tuple of these.
    fn target(&mut self, id: ast::ExprId) -> ExprId {
        let written = self.ast.unparenthesised(id);
        let typed = match &written.kind {
            Written::Discard => (ExprKind::Discard, self.types().fresh()),
            Written::Tuple(elements) => {
                let elements =
                    recurse(|| elements.iter().map(|&element| self.target(element)).collect());
                self.tuple_of(elements)
            }
            _ => return self.place(id, written.span),
        };
        self.add(typed, written.span)
    }

    /// A variable, or a field or element of a place. It is a part of the target `whole`.
    pub(super) fn place(&mut self, id: ast::ExprId, whole: Span) -> ExprId {
        let &ast::Expr { ref kind, span } = self.ast.unparenthesised(id);
        let (base, access) = match *kind {
            Written::Name(symbol) => {
                let typed = self.assigned_variable(Name { symbol, span }, whole);
                return self.add(typed, span);
            }
            Written::Field(base, name) => (base, Access::Field(name)),
            Written::Element(base, position) => (base, Access::Element(position)),
            Written::Index(base, index) => (base, Access::Index(Operand::Written(index))),
            _ => {
                self.error(Code::InvalidAssignment, span, "this cannot be assigned")
                    .label("not a variable, nor a field or element of one");
                self.skip([id]);
                return self.add(FAULTY, span);
            }
        };
        let base = recurse(|| self.place(base, whole));
        let typed = self.access_of(base, access, None, span);
        self.add(typed, span)
    }

    fn assigned_variable(&mut self, name: Name, whole: Span) -> Typed {
        let Some(&id) = self.visible.get(&name.symbol) else {
            let is_module = self.checker.imported(self.module, name.symbol).is_some();
            if is_module || self.resolve(None, name, None.into()).is_some() {
                let message = format!("cannot assign to {}", self.checker.quote(name.symbol));
                self.error(Code::InvalidAssignment, name.span, message).label("not a variable");
            }
            return FAULTY;
        };
        self.checker.note_use(name.span, Target::Local(self.definition, id));
        self.require_assignable(id, name, whole, self.frames.len());
        (ExprKind::Local(id), self.nodes.locals[id].ty)
    }

    /// `name` starts the target `whole`, which is written inside `depth` closures.
    pub(super) fn require_assignable(
        &mut self,
        id: LocalId,
        name: Name,
        whole: Span,
        depth: usize,
    ) {
        let local = &mut self.nodes.locals[id];
        local.is_assigned = true;
        let (declared, binder) = (local.name.span, local.binder);
        if local.closure_depth != depth {
            let message = format!(
                "a closure cannot assign {}, which it captures",
                self.checker.quote(name.symbol)
            );
            (self
                .error(Code::InvalidAssignment, name.span, message)
                .also(declared, "declared outside the closure"))
            .help("a closure has a copy of what it captures: use a `for` loop or `fold`");
        } else if let Some(help) = self.how_to_assign(binder, name, whole) {
            let text = self.checker.quote(name.symbol);
            let edits = match binder {
                Binder::Statement { .. } => self.checker.making_assignable(declared),
                Binder::Param { .. } if self.checker.around(declared).1.starts_with(':') => {
                    vec![(declared.before(), "var ".into())]
                }
                _ => Vec::new(),
            };
            (self.error(
                Code::InvalidAssignment,
                name.span,
                format!("cannot assign to {text}, which is not a `var`"),
            ))
            .also(declared, "declared here")
            .help(help)
            .fix("Declare it with `var`", edits);
        }
    }

    /// What to write instead, or `None` if the variable may be assigned.
    fn how_to_assign(&self, binder: Binder, name: Name, target: Span) -> Option<String> {
        let text = |span| cut(self.checker.reporter.text(span), 60);
        let copy = || format!("`var {0} = {0};`", text(name.span));
        Some(match binder {
            Binder::Statement { is_var: true } | Binder::Param { is_var: true } | Binder::Inout => return None,
            Binder::Statement { .. } => "declare it with `var` instead of `let`".into(),
            Binder::Param { .. } => {
                "write `inout` before the parameter to change the caller's value, or `var` for a copy"
                    .into()
            }
            Binder::Counter => {
                format!("to take other steps use `while`, or for a copy write {}", copy())
            }
            Binder::Element { array } if name.span.start == target.start => {
                let (array, path) = (text(array), text(name.span.after().to(target)));
                let indexed = format!("`for i in 0..{array}.len() {{ {array}[i]{path} = …; }}`");
                format!("to change the array write {indexed}, or for a copy {}", copy())
            }
            Binder::Element { .. } | Binder::Pattern => {
                format!("start the block with {}, which makes a copy that can change", copy())
            }
        })
    }

    /// Whether it is a variable, or a field or element of one.
    pub(super) fn is_place(&self, expr: ExprId) -> bool {
        matches!(self.nodes.exprs[self.root_of(expr)].kind, ExprKind::Local(_))
    }

    /// What is left without the fields and indices at its end.
    pub(super) fn root_of(&self, mut expr: ExprId) -> ExprId {
        while let ExprKind::Field(base, _) | ExprKind::Index(base, _) = self.nodes.exprs[expr].kind
        {
            expr = base;
        }
        expr
    }
}
