//! Starting a program again, compiled whole.
//!
//! A running function stays in the interpreter, so a `main` with several stages would be compiled
//! piece by piece: each callee several times, and each piece after a walk over its data. But while a run
//! has only printed, it can be dropped and repeated unseen. So while that is possible no piece is
//! compiled, and once the run has lasted long enough for the whole program, it starts again.

use ribo_jit::Effort;
use ribo_runtime::value::Value;
use ribo_runtime::{Evaluation, Fault, Meter, Result};

use super::Adaptive;
use crate::adaptive::tier_up::is_program;

/// The code of the failure that unwinds a run. No program or host sees it.
const RESTART: &str = "restart";
/// A longer text is not kept for a restart, since updating it would then copy it.
const LONGEST_KEPT: usize = 4096;

/// A small program starts again however little of it has run. The largest that may start again at all is
/// so many times as large.
const LARGEST_TO_SMALL: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Restart {
    Impossible,
    Possible,
    Requested,
    /// The root's call is to be compiled.
    Begun,
}

/// What a run starts from.
pub struct Start {
    args: Vec<Value>,
    meter: Meter,
    printed: u64,
}

impl Adaptive<'_> {
    /// Keeps what a restart needs, if the root's call can have one.
    #[inline]
    pub fn allow_restart(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        args: &[Value],
    ) -> Option<Start> {
        let is_light = |arg: &Value| {
            !arg.is_object() || arg.as_text().is_some_and(|it| it.len() <= LONGEST_KEPT)
        };
        let is_possible = self.jit.queue.is_none()
            && self.jit.loaded_bytes() == 0
            && args.iter().all(is_light)
            && is_program(evaluation, self.root)
            && evaluation.host.memory().is_none();
        is_possible.then(|| {
            self.restart = Restart::Possible;
            Start {
                args: args.to_vec(),
                meter: evaluation.meter.clone(),
                printed: evaluation.lines.printed,
            }
        })
    }

    /// If the call has ended with `outcome` in order to start again, winds the meter back and gives
    /// the arguments.
    pub fn restart(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        Start { args, meter, printed }: Start,
        outcome: &Result<Value>,
    ) -> Option<Vec<Value>> {
        let fault = outcome.as_ref().err().filter(|_| self.restart == Restart::Requested)?;
        // The time may have run out meanwhile.
        (fault.code() == RESTART).then(|| {
            // The clock goes on.
            self.tick(evaluation.meter.steps() - meter.steps());
            (evaluation.meter, evaluation.lines.printed) = (meter, printed);
            (self.restart, self.state.counters[self.root].threshold) = (Restart::Begun, 0);
            self.replaced = None;
            args
        })
    }

    /// The effort to spend on a call, where `effort` would be spent without restarts.
    #[inline]
    pub(super) fn with_restart(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        effort: Effort,
        is_root: bool,
        now: u64,
    ) -> Effort {
        match (self.restart, effort) {
            (Restart::Begun, _) => {
                self.restart = Restart::Impossible;
                Effort::Compile
            }
            (Restart::Possible, Effort::Compile | Effort::CompileForOsr) if !is_root => {
                if self.defers_to_whole(evaluation, now) { Effort::Find } else { effort }
            }
            _ => effort,
        }
    }

    /// Whether a function that is due to be compiled is left to the whole program's code.
    #[cold]
    fn defers_to_whole(&mut self, evaluation: &mut Evaluation<'_>, now: u64) -> bool {
        let (policy, root) = (&self.state.policy, &mut self.state.counters[self.root]);
        let is_possible = !evaluation.has_looked_outside
            && self.jit.loaded_bytes() == 0
            && evaluation.code.known_nodes() <= policy.restart_nodes;
        let price =
            is_possible.then(|| root.reachable.price(evaluation, self.root, u64::MAX, policy));
        root.update(now, self.state.heartbeat.decayed);
        let is_small = evaluation.code.known_nodes() <= policy.restart_nodes / LARGEST_TO_SMALL;
        let (heat, reachable) = (root.heat, root.reachable);
        self.restart = match price {
            Some(Ok(price)) if heat < price.full => Restart::Possible,
            Some(Ok(_))
                if is_small
                    || reachable.has_largely_run(evaluation, self.state.heat().map(|it| it.0)) =>
            {
                Restart::Requested
            }
            _ => Restart::Impossible,
        };
        self.restart != Restart::Impossible
    }

    /// The failure that unwinds the run, if it is to start again.
    #[inline]
    pub(super) fn go_on(&self) -> Result<()> {
        match self.restart {
            Restart::Requested => Err(Fault::fatal(RESTART, "the run starts again")),
            _ => Ok(()),
        }
    }
}
