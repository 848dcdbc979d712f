//! Writes out what was printed before Ctrl-C, `kill` or a hang-up ends the process.
//!
//! The process still dies of the signal, so that a shell's loop stops too. A handler does the work,
//! since a thread for it would slow every start.

#![expect(unsafe_code, reason = "signal handlers are set through the C library")]

use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::SeqCst;

use libc::{SIG_DFL, SIG_IGN, SIGALRM, SIGHUP, SIGINT, SIGTERM, c_int, sighandler_t};

use super::buffer;

/// How long a reader that has stalled may delay the end.
const GRACE_SECONDS: u32 = 2;

/// The signal that is ending the process, or 0.
static RECEIVED: AtomicI32 = AtomicI32::new(0);

pub fn install() {
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        // As under `nohup`, a signal that was ignored stays so.
        if set_handler(signal, address(receive)) == SIG_IGN {
            set_handler(signal, SIG_IGN);
        }
    }
}

/// For a prompt, which has its own use for Ctrl-C.
pub fn release_interrupt() {
    set_handler(SIGINT, SIG_DFL);
}

/// Ends the process if a signal came while the buffer was locked.
pub fn end_if_received() {
    if RECEIVED.load(SeqCst) != 0 && buffer::try_close() {
        die(0);
    }
}

extern "C" fn receive(signal: c_int) {
    if RECEIVED.compare_exchange(0, signal, SeqCst, SeqCst).is_ok() {
        set_handler(SIGALRM, address(die));
        // SAFETY: `alarm` has no preconditions.
        unsafe { libc::alarm(GRACE_SECONDS) };
        end_if_received();
    }
}

extern "C" fn die(_: c_int) {
    _ = signal_hook::low_level::emulate_default_handler(RECEIVED.load(SeqCst));
}

fn address(handler: extern "C" fn(c_int)) -> sighandler_t {
    handler as sighandler_t
}

/// Gives the handler before.
fn set_handler(signal: c_int, handler: sighandler_t) -> sighandler_t {
    // SAFETY: the handlers in this file use only atomics and async-signal-safe calls.
    unsafe { libc::signal(signal, handler) }
}
