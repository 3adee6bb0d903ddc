//! The slots of a table's rows, grouped by some of its columns.

use std::hint::select_unpredictable;

use whilom_query::value::Word;

use super::{ABSENT, RowSet, Rows, Slot};

/// Each group is a stretch of one pool, so a probe gives a slice. Until a row is removed, groups are in slot order.
#[derive(Debug)]
pub(crate) struct Index {
    columns: Vec<usize>,
    keys: RowSet,
    groups: Vec<Group>,
    pool: Vec<Slot>,
    /// By slot, the row's place in its group. It is made at the first removal.
    places: Option<Vec<u32>>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Group {
    start: u32,
    len: u32,
    room: u32,
}

impl Index {
    /// A counting sort of the slots by key.
    pub fn build(columns: &[usize], rows: &Rows, slots: &[Slot]) -> Index {
        let keys = RowSet::new(columns.len(), columns.len());
        let mut index =
            Index { columns: columns.to_vec(), keys, groups: vec![], pool: vec![0; slots.len()], places: None };
        let members = index.enrol(rows, slots);
        members.iter().for_each(|&group| index.groups[group as usize].room += 1);
        let mut start = 0;
        for group in &mut index.groups {
            group.start = start;
            start += group.room;
        }
        for (&group, &slot) in members.iter().zip(slots) {
            let group = &mut index.groups[group as usize];
            index.pool[(group.start + group.len) as usize] = slot;
            group.len += 1;
        }
        index
    }

    pub fn columns(&self) -> &[usize] {
        &self.columns
    }

    pub fn key_count(&self) -> usize {
        self.groups.len()
    }

    /// The group of each key, for [`members`](Self::members).
    pub fn find(&self, keys: &[&[Word]], len: usize, groups: &mut Vec<u32>) {
        self.keys.find(keys, len, groups);
    }

    /// A group's slots. A key that was not found has none.
    #[inline]
    pub fn members(&self, group: u32) -> &[Slot] {
        self.groups.get(group as usize).map_or(&[], |it| &self.pool[it.start as usize..(it.start + it.len) as usize])
    }

    /// How many slots each group has. Like the next, it has no branch, so that its cache misses overlap.
    pub fn sizes(&self, groups: &[u32], sizes: &mut Vec<Word>) {
        let Some(last) = self.groups.len().checked_sub(1) else { return sizes.resize(groups.len(), 0) };
        let size = |&group: &u32| select_unpredictable(group == ABSENT, 0, self.groups[last.min(group as usize)].len);
        sizes.extend(groups.iter().map(size).map(Word::from));
    }

    /// The first slot of each group, or [`ABSENT`].
    pub fn firsts(&self, groups: &[u32], slots: &mut Vec<Slot>) {
        if self.pool.is_empty() {
            return slots.resize(groups.len(), ABSENT);
        }
        slots.extend(groups.iter().map(|&group| {
            let Group { start, len, .. } = self.groups[(self.groups.len() - 1).min(group as usize)];
            select_unpredictable(
                (group == ABSENT) | (len == 0),
                ABSENT,
                self.pool[(self.pool.len() - 1).min(start as usize)],
            )
        }));
    }

    /// Each key's slots in turn, each with the position of its key.
    pub fn matches(&self, keys: &[&[Word]], len: usize) -> impl Iterator<Item = (usize, Slot)> + '_ {
        let mut groups = vec![];
        self.find(keys, len, &mut groups);
        groups.into_iter().enumerate().flat_map(|(row, group)| self.members(group).iter().map(move |&slot| (row, slot)))
    }

    /// The group of each slot's row, which is made if it is new.
    fn enrol(&mut self, rows: &Rows, slots: &[Slot]) -> Vec<u32> {
        let (columns, mut members) = (rows.pick(self.columns.iter().copied()), Vec::with_capacity(slots.len()));
        // In pieces, so that the set of keys is sized by those that are distinct.
        for piece in slots.chunks(1 << 16) {
            members.extend(self.keys.add(&Rows::gathered(&columns, piece)));
        }
        self.groups.resize(self.keys.len(), Group::default());
        members
    }

    pub(super) fn add(&mut self, rows: &Rows, slots: &[Slot]) {
        if slots.is_empty() {
            return;
        }
        self.places.iter_mut().for_each(|places| places.resize(rows.len(), 0));
        for (group, &slot) in self.enrol(rows, slots).into_iter().zip(slots) {
            let group = &mut self.groups[group as usize];
            if group.len == group.room {
                let start = self.pool.len();
                self.pool.extend_from_within(group.start as usize..(group.start + group.len) as usize);
                (group.start, group.room) = (start as u32, (2 * group.len).max(1));
                self.pool.resize(start + group.room as usize, 0);
            }
            self.pool[(group.start + group.len) as usize] = slot;
            self.places.iter_mut().for_each(|places| places[slot as usize] = group.len);
            group.len += 1;
        }
    }

    pub(super) fn remove(&mut self, rows: &Rows, slots: &[Slot]) {
        let members = self.enrol(rows, slots);
        let places = self.places.get_or_insert_with(|| {
            let mut places = vec![0; rows.len()];
            for group in &self.groups {
                (0..group.len).for_each(|place| places[self.pool[(group.start + place) as usize] as usize] = place);
            }
            places
        });
        for (group, &slot) in members.into_iter().zip(slots) {
            let group = &mut self.groups[group as usize];
            group.len -= 1;
            let (place, last) = (places[slot as usize], self.pool[(group.start + group.len) as usize]);
            self.pool[(group.start + place) as usize] = last;
            places[last as usize] = place;
        }
    }

    /// Whether most of it is left over from rows that have gone.
    pub(super) fn is_wasteful(&self, rows: usize) -> bool {
        self.groups.len() > 2 * rows + 64 || self.pool.len() > 8 * rows + 256
    }
}
