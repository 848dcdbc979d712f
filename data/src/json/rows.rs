//! JSON as rows: a value in each line, or the elements of one array.

use std::sync::Arc;

use memchr::memmem::FinderRev;
use ribo_runtime::convert::{Converted, Packed, SharedTy, Ty, Word};
use ribo_runtime::value::Value;
use ribo_runtime::{Result, limits};

use super::absent::AbsentFields;
use super::pack::Packer;
use super::reader::Reader;
use super::scanner::{Scanned, Scanner, Stop};
use super::syntax::{NAME_IT_JSONL, can_explain, has_lines, may_be_array};
use crate::chunks::{Chunks, Found, MAX_PACKED_ROW, Plan, Row, RowRules, Syntax, Text};
use crate::encoding::after_mark;
use crate::reading::Reading;

const ONE_LINE_EACH: &str = "each row must be on one line, as `jq -c .` writes them";

pub fn plan_lines<'s>(element: Ty<'s>, head: &str) -> Plan<'s> {
    let is_misnamed = may_be_array(head) && !has_lines(head);
    let rules = Rules { element, absent: AbsentFields::of(element), is_array: false, is_misnamed };
    Plan {
        syntax: Arc::new(Lines(Packing::of(element))),
        rules: Box::new(rules),
        start: 0,
        rows_before: 0,
    }
}

/// `head` starts with the array's bracket, after any white space.
pub fn plan_array<'s>(element: Ty<'s>, head: &str) -> Plan<'s> {
    let start = head.find('[').map_or(0, |bracket| bracket + 1);
    let gap = FinderRev::new(first_gap(head, start).unwrap_or(b",")).into_owned();
    let rules = Rules {
        element,
        absent: AbsentFields::of(element),
        is_array: true,
        is_misnamed: has_lines(head),
    };
    let syntax = Arc::new(Elements { packing: Packing::of(element), gap });
    Plan { syntax, rules: Box::new(rules), start, rows_before: 0 }
}

/// What lies between the first two elements, and how the second starts: `,\n  {\n    "id"`, say.
fn first_gap(head: &str, start: usize) -> Option<&[u8]> {
    let mut scanner = Scanner::new(head, start);
    let end = scanner.skip().ok().map(|()| scanner.at)?;
    scanner.has_next(b']').ok().filter(|&has_second| has_second)?;
    match scanner.peek().ok()? {
        b'{' if scanner.open(b'}').ok()? => _ = scanner.string().ok()?,
        b'[' | b'"' => scanner.at += 1,
        _ => {}
    }
    Some(&head.as_bytes()[end..scanner.at])
}

/// What packing the rows needs to know.
struct Packing {
    element: Option<SharedTy>,
    has_optional_fields: bool,
}

/// Packs the rows of one chunk.
struct RowPacker<'a> {
    packer: Packer<'a>,
    text: &'a str,
    element: Option<Ty<'a>>,
    /// The converter is shown one row of each chunk that has an ignored key, to suggest it.
    needs_ignored_key: bool,
    fields: u128,
}

impl Packing {
    fn of(element: Ty<'_>) -> Self {
        Self { element: element.shared(), has_optional_fields: AbsentFields::of(element).is_some() }
    }

    fn scan(
        &self,
        text: &str,
        found: &mut Found,
        find_rows: impl FnOnce(&mut RowPacker<'_>, &mut Found) -> Result<()>,
    ) -> Result<()> {
        let mut packed = std::mem::take(&mut found.packed);
        let mut rows = RowPacker {
            packer: Packer::new(Scanner::new(text, 0), &mut packed),
            text,
            element: self.element.as_ref().map(SharedTy::get),
            needs_ignored_key: self.has_optional_fields,
            fields: 0,
        };
        find_rows(&mut rows, found)?;
        rows.packer.scanner.fault.take().map_or(Ok(()), Err)?;
        found.fields = rows.fields;
        drop(rows);
        found.packed = packed;
        Ok(())
    }
}

impl RowPacker<'_> {
    /// Packs the value at the byte `start`, and gives where it ends.
    #[inline(always)]
    fn pack(&mut self, start: usize) -> Option<(Word, usize)> {
        let limit = Some(start + MAX_PACKED_ROW).filter(|&it| it < Packed::MAX_INPUT)?;
        let scanner = &mut self.packer.scanner;
        (scanner.text, scanner.at) = (&self.text[..self.text.floor_char_boundary(limit)], start);
        let word = self.packer.pack(self.element?)?;
        let (keys, end) = (self.packer.keys, self.packer.scanner.at);
        let is_cut = end == self.packer.scanner.text.len() && end < self.text.len();
        if is_cut || keys.has_ignored && std::mem::take(&mut self.needs_ignored_key) {
            return None;
        }
        self.fields |= keys.fields;
        Some((word, end))
    }
}

struct Lines(Packing);

