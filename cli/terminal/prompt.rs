//! What the prompts of ribo and Forth share: line editing, history and Ctrl-C.
//!
//! Only a person gets these. Piped input is read line by line, and Ctrl-C ends the command.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use ribo::platform::Interruptible;
use ribo::{Error, Run};
use ribo_diagnostics::lines;
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor, Helper};

use super::{read_line, say};

pub struct Prompt<'a> {
    editor: Option<Editor<Completion<'a>, FileHistory>>,
    history: Option<PathBuf>,
    is_interrupted: Arc<AtomicBool>,
}

pub enum Typed {
    /// Without its last newline. Pasted or recalled, it may be several lines.
    Line(String),
    /// Ctrl-C.
    Cancelled,
    End,
}

/// From the line before the cursor: where its last word starts, and what may replace that word.
type Complete<'a> = dyn Fn(&str) -> (usize, Vec<String>) + 'a;

struct Completion<'a>(Box<Complete<'a>>);

const HISTORY_ENTRIES: usize = 1_000;

impl<'a> Prompt<'a> {
    /// Makes Ctrl-C stop the evaluations of `run`. `language` names the file of the history.
    pub fn open(language: &str, greeting: &str, run: &mut Run) -> Result<Self, Error> {
        let mut prompt = Self { editor: None, history: None, is_interrupted: Arc::default() };
        if !io::stdin().is_terminal() {
            return Ok(prompt);
        }
        #[cfg(unix)]
        super::signals::release_interrupt();
        let flag = &prompt.is_interrupted;
        signal_hook::flag::register(signal_hook::consts::SIGINT, flag.clone())
            .map_err(unreadable)?;
        run.tuning.platform = Arc::new(Interruptible(flag.clone()));
        run.limits.timeout.get_or_insert(Duration::MAX);
        if !io::stdout().is_terminal() {
            return Ok(prompt);
        }

        say(greeting);
        let config = Config::builder().max_history_size(HISTORY_ENTRIES).map_err(unreadable)?;
        let config = config.completion_type(CompletionType::List);
        let editor = prompt.editor.insert(Editor::with_config(config.build()).map_err(unreadable)?);
        // A prompt works without its history, as in its first session.
        let folder = crate::files::data_folder().filter(|it| std::fs::create_dir_all(it).is_ok());
        prompt.history = folder.map(|folder| folder.join(format!("{language}-history")));
        _ = prompt.history.as_ref().map(|file| editor.load_history(file));
        Ok(prompt)
    }

    pub fn complete_with(&mut self, complete: impl Fn(&str) -> (usize, Vec<String>) + 'a) {
        if let Some(editor) = &mut self.editor {
            editor.set_helper(Some(Completion(Box::new(complete))));
        }
    }

    pub fn read(&mut self, prompt: &str) -> Result<Typed, Error> {
        let typed = match self.editor.as_mut().map(|editor| editor.readline(prompt)) {
            Some(Ok(line)) => Typed::Line(line),
            Some(Err(ReadlineError::Interrupted)) => Typed::Cancelled,
            Some(Err(ReadlineError::Eof)) => Typed::End,
            Some(Err(error)) => return Err(unreadable(error)),
            None => match read_line(io::stdin().lock()).map_err(unreadable)? {
                Some(line) => Typed::Line(Vec::from_iter(lines::lines(&line)).join("\n")),
                None => Typed::End,
            },
        };
        self.is_interrupted.store(false, Ordering::Relaxed);
        Ok(typed)
    }

    /// Whether Ctrl-C was pressed since the last line was read. If so, the line on which the
    /// terminal echoed it is ended.
    pub fn take_interrupt(&self) -> bool {
        let was_interrupted = self.is_interrupted.swap(false, Ordering::Relaxed);
        say(if was_interrupted { "\n" } else { "" });
        was_interrupted
    }

    /// Adds to the history, which is saved at once, so that a session that is killed loses none.
    pub fn remember(&mut self, input: &str) {
        if let Some(editor) = &mut self.editor
            && let (Ok(true), Some(file)) = (editor.add_history_entry(input), &self.history)
        {
            _ = editor.append_history(file);
        }
    }
}

fn unreadable(error: impl std::fmt::Display) -> Error {
    Error::input(format!("cannot read the input: {error}"))
}

impl Completer for Completion<'_> {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &rustyline::Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let before = &line[..cursor];
        // Here a tab indents, as it does in text that a terminal pastes key by key.
        if before.is_empty() || before.ends_with(char::is_whitespace) && !before.starts_with(':') {
            return Ok((cursor, vec!["    ".into()]));
        }
        Ok(self.0(before))
    }
}

impl Helper for Completion<'_> {}
impl rustyline::highlight::Highlighter for Completion<'_> {}
impl rustyline::validate::Validator for Completion<'_> {}

impl rustyline::hint::Hinter for Completion<'_> {
    type Hint = String;
}
