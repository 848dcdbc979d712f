//! Removes loads, and tests for uniqueness, whose answer is at hand.
//!
//! Stores go only to unique objects, so nothing but a load through the same root can see one, and no
//! call changes what its caller can still read. That is all the alias analysis there is.

use cranelift_entity::SecondaryMap;
use ribo_runtime::ssa::{Block, Cfg, Var};

use super::edit::Aliases;
use super::stores::shared_by;
use crate::mir::{Function, Inst, Loops, Op, Part, Tables, Ty};

/// The most places that are remembered at once.
const MAX_KNOWN: usize = 64;

pub fn run(function: &mut Function, tables: &mut Tables) -> bool {
    if !function.insts().any(|inst| matches!(inst.op, Op::Store(_))) {
        return false;
    }
    let cfg = Cfg::new(&function.body);
    let (memory, loops) = (Memory::new(function, tables, &cfg), Loops::new(&cfg));
    let mut at_exit = SecondaryMap::<Block, Vec<Known>>::new();
    let mut aliases = Aliases::default();
    for &block in cfg.order() {
        let mut sources =
            cfg.predecessors(block).iter().filter(|&&from| !cfg.is_back_edge(from, block));
        let mut known = sources.next().map(|&from| at_exit[from].clone()).unwrap_or_default();
        sources.for_each(|&from| known.retain(|entry| at_exit[from].contains(entry)));
        let own_loop = loops.around(block).filter(|own| own.header == block);
        for inst in own_loop
            .iter()
            .flat_map(|own| &own.blocks)
            .flat_map(|&inner| &function.body.blocks[inner].insts)
        {
            memory.forget(&mut known, inst);
        }
        for inst in &function.body.blocks[block].insts {
            let place = memory.place(inst, |var| aliases.resolve(var));
            let found = known.iter().find(|entry| Some(entry.place) == place);
            match (&inst.op, found) {
                (Op::Load(_), Some(entry))
                    if is_same_word(function.ty(entry.value), function.ty(inst.results[0])) =>
                {
                    aliases.insert(inst.results[0], entry.value)
                }
                (Op::UniqueChild(_), Some(entry)) if entry.is_unique => {
                    aliases.insert(inst.results[0], entry.value)
                }
                // A copy holds what the original did.
                (Op::Unique, _) => {
                    let original = aliases.resolve(inst.args[0]);
                    for entry in known.iter_mut().filter(|entry| entry.place.parent == original) {
                        (entry.place.parent, entry.is_unique) = (inst.results[0], false);
                    }
                }
                _ => {
                    memory.forget(&mut known, inst);
                    let value = match inst.op {
                        Op::Load(_) | Op::UniqueChild(_) => inst.results.first().copied(),
                        // A stored reference has a root of its own, which must not be mixed with this one.
                        Op::Store(_) => inst
                            .args
                            .last()
                            .map(|&value| aliases.resolve(value))
                            .filter(|&value| !function.ty(value).is_counted()),
                        _ => None,
                    };
                    known.extend(place.zip(value).map(|(place, value)| Known {
                        place,
                        value,
                        is_unique: matches!(inst.op, Op::UniqueChild(_)),
                    }));
                    known.drain(..known.len().saturating_sub(MAX_KNOWN));
                }
            }
        }
        at_exit[block] = known;
    }
    for data in function.body.blocks.values_mut() {
        data.insts.retain(|inst| !inst.results.iter().any(|&result| aliases.contains(result)));
    }
    aliases.apply(&mut function.body);
    true
}

/// What a store replaces is loaded as a text, and any reference that is at hand will do for it.
fn is_same_word(known: Ty, wanted: Ty) -> bool {
    known == wanted || (wanted == Ty::Text && matches!(known, Ty::Array | Ty::Record))
}

#[derive(Clone, PartialEq, Eq)]
struct Known {
    place: Place,
    value: Var,
    is_unique: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Place {
    pub parent: Var,
    pub index: Option<Var>,
    slots: Slots,
}

/// Places that differ in this are never the same.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Slots {
    /// `None` for references of any type.
    Elements(Option<Ty>),
    Field {
        stamp: u32,
        slot: u32,
    },
}

pub struct Memory<'a> {
    function: &'a Function,
    tables: &'a Tables,
    /// What each reference was loaded from, through any number of loads and copies.
    pub roots: SecondaryMap<Var, Option<Var>>,
}

impl<'a> Memory<'a> {
    pub fn new(function: &'a Function, tables: &'a Tables, cfg: &Cfg) -> Self {
        let mut memory = Self { function, tables, roots: SecondaryMap::new() };
        for (_, inst) in function.body.insts(cfg).filter(|(_, inst)| {
            matches!(inst.op, Op::Load(_) | Op::Unique | Op::UniqueChild(_) | Op::Unbox)
        }) {
            memory.roots[inst.results[0]] = Some(memory.root(inst.args[0]));
        }
        memory
    }

    pub fn root(&self, mut var: Var) -> Var {
        while let Some(root) = self.roots[var] {
            var = root;
        }
        var
    }

    /// The place that an instruction reads or writes.
    pub fn place(&self, inst: &Inst, resolve: impl Fn(Var) -> Var) -> Option<Place> {
        let (part, operands, value) = match inst.op {
            Op::Load(part) | Op::Take(part) => (part, &inst.args[..], inst.results[0]),
            Op::UniqueChild(part) => (part, &inst.args[1..], inst.results[0]),
            Op::Store(part) => (part, &inst.args[..], *inst.args.last()?),
            _ => return None,
        };
        let slots = match part {
            Part::Element => Slots::Elements(
                Some(self.function.ty(value)).filter(|&ty| ty == Ty::Tagged || !ty.is_counted()),
            ),
            Part::Field(form, slot) => Slots::Field { stamp: self.tables[form].stamp, slot },
            Part::Entry => return None,
        };
        Some(Place {
            parent: resolve(operands[0]),
            index: (part == Part::Element).then(|| resolve(operands[1])),
            slots,
        })
    }

    pub fn may_overlap(&self, a: Place, b: Place) -> bool {
        let constant = |place: Place| self.function.bits(place.index?);
        let are_apart = constant(a).zip(constant(b)).is_some_and(|(a, b)| a != b);
        let is_tagged = |place: Place| place.slots == Slots::Elements(Some(Ty::Tagged));
        let both_elements = a.index.is_some() && b.index.is_some();
        // A tagged load reads packed elements of any type.
        (a.slots == b.slots || (both_elements && (is_tagged(a) || is_tagged(b))))
            && !are_apart
            && self.root(a.parent) == self.root(b.parent)
    }

    /// Whether `inst` may take a count of `value`.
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

    fn forget(&self, known: &mut Vec<Known>, inst: &Inst) {
        if let Some(written) =
            self.place(inst, |var| var).filter(|_| !matches!(inst.op, Op::Load(_)))
        {
            // Making one child unique leaves alone those that already are, and a store those that
            // already hold its value.
            let spares_unique = matches!(inst.op, Op::UniqueChild(_));
            let is_stored = |entry: &Known| {
                matches!(inst.op, Op::Store(_))
                    && !entry.is_unique
                    && inst.args.last() == Some(&entry.value)
            };
            known.retain(|entry| {
                (spares_unique && entry.is_unique)
                    || is_stored(entry)
                    || !self.may_overlap(entry.place, written)
            });
        }
        known
            .iter_mut()
            .filter(|entry| entry.is_unique)
            .for_each(|entry| entry.is_unique = !self.may_share(inst, entry.value));
    }
}
