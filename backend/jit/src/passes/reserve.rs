//! Reserving: an array that a counted loop fills gets its room at once, and does not grow in steps.
//!
//! ```text
//! out = []                     out = reserve [], n
//! for i in 0..n {         =>   for i in 0..n {
//!   out = push out, 0, x         out = push out, 0, x
//! }                            }
//! ```
//!
//! Where the loop may push fewer, as a filter does, only the first push learns how many to expect, and
//! not more than a few.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_entity::SecondaryMap;
use ribo_runtime::code::Constant;
use ribo_runtime::ssa::{Block, Cfg, Position, Var};

use super::analysis::induction::{Induction, Inductions};
use super::edit::{Definitions, add_preheaders};
use crate::mir::{Function, IntOp, Loop, Loops, Op, Tables, Writer, is_cold};

/// A loop may be stopped by a limit or a failure, so more elements than this are left to growth.
const MAX_CERTAIN: i64 = 1 << 16;
/// In words, of which an element of a flat array has several.
const MAX_POSSIBLE: i64 = 12;

/// A push onto a parameter of a loop, which is `[]` at first.
struct Filling {
    push: Position,
    preheader: Block,
    /// The parameter's place among the others.
    position: usize,
    /// The first value of the loop's counter, and its bound.
    first: Var,
    induction: Induction,
    is_certain: bool,
}

pub fn run(function: &mut Function, tables: &mut Tables) -> bool {
    if !function.insts().any(|inst| matches!(inst.op, Op::Push { .. })) {
        return false;
    }
    let (cfg, loops) = add_preheaders(function);
    let finder = Finder {
        function,
        tables,
        cfg: &cfg,
        definitions: Definitions::new(&function.body, &cfg),
        nesting: Loops::new(&cfg),
        defining_blocks: function.body.defining_blocks(&cfg),
    };
    let fillings =
        loops.iter().flat_map(|(the_loop, preheader)| finder.fillings(the_loop, *preheader));
    let fillings = Vec::from_iter(fillings);
    for filling in &fillings {
        let push = function.body.inst(filling.push).clone();
        let mut jump = function.body.blocks[filling.preheader].insts.pop().expect("it has an exit");
        let mut write = function.writer(filling.preheader, push.site);
        let width = push.args.len() as i64 - 2;
        let most = if filling.is_certain { MAX_CERTAIN } else { MAX_POSSIBLE };
        let turns = filling.turns(&mut write, most / width);
        let expected = write.int_with(IntOp::Mul, turns, width);
        if let (true, Op::Push { storage, .. }) = (filling.is_certain, push.op) {
            let (array, ty) = (jump.args[filling.position], write.function.ty(push.args[0]));
            jump.args[filling.position] = write.value(Op::Reserve(storage), &[array, expected], ty);
        } else {
            write.function.body.blocks[filling.push.block].insts[filling.push.index].args[1] =
                expected;
        }
        write.push(jump);
    }
    !fillings.is_empty()
}

impl Filling {
    /// About how often the loop runs, up to `most`. It is only a hint, so it may wrap.
    fn turns(&self, write: &mut Writer<'_>, most: i64) -> Var {
        let last = write.int_with(IntOp::Add, self.induction.limit, self.induction.offset);
        let [low, high] =
            if self.induction.is_rising { [self.first, last] } else { [last, self.first] };
        let span = write.int(IntOp::Sub, high, low);
        let turns = write.int_with(IntOp::Add, span, 1);
        [(IntCC::SignedLessThan, 0), (IntCC::SignedGreaterThan, most)].into_iter().fold(
            turns,
            |turns, (passes, end)| {
                let (is_past, end) =
                    (write.compare_with(passes, turns, end), write.function.int(end));
                write.select(is_past, end, turns)
            },
        )
    }
}

struct Finder<'a> {
    function: &'a Function,
    tables: &'a Tables,
    cfg: &'a Cfg,
    definitions: Definitions<'a>,
    nesting: Loops,
    defining_blocks: SecondaryMap<Var, Block>,
}

impl Finder<'_> {
    fn fillings(&self, the_loop: &Loop, preheader: Block) -> Vec<Filling> {
        let (body, cfg, mut found) = (&self.function.body, self.cfg, Vec::<Filling>::new());
        let params = &body.blocks[the_loop.header].params;
        let is_own = |&&block: &&Block| {
            self.nesting.around(block).is_some_and(|inner| inner.header == the_loop.header)
        };
        for &block in the_loop.blocks.iter().filter(is_own) {
            for (index, inst) in body.blocks[block].insts.iter().enumerate() {
                if let Op::Push { .. } = inst.op
                    && self.function.bits(inst.args[1]) == Some(0)
                    && let Some(position) = params.iter().position(|&it| it == inst.args[0])
                    && self.starts_empty(preheader, position)
                    && let Some((counter, induction)) = self.counter(the_loop, block)
                {
                    let is_passed_on =
                        |latch| body.blocks[latch].exit().args[position] == inst.results[0];
                    let is_certain = the_loop.latches(cfg).all(is_passed_on)
                        && induction.steps_by_one
                        && self.exits(the_loop).eq([induction.test]);
                    let (push, first) =
                        (Position { block, index }, body.blocks[preheader].exit().args[counter]);
                    found.push(Filling { push, preheader, position, first, induction, is_certain });
                }
            }
        }
        found
    }

    fn starts_empty(&self, preheader: Block, position: usize) -> bool {
        let first = self.function.body.blocks[preheader].exit().args[position];
        let first = self.function.object_of(self.tables, first);
        matches!(first, Some(Constant::Array(elements)) if elements.is_empty())
    }

    /// The position of a parameter that moves toward a bound which is known before the loop.
    fn counter(&self, the_loop: &Loop, at: Block) -> Option<(usize, Induction)> {
        let Self { function, cfg, ref definitions, .. } = *self;
        let is_invariant =
            &|var| function.is_constant(var) || !the_loop.contains(cfg, self.defining_blocks[var]);
        let inductions = Inductions { function, cfg, definitions, the_loop, is_invariant };
        let mut params = function.body.blocks[the_loop.header].params.iter().enumerate();
        params.find_map(|(position, &param)| {
            Some((position, inductions.of(param, at).filter(|it| is_invariant(it.limit))?))
        })
    }

    /// The blocks that leave the loop, other than to fail.
    fn exits(&self, the_loop: &Loop) -> impl Iterator<Item = Block> {
        let body = &self.function.body;
        let is_outside = |&it: &Block| !the_loop.contains(self.cfg, it) && !is_cold(body, it);
        let blocks = the_loop.blocks.iter().copied();
        blocks.filter(move |&block| body.blocks[block].targets.iter().any(is_outside))
    }
}
