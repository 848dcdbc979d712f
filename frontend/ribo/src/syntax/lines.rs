//! Gathers lines until their brackets, texts and comments are closed.

use super::token::Token;
use super::{Symbols, lexer};
use crate::diagnostic::Source;
use crate::diagnostic::reporter::Reporter;

/// One input of a prompt, as far as it has been typed.
#[derive(Default)]
pub struct Lines {
    text: String,
    /// Where the lines start that are not scanned yet, since a text or a comment is open in them.
    scanned: usize,
    /// The closers of the brackets that are open before there.
    awaited: Vec<Token>,
}

impl Lines {
    /// Adds a line without its end, and gives the whole input if nothing is left open.
    pub fn push(&mut self, line: &str) -> Option<String> {
        let was_quoting = self.scanned < self.text.len();
        self.text.extend([line, "\n"]);
        let may_close = !was_quoting || line.contains('"') || line.contains("*/");
        (may_close && self.scan()).then(|| self.take())
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// Gives the input, finished or not, and starts a new one.
    pub fn take(&mut self) -> String {
        let mut text = std::mem::take(self).text;
        text.pop();
        text
    }

    /// Tells whether the input is finished, or so wrong that no further line could mend it.
    fn scan(&mut self) -> bool {
        let (mut reporter, rest) = (Reporter::default(), &self.text[self.scanned..]);
        let file = reporter.add_source(Source::new("", rest));
        let lexed = lexer::lex(file, 0..rest.len(), &mut Symbols::default(), &mut reporter);
        if !lexed.is_complete {
            return reporter.is_full();
        }
        self.scanned = self.text.len();
        // The lexer skips what follows a stray character, and that may have held closers.
        let is_readable = lexed.tokens.iter().all(|&(_, token, _)| token != Token::Invalid);
        for &(_, token, _) in lexed.tokens.iter().filter(|_| is_readable) {
            self.awaited.extend(token.closer());
            if token.is_closer() && self.awaited.pop() != Some(token) {
                return true;
            }
        }
        self.awaited.is_empty()
    }
}
