//! The optimiser. Cranelift selects instructions and allocates registers; the rest is here.
//!
//! No pass changes what is computed, what fails, or where steps are charged.

mod counters;
mod counts;
mod divisions;
mod edit;
mod flatten_results;
mod hoist;
mod if_convert;
mod in_place;
mod induction;
mod inline;
mod loads;
mod loop_copies;
mod ownership;
mod ranges;
mod rewrite;
mod rotate;
mod simplify;
mod sink;
mod split_records;
mod stores;
mod switches;
mod tail_calls;
mod thread_jumps;
mod vectorise;
mod version_loops;

#[cfg(test)]
mod tests;

use cranelift_entity::SecondaryMap;
use ribo_runtime::Result;
use ribo_runtime::limits;

use crate::mir::{Function, FunctionId, Tables, Unit};

/// Is told of each function after each pass, with the pass's name.
pub type Observer<'a> = &'a mut dyn FnMut(&Unit, FunctionId, &str);

pub fn optimise(unit: &mut Unit, observer: Observer<'_>) -> Result<()> {
    let mut pipeline = Pipeline { unit, observer };
    let (mut inliner, mut variables) = (inline::Inliner::new(pipeline.unit), 0);
    for id in pipeline.unit.bottom_up() {
        pipeline.check(id, "specialise")?;
        inliner.inline_into(pipeline.unit, id);
        pipeline.check(id, "inline")?;
        pipeline.run(id, "tail_calls", |function, _| tail_calls::make_loop(function, id))?;
        pipeline.reduce(id)?;
        variables += pipeline.unit.functions[id].body.vars.len();
        limits::admit_code(variables * Function::BYTES_PER_VARIABLE)?;
    }
    tail_calls::demote(pipeline.unit);
    pipeline.cheapen_calls()?;

    let functions = pipeline.unit.bottom_up();
    for &id in &functions {
        pipeline.tidy(id, "sink", sink::run)?;
        pipeline.tidy(id, "thread_jumps", thread_jumps::run)?;
        pipeline.tidy(id, "ranges", ranges::run)?;
        pipeline.run(id, "in_place", in_place::run)?;
    }
    ownership::run(pipeline.unit, &functions)?;
    for &id in &functions {
        pipeline.check(id, "ownership")?;
        pipeline.tidy(id, "stores", stores::run)?;
        pipeline.tidy(id, "loads", loads::run)?;
        pipeline.tidy(id, "counts", counts::run)?;
        pipeline.tidy(id, "version_loops", version_loops::run)?;
        while pipeline.tidy(id, "if_convert", if_convert::run)? {}
        pipeline.tidy(id, "switches", switches::run)?;
        pipeline.tidy(id, "hoist", hoist::run)?;
        if pipeline.tidy(id, "vectorise", vectorise::run)? {
            pipeline.tidy(id, "hoist", hoist::run)?;
        }
        pipeline.tidy(id, "rotate", rotate::run)?;
        pipeline.run(id, "loop_copies", loop_copies::run)?;
    }
    Ok(())
}

/// Splitting records and threading jumps each open chances for the other, this many times.
const REDUCTION_ROUNDS: usize = 6;

struct Pipeline<'a> {
    unit: &'a mut Unit,
    observer: Observer<'a>,
}

impl Pipeline<'_> {
    /// Removes the records and the tests that only carry values from one place to another.
    fn reduce(&mut self, id: FunctionId) -> Result<()> {
        self.run(id, "simplify", simplify::run)?;
        for _ in 0..REDUCTION_ROUNDS {
            if !(self.tidy(id, "split_records", split_records::run)?
                | self.tidy(id, "thread_jumps", thread_jumps::run)?)
            {
                break;
            }
        }
        Ok(())
    }

    /// Flattens results and unrolls recursions, callees first.
    ///
    /// Flattening edits every caller. A caller is reduced once for all its callees rather than after
    /// each, which would take the square of its size.
    fn cheapen_calls(&mut self) -> Result<()> {
        let (callers, order) = (self.unit.callers(), self.unit.bottom_up());
        let mut is_edited = SecondaryMap::<FunctionId, bool>::new();
        for &id in &order {
            self.reduce_if_edited(id, &mut is_edited)?;
            for edited in flatten_results::run(self.unit, id, &callers[id]) {
                is_edited[edited] = true;
            }
            self.reduce_if_edited(id, &mut is_edited)?;
            if inline::unroll_recursion(self.unit, id) {
                self.check(id, "unroll_recursion")?;
                self.reduce(id)?;
            }
        }
        // In a cycle, a caller may have had its turn before its callee.
        order.into_iter().try_for_each(|id| self.reduce_if_edited(id, &mut is_edited))
    }

    fn reduce_if_edited(
        &mut self,
        id: FunctionId,
        is_edited: &mut SecondaryMap<FunctionId, bool>,
    ) -> Result<()> {
        if std::mem::take(&mut is_edited[id]) {
            self.check(id, "flatten_results")?;
            self.reduce(id)?;
        }
        Ok(())
    }

    /// Runs a pass, and `simplify` if it changed anything.
    fn tidy(
        &mut self,
        id: FunctionId,
        name: &str,
        pass: fn(&mut Function, &mut Tables) -> bool,
    ) -> Result<bool> {
        let changed = self.run(id, name, pass)?;
        if changed {
            self.run(id, "simplify", simplify::run)?;
        }
        Ok(changed)
    }

    fn run(
        &mut self,
        id: FunctionId,
        name: &str,
        pass: impl FnOnce(&mut Function, &mut Tables) -> bool,
    ) -> Result<bool> {
        let changed = pass(&mut self.unit.functions[id], &mut self.unit.tables);
        if changed {
            self.check(id, name)?;
        }
        Ok(changed)
    }

    fn check(&mut self, id: FunctionId, pass: &str) -> Result<()> {
        if cfg!(debug_assertions)
            && let Err(fault) = self.unit.verify(id)
        {
            panic!("after {pass}: {fault}\n{}", self.unit.show(id));
        }
        (self.observer)(self.unit, id, pass);
        limits::work(128 * self.unit.functions[id].body.vars.len())
    }
}
