//! Loop vectorisation: a simple counted loop gets a vector loop ahead of it, and stays as the
//! epilogue for the few elements that are left.
//!
//! ```text
//! while i < n {                while i + 2 <= n { sums += a[i..i + 2]; i += 2 }
//!   sum += a[i]; i += 1   =>   sum += sums[0] + sums[1]
//! }                            while i < n { sum += a[i]; i += 1 }
//! ```
//!
//! Each lane computes just what its iteration would have, so the results are the same bits. A sum
//! of floats therefore still adds its terms one by one, and what has no vector form is done once a
//! lane. Both pay only in a loop that divides, which is slow enough to hide the rest.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_entity::SecondaryMap;
use foldhash::{HashMap, HashSet};
use ribo_runtime::ssa::{Block, Cfg, SiteId, Var, Vars};

use super::analysis::alias::AliasAnalysis;
use super::edit::{Definitions, block_like};
use crate::mir::{FloatOp, Function, Inst, IntOp, Loop, Loops, Op, Part, Tables, Ty, Writer};

const VECTOR_BYTES: i64 = 16;
/// How many vectors one iteration does, unless it divides.
const UNROLLED: i64 = 4;
const MAX_INSTRUCTIONS: usize = 40;

pub fn run(function: &mut Function, tables: &mut Tables) -> bool {
    let cfg = Cfg::new(&function.body);
    let loops = Loops::new(&cfg);
    if loops.all.iter().all(|the_loop| the_loop.blocks.len() != 2) {
        return false;
    }
    let (definitions, defining_blocks) =
        (Definitions::new(&function.body, &cfg), function.body.defining_blocks(&cfg));
    let analysis = Analysis {
        function,
        cfg: &cfg,
        definitions: &definitions,
        defining_blocks: &defining_blocks,
        aliasing: AliasAnalysis::new(function, tables, &cfg),
    };
    let plans: Vec<_> = loops.all.iter().filter_map(|the_loop| analysis.plan(the_loop)).collect();
    plans.iter().for_each(|plan| plan.apply(function));
    !plans.is_empty()
}

/// A loop `for counter in first..limit`, or `..=limit`, whose body can be done by lanes.
struct Plan {
    header: Block,
    entries: Vec<Block>,
    /// Its position among the header's parameters.
    counter: usize,
    /// Each of the other parameters is a sum, to which this variable is added every iteration.
    sums: Vec<(usize, Var)>,
    limit: Var,
    includes_limit: bool,
    lanes: i64,
    unrolled: i64,
    work: Vec<Inst>,
    /// The results that are vectors. The rest of the work is done once a lane.
    vectors: HashSet<Var>,
    steps: u64,
}

struct Analysis<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    definitions: &'a Definitions<'a>,
    defining_blocks: &'a SecondaryMap<Var, Block>,
    aliasing: AliasAnalysis<'a>,
}

