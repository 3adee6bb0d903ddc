//! The partial matches that are in one place, and when each wakes and ends.
//!
//! A partial match is a row: [`SINCE`], [`FIRST`], [`LAST`], its variables, and then its witness. All but the witness
//! are its key, and two with one key have the same future, so they merge.

use whilom_query::value::{Tick, Ty, Word};

use super::keyed::Keyed;
use super::timers::Timers;
use crate::table::Slot;

/// The earliest stage that it completed in this tick, if that spares it an `unless`. Otherwise [`SETTLED`].
pub(super) const SINCE: usize = 0;
/// The tick of its first event.
pub(super) const FIRST: usize = 1;
/// The tick from which the gap to its next event is counted.
pub(super) const LAST: usize = 2;
/// Its first variable.
pub(super) const VARS: usize = 3;

pub(super) const SETTLED: Word = i32::MAX as Word;

/// When the partial matches of one place can move on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Timing {
    /// The pattern's `within`.
    pub window: Option<i64>,
    pub least_gap: i64,
    pub greatest_gap: Option<i64>,
}

impl Timing {
    /// The last tick in which a partial match can be extended.
    #[inline]
    pub fn deadline(&self, row: &[Word]) -> Option<Tick> {
        let window = self.window.map(|ticks| row[FIRST].saturating_add(ticks));
        let gap = self.greatest_gap.map(|ticks| row[LAST].saturating_add(ticks));
        window.into_iter().chain(gap).min()
    }

    /// The first such tick, if it is later than the next.
    #[inline]
    pub fn waking(&self, row: &[Word]) -> Option<Tick> {
        (self.least_gap > 1).then(|| row[LAST].saturating_add(self.least_gap))
    }
}

/// The partial matches of one place.
#[derive(Debug)]
pub(super) struct Partials {
    pub held: Keyed,
    /// Those that this tick has made and that are not yet held.
    pub newborn: Keyed,
    /// By slot, the row of `P.partial` that each counts towards.
    pub open_rows: Vec<Slot>,
    pub types: Vec<Ty>,
    pub timing: Timing,
    deadlines: Timers,
    wakings: Timers,
}

impl Partials {
    pub fn new(key_width: usize, types: Vec<Ty>, timing: Timing) -> Partials {
        let [held, newborn] = [(); 2].map(|()| Keyed::new(key_width, types.len()));
        Partials {
            held,
            newborn,
            open_rows: vec![],
            types,
            timing,
            deadlines: Timers::default(),
            wakings: Timers::default(),
        }
    }

    /// Sets the timers of a new partial match, and tells whether it is awake.
    #[inline]
    pub fn schedule(&mut self, slot: Slot) -> bool {
        let (held, timing) = (&self.held, self.timing);
        if let Some(tick) = timing.deadline(held.row(slot)) {
            self.deadlines.set(tick, slot);
            self.deadlines
                .tidy(held.len(), |tick, slot| held.holds(slot) && timing.deadline(held.row(slot)) == Some(tick));
        }
        let Some(tick) = timing.waking(held.row(slot)) else { return true };
        self.wakings.set(tick, slot);
        self.wakings.tidy(held.len(), |tick, slot| held.holds(slot) && timing.waking(held.row(slot)) == Some(tick));
        false
    }

    /// A partial match whose least gap has passed.
    #[inline]
    pub fn take_waking(&mut self, now: Tick) -> Option<Slot> {
        loop {
            let (tick, slot) = self.wakings.take(now)?;
            if self.held.holds(slot) && self.timing.waking(self.held.row(slot)) == Some(tick) {
                return Some(slot);
            }
        }
    }

    /// A partial match whose last tick has come.
    #[inline]
    pub fn take_overdue(&mut self, now: Tick) -> Option<Slot> {
        loop {
            let (tick, slot) = self.deadlines.take(now)?;
            if self.held.holds(slot) && self.timing.deadline(self.held.row(slot)) == Some(tick) {
                return Some(slot);
            }
        }
    }

    /// No deadline comes before this one.
    pub fn next_deadline(&self) -> Option<Tick> {
        self.deadlines.next().filter(|_| !self.held.is_empty())
    }
}
