//! The document for each kind of node.

use std::cell::RefCell;

use foldhash::HashMap;
use ribo_budget::Reservation;
use ribo_pretty::Doc;
use ribo_stack::recurse;

use super::layout::{hang, join, list, parenthesised};
use super::sharing::Sharing;
use crate::text::syntax::{self, Level, Operator, label, quote_text, variable};
use crate::{BUILTINS, Builtin, Data, Node, Numeric, Operand};

pub(super) struct Writer<'s> {
    pub sharing: &'s Sharing,
    pub labels: &'s HashMap<&'s str, String>,
    pub numbers: &'s [Option<usize>],
    /// For the document of one item.
    pub memory: RefCell<Reservation>,
}

/// An expression's text, and what its parent needs to know to place it.
pub(super) struct Printed {
    doc: Doc,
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

impl Writer<'_> {
    pub fn item(&self, head: Doc, value: Printed) -> Doc {
        value.after(head + " =") + ";"
    }

    /// The vertex `index` where it is used: by name, if it has one.
    pub fn operand(&self, index: usize, occurrence: Option<u64>) -> Printed {
        match self.numbers[index] {
            Some(number) => atom(Doc::text(format!("&s{number}"))).showing(occurrence),
            None => self.in_full(index, occurrence),
        }
    }

    pub fn in_full(&self, index: usize, occurrence: Option<u64>) -> Printed {
        let vertex = &self.sharing.dag[index];
        if !self.can_afford(vertex.entity.as_ref().map_or(0, |entity| entity.encoded().len())) {
            return atom(Doc::default());
        }
        let written = recurse(|| match (&vertex.entity, &vertex.node) {
            (_, Some(node)) if self.sharing.entries[index].is_plain => {
                let mut operands_at = self.sharing.operands_at(index, occurrence);
                let mut next = || {
                    let (operand, at) =
                        operands_at.next().expect("a plain node has all its operands");
                    self.operand(operand, at)
                };
                match (Operator::of(node), self.sharing.entries[index].checked, node) {
                    (None, ..) | (_, None, Node::Let { .. }) => self.node(node, &mut next),
                    (Some(operator), Some(op), _) if op.numeric() == Numeric::UInt => {
                        self.infix(operator, next().cast(Numeric::UInt), next())
                    }
                    (Some(operator), ..) => self.infix(operator, next(), next()),
                }
            }
            (Some(entity), _) => {
                let head = format!("entity {} ", quote_text(entity.type_name()));
                bracketed(Doc::text(head) + self.data(entity.data())).binding(Level::Cast)
            }
            (None, _) => atom(Doc::text(format!("#{}", self.sharing.dag.hash(index).hex()))),
        });
        written.showing(occurrence)
    }

    /// Charges for the steps of a node or a datum and for its text, and tells whether to go on.
    pub fn can_afford(&self, text_bytes: usize) -> bool {
        let mut memory = self.memory.borrow_mut();
        memory.grow(768 + 2 * text_bytes);
        !memory.budget().is_exhausted()
    }

    fn infix(&self, operator: &Operator, left: Printed, right: Printed) -> Printed {
        let (left, right) = (left.at(operator.left_level()), right.at(operator.right_level()));
        let rest = Doc::line() + operator.symbol + " " + right;
        atom(left + rest.indent().group()).binding(operator.level)
    }

    /// `next` gives the operands in turn.
    fn node(&self, node: &Node, next: &mut dyn FnMut() -> Printed) -> Printed {
        let relative = |is_relative: bool| Doc::text(if is_relative { "relative " } else { "" });
        match node {
            // A field's dot must not run into a number.
            Node::Literal(number @ (Data::Int(_) | Data::UInt(_) | Data::Float(_))) => {
                atom(self.data(number)).binding(Level::Cast)
            }
            Node::Literal(value) => bracketed(self.data(value)),
            Node::LookupScope(name) => atom(Doc::text(variable(name))),
            Node::LookupTree { path, relative: is_relative } => {
                match self.labels.get(path.as_str()).filter(|_| !is_relative) {
                    // A label may be a number, too.
                    Some(function) => atom(Doc::text(format!("@{}", variable(function)))),
                    None => atom(relative(*is_relative) + "tree " + quote_text(path)),
                }
            }
            Node::LookupHash { path, relative: is_relative, .. } => {
                let at = path.as_ref().map(|path| Doc::text(format!(" at {}", quote_text(path))));
                atom(relative(*is_relative) + "hash" + parenthesised(next().grouped()) + at)
            }
            Node::If { otherwise, .. } => self.conditional(otherwise.is_some(), next),
            Node::Let { bindings, .. } => self.let_in(bindings, next),
            Node::Lambda { params, .. } => {
                let params = list(["fn(", ")"], params.iter().map(|p| Doc::text(variable(p))));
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
                let call = Doc::text(head) + self.arguments(args, next);
                let mut clause = |keyword| Doc::text(keyword) + parenthesised(next().grouped());
                bracketed(
                    call + resource.map(|_| clause(" on ")) + capability.map(|_| clause(" with ")),
                )
            }
            Node::Field { name, .. } => next().followed_by(Doc::text(format!(".{}", label(name)))),
            Node::Construct { entity_type, fields } => {
                let fields = list(["{", "}"], self.named(fields, next));
                bracketed(Doc::text(format!("new {} ", quote_text(entity_type))) + fields)
            }
            Node::Index { .. } => next().followed_by(list(["[", "]"], [next().grouped()])),
            Node::Length { .. } => bracketed(Doc::text("length") + parenthesised(next().grouped())),
            Node::Cast { to, .. } => next().cast(to.expect("a plain cast has a target")),
            // Every other plain node with two operands has an operator.
            Node::Logic { .. }
            | Node::Arithmetic { .. }
            | Node::Compare { .. }
            | Node::Malformed => {
                atom(Doc::text("not ") + next().at(Level::Not)).binding(Level::Not)
            }
        }
    }

