//! Value range propagation: finds an interval for each integer, narrowed by the branches and guards
//! that dominate each use.
//!
//! It removes the bounds checks and overflow checks that cannot fail, and picks the cheapest form
//! of each division that the signs and the low bits allow. In `for i in 0..a.len()`:
//!
//! ```text
//! ok = ult i, len        x = load[] a, i
//! guard(index) ok   =>   r = and i, 3
//! x = load[] a, i
//! r = rem i, 4
//! ```

use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_entity::SecondaryMap;
use foldhash::HashMap;
use ribo_ir::{Checked, Numeric};
use ribo_runtime::code::Constant;
use ribo_runtime::ssa::{Cfg, Position, Var};
use smallvec::SmallVec;

use super::analysis::counters;
use super::analysis::interval::Interval;
use super::divisions::{Dividend, divide};
use super::edit::{Definitions, Substitution};
use crate::mir::{Conversion, Function, Inst, IntOp, Op, Part, Tables, Ty};

const MAX_SWEEPS: usize = 24;
const MAX_FACTS: usize = 12;

pub fn run(function: &mut Function, tables: &mut Tables) -> bool {
    let cfg = Cfg::new(&function.body);
    let ranges = Ranges::new(function, tables, &cfg);
    let changes = function
        .body
        .insts(&cfg)
        .filter_map(|(at, inst)| Some((*inst.results.first()?, ranges.improve(at, inst)?)));
    let (changes, mut substitution): (HashMap<Var, Change>, _) =
        (changes.collect(), Substitution::default());
    for &block in cfg.order() {
        for inst in std::mem::take(&mut function.body.blocks[block].insts) {
            let mut write = function.writer(block, inst.site);
            let value = match inst.results.first().and_then(|result| changes.get(result)) {
                None => {
                    write.push(inst);
                    continue;
                }
                Some(&Change::Decided(holds)) => write.function.bool(holds),
                Some(&Change::Unsigned(op)) => write.int(op, inst.args[0], inst.args[1]),
                Some(&Change::Shift(count)) => {
                    write.int_with(IntOp::Shr, inst.args[0], count.into())
                }
                Some(&Change::ByConstant(range, divisor)) => divide(
                    &mut write,
                    matches!(inst.op, Op::Int(IntOp::Rem | IntOp::URem)),
                    inst.args[0],
                    range,
                    divisor,
                ),
            };
            substitution.insert(inst.results[0], value);
        }
    }
    substitution.apply(&mut function.body);
    !changes.is_empty()
}

#[derive(Clone, Copy)]
enum Change {
    Decided(bool),
    Unsigned(IntOp),
    Shift(u32),
    ByConstant(Dividend, i64),
}

#[derive(Clone, Copy)]
enum Fact {
    Compares(IntCC, Var),
    /// These bits are zero.
    Clear(i64),
    /// It has not wrapped, so it lies in the interval of this `Fits`.
    Exact(Var),
}

struct Ranges<'a> {
    function: &'a Function,
    tables: &'a Tables,
    cfg: &'a Cfg,
    /// That of a `Fits` holds the results that pass it.
    intervals: SecondaryMap<Var, Interval>,
    is_counter: SecondaryMap<Var, bool>,
    /// Each holds from its position on.
    facts: SecondaryMap<Var, SmallVec<[(Position, Fact); 2]>>,
}

impl<'a> Ranges<'a> {
    fn new(function: &'a Function, tables: &'a Tables, cfg: &'a Cfg) -> Self {
        let mut ranges = Self {
            function,
            tables,
            cfg,
            intervals: SecondaryMap::with_default(Interval::EMPTY),
            is_counter: SecondaryMap::new(),
            facts: SecondaryMap::new(),
        };
        let definitions = Definitions::new(&function.body, cfg);
        for (at, inst) in function.body.insts(cfg) {
            let start = |index: usize| Position {
                block: function.body.blocks[at.block].targets[index],
                index: 0,
            };
            match inst.op {
                Op::Guard(_) => ranges.learn(
                    &definitions,
                    inst.args[0],
                    true,
                    Position { index: at.index + 1, ..at },
                ),
                Op::Branch => (0..2).for_each(|index| {
                    ranges.learn(&definitions, inst.args[0], index == 0, start(index))
                }),
                _ => {}
            }
        }
        ranges.settle();
        if function.insts().any(|inst| matches!(inst.op, Op::Fits(_))) {
            ranges.is_counter = counters::find(function, cfg, |var, at| {
                let Interval { low, high } = ranges.at(var, at);
                -counters::LARGEST_START <= low && high <= counters::LARGEST_START
            });
            // What is computed from a counter has a bound too.
            if ranges
                .is_counter
                .iter()
                .any(|(var, &is_counter)| is_counter && ranges.base(var) != ranges.intervals[var])
            {
                ranges.settle();
            }
        }
        ranges
    }

