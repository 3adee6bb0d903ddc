//! Reads dates in their usual spellings, with an optional time of day and offset, as moments in UTC.

use std::borrow::Cow;

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::Offset;
use smallvec::SmallVec;
use whilom_query::value::Calendar;

use super::ambiguity::{Convention, Doubt, Way};

const MONTHS: &str = "january february march april may june july august september october november december";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";
/// Words that say nothing of the date, as in `1st of May 1950 at 12:00`.
const FILLERS: [&str; 7] = ["st", "nd", "rd", "th", "of", "at", "t"];
const PUNCTUATION: [char; 12] = [' ', '\u{a0}', '-', '/', '.', ',', '年', '月', '日', '년', '월', '일'];

#[derive(Clone, Copy)]
enum Part {
    /// Of four digits.
    Year(i16),
    /// Of one or two digits.
    Small(i8),
    Month(i8),
}

/// `1950-06-01`, alone or with `T12:30:00` and an optional `Z`, which is nearly every date in a large file.
#[inline]
pub(super) fn iso(text: &str) -> Option<DateTime> {
    let bytes = text.as_bytes();
    let two = |at: usize| {
        let (tens, ones) = (bytes[at].wrapping_sub(b'0'), bytes[at + 1].wrapping_sub(b'0'));
        (tens < 10 && ones < 10).then(|| (tens * 10 + ones) as i8)
    };
    let [_, _, _, _, b'-', _, _, b'-', _, _, rest @ ..] = bytes else { return None };
    let time = match rest {
        [] => Time::midnight(),
        [b'T' | b' ', _, _, b':', _, _, b':', _, _] | [b'T' | b' ', _, _, b':', _, _, b':', _, _, b'Z'] => {
            Time::new(two(11)?, two(14)?, two(17)?, 0).ok()?
        }
        _ => return None,
    };
    Some(Date::new(i16::from(two(0)?) * 100 + i16::from(two(2)?), two(5)?, two(8)?).ok()?.to_datetime(time))
}

/// A date in any of the usual spellings.
pub(super) fn read(text: &str, convention: &mut Convention) -> Option<DateTime> {
    spelled(text, convention).or_else(|| Calendar::parse(text))
}

/// A date in a `strftime` pattern. A month or day that the pattern lacks is the first.
pub(super) fn read_as(text: &str, pattern: &str) -> Option<DateTime> {
    let mut parts = BrokenDownTime::parse(pattern, text).ok()?;
    if let Some(instant) = parts.timestamp() {
        return Some(Offset::UTC.to_datetime(instant));
    }
    let has_week = parts.iso_week().or(parts.sunday_based_week()).or(parts.monday_based_week()).is_some();
    if parts.day().is_none() && parts.day_of_year().is_none() && !has_week {
        parts.set_month(parts.month().or(Some(1))).ok()?;
        parts.set_day(Some(1)).ok()?;
    }
    let offset = parts.offset().map_or(0, Offset::seconds);
    parts.to_datetime().ok()?.checked_sub(SignedDuration::from_secs(offset.into())).ok()
}

/// Whether a text would be a date if its year had four digits.
pub(super) fn lacks_its_century(text: &str) -> bool {
    use Part::{Month, Small};
    let date = date_and_time(text).map_or(text.into(), |(date, _)| date);
    let parts = parts(&date).unwrap_or_default();
    matches!(
        parts[..],
        [Small(_), Small(_) | Month(_), Small(_)] | [Month(_), Small(_)] | [Month(_), Small(_), Small(_)]
    )
}

fn spelled(text: &str, convention: &mut Convention) -> Option<DateTime> {
    let Some((date, time)) = date_and_time(text) else { return Some(day(text, text, convention)?.into()) };
    let since_midnight = time_of_day(&time)?;
    DateTime::from(day(&date, text, convention)?).checked_add(since_midnight).ok()
}

/// Nothing if there is no time of day.
fn date_and_time(text: &str) -> Option<(Cow<'_, str>, Cow<'_, str>)> {
    // JavaScript names the zone after its offset.
    let text = text.split_once(" (").filter(|(before, _)| before.contains("GMT")).map_or(text, |(before, _)| before);
    let colon = text.find(':')?;
    let (date, time) = text.split_at(text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len());
    // Web servers and SAS put a colon after the year: `31/Jan/2000:13:30:00`.
    if colon - date.len() == 4 && date.contains(char::is_alphabetic) {
        return Some((text[..colon].into(), text[colon + 1..].into()));
    }
    // C, Java and git put the year after the time: `Mon Jan 31 13:30:00 2000`.
    let is_year = |word: &&str| word.len() == 4 && word.bytes().all(|byte| byte.is_ascii_digit());
    Some(match time.split(' ').find(is_year) {
        Some(year) => (format!("{date} {year}").into(), time.replacen(&format!(" {year}"), "", 1).into()),
        None => (date.into(), time.into()),
    })
}

