//! Writes a syntax tree as an indented outline, one node a line. Patterns and types appear as they
//! were written.

use std::fmt::Display;

use ribo_diagnostics::lines;

use super::Symbols;
use super::ast::*;
use crate::limits::recurse;
use crate::reporter::Span;

/// Deeper nodes are indented no further, which keeps the output linear in the input.
const DEEPEST_INDENT: usize = 40;

pub fn dump(ast: &Ast, source: &str, symbols: &Symbols) -> String {
    let mut outline = Outline { ast, source, symbols, depth: 0, output: String::new() };
    let mut comments = ast.comments.iter().peekable();
    for item in &ast.items {
        while let Some(&comment) = comments.next_if(|comment| comment.end <= item.span.end) {
            if comment.end <= item.span.start {
                outline.line(outline.text(comment));
            }
        }
        outline.item(item);
    }
    outline.output
}

struct Outline<'a> {
    ast: &'a Ast,
    source: &'a str,
    symbols: &'a Symbols,
    depth: usize,
    output: String,
}

impl Outline<'_> {
    fn item(&mut self, item: &Item) {
        let body = match item.kind {
            ItemKind::Function { body, .. } | ItemKind::Test { body } => Some(body),
            ItemKind::Const { value, .. } | ItemKind::Cell { value, .. } => Some(value),
            _ => None,
        };
        let end = body.map_or(item.span.end, |body| self.ast.exprs[body].span.start);
        self.node(self.text(Span { end, ..item.span }), body);
    }

    fn expr(&mut self, id: ExprId) {
        let Expr { kind, span } = &self.ast.exprs[id];
        match *kind {
            ExprKind::Literal(_) => self.line(format!("literal {}", &self.source[span.range()])),
            ExprKind::Template(head, ref holes) => self.nest("template", |this| {
                this.line(format!("text {:?}", &this.symbols[head]));
                for hole in holes {
                    let spec = hole.spec.map_or("", |spec| &this.source[spec.span.range()]);
                    this.node(format!("show{spec}"), [hole.value]);
                    this.line(format!("text {:?}", &this.symbols[hole.following]));
                }
            }),
            ExprKind::Name(name) => self.line(format!("name {}", &self.symbols[name])),
            ExprKind::Discard => self.line("_"),
            ExprKind::Paren(inner) => self.expr(inner),
            ExprKind::Tuple(ref elements) => self.node("tuple", elements.iter().copied()),
            ExprKind::Array(ref elements) => self.node("array", elements.iter().copied()),
            ExprKind::Dict(ref entries) => {
                self.node("dict", entries.as_flattened().iter().copied())
            }
            ExprKind::Inout(place) => self.node("&", [place]),
            ExprKind::Repeat { element, count } => self.node("repeat", [element, count]),
            ExprKind::Unary(UnaryOp::Negate, operand) => self.node("negate", [operand]),
            ExprKind::Unary(UnaryOp::Not, operand) => self.node("not", [operand]),
            ExprKind::Binary(op, left, right) => self.node(op.spelling(), [left, right]),
            ExprKind::Range { from, to, inclusive } => {
                self.node(if inclusive { "..=" } else { ".." }, [from, to]);
            }
            ExprKind::Cast(value, ty) => self.node(format!("as {}", self.text(ty.span)), [value]),
            ExprKind::Field(base, name) => self.node(format!(".{}", self.text(name.span)), [base]),
            ExprKind::Element(base, index) => self.node(format!(".{index}"), [base]),
            ExprKind::Index(base, index) => self.node("index", [base, index]),
            ExprKind::Call(callee, ref args) => self.nest("call", |this| {
                this.expr(callee);
                args.iter().for_each(|arg| this.argument(arg));
            }),
            ExprKind::Try(value) => self.node("?", [value]),
            ExprKind::Closure { body, .. } => {
                let head = self.text(Span { end: self.ast.exprs[body].span.start, ..*span });
                self.node(format!("closure {head}"), [body]);
            }
            ExprKind::Assign { op, target, value } => {
                self.node(format!("{}=", op.map_or("", BinaryOp::spelling)), [target, value]);
            }
            ExprKind::Block(ref statements, value) => self.nest("block", |this| {
                statements.iter().for_each(|statement| this.statement(statement));
                value.into_iter().for_each(|value| this.expr(value));
            }),
            ExprKind::If { ref condition, then, otherwise } => {
                let children = [condition.value, then].into_iter().chain(otherwise);
                self.node(self.conditional("if", condition), children);
            }
            ExprKind::Match(value, ref arms) => self.nest("match", |this| {
                this.expr(value);
                for arm in arms {
                    let guard = if arm.guard.is_some() { " if" } else { "" };
                    let head = format!("case {}{guard}", this.pattern(arm.pattern));
                    this.node(head, arm.guard.into_iter().chain([arm.body]));
                }
            }),
            ExprKind::For { pattern, source, body } => {
                self.node(format!("for {}", self.pattern(pattern)), [source, body]);
            }
            ExprKind::While(ref condition, body) => {
                self.node(self.conditional("while", condition), [condition.value, body]);
            }
            ExprKind::Loop(body) => self.node("loop", [body]),
            ExprKind::Labelled(label, inner) => self.node(self.text(label.span), [inner]),
            ExprKind::Break(label, value) => self.node(self.jump("break", label), value),
            ExprKind::Continue(label) => self.line(self.jump("continue", label)),
            ExprKind::Return(value) => self.node("return", value),
        }
    }

    fn argument(&mut self, argument: &Argument) {
        match *argument {
            Argument::Positional(value) => self.expr(value),
            Argument::Named(name, value) => self.node(format!("{}:", self.text(name.span)), value),
            Argument::Base(value) => self.node("..", [value]),
        }
    }

    fn statement(&mut self, statement: &Statement) {
        match *statement {
            Statement::Let { is_var, pattern, ty, value, otherwise } => {
                let keyword = if is_var { "var" } else { "let" };
                let ty = ty.map(|ty| format!(": {}", self.text(self.ast.types[ty].span)));
                let head = format!("{keyword} {}{}", self.pattern(pattern), ty.unwrap_or_default());
                self.node(head, [value].into_iter().chain(otherwise));
            }
            Statement::Expr { value, .. } => self.node("do", [value]),
        }
    }

    fn jump(&self, keyword: &str, label: Option<Name>) -> String {
        label.map_or(keyword.into(), |label| format!("{keyword} {}", self.text(label.span)))
    }

    fn conditional(&self, keyword: &str, condition: &Condition) -> String {
        match condition.pattern {
            Some(pattern) => format!("{keyword} let {}", self.pattern(pattern)),
            None => keyword.into(),
        }
    }

    fn pattern(&self, id: PatternId) -> String {
        self.text(self.ast.patterns[id].span)
    }

    /// A piece of the source, on one line.
    fn text(&self, span: Span) -> String {
        lines::split(&self.source[span.range()]).map(str::trim).collect::<Vec<_>>().join(" ")
    }

    fn node(&mut self, head: impl Display, children: impl IntoIterator<Item = ExprId>) {
        self.nest(head, |this| children.into_iter().for_each(|child| this.expr(child)));
    }

    fn nest(&mut self, head: impl Display, children: impl FnOnce(&mut Self)) {
        self.line(head);
        self.depth += 1;
        recurse(|| children(self));
        self.depth -= 1;
    }

    fn line(&mut self, text: impl Display) {
        let indent = 2 * self.depth.min(DEEPEST_INDENT);
        self.output.push_str(&format!("{:indent$}{text}\n", ""));
    }
}
