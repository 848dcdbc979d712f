//! Shape inference and specialisation, which are one pass: the resolved form is walked with shapes
//! for values, and the walk writes typed MIR as it goes.
//!
//! A function gets an *instance* for each list of argument shapes that it is called with. A
//! recursive call widens the instance that it came from instead. Whatever used a shape that then
//! grew is walked again, until nothing changes. Then [`flat_arrays`] chooses how arrays are stored.

mod arrays;
mod calls;
mod constants;
mod described;
mod flat_arrays;
mod flow;
mod library;
mod numbers;
mod records;
mod twins;
mod walker;

use std::collections::BTreeSet;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use foldhash::{HashMap, HashSet};
use ribo_runtime::code::FuncId;
use ribo_runtime::limits;
use ribo_runtime::ssa::Var;
use ribo_runtime::{Evaluation, Result};
use ribo_stack::recurse;

use crate::mir::{Function, FunctionId, Mode, RecordTypeId, Tables, Unit};
use crate::shape::{Shape, Shapes};
use crate::target::cannot_compile;

/// The MIR for entering `function` with arguments of these shapes.
pub fn specialise(
    evaluation: &mut Evaluation<'_>,
    shapes: &mut Shapes,
    mode: Mode,
    function: FuncId,
    args: &[Shape],
    is_caught: bool,
    traces_tail_calls: bool,
) -> Result<Unit> {
    let mut specialiser = Specialiser {
        pairs_charged: shapes.pairs_compared(),
        evaluation,
        shapes,
        mode,
        tables: Tables::default(),
        instances: PrimaryMap::new(),
        by_call: HashMap::default(),
        record_types: HashMap::default(),
        elements: SecondaryMap::new(),
        stale: BTreeSet::new(),
        seen: HashSet::default(),
        budget: BASE_BUDGET,
        variables: 0,
    };
    specialiser.tables.traces_tail_calls = traces_tail_calls;
    specialiser.create(Call { function, args: args.to_vec(), is_caught }, None)?;
    specialiser.merge_twins();
    let functions = specialiser.instances.into_iter().map(|(_, instance)| instance.mir).collect();
    let mut unit = Unit { functions, tables: specialiser.tables, mode };
    flat_arrays::run(&mut unit, specialiser.shapes, &specialiser.elements)?;
    Ok(unit)
}

/// How many instructions may be walked before all new instances are general ones.
const BASE_BUDGET: isize = 50_000;
/// How much more each instruction of the program itself allows.
const BUDGET_PER_INSTRUCTION: isize = 24;
/// Comparing so many pairs of shapes counts as walking an instruction.
const PAIRS_PER_INSTRUCTION: usize = 128;
/// How many instances of a function one chain of calls may hold before they are merged.
const MAX_NESTED_INSTANCES: usize = 4;
/// A parameter takes up to 16 bytes of stack, and on x86-64 a function that makes tail calls can
/// pop at most 65,535 as it returns. Cranelift panics past that. The same bound on every block
/// keeps short the passes that are quadratic in its parameters.
const MAX_PARAMETERS: usize = 4000;

struct Specialiser<'a, 'e> {
    evaluation: &'a mut Evaluation<'e>,
    shapes: &'a mut Shapes,
    mode: Mode,
    tables: Tables,
    /// The first is the entry, which only unpacks its arguments and calls.
    instances: PrimaryMap<FunctionId, Instance>,
    by_call: HashMap<Call, FunctionId>,
    record_types: HashMap<Shape, RecordTypeId>,
    elements: SecondaryMap<FunctionId, flat_arrays::Elements>,
    /// The instances to walk again.
    stale: BTreeSet<FunctionId>,
    seen: HashSet<FuncId>,
    budget: isize,
    /// The comparisons of shapes that the budget has paid for.
    pairs_charged: usize,
    /// Of all instances together.
    variables: usize,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Call {
    function: FuncId,
    args: Vec<Shape>,
    /// Whether a failure may be contained further out. The evaluation then goes on, so the code
    /// must release what it holds as it leaves.
    is_caught: bool,
}

struct Instance {
    /// Its arguments are the shapes of the parameters, which only grow.
    call: Call,
    creator: Option<FunctionId>,
    result: WideningShape,
    param_growths: u32,
    /// The shapes of the parameters of its loops.
    carried: SecondaryMap<Var, WideningShape>,
    /// Whether it may fail in a way that can be contained. Known only if it `is_caught`.
    may_fail: bool,
    /// Its size with all it calls, if it is straight-line arithmetic.
    cost: Option<usize>,
    callers: BTreeSet<FunctionId>,
    mir: Function,
}

#[derive(Clone, Copy)]
struct WideningShape {
    shape: Shape,
    growths: u32,
}

impl Default for WideningShape {
    fn default() -> Self {
        Self { shape: Shape::NEVER, growths: 0 }
    }
}

impl WideningShape {
    /// Whether it had to grow to include `shape`.
    fn grow(&mut self, shapes: &mut Shapes, shape: Shape) -> bool {
        let wider = shapes.widen(self.shape, shape, self.growths);
        let grew = std::mem::replace(&mut self.shape, wider) != wider;
        self.growths += u32::from(grew);
        grew
    }
}

impl Specialiser<'_, '_> {
    /// The instance that serves a call from `caller`, which is walked again if that changes.
    fn instance(&mut self, mut call: Call, caller: FunctionId) -> Result<FunctionId> {
        if self.budget < 0 {
            call.args.fill(Shape::ANY);
        }
        let id = match (self.recursion_target(&call, caller), self.by_call.get(&call)) {
            (Some(id), _) => self.widen_params(id, &call.args),
            (None, Some(&id)) => id,
            (None, None) => recurse(|| self.create(call, Some(caller)))?,
        };
        self.instances[id].callers.insert(caller);
        Ok(id)
    }

