//! The document for each kind of node.

use foldhash::HashMap;
use pretty::DocAllocator;
use ribo_stack::recurse;

use super::layout::{Doc, Docs, INDENT, hang, join, list};
use super::plan::Plan;
use crate::text::syntax::{self, Level, Operator, label, quote_text, variable};
use crate::{BUILTINS, Builtin, Data, Node, Numeric, Operand};

pub(super) struct Writer<'a, 's> {
    pub arena: Docs<'a>,
    pub plan: &'s Plan,
    pub labels: &'s HashMap<&'s str, String>,
    pub numbers: &'s [Option<usize>],
}

/// An expression's text, and what its parent needs to know to place it.
pub(super) struct Written<'a> {
    doc: Doc<'a>,
    level: Level,
    form: Form,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    If,
    /// It breaks well by itself, so it starts on the line of whatever introduces it.
    Bracketed,
    Other,
}

impl<'a> Writer<'a, '_> {
    pub fn item(&self, head: Doc<'a>, value: Written<'a>) -> Doc<'a> {
        value.after(head + " =") + ";"
    }

    /// The vertex `index` where it is used: by name, if it has one.
    pub fn operand(&self, index: usize, occurrence: Option<u64>) -> Written<'a> {
        match self.numbers[index] {
            Some(number) => atom(self.arena.text(format!("&s{number}"))).showing(occurrence),
            None => self.spelled_out(index, occurrence),
        }
    }

    pub fn spelled_out(&self, index: usize, occurrence: Option<u64>) -> Written<'a> {
        let vertex = &self.plan.dag[index];
        let written = recurse(|| match (&vertex.entity, &vertex.node) {
            (_, Some(node)) if self.plan.entries[index].is_plain => {
                let mut placed = self.plan.placed(index, occurrence);
                let mut next = || {
                    let (operand, at) = placed.next().expect("a plain node has all its operands");
                    self.operand(operand, at)
                };
                match (Operator::of(node), self.plan.entries[index].checked, node) {
                    (None, ..) | (_, None, Node::Let { .. }) => self.node(node, &mut next),
                    (Some(operator), Some(op), _) if op.numeric() == Numeric::UInt => {
                        self.infix(operator, next().cast(Numeric::UInt), next())
                    }
                    (Some(operator), ..) => self.infix(operator, next(), next()),
                }
            }
            (Some(entity), _) => {
                let head = format!("entity {} ", quote_text(entity.type_name()));
                bracketed(self.arena.text(head) + self.data(entity.data())).binding(Level::Cast)
            }
            (None, _) => atom(self.arena.text(format!("#{}", self.plan.dag.hash(index).hex()))),
        });
        written.showing(occurrence)
    }

    fn infix(&self, operator: &Operator, left: Written<'a>, right: Written<'a>) -> Written<'a> {
        let (left, right) = (left.at(operator.left_level()), right.at(operator.right_level()));
        let rest = self.arena.line() + operator.symbol + " " + right;
        atom(left + rest.nest(INDENT).group()).binding(operator.level)
    }

    /// `next` gives the operands in turn.
    fn node(&self, node: &Node, next: &mut dyn FnMut() -> Written<'a>) -> Written<'a> {
        let text = |text: String| self.arena.text(text);
        let word = |word: &'static str| self.arena.text(word);
        let relative = |is_relative: bool| word(if is_relative { "relative " } else { "" });
        match node {
            // A field's dot must not run into a number.
            Node::Literal(number @ (Data::Int(_) | Data::UInt(_) | Data::Float(_))) => {
                atom(self.data(number)).binding(Level::Cast)
            }
            Node::Literal(value) => bracketed(self.data(value)),
            Node::LookupScope(name) => atom(text(variable(name))),
            Node::LookupTree { path, relative: is_relative } => {
                match self.labels.get(path.as_str()).filter(|_| !is_relative) {
                    // A label may be a number, too.
                    Some(function) => atom(text(format!("@{}", variable(function)))),
                    None => atom(relative(*is_relative) + "tree " + quote_text(path)),
                }
            }
            Node::LookupHash { path, relative: is_relative, .. } => {
                let at = path.as_ref().map(|path| text(format!(" at {}", quote_text(path))));
                atom(relative(*is_relative) + "hash" + self.parenthesised(next().grouped()) + at)
            }
            Node::If { otherwise, .. } => self.conditional(otherwise.is_some(), next),
            Node::Let { bindings, .. } => self.let_in(bindings, next),
            Node::Lambda { params, .. } => {
                let params =
                    list(self.arena, ["fn(", ")"], params.iter().map(|p| text(variable(p))));
                bracketed(hang(params + " =>", next().grouped())).binding(Level::Open)
            }
            Node::Apply { args, .. } => {
                bracketed(next().at(Level::Postfix) + self.arguments(args, next))
            }
            Node::Dispatch { path, operation, args, resource, capability } => {
                let operation = operation.as_deref().unwrap_or_default();
                let head = match path.strip_prefix(BUILTINS) {
                    Some(name) if operation == Builtin::OPERATION => {
                        format!("builtin {}", label(name))
                    }
                    _ => format!("call {} {}", quote_text(path), label(operation)),
                };
                let call = text(head) + self.arguments(args, next);
                let mut clause = |keyword| word(keyword) + self.parenthesised(next().grouped());
                bracketed(
                    call + resource.map(|_| clause(" on ")) + capability.map(|_| clause(" with ")),
                )
            }
            Node::Field { name, .. } => next().followed_by(text(format!(".{}", label(name)))),
            Node::Construct { entity_type, fields } => {
                let fields = list(self.arena, ["{", "}"], self.named(fields, next));
                bracketed(text(format!("new {} ", quote_text(entity_type))) + fields)
            }
            Node::Index { .. } => {
                next().followed_by(list(self.arena, ["[", "]"], [next().grouped()]))
            }
            Node::Length { .. } => bracketed(word("length") + self.parenthesised(next().grouped())),
            Node::Cast { to, .. } => next().cast(to.expect("a plain cast has a target")),
            // Every other plain node with two operands has an operator.
            Node::Logic { .. }
            | Node::Arithmetic { .. }
            | Node::Compare { .. }
            | Node::Malformed => atom(word("not ") + next().at(Level::Not)).binding(Level::Not),
        }
    }

    /// A chain of `else if` breaks as one, and so is grouped by whatever it stands in.
    fn conditional(&self, has_else: bool, next: &mut dyn FnMut() -> Written<'a>) -> Written<'a> {
        let block = |branch: Written<'a>| (self.arena.line() + branch.grouped()).nest(INDENT);
        let condition = next().at(Level::Or).nest(INDENT);
        let doc = self.arena.text("if ") + condition + " then" + block(next());
        if !has_else {
            // Without parentheses, it would take an outer `else` for its own.
            return atom(doc.group().parens());
        }
        let otherwise = match next() {
            chained if chained.form == Form::If => self.arena.space() + chained.doc,
            last => block(last),
        };
        Written {
            doc: doc + self.arena.line() + "else" + otherwise,
            level: Level::Open,
            form: Form::If,
        }
    }

    fn let_in(
        &self,
        bindings: &[(String, Operand)],
        next: &mut dyn FnMut() -> Written<'a>,
    ) -> Written<'a> {
        let arena = self.arena;
        let bound =
            bindings.iter().map(|(name, _)| next().after(arena.text(variable(name)) + " ="));
        let head = match join(bound, arena.text(",") + arena.hardline()) {
            Some(bound) if bindings.len() > 1 => {
                arena.text("let")
                    + (arena.hardline() + bound).nest(INDENT)
                    + arena.hardline()
                    + "in"
            }
            Some(only) => (arena.text("let ") + only + arena.line() + "in").group(),
            None => arena.text("let in"),
        };
        atom(head + arena.hardline() + next().grouped()).binding(Level::Open)
    }

    fn arguments(
        &self,
        args: &[(String, Operand)],
        next: &mut dyn FnMut() -> Written<'a>,
    ) -> Doc<'a> {
        let args = if args.iter().enumerate().all(|(n, (name, _))| *name == syntax::positional(n)) {
            args.iter().map(|_| next().grouped()).collect()
        } else {
            self.named(args, next)
        };
        list(self.arena, ["(", ")"], args)
    }

    fn named(
        &self,
        operands: &[(String, Operand)],
        next: &mut dyn FnMut() -> Written<'a>,
    ) -> Vec<Doc<'a>> {
        operands.iter().map(|(name, _)| next().after(self.arena.text(label(name)) + ":")).collect()
    }

    pub fn parenthesised(&self, inner: Doc<'a>) -> Doc<'a> {
        list(self.arena, ["(", ")"], [inner])
    }
}

