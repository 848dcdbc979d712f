//! Makes each remaining record only on the paths that use it, and in a form that can be emitted:
//! a `OneOf` becomes a test of its stamp, and a record without fields a constant.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_entity::SecondaryMap;
use ribo_runtime::code::Constant;
use ribo_runtime::ssa::{Block, Cfg, Position, Var};

use super::edit::{Aliases, remove_dead_code, split_block};
use super::split_records::forms_made;
use crate::mir::{Function, Inst, Loops, Op, Tables, Ty};

/// An instruction is copied to at most so many blocks.
const MAX_COPIES: usize = 6;

pub fn run(function: &mut Function, tables: &mut Tables) -> bool {
    if !function.insts().any(|inst| forms_made(&inst.op).is_some()) {
        return false;
    }
    move_to_uses(function, |inst| forms_made(&inst.op).is_some() && !inst.args.is_empty(), false);
    let cfg = Cfg::new(&function.body);
    let choices: Vec<_> = function
        .body
        .insts(&cfg)
        .filter(|(_, inst)| matches!(inst.op, Op::OneOf(_)))
        .map(|(at, _)| at)
        .collect();
    choices.into_iter().rev().for_each(|at| expand_choice(function, tables, at));
    let mut aliases = Aliases::default();
    let bare = function
        .insts()
        .filter(|inst| inst.args.is_empty())
        .filter_map(|inst| Some((*inst.results.first()?, forms_made(&inst.op)?[0])));
    for (record, form) in bare.collect::<Vec<_>>() {
        let constant = Constant::Bare(tables[form].class.clone());
        aliases.insert(record, function.object(tables, Ty::Record, constant));
    }
    aliases.apply(&mut function.body);
    true
}

/// Gives each block that uses the result of a `wanted` instruction a copy of it, unless that is in a
/// deeper loop. Without `is_cheap`, no path may end up with two copies. Dead originals are left.
pub fn move_to_uses(function: &mut Function, wanted: impl Fn(&Inst) -> bool, is_cheap: bool) {
    let cfg = Cfg::new(&function.body);
    let (loops, mut users) = (Loops::new(&cfg), SecondaryMap::<Var, Vec<Block>>::new());
    for (at, inst) in function.body.insts(&cfg) {
        inst.args.iter().for_each(|&arg| users[arg].push(at.block));
    }
    let mut candidates: Vec<_> = function
        .body
        .insts(&cfg)
        .filter(|(_, inst)| wanted(inst))
        .map(|(at, inst)| (at.block, inst.clone()))
        .collect();
    // The last come first, so that a record follows the one that it is a field of.
    while let Some((home, inst)) = candidates.pop() {
        let result = inst.results[0];
        let mut blocks = std::mem::take(&mut users[result]);
        blocks.sort_unstable_by_key(|&block| cfg.rank(block));
        blocks.dedup();
        let fits = |&block: &Block| block != home && loops.is_no_deeper(&cfg, block, home);
        let in_turn = |(index, &block): (usize, &Block)| {
            blocks[..index].iter().any(|&earlier| cfg.dominates(earlier, block))
        };
        if blocks.len() > MAX_COPIES
            || !(is_cheap || (blocks.iter().all(fits) && !blocks.iter().enumerate().any(in_turn)))
        {
            continue;
        }
        for &block in blocks.iter().filter(|block| fits(block)) {
            let copy = function.var(function.ty(result));
            let insts = &mut function.body.blocks[block].insts;
            let Some(first) = insts.iter().position(|user| user.args.contains(&result)) else {
                continue;
            };
            insts
                .iter_mut()
                .flat_map(|user| &mut user.args)
                .filter(|arg| **arg == result)
                .for_each(|arg| *arg = copy);
            insts.insert(first, Inst::new(inst.op.clone(), &inst.args, &[copy], inst.site));
            for &arg in &inst.args {
                users[arg].push(block);
            }
        }
        if !is_cheap {
            for &arg in &inst.args {
                let own = users[arg].iter().position(|&block| block == home);
                own.into_iter().for_each(|index| _ = users[arg].swap_remove(index));
            }
        }
    }
    remove_dead_code(function, &cfg);
}

fn expand_choice(function: &mut Function, tables: &Tables, at: Position) {
    let rest = split_block(&mut function.body, at);
    let choice = function.body.blocks[rest].insts.remove(0);
    function.body.blocks[rest].params = choice.results.to_vec();
    let (forms, mut fields) = (forms_made(&choice.op).unwrap_or_default(), &choice.args[1..]);
    let mut write = function.writer(at.block, choice.site);
    for (index, &form) in forms.iter().enumerate() {
        let mut blocks = [write.block; 2];
        if index + 1 < forms.len() {
            let is_this =
                write.compare_with(IntCC::Equal, choice.args[0], tables[form].stamp.into());
            blocks = write.branch(is_this);
        }
        write.block = blocks[0];
        let own;
        (own, fields) = fields.split_at(tables[form].kinds.len());
        let record = write.value(Op::New(form), own, Ty::Record);
        write.jump(rest, &[record]);
        write.block = blocks[1];
    }
}
