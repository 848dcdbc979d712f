//! The parser's view of the tokens.

use std::ops::Range;

use logos::{Lexer, Logos};
use ribo_budget::Budget;
use ribo_diagnostics::Misleading;

use super::{Parsed, error, excerpt};
use crate::text::syntax::{self, Token};

/// About what the data or the pending operand that a token stands for takes.
const TOKEN_BYTES: usize = 48;

#[derive(Clone)]
pub(super) struct Cursor<'t> {
    lexer: Lexer<'t, Token>,
    token: Token,
    last_end: usize,
    budget: &'t Budget,
}

impl<'t> Cursor<'t> {
    pub fn new(text: &'t str, budget: &'t Budget) -> Cursor<'t> {
        let mut cursor =
            Cursor { lexer: Token::lexer(text), token: Token::End, last_end: 0, budget };
        cursor.advance();
        cursor
    }

    pub fn token(&self) -> Token {
        self.token
    }

    pub fn slice(&self) -> &'t str {
        &self.lexer.source()[self.range()]
    }

    /// At the end, the empty range after the last token.
    pub fn range(&self) -> Range<usize> {
        if self.token == Token::End { self.last_end..self.last_end } else { self.lexer.span() }
    }

    pub fn last_end(&self) -> usize {
        self.last_end
    }

    /// Moves on, and gives the text of the token passed.
    pub fn advance(&mut self) -> &'t str {
        let passed = self.slice();
        self.last_end = self.range().end;
        self.budget.allocate(TOKEN_BYTES + passed.len());
        if self.budget.is_exhausted() {
            // The parser fails on a text that ends here.
            self.token = Token::End;
            return passed;
        }
        loop {
            self.token =
                self.lexer.next().map_or(Token::End, |token| token.unwrap_or(Token::Unknown));
            // A misleading comment stays a token, which no rule expects.
            if self.token != Token::Comment || Misleading::in_line_comment(self.slice()).is_some() {
                return passed;
            }
        }
    }

    /// Whether the token is this word or symbol.
    pub fn is(&self, text: &str) -> bool {
        self.slice() == text
    }

    pub fn is_followed_by(&self, text: &str) -> bool {
        let mut ahead = self.clone();
        ahead.advance();
        ahead.is(text)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.is(text).then(|| self.advance()).is_some()
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    pub fn expected<T>(&self, what: &str) -> Parsed<T> {
        let found = match self.token {
            Token::Comment if let Some(found) = Misleading::in_line_comment(self.slice()) => {
                return self.refuse(&found);
            }
            Token::End => "the end of the text".to_owned(),
            Token::Unknown if self.slice().starts_with(['"', '`']) => {
                return error("this quote is not closed on its line", self.range());
            }
            _ => excerpt(self.slice()),
        };
        error(format!("expected {what}, found {found}"), self.range())
    }

    pub fn text(&mut self) -> Parsed<String> {
        if self.token == Token::Text { self.unquote() } else { self.expected("a text in quotes") }
    }

    /// A name where only a name can stand.
    pub fn label(&mut self) -> Parsed<String> {
        match self.token {
            Token::Word | Token::Integer => Ok(self.advance().to_owned()),
            Token::QuotedName => self.unquote(),
            _ => self.expected("a name"),
        }
    }

    pub fn variable(&mut self) -> Parsed<String> {
        if self.token == Token::QuotedName || syntax::is_plain_variable(self.slice()) {
            self.label()
        } else if self.token == Token::Word {
            let word = self.slice();
            error(
                format!("{word} is a keyword; as a name it needs backticks: `{word}`"),
                self.range(),
            )
        } else {
            self.expected("a name")
        }
    }

    fn refuse<T>(&self, found: &Misleading) -> Parsed<T> {
        let start = self.range().start;
        error(found.to_string(), start + found.range.start..start + found.range.end)
    }

    fn unquote(&mut self) -> Parsed<String> {
        if let Some(found) = Misleading::in_text(self.slice()) {
            return self.refuse(&found);
        }
        let start = self.range().start;
        syntax::unquote(self.advance()).or_else(|offset| {
            let message = r#"unknown escape; there are \n \r \t \0 \\ \" \` and \u{…}"#;
            error(message, start + offset..start + offset + 1)
        })
    }
}
