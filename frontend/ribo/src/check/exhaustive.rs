//! Exhaustiveness and reachability checking, after Maranget, "Warnings for pattern matching" (2007):
//! finds the values that no pattern matches, and the patterns that no value reaches.
//!
//! The patterns are the rows of a matrix. Its first column is split by constructor, and each part
//! is explored in turn, so one walk answers both questions:
//!
//! ```text
//! (true, 1 | 2)        true:  (1), (2)   misses `_`, so the match misses `(true, _)`
//! (false, _)      =>   false: (_)        misses nothing
//! ```
//!
//! Alternatives lead to the same matrix by many ways, so in a long search the results are memoised.
//! The problem is still NP-hard, hence a limit on the steps.

use foldhash::HashMap;
use indexmap::IndexMap;
use ribo_budget::{Budget, Reservation};
use ribo_diagnostics::wording::cut;

use super::splitting::{self, Column};
use crate::hir::{self, Literal, Nodes, PatternId, PatternKind, Program, Variant};
use crate::limits::{self, recurse};
use crate::syntax::Symbol;
use crate::types::{Head, Ty};

pub struct Coverage {
    /// Some values that no arm matches, written as patterns.
    pub missing: Vec<String>,
    pub is_reachable: Vec<bool>,
}

/// Each arm is a pattern, and whether it has a guard. Gives `None` after `most_steps`, or without
/// that limit after steps in proportion to the patterns.
pub fn coverage(
    arms: &[(PatternId, bool)],
    nodes: &Nodes,
    program: &Program,
    most_steps: Option<usize>,
    budget: &Budget,
) -> Option<Coverage> {
    let in_proportion = || {
        let parts: usize = arms.iter().map(|&(pattern, _)| count_parts(pattern, nodes)).sum();
        (parts * limits::MATCH_WORK_PER_PATTERN + UNMEMOISED_STEPS).min(limits::MATCH_WORK)
    };
    let mut search = Search {
        nodes,
        program,
        arms,
        is_reachable: vec![false; arms.len()],
        steps: 0,
        most_steps: most_steps.unwrap_or_else(in_proportion),
        budget,
        memo: Memo::default(),
    };
    let rows =
        arms.iter().enumerate().map(|(arm, &(pattern, _))| Row { arm, cells: vec![Some(pattern)] });
    let missing = search.explore(rows.collect(), 1)?.into_iter().flatten().collect();
    Some(Coverage { missing, is_reachable: search.is_reachable })
}

fn count_parts(pattern: PatternId, nodes: &Nodes) -> usize {
    let (PatternKind::Product(parts) | PatternKind::Variant(_, parts) | PatternKind::Or(parts)) =
        &nodes.patterns[pattern].kind
    else {
        return 1;
    };
    1 + recurse(|| parts.iter().map(|&part| count_parts(part, nodes)).sum::<usize>())
}

const MOST_WITNESSES: usize = 8;
/// An ordinary match is decided within this many steps, and pays nothing for the memo.
const UNMEMOISED_STEPS: usize = 2_000;
/// A memo that has grown to this many bytes is emptied.
const MEMO_BYTES: usize = 8 << 20;

/// One pattern for each column, last column first.
type Witness = Vec<String>;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Row {
    arm: usize,
    /// Last column first. `None` matches anything.
    cells: Vec<Option<PatternId>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Constructor {
    Product,
    Variant(usize),
    Bool(bool),
    /// By its bits.
    Number(u64),
    Text(Symbol),
    /// One piece of the integers, in a column that has ranges.
    Piece,
    /// An array of this length, or if it is open also a longer one.
    Length {
        length: usize,
        is_open: bool,
    },
}

/// A constructor, the number of its parts, and the rows that name it.
type Group = (Constructor, usize, Vec<usize>);

struct Search<'a> {
    nodes: &'a Nodes,
    program: &'a Program,
    arms: &'a [(PatternId, bool)],
    is_reachable: Vec<bool>,
    steps: usize,
    most_steps: usize,
    budget: &'a Budget,
    memo: Memo,
}

/// The witnesses of matrices that have been explored, and whose rows are marked if reachable.
#[derive(Default)]
struct Memo {
    witnesses: HashMap<Vec<Row>, Vec<Witness>>,
    bytes: usize,
    memory: Reservation,
}

impl<'a> Search<'a> {
    /// Gives some of the values that no row matches, and marks the rows that some value reaches.
    fn explore(&mut self, mut rows: Vec<Row>, width: usize) -> Option<Vec<Witness>> {
        // Alternatives that differed only in earlier columns have become equal.
        rows.dedup();
        let bytes = 256 + rows.len() * (64 + width * size_of::<Option<PatternId>>());
        self.pay(0)?;
        if self.steps < UNMEMOISED_STEPS || rows.len() * width == 0 {
            return self.split(rows, width);
        }
        if let Some(known) = self.memo.witnesses.get(&rows).cloned() {
            self.budget.work(bytes);
            return self.pay(rows.len()).map(|()| known);
        }
        let _key = self.budget.reserve(bytes);
        let witnesses = self.split(rows.clone(), width)?;
        if self.memo.bytes == 0 || self.memo.bytes > MEMO_BYTES {
            self.memo = Memo { memory: self.budget.reserve(0), ..Memo::default() };
        }
        let bytes = bytes + 64 * witnesses.len() * width;
        self.memo.bytes += bytes;
        self.memo.memory.grow(bytes);
        self.memo.witnesses.insert(rows, witnesses.clone());
        Some(witnesses)
    }

