//! What the grammar's actions call to make nodes. It applies operator precedence, and refuses trees
//! that nest beyond the limit, so that every later walk has a bounded depth.

use super::ast::*;
use crate::limits;
use crate::reporter::{FileId, Span};

pub struct Builder<'a> {
    file: FileId,
    ast: &'a mut Ast,
    /// The start and height of each finished node that has no parent yet, from left to right.
    roots: Vec<(u32, u32)>,
}

/// A fault in text that fits the grammar.
pub enum Refusal {
    TooDeep(Span),
    ChainedComparison(Span),
}

/// Operands and operators still waiting for their right sides, in rising precedence.
pub struct Chain {
    waiting: Vec<(ExprId, BinaryOp)>,
    last: ExprId,
}

impl Chain {
    pub fn new(first: ExprId) -> Self {
        Self { waiting: Vec::new(), last: first }
    }
}

impl<'a> Builder<'a> {
    pub fn new(file: FileId, ast: &'a mut Ast) -> Self {
        Self { file, ast, roots: Vec::new() }
    }

    pub fn span(&self, start: u32, end: u32) -> Span {
        Span { file: self.file, start, end }
    }

    pub fn expr(&mut self, start: u32, kind: ExprKind, end: u32) -> Result<ExprId, Refusal> {
        let span = self.track_height(start, end)?;
        Ok(self.ast.exprs.push(Expr { kind, span }))
    }

    pub fn pattern(
        &mut self,
        start: u32,
        kind: PatternKind,
        end: u32,
    ) -> Result<PatternId, Refusal> {
        let span = self.track_height(start, end)?;
        Ok(self.ast.patterns.push(Pattern { kind, span }))
    }

    pub fn ty(&mut self, start: u32, kind: TypeKind, end: u32) -> Result<TypeId, Refusal> {
        let span = self.track_height(start, end)?;
        Ok(self.ast.types.push(Type { kind, span }))
    }

    /// Makes the roots within `start..end` the children of a new one, and refuses it if it is too high.
    fn track_height(&mut self, start: u32, end: u32) -> Result<Span, Refusal> {
        let after = self.roots.iter().rev().take_while(|root| root.0 >= end).count();
        let last = self.roots.len() - after;
        let first =
            last - self.roots[..last].iter().rev().take_while(|root| root.0 >= start).count();
        let height = 1 + self.roots.drain(first..last).map(|root| root.1).max().unwrap_or(0);
        self.roots.insert(first, (start, height));
        let span = self.span(start, end);
        if height > limits::NESTING { Err(Refusal::TooDeep(span)) } else { Ok(span) }
    }

    pub fn block(
        &mut self,
        start: u32,
        mut statements: Vec<Statement>,
        mut value: Option<ExprId>,
        end: u32,
    ) -> Result<ExprId, Refusal> {
        if value.is_none()
            && let Some(&Statement::Expr { value: last, has_semicolon: false }) = statements.last()
        {
            statements.pop();
            value = Some(last);
        }
        self.expr(start, ExprKind::Block(statements, value), end)
    }

    pub fn extend(
        &mut self,
        mut chain: Chain,
        op: BinaryOp,
        next: ExprId,
    ) -> Result<Chain, Refusal> {
        while let Some((left, earlier)) =
            chain.waiting.pop_if(|(_, earlier)| earlier.precedence() >= op.precedence())
        {
            if earlier.is_comparison() && op.is_comparison() {
                let span = self.ast.exprs[left].span.to(self.ast.exprs[next].span);
                return Err(Refusal::ChainedComparison(span));
            }
            chain.last =
                self.between(left, ExprKind::Binary(earlier, left, chain.last), chain.last)?;
        }
        chain.waiting.push((chain.last, op));
        chain.last = next;
        Ok(chain)
    }

    pub fn finish(&mut self, chain: Chain) -> Result<ExprId, Refusal> {
        chain.waiting.into_iter().try_rfold(chain.last, |right, (left, op)| {
            self.between(left, ExprKind::Binary(op, left, right), right)
        })
    }

    pub fn assign(
        &mut self,
        target: Chain,
        op: Option<BinaryOp>,
        value: ExprId,
    ) -> Result<ExprId, Refusal> {
        let target = self.finish(target)?;
        self.between(target, ExprKind::Assign { op, target, value }, value)
    }

    pub fn range(&mut self, from: Chain, inclusive: bool, to: Chain) -> Result<ExprId, Refusal> {
        let (from, to) = (self.finish(from)?, self.finish(to)?);
        self.between(from, ExprKind::Range { from, to, inclusive }, to)
    }

    fn between(&mut self, first: ExprId, kind: ExprKind, last: ExprId) -> Result<ExprId, Refusal> {
        self.expr(self.ast.exprs[first].span.start, kind, self.ast.exprs[last].span.end)
    }
}
