//! Rows that are distinct in their leading columns, and can be found by them a batch at a time.

use whilom_query::value::Word;

use super::small_map::{SmallMap, is_small};
use super::{Rows, Slot};

/// The slot of a row that is not there.
pub(crate) const ABSENT: Slot = Slot::MAX;

const VACANT: u64 = u64::MAX;
/// How long a map of first keys may be beyond what its keys justify, and one of second keys.
const SLACK: usize = 4096;
const INNER_SLACK: usize = 16;
/// Rows are hashed this many at a time, so that the cache misses of their probes overlap.
const STRIDE: usize = 256;

/// Rows in the order of their first insertion. None is ever removed.
#[derive(Debug, Default)]
pub(crate) struct RowSet {
    rows: Rows,
    key_width: usize,
    keys: Keys,
}

#[derive(Debug, Default)]
enum Keys {
    /// Rows are not told apart.
    #[default]
    Off,
    Small(SmallMap),
    /// Two columns, stored by the first: the lookups for one first key stay within one small map.
    ByFirst(SmallMap, Vec<SmallMap>),
    /// Each cell has 32 bits of the key's hash and then a slot. The length is 0 or a power of two.
    Hashed(Vec<u64>),
}

impl RowSet {
    pub fn new(key_width: usize, width: usize) -> RowSet {
        let keys = if key_width == 1 { Keys::Small(SmallMap::default()) } else { Keys::Hashed(vec![]) };
        RowSet { rows: Rows::new(width), key_width, keys }
    }

    /// For keys whose first column has many rows each, as an affinity's do.
    pub fn by_first_key(key_width: usize, width: usize) -> RowSet {
        let set = RowSet::new(key_width, width);
        if key_width == 2 { RowSet { keys: Keys::ByFirst(SmallMap::default(), vec![]), ..set } } else { set }
    }

    pub(super) fn plain(rows: Rows) -> RowSet {
        RowSet { rows, key_width: 0, keys: Keys::Off }
    }

    pub fn rows(&self) -> &Rows {
        &self.rows
    }

    pub fn into_rows(self) -> Rows {
        self.rows
    }

