//! Builds a value from data that has no parts.
//!
//! Each method first tests for the type that matches exactly, so that an inlined call is short.

use std::num::IntErrorKind;

use ribo_diagnostics::wording::cut;
use ribo_library::decimal;

use super::{ConvertError, Converted, ScalarTy, Ty, TyKind, json, untyped};
use crate::scalars::ScalarKind;
use crate::value::Value;

impl Ty<'_> {
    #[inline]
    pub fn null(self) -> Converted {
        match self.kind {
            TyKind::Option(optional) => Ok(optional.none()?),
            TyKind::Unit | TyKind::Any | TyKind::Untyped => Ok(Value::NULL),
            _ => self.null_as_payload(),
        }
    }

    #[inline(never)]
    fn null_as_payload(self) -> Converted {
        match (self.kind, self.only_value()) {
            (TyKind::Json(json), _) => Ok(json.wrap(Value::NULL)?),
            (TyKind::Payload(variant), Some(only)) => Ok(variant.build(&mut [only.null()?])?),
            (TyKind::Payload(variant), _) if variant.fields.is_empty() => {
                Ok(variant.build(&mut [])?)
            }
            _ => Err(ConvertError::mismatch(self, "null")),
        }
    }

    /// For an input that tells `Some(x)` from `x`. `read` gives the `x`.
    #[inline]
    pub fn some(self, read: impl FnOnce(Self) -> Converted) -> Converted {
        let inner = if let TyKind::Option(it) = self.kind { self.part(it.inner) } else { self };
        let content = read(inner)?;
        match self.kind {
            TyKind::Option(optional) => Ok(optional.some(content)?),
            TyKind::Untyped => Ok(untyped::some(content)?),
            _ => Ok(content),
        }
    }

    #[inline(always)]
    pub fn bool(self, value: bool) -> Converted {
        if let TyKind::Bool = self.kind { Ok(value.into()) } else { self.convert_bool(value) }
    }

    #[inline(never)]
    fn convert_bool(self, value: bool) -> Converted {
        match self.content().kind {
            TyKind::Bool | TyKind::Any | TyKind::Untyped | TyKind::Json(_) => {
                Ok(self.wrap(value.into())?)
            }
            _ => Err(ConvertError::mismatch(self, &format!("`{value}`"))),
        }
    }

    #[inline(always)]
    pub fn integer(self, number: i128) -> Converted {
        match (self.kind, i64::try_from(number)) {
            (TyKind::Int, Ok(number)) => Ok(number.into()),
            _ => self.convert_integer(number),
        }
    }

    /// A `UInt` is held as the `Int` with the same bits.
    #[inline(never)]
    fn convert_integer(self, number: i128) -> Converted {
        use TyKind::{Any, Float, Int, Json, UInt, Untyped};
        let value = match (self.content().kind, i64::try_from(number), u64::try_from(number)) {
            (Int | Any | Untyped | Json(_), Ok(signed), _) => signed.into(),
            (Json(_), ..) => json::large_integer(&number.to_string())?.into(),
            _ if self.is_decimal() => return self.digits(&number.to_string()),
            (UInt, _, Ok(unsigned)) => unsigned.cast_signed().into(),
            (Any | Untyped, _, Ok(unsigned)) => Value::unsigned(unsigned),
            (Float, Ok(signed), _) => (signed as f64).into(),
            (Float, ..) => (number as f64).into(),
            (Int | UInt, ..) => return Err(ConvertError::out_of_range(self, &number.to_string())),
            _ => return Err(ConvertError::mismatch(self, &format!("the number {number}"))),
        };
        Ok(self.wrap(value)?)
    }

    #[inline(always)]
    pub fn float(self, number: f64) -> Converted {
        if let TyKind::Float = self.kind { Ok(number.into()) } else { self.convert_float(number) }
    }

    /// A whole number is an integer too, as long as a float is sure to have kept all of its digits.
    #[inline(never)]
    fn convert_float(self, number: f64) -> Converted {
        const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
        match self.content().kind {
            TyKind::Float | TyKind::Any | TyKind::Untyped => Ok(self.wrap(number.into())?),
            TyKind::Json(_) => {
                Ok(self.wrap(if number.is_finite() { number.into() } else { Value::NULL })?)
            }
            _ if self.is_decimal() && number.is_finite() && !keeps_its_digits(number) => {
                let message = format!("{number:?} was held as a float, and may have lost digits");
                Err(ConvertError::new(message)
                    .with_help("round it first, or give the `Decimal` as a text, in quotes"))
            }
            _ if self.is_decimal() => self.digits(&format!("{number:?}")),
            TyKind::Int | TyKind::UInt if number.abs() >= -(i64::MIN as f64) => {
                Err(ConvertError::out_of_range(self, &format!("{number:?}")))
            }
            TyKind::Int | TyKind::UInt if number.fract() == 0.0 && number.abs() < EXACT => {
                self.integer(number as i128)
            }
            _ => Err(ConvertError::mismatch(self, &format!("the number {number:?}"))),
        }
    }

    /// A number as JSON writes it, for a reader that still has its digits.
    pub fn digits(self, digits: &str) -> Converted {
        if let TyKind::Scalar(scalar @ ScalarTy { kind: ScalarKind::Decimal, .. }) =
            self.content().kind
        {
            let number =
                decimal::parse(digits).ok_or_else(|| ConvertError::out_of_range(self, digits))?;
            return Ok(self.wrap(scalar.decimal(number)?)?);
        }
        let is_whole = !digits.contains(['.', 'e', 'E']);
        match (self.content().kind, digits.parse::<i128>(), digits.parse::<f64>()) {
            (_, Ok(number), _) => self.integer(number),
            (TyKind::Json(_), ..) if is_whole => self.float(json::large_integer(digits)?),
            (.., Ok(number)) if number.is_finite() => self.float(number),
            _ => Err(ConvertError::out_of_range(self, digits)),
        }
    }

    /// Whether a reader should give it [`Ty::digits`] for a number.
    #[inline]
    pub fn is_decimal(self) -> bool {
        matches!(self.content().kind, TyKind::Scalar(ScalarTy { kind: ScalarKind::Decimal, .. }))
    }

    #[inline(always)]
    pub fn text(self, text: &str) -> Converted {
        if let TyKind::Text = self.kind { Ok(Value::text(text)?) } else { self.convert_text(text) }
    }

    #[inline(never)]
    fn convert_text(self, text: &str) -> Converted {
        let is_optional = || matches!(self.only_value().unwrap_or(self).kind, TyKind::Option(_));
        let value = match self.content().kind {
            TyKind::Text | TyKind::Any | TyKind::Untyped | TyKind::Json(_) => Value::text(text)?,
            // Forms and spreadsheets export an empty text where a number or a choice was left out.
            _ if text.is_empty() && is_optional() => return self.null(),
            TyKind::Scalar(scalar) => scalar.parse(self, text)?,
            TyKind::Enum(_) => match self.find_variant(text) {
                Some((variant, _)) if variant.fields.is_empty() => variant.build(&mut [])?,
                _ => return Err(ConvertError::unexpected(self, text)),
            },
            _ => {
                return Err(ConvertError::mismatch(self, &format!("the text {:?}", cut(text, 60))));
            }
        };
        Ok(self.wrap(value)?)
    }

    /// Reads a number or a boolean from its spelling in the language, where the input can only hold
    /// a text: in an argument, or in an object's key. For other types it is a text.
    pub fn parse(self, text: &str) -> Converted {
        let word = text.trim();
        match self.content().kind {
            TyKind::Int | TyKind::UInt => self.parse_integer(word),
            TyKind::Float => match word.replace('_', "").parse::<f64>() {
                Ok(number)
                    if number.is_infinite() && word.contains(|c: char| c.is_ascii_digit()) =>
                {
                    Err(ConvertError::out_of_range(self, word))
                }
                Ok(number) => self.float(number),
                Err(_) => Err(ConvertError::unexpected(self, word)),
            },
            TyKind::Bool if word.eq_ignore_ascii_case("true") => self.bool(true),
            TyKind::Bool if word.eq_ignore_ascii_case("false") => self.bool(false),
            TyKind::Bool => Err(ConvertError::unexpected(self, word)),
            _ if self.is_decimal() => self.text(&word.replace('_', "")),
            TyKind::Enum(_) => self.text(word),
            _ => self.text(text),
        }
    }

    fn parse_integer(self, word: &str) -> Converted {
        let digits = word.replace('_', "");
        let parsed = match digits.split_once("0x") {
            Some((sign @ ("" | "-"), hex)) if !hex.starts_with(['+', '-']) => {
                i128::from_str_radix(&format!("{sign}{hex}"), 16)
            }
            _ => digits.parse(),
        };
        match parsed.map_err(|error| *error.kind()) {
            Ok(number) => self.integer(number),
            Err(IntErrorKind::PosOverflow | IntErrorKind::NegOverflow) => {
                Err(ConvertError::out_of_range(self, word))
            }
            Err(_) => Err(ConvertError::unexpected(self, word)),
        }
    }
}

/// Whether it is within the 15 digits that a float is sure to keep of a number in base 10.
fn keeps_its_digits(number: f64) -> bool {
    number.abs() < 1e15 && format!("{number:.14e}").parse() == Ok(number)
}

/// Whether a `Json.Int` or a `Json.Float` holds this decimal exactly.
pub fn fits_json(digits: &str) -> bool {
    let is_exact = |float: f64| {
        keeps_its_digits(float) && decimal::parse(&format!("{float:?}")) == decimal::parse(digits)
    };
    digits.parse::<i64>().is_ok() || digits.parse().is_ok_and(is_exact)
}
