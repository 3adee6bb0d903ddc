//! The slots of a table's rows, grouped by some of its columns.

use std::hint::select_unpredictable;

use whilom_query::value::Word;

use super::grouping::Grouping;
use super::{ABSENT, Rows, Slot};

/// Each group is a stretch of one pool, so a probe gives a slice. Groups start in slot order, and stay in it while rows
/// leave them in bulk.
#[derive(Debug)]
pub(crate) struct Index {
    columns: Vec<usize>,
    grouping: Grouping,
    /// By group, with an empty one more for the keys that are absent. The lengths are apart since counts need no more.
    lens: Vec<u32>,
    stretches: Vec<Stretch>,
    pool: Vec<Slot>,
    /// By slot, the row's place in its group. It is made at the first removal from a large one.
    places: Option<Vec<u32>>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Stretch {
    start: u32,
    room: u32,
}

/// A row is simply looked for in a group of up to this many.
const SMALL_GROUP: u32 = 16;
/// A large group closes up in order when it loses one row in this many, since a scan in slot order is much faster.
const BULK: usize = 64;

impl Index {
    pub fn build(columns: &[usize], rows: &Rows, slots: &[Slot]) -> Index {
        Index::rebuild(columns, rows, slots, None)
    }

    /// A counting sort of the slots by key.
    fn rebuild(columns: &[usize], rows: &Rows, slots: &[Slot], before: Option<&Grouping>) -> Index {
        let keys = rows.pick(columns.iter().copied());
        let mut grouping = Grouping::of(&keys, slots.len(), before);
        let (members, mut lens) = (grouping.enrol(&keys, slots), vec![0; grouping.len() + 1]);
        members.iter().for_each(|&group| lens[group as usize] += 1);
        let mut end = 0;
        let stretch = |len: &mut u32| {
            end += *len;
            Stretch { start: end - *len, room: std::mem::take(len) }
        };
        let (stretches, mut pool): (Vec<_>, _) = (lens.iter_mut().map(stretch).collect(), vec![0; slots.len()]);
        for (&group, &slot) in members.iter().zip(slots) {
            pool[(stretches[group as usize].start + lens[group as usize]) as usize] = slot;
            lens[group as usize] += 1;
        }
        Index { columns: columns.to_vec(), grouping, lens, stretches, pool, places: None }
    }

    pub fn columns(&self) -> &[usize] {
        &self.columns
    }

    pub fn key_count(&self) -> usize {
        self.lens.iter().filter(|&&len| len > 0).count()
    }

    /// The group of each key, for [`members`](Self::members). One that no row has may get an empty group.
    pub fn find(&self, keys: &[&[Word]], len: usize, groups: &mut Vec<u32>) {
        self.grouping.find(keys, len, groups);
    }

    /// A group's slots.
    #[inline]
    pub fn members(&self, group: u32) -> &[Slot] {
        let at = (self.lens.len() - 1).min(group as usize);
        &self.pool[self.stretches[at].start as usize..][..self.lens[at] as usize]
    }

    /// Each group's slots.
    pub fn groups(&self) -> impl Iterator<Item = &[Slot]> {
        (0..self.lens.len() as u32).map(|group| self.members(group))
    }

    /// How many slots each group has. Like the next, it has no branch, so that its cache misses overlap.
    pub fn sizes(&self, groups: &[u32], sizes: &mut Vec<Word>) {
        let Some(last) = self.lens.len().checked_sub(1) else { return };
        sizes.extend(groups.iter().map(|&group| Word::from(self.lens[last.min(group as usize)])));
    }

    /// The first slot of each group, or [`ABSENT`].
    pub fn firsts(&self, groups: &[u32], slots: &mut Vec<Slot>) {
        if self.pool.is_empty() {
            return slots.resize(groups.len(), ABSENT);
        }
        slots.extend(groups.iter().map(|&group| {
            let at = (self.lens.len() - 1).min(group as usize);
            let first = self.pool[(self.pool.len() - 1).min(self.stretches[at].start as usize)];
            select_unpredictable(self.lens[at] == 0, ABSENT, first)
        }));
    }

