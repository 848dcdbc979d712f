//! Operations on dates and times.

use jiff::Span;
use jiff::civil::Date;
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::Offset;

use crate::calendar::{self, LONGEST, Written, out_of_range, pack, unpack};
use crate::fault::{Fault, Result, codes, quoted};
use crate::limits;
use crate::value::{Array, Text};

const SECONDS_A_DAY: i64 = 24 * 60 * 60;

pub(super) fn packed(date: Date) -> Result<i64> {
    pack(date).ok_or_else(out_of_range)
}

pub(super) fn add(ymd: i64, span: std::result::Result<Span, jiff::Error>) -> Result<i64> {
    let date = unpack(ymd)?;
    packed(span.and_then(|span| date.checked_add(span)).map_err(|_| out_of_range())?)
}

pub(super) fn days_between(from: i64, to: i64) -> Result<i64> {
    Ok(unpack(from)?.duration_until(unpack(to)?).as_secs() / SECONDS_A_DAY)
}

/// Where a zone skips midnight, its day starts later.
pub(super) fn start(ymd: i64, zone: &str) -> Result<i64> {
    let start = calendar::locate(unpack(ymd)?.into(), Some(calendar::zone(zone)?));
    Ok(start.ok_or_else(out_of_range)?.seconds)
}

/// The zone's offset from UTC then, in seconds. It fails unless that is a time that can be written.
pub(super) fn offset(seconds: i64, zone: &str) -> Result<i64> {
    let offset = calendar::offset_at(seconds, zone)?;
    calendar::local(seconds, 0, offset).map(|_| offset.seconds().into())
}

pub(super) fn local_date(seconds: i64, zone: &str) -> Result<i64> {
    packed(calendar::local(seconds, 0, calendar::offset_at(seconds, zone)?)?.date())
}

pub(super) fn zone_name(offset: i64) -> Result<Text> {
    let offset = i32::try_from(offset).ok().and_then(|seconds| Offset::from_seconds(seconds).ok());
    Text::new(&calendar::zone_name(offset.ok_or_else(out_of_range)?))
}

pub(super) fn format(parts: BrokenDownTime, format: &str) -> Result<Text> {
    limits::work(256 + 64 * format.len().min(LONGEST))?;
    let problem = match (format.len() <= LONGEST).then(|| parts.to_string(format)) {
        Some(Ok(text)) => return Text::new(&text),
        Some(Err(error)) => error.to_string(),
        None => format!("it is longer than the limit of {LONGEST} bytes"),
    };
    Err(Fault::new(codes::FAILED, format!("cannot use the format {}: {problem}", quoted(format))))
}

/// Gives -1 for none.
pub(super) fn parsed_date(date: Option<Date>) -> Result<i64> {
    limits::work(LONGEST).map(|()| date.and_then(pack).unwrap_or(-1))
}

/// Gives the seconds, the nanoseconds and the offset, or nothing.
pub(super) fn parsed_time(time: Option<Written>) -> Result<Array> {
    limits::work(LONGEST)?;
    let words =
        time.map(|Written { seconds, nanos, offset }| [seconds, nanos, offset.seconds().into()]);
    Array::collect(words.into_iter().flatten().map(|word| Ok(word.into())))
}
