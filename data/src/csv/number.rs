//! Numbers as spreadsheets write them, with a decimal point or comma and perhaps with thousands.
//!
//! Most cells can be read in only one way. `1,234` and `1.234` cannot: they are read as the table's
//! other numbers show, and refused if those leave it open.

use ribo_diagnostics::wording::quoted;
use ribo_runtime::convert::{ConvertError, Converted, Ty, TyKind};

use super::shown::{Evidence, Question, Shown};

const MARKS: [char; 2] = ['.', ','];
/// What else sets thousands apart: spaces of three widths, and the Swiss apostrophes.
const GAPS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// Reads the numbers of one table.
pub struct Numbers<'t> {
    pub evidence: &'t Evidence,
    pub separator: u8,
}

/// A number taken apart. Its mark is a position in [`MARKS`].
struct Spelling<'a> {
    sign: &'a str,
    whole: &'a str,
    fraction: Option<(usize, &'a str)>,
    exponent: &'a str,
}

impl Numbers<'_> {
    /// `ty` is `Int`, `UInt`, `Float` or `Decimal`, or an option of one.
    #[inline]
    pub fn read(&self, ty: Ty<'_>, cell: &str) -> Converted {
        let may_be_thousands = || cell.as_bytes().iter().nth_back(3) == Some(&b'.');
        let is_plain = || {
            !may_be_thousands() && (self.evidence.shown.borrow().decimal[0] || !cell.contains('.'))
        };
        if is_float(ty) {
            match cell.parse::<f64>() {
                Ok(number) if number.is_finite() && is_plain() => return ty.float(number),
                Ok(number) if cell == non_finite(number) => return ty.float(number),
                _ => {}
            }
        } else if let TyKind::Scalar(_) = ty.required().kind {
            let is_plain =
                is_plain() && cell.bytes().all(|it| it.is_ascii_digit() || b"-.".contains(&it));
            if is_plain && let Some(value) = ConvertError::tolerate(ty.digits(cell))? {
                return Ok(value);
            }
        } else if let Ok(number) = cell.parse::<i64>() {
            return ty.integer(number.into());
        }
        self.read_spelled(ty, cell.trim())
    }

    fn read_spelled(&self, ty: Ty<'_>, cell: &str) -> Converted {
        let spelling = Spelling::of(cell).ok_or_else(|| ConvertError::unexpected(ty, cell))?;
        self.require_agreement(&spelling, cell)?;
        let Spelling { sign, whole, fraction, exponent } = spelling;
        let mut digits = String::with_capacity(cell.len());
        digits.extend(sign.chars().map(|_| '-').chain(whole.chars().filter(char::is_ascii_digit)));
        let mut decimals = fraction.map_or("", |(_, decimals)| decimals);
        if let Some(mark) = spelling.doubtful_mark() {
            match self.is_decimal(mark, decimals, ty) {
                Some(true) => {}
                Some(false) => digits.push_str(std::mem::take(&mut decimals)),
                None => {
                    let readings = format!("{digits}{decimals} or {digits}.{decimals}");
                    let help = format!("write `{digits}{decimals}`, or `{cell}0` for the fraction");
                    return Err(ConvertError::new(format!("{} could be {readings}", quoted(cell)))
                        .with_help(help));
                }
            }
        }
        // A spreadsheet shows a number of twelve digits or more with an exponent, and drops its last digits.
        let power = exponent.get(1..).and_then(|power| power.parse::<usize>().ok());
        if ty.is_decimal() && power.is_none_or(|power| power < 11 || power <= decimals.len()) {
            digits.extend([if decimals.is_empty() { "" } else { "." }, decimals, exponent]);
            return ty.digits(&digits);
        }
        if is_float(ty) {
            digits.extend([".", decimals, exponent]);
            return match digits.parse::<f64>() {
                Ok(number) if number.is_finite() => ty.float(number),
                Ok(_) => Err(ConvertError::out_of_range(ty, cell)),
                Err(_) => Err(ConvertError::unexpected(ty, cell)),
            };
        }
        if !exponent.is_empty() || decimals.bytes().any(|digit| digit != b'0') {
            return Err(ConvertError::unexpected(ty, cell));
        }
        ty.parse(&digits)
    }

    /// Notes what a number shows, unless that contradicts how an earlier one was read.
    fn require_agreement(&self, spelling: &Spelling<'_>, cell: &str) -> Converted<()> {
        let shown = &mut *self.evidence.shown.borrow_mut();
        let mut own = Shown::default();
        spelling.note(&mut own);
        let Some(mark) = shown.assumed_mark.filter(|&it| own.decimal[1 - it] || own.thousands[it])
        else {
            spelling.note(shown);
            return Ok(());
        };
        let [assumed, other] = [mark, 1 - mark].map(|it| ["point", "comma"][it]);
        let message = format!(
            "{} is written for a decimal {other}, but numbers such as `1{}234` above it were read for a \
             decimal {assumed}",
            quoted(cell),
            MARKS[mark]
        );
        Err(ConvertError::new(message).with_help("write all numbers with the same decimal mark"))
    }

    /// Whether a mark before exactly three `digits` starts decimals; `None` if nothing tells so far.
    fn is_decimal(&self, mark: usize, digits: &str, ty: Ty<'_>) -> Option<bool> {
        let shown = &mut *self.evidence.shown.borrow_mut();
        let Shown { decimal, thousands, .. } = *shown;
        let (other, is_float, separator) =
            (1 - mark, is_float(ty) || ty.is_decimal(), self.separator);
        let usual = usize::from(separator == b';');
        let is_decimal =
            match (decimal[mark] || thousands[other], decimal[other] || thousands[mark]) {
                (true, true) => return None,
                (true, false) => Some(true),
                (false, true) if thousands[mark] || !is_float => Some(false),
                _ if !shown.has_surveyed_numbers => None,
                (false, false) if is_float => (mark == usual).then_some(true),
                // A fraction would be no integer, unless it is `1.000`. And where commas separate the
                // cells, they are not also the decimal mark.
                (false, false) if mark != usual && (digits != "000" || separator == b',') => {
                    Some(false)
                }
                _ => None,
            };
        let taken = is_decimal.map(|is_decimal| if is_decimal { mark } else { other });
        match (taken, shown.assumed_mark) {
            (None, _) => self.evidence.question.set(Some(Question::DecimalMark)),
            (Some(taken), Some(earlier)) if taken != earlier => return None,
            _ => shown.assumed_mark = taken,
        }
        is_decimal
    }
}

