//! Rewriting a text character by character.

use std::fmt::Write;
use std::ops::Range;

use super::search;
use crate::fault::Result;
use crate::limits::{self, STRIDE};
use crate::value::{Text, TextBuilder};

/// Joins what `rewrite` makes of each stride, so that neither its time nor its memory is unbounded.
fn in_strides(text: &str, rewrite: impl Fn(Range<usize>) -> Result<String>) -> Result<Text> {
    let rewritten =
        |stride: Range<usize>| limits::work(4 * stride.len()).and_then(|()| rewrite(stride));
    if text.len() <= STRIDE {
        return Text::new(&rewritten(0..text.len())?);
    }
    let mut result = TextBuilder::new();
    result.reserve(text.len())?;
    for stride in search::strides(text, 0) {
        result.push_str(&rewritten(stride)?)?;
    }
    result.finish()
}

/// Changes the case of a word in ASCII on the stack, which saves an allocation.
fn ascii_word(text: &str, change: fn(&mut str)) -> Option<Result<Text>> {
    let mut buffer = [0; 32];
    let word = buffer.get_mut(..text.len()).filter(|_| text.is_ascii())?;
    word.copy_from_slice(text.as_bytes());
    let word = str::from_utf8_mut(word).ok()?;
    change(word);
    Some(Text::new(word))
}

pub(super) fn upper(text: &str) -> Result<Text> {
    ascii_word(text, str::make_ascii_uppercase)
        .unwrap_or_else(|| in_strides(text, |stride| Ok(text[stride].to_uppercase())))
}

/// Only Σ depends on its neighbours: it becomes ς at the end of a word. So a stride that holds one
/// is lowered between the nearest characters that decide that.
pub(super) fn lower(text: &str) -> Result<Text> {
    if let Some(lowered) = ascii_word(text, str::make_ascii_lowercase) {
        return lowered;
    }
    in_strides(text, |Range { start, end }| {
        if end - start == text.len() || !text[start..end].contains('Σ') {
            return Ok(text[start..end].to_lowercase());
        }
        let before = deciding_character(text[..start].chars().rev())?;
        let after = deciding_character(text[end..].chars())?;
        let lowered = format!("{before}{}{after}", &text[start..end]).to_lowercase();
        let [before, after] = [before, after].map(|it| it.to_lowercase().map(char::len_utf8).sum());
        Ok(lowered[before..lowered.len() - after].to_owned())
    })
}

/// The first character that is not case-ignorable, or else a space. The standard library has that
/// property only inside `to_lowercase`, where it shows as looking through the character.
fn deciding_character(characters: impl Iterator<Item = char>) -> Result<char> {
    for character in characters {
        limits::work(256)?;
        let ends_word = |rest| format!("aΣ{character}{rest}").to_lowercase().starts_with("aς");
        if ends_word("") == ends_word("a") {
            return Ok(character);
        }
    }
    Ok(' ')
}

/// The text as a literal in ribo's syntax.
pub(super) fn quote(text: &str) -> Result<Text> {
    in_strides(text, |Range { start, end }| {
        let mut quoted = String::from(if start == 0 { "\"" } else { "" });
        for (at, character) in text[start..end].char_indices() {
            match character {
                '\n' => quoted += "\\n",
                '\r' => quoted += "\\r",
                '\t' => quoted += "\\t",
                '"' | '\\' => quoted.extend(['\\', character]),
                '$' if text[start + at..].starts_with("${") => quoted += "\\$",
                _ if character.is_control() => {
                    _ = write!(quoted, "\\u{{{:x}}}", u32::from(character))
                }
                _ => quoted.push(character),
            }
        }
        Ok(if end == text.len() { quoted + "\"" } else { quoted })
    })
}
