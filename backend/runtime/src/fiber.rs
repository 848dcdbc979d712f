//! An evaluation that can pause. Its heap and its limits are the thread's only while it runs.

#![expect(unsafe_code, reason = "this is where a paused evaluation's heap becomes current again")]

pub use ribo_stack::{Pauser, Resumed};

use crate::fault::{Fault, Result};
use crate::limits::InForce;
use crate::value::heap;

/// As [`ribo_stack::Fiber`], for work that evaluates. Native code cannot be unwound, so a fiber that
/// is dropped while it is paused is resumed with `In::default()` until it ends.
pub struct Fiber<'a, In: Default, Out, T> {
    fiber: ribo_stack::Fiber<'a, In, Out, T>,
    /// While it runs, those of whoever resumed it.
    locals: Locals,
}

struct Locals(heap::Current, InForce);

// SAFETY: they point only into the fiber's stack and to the heap that it owns.
unsafe impl Send for Locals {}

/// Exchanges the thread's locals back when it is dropped.
struct Exchanged<'a>(&'a mut Locals);

impl<'a, In: Default, Out, T> Fiber<'a, In, Out, T> {
    pub fn new(work: impl FnOnce(&Pauser<'_, In, Out>) -> T + Send + 'a) -> Result<Self> {
        let fiber = ribo_stack::Fiber::new(work).map_err(|_| Fault::out_of_system_memory())?;
        Ok(Self { fiber, locals: Locals(heap::Current::NONE, InForce::NONE) })
    }

    pub fn resume(&mut self, input: In) -> Resumed<Out, T> {
        // SAFETY: only the fiber runs until they are exchanged back.
        unsafe { self.locals.exchange() };
        let _exchanged = Exchanged(&mut self.locals);
        self.fiber.resume(input)
    }
}

impl<In: Default, Out, T> Drop for Fiber<'_, In, Out, T> {
    fn drop(&mut self) {
        while self.fiber.is_paused() {
            self.resume(In::default());
        }
    }
}

impl Locals {
    /// # Safety
    /// They belong to what runs next.
    unsafe fn exchange(&mut self) {
        // SAFETY: the caller's promise.
        unsafe {
            self.0.exchange();
            self.1.exchange();
        }
    }
}

impl Drop for Exchanged<'_> {
    fn drop(&mut self) {
        // SAFETY: whoever resumed the fiber goes on.
        unsafe { self.0.exchange() }
    }
}