    fn pay(&mut self, steps: usize) -> Option<()> {
        self.steps += steps;
        (self.steps <= self.most_steps && !self.budget.is_exhausted()).then_some(())
    }

    fn split(&mut self, rows: Vec<Row>, width: usize) -> Option<Vec<Witness>> {
        let mut memory = self.budget.reserve(0);
        let mut rows = self.expand_alternatives(rows, &mut memory)?;
        // Rows that match anything are reached, and an unguarded one hides the rest.
        let mut settled = 0;
        while let Some(row) = rows.get(settled).filter(|row| row.cells.iter().all(Option::is_none))
        {
            self.is_reachable[row.arm] = true;
            if !self.arms[row.arm].1 {
                return Some(Vec::new());
            }
            settled += 1;
        }
        rows.drain(..settled);
        if rows.is_empty() {
            return Some(vec![vec!["_".into(); width]]);
        }

        let (mut column, mut wildcards, mut ty) = (Vec::new(), Vec::new(), Ty::ERROR);
        for (index, row) in rows.iter().enumerate() {
            match row.cells[width - 1].map(|pattern| &self.nodes.patterns[pattern]) {
                Some(pattern) => {
                    ty = pattern.ty;
                    column.push((index, &pattern.kind));
                }
                None => wildcards.push(index),
            }
        }
        let (groups, absent) = self.groups(&column, ty)?;

        let mut witnesses = Vec::new();
        if !absent.is_empty() {
            let rest = wildcards.iter().map(|&index| self.specialise(&rows[index], 0)).collect();
            for witness in recurse(|| self.explore(rest, width - 1))? {
                witnesses.extend(
                    absent.iter().map(|first| [&witness[..], std::slice::from_ref(first)].concat()),
                );
            }
        }
        for (constructor, arity, mut members) in groups {
            members.extend(&wildcards);
            members.sort();
            // A wildcard becomes as many columns as the constructor has parts.
            drop(self.budget.reserve(members.len() * arity * size_of::<Option<PatternId>>()));
            self.pay(0)?;
            let part = members.iter().map(|&index| self.specialise(&rows[index], arity)).collect();
            let found = recurse(|| self.explore(part, width - 1 + arity))?;
            // A missing constructor says more than the gaps in those that are there.
            for mut witness in
                found.into_iter().filter(|_| absent.first().is_none_or(|first| first != "_"))
            {
                let parts = witness.drain(width - 1..).rev().collect();
                witness.push(self.write(constructor, parts, ty));
                witnesses.push(witness);
            }
            witnesses.truncate(MOST_WITNESSES);
        }
        Some(witnesses)
    }

    /// Groups a column's rows by constructor. Also gives some that no row names, as patterns.
    fn groups(&mut self, column: &Column, ty: Ty) -> Option<(Vec<Group>, Vec<String>)> {
        let head = self.program.types.head(ty);
        if head == Head::Array {
            let lengths = splitting::lengths(column, |steps| self.pay(steps))?;
            let longest = lengths.len() - 1;
            let all = lengths.into_iter().enumerate().map(|(length, rows)| {
                (Constructor::Length { length, is_open: length == longest }, length, rows)
            });
            let (absent, groups): (Vec<_>, _) = all.partition(|group| group.2.is_empty());
            let absent = absent.into_iter().take(MOST_WITNESSES);
            let absent = absent.map(|(it, arity, _)| self.write(it, vec!["_".into(); arity], ty));
            return Some((groups, absent.collect()));
        }
        if column.iter().any(|(_, pattern)| matches!(pattern, PatternKind::Range(..))) {
            let (pieces, has_gap) =
                splitting::integers(column, head == Head::UInt, |steps| self.pay(steps))?;
            let groups = pieces.into_iter().map(|rows| (Constructor::Piece, 0, rows)).collect();
            return Some((groups, Vec::from_iter(has_gap.then(|| "_".into()))));
        }
        let mut groups = IndexMap::<_, Group, foldhash::fast::RandomState>::default();
        for &(row, pattern) in column {
            let (constructor, parts) = destructure(pattern);
            groups.entry(constructor).or_insert((constructor, parts.len(), Vec::new())).2.push(row);
        }
        let absent = self.absent(ty, |constructor| groups.contains_key(&constructor));
        Some((groups.into_values().collect(), absent))
    }

