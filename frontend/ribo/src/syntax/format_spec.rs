//! Rust's format specifications, as in `${x:>8.2}`: `[[fill]align][+][#][0][width][.precision][style]`.

use crate::limits;

/// What a specification asks of the value's type. The run-time library does the formatting.
pub struct FormatSpec {
    /// A sign or zero padding.
    pub needs_number: bool,
    pub has_precision: bool,
    pub style: Style,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Plain,
    /// `?`: as it would be written in a program.
    Debug,
    /// `x`, `X`, `o` or `b`.
    Radix,
    /// `e` or `E`.
    Exponent,
}

impl FormatSpec {
    pub fn parse(spec: &str) -> Result<Self, String> {
        const ALIGNMENTS: [char; 3] = ['<', '^', '>'];
        let after_fill = &spec[spec.ceil_char_boundary(1)..];
        let mut rest = (after_fill.strip_prefix(ALIGNMENTS))
            .or_else(|| spec.strip_prefix(ALIGNMENTS))
            .unwrap_or(spec);
        let has_sign = skip(&mut rest, '+');
        skip(&mut rest, '#');
        let has_zeros = skip(&mut rest, '0');
        number(&mut rest)?;
        let has_precision = skip(&mut rest, '.');
        if has_precision && !number(&mut rest)? {
            return Err("a number must follow the `.`".into());
        }
        let style = match rest {
            "" => Style::Plain,
            "?" => Style::Debug,
            "x" | "X" | "o" | "b" => Style::Radix,
            "e" | "E" => Style::Exponent,
            _ => return Err("expected something like `.2`, `>8`, `08.3` or `#x`".into()),
        };
        Ok(Self { needs_number: has_sign || has_zeros, has_precision, style })
    }
}

fn skip(rest: &mut &str, flag: char) -> bool {
    rest.strip_prefix(flag).map(|after| *rest = after).is_some()
}

/// Skips a number, and says whether there was one.
fn number(rest: &mut &str) -> Result<bool, String> {
    let digits;
    (digits, *rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    if digits.is_empty() || digits.parse().is_ok_and(|value: u32| value <= limits::FORMAT_WIDTH) {
        Ok(!digits.is_empty())
    } else {
        Err(format!("the limit on a width or precision is {}", limits::FORMAT_WIDTH))
    }
}
