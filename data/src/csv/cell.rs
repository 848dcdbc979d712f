//! Reads one cell. A table has only texts, so the type says what a cell's spelling stands for.

use ribo_runtime::ScalarKind;
use ribo_runtime::convert::{ConvertError, Converted, ScalarTy, Ty, TyKind};

use super::number::{self, Numbers, is_numeric};
use super::rows::Rows;
use super::shown::{Evidence, Question};
use super::{date, guard};
use crate::json;

/// What databases, statistics programs, spreadsheets and people write for a missing value.
const MISSING: [&str; 10] = ["na", "n/a", "#n/a", "null", "none", "nan", "\\n", "-", "–", "—"];
const TRUE: [&str; 5] = ["true", "yes", "1", "t", "y"];
const FALSE: [&str; 5] = ["false", "no", "0", "f", "n"];

/// Reads the cells of one table, whose other cells may have to settle what one means.
pub struct Cells {
    pub evidence: Evidence,
    separator: u8,
    /// Which columns hold numbers. Those past its end all may.
    is_numeric: Vec<bool>,
}

impl Cells {
    pub fn new(separator: u8, is_numeric: Vec<bool>) -> Self {
        Self { evidence: Evidence::default(), separator, is_numeric }
    }

    /// Notes what the `rows` to come show of the answer. A malformed one is reported when it is reached.
    /// Unless they `are_enough`, it means nothing if they show nothing.
    pub fn survey(
        &self,
        question: Question,
        mut rows: Rows<'_>,
        are_enough: bool,
    ) -> Converted<()> {
        let shown = &mut *self.evidence.shown.borrow_mut();
        shown.has_surveyed_numbers |= question == Question::DecimalMark && are_enough;
        while ConvertError::tolerate(rows.advance())? == Some(true) {
            if let Question::DayOrMonth(column) = question {
                rows.cells.get(column).inspect(|cell| date::note(shown, &rows.text(cell), column));
                continue;
            }
            let is_numeric = self.is_numeric.iter().chain(std::iter::repeat(&true));
            let cells = rows.cells.iter().zip(is_numeric).filter(|(_, is_numeric)| **is_numeric);
            cells.for_each(|(cell, _)| number::note(shown, &rows.text(cell)));
        }
        Ok(())
    }

    #[inline]
    fn numbers(&self) -> Numbers<'_> {
        Numbers { evidence: &self.evidence, separator: self.separator }
    }
}

#[inline(always)]
pub fn read(cells: &Cells, ty: Ty<'_>, text: &str, column: usize) -> Converted {
    match ty.kind {
        TyKind::Text => ty.text(text),
        TyKind::Int | TyKind::UInt | TyKind::Float => cells.numbers().read(ty, text),
        _ => read_other(cells, ty, text, column),
    }
}

fn read_other(cells: &Cells, ty: Ty<'_>, text: &str, column: usize) -> Converted {
    let is_optional = matches!(ty.kind, TyKind::Option(_));
    match ty.required().kind {
        TyKind::Any if !is_optional => ty.text(text),
        _ if text.is_empty() && ty.takes_null() => ty.null(),
        _ if is_optional && guard::is_only_guards(text) => read_guards(ty, text),
        TyKind::Text | TyKind::Any => ty.text(text),
        _ if is_missing(ty, text) => ty.null(),
        _ if is_numeric(ty) => cells.numbers().read(ty, text),
        TyKind::Scalar(ScalarTy { kind: ScalarKind::Regex, .. }) => ty.text(text),
        TyKind::Scalar(scalar) => date::read(&cells.evidence, ty, scalar.kind, text, column),
        TyKind::Bool if let Some(value) = truth(text) => ty.bool(value),
        TyKind::Bool => Err(ConvertError::unexpected(ty, text.trim())),
        _ if text.is_empty() => Err(ConvertError::unexpected(ty, text)),
        _ => Ok(ty.wrap(json::embedded(ty.required(), text)?)?),
    }
}

/// Whether it is a word for `None`, in a column that is not a text.
pub fn is_missing(ty: Ty<'_>, text: &str) -> bool {
    let may_be_word = !text.ends_with(|c: char| c.is_ascii_digit());
    let is_optional = matches!(ty.kind, TyKind::Option(_));
    is_optional && may_be_word && is_one_of(&MISSING, text) && ty.find_variant(text).is_none()
}

pub fn truth(text: &str) -> Option<bool> {
    if is_one_of(&TRUE, text) { Some(true) } else { is_one_of(&FALSE, text).then_some(false) }
}

fn is_one_of(words: &[&str], text: &str) -> bool {
    let text = text.trim();
    words.iter().any(|word| text.eq_ignore_ascii_case(word))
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
