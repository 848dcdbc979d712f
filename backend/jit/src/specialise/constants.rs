//! Constants: literals, and the named ones that a program computes.
//!
//! A named constant that is only data, such as a table of directions, is built while compiling. Any
//! other is evaluated once an evaluation, unless it is so cheap that reading a memo would cost more.

use foldhash::HashMap;
use ribo_runtime::code::{Constant, FuncId};
use ribo_runtime::ssa::{Block, Var};
use ribo_runtime::value::object::Storage;
use ribo_runtime::value::{Kind, Value};

use super::walker::{Flow, Walker};
use crate::mir::{Function, IntOp, MemoPart, Op, Tables, Ty};
use crate::shape::Shape;

/// A constant that takes at most so many instructions is computed wherever it is read.
const MAX_RECOMPUTED: usize = 64;
/// The most values, at all depths together, in a constant whose parts the passes can read.
const MAX_PARTS: usize = 256;

impl Walker<'_, '_, '_> {
    pub(super) fn constant(&mut self, constant: &Constant) -> Flow {
        if let Constant::Bare(class) = constant {
            return self.construct(class, &[]);
        }
        let evaluation = &mut *self.specialiser.evaluation;
        let value = evaluation.code.constant(evaluation.repository, constant)?;
        let shape = self.shapes().observe(&value);
        let ty = self.ty(shape);
        let var = if value.is_object() || value.kind().is_record() {
            let constant = by_elements(&value).unwrap_or_else(|| constant.clone());
            self.out.object(&mut self.specialiser.tables, ty, constant)
        } else {
            self.out.bits_of(ty, value.bits())
        };
        Ok(self.describe(var, shape))
    }

    /// Its steps are charged at every use.
    pub(super) fn constant_value(&mut self, function: FuncId, level: Option<u32>) -> Flow {
        let callee = self.callee(function, &[])?;
        let instance = &self.specialiser.instances[callee];
        let shape = instance.result.shape;
        // Under a depth limit, whether a constant has a value depends on where it is read.
        if self.depth.is_some() || instance.cost.is_some_and(|cost| cost <= MAX_RECOMPUTED) {
            return self.call_known(function, &[], level);
        }
        if let Some((data, steps)) = as_data(&instance.mir, &self.specialiser.tables) {
            self.charge(Op::Charge(steps), &[]);
            return self.constant(&data);
        }
        let class = self.specialiser.evaluation.code.function(function).class.clone();
        let load_memo = |walker: &mut Self, part, shape| {
            walker.typed(Op::LoadMemo(class.clone(), part), &[], shape)
        };
        let is_known = load_memo(self, MemoPart::IsKnown, Shape::of(Kind::Bool)).var;
        let charge_again = |walker: &mut Self| {
            let steps = load_memo(walker, MemoPart::Steps, Shape::of(Kind::Int)).var;
            Ok(walker.charge(Op::ChargeAgain, &[steps]))
        };
        self.if_else(is_known, charge_again, |walker| {
            walker.write().effect(Op::Cold, &[]);
            let before = walker.write().value(Op::Steps, &[], Ty::Int);
            let value = walker.call_known(function, &[], level)?;
            let after = walker.write().value(Op::Steps, &[], Ty::Int);
            let (steps, kind) = (walker.write().int(IntOp::Sub, after, before), walker.kind(shape));
            walker.write().effect(Op::StoreMemo(class.clone(), kind), &[value.var, steps]);
            Ok(walker.null())
        })?;
        if shape == Shape::NEVER {
            Err(self.unreachable())
        } else {
            Ok(load_memo(self, MemoPart::Value, shape))
        }
    }
}

/// A short array of numbers or booleans, as a constant that lists them.
fn by_elements(value: &Value) -> Option<Constant> {
    let array = value.as_array().filter(|array| array.len() <= MAX_PARTS)?;
    let scalar = |kind: Kind, bits| (!kind.is_counted()).then_some(Constant::Scalar(kind, bits));
    array.iter().map(|it| scalar(it.kind(), it.bits())).collect::<Option<_>>().map(Constant::Array)
}

/// The array or record that a function returns, and its steps, if it only puts constants together.
fn as_data(function: &Function, tables: &Tables) -> Option<(Constant, u64)> {
    let (mut made, mut steps) = (HashMap::<Var, Constant>::default(), 0_u64);
    for inst in &function.body.blocks[Block::ENTRY].insts {
        let parts = |kind_at: &dyn Fn(usize) -> Option<Kind>| {
            let part = |(index, arg): (usize, &Var)| {
                let literal = || function.constant_of(tables, *arg, kind_at(index)?);
                made.get(arg).cloned().or_else(literal)
            };
            inst.args.iter().enumerate().map(part).collect::<Option<_>>()
        };
        let constant = match inst.op {
            Op::Charge(more) => {
                steps = steps.checked_add(more)?;
                continue;
            }
            Op::Return => return Some((made.remove(&inst.args[0])?, steps)),
            Op::New(id) if inst.args.is_empty() => Constant::Bare(tables[id].class.clone()),
            Op::New(id) => {
                Constant::Record(tables[id].class.clone(), parts(&|slot| tables[id].kinds[slot])?)
            }
            Op::ArrayOf(Storage::Packed(kind)) => Constant::Array(parts(&|_| Some(kind))?),
            _ => return None,
        };
        made.insert(inst.results[0], Some(constant).filter(|it| count_values(it) <= MAX_PARTS)?);
    }
    None
}

fn count_values(constant: &Constant) -> usize {
    1 + constant.parts().map_or(0, |parts| parts.iter().map(count_values).sum())
}
