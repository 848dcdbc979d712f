//! A call as a future.
//!
//! The call runs on a fiber, within `poll`. It pauses when it has had its turn, and when it calls
//! an async handler. The handler's future is then polled here, on the executor's own stack. If that
//! has to wait and the [`Journal`] allows it, the fiber is given up meanwhile.

use std::cell::Cell;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;
use std::time::{Duration, Instant};

use ribo_engine::runtime::fiber::{Fiber, Pauser, Resumed};
use ribo_engine::runtime::limits::{self, Supervisor};
use ribo_engine::runtime::value::Value;
use ribo_engine::runtime::{Request, Result};
use ribo_engine::{Fault, codes};

use super::background::alarm::Alarm;
use super::journal::Journal;
use super::{CancelToken, lock, nesting};

/// How long a call computes before it lets other tasks run. An executor may look at its sockets and
/// timers only once in some dozens of polls, so this is far less than the delay that it aims for.
const TURN: Duration = Duration::from_micros(25);
/// A longer turn, as one full of page faults is, is followed by a yield for each half of a [`TURN`]
/// that it took, up to this many. The executor's count of polls then keeps up with the time.
const MAX_YIELDS: u128 = 64;
/// A call that is paused holds its instance, so that the next call needs another. Its first turn is
/// therefore long enough for most calls to end, and on a new instance to decode their code as well.
const FIRST_TURN: Duration = Duration::from_micros(400);
const FIRST_TURN_IF_COLD: Duration = Duration::from_millis(2);

/// What an async handler is doing.
pub(super) type Pending = Pin<Box<dyn Future<Output = Reply> + Send>>;
/// What it came to, which becomes a value once the evaluation goes on.
pub(super) type Reply = Box<dyn FnOnce(&Request<'_>) -> Result<Value> + Send>;

/// A call's way to pause its fiber, and what it has from its earlier runs.
#[derive(Clone, Copy)]
pub(super) struct Task<'a> {
    pauser: &'a Pauser<'a, Resume, Pause>,
    pub journal: &'a Journal,
    /// What the wait came to for which the last run was abandoned.
    awaited: &'a Mutex<Option<Resume>>,
    /// Whether this run was given up while it paused.
    is_dropped: &'a AtomicBool,
    /// If there was such a wait, what it has left of the time limit.
    pub time_left: Option<Duration>,
}

enum Pause {
    /// So many times.
    Yield(u32),
    /// For a handler, which is so many `levels` deep in the call, but no longer than `time`.
    Await { pending: Pending, levels: u32, time: Option<Duration>, can_replay: bool },
}

#[derive(Default)]
enum Resume {
    Go,
    Answer(Answer),
    Fail(Fault),
    #[default]
    Dropped,
}

/// A handler's outcome, or its panic.
pub(super) type Answer = std::thread::Result<Reply>;

/// Ends a call whose token is cancelled, and pauses one that is a task when it has had its turn.
pub(super) struct Overseer<'a> {
    token: Option<&'a CancelToken>,
    task: Option<Task<'a>>,
    turn: Cell<Duration>,
    /// The first reading of the clock since it was last paused.
    turn_began: Cell<Option<Duration>>,
}

