//! JSON and JSON Lines, read through a [`Seed`].

use std::ops::Range;

use ribo_engine::runtime::value::{Array, Value};
use serde::de::{DeserializeSeed, IgnoredAny};
use serde_json::Deserializer;
use serde_json::de::Read;

use super::schema::Ty;
use super::seed::message_of;
use super::{Problem, Reading, Seed};

/// After an error, serde_json's fast reader scans the text once for each level that is open. So what
/// nests deeper than this is read again as a stream, which keeps count of its lines.
const SHALLOW_LEVELS: u32 = 128;

/// Reads the one value that is in `range` of `text`.
pub fn value(
    reading: &Reading<'_>,
    ty: Ty<'_>,
    text: &str,
    range: Range<usize>,
) -> Result<Value, Problem> {
    let json = &text[range.clone()];
    let mut value = whole(reading.shallow_seed(ty, SHALLOW_LEVELS), Deserializer::from_str(json));
    if reading.was_too_deep.take() {
        reading.problem("");
        value = whole(reading.seed(ty), Deserializer::from_reader(json.as_bytes()));
    }
    value.map_err(|error| {
        let token = token_before(json, &error);
        let problem = reading.problem(&message_of(&error));
        let problem = if error.is_data() {
            problem
        } else {
            malformed(problem, ty, json, token.start, &error)
        };
        problem.at(range.start + token.start..range.start + token.end)
    })
}

#[inline]
fn whole<'de>(
    seed: Seed<'_>,
    mut deserializer: Deserializer<impl Read<'de>>,
) -> serde_json::Result<Value> {
    // A seed has a limit of its own, and what it ignores is skipped without recursion.
    deserializer.disable_recursion_limit();
    seed.deserialize(&mut deserializer).and_then(|value| deserializer.end().map(|()| value))
}

/// Words a syntax error at the byte `at`, naming what people commonly mistake for JSON.
fn malformed(
    problem: Problem,
    ty: Ty<'_>,
    json: &str,
    at: usize,
    error: &serde_json::Error,
) -> Problem {
    let rest = json[at..].trim_start_matches('-');
    let problem = match () {
        () if error.is_eof() => problem.saying("the JSON ends too early"),
        () if json[..at].trim().is_empty() && rest.starts_with(char::is_alphabetic) => {
            Problem::unexpected(ty, json.trim().lines().next().unwrap_or(json))
        }
        () => problem.saying(format!("invalid JSON: {}", message_of(error))),
    };
    match rest.chars().next() {
        _ if error.is_eof() => problem,
        Some('/' | '#') => problem.help("JSON has no comments"),
        Some('`') => problem.help("remove the code fence around the JSON"),
        _ if rest.starts_with("NaN") || rest.starts_with("Infinity") => {
            problem.help("JSON has no NaN and no infinity")
        }
        Some(c) if c == '\'' || c.is_alphabetic() => {
            problem.help("JSON has texts and keys in double quotes")
        }
        _ => problem,
    }
}

/// Reads an array that has one element a line. A row is a line.
pub fn lines(reading: &Reading<'_>, element: Ty<'_>, text: &str) -> Result<Value, Problem> {
    let (mut array, mut start) = (Array::empty()?, 0);
    for (index, line) in text.split_inclusive('\n').enumerate() {
        let range = start..start + line.trim_end().len();
        start += line.len();
        if !range.is_empty() {
            array.push(value(reading, element, text, range).map_err(|it| it.in_row(index + 1))?)?;
            reading.count_item();
        }
    }
    Ok(array.into())
}

/// Whether the first line is a whole value, and more follows it.
pub fn has_lines(text: &str) -> bool {
    let first = text.trim().split_once('\n');
    first.is_some_and(|(line, _)| serde_json::from_str::<IgnoredAny>(line).is_ok())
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
