//! Builds a value from a decimal, a date, a time or an enum's member, for an input that has those.
//!
//! Each gives what its spelling would give, without writing and parsing that.

use jiff::civil::Date;
use ribo_library::decimal::{self, Decimal};

use super::{ConvertError, Converted, ScalarTy, Ty, TyKind, fits_json, untyped};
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
            (TyKind::Any | TyKind::Untyped, Some(number)) => entity(
                "ribo/Decimal",
                ScalarKind::Decimal,
                decimal::to_words(number).map(Value::from),
            ),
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
        let mut fields = [Value::text(zone)?, nanos.into(), seconds.into()];
        match (self.scalar(ScalarKind::Time), self.kind) {
            (Some(scalar), _) => Ok(self.wrap(scalar.product.build(&mut fields)?)?),
            // Its type comes later, and its text would have only the zone's offset.
            (None, TyKind::Untyped) => entity("ribo/Time", ScalarKind::Time, fields),
            (None, _) => self.text(&calendar::show_time(seconds, nanos, zone)?),
        }
    }

    /// A member of a host's enum that is also a text or a number, which `read` gives. Its `name`
    /// counts only for an enum that has no variant of that text.
    pub fn member(self, name: &str, read: impl FnOnce(Self) -> Converted) -> Converted {
        match self.content().kind {
            TyKind::Untyped => Ok(untyped::member(name, read(self)?)?),
            TyKind::Enum(_) => {
                ConvertError::tolerate(read(self))?.map_or_else(|| self.text(name), Ok)
            }
            _ => read(self),
        }
    }

    /// As [`Ty::tagged_variant`], for a tag that is untyped data, and so may be a [`Ty::member`].
    pub fn variant_with_tag(self, tag: &Value) -> Converted<Self> {
        let variant = |tag: &Value| self.tagged_variant(tag.as_text().map(|name| &**name));
        match untyped::as_member(tag) {
            Some([name, value]) => variant(&value).or_else(|_| variant(&name)),
            None => variant(tag),
        }
    }

    /// Its content, if that is a scalar of this kind.
    pub fn scalar(self, kind: ScalarKind) -> Option<&'s ScalarTy> {
        match self.content().kind {
            TyKind::Scalar(scalar) if scalar.kind == kind => Some(scalar),
            _ => None,
        }
    }
}

fn entity<const N: usize>(type_name: &str, kind: ScalarKind, fields: [Value; N]) -> Converted {
    Ok(Value::entity(type_name, kind.fields().iter().map(|&name| name.into()).zip(fields))?)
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