impl Syntax for Lines {
    fn scan(&self, &Text { text, is_last, .. }: &Text<'_>, found: &mut Found) -> Result<()> {
        let bytes = text.as_bytes();
        self.0.scan(text, found, |rows, found| {
            rows.packer.scanner.is_one_line = true;
            while found.len < text.len() {
                let packed = rows.pack(found.len);
                let end = packed.map_or(found.len, |(_, end)| end);
                let line_end = match bytes[end..] {
                    [b'\n', ..] => end + 1,
                    _ if let Some(feed) = memchr::memchr(b'\n', &bytes[end..]) => end + feed + 1,
                    _ if is_last => text.len(),
                    _ => break,
                };
                let is_alone = |_: &_| {
                    line_end == end + 1 && bytes[end] == b'\n'
                        || text[end..line_end].trim().is_empty()
                };
                found.push(line_end, packed.filter(is_alone).map(|(word, _)| word));
            }
            Ok(())
        })
    }
}

/// A row is an element with the comma before it.
struct Elements {
    packing: Packing,
    gap: FinderRev<'static>,
}

impl Syntax for Elements {
    fn guess_end(&self, bytes: &[u8], is_ready: bool) -> Option<usize> {
        if is_ready { self.gap.rfind(bytes) } else { Some(bytes.len()) }
    }

    fn scan(&self, &Text { text, is_first, is_last }: &Text<'_>, found: &mut Found) -> Result<()> {
        self.packing.scan(text, found, |rows, found| {
            let mut scanner = Scanner::new(text, 0);
            loop {
                let is_first = is_first && found.row_count == 0;
                let row = next_element(&mut scanner, is_first).and_then(|has_element| {
                    let packed = has_element.then(|| rows.pack(scanner.at));
                    match packed {
                        Some(Some((_, end))) => scanner.at = end,
                        Some(None) => scanner.skip()?,
                        None => {}
                    }
                    Ok(packed.map(|it| it.map(|(word, _)| word)))
                });
                // More digits may come.
                let is_open =
                    scanner.at == text.len() && text.ends_with(|it: char| it.is_ascii_digit());
                match row {
                    Ok(Some(word)) if is_last || !is_open => found.push(scanner.at, word),
                    Ok(None) if is_last => found.len = text.len(),
                    Ok(_) => {}
                    Err(Stop::Ended) if !is_last => {}
                    Err(_) if !is_last && !can_explain(&scanner) => {}
                    Err(_) => found.push(text.len(), None),
                }
                if !matches!(row, Ok(Some(_))) || is_open && !is_last {
                    return scanner.fault.map_or(Ok(()), Err);
                }
            }
        })
    }
}

/// Moves to the next element of the outermost array, or else checks that the text ends with the array.
#[inline(always)]
fn next_element(scanner: &mut Scanner<'_>, is_first: bool) -> Scanned<bool> {
    let has_element = if is_first { scanner.has_first(b']') } else { scanner.has_next(b']') }?;
    if has_element { Ok(true) } else { scanner.end().map(|()| false) }
}

struct Rules<'s> {
    element: Ty<'s>,
    absent: Option<AbsentFields>,
    is_array: bool,
    /// Whether the file starts as the other of the two formats does.
    is_misnamed: bool,
}

impl RowRules for Rules<'_> {
    fn read(&mut self, chunks: &mut Chunks, row: Row, _: &Reading<'_>) -> Converted<Option<Value>> {
        let (text, number) = (chunks.text(), chunks.number(row));
        let start = if self.is_array { row.start } else { after_mark(text, row.start) };
        let line = || text[start..].split('\n').next().unwrap_or_default().trim_end();
        let end = if self.is_array { text.len() } else { start + line().len() };
        let mut reader = Reader::new(&text[..end], start);
        (reader.absent, reader.packs_from) = (self.absent.as_mut(), 2);
        if !self.is_array {
            limits::work(end - start)?;
            let value = (start < end).then(|| reader.document(self.element)).transpose();
            return value.map_err(|error| match error.in_row(number) {
                error if self.is_misnamed && number == 1 => {
                    error.with_help("a file that holds one array is named `.json`")
                }
                error if line() == "{" => error.with_help(ONE_LINE_EACH),
                error => error,
            });
        }
        let is_after_end = next_element(&mut Scanner::new(text, row.start), number == 1)
            == Err(Stop::TrailingCharacters);
        let value = reader.scan(|scanner| next_element(scanner, number == 1));
        value.and_then(|_| reader.value(self.element, 1)).map(Some).map_err(|error| {
            let error = if is_after_end { error } else { error.in_row(number) };
            if self.is_misnamed { error.with_help(NAME_IT_JSONL) } else { error }
        })
    }

    fn begin_chunk(&mut self, found: &Found) {
        self.absent.iter_mut().for_each(|absent| absent.note_packed(found.fields));
    }

    fn finish(&mut self, reading: &Reading<'_>) {
        self.absent.take().into_iter().for_each(|absent| absent.warn(reading));
    }
}
