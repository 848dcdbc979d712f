//! Gathers lines until their brackets, texts and comments are closed, and nothing more must follow.

use ribo_budget::Budget;
use ribo_diagnostics::Source;

use super::token::Token;
use super::{Symbols, lexer};
use crate::limits;
use crate::reporter::Reporter;

/// One input of a prompt, as far as it has been typed.
#[derive(Default)]
pub struct Lines {
    text: String,
    /// Reopens the texts and comments that the earlier lines left open. It is put before the next line
    /// in their place, so that each line is scanned once.
    open_prefix: String,
    /// The closers of the brackets that are open, outside any text.
    awaited: Vec<Token>,
    top_level: TopLevel,
}

/// What the tokens outside all brackets say of the rest of the input.
#[derive(Default)]
struct TopLevel {
    last: Option<Token>,
    awaits_block: bool,
    /// An `extern` has no body, and may end in the `>` of a type.
    is_extern: bool,
    /// A command's operand may be a path.
    is_command: bool,
}

/// Texts and comments that nest deeper than this end the input. Otherwise the prefix would grow with
/// each line, and scanning would be quadratic.
const MAX_OPEN_PREFIX: usize = 1_000;

impl Lines {
    /// Adds a line without its end, and gives the whole input if nothing is left open. An input
    /// that is too large for `budget` ends too, to be refused when it is checked.
    pub fn push(&mut self, line: &str, budget: &Budget) -> Option<String> {
        self.text.extend([line, "\n"]);
        let is_too_large = self.text.len() > limits::SOURCE_BYTES.min(budget.room());
        (is_too_large || self.scan(line, budget)).then(|| self.take())
    }

    /// The lines so far, each with its end.
    pub fn text(&self) -> &str {
        &self.text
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
    fn scan(&mut self, line: &str, budget: &Budget) -> bool {
        let (mut reporter, text) =
            (Reporter::within(budget), [&self.open_prefix, line, "\n"].concat());
        let (whole, file) = (0..text.len(), reporter.add_source(Source::new("", text)));
        let lexed = lexer::lex(file, whole, &mut Symbols::default(), &mut reporter);
        // The lexer skips some of what follows a stray character, and that may have held closers.
        if lexed.tokens.iter().all(|&(_, token, _)| token != Token::Invalid) {
            let mut open_texts = 0;
            for (_, token, _) in lexed.tokens {
                open_texts += i32::from(matches!(token, Token::TextHead(_)));
                open_texts -= i32::from(matches!(token, Token::TextTail(_)));
                if open_texts == 0 {
                    if self.awaited.is_empty() {
                        self.top_level.add(token);
                    }
                    self.awaited.extend(token.closer());
                    if token.is_closer() && self.awaited.pop() != Some(token) {
                        return true;
                    }
                }
            }
            self.open_prefix = lexed.open_prefix;
        } else {
            self.top_level = TopLevel::default();
        }
        let goes_on = self.top_level.goes_on() && !line.trim().is_empty();
        reporter.is_full()
            || self.open_prefix.len() > MAX_OPEN_PREFIX
            || self.awaited.is_empty() && self.open_prefix.is_empty() && !goes_on
    }
}

impl TopLevel {
    fn add(&mut self, token: Token) {
        use Token::*;
        match (self.last.replace(token), token) {
            (None, Colon) => self.is_command = true,
            (_, Extern) => self.is_extern = true,
            (Some(Fn), Name(_)) => self.awaits_block = !self.is_extern,
            (_, Struct | Enum | If | Else | LetElse | Match | For | While | Loop) => {
                self.awaits_block = true
            }
            (_, OpenBrace | Semicolon) => (self.awaits_block, self.is_extern) = (false, false),
            _ => {}
        }
    }

    fn goes_on(&self) -> bool {
        use Token::*;
        let awaits_operand = match self.last {
            Some(Greater) => !self.is_extern,
            Some(
                Operator(_) | Update(_) | Ampersand | Minus | Less | Bar | As | Equals | Comma
                | Arrow,
            ) => true,
            _ => false,
        };
        !self.is_command && (awaits_operand || self.awaits_block)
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
            "{\nf('ab')\n}",
            "f('ab')",
            "f(r#\"a\"\n)\"#, ')')",
            "{ [\n)",
            "1 + // one\n// two\n2 >\n3 ||\nf(4,)",
            "let y =\n|x|\n\"${x}\"",
            "fn f<T>(x: T) ->\nOption<T>\n{ None }",
            "fn f(\n)\n{}",
            "if a\n{ 1 } else\n{ 2 }",
            "let f: fn(Int) = g",
            "extern \"h\" fn f() ->\nOption<Int>",
            "1 +\n ",
            "1 +\n'ab'",
            ":load lib/",
        ] {
            let mut lines = Lines::default();
            let ended: Vec<_> =
                input.lines().filter_map(|line| lines.push(line, &Default::default())).collect();
            assert_eq!(ended, [input]);
        }
    }
}