    /// A chain of `else if` breaks as one, and so is grouped by whatever it stands in.
    fn conditional(&self, has_else: bool, next: &mut dyn FnMut() -> Printed) -> Printed {
        let block = |branch: Printed| (Doc::line() + branch.grouped()).indent();
        let condition = next().at(Level::Or).indent();
        let doc = Doc::text("if ") + condition + " then" + block(next());
        if !has_else {
            // Without parentheses, it would take an outer `else` for its own.
            return atom(Doc::text("(") + doc.group() + ")");
        }
        let otherwise = match next() {
            chained if chained.form == Form::If => Doc::text(" ") + chained.doc,
            last => block(last),
        };
        Printed { doc: doc + Doc::line() + "else" + otherwise, level: Level::Open, form: Form::If }
    }

    fn let_in(&self, bindings: &[(String, Operand)], next: &mut dyn FnMut() -> Printed) -> Printed {
        let bound = bindings.iter().map(|(name, _)| next().after(Doc::text(variable(name)) + " ="));
        let head = match join(bound, Doc::text(",") + Doc::hard_line()) {
            Some(bound) if bindings.len() > 1 => {
                Doc::text("let") + (Doc::hard_line() + bound).indent() + Doc::hard_line() + "in"
            }
            Some(only) => (Doc::text("let ") + only + Doc::line() + "in").group(),
            None => Doc::text("let in"),
        };
        atom(head + Doc::hard_line() + next().grouped()).binding(Level::Open)
    }

    fn arguments(&self, args: &[(String, Operand)], next: &mut dyn FnMut() -> Printed) -> Doc {
        let args = if args.iter().enumerate().all(|(n, (name, _))| *name == syntax::positional(n)) {
            args.iter().map(|_| next().grouped()).collect()
        } else {
            self.named(args, next)
        };
        list(["(", ")"], args)
    }

    fn named(&self, operands: &[(String, Operand)], next: &mut dyn FnMut() -> Printed) -> Vec<Doc> {
        operands.iter().map(|(name, _)| next().after(Doc::text(label(name)) + ":")).collect()
    }
}

fn atom(doc: Doc) -> Printed {
    Printed { doc, level: Level::Postfix, form: Form::Other }
}

fn bracketed(doc: Doc) -> Printed {
    Printed { form: Form::Bracketed, ..atom(doc) }
}

impl Printed {
    fn binding(self, level: Level) -> Printed {
        Printed { level, ..self }
    }

    fn showing(self, occurrence: Option<u64>) -> Printed {
        let Some(occurrence) = occurrence else { return self };
        Printed { doc: self.doc.annotate(occurrence), ..self }
    }

    /// Where any expression may stand.
    pub fn grouped(self) -> Doc {
        if self.form == Form::If { self.doc.group() } else { self.doc }
    }

    /// Where an expression must bind at least as tightly as `least`.
    fn at(self, least: Level) -> Doc {
        if self.level >= least {
            self.grouped()
        } else {
            Doc::text("(") + self.grouped().indent() + ")"
        }
    }

    fn cast(self, to: Numeric) -> Printed {
        atom(self.at(Level::Cast) + " as " + syntax::cast_word(to)).binding(Level::Cast)
    }

    fn followed_by(self, postfix: Doc) -> Printed {
        let form = if self.level == Level::Postfix { self.form } else { Form::Other };
        Printed { form, ..atom(self.at(Level::Postfix) + postfix) }
    }

    fn after(self, head: Doc) -> Doc {
        if self.form == Form::Bracketed {
            head + " " + self.doc
        } else {
            hang(head, self.grouped())
        }
    }
}
