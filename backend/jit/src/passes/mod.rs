//! The optimiser: the passes over the MIR, and their order. Cranelift then only selects
//! instructions and allocates registers.
//!
//! No pass changes what is computed, what fails, or where steps are charged.
//!
//! # Adding a pass
//!
//! 1. Write a module here with `pub fn run(&mut Function, &mut Tables) -> bool`, which tells whether
//!    it changed anything. [`analysis`] and [`edit`] have what passes share.
//! 2. Add its line to one of the three stages below. The MIR is verified after it in debug builds.
//! 3. In `tests/cases.rs`, give it a case in which it fires and one in which it must not.

mod analysis;
mod choices;
mod divisions;
mod edit;
mod manager;

mod bare_variants;
mod flatten_params;
mod flatten_results;
mod flatten_slices;
mod forward_slices;
mod hoist_loads;
mod hoist_unique;
mod if_convert;
mod inline;
mod keep_in_place;
mod licm;
mod lower_updates;
mod merge_concats;
mod merge_tails;
mod ownership;
mod predicate;
mod ranges;
mod redundant_loads;
mod reserve;
mod retain_release;
mod reuse;
mod rotate;
mod scalar_replacement;
mod simplify;
mod sink;
mod sink_loads;
mod split_live_ranges;
mod switches;
mod tail_calls;
mod thread_jumps;
mod unroll;
mod vectorise;
mod version_loops;

#[cfg(test)]
mod tests;

use cranelift_entity::SecondaryMap;
use ribo_runtime::{Result, limits};

use self::manager::{Observer, PassManager};
use crate::mir::{Function, FunctionId, Unit};

pub fn optimise(unit: &mut Unit, observer: Observer<'_>) -> Result<()> {
    let passes = &mut PassManager::new(unit, observer);
    functional_stage(passes)?;
    let functions = passes.unit.bottom_up();
    ownership_stage(passes, &functions)?;
    functions.iter().try_for_each(|&id| imperative_stage(passes, id))
}

/// Loads are pure and an update gives a new value, so these passes need no alias analysis.
fn functional_stage(passes: &mut PassManager<'_>) -> Result<()> {
    let (mut inliner, mut variables) = (inline::Inliner::new(passes.unit), 0);
    for id in passes.unit.bottom_up() {
        passes.finished(id, "specialise", true)?;
        inliner.inline_into(passes.unit, id);
        passes.finished(id, "inline", true)?;
        passes.run(id, "tail_calls", |function, _| tail_calls::make_loop(function, id))?;
        remove_temporaries(passes, id)?;
        variables += passes.unit.functions[id].body.vars.len();
        limits::admit_code(variables * Function::BYTES_PER_VARIABLE)?;
    }
    tail_calls::demote(passes.unit);
    flatten_calls(passes)?;
    let functions = passes.unit.bottom_up();
    let flattened = flatten_slices::run(passes.unit, &functions);
    for id in functions {
        passes.finished(id, "flatten_slices", flattened.contains(&id))?;
        if flattened.contains(&id) {
            passes.simplify(id)?;
        }
    }
    for id in passes.unit.bottom_up() {
        let is_unrolled = inline::unroll_recursion(passes.unit, id);
        passes.finished(id, "unroll_recursion", is_unrolled)?;
        if is_unrolled {
            remove_temporaries(passes, id)?;
        }
        unroll_loops(passes, id)?;
        passes.run_and_simplify(id, "forward_slices", forward_slices::run)?;
        passes.run_and_simplify(id, "merge_concats", merge_concats::run)?;
        passes.run_and_simplify(id, "sink", sink::run)?;
        passes.run_and_simplify(id, "thread_jumps", thread_jumps::run)?;
        passes.run_and_simplify(id, "merge_tails", merge_tails::run)?;
        passes.run(id, "sink_loads", sink_loads::run)?;
        passes.run_and_simplify(id, "reserve", reserve::run)?;
        passes.run_and_simplify(id, "ranges", ranges::run)?;
    }
    Ok(())
}

/// Makes reference counts explicit, and turns copies into stores.
fn ownership_stage(passes: &mut PassManager<'_>, functions: &[FunctionId]) -> Result<()> {
    for &id in functions {
        passes.run(id, "reuse", reuse::run)?;
        passes.run(id, "hoist_loads", hoist_loads::run)?;
    }
    ownership::run(passes.unit, functions)?;
    for &id in functions {
        passes.finished(id, "ownership", true)?;
        passes.run(id, "hoist_unique", hoist_unique::run)?;
        passes.run_and_simplify(id, "lower_updates", lower_updates::run)?;
    }
    Ok(())
}

