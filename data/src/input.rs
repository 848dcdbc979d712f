//! Chooses the reader for a file, by its name, the type that is wanted and how it starts.

use std::borrow::Cow;
use std::path::Path;

use ribo_runtime::convert::{ConvertError, Converted, Direction, Ty, TyKind, ValueReader};
use ribo_runtime::limits::{self, Reservation};
use ribo_runtime::value::Value;

use crate::reading::Reading;
use crate::{Error, ReadOptions, csv, json};

#[derive(Clone, Copy, PartialEq)]
enum InputFormat {
    Json,
    JsonLines,
    /// With the separator to assume if the rows do not show one.
    Table(u8),
    Text,
}

/// Reads what was typed on a command line. `subject` is what a message calls it.
pub fn read_argument(subject: &str, text: &str, ty: Ty<'_>) -> Result<Value, Error> {
    json::word_or_value(ty, text).map_err(|error| {
        if text.trim_start().starts_with(['[', '{', '"']) {
            Error::within(subject, "<argument>", text, error)
        } else {
            Error::about(subject, error)
        }
    })
}

/// Reads the content of the file that is called `name`.
pub fn read_file(
    name: &str,
    bytes: &[u8],
    ty: Ty<'_>,
    options: &ReadOptions,
) -> Result<Value, Error> {
    if let TyKind::Set(set) = ty.kind {
        let items = read_file(name, bytes, ty.part(set.array), options)?;
        return ValueReader::new(Direction::In, None)
            .read(&items, ty)
            .map_err(|error| Error::about(name, error));
    }
    let (encoding, bytes) = options.encoding.or_marked(bytes);
    let mut text = encoding.decode(name, bytes).map_err(Error::Refused)?;
    // Without its byte order mark, UTF-16 passes for UTF-8 with a NUL beside each letter.
    if text.bytes().take(2).any(|byte| byte == 0) && !matches!(ty.required().kind, TyKind::Text) {
        let help = "if it is in UTF-16, say so with `--encoding utf-16le` or `--encoding utf-16be`";
        let error = ConvertError::new("the file has a NUL character at its start").with_help(help);
        return Err(Error::about(name, error));
    }
    // A file with no line feed at all may end its lines as old Macs did.
    if !text.contains('\n') && text.contains('\r') {
        text = text.replace('\r', "\n").into();
    }
    let copied = if let Cow::Owned(copy) = &text { copy.len() } else { 0 };
    let _copy = Reservation::new(copied).map_err(|fault| Error::about(name, fault.into()))?;

    let reading = Reading::new(name, options);
    let value = read(&reading, ty, InputFormat::of(name, ty.required(), &text), &text);
    let warnings = reading.finish();
    let value = value.map_err(|error| Error::within(name, name, &text, error))?;
    options.on_warning.inspect(|warn| warnings.iter().for_each(warn));
    Ok(value)
}

fn read(reading: &Reading<'_>, ty: Ty<'_>, format: InputFormat, text: &str) -> Converted {
    use InputFormat::{Json, JsonLines, Table};
    match (format, ty.required().kind) {
        (Json, TyKind::Text) if !text.trim_start().starts_with('"') && !is_null(ty, text) => {
            whole(ty, text)
        }
        (Json, _) if text.trim().is_empty() => Err(ConvertError::new("the file is empty")),
        (Json, _) => json::read(reading, ty, text),
        (_, TyKind::Text) | (InputFormat::Text, TyKind::Any) => whole(ty, text),
        (JsonLines, TyKind::Array(_) | TyKind::Any | TyKind::Json(_)) => {
            json::read_lines(reading, ty, text)
        }
        (Table(separator), _) => csv::read(reading, ty, text, separator),
        (InputFormat::Text, _) if is_lines(ty.required()) => lines(ty, text),
        (InputFormat::Text | JsonLines, _) => json::word_or_value(ty, text),
    }
}

fn is_null(ty: Ty<'_>, text: &str) -> bool {
    ty.takes_null() && text.trim() == "null"
}

/// The file as one text, which is the same wherever the file was saved.
fn whole(ty: Ty<'_>, text: &str) -> Converted {
    let len = text.len() - memchr::memmem::find_iter(text.as_bytes(), "\r\n").count();
    if len == text.len() {
        return ty.text(text);
    }
    let lines = text.split_inclusive('\n').flat_map(|line| match line.strip_suffix("\r\n") {
        Some(line) => [line, "\n"],
        None => [line, ""],
    });
    Ok(ty.wrap(ty.heap().joined(len, lines)?.into())?)
}

fn lines(ty: Ty<'_>, text: &str) -> Converted {
    let mut list = ty.list()?;
    for line in text.lines() {
        limits::work(line.len())?;
        list.read(|ty| ty.text(line))?;
    }
    list.finish()
}

impl InputFormat {
    fn of(name: &str, ty: Ty<'_>, text: &str) -> Self {
        let extension = Path::new(name).extension().unwrap_or_default().to_ascii_lowercase();
        match (extension.to_str(), ty.kind) {
            (Some("json"), _) => Self::Json,
            (Some("jsonl" | "ndjson"), _) => Self::JsonLines,
            (Some("csv"), _) => Self::Table(b','),
            (Some("tsv" | "tab"), _) => Self::Table(b'\t'),
            (Some("txt" | "log"), TyKind::Any) => Self::Text,
            (Some("txt" | "log"), _) if is_lines(ty) => Self::Text,
            _ => Self::by_content(ty, text),
        }
    }

    /// For standard input and other extensions.
    fn by_content(ty: Ty<'_>, text: &str) -> Self {
        let first = text.trim_start().chars().next();
        match (ty.kind, first) {
            (TyKind::Text, _) => Self::Text,
            _ if is_lines(ty) && !json::may_be_array(text) => Self::Text,
            (TyKind::Array(_), Some('[')) if is_lines(ty) && json::has_lines(text) => Self::Text,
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

fn is_lines(ty: Ty<'_>) -> bool {
    matches!(ty.kind, TyKind::Array(element) if matches!(ty.part(*element).kind, TyKind::Text))
}

/// Whether a value of the type is a row of several cells.
fn has_cells(ty: Ty<'_>) -> bool {
    matches!(ty.kind, TyKind::Struct(_) | TyKind::Tuple(_) | TyKind::Array(_) | TyKind::Dict(_))
}
