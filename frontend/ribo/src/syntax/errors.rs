//! The messages for syntax errors. The parser's list of acceptable tokens is never shown: it is boiled
//! down to the one or two things that a person would have meant.

use ribo_diagnostics::Code;
use ribo_diagnostics::lines;
use ribo_diagnostics::wording::{list, quoted};

use super::lexer::Spanned;
use super::token::Token;
use crate::limits;
use crate::reporter::{FileId, Reporter, Span};

/// A token that the grammar has no use for.
pub struct Unexpected<'a> {
    pub file: FileId,
    /// The tokens of the item.
    pub tokens: &'a [Spanned],
    /// Past the last token if the item ended too soon.
    pub index: usize,
    /// The grammar's names for what it could have used, each in quotes.
    pub expected: Vec<String>,
}

impl Unexpected<'_> {
    /// Reports the error. If a separator was forgotten, gives its index and the separator.
    pub fn report(&self, reporter: &mut Reporter) -> Option<(usize, Token)> {
        let found = self.token(self.index);
        if found == Some(Token::Invalid) {
            return None;
        }
        if let Some((index, separator)) = self.forgotten_separator(reporter) {
            let spelling = if separator == Token::Comma { "," } else { ";" };
            report_missing(spelling, self.span(index - 1), reporter);
            return Some((index, separator));
        }

        let wanted = self.wanted();
        let open = self.open_bracket();
        // An empty token was never written: it stands for the end of what was typed at a prompt.
        if found.is_none() || self.span(self.index).range().is_empty() {
            let end = self.span(self.index - 1).after();
            match open.filter(|_| found.is_none()) {
                Some(open) => report_unclosed(open, end, reporter),
                None => {
                    let advice = self.advice(reporter);
                    reporter.error(Code::Syntax, end, format!("expected {wanted}")).advised(advice);
                }
            }
            return None;
        }

        let span = self.span(self.index);
        let message = format!("expected {wanted}, found {}", quoted(reporter.text(span)));
        let advice = self.advice(reporter);
        let error = reporter.error(Code::Syntax, span, message).label("unexpected").advised(advice);
        let is_end = found.is_some_and(|token| token == Token::Semicolon || token.is_closer());
        if let Some(open) = open.filter(|_| is_end && (self.expects(")") || self.expects("]"))) {
            error.also(open, "this is still open");
        }
        None
    }

    fn forgotten_separator(&self, reporter: &Reporter) -> Option<(usize, Token)> {
        // An expression is still wanted after `{`, `;` and `return`, where a `;` is merely allowed.
        let separator = if self.expects("name") || self.expects("]") {
            return None;
        } else if self.expects(";") {
            Token::Semicolon
        } else {
            (self.expects(",") && self.expects("}")).then_some(Token::Comma)?
        };
        let ends_line = match self.token(self.index) {
            None => !self.expects("}"),
            Some(Token::CloseBrace | Token::Let | Token::Var) => true,
            Some(Token::Else | Token::LetElse) => false,
            Some(_) => self.starts_line(self.index, reporter),
        };
        Some((self.run_on_bracket(reporter).or(ends_line.then_some(self.index))?, separator))
    }

    /// A `(` or `[` that starts a line of this statement, and was read as a call or an index.
    fn run_on_bracket(&self, reporter: &Reporter) -> Option<usize> {
        use Token::*;
        let mut depth = 0;
        for index in (1..self.index).rev() {
            depth += self.tokens[index].1.bracket_change();
            match (depth, self.tokens[index - 1].1, self.tokens[index].1) {
                (1.., ..) | (0, _, Semicolon | Comma | OpenBrace) => break,
                (0, previous, OpenParen | OpenBracket)
                    if previous.ends_operand() && self.starts_line(index, reporter) =>
                {
                    return Some(index);
                }
                _ => {}
            }
        }
        None
    }

    fn starts_line(&self, index: usize, reporter: &Reporter) -> bool {
        let gap = Span { end: self.span(index).start, ..self.span(index - 1).after() };
        reporter.text(gap).contains(lines::ENDS)
    }

    fn wanted(&self) -> String {
        let category = if self.expected.is_empty() || self.expects("struct") {
            "an item such as `fn` or `struct`"
        } else if self.expects("var") && self.expects("let") {
            "a statement"
        } else if self.expects("!") {
            "an expression"
        } else if self.expects("fn") && self.expects("[") {
            "a type"
        } else if self.expects("var") {
            "a parameter"
        } else if self.expects("_") {
            "a pattern"
        } else if self.expects("name") {
            "a name"
        } else if self.expects("text") {
            "a text"
        } else if self.expects("text tail") {
            "`}`"
        } else {
            // Operators and the like could continue almost anything, so they come last.
            let likely = [",", ";", "=>", "in", "at", "fn", ")", "]", "}", "{"];
            let mut shown: Vec<_> = likely.into_iter().filter(|each| self.expects(each)).collect();
            // The braces around what was typed at a prompt are not the user's to close.
            if self.open_bracket().is_some_and(|open| open.range().is_empty()) {
                shown.retain(|&each| each != "}");
            }
            if !self.expects("operator") {
                shown.extend([":", "="].into_iter().filter(|each| self.expects(each)));
            }
            if shown.is_empty() || self.expects("->") {
                shown.extend(["->", "(", ">", "|"].into_iter().find(|each| self.expects(each)));
            }
            return list(shown.into_iter().map(quoted), "or");
        };
        category.into()
    }

    /// The innermost bracket that is open before the error.
    fn open_bracket(&self) -> Option<Span> {
        let mut depth = 0;
        let index = self.tokens[..self.index].iter().rposition(|(_, token, _)| {
            depth += token.bracket_change();
            depth > 0
        });
        index.map(|index| self.span(index))
    }

    pub(super) fn expects(&self, terminal: &str) -> bool {
        is_among(terminal, &self.expected)
    }

    pub(super) fn token(&self, index: usize) -> Option<Token> {
        self.tokens.get(index).map(|spanned| spanned.1)
    }

    pub(super) fn span(&self, index: usize) -> Span {
        let (start, _, end) = self.tokens[index];
        Span { file: self.file, start, end }
    }
}

/// Whether the grammar's list of what it could have used, in which each name is quoted, has `terminal`.
pub fn is_among(terminal: &str, expected: &[String]) -> bool {
    expected.iter().any(|each| each.trim_matches('"') == terminal)
}

/// Reports that `separator` should follow what `before` spans.
pub fn report_missing(separator: &str, before: Span, reporter: &mut Reporter) {
    reporter
        .error(Code::Syntax, before.after(), format!("missing `{separator}`"))
        .label(format!("add `{separator}` here"))
        .fix(format_args!("Add `{separator}`"), [(before.after(), separator)]);
}

pub fn report_unclosed(open: Span, end: Span, reporter: &mut Reporter) {
    let message = format!("this {} is never closed", quoted(reporter.text(open)));
    reporter.error(Code::Unclosed, open, message).label("opened here").also(end, "still open here");
}

pub fn report_too_deep(span: Span, reporter: &mut Reporter) {
    (reporter.error(
        Code::LimitExceeded,
        span,
        format!("this nests deeper than the limit of {} levels", limits::NESTING),
    ))
    .help("give some of its parts names, with `let` or as functions");
}

pub fn report_chained_comparison(span: Span, reporter: &mut Reporter) {
    (reporter.error(Code::Syntax, span, "comparisons cannot be chained"))
        .help("join them with `&&`, as in `a < b && b < c`");
}
