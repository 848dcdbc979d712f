//! A call as a future.
//!
//! The call runs on a fiber, within `poll`. It pauses when it has had its turn, and when it calls
//! an async handler. The handler's future is then polled here, on the executor's own stack.

use std::cell::Cell;
use std::future::poll_fn;
use std::panic::{self, AssertUnwindSafe};
use std::pin::Pin;
use std::task::Poll;
use std::time::{Duration, Instant};

use ribo_engine::runtime::fiber::{Fiber, Pauser, Resumed};
use ribo_engine::runtime::limits::{self, Supervisor};
use ribo_engine::runtime::value::Value;
use ribo_engine::runtime::{Request, Result};
use ribo_engine::{Fault, codes};

use super::CancelToken;
use super::background::alarm::Alarm;

/// How long a call computes before it lets other tasks run. An executor may look at its sockets and
/// timers only once in some dozens of polls, so this is far less than the delay that it aims for.
const TURN: Duration = Duration::from_micros(25);

/// What an async handler is doing.
pub(super) type Pending = Pin<Box<dyn Future<Output = Reply> + Send>>;
/// What it came to, which becomes a value once the evaluation goes on.
pub(super) type Reply = Box<dyn FnOnce(&Request<'_>) -> Result<Value> + Send>;

/// A call's way to pause its fiber.
#[derive(Clone, Copy)]
pub(super) struct Task<'a>(&'a Pauser<'a, Resume, Pause>);

enum Pause {
    Yield,
    /// For a handler, but no longer than this.
    Await(Pending, Option<Duration>),
}

#[derive(Default)]
enum Resume {
    Go,
    /// The handler's outcome, or its panic.
    Answer(std::thread::Result<Reply>),
    Fail(Fault),
    #[default]
    Dropped,
}

/// Ends a call whose token is cancelled, and pauses one that is a task when it has had its turn.
pub(super) struct Overseer<'a> {
    token: Option<&'a CancelToken>,
    task: Option<Task<'a>>,
    /// The first reading of the clock since it was last paused.
    turn_began: Cell<Option<Duration>>,
    is_dropped: Cell<bool>,
}

/// Runs `call` on a fiber. Dropping the future makes the call fail, at once.
pub(super) async fn run<T: Send>(
    token: Option<&CancelToken>,
    call: impl FnOnce(Task<'_>) -> T + Send,
) -> Result<T> {
    let (mut fiber, mut input) = (Fiber::new(|pauser| call(Task(pauser)))?, Resume::Go);
    loop {
        input = match fiber.resume(input) {
            Resumed::Finished(outcome) => return Ok(outcome),
            Resumed::Paused(Pause::Yield) => yield_now().await,
            Resumed::Paused(Pause::Await(pending, time)) => wait(pending, time, token).await,
        };
    }
}

async fn yield_now() -> Resume {
    let mut has_yielded = false;
    poll_fn(|context| {
        if std::mem::replace(&mut has_yielded, true) {
            return Poll::Ready(Resume::Go);
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await
}

/// Polls a handler until it is done, the time is up or the token is cancelled.
async fn wait(mut pending: Pending, time: Option<Duration>, token: Option<&CancelToken>) -> Resume {
    let deadline = time.and_then(|time| Instant::now().checked_add(time));
    // The waker that the alarm and the token have, which a handler that is ready at once never needs.
    let mut subscribed: Option<(std::task::Waker, _)> = None;
    poll_fn(|context| {
        match panic::catch_unwind(AssertUnwindSafe(|| pending.as_mut().poll(context))) {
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
            Poll::Pending
        }
    })
    .await
}

#[expect(unsafe_code, reason = "a paused call may go on on another thread")]
impl Task<'_> {
    /// Waits for a handler's outcome, or its panic.
    ///
    /// # Safety
    /// The caller runs on this task's fiber, and not within [`limits::pinned`].
    pub unsafe fn wait_for(self, pending: Pending) -> Result<std::thread::Result<Reply>> {
        // SAFETY: all that must stay with one thread is used within `pinned`.
        match unsafe { self.0.pause(Pause::Await(pending, limits::time_left())) } {
            Resume::Answer(outcome) => Ok(outcome),
            Resume::Fail(fault) => Err(fault),
            Resume::Go | Resume::Dropped => Err(Fault::interrupted()),
        }
    }
}

#[expect(unsafe_code, reason = "a paused call may go on on another thread")]
impl<'a> Overseer<'a> {
    /// # Safety
    /// If there is a task, it supervises only an evaluation on that task's fiber.
    pub unsafe fn new(token: Option<&'a CancelToken>, task: Option<Task<'a>>) -> Self {
        Self { token, task, turn_began: Cell::new(None), is_dropped: Cell::new(false) }
    }
}

#[expect(unsafe_code, reason = "a paused call may go on on another thread")]
impl Supervisor for Overseer<'_> {
    fn check(&self, now: Duration, is_pinned: bool) -> Result<()> {
        if self.is_dropped.get() || self.token.is_some_and(CancelToken::is_cancelled) {
            return Err(Fault::interrupted());
        }
        let began = self.turn_began.get().unwrap_or(now);
        self.turn_began.set(Some(began));
        let Some(task) = self.task.filter(|_| !is_pinned && now.saturating_sub(began) >= TURN)
        else {
            return Ok(());
        };
        self.turn_began.set(None);
        // SAFETY: the promise made to `new`, and all that must stay with one thread is pinned.
        self.is_dropped.set(matches!(unsafe { task.0.pause(Pause::Yield) }, Resume::Dropped));
        if self.is_dropped.get() { Err(Fault::interrupted()) } else { Ok(()) }
    }
}