    /// The instance among `caller` and its creators that this call comes back to.
    ///
    /// A generic function that calls itself at another type is no such recursion.
    fn recursion_target(&self, call: &Call, caller: FunctionId) -> Option<FunctionId> {
        let start = self.seen.contains(&call.function).then_some(caller);
        let chain = std::iter::successors(start, |&id| self.instances[id].creator);
        let mut nested = Vec::new();
        for id in chain.filter(|&id| id != FunctionId::ENTRY) {
            let outer = &self.instances[id].call;
            if outer.function == call.function && outer.is_caught == call.is_caught {
                if outer
                    .args
                    .iter()
                    .zip(&call.args)
                    .all(|(&a, &b)| self.shapes.are_compatible(a, b))
                {
                    return Some(id);
                }
                nested.push(id);
            }
        }
        nested.first().copied().filter(|_| nested.len() >= MAX_NESTED_INSTANCES)
    }

    fn widen_params(&mut self, id: FunctionId, args: &[Shape]) -> FunctionId {
        let instance = &mut self.instances[id];
        let mut grew = false;
        // Parameters that feed one another grow in turn, so a long list is allowed more rounds.
        let growths = instance.param_growths.saturating_sub(args.len().min(16) as u32);
        for (param, &arg) in instance.call.args.iter_mut().zip(args) {
            let wider = self.shapes.widen(*param, arg, growths);
            grew |= std::mem::replace(param, wider) != wider;
        }
        if grew {
            instance.param_growths += 1;
            self.stale.insert(id);
            self.stale.extend(&instance.callers);
        }
        id
    }

    /// Makes an instance, and iterates it and those it creates to a fixed point. Older ones wait
    /// for their own.
    fn create(&mut self, call: Call, creator: Option<FunctionId>) -> Result<FunctionId> {
        let id = self.instances.push(Instance {
            call: call.clone(),
            creator,
            result: WideningShape::default(),
            param_growths: 0,
            carried: SecondaryMap::new(),
            may_fail: false,
            cost: None,
            callers: BTreeSet::new(),
            mir: Function::default(),
        });
        if creator.is_some() {
            self.by_call.insert(call, id);
        }
        self.stale.insert(id);
        while let Some(&next) = self.stale.last().filter(|next| next.index() >= id.index()) {
            self.stale.remove(&next);
            self.walk(next)?;
        }
        Ok(id)
    }

    fn walk(&mut self, id: FunctionId) -> Result<()> {
        let Instance { call: Call { function, .. }, result, may_fail, .. } = self.instances[id];
        let resolved = self.evaluation.code.body(self.evaluation.repository, function)?;
        if resolved.body.blocks.values().any(|block| block.params.len() > MAX_PARAMETERS) {
            return Err(cannot_compile(format!("a function takes over {MAX_PARAMETERS} values")));
        }
        let size = resolved.body.vars.len();
        if self.seen.insert(function) {
            self.budget += BUDGET_PER_INSTRUCTION * size as isize;
        }
        let pairs = self.shapes.pairs_compared();
        let cost = size
            + (pairs - std::mem::replace(&mut self.pairs_charged, pairs)) / PAIRS_PER_INSTRUCTION;
        self.budget -= cost as isize;
        limits::work(256 * cost)?;
        let mir = walker::walk(self, id, &resolved)?;
        self.variables += mir.body.vars.len();
        self.variables -= std::mem::replace(&mut self.instances[id].mir, mir).body.vars.len();
        limits::admit_code(self.variables * Function::BYTES_PER_VARIABLE)?;
        let instance = &self.instances[id];
        if instance.result.shape != result.shape || instance.may_fail != may_fail {
            self.stale.extend(&instance.callers);
        }
        Ok(())
    }
}
