//! The time of a change, and the single number that stands for it in a dataflow.

use whilom_query::value::Tick;

/// A transaction. Times are totally ordered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time {
    /// Its tick.
    pub tick: Tick,
    /// Above 0 only in tick 0, which has a step for each transaction that sets the world up.
    pub step: u32,
}

/// A [`Time`] as a dataflow's timestamp: the steps of tick 0, and then the later ticks.
pub(crate) type Stamp = u64;

const LAST_STEP: Stamp = u32::MAX as Stamp;

impl Time {
    pub(crate) fn stamp(self) -> Stamp {
        if self.tick > 0 { LAST_STEP + self.tick as Stamp } else { self.step.into() }
    }

    pub(crate) fn of(stamp: Stamp) -> Time {
        match u32::try_from(stamp) {
            Ok(step) => Time { tick: 0, step },
            Err(_) => Time { tick: (stamp - LAST_STEP) as Tick, step: 0 },
        }
    }
}
