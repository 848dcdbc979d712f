//! The text that is passed over: comments, and the branch that `[IF]` does not take.
//!
//! A `(` or a branch may go on over lines, which a prompt hands over one at a time. So what is open
//! is part of the machine's state, and the text interpreter goes on with it.

use ribo_diagnostics::Misleading;
use ribo_ir::Span;

use super::Machine;
use crate::blocks::LINE_BYTES;
use crate::error::{BAD_STRUCTURE, Result, Stop};
use crate::input::Parsed;
use crate::memory::TO_IN;
use crate::service::Service::{self, BracketElse, BracketIf, BracketThen};

/// What is being passed over, with the word that started it.
#[derive(Clone, Copy)]
pub(super) enum Skipping {
    Comment(Span),
    Branch { start: Span, inner_ifs: usize },
}

impl Machine<'_> {
    /// `(`. A comment goes on over lines, but not past the end of a block or an evaluated text.
    pub(super) fn skip_comment(&mut self, start: Span) -> Result<()> {
        let comment = self.parse(b')', false)?;
        let is_open = comment.delimiter.is_none() && !self.input.is_nested();
        self.skipping = is_open.then_some(Skipping::Comment(start));
        refuse(&comment, Misleading::in_text)
    }

    /// `\`, or the `#!` that a script starts with.
    pub(super) fn skip_line(&mut self) -> Result<()> {
        if self.input.is_in_block() {
            self.memory.set(TO_IN, (self.word_offset + 1).next_multiple_of(LINE_BYTES) as i64);
            return Ok(());
        }
        refuse(&self.parse(b'\n', false)?, Misleading::in_line_comment)
    }

    pub(super) fn skip_branch(&mut self) {
        self.skipping = Some(Skipping::Branch { start: self.input.word, inner_ifs: 0 });
    }

    /// Passes over a word of a branch. As the standard has it, `(` and `\` hide nothing there.
    pub(super) fn skip_word(&mut self, word: &Parsed) -> Result<()> {
        let is = |service: Service| word.text.eq_ignore_ascii_case(service.name().as_bytes());
        match &mut self.skipping {
            Some(Skipping::Branch { inner_ifs: 0, .. }) if is(BracketElse) || is(BracketThen) => {
                self.skipping = None;
            }
            Some(Skipping::Branch { inner_ifs, .. }) if is(BracketIf) => *inner_ifs += 1,
            Some(Skipping::Branch { inner_ifs, .. }) if is(BracketThen) => *inner_ifs -= 1,
            _ => {}
        }
        refuse(word, Misleading::in_text)
    }

    /// Fails if `what`, which has ended, has left a comment or a branch open.
    pub(super) fn require_nothing_skipped(&mut self, what: &str) -> Result<()> {
        let (inside, start, remark) = match self.skipping.take() {
            None => return Ok(()),
            Some(Skipping::Comment(start)) => ("a comment", start, "this has no `)`"),
            Some(Skipping::Branch { start, .. }) => {
                ("a branch of `[IF]`", start, "this has no `[THEN]`")
            }
        };
        Err(Stop::error(BAD_STRUCTURE, format!("{what} ends inside {inside}")).at(start, remark))
    }
}

/// Fails if `find` finds a character that could disguise code.
fn refuse(skipped: &Parsed, find: fn(&str) -> Option<Misleading>) -> Result<()> {
    match find(&String::from_utf8_lossy(&skipped.text)) {
        Some(found) => Err(Stop::error(BAD_STRUCTURE, found.to_string()).at(skipped.span, "")),
        None => Ok(()),
    }
}
