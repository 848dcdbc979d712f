//! Loop versioning: an inner loop gets a copy without checks, which runs once tests before it have
//! shown that none of them can fail.
//!
//! ```text
//! while i < n {                 if is_unique a && 0 <= i && n <= len {
//!   guard(index) i < len   =>     while i < n { store[] a, i, x }
//!   a = unique a                } else {
//!   store[] a, i, x               one iteration as before, then test again
//! }                             }
//! ```
//!
//! The tests cover uniqueness, loop-invariant guards, and bounds and overflows over the whole range
//! of an induction variable. Loop-invariant loads move out with them. Since the tests are tried
//! again after each slow iteration, the first store to a shared array copies it and the rest of the
//! loop is fast.

mod overflow;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_entity::SecondaryMap;
use foldhash::{HashMap, HashSet};
use ribo_runtime::ssa::{Block, Cfg, Position, SiteId, Var};

use super::analysis::alias::{AliasAnalysis, Location};
use super::analysis::induction::{Induction, Inductions, MAX_STEP};
use super::edit::{Cloner, Definitions, block_like, block_size, with_exits};
use crate::mir::{
    Function, Inst, IntOp, Loop, Loops, MemoPart, Op, Part, Tables, Ty, Writer, is_cold,
};

const MAX_SIZE: usize = 250;
/// Of all blocks of a loop together. Following them takes the cube of their number.
const MAX_PARAMETERS: usize = 400;
/// A loop is copied if that removes a check for every so many of its instructions.
const SIZE_PER_CHECK: usize = 24;

pub fn run(function: &mut Function, tables: &mut Tables) -> bool {
    let cfg = Cfg::new(&function.body);
    let mut loops = Loops::new(&cfg).all;
    loops.retain(|the_loop| {
        !the_loop.has_inner
            && !is_cold(&function.body, the_loop.header)
            && size(function, the_loop) <= MAX_SIZE
            && parameters(function, the_loop) <= MAX_PARAMETERS
    });
    if loops.is_empty() {
        return false;
    }
    let original = function.clone();
    let (definitions, defining_blocks) =
        (Definitions::new(&original.body, &cfg), original.body.defining_blocks(&cfg));
    let mut aliasing = AliasAnalysis::new(&original, tables, &cfg);
    let (mut cloner, mut changed) = (Cloner::default(), false);
    for the_loop in &loops {
        if !cloner.can_afford(function, &cfg, &the_loop.blocks) {
            continue;
        }
        let (tests, first_values) = block_like(function, the_loop.header);
        let (slow, write) = (function.body.add_block(), function.writer(tests, SiteId::default()));
        let mut hoister = Hoister {
            original: &original,
            cfg: &cfg,
            definitions: &definitions,
            defining_blocks: &defining_blocks,
            aliasing: &mut aliasing,
            tables,
            the_loop,
            write,
            slow,
            first_values: original.body.blocks[the_loop.header]
                .params
                .iter()
                .copied()
                .zip(first_values.iter().copied())
                .collect(),
            hoisted: HashMap::default(),
            removed: HashSet::default(),
            checks_removed: 0,
            known_memos: Vec::new(),
        };
        hoister.hoist_all();
        let Hoister {
            write: Writer { block: passed, .. }, hoisted, removed, checks_removed, ..
        } = hoister;
        if checks_removed * SIZE_PER_CHECK < size(&original, the_loop) {
            continue;
        }

        let region = with_exits(function, the_loop);
        let fast = cloner
            .copy(function, &region, &hoisted, |at| !removed.contains(&(at.block, at.index)))[0];
        function.writer(passed, SiteId::default()).jump(fast, &first_values);
        function.writer(slow, SiteId::default()).jump(the_loop.header, &first_values);
        for block in function.body.blocks.keys().filter(|&block| block != slow) {
            function.body.blocks[block]
                .targets
                .iter_mut()
                .filter(|target| **target == the_loop.header)
                .for_each(|target| *target = tests);
        }
        for &block in the_loop.blocks.iter().chain([&slow]) {
            function.body.blocks[block]
                .insts
                .insert(0, Inst::new(Op::Cold, &[], &[], SiteId::default()));
        }
        changed = true;
    }
    cloner.repair_ssa(function);
    changed
}

