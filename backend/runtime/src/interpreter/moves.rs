//! Finds the reads that may move a field or an element out of its parent.
//!
//! That is [`last_reads`], with a function's tail calls of itself seen as the loop that they are.
//! It then knows that `for row in grid` never comes back to a row, so `row.push(x)` is in place.

use cranelift_entity::SecondaryMap;
use ribo_ir::{Arithmetic, Checked};

use crate::code::{Callee, Constant, FuncId, Op};
use crate::operation::Operation;
use crate::ssa::{Block, Body, Cfg, Inst, Rise, SiteId, Var, Vars, last_reads};

/// Edits the body of `function` as [`last_reads`] does, and gives the results of its last reads.
pub(super) fn find_moves(body: &mut Body<Op>, function: FuncId) -> SecondaryMap<Var, bool> {
    let own_loop = SelfLoop::close(body, function);
    let (cfg, mut is_one) = (Cfg::new(body), SecondaryMap::<Var, bool>::new());
    for (_, inst) in body.insts(&cfg).filter(|(_, inst)| inst.op == Op::Constant(Constant::int(1)))
    {
        is_one[inst.results[0]] = true;
    }
    let rise = |_: &Body<Op>, inst: &Inst<Op>| {
        (adds(&inst.op) && is_one[inst.args[1]]).then_some(Rise::Increment)
    };
    let moves = last_reads(body, &cfg, |_, _| true, rise, ());
    if let Some(own_loop) = own_loop {
        own_loop.reopen(body, function);
    }
    moves
}

fn adds(op: &Op) -> bool {
    matches!(
        op,
        Op::Do(
            Operation::Arithmetic { op: Arithmetic::Add, .. } | Operation::Checked(Checked::Add)
        )
    )
}

/// A body whose tail calls of itself have been made jumps, for the analysis only.
struct SelfLoop {
    /// Holds what the entry block did.
    header: Block,
    latches: Vec<Block>,
    params: Vec<Var>,
    /// For each parameter, whether some iteration passes another value for it. Only those are the
    /// header's.
    varies: Vec<bool>,
}

impl SelfLoop {
    fn close(body: &mut Body<Op>, function: FuncId) -> Option<Self> {
        let is_latch = |block: &Block| {
            let exit = body.blocks[*block].insts.last();
            exit.is_some_and(|exit| exit.op == Op::TailCall(Callee::Known(function)))
        };
        // If the entry block itself ends so, the function has no branch and never returns.
        let latches = Vec::from_iter(body.blocks.keys().skip(1).filter(is_latch));
        latches.first()?;
        let params = body.params().to_vec();
        let varies = Vec::from_iter(params.iter().enumerate().map(|(index, &param)| {
            latches.iter().any(|&latch| body.blocks[latch].exit().args[index] != param)
        }));
        let own = Self { header: body.add_block(), latches, params, varies };
        for &latch in &own.latches {
            let exit = body.blocks[latch].exit_mut();
            (exit.op, exit.args) = (Op::Jump, own.varying(&exit.args));
            body.blocks[latch].targets.push(own.header);
        }
        let firsts = Vec::from_iter(
            own.params.iter().zip(&own.varies).map(
                |(&param, &varies)| {
                    if varies { body.vars.push(()) } else { param }
                },
            ),
        );
        own.swap_with_entry(body);
        body.blocks[own.header].params = own.varying(&own.params).to_vec();
        let entry = &mut body.blocks[Block::ENTRY];
        entry.insts.push(Inst::new(Op::Jump, &own.varying(&firsts), &[], SiteId::default()));
        entry.targets.push(own.header);
        entry.params = firsts;
        Some(own)
    }

    fn reopen(self, body: &mut Body<Op>, function: FuncId) {
        self.swap_with_entry(body);
        body.blocks[Block::ENTRY].params.clone_from(&self.params);
        for &latch in &self.latches {
            body.blocks[latch].targets.clear();
            let exit = body.blocks[latch].exit_mut();
            let mut passed = std::mem::take(&mut exit.args).into_iter();
            let args = self.params.iter().zip(&self.varies);
            exit.args = args
                .filter_map(|(&param, &varies)| if varies { passed.next() } else { Some(param) })
                .collect();
            exit.op = Op::TailCall(Callee::Known(function));
        }
    }

    fn swap_with_entry(&self, body: &mut Body<Op>) {
        let [entry, header] = body
            .blocks
            .get_disjoint_mut([Block::ENTRY, self.header])
            .expect("the header is a new block");
        std::mem::swap(entry, header);
    }

    /// Those of a value for each parameter that belong to the header's.
    fn varying(&self, values: &[Var]) -> Vars {
        values
            .iter()
            .zip(&self.varies)
            .filter(|(_, varies)| **varies)
            .map(|(&value, _)| value)
            .collect()
    }
}