impl Analysis<'_> {
    fn plan(&self, the_loop: &Loop) -> Option<Plan> {
        let mut plan = self.counted_loop(the_loop)?;
        let (head, body) = (
            &self.function.body.blocks[the_loop.header],
            &self.function.body.blocks[the_loop.blocks[1]],
        );
        let counter = head.params[plan.counter];
        // What varies by lane without being a vector, and those of them that step by one.
        let (mut scalars, mut indices) =
            (HashSet::from_iter([counter]), HashSet::from_iter([counter]));
        let mut is_mixed = plan.sums.iter().any(|&(_, added)| self.function.ty(added) == Ty::Float);
        let is_invariant = |&var: &Var| !the_loop.contains(self.cfg, self.defining_blocks[var]);
        for inst in head.insts.iter().chain(&body.insts) {
            let has_vector = inst.args.iter().any(|arg| plan.vectors.contains(arg));
            let operands = match inst.op {
                Op::Charge(steps) => {
                    plan.steps += steps;
                    continue;
                }
                Op::Branch | Op::Jump => continue,
                _ if plan
                    .sums
                    .iter()
                    .any(|&(index, _)| inst.results[..] == [body.exit().args[index]]) =>
                {
                    continue;
                }
                Op::Load(Part::Element) | Op::Store(Part::Element)
                    if is_invariant(&inst.args[0]) && indices.contains(&inst.args[1]) =>
                {
                    &inst.args[2..]
                }
                Op::Int(IntOp::Add | IntOp::Sub | IntOp::And | IntOp::Or | IntOp::Xor)
                    if has_vector =>
                {
                    &inst.args[..]
                }
                Op::Float(
                    FloatOp::Add
                    | FloatOp::Sub
                    | FloatOp::Mul
                    | FloatOp::Div
                    | FloatOp::Abs
                    | FloatOp::Sqrt,
                ) => &inst.args[..],
                _ if inst.op.is_arithmetic()
                    && inst.args.iter().all(|arg| is_invariant(arg) || scalars.contains(arg)) =>
                {
                    let is_index = inst.op == Op::Int(IntOp::Add)
                        && inst.args.iter().any(is_invariant)
                        && inst.args.iter().any(|arg| indices.contains(arg));
                    indices.extend(inst.results.iter().filter(|_| is_index));
                    scalars.extend(&inst.results);
                    plan.work.push(inst.clone());
                    continue;
                }
                _ => return None,
            };
            let (_, lanes) =
                vector_of(self.function.ty(*inst.results.first().or(operands.last())?))?;
            let is_ready = |operand: &Var| {
                is_invariant(operand) || plan.vectors.contains(operand) || scalars.contains(operand)
            };
            if !operands.iter().all(is_ready)
                || ![0, lanes].contains(&std::mem::replace(&mut plan.lanes, lanes))
            {
                return None;
            }
            is_mixed |= operands.iter().any(|operand| scalars.contains(operand));
            plan.vectors.extend(&inst.results);
            plan.work.push(inst.clone());
        }
        let divides =
            plan.work.iter().any(|inst| matches!(inst.op, Op::Float(FloatOp::Div | FloatOp::Sqrt)));
        plan.unrolled = if divides { 1 } else { UNROLLED };
        let sums_fit =
            plan.sums.iter().all(|(_, added)| plan.lanes == 2 && plan.vectors.contains(added));
        let pays = plan.lanes > 0 && (divides || !is_mixed) && plan.work.len() <= MAX_INSTRUCTIONS;
        (sums_fit && pays && self.iterations_are_independent(&plan.work)).then_some(plan)
    }

    /// A plan without its work, if the loop counts up by one and otherwise carries only sums.
    fn counted_loop(&self, the_loop: &Loop) -> Option<Plan> {
        let &[header, latch] = &the_loop.blocks[..] else { return None };
        let (head, body) = (&self.function.body.blocks[header], &self.function.body.blocks[latch]);
        let test = self
            .definitions
            .get(*head.exit().args.first()?)
            .filter(|_| head.exit().op == Op::Branch && head.targets[0] == latch)?;
        let includes_limit = match test.op {
            Op::Compare(IntCC::SignedLessThan) => false,
            Op::Compare(IntCC::SignedLessThanOrEqual) => true,
            _ => return None,
        };
        let counter = head
            .params
            .iter()
            .position(|&param| param == test.args[0])
            .filter(|_| !the_loop.contains(self.cfg, self.defining_blocks[test.args[1]]))?;
        let added_to = |index: usize| {
            let add = self
                .definitions
                .get(body.exit().args[index])
                .filter(|inst| matches!(inst.op, Op::Int(IntOp::Add) | Op::Float(FloatOp::Add)))?;
            add.args
                .iter()
                .position(|&arg| arg == head.params[index])
                .map(|side| add.args[1 - side])
        };
        (self.function.bits(added_to(counter)?)? == 1).then_some(())?;
        let sums = (0..head.params.len())
            .filter(|&index| index != counter)
            .map(|index| Some((index, added_to(index)?)));
        Some(Plan {
            header,
            entries: self
                .cfg
                .predecessors(header)
                .iter()
                .copied()
                .filter(|&from| from != latch)
                .collect(),
            counter,
            sums: sums.collect::<Option<_>>()?,
            limit: test.args[1],
            includes_limit,
            lanes: 0,
            unrolled: 0,
            work: Vec::new(),
            vectors: HashSet::default(),
            steps: 0,
        })
    }

    /// Whether no iteration touches an element that another stores to.
    fn iterations_are_independent(&self, work: &[Inst]) -> bool {
        let locations = || {
            work.iter().filter_map(|inst| Some((inst, self.aliasing.location(inst, |var| var)?)))
        };
        let mut stores = locations().filter(|(inst, _)| matches!(inst.op, Op::Store(_)));
        stores.all(|(_, stored)| {
            locations().all(|(_, other)| {
                other.index == stored.index || !self.aliasing.may_overlap(other, stored)
            })
        })
    }
}

fn vector_of(ty: Ty) -> Option<(Ty, i64)> {
    match ty {
        Ty::Bool => Some((Ty::Bools, VECTOR_BYTES)),
        Ty::Int => Some((Ty::Ints, VECTOR_BYTES / 8)),
        Ty::Float => Some((Ty::Floats, VECTOR_BYTES / 8)),
        _ => None,
    }
}

