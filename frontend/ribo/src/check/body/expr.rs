//! The walk over expressions, and the forms that build values: literals, tuples, arrays, closures.

use foldhash::HashMap;
use ribo_diagnostics::Code;
use ribo_diagnostics::wording::count;

use super::access::{Access, Operand};
use super::{BodyChecker, Expected, FAULTY, Frame, Typed};
use crate::hir::{Bound, ExprId, ExprKind, Literal};
use crate::limits::recurse;
use crate::reporter::Span;
use crate::syntax::ast::{self, ExprKind as Written};
use crate::types::{Head, Numbers, Ty, Tys};

impl BodyChecker<'_, '_> {
    pub(super) fn check(&mut self, id: ast::ExprId, expected: impl Into<Expected>) -> ExprId {
        self.expr(id, Some(expected.into()))
    }

    pub(super) fn infer(&mut self, id: ast::ExprId) -> ExprId {
        self.expr(id, None)
    }

    pub(super) fn expr(&mut self, id: ast::ExprId, expected: Option<Expected>) -> ExprId {
        let written = self.ast.unparenthesised(id);
        if self.is_abandoned || self.checker.reporter.is_full() {
            return self.add(FAULTY, written.span);
        }
        let typed = recurse(|| self.typed(written, expected));
        let expr = self.add(typed, written.span);
        if let Some(expected) = expected {
            self.expect(expr, expected);
        }
        self.notice_overflow(written.span);
        expr
    }

    pub(super) fn notice_overflow(&mut self, span: Span) {
        if self.is_abandoned {
            self.types().overflowed = false;
        } else {
            self.is_abandoned = self.checker.report_overflow(span);
        }
    }

    fn typed(&mut self, written: &ast::Expr, expected: Option<Expected>) -> Typed {
        let span = written.span;
        let hint = expected.map(|expected| self.types().shallow(expected.ty));
        match written.kind {
            Written::Literal(value) => self.literal_expr(value, false, hint, span),
            Written::Template(head, ref holes) => self.template(head, holes),
            Written::Name(symbol) => self.name(ast::Name { symbol, span }, hint),
            Written::Discard => {
                self.error(Code::NotAValue, span, "`_` is not a value")
                    .help("it stands only in a pattern or on the left of an assignment");
                FAULTY
            }
            Written::Paren(inner) => self.typed(self.ast.unparenthesised(inner), expected),
            Written::Tuple(ref elements) => self.tuple(elements, expected),
            Written::Array(ref elements) => self.array(elements, expected),
            Written::Repeat { element, count } => {
                let wanted = self.expected_parts(expected, Head::Array, 1);
                let element = self.expr(element, wanted(0));
                let count = self.check(count, Ty::INT);
                (ExprKind::Repeat { element, count }, self.array_of(self.type_of(element)))
            }
            Written::Unary(op, operand) => self.unary(op, operand, hint, span),
            Written::Binary(op, left, right) => self.binary(op, left, right, expected),
            Written::Range { from, to, inclusive } => self.range(from, to, inclusive, expected),
            Written::Dict(ref entries) => self.dict(entries, expected, span),
            Written::Inout(place) => self.inout_argument(place),
            Written::Cast(value, ty) => self.cast(value, ty),
            Written::Field(base, name) => match self.namespace(base) {
                Some(namespace) => self.member(namespace, name, hint, span),
                None => self.access(base, Access::Field(name), hint, span),
            },
            Written::Element(base, position) => {
                self.access(base, Access::Element(position), hint, span)
            }
            Written::Index(base, index) => {
                self.access(base, Access::Index(Operand::Written(index)), hint, span)
            }
            Written::Call(callee, ref args) => self.call(callee, args, hint, span),
            Written::Try(value) => self.question_mark(value, span),
            Written::Closure { ref params, result, body } => {
                self.closure(params, result, body, hint, span)
            }
            Written::Assign { op, target, value } => self.assign(op, target, value),
            Written::Block(ref statements, value) => self.block(statements, value, expected, span),
            Written::If { ref condition, then, otherwise } => {
                self.conditional(condition, then, otherwise, expected, span)
            }
            Written::Match(value, ref arms) => self.match_expr(value, arms, expected, span),
            Written::For { .. } | Written::While(..) | Written::Loop(_) => {
                self.any_loop(written, None, expected)
            }
            Written::Labelled(label, inner) => {
                self.any_loop(&self.ast.exprs[inner], Some(label), expected)
            }
            Written::Break(label, value) => self.break_expr(label, value, span),
            Written::Continue(label) => self.continue_expr(label, span),
            Written::Return(value) => self.return_expr(value, span),
        }
    }

    /// Checks the parts of an expression that is already reported, for the errors of their own.
    pub(super) fn skip(&mut self, parts: impl IntoIterator<Item = ast::ExprId>) -> Typed {
        parts.into_iter().for_each(|part| _ = self.check(part, Ty::ERROR));
        FAULTY
    }

    /// What is expected of each part of a value, if the whole is expected to have this form.
    fn expected_parts(
        &mut self,
        expected: Option<Expected>,
        head: Head,
        length: usize,
    ) -> impl Fn(usize) -> Option<Expected> + use<> {
        let parts = expected.and_then(|expected| self.types().args_of(expected.ty, head));
        let parts = parts.filter(|parts| parts.len() == length);
        let is_faulty = expected.is_some_and(|expected| expected.ty == Ty::ERROR);
        move |position| {
            let ty = if is_faulty { Ty::ERROR } else { parts.as_ref()?[position] };
            Some(Expected { ty, because: expected?.because })
        }
    }