fn parameters(function: &Function, the_loop: &Loop) -> usize {
    the_loop.blocks.iter().map(|&block| function.body.blocks[block].params.len()).sum()
}

fn size(function: &Function, the_loop: &Loop) -> usize {
    the_loop.blocks.iter().map(|&block| block_size(&function.body, block)).sum()
}

/// An operation, its invariant operand, and whether the varying one is on the left.
type Step = (IntOp, Var, bool);

struct Hoister<'a, 'm> {
    original: &'a Function,
    cfg: &'a Cfg,
    definitions: &'a Definitions<'a>,
    defining_blocks: &'a SecondaryMap<Var, Block>,
    aliasing: &'a mut AliasAnalysis<'m>,
    tables: &'a Tables,
    the_loop: &'a Loop,
    /// Writes the tests; each that fails goes to `slow`.
    write: Writer<'a>,
    slow: Block,
    first_values: HashMap<Var, Var>,
    /// What stands for each variable that the fast loop does not compute.
    hoisted: HashMap<Var, Var>,
    removed: HashSet<(Block, usize)>,
    checks_removed: usize,
    /// The tests of memos that have moved out.
    known_memos: Vec<&'a Inst>,
}

impl<'a> Hoister<'a, '_> {
    fn hoist_all(&mut self) {
        for &param in &self.original.body.blocks[self.the_loop.header].params {
            self.hoist_uniqueness(param);
        }
        // A load can move only after the `UniqueChild`s that follow it in the loop have, hence two
        // rounds.
        for _ in 0..2 {
            for (at, inst) in self.insts() {
                if !self.removed.contains(&(at.block, at.index)) && self.hoist(at, inst) {
                    self.removed.insert((at.block, at.index));
                    self.checks_removed +=
                        usize::from(matches!(inst.op, Op::Guard(_) | Op::UniqueChild(_)));
                }
            }
        }
    }

    fn insts(&self) -> impl Iterator<Item = (Position, &'a Inst)> + use<'a> {
        let body = &self.original.body;
        self.the_loop.blocks.iter().flat_map(move |&block| {
            body.blocks[block]
                .insts
                .iter()
                .enumerate()
                .map(move |(index, inst)| (Position { block, index }, inst))
        })
    }

    /// The value before the loop of a variable that does not change in it.
    fn invariant(&self, var: Var) -> Option<Var> {
        let is_outside = self.original.is_constant(var)
            || !self.the_loop.contains(self.cfg, self.defining_blocks[var]);
        self.hoisted.get(&var).copied().or(is_outside.then_some(var))
    }

    fn require(&mut self, condition: Var) {
        let [holds, fails] = self.write.branch(condition);
        self.write.function.writer(fails, SiteId::default()).jump(self.slow, &[]);
        self.write.block = holds;
    }

    fn require_below(&mut self, value: Var, limit: Var) {
        let is_below = self.write.compare(IntCC::UnsignedLessThan, value, limit);
        self.require(is_below);
    }

    fn require_within(&mut self, value: Var, low: i64, high: i64) {
        let (above_low, span) =
            (self.write.int_with(IntOp::Sub, value, low), self.write.function.int(high - low + 1));
        self.require_below(above_low, span);
    }

    fn require_unique(&mut self, object: Var) {
        let is_unique = self.write.value(Op::IsUnique, &[object], Ty::Bool);
        self.require(is_unique);
    }

    /// If the loop only ever makes `param` unique and passes it on, it is one object throughout.
    fn hoist_uniqueness(&mut self, param: Var) {
        let (body, mut versions, mut tests) =
            (&self.original.body, HashSet::from_iter([param]), Vec::new());
        for &block in &self.the_loop.blocks {
            let joins = body.blocks[block].params.iter().filter(|&&inner| {
                body.incoming(self.cfg, block, inner).all(|arg| versions.contains(&arg))
            });
            versions.extend(joins.filter(|_| block != self.the_loop.header).collect::<Vec<_>>());
            for (index, inst) in body.blocks[block].insts.iter().enumerate() {
                if inst.op == Op::Unique && versions.contains(&inst.args[0]) {
                    versions.insert(inst.results[0]);
                    tests.push((block, index));
                }
            }
        }
        let mut passed = body
            .incoming(self.cfg, self.the_loop.header, param)
            .zip(self.cfg.predecessors(self.the_loop.header));
        let is_passed_on = passed
            .all(|(arg, &from)| versions.contains(&arg) || !self.the_loop.contains(self.cfg, from));
        if tests.is_empty()
            || !is_passed_on
            || self.insts().any(|(_, inst)| {
                versions.iter().any(|&version| self.may_share_itself(inst, version))
            })
        {
            return;
        }
        self.require_unique(self.first_values[&param]);
        for &version in &versions {
            self.hoisted.insert(version, self.first_values[&param]);
            if version != param {
                self.aliasing.roots[version] = Some(param);
            }
        }
        self.checks_removed += tests.len();
        self.removed.extend(tests);
    }

    /// Retaining one of a root's parts does not make the root itself shared.
    fn may_share_itself(&self, inst: &Inst, root: Var) -> bool {
        self.aliasing.may_share(inst, root)
            && (inst.args.contains(&root) || self.original.lenders.contains(&root))
    }

    /// Does before the loop what makes the instruction needless in it, if that can be done.
    fn hoist(&mut self, at: Position, inst: &'a Inst) -> bool {
        let Some(args) =
            inst.args.iter().map(|&arg| self.invariant(arg)).collect::<Option<Vec<_>>>()
        else {
            return matches!(inst.op, Op::Guard(_))
                && (self.hoist_bounds(at, inst.args[0])
                    || self.hoist_overflow(at.block, inst.args[0]));
        };
        match inst.op {
            Op::Guard(_) => {
                self.require(args[0]);
                return true;
            }
            Op::UniqueChild(_) => {
                self.hoisted.insert(inst.results[0], args[0]);
                return true;
            }
            Op::Load(part) if self.prepare_load(at, inst, part, &args) => {}
            Op::Int(_) if self.original.is_constant(inst.args[1]) => {}
            // A constant that has been evaluated stays so.
            Op::LoadMemo(_, MemoPart::IsKnown) if self.runs_every_iteration(at.block) => {
                let is_known = self.write.value(inst.op.clone(), &[], Ty::Bool);
                self.require(is_known);
                self.hoisted.insert(inst.results[0], self.write.function.bool(true));
                self.known_memos.push(inst);
                self.checks_removed += 2;
                return true;
            }
            Op::LoadMemo(ref constant, MemoPart::Value | MemoPart::Steps)
                if (self.known_memos.iter())
                    .any(|test| test.op == Op::LoadMemo(constant.clone(), MemoPart::IsKnown)) => {}
            Op::Len | Op::TextLen | Op::Stamp => {}
            _ if inst.op.is_arithmetic() => {}
            _ => return false,
        }
        let value = self.write.value(inst.op.clone(), &args, self.original.ty(inst.results[0]));
        if self.is_made_unique(inst) {
            self.require_unique(value);
        }
        self.hoisted.insert(inst.results[0], value);
        true
    }

    /// Tests that the part exists, if nothing in the loop can change it.
    fn prepare_load(&mut self, at: Position, load: &Inst, part: Part, args: &[Var]) -> bool {
        let Some(location) = self.aliasing.location(load, |var| var) else { return false };
        let is_made_unique = self.is_made_unique(load);
        let may_change = |(at, inst): (Position, &Inst)| match inst.op {
            _ if self.removed.contains(&(at.block, at.index)) => false,
            Op::Load(_) => false,
            Op::UniqueChild(_) if is_made_unique => false,
            _ => {
                self.aliasing
                    .location(inst, |var| var)
                    .is_some_and(|written| self.aliasing.may_overlap(location, written))
                    || (is_made_unique && self.aliasing.may_share(inst, load.results[0]))
            }
        };
        if self.insts().any(may_change) {
            return false;
        }
        match part {
            Part::Field(record_type, _)
                if is_made_unique || self.runs_every_iteration(at.block) =>
            {
                let stamp = self.write.value(Op::Stamp, args, Ty::Int);
                let has_class = self.write.compare_with(
                    IntCC::Equal,
                    stamp,
                    self.tables[record_type].stamp.into(),
                );
                self.require(has_class);
            }
            Part::Element => {
                let len = self.write.value(Op::Len, &args[..1], Ty::Int);
                self.require_below(args[1], len);
            }
            _ => return false,
        }
        true
    }

    /// Whether the loop makes the value at this load's location unique.
    fn is_made_unique(&self, load: &Inst) -> bool {
        let location =
            |inst: &Inst| self.aliasing.location(inst, |var| self.invariant(var).unwrap_or(var));
        let loaded: Option<Location> = location(load);
        loaded.is_some()
            && self
                .insts()
                .any(|(_, inst)| matches!(inst.op, Op::UniqueChild(_)) && location(inst) == loaded)
    }

    fn runs_every_iteration(&self, block: Block) -> bool {
        self.the_loop.latches(self.cfg).all(|latch| self.cfg.dominates(block, latch))
    }

    /// Tests `index < length` at both ends of an induction variable's range.
    fn hoist_bounds(&mut self, at: Position, condition: Var) -> bool {
        let Some(Inst { op: Op::Compare(IntCC::UnsignedLessThan), args, .. }) =
            self.definitions.get(condition)
        else {
            return false;
        };
        let (Some(len), Some((param, steps))) = (self.invariant(args[1]), self.affine(args[0]))
        else {
            return false;
        };
        let induction = self.induction(param, at.block);
        // `a[i - 1]` is often read under a test for the array's edge. Its range would then fail the
        // hoisted test, and the fast loop would never run.
        let Some(induction) =
            induction.filter(|_| steps.is_empty() || self.runs_every_iteration(at.block))
        else {
            return false;
        };
        let ends = self.ends(param, &induction, steps.is_empty());
        for (index, mut end) in ends.into_iter().enumerate() {
            for &(op, operand, is_left) in steps.iter().rev() {
                if op == IntOp::Mul && index == 0 {
                    self.require_within(operand, -MAX_STEP, MAX_STEP);
                }
                end = if is_left {
                    self.write.int(op, end, operand)
                } else {
                    self.write.int(op, operand, end)
                };
            }
            // Both ends of a plain index are in range once the upper one is.
            if !steps.is_empty() || index == 1 {
                self.require_below(end, len);
            }
        }
        true
    }

    fn induction(&self, param: Var, at: Block) -> Option<Induction> {
        let is_invariant = |var| self.invariant(var).is_some();
        let inductions = Inductions {
            function: self.original,
            cfg: self.cfg,
            definitions: self.definitions,
            the_loop: self.the_loop,
            is_invariant: &is_invariant,
        };
        inductions.of(param, at)
    }

    /// The lowest and the highest value, provided that nothing wraps.
    fn extremes(&mut self, param: Var, induction: &Induction) -> [Var; 2] {
        for &step in &induction.steps {
            self.require_within(self.invariant(step).expect("a step is invariant"), 0, MAX_STEP);
        }
        let limit =
            self.invariant(induction.limit).unwrap_or_else(|| self.first_values[&induction.limit]);
        let (first, last) =
            (self.first_values[&param], self.write.int_with(IntOp::Add, limit, induction.offset));
        if induction.is_rising { [first, last] } else { [last, first] }
    }

    /// As `extremes`, tested to be so near that nothing wraps between them.
    fn ends(&mut self, param: Var, induction: &Induction, is_index: bool) -> [Var; 2] {
        let [low, high] = self.extremes(param, induction);
        if is_index {
            let is_ordered = self.write.compare(IntCC::UnsignedLessThanOrEqual, low, high);
            self.require(is_ordered);
        } else {
            let span = self.write.int(IntOp::Sub, high, low);
            self.require_within(span, 0, MAX_STEP);
            self.require_within(low, -(1 << 61), 1 << 61);
        }
        [low, high]
    }

    /// `var` as a parameter of the header and the operations on it, last first. At most one
    /// multiplies.
    fn affine(&self, mut var: Var) -> Option<(Var, Vec<Step>)> {
        let mut steps = Vec::<Step>::new();
        while !self.first_values.contains_key(&var) {
            let Inst { op: Op::Int(op @ (IntOp::Add | IntOp::Sub | IntOp::Mul)), args, .. } =
                self.definitions.get(var)?
            else {
                return None;
            };
            let is_left = self.invariant(args[1]).is_some();
            if *op == IntOp::Mul && steps.iter().any(|step| step.0 == IntOp::Mul) {
                return None;
            }
            steps.push((*op, self.invariant(args[usize::from(is_left)])?, is_left));
            var = args[usize::from(!is_left)];
        }
        Some((var, steps))
    }
}
