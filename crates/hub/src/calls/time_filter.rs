//! Parses the `since` and `until` filters into Unix milliseconds. This can read the system's time zone files.

use jiff::{
    Span, Timestamp,
    civil::{Date, DateTime},
    tz::TimeZone,
};

#[derive(Debug, thiserror::Error)]
#[error("expected an age such as 2h or 7d, a date such as 2030-01-31, or a time such as \"2030-01-31 08:00\"")]
pub struct InvalidTime;

/// A date or time without an offset is local.
pub fn parse_since(text: &str) -> Result<i64, InvalidTime> {
    let text = text.trim();
    let parse_age = || {
        let age = text.parse::<Span>().ok()?.abs();
        Some(Timestamp::now().to_zoned_datetime(TimeZone::system()).checked_sub(age).ok()?.timestamp())
    };
    let parse_local = || Some(text.parse::<DateTime>().ok()?.to_zoned_datetime(TimeZone::system()).ok()?.timestamp());
    text.parse().ok().or_else(parse_age).or_else(parse_local).map(Timestamp::as_millisecond).ok_or(InvalidTime)
}

/// Like [`parse_since`], but a date without a time is the end of that day, so that the range includes it.
pub fn parse_until(text: &str) -> Result<i64, InvalidTime> {
    let text = text.trim();
    // `Date` also parses a date with a time, and discards the time.
    match text.parse::<Date>().ok().filter(|_| !text.contains(['T', 't', ' '])) {
        Some(date) => parse_since(&date.tomorrow().map_err(|_| InvalidTime)?.to_string()),
        None => parse_since(text),
    }
}
