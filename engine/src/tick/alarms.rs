//! A tick for each row of a table, and a queue that finds the rows whose tick has come.

use std::collections::BTreeMap;

use whilom_query::value::{ESCHATON, Tick};

use crate::table::Slot;

#[derive(Debug, Default)]
pub(crate) struct Alarms {
    /// By slot. A row past the end has `eschaton`.
    ticks: Vec<Tick>,
    /// An entry whose row has another tick by now is passed over.
    queue: BTreeMap<Tick, Vec<Slot>>,
}

impl Alarms {
    #[inline]
    pub fn get(&self, slot: Slot) -> Tick {
        self.ticks.get(slot as usize).copied().unwrap_or(ESCHATON)
    }

    /// `eschaton` turns a row's alarm off.
    #[inline]
    pub fn set(&mut self, slot: Slot, tick: Tick) {
        if self.get(slot) != tick {
            self.ticks.resize(self.ticks.len().max(slot as usize + 1), ESCHATON);
            self.ticks[slot as usize] = tick;
            if tick != ESCHATON {
                self.queue.entry(tick).or_default().push(slot);
            }
        }
    }

    pub fn is_unused(&self) -> bool {
        self.ticks.is_empty()
    }

    pub fn next(&self) -> Option<Tick> {
        self.queue.first_key_value().map(|(&tick, _)| tick)
    }

    pub fn is_due(&self, now: Tick) -> bool {
        self.next() == Some(now)
    }

    /// The rows whose tick this is. Their alarms are turned off.
    pub fn take(&mut self, now: Tick) -> Vec<Slot> {
        let mut slots = self.queue.remove(&now).unwrap_or_default();
        slots.retain(|&slot| {
            self.ticks[slot as usize] == now && std::mem::replace(&mut self.ticks[slot as usize], ESCHATON) == now
        });
        slots
    }

    /// Follows the table's compaction, given each row's old slot.
    pub fn renumber(&mut self, old_slots: &[Slot]) {
        let old = std::mem::take(self);
        if !old.is_unused() {
            (0..).zip(old_slots).for_each(|(slot, &was)| self.set(slot, old.get(was)));
        }
    }
}
