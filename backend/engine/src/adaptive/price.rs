//! What compiling a function would cost, in ticks. Its code holds all that it can reach.

use foldhash::HashSet;
use ribo_runtime::code::{Callee, FuncId, Op};
use ribo_runtime::operation::Operation;
use ribo_runtime::value::Family;
use ribo_runtime::{Evaluation, Result};

use super::Policy;

/// The largest discount for a function that is expected to stay hot.
const GREATEST_DISCOUNT: u64 = 1 << 21;

/// The instructions that a function is known to reach.
#[derive(Clone, Copy, Default)]
pub struct ReachableCode {
    instructions: u64,
    is_complete: bool,
}

#[derive(Clone, Copy)]
pub struct Price {
    pub full: u64,
    /// For a function that is likely to stay hot.
    pub reduced: u64,
}

impl ReachableCode {
    /// The price, or if that is far above `heat`, a lower bound that is also above it. Finding it
    /// decodes code, which must not cost much more than the function has.
    pub fn price(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        function: FuncId,
        heat: u64,
        policy: &Policy,
    ) -> Result<Price> {
        let is_too_costly = |reachable: Self| reachable.known_price(policy).reduced > heat;
        if self.is_complete || is_too_costly(*self) {
            return Ok(self.known_price(policy));
        }
        let (mut seen, mut pending) = (HashSet::from_iter([function]), vec![function]);
        self.instructions = 0;
        while let Some(function) = pending.pop() {
            let resolved = evaluation.code.body(evaluation.repository, function)?;
            for inst in resolved.body.blocks.values().flat_map(|block| &block.insts) {
                self.instructions += u64::from(is_work(&inst.op));
                let callee = callee(evaluation, &inst.op)?;
                pending.extend(callee.filter(|&callee| seen.insert(callee)));
            }
            if is_too_costly(*self) {
                break;
            }
        }
        self.is_complete = pending.is_empty();
        Ok(self.known_price(policy))
    }

    /// Whether the functions that have been `called` hold a third of these instructions.
    pub fn has_largely_run(
        self,
        evaluation: &mut Evaluation<'_>,
        called: impl Iterator<Item = FuncId>,
    ) -> bool {
        let size = |function| {
            let resolved = evaluation.code.body(evaluation.repository, function).ok()?;
            let insts = resolved.body.blocks.values().flat_map(|block| &block.insts);
            Some(insts.filter(|inst| is_work(&inst.op)).count() as u64)
        };
        3 * called.filter_map(size).sum::<u64>() >= self.instructions
    }

    /// The price is rounded down to a power of two. Nested functions of about the same size then
    /// have the same price, so the outermost, whose heat includes the others', is compiled first
    /// and serves them all.
    fn known_price(self, policy: &Policy) -> Price {
        let cost = self.instructions.saturating_mul(policy.instruction_cost);
        let full = 1_u64 << cost.saturating_add(policy.compile_cost).max(1).ilog2();
        Price { full, reduced: (full / 4).max(full.saturating_sub(GREATEST_DISCOUNT)) }
    }
}

fn is_work(op: &Op) -> bool {
    !matches!(op, Op::Charge(_) | Op::Depth(_))
}

/// The function that an instruction calls, or makes a closure of.
fn callee(evaluation: &mut Evaluation<'_>, op: &Op) -> Result<Option<FuncId>> {
    Ok(match op {
        Op::Call { callee, .. } | Op::TailCall(callee) => match *callee {
            Callee::Known(function) | Callee::Once(function) => Some(function),
            Callee::Closure | Callee::Loop(_) => None,
        },
        Op::Do(Operation::Construct(class)) if matches!(class.family, Family::Closure(_)) => {
            Some(evaluation.code.function_of(evaluation.repository, class.intern()?)?)
        }
        _ => None,
    })
}
