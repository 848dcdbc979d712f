//! Warns of the variables and the changes that nothing reads, and guesses what was meant.

use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};
use ribo_diagnostics::Code;
use ribo_diagnostics::wording::quoted;

use super::BodyChecker;
use crate::hir::{Binder, ExprKind, Literal, Local, Nodes, Piece};
use crate::reporter::Span;
use crate::syntax::{Symbol, Symbols};

const IS_A_COPY: &str =
    "a `var` parameter is a copy: to change the caller's value, declare it `inout`, or return it";

impl BodyChecker<'_, '_> {
    pub(super) fn warn_of_unread_variables(&mut self) {
        let (symbols, reporter) = (&self.checker.program.symbols, &mut *self.checker.reporter);
        let in_texts = LazyCell::new(|| names_in_texts(&self.nodes, symbols));
        for &Local { name, binder, is_read, is_assigned, .. } in self.nodes.locals.values() {
            let text = &symbols[name.symbol];
            if is_read || text.starts_with('_') || is_assigned && matches!(binder, Binder::Inout) {
                continue;
            }
            let help = match binder {
                _ if in_texts.contains(&name.symbol) => {
                    format!("to put its value in a text, write `${{{text}}}`")
                }
                _ if !is_assigned => format!("remove it, or call it `_{text}` if that is intended"),
                Binder::Param { .. } => IS_A_COPY.into(),
                _ => "a variable is a copy, so nothing else changes: assign it back, or use it"
                    .into(),
            };
            let quoted = quoted(text);
            let (message, label) = if is_assigned {
                (format!("{quoted} is assigned but never read"), "never read")
            } else {
                (format!("unused variable {quoted}"), "never used")
            };
            // In `P(x:)` the name is also the field's.
            let after = &reporter.source(name.span.file).text()[name.span.end as usize..];
            let edit = match after
                .strip_prefix(':')
                .filter(|it| it.trim_start().starts_with([',', ')']))
            {
                Some(_) => (Span { end: name.span.end + 1, ..name.span }, format!("{text}: _")),
                None => (name.span.before(), "_".into()),
            };
            (reporter.warning(Code::Unused, name.span, message).label(label).help(help))
                .fix("Mark it as unused with `_`", (!is_assigned).then_some(edit));
        }
    }

    /// Warns of a `var` parameter whose last assignment no read can follow.
    pub(super) fn warn_of_lost_changes(&mut self) {
        let is_candidate =
            |it: &Local| it.is_read && it.is_assigned && matches!(it.binder, Binder::Param { .. });
        if !self.nodes.locals.values().any(is_candidate) {
            return;
        }
        let (mut mentions, mut assignments) =
            (HashMap::<_, Vec<Span>>::default(), HashMap::default());
        let mut loops = Vec::new();
        for expr in self.nodes.exprs.values() {
            match expr.kind {
                ExprKind::Local(local) if is_candidate(&self.nodes.locals[local]) => {
                    mentions.entry(local).or_default().push(expr.span);
                }
                ExprKind::Assign { target, .. }
                    if let ExprKind::Local(local) = self.nodes.exprs[self.root_of(target)].kind =>
                {
                    assignments.insert(local, expr.span);
                }
                ExprKind::For { .. } | ExprKind::While { .. } | ExprKind::Loop(_) => {
                    loops.push(expr.span)
                }
                _ => {}
            }
        }
        // Only the outermost loops are kept, in source order.
        loops.sort_unstable();
        loops.dedup_by(|inner, outer| inner.end <= outer.end);
        for (local, last) in assignments {
            let before = &loops[..loops.partition_point(|it| it.start <= last.start)];
            let again =
                before.last().filter(|it| it.end >= last.end).map_or(last.start, |it| it.start);
            let may_follow =
                |it: &Span| it.start >= last.end || (again..last.start).contains(&it.start);
            if mentions.get(&local).is_some_and(|all| !all.iter().any(may_follow)) {
                let name = self.checker.quote(self.nodes.locals[local].name.symbol);
                (self.checker.reporter.warning(
                    Code::LostChange,
                    last,
                    format!("this change to {name} is lost"),
                ))
                .label("nothing reads it afterwards")
                .help(IS_A_COPY);
            }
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
