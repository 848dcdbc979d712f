//! Turns the spans on a builder's expressions into tables by occurrence.

use std::collections::BTreeMap;

use super::{Expr, Slot};
use crate::program::SpanTable;

/// How often an expression is entered. Past that, its parts take the span of the whole, which
/// keeps the tables linear in the arena however much it shares.
const MAX_ENTRIES: u8 = 16;

#[derive(Clone, Copy)]
struct Summary {
    /// The number of nodes that the expression expands to.
    size: u64,
    has_inner_spans: bool,
    entries: u8,
}

/// The tables that are not empty.
pub(super) fn tables<'a>(
    slots: &[Slot],
    roots: impl Iterator<Item = (&'a str, Expr)>,
) -> BTreeMap<String, SpanTable> {
    let mut summaries: Vec<Summary> = Vec::with_capacity(slots.len());
    for slot in slots {
        let mut summary = Summary { size: 1, has_inner_spans: false, entries: 0 };
        for operand in slot.item.operands().map(Expr::index) {
            let inner = summaries[operand];
            summary.size = summary.size.saturating_add(inner.size);
            summary.has_inner_spans |= inner.has_inner_spans || slots[operand].span.is_some();
        }
        summaries.push(summary);
    }
    let mut tables = BTreeMap::new();
    for (path, root) in roots {
        let table = table(slots, &mut summaries, root);
        if !table.runs().is_empty() {
            tables.entry(path.to_owned()).or_insert(table);
        }
    }
    tables
}

fn table(slots: &[Slot], summaries: &mut [Summary], root: Expr) -> SpanTable {
    let mut table = SpanTable::default();
    let mut occurrence = 0u64;
    let mut work = vec![(root, None)];
    while let Some((expr, outer_span)) = work.pop() {
        let (slot, summary) = (&slots[expr.index()], &mut summaries[expr.index()]);
        let span = slot.span.or(outer_span);
        table.push(occurrence, span);
        if summary.has_inner_spans && summary.entries < MAX_ENTRIES {
            summary.entries += 1;
            work.extend(slot.item.operands().rev().map(|operand| (operand, span)));
            occurrence = occurrence.saturating_add(1);
        } else {
            occurrence = occurrence.saturating_add(summary.size);
        }
    }
    table
}
