//! The layout of expressions and statements.
//!
//! Each function gives the brackets that its expression ends in, as a [`Hug`]. When the expression is
//! the last argument of a call, those alone may be broken: `f(a, |x| {` … `})`.

use ribo_pretty::{Hug, Rule, Step};

use super::gaps::{Closing, Gap};
use super::writer::{List, Writer};
use crate::limits::recurse;
use crate::syntax::Token;
use crate::syntax::ast::*;

/// Where an expression stands, which decides how readily an `if` or a `match` takes one line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Position {
    Statement,
    /// As the value of a block or an arm.
    Result,
    Inline,
}

/// The most arms that a `match` on one line has.
const INLINE_ARMS: usize = 2;

impl Writer<'_> {
    pub fn expr(&mut self, id: ExprId) -> Option<Hug> {
        self.expr_at(id, Position::Inline)
    }

    fn expr_at(&mut self, id: ExprId, position: Position) -> Option<Hug> {
        recurse(|| self.any_expr(id, position))
    }

    fn any_expr(&mut self, id: ExprId, position: Position) -> Option<Hug> {
        let Expr { kind, span } = &self.ast.exprs[id];
        match *kind {
            ExprKind::Literal(Literal::Text(_)) | ExprKind::Template(..) => {
                return Some(self.verbatim(*span));
            }
            ExprKind::Literal(_) | ExprKind::Name(_) | ExprKind::Discard => {
                self.token();
            }
            ExprKind::Paren(inner) => {
                self.token();
                self.expr(inner);
                self.token();
            }
            ExprKind::Tuple(ref elements) => return self.elements(List::Tuple, elements),
            ExprKind::Array(ref elements) => {
                let is_filled = elements.iter().all(|&it| self.is_short(self.ast.exprs[it].span));
                return self.elements(if is_filled { List::Filled } else { List::Plain }, elements);
            }
            ExprKind::Dict(ref entries) => {
                return self.grouped_list(
                    Rule::Fit,
                    List::Plain,
                    entries,
                    |this, &[key, value]| {
                        this.expr(key);
                        this.keyword();
                        this.expr(value);
                    },
                );
            }
            ExprKind::Inout(place) => {
                self.token();
                self.expr(place);
            }
            ExprKind::Repeat { element, count } => {
                self.token();
                self.expr(element);
                self.separator();
                self.gap(Gap::Space);
                self.expr(count);
                self.token();
            }
            ExprKind::Unary(op, operand) => {
                self.token();
                // `--1` would look like a decrement.
                if op == UnaryOp::Negate && self.is_at(Token::Minus) {
                    self.gap(Gap::Space);
                }
                self.expr(operand);
            }
            ExprKind::Binary(op, ..) => self.operands(id, op),
            ExprKind::Range { from, to, .. } => {
                self.expr(from);
                self.token();
                self.expr(to);
            }
            ExprKind::Cast(value, _) => {
                self.expr(value);
                self.infix();
                self.token();
            }
            ExprKind::Field(..)
            | ExprKind::Element(..)
            | ExprKind::Index(..)
            | ExprKind::Call(..)
            | ExprKind::Try(_) => return self.postfixes(id),
            ExprKind::Closure { ref params, result, body } => {
                self.closure_head(params, result);
                self.gap(Gap::Space);
                return self.expr(body);
            }
            ExprKind::Assign { target, value, .. } => {
                self.expr(target);
                self.defined_as(value, Position::Inline);
            }
            ExprKind::Block(..) => return self.block(id, Rule::Fit),
            ExprKind::If { .. } => return self.branches(id, position),
            ExprKind::Match(value, ref arms) => return self.arms(value, arms, position),
            ExprKind::For { pattern, source, body } => {
                self.keyword();
                self.pattern(pattern);
                self.infix();
                self.expr(source);
                self.gap(Gap::BeforeBrace);
                self.tall_block(body);
            }
            ExprKind::While(ref condition, body) => {
                self.heading(condition);
                self.tall_block(body);
            }
            ExprKind::Loop(body) => {
                self.keyword();
                return self.tall_block(body);
            }
            ExprKind::Labelled(_, inner) => {
                self.token();
                self.keyword();
                return self.expr_at(inner, position);
            }
            ExprKind::Break(label, value) => self.jump(label, value),
            ExprKind::Continue(label) => self.jump(label, None),
            ExprKind::Return(value) => self.jump(None, value),
        }
        None
    }

    fn jump(&mut self, label: Option<Name>, value: Option<ExprId>) {
        self.token();
        if label.is_some() {
            self.gap(Gap::Space);
            self.token();
        }
        if let Some(value) = value {
            self.gap(Gap::Space);
            self.expr(value);
        }
    }

    pub fn closure_head(&mut self, params: &[Param], result: Option<TypeId>) {
        self.grouped_list(Rule::Reluctant, List::Plain, params, Self::param);
        self.result(result);
    }

    fn elements(&mut self, list: List, elements: &[ExprId]) -> Option<Hug> {
        self.grouped_list(Rule::Fit, list, elements, |this, &element| _ = this.expr(element))
    }

    /// A sign such as `=` or `=>`, and the value after it.
    pub fn defined_as(&mut self, value: ExprId, position: Position) {
        self.gap(Gap::Space);
        self.operator();
        let rule = match self.ast.exprs[value].kind {
            _ if self.is_gap_broken() => Rule::Fit,
            ExprKind::Block(..) => {
                self.gap(Gap::Space);
                self.expr(value);
                return;
            }
            _ => Rule::Hang { is_eager: !self.breaks_in_brackets(value) },
        };
        self.begin();
        self.indented(|this| {
            this.gap(Gap::Line);
            this.expr_at(value, position);
        });
        self.end(rule);
    }

    /// Whether it looks best when it starts where it is, and is broken within its last brackets.
    pub fn breaks_in_brackets(&self, id: ExprId) -> bool {
        match self.ast.exprs[id].kind {
            ExprKind::Call(callee, _) => !self.is_method(callee),
            ExprKind::Tuple(_)
            | ExprKind::Array(_)
            | ExprKind::Dict(_)
            | ExprKind::Closure { .. } => true,
            _ => self.is_braced(id),
        }
    }

    fn is_braced(&self, id: ExprId) -> bool {
        use ExprKind::*;
        matches!(
            self.ast.exprs[id].kind,
            Block(..) | If { .. } | Match(..) | For { .. } | While(..) | Loop(_) | Labelled(..)
        )
    }

    pub fn block(&mut self, id: ExprId, rule: Rule) -> Option<Hug> {
        let hug = self.group(rule, |this| this.statements(id))?;
        Some(Hug { is_eager: true, ..hug })
    }

    pub fn tall_block(&mut self, id: ExprId) -> Option<Hug> {
        self.gap(Gap::None);
        self.begin();
        self.statements(id);
        self.end_tall()
    }

    /// A block whose breaks belong to the innermost group. Only one that is nothing but a value
    /// without braces can be on one line.
    fn statements(&mut self, id: ExprId) {
        let ExprKind::Block(ref statements, value) = self.ast.exprs[id].kind else {
            unreachable!("the grammar has a block here")
        };
        self.token();
        self.steps.push(Step::Indent);
        self.skip_semicolons();
        for statement in statements {
            self.gap(Gap::Hard);
            match *statement {
                Statement::Let { pattern, ty, value, otherwise, .. } => {
                    self.keyword();
                    self.binding(pattern, ty);
                    self.defined_as(value, Position::Inline);
                    if let Some(block) = otherwise {
                        self.infix();
                        self.block(block, Rule::Fit);
                    }
                }
                Statement::Expr { value, .. } => _ = self.expr_at(value, Position::Statement),
            }
            if statement.has_semicolon() {
                self.separator();
            }
            self.skip_semicolons();
        }
        if let Some(value) = value {
            let is_tall = !statements.is_empty() || self.is_braced(value);
            self.gap(if is_tall { Gap::Hard } else { Gap::Line });
            self.expr_at(value, Position::Result);
        }
        let is_empty = statements.is_empty() && value.is_none();
        self.close(if is_empty { Closing::Empty } else { Closing::Statement }, Gap::Line);
    }

    fn skip_semicolons(&mut self) {
        while self.is_at(Token::Semicolon) {
            self.skip();
        }
    }

    /// `if` or `while`, up to the brace.
    fn heading(&mut self, condition: &Condition) {
        self.keyword();
        if let Some(pattern) = condition.pattern {
            self.keyword();
            self.pattern(pattern);
            self.defined_as(condition.value, Position::Inline);
        } else {
            self.expr(condition.value);
        }
        self.gap(Gap::BeforeBrace);
    }

    /// An `if` with all its `else`s, whose blocks are broken together.
    fn branches(&mut self, id: ExprId, position: Position) -> Option<Hug> {
        self.gap(Gap::None);
        self.begin();
        let (mut next, mut conditions) = (Some(id), 0);
        while let Some(branch) = next
            && let ExprKind::If { ref condition, then, otherwise } = self.ast.exprs[branch].kind
        {
            self.heading(condition);
            self.statements(then);
            if otherwise.is_some() {
                self.infix();
            }
            (next, conditions) = (otherwise, conditions + 1);
        }
        if let Some(last) = next {
            self.statements(last);
        }
        let is_value = match position {
            Position::Statement => false,
            Position::Result => conditions == 1,
            Position::Inline => true,
        };
        if is_value && next.is_some() { self.end(Rule::Fit) } else { self.end_tall() }
    }

    fn arms(&mut self, value: ExprId, arms: &[Arm], position: Position) -> Option<Hug> {
        self.keyword();
        self.expr(value);
        self.gap(Gap::BeforeBrace);
        let is_short = position == Position::Inline
            && arms.len() <= INLINE_ARMS
            && arms.iter().all(|arm| arm.guard.is_none() && !self.is_braced(arm.body));
        self.begin();
        self.list(List::Braced, arms, Self::arm);
        let hug = if is_short { self.end(Rule::Fit) } else { self.end_tall() }?;
        Some(Hug { is_eager: true, ..hug })
    }

    fn arm(&mut self, arm: &Arm) {
        self.pattern(arm.pattern);
        if let Some(guard) = arm.guard {
            self.begin();
            self.indented(|this| {
                this.gap(Gap::Line);
                this.keyword();
                this.expr(guard);
            });
            self.end(Rule::Fit);
        }
        self.defined_as(arm.body, Position::Result);
    }
}
