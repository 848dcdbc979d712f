//! Gathers lines until their brackets, texts and comments are closed.

use super::token::Token;
use super::{Symbols, lexer};
use crate::diagnostic::Source;
use crate::diagnostic::reporter::Reporter;
use crate::limits;

/// One input of a prompt, as far as it has been typed.
#[derive(Default)]
pub struct Lines {
    text: String,
    /// Stands for the earlier lines when the next is scanned, so that each is scanned once.
    reopener: String,
    /// The closers of the brackets that are open, outside any text.
    awaited: Vec<Token>,
}

/// Texts and comments that nest deeper end the input, or each line would cost as much as them all.
const MAX_REOPENER: usize = 1_000;

impl Lines {
    /// Adds a line without its end, and gives the whole input if nothing is left open.
    pub fn push(&mut self, line: &str) -> Option<String> {
        self.text.extend([line, "\n"]);
        (self.scan(line) || self.text.len() > limits::SOURCE_BYTES).then(|| self.take())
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
    fn scan(&mut self, line: &str) -> bool {
        let (mut reporter, text) = (Reporter::default(), [&self.reopener, line, "\n"].concat());
        let (whole, file) = (0..text.len(), reporter.add_source(Source::new("", text)));
        let lexed = lexer::lex(file, whole, &mut Symbols::default(), &mut reporter);
        // The lexer skips what follows a stray character, and that may have held closers.
        if lexed.tokens.iter().all(|&(_, token, _)| token != Token::Invalid) {
            let mut open_texts = 0;
            for (_, token, _) in lexed.tokens {
                open_texts += i32::from(matches!(token, Token::TextHead(_)));
                open_texts -= i32::from(matches!(token, Token::TextTail(_)));
                if open_texts == 0 {
                    self.awaited.extend(token.closer());
                    if token.is_closer() && self.awaited.pop() != Some(token) {
                        return true;
                    }
                }
            }
            self.reopener = lexed.reopener;
        }
        reporter.is_full()
            || self.reopener.len() > MAX_REOPENER
            || self.awaited.is_empty() && self.reopener.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::Lines;

    #[test]
    fn an_input_ends_at_the_line_that_closes_everything() {
        for input in [
            "f(1)",
            "f([\n1,\n])",
            "f( // )\n\")\"\n)",
            "[\"a \\\" ]\n*/\nb\", /* \" /*\n*/ ]\n*/\n]",
            "(\"${f(\n\"}\n\"\n)} )\n${[\n]}\"\n)",
            "{\nf('a')\n}",
            "f('a')",
            "{ [\n)",
        ] {
            let mut lines = Lines::default();
            let ended: Vec<_> = input.lines().filter_map(|line| lines.push(line)).collect();
            assert_eq!(ended, [input]);
        }
    }
}