    fn learn(
        &mut self,
        definitions: &Definitions<'_>,
        condition: Var,
        holds: bool,
        from: Position,
    ) {
        if let Some(Inst { op: Op::Fits(_), args, .. }) =
            definitions.get(condition).filter(|_| holds)
        {
            self.facts[args[2]].insert(0, (from, Fact::Exact(condition)));
            self.facts[args[2]].truncate(MAX_FACTS);
        }
        let Some(&Inst { op: Op::Compare(code), ref args, .. }) = definitions.get(condition) else {
            return;
        };
        let code = if holds { code } else { code.complement() };
        let mut note = |var: Var, fact| {
            if self.facts[var].len() < MAX_FACTS && self.function.ty(var) == Ty::Int {
                self.facts[var].push((from, fact));
            }
        };
        note(args[0], Fact::Compares(code, args[1]));
        note(args[1], Fact::Compares(code.swap_args(), args[0]));
        if let (IntCC::Equal, Some(0), Some(Inst { op: Op::Int(IntOp::And), args, .. })) =
            (code, self.function.bits(args[1]), definitions.get(args[0]))
        {
            self.function
                .bits(args[1])
                .into_iter()
                .for_each(|mask| note(args[0], Fact::Clear(mask)));
        }
    }

    fn settle(&mut self) {
        self.intervals.clear();
        self.function.body.params().iter().for_each(|&param| self.intervals[param] = Interval::ALL);
        if (0..MAX_SWEEPS).all(|_| self.sweep()) {
            self.function.body.vars.keys().for_each(|var| self.intervals[var] = Interval::ALL);
        }
    }

    /// Whether any interval grew.
    fn sweep(&mut self) -> bool {
        let mut grew = false;
        for (at, inst) in self.function.body.insts(self.cfg) {
            let is_check = matches!(inst.op, Op::Fits(_));
            let has_interval = |&&result: &&Var| is_check || self.function.ty(result) == Ty::Int;
            for &result in inst.results.iter().filter(has_interval) {
                self.intervals[result] = self.intervals[result].hull(self.compute(at, inst));
            }
            let (Op::Jump, &[target]) =
                (&inst.op, &self.function.body.blocks[at.block].targets[..])
            else {
                continue;
            };
            for (&param, &arg) in self.function.body.blocks[target].params.iter().zip(&inst.args) {
                let (old, is_back) =
                    (self.intervals[param], self.cfg.is_back_edge(at.block, target));
                let new = old.hull(self.at(arg, at));
                self.intervals[param] = if is_back { old.widened(new) } else { new };
                grew |= is_back && new != old;
            }
        }
        grew
    }

    fn compute(&self, at: Position, inst: &Inst) -> Interval {
        let arg = |index: usize| self.at(inst.args[index], at);
        match inst.op {
            Op::Len | Op::TextLen => Interval { low: 0, high: u32::MAX.into() },
            Op::MemoryLoad(1) | Op::TextByte | Op::Convert(Conversion::ByteToInt) => {
                Interval { low: 0, high: u8::MAX.into() }
            }
            Op::CountBits(_) => Interval { low: 0, high: u64::BITS.into() },
            Op::Rows(width) => Interval { low: 0, high: i64::from(u32::MAX / u32::from(width)) },
            Op::Convert(Conversion::BoolToInt) => Interval { low: 0, high: 1 },
            Op::MemoryStarts(_) => Interval { low: 0, high: i64::MAX },
            Op::Load(Part::Element) => self.elements(inst.args[0]).unwrap_or(Interval::ALL),
            Op::Select => arg(1).hull(arg(2)),
            Op::Int(op) => arg(0).apply(op, arg(1)),
            Op::Fits(_) if arg(0).is_empty() || arg(1).is_empty() => Interval::EMPTY,
            Op::Fits(op @ (Checked::Add | Checked::Sub | Checked::Mul)) => {
                let [low, high] = (arg(0).exactly(op, arg(1)))
                    .map(|bound| bound.clamp(i64::MIN.into(), i64::MAX.into()) as i64);
                let factor = self.function.bits(inst.args[1]).filter(|_| op == Checked::Mul);
                let unit = factor.filter(|&factor| factor > 0).unwrap_or(1);
                Interval { low: low / unit * unit, high: high / unit * unit }
            }
            _ => Interval::ALL,
        }
    }