    /// The key columns must not be changed.
    pub fn rows_mut(&mut self) -> &mut Rows {
        &mut self.rows
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn key_width(&self) -> Option<usize> {
        (!matches!(self.keys, Keys::Off)).then_some(self.key_width)
    }

    /// The slot of each key, or [`ABSENT`].
    pub fn find(&self, keys: &[&[Word]], len: usize, slots: &mut Vec<Slot>) {
        slots.clear();
        match &self.keys {
            Keys::Small(map) => slots.extend(keys[0][..len].iter().map(|&key| map.get(key))),
            Keys::ByFirst(first, rest) => slots.extend(
                (keys[0][..len].iter().zip(keys[1]))
                    .map(|(&a, &b)| rest.get(first.get(a) as usize).map_or(ABSENT, |map| map.get(b))),
            ),
            Keys::Hashed(cells) if !cells.is_empty() => {
                let stored = self.rows.columns(..self.key_width);
                each_tag(&keys[..self.key_width], len, |row, tag| {
                    let same = |slot: usize| stored.iter().zip(keys).all(|(stored, key)| stored[slot] == key[row]);
                    slots.push(cells[cell_of(cells, tag, same)] as Slot);
                });
            }
            Keys::Hashed(_) | Keys::Off => slots.resize(len, ABSENT),
        }
    }

    /// Adds the rows whose key is new, and gives the slot of every row's key.
    pub fn insert(&mut self, columns: &[&[Word]], len: usize, slots: &mut Vec<Slot>) {
        slots.clear();
        let keys = &columns[..self.key_width];
        let top = |key: &[Word]| key[..len].iter().fold(0, |top, &word| top.max(word as u64)) as Word;
        if matches!(self.keys, Keys::Small(_) | Keys::ByFirst(..)) && !keys.iter().all(|key| is_small(top(key))) {
            self.fall_back_to_hashing();
        }
        let before = self.rows.len();
        // The rows of this batch that are new, in the order of their slots.
        let mut new: Vec<u32> = Vec::with_capacity(len);
        let mut place = |row: usize, slot: Slot, new: &mut Vec<u32>| {
            if slot as usize == before + new.len() {
                new.push(row as u32);
            }
            slots.push(slot);
        };
        match &mut self.keys {
            Keys::Off => {
                slots.extend(before as Slot..(before + len) as Slot);
                return self.rows.extend(columns, 0..len);
            }
            Keys::Small(map) => {
                map.reserve(top(keys[0]) as u32, len, SLACK);
                for (row, &key) in keys[0][..len].iter().enumerate() {
                    place(row, map.get_or_insert(key as u32, (before + new.len()) as Slot, SLACK), &mut new);
                }
            }
            Keys::ByFirst(first, rest) => {
                for (row, (&a, &b)) in keys[0][..len].iter().zip(keys[1]).enumerate() {
                    let group = first.get_or_insert(a as u32, rest.len() as Slot, SLACK) as usize;
                    if group == rest.len() {
                        rest.push(SmallMap::default());
                    }
                    place(
                        row,
                        rest[group].get_or_insert(b as u32, (before + new.len()) as Slot, INNER_SLACK),
                        &mut new,
                    );
                }
            }
            Keys::Hashed(cells) => {
                reserve(cells, before + len);
                let stored = self.rows.columns(..self.key_width);
                each_tag(keys, len, |row, tag| {
                    let cell = cell_of(cells, tag, |slot| match slot.checked_sub(before) {
                        None => stored.iter().zip(keys).all(|(stored, key)| stored[slot] == key[row]),
                        Some(nth) => keys.iter().all(|key| key[new[nth] as usize] == key[row]),
                    });
                    if cells[cell] == VACANT {
                        cells[cell] = u64::from(tag) << 32 | (before + new.len()) as u64;
                    }
                    place(row, cells[cell] as Slot, &mut new);
                });
            }
        }
        if new.len() == len { self.rows.extend(columns, 0..len) } else { self.rows.extend_at(columns, &new) }
    }

    /// Adds the rows whose key is new, and gives the slot of every row's key.
    pub fn add(&mut self, rows: &Rows) -> Vec<Slot> {
        let mut slots = Vec::with_capacity(rows.len());
        self.insert(&rows.columns(..), rows.len(), &mut slots);
        slots
    }

    fn fall_back_to_hashing(&mut self) {
        let width = self.rows.width();
        let rows = std::mem::replace(&mut self.rows, Rows::new(width));
        self.keys = Keys::Hashed(vec![]);
        self.add(&rows);
    }

    pub fn clear(&mut self) {
        match &mut self.keys {
            Keys::Off => {}
            Keys::Small(map) => map.clear(),
            Keys::ByFirst(first, rest) => (*first, *rest) = Default::default(),
            Keys::Hashed(cells) if cells.len() > 16 * self.rows.len() + 64 => *cells = vec![],
            Keys::Hashed(cells) => cells.fill(VACANT),
        }
        self.rows.clear();
    }
}

/// Visits each row with 32 bits of its key's hash.
#[inline(always)]
fn each_tag(keys: &[&[Word]], len: usize, mut visit: impl FnMut(usize, u32)) {
    for start in (0..len).step_by(STRIDE) {
        let count = STRIDE.min(len - start);
        let mut hashes = [0u64; STRIDE];
        for key in keys {
            for (hash, &word) in hashes.iter_mut().zip(&key[start..start + count]) {
                let product = (*hash ^ word as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
                *hash = (product ^ product >> 32).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            }
        }
        hashes[..count].iter().enumerate().for_each(|(nth, hash)| visit(start + nth, (hash >> 32) as u32));
    }
}

/// The cell whose slot is the `same`, or the vacant one where the key belongs. A vacant cell reads as [`ABSENT`].
#[inline(always)]
fn cell_of(cells: &[u64], tag: u32, same: impl Fn(usize) -> bool) -> usize {
    let mut at = tag as usize & (cells.len() - 1);
    while cells[at] != VACANT && !((cells[at] >> 32) as u32 == tag && same(cells[at] as Slot as usize)) {
        at = (at + 1) & (cells.len() - 1);
    }
    at
}

fn reserve(cells: &mut Vec<u64>, rows: usize) {
    if 2 * rows >= cells.len() {
        let old = std::mem::replace(cells, vec![VACANT; (2 * rows + 1).next_power_of_two()]);
        for cell in old.into_iter().filter(|&cell| cell != VACANT) {
            let at = cell_of(cells, (cell >> 32) as u32, |_| false);
            cells[at] = cell;
        }
    }
}
