//! Parses a file item by item, recovering from errors.
//!
//! When the grammar refuses an item, its tokens are repaired and parsed again: a forgotten `;` or `,`
//! is put in, and any other bad statement is taken out. Each attempt reports an error and errors are
//! limited, so the time stays linear. Lalrpop's own recovery is quadratic in the depth of nesting.

use std::ops::Range;

use lalrpop_util::ParseError;
use ribo_diagnostics::lines;

use super::Symbols;
use super::ast::{Ast, ItemKind};
use super::builder::{Builder, Refusal};
use super::errors::{self, Unexpected};
use super::grammar::ItemParser;
use super::indentation::report_open_block;
use super::lexer::{self, Spanned};
use super::token::Token;
use crate::limits;
use crate::reporter::{FileId, Reporter, Span};

/// Parses the items in `range` of a file.
pub fn parse(
    file: FileId,
    range: Range<usize>,
    symbols: &mut Symbols,
    reporter: &mut Reporter,
) -> Ast {
    let mut lexed = lexer::lex(file, range, symbols, reporter);
    let mut ast =
        Ast { comments: lexed.comments, is_incomplete: !lexed.is_complete, ..Ast::default() };
    let mut rest = if lexed.is_complete { &mut lexed.tokens[..] } else { &mut [] };
    while !reporter.is_full()
        && let Some(tokens) = next_item(&mut rest, reporter.source(file).text(), symbols)
    {
        if parse_item(file, tokens.to_vec(), &mut ast, reporter).is_none() {
            ast.is_incomplete = true;
        }
    }
    ast
}

/// Takes the tokens of one item off `rest`, and marks the names that are keywords in it.
pub fn next_item<'a>(
    rest: &mut &'a mut [Spanned],
    text: &str,
    symbols: &Symbols,
) -> Option<&'a [Spanned]> {
    let length = Some(item_length(rest, text, symbols)).filter(|&length| length > 0)?;
    let tokens = rest.split_off_mut(..length)?;
    mark_keywords(tokens, symbols);
    Some(tokens)
}

/// Counts the tokens up to the start of the next item. While a brace is open, only a keyword in the
/// first column is taken for one.
fn item_length(tokens: &[Spanned], text: &str, symbols: &Symbols) -> usize {
    let mut depth = 0;
    for (index, &(start, token, _)) in tokens.iter().enumerate() {
        depth += brace_change(token);
        let may_start = index > 0
            && (depth <= 0 || text[..start as usize].ends_with(lines::ENDS))
            && !matches!(
                tokens[..index],
                [.., (_, Token::Pub, _)] | [.., (_, Token::Extern, _), _]
            );
        if may_start && starts_item(&tokens[index..], symbols) {
            return index;
        }
    }
    tokens.len()
}

pub(super) fn starts_item(tokens: &[Spanned], symbols: &Symbols) -> bool {
    match tokens[0].1 {
        Token::Struct | Token::Enum | Token::Const | Token::Import | Token::Extern => true,
        Token::Pub => !matches!(tokens[1..], [_, (_, Token::Colon, _), ..]),
        Token::Fn => !matches!(tokens[1..], [(_, Token::OpenParen, _), ..]),
        _ => item_keyword(tokens, symbols).is_some(),
    }
}

/// The keyword that the first token is, if it is a name that starts an item here.
fn item_keyword(tokens: &[Spanned], symbols: &Symbols) -> Option<Token> {
    let &[(_, Token::Name(word), _), (_, next, _), ..] = tokens else { return None };
    match (&symbols[word], next) {
        ("test", Token::Text(_)) => Some(Token::Test),
        ("input", Token::Name(_)) => Some(Token::Input),
        ("cell", Token::Name(_)) => Some(Token::Cell),
        ("type", Token::Name(_)) => Some(Token::Type),
        _ => None,
    }
}

pub(super) fn mark_keywords(tokens: &mut [Spanned], symbols: &Symbols) {
    for index in 2..tokens.len() {
        if let [(_, Token::Name(word), _), (_, Token::Name(_), _), (_, Token::Colon, _)] =
            tokens[index - 2..=index]
            && &symbols[word] == "inout"
        {
            tokens[index - 2].1 = Token::Inout;
        }
    }
    let first = usize::from(tokens[0].1 == Token::Pub);
    if tokens.get(first).is_some_and(|it| it.1 == Token::Enum) {
        let is_tagged = |pair: &[Spanned]| matches!(pair, &[(_, Token::Name(word), _), (_, Token::Text(_), _)] if &symbols[word] == "tagged");
        tokens.windows(2).position(is_tagged).inspect(|&index| tokens[index].1 = Token::Tagged);
    }
    let Some(keyword) = item_keyword(&tokens[first..], symbols) else { return };
    tokens[first].1 = keyword;
    let at = tokens.windows(2).position(|pair| {
        matches!(pair, &[(_, Token::Name(word), _), (_, Token::Text(_), _)] if &symbols[word] == "at")
    });
    if let Some(index) = at.filter(|_| keyword != Token::Test) {
        tokens[index].1 = Token::At;
    }
}

