//! Gives the rows that were not packed to the converter, and looks ahead where one leaves a question.

use ribo_runtime::convert::{ConvertError, Converted};
use ribo_runtime::value::Value;

use super::SAMPLED_ROWS;
use super::cell::Cells;
use super::rows::{Cell, Rows};
use crate::chunks::{Chunks, Found, Row, RowRules};
use crate::reading::Reading;

/// How far the rows after a cell are looked at for how to read it: first, and at most.
const FIRST_REACH: usize = 1 << 20;
const LAST_REACH: usize = 1 << 24;

/// How the cells of a row become a value.
pub trait Layout {
    fn cells(&self) -> &Cells;

    /// `None` for a row that is no data. It may be called again for the same row.
    fn row(&mut self, rows: &Rows<'_>) -> Converted<Option<Value>>;

    fn begin_chunk(&mut self, _found: &Found) {}

    /// Hears once of each `value` that `row` gave. It gives the error for it if no row follows.
    fn accept(&mut self, _rows: &Rows<'_>, _value: &Value) -> Option<ConvertError> {
        None
    }
}

pub struct Table<L> {
    layout: L,
    separator: u8,
    /// The memory for a row's cells.
    cells: Vec<Cell>,
}

/// The error for a row if it is the last, and where it ends.
type IfLast = (ConvertError, usize);

impl<L: Layout> Table<L> {
    /// `sample` is before the first row of data. Its rows are read once ahead, so that what they
    /// show is known to the threads that pack them.
    pub fn new(mut layout: L, mut sample: Rows<'_>) -> Converted<Self> {
        for _ in 0..SAMPLED_ROWS {
            if ConvertError::tolerate(sample.advance_to_data())? != Some(true)
                || ConvertError::tolerate(layout.row(&sample))?.is_none()
            {
                break;
            }
        }
        layout.cells().evidence.question.take();
        layout.cells().evidence.publish();
        Ok(Self { layout, separator: sample.separator, cells: sample.cells })
    }

    fn convert(&mut self, chunks: &Chunks, row: Row) -> Converted<(Option<Value>, Option<IfLast>)> {
        let mut rows = Rows::new(chunks.text(), row.start, self.separator, true);
        (rows.number, rows.cells) = (chunks.number(row) - 1, std::mem::take(&mut self.cells));
        rows.advance_to_data()?;
        let located = |error: ConvertError| error.in_row(rows.number).at(rows.range());
        let value = self.layout.row(&rows).map_err(located)?;
        let if_last =
            value.as_ref().and_then(|value| self.layout.accept(&rows, value)).map(located);
        self.cells = rows.cells;
        Ok((value, if_last.map(|error| (error, rows.position))))
    }

    /// Whether only blank rows come after the byte `start`.
    fn is_last(&self, chunks: &mut Chunks, start: usize, reading: &Reading<'_>) -> Converted<bool> {
        let mut seen = 0;
        loop {
            let ahead = chunks.look_ahead(start, [seen + 1, (2 * seen).max(1 << 12)], reading)?;
            let mut rows = Rows::new(&ahead.text, 0, self.separator, ahead.is_last);
            let has_row = ConvertError::tolerate(rows.advance())? != Some(false);
            if has_row || !ahead.has_more || ahead.text.len() >= LAST_REACH {
                return Ok(!has_row && ahead.is_last);
            }
            seen = ahead.text.len();
        }
    }
}

impl<L: Layout> RowRules for Table<L> {
    fn read(
        &mut self,
        chunks: &mut Chunks,
        row: Row,
        reading: &Reading<'_>,
    ) -> Converted<Option<Value>> {
        // What has been looked at for the last question, and whether that was all.
        let (mut asked, mut seen, mut is_exhausted) = (None, 0, false);
        let (value, if_last) = loop {
            let outcome = self.convert(chunks, row);
            let question = self.layout.cells().evidence.question.take();
            if std::mem::replace(&mut asked, question) != question {
                (seen, is_exhausted) = (0, false);
            }
            let Some(question) = question.filter(|_| !is_exhausted) else { break outcome? };
            if seen >= chunks.limit() {
                return Err(chunks.out_of_reach().into());
            }
            let reach =
                std::iter::successors(Some(FIRST_REACH), |it| Some(4 * it)).find(|&it| it > seen);
            let reach = reach.unwrap_or(LAST_REACH).min(chunks.limit());
            let mut ahead = chunks.look_ahead(row.start, [0, reach], reading)?;
            // The answer must not depend on when a pipe pauses.
            if ahead.has_more && ahead.text.len() < reach {
                if let Err(error) = &outcome {
                    reading.explain_wait(format_args!("they may settle this: {error}"));
                }
                ahead = chunks.look_ahead(row.start, [reach; 2], reading)?;
            }
            seen = ahead.text.len();
            is_exhausted = !ahead.has_more || seen >= LAST_REACH;
            let rows = Rows::new(&ahead.text, 0, self.separator, ahead.is_last);
            self.layout.cells().survey(question, rows, is_exhausted || seen >= FIRST_REACH)?;
        };
        self.layout.cells().evidence.publish();
        match if_last {
            Some((error, end)) if self.is_last(chunks, end, reading)? => Err(error),
            _ => Ok(value),
        }
    }

    fn begin_chunk(&mut self, found: &Found) {
        self.layout.begin_chunk(found);
    }
}
