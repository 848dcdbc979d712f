//! Cheaper changes of reference counts.
//!
//! A count that is taken and given back with nothing in between that could tell, as in a swap of two
//! elements, is left out. A record whose form is known is taken apart inline when it dies, and the
//! counts that were just taken of its fields are then simply the ones that it held.

use cranelift_entity::SecondaryMap;
use ribo_runtime::ssa::{Block, Cfg, Position, Var};
use ribo_runtime::value::object::{MAX_SMALL, record_size};
use smallvec::SmallVec;

use crate::mir::{FormId, Function, Inst, Op, Part, Tables, Ty, is_cold};

/// A record with more references than this is freed by the runtime.
const MAX_REFERENCES: usize = 4;

pub fn run(function: &mut Function, tables: &mut Tables) -> bool {
    if !function.insts().any(|inst| inst.op == Op::Release) {
        return false;
    }
    let cfg = Cfg::new(&function.body);
    let mut counter =
        Counter { forms: SecondaryMap::new(), fields: SecondaryMap::new(), cfg: &cfg };
    for &block in cfg.order() {
        counter.visit(function, tables, block);
    }
    true
}

struct Counter<'a> {
    /// The form that a record has shown itself to have, from each position on.
    forms: SecondaryMap<Var, SmallVec<[(Position, FormId); 1]>>,
    /// The record and the slot that each field was loaded from, until a store may have changed it.
    fields: SecondaryMap<Var, Option<(Var, u32)>>,
    cfg: &'a Cfg,
}

impl Counter<'_> {
    fn visit(&mut self, function: &mut Function, tables: &Tables, block: Block) {
        let is_hot = !is_cold(&function.body, block);
        let mut kept = Vec::<Inst>::new();
        // The counts that were taken and that nothing has relied on yet, and the fields loaded here.
        let (mut taken, mut loaded) = (Vec::<Var>::new(), Vec::<Var>::new());
        for (index, mut inst) in
            std::mem::take(&mut function.body.blocks[block].insts).into_iter().enumerate()
        {
            let at = Position { block, index };
            match inst.op {
                Op::Retain => taken.push(inst.args[0]),
                Op::Release if cancel(&mut taken, &mut kept, inst.args[0]) => continue,
                Op::Release => {
                    if let Some(form) = self
                        .form_at(inst.args[0], at)
                        .filter(|&form| is_hot && is_simple(tables, form))
                    {
                        let mut slots = Vec::new();
                        for &field in &loaded {
                            if let Some((_, slot)) = self.fields[field].filter(|&(record, slot)| {
                                record == inst.args[0] && !slots.contains(&slot)
                            }) && cancel(&mut taken, &mut kept, field)
                            {
                                slots.push(slot);
                                inst.args.push(field);
                            }
                        }
                        inst.op = Op::Dismantle(form, slots.into());
                    }
                    taken.clear();
                }
                Op::Load(Part::Field(form, slot)) | Op::Take(Part::Field(form, slot)) => {
                    self.note_form(inst.args[0], at, form);
                    if let Op::Load(_) = inst.op {
                        self.fields[inst.results[0]] = Some((inst.args[0], slot));
                        loaded.push(inst.results[0]);
                    } else {
                        (taken, loaded) = (Vec::new(), Vec::new());
                    }
                }
                Op::New(form) => self.note_form(inst.results[0], at, form),
                Op::Store(_) => loaded.clear(),
                // An array is neither a record nor one of its own elements, so their counts do not matter.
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

    fn note_form(&mut self, record: Var, at: Position, form: FormId) {
        if self.form_at(record, at).is_none() {
            self.forms[record].push((at, form));
        }
    }

    fn form_at(&self, record: Var, at: Position) -> Option<FormId> {
        self.forms[record]
            .iter()
            .rev()
            .take(8)
            .find(|&&(from, _)| self.cfg.precedes(from, at))
            .map(|&(_, form)| form)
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

fn is_simple(tables: &Tables, form: FormId) -> bool {
    let kinds = &tables[form].kinds;
    let references =
        kinds.iter().try_fold(0, |count, &kind| Some(count + usize::from(kind?.is_counted())));
    references.is_some_and(|count| count <= MAX_REFERENCES) && record_size(kinds.len()) <= MAX_SMALL
}
