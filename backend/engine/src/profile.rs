//! Records where a run spends its steps, and on which tier.
//!
//! Native code holds all that it calls, so it cannot tell its functions apart. An exact profile
//! therefore lets the tiers take their real decisions, and then interprets the calls that they
//! would have run natively. Every tier counts the same steps, so nothing else differs.

use std::sync::{Arc, Mutex, MutexGuard};

use cranelift_entity::SecondaryMap;
use foldhash::{HashMap, HashSet};
use ribo_runtime::code::{Code, Definition, FuncId};
use ribo_runtime::interpreter::{Call, Tiering};
use ribo_runtime::value::Value;
use ribo_runtime::{Evaluation, Result, Site};

/// Past these, the steps of further calls count for the node that makes them.
const MAX_NODES: usize = 1 << 17;
const MAX_DEPTH: usize = 96;

/// Collects a [`Profile`] from the runners that are given a clone of it.
#[derive(Clone)]
pub struct Profiler {
    runs_native_code: bool,
    profile: Arc<Mutex<Profile>>,
}

#[derive(Clone, Default)]
pub struct Profile {
    pub functions: Vec<FunctionProfile>,
    /// The tree of calls, in which a recursion goes back to its first node. Parents come first.
    pub nodes: Vec<CallNode>,
    pub changes: Vec<Change>,
    /// The functions that were interpreted in the latest call from the host.
    pub(crate) called: HashSet<FuncId>,
    by_origin: HashMap<Site, usize>,
    /// The node that a call of a function leads to from a node.
    edges: HashMap<(Option<usize>, usize), usize>,
}

#[derive(Clone, Default)]
pub struct FunctionProfile {
    /// Where its body stands.
    pub origin: Site,
    /// A turn of a loop is a call.
    pub calls: u64,
    pub steps: Steps,
    /// The most that it had at a change of its tier, or at the end of a call from the host.
    pub heat: u64,
}

#[derive(Clone, Copy)]
pub struct CallNode {
    pub parent: Option<usize>,
    pub function: usize,
    pub steps: Steps,
}

/// A function's own steps, without those of its calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Steps {
    pub interpreted: u64,
    pub native: u64,
}

/// A change of tier, for a function that had `heat` at that tick of the logical clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Change<Function = usize> {
    pub tick: u64,
    pub function: Function,
    pub heat: u64,
    pub decision: Decision,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Compiled,
    /// From the store.
    Loaded,
    Evicted,
}

impl Profiler {
    /// Counts every call of every function, at the speed of the interpreter.
    pub fn exact() -> Self {
        Self { runs_native_code: false, profile: Arc::default() }
    }

    /// Runs native code, whose steps all count for the function at which it was entered. It counts
    /// steps only under a budget.
    pub fn fast() -> Self {
        Self { runs_native_code: true, ..Self::exact() }
    }

    pub fn profile(&self) -> MutexGuard<'_, Profile> {
        crate::lock(&self.profile)
    }
}

impl Steps {
    pub fn total(self) -> u64 {
        self.interpreted + self.native
    }
}

impl std::ops::AddAssign for Steps {
    fn add_assign(&mut self, other: Self) {
        self.interpreted += other.interpreted;
        self.native += other.native;
    }
}

impl Profile {
    /// Returns the function's index.
    #[cfg(feature = "jit")]
    pub(crate) fn note_heat(&mut self, code: &Code, function: FuncId, heat: u64) -> usize {
        let index = self.index(code, function);
        self.functions[index].heat = self.functions[index].heat.max(heat);
        index
    }

    fn index(&mut self, code: &Code, function: FuncId) -> usize {
        let origin = &code.function(function).key.origin;
        *self.by_origin.entry(origin.clone()).or_insert_with(|| {
            self.functions.push(FunctionProfile { origin: origin.clone(), ..Default::default() });
            self.functions.len() - 1
        })
    }

    fn node(&mut self, parent: Option<usize>, function: usize) -> usize {
        if let Some(&node) = self.edges.get(&(parent, function)) {
            return node;
        }
        let callers = || std::iter::successors(parent, |&node| self.nodes[node].parent);
        let is_full = self.edges.len() >= MAX_NODES;
        let same = callers().find(|&node| self.nodes[node].function == function);
        let node = same.or(parent.filter(|_| is_full || callers().count() >= MAX_DEPTH));
        let node = node.unwrap_or_else(|| {
            self.nodes.push(CallNode { parent, function, steps: Steps::default() });
            self.nodes.len() - 1
        });
        if !is_full || parent.is_none() {
            self.edges.insert((parent, function), node);
        }
        node
    }
}

/// A choice of tier that can be made without being carried out.
pub(crate) trait DryRun: Tiering {
    /// Decides as [`Tiering::intercept`] does. If it says yes, the call's steps are passed over.
    fn would_be_native(&mut self, evaluation: &mut Evaluation<'_>, call: Call<'_>) -> Result<bool>;
}

