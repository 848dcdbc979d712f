//! The pass manager: what happens around every pass.

use ribo_runtime::{Result, limits};

use super::simplify;
use crate::mir::{Function, FunctionId, Tables, Unit};

/// Is shown each function after each pass, with the pass's name.
pub type Observer<'a> = &'a mut dyn FnMut(&Unit, FunctionId, &str);

/// About the nanoseconds that a pass takes for each variable, to report against the time limit.
const WORK_PER_VARIABLE: usize = 128;

pub struct PassManager<'a> {
    pub unit: &'a mut Unit,
    observer: Observer<'a>,
}

impl<'a> PassManager<'a> {
    pub fn new(unit: &'a mut Unit, observer: Observer<'a>) -> Self {
        Self { unit, observer }
    }

    /// Runs a pass on one function, and tells whether it changed anything.
    pub fn run(
        &mut self,
        id: FunctionId,
        name: &str,
        pass: impl FnOnce(&mut Function, &mut Tables) -> bool,
    ) -> Result<bool> {
        let changed = pass(&mut self.unit.functions[id], &mut self.unit.tables);
        self.finished(id, name, changed).map(|()| changed)
    }

    /// As [`PassManager::run`], followed by `simplify` if the pass changed anything.
    pub fn run_and_simplify(
        &mut self,
        id: FunctionId,
        name: &str,
        pass: fn(&mut Function, &mut Tables) -> bool,
    ) -> Result<bool> {
        let changed = self.run(id, name, pass)?;
        if changed {
            self.simplify(id)?;
        }
        Ok(changed)
    }

    pub fn simplify(&mut self, id: FunctionId) -> Result<()> {
        simplify::run(&mut self.unit.functions[id], &self.unit.tables);
        self.finished(id, "simplify", true)
    }

    /// Ends a pass over a function. One that needs the whole unit is run by hand, and then calls
    /// this.
    pub fn finished(&mut self, id: FunctionId, pass: &str, changed: bool) -> Result<()> {
        if cfg!(debug_assertions)
            && changed
            && let Err(fault) = self.unit.verify(id)
        {
            panic!(
                "after {pass}: {fault}\n{}",
                self.unit.functions[id].show(id, &self.unit.tables)
            );
        }
        (self.observer)(self.unit, id, pass);
        limits::work(WORK_PER_VARIABLE * self.unit.functions[id].body.vars.len())
    }
}
