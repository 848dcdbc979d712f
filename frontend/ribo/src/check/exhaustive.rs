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

use crate::hir::{Literal, Nodes, PatternId, PatternKind, Program, Variant};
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
}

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

        // The rows that name each constructor, and those that take any.
        let mut groups: IndexMap<_, (usize, Vec<usize>), foldhash::fast::RandomState> =
            IndexMap::default();
        let mut wildcards = Vec::new();
        let mut ty = Ty::ERROR;
        for (index, row) in rows.iter().enumerate() {
            let Some(pattern) = row.cells[width - 1] else {
                wildcards.push(index);
                continue;
            };
            ty = self.nodes.patterns[pattern].ty;
            let (constructor, parts) = self.destructure(pattern);
            groups.entry(constructor).or_insert((parts.len(), Vec::new())).1.push(index);
        }

        let mut witnesses = Vec::new();
        let absent = self.absent(ty, |constructor| groups.contains_key(&constructor));
        if !absent.is_empty() {
            let rest = wildcards.iter().map(|&index| self.specialise(&rows[index], 0)).collect();
            for witness in recurse(|| self.explore(rest, width - 1))? {
                witnesses.extend(
                    absent.iter().map(|first| [&witness[..], std::slice::from_ref(first)].concat()),
                );
            }
        }
        for (constructor, (arity, mut members)) in groups {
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
        match row.cells.pop().flatten() {
            Some(first) => row
                .cells
                .extend(self.destructure(first).1.iter().rev().map(|&part| self.cell(part))),
            None => row.cells.resize(row.cells.len() + arity, None),
        }
        row
    }

    fn destructure(&self, pattern: PatternId) -> (Constructor, &'a [PatternId]) {
        let constructor = match &self.nodes.patterns[pattern].kind {
            PatternKind::Product(parts) => return (Constructor::Product, parts),
            PatternKind::Variant(variant, parts) => {
                return (Constructor::Variant(variant.position), parts);
            }
            PatternKind::Literal(Literal::Bool(value)) => Constructor::Bool(*value),
            PatternKind::Literal(Literal::Int(value)) => Constructor::Number(*value as u64),
            PatternKind::Literal(Literal::Float(value)) => Constructor::Number(value.to_bits()),
            PatternKind::Literal(Literal::Text(value)) => Constructor::Text(*value),
            PatternKind::Wildcard | PatternKind::Bind(_) | PatternKind::Or(_) => {
                unreachable!(
                    "alternatives are expanded, which leaves only constructors in the first column"
                )
            }
        };
        (constructor, &[])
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
            (Constructor::Variant(position), Head::Adt(adt)) => {
                &symbols[self.program.variant(Variant { adt, position }).0]
            }
            (Constructor::Product, Head::Adt(adt)) => {
                let adt = &self.program.adts[adt];
                let count = parts.len();
                let fields = adt.fields().into_iter().flat_map(|fields| fields.keys()).zip(parts);
                let named = fields.filter(|(_, part)| part != "_");
                parts =
                    named.map(|(&field, part)| format!("{}: {part}", &symbols[field])).collect();
                parts.extend((parts.len() < count).then(|| "..".into()));
                &symbols[adt.name.symbol]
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
