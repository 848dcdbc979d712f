//! Makes an item of tokens that the grammar refuses, keeping as many of them as it can.
//!
//! `parser` repairs an item only far enough to find its next error, and drops the statement that is
//! being typed. An editor asks about exactly that statement, so here it is completed instead:
//!
//! ```text
//! let n = total(order.          let n = total(order.□);
//! if n > 0                 =>   if n > 0 {}
//! ```
//!
//! At a refused token, tokens that the grammar expects are put in until it is accepted. If a few do
//! not suffice, they are taken back and the token is dropped. What is put in has an empty span, and
//! `□` is a name without letters. This is the local repair of Burke and Fisher (1987), with a fixed
//! order of preference in place of their search.

use lalrpop_util::ParseError;
use ribo_budget::Budget;

use super::ast::{Ast, Item, ItemKind};
use super::builder::{Builder, Refusal};
use super::errors::is_among;
use super::grammar::ItemParser;
use super::lexer::Spanned;
use super::token::Token;
use super::{Symbol, Symbols};
use crate::reporter::FileId;

/// Each attempt parses the item again, so this bound keeps the time linear.
const ATTEMPTS: usize = 100;
/// How many tokens may be put in before one that is refused.
const INSERTIONS: usize = 8;

pub struct Mended {
    pub item: Item,
    /// Where the first token was put in or dropped.
    pub first_repair: Option<u32>,
}

/// The item's nodes are added to `ast`. Gives `None` if the tokens do not even start an item.
pub fn mend(
    file: FileId,
    mut tokens: Vec<Spanned>,
    ast: &mut Ast,
    symbols: &mut Symbols,
    budget: &Budget,
) -> Option<Mended> {
    let (blank, mut first_repair) = (symbols.intern(""), None);
    // The tokens that were put in before the one that is still refused.
    let mut inserted = 0..0;
    for attempt in 1..=ATTEMPTS {
        if attempt == ATTEMPTS {
            drop_body(&mut tokens);
        }
        let mut read = 0;
        let counted = tokens.iter().copied().inspect(|_| read += 1);
        let parsed = ItemParser::new().parse(&mut Builder::new(file, ast), counted);
        budget.work(64 * read);
        budget.check().ok()?;
        let (index, expected) = match parsed {
            Ok(item) => return Some(Mended { item, first_repair }),
            Err(ParseError::User { error: Refusal::TooDeep(_) }) => return None,
            Err(ParseError::User { error: Refusal::ChainedComparison(span) }) => {
                let [from, to] =
                    [span.start, span.end].map(|at| tokens.partition_point(|it| it.0 < at));
                tokens.splice(from..to, [(span.start, Token::Name(blank), span.start)]);
                (first_repair, inserted) = (first_repair.or(Some(span.start)), 0..0);
                continue;
            }
            Err(ParseError::UnrecognizedEof { expected, .. }) => (tokens.len(), expected),
            Err(ParseError::UnrecognizedToken { expected, .. }) => (read - 1, expected),
            Err(ParseError::ExtraToken { .. } | ParseError::InvalidToken { .. }) => {
                (read - 1, Vec::new())
            }
        };
        let gap = Gap { tokens: &tokens, index, expected };
        if index == 0 || gap.expects("struct") {
            return None;
        }
        let end = tokens[index - 1].2;
        first_repair.get_or_insert(end);
        if index > inserted.end || inserted.is_empty() {
            inserted = index..index;
        }
        let may_insert = inserted.len() < INSERTIONS || index == tokens.len();
        match gap.filler(blank).filter(|_| may_insert && index == inserted.end) {
            Some(filler) => {
                inserted.end += filler.len();
                tokens.splice(index..index, filler.into_iter().map(|token| (end, token, end)));
            }
            // The item is whole, and the rest belongs to none.
            None if gap.expected.is_empty() && inserted.is_empty() => tokens.truncate(index),
            None => {
                let is_at_end = inserted.end == tokens.len();
                let first = inserted.start - usize::from(is_at_end);
                tokens.drain(first..inserted.end + usize::from(!is_at_end));
                inserted = 0..0;
            }
        }
    }
    None
}

