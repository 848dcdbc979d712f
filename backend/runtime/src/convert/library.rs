//! Builds a decimal, a date, a time or a regular expression from its spelling.

use ribo_library::decimal::{self, Decimal};

use super::{ConvertError, Converted, Product, Ty};
use crate::calendar::{self, Written};
use crate::scalars::ScalarKind;
use crate::value::Value;
use crate::{limits, patterns};

pub struct ScalarTy {
    pub kind: ScalarKind,
    pub product: Product,
}

impl ScalarTy {
    pub(super) fn describe(&self) -> &'static str {
        match self.kind {
            ScalarKind::Decimal => "a Decimal",
            ScalarKind::Date => "a Date such as 2026-01-31",
            ScalarKind::Time => "a Time such as 2026-01-31T09:30:00+01:00",
            ScalarKind::Regex => "a regular expression",
        }
    }

    /// `ty` is this type, or one whose content it is. The value is not wrapped.
    pub(super) fn parse(&self, ty: Ty<'_>, text: &str) -> Converted {
        limits::work(128)?;
        let unexpected = || ConvertError::unexpected(ty, text);
        Ok(match self.kind {
            ScalarKind::Decimal => self.decimal(decimal::parse(text).ok_or_else(unexpected)?)?,
            ScalarKind::Date => {
                let ymd =
                    calendar::parse_date(text).and_then(calendar::pack).ok_or_else(unexpected)?;
                self.product.build(&mut [ymd.into()])?
            }
            ScalarKind::Time => {
                let Written { seconds, nanos, offset } =
                    calendar::parse_time(text).ok_or_else(unexpected)?;
                let zone = Value::text(&calendar::zone_name(offset))?;
                self.product.build(&mut [zone, nanos.into(), seconds.into()])?
            }
            ScalarKind::Regex => match patterns::with(text, |_| Ok(())) {
                Ok(()) => self.product.build(&mut [Value::text(text)?])?,
                Err(fault) if fault.is_containable() => {
                    return Err(ConvertError::new(fault.message()));
                }
                Err(fault) => return Err(fault.into()),
            },
        })
    }

    pub(super) fn decimal(&self, number: Decimal) -> Converted {
        Ok(self.product.build(&mut decimal::to_words(number).map(Value::from))?)
    }
}
