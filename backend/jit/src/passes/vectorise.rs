//! Puts a loop that does several neighbouring elements at once ahead of a simple counted one, which
//! then does the few that are left.
//!
//! Each lane computes just what its turn would have, so the results are the same bits. That rules out
//! sums of floats, whose order matters.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_entity::SecondaryMap;
use foldhash::HashMap;
use ribo_runtime::ssa::{Block, Cfg, SiteId, Var, Vars};

use super::edit::{Definer, block_like};
use super::loads::Memory;
use crate::mir::{FloatOp, Function, Inst, IntOp, Loop, Loops, Op, Part, Tables, Ty, Writer};

const VECTOR_BYTES: i64 = 16;
/// How many vectors one turn does.
const UNROLLED: i64 = 4;
const MAX_INSTRUCTIONS: usize = 32;

pub fn run(function: &mut Function, tables: &mut Tables) -> bool {
    let cfg = Cfg::new(&function.body);
    let loops = Loops::new(&cfg);
    if loops.all.iter().all(|own| own.blocks.len() != 2) {
        return false;
    }
    let (definer, homes) = (Definer::new(&function.body, &cfg), function.body.homes(&cfg));
    let analysis = Analysis {
        function,
        cfg: &cfg,
        definer: &definer,
        homes: &homes,
        memory: Memory::new(function, tables, &cfg),
    };
    let plans: Vec<_> = loops.all.iter().filter_map(|own| analysis.plan(own)).collect();
    plans.iter().for_each(|plan| plan.apply(function));
    !plans.is_empty()
}

/// A loop `for counter in first..limit`, or `..=limit`, whose body can be done by lanes.
struct Plan {
    header: Block,
    entries: Vec<Block>,
    /// The positions among the header's parameters.
    counter: usize,
    /// Each of the others is a sum, to which this variable is added every turn.
    sums: Vec<(usize, Var)>,
    limit: Var,
    includes_limit: bool,
    lanes: i64,
    /// What each index adds to the counter.
    offsets: HashMap<Var, Option<Var>>,
    work: Vec<Inst>,
    steps: u32,
}

struct Analysis<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    definer: &'a Definer<'a>,
    homes: &'a SecondaryMap<Var, Block>,
    memory: Memory<'a>,
}