/// Empties the body of a function or a test, which leaves its declaration and its extent.
pub fn drop_body(tokens: &mut Vec<Spanned>) {
    let has_body = tokens.iter().take(2).any(|it| matches!(it.1, Token::Fn | Token::Test));
    if let Some(open) = tokens.iter().position(|it| it.1 == Token::OpenBrace).filter(|_| has_body) {
        let end = tokens[tokens.len() - 1].2;
        tokens.splice(open + 1.., [(end, Token::CloseBrace, end)]);
    }
}

impl Mended {
    /// Where the part starts that may mean something else than was intended: the body's statement
    /// that holds the first repair. `None` if the repair touches the declaration.
    pub fn doubtful_from(&self, ast: &Ast) -> Option<u32> {
        use super::ast::{ExprKind, Statement};
        let (ItemKind::Function { body, .. }
        | ItemKind::Test { body }
        | ItemKind::Const { value: body, .. }
        | ItemKind::Cell { value: body, .. }) = self.item.kind
        else {
            return None;
        };
        let (repair, body) = (self.first_repair?, &ast.exprs[body]);
        let ExprKind::Block(statements, value) = &body.kind else {
            return (body.span.start <= repair).then_some(body.span.start);
        };
        let starts = statements.iter().map(|statement| match *statement {
            Statement::Let { pattern, .. } => ast.patterns[pattern].span.start,
            Statement::Expr { value, .. } => ast.exprs[value].span.start,
        });
        let last = value.map(|value| ast.exprs[value].span.start);
        [body.span.start].into_iter().chain(starts).chain(last).filter(|&it| it < repair).max()
    }
}

/// The place before a refused token, or the end of an unfinished item.
struct Gap<'a> {
    tokens: &'a [Spanned],
    index: usize,
    /// The grammar's names for what it could use here, each in quotes.
    expected: Vec<String>,
}

impl Gap<'_> {
    /// What brings the open construct nearest to its end.
    fn filler(&self, blank: Symbol) -> Option<Vec<Token>> {
        use Token::*;
        let next = self.tokens.get(self.index).map(|it| it.1);
        let follows_value = self.expects("operator");
        let is_closure_param = self.expects(":") && self.expects(",") && !follows_value;
        let lacks = |opener| self.surplus(opener) < 0 && !next.is_none_or(Token::is_closer);
        let choices = [
            ("(", OpenParen, lacks(OpenParen)),
            ("[", OpenBracket, lacks(OpenBracket)),
            (")", CloseParen, self.surplus(OpenParen) > 0),
            ("]", CloseBracket, self.surplus(OpenBracket) > 0),
            ("}", CloseBrace, self.surplus(OpenBrace) > 0 && next.is_none_or(Token::is_closer)),
            ("=>", FatArrow, true),
            ("in", In, true),
            ("at", At, true),
            (">", Greater, !follows_value),
            ("|", Bar, is_closure_param),
            (";", Semicolon, !self.expects("let") && !self.expects("]")),
            (",", Comma, true),
            ("=", Equals, !follows_value),
            (":", Colon, !follows_value),
            ("name", Name(blank), true),
            ("text", Text(blank), true),
            ("fn", Fn, true),
            ("{", OpenBrace, true),
            ("(", OpenParen, !follows_value),
        ];
        let (_, token, _) =
            choices.into_iter().find(|&(name, _, suits)| suits && self.expects(name))?;
        let needs_closer = token == OpenBrace && self.surplus(OpenBrace) >= 0;
        Some(if needs_closer { vec![OpenBrace, CloseBrace] } else { vec![token] })
    }

    /// How many more of `opener` than of its closer the item has.
    fn surplus(&self, opener: Token) -> i32 {
        let is_of_pair = |token: &Token| *token == opener || Some(*token) == opener.closer();
        self.tokens.iter().map(|it| it.1).filter(is_of_pair).map(Token::bracket_change).sum()
    }

    fn expects(&self, terminal: &str) -> bool {
        is_among(terminal, &self.expected)
    }
}
