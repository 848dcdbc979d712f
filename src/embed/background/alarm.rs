//! Waking a task after some time, without asking any executor for a timer.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, PoisonError};
use std::task::Waker;
use std::time::{Duration, Instant};
use std::{io, thread};

use super::LINGER;
use super::fork::PerProcess;
use crate::embed::lock;

static ALARMS: PerProcess<Alarms> = PerProcess::new();

#[derive(Default)]
struct Alarms {
    state: Mutex<State>,
    has_earlier: Condvar,
}

#[derive(Default)]
struct State {
    /// By their time, and a number that tells those of one time apart.
    due: BTreeMap<(Instant, u64), Waker>,
    issued: u64,
    /// When the thread looks at them next, if there is a thread.
    next_look: Option<Instant>,
}

/// Wakes a task at its time, unless it is dropped before.
pub struct Alarm(&'static Alarms, (Instant, u64));

impl Alarm {
    /// This fails if the system refuses a thread.
    pub fn new(time: Instant, waker: Waker) -> io::Result<Self> {
        let alarms = ALARMS.get();
        let mut state = lock(&alarms.state);
        match state.next_look {
            Some(next) if next <= time => {}
            Some(_) => alarms.has_earlier.notify_one(),
            None => {
                thread::Builder::new().name("ribo-alarms".into()).spawn(|| alarms.ring())?;
                state.next_look = Some(time);
            }
        }
        state.issued += 1;
        let key = (time, state.issued);
        state.due.insert(key, waker);
        Ok(Self(alarms, key))
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        // A waker may own a task, which must not be dropped under the lock.
        let _waker = lock(&self.0.state).due.remove(&self.1);
    }
}

impl Alarms {
    fn ring(&self) {
        let (mut state, mut issued) = (lock(&self.state), 0);
        while !state.due.is_empty() || std::mem::replace(&mut issued, state.issued) != issued {
            let now = Instant::now();
            let first = state.due.first_key_value().map(|((time, _), _)| time.duration_since(now));
            if first == Some(Duration::ZERO) {
                let due = state.due.pop_first();
                drop(state);
                due.into_iter().for_each(|(_, waker)| waker.wake());
                state = lock(&self.state);
            } else {
                let wait = first.unwrap_or(LINGER).min(LINGER);
                state.next_look = Some(now + wait);
                let woken = self.has_earlier.wait_timeout(state, wait);
                state = woken.unwrap_or_else(PoisonError::into_inner).0;
            }
        }
        state.next_look = None;
    }
}
