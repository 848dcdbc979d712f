//! Fields, indices and methods, whose meaning depends on the type of the value before them. If that
//! type is not known yet, the access is deferred until the rest of the body has been checked.

use ribo_diagnostics::Code;
use ribo_diagnostics::lines;
use ribo_diagnostics::wording::count;

use super::methods::{Method, library_spelling};
use super::mismatch::EMPTY_DICT;
use super::{BodyChecker, Expected, FAULTY, Typed};
use crate::check::index::Target;
use crate::hir::{Bound, Constructor, ExprId, ExprKind};
use crate::library::LibraryModule;
use crate::reporter::Span;
use crate::syntax::Symbol;
use crate::syntax::ast::{self, Name};
use crate::types::{Head, Ty, Tys};

pub enum Access {
    Field(Name),
    Element(u64),
    Index(Operand),
    Method(Method),
}

/// An argument or index. That of a deferred access is checked at once, while its variables are in scope.
#[derive(Clone, Copy)]
pub enum Operand {
    Written(ast::ExprId),
    Checked(ExprId),
}

pub struct Deferred {
    /// The node to fill in.
    node: ExprId,
    base: ExprId,
    access: Access,
}

/// Deferred accesses are retried in source order, so only one that depends on a later one needs
/// another round. The bound keeps the time linear.
const ROUNDS: usize = 32;

impl BodyChecker<'_, '_> {
    pub(super) fn access(
        &mut self,
        base: ast::ExprId,
        access: Access,
        hint: Option<Ty>,
        span: Span,
    ) -> Typed {
        let base = self.infer(base);
        self.access_of(base, access, hint, span)
    }

    pub(super) fn access_of(
        &mut self,
        base: ExprId,
        mut access: Access,
        hint: Option<Ty>,
        span: Span,
    ) -> Typed {
        let ty = self.type_of(base);
        if let Access::Method(method) = &mut access
            && self.checker.program.types.is_open_integer(ty)
            && let Some(operand) = self.integer_method(method, ty)
        {
            for arg in &mut method.args {
                *arg = Operand::Checked(self.operand(*arg, operand.into()));
            }
            self.deferred.push(Deferred { node: self.nodes.exprs.next_key(), base, access });
            return (ExprKind::Error, ty);
        }
        if !self.checker.program.types.is_unknown(ty) {
            return self.known_access(base, access, hint, span);
        }
        let operands = match &mut access {
            Access::Index(index) => std::slice::from_mut(index),
            Access::Method(method) => &mut method.args[..],
            Access::Field(_) | Access::Element(_) => &mut [],
        };
        operands
            .iter_mut()
            .for_each(|operand| *operand = Operand::Checked(self.infer_operand(*operand)));
        // The caller adds this expression's node next.
        self.deferred.push(Deferred { node: self.nodes.exprs.next_key(), base, access });
        (ExprKind::Error, self.types().fresh())
    }

    pub(super) fn resolve_deferred(&mut self) {
        for _ in 0..ROUNDS {
            for deferred in std::mem::take(&mut self.deferred) {
                if self.checker.reporter.is_full() {
                    return;
                }
                if self.checker.program.types.is_unknown(self.type_of(deferred.base)) {
                    self.deferred.push(deferred);
                    continue;
                }
                let Deferred { node, base, access } = deferred;
                let (wanted, span) = (self.type_of(node), self.span_of(node));
                let (kind, ty) = self.known_access(base, access, Some(wanted), span);
                (self.nodes.exprs[node].kind, self.nodes.exprs[node].ty) = (kind, ty);
                self.expect(node, wanted.into());
            }
        }
        if self.deferred.iter().any(|it| self.is_at_cursor(&it.access)) {
            self.offer_members(Ty::ERROR);
        }
        let is_unexplained = self.checker.reporter.error_count() == self.errors_before;
        if let Some(first) = self.deferred.first().filter(|_| is_unexplained) {
            self.error(Code::TypeNeeded, self.span_of(first.base), "the type of this value must be known here")
                .label("its type cannot be inferred")
                .help("write the type where it is declared, as in `|p: Point|` or `var names: [Text] = [];`");
        }
    }

    pub(super) fn operand(&mut self, operand: Operand, expected: Expected) -> ExprId {
        match operand {
            Operand::Written(id) => self.check(id, expected),
            Operand::Checked(expr) => {
                self.expect(expr, expected);
                expr
            }
        }
    }

    pub(super) fn infer_operand(&mut self, operand: Operand) -> ExprId {
        match operand {
            Operand::Written(id) => self.infer(id),
            Operand::Checked(expr) => expr,
        }
    }

    fn known_access(
        &mut self,
        base: ExprId,
        access: Access,
        hint: Option<Ty>,
        span: Span,
    ) -> Typed {
        let ty = self.type_of(base);
        if self.is_at_cursor(&access) {
            self.offer_members(ty);
        }
        match access {
            Access::Method(method) if ty == Ty::ERROR => self.skip_operands(method.args),
            Access::Method(method) => self.method(base, method, hint, span),
            Access::Index(index) => self.index(base, index, span),
            _ if ty == Ty::ERROR => FAULTY,
            Access::Field(name) => match self.find_field(ty, name.symbol) {
                Some((position, field)) => {
                    self.note_field(ty, name, position);
                    (ExprKind::Field(base, position), field)
                }
                None => {
                    self.report_unknown_field(ty, name);
                    FAULTY
                }
            },
            Access::Element(position) => self.element(base, position, span),
        }
    }

