//! Rust's format specifications, read at run time: `[[fill]align][+][#][0][width][.precision][style]`.

use std::iter;

use ribo_library::decimal::Decimal;

use super::decimals;
use crate::fault::{Fault, Result, codes, quoted};
use crate::limits;
use crate::value::expect::mismatch;
use crate::value::{Text, TextBuilder, Value, digit_count};

pub(super) fn format(value: &Value, spec: &str, unsigned: bool) -> Result<Text> {
    let invalid = || {
        let message = format!("{} is not a format for {}", quoted(spec), value.kind().described());
        Fault::new(codes::INVALID_EXPRESSION, message)
    };
    limits::work(spec.len())?;
    let spec = Spec::parse(spec).ok_or_else(invalid)?;
    if let Some(bits) = value.as_int() {
        let is_negative = bits < 0 && !unsigned && matches!(spec.style, None | Some('e' | 'E'));
        let magnitude = if is_negative { bits.unsigned_abs() } else { bits as u64 };
        if spec.style.is_none() {
            return spec
                .signed(is_negative, "", digit_count(magnitude), |it| it.push_digits(magnitude));
        }
        let (prefix, digits) = spec.integer(magnitude).ok_or_else(invalid)?;
        spec.number(is_negative, if spec.alternate { prefix } else { "" }, &digits)
    } else if let Some(float) = value.as_float() {
        let digits = spec.float(float.abs()).ok_or_else(invalid)?;
        // Exact digits are found by long division.
        limits::work(128 * digits.len())?;
        let spec = Spec { plus: spec.plus && !float.is_nan(), ..spec };
        spec.number(float.is_sign_negative() && !float.is_nan(), "", &digits)
    } else {
        let text = match (value.as_text(), value.as_bool()) {
            (Some(text), _) => &**text,
            (_, Some(true)) => "true",
            (_, Some(false)) => "false",
            _ => return Err(mismatch("a number, a boolean or a text", value)),
        };
        limits::work(text.len() / 16 + spec.width + spec.precision.unwrap_or(0))?;
        let cut = spec.precision.and_then(|kept| text.char_indices().nth(kept));
        let text = &text[..cut.map_or(text.len(), |(at, _)| at)];
        let shown = if spec.width == 0 || text.is_ascii() {
            text.len()
        } else {
            text.chars().take(spec.width).count()
        };
        spec.pad(text.len(), shown, '<', |it| it.push_str(text))
    }
}

pub(super) fn decimal(number: Decimal, spec: &str) -> Result<Text> {
    limits::work(64 + spec.len())?;
    let spec = Spec::parse(spec).filter(|spec| spec.style.is_none()).ok_or_else(|| {
        Fault::new(
            codes::INVALID_EXPRESSION,
            format!("{} is not a format for a decimal", quoted(spec)),
        )
    })?;
    let places = spec.precision.unwrap_or(number.scale() as usize);
    let number = decimals::rounded(number, places as u32, false);
    let mut digits = number.abs().to_string();
    digits.extend((places > 0 && number.scale() == 0).then_some('.'));
    digits.extend(iter::repeat_n('0', places - number.scale() as usize));
    spec.number(number < Decimal::ZERO, "", &digits)
}

#[derive(Clone, Copy)]
struct Spec {
    fill: char,
    align: Option<char>,
    plus: bool,
    alternate: bool,
    zeros: bool,
    width: usize,
    precision: Option<usize>,
    style: Option<char>,
}

impl Spec {
    #[inline(always)]
    fn parse(spec: &str) -> Option<Self> {
        let is_align = |byte: &u8| matches!(byte, b'<' | b'^' | b'>');
        let mut after_first = spec.chars();
        let first = after_first.next();
        let (fill, mut rest) = match after_first.as_str().as_bytes() {
            after @ [align, ..] if is_align(align) => (first, after),
            _ => (None, spec.as_bytes()),
        };
        let align = take(&mut rest, is_align).map(char::from);
        let plus = skip(&mut rest, b'+');
        let alternate = skip(&mut rest, b'#');
        let zeros = skip(&mut rest, b'0');
        let width =
            if rest.first().is_some_and(u8::is_ascii_digit) { count(&mut rest)? } else { 0 };
        let precision = if skip(&mut rest, b'.') { Some(count(&mut rest)?) } else { None };
        let style = match *rest {
            [] | [b'?'] => None,
            [style] | [style, b'?'] => Some(char::from(style)),
            _ => Some(char::REPLACEMENT_CHARACTER),
        };
        Some(Self {
            fill: fill.unwrap_or(' '),
            align,
            plus,
            alternate,
            zeros,
            width,
            precision,
            style,
        })
    }

    fn integer(&self, magnitude: u64) -> Option<(&'static str, String)> {
        Some(match (self.style, self.precision) {
            (Some('x'), _) => ("0x", format!("{magnitude:x}")),
            (Some('X'), _) => ("0x", format!("{magnitude:X}")),
            (Some('o'), _) => ("0o", format!("{magnitude:o}")),
            (Some('b'), _) => ("0b", format!("{magnitude:b}")),
            _ => ("", self.scientific(magnitude)?),
        })
    }