/// The order of loads, stores and changes of counts now matters.
fn imperative_stage(passes: &mut PassManager<'_>, id: FunctionId) -> Result<()> {
    passes.run_and_simplify(id, "redundant_loads", redundant_loads::run)?;
    passes.run(id, "retain_release", retain_release::run)?;
    if passes.run(id, "keep_in_place", keep_in_place::run)? {
        passes.run_and_simplify(id, "redundant_loads", redundant_loads::run)?;
    }
    passes.run_and_simplify(id, "version_loops", version_loops::run)?;
    while passes.run_and_simplify(id, "if_convert", if_convert::run)? {}
    passes.run_and_simplify(id, "switches", switches::run)?;
    passes.run_and_simplify(id, "predicate", predicate::run)?;
    passes.run_and_simplify(id, "licm", licm::run)?;
    if passes.run_and_simplify(id, "vectorise", vectorise::run)? {
        passes.run_and_simplify(id, "licm", licm::run)?;
    }
    passes.run_and_simplify(id, "rotate", rotate::run)?;
    passes.run(id, "bare_variants", bare_variants::run)?;
    passes.run(id, "split_live_ranges", split_live_ranges::run).map(drop)
}

/// Removes the records and the tests that only carry values from one block to another.
fn remove_temporaries(passes: &mut PassManager<'_>, id: FunctionId) -> Result<()> {
    /// Each of the two passes opens chances for the other.
    const MAX_ROUNDS: usize = 6;
    passes.simplify(id)?;
    for _ in 0..MAX_ROUNDS {
        let replaced =
            passes.run_and_simplify(id, "scalar_replacement", scalar_replacement::run)?;
        let threaded = passes.run_and_simplify(id, "thread_jumps", thread_jumps::run)?;
        if !replaced && !threaded {
            break;
        }
    }
    Ok(())
}

/// Unrolls loops from the inside out, as many levels as a neighbourhood in space has.
fn unroll_loops(passes: &mut PassManager<'_>, id: FunctionId) -> Result<()> {
    for _ in 0..3 {
        if !passes
            .run(id, "unroll", |function, _| unroll::run(function, id == FunctionId::ENTRY))?
        {
            break;
        }
        remove_temporaries(passes, id)?;
    }
    Ok(())
}

/// Flattens results and parameters, in rounds, since each change opens chances for others.
///
/// Flattening edits every caller. A function is cleaned up once for all its callees rather than after
/// each, which would take time quadratic in its size.
fn flatten_calls(passes: &mut PassManager<'_>) -> Result<()> {
    type Pass = fn(&mut Unit, FunctionId, &[FunctionId]) -> bool;
    const PASSES: [(&str, Pass); 2] =
        [("flatten_results", flatten_results::run), ("flatten_params", flatten_params::run)];
    const MAX_ROUNDS: usize = 5;
    /// A caller is read once for each function that it calls, so it may have only so many variables.
    const LARGEST_CALLER: usize = 8000;
    let (callers, order) = (passes.unit.callers(), passes.unit.bottom_up());
    // The last round in which each function changed, counting from one.
    let mut changed_in = SecondaryMap::<FunctionId, usize>::new();
    for round in 0..MAX_ROUNDS {
        for (name, pass) in PASSES {
            let mut is_edited = SecondaryMap::<FunctionId, bool>::new();
            for &id in order.iter().filter(|&&id| id != FunctionId::ENTRY) {
                let involved = || [id].into_iter().chain(callers[id].iter().copied());
                let is_small =
                    |id: FunctionId| passes.unit.functions[id].body.vars.len() <= LARGEST_CALLER;
                if involved().any(|id| changed_in[id] >= round)
                    && involved().all(is_small)
                    && pass(passes.unit, id, &callers[id])
                {
                    involved().for_each(|id| (is_edited[id], changed_in[id]) = (true, round + 1));
                }
            }
            for &id in order.iter().filter(|&&id| is_edited[id] || round == 0) {
                passes.finished(id, name, is_edited[id])?;
                if is_edited[id] {
                    remove_temporaries(passes, id)?;
                }
            }
        }
    }
    Ok(())
}
