//! Small pieces of English that many messages share.

use std::borrow::Cow;

/// `text`, or its first `width` characters and an ellipsis.
pub fn cut(text: &str, width: usize) -> Cow<'_, str> {
    match text.char_indices().nth(width) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// A piece of source in backticks, cut if it is long.
pub fn quoted(text: &str) -> String {
    format!("`{}`", cut(text, 80))
}

/// "1 field", "2 fields".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "a, b and c", leaving out the end of a long list.
pub fn list(items: impl IntoIterator<Item = String>, conjunction: &str) -> String {
    const SHOWN: usize = 6;
    let mut items = items.into_iter();
    let mut shown: Vec<_> = items.by_ref().take(SHOWN).collect();
    match items.count() {
        0 => {}
        more => shown.push(format!("{more} more")),
    }
    match shown.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} {conjunction} {last}", rest.join(", ")),
        _ => shown.concat(),
    }
}

/// Suggests the candidate that `name` most likely misspells.
pub fn did_you_mean<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    const LONGEST: usize = 64;
    let lowercase = name.to_lowercase();
    let allowed = (name.len() + 1) / 3;
    let (_, closest) = (candidates.into_iter())
        .filter(|&other| other != name && other.len().abs_diff(name.len()) <= allowed)
        .filter(|other| other.len() <= LONGEST)
        .map(|other| (strsim::osa_distance(&lowercase, &other.to_lowercase()), other))
        .filter(|&(distance, _)| distance <= allowed)
        .min()?;
    Some(format!("did you mean `{closest}`?"))
}

/// The name or dotted path that a help in the words of [`did_you_mean`] suggests.
pub fn suggested(help: &str) -> Option<&str> {
    let suggestion = help.strip_prefix("did you mean `")?.strip_suffix("`?")?;
    suggestion.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '.')).then_some(suggestion)
}

/// A program's `text` as a line for standard error, where it may not steer a terminal.
pub fn error_line(text: &str, is_terminal: bool) -> String {
    let mut line = String::with_capacity(text.len() + 1);
    for character in text.chars().chain(['\n']) {
        match is_terminal && character.is_control() && !matches!(character, '\n' | '\t') {
            true => line.extend(character.escape_debug()),
            false => line.push(character),
        }
    }
    line
}

/// The text with its control characters written as escapes.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character.is_control() {
            true => shown.extend(character.escape_debug()),
            false => shown.push(character),
        }
    }
    shown
}