impl Plan {
    fn apply(&self, function: &mut Function) {
        let stride = self.lanes * self.unrolled;
        let (start, firsts) = block_like(function, self.header);
        self.entries.iter().for_each(|&from| function.body.blocks[from].targets[0] = start);
        let mut write = function.writer(start, SiteId::default());
        let require = |write: &mut Writer<'_>, condition| {
            let [holds, fails] = write.branch(condition);
            write.function.writer(fails, SiteId::default()).jump(self.header, &firsts);
            write.block = holds;
        };
        let distance = write.int(IntOp::Sub, self.limit, firsts[self.counter]);
        let is_far = write.compare_with(
            IntCC::UnsignedGreaterThanOrEqual,
            distance,
            stride - i64::from(self.includes_limit),
        );
        require(&mut write, is_far);
        // The distance is exact as an unsigned number only if the counter is below the limit.
        let is_below = write.compare(IntCC::SignedLessThan, firsts[self.counter], self.limit);
        require(&mut write, is_below);

        let last_start =
            write.int_with(IntOp::Sub, self.limit, stride - i64::from(self.includes_limit));
        let (zero, latch) = (write.function.int(0), write.function.body.add_block());
        let mut initial = firsts.clone();
        for &(index, _) in self
            .sums
            .iter()
            .filter(|&&(index, _)| write.function.ty(firsts[index]) == Ty::Int)
            .collect::<Vec<_>>()
        {
            initial[index] = write.value(Op::Pair, &[firsts[index], zero], Ty::Ints);
        }
        let mut carried: Vars = initial
            .iter()
            .map(|&value| write.function.param(latch, write.function.ty(value)))
            .collect();
        write.jump(latch, &initial);

        write.block = latch;
        (0..self.unrolled)
            .for_each(|vector| self.write_vector(&mut write, vector * self.lanes, &mut carried));
        if self.steps > 0 {
            write.effect(Op::Charge(self.steps * stride as u64), &[]);
        }
        carried[self.counter] = write.int_with(IntOp::Add, carried[self.counter], stride);
        let has_more =
            write.compare(IntCC::SignedLessThanOrEqual, carried[self.counter], last_start);
        let [again, done] = write.branch(has_more);
        write.function.writer(again, SiteId::default()).jump(latch, &carried);

        write.block = done;
        for sum in carried.iter_mut() {
            if write.function.ty(*sum) == Ty::Ints {
                let [first, second] =
                    [0, 1].map(|lane| write.value(Op::Lane(lane), &[*sum], Ty::Int));
                *sum = write.int(IntOp::Add, first, second);
            }
        }
        write.jump(self.header, &carried);
    }

    /// Writes the work for the vector that starts `skipped` elements past the counter.
    fn write_vector(&self, write: &mut Writer<'_>, skipped: i64, carried: &mut [Var]) {
        let counter = write.function.body.blocks[self.header].params[self.counter];
        let first_lanes =
            [0, 1].map(|lane| write.int_with(IntOp::Add, carried[self.counter], skipped + lane));
        let (mut scalars, mut vectors) =
            (HashMap::from_iter([(counter, first_lanes)]), HashMap::<Var, Var>::default());
        let vector_ty = |write: &Writer<'_>, var: Var| {
            vector_of(write.function.ty(var)).map_or(Ty::Ints, |(ty, _)| ty)
        };
        for inst in &self.work {
            write.site = inst.site;
            let in_lane = |lane: usize, args: &[Var]| -> Vars {
                args.iter().map(|arg| scalars.get(arg).map_or(*arg, |lanes| lanes[lane])).collect()
            };
            if let Some(&result) =
                inst.results.first().filter(|result| !self.vectors.contains(result))
            {
                let lanes = [0, 1].map(|lane| {
                    write.value(
                        inst.op.clone(),
                        &in_lane(lane, &inst.args),
                        write.function.ty(result),
                    )
                });
                scalars.insert(result, lanes);
                continue;
            }
            let (location, operands) = inst
                .args
                .split_at(if matches!(inst.op, Op::Load(_) | Op::Store(_)) { 2 } else { 0 });
            let mut args = in_lane(0, location);
            args.extend(operands.iter().map(|&operand| {
                match (vectors.get(&operand), scalars.get(&operand)) {
                    (Some(&vector), _) => vector,
                    (_, Some(lanes)) => write.value(Op::Pair, lanes, vector_ty(write, operand)),
                    _ => write.value(Op::Splat, &[operand], vector_ty(write, operand)),
                }
            }));
            match inst.results.first() {
                Some(&result) => {
                    _ = vectors.insert(
                        result,
                        write.value(inst.op.clone(), &args, vector_ty(write, result)),
                    )
                }
                None => write.effect(inst.op.clone(), &args),
            }
        }
        for &(index, added) in &self.sums {
            if write.function.ty(added) == Ty::Int {
                carried[index] = write.int(IntOp::Add, carried[index], vectors[&added]);
                continue;
            }
            for lane in 0..2 {
                let term = write.value(Op::Lane(lane), &[vectors[&added]], Ty::Float);
                carried[index] =
                    write.value(Op::Float(FloatOp::Add), &[carried[index], term], Ty::Float);
            }
        }
    }
}
