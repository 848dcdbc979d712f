//! Lowers loops, and the ranges that they go over.

use ribo_lower::{Expr, Label, Primitive, Range};

use super::expr::BodyLowerer;
use crate::hir::{ExprId, ExprKind, PatternId};
use crate::types::{Head, Ty};

impl BodyLowerer<'_, '_> {
    pub fn for_loop(&mut self, pattern: PatternId, source: ExprId, body: ExprId) -> Expr {
        let ((label, body), pattern) = (self.loop_body(body), self.pattern(pattern));
        if let ExprKind::Range { from, to, inclusive } = self.nodes.exprs[source].kind {
            return Expr::for_range(label, pattern, self.range(from, to, inclusive), body);
        }
        let value = self.expr(source);
        match self.head_of(source) {
            Head::Set => {
                Expr::for_each(label, pattern, Expr::primitive(Primitive::DictKeys, [value]), body)
            }
            Head::Stream => self.lowerer.for_each_in_stream(label, pattern, value, body),
            Head::Dict => {
                let dict = self.lowerer.module.local("dict");
                let columns = [Primitive::DictKeys, Primitive::DictValues]
                    .map(|it| Expr::primitive(it, [dict.get()]));
                let entries = Expr::primitive(Primitive::Zip, columns);
                Expr::block(
                    [Expr::let_(dict, value)],
                    Expr::for_each(label, pattern, entries, body),
                )
            }
            _ => Expr::for_each(label, pattern, value, body),
        }
    }

    pub fn range(&mut self, from: ExprId, to: ExprId, inclusive: bool) -> Range {
        let bounds = if inclusive { Range::inclusive } else { Range::exclusive };
        let range = bounds(self.expr(from), self.expr(to));
        if self.type_of(from) == Ty::UINT { range.unsigned() } else { range }
    }

    pub fn loop_body(&mut self, body: ExprId) -> (Label, Expr) {
        let label = self.lowerer.module.label();
        self.loops.push(label);
        let body = self.expr(body);
        self.loops.pop();
        (label, body)
    }

    pub fn enclosing_loop(&self, depth: usize) -> Label {
        *self.loops.iter().nth_back(depth).expect("the checker allows jumps only in loops")
    }
}
