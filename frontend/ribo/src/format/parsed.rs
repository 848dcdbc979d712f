//! A source without syntax errors, as a tree and as the tokens and comments that it is spelled with.

use std::mem::discriminant;
use std::ops::Range;

use ribo_budget::Budget;
use ribo_diagnostics::{Diagnostic, Source, lines};

use crate::files::{require_size, unreadable};
use crate::limits;
use crate::reporter::Reporter;
use crate::syntax::ast::{Ast, ExprKind, Statement};
use crate::syntax::{self, Symbols, Token};

pub struct Parsed {
    source: Source,
    pub ast: Ast,
    /// The last is empty, and stands for the end of the file.
    pub words: Vec<Word>,
    pub comments: Vec<Comment>,
}

pub struct Word {
    pub token: Token,
    pub range: Range<u32>,
    pub before: Distance,
}

pub struct Comment {
    pub range: Range<u32>,
    pub before: Distance,
    pub after: Distance,
}

/// All that the formatter knows of a stretch of white space.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Distance {
    SameLine,
    NextLine,
    Blank,
}

impl Parsed {
    pub fn new(
        name: &str,
        bytes: &[u8],
        symbols: &mut Symbols,
        budget: &Budget,
    ) -> Result<Self, Vec<Diagnostic>> {
        require_size(bytes).map_err(|error| unreadable(name, &error))?;
        let mut reporter = Reporter::within(budget);
        let (file, is_text) = reporter.add_file(name, bytes);
        let ast = is_text.then(|| syntax::parse(file, 0..bytes.len(), symbols, &mut reporter));
        let Some(ast) = ast.filter(|_| !reporter.has_failed()) else {
            return Err(reporter.finish());
        };

        let source = reporter.source(file).clone();
        let before = |start: u32| {
            let earlier = &source.text()[..start as usize];
            Distance::across(&earlier[earlier.trim_ascii_end().len()..])
        };
        let after = |end: u32| {
            let later = &source.text()[end as usize..];
            Distance::across(&later[..later.len() - later.trim_ascii_start().len()])
        };
        let tokens = syntax::lex(file, 0..bytes.len(), symbols, &mut reporter).tokens;
        budget.allocate((tokens.len() + ast.comments.len()) * limits::PRINTED_TOKEN_BYTES);
        if reporter.has_failed() {
            return Err(reporter.finish());
        }
        let end = bytes.len() as u32;
        let words = (tokens.into_iter())
            .map(|(start, token, end)| Word { token, range: start..end, before: before(start) })
            .chain([Word { token: Token::Invalid, range: end..end, before: Distance::NextLine }])
            .collect();
        let comments = (ast.comments.iter())
            .map(|span| Comment {
                range: span.start..span.end,
                before: before(span.start),
                after: after(span.end),
            })
            .collect();
        Ok(Self { source, ast, words, comments })
    }

    pub fn text(&self, range: &Range<u32>) -> &str {
        &self.source.text()[range.start as usize..range.end as usize]
    }

    /// The lines of a comment, without white space at their ends.
    pub fn lines(&self, comment: &Comment) -> impl Iterator<Item = &str> {
        lines::split(self.text(&comment.range)).map(str::trim_end)
    }

    /// The indentation of a comment that starts its line, if its other lines all start with it.
    pub fn margin(&self, comment: &Comment) -> Option<&str> {
        let before = self.text(&(0..comment.range.start));
        let (earlier, margin) = before.split_at(before.trim_end_matches([' ', '\t']).len());
        let mut others = self.lines(comment).skip(1);
        (earlier.ends_with(lines::ENDS)
            && others.all(|line| line.is_empty() || line.starts_with(margin)))
        .then_some(margin)
    }

    pub fn words_in(&self, range: Range<u32>) -> impl Iterator<Item = &Word> {
        let first = self.words.partition_point(|word| word.range.start < range.start);
        self.words[first..].iter().take_while(move |word| word.range.start < range.end)
    }

    pub fn has_comment_in(&self, range: Range<u32>) -> bool {
        let first = self.comments.partition_point(|comment| comment.range.start < range.start);
        self.comments.get(first).is_some_and(|comment| comment.range.start < range.end)
    }

    /// Whether the two differ only in white space and in separators that mean nothing. They must
    /// have been parsed with the same symbols.
    pub fn says_the_same_as(&self, other: &Self) -> bool {
        self.tokens().eq(other.tokens())
            && self.nodes().eq(other.nodes())
            && self.semicolons().eq(other.semicolons())
            && self.ast.patterns.len() == other.ast.patterns.len()
            && self.ast.types.len() == other.ast.types.len()
            && self.comment_lines().eq(other.comment_lines())
    }

    fn tokens(&self) -> impl Iterator<Item = Token> {
        self.words.iter().filter_map(|word| match word.token {
            Token::Comma | Token::Semicolon => None,
            Token::JoinedGreater => Some(Token::Greater),
            Token::JoinedBar => Some(Token::Bar),
            token => Some(token),
        })
    }

    /// The tree's shape: the kinds of its expressions, children before parents.
    fn nodes(&self) -> impl Iterator<Item = std::mem::Discriminant<ExprKind>> {
        self.ast.exprs.values().map(|expr| discriminant(&expr.kind))
    }

    fn semicolons(&self) -> impl Iterator<Item = bool> {
        let statements = self.ast.exprs.values().flat_map(|expr| match &expr.kind {
            ExprKind::Block(statements, _) => &statements[..],
            _ => &[],
        });
        statements.map(Statement::has_semicolon)
    }

    fn comment_lines(&self) -> impl Iterator<Item = &str> {
        self.comments.iter().flat_map(|comment| self.lines(comment)).map(str::trim_start)
    }
}

impl Distance {
    fn across(white_space: &str) -> Self {
        match lines::split(white_space).skip(1).take(2).count() {
            0 => Self::SameLine,
            1 => Self::NextLine,
            _ => Self::Blank,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agree(left: &str, right: &str) -> bool {
        let mut symbols = Symbols::default();
        let [left, right] = [left, right].map(|body| {
            let source = format!("fn f() {{ {body} }}");
            Parsed::new("a.ribo", source.as_bytes(), &mut symbols, &Budget::default()).unwrap()
        });
        left.says_the_same_as(&right)
    }

    #[test]
    fn only_layout_may_differ() {
        assert!(agree("g(a,b,);;| |x /* c */", "g(a, b); || x\n/* c */"));
        for (left, right) in [
            ("a + b", "a - b"),
            ("\"a\"", "\"a \""),
            ("(a,)", "(a)"),
            ("[a, -b]", "[a - b]"),
            ("[a; b]", "[a, b]"),
            ("a;", "a"),
            ("if a {};", "if a {}"),
            ("let (a,) = b;", "let (a) = b;"),
            ("let a: (T,) = b;", "let a: (T) = b;"),
            ("a /* c */", "a"),
            ("/* c */ /* d */", "/* d */ /* c */"),
        ] {
            assert!(!agree(left, right), "{left} and {right}");
        }
    }
}