    fn is_at_cursor(&self, access: &Access) -> bool {
        matches!(*access, Access::Field(name) | Access::Method(Method { name, .. }) if self.checker.is_cursor(name))
    }

    pub(super) fn note_field(&mut self, ty: Ty, name: Name, position: usize) {
        if self.checker.index.is_some()
            && let Head::Adt(adt) = self.types().head(ty)
        {
            self.checker.note_use(name.span, Target::Field(Constructor::Struct(adt), position));
        }
    }

    /// The position and type of a struct's field.
    pub(super) fn find_field(&mut self, ty: Ty, name: Symbol) -> Option<(usize, Ty)> {
        let Head::Adt(adt) = self.types().head(ty) else { return None };
        self.field_of(Constructor::Struct(adt), ty, name).filter(|_| self.sees_inside(adt))
    }

    pub(super) fn report_unknown_field(&mut self, ty: Ty, name: Name) {
        let checker = &self.checker;
        let text = &checker.program.symbols[name.symbol];
        let method = library_spelling(text).unwrap_or(text);
        let is_method = LibraryModule::has_method(ty, method, &checker.program.types);
        let call = is_method.then(|| (name.span, format!("{method}()")));
        let help = match checker.program.types.head(ty) {
            _ if is_method => Some(format!("it is a method: write `{method}()`")),
            Head::Adt(adt) if checker.program.adts[adt].fields().is_none() => {
                Some("take an enum apart with `match` or `if let`".into())
            }
            Head::Adt(adt) if !adt.is_opaque() => {
                self.suggest_field(Constructor::Struct(adt), name)
            }
            _ => None,
        };
        let message =
            format!("{} has no field {}", checker.describe(ty), checker.quote(name.symbol));
        (self
            .error(Code::UnknownField, name.span, message)
            .label("no such field")
            .maybe_help(help))
        .fix("Call the method", call);
    }

    /// A line that starts with `(` or `[` continues the one before. If `value` ends a line and can be
    /// neither called nor indexed, that was not meant. Says whether that is so.
    pub(super) fn notice_run_on_line(&mut self, value: Span) -> bool {
        let after = &self.checker.reporter.source(value.file).text()[value.end as usize..];
        let after = after.trim_start_matches([' ', '\t']);
        let ends_line = after.starts_with(lines::ENDS) || after.starts_with("//");
        if ends_line {
            self.run_on_line.get_or_insert(value);
        }
        ends_line
    }

    fn element(&mut self, base: ExprId, position: u64, span: Span) -> Typed {
        let ty = self.type_of(base);
        let elements = self.types().args_of(ty, Head::Tuple);
        if let Some(&element) =
            elements.as_ref().and_then(|elements| elements.get(position as usize))
        {
            return (ExprKind::Field(base, position as usize), element);
        }
        let label = match elements {
            Some(elements) => {
                format!("it has {}, counted from 0", count(elements.len(), "element"))
            }
            None => "it is not a tuple".into(),
        };
        let message = format!("{} has no element `.{position}`", self.checker.describe(ty));
        self.error(Code::UnknownField, span, message).label(label);
        FAULTY
    }

    fn index(&mut self, base: ExprId, index: Operand, span: Span) -> Typed {
        let ty = self.type_of(base);
        let (head, args) = (self.types().head(ty), Tys::from(self.types().args(ty)));
        let (key, element) = match (head, &args[..]) {
            (Head::Array | Head::Text, _)
                if let Operand::Written(id) = index
                    && let ast::ExprKind::Range { .. } = self.ast.exprs[id].kind =>
            {
                self.error(Code::TypeMismatch, span, "a range is no index")
                    .help("`.slice(from, to)` takes a part");
                return self.skip_operands(vec![index]);
            }
            (Head::Array, &[element]) => (Ty::INT, element),
            (Head::Dict, &[key, value]) => {
                self.require(Bound::Key, key, span);
                (key, value)
            }
            _ if ty == Ty::ERROR || self.notice_run_on_line(self.span_of(base)) => {
                return self.skip_operands(vec![index]);
            }
            _ => {
                let help = match head {
                    Head::Text => Some("use `.byte(i)`, `.chars()` or `.slice(from, to)`"),
                    _ if ty == Ty::UNIT => Some(EMPTY_DICT),
                    Head::Tuple => Some("a tuple's elements are `.0`, `.1` and so on"),
                    _ => None,
                };
                let message = format!("{} cannot be indexed", self.checker.describe(ty));
                self.error(Code::TypeMismatch, span, message)
                    .label("not an array or a dict")
                    .maybe_help(help);
                return self.skip_operands(vec![index]);
            }
        };
        (ExprKind::Index(base, self.operand(index, key.into())), element)
    }
}
