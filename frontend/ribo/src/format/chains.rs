//! The layout of chains: operators of one precedence, and method calls with their arguments.

use ribo_pretty::{Hug, Rule, Step};

use super::gaps::Gap;
use super::writer::{List, Writer};
use crate::reporter::Span;
use crate::syntax::ast::*;

impl Writer<'_> {
    /// On one line, or with each operator at the start of its own.
    pub fn operands(&mut self, mut first: ExprId, op: BinaryOp) {
        let mut others = Vec::new();
        while let ExprKind::Binary(earlier, left, right) = self.ast.exprs[first].kind
            && earlier.precedence() == op.precedence()
        {
            others.push(right);
            first = left;
        }
        self.group(Rule::Fit, |this| {
            this.expr(first);
            this.indented(|this| {
                if let [only] = others[..] {
                    this.begin();
                    this.operand(only);
                    this.end(Rule::AfterBrackets);
                } else {
                    others.iter().rev().for_each(|&operand| this.operand(operand));
                }
            });
        });
    }

    /// An operator and its right side.
    fn operand(&mut self, id: ExprId) {
        self.leading_operator();
        self.expr(id);
    }

    /// A value with the calls, fields, indices and `?`s that follow it. If there are several method
    /// calls and they do not fit, each starts a line.
    pub fn postfixes(&mut self, mut root: ExprId) -> Option<Hug> {
        let mut links = Vec::new();
        while let Some(base) = self.base(root) {
            links.push(root);
            root = base;
        }
        links.reverse();
        let has_comment = links.iter().any(|&link| self.is_commented_field(link));
        let is_call = |&link: &ExprId| matches!(self.ast.exprs[link].kind, ExprKind::Call(..));
        let starts_line = |&place: &usize| {
            self.is_commented_field(links[place])
                || self.is_method(links[place]) && links.get(place + 1).is_some_and(is_call)
        };
        let starts: Vec<_> = (0..links.len()).filter(starts_line).collect();
        if starts.len() < 2 && !has_comment {
            self.expr(root);
            return self.links(&links);
        }

        self.gap(Gap::None);
        self.begin();
        self.expr(root);
        self.links(&links[..starts[0]]);
        self.steps.push(Step::IndentLinks);
        let mut rule = Rule::Fit;
        for (index, &start) in starts.iter().enumerate() {
            let call = &links[start..starts.get(index + 1).copied().unwrap_or(links.len())];
            if index == 0 {
                self.group_after(Gap::Soft, Rule::Tuck, |this| _ = this.links(call));
            } else {
                self.gap(Gap::Soft);
                let last = self.steps.len();
                // Only a block is worth keeping the calls before it on one line.
                let block = self.links(call).filter(|hug| hug.is_eager);
                let hug = block.map(|hug| Hug { is_eager: false, ..hug });
                rule = hug.map_or(Rule::Fit, |hug| Rule::Hug { last, hug });
            }
        }
        self.steps.push(Step::Dedent);
        self.end(rule);
        None
    }

    fn base(&self, id: ExprId) -> Option<ExprId> {
        use ExprKind::*;
        match self.ast.exprs[id].kind {
            Field(base, _) | Element(base, _) | Index(base, _) | Call(base, _) | Try(base) => {
                Some(base)
            }
            _ => None,
        }
    }

    fn is_commented_field(&self, id: ExprId) -> bool {
        let Expr { kind: ExprKind::Field(base, _), span } = self.ast.exprs[id] else {
            return false;
        };
        self.parsed.has_comment_in(self.ast.exprs[base].span.end..span.end)
    }

    /// Whether a callee is `a.f`, and not a name or a qualified variant.
    pub fn is_method(&self, callee: ExprId) -> bool {
        matches!(self.ast.exprs[callee].kind, ExprKind::Field(..)) && !self.is_constructor(callee)
    }

    /// Writes what each expression adds to its base.
    fn links(&mut self, links: &[ExprId]) -> Option<Hug> {
        let mut hug = None;
        for &link in links {
            match self.ast.exprs[link].kind {
                ExprKind::Call(_, ref arguments) => hug = self.arguments(arguments),
                ExprKind::Try(_) => self.token(),
                ExprKind::Index(_, index) => {
                    self.token();
                    self.expr(index);
                    self.token();
                    hug = None;
                }
                ref member => {
                    // `1 .0` must not become a float.
                    if let ExprKind::Element(base, _) = *member
                        && let ExprKind::Literal(Literal::Int(_)) = self.ast.exprs[base].kind
                    {
                        self.gap(Gap::Space);
                    }
                    self.token();
                    self.token();
                    hug = None;
                }
            }
        }
        hug
    }

    /// The last argument may be broken alone if it is the only one, is a closure or ends in a block.
    fn arguments(&mut self, arguments: &[Argument]) -> Option<Hug> {
        self.gap(Gap::None);
        self.begin();
        let (mut last, mut hug) = (0, None);
        let last_value = arguments.last().and_then(Argument::value);
        self.list(List::Plain, arguments, |this, argument| {
            (last, hug) = (this.steps.len(), None);
            match *argument {
                Argument::Positional(value) if Some(value) == last_value => {
                    hug = this.last_argument(value);
                }
                Argument::Positional(value) => _ = this.expr(value),
                Argument::Named(_, value) => this.labelled(value, |this, it| _ = this.expr(it)),
                Argument::Base(value) => {
                    this.token();
                    this.expr(value);
                }
            }
        });
        let is_closure = |id| matches!(self.ast.exprs[id].kind, ExprKind::Closure { .. });
        let has_closure = last_value.is_some_and(is_closure);
        let hug = hug.filter(|hug| hug.is_eager || has_closure || arguments.len() == 1);
        let own = self.end(hug.map_or(Rule::Fit, |hug| Rule::Hug { last, hug }));
        // A text has no break, so calls further out need this call's.
        hug.filter(|hug| !matches!(self.steps[hug.head], Step::Text(_))).or(own)
    }

    /// The body of a long closure goes below its parameters, and the call's `)` below that.
    fn last_argument(&mut self, id: ExprId) -> Option<Hug> {
        let ExprKind::Closure { ref params, result, body } = self.ast.exprs[id].kind else {
            return self.expr(id);
        };
        let stays = match self.ast.exprs[body].kind {
            ExprKind::Literal(_) | ExprKind::Template(..) => true,
            ExprKind::Call(callee, _) => self.is_constructor(callee),
            _ => self.breaks_in_brackets(body),
        };
        if stays {
            return self.expr(id);
        }
        self.closure_head(params, result);
        self.begin();
        self.indented(|this| {
            this.gap(Gap::Line);
            this.expr(body);
        });
        let hug = self.end(Rule::Fit);
        self.steps.push(Step::Follow);
        hug
    }

    fn is_constructor(&self, callee: ExprId) -> bool {
        let Expr { ref kind, span } = self.ast.exprs[callee];
        match kind {
            ExprKind::Name(_) => self.is_capitalised(span),
            ExprKind::Field(_, name) => self.is_capitalised(name.span),
            _ => false,
        }
    }

    fn is_capitalised(&self, span: Span) -> bool {
        self.parsed.text(&(span.start..span.end)).starts_with(char::is_uppercase)
    }
}
