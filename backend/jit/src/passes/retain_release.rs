//! Retain/release cancellation, and drop specialisation.
//!
//! A `retain` and a later `release` of the same value cancel when nothing between them can observe
//! the count, as a uniqueness test or a call could. Swapping two elements is the common case:
//!
//! ```text
//! v1 = load[] a, i        v1 = load[] a, i
//! retain v1          =>   store[] a, i, v2
//! store[] a, i, v2        store[] a, j, v1
//! release v1
//! store[] a, j, v1
//! ```
//!
//! The release of a record whose type is known becomes a `DropRecord`, which frees it inline.
//! Fields that were retained just before then take over the record's references, with no change of
//! count. If a record of the same type is made soon after, the drop moves next to that, which then
//! takes over its cell. Likewise an element that is retained and then sliced off takes over the
//! array's reference, in a `Pop`.

use cranelift_entity::SecondaryMap;
use ribo_runtime::ssa::{Block, Cfg, Position, Var};
use smallvec::SmallVec;

use crate::mir::{Function, Inst, Op, Part, RecordTypeId, Tables, Ty, is_cold};

/// How many instructions are searched for one that another could be joined with.
const MAX_DISTANCE: usize = 32;

pub fn run(function: &mut Function, tables: &mut Tables) -> bool {
    if !function.insts().any(|inst| matches!(inst.op, Op::Retain | Op::Release)) {
        return false;
    }
    let cfg = Cfg::new(&function.body);
    let mut optimiser = Optimiser {
        record_types: SecondaryMap::new(),
        fields: SecondaryMap::new(),
        holders: SecondaryMap::new(),
        is_written: SecondaryMap::new(),
        cfg: &cfg,
    };
    for inst in function.insts() {
        match inst.op {
            Op::Store(_) | Op::Take(_) => optimiser.is_written[inst.args[0]] = true,
            Op::UniqueChild(_) => optimiser.is_written[inst.args[1]] = true,
            _ => {}
        }
    }
    for &block in cfg.order() {
        optimiser.visit(function, tables, block);
    }
    true
}

struct Optimiser<'a> {
    /// The type that a record is known to have, from each position on.
    record_types: SecondaryMap<Var, SmallVec<[(Position, RecordTypeId); 1]>>,
    /// The records that are stored to. A field that was loaded from any other is still there.
    is_written: SecondaryMap<Var, bool>,
    /// The record and the slot that each field was loaded from.
    fields: SecondaryMap<Var, Option<(Var, u32)>>,
    /// The field that each was loaded from.
    holders: SecondaryMap<Var, Option<Part>>,
    cfg: &'a Cfg,
}

impl Optimiser<'_> {
    fn visit(&mut self, function: &mut Function, tables: &mut Tables, block: Block) {
        let is_hot = !is_cold(&function.body, block);
        let mut kept = Vec::<Inst>::new();
        // The retains that nothing has depended on yet, and the fields that this block has loaded.
        let (mut taken, mut loaded) = (Vec::<Var>::new(), Vec::<Var>::new());
        for (index, mut inst) in
            std::mem::take(&mut function.body.blocks[block].insts).into_iter().enumerate()
        {
            let at = Position { block, index };
            match inst.op {
                Op::Retain => taken.push(inst.args[0]),
                Op::Release if cancel(&mut taken, &mut kept, inst.args[0]) => continue,
                Op::Release => {
                    if let Some(record_type) = self
                        .record_type_at(inst.args[0], at)
                        .or(function.body.vars[inst.args[0]].record_type)
                        .filter(|&record_type| is_hot && tables[record_type].is_simple())
                    {
                        let mut slots = Vec::new();
                        let is_current =
                            |field: &Var| !self.is_written[inst.args[0]] || loaded.contains(field);
                        for field in Vec::from_iter(taken.iter().copied().filter(is_current)) {
                            if let Some((_, slot)) = self.fields[field].filter(|&(record, slot)| {
                                record == inst.args[0] && !slots.contains(&slot)
                            }) && cancel(&mut taken, &mut kept, field)
                            {
                                slots.push(slot);
                                inst.args.push(field);
                            }
                        }
                        inst.op = Op::DropRecord(record_type, slots.into());
                    }
                    taken.clear();
                }
                Op::Load(Part::Field(record_type, slot))
                | Op::Take(Part::Field(record_type, slot)) => {
                    self.note_record_type(inst.args[0], at, record_type);
                    let own = function.body.vars[inst.results[0]].record_type;
                    if let Some(leaf) = own.filter(|&own| tables[own].is_leaf()) {
                        tables.leaf_fields.insert(Part::Field(record_type, slot), leaf);
                    }
                    if let Some(holder) =
                        self.holders[inst.args[0]].filter(|_| tables[record_type].is_wrapper())
                    {
                        tables.leaf_fields.insert(holder, record_type);
                    }
                    self.holders[inst.results[0]] = Some(Part::Field(record_type, slot));
                    if let Op::Load(_) = inst.op {
                        self.fields[inst.results[0]] = Some((inst.args[0], slot));
                        loaded.push(inst.results[0]);
                    } else {
                        (taken, loaded) = (Vec::new(), Vec::new());
                    }
                }
                Op::New(record_type) => {
                    self.note_record_type(inst.results[0], at, record_type);
                    if tables[record_type].is_simple() {
                        delay_drop(&mut kept, record_type);
                    }
                }
                Op::Slice(storage) => {
                    if let Some(retain) = retain_of_dropped(function, &kept, &inst) {
                        inst.op = Op::Pop(storage);
                        inst.args.push(kept.remove(retain).args[0]);
                    }
                    (taken, loaded) = (Vec::new(), Vec::new());
                }
                Op::Store(_) => loaded.clear(),
                // An array is neither a record nor one of its own elements, so their counts do not
                // matter.
                Op::Unique if function.ty(inst.args[0]) == Ty::Array => {
                    let is_element = |var: Var| {
                        kept.iter().any(|load| {
                            matches!(load.op, Op::Load(_))
                                && load.results[0] == var
                                && load.args[0] == inst.args[0]
                        })
                    };
                    taken.retain(|&var| function.ty(var) == Ty::Record || is_element(var));
                }
                Op::Load(_) | Op::Len | Op::Stamp | Op::Guard(_) | Op::Charge(_) | Op::Int(_) => {}
                _ if inst.op.is_arithmetic() => {}
                _ => (taken, loaded) = (Vec::new(), Vec::new()),
            }
            kept.push(inst);
        }
        function.body.blocks[block].insts = kept;
    }

    fn note_record_type(&mut self, record: Var, at: Position, record_type: RecordTypeId) {
        if self.record_type_at(record, at).is_none() {
            self.record_types[record].push((at, record_type));
        }
    }

    fn record_type_at(&self, record: Var, at: Position) -> Option<RecordTypeId> {
        self.record_types[record]
            .iter()
            .rev()
            .take(8)
            .find(|&&(from, _)| self.cfg.precedes(from, at))
            .map(|&(_, record_type)| record_type)
    }
}

