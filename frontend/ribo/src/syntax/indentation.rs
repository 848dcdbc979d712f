//! Finds the block whose `}` was forgotten. By the brackets alone, that is always the outermost.

use ribo_diagnostics::Code;
use ribo_diagnostics::lines;

use super::lexer::Spanned;
use super::token::Token;
use crate::reporter::{FileId, Reporter, Span};

/// Reports such a block, if the item lacks a `}` and the block opens before the offset `error`.
pub fn report_open_block(
    file: FileId,
    tokens: &[Spanned],
    error: u32,
    reporter: &mut Reporter,
) -> bool {
    let count = |wanted| tokens.iter().filter(|&&(_, token, _)| token == wanted).count();
    if count(Token::OpenBrace) <= count(Token::CloseBrace) || count(Token::Invalid) > 0 {
        return false;
    }
    let found = misplaced_closer(tokens, reporter.source(file).text());
    let Some(braces) = found.filter(|&[open, _]| open < error) else { return false };
    let [open, close] = braces.map(|start| Span { file, start, end: start + 1 });
    (reporter.error(Code::Unclosed, open, "this `{` is never closed").label("opened here"))
        .also(close, "by its indentation, this ends the block around it");
    true
}

/// The offsets of the first `{` and its `}`, where that is indented as the block around them is.
fn misplaced_closer(tokens: &[Spanned], text: &str) -> Option<[u32; 2]> {
    // Each with the indentation of its line.
    let mut open: Vec<(u32, usize)> = Vec::new();
    let mut previous_end = text[..tokens[0].0 as usize].trim_end_matches([' ', '\t']).len();
    let mut indentation = tokens[0].0 as usize - previous_end;
    for &(start, token, end) in tokens {
        let line =
            text[previous_end..start as usize].rsplit_once(lines::ENDS).map(|(_, line)| line);
        indentation = line.map_or(indentation, |line| line.len() - line.trim_start().len());
        previous_end = end as usize;
        match (token, &open[..]) {
            (Token::OpenBrace, _) => open.push((start, indentation)),
            (Token::CloseBrace, &[.., (_, outer), (opener, inner)])
                if line.is_some() && indentation == outer && outer < inner =>
            {
                return Some([opener, start]);
            }
            (Token::CloseBrace, _) => _ = open.pop(),
            _ => {}
        }
    }
    None
}
