//! Warns of the variables that nothing reads, and guesses what was meant.

use std::cell::LazyCell;

use foldhash::HashSet;
use ribo_diagnostics::wording::quoted;

use super::BodyChecker;
use crate::hir::{Binder, ExprKind, Literal, Local, Nodes, Piece};
use crate::syntax::{Symbol, Symbols};

impl BodyChecker<'_, '_> {
    pub(super) fn warn_of_unread_variables(&mut self) {
        let (symbols, reporter) = (&self.checker.program.symbols, &mut *self.checker.reporter);
        let in_texts = LazyCell::new(|| names_in_texts(&self.nodes, symbols));
        for &Local { name, binder, is_read, is_assigned, .. } in self.nodes.locals.values() {
            let text = &symbols[name.symbol];
            if is_read || text.starts_with('_') {
                continue;
            }
            let help = match binder {
                _ if in_texts.contains(&name.symbol) => {
                    format!("to put its value in a text, write `${{{text}}}`")
                }
                _ if !is_assigned => format!("remove it, or call it `_{text}` if that is intended"),
                Binder::Param { .. } => {
                    "a parameter is a copy, so the caller sees no change: return it".into()
                }
                _ => "a variable is a copy, so nothing else changes: assign it back, or use it"
                    .into(),
            };
            let quoted = quoted(text);
            let (message, label) = if is_assigned {
                (format!("{quoted} is assigned but never read"), "never read")
            } else {
                (format!("unused variable {quoted}"), "never used")
            };
            reporter.warning(name.span, message).label(label).help(help);
        }
    }
}

/// The names that the body's texts hold as other languages write holes: `{x}` or `$x`.
fn names_in_texts(nodes: &Nodes, symbols: &Symbols) -> HashSet<Symbol> {
    let mut texts = Vec::new();
    for expr in nodes.exprs.values() {
        match &expr.kind {
            ExprKind::Literal(Literal::Text(text)) => texts.push(*text),
            ExprKind::Template(pieces) => texts.extend(pieces.iter().filter_map(|it| match *it {
                Piece::Text(text) => Some(text),
                Piece::Hole { .. } => None,
            })),
            _ => {}
        }
    }
    let holes = texts.into_iter().flat_map(|text| symbols[text].split(['{', '$']).skip(1));
    let words =
        holes.filter_map(|hole| hole.split(|c: char| c != '_' && !c.is_alphanumeric()).next());
    words.filter_map(|word| symbols.find(word)).collect()
}