/// Runs `call` on a fiber, again after each wait for which it was abandoned. Dropping the future
/// makes the call fail, at once. `has_waited` is set if the call reaches an async handler.
pub(super) async fn run<T: Send>(
    token: Option<&CancelToken>,
    has_waited: &AtomicBool,
    mut call: impl FnMut(Task<'_>) -> T + Send,
) -> Result<T> {
    let (journal, awaited, mut time_left) = (&Journal::default(), &Mutex::new(None), None);
    loop {
        let (call, is_dropped) = (&mut call, &AtomicBool::new(false));
        let fiber = Fiber::new(move |pauser| {
            call(Task { pauser, journal, awaited, is_dropped, time_left })
        })?;
        let (mut fiber, mut input) = (Some(fiber), Resume::Go);
        while let Some(running) = &mut fiber {
            input = match running.resume(input) {
                Resumed::Finished(outcome) => return Ok(outcome),
                Resumed::Paused(Pause::Yield(times)) => yield_now(times).await,
                Resumed::Paused(Pause::Await { pending, levels, time, can_replay }) => {
                    if !has_waited.load(Ordering::Relaxed) {
                        has_waited.store(true, Ordering::Relaxed);
                    }
                    let deadline = time.and_then(|time| Instant::now().checked_add(time));
                    let abandon = || drop(fiber.take_if(|_| can_replay));
                    let outcome = wait(pending, levels, deadline, token, abandon).await;
                    // Even a run that is too late gets as far as the wait, which its failure names.
                    let left = |it: Instant| it.duration_since(Instant::now()) + FIRST_TURN_IF_COLD;
                    time_left = deadline.map(left);
                    outcome
                }
            };
        }
        *lock(awaited) = Some(input);
        journal.rewind();
    }
}

async fn yield_now(mut times: u32) -> Resume {
    poll_fn(|context| {
        let Some(left) = times.checked_sub(1) else { return Poll::Ready(Resume::Go) };
        times = left;
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await
}

/// Polls a handler until it is done, the time is up or the token is cancelled. `idle` is called
/// whenever that takes a wait.
async fn wait(
    mut pending: Pending,
    levels: u32,
    deadline: Option<Instant>,
    token: Option<&CancelToken>,
    mut idle: impl FnMut(),
) -> Resume {
    // The waker that the alarm and the token have, which a handler that is ready at once never needs.
    let mut subscribed: Option<(std::task::Waker, _)> = None;
    let outcome = poll_fn(|context| {
        match nesting::within(levels, || pending.as_mut().poll(context)) {
            Ok(Poll::Ready(reply)) => return Poll::Ready(Resume::Answer(Ok(reply))),
            Err(payload) => return Poll::Ready(Resume::Answer(Err(payload))),
            Ok(Poll::Pending) => {}
        }
        let waker = context.waker();
        if subscribed.as_ref().is_none_or(|(known, _)| !known.will_wake(waker)) {
            let Ok(alarm) = deadline.map(|time| Alarm::new(time, waker.clone())).transpose() else {
                let message = "the system refused the thread that keeps the time limit";
                return Poll::Ready(Resume::Fail(Fault::new(codes::MEMORY_EXHAUSTED, message)));
            };
            subscribed =
                Some((waker.clone(), (alarm, token.map(|it| it.subscribe(waker.clone())))));
        }
        if token.is_some_and(CancelToken::is_cancelled) {
            Poll::Ready(Resume::Fail(Fault::interrupted()))
        } else if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Poll::Ready(Resume::Fail(Fault::timeout()))
        } else {
            idle();
            Poll::Pending
        }
    })
    .await;
    // Dropping a future that is not done runs the host's code too.
    _ = nesting::within(levels, || drop(pending));
    outcome
}

#[expect(unsafe_code, reason = "a paused call may go on on another thread")]
impl Task<'_> {
    /// Waits for a handler. If the call `can_replay`, this may fail instead, and the call is run again.
    ///
    /// # Safety
    /// The caller runs on this task's fiber, and not within [`limits::pinned`].
    pub unsafe fn wait_for(
        self,
        pending: Pending,
        levels: u32,
        can_replay: bool,
    ) -> Result<Answer> {
        let pause = Pause::Await { pending, levels, time: limits::time_left(), can_replay };
        // SAFETY: all that must stay with one thread is used within `pinned`.
        unsafe { self.pauser.pause(pause) }.into_answer()
    }

    /// Lets other tasks run so many times. If the call is dropped meanwhile, the next reading of the
    /// clock fails.
    ///
    /// # Safety
    /// As for [`Task::wait_for`].
    pub unsafe fn give_way(self, times: u32) {
        // SAFETY: all that must stay with one thread is used within `pinned`.
        if let Resume::Dropped = unsafe { self.pauser.pause(Pause::Yield(times)) } {
            self.is_dropped.store(true, Ordering::Relaxed);
        }
    }

    /// Whether it is repeating what an earlier run did before it waited.
    pub fn is_replaying(self) -> bool {
        lock(self.awaited).is_some()
    }

    /// For a run that has come to the end of its journal, what the last run was waiting for.
    pub fn take_awaited(self) -> Option<Result<Answer>> {
        lock(self.awaited).take().map(Resume::into_answer)
    }
}

impl Resume {
    fn into_answer(self) -> Result<Answer> {
        match self {
            Self::Answer(answer) => Ok(answer),
            Self::Fail(fault) => Err(fault),
            Self::Go | Self::Dropped => Err(Fault::interrupted()),
        }
    }
}

#[expect(unsafe_code, reason = "a paused call may go on on another thread")]
impl<'a> Overseer<'a> {
    /// # Safety
    /// If there is a task, it supervises only an evaluation on that task's fiber.
    pub unsafe fn new(
        token: Option<&'a CancelToken>,
        task: Option<Task<'a>>,
        is_cold: bool,
    ) -> Self {
        let turn = Cell::new(if is_cold { FIRST_TURN_IF_COLD } else { FIRST_TURN });
        Self { token, task, turn, turn_began: Cell::new(None) }
    }

    fn require_wanted(&self) -> Result<()> {
        let is_dropped = self.task.is_some_and(|task| task.is_dropped.load(Ordering::Relaxed));
        let is_cancelled = self.token.is_some_and(CancelToken::is_cancelled);
        if is_dropped || is_cancelled { Err(Fault::interrupted()) } else { Ok(()) }
    }
}

#[expect(unsafe_code, reason = "a paused call may go on on another thread")]
impl Supervisor for Overseer<'_> {
    fn check(&self, now: Duration, is_pinned: bool) -> Result<()> {
        self.require_wanted()?;
        let began = self.turn_began.get().unwrap_or(now);
        self.turn_began.set(Some(began));
        let is_over = !is_pinned && now.saturating_sub(began) >= self.turn.get();
        let Some(task) = self.task.filter(|_| is_over) else { return Ok(()) };
        let yields = (now.saturating_sub(began).as_nanos() / (TURN / 2).as_nanos()).min(MAX_YIELDS);
        self.turn.set(TURN);
        self.turn_began.set(None);
        task.journal.close();
        // SAFETY: the promise made to `new`, and all that must stay with one thread is pinned.
        unsafe { task.give_way(yields as u32) };
        self.require_wanted()
    }
}
