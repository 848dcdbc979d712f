//! A line on the terminal that counts rows while a long file is read.

use std::io::{self, IsTerminal};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use ribo::data::Progress;
use ribo_diagnostics::wording::cut;

use super::say;

/// A shorter load shows nothing.
const PATIENCE: Duration = Duration::from_millis(300);
const REFRESH: Duration = Duration::from_millis(100);

pub fn on_terminal() -> Option<Arc<dyn Progress>> {
    let line =
        || Arc::new(Line(Mutex::new(State { due: Instant::now() + PATIENCE, width: 0 }))) as _;
    io::stderr().is_terminal().then(line)
}

struct Line(Mutex<State>);

struct State {
    due: Instant,
    /// The characters on the line.
    width: usize,
}

impl Progress for Line {
    fn advance(&self, file: &str, items: u64) {
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if Instant::now() >= state.due {
            let line = format!("reading {}: {items} rows", cut(file, 40).escape_debug());
            say(&format!("\r{line}"));
            *state = State { due: Instant::now() + REFRESH, width: line.len() };
        }
    }

    fn finish(&self) {
        let width =
            std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner).width);
        if width > 0 {
            say(&format!("\r{:width$}\r", ""));
        }
    }
}
