//! Parses a file that may be half written, and keeps every item that can be mended.

use super::ast::Ast;
use super::lexer::{self, Lexed};
use super::mend::{drop_body, mend};
use super::parser::{next_item, parse_item};
use super::{Cursor, Symbols};
use crate::reporter::{FileId, Reporter, Span};

/// Reports the errors that [`parse`](super::parse) reports, and has the reporter doubt what it had to
/// guess at.
pub fn parse_unfinished(file: FileId, symbols: &mut Symbols, reporter: &mut Reporter) -> Ast {
    let source = reporter.source(file).clone();
    let mut lexed = lexer::lex(file, 0..source.text().len(), symbols, reporter);
    let mut ast = Ast { is_incomplete: !lexed.is_complete, ..Ast::default() };
    if !lexed.is_complete {
        lexed = lex_by_lines(file, symbols, reporter);
    }
    let (mut rest, mut doubtful) = (&mut lexed.tokens[..], Vec::new());
    while let Some(tokens) = next_item(&mut rest, source.text(), symbols) {
        let count = ast.items.len();
        parse_item(file, tokens.to_vec(), &mut ast, reporter);
        if ast.items.get(count).is_some_and(|item| !item.is_damaged) {
            continue;
        }
        ast.items.truncate(count);
        let end = tokens[tokens.len() - 1].2;
        let mended = mend(file, tokens.to_vec(), &mut ast, symbols, reporter.budget());
        // Tokens after the item's end may have been meant as another declaration.
        let whole = mended.as_ref().filter(|mended| mended.item.span.end == end);
        match whole.and_then(|mended| mended.doubtful_from(&ast)) {
            Some(start) => doubtful.push(Span { file, start, end }),
            None => ast.is_incomplete = true,
        }
        ast.items.extend(mended.map(|mended| mended.item));
    }
    doubtful.into_iter().for_each(|span| reporter.doubt(span));
    ast
}

/// Parses the declarations, and only the body that holds `cursor`. It reports nothing.
pub fn parse_declarations(
    file: FileId,
    mut cursor: Option<&mut Cursor>,
    symbols: &mut Symbols,
    reporter: &mut Reporter,
) -> Ast {
    let source = reporter.source(file).clone();
    let (mut lexed, mut ast) = (lex_quietly(file, symbols, reporter), Ast::default());
    cursor.iter_mut().for_each(|cursor| cursor.enter(&mut lexed, source.text()));
    let mut rest = &mut lexed.tokens[..];
    while let Some(tokens) = next_item(&mut rest, source.text(), symbols) {
        let (mut tokens, extent) = (tokens.to_vec(), tokens[0].0..=tokens[tokens.len() - 1].2);
        match cursor.as_deref_mut().filter(|cursor| extent.contains(&cursor.offset)) {
            Some(cursor) => cursor.notice_item(&tokens),
            None => drop_body(&mut tokens),
        }
        let mended = mend(file, tokens, &mut ast, symbols, reporter.budget());
        ast.items.extend(mended.map(|mended| mended.item));
    }
    ast
}

/// The tokens of a whole file, also of what follows an unclosed text. It reports nothing.
pub fn lex_quietly(file: FileId, symbols: &mut Symbols, reporter: &mut Reporter) -> Lexed {
    reporter.doubt_file(file);
    let lexed = lexer::lex(file, 0..reporter.source(file).text().len(), symbols, reporter);
    if lexed.is_complete { lexed } else { lex_by_lines(file, symbols, reporter) }
}

fn lex_by_lines(file: FileId, symbols: &mut Symbols, reporter: &mut Reporter) -> Lexed {
    reporter.doubt_file(file);
    lexer::lex_with_one_line_texts(file, symbols, reporter)
}
