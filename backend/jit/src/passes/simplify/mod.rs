//! The clean-up between other passes: constant folding, value numbering over the dominator tree,
//! propagation of branch conditions, merging of blocks and dead code elimination. The peephole
//! rules are in [`rules`].
//!
//! ```text
//! a = add x, 1        a = add x, 1
//! b = add x, 1   =>   return a, a
//! c = mul b, 1
//! return a, c
//! ```
//!
//! Two equal references get one value number but are not merged. That would lengthen the life of
//! the first, and could turn an update in place into a copy.

mod rules;

use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_entity::SecondaryMap;
use foldhash::{HashMap, HashMapExt};
use ribo_ir::Comparison;
use ribo_runtime::operation::Operation;
use ribo_runtime::ssa::{Block, Cfg, Projections, SiteId, Var, Vars};
use ribo_runtime::value::Kind;
use smallvec::SmallVec;

use super::edit::{Substitution, origins, remove_dead_code};
use crate::mir::{Function, Inst, IntOp, Op, Sharing, Tables, Ty};

const MAX_ROUNDS: usize = 4;

pub fn run(function: &mut Function, tables: &Tables) {
    let (mut cfg, _) = simplify_cfg(function);
    for _ in 0..MAX_ROUNDS {
        let vars = function.body.vars.len();
        let mut simplifier = Simplifier {
            lengths: origins(&function.body, &cfg, |inst| {
                matches!(inst.op, Op::Update(_) | Op::Unique | Op::UniqueChild(_))
                    .then(|| inst.args[0])
            }),
            function,
            tables,
            cfg: &cfg,
            block: Block::ENTRY,
            site: SiteId::default(),
            substitution: Substitution::default(),
            definitions: SecondaryMap::with_capacity(vars),
            numbers: SecondaryMap::new(),
            same_keys: SecondaryMap::new(),
            computed: HashMap::with_capacity(vars),
            known: HashMap::default(),
        };
        cfg.order().iter().for_each(|&block| simplifier.visit(block));
        let is_simpler;
        (cfg, is_simpler) = simplify_cfg(function);
        if !is_simpler {
            break;
        }
    }
    remove_dead_code(function, &cfg);
    function.compact(&cfg);
}

/// Empties unreachable blocks, drops parameters that have one value, and joins a block to its only
/// predecessor. It also tells whether it did any of that, after which another round may find more.
fn simplify_cfg(function: &mut Function) -> (Cfg, bool) {
    let (cfg, body) = (Cfg::new(&function.body), &mut function.body);
    let origins = origins(body, &cfg, |_| None);
    let (mut dropped_any, mut merged_any) = (false, false);
    for block in body.blocks.keys() {
        if !cfg.is_reachable(block) {
            dropped_any |= !std::mem::take(&mut body.blocks[block].insts).is_empty();
        } else if block != Block::ENTRY {
            dropped_any |= body.blocks[block].params.iter().any(|&param| origins[param].is_some());
            body.retain_params(&cfg, block, |param| origins[param].is_none());
        }
    }
    if dropped_any {
        body.rename_args(|var| origins[var].unwrap_or(var));
    }
    for &block in cfg.order() {
        while let &[next] = &body.blocks[block].targets[..]
            && cfg.predecessors(next).len() == 1
        {
            let (insts, targets) = (
                std::mem::take(&mut body.blocks[next].insts),
                std::mem::take(&mut body.blocks[next].targets),
            );
            body.blocks[block].insts.pop();
            body.blocks[block].insts.extend(insts);
            (body.blocks[block].targets, merged_any) = (targets, true);
        }
    }
    (if merged_any { Cfg::new(body) } else { cfg }, dropped_any || merged_any)
}

struct Simplifier<'a> {
    function: &'a mut Function,
    tables: &'a Tables,
    cfg: &'a Cfg,
    block: Block,
    site: SiteId,
    substitution: Substitution,
    definitions: SecondaryMap<Var, Option<(Op, Vars)>>,
    /// An earlier reference to an equal value.
    numbers: SecondaryMap<Var, Option<Var>>,
    /// An earlier array of the same length.
    lengths: SecondaryMap<Var, Option<Var>>,
    /// An earlier dict with the same keys at the same slots.
    same_keys: SecondaryMap<Var, Option<Var>>,
    computed: HashMap<Key, Scoped>,
    /// The constant that a variable equals.
    known: HashMap<Var, Scoped>,
}

