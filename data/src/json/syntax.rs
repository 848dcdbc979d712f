//! Tells JSON from what only starts like it, and explains what is wrong with malformed JSON.

use ribo_runtime::convert::{ConvertError, Ty};

use super::scanner::{Scanner, Stop};

pub const NAME_IT_JSONL: &str = "a file with one value a line is named `.jsonl`";

pub fn is_value(text: &str) -> bool {
    let mut scanner = Scanner::new(text, 0);
    scanner.skip().and_then(|()| scanner.end()).is_ok()
}

/// Whether the first line is a whole value, and more follows it.
pub fn has_lines(text: &str) -> bool {
    text.trim().split_once('\n').is_some_and(|(line, _)| is_value(line))
}

/// Whether the text is meant as a JSON array, even if it has a mistake, unlike a log that starts
/// with `[2026-01-01] start` or `[INFO]`.
pub fn may_be_array(text: &str) -> bool {
    const EXAMINED_BYTES: usize = 4096;
    let start = text.trim_start();
    let Some(inside) = start.strip_prefix('[') else { return false };
    let line = start[..start.floor_char_boundary(EXAMINED_BYTES)].lines().next().unwrap_or("");
    let mut scanner = Scanner::new(line, 0);
    match scanner.skip() {
        Ok(()) => scanner.end().is_ok(),
        Err(stop) => stop == Stop::Ended || inside.trim_start().starts_with(['"', '{']),
    }
}

/// Whether as much follows the place where the scanner stopped as a message could depend on.
#[cold]
pub fn can_explain(scanner: &Scanner<'_>) -> bool {
    /// More than a message quotes of a line.
    const QUOTED_BYTES: usize = 1024;
    let rest = scanner.text.as_bytes().get(scanner.at..).unwrap_or_default();
    rest.len() > QUOTED_BYTES || rest.contains(&b'\n')
}

/// Words why the scanner stopped, naming what people commonly mistake for JSON, and points there.
/// It looks at nothing before the byte `origin`, which may be where a chunk starts.
#[cold]
pub fn explain(stop: Stop, scanner: &mut Scanner<'_>, origin: usize) -> ConvertError {
    if let Some(fault) = scanner.fault.take() {
        return fault.into();
    }
    let problem = match stop {
        Stop::Ended | Stop::Interrupted => "",
        Stop::NoValue => "expected value",
        Stop::NoWord => "expected ident",
        Stop::NoKey => "key must be a string",
        Stop::NoColon => "expected `:`",
        Stop::NoCommaOrBracket => "expected `,` or `]`",
        Stop::NoCommaOrBrace => "expected `,` or `}`",
        Stop::TrailingComma => "trailing comma",
        Stop::TrailingCharacters => "trailing characters",
        Stop::InvalidNumber => "invalid number",
        Stop::NumberOutOfRange => "number out of range",
        Stop::InvalidEscape => "invalid escape",
        Stop::LoneSurrogate => "lone surrogate in hex escape",
        Stop::ControlCharacter => "a control character in a string must be escaped",
    };
    // The place is the word or number that the byte belongs to, as far as it was read.
    let read = &scanner.text[..scanner.text.ceil_char_boundary(scanner.at + 1)];
    let word = read.trim_end_matches(|it: char| it.is_alphanumeric() || "+-.".contains(it)).len();
    let start = word.min(read.floor_char_boundary(read.len().saturating_sub(1))).max(origin);
    if problem.is_empty() {
        return ConvertError::new("the JSON ends too early").at(start..read.len());
    }
    let error = ConvertError::new(format!("invalid JSON: {problem}")).at(start..read.len());
    let rest = scanner.text[start..].trim_start_matches('-');
    match rest.chars().next() {
        _ if matches!(stop, Stop::InvalidEscape | Stop::LoneSurrogate) => error,
        Some('/' | '#') => error.with_help("JSON has no comments"),
        Some('`') => error.with_help("remove the code fence around the JSON"),
        _ if rest.starts_with("NaN") || rest.starts_with("Infinity") => {
            error.with_help("JSON has no NaN and no infinity")
        }
        Some(first) if first == '\'' || first.is_alphabetic() => {
            error.with_help("JSON has texts and keys in double quotes")
        }
        _ => error,
    }
}

/// The same where the whole value, at the byte `start`, may be a word that is not meant as JSON.
#[cold]
pub fn explain_word(
    stop: Stop,
    scanner: &mut Scanner<'_>,
    start: usize,
    ty: Ty<'_>,
) -> ConvertError {
    let line = scanner.text[start..].lines().next().unwrap_or_default().trim_end();
    let error = explain(stop, scanner, start);
    match line.starts_with(char::is_alphabetic) && stop != Stop::Ended {
        true => error.with_message(ConvertError::unexpected(ty, line).to_string()),
        false => error,
    }
}
