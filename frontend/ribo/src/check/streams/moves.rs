//! Move checking: any use of a variable that holds a stream uses it up, until it is assigned again.
//!
//! One walk in the order of evaluation carries the variables that some path has used up. A loop is
//! not walked twice: it is an error if a turn ends with a variable used up that it started with.

use foldhash::HashMap;
use ribo_diagnostics::Code;
use ribo_diagnostics::wording::quoted;

use crate::hir::{Arm, DefinitionId, ExprId, ExprKind, LocalId, Nodes, Piece, Program, Statement};
use crate::limits::recurse;
use crate::reporter::{Reporter, Span};
use crate::syntax::ast::BinaryOp;
use crate::types::Head;

const COLLECT: &str = "to go over it again, make it an array with `collect()`";

/// Where each variable was used up. `None` where control cannot come.
type Moved = Option<HashMap<LocalId, Span>>;

pub fn check(id: DefinitionId, program: &Program, reporter: &mut Reporter) {
    let Some(body) = &program.definitions[id].body else { return };
    let (nodes, moved, loops) = (&body.nodes, Some(HashMap::default()), Vec::new());
    let mut walk = Walk { program, nodes, reporter, moved, loops, barrier: None };
    if nodes.locals.keys().any(|local| walk.is_stream(local)) {
        walk.expr(body.value);
    }
}

struct Walk<'a> {
    program: &'a Program,
    nodes: &'a Nodes,
    reporter: &'a mut Reporter,
    moved: Moved,
    /// The innermost is last.
    loops: Vec<Jumps>,
    /// The innermost closure or guard, which may use no stream from outside, and what it is called.
    barrier: Option<(Span, &'static str)>,
}

#[derive(Default)]
struct Jumps {
    breaks: Moved,
    continues: Moved,
}