fn day(date: &str, whole: &str, convention: &mut Convention) -> Option<Date> {
    use Part::{Month, Small, Year};
    let (year, month, day) = match parts(date)?[..] {
        [Year(year), Small(month) | Month(month), Small(day)]
        | [Small(day), Month(month), Year(year)]
        | [Month(month), Small(day), Year(year)] => (year, month, day),
        [Year(year), Month(month)] | [Month(month), Year(year)] => (year, month, 1),
        // `1950.5` is more likely half-way through the year than May.
        [Year(year), Small(month)] if !date.contains(['.', ',']) => (year, month, 1),
        [Small(month), Year(year)] => (year, month, 1),
        [Small(first), Small(second), Year(year)] => {
            let doubt = if date.contains('.') { Doubt::Slight } else { Doubt::Real };
            return match (Date::new(year, second, first).ok(), Date::new(year, first, second).ok()) {
                (Some(date), _) if first == second => Some(date),
                (Some(a), Some(b)) => Some(if convention.choose(whole, doubt) == Way::Assumed { a } else { b }),
                (Some(date), None) => convention.admits(Way::Assumed).then_some(date),
                (None, date) => date.filter(|_| convention.admits(Way::Other)),
            };
        }
        _ => return None,
    };
    Date::new(year, month, day).ok()
}

fn parts(mut text: &str) -> Option<SmallVec<[Part; 4]>> {
    if text.starts_with('-') {
        return None;
    }
    let mut parts = SmallVec::new();
    loop {
        text = text.trim_start_matches(PUNCTUATION);
        let Some(first) = text.bytes().next() else { return Some(parts) };
        let is_alike = if first.is_ascii_digit() { u8::is_ascii_digit } else { u8::is_ascii_alphabetic };
        let word;
        (word, text) = text.split_at(text.bytes().take_while(is_alike).count());
        match (first.is_ascii_digit(), word.len()) {
            (true, 1 | 2) => parts.push(Part::Small(word.parse().ok()?)),
            (true, 4) => parts.push(Part::Year(word.parse().ok()?)),
            (false, _) if FILLERS.iter().any(|filler| filler.eq_ignore_ascii_case(word)) => {}
            (false, _) if position_in(WEEKDAYS, word).is_some() => {}
            _ => parts.push(Part::Month(position_in(MONTHS, word)? as i8 + 1)),
        }
    }
}

/// The position of the name that starts with `word`, which has three letters or more.
fn position_in(names: &str, word: &str) -> Option<usize> {
    let starts = |name: &str| name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    names.split(' ').position(starts).filter(|_| word.len() >= 3)
}

/// `9:30`, `09:30:15.25`, `9:30 PM` or `21:30+05:30`, as the time since that day's midnight in UTC.
fn time_of_day(text: &str) -> Option<SignedDuration> {
    let (clock, rest) =
        text.split_at(text.find(|c: char| !matches!(c, '0'..='9' | ':' | '.' | ',')).unwrap_or(text.len()));
    let (clock, fraction) = clock.split_once(['.', ',']).unwrap_or((clock, ""));
    let mut numbers = clock.split(':').map(|number| number.parse::<i64>().ok().filter(|_| number.len() <= 2));
    let (hour, minute, second) = (numbers.next()??, numbers.next()??, numbers.next().unwrap_or(Some(0))?);
    let mut digits = fraction.chars().chain(std::iter::repeat('0')).take(9);
    let nanos = digits.try_fold(0, |nanos, digit| Some(nanos * 10 + digit.to_digit(10)? as i32))?;
    let half = |spellings: [&str; 2]| spellings.iter().find_map(|word| strip_word(rest.trim_start(), word));
    let (hour, zone) = match (half(["am", "a.m."]), half(["pm", "p.m."])) {
        (Some(zone), _) if hour <= 12 => (hour % 12, zone),
        (_, Some(zone)) if hour <= 12 => (hour % 12 + 12, zone),
        _ => (hour, rest.trim_start()),
    };
    // A leap second belongs to the minute that it ends.
    let seconds = hour * 3600 + minute * 60 + second.min(59);
    let is_valid = numbers.next().is_none() && minute < 60 && second <= 60 && seconds <= 86_400;
    is_valid.then_some(SignedDuration::new(seconds - offset(zone)?, nanos))
}

/// The seconds by which a zone is ahead of UTC. Names such as `CST` mean several zones, and are refused.
fn offset(zone: &str) -> Option<i64> {
    let zone = ["utc", "gmt", "z"].iter().find_map(|name| strip_word(zone, name)).unwrap_or(zone);
    let (sign, size) = match zone.split_at_checked(1) {
        Some(("+", size)) => (1, size),
        Some(("-", size)) => (-1, size),
        _ => return zone.is_empty().then_some(0),
    };
    let size = size.trim_end_matches(" UTC");
    let (hours, minutes) = match size.split_once(':') {
        Some(parts) => parts,
        None if size.len() == 4 => size.split_at_checked(2)?,
        None => (size, "0"),
    };
    let (hours, minutes) = (hours.parse::<u8>().ok()?, minutes.parse::<u8>().ok()?);
    (hours < 24 && minutes < 60).then(|| sign * (i64::from(hours) * 3600 + i64::from(minutes) * 60))
}

fn strip_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(word.len())?;
    start.eq_ignore_ascii_case(word).then(|| rest.trim_start())
}
