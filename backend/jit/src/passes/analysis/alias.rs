//! Alias analysis: which loads and stores may touch the same word, and which instructions may make
//! a unique object shared.
//!
//! Values are immutable, and a store goes only to an object that is unique. So a store can be seen
//! only by a load that goes through the same *root*, the variable that a chain of loads starts
//! from, and no call can change what its caller may still read.

use cranelift_entity::SecondaryMap;
use ribo_runtime::ssa::{Cfg, Var};

use crate::mir::{Function, Inst, Op, Part, Tables, Ty};

/// A field or an element of an object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Location {
    pub parent: Var,
    pub index: Option<Var>,
    alias_class: AliasClass,
}

/// Locations that differ in this are never the same.
#[derive(Clone, Copy, PartialEq, Eq)]
enum AliasClass {
    /// `None` for references of any type.
    Elements(Option<Ty>),
    Field {
        stamp: u32,
        slot: u32,
    },
}

pub struct AliasAnalysis<'a> {
    function: &'a Function,
    tables: &'a Tables,
    /// What each reference was loaded from, through any number of loads and copies.
    pub roots: SecondaryMap<Var, Option<Var>>,
}

impl<'a> AliasAnalysis<'a> {
    pub fn new(function: &'a Function, tables: &'a Tables, cfg: &Cfg) -> Self {
        let mut aliasing = Self { function, tables, roots: SecondaryMap::new() };
        for (_, inst) in function.body.insts(cfg).filter(|(_, inst)| {
            matches!(inst.op, Op::Load(_) | Op::Unique | Op::UniqueChild(_) | Op::Unbox)
        }) {
            aliasing.roots[inst.results[0]] = Some(aliasing.root(inst.args[0]));
        }
        aliasing
    }

    pub fn root(&self, mut var: Var) -> Var {
        while let Some(root) = self.roots[var] {
            var = root;
        }
        var
    }

    /// The location that an instruction reads or writes.
    pub fn location(&self, inst: &Inst, resolve: impl Fn(Var) -> Var) -> Option<Location> {
        let (part, operands, value) = match inst.op {
            Op::Load(part) | Op::Take(part) => (part, &inst.args[..], inst.results[0]),
            Op::UniqueChild(part) => (part, &inst.args[1..], inst.results[0]),
            Op::Store(part) => (part, &inst.args[..], *inst.args.last()?),
            _ => return None,
        };
        let alias_class = match part {
            Part::Element => AliasClass::Elements(
                Some(self.function.ty(value)).filter(|&ty| ty == Ty::Tagged || !ty.is_counted()),
            ),
            Part::Field(record_type, slot) => {
                AliasClass::Field { stamp: self.tables[record_type].stamp, slot }
            }
            Part::Entry => return None,
        };
        Some(Location {
            parent: resolve(operands[0]),
            index: (part == Part::Element).then(|| resolve(operands[1])),
            alias_class,
        })
    }

    pub fn may_overlap(&self, a: Location, b: Location) -> bool {
        let constant = |location: Location| self.function.bits(location.index?);
        let are_apart = constant(a).zip(constant(b)).is_some_and(|(a, b)| a != b);
        let is_tagged =
            |location: Location| location.alias_class == AliasClass::Elements(Some(Ty::Tagged));
        let both_elements = a.index.is_some() && b.index.is_some();
        // A tagged load reads packed elements of any type.
        (a.alias_class == b.alias_class || (both_elements && (is_tagged(a) || is_tagged(b))))
            && !are_apart
            && self.root(a.parent) == self.root(b.parent)
    }

    /// Whether `inst` may retain `value`, and so make it shared.
    pub fn may_share(&self, inst: &Inst, value: Var) -> bool {
        let may_be_it = |other: Var| {
            inst.op != Op::Retain
                || [self.function.ty(value), Ty::Tagged].contains(&self.function.ty(other))
        };
        let is_lender = self.function.lenders.contains(&self.root(value));
        shared_by(self.function, inst).iter().any(|&other| {
            self.function.is_counted(other)
                && may_be_it(other)
                && (is_lender || self.root(other) == self.root(value))
        })
    }
}

/// The arguments that `inst` may retain, or retain a part of.
pub fn shared_by<'a>(function: &Function, inst: &'a Inst) -> &'a [Var] {
    let may_keep = match &inst.op {
        Op::Retain | Op::DropRecord(..) | Op::Pop(_) => true,
        Op::Call(_) | Op::Runtime { .. } | Op::Flat(_) => {
            inst.results.iter().any(|&result| function.is_counted(result))
        }
        _ => false,
    };
    if may_keep { &inst.args } else { &[] }
}