    /// The interval of the elements of a constant table.
    fn elements(&self, array: Var) -> Option<Interval> {
        let elements = self.function.object_of(self.tables, array)?.parts()?;
        elements.iter().try_fold(Interval::EMPTY, |all, element| {
            let &Constant::Scalar(_, bits) = element else { return None };
            Some(all.hull(Interval { low: bits.cast_signed(), high: bits.cast_signed() }))
        })
    }

    fn base(&self, var: Var) -> Interval {
        match self.function.bits(var) {
            _ if self.function.ty(var) != Ty::Int => Interval::ALL,
            Some(value) => Interval { low: value, high: value },
            None if self.is_counter[var] => {
                self.intervals[var].where_it(IntCC::Equal, counters::REACH)
            }
            None => self.intervals[var],
        }
    }

    fn facts_at(&self, var: Var, at: Position) -> impl Iterator<Item = Fact> {
        self.facts[var]
            .iter()
            .filter(move |&&(from, _)| from == at || self.cfg.precedes(from, at))
            .map(|&(_, fact)| fact)
    }

    fn at(&self, var: Var, at: Position) -> Interval {
        self.facts_at(var, at).fold(self.base(var), |interval, fact| match fact {
            Fact::Compares(code, other) => interval.where_it(code, self.base(other)),
            Fact::Clear(_) => interval,
            Fact::Exact(check) => interval.where_it(IntCC::Equal, self.intervals[check]),
        })
    }

    fn improve(&self, at: Position, inst: &Inst) -> Option<Change> {
        let &[left, right, ..] = &inst.args[..] else { return None };
        let (a, b) = (self.at(left, at), self.at(right, at));
        if self.function.ty(left) != Ty::Int || a.is_empty() || b.is_empty() {
            return None;
        }
        match inst.op {
            Op::Fits(op) => {
                let [low, high] = a.exactly(op, b);
                let fits = match op.numeric() {
                    Numeric::UInt => a.low >= 0 && b.low >= 0 && u64::try_from(high).is_ok(),
                    _ => i64::try_from(low).is_ok() && i64::try_from(high).is_ok(),
                };
                fits.then_some(Change::Decided(true))
            }
            Op::Compare(code) => {
                let is_fact = |code: IntCC| {
                    self.facts_at(left, at).any(|fact| match fact {
                        Fact::Compares(known, other) if other == right => {
                            implies(known, code)
                                || (a.low >= 0
                                    && known == IntCC::SignedLessThan
                                    && implies(known.unsigned(), code))
                        }
                        _ => false,
                    })
                };
                let holds =
                    |code: IntCC| is_fact(code) || a.where_it(code.complement(), b).is_empty();
                [true, false]
                    .into_iter()
                    .find(|&outcome| holds(if outcome { code } else { code.complement() }))
                    .map(Change::Decided)
            }
            Op::Int(op) if op.divides() => {
                let is_signed = matches!(op, IntOp::Div | IntOp::Rem);
                let Some(divisor) = self.function.bits(right).filter(|&divisor| divisor > 1) else {
                    let unsigned = if op == IntOp::Div { IntOp::UDiv } else { IntOp::URem };
                    return (is_signed && a.low >= 0 && b.low >= 0)
                        .then_some(Change::Unsigned(unsigned));
                };
                let is_multiple = |fact| matches!(fact, Fact::Clear(mask) if divisor.count_ones() == 1 && mask & (divisor - 1) == divisor - 1);
                Some(match () {
                    () if a.low >= 0 => Change::ByConstant(Dividend::Natural, divisor),
                    () if op == IntOp::Div && self.facts_at(left, at).any(is_multiple) => {
                        Change::Shift(divisor.trailing_zeros())
                    }
                    () => Change::ByConstant(
                        if is_signed { Dividend::Signed } else { Dividend::Unsigned },
                        divisor,
                    ),
                })
            }
            _ => None,
        }
    }
}

fn implies(known: IntCC, asked: IntCC) -> bool {
    known == asked || (asked.without_equal() == known && known != known.swap_args())
}