    fn float(&self, magnitude: f64) -> Option<String> {
        match (self.style, self.precision) {
            (None, None) => Some(format!("{magnitude:?}")),
            (None, Some(precision)) => Some(format!("{magnitude:.precision$}")),
            _ => self.scientific(magnitude),
        }
    }

    fn scientific(&self, magnitude: impl std::fmt::LowerExp) -> Option<String> {
        /// Rust panics at the very largest precision, where every digit is a zero.
        const MOST: usize = u16::MAX as usize - 1;
        let digits = match self.precision {
            None => format!("{magnitude:e}"),
            Some(precision @ ..=MOST) => format!("{magnitude:.precision$e}"),
            Some(_) => format!("{magnitude:.MOST$e}").replace('e', "0e"),
        };
        match self.style? {
            'e' => Some(digits),
            'E' => Some(digits.replace('e', "E")),
            _ => None,
        }
    }

    fn number(&self, is_negative: bool, prefix: &str, digits: &str) -> Result<Text> {
        self.signed(is_negative, prefix, digits.len(), |text| text.push_str(digits))
    }

    /// `write` gives so many digits.
    #[inline(always)]
    fn signed(
        &self,
        is_negative: bool,
        prefix: &str,
        digits: usize,
        write: impl FnOnce(&mut TextBuilder) -> Result<()>,
    ) -> Result<Text> {
        let sign = match () {
            () if is_negative => "-",
            () if self.plus => "+",
            () => "",
        };
        let len = sign.len() + prefix.len() + digits;
        let zeros = if self.zeros { self.width.saturating_sub(len) } else { 0 };
        self.pad(len + zeros, len + zeros, '>', |text| {
            if len > digits {
                [sign, prefix].into_iter().try_for_each(|part| text.push_str(part))?;
            }
            text.push_repeated('0', zeros)?;
            write(text)
        })
    }

    /// `write` gives `len` bytes, which are `shown` characters.
    #[inline(always)]
    fn pad(
        &self,
        len: usize,
        shown: usize,
        default_align: char,
        write: impl FnOnce(&mut TextBuilder) -> Result<()>,
    ) -> Result<Text> {
        let padding = self.width.saturating_sub(shown);
        let before = match self.align.unwrap_or(default_align) {
            '<' => 0,
            '^' => padding / 2,
            _ => padding,
        };
        let mut text = TextBuilder::new();
        text.reserve(len + padding * self.fill.len_utf8())?;
        text.push_repeated(self.fill, before)?;
        write(&mut text)?;
        text.push_repeated(self.fill, padding - before)?;
        text.finish()
    }
}

#[inline(always)]
fn take(rest: &mut &[u8], test: impl Fn(&u8) -> bool) -> Option<u8> {
    rest.first().filter(|byte| test(byte))?;
    rest.split_off_first().copied()
}

#[inline(always)]
fn skip(rest: &mut &[u8], flag: u8) -> bool {
    take(rest, |&byte| byte == flag).is_some()
}

/// At most 65,535, past which Rust's own formatting panics.
#[inline(always)]
fn count(rest: &mut &[u8]) -> Option<usize> {
    let mut digits =
        iter::from_fn(|| take(rest, u8::is_ascii_digit)).map(|it| u16::from(it - b'0'));
    let first = digits.next()?;
    digits
        .try_fold(first, |count, digit| count.checked_mul(10)?.checked_add(digit))
        .map(usize::from)
}

#[cfg(test)]
mod tests {
    use super::format;
    use crate::value::{Value, in_scratch_heap};

    macro_rules! same_as_rust {
        ($($spec:literal: $($value:expr),*;)*) => {$($(
            let shown = format(&Value::from($value), $spec, false).unwrap();
            assert_eq!(&*shown, format!(concat!("{:", $spec, "}"), $value), "{}", $spec);
        )*)*};
    }

    #[test]
    fn formats_agree_with_rust() {
        in_scratch_heap(|| {
            same_as_rust! {
                "": 0_i64, i64::MIN, true;
                "?": 1.0, -0.0, 1e21, 1e-7, f64::NAN, f64::NEG_INFINITY;
                "+": 7_i64, -7_i64;
                "8": 42_i64, false;
                "é^7": 42_i64, true;
                "<5": -1_i64;
                "08": -42_i64;
                "016x": -1_i64, 255_i64;
                "#06X": 255_i64;
                "#b": 5_i64;
                "+09.2": 2.675, -0.001, f64::NAN, f64::INFINITY;
                ">10.3e": 1234.56, 1234_i64;
                "E": 0.00012;
                ".0": 0.5, 1.5, true;
            }
        });
    }

    #[test]
    fn the_largest_width_and_precision_are_allowed() {
        in_scratch_heap(|| {
            let len = |spec| format(&1.5.into(), spec, false).unwrap().len();
            assert_eq!(["65535", ".65535", ".65535e"].map(len), [65_535, 65_537, 65_539]);
        });
    }

    #[test]
    fn a_bad_specification_is_refused() {
        in_scratch_heap(|| {
            for spec in ["q", ".", "99999", ".65536e"] {
                assert_eq!(
                    format(&1.5.into(), spec, false).err().unwrap().code(),
                    "invalid_expression"
                );
            }
        });
    }
}
