//! A line on the terminal that counts rows while a long file is read.

use std::io::{self, IsTerminal};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use ribo::data::Progress;
use ribo_diagnostics::wording::cut;

use super::say;

/// It shows only once nothing else has been written for this long.
const PATIENCE: Duration = Duration::from_millis(300);
const REFRESH: Duration = Duration::from_millis(100);

/// `None` until a file is to be read with a terminal to show it on.
static STATE: Mutex<Option<State>> = Mutex::new(None);

struct State {
    due: Instant,
    /// The characters on the line.
    width: usize,
}

struct Line;

pub fn on_terminal() -> Option<Arc<dyn Progress>> {
    io::stderr().is_terminal().then(|| {
        *state() = Some(State { due: Instant::now() + PATIENCE, width: 0 });
        Arc::new(Line) as _
    })
}

pub fn is_in_use() -> bool {
    state().is_some()
}

/// Erases the line, since something else is about to be written.
pub fn make_way() {
    Line.finish();
    state().iter_mut().for_each(|state| state.due = Instant::now() + PATIENCE);
}

fn state() -> MutexGuard<'static, Option<State>> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Progress for Line {
    fn advance(&self, file: &str, items: u64) {
        if let Some(state) = state().as_mut().filter(|state| Instant::now() >= state.due) {
            let line = format!("reading {}: {items} rows", cut(file, 40).escape_debug());
            say(&format!("\r{line:0$}", state.width));
            *state = State { due: Instant::now() + REFRESH, width: line.len().max(state.width) };
        }
    }

    fn finish(&self) {
        let width = state().as_mut().map_or(0, |state| std::mem::take(&mut state.width));
        if width > 0 {
            say(&format!("\r{:width$}\r", ""));
        }
    }
}
