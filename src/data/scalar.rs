//! Values that someone types as one word: an argument, or an object's key.

use std::num::IntErrorKind;

use ribo_engine::runtime::value::Value;

use super::schema::{Form, Ty, Variants};
use super::{Problem, Reading, json};

/// Numbers, booleans, texts and variants without payload as they are, anything else as JSON.
pub fn typed(ty: Ty<'_>, text: &str) -> Result<Value, Problem> {
    let word = text.trim();
    match ty.form {
        Form::Text => Ok(Value::text(text)?),
        Form::Int | Form::UInt => whole_number(ty, word),
        Form::Float => match word.replace('_', "").parse::<f64>() {
            Ok(number) if number.is_infinite() && word.contains(|c: char| c.is_ascii_digit()) => {
                Err(Problem::out_of_range(ty, word))
            }
            Ok(number) => Ok(number.into()),
            Err(_) => Err(Problem::unexpected(ty, word)),
        },
        Form::Bool => boolean(ty, word),
        Form::Enum(variants) if !word.starts_with(['"', '{']) => bare_variant(ty, variants, word),
        Form::Option(optional) if matches!(word, "" | "null") => Ok(optional.none()?),
        Form::Option(optional) if !word.starts_with('"') => {
            Ok(optional.some(typed(ty.required(), text)?)?)
        }
        _ => json::value(&Reading::default(), ty, text, 0..text.len()),
    }
}

pub fn boolean(ty: Ty<'_>, word: &str) -> Result<Value, Problem> {
    match word {
        _ if word.eq_ignore_ascii_case("true") => Ok(true.into()),
        _ if word.eq_ignore_ascii_case("false") => Ok(false.into()),
        _ => Err(Problem::unexpected(ty, word)),
    }
}

pub fn bare_variant(ty: Ty<'_>, variants: &Variants, name: &str) -> Result<Value, Problem> {
    match variants.names.find(name).map(|position| &variants.all[position]) {
        Some(variant) if variant.fields.is_empty() => Ok(variant.build(&mut [])?),
        _ => Err(Problem::unexpected(ty, name)),
    }
}

/// An integer as the language writes it.
pub fn whole_number(ty: Ty<'_>, word: &str) -> Result<Value, Problem> {
    let digits = word.replace('_', "");
    let parsed = match digits.split_once("0x") {
        Some((sign @ ("" | "-"), hex)) if !hex.starts_with(['+', '-']) => {
            i128::from_str_radix(&format!("{sign}{hex}"), 16)
        }
        _ => digits.parse(),
    };
    match parsed.map_err(|error| *error.kind()) {
        Ok(number) => integer(ty, number),
        Err(IntErrorKind::PosOverflow | IntErrorKind::NegOverflow) => {
            Err(Problem::out_of_range(ty, word))
        }
        Err(_) => Err(Problem::unexpected(ty, word)),
    }
}

/// A `UInt` travels as the `Int` with the same bits.
#[inline]
pub fn integer(ty: Ty<'_>, number: i128) -> Result<Value, Problem> {
    match (ty.form, i64::try_from(number), u64::try_from(number)) {
        (Form::Int | Form::Any, Ok(signed), _) => Ok(signed.into()),
        (Form::UInt, _, Ok(unsigned)) => Ok(unsigned.cast_signed().into()),
        (Form::Any, _, Ok(unsigned)) => Ok(Value::unsigned(unsigned)),
        (Form::Float, ..) => Ok((number as f64).into()),
        (Form::Int | Form::UInt, ..) => Err(Problem::out_of_range(ty, &number.to_string())),
        _ => Err(Problem::mismatch(ty, &format!("the number {number}"))),
    }
}

/// A whole number is an integer too, while a float is sure to have kept all of its digits.
pub fn float(ty: Ty<'_>, number: f64) -> Result<Value, Problem> {
    const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
    match ty.form {
        Form::Float | Form::Any => Ok(number.into()),
        Form::Int | Form::UInt if number.abs() >= -(i64::MIN as f64) => {
            Err(Problem::out_of_range(ty, &format!("{number:?}")))
        }
        Form::Int | Form::UInt if number.fract() == 0.0 && number.abs() < EXACT => {
            integer(ty, number as i128)
        }
        _ => Err(Problem::mismatch(ty, &format!("the number {number:?}"))),
    }
}
