//! Partial matches that wait for a tick.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use whilom_query::value::Tick;

use crate::table::Slot;

/// A queue by tick. An entry stays when its partial match ends, so the owner says which entries still count.
#[derive(Debug, Default)]
pub(super) struct Timers {
    /// Those that were set in the order of their ticks. After a first stage that is all of them, and they need no heap.
    in_order: VecDeque<(Tick, Slot)>,
    others: BinaryHeap<Reverse<(Tick, Slot)>>,
}

impl Timers {
    #[inline]
    pub fn set(&mut self, tick: Tick, slot: Slot) {
        if self.in_order.back().is_none_or(|&(last, _)| last <= tick) {
            self.in_order.push_back((tick, slot));
        } else {
            self.others.push(Reverse((tick, slot)));
        }
    }

    /// The earliest tick of any entry.
    #[inline]
    pub fn next(&self) -> Option<Tick> {
        self.in_order.front().into_iter().chain(self.others.peek().map(|it| &it.0)).map(|&(tick, _)| tick).min()
    }

    /// Takes an entry that is due by `now`.
    #[inline]
    pub fn take(&mut self, now: Tick) -> Option<(Tick, Slot)> {
        let is_due = |&(tick, _): &(Tick, Slot)| tick <= now;
        if self.in_order.front().is_some_and(is_due) {
            return self.in_order.pop_front();
        }
        self.others.peek().filter(|it| is_due(&it.0))?;
        self.others.pop().map(|Reverse(entry)| entry)
    }

    /// Drops the entries that no longer count, once they far outnumber the partial matches.
    #[inline]
    pub fn tidy(&mut self, held: usize, counts: impl Fn(Tick, Slot) -> bool) {
        if self.in_order.len() + self.others.len() > 4 * held + 1024 {
            let mut entries: Vec<_> = self.in_order.drain(..).chain(self.others.drain().map(|it| it.0)).collect();
            entries.retain(|&(tick, slot)| counts(tick, slot));
            entries.sort_unstable();
            entries.dedup();
            self.in_order = entries.into();
        }
    }
}
