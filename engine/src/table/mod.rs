//! Rows in memory: columns of words, with indexes that are built on first use and then kept current.

mod distinct;
mod gather;
mod grouping;
mod hashed;
mod index;
mod keys;
mod packing;
mod pairs;
mod rows;
mod runs;
mod small_map;
mod sort;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub(crate) use gather::{gather, gather_or};
pub(crate) use index::Index;
pub(crate) use keys::{ABSENT, RowSet};
pub(crate) use packing::bounds_of;
use parking_lot::{Mutex, RwLock};
use rayon::prelude::*;
pub(crate) use rows::{Columns, Rows, remove_at};
pub(crate) use runs::each_run;
pub(crate) use sort::{ranks, sorted, sorted_rows};
use whilom_query::value::Word;

use crate::exec::Cost;

/// A row's position in its table. It lasts until the table is cleared or compacted.
pub(crate) type Slot = u32;

/// A keyed table holds each identity once, and a removed row keeps its slot in case it comes back. A plain table only
/// grows, or loses rows for good.
#[derive(Debug, Default)]
pub(crate) struct Table {
    set: RowSet,
    /// By slot. It is empty until the first removal.
    removed: Vec<bool>,
    removed_count: usize,
    indexes: RwLock<Vec<Arc<Index>>>,
    /// What building each index has cost: the rows that it read, and the keys that it found.
    builds: Mutex<Vec<(Vec<usize>, Cost)>>,
}

impl From<Rows> for Table {
    fn from(rows: Rows) -> Table {
        Table::over(RowSet::plain(rows))
    }
}

impl Table {
    pub fn plain(width: usize) -> Table {
        Rows::new(width).into()
    }

    pub fn over(set: RowSet) -> Table {
        Table { set, ..Table::default() }
    }

