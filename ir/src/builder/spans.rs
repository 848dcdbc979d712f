//! Turns the spans on a builder's expressions into tables by occurrence.

use std::collections::BTreeMap;

use super::{Expr, Slot};
use crate::program::SpanTable;

/// How often the walk descends into one shared expression. At further uses its parts get the span of
/// the whole, which keeps the tables linear in the arena however much is shared.
const MAX_VISITS: u8 = 16;

#[derive(Clone, Copy)]
struct Summary {
    /// The number of nodes that the expression expands to.
    size: u64,
    has_inner_spans: bool,
    visits: u8,
}

/// The tables that are not empty.
pub(super) fn tables<'a>(
    slots: &[Slot],
    roots: impl Iterator<Item = (&'a str, Expr)>,
) -> BTreeMap<String, SpanTable> {
    let mut summaries: Vec<Summary> = Vec::with_capacity(slots.len());
    for slot in slots {
        let mut summary = Summary { size: 1, has_inner_spans: false, visits: 0 };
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
        if summary.has_inner_spans && summary.visits < MAX_VISITS {
            summary.visits += 1;
            work.extend(slot.item.operands().rev().map(|operand| (operand, span)));
            occurrence = occurrence.saturating_add(1);
        } else {
            occurrence = occurrence.saturating_add(summary.size);
        }
    }
    table
}
