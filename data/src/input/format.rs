//! Tells a file's format, by its name, the type that is wanted and how it starts.

use std::path::Path;

use ribo_runtime::convert::{Ty, TyKind};

use crate::chunks::Head;
use crate::reading::Reading;
use crate::{InputFormat, json};

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Json,
    JsonLines,
    /// With the separator to assume if the rows do not show one.
    Table(u8),
    Lines,
    /// One text, or one value as it would be typed.
    Text,
}

impl Layout {
    /// What the options or the file's extension say.
    pub fn named(reading: &Reading<'_>, ty: Ty<'_>) -> Option<Self> {
        let extension =
            Path::new(&reading.name).extension().unwrap_or_default().to_ascii_lowercase();
        let format = match (reading.options.format, extension.to_str(), ty.kind) {
            (Some(given), ..) => given,
            (_, Some("json"), _) => InputFormat::Json,
            (_, Some("jsonl" | "ndjson"), _) => InputFormat::JsonLines,
            (_, Some("csv"), _) => InputFormat::Csv,
            (_, Some("tsv" | "tab"), _) => InputFormat::Tsv,
            (_, Some("txt" | "log"), TyKind::Any) => return Some(Self::Text),
            (_, Some("txt" | "log"), _) if is_lines(ty) => InputFormat::Lines,
            _ => return None,
        };
        Some(match format {
            InputFormat::Json => Self::Json,
            InputFormat::JsonLines => Self::JsonLines,
            InputFormat::Csv => Self::Table(b','),
            InputFormat::Tsv => Self::Table(b'\t'),
            InputFormat::Lines => Self::Lines,
        })
    }

    /// For standard input and other extensions.
    pub fn by_content(ty: Ty<'_>, text: &str) -> Self {
        let first = text.trim_start().chars().next();
        match (ty.kind, first) {
            (TyKind::Text, _) => Self::Text,
            _ if is_lines(ty) && !json::may_be_array(text) => Self::Lines,
            (TyKind::Array(_), Some('[')) if is_lines(ty) && json::has_lines(text) => Self::Lines,
            (TyKind::Array(_), Some('{')) => Self::JsonLines,
            (TyKind::Array(_), Some('[')) | (TyKind::Any, _) if json::has_lines(text) => {
                Self::JsonLines
            }
            (TyKind::Array(element), Some('[')) if has_cells(ty.part(*element)) => {
                if json::may_be_array(text) {
                    Self::Json
                } else {
                    Self::Table(b',')
                }
            }
            (_, Some('[' | '{')) | (TyKind::Any, _) => Self::Json,
            (TyKind::Array(_) | TyKind::Dict(_), _) => Self::Table(b','),
            _ if has_cells(ty) => Self::Table(b','),
            _ => Self::Text,
        }
    }
}

/// Whether the start of a file of rows shows its format and its line ends.
pub fn is_shown(named: Option<Layout>, array: Ty<'_>, head: &Head) -> bool {
    let start = head.text.trim_start();
    let is_of_structs = matches!(*array.kind, TyKind::Array(it) if matches!(array.part(it).kind, TyKind::Struct(_)));
    match (named, start.split_once('\n')) {
        (Some(Layout::Json), _) => start.starts_with('[') || !start.is_empty() && head.is_long(),
        (Some(_), _) => head.text.contains('\n'),
        _ if head.is_long() && !is_lines(array) && opens_all_arrays(array, start) => true,
        (None, None) => is_of_structs && start.starts_with("[{"),
        // One line that is an array may be the whole value, or the first of many.
        (None, Some((line, rest))) => {
            !line.starts_with('[') || !rest.trim().is_empty() || !json::is_value(line)
        }
    }
}

/// Whether the text opens as many arrays as a whole value of the type does, so that it cannot be
/// just a line with one element.
fn opens_all_arrays(mut ty: Ty<'_>, mut text: &str) -> bool {
    // A type may hold itself.
    const MAX_DEPTH: usize = 16;
    for _ in 0..MAX_DEPTH {
        let first = match ty.required().kind {
            TyKind::Array(element) => *element,
            TyKind::Set(set) => {
                ty = ty.part(set.array);
                continue;
            }
            TyKind::Tuple(tuple) if let Some(first) = tuple.fields.first() => first.ty,
            TyKind::Dict(_) => return text.starts_with('{'),
            TyKind::Any | TyKind::Untyped | TyKind::Json(_) => return false,
            _ => return true,
        };
        let Some(inside) = text.strip_prefix('[') else { return false };
        (ty, text) = (ty.part(first), inside.trim_start());
    }
    false
}

fn is_lines(ty: Ty<'_>) -> bool {
    matches!(ty.kind, TyKind::Array(element) if matches!(ty.part(*element).kind, TyKind::Text))
}

/// Whether a value of the type is a row of several cells.
fn has_cells(ty: Ty<'_>) -> bool {
    matches!(ty.kind, TyKind::Struct(_) | TyKind::Tuple(_) | TyKind::Array(_) | TyKind::Dict(_))
}
