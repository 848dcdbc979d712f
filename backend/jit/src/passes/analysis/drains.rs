//! Finds the loops that build one array from the elements of another, as `map` and `filter` do.
//!
//! Taking the elements out of an array that dies moves those that are kept, and frees the others
//! while they are in the cache, in time for the loop to use their memory again.

use cranelift_entity::SecondaryMap;
use foldhash::HashSet;
use ribo_runtime::ssa::{Cfg, Var};

use crate::mir::{Function, Loops, Op, Part, Ty};

#[derive(Default)]
pub struct Drains {
    /// The elements that such a loop reads.
    pub is_element: SecondaryMap<Var, bool>,
    /// The arrays that they are read from, where that is a field which the function replaces. It is as
    /// good as updated, as in `shop.items = shop.items.filter(…)`.
    pub is_replaced: SecondaryMap<Var, bool>,
}

impl Drains {
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        let (body, mut drains, mut arrays) = (&function.body, Self::default(), HashSet::default());
        for the_loop in Loops::new(cfg).all.iter().filter(|the_loop| !the_loop.has_inner) {
            let insts = || the_loop.blocks.iter().flat_map(|&block| &body.blocks[block].insts);
            if !insts().any(
                |inst| matches!(inst.op, Op::Push { storage, .. } if storage.holds_references()),
            ) {
                continue;
            }
            for load in insts().filter(|inst| inst.op == Op::Load(Part::Element)) {
                if function.ty(load.results[0]) == Ty::Record
                    && body.blocks[the_loop.header].params.contains(&load.args[1])
                {
                    drains.is_element[load.results[0]] = true;
                    arrays.insert(load.args[0]);
                }
            }
        }
        let updates = function.insts().filter(|_| !arrays.is_empty()).filter_map(|inst| {
            if let Op::Update(update) = &inst.op { Some(&update.replaced) } else { None }
        });
        let replaced = HashSet::from_iter(updates.flatten());
        for load in function.insts() {
            if let Op::Load(field @ Part::Field(..)) = &load.op {
                drains.is_replaced[load.results[0]] =
                    replaced.contains(field) && arrays.contains(&load.results[0]);
            }
        }
        drains
    }
}
