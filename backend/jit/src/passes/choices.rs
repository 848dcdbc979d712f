//! Lowers the choices that scalar replacement and flat arrays leave into branches, for `sink`.

use cranelift_codegen::ir::condcodes::IntCC;
use ribo_runtime::ssa::{Block, Cfg, Var};

use super::edit::split_block;
use super::scalar_replacement::placeholder;
use crate::mir::{Function, Inst, Op, Part, RecordTypeId, Tables, Ty, Writer};

/// Whether no machine instruction can do it: it makes or reads one of several records, or picks one of two
/// references, which must be counted.
pub fn is_choice(function: &Function, inst: &Inst) -> bool {
    matches!(inst.op, Op::OneOf(_) | Op::Peek(..))
        || (inst.op == Op::Select && function.ty(inst.results[0]).is_counted())
}

pub fn expand(function: &mut Function, tables: &mut Tables) {
    let cfg = Cfg::new(&function.body);
    let choices = function.body.insts(&cfg).filter(|(_, inst)| is_choice(function, inst));
    for at in Vec::from_iter(choices.map(|(at, _)| at)).into_iter().rev() {
        let rest = split_block(&mut function.body, at);
        let Inst { op, args, results, site } = function.body.blocks[rest].insts.remove(0);
        function.body.blocks[rest].params = results.to_vec();
        let (ty, write) = (function.ty(results[0]), &mut function.writer(at.block, site));
        match op {
            Op::OneOf(record_types) => one_of(write, tables, &record_types, &args, rest),
            Op::Peek(record_type, slot) => {
                let stamp = write.value(Op::Stamp, &args, Ty::Int);
                let has_it =
                    write.compare_with(IntCC::Equal, stamp, tables[record_type].stamp.into());
                give_if(write, has_it, rest, |write| {
                    write.value(Op::Load(Part::Field(record_type, slot)), &args, ty)
                });
                let any = placeholder(write, tables, ty);
                write.jump(rest, &[any]);
            }
            _ => {
                give_if(write, args[0], rest, |_| args[1]);
                write.jump(rest, &args[2..]);
            }
        }
    }
}

fn one_of(
    write: &mut Writer<'_>,
    tables: &Tables,
    record_types: &[RecordTypeId],
    args: &[Var],
    rest: Block,
) {
    let ((&last, others), mut fields) =
        (record_types.split_last().expect("there is a choice"), &args[1..]);
    for &record_type in others {
        let own = fields.split_off(..tables[record_type].kinds.len()).expect("each field is given");
        let is_this = write.compare_with(IntCC::Equal, args[0], tables[record_type].stamp.into());
        give_if(write, is_this, rest, |write| write.value(Op::New(record_type), own, Ty::Record));
    }
    let record = write.value(Op::New(last), fields, Ty::Record);
    write.jump(rest, &[record]);
}

/// Passes a value to `rest` if the condition holds. Writing goes on where it does not.
fn give_if(
    write: &mut Writer<'_>,
    condition: Var,
    rest: Block,
    value: impl FnOnce(&mut Writer<'_>) -> Var,
) {
    let [holds, fails] = write.branch(condition);
    write.block = holds;
    let value = value(write);
    write.jump(rest, &[value]);
    write.block = fails;
}
