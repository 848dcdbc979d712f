//! The library's types that are records in a program, and one number or text in data.

use ribo_library::decimal::{self, Decimal};

use crate::calendar;
use crate::fault::Result;
use crate::value::{DECIMAL_TYPE, Family, Record, TIME_TYPE, Text};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ScalarKind {
    Decimal,
    Date,
    Time,
    Regex,
}

pub enum Scalar {
    Decimal(Decimal),
    Date(i64),
    Time { seconds: i64, nanos: i64, zone: Text },
    Regex(Text),
}

impl ScalarKind {
    #[inline]
    pub(crate) fn of(entity_type: &str) -> Option<Self> {
        Some(match entity_type {
            DECIMAL_TYPE => Self::Decimal,
            "ribo/Date" => Self::Date,
            TIME_TYPE => Self::Time,
            "ribo/Regex" => Self::Regex,
            _ => return None,
        })
    }

    /// In key order.
    pub(crate) fn fields(self) -> &'static [&'static str] {
        match self {
            Self::Decimal => &["low", "high"],
            Self::Date => &["ymd"],
            Self::Time => &["zone", "nanos", "seconds"],
            Self::Regex => &["pattern"],
        }
    }
}

impl Scalar {
    /// `None` for any other record.
    #[inline]
    pub fn of(record: &Record) -> Option<Self> {
        let class = record.class();
        let Family::Entity { type_name, tag: None } = &class.family else { return None };
        let kind = ScalarKind::of(type_name)?;
        class.fields.iter().map(|name| &**name).eq(kind.fields().iter().copied()).then_some(())?;
        let (int, text) = (|at| record.at(at).as_int(), |at| record.at(at).as_text().cloned());
        Some(match kind {
            ScalarKind::Decimal => Self::Decimal(decimal::from_words(int(0)?, int(1)?)),
            ScalarKind::Date => Self::Date(int(0)?),
            ScalarKind::Time => Self::Time { zone: text(0)?, nanos: int(1)?, seconds: int(2)? },
            ScalarKind::Regex => Self::Regex(text(0)?),
        })
    }

    /// How it is written in data.
    pub fn spelling(&self) -> Result<String> {
        Ok(match self {
            Self::Decimal(number) => number.to_string(),
            Self::Date(ymd) => calendar::unpack(*ymd)?.to_string(),
            Self::Time { seconds, nanos, zone } => calendar::show_time(*seconds, *nanos, zone)?,
            Self::Regex(pattern) => pattern.to_string(),
        })
    }

    /// What counts of it as a dict's key, if that is less than its fields: not a decimal's trailing
    /// zeros, nor a time's zone.
    #[inline]
    pub(crate) fn key(record: &Record) -> Option<[i64; 2]> {
        match Self::of(record)? {
            Self::Decimal(number) => Some(decimal::to_words(number.normalize())),
            Self::Time { seconds, nanos, .. } => Some([seconds, nanos]),
            Self::Date(_) | Self::Regex(_) => None,
        }
    }
}
