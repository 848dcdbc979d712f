//! Ends the process when it is well past its time limit.
//!
//! An evaluation reads the clock itself, and stops cleanly. This covers Cranelift, which cannot be
//! interrupted and may take longer on a function than was estimated. It goes by processor time, which
//! waiting for input does not use. The store survives a process that ends at any point.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use ribo::{Error, Fault};

use crate::terminal::Terminal;

pub const RAISE_TIMEOUT: &str = "raise the limit with `--timeout SECONDS`";

/// Leaves an evaluation time to stop by itself.
const GRACE: Duration = Duration::from_secs(1);

/// Watches until it is dropped.
pub struct Watchdog {
    _stop: Sender<()>,
}

impl Watchdog {
    pub fn start(timeout: Option<Duration>) -> Option<Self> {
        Self::with_alarm(timeout?.saturating_add(GRACE), || {
            let diagnostics = Error::from(Fault::timeout()).diagnostics();
            Terminal::abort(diagnostics.into_iter().map(|it| it.with_help(RAISE_TIMEOUT)))
        })
    }

    fn with_alarm(limit: Duration, alarm: impl FnOnce() + Send + 'static) -> Option<Self> {
        let ((stop, stopped), started) = (mpsc::channel(), ProcessTime::now());
        // Several threads use processor time faster than the clock goes.
        let (began, used) = (Instant::now(), move || started.elapsed());
        let watch = move || {
            while let Some(left) = limit.checked_sub(used().min(began.elapsed())) {
                // A process that only waits must not be kept busy by its own watchdog.
                if stopped.recv_timeout(left.max(GRACE / 10)) != Err(RecvTimeoutError::Timeout) {
                    return;
                }
            }
            alarm();
        };
        std::thread::Builder::new().spawn(watch).ok().map(|_| Self { _stop: stop })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn watched(limit: Duration) -> (Option<Watchdog>, mpsc::Receiver<()>) {
        let (alarm, heard) = mpsc::channel();
        (Watchdog::with_alarm(limit, move || alarm.send(()).unwrap()), heard)
    }

    /// Runs its own executable again, since the process ends.
    #[test]
    fn what_was_printed_is_written_before_the_process_ends() {
        const IS_CHILD: &str = "RIBO_TEST_CHILD";
        if std::env::var_os(IS_CHILD).is_some() {
            let mut terminal = Terminal::new();
            terminal.print("printed before").unwrap();
            let _watchdog = Watchdog::start(Some(Duration::ZERO));
            loop {
                std::hint::spin_loop();
            }
        }
        let mut child = std::process::Command::new(std::env::current_exe().unwrap());
        let output = child.arg("what_was_printed").env(IS_CHILD, "").output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(output.stdout.ends_with(b"printed before\n"), "{output:?}");
        assert!(output.stderr.starts_with(b"error[timeout]"), "{output:?}");
    }

    #[test]
    fn it_stops_a_busy_process_unless_it_was_dropped() {
        let (_watchdog, heard) = watched(Duration::from_millis(20));
        let mut polls = std::iter::repeat_with(|| heard.try_recv());
        assert_eq!(polls.find(|it| *it != Err(mpsc::TryRecvError::Empty)), Some(Ok(())));

        let (watchdog, heard) = watched(Duration::MAX);
        drop(watchdog);
        assert!(heard.recv().is_err());
    }
}
