//! Work that pauses in the middle, and may go on from there on another thread.
//!
//! The compiler takes a thread-local's address to be constant within a function, and may keep it in
//! a register across a pause, after which it is another thread's. So code that can be on a fiber's
//! stack while that is paused reaches its thread-locals only through [`local`].

#![expect(unsafe_code, reason = "a paused stack moves between threads")]

use std::cell::RefCell;
use std::io;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::LocalKey;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};

use crate::{BOUNDS, OuterBounds, bounds_of};

/// Only the pages that are used take memory. It is less than a huge page, so it never gets one.
const STACK_BYTES: usize = 1536 << 10;
/// Mapping a stack costs as much as a hundred short calls, so each thread keeps a few.
const KEPT_STACKS: usize = 16;

/// Set before the first fiber is made, so all code on a fiber sees it set.
static HAS_FIBERS: AtomicBool = AtomicBool::new(false);

thread_local! {
    static SPARE_STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

/// Lends a thread-local of the thread that is running now. `access` must not pause.
#[inline(always)]
pub fn local<T, R>(key: &'static LocalKey<T>, access: impl FnOnce(&T) -> R) -> R {
    /// The address is computed in a frame of its own, which is gone by the next pause.
    #[cold]
    #[inline(never)]
    fn out_of_line<R>(access: impl FnOnce() -> R) -> R {
        access()
    }
    if HAS_FIBERS.load(Ordering::Relaxed) {
        out_of_line(|| key.with(access))
    } else {
        key.with(access)
    }
}

/// Work on a stack of its own. It is given an `In` each time that it is resumed, gives an `Out`
/// each time that it pauses, and ends with a `T`. Dropping it while it is paused unwinds it.
pub struct Fiber<'a, In, Out, T> {
    coroutine: ManuallyDrop<Coroutine<In, Out, T>>,
    /// Those of its own stack, or of the segment that it paused on.
    bounds: (usize, usize),
    borrowed: PhantomData<&'a mut ()>,
}

pub enum Resumed<Out, T> {
    Paused(Out),
    Finished(T),
}

/// How the work on a fiber pauses it.
pub struct Pauser<'a, In, Out>(&'a Yielder<In, Out>);

// SAFETY: the work and all that it exchanges are `Send`, and `Pauser::pause` answers for the rest
// of what is on the stack.
unsafe impl<In: Send, Out: Send, T: Send> Send for Fiber<'_, In, Out, T> {}

// SAFETY: its one method may be called only on the fiber itself.
unsafe impl<In, Out> Sync for Pauser<'_, In, Out> {}

impl<'a, In, Out, T> Fiber<'a, In, Out, T> {
    /// `work` starts at the first [`Fiber::resume`], whose input it does not see. This fails if the
    /// system refuses a stack.
    pub fn new(work: impl FnOnce(&Pauser<'_, In, Out>) -> T + Send + 'a) -> io::Result<Self> {
        HAS_FIBERS.store(true, Ordering::Relaxed);
        let spare = SPARE_STACKS.try_with(|spare| spare.borrow_mut().pop()).ok().flatten();
        let stack = spare.map_or_else(|| DefaultStack::new(STACK_BYTES), Ok)?;
        let bounds = bounds_of(&stack);
        let start = |yielder: &Yielder<In, Out>, _| work(&Pauser(yielder));
        // SAFETY: it runs only within `resume` and `drop`, while what `work` borrows is alive.
        let coroutine = unsafe { Coroutine::with_stack_unchecked(stack, start) };
        Ok(Self { coroutine: ManuallyDrop::new(coroutine), bounds, borrowed: PhantomData })
    }

    /// Runs it until it pauses or ends. A panic of the work goes on from here.
    ///
    /// # Panics
    /// If it has ended.
    pub fn resume(&mut self, input: In) -> Resumed<Out, T> {
        let _outer = OuterBounds::replace(self.bounds);
        match self.coroutine.resume(input) {
            CoroutineResult::Yield(output) => {
                self.bounds = local(&BOUNDS, |bounds| bounds.get());
                Resumed::Paused(output)
            }
            CoroutineResult::Return(result) => Resumed::Finished(result),
        }
    }

    pub fn is_paused(&self) -> bool {
        self.coroutine.started() && !self.coroutine.done()
    }
}

impl<In, Out, T> Drop for Fiber<'_, In, Out, T> {
    fn drop(&mut self) {
        let _outer = OuterBounds::replace(self.bounds);
        // SAFETY: the field is not used again.
        let mut coroutine = unsafe { ManuallyDrop::take(&mut self.coroutine) };
        coroutine.force_unwind();
        let stack = coroutine.into_stack();
        _ = SPARE_STACKS.try_with(|spare| {
            let mut spare = spare.borrow_mut();
            if spare.len() < KEPT_STACKS {
                spare.push(stack);
            }
        });
    }
}

impl<In, Out> Pauser<'_, In, Out> {
    /// Returns from [`Fiber::resume`] with `output`, and gives the input of the next.
    ///
    /// # Safety
    /// The caller runs on this fiber. No frame on its stack holds what must stay with one thread,
    /// such as a lock's guard, a borrowed thread-local, or an `Rc` that is shared with the outside.
    pub unsafe fn pause(&self, output: Out) -> In {
        self.0.suspend(output)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{recurse, remaining};

    #[test]
    fn a_fiber_pauses_on_a_segment_and_goes_on_on_another_thread() {
        fn descend(levels: u32, pauser: &Pauser<'_, u32, usize>) -> u32 {
            if levels > 0 {
                return 1 + recurse(|| std::hint::black_box(descend(levels - 1, pauser)));
            }
            let before = remaining();
            // SAFETY: the frames hold only numbers.
            let input = unsafe { pauser.pause(before) };
            assert_eq!(remaining(), before);
            input
        }
        let (own, mut fiber) = (remaining(), Fiber::new(|it| descend(200_000, it)).unwrap());
        assert!(matches!(fiber.resume(0), Resumed::Paused(room) if room > 0));
        assert_eq!(remaining(), own);
        let last = std::thread::spawn(move || fiber.resume(7)).join().unwrap();
        assert!(matches!(last, Resumed::Finished(200_007)));
    }
}
