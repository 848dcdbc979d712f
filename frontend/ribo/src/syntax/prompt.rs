//! Parses what is typed at a prompt: items and statements in any order, without a last `;`.
//!
//! The grammar knows only items, so the statements are parsed as the body of one. The tokens that
//! this adds are empty, and no error may point at them: brackets are matched beforehand.

use ribo_diagnostics::Code;
use ribo_diagnostics::wording::quoted;

use super::ast::{Ast, ExprId, ItemKind};
use super::lexer::{self, Spanned};
use super::mend::mend;
use super::parser::{mark_keywords, parse_item, starts_item};
use super::token::Token;
use super::{Cursor, Symbol, Symbols, errors, lex_quietly};
use crate::reporter::{FileId, Reporter, Span};

pub struct PromptInput {
    pub ast: Ast,
    /// The block of all the statements, if there are any.
    pub statements: Option<ExprId>,
    /// Every name in them, some more than once.
    pub names: Vec<Symbol>,
}

/// Gives `None` after reporting errors.
pub fn parse_prompt_input(
    file: FileId,
    symbols: &mut Symbols,
    reporter: &mut Reporter,
) -> Option<PromptInput> {
    let whole = 0..reporter.source(file).text().len();
    let tokens = lexer::lex(file, whole, symbols, reporter).tokens;
    if reporter.has_failed() {
        return None;
    }
    match_brackets(file, &tokens, reporter)?;
    let input = parse_parts(&tokens, symbols, |part, ast, _| parse_item(file, part, ast, reporter));
    (!reporter.has_failed()).then_some(input)
}

/// The same for an input that is typed as far as `cursor`. It reports nothing.
pub fn parse_unfinished_input(
    cursor: &mut Cursor,
    symbols: &mut Symbols,
    reporter: &mut Reporter,
) -> PromptInput {
    let mut lexed = lex_quietly(cursor.file, symbols, reporter);
    cursor.enter(&mut lexed, reporter.source(cursor.file).text());
    cursor.notice_item(&lexed.tokens);
    parse_parts(&lexed.tokens, symbols, |part, ast, symbols| {
        let mended = mend(cursor.file, part, ast, symbols, reporter.budget())?;
        ast.items.push(mended.item);
        Some(())
    })
}

/// `parse` adds the item that some tokens are to the tree.
fn parse_parts(
    mut rest: &[Spanned],
    symbols: &mut Symbols,
    mut parse: impl FnMut(Vec<Spanned>, &mut Ast, &mut Symbols) -> Option<()>,
) -> PromptInput {
    let (mut ast, mut statements) = (Ast::default(), Vec::new());
    while !rest.is_empty() {
        let is_item = starts_item(rest, symbols);
        let (mut part, has_end) = next_part(&mut rest, is_item, symbols);
        if is_item {
            mark_keywords(&mut part, symbols);
            part.extend((!has_end).then(|| after(&part, Token::Semicolon)));
            parse(part, &mut ast, symbols);
        } else {
            // An item ends the statement before it.
            statements
                .extend((!statements.is_empty()).then(|| after(&statements, Token::Semicolon)));
            statements.append(&mut part);
        }
    }

    let names = statements.iter().filter_map(|&(_, token, _)| match token {
        Token::Name(symbol) => Some(symbol),
        _ => None,
    });
    let names = names.collect();
    let statements = parse_statements(statements, &mut ast, symbols, parse);
    PromptInput { ast, statements, names }
}

fn match_brackets(file: FileId, tokens: &[Spanned], reporter: &mut Reporter) -> Option<()> {
    let mut open = Vec::new();
    for &(start, token, end) in tokens {
        let span = Span { file, start, end };
        if let Some(closer) = token.closer() {
            open.push((closer, span));
        } else if token.is_closer() && open.pop_if(|(closer, _)| *closer == token).is_none() {
            let message = format!("this {} closes nothing", quoted(reporter.text(span)));
            let error = reporter.error(Code::Syntax, span, message).label("unexpected");
            if let Some(&(_, opener)) = open.last() {
                error.also(opener, "this is still open");
            }
            return None;
        }
    }
    let Some(&(_, opener)) = open.last() else { return Some(()) };
    let end = tokens[tokens.len() - 1].2;
    errors::report_unclosed(opener, Span { file, start: end, end }, reporter);
    None
}

/// Takes one item, or the statements before the next. Tells whether an item came to its end.
fn next_part(rest: &mut &[Spanned], is_item: bool, symbols: &Symbols) -> (Vec<Spanned>, bool) {
    let (mut depth, mut has_end, mut has_value) = (0, false, false);
    let length = (1..=rest.len()).find(|&length| {
        let token = rest[length - 1].1;
        depth += token.bracket_change();
        if depth > 0 {
            return false;
        }
        // The value of a constant or a cell, and an import, may have braces of its own.
        has_value |= matches!(token, Token::Equals | Token::Import);
        has_end = token == Token::Semicolon || token == Token::CloseBrace && !has_value;
        if !is_item {
            let is_boundary = matches!(token, Token::Semicolon | Token::CloseBrace);
            return is_boundary && length < rest.len() && starts_item(&rest[length..], symbols);
        }
        has_end
    });
    let part;
    (part, *rest) = rest.split_at(length.unwrap_or(rest.len()));
    (part.to_vec(), has_end)
}

fn parse_statements(
    tokens: Vec<Spanned>,
    ast: &mut Ast,
    symbols: &mut Symbols,
    parse: impl FnOnce(Vec<Spanned>, &mut Ast, &mut Symbols) -> Option<()>,
) -> Option<ExprId> {
    if tokens.iter().all(|&(_, token, _)| token == Token::Semicolon) {
        return None;
    }
    let start = tokens[0].0;
    let head = [Token::Test, Token::Text(symbols.intern("")), Token::OpenBrace];
    let tail = [Token::Semicolon, Token::CloseBrace].map(|token| after(&tokens, token));
    let wrapped = head.map(|token| (start, token, start)).into_iter().chain(tokens).chain(tail);
    parse(wrapped.collect(), ast, symbols)?;
    match ast.items.pop()?.kind {
        ItemKind::Test { body } => Some(body),
        _ => None,
    }
}

/// An empty token at the end of `tokens`.
fn after(tokens: &[Spanned], token: Token) -> Spanned {
    let end = tokens[tokens.len() - 1].2;
    (end, token, end)
}
