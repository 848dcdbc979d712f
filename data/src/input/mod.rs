//! Reads an argument or a file: whole, or as a stream.

mod format;

use std::ops::Range;

use ribo_runtime::convert::{ConvertError, Converted, Direction, Ty, TyKind, ValueReader};
use ribo_runtime::value::Value;

use self::format::Layout;
use crate::chunks::{File, Head, Plan};
use crate::reading::{BeforeWaiting, Reading};
use crate::rows::Rows;
use crate::{Error, ReadOptions, csv, json, lines};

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

pub fn read_file(file: File, ty: Ty<'_>, options: &ReadOptions) -> Result<Value, Error> {
    let reading = Reading::new(&file.name, options, None);
    let wanted = if let TyKind::Set(set) = ty.kind { ty.part(set.array) } else { ty };
    let mut value = match open(file, wanted, &reading)? {
        Opened::Value(value) => value,
        Opened::Rows(rows) => gather(*rows, wanted, &reading)?,
        Opened::OneRow(rows) => only_row(*rows, wanted, &reading)?,
    };
    if let TyKind::Set(_) = ty.kind {
        let set = ValueReader::new(Direction::In, None).read(&value, ty);
        value = set.map_err(|error| Error::about(&reading.name, error))?;
    }
    reading.report();
    Ok(value)
}

/// The elements that [`read_file`] would give for an array, each read when it is asked for.
pub struct FileStream<'a> {
    array: Ty<'a>,
    reading: Reading<'a>,
    /// Until the first element is asked for.
    file: Option<File>,
    /// From then until the last has been given.
    rows: Option<Box<Rows<'a>>>,
}

impl<'a> FileStream<'a> {
    pub fn new(
        file: File,
        array: Ty<'a>,
        options: &'a ReadOptions,
        before_waiting: BeforeWaiting<'a>,
    ) -> Self {
        let reading = Reading::new(&file.name, options, Some(before_waiting));
        Self { array, reading, file: Some(file), rows: None }
    }

    /// After an error or the end, it gives nothing more.
    #[inline]
    pub fn next_element(&mut self) -> Result<Option<Value>, Error> {
        let Some(rows) = &mut self.rows else { return self.start() };
        let next = rows.next(&self.reading);
        if !matches!(next, Ok(Some(_))) {
            self.rows = None;
            self.reading.report();
        }
        next
    }

    /// A shortcut for [`FileStream::next_element`]: if the next element is at hand, appends its
    /// [leaves](Ty::spread) and says so.
    #[inline]
    pub fn next_leaves(&mut self, leaves: &mut Vec<Value>) -> Result<bool, Error> {
        let Some(rows) = &mut self.rows else { return Ok(false) };
        rows.next_leaves(leaves, &self.reading).inspect_err(|_| self.rows = None)
    }

    /// As [`Streams::searched_ahead`](ribo_runtime::Streams::searched_ahead).
    #[inline]
    pub fn searched_ahead(&mut self, pattern: &str, text: &str) -> Option<&[Range<usize>]> {
        self.rows.as_mut()?.searched_ahead(pattern, text)
    }

    #[cold]
    fn start(&mut self) -> Result<Option<Value>, Error> {
        let Some(file) = self.file.take() else { return Ok(None) };
        // A file that has no rows is refused for an array.
        let Opened::Rows(rows) = open(file, self.array, &self.reading)? else { return Ok(None) };
        self.rows = Some(rows);
        self.reading.report();
        self.next_element()
    }
}