impl DryRun for () {
    fn would_be_native(&mut self, _: &mut Evaluation<'_>, _: Call<'_>) -> Result<bool> {
        Ok(false)
    }
}

/// A runner's link to a profiler.
pub(crate) struct Recorder {
    pub(crate) profiler: Profiler,
    /// Each function's index in the profile, and whether its calls count.
    indices: SecondaryMap<FuncId, Option<(usize, bool)>>,
}

/// Watches one call from the host.
pub(crate) struct Recording<'a, T> {
    tiering: &'a mut T,
    profile: MutexGuard<'a, Profile>,
    indices: &'a mut SecondaryMap<FuncId, Option<(usize, bool)>>,
    runs_native_code: bool,
    frames: Vec<Frame>,
    /// The frame that a tail call is about to replace.
    replaced: Option<Frame>,
    /// The steps up to here are counted.
    counted: u64,
}

#[derive(Clone, Copy)]
struct Frame {
    node: usize,
    function: usize,
    is_native: bool,
}

impl Recorder {
    pub(crate) fn new(profiler: Profiler) -> Self {
        Self { profiler, indices: SecondaryMap::new() }
    }

    #[cfg(feature = "jit")]
    pub(crate) fn checkpoint(&self) -> Profile {
        self.profiler.profile().clone()
    }

    /// Forgets the counts of a run that is to start again. The heat that it earned stays.
    #[cfg(feature = "jit")]
    pub(crate) fn roll_back(&mut self, checkpoint: Profile) {
        let mut profile = self.profiler.profile();
        *profile = Profile { called: std::mem::take(&mut profile.called), ..checkpoint };
        self.indices.clear();
    }

    pub(crate) fn watch<'a, T>(&'a mut self, tiering: &'a mut T, steps: u64) -> Recording<'a, T> {
        Recording {
            tiering,
            profile: self.profiler.profile(),
            indices: &mut self.indices,
            runs_native_code: self.profiler.runs_native_code,
            frames: Vec::new(),
            replaced: None,
            counted: steps,
        }
    }
}

impl<T: DryRun> Recording<'_, T> {
    /// Gives `frame` the steps that are not counted yet.
    fn count(&mut self, frame: Frame, steps: u64) {
        let taken = steps - std::mem::replace(&mut self.counted, steps);
        let native = if frame.is_native { taken } else { 0 };
        if !self.runs_native_code {
            self.tiering.pass_over(native);
        }
        let steps = Steps { interpreted: taken - native, native };
        self.profile.nodes[frame.node].steps += steps;
        self.profile.functions[frame.function].steps += steps;
    }

    fn is_in_native_code(&self) -> bool {
        self.frames.last().is_some_and(|frame| frame.is_native)
    }
}

impl<T: DryRun> Tiering for Recording<'_, T> {
    fn intercept(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        call: Call<'_>,
    ) -> Option<Result<Value>> {
        let called = call.function;
        let caller = self.replaced.take().or(self.frames.last().copied());
        caller.inspect(|&caller| self.count(caller, evaluation.meter.steps()));
        let (function, is_call) = *self.indices[called].get_or_insert_with(|| {
            let is_call = !matches!(
                evaluation.code.function(called).key.definition,
                Definition::Loop { .. } | Definition::Entry { arguments: Some(_), .. }
            );
            (self.profile.index(evaluation.code, called), is_call)
        });
        self.profile.functions[function].calls += u64::from(is_call);
        let node = self.profile.node(caller.map(|caller| caller.node), function);
        let mut frame = Frame { node, function, is_native: true };
        if !self.runs_native_code {
            frame.is_native = caller.is_some_and(|caller| caller.is_native)
                || match self.tiering.would_be_native(evaluation, call) {
                    Ok(is_native) => is_native,
                    Err(fault) => return Some(Err(fault)),
                };
        } else if let Some(outcome) = self.tiering.intercept(evaluation, call) {
            self.count(frame, evaluation.meter.steps());
            return Some(outcome);
        } else {
            frame.is_native = false;
        }
        if !frame.is_native && self.tiering.may_intercept() {
            self.profile.called.insert(called);
        }
        self.frames.push(frame);
        None
    }

    fn leave(&mut self, function: FuncId, steps: u64, by_tail_call: bool) {
        let frame = self.frames.pop().expect("each call that ends was begun");
        self.count(frame, steps);
        self.replaced = by_tail_call.then_some(frame);
        if !frame.is_native {
            self.tiering.leave(function, steps, by_tail_call);
        }
    }

    fn pass_over(&mut self, steps: u64) {
        if !self.is_in_native_code() {
            self.tiering.pass_over(steps);
        }
    }

    fn may_intercept(&self) -> bool {
        self.tiering.may_intercept()
    }

    fn wants_stack(&mut self) -> bool {
        self.tiering.wants_stack()
    }
}
