//! The set `P.partial`. Many partial matches can give one row of it, so each row is counted.

use smallvec::SmallVec;
use whilom_query::value::Word;

use super::keyed::Keyed;
use crate::table::{Rows, Slot};

const COUNT: usize = 0;
/// Whether the row was in the set when the last tick ended.
const SHOWN: usize = 1;

/// The rows of `P.partial`.
#[derive(Debug)]
pub(super) struct Open {
    rows: Keyed,
    /// The rows whose count has been zero in this tick.
    touched: Vec<Slot>,
}

impl Open {
    pub fn new(width: usize) -> Open {
        Open { rows: Keyed::new(width, width + 2), touched: vec![] }
    }

    /// Counts a row once more, and gives the slot by which to release it.
    #[inline]
    pub fn hold(&mut self, row: impl Iterator<Item = Word>) -> Slot {
        let row: SmallVec<[Word; 12]> = row.chain([0, 0]).collect();
        let (slot, is_new) = self.rows.insert(&row);
        self.rows.rest_mut(slot)[COUNT] += 1;
        if is_new {
            self.touched.push(slot);
        }
        slot
    }

    #[inline]
    pub fn release(&mut self, slot: Slot) {
        let count = &mut self.rows.rest_mut(slot)[COUNT];
        *count -= 1;
        if *count == 0 {
            self.touched.push(slot);
        }
    }

    /// Ends the tick, and adds its net changes to `opened` and `closed`.
    pub fn report(&mut self, opened: &mut Rows, closed: &mut Rows) {
        for slot in self.touched.drain(..) {
            if !self.rows.holds(slot) {
                continue;
            }
            let tally = self.rows.rest_mut(slot);
            let is_open = tally[COUNT] > 0;
            if std::mem::replace(&mut tally[SHOWN], is_open.into()) != Word::from(is_open) {
                if is_open { &mut *opened } else { &mut *closed }.push(self.rows.row(slot).iter().copied());
            }
            if !is_open {
                self.rows.remove(slot);
            }
        }
    }
}