impl Walk<'_> {
    fn expr(&mut self, id: ExprId) {
        recurse(|| self.parts(id));
    }

    fn all(&mut self, ids: impl IntoIterator<Item = ExprId>) {
        ids.into_iter().for_each(|id| self.expr(id));
    }

    fn parts(&mut self, id: ExprId) {
        use ExprKind::*;
        let expr = &self.nodes.exprs[id];
        match expr.kind {
            Literal(_) | Decimal(_) | Global(_) | Function(_) | Discard | Error => {}
            Local(local) => self.use_up(local, expr.span),
            Field(part, _) | Unary(_, part) | Cast(part) | Try(part) | Inout(part, _) => {
                self.expr(part)
            }
            Binary(BinaryOp::And | BinaryOp::Or, left, right) => {
                self.expr(left);
                let after = self.branch(|this| this.expr(right));
                join(&mut self.moved, after);
            }
            Index(a, b) | Binary(_, a, b) | Range { from: a, to: b, .. } => self.all([a, b]),
            Repeat { element, count } => self.all([element, count]),
            Tuple(ref parts) | Array(ref parts) | Call(_, ref parts, _) => self.all(parts.clone()),
            Dict(ref entries) => self.all(entries.concat()),
            Record { ref fields, base, .. } => self.all(fields.iter().map(|it| it.1).chain(base)),
            CallValue(function, ref args) => self.all([function].into_iter().chain(args.clone())),
            Template(ref pieces) => self.all(pieces.iter().filter_map(|piece| match *piece {
                Piece::Hole { value, .. } => Some(value),
                Piece::Text(_) => None,
            })),
            Closure { body, .. } => self.behind_barrier(expr.span, "closure", body),
            Assign { target, value, .. } => {
                self.expr(value);
                match (&self.nodes.exprs[target].kind, &mut self.moved) {
                    (Local(local), moved) => _ = moved.as_mut().map(|it| it.remove(local)),
                    _ => self.expr(target),
                }
            }
            Block(ref statements, value) => {
                statements.iter().for_each(|statement| self.statement(statement));
                self.all(value);
            }
            If { condition, then, otherwise } => {
                self.expr(condition);
                let after = self.branch(|this| this.expr(then));
                self.all(otherwise);
                join(&mut self.moved, after);
            }
            Match(value, ref arms) => self.arms(value, arms),
            For { source, body, .. } => {
                self.expr(source);
                self.repeat(self.nodes.exprs[body].span, |this| this.leave_or(body));
            }
            While { condition, body } => self.repeat(expr.span, |this| {
                this.expr(condition);
                this.leave_or(body);
            }),
            Loop(body) => self.repeat(expr.span, |this| this.expr(body)),
            Break(depth, value) => {
                self.all(value);
                self.jump(depth, |jumps| &mut jumps.breaks);
            }
            Continue(depth) => self.jump(depth, |jumps| &mut jumps.continues),
            Return(value) => {
                self.all(value);
                self.moved = None;
            }
        }
    }

    fn statement(&mut self, statement: &Statement) {
        match *statement {
            Statement::Let(_, value) | Statement::Expr(value) => self.expr(value),
            Statement::LetElse { value, otherwise, .. } => {
                self.expr(value);
                self.branch(|this| this.expr(otherwise));
            }
        }
    }

    fn arms(&mut self, value: ExprId, arms: &[Arm]) {
        self.expr(value);
        let mut after = None;
        for arm in arms {
            // A guard that fails would leave a stream used up for the arms below.
            if let Some(guard) = arm.guard {
                self.behind_barrier(self.nodes.exprs[guard].span, "guard", guard);
            }
            join(&mut after, self.branch(|this| this.expr(arm.body)));
        }
        self.moved = after;
    }

    /// Walks code that may not run, and gives what has been used up after it.
    fn branch(&mut self, walk: impl FnOnce(&mut Self)) -> Moved {
        self.reporter.budget().work(32 * self.moved.as_ref().map_or(0, HashMap::len));
        let before = self.moved.clone().filter(|_| !self.reporter.is_full());
        walk(self);
        std::mem::replace(&mut self.moved, before)
    }

    fn behind_barrier(&mut self, span: Span, name: &'static str, body: ExprId) {
        let outer = self.barrier.replace((span, name));
        self.branch(|this| this.expr(body));
        self.barrier = outer;
    }

    fn leave_or(&mut self, body: ExprId) {
        self.branch(|this| this.jump(0, |jumps| &mut jumps.breaks));
        self.expr(body);
    }

    fn jump(&mut self, depth: usize, target: fn(&mut Jumps) -> &mut Moved) {
        let moved = self.moved.take();
        self.loops.iter_mut().nth_back(depth).into_iter().zip([moved]).for_each(
            |(jumps, moved)| {
                join(target(jumps), moved);
            },
        );
    }

    /// `span` covers the variables that each turn declares anew.
    fn repeat(&mut self, span: Span, turn: impl FnOnce(&mut Self)) {
        self.loops.push(Jumps::default());
        let mut again = self.branch(turn);
        let Jumps { breaks, continues } = self.loops.pop().unwrap_or_default();
        join(&mut again, continues);
        let before = std::mem::replace(&mut self.moved, breaks).unwrap_or_default();
        let mut lost = Vec::from_iter(again.iter().flatten().map(|(&local, &at)| (at, local)));
        lost.retain(|&(_, local)| {
            !self.is_declared_in(span, local) && !before.contains_key(&local)
        });
        lost.sort_by_key(|&(at, _)| at);
        for (at, local) in lost {
            let message = format!("the stream {} is used in each turn of a loop", self.name(local));
            self.reporter
                .error(Code::StreamMisuse, at, message)
                .label("the first turn uses it up")
                .help(COLLECT);
        }
        // The loop may be left at the start of a later turn. What was just reported is not repeated.
        again.iter_mut().for_each(|it| it.retain(|local, _| before.contains_key(local)));
        if self.moved.is_some() {
            join(&mut self.moved, again);
        }
    }

    fn use_up(&mut self, local: LocalId, span: Span) {
        if !self.is_stream(local) {
            return;
        }
        if let Some((_, place)) = self.barrier.filter(|it| !self.is_declared_in(it.0, local)) {
            let message = format!("the stream {} cannot be used in a {place}", self.name(local));
            self.reporter.error(Code::StreamMisuse, span, message).help(super::USE_IT_UP);
        } else if let Some(first) = self.moved.as_mut().and_then(|it| it.insert(local, span)) {
            let message = format!("the stream {} is used twice", self.name(local));
            let error = self.reporter.error(Code::StreamMisuse, span, message).label("used again");
            error.also(first, "this uses it up").help(COLLECT);
        }
    }

    fn is_stream(&self, local: LocalId) -> bool {
        self.program.types.head(self.nodes.locals[local].ty) == Head::Stream
    }

    fn is_declared_in(&self, span: Span, local: LocalId) -> bool {
        let declared = self.nodes.locals[local].name.span;
        declared.file == span.file && (span.start..span.end).contains(&declared.start)
    }

    fn name(&self, local: LocalId) -> String {
        quoted(&self.program.symbols[self.nodes.locals[local].name.symbol])
    }
}

fn join(into: &mut Moved, other: Moved) {
    if let Some(other) = other {
        into.get_or_insert_default().extend(other);
    }
}
