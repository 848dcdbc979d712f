//! Sorts the cells topologically, by strongly connected component. This is done when the graph of
//! dependencies changes, so that a write never has to walk it.

use std::collections::HashSet;

use indexmap::IndexSet;
use ribo_ir::{StoreError, graph};
use ribo_store::{Rank, Transaction};

/// Ranks the cells at `changed` and all that depend on them. Any cycle through one lies among these.
pub(super) fn rank(
    transaction: &Transaction,
    changed: impl IntoIterator<Item = String>,
) -> Result<(), StoreError> {
    let mut cells = IndexSet::<String>::from_iter(changed);
    let mut successors = Vec::new();
    while let Some(path) = cells.get_index(successors.len()) {
        let after = transaction.cells_after(path)?.into_iter();
        successors.push(Vec::from_iter(after.map(|cell| cells.insert_full(cell.path).0)));
    }

    let (count, mut groups) = (cells.len(), Vec::new());
    let after = |cell: usize| successors[cell].iter().copied();
    graph::components::<_, StoreError>(count, 0..count, after, |group| {
        groups.push(group.to_vec());
        Ok(())
    })?;

    for group in groups.iter().rev() {
        let members = HashSet::<&String>::from_iter(group.iter().map(|&cell| &cells[cell]));
        let mut level = 0;
        for member in &members {
            let sources = transaction.cells_before(member)?.into_iter();
            let outside = sources.filter(|source| !members.contains(&source.path));
            level = outside.map(|source| source.rank.level + 1).fold(level, u32::max);
        }
        // A group is in the order that its edges were followed, so one turn goes round a ring.
        let is_cycle = group.len() > 1 || successors[group[0]].contains(&group[0]);
        for (position, &cell) in (1..).zip(group) {
            let position = if is_cycle { position } else { 0 };
            transaction.rank_cell(&cells[cell], Rank { level, position })?;
        }
    }
    Ok(())
}
