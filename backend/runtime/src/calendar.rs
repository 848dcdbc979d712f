//! Dates and times, as the numbers that a program holds and as jiff's types.
//!
//! A date is its digits as one number, such as 20260131. A time is the seconds since 1970 in UTC,
//! the nanoseconds after those, and the name of a zone or an offset.

use std::borrow::Cow;
use std::cell::RefCell;
use std::sync::LazyLock;

use jiff::civil::{Date, DateTime};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::{DateTimeParser, DateTimePrinter, Pieces, PiecesOffset};
use jiff::tz::{AmbiguousOffset, Offset, OffsetRound, TimeZone, TimeZoneDatabase};
use jiff::{RoundMode, SignedDuration, Timestamp, Unit};

use crate::fault::{Fault, Result, codes, quoted};
use crate::limits;

/// Longer texts and formats are no dates, and are not looked at.
pub(crate) const LONGEST: usize = 1_000;

/// The system's zones are never read, so that every machine agrees.
static ZONES: LazyLock<TimeZoneDatabase> = LazyLock::new(TimeZoneDatabase::bundled);

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// An instant, and the offset with which it was written.
pub struct Written {
    pub seconds: i64,
    pub nanos: i64,
    pub offset: Offset,
}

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

pub(crate) fn out_of_range() -> Fault {
    Fault::new(codes::OVERFLOW, "the result lies outside the years 0 to 9999")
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
pub(crate) fn zone_name(offset: Offset) -> Cow<'static, str> {
    if offset == Offset::UTC {
        return "UTC".into();
    }
    let name = DateTimePrinter::new().time_zone_to_string(&offset.to_time_zone());
    name.expect("a fixed offset has a name").into()
}

/// The zone's offset from UTC then. Jiff's instants end a day before the year 9999 does, and data
/// often marks "for ever" with that last day. So only civil times are made of a program's seconds.
pub(crate) fn offset_at(seconds: i64, name: &str) -> Result<Offset> {
    let within = seconds.clamp(Timestamp::MIN.as_second(), Timestamp::MAX.as_second());
    Ok(zone(name)?.to_offset(Timestamp::from_second(within).map_err(|_| out_of_range())?))
}

/// What a clock with this offset shows.
pub(crate) fn local(seconds: i64, nanos: i64, offset: Offset) -> Result<DateTime> {
    let nanos = i32::try_from(nanos).ok().filter(|nanos| (0..1_000_000_000).contains(nanos));
    let since_epoch = seconds.checked_add(offset.seconds().into()).zip(nanos);
    let local = since_epoch.and_then(|(seconds, nanos)| {
        EPOCH.checked_add(SignedDuration::new(seconds, nanos)).ok().filter(|it| it.year() >= 0)
    });
    local.ok_or_else(out_of_range)
}

/// What a format may ask about a time.
pub(crate) fn parts(seconds: i64, nanos: i64, name: &str) -> Result<BrokenDownTime> {
    let offset = offset_at(seconds, name)?;
    let mut parts = BrokenDownTime::from(local(seconds, nanos, offset)?);
    parts.set_offset(Some(offset));
    Ok(match parts.to_timestamp() {
        Ok(instant) => (&instant.to_zoned_datetime(zone(name)?)).into(),
        Err(_) => parts,
    })
}

/// As in RFC 3339, whose offsets are whole minutes. The instant is exact even where the zone's is not.
pub(crate) fn show_time(seconds: i64, nanos: i64, name: &str) -> Result<String> {
    let exact = offset_at(seconds, name)?;
    let rounded = |mode| {
        let offset = exact.round(OffsetRound::new().smallest(Unit::Minute).mode(mode)).ok()?;
        Some((local(seconds, nanos, offset).ok()?, offset))
    };
    // At the start of the year 0, the nearest minute may lie before it.
    let (local, offset) = rounded(RoundMode::HalfExpand)
        .or_else(|| rounded(RoundMode::Ceil))
        .ok_or_else(out_of_range)?;
    let written = if name.eq_ignore_ascii_case("UTC") { PiecesOffset::Zulu } else { offset.into() };
    Ok(Pieces::from(local).with_offset(written).to_string())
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
        let offset = parts.offset().unwrap_or(Offset::UTC);
        return locate(offset.to_datetime(instant), Some(TimeZone::fixed(offset)));
    }
    let named = parts.iana_time_zone().map(|name| ZONES.get(name)).transpose().ok()?;
    locate(parts.to_datetime().ok()?, parts.offset().map(TimeZone::fixed).or(named))
}

/// A time that the zone skips comes as much later, and one that it repeats is the first.
pub(crate) fn locate(local: DateTime, zone: Option<TimeZone>) -> Option<Written> {
    let zone = zone.unwrap_or(TimeZone::UTC);
    let (read_with, offset) = match zone.to_ambiguous_timestamp(local).offset() {
        AmbiguousOffset::Unambiguous { offset } | AmbiguousOffset::Fold { before: offset, .. } => {
            (offset, offset)
        }
        AmbiguousOffset::Gap { before, after } => (before, after),
    };
    let whole = local.date().at(local.hour(), local.minute(), local.second(), 0);
    let seconds = whole.duration_since(EPOCH).as_secs() - i64::from(read_with.seconds());
    (local.year() >= 0).then(|| Written {
        seconds,
        nanos: local.subsec_nanosecond().into(),
        offset,
    })
}

fn short(text: &str) -> Option<&str> {
    (text.len() <= LONGEST).then_some(text)
}
