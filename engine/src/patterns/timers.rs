//! Partial matches that wait for a tick.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use whilom_query::value::Tick;

use crate::table::Slot;

/// A queue by tick. An entry stays when its partial match ends, so the owner says which entries still count.
#[derive(Debug, Default)]
pub(super) struct Timers(BinaryHeap<Reverse<(Tick, Slot)>>);

impl Timers {
    #[inline]
    pub fn set(&mut self, tick: Tick, slot: Slot) {
        self.0.push(Reverse((tick, slot)));
    }

    /// The earliest tick of any entry.
    #[inline]
    pub fn next(&self) -> Option<Tick> {
        self.0.peek().map(|&Reverse((tick, _))| tick)
    }

    /// Takes an entry that is due by `now`.
    #[inline]
    pub fn take(&mut self, now: Tick) -> Option<(Tick, Slot)> {
        self.next().filter(|&tick| tick <= now).and_then(|_| self.0.pop()).map(|Reverse(entry)| entry)
    }

    /// Drops the entries that no longer count, once they far outnumber the partial matches.
    #[inline]
    pub fn tidy(&mut self, held: usize, counts: impl Fn(Tick, Slot) -> bool) {
        if self.0.len() > 4 * held + 1024 {
            let mut entries = std::mem::take(&mut self.0).into_vec();
            entries.retain(|&Reverse((tick, slot))| counts(tick, slot));
            entries.sort_unstable();
            entries.dedup();
            self.0 = entries.into();
        }
    }
}
