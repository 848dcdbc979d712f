//! Splits a chunk of a table into rows, and packs those whose cells are all spelled as usual. It
//! runs on any thread.

use std::ops::Range;

use ribo_runtime::convert::{ConvertError, Numeral, Packed, ScalarTy, SharedTy, Ty, TyKind, Word};
use ribo_runtime::simd;
use ribo_runtime::{Result, ScalarKind};

use super::cell::{is_missing, truth};
use super::date::Numeric;
use super::guard::GUARD;
use super::number::is_numeric;
use super::rows::{Cell, Rows};
use super::shown::{Published, Shown};
use super::structs::Header;
use super::totals::has_total_label;
use crate::chunks::{Found, Syntax, Text};

pub struct Packing {
    pub separator: u8,
    /// The type of a row.
    pub row: Option<SharedTy>,
    pub form: Form,
    pub shown: Published,
}

pub enum Form {
    /// For each field, its column.
    Struct(Header, Vec<Option<usize>>),
    Tuple,
    Array,
    OneCell,
    /// Rows that only the converter reads.
    Other,
}

impl Syntax for Packing {
    /// A line break ends a row if an even number of quotes come before it, unless one of them is stray.
    fn guess_end(&self, bytes: &[u8], is_ready: bool) -> Option<usize> {
        let last = memchr::memrchr(b'\n', bytes)?;
        let quotes = |bytes| memchr::memchr_iter(b'"', bytes).count();
        let (mut end, mut before) = (last, if is_ready { quotes(&bytes[..last]) } else { 0 });
        for earlier in memchr::memrchr_iter(b'\n', &bytes[..last]).take(64) {
            if before % 2 == 0 {
                break;
            }
            (end, before) = (earlier, before - quotes(&bytes[earlier..end]));
        }
        Some(1 + if before % 2 == 0 { end } else { last })
    }

    fn scan(&self, text: &Text<'_>, found: &mut Found) -> Result<()> {
        let mut rows = Rows::new(text.text, 0, self.separator, text.is_last);
        let packer =
            self.row.as_ref().map(|row| RowPacker::new(row.get(), &self.form, self.shown.get()));
        found.sums.resize(packer.as_ref().map_or(0, |it| it.fields.len()), 0.0);
        let mut words = Vec::new();
        loop {
            let has_row = rows.advance_to_data().map(Some).or_else(ConvertError::into_mismatch)?;
            if has_row == Some(false) {
                (found.len, found.row_count) = (rows.position, rows.number);
                return Ok(());
            }
            (found.len, found.row_count) = (rows.start, rows.number - 1);
            if has_row.is_none() {
                found.push(text.text.len(), None);
                return Ok(());
            }
            let packer = packer.as_ref().filter(|_| found.has_room(rows.position));
            let word = packer.and_then(|packer| packer.row(&rows, found, &mut words));
            found.push(rows.position, word);
        }
    }
}

struct RowPacker<'a> {
    row: Ty<'a>,
    form: &'a Form,
    /// Of a struct or a tuple.
    fields: Vec<Field<'a>>,
    shown: Shown,
}

#[derive(Clone, Copy)]
struct Field<'a> {
    ty: Ty<'a>,
    /// Past any row's last if it has none.
    column: usize,
    /// The two commonest types are told apart without a look at the schema.
    is_text: bool,
    is_int: bool,
}

impl<'a> RowPacker<'a> {
    fn new(row: Ty<'a>, form: &'a Form, shown: Shown) -> Self {
        let column = |position| {
            if let Form::Struct(_, columns) = form { columns[position] } else { Some(position) }
        };
        let fields = match row.kind {
            TyKind::Struct(product) | TyKind::Tuple(product) => &product.fields[..],
            _ => &[],
        };
        let fields = fields.iter().enumerate().map(|(position, field)| {
            let (ty, column) = (row.part(field.ty), column(position).unwrap_or(usize::MAX));
            Field {
                ty,
                column,
                is_text: matches!(ty.kind, TyKind::Text),
                is_int: matches!(ty.kind, TyKind::Int),
            }
        });
        Self { row, form, fields: fields.collect(), shown }
    }

    /// `words` is room for those of an array.
    #[inline(always)]
    fn row(&self, rows: &Rows<'_>, found: &mut Found, words: &mut Vec<Word>) -> Option<Word> {
        let out = &mut found.packed;
        match (self.form, self.row.kind) {
            (Form::Struct(header, _), _)
                if !header.fits(rows, self.shown.excess?) || has_total_label(rows) =>
            {
                None
            }
            (Form::Tuple, _) if rows.cells.len() != self.fields.len() => None,
            (Form::Struct(..) | Form::Tuple, _) => self.record(rows, found),
            (Form::OneCell, _) if rows.cells.len() == 1 => {
                self.cell(self.row, rows, 0, out, &mut 0.0)
            }
            (Form::Array, &TyKind::Array(element)) if !rows.has_no_cells() => {
                words.clear();
                for column in 0..rows.cells.len() {
                    words.push(self.cell(self.row.part(element), rows, column, out, &mut 0.0)?);
                }
                Some(out.sequence(words, words.len()))
            }
            _ => None,
        }
    }

