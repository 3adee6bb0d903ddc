//! Turns moments into ticks, mostly with one division.

use jiff::SignedDuration;
use jiff::civil::{DateTime, date};
use whilom_query::value::{Calendar, Tick, TickLength};

pub(super) const NANOS_PER_SECOND: i128 = 1_000_000_000;
const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);
/// The unix times of the years -9999 to 9999.
const UNIX_TIMES: std::ops::Range<i64> = -377_705_116_800..253_402_300_800;

#[derive(Clone, Copy)]
pub(super) struct Clock {
    pub calendar: Calendar,
    /// The unix time of tick 0 and the length of a tick, where both are whole seconds.
    seconds: Option<(i64, i64)>,
}

impl Clock {
    pub fn new(calendar: Calendar) -> Self {
        let whole =
            |nanos: i128| i64::try_from(nanos / NANOS_PER_SECOND).ok().filter(|_| nanos % NANOS_PER_SECOND == 0);
        let seconds = match calendar.length {
            TickLength::Nanoseconds(each) => whole(calendar.start.duration_since(EPOCH).as_nanos()).zip(whole(each)),
            TickLength::Months(_) => None,
        };
        Self { calendar, seconds }
    }

    #[inline]
    pub fn tick(&self, moment: DateTime) -> Option<Tick> {
        let Some((start, each)) = self.seconds else { return self.calendar.tick(moment) };
        let days = moment.date().duration_since(EPOCH.date()).as_secs();
        let time = i64::from(moment.hour()) * 3600 + i64::from(moment.minute()) * 60 + i64::from(moment.second());
        Some((days + time - start).div_euclid(each))
    }

    /// The tick of a unix time in whole seconds. Nothing outside the calendar's years.
    #[inline]
    pub fn tick_of_seconds(&self, seconds: i64) -> Option<Tick> {
        match self.seconds {
            Some((start, each)) => UNIX_TIMES.contains(&seconds).then(|| (seconds - start).div_euclid(each)),
            None => self.tick_of_nanos(i128::from(seconds) * NANOS_PER_SECOND),
        }
    }

    pub fn tick_of_nanos(&self, nanos: i128) -> Option<Tick> {
        self.tick(EPOCH.checked_add(SignedDuration::try_from_nanos_i128(nanos)?).ok()?)
    }

    /// Whether a fraction of a second can make no difference to the tick.
    pub fn counts_seconds(&self) -> bool {
        self.seconds.is_some()
    }
}
