//! A file with an element in each line.

use std::sync::Arc;

use ribo_runtime::Result;
use ribo_runtime::convert::{Converted, Ty, TyKind, Word};
use ribo_runtime::value::Value;

use crate::chunks::{Chunks, Found, Plan, Row, RowRules, Syntax, Text};
use crate::encoding::after_mark;
use crate::json;
use crate::reading::Reading;

pub fn plan(element: Ty<'_>) -> Plan<'_> {
    let syntax = Arc::new(Lines { are_texts: matches!(element.kind, TyKind::Text) });
    Plan { syntax, rules: Box::new(Element(element)), start: 0, rows_before: 0 }
}

struct Lines {
    are_texts: bool,
}

impl Syntax for Lines {
    fn scan(&self, &Text { text, is_last, .. }: &Text<'_>, found: &mut Found) -> Result<()> {
        found.has_lines = self.are_texts;
        let last = (is_last && !text.is_empty() && !text.ends_with('\n')).then_some(text.len());
        for end in memchr::memchr_iter(b'\n', text.as_bytes()).map(|feed| feed + 1).chain(last) {
            let start = after_mark(text, found.len);
            let line = start..start + without_ending(&text[start..end]).len();
            found.push(end, (self.are_texts && found.has_room(end)).then(|| Word::text(line)));
        }
        Ok(())
    }
}

#[inline]
fn without_ending(line: &str) -> &str {
    line.strip_suffix('\n').map_or(line, |line| line.strip_suffix('\r').unwrap_or(line))
}

struct Element<'s>(Ty<'s>);

impl RowRules for Element<'_> {
    fn read(&mut self, chunks: &mut Chunks, row: Row, _: &Reading<'_>) -> Converted<Option<Value>> {
        let start = after_mark(chunks.text(), row.start);
        let line = chunks.text()[start..].split_inclusive('\n').next().map_or("", without_ending);
        let value = match self.0.kind {
            TyKind::Text | TyKind::Any | TyKind::Json(_) => self.0.text(line),
            _ if line.trim().is_empty() && !self.0.takes_null() => return Ok(None),
            _ => json::embedded(self.0, line),
        };
        value.map(Some).map_err(|it| it.in_row(chunks.number(row)).at(start..start + line.len()))
    }
}