    /// Splits alternatives in the first column into rows of their own, and pays for the rows.
    fn expand_alternatives(
        &mut self,
        mut rows: Vec<Row>,
        memory: &mut Reservation,
    ) -> Option<Vec<Row>> {
        let mut simple = Vec::with_capacity(rows.len());
        rows.reverse();
        while let Some(mut row) = rows.pop() {
            let bytes = 64 + size_of_val(&row.cells[..]);
            memory.grow(bytes);
            self.pay(row.cells.len() + 8)?;
            if let Some(first) = row.cells.last_mut() {
                *first = first.and_then(|pattern| self.cell(pattern));
                if let Some(PatternKind::Or(choices)) =
                    first.map(|first| &self.nodes.patterns[first].kind)
                {
                    let _copies = self.budget.reserve(choices.len() * bytes);
                    self.pay(0)?;
                    for &choice in choices.iter().rev() {
                        row.cells.pop();
                        row.cells.push(Some(choice));
                        rows.push(row.clone());
                    }
                    continue;
                }
            }
            simple.push(row);
        }
        Some(simple)
    }

    fn cell(&self, pattern: PatternId) -> Option<PatternId> {
        (!self.nodes.patterns[pattern].kind.is_catch_all()).then_some(pattern)
    }

    /// The row with its first column replaced by that constructor's parts.
    fn specialise(&self, row: &Row, arity: usize) -> Row {
        let mut row = row.clone();
        let (parts, gap) = match row.cells.pop().flatten().map(|it| &self.nodes.patterns[it].kind) {
            Some(PatternKind::Array { elements, rest }) => {
                (&elements[..], rest.map_or(0, |it| it.position))
            }
            Some(pattern) => (destructure(pattern).1, 0),
            None => (&[][..], 0),
        };
        let cells = |parts: &'a [PatternId]| parts.iter().rev().map(|&part| self.cell(part));
        let skipped = std::iter::repeat_n(None, arity - parts.len());
        row.cells.extend(cells(&parts[gap..]).chain(skipped).chain(cells(&parts[..gap])));
        row
    }

    /// Some of the type's constructors that the column lacks, as patterns.
    fn absent(&self, ty: Ty, is_present: impl Fn(Constructor) -> bool) -> Vec<String> {
        let written = |constructor, arity| {
            (!is_present(constructor)).then(|| self.write(constructor, vec!["_".into(); arity], ty))
        };
        match self.program.types.head(ty) {
            Head::Bool => [true, false]
                .into_iter()
                .filter_map(|value| written(Constructor::Bool(value), 0))
                .collect(),
            Head::Tuple => Vec::new(),
            Head::Adt(adt) => (self.program.adts[adt].variants().into_iter())
                .flat_map(|variants| variants.values().enumerate())
                .filter_map(|(position, payload)| {
                    written(Constructor::Variant(position), payload.len())
                })
                .take(MOST_WITNESSES)
                .collect(),
            _ => vec!["_".into()],
        }
    }

    fn write(&self, constructor: Constructor, mut parts: Vec<String>, ty: Ty) -> String {
        let symbols = &self.program.symbols;
        let name = match (constructor, self.program.types.head(ty)) {
            (Constructor::Product | Constructor::Variant(_), Head::Adt(adt)) => {
                let of = match constructor {
                    Constructor::Variant(position) => {
                        hir::Constructor::Variant(Variant { adt, position })
                    }
                    _ => hir::Constructor::Struct(adt),
                };
                if let Some(fields) = self.program.fields_of(of) {
                    let named = fields.keys().zip(parts).filter(|(_, part)| part != "_");
                    parts = named
                        .map(|(&field, part)| format!("{}: {part}", &symbols[field]))
                        .collect();
                    parts.extend((parts.len() < fields.len()).then(|| "..".into()));
                }
                &symbols[self.program.name_of(of)]
            }
            (Constructor::Length { is_open, .. }, _) => {
                parts.extend(is_open.then(|| "..".into()));
                return cut(&format!("[{}]", parts.join(", ")), 100).into_owned();
            }
            (Constructor::Product, _) => "",
            (Constructor::Bool(value), _) => return value.to_string(),
            _ => return "_".into(),
        };
        if parts.is_empty() && constructor != Constructor::Product {
            return name.into();
        }
        cut(&format!("{name}({})", parts.join(", ")), 100).into_owned()
    }
}

fn destructure(pattern: &PatternKind) -> (Constructor, &[PatternId]) {
    let constructor = match pattern {
        PatternKind::Product(parts) => return (Constructor::Product, parts),
        PatternKind::Variant(variant, parts) => {
            return (Constructor::Variant(variant.position), parts);
        }
        PatternKind::Literal(Literal::Bool(value)) => Constructor::Bool(*value),
        PatternKind::Literal(Literal::Int(value)) => Constructor::Number(*value as u64),
        PatternKind::Literal(Literal::Float(value)) => Constructor::Number(value.to_bits()),
        PatternKind::Literal(Literal::Text(value)) => Constructor::Text(*value),
        PatternKind::Range(..) | PatternKind::Array { .. } => Constructor::Piece,
        PatternKind::Wildcard | PatternKind::Bind(_) | PatternKind::Or(_) => {
            unreachable!("`simplify` leaves only constructors in the first column")
        }
    };
    (constructor, &[])
}
