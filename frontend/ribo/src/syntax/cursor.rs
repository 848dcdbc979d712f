//! The place at which someone is typing. It becomes a name of its own among the tokens, so that the
//! checker meets it wherever it would resolve the name that is being written.

use std::ops::Range;

use super::lexer::{Lexed, Spanned};
use super::token::Token;
use super::{Symbol, Symbols};
use crate::reporter::FileId;

pub struct Cursor {
    pub file: FileId,
    pub offset: u32,
    /// No name in a source is spelled like it.
    pub symbol: Symbol,
    /// The word that it stands for, which may be empty.
    pub word: Range<u32>,
    /// Whether it stands between items.
    pub starts_item: bool,
}

impl Cursor {
    pub fn new(file: FileId, offset: usize, symbols: &mut Symbols) -> Self {
        let (offset, symbol) = (offset as u32, symbols.intern("\0cursor"));
        Self { file, offset, symbol, word: offset..offset, starts_item: false }
    }

    /// Puts its name among the tokens of `text`, unless no name could be written here.
    pub(super) fn enter(&mut self, lexed: &mut Lexed, text: &str) {
        let Self { offset, symbol, .. } = *self;
        if lexed.comments.iter().any(|it| it.start < offset && offset <= it.end) {
            return;
        }
        let is_word = |&(start, token, end): &Spanned| {
            let spelling = &text[start as usize..end as usize];
            token != Token::Invalid
                && spelling.starts_with(|c: char| c == '_' || c.is_alphabetic())
                && !spelling.contains('"')
        };
        let tokens = &mut lexed.tokens;
        let mut index = tokens.partition_point(|it| it.0 < offset);
        match index.checked_sub(1).map(|previous| tokens[previous]) {
            Some(previous) if offset <= previous.2 && is_word(&previous) => index -= 1,
            Some((_, _, end)) if offset < end => return,
            _ if tokens.get(index).is_some_and(|next| next.0 == offset && is_word(next)) => {}
            Some((_, token, end))
                if token.ends_operand()
                    && !text[end as usize..offset as usize].contains(['\n', '\r']) =>
            {
                return;
            }
            _ => tokens.insert(index, (offset, Token::Invalid, offset)),
        }
        tokens[index].1 = Token::Name(symbol);
        self.word = tokens[index].0..tokens[index].2;
    }

    /// Notes whether it follows the end of the item that these tokens start, or stands for its start.
    pub(super) fn notice_item(&mut self, tokens: &[Spanned]) {
        let Some(index) = tokens.iter().position(|it| it.1 == Token::Name(self.symbol)) else {
            return;
        };
        let depth: i32 = tokens[..index].iter().map(|it| it.1.bracket_change()).sum();
        let previous = tokens[..index].last().map(|it| it.1);
        self.starts_item = depth <= 0
            && matches!(previous, None | Some(Token::CloseBrace | Token::Semicolon | Token::Pub));
    }
}
