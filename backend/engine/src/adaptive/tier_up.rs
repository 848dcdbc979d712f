//! The tier-up decision: whether a function's heat pays for native code, and if not, at what heat
//! to ask again.

use ribo_jit::Effort;
use ribo_runtime::Evaluation;
use ribo_runtime::code::{Definition, FuncId};
use ribo_runtime::interpreter::Call;
use ribo_runtime::value::{Kind, Value};

use super::heat::Counters;
use super::price::Price;
use super::window::{Window, shapes_of};
use super::{Loop, Policy};

/// About what reading one value to check its shape costs.
const EXAMINE_TICKS: u64 = 2;
/// The store is asked for a whole program at once, unless its input has more parts than this.
const FREE_PARTS: u64 = 1 << 14;
/// The most heat beyond its price that a function gathers while it waits for a better call.
const MAX_DELAY: u64 = 1 << 20;

/// How many calls on small subtrees go by in the hope of a larger one.
const MAX_SKIPPED: u8 = 128;

/// One call of a function whose heat has reached its threshold.
pub struct TierUp<'a, 'c> {
    pub counters: &'a mut Counters,
    pub call: &'a Call<'c>,
    pub policy: &'a Policy,
    pub window: &'a Window,
    /// Whether an earlier run has left all the code that was needed so far.
    pub store_is_warm: bool,
}

impl TierUp<'_, '_> {
    /// How much may be done to get code for the call. It also sets the next threshold.
    #[cold]
    pub fn effort(mut self, evaluation: &mut Evaluation<'_>) -> Effort {
        if !self.policy.loops.has(Loop::Heat) {
            return Effort::Compile;
        }
        if self.is_inside_tree()
            && self.counters.skipped < MAX_SKIPPED
            && !has_depth(self.call.args)
        {
            self.counters.skipped += 1;
            return Effort::Find;
        }
        self.counters.skipped = 0;
        let (function, heat) = (self.call.function, self.counters.heat);
        let Ok(price) = self.counters.reachable.price(evaluation, function, heat, self.policy)
        else {
            self.counters.postpone();
            return Effort::Find;
        };
        if heat >= price.full || (heat >= price.reduced && self.stays_hot()) {
            return self.when_hot(price);
        }
        let probes = match self.counters.load_threshold {
            0 => is_program(evaluation, function) && parts(self.call.args) <= FREE_PARTS,
            due => heat >= due && self.probe_is_cheap(),
        };
        if heat >= self.counters.load_threshold {
            self.counters.load_threshold = self.policy.load_cost.max(4 * heat).max(1);
        }
        let next = if heat < price.reduced { price.reduced } else { heat + price.full / 8 };
        self.counters.threshold = next.min(price.full).min(self.counters.load_threshold);
        if probes { Effort::Load } else { Effort::Find }
    }

    /// Code is specialised to this call's shapes, so it pays to wait a little for a typical call,
    /// or for one with the shapes that an earlier run compiled for.
    fn when_hot(&mut self, price: Price) -> Effort {
        let heat = self.counters.heat;
        self.counters.threshold = heat + heat / 8;
        if heat >= price.full.saturating_add(price.full.saturating_mul(3).min(MAX_DELAY)) {
            Effort::Compile
        } else if self.is_inside_tree() {
            self.counters.awaits_outermost = true;
            if self.store_is_warm { Effort::Load } else { Effort::Find }
        } else if self.window.is_unusual(self.call.function, shapes_of(self.call.args)) {
            Effort::Find
        } else if self.store_is_warm && self.probe_is_cheap() {
            Effort::Load
        } else {
            Effort::Compile
        }
    }

    /// Whether loops 2 and 4 expect it to stay hot. They say nothing about new shapes for a
    /// function that already has code.
    fn stays_hot(&self) -> bool {
        !self.counters.is_loaded
            && (self.counters.is_expected
                || self.window.is_hot(self.call.function, self.counters.running_for()))
    }

    /// A recursion over a tree sees all of its shape only at the outermost call. The host's own
    /// call is that, though its function already counts as running.
    fn is_inside_tree(&self) -> bool {
        self.call.caller.is_some()
            && self.counters.is_running()
            && self.call.args.iter().any(|arg| arg.kind() == Kind::Entity)
    }

    /// The store's key holds the shapes of the arguments, which must be read for it.
    fn probe_is_cheap(&self) -> bool {
        8 * EXAMINE_TICKS * parts(self.call.args) <= self.counters.heat
    }
}

/// Whether the function is where a whole program starts.
pub fn is_program(evaluation: &Evaluation<'_>, function: FuncId) -> bool {
    let (code, definition) = (&evaluation.code, &evaluation.code.function(function).key.definition);
    matches!(definition, Definition::Entry { expression, .. } if code.is_root(*expression))
}

/// Whether an argument nests deeply enough to show that its type is recursive.
fn has_depth(args: &[Value]) -> bool {
    fn nests(value: &Value, levels: u32) -> bool {
        let has_more = |record: &ribo_runtime::value::Record| {
            levels == 0 || record.fields().take(4).any(|field| nests(&field, levels - 1))
        };
        value.as_record().is_some_and(has_more)
    }
    args.iter().any(|arg| nests(arg, 4))
}

/// A quick guess at how many values are read to find the shapes of `args`.
fn parts(args: &[Value]) -> u64 {
    let elements = |value: &Value| match value.as_array() {
        Some(array) if array.iter().next_back().is_some_and(|last| last.is_object()) => array.len(),
        _ => 0,
    };
    let nested = |arg: &Value| {
        let fields = arg.as_record().into_iter().flat_map(|record| record.fields());
        elements(arg) + fields.map(|field| elements(&field)).sum::<usize>()
    };
    args.iter().map(nested).sum::<usize>() as u64
}
