//! Splits a source into tokens. Logos finds them; this module adds what depends on context: texts
//! with `${…}` holes, `t.0.1`, and whether a `>` or `|` touches the next character.

use std::ops::Range;

use logos::Logos;
use ribo_diagnostics::wording::quoted;
use ribo_diagnostics::{Misleading, lines};

use super::Symbols;
use super::advice::{DOUBLE_QUOTES, NO_LABELS};
use super::token::Token;
use crate::limits;
use crate::reporter::{FileId, Reported, Reporter, Span};

/// A token between its start and end offsets, as lalrpop wants it.
pub type Spanned = (u32, Token, u32);

pub struct Lexed {
    pub tokens: Vec<Spanned>,
    pub comments: Vec<Span>,
    /// False if a text or comment never ended, and took the rest of the file with it.
    pub is_complete: bool,
    /// A short source that leaves the same texts, holes and comments open as this one.
    pub reopener: String,
}

pub fn lex(
    file: FileId,
    range: Range<usize>,
    symbols: &mut Symbols,
    reporter: &mut Reporter,
) -> Lexed {
    let source = reporter.source(file).clone();
    let text = &source.text()[..range.end];
    let mut lexer = Lexer {
        file,
        text,
        position: range.end - text[range.start..].trim_start_matches('\u{feff}').len(),
        holes: Vec::new(),
        first_multiline_text: None,
        has_label: false,
        output: Lexed {
            tokens: Vec::new(),
            comments: Vec::new(),
            is_complete: true,
            reopener: String::new(),
        },
        symbols,
        reporter,
    };
    lexer.run();
    lexer.output
}

struct Lexer<'a> {
    file: FileId,
    text: &'a str,
    position: usize,
    holes: Vec<OpenHole>,
    /// When a closing quote is missing, every later quote changes its role. This is the likely one.
    first_multiline_text: Option<usize>,
    /// Whether a loop's label was reported. Once is enough.
    has_label: bool,
    output: Lexed,
    symbols: &'a mut Symbols,
    reporter: &'a mut Reporter,
}

/// A `${` whose `}` is still to come.
struct OpenHole {
    start: usize,
    /// Where its text began.
    quote: usize,
    open_brackets: usize,
}

