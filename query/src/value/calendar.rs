//! Ticks as moments of the Gregorian calendar, in UTC.

use jiff::civil::DateTime;
use jiff::{SignedDuration, Span};

use super::Tick;

/// A count of ticks that is not rounded, such as the period after `per`. Both parts are positive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ratio {
    /// The numerator.
    pub ticks: i64,
    /// The denominator.
    pub over: i64,
}

impl Ratio {
    /// The nearest float.
    pub fn to_float(self) -> f64 {
        self.ticks as f64 / self.over as f64
    }
}

/// How long a tick is. It is positive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TickLength {
    /// A fixed time.
    Nanoseconds(i128),
    /// Months of the real calendar.
    Months(i64),
}

/// What `calendar` declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Calendar {
    /// When tick 0 begins.
    pub start: DateTime,
    /// How long each tick lasts.
    pub length: TickLength,
}

impl Calendar {
    /// When a tick begins, if that is within the years -9999 to 9999.
    pub fn moment(&self, tick: Tick) -> Option<DateTime> {
        match self.length {
            TickLength::Nanoseconds(each) => {
                self.start.checked_add(SignedDuration::try_from_nanos_i128(each.checked_mul(tick.into())?)?).ok()
            }
            TickLength::Months(each) => {
                self.start.checked_add(Span::new().try_months(each.checked_mul(tick)?).ok()?).ok()
            }
        }
    }

    /// The year in which a tick begins, however far off, and a moment with the same date, weekday and time. The calendar
    /// repeats every 400 years.
    pub fn year_and_moment(&self, tick: Tick) -> Option<(i64, DateTime)> {
        const CYCLE: i128 = 146_097 * 86_400 * 1_000_000_000;
        let first_year = self.start.year().rem_euclid(400);
        let start = self.start.with().year(first_year).build().ok()?;
        let (cycles, length) = match self.length {
            TickLength::Nanoseconds(each) => {
                let passed = each.checked_mul(tick.into())?;
                (passed.div_euclid(CYCLE), TickLength::Nanoseconds(passed.rem_euclid(CYCLE)))
            }
            TickLength::Months(each) => {
                let passed = each.checked_mul(tick)?;
                (passed.div_euclid(400 * 12).into(), TickLength::Months(passed.rem_euclid(400 * 12)))
            }
        };
        let moment = Calendar { start, length }.moment(1)?;
        let year = 400 * cycles + i128::from(self.start.year() - first_year) + i128::from(moment.year());
        Some((i32::try_from(year).ok()?.into(), moment))
    }

    /// The tick that holds a moment, if it fits an int.
    pub fn tick(&self, moment: DateTime) -> Option<Tick> {
        match self.length {
            TickLength::Nanoseconds(each) => {
                moment.duration_since(self.start).as_nanos().div_euclid(each).try_into().ok()
            }
            TickLength::Months(each) => {
                let months = |at: DateTime| i64::from(at.year()) * 12 + i64::from(at.month());
                let tick = (months(moment) - months(self.start)).div_euclid(each);
                Some(if self.moment(tick).is_some_and(|begins| begins > moment) { tick - 1 } else { tick })
            }
        }
    }

    /// Reads `1950-06-01`, with an optional time such as `T12:30` or ` 12:30:00Z`.
    pub fn parse(text: &str) -> Option<DateTime> {
        let text = text.trim();
        match text.parse::<jiff::Timestamp>() {
            Ok(instant) => Some(jiff::tz::Offset::UTC.to_datetime(instant)),
            Err(_) => text.parse().ok(),
        }
    }
}
