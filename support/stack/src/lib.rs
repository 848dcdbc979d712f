//! Recursion as deep as its input, on a stack that grows.
//!
//! When the stack runs low, the work continues on a new *segment*, which is freed when it returns.
//! If the system refuses a segment, as under `ulimit -v`, a smaller one is tried, and in the end the
//! work stays on the stack that it has. A [`Fiber`] is a stack whose work can pause.

mod fiber;

use std::cell::Cell;

use corosensei::stack::{DefaultStack, Stack};

pub use self::fiber::{Fiber, Pauser, Resumed, local};

thread_local! {
    /// The usable addresses of the segment or the fiber that the thread last moved to, if any.
    static BOUNDS: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
}

/// Runs one level of a recursion. A level may use [`RED_ZONE`] bytes before it calls this again.
///
/// ```
/// fn depth(levels: u32) -> u32 {
///     if levels == 0 { 0 } else { 1 + ribo_stack::recurse(|| depth(levels - 1)) }
/// }
/// assert_eq!(depth(500_000), 500_000);
/// ```
#[inline]
pub fn recurse<T>(level: impl FnOnce() -> T) -> T {
    with_room(RED_ZONE, level)
}

/// The bytes of stack that [`recurse`] keeps free.
pub const RED_ZONE: usize = 256 << 10;

/// Runs work that may use `needed` bytes of stack without asking for more, such as a library's.
#[inline]
pub fn with_room<T>(needed: usize, work: impl FnOnce() -> T) -> T {
    with_segment(needed, needed * 16, work)
}

/// Runs `work` on a new segment of `size` bytes, unless `needed` bytes of stack are left.
///
/// Work that may need much of it should ask [`remaining`] how much it got.
#[inline]
pub fn with_segment<T>(needed: usize, size: usize, work: impl FnOnce() -> T) -> T {
    if remaining() < needed
        && let Some(segment) = largest_segment(size)
    {
        on_segment(segment, work)
    } else {
        work()
    }
}

/// As [`with_segment`], for work that has an alternative to a smaller segment. If the system refuses
/// the whole of it, the work does not run.
#[inline]
pub fn try_with_segment<T>(needed: usize, size: usize, work: impl FnOnce() -> T) -> Option<T> {
    if remaining() >= needed {
        return Some(work());
    }
    DefaultStack::new(size).ok().map(|segment| on_segment(segment, work))
}

/// The bytes of stack that are left, or 0 if the system does not say.
#[inline]
pub fn remaining() -> usize {
    let marker = 0_u8;
    let here = (&raw const marker).addr();
    let bounds = local(&BOUNDS, |bounds| bounds.get());
    // A host's handler may have moved to a stack of its own since.
    if (bounds.0..bounds.1).contains(&here) {
        here - bounds.0
    } else {
        stacker::remaining_stack().unwrap_or(0)
    }
}

/// The bytes that the process may map for its stacks and its heap together, if that is limited.
#[cfg(unix)]
#[expect(unsafe_code, reason = "the standard library does not read resource limits")]
pub fn address_space() -> Option<usize> {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the call writes only to `limit`.
    let is_known = unsafe { libc::getrlimit(libc::RLIMIT_AS, &raw mut limit) } == 0;
    usize::try_from(limit.rlim_cur)
        .ok()
        .filter(|_| is_known && limit.rlim_cur != libc::RLIM_INFINITY)
}

#[cfg(not(unix))]
pub fn address_space() -> Option<usize> {
    None
}

/// A segment that the system grants, and that is larger than what is left of this one.
///
/// Each further try is for an eighth, which leaves most of a tight address space to the heap.
#[cold]
fn largest_segment(wanted: usize) -> Option<DefaultStack> {
    let sizes = std::iter::successors(Some(wanted), |size| Some(size / 8));
    let mut sizes = sizes.take_while(|&size| size > remaining().max(RED_ZONE));
    sizes.find_map(|size| DefaultStack::new(size).ok())
}

#[cold]
fn on_segment<T>(segment: DefaultStack, work: impl FnOnce() -> T) -> T {
    let _outer = OuterBounds::replace(bounds_of(&segment));
    corosensei::on_stack(segment, work)
}

fn bounds_of(stack: &DefaultStack) -> (usize, usize) {
    /// The limit includes the guard page, which is no larger than this.
    const GUARD: usize = 64 << 10;
    (stack.limit().get() + GUARD, stack.base().get())
}

/// Restores the bounds of the stack that was left, when it is dropped.
struct OuterBounds((usize, usize));

impl OuterBounds {
    fn replace(bounds: (usize, usize)) -> Self {
        Self(local(&BOUNDS, |current| current.replace(bounds)))
    }
}

impl Drop for OuterBounds {
    fn drop(&mut self) {
        local(&BOUNDS, |current| current.set(self.0));
    }
}

#[cfg(all(test, unix, target_pointer_width = "64"))]
mod tests {
    use super::*;

    #[test]
    fn a_segment_that_the_system_refuses_becomes_a_smaller_one() {
        let (before, more_than_the_address_space) = (remaining(), 1 << 60);
        let granted = with_segment(usize::MAX, more_than_the_address_space, remaining);
        assert!(before < granted && granted < more_than_the_address_space, "{granted}");
    }
}
