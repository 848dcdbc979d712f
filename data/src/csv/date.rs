//! Dates as spreadsheets write them, alone or before a time of day.
//!
//! `06/01/2026` can be read in two ways. It is read as its column's other dates show, and refused if
//! those leave it open.

use std::cell::OnceCell;

use ribo_diagnostics::wording::quoted;
use ribo_runtime::convert::{ConvertError, Converted, Ty};
use ribo_runtime::{ScalarKind, calendar};

use super::rows::Rows;

/// Those with a month's name, or with the year first.
const PLAIN_FORMATS: [&str; 9] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%b %d, %Y",
    "%B %d, %Y",
    "%b %d %Y",
    "%d %b %Y",
    "%d %B %Y",
    "%d-%b-%Y",
];

/// Reads the dates and times of one table.
pub struct Dates<'t> {
    rows: Rows<'t>,
    /// For each column, whether its first and its second number were seen to be a day.
    days: OnceCell<Vec<[bool; 2]>>,
}

/// A date such as `31/01/2026`.
struct Numeric {
    day_and_month: [u8; 2],
    year: u16,
    has_dots: bool,
}

impl<'t> Dates<'t> {
    pub fn new(rows: &Rows<'t>) -> Self {
        Self { rows: rows.clone(), days: OnceCell::new() }
    }

    /// `kind` is `Date` or `Time`.
    pub fn read(&self, ty: Ty<'_>, kind: ScalarKind, cell: &str, column: usize) -> Converted {
        if let Some(value) = ConvertError::tolerate(ty.text(cell))? {
            return Ok(value);
        }
        let (date, clock) = split(cell.trim());
        let unexpected = || ConvertError::unexpected(ty, cell);
        let iso = match Numeric::of(date) {
            Some(numeric) => self.settle(&numeric, date, column)?,
            None => {
                let parsed = PLAIN_FORMATS.iter().find_map(|it| calendar::parse_date_as(date, it));
                // Otherwise `01/02/03` would be in the year 1.
                parsed.filter(|it| it.year() >= 1000).ok_or_else(unexpected)?.to_string()
            }
        };
        let clock = in_24_hours(clock).ok_or_else(unexpected)?;
        let spelling = match kind {
            ScalarKind::Time => format!("{iso}T{clock}"),
            // Some programs write every date with its midnight.
            _ if clock.chars().all(|it| "0:.Z".contains(it)) => iso,
            _ => return Err(unexpected()),
        };
        ConvertError::tolerate(ty.text(&spelling))?.ok_or_else(unexpected)
    }

    fn settle(&self, date: &Numeric, written: &str, column: usize) -> Converted<String> {
        let Numeric { day_and_month: [first, second], year, has_dots } = *date;
        let iso = |month: u8, day: u8| format!("{year:04}-{month:02}-{day:02}");
        if has_dots || first == second {
            return Ok(iso(second, first));
        }
        let days = match self.days.get() {
            Some(known) => known,
            None => self.survey().map(|found| self.days.get_or_init(|| found))?,
        };
        let problem = match days.get(column).copied().unwrap_or_default() {
            [true, false] => return Ok(iso(second, first)),
            [false, true] => return Ok(iso(first, second)),
            [false, false] => "does not settle whether the day or the month comes first",
            [true, true] => "has dates with the day first, and others with the month first",
        };
        let error = ConvertError::new(format!("the column of {} {problem}", quoted(written)));
        Err(error.with_help(
            "write dates as 2026-01-31, or read a `Text` and use `parse_date_as(\"%d/%m/%Y\")`",
        ))
    }

    fn survey(&self) -> Converted<Vec<[bool; 2]>> {
        let (mut rows, mut days) = (self.rows.clone(), Vec::<[bool; 2]>::new());
        // A malformed row is reported when the reader reaches it.
        while ConvertError::tolerate(rows.advance())? == Some(true) {
            days.resize(days.len().max(rows.cells.len()), [false; 2]);
            for (cell, seen) in rows.texts().zip(&mut days) {
                if let Some(date) = Numeric::of(split(cell.trim()).0).filter(|it| !it.has_dots) {
                    *seen = [0, 1].map(|at| seen[at] || date.day_and_month[at] > 12);
                }
            }
        }
        Ok(days)
    }
}

impl Numeric {
    fn of(date: &str) -> Option<Self> {
        let mark = date.chars().find(|it| !it.is_ascii_digit()).filter(|it| "./-".contains(*it))?;
        let (first, rest) = date.split_once(mark)?;
        let (second, year) = rest.split_once(mark).filter(|(_, year)| year.len() == 4)?;
        let day_and_month = [first.parse().ok()?, second.parse().ok()?];
        Some(Self { day_and_month, year: year.parse().ok()?, has_dots: mark == '.' })
    }
}

/// The date, and the time of day, which starts with the word that has the first colon.
fn split(cell: &str) -> (&str, &str) {
    match cell.find(':').and_then(|colon| cell[..colon].rfind([' ', 'T'])) {
        Some(gap) => (cell[..gap].trim_end_matches([' ', ',']), &cell[gap + 1..]),
        None => (cell, "00:00"),
    }
}

/// `9:30 PM` is `21:30`. The seconds and an offset stay as they are.
fn in_24_hours(clock: &str) -> Option<String> {
    let clock = clock.to_ascii_uppercase().replace(' ', "").replace("UTC", "Z");
    let (hour, rest) = clock.split_once(':')?;
    let (hour, rest) =
        match (hour.parse::<u8>().ok()?, rest.strip_suffix("AM"), rest.strip_suffix("PM")) {
            (hour @ 1..=12, Some(rest), _) => (hour % 12, rest),
            (hour @ 1..=12, _, Some(rest)) => (hour % 12 + 12, rest),
            (hour, ..) => (hour, rest),
        };
    Some(format!("{hour:02}:{rest}"))
}
