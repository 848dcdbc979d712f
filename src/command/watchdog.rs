//! Ends the process when it is well past its time limit.
//!
//! An evaluation reads the clock itself, and stops cleanly. This covers what cannot: reading a
//! bundle, lowering Forth, and a single long step of the compiler or the library. It goes by
//! processor time, which waiting for input does not use. The store survives a process that ends at
//! any point.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use cpu_time::ProcessTime;
use ribo::{Error, Fault};

use super::options::RAISE_TIMEOUT;
use super::terminal::Terminal;

/// Leaves an evaluation time to stop by itself.
const GRACE: Duration = Duration::from_secs(1);

/// Watches until it is dropped.
pub struct Watchdog {
    _leash: Sender<()>,
}

impl Watchdog {
    pub fn start(timeout: Option<Duration>) -> Option<Self> {
        let (limit, started) = (timeout?.saturating_add(GRACE), ProcessTime::now());
        let (leash, released) = mpsc::channel();
        let watch = move || {
            while let Some(left) = limit.checked_sub(started.elapsed()) {
                if released.recv_timeout(left) != Err(RecvTimeoutError::Timeout) {
                    return;
                }
            }
            for diagnostic in Error::from(Fault::timeout()).diagnostics() {
                Terminal::show(&diagnostic.with_help(RAISE_TIMEOUT));
            }
            std::process::exit(1);
        };
        std::thread::Builder::new().spawn(watch).ok().map(|_| Self { _leash: leash })
    }
}