impl Lexer<'_> {
    fn run(&mut self) {
        while !self.reporter.is_full() {
            let mut raw = Token::lexer(&self.text[self.position..]);
            let Some(token) = raw.next() else { break };
            let start = self.position + raw.span().start;
            self.position = self.text.ceil_char_boundary(self.position + raw.span().end);
            self.reporter.charge(limits::TOKEN_BYTES, self.span(start..self.position));
            if let Some(token) = self.refine(token.unwrap_or(Token::Invalid), start) {
                self.output.tokens.push((start as u32, token, self.position as u32));
            }
        }
        let holes =
            self.holes.iter().map(|hole| "\"${".to_owned() + &"(".repeat(hole.open_brackets));
        self.output.reopener.insert_str(0, &holes.collect::<String>());
        if self.reporter.is_full() {
            self.output.is_complete = false;
        } else if let Some(&OpenHole { start, .. }) = self.holes.first() {
            self.unclosed(start..start + 2, "this `${` is never closed", "`}`")
                .help("write `\\${` for the characters themselves");
        }
    }

    fn refine(&mut self, token: Token, start: usize) -> Option<Token> {
        let rest = &self.text[self.position..];
        let hole = self.holes.last_mut();
        Some(match (token, hole) {
            (Token::RawWord, _) => self.word(start),
            (Token::RawNumber, _) => self.number(start),
            (Token::Quote, _) => self.text_part(start, true)?,
            (Token::Greater, _) if rest.starts_with(['>', '=']) => Token::JoinedGreater,
            (Token::Bar, _) if rest.starts_with('|') => Token::JoinedBar,
            (Token::LineComment | Token::BlockComment, _) => {
                self.comment(token, start);
                return None;
            }
            (Token::Invalid, _) => self.unexpected_character(start),
            (Token::CloseBrace, Some(&mut OpenHole { open_brackets: 0, quote, .. })) => {
                self.holes.pop();
                self.text_part(quote, false)?
            }
            (Token::Colon, Some(OpenHole { open_brackets: 0, .. })) => {
                let length = rest.find(['}', '\n', '\r']).unwrap_or(rest.len());
                self.position += length;
                self.refuse_misleading(start, Misleading::in_text);
                Token::FormatSpec(self.symbols.intern(&rest[..length]))
            }
            (Token::OpenParen | Token::OpenBracket | Token::OpenBrace, Some(hole)) => {
                hole.open_brackets += 1;
                token
            }
            (Token::CloseParen | Token::CloseBracket | Token::CloseBrace, Some(hole)) => {
                hole.open_brackets = hole.open_brackets.saturating_sub(1);
                token
            }
            _ => token,
        })
    }

    fn word(&mut self, start: usize) -> Token {
        let word = &self.text[start..self.position];
        if !word.is_ascii()
            && let Some(stray) = word.find(|c: char| c != '_' && !c.is_alphanumeric())
        {
            return self.unexpected_character(start + stray);
        }
        Token::Name(self.symbols.intern(word))
    }

    /// Skips what belongs to the character, but none of the braces that the code around it needs.
    fn unexpected_character(&mut self, at: usize) -> Token {
        let character = self.text[at..].chars().next().unwrap_or_default();
        let after = at + character.len_utf8();
        let label = self.label_length(&self.text[after..]).filter(|_| character == '\'');
        let line = if label.is_some() { "" } else { lines::split_first(&self.text[after..]).0 };
        let through = |closer: char| line.find(closer).map(|end| end + closer.len_utf8());
        let (help, length) = match character {
            _ if label.is_some() => (Some(NO_LABELS), label),
            '\'' | '`' => (Some(DOUBLE_QUOTES), through(character)),
            '“' | '”' => (Some(DOUBLE_QUOTES), through('”')),
            '‘' | '’' => (Some(DOUBLE_QUOTES), through('’')),
            '#' if line.starts_with("[test]") => {
                (Some("a test is written `test \"name\" { … }`"), through(']'))
            }
            '#' if line.starts_with('[') || line.starts_with("![") => {
                (Some("there are no attributes: printing and `==` need no `derive`"), through(']'))
            }
            '#' => (Some("comments start with `//`"), Some(line.len())),
            _ => (None, None),
        };
        // One report is enough for a run of them.
        let length = length.or_else(|| line.find([';', '{', '}', '"'])).unwrap_or(line.len());
        self.position = self.position.max(after + length);
        if label.is_none() || !std::mem::replace(&mut self.has_label, true) {
            let shown =
                if character.is_ascii_graphic() { character.into() } else { escaped(character) };
            self.error(at..after, format!("unexpected character `{shown}`")).maybe_help(help);
        }
        Token::Invalid
    }

    /// The length of the name that `text` starts with, if it stands where Rust has a loop's label.
    fn label_length(&self, text: &str) -> Option<usize> {
        let rest = text.trim_start_matches(|c: char| c == '_' || c.is_alphanumeric());
        let starts_loop = rest.strip_prefix(':').is_some_and(|rest| {
            ["for", "while", "loop"].iter().any(|word| rest.trim_start().starts_with(word))
        });
        let follows_jump =
            matches!(self.output.tokens.last(), Some((_, Token::Break | Token::Continue, _)));
        (starts_loop || follows_jump && !rest.starts_with('\'')).then_some(text.len() - rest.len())
    }

    fn number(&mut self, start: usize) -> Token {
        let mut spelling = &self.text[start..self.position];
        if matches!(self.output.tokens.last(), Some((_, Token::Dot, _))) {
            spelling = spelling.split('.').next().unwrap_or(spelling);
            self.position = start + spelling.len();
        }
        let digits = spelling.replace('_', "");
        let (radix, digits) = match digits.split_at_checked(2) {
            Some(("0x", rest)) => (16, rest),
            Some(("0o", rest)) => (8, rest),
            Some(("0b", rest)) => (2, rest),
            _ => (10, digits.as_str()),
        };
        let problem = if !digits.is_empty() && digits.chars().all(|c| c.is_digit(radix)) {
            match u64::from_str_radix(digits, radix) {
                Ok(value) => return Token::Int(value),
                Err(_) => "does not fit in 64 bits",
            }
        } else {
            match digits.parse::<f64>() {
                Ok(value) if radix == 10 && value.is_finite() => return Token::Float(value),
                Ok(_) if radix == 10 => "is too large for a `Float`",
                _ => "is not a valid number",
            }
        };
        self.error(start..self.position, format!("{} {problem}", quoted(spelling)));
        Token::Invalid
    }

    fn comment(&mut self, opening: Token, start: usize) {
        let bytes = self.text.as_bytes();
        if opening == Token::LineComment {
            self.position += lines::split_first(&self.text[self.position..]).0.len();
        }
        let mut depth = usize::from(opening == Token::BlockComment);
        while depth > 0 {
            let (change, length) = match &bytes[self.position..] {
                [b'*', b'/', ..] => (-1, 2),
                [b'/', b'*', ..] => (1, 2),
                [_, ..] => (0, 1),
                [] => {
                    self.output.reopener = "/* ".repeat(depth);
                    self.unclosed(start..start + 2, "this comment is never closed", "`*/`");
                    return;
                }
            };
            depth = depth.saturating_add_signed(change);
            self.position += length;
        }
        match opening {
            Token::LineComment => self.refuse_misleading(start, Misleading::in_line_comment),
            _ => self.refuse_misleading(start, Misleading::in_text),
        }
        self.output.comments.push(self.span(start..self.position));
    }

    /// Reports what `find` finds in the source from `start` to the current position.
    fn refuse_misleading(&mut self, start: usize, find: fn(&str) -> Option<Misleading>) {
        if let Some(found) = find(&self.text[start..self.position]) {
            self.error(start + found.range.start..start + found.range.end, found.to_string())
                .help(format!("remove it, or in a text write `{}`", found.escape()));
        }
    }

    /// Reads up to the closing quote or the next `${`, in the text that began at `quote`.
    fn text_part(&mut self, quote: usize, is_first: bool) -> Option<Token> {
        let (start, mut value) = (self.position, String::new());
        let is_last = loop {
            let rest = &self.text[self.position..];
            let Some(plain) = rest.find(['"', '\\', '$', '\r', '\n']) else {
                self.position = self.text.len();
                self.output.reopener = "\"".into();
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
            '"' | '\\' | '$' => Some(letter),
            'u' => self.code_point(),
            _ => None,
        };
        if character.is_none() {
            let spelling = quoted(self.text[start..self.position].trim_end());
            self.error(start..self.position, format!("{spelling} is not a valid escape"))
                .help(r#"the escapes are \n \r \t \" \\ \$ and \u{…} with a character's hexadecimal code"#);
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

    fn unclosed(&mut self, opening: Range<usize>, message: &str, closer: &str) -> Reported<'_> {
        self.output.is_complete = false;
        self.error(opening, message).label(format!("needs a {closer}"))
    }

    fn error(&mut self, range: Range<usize>, message: impl Into<String>) -> Reported<'_> {
        self.reporter.error(self.span(range), message)
    }

    fn span(&self, range: Range<usize>) -> Span {
        Span { file: self.file, start: range.start as u32, end: range.end as u32 }
    }
}

fn escaped(character: char) -> String {
    character.escape_debug().collect()
}
