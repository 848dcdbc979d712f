//! Analyses of the tree, whose results are computed on demand and kept.

mod assigned;
mod effects;
mod growth;

use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use ribo_ir::Data;

pub(crate) use effects::{Effect, overflow_check};
pub(crate) use growth::{Growth, Scalars};

use crate::ids::ItemId;
use crate::syntax::{Closure, Kind};
use crate::{Local, Module};

/// Nodes are keyed by address, which is stable while the module is borrowed.
pub(crate) struct Analyses<'m> {
    pub module: &'m Module,
    pub constants: HashMap<ItemId, ConstantState>,
    assigned: HashMap<(*const Kind, Scalars), Rc<[Local]>>,
    closure_effects: HashMap<*const Closure, Effect>,
    constant_effects: HashMap<ItemId, Effect>,
}

/// Whether a constant is a literal.
pub(crate) enum ConstantState {
    InProgress,
    Done(Option<Arc<Data>>),
}

impl Analyses<'_> {
    pub fn new(module: &Module) -> Analyses<'_> {
        Analyses {
            module,
            constants: HashMap::default(),
            assigned: HashMap::default(),
            closure_effects: HashMap::default(),
            constant_effects: HashMap::default(),
        }
    }
}
