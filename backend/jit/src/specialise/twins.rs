//! Instances that came to be the same. A recursive function that is called with a few variants of a tree
//! at each of several places gets an instance for each, and all of them then widen to the whole tree.

use cranelift_entity::SecondaryMap;
use foldhash::HashMap;

use super::{Instance, Specialiser};
use crate::mir::{FunctionId, Op};

/// An instance is compared with at most so many others of its function.
const MAX_COMPARED: usize = 16;

impl Specialiser<'_, '_> {
    /// Sends the calls of each instance to the first that has its shapes.
    pub(super) fn merge_twins(&mut self) {
        let mut distinct = HashMap::<_, Vec<FunctionId>>::default();
        let mut firsts = SecondaryMap::<FunctionId, Option<FunctionId>>::new();
        let shapes_of =
            |it: &Instance| Vec::from_iter(it.call.args.iter().copied().chain([it.result.shape]));
        for (id, instance) in self.instances.iter().filter(|&(id, _)| id != FunctionId::ENTRY) {
            let (call, own) = (&instance.call, shapes_of(instance));
            let others =
                distinct.entry((call.function, call.is_caught, instance.may_fail)).or_default();
            firsts[id] = others.iter().copied().rev().take(MAX_COMPARED).find(|&other| {
                let mut pairs = own.iter().zip(shapes_of(&self.instances[other]));
                pairs.all(|(&a, b)| self.shapes.includes(a, b) && self.shapes.includes(b, a))
            });
            others.extend(firsts[id].is_none().then_some(id));
        }
        let blocks = self.instances.values_mut().flat_map(|it| it.mir.body.blocks.values_mut());
        for inst in blocks.flat_map(|block| &mut block.insts) {
            if let Op::Call(callee) | Op::TailCall(callee) = &mut inst.op {
                *callee = firsts[*callee].unwrap_or(*callee);
            }
        }
    }
}
