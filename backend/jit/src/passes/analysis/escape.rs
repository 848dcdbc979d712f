//! Escape analysis for the passes that unbox records across calls: where a record comes from, and
//! what a function does with it.

use foldhash::HashSet;
use ribo_runtime::ssa::{Cfg, Uses, Var};

use crate::mir::{Function, Inst, Op, Part, RecordTypeId};
use crate::passes::edit::Definitions;

/// A record is followed through at most so many block parameters.
const MAX_NAMES: usize = 64;

pub struct Escapes<'a> {
    pub function: &'a Function,
    pub cfg: Cfg,
    pub definitions: Definitions<'a>,
    uses: Uses,
}

/// What is done with a record, under its own name and those of the parameters that it is passed to.
#[derive(Default)]
pub struct Fate {
    pub is_read: bool,
    pub is_returned: bool,
    /// To a call.
    pub is_passed: bool,
    /// Whether anything else needs it whole.
    pub is_stored: bool,
    /// The fields that were found to be records of one type.
    field_types: Vec<(RecordTypeId, u32, RecordTypeId)>,
}

impl<'a> Escapes<'a> {
    pub fn new(function: &'a Function) -> Self {
        let cfg = Cfg::new(&function.body);
        let (definitions, uses) =
            (Definitions::new(&function.body, &cfg), function.body.uses(&cfg));
        Self { function, cfg, definitions, uses }
    }

    /// Adds to `fate` what happens to `record` here.
    pub fn follow(&self, record: Var, fate: &mut Fate) {
        let body = &self.function.body;
        let (mut names, mut pending) = (HashSet::from_iter([record]), vec![record]);
        while let Some(name) = pending.pop() {
            for &user in &self.uses[name] {
                let inst = body.inst(user);
                match inst.op {
                    Op::Load(Part::Field(record_type, slot)) => {
                        let own = body.vars[inst.results[0]].record_type;
                        fate.field_types.extend(own.map(|own| (record_type, slot, own)));
                        fate.is_read = true;
                    }
                    Op::Stamp | Op::Peek(..) => fate.is_read = true,
                    // The entry boxes its result once, however often the function has run.
                    Op::Box(_) if self.users(inst.results[0]).all(|user| user.op == Op::Return) => {
                    }
                    Op::Return => fate.is_returned = true,
                    Op::Call(_) | Op::TailCall(_) => fate.is_passed = true,
                    Op::Jump if names.len() <= MAX_NAMES => {
                        let params = &body.blocks[body.blocks[user.block].targets[0]].params;
                        let passed = inst.args.iter().zip(params).filter(|(arg, _)| **arg == name);
                        pending
                            .extend(passed.map(|(_, &param)| param).filter(|&it| names.insert(it)));
                    }
                    _ => fate.is_stored = true,
                }
            }
        }
    }

    pub fn fate(&self, record: Var) -> Fate {
        let mut fate = Fate::default();
        self.follow(record, &mut fate);
        fate
    }

    /// Whether the function may have made this record itself.
    pub fn may_be_fresh(&self, record: Var) -> bool {
        let body = &self.function.body;
        let (mut names, mut pending) = (HashSet::from_iter([record]), vec![record]);
        let mut defining_blocks = None;
        while let Some(name) = pending.pop().filter(|_| names.len() <= MAX_NAMES) {
            match self.definitions.get(name) {
                Some(Inst { op: Op::New(_), .. }) => return true,
                Some(_) => {}
                None => {
                    let blocks =
                        defining_blocks.get_or_insert_with(|| body.defining_blocks(&self.cfg));
                    let sources = body.incoming(&self.cfg, blocks[name], name);
                    pending.extend(sources.filter(|&source| names.insert(source)));
                }
            }
        }
        false
    }

    /// The instructions that use a variable.
    pub fn users(&self, var: Var) -> impl Iterator<Item = &'a Inst> {
        self.uses[var].iter().map(|&user| self.function.body.inst(user))
    }
}

impl Fate {
    /// Gives the variables for the fields of a record the types that are known for them.
    pub fn describe(&self, function: &mut Function, record_type: RecordTypeId, fields: &[Var]) {
        for &(_, slot, own) in self.field_types.iter().filter(|known| known.0 == record_type) {
            function.body.vars[fields[slot as usize]].record_type = Some(own);
        }
    }
}
