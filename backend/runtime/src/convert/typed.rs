//! Builds a value from a decimal, a date or a time, for an input that has such types of its own.
//!
//! Each gives what its spelling would give, without writing and parsing that.

use jiff::civil::Date;
use ribo_library::decimal::{self, Decimal};

use super::{ConvertError, Converted, ScalarTy, Ty, TyKind, fits_json};
use crate::calendar;
use crate::fault::Fault;
use crate::scalars::ScalarKind;
use crate::value::Value;

impl<'s> Ty<'s> {
    /// The number `coefficient / 10^scale`.
    pub fn decimal(self, coefficient: i128, scale: i32) -> Converted {
        let exact = u32::try_from(scale).ok();
        let exact = exact.and_then(|it| Decimal::try_from_i128_with_scale(coefficient, it).ok());
        match (self.scalar(ScalarKind::Decimal), exact) {
            (Some(scalar), Some(number)) => Ok(self.wrap(scalar.decimal(number)?)?),
            (_, Some(number)) => self.decimal_digits(&number.to_string()),
            (_, None) => self.decimal_digits(&with_point(coefficient, scale)),
        }
    }

    /// As [`Ty::digits`], except that data without a type keeps them all.
    pub fn decimal_digits(self, digits: &str) -> Converted {
        match (self.content().kind, decimal::parse(digits)) {
            (TyKind::Any | TyKind::Untyped, Some(number)) => {
                let names = ScalarKind::Decimal.fields().iter().map(|&name| name.into());
                let words = decimal::to_words(number).map(Value::from);
                Ok(Value::entity("ribo/Decimal", names.zip(words))?)
            }
            (TyKind::Json(_), _) if !fits_json(digits) => self.text(digits),
            _ => self.digits(digits),
        }
    }

    pub fn date(self, date: Date) -> Converted {
        match (self.scalar(ScalarKind::Date), calendar::pack(date)) {
            (Some(scalar), Some(ymd)) => Ok(self.wrap(scalar.product.build(&mut [ymd.into()])?)?),
            _ => self.text(&date.to_string()),
        }
    }

    /// `seconds` count from 1970, and `zone` is a zone's name or an offset.
    pub fn time(self, seconds: i64, nanos: i64, zone: &str) -> Converted {
        let refusal = |fault: Fault| match fault.is_containable() {
            true => ConvertError::new(fault.message()),
            false => fault.into(),
        };
        let offset = calendar::offset_at(seconds, zone).map_err(refusal)?;
        calendar::local(seconds, nanos, offset).map_err(refusal)?;
        let Some(scalar) = self.scalar(ScalarKind::Time) else {
            return self.text(&calendar::show_time(seconds, nanos, zone)?);
        };
        let mut fields = [Value::text(zone)?, nanos.into(), seconds.into()];
        Ok(self.wrap(scalar.product.build(&mut fields)?)?)
    }

    /// Its content, if that is a scalar of this kind.
    pub fn scalar(self, kind: ScalarKind) -> Option<&'s ScalarTy> {
        match self.content().kind {
            TyKind::Scalar(scalar) if scalar.kind == kind => Some(scalar),
            _ => None,
        }
    }
}

/// The digits of a number that has more of them, or more places, than a decimal holds.
fn with_point(coefficient: i128, scale: i32) -> String {
    let Ok(places @ 1..) = usize::try_from(scale) else {
        return format!("{coefficient}{}", "0".repeat(scale.unsigned_abs() as usize));
    };
    let digits = format!("{:0>width$}", coefficient.unsigned_abs(), width = places + 1);
    let (whole, fraction) = digits.split_at(digits.len() - places);
    format!("{}{whole}.{fraction}", if coefficient < 0 { "-" } else { "" })
}
