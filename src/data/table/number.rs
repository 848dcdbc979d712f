//! Numbers as spreadsheets write them, with a decimal point or comma and perhaps with thousands.
//!
//! Most cells can be read in only one way. `1,234` and `1.234` cannot: they are read as the table's
//! other numbers show, and refused if those leave it open.

use std::cell::OnceCell;

use ribo_diagnostics::wording::quoted;
use ribo_engine::runtime::value::Value;

use super::rows::Rows;
use crate::data::schema::{Form, Ty};
use crate::data::{Problem, scalar};

const MARKS: [char; 2] = ['.', ','];
/// What else sets thousands apart: spaces of three widths, and the Swiss apostrophes.
const GAPS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// Reads the numbers of one table.
pub struct Numbers<'t> {
    /// The table's data, and which of its columns hold numbers (all, past the end).
    rows: Rows<'t>,
    is_numeric: Vec<bool>,
    habits: OnceCell<Habits>,
}

/// What the cells that can be read in only one way have in common.
#[derive(Default)]
struct Habits {
    /// For each of [`MARKS`], whether it was seen before decimals, and between thousands.
    decimal: [bool; 2],
    thousands: [bool; 2],
}

/// A number taken apart. Its mark is a position in [`MARKS`].
struct Spelling<'a> {
    sign: &'a str,
    whole: &'a str,
    fraction: Option<(usize, &'a str)>,
    exponent: &'a str,
}

impl<'t> Numbers<'t> {
    pub fn new(rows: &Rows<'t>, is_numeric: Vec<bool>) -> Self {
        Self { rows: rows.clone(), is_numeric, habits: OnceCell::new() }
    }

    /// `ty` is `Int`, `UInt` or `Float`.
    #[inline]
    pub fn read(&self, ty: Ty<'_>, cell: &str) -> Result<Value, Problem> {
        if let Form::Float = ty.form {
            let may_be_thousands = cell.as_bytes().iter().nth_back(3) == Some(&b'.');
            match cell.parse::<f64>() {
                Ok(number) if number.is_finite() && !may_be_thousands => return Ok(number.into()),
                _ => {}
            }
        } else if let Ok(number) = cell.parse::<i64>() {
            return scalar::integer(ty, number.into());
        }
        self.read_spelled(ty, cell.trim())
    }

    fn read_spelled(&self, ty: Ty<'_>, cell: &str) -> Result<Value, Problem> {
        let spelling = Spelling::of(cell).ok_or_else(|| Problem::unexpected(ty, cell))?;
        let Spelling { sign, whole, fraction, exponent } = spelling;
        let mut digits = String::with_capacity(cell.len());
        digits.extend(sign.chars().map(|_| '-').chain(whole.chars().filter(char::is_ascii_digit)));
        let mut decimals = fraction.map_or("", |(_, decimals)| decimals);
        if let Some(mark) = spelling.doubtful_mark() {
            match self.is_decimal(mark, ty) {
                Some(true) => {}
                Some(false) => digits.push_str(std::mem::take(&mut decimals)),
                None => {
                    let readings = format!("{digits}{decimals} or {digits}.{decimals}");
                    let help = format!("write `{digits}{decimals}`, or `{cell}0` for the fraction");
                    return Err(
                        Problem::new(format!("{} could be {readings}", quoted(cell))).help(help)
                    );
                }
            }
        }
        if let Form::Float = ty.form {
            digits.extend([".", decimals, exponent]);
            return match digits.parse::<f64>() {
                Ok(number) if number.is_finite() => Ok(number.into()),
                Ok(_) => Err(Problem::out_of_range(ty, cell)),
                Err(_) => Err(Problem::unexpected(ty, cell)),
            };
        }
        // An exponent is how a spreadsheet shows a long number whose last digits it has dropped.
        if !exponent.is_empty() || decimals.bytes().any(|digit| digit != b'0') {
            return Err(Problem::unexpected(ty, cell));
        }
        scalar::whole_number(ty, &digits)
    }

    /// Whether a mark before exactly three digits starts decimals; `None` if nothing tells.
    fn is_decimal(&self, mark: usize, ty: Ty<'_>) -> Option<bool> {
        let Habits { decimal, thousands } = self.habits.get_or_init(|| self.survey());
        let (other, is_float) = (1 - mark, matches!(ty.form, Form::Float));
        let usual = usize::from(self.rows.separator == b';');
        match (decimal[mark] || thousands[other], decimal[other] || thousands[mark]) {
            (true, false) => Some(true),
            (false, true) if thousands[mark] || !is_float => Some(false),
            (false, false) if mark == usual && is_float => Some(true),
            _ => None,
        }
    }

    fn survey(&self) -> Habits {
        let (mut rows, mut habits) = (self.rows.clone(), Habits::default());
        if rows.separator == b',' && !rows.has_quotes() {
            return habits;
        }
        while let Ok(true) = rows.advance() {
            let is_numeric = self.is_numeric.iter().chain(std::iter::repeat(&true));
            for (cell, _) in rows.texts().zip(is_numeric).filter(|(_, is_numeric)| **is_numeric) {
                let Some(spelling) = Spelling::of(&cell) else { continue };
                for (mark, &character) in MARKS.iter().enumerate() {
                    habits.thousands[mark] |= spelling.whole.contains(character);
                    habits.decimal[mark] |= spelling.fraction.is_some_and(|(own, _)| own == mark)
                        && spelling.doubtful_mark().is_none();
                }
            }
        }
        habits
    }
}

impl<'a> Spelling<'a> {
    fn of(cell: &'a str) -> Option<Self> {
        let unsigned = cell.strip_prefix(['-', '−', '+']).unwrap_or(cell);
        let sign = cell[..cell.len() - unsigned.len()].trim_start_matches('+');
        let (number, exponent) =
            unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
        // The last mark starts the decimals, unless it is one of several alike.
        let last = number.rfind(MARKS).map(|at| (at, usize::from(number.as_bytes()[at] == b',')));
        let (whole, fraction) = match last.filter(|&(at, mark)| !number[..at].contains(MARKS[mark]))
        {
            Some((at, mark)) => (&number[..at], Some((mark, &number[at + 1..]))),
            None => (number, None),
        };
        let decimals = fraction.map_or("", |(_, decimals)| decimals);
        let is_sound = is_digits(decimals) && (is_digits(whole) || is_grouped(whole));
        (is_sound && whole.len() + decimals.len() > 0).then_some(Self {
            sign,
            whole,
            fraction,
            exponent,
        })
    }

    /// The mark, if it could as well set thousands apart.
    fn doubtful_mark(&self) -> Option<usize> {
        let (mark, decimals) = self.fraction?;
        (decimals.len() == 3 && is_first_group(self.whole) && self.exponent.is_empty())
            .then_some(mark)
    }
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_first_group(text: &str) -> bool {
    (1..=3).contains(&text.len()) && is_digits(text) && !text.starts_with('0')
}

fn is_grouped(whole: &str) -> bool {
    let gap = whole.chars().find(|c| MARKS.contains(c) || GAPS.contains(c));
    gap.and_then(|gap| Some((gap, whole.split_once(gap)?))).is_some_and(|(gap, (first, rest))| {
        is_first_group(first) && rest.split(gap).all(|group| group.len() == 3 && is_digits(group))
    })
}
