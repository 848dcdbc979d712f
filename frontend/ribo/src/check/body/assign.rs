//! Assignments, and which places may be assigned.

use super::access::{Access, Operand};
use super::{BodyChecker, FAULTY, Typed};
use crate::hir::{ExprId, ExprKind};
use crate::limits::recurse;
use crate::syntax::ast::{self, BinaryOp, ExprKind as Written, Name};
use crate::types::Ty;

impl BodyChecker<'_, '_> {
    pub(super) fn assign(
        &mut self,
        op: Option<BinaryOp>,
        target: ast::ExprId,
        value: ast::ExprId,
    ) -> Typed {
        let (target, value) = match op {
            None => {
                let target = self.target(target);
                (target, self.check(value, self.like(target)))
            }
            Some(op) => {
                let target = self.place(target, true);
                (target, self.right_operand(op, target, value))
            }
        };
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
            _ => return self.place(id, false),
        };
        self.add(typed, written.span)
    }

    /// A variable, or a field or element of a place.
    fn place(&mut self, id: ast::ExprId, is_read: bool) -> ExprId {
        let &ast::Expr { ref kind, span } = self.ast.unparenthesised(id);
        let (base, access) = match *kind {
            Written::Name(symbol) => {
                let typed = self.assigned_variable(Name { symbol, span }, is_read);
                return self.add(typed, span);
            }
            Written::Field(base, name) => (base, Access::Field(name)),
            Written::Element(base, position) => (base, Access::Element(position)),
            Written::Index(base, index) => (base, Access::Index(Operand::Written(index))),
            _ => {
                self.error(span, "this cannot be assigned")
                    .label("not a variable, nor a field or element of one");
                self.skip([id]);
                return self.add(FAULTY, span);
            }
        };
        let base = recurse(|| self.place(base, true));
        let typed = self.access_of(base, access, None, span);
        self.add(typed, span)
    }

    fn assigned_variable(&mut self, name: Name, is_read: bool) -> Typed {
        let Some(&id) = self.visible.get(&name.symbol) else {
            let is_module = self.checker.imported(self.module, name.symbol).is_some();
            if is_module || self.resolve(None, name, None.into()).is_some() {
                let message = format!("cannot assign to {}", self.checker.quote(name.symbol));
                self.error(name.span, message).label("not a variable");
            }
            return FAULTY;
        };
        let local = &mut self.nodes.locals[id];
        local.is_read |= is_read;
        let (ty, declared) = (local.ty, local.name.span);
        if local.closure_depth != self.frames.len() {
            let message = format!(
                "a closure cannot assign {}, which it captures",
                self.checker.quote(name.symbol)
            );
            (self.error(name.span, message).also(declared, "declared outside the closure"))
                .help("a closure has a copy of what it captures: use a `for` loop or `fold`");
        } else if !local.is_var {
            let text = self.checker.quote(name.symbol);
            (self.error(name.span, format!("cannot assign to {text}, which is not a `var`")))
                .also(declared, "declared here")
                .help(format!("declare it as `var {}`", text.trim_matches('`')));
        }
        (ExprKind::Local(id), ty)
    }
}
