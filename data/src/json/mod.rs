//! Reads JSON and JSON Lines. The parser is serde_json's.

mod absent;
mod seed;
mod syntax;
mod tag;

use std::ops::Range;

use ribo_runtime::convert::{ConvertError, Converted, Ty, TyKind};
use ribo_runtime::limits;
use ribo_runtime::value::Value;
use serde::de::DeserializeSeed;
use serde_json::Deserializer;
use serde_json::de::Read;

use self::absent::AbsentFields;
use self::seed::{Level, Pass, PassKind, SHALLOW_LEVELS};
pub use self::syntax::{has_lines, may_be_array};
use crate::reading::Reading;

/// The text of one input, and what is known of it so far.
struct Document<'a> {
    reading: &'a Reading<'a>,
    text: &'a str,
    absent: AbsentFields,
}

/// Reads a file that holds one value. If that is an array, its elements are rows.
pub fn read(reading: &Reading<'_>, ty: Ty<'_>, text: &str) -> Converted {
    let document = Document::new(reading, text);
    let is_row = matches!(ty.required().kind, TyKind::Struct(_));
    let level = if is_row { Level::ROW } else { Level::TABLE };
    let value = document.value(ty, 0..text.len(), level).map_err(|error| {
        let help = "a file with one value a line is named `.jsonl`";
        if has_lines(text) { error.with_help(help) } else { error.with_rows() }
    });
    document.absent.warn(reading);
    value
}

/// Reads one value from a text that a program holds.
pub fn read_text(text: &str, ty: Ty<'_>) -> Converted {
    Document::new(&Reading::default(), text).value(ty, 0..text.len(), Level::OTHER)
}

/// Reads an array that has one element a line. A row is a line.
pub fn read_lines(reading: &Reading<'_>, ty: Ty<'_>, text: &str) -> Converted {
    let (document, mut list, mut start) = (Document::new(reading, text), ty.list()?, 0);
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]);
    for (index, end) in ends.enumerate() {
        let range = start..start + text[start..end].trim_end().len();
        start = end + 1;
        limits::work(16)?;
        if let Some(element) = list.next_type().filter(|_| !range.is_empty()) {
            let value = document.value(element, range, Level::ROW).map_err(|error| {
                let help = "a file that holds one array is named `.json`";
                let is_one_array = index == 0 && may_be_array(text) && !has_lines(text);
                if is_one_array { error.with_help(help) } else { error }.in_row(index + 1)
            });
            list.push(value?)?;
            reading.count_item();
        }
    }
    document.absent.warn(reading);
    list.finish()
}

/// Reads what someone typed: a number, a boolean, a text or a variant's name as it is, and anything
/// else as JSON.
pub fn word_or_value(ty: Ty<'_>, text: &str) -> Converted {
    use TyKind::{Bool, Enum, Float, Int, Scalar, Text, UInt};
    let (word, is_optional) = (text.trim(), matches!(ty.kind, TyKind::Option(_)));
    let is_word = match ty.required().kind {
        _ if is_optional && matches!(word, "" | "null") => return ty.null(),
        Text | Int | UInt | Float | Bool | Scalar(_) => !(is_optional && word.starts_with('"')),
        Enum(_) => !word.starts_with(['"', '{']),
        _ => false,
    };
    match is_word {
        true => ty.parse(text),
        false => read_text(text, ty),
    }
}

/// As [`word_or_value`], for a text inside another input, such as a key or a cell.
pub fn embedded(ty: Ty<'_>, text: &str) -> Converted {
    word_or_value(ty, text).map_err(|mut error| {
        error.take_range();
        error
    })
}

impl<'a> Document<'a> {
    fn new(reading: &'a Reading<'a>, text: &'a str) -> Self {
        Self { reading, text, absent: AbsentFields::default() }
    }

    /// Reads the one value that is in `range`. Nearly always the fast pass does; see [`PassKind`].
    #[inline]
    fn value(&self, ty: Ty<'_>, range: Range<usize>, level: Level) -> Converted {
        let fast = Pass::new(self, PassKind::Fast, level);
        let json = &self.text[range.clone()];
        limits::work(json.len())?;
        parse(&fast, ty, level, Deserializer::from_str(json))
            .or_else(|error| self.read_again(fast, &error, ty, range, level))
    }

    #[cold]
    fn read_again(
        &self,
        fast: Pass<'_>,
        error: &serde_json::Error,
        ty: Ty<'_>,
        range: Range<usize>,
        level: Level,
    ) -> Converted {
        let json = &self.text[range.clone()];
        let explained = |pass: &Pass<'_>, error: &serde_json::Error| {
            syntax::explain(pass.take_error(error), error, ty, json, range.start)
        };
        let (mut may_recover, mut refusal) = (fast.may_recover(), explained(&fast, error));
        if fast.was_too_deep() {
            let deep = Pass::new(self, PassKind::Deep, level);
            match parse(&deep, ty, level, Deserializer::from_reader(json.as_bytes())) {
                Ok(value) => return Ok(value),
                Err(error) => {
                    (may_recover, refusal) = (deep.may_recover(), explained(&deep, &error))
                }
            }
        }
        // Each level of careful passes reads the text again, and a deep text is slow to read.
        let careful_levels = if fast.was_too_deep() { 2 } else { SHALLOW_LEVELS };
        if !(may_recover && refusal.is_mismatch() && level.depth < careful_levels) {
            return Err(refusal);
        }
        let careful = Pass::new(self, PassKind::Careful, level);
        parse(&careful, ty, level, Deserializer::from_str(json)).map_err(|error| -> ConvertError {
            if careful.was_too_deep() { refusal } else { explained(&careful, &error) }
        })
    }
}

#[inline]
fn parse<'de>(
    pass: &Pass<'_>,
    ty: Ty<'_>,
    level: Level,
    mut deserializer: Deserializer<impl Read<'de>>,
) -> serde_json::Result<Value> {
    // A pass has a limit of its own, and what it ignores is skipped without recursion.
    deserializer.disable_recursion_limit();
    let value = pass.seed(ty, level).deserialize(&mut deserializer)?;
    deserializer.end().map(|()| value)
}
