//! Splits a source into tokens. Logos finds them; this module adds what depends on context: texts
//! with `${…}` holes, `t.0.1`, and whether a `>` or `|` touches the next character.

mod texts;

use std::ops::Range;

use logos::Logos;
use ribo_diagnostics::wording::quoted;
use ribo_diagnostics::{Code, Misleading, lines};
use ribo_library::decimal;

use super::Symbols;
use super::advice::DOUBLE_QUOTES;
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
    pub open_prefix: String,
}

pub fn lex(
    file: FileId,
    range: Range<usize>,
    symbols: &mut Symbols,
    reporter: &mut Reporter,
) -> Lexed {
    lex_as(false, file, range, symbols, reporter)
}

/// Ends every text and hole with its line, so that a missing quote spoils no other line.
pub fn lex_with_one_line_texts(
    file: FileId,
    symbols: &mut Symbols,
    reporter: &mut Reporter,
) -> Lexed {
    lex_as(true, file, 0..reporter.source(file).text().len(), symbols, reporter)
}

fn lex_as(
    has_one_line_texts: bool,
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
        has_one_line_texts,
        output: Lexed {
            tokens: Vec::new(),
            comments: Vec::new(),
            is_complete: true,
            open_prefix: String::new(),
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
    has_one_line_texts: bool,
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
            if self.has_one_line_texts {
                self.close_holes_at_line_end();
            }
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
        self.output.open_prefix.insert_str(0, &holes.collect::<String>());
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
            (Token::RawQuote, _) => self.raw_text(start)?,
            (Token::Apostrophe, _) => self.character_or_label(start),
            (Token::Else, _)
                if !matches!(self.output.tokens.last(), Some((_, Token::CloseBrace, _))) =>
            {
                Token::LetElse
            }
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
        let line = lines::split_first(&self.text[after..]).0;
        let through = |closer: char| line.find(closer).map(|end| end + closer.len_utf8());
        let (help, length) = match character {
            '\'' if line.trim_start_matches(char::is_alphanumeric).starts_with(':') => {
                (Some("only a `for`, `while` or `loop` takes a label"), through(':'))
            }
            '\'' | '`' => (Some(DOUBLE_QUOTES), through(character)),
            '“' | '”' => (Some(DOUBLE_QUOTES), through('”')),
            '‘' | '’' => (Some(DOUBLE_QUOTES), through('’')),
            '#' if line.starts_with("[test]") => {
                (Some("a test is written `test \"name\" { … }`"), through(']'))
            }
            '#' if line.starts_with('[') || line.starts_with("![") => {
                (Some("there are no attributes: printing and `==` need no `derive`"), through(']'))
            }
            '@' => (Some("the rest of an array is bound as in `[first, ..rest]`"), None),
            '#' => (Some("comments start with `//`"), Some(line.len())),
            _ => (None, None),
        };
        // One report is enough for a run of them.
        let length = length.or_else(|| line.find([';', '{', '}', '"'])).unwrap_or(line.len());
        self.position = self.position.max(after + length);
        let shown =
            if character.is_ascii_graphic() { character.into() } else { escaped(character) };
        self.error(Code::Syntax, at..after, format!("unexpected character `{shown}`"))
            .maybe_help(help);
        Token::Invalid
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
                // The checker refuses it unless it is a `Decimal`, which it reads from its digits.
                Err(_) if radix == 10 && decimal::parse(digits).is_some() => {
                    return Token::Float(digits.parse().unwrap_or_default());
                }
                Err(_) => "does not fit in 64 bits",
            }
        } else {
            match digits.parse::<f64>() {
                Ok(value) if radix == 10 && value.is_finite() => return Token::Float(value),
                Ok(_) if radix == 10 => "is too large for a `Float`",
                _ => "is not a valid number",
            }
        };
        self.error(
            Code::InvalidLiteral,
            start..self.position,
            format!("{} {problem}", quoted(spelling)),
        );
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
                    self.output.open_prefix = "/* ".repeat(depth);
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
            self.error(
                Code::MisleadingCharacter,
                start + found.range.start..start + found.range.end,
                found.to_string(),
            )
            .help(format!("remove it, or in a text write `{}`", found.escape()));
        }
    }

    fn unclosed(&mut self, opening: Range<usize>, message: &str, closer: &str) -> Reported<'_> {
        self.output.is_complete = false;
        self.error(Code::Unclosed, opening, message).label(format!("needs a {closer}"))
    }

    fn error(
        &mut self,
        code: Code,
        range: Range<usize>,
        message: impl Into<String>,
    ) -> Reported<'_> {
        self.reporter.error(code, self.span(range), message)
    }

    fn span(&self, range: Range<usize>) -> Span {
        Span { file: self.file, start: range.start as u32, end: range.end as u32 }
    }
}

fn escaped(character: char) -> String {
    character.escape_debug().collect()
}
