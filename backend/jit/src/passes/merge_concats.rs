//! Concatenation merging: a chain of appends, as an interpolated text makes, becomes one operation
//! that allocates once and writes integers straight into the result.
//!
//! ```text
//! a = text_concat name, ": "
//! b = text_concat "", n           =>      c = text_concat name, ": ", n
//! c = text_concat a, b
//! ```

use cranelift_entity::SecondaryMap;
use ribo_runtime::ssa::{Block, Cfg, Var, Vars};
use ribo_runtime::value::Text;

use crate::mir::{Function, Loops, Op, Tables, Ty};

/// A longer chain becomes several, which keeps the pass linear.
const MAX_PARTS: usize = 24;

pub fn run(function: &mut Function, _: &mut Tables) -> bool {
    if !function.insts().any(|inst| inst.op == Op::TextConcat) {
        return false;
    }
    let cfg = Cfg::new(&function.body);
    let (uses, loops) = (function.body.uses(&cfg), Loops::new(&cfg));
    let mut is_accumulator = SecondaryMap::<Var, bool>::new();
    for &block in &cfg.order()[1..] {
        function.body.blocks[block].params.iter().for_each(|&param| is_accumulator[param] = true);
    }
    // The operands of each concatenation that has one use.
    let mut mergeable = SecondaryMap::<Var, Option<(Block, Vars)>>::new();
    let mut merged = Vec::new();
    for (at, inst) in function.body.insts(&cfg).filter(|(_, inst)| inst.op == Op::TextConcat) {
        let mut parts = Vars::new();
        for &arg in &inst.args {
            match &mergeable[arg] {
                Some((from, inner))
                    if loops.is_no_deeper(&cfg, at.block, *from)
                        && parts.len() + inner.len() < MAX_PARTS =>
                {
                    let skipped = !parts.is_empty() && is_empty(function, inner[0]);
                    parts.extend(inner[usize::from(skipped)..].iter().copied());
                }
                _ => parts.push(arg),
            }
        }
        // Appending one text to what a loop gathers needs no call, which merging would add.
        let is_inline =
            parts.len() == 2 && is_accumulator[parts[0]] && function.ty(parts[1]) == Ty::Text;
        if uses[inst.results[0]].len() == 1 && !is_inline {
            mergeable[inst.results[0]] = Some((at.block, parts.clone()));
        }
        if parts[..] != inst.args[..] {
            merged.push((at, parts));
        }
    }
    for (at, parts) in &merged {
        function.body.blocks[at.block].insts[at.index].args = parts.clone();
    }
    !merged.is_empty()
}

fn is_empty(function: &Function, text: Var) -> bool {
    function.bits(text) == Some(Text::EMPTY_BITS)
}