    /// Each key's slots in turn, each with the position of its key.
    pub fn matches(&self, keys: &[&[Word]], len: usize) -> impl Iterator<Item = (usize, Slot)> + '_ {
        let mut groups = vec![];
        self.find(keys, len, &mut groups);
        groups.into_iter().enumerate().flat_map(|(row, group)| self.members(group).iter().map(move |&slot| (row, slot)))
    }

    /// The group of each slot's row, which is made if it is new and the grouping has room for it.
    fn enrol(&mut self, rows: &Rows, slots: &[Slot]) -> Vec<u32> {
        let members = self.grouping.enrol(&rows.pick(self.columns.iter().copied()), slots);
        self.lens.resize(self.grouping.len() + 1, 0);
        self.stretches.resize(self.lens.len(), Stretch::default());
        members
    }

    pub(super) fn add(&mut self, rows: &Rows, slots: &[Slot]) {
        if slots.is_empty() {
            return;
        }
        let members = self.enrol(rows, slots);
        if members.contains(&ABSENT) {
            let all: Vec<Slot> = self.groups().flatten().chain(slots).copied().collect();
            *self = Index::rebuild(&self.columns, rows, &all, Some(&self.grouping));
            return;
        }
        self.places.iter_mut().for_each(|places| places.resize(rows.len(), 0));
        for (group, &slot) in members.into_iter().zip(slots) {
            let (stretch, len) = (&mut self.stretches[group as usize], &mut self.lens[group as usize]);
            if *len == stretch.room {
                let start = self.pool.len();
                self.pool.extend_from_within(stretch.start as usize..(stretch.start + *len) as usize);
                *stretch = Stretch { start: start as u32, room: (2 * *len).max(1) };
                self.pool.resize(start + stretch.room as usize, 0);
            }
            self.pool[(stretch.start + *len) as usize] = slot;
            self.places.iter_mut().for_each(|places| places[slot as usize] = *len);
            *len += 1;
        }
    }

    pub(super) fn remove(&mut self, rows: &Rows, slots: &[Slot]) {
        let members = self.enrol(rows, slots);
        if self.places.is_none() && members.iter().any(|&group| self.lens[group as usize] > SMALL_GROUP) {
            let mut places = vec![0; rows.len()];
            for group in self.groups() {
                group.iter().zip(0..).for_each(|(&slot, place)| places[slot as usize] = place);
            }
            self.places = Some(places);
        }
        let mut slots = slots;
        for same in members.chunk_by(|a, b| a == b) {
            let (group, leaving) = (same[0] as usize, slots.split_off(..same.len()).expect("each slot has a group"));
            if self.places.is_some() && leaving.len() > 1 && BULK * leaving.len() >= self.lens[group] as usize {
                self.close_up(group, leaving);
            } else {
                leaving.iter().for_each(|&slot| self.swap_out(group, slot));
            }
        }
    }

    fn close_up(&mut self, group: usize, leaving: &[Slot]) {
        let places = self.places.as_mut().expect("the places are known");
        let (held, mut len) = (&mut self.pool[self.stretches[group].start as usize..][..self.lens[group] as usize], 0);
        leaving.iter().for_each(|&slot| held[places[slot as usize] as usize] = ABSENT);
        for at in 0..held.len() {
            let slot = held[at];
            if slot != ABSENT {
                (held[len], places[slot as usize]) = (slot, len as u32);
                len += 1;
            }
        }
        self.lens[group] = len as u32;
    }

    #[inline]
    fn swap_out(&mut self, group: usize, slot: Slot) {
        self.lens[group] -= 1;
        let len = self.lens[group] as usize;
        if len == 0 {
            return;
        }
        let held = &mut self.pool[self.stretches[group].start as usize..][..=len];
        let search = || held.iter().position(|&it| it == slot).expect("the index has the row");
        let place = self.places.as_ref().map_or_else(search, |places| places[slot as usize] as usize);
        held[place] = held[len];
        self.places.iter_mut().for_each(|places| places[held[len] as usize] = place as u32);
    }

    /// Whether most of it is left over from rows that have gone.
    pub(super) fn is_wasteful(&self, rows: usize) -> bool {
        self.lens.len() > 8 * rows + 256 || self.pool.len() > 8 * rows + 256
    }
}