fn atom(doc: Doc) -> Written {
    Written { doc, level: Level::Postfix, form: Form::Other }
}

fn bracketed(doc: Doc) -> Written {
    Written { form: Form::Bracketed, ..atom(doc) }
}

impl<'a> Written<'a> {
    fn binding(self, level: Level) -> Written<'a> {
        Written { level, ..self }
    }

    fn showing(self, occurrence: Option<u64>) -> Written<'a> {
        let Some(occurrence) = occurrence else { return self };
        Written { doc: self.doc.annotate(occurrence), ..self }
    }

    /// Where any expression may stand.
    pub fn grouped(self) -> Doc<'a> {
        if self.form == Form::If { self.doc.group() } else { self.doc }
    }

    /// Where an expression must bind at least as tightly as `least`.
    fn at(self, least: Level) -> Doc<'a> {
        if self.level >= least { self.grouped() } else { self.grouped().nest(INDENT).parens() }
    }

    fn cast(self, to: Numeric) -> Written<'a> {
        atom(self.at(Level::Cast) + " as " + syntax::cast_word(to)).binding(Level::Cast)
    }

    fn followed_by(self, postfix: Doc<'a>) -> Written<'a> {
        let form = if self.level == Level::Postfix { self.form } else { Form::Other };
        Written { form, ..atom(self.at(Level::Postfix) + postfix) }
    }

    fn after(self, head: Doc<'a>) -> Doc<'a> {
        if self.form == Form::Bracketed {
            head + " " + self.doc
        } else {
            hang(head, self.grouped())
        }
    }
}