    /// How many rows it has.
    pub fn len(&self) -> usize {
        self.rows().len() - self.removed_count
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every slot's row, removed ones too.
    pub fn rows(&self) -> &Rows {
        self.set.rows()
    }

    /// The rows that it has.
    pub fn into_rows(self) -> Rows {
        if self.is_dense() { self.set.into_rows() } else { self.rows().gather(&self.slots()) }
    }

    /// Whether every slot has a row.
    pub fn is_dense(&self) -> bool {
        self.removed_count == 0
    }

    pub fn holds(&self, slot: Slot) -> bool {
        (slot as usize) < self.rows().len() && !self.removed.get(slot as usize).is_some_and(|&gone| gone)
    }

    /// The slots that have a row, ascending.
    pub fn slots(&self) -> Vec<Slot> {
        let all = 0..self.rows().len() as Slot;
        if self.is_dense() { all.collect() } else { all.filter(|&slot| self.holds(slot)).collect() }
    }

    /// How many leading columns [`find`](Self::find) takes, if the table is keyed.
    pub fn key_width(&self) -> Option<usize> {
        self.set.key_width()
    }

    /// The slot of each identity, or [`ABSENT`].
    pub fn find(&self, keys: &[&[Word]], len: usize, slots: &mut Vec<Slot>) {
        self.set.find(keys, len, slots);
        if self.removed_count > 0 {
            for slot in slots {
                *slot = if self.removed.get(*slot as usize) == Some(&true) { ABSENT } else { *slot };
            }
        }
    }

    /// The same for one id.
    #[inline]
    pub fn slot_of(&self, id: Word) -> Slot {
        Some(self.set.slot_of(id)).filter(|&slot| self.holds(slot)).unwrap_or(ABSENT)
    }

    /// The slot of the identity that each of these rows begins with, or [`ABSENT`].
    pub fn locate(&self, rows: &Rows) -> Vec<Slot> {
        let mut slots = vec![];
        self.find(&rows.columns(..self.key_width().expect("the table is keyed")), rows.len(), &mut slots);
        slots
    }

    /// The same on every thread of the pool. No lock may be held, since a thread that waits here takes up other tasks.
    pub fn locate_in_parallel(&self, rows: &Rows) -> Vec<Slot> {
        const SHARE: usize = 4096;
        if rows.len() < 4 * SHARE || rayon::current_num_threads() == 1 {
            return self.locate(rows);
        }
        let (columns, firsts) = (rows.columns(..), (0..rows.len()).into_par_iter().step_by(SHARE));
        let share = |first: usize| self.locate(&Rows::copied(&columns, first..rows.len().min(first + SHARE)));
        firsts.map(share).collect::<Vec<_>>().concat()
    }

    /// The index on these columns.
    pub fn index(&self, columns: &[usize]) -> Arc<Index> {
        let existing = |all: &[Arc<Index>]| all.iter().find(|index| index.columns() == columns).cloned();
        if let Some(index) = existing(&self.indexes.read()) {
            return index;
        }
        let mut all = self.indexes.write();
        existing(&all).unwrap_or_else(|| {
            all.push(Arc::new(self.build_index(columns)));
            all[all.len() - 1].clone()
        })
    }

    fn build_index(&self, columns: &[usize]) -> Index {
        let (began, index) = (std::time::Instant::now(), Index::build(columns, self.rows(), &self.slots()));
        let mut builds = self.builds.lock();
        let at = builds.iter().position(|(it, _)| it == columns).unwrap_or_else(|| {
            builds.push((columns.to_vec(), Cost::default()));
            builds.len() - 1
        });
        builds[at].1.add(Some(began), self.len(), index.key_count());
        index
    }

    /// The columns of each index that it has had, and what building that has cost.
    pub fn index_costs(&self) -> Vec<(Vec<usize>, Cost)> {
        self.builds.lock().clone()
    }

    /// Adds rows and gives each one's slot. In a keyed table, one whose identity is there already changes nothing.
    pub fn insert(&mut self, columns: &[&[Word]], len: usize) -> Vec<Slot> {
        let (before, mut slots) = (self.rows().len() as Slot, vec![]);
        self.set.insert(columns, len, &mut slots);
        let mut added = vec![];
        if self.removed_count > 0 {
            for (row, &slot) in slots.iter().enumerate() {
                if self.removed.get_mut(slot as usize).is_some_and(std::mem::take) {
                    self.removed_count -= 1;
                    let stored = self.set.rows_mut();
                    columns
                        .iter()
                        .enumerate()
                        .for_each(|(at, column)| stored.column_mut(at)[slot as usize] = column[row]);
                    added.push(slot);
                }
            }
        }
        if !self.indexes.get_mut().is_empty() {
            added.extend(before..self.rows().len() as Slot);
            self.revise_indexes(|_| true, |index, rows| index.add(rows, &added));
        }
        slots
    }

    /// Adds rows, without copying them if it has none and they are plainly distinct.
    pub fn absorb(&mut self, rows: Rows) {
        match self.set.adopt(rows) {
            Ok(()) => self.indexes.get_mut().clear(),
            Err(rows) => drop(self.append(&rows)),
        }
    }

    pub fn append(&mut self, rows: &Rows) -> Vec<Slot> {
        self.insert(&rows.columns(..), rows.len())
    }

    /// Removes distinct rows that it holds.
    pub fn remove(&mut self, slots: &[Slot]) {
        if slots.is_empty() {
            return;
        }
        self.drop_indexes_if_cheaper(slots.len(), |_| true);
        self.revise_indexes(|_| true, |index, rows| index.remove(rows, slots));
        self.removed.resize(self.rows().len(), false);
        slots.iter().for_each(|&slot| self.removed[slot as usize] = true);
        self.removed_count += slots.len();
    }

    /// Overwrites a column, outside the identity, of rows that it holds. They must be distinct if it has an index.
    pub fn write(&mut self, column: usize, slots: &[Slot], values: &[Word]) {
        let covers = |index: &Index| index.columns().contains(&column);
        let mut moved = vec![];
        if self.indexes.get_mut().iter().any(|index| covers(index)) {
            moved = gather::differing(values, slots, self.rows().column(column));
            if moved.is_empty() {
                return;
            }
            self.drop_indexes_if_cheaper(moved.len(), covers);
            self.revise_indexes(covers, |index, rows| index.remove(rows, &moved));
        }
        gather::scatter(values, slots, self.set.rows_mut().column_mut(column));
        self.revise_indexes(covers, |index, rows| index.add(rows, &moved));
    }

    pub fn clear(&mut self) {
        if !self.rows().is_empty() {
            self.set.clear();
            self.removed.clear();
            self.removed_count = 0;
            self.indexes.get_mut().clear();
        }
    }

    /// Reclaims the slots of removed rows once they are most of the table. If it does, it gives each row's old slot.
    pub fn compact(&mut self) -> Option<Vec<Slot>> {
        if self.removed_count < self.len() + 32 {
            return None;
        }
        let kept = self.slots();
        let rows = self.rows().gather(&kept);
        self.clear();
        self.append(&rows);
        Some(kept)
    }

    /// Building an index anew costs about what moving a quarter of its rows does, and it may not be needed again.
    fn drop_indexes_if_cheaper(&mut self, moving: usize, affected: impl Fn(&Index) -> bool) {
        let len = self.len();
        self.indexes.get_mut().retain(|index| !(affected(index) && (moving > len / 4 + 8 || index.is_wasteful(len))));
    }

    fn revise_indexes(&mut self, affected: impl Fn(&Index) -> bool, revise: impl Fn(&mut Index, &Rows)) {
        for index in self.indexes.get_mut().iter_mut().filter(|index| affected(index)) {
            revise(Arc::get_mut(index).expect("no plan runs while a table changes"), self.set.rows());
        }
    }
}
