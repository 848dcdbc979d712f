//! The buffer of standard output, which a signal handler or the watchdog can write out when it ends
//! the process.
//!
//! Appending takes no lock. The one [`Buffer`] fills bytes at and after `LENGTH` and then raises
//! that, and others read only the bytes before it. Writing out and lowering it need `IS_LOCKED`.

#![expect(unsafe_code, reason = "a signal handler can neither wait for a lock nor allocate")]

use std::cell::UnsafeCell;
use std::io::{self, ErrorKind};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;
use std::{ptr, slice, thread};

pub const CAPACITY: usize = 1 << 16;

struct Bytes(UnsafeCell<[u8; CAPACITY]>);

// SAFETY: the rules at the top of this file keep any byte from being read and written at once.
unsafe impl Sync for Bytes {}

static BYTES: Bytes = Bytes(UnsafeCell::new([0; CAPACITY]));
static LENGTH: AtomicUsize = AtomicUsize::new(0);
static IS_LOCKED: AtomicBool = AtomicBool::new(false);
static IS_DIVERTED: AtomicBool = AtomicBool::new(false);

/// The right to append to the buffer.
pub struct Buffer(());

impl Buffer {
    /// `None` after the first call.
    pub fn take() -> Option<Self> {
        static IS_TAKEN: AtomicBool = AtomicBool::new(false);
        (!IS_TAKEN.swap(true, Relaxed)).then_some(Self(()))
    }

    /// Appends all of `bytes` or, if they do not fit, none.
    #[inline]
    pub fn append(&mut self, bytes: &[u8]) -> bool {
        let length = LENGTH.load(Relaxed);
        let fits = bytes.len() <= CAPACITY - length;
        if fits {
            // SAFETY: they fit, and nobody else touches the bytes from `length` on.
            unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), start().add(length), bytes.len()) };
            LENGTH.store(length + bytes.len(), Release);
        }
        fits
    }

    /// What could not be written stays in the buffer, so that the next flush fails too.
    pub fn flush(&mut self) -> io::Result<()> {
        lock();
        let (length, (written, outcome)) = (LENGTH.load(Relaxed), write_out());
        // SAFETY: both ranges are within the buffer, which nobody else reads while it is locked.
        unsafe { ptr::copy(start().add(written), start(), length - written) };
        LENGTH.store(length - written, Relaxed);
        IS_LOCKED.store(false, SeqCst);
        outcome
    }

    /// Empties the buffer, and from now on writes it to standard error, or again to standard output.
    pub fn divert(&mut self, to_standard_error: bool) {
        lock();
        LENGTH.store(0, Relaxed);
        IS_DIVERTED.store(to_standard_error, Relaxed);
        IS_LOCKED.store(false, SeqCst);
    }
}

/// Writes out the buffer for the last time, since it then stays locked. Does nothing and gives
/// `false` if it is being written already. This is safe in a signal handler.
pub fn try_close() -> bool {
    let is_ours = !IS_LOCKED.swap(true, SeqCst);
    if is_ours {
        _ = write_out();
    }
    is_ours
}

/// As [`try_close`], but waits for a flush that is under way.
pub fn close() {
    lock();
    _ = write_out();
}

/// Waits for ever if the buffer was closed, since the process is then about to end.
fn lock() {
    while IS_LOCKED.swap(true, SeqCst) {
        thread::sleep(Duration::from_millis(1));
    }
}

fn start() -> *mut u8 {
    BYTES.0.get().cast()
}

/// The caller holds the lock. Gives the number of bytes written, also after an error.
fn write_out() -> (usize, io::Result<()>) {
    // SAFETY: these bytes do not change while the lock is held.
    let bytes = unsafe { slice::from_raw_parts(start(), LENGTH.load(Acquire)) };
    let mut written = 0;
    while written < bytes.len() {
        match write(&bytes[written..], IS_DIVERTED.load(Relaxed)) {
            Ok(0) => return (written, Err(ErrorKind::WriteZero.into())),
            Ok(count) => written += count,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return (written, Err(error)),
        }
    }
    (written, Ok(()))
}

#[cfg(unix)]
fn write(bytes: &[u8], to_standard_error: bool) -> io::Result<usize> {
    let descriptor = if to_standard_error { libc::STDERR_FILENO } else { libc::STDOUT_FILENO };
    // SAFETY: the pointer and the length are those of a slice.
    let count = unsafe { libc::write(descriptor, bytes.as_ptr().cast(), bytes.len()) };
    count.try_into().map_err(|_| io::Error::last_os_error())
}

#[cfg(not(unix))]
fn write(bytes: &[u8], to_standard_error: bool) -> io::Result<usize> {
    use io::Write;
    match to_standard_error {
        true => io::stderr().write(bytes),
        false => io::stdout().write(bytes).and_then(|count| io::stdout().flush().map(|()| count)),
    }
}
