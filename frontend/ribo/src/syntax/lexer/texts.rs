//! Texts, raw texts and characters, with their escapes.

use ribo_diagnostics::wording::quoted;
use ribo_diagnostics::{Code, Misleading, lines};

use super::{Lexer, OpenHole};
use crate::syntax::token::Token;

impl Lexer<'_> {
    /// Reads up to the closing quote or the next `${`, in the text that began at `quote`.
    pub(super) fn text_part(&mut self, quote: usize, is_first: bool) -> Option<Token> {
        let (start, mut value) = (self.position, String::new());
        let is_last = loop {
            let rest = &self.text[self.position..];
            let plain = rest.find(['"', '\\', '$', '\r', '\n']);
            if self.has_one_line_texts && plain.is_none_or(|at| rest[at..].starts_with(lines::ENDS))
            {
                self.position += plain.unwrap_or(rest.len());
                break true;
            }
            let Some(plain) = plain else {
                self.position = self.text.len();
                self.output.open_prefix = "\"".into();
                self.unclosed_text(quote);
                return None;
            };
            value.push_str(&rest[..plain]);
            self.position += plain + 1;
            match rest.as_bytes()[plain..] {
                [b'"', ..] => break true,
                [b'$', b'{', ..] => break false,
                [b'\\', ..] => value.extend(self.escape()),
                [b'\r', b'\n', ..] => {}
                [b'\n' | b'\r', ..] => {
                    self.first_multiline_text.get_or_insert(quote);
                    value.push('\n');
                }
                _ => value.push_str(&rest[plain..=plain]),
            }
        };
        self.refuse_misleading(start, Misleading::in_text);
        if !is_last {
            self.holes.push(OpenHole { start: self.position - 1, quote, open_brackets: 0 });
            self.position += 1;
        }
        let symbol = self.symbols.intern(&value);
        Some(match (is_first, is_last) {
            (true, true) => Token::Text(symbol),
            (true, false) => Token::TextHead(symbol),
            (false, false) => Token::TextMiddle(symbol),
            (false, true) => Token::TextTail(symbol),
        })
    }

    pub(super) fn close_holes_at_line_end(&mut self) {
        let rest = self.text[self.position..].trim_start_matches([' ', '\t']);
        if rest.is_empty() || rest.starts_with(lines::ENDS) {
            let end = (self.text.len() - rest.len()) as u32;
            let tail = (end, Token::TextTail(self.symbols.intern("")), end);
            self.output.tokens.extend(self.holes.drain(..).map(|_| tail));
        }
    }

    /// An open hole explains an unclosed text better, and is reported at the end.
    fn unclosed_text(&mut self, quote: usize) {
        if self.holes.is_empty() {
            let quote = self.first_multiline_text.unwrap_or(quote);
            self.unclosed(quote..quote + 1, "this text is never closed", "`\"`");
        }
    }

    /// Reads what follows a backslash.
    fn escape(&mut self) -> Option<char> {
        let start = self.position - 1;
        let letter = self.text[self.position..].chars().next()?;
        self.position += letter.len_utf8();
        let character = match letter {
            'n' => Some('\n'),
            'r' => Some('\r'),
            't' => Some('\t'),
            '0' => Some('\0'),
            '"' | '\'' | '\\' | '$' => Some(letter),
            'u' => self.code_point(),
            _ => None,
        };
        if character.is_none() {
            let spelling = quoted(self.text[start..self.position].trim_end());
            self.error(Code::InvalidLiteral, start..self.position, format!("{spelling} is not a valid escape"))
                .help(r#"the escapes are \n \r \t \0 \" \' \\ \$ and \u{…} with a character's hexadecimal code"#);
        }
        character
    }

    fn code_point(&mut self) -> Option<char> {
        let rest = self.text[self.position..].strip_prefix('{')?;
        let length = rest.bytes().take_while(u8::is_ascii_hexdigit).count();
        rest[length..].strip_prefix('}')?;
        self.position += length + 2;
        char::from_u32(u32::from_str_radix(&rest[..length], 16).ok()?)
    }

    /// Reads the rest of `r"…"` or `r#"…"#`, whose opening began at `start`.
    pub(super) fn raw_text(&mut self, start: usize) -> Option<Token> {
        let opening = start..self.position;
        let closer = ["\"", &self.text[start + 1..self.position - 1]].concat();
        let rest = &self.text[self.position..];
        let Some(length) = rest.find(&closer) else {
            self.position = self.text.len();
            self.output.open_prefix = self.text[opening.clone()].to_owned();
            self.unclosed(opening, "this text is never closed", &quoted(&closer));
            return None;
        };
        self.position += length + closer.len();
        self.refuse_misleading(start, Misleading::in_text);
        Some(Token::Text(
            self.symbols.intern(&rest[..length].replace("\r\n", "\n").replace('\r', "\n")),
        ))
    }

    /// Reads the rest of a character such as `'a'`, which is its number, or of a label such as `'outer`.
    pub(super) fn character_or_label(&mut self, start: usize) -> Token {
        let rest = &self.text[self.position..];
        let mut characters = rest.chars();
        let character = match (characters.next(), characters.next()) {
            (Some('\\'), Some(_)) => {
                self.position += 1;
                let Some(character) = self.escape() else { return Token::Invalid };
                Some(character)
            }
            (Some(only), Some('\'')) if only != '\'' && !lines::ENDS.contains(&only) => {
                self.position += only.len_utf8();
                Some(only)
            }
            _ => None,
        };
        if let Some(character) = character.filter(|_| self.text[self.position..].starts_with('\''))
        {
            self.position += 1;
            self.refuse_misleading(start, Misleading::in_text);
            return Token::Int(u32::from(character).into());
        }
        let after = rest.trim_start_matches(|c: char| c == '_' || c.is_alphanumeric());
        let name = &rest[..rest.len() - after.len()];
        let follows_jump =
            matches!(self.output.tokens.last(), Some((_, Token::Break | Token::Continue, _)));
        let is_label = follows_jump && !after.starts_with('\'') || starts_loop(after);
        if is_label && !name.is_empty() {
            self.position += name.len();
            return Token::Label(self.symbols.intern(name));
        }
        self.unexpected_character(start)
    }
}

/// Whether a `:` and a loop come next. Without the loop, `'note: …'` is a text in the wrong quotes.
fn starts_loop(text: &str) -> bool {
    let is_comment = |text: &str| text.starts_with("//") || text.starts_with("/*");
    let is_loop = |text: &str| ["for", "while", "loop"].iter().any(|word| text.starts_with(word));
    let text = text.trim_start();
    let rest = text.strip_prefix(':').map(str::trim_start);
    is_comment(text) || rest.is_some_and(|rest| is_comment(rest) || is_loop(rest))
}