/// Adds the item to `ast`, or gives `None` if its declaration is lost.
pub(super) fn parse_item(
    file: FileId,
    mut tokens: Vec<Spanned>,
    ast: &mut Ast,
    reporter: &mut Reporter,
) -> Option<()> {
    let mut is_damaged = false;
    // Where a separator was just put in. Another error there shows that the guess was wrong.
    let mut guessed_before = None;
    for _ in 0..=limits::DIAGNOSTICS {
        (!reporter.is_full()).then_some(())?;
        let in_time = tokens.iter().copied().take_while(|&(start, _, end)| {
            reporter.blame(Span { file, start, end });
            reporter.budget().work(64);
            !reporter.budget().is_exhausted()
        });
        let parsed = ItemParser::new().parse(&mut Builder::new(file, ast), in_time);
        reporter.budget().check().ok()?;
        // Empty tokens may share a place, so a refused one is found as itself.
        let refused = match &parsed {
            Err(ParseError::UnrecognizedToken { token, .. }) if token.0 == token.2 => {
                tokens.iter().position(|each| each == token)
            }
            _ => None,
        };
        let (at, expected) = match parsed {
            Ok(mut item) => {
                let has_body =
                    matches!(item.kind, ItemKind::Function { .. } | ItemKind::Test { .. });
                item.is_damaged = is_damaged;
                ast.items.push(item);
                return (has_body || !is_damaged).then_some(());
            }
            Err(ParseError::User { error: Refusal::TooDeep(span) }) => {
                errors::report_too_deep(span, reporter);
                return None;
            }
            Err(ParseError::User { error: Refusal::ChainedComparison(span) }) => {
                errors::report_chained_comparison(span, reporter);
                (span.start, None)
            }
            Err(ParseError::UnrecognizedToken { token, expected }) => (token.0, Some(expected)),
            Err(ParseError::UnrecognizedEof { expected, .. }) => (u32::MAX, Some(expected)),
            Err(
                ParseError::ExtraToken { token: (at, ..) }
                | ParseError::InvalidToken { location: at },
            ) => (at, Some(Vec::new())),
        };
        if report_open_block(file, &tokens, at, reporter) {
            return None;
        }
        // An inserted separator is empty, and lies before a token that starts at the same place.
        let index = refused.unwrap_or_else(|| tokens.partition_point(|&(_, _, end)| end <= at));
        if let Some(expected) = expected.filter(|_| guessed_before != Some(at))
            && let Some((gap, separator)) =
                (Unexpected { file, tokens: &tokens, index, expected }).report(reporter)
        {
            let end = tokens[gap - 1].2;
            tokens.insert(gap, (end, separator, end));
            guessed_before = Some(at);
            continue;
        }
        tokens.drain(statement_around(&tokens, index, reporter.source(file).text())?);
        is_damaged = true;
    }
    None
}

/// The tokens of the innermost statement that holds `index`; in braces that hold no statements, all
/// that is between them.
fn statement_around(tokens: &[Spanned], index: usize, text: &str) -> Option<Range<usize>> {
    let ends_statement = |at: usize| {
        let [(_, token, end), (start, next, _), ref rest @ ..] = tokens[at..] else { return false };
        let ends_line = text[end as usize..start as usize].contains(lines::ENDS);
        match (token, next) {
            // Not the `;` of `[x; n]`.
            (Token::Semicolon, _) => {
                ends_line || !matches!(rest, [(_, Token::CloseBracket, _), ..])
            }
            (Token::CloseBrace, Token::Name(_) | Token::Let | Token::Var) => ends_line,
            (Token::CloseBrace, Token::If | Token::For | Token::While | Token::Match) => ends_line,
            _ => false,
        }
    };
    let mut depth = 0;
    let start = 1
        + (0..index).rfind(|&at| {
            let is_boundary = depth == 0 && ends_statement(at);
            depth += brace_change(tokens[at].1);
            is_boundary || depth > 0
        })?;
    depth = 0;
    let last = (index..tokens.len()).find(|&at| {
        depth += brace_change(tokens[at].1);
        depth < 0 || depth == 0 && ends_statement(at)
    })?;
    Some(start..last + usize::from(depth == 0)).filter(|range| !range.is_empty())
}

fn brace_change(token: Token) -> i32 {
    i32::from(token == Token::OpenBrace) - i32::from(token == Token::CloseBrace)
}
