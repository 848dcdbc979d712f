//! Infers what a definition does to the two stacks.
//!
//! A stack is *static* in a definition if its depth at each instruction is the same on every path.
//! Then its cells can be variables. One forward pass decides, since a jump back only has to agree
//! with what is already known. For `RECURSE`, the pass is repeated from the guess that the word
//! never returns, until the guess is confirmed.

use foldhash::HashMap;
use ribo_ir::Span;

use crate::code::{Definitions, Instruction, Label, Op, When};
use crate::effect::{Effect, Inferred, Returns};
use crate::error::Problem;

/// Past these a stack is kept in memory, so that no function has more variables than is useful.
const MAX_OPERANDS: usize = 16;
const MAX_CELLS: i64 = 64;

pub(crate) fn infer(code: &[Instruction], end: Span, definitions: &Definitions) -> Inferred {
    let recurses = code.iter().any(|instruction| instruction.op == Op::Recurse);
    let mut guess = Some(Effect { inputs: 0, outputs: None });
    for round in 0.. {
        let inferred = pass(code, end, definitions, guess);
        if !recurses || inferred.effect == guess {
            return inferred;
        }
        if guess.is_none() {
            return Inferred { effect: None, ..inferred };
        }
        guess = inferred.effect.filter(|_| round < 4);
    }
    unreachable!("the guess becomes `None`")
}

/// The effect of an instruction on the data stack, in a word whose own effect is `own`.
fn effect_of(op: Op, definitions: &Definitions, own: Option<Effect>) -> Option<Effect> {
    let (inputs, outputs) = match op {
        Op::Literal(_) | Op::FromReturn => (0, 1),
        Op::Pick(count) => (count.into(), usize::from(count) + 1),
        Op::Roll(count) => (count.into(), count.into()),
        Op::Exit | Op::Jump(When::Always, _) | Op::Join(_) | Op::Begin(_) => (0, 0),
        Op::Drop | Op::ToReturn | Op::Ensure(_) | Op::Jump(..) => (1, 0),
        Op::Binary(_) => (2, 1),
        Op::DivideWide => (3, 1),
        Op::Fetch(_) => (1, 1),
        Op::Store(_) => (2, 0),
        Op::Service(service) => return service.effect(),
        Op::Call(callee) => return definitions[callee].inferred.effect,
        Op::Recurse => return own,
        Op::Depth | Op::Execute => return None,
    };
    Some(Effect::new(inputs, outputs))
}

/// The depths of both stacks, relative to those on entry.
#[derive(Clone, Copy, Default)]
struct Depths {
    data: i64,
    returns: i64,
}

#[derive(Default)]
struct Pass {
    lowest: i64,
    is_data_dynamic: bool,
    is_returns_dynamic: bool,
    misuse: Option<(Problem, Span)>,
    /// `None` stands for the end of the word.
    targets: HashMap<Option<Label>, Depths>,
}

fn pass(code: &[Instruction], end: Span, all: &Definitions, own: Option<Effect>) -> Inferred {
    let mut pass = Pass::default();
    let mut here = Some(Depths::default());
    for &Instruction { op, span } in code.iter().chain([&Instruction { op: Op::Exit, span: None }])
    {
        here = here
            .and_then(|depths| pass.step(depths, op, span.unwrap_or(end), effect_of(op, all, own)));
        if let Op::Join(label) = op {
            here = pass.targets.get(&Some(label)).copied();
        }
    }
    let inputs = -pass.lowest as usize;
    let outputs = pass.targets.get(&None).map(|depths| (depths.data - pass.lowest) as usize);
    let is_static = !pass.is_data_dynamic && inputs.max(outputs.unwrap_or(0)) <= MAX_OPERANDS;
    let returns = match pass.misuse {
        _ if pass.is_returns_dynamic => Returns::Dynamic,
        Some((problem, span)) => Returns::Misused(problem, span),
        None => Returns::Static,
    };
    Inferred { effect: is_static.then_some(Effect { inputs, outputs }), returns }
}

impl Pass {
    /// The depths at the next instruction, if this one leads there.
    fn step(
        &mut self,
        mut at: Depths,
        op: Op,
        span: Span,
        effect: Option<Effect>,
    ) -> Option<Depths> {
        match effect {
            Some(Effect { inputs, outputs }) => {
                self.lowest = self.lowest.min(at.data - inputs as i64);
                at.data += outputs? as i64 - inputs as i64;
            }
            None => self.is_data_dynamic = true,
        }
        at.returns += i64::from(op == Op::ToReturn) - i64::from(op == Op::FromReturn);
        self.is_data_dynamic |= at.data > MAX_CELLS;
        self.is_returns_dynamic |= at.returns > MAX_CELLS;
        if at.returns < 0 {
            self.misuse.get_or_insert((Problem::ReturnUnderflow, span));
        }
        match op {
            Op::Exit => {
                if at.returns > 0 {
                    self.misuse.get_or_insert((Problem::ReturnLeftOver, span));
                }
                self.arrive(None, Depths { returns: 0, ..at });
            }
            Op::Jump(_, label) | Op::Join(label) | Op::Begin(label) => self.arrive(Some(label), at),
            _ => {}
        }
        (!matches!(op, Op::Exit | Op::Jump(When::Always, _))).then_some(at)
    }

    fn arrive(&mut self, target: Option<Label>, depths: Depths) {
        let first = *self.targets.entry(target).or_insert(depths);
        self.is_data_dynamic |= first.data != depths.data;
        self.is_returns_dynamic |= first.returns != depths.returns;
    }
}