/// Notes what a cell shows of the marks, if it is a number.
pub fn note(shown: &mut Shown, cell: &str) {
    if cell.contains(MARKS) {
        Spelling::of(cell).inspect(|spelling| spelling.note(shown));
    }
}

/// How an infinity or NaN is written. Other programs write `NaN` for a value that is missing, so
/// only with its sign is it read as a number.
pub fn non_finite(number: f64) -> &'static str {
    match number {
        f64::INFINITY => "+inf",
        f64::NEG_INFINITY => "-inf",
        _ => "+NaN",
    }
}

pub fn is_number(cell: &str) -> bool {
    Spelling::of(cell).is_some()
}

#[inline]
pub fn is_numeric(ty: Ty<'_>) -> bool {
    matches!(ty.required().kind, TyKind::Int | TyKind::UInt | TyKind::Float) || ty.is_decimal()
}

#[inline]
fn is_float(ty: Ty<'_>) -> bool {
    matches!(ty.required().kind, TyKind::Float)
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

    fn note(&self, shown: &mut Shown) {
        for (mark, &character) in MARKS.iter().enumerate() {
            shown.thousands[mark] |= self.whole.contains(character);
            shown.decimal[mark] |=
                self.fraction.is_some_and(|(own, _)| own == mark) && self.doubtful_mark().is_none();
        }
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
