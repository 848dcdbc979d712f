//! Tells JSON from what only starts like it, and explains what is wrong with malformed JSON.

use std::fmt;
use std::ops::Range;

use ribo_diagnostics::wording::cut;
use ribo_runtime::convert::{ConvertError, Ty};
use serde::de::IgnoredAny;

/// Whether the first line is a whole value, and more follows it.
pub fn has_lines(text: &str) -> bool {
    let first = text.trim().split_once('\n');
    first.is_some_and(|(line, _)| serde_json::from_str::<IgnoredAny>(line).is_ok())
}

/// Whether the text is meant as a JSON array, even if it has a mistake, unlike a log that starts
/// with `[2026-01-01] start` or `[INFO]`.
pub fn may_be_array(text: &str) -> bool {
    const EXAMINED_BYTES: usize = 4096;
    let Some(inside) = text.trim_start().strip_prefix('[') else { return false };
    let start = text.trim_start();
    let line = start[..start.floor_char_boundary(EXAMINED_BYTES)].lines().next().unwrap_or("");
    let mut values = serde_json::Deserializer::from_str(line).into_iter::<IgnoredAny>();
    match values.next() {
        Some(Err(error)) => error.is_eof() || inside.trim_start().starts_with(['"', '{']),
        _ => line[values.byte_offset()..].trim().is_empty(),
    }
}

/// The message of a parser's error, without the position that serde_json appends.
pub fn message_of(error: &impl fmt::Display) -> String {
    let message = error.to_string();
    cut(message.rsplit_once(" at line ").map_or(&*message, |(bare, _)| bare), 200).into()
}

/// Points `error` at the token in `json` where the parser stopped. If it stopped because of the
/// syntax, also words that. `offset` is where `json` starts in the input.
pub fn explain(
    error: ConvertError,
    stop: &serde_json::Error,
    ty: Ty<'_>,
    json: &str,
    offset: usize,
) -> ConvertError {
    let token = token_before(json, stop);
    let error = if stop.is_data() { error } else { malformed(error, stop, ty, json, token.start) };
    error.at(offset + token.start..offset + token.end)
}

/// Words a syntax error at the byte `at`, naming what people commonly mistake for JSON.
fn malformed(
    error: ConvertError,
    stop: &serde_json::Error,
    ty: Ty<'_>,
    json: &str,
    at: usize,
) -> ConvertError {
    if stop.is_eof() {
        return error.with_message("the JSON ends too early");
    }
    let rest = json[at..].trim_start_matches('-');
    let error = if json[..at].trim().is_empty() && rest.starts_with(char::is_alphabetic) {
        ConvertError::unexpected(ty, json.trim().lines().next().unwrap_or(json))
    } else {
        error.with_message(format!("invalid JSON: {}", message_of(stop)))
    };
    match rest.chars().next() {
        Some('/' | '#') => error.with_help("JSON has no comments"),
        Some('`') => error.with_help("remove the code fence around the JSON"),
        _ if rest.starts_with("NaN") || rest.starts_with("Infinity") => {
            error.with_help("JSON has no NaN and no infinity")
        }
        Some(c) if c == '\'' || c.is_alphabetic() => {
            error.with_help("JSON has texts and keys in double quotes")
        }
        _ => error,
    }
}

/// An error's position is the end of what was read last: gives all of that number, word or string.
fn token_before(json: &str, error: &serde_json::Error) -> Range<usize> {
    let lines = json.split_inclusive('\n').take(error.line().saturating_sub(1));
    let end = json.ceil_char_boundary(lines.map(str::len).sum::<usize>() + error.column());
    let start = match json[..end].strip_suffix('"') {
        Some(string) if error.is_data() => string.rfind('"').unwrap_or(0),
        _ => json[..end].trim_end_matches(|c: char| c.is_alphanumeric() || "+-.".contains(c)).len(),
    };
    start.min(json.floor_char_boundary(end.saturating_sub(1)))..end
}