    #[inline(always)]
    fn record(&self, rows: &Rows<'_>, found: &mut Found) -> Option<Word> {
        let Found { packed: out, sums, .. } = found;
        let record = out.blank_record(self.fields.len());
        for (position, (field, sum)) in self.fields.iter().zip(sums.iter_mut()).enumerate() {
            let word = match rows.cells.get(field.column) {
                Some(cell) if field.is_text && rows.is_verbatim(cell) => {
                    Some(Word::text(cell.range()))
                }
                Some(cell)
                    if field.is_int
                        && let Some(number) = simd::natural(rows.text.as_bytes(), cell.range()) =>
                {
                    *sum += f64::from(number);
                    Some(Word::int(number.into()))
                }
                Some(_) => self.cell(field.ty, rows, field.column, out, sum),
                None => out.null(field.ty),
            };
            let Some(word) = word else { return self.take_back(rows, position, found) };
            out.set(record, position, word);
        }
        Some(record)
    }

    /// Takes the first fields of a row that is not packed after all out of the sums.
    #[cold]
    fn take_back(&self, rows: &Rows<'_>, fields: usize, found: &mut Found) -> Option<Word> {
        for (&Field { ty, column, .. }, sum) in self.fields.iter().zip(&mut found.sums).take(fields)
        {
            let mut added = 0.0;
            if column < rows.cells.len() && is_numeric(ty) {
                self.cell(ty, rows, column, &mut found.packed, &mut added);
            }
            *sum -= added;
        }
        None
    }

    /// Adds a number to `sum`.
    #[inline(always)]
    fn cell(
        &self,
        ty: Ty<'_>,
        rows: &Rows<'_>,
        column: usize,
        out: &mut Packed,
        sum: &mut f64,
    ) -> Option<Word> {
        let cell = &rows.cells[column];
        match ty.required().kind {
            _ if cell.is_empty() && matches!(ty.kind, TyKind::Option(_)) => out.null(ty),
            TyKind::Text if rows.is_verbatim(cell) => Some(out.wrap(ty, Word::text(cell.range()))),
            TyKind::Int
            | TyKind::UInt
            | TyKind::Float
            | TyKind::Scalar(ScalarTy { kind: ScalarKind::Decimal, .. })
                if let Some(numeral) = self.numeral(rows.text.as_bytes(), cell) =>
            {
                out.number(ty, numeral).inspect(|_| *sum += numeral.float())
            }
            _ => self.other_cell(ty, rows, column, out, sum),
        }
    }

    /// Digits with a sign, and perhaps a mark that the table is known to have before decimals.
    #[inline(always)]
    fn numeral(&self, bytes: &[u8], cell: &Cell) -> Option<Numeral> {
        let Range { start, end } = cell.range();
        let is_negative = bytes.get(start) == Some(&b'-');
        let (first, mut at) = (start + usize::from(is_negative), start + usize::from(is_negative));
        let (mut digits, mut places) = (simd::digits(bytes, &mut at, 0), 0);
        let whole = at - first;
        if at < end {
            let mark = b".,".iter().position(|&mark| mark == bytes[at])?;
            (places, at) = (end - at - 1, at + 1);
            digits = simd::digits(bytes, &mut at, digits);
            let is_doubtful = places == 3 && whole <= 3 && bytes[first] != b'0';
            let is_known = if is_doubtful {
                self.shown.assumed_mark == Some(mark)
            } else {
                self.shown.decimal[mark]
            };
            (is_known && places > 0).then_some(())?;
        }
        (at == end && whole > 0 && whole + places <= Numeral::MAX_DIGITS).then_some(Numeral {
            is_negative,
            digits,
            places,
        })
    }

    #[inline(never)]
    fn other_cell(
        &self,
        ty: Ty<'_>,
        rows: &Rows<'_>,
        column: usize,
        out: &mut Packed,
        sum: &mut f64,
    ) -> Option<Word> {
        let text = rows.text(&rows.cells[column]);
        let word = match ty.required().kind {
            _ if text.starts_with(GUARD) => return None,
            TyKind::Text => {
                let word = out.text(&text);
                Some(out.wrap(ty, word))
            }
            TyKind::Int | TyKind::UInt | TyKind::Float => self.long_number(ty, &text, out, sum),
            TyKind::Bool => truth(&text).and_then(|value| out.bool(ty, value)),
            TyKind::Scalar(ScalarTy { kind: ScalarKind::Date, .. })
                if let Some(date) = Numeric::of(&text) =>
            {
                let [day, month] =
                    date.day_and_month(self.shown.days.get(column).copied().unwrap_or_default())?;
                out.day(ty, date.year, month, day)
            }
            TyKind::Scalar(ScalarTy { kind: ScalarKind::Date | ScalarKind::Time, .. })
            | TyKind::Enum(_) => out.spelled(ty, &text),
            _ => None,
        };
        word.or_else(|| is_missing(ty, &text).then(|| out.null(ty))?)
    }

    /// A number with many digits or an exponent, whose point cannot be between thousands.
    fn long_number(&self, ty: Ty<'_>, text: &str, out: &mut Packed, sum: &mut f64) -> Option<Word> {
        let is_long = text.len() > Numeral::MAX_DIGITS || text.contains(['e', 'E']);
        let is_plain = text.bytes().all(|it| it.is_ascii_digit() || b"-+.eE".contains(&it));
        (is_long && is_plain && (self.shown.decimal[0] || !text.contains('.'))).then_some(())?;
        out.long_number(ty, text).inspect(|_| *sum += text.parse().unwrap_or(0.0))
    }
}