/// Removes the latest `Retain` of `var`, if it is among those `taken`.
fn cancel(taken: &mut Vec<Var>, kept: &mut Vec<Inst>, var: Var) -> bool {
    let Some(index) = taken.iter().rposition(|&other| other == var) else { return false };
    taken.remove(index);
    kept.remove(
        kept.iter()
            .rposition(|inst| inst.op == Op::Retain && inst.args[0] == var)
            .expect("it was taken in this block"),
    );
    true
}

/// The position of the `Retain` of an element that was just read from one end of an array, if `slice`
/// drops it.
fn retain_of_dropped(function: &Function, kept: &[Inst], slice: &Inst) -> Option<usize> {
    let (&Op::Slice(storage), &[array, from, to]) = (&slice.op, &slice.args[..]) else {
        return None;
    };
    let is_dropped = |index: Var| match function.bits(from) {
        Some(0) => index == to,
        Some(from) if from == storage.stride() as i64 => function.bits(index) == Some(0),
        _ => false,
    };
    // The array may be taken out of a record meanwhile.
    let may_pass = |inst: &&Inst| match inst.op {
        Op::Unique => true,
        Op::Store(_) => inst.args[0] != array && function.is_hole(inst.args[inst.args.len() - 1]),
        _ => ignores_counts(inst),
    };
    let is_it = |inst: &Inst| {
        inst.op == Op::Load(Part::Element) && inst.args[0] == array && is_dropped(inst.args[1])
    };
    let distance = kept.iter().rev().take(MAX_DISTANCE).take_while(may_pass).position(is_it)?;
    let load = kept.len() - 1 - distance;
    let element = Some(kept[load].results[0]).filter(|&it| function.ty(it) != Ty::Tagged)?;
    let mut users = (load..kept.len()).filter(|&at| {
        kept[at].args.contains(&element)
            && !matches!(kept[at].op, Op::Load(_) | Op::Len | Op::Stamp)
    });
    users.next().filter(|&first| kept[first].op == Op::Retain && users.next().is_none())
}

/// Whether it neither writes to an object nor depends on a count.
fn ignores_counts(inst: &Inst) -> bool {
    use Op::*;
    inst.op.is_arithmetic()
        || matches!(
            inst.op,
            Int(_) | Guard(_) | Charge(_) | Len | Stamp | Load(_) | Retain | New(_)
        )
}

/// Moves a recent drop of such a record to the end, if nothing since could tell.
fn delay_drop(kept: &mut [Inst], record_type: RecordTypeId) {
    let may_pass = |inst: &&Inst| ignores_counts(inst) && inst.op != Op::New(record_type);
    let later = kept.iter().rev().take(MAX_DISTANCE).take_while(may_pass).count();
    if let Some(index) = kept.len().checked_sub(later + 1)
        && matches!(kept[index].op, Op::DropRecord(dropped, _) if dropped == record_type)
    {
        kept[index..].rotate_left(1);
    }
}
