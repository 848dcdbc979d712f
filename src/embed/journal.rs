//! What an async call has been given so far, so that it can wait without its stack and its instance.
//!
//! An evaluation is a function of its arguments and its handlers' replies. So a call that has done
//! little can be abandoned while it waits, and later run again from the start, with the replies from
//! this journal in place of the handlers and with its earlier prints left out. Nobody can tell that
//! from going on. The waiting call then takes a kilobyte or two, however large its script is.

use std::sync::{Arc, Mutex};

use ribo_engine::runtime::Result;
use ribo_engine::runtime::value::Value;
use ribo_engine::{Fault, Flat};

use super::lock;
use crate::HEAP;

/// What is copied at most, as [`Flat`] counts it.
const MAX_BYTES: usize = 8 << 10;
/// Each wait repeats all the work before it, so both are bounded.
const MAX_REPLIES: usize = 16;
const MAX_STEPS: u64 = 20_000;

/// No lock is held while values are made or copied, since the call may pause then.
#[derive(Default)]
pub(super) struct Journal(Mutex<State>);

#[derive(Default)]
struct State {
    /// The arguments, and then each reply.
    entries: Vec<Result<Arc<Flat>>>,
    /// How many of them this run has had.
    position: usize,
    /// The bytes that may still be copied. `None` if the journal lacks something.
    room: Option<usize>,
    /// The lines that all runs have printed, and that this one has come to.
    printed: usize,
    reached: usize,
}

impl Journal {
    /// Begins to keep it. Without this, the call is never abandoned.
    pub fn open(&self) {
        lock(&self.0).room = Some(MAX_BYTES);
    }

    /// Notes that the call has done what cannot be repeated, or is too costly to.
    pub fn close(&self) {
        lock(&self.0).room = None;
    }

    /// Whether a call that has taken so many steps may be abandoned.
    pub fn can_replay(&self, steps: u64) -> bool {
        steps <= MAX_STEPS && lock(&self.0).room.is_some()
    }

    /// Prepares it for the next run.
    pub fn rewind(&self) {
        let mut state = lock(&self.0);
        (state.position, state.reached) = (0, 0);
    }

    /// What an earlier run was given next, if it came this far.
    pub fn replay(&self) -> Option<Result<Vec<Value>>> {
        let mut state = lock(&self.0);
        let entry = state.entries.get(state.position)?.clone();
        state.position += 1;
        drop(state);
        Some(entry.and_then(|flat| flat.build(HEAP)))
    }

    /// Notes the arguments, a reply, or a handler's failure.
    pub fn record(&self, given: std::result::Result<&[Value], &Fault>) {
        let Some(room) = lock(&self.0).room else { return };
        let entry = match given {
            Ok(values) => Flat::of(values, room).ok().flatten().map(|flat| Ok(flat.into())),
            // This ends the run, as the failure does by which one is abandoned.
            Err(fault) if !fault.is_containable() => return,
            Err(fault) => Some(Err(fault.clone())),
        };
        let mut state = lock(&self.0);
        match entry.filter(|_| state.entries.len() <= MAX_REPLIES) {
            Some(entry) => {
                let bytes = entry.as_ref().map_or(0, |flat: &Arc<Flat>| flat.bytes());
                state.room = state.room.map(|room| room - bytes);
                state.entries.push(entry);
                state.position += 1;
            }
            None => state.room = None,
        }
    }

    /// Whether no earlier run has printed the line that this one has come to.
    pub fn is_new_line(&self) -> bool {
        let mut state = lock(&self.0);
        state.reached += 1;
        let is_new = state.reached > state.printed;
        state.printed += usize::from(is_new);
        is_new
    }
}
