//! Reads JSON and JSON Lines.
//!
//! `scanner` finds the tokens. From those `pack` packs what is in its usual form, and `reader` gives
//! anything to the converter. `rows` reads a file of many values in chunks.

mod absent;
mod pack;
mod reader;
mod rows;
mod scanner;
mod syntax;

use ribo_runtime::convert::{Converted, Ty, TyKind};

use self::absent::AbsentFields;
use self::reader::Reader;
pub use self::rows::{plan_array, plan_lines};
pub use self::syntax::{has_lines, is_value, may_be_array};
use crate::reading::Reading;

const UNWRAP_IT: &str = "if the rows are under a key such as `data`, take a struct with that field, \
                         or pipe them through `jq -c '.data[]'`";

/// Reads a file that holds one value.
pub fn read(reading: &Reading<'_>, ty: Ty<'_>, text: &str) -> Converted {
    let (mut absent, mut reader) = (AbsentFields::of(ty), Reader::new(text, 0));
    (reader.absent, reader.reading, reader.packs_from) = (absent.as_mut(), Some(reading), 1);
    let value = reader.document(ty).map_err(|error| {
        let is_wrapped = matches!(ty.kind, TyKind::Array(_)) && text.trim_start().starts_with('{');
        match () {
            () if has_lines(text) => error.with_help(syntax::NAME_IT_JSONL),
            () if is_wrapped => error.with_help(UNWRAP_IT),
            () => error.with_rows(),
        }
    });
    absent.into_iter().for_each(|absent| absent.warn(reading));
    value
}

/// Reads one value from a text that a program holds.
pub fn read_text(text: &str, ty: Ty<'_>) -> Converted {
    ribo_runtime::limits::work(text.len())?;
    Reader::new(text, 0).document(ty)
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
