//! Dates as spreadsheets write them, alone or before a time of day.
//!
//! `06/01/2026` can be read in two ways. It is read as its column's other dates show, and refused if
//! those leave it open.

use ribo_diagnostics::wording::quoted;
use ribo_runtime::convert::{ConvertError, Converted, Ty};
use ribo_runtime::{ScalarKind, calendar};

use super::shown::{Evidence, Question, Shown};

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

/// A date such as `31/01/2026`.
pub struct Numeric {
    /// The day and the month, in either order.
    numbers: [u8; 2],
    pub year: u16,
    has_dots: bool,
}

/// `kind` is `Date` or `Time`.
pub fn read(
    evidence: &Evidence,
    ty: Ty<'_>,
    kind: ScalarKind,
    cell: &str,
    column: usize,
) -> Converted {
    if let Some(value) = ConvertError::tolerate(ty.text(cell))? {
        return Ok(value);
    }
    let (date, clock) = split(cell.trim());
    let unexpected = || ConvertError::unexpected(ty, cell);
    let iso = match Numeric::of(date) {
        Some(numeric) => settle(evidence, &numeric, date, column)?,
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

fn settle(evidence: &Evidence, date: &Numeric, written: &str, column: usize) -> Converted<String> {
    let shown = &mut *evidence.shown.borrow_mut();
    let days = date.with(shown.days.get(column).copied().unwrap_or_default());
    if let Some([day, month]) = date.day_and_month(days) {
        *days_of(shown, column) = days;
        return Ok(format!("{:04}-{month:02}-{day:02}", date.year));
    }
    let problem = if days == [true; 2] {
        "has dates with the day first, and others with the month first"
    } else {
        evidence.question.set(Some(Question::DayOrMonth(column)));
        "does not settle whether the day or the month comes first"
    };
    let error = ConvertError::new(format!("the column of {} {problem}", quoted(written)));
    Err(error.with_help(
        "write dates as 2026-01-31, or read a `Text` and use `parse_date_as(\"%d/%m/%Y\")`",
    ))
}

/// Notes what a cell shows of the order, if it is such a date.
pub fn note(shown: &mut Shown, cell: &str, column: usize) {
    if let Some(date) = Numeric::of(split(cell.trim()).0) {
        let days = days_of(shown, column);
        *days = date.with(*days);
    }
}

fn days_of(shown: &mut Shown, column: usize) -> &mut [bool; 2] {
    shown.days.resize(shown.days.len().max(column + 1), [false; 2]);
    &mut shown.days[column]
}

impl Numeric {
    /// `days` says whether the first and the second number of its column were seen to be a day.
    pub fn day_and_month(&self, days: [bool; 2]) -> Option<[u8; 2]> {
        let [first, second] = self.numbers;
        match days {
            _ if self.has_dots || first == second => Some([first, second]),
            [true, false] => Some([first, second]),
            [false, true] => Some([second, first]),
            _ => None,
        }
    }

    /// The same, once this date has been seen too.
    fn with(&self, days: [bool; 2]) -> [bool; 2] {
        let tells = !self.has_dots && self.numbers[0] != self.numbers[1];
        [0, 1].map(|at| days[at] || tells && self.numbers[at] > 12)
    }

    pub fn of(date: &str) -> Option<Self> {
        let mark = date.chars().find(|it| !it.is_ascii_digit()).filter(|it| "./-".contains(*it))?;
        let (first, rest) = date.split_once(mark)?;
        let (second, year) = rest.split_once(mark).filter(|(_, year)| year.len() == 4)?;
        let numbers = [first.parse().ok()?, second.parse().ok()?];
        Some(Self { numbers, year: year.parse().ok()?, has_dots: mark == '.' })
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