impl Analysis<'_> {
    fn plan(&self, own: &Loop) -> Option<Plan> {
        let &[header, turn] = &own.blocks[..] else { return None };
        let (head, body) = (&self.function.body.blocks[header], &self.function.body.blocks[turn]);
        let is_invariant =
            |var: Var| self.function.is_constant(var) || !own.contains(self.cfg, self.homes[var]);
        let test = self
            .definer
            .get(*head.exit().args.first()?)
            .filter(|_| head.exit().op == Op::Branch && head.targets[0] == turn)?;
        let includes_limit = [IntCC::SignedLessThan, IntCC::SignedLessThanOrEqual]
            .iter()
            .position(|&code| test.op == Op::Compare(code))?
            == 1;
        let counter = head
            .params
            .iter()
            .position(|&param| param == test.args[0])
            .filter(|_| is_invariant(test.args[1]))?;
        let added_to = |index: usize| {
            let add = self
                .definer
                .get(body.exit().args[index])
                .filter(|inst| inst.op == Op::Int(IntOp::Add))?;
            add.args.iter().position(|&arg| arg == head.params[index]).map(|own| add.args[1 - own])
        };
        (self.function.bits(added_to(counter)?)? == 1).then_some(())?;
        let sums = (0..head.params.len())
            .filter(|&index| index != counter)
            .map(|index| Some((index, added_to(index)?)));
        let mut plan = Plan {
            header,
            entries: self
                .cfg
                .predecessors(header)
                .iter()
                .copied()
                .filter(|&from| from != turn)
                .collect(),
            counter,
            sums: sums.collect::<Option<_>>()?,
            limit: test.args[1],
            includes_limit,
            lanes: 0,
            offsets: HashMap::from_iter([(head.params[counter], None)]),
            work: Vec::new(),
            steps: 0,
        };
        let is_lanes = |plan: &Plan, var: Var| {
            is_invariant(var) || plan.work.iter().any(|inst| inst.results.contains(&var))
        };
        for inst in head.insts.iter().chain(&body.insts) {
            let counted = inst.args.iter().position(|&arg| arg == head.params[counter]);
            let is_summing =
                plan.sums.iter().any(|&(index, _)| inst.results[..] == [body.exit().args[index]]);
            let operands = match (&inst.op, counted) {
                (Op::Charge(steps), _) => {
                    plan.steps += steps;
                    continue;
                }
                (Op::Int(IntOp::Add), Some(own))
                    if is_invariant(inst.args[1 - own]) && !is_summing =>
                {
                    plan.offsets.insert(inst.results[0], Some(inst.args[1 - own]));
                    continue;
                }
                (Op::Branch | Op::Jump, _) => continue,
                _ if is_summing || std::ptr::eq(inst, test) => continue,
                (Op::Load(Part::Element) | Op::Store(Part::Element), _)
                    if is_invariant(inst.args[0]) && plan.offsets.contains_key(&inst.args[1]) =>
                {
                    &inst.args[2..]
                }
                (Op::Int(IntOp::Add | IntOp::Sub | IntOp::And | IntOp::Or | IntOp::Xor), _) => {
                    &inst.args[..]
                }
                (
                    Op::Float(
                        FloatOp::Add
                        | FloatOp::Sub
                        | FloatOp::Mul
                        | FloatOp::Div
                        | FloatOp::Abs
                        | FloatOp::Sqrt,
                    ),
                    _,
                ) => &inst.args[..],
                _ => return None,
            };
            let (_, lanes) =
                vector_of(self.function.ty(*inst.results.first().or(operands.last())?))?;
            if !operands.iter().all(|&operand| is_lanes(&plan, operand))
                || ![0, lanes].contains(&std::mem::replace(&mut plan.lanes, lanes))
            {
                return None;
            }
            plan.work.push(inst.clone());
        }
        let sums_fit =
            plan.sums.iter().all(|&(_, added)| plan.lanes == 2 && is_lanes(&plan, added));
        (sums_fit
            && (1..=MAX_INSTRUCTIONS).contains(&plan.work.len())
            && self.turns_are_independent(&plan.work))
        .then_some(plan)
    }

    /// Whether no turn touches an element that another stores to.
    fn turns_are_independent(&self, work: &[Inst]) -> bool {
        let places =
            || work.iter().filter_map(|inst| Some((inst, self.memory.place(inst, |var| var)?)));
        let mut stores = places().filter(|(inst, _)| matches!(inst.op, Op::Store(_)));
        stores.all(|(_, stored)| {
            places().all(|(_, other)| {
                other.index == stored.index || !self.memory.may_overlap(other, stored)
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
        let stride = self.lanes * UNROLLED;
        let (start, firsts) = block_like(function, self.header);
        self.entries.iter().for_each(|&from| function.body.blocks[from].targets[0] = start);
        let mut write = function.writer(start, SiteId::default());

        // The distance to the limit is exact as an unsigned number once the counter is below it.
        let is_below = write.compare(IntCC::SignedLessThan, firsts[self.counter], self.limit);
        let distance = write.int(IntOp::Sub, self.limit, firsts[self.counter]);
        let is_far = write.compare_with(
            IntCC::UnsignedGreaterThanOrEqual,
            distance,
            stride - i64::from(self.includes_limit),
        );
        let is_long = write.int(IntOp::And, is_below, is_far);
        let [long, short] = write.branch(is_long);
        write.function.writer(short, SiteId::default()).jump(self.header, &firsts);

        write.block = long;
        let last_start =
            write.int_with(IntOp::Sub, self.limit, stride - i64::from(self.includes_limit));
        let (zero, turn) = (write.function.int(0), write.function.body.add_block());
        let zeros = self.sums.iter().map(|_| write.value(Op::Splat, &[zero], Ty::Ints));
        let initial: Vars = [firsts[self.counter]].into_iter().chain(zeros).collect();
        let mut carried: Vars = initial
            .iter()
            .map(|&value| write.function.param(turn, write.function.ty(value)))
            .collect();
        write.jump(turn, &initial);

        write.block = turn;
        (0..UNROLLED)
            .for_each(|vector| self.write_vector(&mut write, vector * self.lanes, &mut carried));
        if self.steps > 0 {
            write.effect(Op::Charge(self.steps * stride as u32), &[]);
        }
        carried[0] = write.int_with(IntOp::Add, carried[0], stride);
        let has_more = write.compare(IntCC::SignedLessThanOrEqual, carried[0], last_start);
        let [again, done] = write.branch(has_more);
        write.function.writer(again, SiteId::default()).jump(turn, &carried);

        write.block = done;
        let mut reached = firsts;
        reached[self.counter] = carried[0];
        for (&(index, _), &sum) in self.sums.iter().zip(&carried[1..]) {
            for lane in 0..2 {
                let part = write.value(Op::Lane(lane), &[sum], Ty::Int);
                reached[index] = write.int(IntOp::Add, reached[index], part);
            }
        }
        write.jump(self.header, &reached);
    }

    /// Writes the work for the vector that starts `skipped` elements past the counter, `carried[0]`.
    fn write_vector(&self, write: &mut Writer<'_>, skipped: i64, carried: &mut [Var]) {
        let mut vectors = HashMap::<Var, Var>::default();
        let vector_ty = |write: &Writer<'_>, var: Var| {
            vector_of(write.function.ty(var)).map_or(Ty::Ints, |(ty, _)| ty)
        };
        let lanes_of = |write: &mut Writer<'_>, vectors: &HashMap<Var, Var>, var: Var| {
            vectors
                .get(&var)
                .copied()
                .unwrap_or_else(|| write.value(Op::Splat, &[var], vector_ty(write, var)))
        };
        for inst in &self.work {
            write.site = inst.site;
            let place_len = if matches!(inst.op, Op::Load(_) | Op::Store(_)) { 2 } else { 0 };
            let mut args = Vars::from_slice(&inst.args[..place_len]);
            if let Some(index) = args.get_mut(1) {
                let start = self.offsets[index]
                    .map_or(carried[0], |offset| write.int(IntOp::Add, carried[0], offset));
                *index = write.int_with(IntOp::Add, start, skipped);
            }
            args.extend(inst.args[place_len..].iter().map(|&arg| lanes_of(write, &vectors, arg)));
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
        for (&(_, added), sum) in self.sums.iter().zip(&mut carried[1..]) {
            let added = lanes_of(write, &vectors, added);
            *sum = write.int(IntOp::Add, *sum, added);
        }
    }
}
