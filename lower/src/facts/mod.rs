//! What is worked out about the tree before or while it is lowered, each thing once.

mod assigned;
mod growth;
mod risk;

use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use ribo_ir::Data;

pub(crate) use growth::{Growth, Scalars};
pub(crate) use risk::{Risk, overflow_check};

use crate::module::ItemId;
use crate::syntax::{Closure, Kind};
use crate::{Local, Module};

/// Nodes are keyed by address, which is stable while the module is borrowed.
pub(crate) struct Facts<'m> {
    pub module: &'m Module,
    pub constants: HashMap<ItemId, Folding>,
    assigned: HashMap<(*const Kind, Scalars), Rc<[Local]>>,
    closure_risks: HashMap<*const Closure, Risk>,
    constant_risks: HashMap<ItemId, Risk>,
}

/// Whether a constant is a literal.
pub(crate) enum Folding {
    InProgress,
    Done(Option<Arc<Data>>),
}

impl Facts<'_> {
    pub fn new(module: &Module) -> Facts<'_> {
        Facts {
            module,
            constants: HashMap::default(),
            assigned: HashMap::default(),
            closure_risks: HashMap::default(),
            constant_risks: HashMap::default(),
        }
    }
}
