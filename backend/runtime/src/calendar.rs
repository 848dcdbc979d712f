//! Dates and times, as the numbers that a program holds and as jiff's types.
//!
//! A date is its digits as one number, such as 20260131. A time is the seconds since 1970 in UTC,
//! the nanoseconds after those, and the name of a zone or an offset.

use std::cell::RefCell;
use std::sync::LazyLock;

use jiff::civil::{Date, DateTime};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::{DateTimeParser, DateTimePrinter, Pieces};
use jiff::tz::{Offset, TimeZone, TimeZoneDatabase};
use jiff::{Timestamp, ZonedDateTime};

use crate::fault::{Fault, Result, codes, quoted};
use crate::limits;

/// Longer texts and formats are no dates, and are not looked at.
pub(crate) const LONGEST: usize = 1_000;

/// The system's zones are never read, so that every machine agrees.
static ZONES: LazyLock<TimeZoneDatabase> = LazyLock::new(TimeZoneDatabase::bundled);

/// An instant, and the offset with which it was written.
pub struct Written(pub Timestamp, pub Offset);

pub(crate) fn date(year: i64, month: i64, day: i64) -> Result<Date> {
    let date =
        || Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok();
    date().filter(|_| year >= 0).ok_or_else(|| {
        Fault::new(codes::FAILED, format!("there is no date {year:04}-{month:02}-{day:02}"))
    })
}

pub(crate) fn unpack(ymd: i64) -> Result<Date> {
    date(ymd / 10_000, ymd / 100 % 100, ymd % 100)
}

/// `None` before the year 0.
pub(crate) fn pack(date: Date) -> Option<i64> {
    let [year, month, day] = [date.year().into(), date.month().into(), i64::from(date.day())];
    (year >= 0).then_some(year * 10_000 + month * 100 + day)
}

pub(crate) fn instant(seconds: i64, nanos: i64) -> Result<Timestamp> {
    let nanos = i32::try_from(nanos).ok().filter(|nanos| (0..1_000_000_000).contains(nanos));
    nanos.and_then(|nanos| Timestamp::new(seconds, nanos).ok()).ok_or_else(out_of_range)
}

pub(crate) fn out_of_range() -> Fault {
    Fault::new(codes::OVERFLOW, "the result lies outside the years 0 to 9999")
}

/// The seconds, rounded down, and the nanoseconds after them.
pub(crate) fn split(instant: Timestamp) -> [i64; 2] {
    let nanos = i64::from(instant.subsec_nanosecond());
    [instant.as_second() + nanos.div_euclid(1_000_000_000), nanos.rem_euclid(1_000_000_000)]
}

pub(crate) fn zone(name: &str) -> Result<TimeZone> {
    thread_local! {
        static LATEST: RefCell<(String, TimeZone)> = RefCell::new(("UTC".into(), TimeZone::UTC));
    }
    limits::work(64)?;
    ribo_stack::local(&LATEST, |latest| {
        let mut latest = latest.borrow_mut();
        if name == "UTC" {
            return Ok(TimeZone::UTC);
        }
        if latest.0 != name {
            let found = short(name)
                .and_then(|it| DateTimeParser::new().parse_time_zone_with(&ZONES, it).ok());
            let unknown =
                || Fault::new(codes::FAILED, format!("there is no time zone {}", quoted(name)));
            *latest = (name.into(), found.filter(|zone| !zone.is_unknown()).ok_or_else(unknown)?);
        }
        Ok(latest.1.clone())
    })
}

/// `UTC`, or as in `+01:00`.
pub(crate) fn zone_name(offset: Offset) -> String {
    let name = DateTimePrinter::new().time_zone_to_string(&offset.to_time_zone());
    name.expect("a fixed offset has a name")
}

pub(crate) fn zoned(seconds: i64, nanos: i64, name: &str) -> Result<ZonedDateTime> {
    Ok(instant(seconds, nanos)?.to_zoned_datetime(zone(name)?))
}

/// As in RFC 3339.
pub(crate) fn show_time(seconds: i64, nanos: i64, name: &str) -> Result<String> {
    let instant = instant(seconds, nanos)?;
    if name.eq_ignore_ascii_case("UTC") {
        return Ok(instant.to_string());
    }
    Ok(instant.display_with_offset(zone(name)?.to_offset(instant)).to_string())
}

/// As in ISO 8601.
pub fn parse_date(text: &str) -> Option<Date> {
    let pieces = Pieces::parse(short(text)?).ok()?;
    (pieces.time().is_none() && pieces.time_zone_annotation().is_none()).then(|| pieces.date())
}

pub fn parse_date_as(text: &str, format: &str) -> Option<Date> {
    BrokenDownTime::parse(short(format)?, short(text)?).ok()?.to_date().ok()
}

/// As in RFC 3339, but the offset may be left out.
pub fn parse_time(text: &str) -> Option<Written> {
    let pieces = Pieces::parse(short(text)?).ok()?;
    let zone = pieces.to_numeric_offset().map(TimeZone::fixed);
    let zone =
        zone.map_or_else(|| pieces.to_time_zone_with(&ZONES).ok(), |zone| Some(Some(zone)))?;
    locate(pieces.date().to_datetime(pieces.time()?), zone)
}

pub(crate) fn parse_time_as(text: &str, format: &str) -> Option<Written> {
    let parts = BrokenDownTime::parse(short(format)?, short(text)?).ok()?;
    if let Some(instant) = parts.timestamp() {
        return Some(Written(instant, parts.offset().unwrap_or(Offset::UTC)));
    }
    let named = parts.iana_time_zone().map(|name| ZONES.get(name)).transpose().ok()?;
    locate(parts.to_datetime().ok()?, parts.offset().map(TimeZone::fixed).or(named))
}

fn locate(local: DateTime, zone: Option<TimeZone>) -> Option<Written> {
    let zone = zone.unwrap_or(TimeZone::UTC);
    let instant = zone.to_timestamp(local).ok().filter(|_| local.year() >= 0)?;
    Some(Written(instant, zone.to_offset(instant)))
}

fn short(text: &str) -> Option<&str> {
    (text.len() <= LONGEST).then_some(text)
}
