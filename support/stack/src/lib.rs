//! Recursion as deep as its input, on a stack that grows.
//!
//! When the stack runs low, the work continues on a new *segment*, which is freed when it returns.
//! If the system refuses a segment, as under `ulimit -v`, a smaller one is tried, and in the end the
//! work stays on the stack that it has.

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
        && let Some(size) = granted_size(size)
    {
        stacker::grow(size, work)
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
    can_map(size).then(|| stacker::grow(size, work))
}

/// The bytes of stack that are left, or 0 if the system does not say.
#[inline]
pub fn remaining() -> usize {
    stacker::remaining_stack().unwrap_or(0)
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

/// The size of a segment that the system grants, and that is larger than what is left of this one.
///
/// `stacker` panics when it is refused, so the system is asked beforehand. Each further try is for
/// an eighth, which leaves most of a tight address space to the heap.
#[cold]
fn granted_size(wanted: usize) -> Option<usize> {
    let sizes = std::iter::successors(Some(wanted), |size| Some(size / 8));
    sizes.take_while(|&size| size > remaining().max(RED_ZONE)).find(|&size| can_map(size))
}

/// Maps and unmaps a segment in the way that `stacker` will: writable between two guard pages.
#[cfg(unix)]
#[expect(unsafe_code, reason = "only the system can say whether it would grant a mapping")]
fn can_map(size: usize) -> bool {
    /// A multiple of every size of page.
    const GUARD: usize = 64 << 10;
    let size = size.next_multiple_of(GUARD);
    let whole = size + 2 * GUARD;
    // SAFETY: the system chooses the address, so no memory in use is replaced. Only that mapping is
    // changed and unmapped, and nothing reads or writes it.
    unsafe {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANON;
        let start = libc::mmap(std::ptr::null_mut(), whole, libc::PROT_NONE, flags, -1, 0);
        if start == libc::MAP_FAILED {
            return false;
        }
        let writable = libc::PROT_READ | libc::PROT_WRITE;
        let is_granted = libc::mprotect(start.byte_add(GUARD), size, writable) == 0;
        libc::munmap(start, whole);
        is_granted
    }
}

#[cfg(not(unix))]
fn can_map(_: usize) -> bool {
    true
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
