//! Reads one cell. A table has only texts, so the type says what a cell's spelling stands for.

use ribo_runtime::ScalarKind;
use ribo_runtime::convert::{ConvertError, Converted, ScalarTy, Ty, TyKind};

use super::date::Dates;
use super::guard;
use super::number::{Numbers, is_numeric};
use super::rows::Rows;
use crate::json;

/// What databases, statistics programs, spreadsheets and people write for a missing value.
const MISSING: [&str; 10] = ["na", "n/a", "#n/a", "null", "none", "nan", "\\n", "-", "–", "—"];
const TRUE: [&str; 5] = ["true", "yes", "1", "t", "y"];
const FALSE: [&str; 5] = ["false", "no", "0", "f", "n"];

/// Reads the cells of one table, whose other cells may have to settle what one means.
pub struct Cells<'t> {
    numbers: Numbers<'t>,
    dates: Dates<'t>,
}

impl<'t> Cells<'t> {
    /// `is_numeric` says which columns hold numbers. Those past its end all may.
    pub fn new(rows: &Rows<'t>, is_numeric: Vec<bool>) -> Self {
        Self { numbers: Numbers::new(rows, is_numeric), dates: Dates::new(rows) }
    }
}

#[inline(always)]
pub fn read(cells: &Cells<'_>, ty: Ty<'_>, text: &str, column: usize) -> Converted {
    match ty.kind {
        TyKind::Text => ty.text(text),
        TyKind::Int | TyKind::UInt | TyKind::Float => cells.numbers.read(ty, text),
        _ => read_other(cells, ty, text, column),
    }
}

fn read_other(cells: &Cells<'_>, ty: Ty<'_>, text: &str, column: usize) -> Converted {
    let is_optional = matches!(ty.kind, TyKind::Option(_));
    let is_one_of =
        |words: &[&str]| words.iter().any(|word| text.trim().eq_ignore_ascii_case(word));
    let is_missing = || {
        let may_be_word = !text.ends_with(|c: char| c.is_ascii_digit());
        is_optional && may_be_word && is_one_of(&MISSING) && ty.find_variant(text).is_none()
    };
    match ty.required().kind {
        TyKind::Any if !is_optional => ty.text(text),
        _ if text.is_empty() && ty.takes_null() => ty.null(),
        _ if is_optional && guard::is_only_guards(text) => read_guards(ty, text),
        TyKind::Text | TyKind::Any => ty.text(text),
        _ if is_missing() => ty.null(),
        _ if is_numeric(ty) => cells.numbers.read(ty, text),
        TyKind::Scalar(ScalarTy { kind: ScalarKind::Regex, .. }) => ty.text(text),
        TyKind::Scalar(scalar) => cells.dates.read(ty, scalar.kind, text, column),
        TyKind::Bool if is_one_of(&TRUE) => ty.bool(true),
        TyKind::Bool if is_one_of(&FALSE) => ty.bool(false),
        TyKind::Bool => Err(ConvertError::unexpected(ty, text.trim())),
        _ if text.is_empty() => Err(ConvertError::unexpected(ty, text)),
        _ => Ok(ty.wrap(json::embedded(ty.required(), text)?)?),
    }
}

/// Each guard stands for one `Some`; see [`guard::is_only_guards`].
fn read_guards(ty: Ty<'_>, guards: &str) -> Converted {
    let inner = if let TyKind::Option(optional) = ty.kind { ty.part(optional.inner) } else { ty };
    match (ty.kind, inner.kind) {
        _ if guards.is_empty() => ty.null(),
        (TyKind::Option(_), TyKind::Text) => ty.text(&guards[1..]),
        (TyKind::Option(_), _) if inner.takes_null() => ty.some(|it| read_guards(it, &guards[1..])),
        _ => Err(ConvertError::unexpected(ty, guards)),
    }
}
