//! Constructor splitting, as in rustc. Ranges overlap, and so do array patterns with a `..`. The
//! check for exhaustiveness needs constructors that exclude one another, so these are cut into
//! pieces that each pattern covers wholly or not at all.
//!
//! ```text
//! 1..=9, 5         =>   1..=4, 5, 6..=9
//! [a], [a, b, ..]  =>   length 0, length 1, length 2 or more
//! ```

use crate::hir::{Literal, PatternKind};

/// Each pattern of a column, with the index of its row.
pub type Column<'a> = [(usize, &'a PatternKind)];

/// The rows that match each piece of the integers, and whether some integer is in no piece. It
/// gives `None` once `pay` refuses its steps.
pub fn integers(
    column: &Column,
    is_unsigned: bool,
    mut pay: impl FnMut(usize) -> Option<()>,
) -> Option<(Vec<Vec<usize>>, bool)> {
    let value = |bits: i64| if is_unsigned { i128::from(bits as u64) } else { i128::from(bits) };
    let spans = column.iter().filter_map(|&(row, pattern)| match *pattern {
        PatternKind::Range(low, high) => Some((row, value(low), value(high) + 1)),
        PatternKind::Literal(Literal::Int(only)) => Some((row, value(only), value(only) + 1)),
        _ => None,
    });
    let least = if is_unsigned { 0 } else { i128::from(i64::MIN) };
    let mut edges = Vec::from_iter(spans.clone().flat_map(|(_, start, end)| [start, end]));
    edges.extend([least, least + (1 << 64)]);
    edges.sort_unstable();
    edges.dedup();
    let mut pieces = vec![Vec::new(); edges.len() - 1];
    for (row, start, end) in spans {
        let [first, after] = [start, end].map(|edge| edges.partition_point(|&it| it < edge));
        pay(after - first)?;
        pieces[first..after].iter_mut().for_each(|rows| rows.push(row));
    }
    let has_gap = pieces.iter().any(Vec::is_empty);
    pieces.retain(|rows| !rows.is_empty());
    Some((pieces, has_gap))
}

/// The rows that match each length, from 0 up. The last stands for all longer ones too.
pub fn lengths(
    column: &Column,
    mut pay: impl FnMut(usize) -> Option<()>,
) -> Option<Vec<Vec<usize>>> {
    let arrays = column.iter().filter_map(|&(row, pattern)| match pattern {
        PatternKind::Array { elements, rest } => Some((row, elements.len(), *rest)),
        _ => None,
    });
    // From this length on, the patterns' first elements and their last ones no longer meet.
    let (mut exact, mut first, mut last) = (0, 0, 0);
    for (_, length, rest) in arrays.clone() {
        match rest {
            Some(rest) => {
                (first, last) = (first.max(rest.position), last.max(length - rest.position))
            }
            None => exact = exact.max(length + 1),
        }
    }
    let longest = exact.max(first + last);
    let mut pieces = vec![Vec::new(); longest + 1];
    for (row, length, rest) in arrays {
        let covered = &mut pieces[length..=if rest.is_some() { longest } else { length }];
        pay(covered.len() * (longest + 1))?;
        covered.iter_mut().for_each(|rows| rows.push(row));
    }
    Some(pieces)
}
