//! Lets the loop of a builtin such as `map` change tier, as loops of tail calls do.
//!
//! Every so many turns the interpreter leaves such a loop by a tail call of its *remainder*: the
//! same body, entered at the loop's head with all that is live there. No step is charged for it.
//! These are the only loops within a body. They never nest, and their first parameter counts turns.

use std::hash::Hash;
use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use ribo_ir::{Arithmetic, Repository};

use super::free_names::FreeNames;
use super::function::closure_class;
use super::{Callee, Code, Constant, Definition, FuncId, Op, Resolved};
use crate::fault::Result;
use crate::operation::Operation;
use crate::ssa::{Block, Body, Cfg, Inst, Liveness, Var};
use crate::value::Class;

const TURNS_BETWEEN_CALLS: i64 = 64;

impl Code {
    /// Adds those tail calls to a copy of the body of `function`.
    pub(crate) fn call_remainders(
        &mut self,
        repository: &dyn Repository,
        function: FuncId,
        body: &mut Body<Op>,
    ) -> Result<()> {
        let cfg = Cfg::new(body);
        let goes_back = |&block: &Block| matches!(body.blocks[block].targets[..], [head] if cfg.is_back_edge(block, head));
        let latches: Vec<_> = cfg.order().iter().copied().filter(goes_back).collect();
        if latches.is_empty() {
            return Ok(());
        }
        let (live, function) = (Live::new(body, &cfg)?, self.function(function).clone());
        let whole = match &function.key.definition {
            Definition::Remainder { whole, .. } => whole,
            _ => &function.class,
        };
        for latch in latches {
            let head = body.blocks[latch].targets[0];
            let jump = body.blocks[latch].insts.pop().expect("a block ends in its exit");
            let args: Vec<_> = live.variables(head).chain(jump.args.iter().copied()).collect();
            let (whole, inputs) = (whole.clone(), args.len() as u32);
            let definition = Definition::Remainder { whole, head: head.as_u32(), inputs };
            let class = closure_class(definition, function.key.origin.clone(), &FreeNames::none());
            let remainder = Callee::Known(self.function_of(repository, class.intern()?)?);

            let ([period, phase], site) = ([(); 2].map(|()| body.vars.push(())), jump.site);
            let modulo = Operation::Arithmetic { op: Arithmetic::Mod, unsigned: false };
            let [stay, leave] = [(); 2].map(|()| body.add_block());
            body.blocks[latch].insts.extend([
                Inst::new(Op::Constant(Constant::int(TURNS_BETWEEN_CALLS)), &[], &[period], site),
                Inst::new(Op::Do(modulo), &[jump.args[0], period], &[phase], site),
                Inst::new(Op::Branch, &[phase], &[], site),
            ]);
            body.blocks[latch].targets = [stay, leave].into();
            body.blocks[stay].insts.push(jump);
            body.blocks[stay].targets.push(head);
            body.blocks[leave].insts.push(Inst::new(Op::TailCall(remainder), &args, &[], site));
        }
        Ok(())
    }

    /// What, with its class, tells a function apart in every machine. A remainder needs its body for
    /// that, since how the whole was resolved depends on what had been resolved before.
    pub fn fingerprint(
        &mut self,
        repository: &dyn Repository,
        function: FuncId,
    ) -> Result<impl Hash + use<>> {
        let mut blocks = Vec::new();
        if let Definition::Remainder { .. } = self.function(function).key.definition {
            let resolved = self.body(repository, function)?;
            let portable = |inst: &Inst<Op>| {
                let (mut op, mut class) = (inst.op.clone(), None);
                if let Op::Call { callee, .. } | Op::TailCall(callee) = &mut op
                    && let Callee::Known(id) | Callee::Once(id) = callee
                {
                    class = Some(
                        self.function(std::mem::replace(id, FuncId::from_u32(0))).class.clone(),
                    );
                }
                (op, class, inst.args.clone(), inst.results.clone())
            };
            for block in resolved.body.blocks.values() {
                let insts: Vec<_> = block.insts.iter().map(portable).collect();
                blocks.push((block.params.clone(), insts, block.targets.clone()));
            }
        }
        Ok(blocks)
    }

    /// The body of a [`Definition::Remainder`].
    pub(super) fn remainder(
        &mut self,
        repository: &dyn Repository,
        whole: &Arc<Class>,
        head: Block,
    ) -> Result<Resolved> {
        let whole = self.function_of(repository, whole.intern()?)?;
        let whole = self.body(repository, whole)?;
        let mut body = whole.body.clone();
        let live = Live::new(&body, &Cfg::new(&body))?;
        let state: Vec<_> =
            whole.body.blocks[head].params.iter().map(|_| body.vars.push(())).collect();
        let jump = Inst::new(Op::Jump, &state, &[], body.blocks[head].exit().site);
        // What defined the live variables before can no longer be reached.
        let entry = &mut body.blocks[Block::ENTRY];
        entry.params = live.variables(head).chain(state).collect();
        entry.insts = live.constants(head).chain([jump]).collect();
        entry.targets = [head][..].into();
        Ok(Resolved { body, sites: whole.sites.clone() })
    }
}

/// What is live into each block. Constants are not passed, but made again.
struct Live {
    liveness: Liveness,
    constants: SecondaryMap<Var, Option<Inst<Op>>>,
}

impl Live {
    fn new(body: &Body<Op>, cfg: &Cfg) -> Result<Self> {
        let mut constants = SecondaryMap::new();
        for (_, inst) in body.insts(cfg).filter(|(_, inst)| matches!(inst.op, Op::Constant(_))) {
            constants[inst.results[0]] = Some(inst.clone());
        }
        Ok(Self { liveness: Liveness::new(body, cfg, Some)?, constants })
    }

    fn variables(&self, block: Block) -> impl Iterator<Item = Var> {
        self.liveness.live_in(block).iter().copied().filter(|&var| self.constants[var].is_none())
    }

    fn constants(&self, block: Block) -> impl Iterator<Item = Inst<Op>> {
        self.liveness.live_in(block).iter().filter_map(|&var| self.constants[var].clone())
    }
}