/// An instruction with the type of its result: one payload can be read as several.
type Key = (Op, Vars, Ty);

/// Variables, each with the block below which it holds.
type Scoped = SmallVec<[(Block, Var); 1]>;

impl Simplifier<'_> {
    fn definition(&self, var: Var) -> Option<(&Op, &[Var])> {
        self.definitions[var].as_ref().map(|(op, args)| (op, &args[..]))
    }

    /// The constant that the tests on the way here have shown a variable to be, or else itself.
    fn known(&self, var: Var) -> Var {
        self.in_scope(self.known.get(&var)).unwrap_or(var)
    }

    /// The earliest array that is known to be as long.
    fn length_origin(&self, array: Var) -> Var {
        self.substitution.resolve(self.lengths[array].unwrap_or(array))
    }

    /// The result of an earlier instruction that is the same, if one has run.
    fn earlier(&self, op: &Op, args: &[Var], ty: Ty) -> Option<Var> {
        self.in_scope(self.computed.get(&self.key(op, args, ty)))
    }

    /// The value of a pure operation, which is emitted only if no earlier instruction has computed
    /// it.
    fn compute(&mut self, op: Op, args: &[Var], ty: Ty) -> Var {
        self.compute_into(op, args, ty, None)
    }

    fn compute_into(&mut self, op: Op, args: &[Var], ty: Ty, result: Option<Var>) -> Var {
        if let Some(value) =
            self.function.evaluate(&op, args, ty).or_else(|| self.rewrite(&op, args, ty))
        {
            return value;
        }
        let earlier = self.earlier(&op, args, ty);
        // A tagged value holds its payload anyway, and one reference to that can become unique.
        if let Some(earlier) = earlier.filter(|_| !ty.is_counted() || op == Op::Unbox) {
            return earlier;
        }
        let result = result.unwrap_or_else(|| self.function.var(ty));
        match earlier {
            Some(_) => self.numbers[result] = earlier,
            None => {
                self.computed.entry(self.key(&op, args, ty)).or_default().push((self.block, result))
            }
        }
        self.keep(Inst::new(op, args, &[result], self.site));
        result
    }

    fn key(&self, op: &Op, args: &[Var], ty: Ty) -> Key {
        let origin = |(index, &arg): (usize, &Var)| match op {
            Op::Len => self.length_origin(arg),
            Op::DictFind(_) if index == 0 => self.same_keys[arg].unwrap_or(arg),
            _ => arg,
        };
        let args = args.iter().enumerate().map(origin);
        (op.clone(), args.map(|arg| self.number(arg)).collect(), ty)
    }

    /// The earliest reference to an equal value.
    fn number(&self, var: Var) -> Var {
        self.numbers[var].unwrap_or(var)
    }

    /// Whether the tests on the way here have shown that a search of a dict found its key.
    fn is_present(&mut self, slot: Var) -> bool {
        let args = [slot, self.function.int(0)];
        let test = self.earlier(&Op::Compare(IntCC::SignedGreaterThanOrEqual), &args, Ty::Bool);
        test.is_some_and(|test| self.function.bits(self.known(test)) == Some(1))
    }

    fn in_scope(&self, candidates: Option<&Scoped>) -> Option<Var> {
        // Blocks come in reverse postorder, so one that dominates is among the latest.
        candidates?
            .iter()
            .rev()
            .take(8)
            .find(|&&(block, _)| self.cfg.dominates(block, self.block))
            .map(|&(_, var)| var)
    }

    fn visit(&mut self, block: Block) {
        self.block = block;
        if let &[from] = self.cfg.predecessors(block)
            && let (Op::Branch, &[condition]) = (
                &self.function.body.blocks[from].exit().op,
                &self.function.body.blocks[from].exit().args[..],
            )
        {
            self.learn(condition, self.function.body.blocks[from].targets[0] == block);
        }
        let insts = std::mem::take(&mut self.function.body.blocks[block].insts);
        let last = insts.len() - 1;
        for (index, mut inst) in insts.into_iter().enumerate() {
            self.site = inst.site;
            for arg in &mut inst.args {
                *arg = self.substitution.resolve(*arg);
                if self.function.ty(*arg) == Ty::Bool && inst.op != Op::Jump {
                    *arg = self.known(*arg);
                }
            }
            if index == last { self.exit(inst) } else { self.instruction(inst) }
        }
    }

    fn instruction(&mut self, inst: Inst) {
        let ty = inst.results.first().map(|&result| self.function.ty(result));
        let is_positional = self.function.is_imperative
            && (matches!(inst.op, Op::Load(_)) || ty.is_some_and(Ty::is_counted));
        match (&inst.op, ty) {
            (op, Some(ty)) if op.is_function() && !is_positional => {
                let value = self.compute_into(inst.op, &inst.args, ty, Some(inst.results[0]));
                self.substitution.insert(inst.results[0], value);
            }
            // An entity equals itself whatever it holds, as a test for NaN in generic code asks.
            (Op::Runtime { operation, kinds, .. }, Some(Ty::Bool))
                if matches!(**operation, Operation::Compare { op: Comparison::Eq, .. })
                    && kinds[0] == Some(Kind::Entity)
                    && self.number(inst.args[0]) == self.number(inst.args[1]) =>
            {
                self.substitution.insert(inst.results[0], self.function.bool(true));
            }
            (Op::Runtime { operation, is_total: true, .. }, _)
                if **operation == Operation::Append
                    && !self.function.is_imperative
                    && let Some((&Op::ArrayOf(storage), added)) = self.definition(inst.args[1]) =>
            {
                let added = Vars::from_slice(added);
                let args = [&[inst.args[0], self.function.int(0)], &added[..]].concat();
                let push = Op::Push { storage, sharing: Sharing::Unknown };
                self.keep(Inst::new(push, &args, &inst.results, inst.site));
            }
            (Op::Retain | Op::Release, _) if self.function.is_constant(inst.args[0]) => {}
            (Op::Guard(_), _) if self.function.bits(inst.args[0]) == Some(1) => {}
            (Op::Guard(_), _) => {
                self.learn(inst.args[0], true);
                self.keep(inst);
            }
            (&Op::Charge(steps), _) => {
                let insts = &mut self.function.body.blocks[self.block].insts;
                // Nothing can tell when a step is charged until something fails or has an effect.
                match insts.iter_mut().rev().take(32).find(|earlier| !earlier.op.is_function()) {
                    Some(Inst { op: Op::Charge(earlier), .. })
                        if *earlier + steps <= Op::MAX_MERGED_STEPS =>
                    {
                        *earlier += steps
                    }
                    _ => insts.push(inst),
                }
            }
            _ => self.keep(inst),
        }
    }

    fn exit(&mut self, mut inst: Inst) {
        if inst.op == Op::Branch {
            if let Some((Op::Int(IntOp::Xor), &[negated, one])) = self.definition(inst.args[0])
                && self.function.bits(one) == Some(1)
            {
                inst.args[0] = negated;
                self.function.body.blocks[self.block].targets.swap(0, 1);
            }
            if let Some(known) = self.function.bits(inst.args[0]) {
                self.function.body.blocks[self.block].targets.remove(usize::from(known != 0));
                (inst.op, inst.args) = (Op::Jump, Vars::new());
            }
        }
        self.keep(inst);
    }

    fn keep(&mut self, inst: Inst) {
        if let &[result] = &inst.results[..] {
            self.definitions[result] = Some((inst.op.clone(), inst.args.clone()));
            if matches!(inst.op, Op::DictPut { .. }) && self.is_present(inst.args[1]) {
                self.same_keys[result] = self.same_keys[inst.args[0]].or(Some(inst.args[0]));
            }
        }
        self.function.body.blocks[self.block].insts.push(inst);
    }

    fn learn(&mut self, condition: Var, holds: bool) {
        if self.function.is_constant(self.known(condition)) {
            return;
        }
        let value = self.function.bool(holds);
        self.known.entry(condition).or_default().push((self.block, value));
        match self.definitions[condition].clone() {
            Some((Op::Compare(code), args)) => {
                let opposite = self.function.bool(!holds);
                self.computed
                    .entry(self.key(&Op::Compare(code.complement()), &args, Ty::Bool))
                    .or_default()
                    .push((self.block, opposite));
                let true_code = if holds { code } else { code.complement() };
                if true_code == IntCC::Equal && self.function.is_constant(args[1]) {
                    self.known.entry(args[0]).or_default().push((self.block, args[1]));
                }
            }
            Some((Op::Int(op), args))
                if matches!((op, holds), (IntOp::And, true) | (IntOp::Or, false)) =>
            {
                args.iter().for_each(|&part| ribo_stack::recurse(|| self.learn(part, holds)));
            }
            _ => {}
        }
    }
}