    fn tuple(&mut self, elements: &[ast::ExprId], expected: Option<Expected>) -> Typed {
        let wanted = self.expected_parts(expected, Head::Tuple, elements.len());
        let elements = elements.iter().enumerate();
        let elements = elements.map(|(position, &element)| self.expr(element, wanted(position)));
        let elements = elements.collect();
        self.tuple_of(elements)
    }

    pub(super) fn tuple_of(&mut self, elements: Vec<ExprId>) -> Typed {
        let types: Tys = elements.iter().map(|&element| self.type_of(element)).collect();
        (ExprKind::Tuple(elements), self.types().make(Head::Tuple, types))
    }

    fn array(&mut self, written: &[ast::ExprId], expected: Option<Expected>) -> Typed {
        let mut wanted = self.expected_parts(expected, Head::Array, 1)(0);
        let mut elements = Vec::with_capacity(written.len());
        for &element in written {
            let element = self.expr(element, wanted);
            wanted.get_or_insert(self.like(element));
            elements.push(element);
        }
        let element = self.or_fresh(wanted).ty;
        (ExprKind::Array(elements), self.array_of(element))
    }

    fn dict(
        &mut self,
        written: &[[ast::ExprId; 2]],
        expected: Option<Expected>,
        span: Span,
    ) -> Typed {
        let mut wanted = [0, 1].map(self.expected_parts(expected, Head::Dict, 2));
        let (mut entries, mut keys) = (Vec::with_capacity(written.len()), HashMap::default());
        for entry in written {
            let [key, value] = [0, 1].map(|side| {
                let part = self.expr(entry[side], wanted[side]);
                wanted[side].get_or_insert(self.like(part));
                part
            });
            let literal = match self.nodes.exprs[key].kind {
                ExprKind::Literal(Literal::Text(text)) => Some(Ok(text)),
                ExprKind::Literal(Literal::Int(number)) => Some(Err(number)),
                _ => None,
            };
            if let Some(first) = literal.and_then(|literal| keys.insert(literal, self.span_of(key)))
            {
                self.error(Code::Duplicate, self.span_of(key), "this key appears twice")
                    .also(first, "first here");
            }
            entries.push([key, value]);
        }
        let types = wanted.map(|wanted| self.or_fresh(wanted).ty);
        self.require(Bound::Key, types[0], span);
        (ExprKind::Dict(entries), self.types().make(Head::Dict, types))
    }

    /// Its numbers are `Int`s, unless an end or the expected type says otherwise.
    fn range(
        &mut self,
        from: ast::ExprId,
        to: ast::ExprId,
        inclusive: bool,
        expected: Option<Expected>,
    ) -> Typed {
        // A literal start follows the end, so that `0..n` counts in the type of `n`.
        let is_literal = self.is_integer_literal(from);
        let (leader, follower) = if is_literal { (to, from) } else { (from, to) };
        let wanted = self.expected_parts(expected, Head::Array, 1)(0);
        let leader = self.expr(leader, wanted.filter(|wanted| wanted.ty == Ty::UINT));
        let integer = self.types().fresh_number(Numbers::INTEGERS);
        self.expect(leader, integer.into());
        let follower = self.check(follower, self.like(leader));
        let (from, to) = if is_literal { (follower, leader) } else { (leader, follower) };
        (ExprKind::Range { from, to, inclusive }, self.array_of(self.type_of(leader)))
    }

    pub(super) fn array_of(&mut self, element: Ty) -> Ty {
        self.types().make(Head::Array, [element])
    }

    pub(super) fn or_fresh(&mut self, expected: Option<Expected>) -> Expected {
        expected.unwrap_or_else(|| self.types().fresh().into())
    }

    fn closure(
        &mut self,
        params: &[ast::Param],
        result: Option<ast::TypeId>,
        body: ast::ExprId,
        hint: Option<Ty>,
        span: Span,
    ) -> Typed {
        // The types of the parameters, then of the result.
        let length = params.len() + 1;
        let mut is_faulty = hint == Some(Ty::ERROR);
        let mut parts = hint.and_then(|hint| self.types().args_of(hint, Head::Function));
        if let Some(wanted) = parts.take_if(|parts| parts.len() != length) {
            let takes_tuple = wanted.len() == 2 && self.types().head(wanted[0]) == Head::Tuple;
            let message =
                format!("this closure must take {}", count(wanted.len() - 1, "parameter"));
            (self
                .error(Code::WrongArguments, span, message)
                .label(format!("it takes {}", params.len())))
            .maybe_help(takes_tuple.then_some("to take a tuple apart, write `|(a, b)|`"));
            is_faulty = true;
        }
        let mut parts = match parts {
            Some(parts) => parts,
            None if is_faulty => Tys::from_elem(Ty::ERROR, length),
            None => self.types().several_fresh(length),
        };
        let mut because = None;
        for (part, written) in
            parts.iter_mut().zip(params.iter().map(|param| param.ty).chain([result]))
        {
            let written = written.map(|ty| self.annotation(ty));
            because = written.and_then(|written| written.because);
            if let Some(written) = written {
                // A conflict shows when the whole closure is compared with what is expected.
                _ = self.types().unify(*part, written.ty);
                *part = written.ty;
            }
        }

        let result = Expected { ty: parts[params.len()], because };
        let [first, second] = [0, 1].map(|at| parts.get(at).map(|&ty| self.types().shallow(ty)));
        let is_comparator = params.len() == 2 && first == second && result.ty == Ty::BOOL;
        self.frames.push(Frame { result, loops: Vec::new(), is_comparator });
        let (kind, _) = self.branch(|this| {
            let params = this.params(params, &parts);
            ExprKind::Closure { params, body: this.check(body, result) }
        });
        self.frames.pop();
        (kind, if is_faulty { Ty::ERROR } else { self.types().make(Head::Function, parts) })
    }
}
