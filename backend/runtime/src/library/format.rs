//! Rust's format specifications, read at run time: `[[fill]align][+][#][0][width][.precision][style]`.

use std::iter;

use ribo_library::decimal::Decimal;

use super::decimals;
use crate::fault::{Fault, Result, codes, quoted};
use crate::limits;
use crate::value::expect::mismatch;
use crate::value::{Text, TextBuilder, Value};

pub(super) fn format(value: &Value, spec: &str, unsigned: bool) -> Result<Text> {
    let invalid = || {
        let message = format!("{} is not a format for {}", quoted(spec), value.kind().described());
        Fault::new(codes::INVALID_EXPRESSION, message)
    };
    limits::work(spec.len())?;
    let spec = Spec::parse(spec).ok_or_else(invalid)?;
    if let Some(bits) = value.as_int() {
        let is_negative = bits < 0 && !unsigned && matches!(spec.style, "" | "e" | "E");
        let magnitude = if is_negative { bits.unsigned_abs() } else { bits as u64 };
        if spec.style.is_empty() {
            return spec.number(is_negative, "", itoa::Buffer::new().format(magnitude));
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
        limits::work(spec.width + spec.precision.unwrap_or(0))?;
        let cut = spec.precision.and_then(|kept| text.char_indices().nth(kept));
        spec.pad(&[&text[..cut.map_or(text.len(), |(at, _)| at)]], '<')
    }
}

pub(super) fn decimal(number: Decimal, spec: &str) -> Result<Text> {
    limits::work(64 + spec.len())?;
    let spec = Spec::parse(spec).filter(|spec| spec.style.is_empty()).ok_or_else(|| {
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
struct Spec<'a> {
    fill: char,
    align: Option<char>,
    plus: bool,
    alternate: bool,
    zeros: bool,
    width: usize,
    precision: Option<usize>,
    style: &'a str,
}

impl<'a> Spec<'a> {
    fn parse(mut rest: &'a str) -> Option<Self> {
        let is_align = |character: &char| "<^>".contains(*character);
        let (fill, align) = match (rest.chars().next(), rest.chars().nth(1).filter(is_align)) {
            (Some(fill), Some(align)) => (Some(fill), Some(align)),
            (first, _) => (None, first.filter(is_align)),
        };
        rest = &rest[fill.iter().chain(&align).map(|character| character.len_utf8()).sum()..];
        let [plus, alternate, zeros] = ['+', '#', '0'].map(|flag| skip(&mut rest, flag));
        let width = if rest.starts_with(|next: char| next.is_ascii_digit()) {
            count(&mut rest)?
        } else {
            0
        };
        let precision = if skip(&mut rest, '.') { Some(count(&mut rest)?) } else { None };
        let style = rest.strip_suffix('?').unwrap_or(rest);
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
            ("x", _) => ("0x", format!("{magnitude:x}")),
            ("X", _) => ("0x", format!("{magnitude:X}")),
            ("o", _) => ("0o", format!("{magnitude:o}")),
            ("b", _) => ("0b", format!("{magnitude:b}")),
            _ => ("", self.scientific(magnitude)?),
        })
    }

    fn float(&self, magnitude: f64) -> Option<String> {
        match (self.style, self.precision) {
            ("", None) => Some(format!("{magnitude:?}")),
            ("", Some(precision)) => Some(format!("{magnitude:.precision$}")),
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
        matches!(self.style, "e" | "E").then(|| digits.replace('e', self.style))
    }

    fn number(&self, is_negative: bool, prefix: &str, digits: &str) -> Result<Text> {
        let sign = match () {
            () if is_negative => "-",
            () if self.plus => "+",
            () => "",
        };
        let zeros = if self.zeros {
            self.width.saturating_sub(sign.len() + prefix.len() + digits.len())
        } else {
            0
        };
        if zeros == 0 {
            return self.pad(&[sign, prefix, digits], '>');
        }
        let parts = [sign, prefix].into_iter().chain(iter::repeat_n("0", zeros));
        Text::from_parts(self.width, parts.chain([digits]))
    }

    fn pad(&self, parts: &[&str], default_align: char) -> Result<Text> {
        let shown = parts.iter().map(|part| part.chars().take(self.width).count()).sum();
        let padding = self.width.saturating_sub(shown);
        let before = match self.align.unwrap_or(default_align) {
            '<' => 0,
            '^' => padding / 2,
            _ => padding,
        };
        let mut fill = [0; 4];
        let fill = &*self.fill.encode_utf8(&mut fill);
        let len = parts.iter().map(|part| part.len()).sum::<usize>() + padding * fill.len();
        let mut text = TextBuilder::new();
        text.reserve(len)?;
        limits::work(padding)?;
        (0..before).try_for_each(|_| text.push_str(fill))?;
        parts.iter().try_for_each(|part| text.push_str(part))?;
        (before..padding).try_for_each(|_| text.push_str(fill))?;
        text.finish()
    }
}

fn skip(rest: &mut &str, flag: char) -> bool {
    rest.strip_prefix(flag).map(|after| *rest = after).is_some()
}

/// At most 65,535, past which Rust's own formatting panics.
fn count(rest: &mut &str) -> Option<usize> {
    let (digits, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    *rest = after;
    digits.parse().ok().filter(|&count| count <= usize::from(u16::MAX))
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