enum Opened<'s> {
    Value(Value),
    /// The elements of an array, or the entries of a dict.
    Rows(Box<Rows<'s>>),
    /// A table that is to have only one.
    OneRow(Box<Rows<'s>>),
}

fn open<'s>(file: File, ty: Ty<'s>, reading: &Reading<'_>) -> Result<Opened<'s>, Error> {
    let (mut head, required) = (Head::new(file, reading)?, ty.required());
    let named = Layout::named(reading, required);
    if let TyKind::Array(_) = required.kind {
        while !head.has_ended()
            && !head.is_full(reading)
            && !format::is_shown(named, required, &head)
        {
            head.extend(reading)?;
        }
    } else {
        head.read_all(reading)?;
    }
    // Without its byte order mark, UTF-16 passes for UTF-8 with a NUL beside each letter.
    if head.text.bytes().take(2).any(|byte| byte == 0) && !matches!(required.kind, TyKind::Text) {
        let help = "if it is in UTF-16, say so with `--encoding utf-16le` or `--encoding utf-16be`";
        let error = ConvertError::new("the file has a NUL character at its start").with_help(help);
        return Err(Error::about(&reading.name, error));
    }
    head.settle_line_ends();
    let layout = named.unwrap_or_else(|| Layout::by_content(required, &head.text));
    let element = if let TyKind::Array(it) = *required.kind { ty.part(it) } else { required };
    let takes_rows = matches!(required.kind, TyKind::Array(_) | TyKind::Any | TyKind::Json(_));
    let (plan, element) = match (layout, required.kind) {
        (Layout::Json, TyKind::Array(_)) if head.text.trim_start().starts_with('[') => {
            (json::plan_array(element, &head.text), element)
        }
        (Layout::JsonLines, _) if takes_rows => (json::plan_lines(element, &head.text), element),
        (Layout::Lines, _) if takes_rows => (lines::plan(element), element),
        (Layout::Table(separator), kind) if !is_whole_table(ty, &head.text) => {
            let row = if let TyKind::Dict(dict) = kind { ty.part(dict.entry) } else { element };
            (plan_table(&mut head, row, separator, reading)?, row)
        }
        _ => return read_value(&mut head, ty, layout, reading).map(Opened::Value),
    };
    let rows = Box::new(Rows::new(head, plan, element, reading));
    Ok(match (layout, required.kind) {
        (_, TyKind::Array(_) | TyKind::Dict(_) | TyKind::Any) => Opened::Rows(rows),
        (Layout::Table(_), _) => Opened::OneRow(rows),
        _ => Opened::Rows(rows),
    })
}

/// Whether a file that is called a table has no rows for this type.
fn is_whole_table(ty: Ty<'_>, text: &str) -> bool {
    matches!(ty.required().kind, TyKind::Text)
        || text.is_empty() && matches!(ty.kind, TyKind::Option(_) | TyKind::Unit)
}

/// A stream from a pipe that pauses does not wait for more rows, if no later row could change
/// its header or its separator.
fn plan_table<'s>(
    head: &mut Head,
    row: Ty<'s>,
    separator: u8,
    reading: &Reading<'_>,
) -> Result<Plan<'s>, Error> {
    // Whether the pipe has had time to bring more than this text.
    let mut has_paused = !head.is_long();
    loop {
        let sample = csv::Sample { text: &head.text, is_whole: head.is_whole(), separator };
        let refuse = |error| refusal(head, error, reading);
        let has_row = sample.has_row().map_err(refuse)?;
        if head.has_ended()
            || has_row && (head.is_full(reading) || sample.is_enough().map_err(refuse)?)
        {
            return sample.plan(row, reading).map_err(refuse);
        }
        if has_row && reading.is_stream() && head.size().is_none() {
            let reason = match (sample.plan(row, reading), sample.doubt(row)) {
                (Ok(plan), Ok(None)) => return Ok(plan),
                (Ok(_), Ok(Some(doubt))) => doubt,
                (Err(error), _) | (_, Err(error)) if error.is_mismatch() => {
                    format!("those so far would be refused: {error}")
                }
                (Err(error), _) | (_, Err(error)) => return Err(refuse(error)),
            };
            reading.forget_warnings();
            if has_paused {
                reading.explain_wait(reason);
            }
        }
        has_paused = head.extend(reading)?;
    }
}

/// If the head was cut short by bytes that cannot be read, those are the likelier cause.
fn refusal(head: &Head, error: ConvertError, reading: &Reading<'_>) -> Error {
    let cause = head.require_readable(reading).err().filter(|_| error.is_mismatch());
    cause.unwrap_or_else(|| Error::within(&reading.name, &reading.name, &head.text, error))
}

/// Reads a file that is one value.
fn read_value(
    head: &mut Head,
    ty: Ty<'_>,
    layout: Layout,
    reading: &Reading<'_>,
) -> Result<Value, Error> {
    let read = |head: &Head| {
        let text = &*head.text;
        let is_null = ty.takes_null() && text.trim() == "null";
        let value = match (layout, ty.required().kind) {
            (Layout::Json, TyKind::Text) if !text.trim_start().starts_with('"') && !is_null => {
                whole(ty, text)
            }
            (Layout::Json, _) if text.trim().is_empty() => {
                Err(ConvertError::new("the file is empty"))
            }
            (Layout::Json, _) => json::read(reading, ty, text),
            (_, TyKind::Text) | (Layout::Text, TyKind::Any) => whole(ty, text),
            (Layout::Table(_), _) => ty.null(),
            _ => json::word_or_value(ty, text),
        };
        value.map_err(|error| refusal(head, error, reading))
    };
    // What is no array is refused for one by its start alone.
    if !head.is_whole() {
        read(head)?;
        head.read_all(reading)?;
    }
    read(head)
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

fn gather(mut rows: Rows<'_>, ty: Ty<'_>, reading: &Reading<'_>) -> Result<Value, Error> {
    let refusal = |error: ConvertError| Error::about(&reading.name, error.with_rows());
    let mut list = ty.list().map_err(refusal)?;
    while let Some(row) = rows.next(reading)? {
        list.push(row).map_err(refusal)?;
    }
    list.finish().map_err(refusal)
}

fn only_row(mut rows: Rows<'_>, ty: Ty<'_>, reading: &Reading<'_>) -> Result<Value, Error> {
    let (first, mut count) = (rows.next(reading)?, 0);
    while rows.next(reading)?.is_some() {
        count += 1;
    }
    match (first, count) {
        (Some(only), 0) => ty.wrap(only).map_err(|fault| reading.failure(fault)),
        (first, more) => {
            let found = more + usize::from(first.is_some());
            Err(Error::about(
                &reading.name,
                ConvertError::new(format!("expected one row, found {found}")),
            ))
        }
    }
}
