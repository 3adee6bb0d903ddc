//! Rows that are distinct in their leading columns, and can be found by them a batch at a time.
//!
//! The map from keys to slots takes the cheapest form that the keys allow, and is rebuilt if new ones outgrow it.

use std::sync::OnceLock;

use whilom_query::value::Word;

use super::distinct::{counts_up, is_plainly_distinct, offsets};
use super::hashed::{self, Hashed};
use super::packing::{Bounds, Packing, bounds_of};
use super::pairs::Pairs;
use super::small_map::{SLACK, SmallMap, is_small};
use super::{Rows, Slot};

/// The slot of a row that is not there.
pub(crate) const ABSENT: Slot = Slot::MAX;

/// Fewer rows than this are simply put in a map.
const FEW: usize = 16;
/// Keys are hashed or packed this many at a time, so that the cache misses of their probes overlap.
const STRIDE: usize = 128;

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
    /// One column that counts up from this word, as ids mostly do. A key's slot is a subtraction away.
    Counted(Word),
    /// The rows were seen to be distinct without a map, so it is made only if one is looked for.
    Deferred(OnceLock<Box<Keys>>),
    /// One column of small ints.
    Small(SmallMap),
    /// Two columns of them.
    ByFirst(Pairs),
    Packed(Packing, SmallMap),
    Hashed(Hashed),
}

/// Visits each stretch of rows with a buffer as long as it.
#[inline(always)]
fn in_strides(len: usize, mut visit: impl FnMut(usize, &mut [Word])) {
    if len == 0 {
        return;
    }
    let mut buffer = [0; STRIDE];
    (0..len).step_by(STRIDE).for_each(|first| visit(first, &mut buffer[..STRIDE.min(len - first)]));
}

impl RowSet {
    pub fn new(key_width: usize, width: usize) -> RowSet {
        RowSet { rows: Rows::new(width), key_width, keys: Keys::Hashed(Hashed::default()) }
    }

    /// For keys whose first column has many rows each, as an affinity's do.
    pub fn by_first_key(key_width: usize, width: usize) -> RowSet {
        let set = RowSet::new(key_width, width);
        if key_width == 2 { RowSet { keys: Keys::ByFirst(Pairs::default()), ..set } } else { set }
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

    fn map(&self) -> &Keys {
        match &self.keys {
            Keys::Deferred(map) => map.get_or_init(|| Box::new(self.map_of_rows())),
            map => map,
        }
    }

    /// The slot of a key of one word, or [`ABSENT`], without the cost of setting up a batch.
    #[inline]
    pub fn slot_of(&self, key: Word) -> Slot {
        match self.map() {
            _ if self.rows.is_empty() => ABSENT,
            Keys::Small(map) => map.get(key),
            Keys::Hashed(map) => map.get_word(self.rows.column(0), key),
            _ => {
                let mut slot = [ABSENT];
                self.fill(&[&[key]], &mut slot);
                slot[0]
            }
        }
    }

    /// The slot of each key, or [`ABSENT`].
    pub fn find(&self, keys: &[&[Word]], len: usize, slots: &mut Vec<Slot>) {
        slots.resize(len, ABSENT);
        self.fill(&keys[..self.key_width], slots);
    }

    fn fill(&self, keys: &[&[Word]], slots: &mut [Slot]) {
        let len = slots.len();
        match self.map() {
            _ if self.rows.is_empty() => slots.fill(ABSENT),
            Keys::Off | Keys::Deferred(_) => slots.fill(ABSENT),
            Keys::Counted(first) => offsets(&keys[0][..len], *first, self.rows.len(), slots),
            Keys::Small(map) => map.get_all(&keys[0][..len], slots),
            Keys::ByFirst(pairs) => pairs.find(&keys[0][..len], &keys[1][..len], slots),
            Keys::Packed(packing, map) => in_strides(len, |first, cells| {
                packing.pack(keys, first, cells);
                map.get_all(cells, &mut slots[first..]);
            }),
            Keys::Hashed(map) => {
                let stored = self.rows.columns(..self.key_width);
                let found = map.find_runs(&stored, keys, slots);
                in_strides(len - found, |first, tags| {
                    hashed::tag(keys, found + first, tags);
                    for (row, &tag) in (found + first..).zip(&*tags) {
                        slots[row] =
                            map.get(tag as u32, |slot| stored.iter().zip(keys).all(|(it, key)| it[slot] == key[row]));
                    }
                });
            }
        }
    }

    /// Adds the rows whose key is new, without copying them if it can.
    pub fn absorb(&mut self, rows: Rows) {
        if let Err(rows) = self.adopt(rows) {
            self.add(&rows);
        }
    }

    /// Takes rows as its own if it has none and needs no map to tell that they are distinct. Or else it gives them back.
    pub(super) fn adopt(&mut self, rows: Rows) -> Result<(), Rows> {
        let fits = |set: &mut RowSet| set.rows.width() == rows.width() && set.spare_map(&rows.columns(..), rows.len());
        if !(self.rows.is_empty() && (matches!(self.keys, Keys::Off) || fits(self))) {
            return Err(rows);
        }
        self.rows = rows;
        Ok(())
    }

    /// Whether these rows are new and distinct in a way that needs no map. If so, the keys take the form for that.
    fn spare_map(&mut self, columns: &[&[Word]], len: usize) -> bool {
        let Some(leading) = columns[..self.key_width].first().map(|it| &it[..len]) else { return false };
        self.keys = match self.keys {
            Keys::ByFirst(..) => return false,
            Keys::Counted(first) if !self.rows.is_empty() => {
                return counts_up(leading, first + self.rows.len() as Word);
            }
            _ if !self.rows.is_empty() || len < FEW => return false,
            _ if self.key_width == 1 && counts_up(leading, leading[0]) => Keys::Counted(leading[0]),
            _ if is_plainly_distinct(leading) => Keys::Deferred(OnceLock::new()),
            _ => return false,
        };
        true
    }

    /// A map of its rows, in the form that suits them.
    fn map_of_rows(&self) -> Keys {
        let (keys, mut set) = (self.rows.columns(..self.key_width), RowSet::new(self.key_width, self.key_width));
        if !self.rows.is_empty() {
            set.make_room(&keys, self.len());
            set.keys.enter(&keys, &set.rows, 0, &mut vec![0; self.len()]);
        }
        set.keys
    }

    /// Adds the rows whose key is new, and gives the slot of every row's key.
    pub fn insert(&mut self, columns: &[&[Word]], len: usize, slots: &mut Vec<Slot>) {
        let before = self.rows.len();
        slots.clear();
        if len == 0 || matches!(self.keys, Keys::Off) || self.spare_map(columns, len) {
            slots.extend(before as Slot..(before + len) as Slot);
            return self.rows.extend(columns, 0..len);
        }
        match &mut self.keys {
            Keys::Deferred(map) => self.keys = map.take().map_or_else(|| self.map_of_rows(), |map| *map),
            Keys::Counted(_) => self.keys = self.map_of_rows(),
            _ => {}
        }
        let keys = &columns[..self.key_width];
        self.make_room(keys, len);
        slots.resize(len, 0);
        let added = self.keys.enter(keys, &self.rows, before, slots) as usize - before;
        if added == len {
            return self.rows.extend(columns, 0..len);
        }
        // New slots come in order, so a row is the first with its key if it has the next.
        let (mut firsts, mut count) = (vec![0; added + 1], 0);
        for (row, &slot) in (0..).zip(&*slots) {
            firsts[count] = row;
            count += usize::from(slot as usize == before + count);
        }
        self.rows.extend_at(columns, &firsts[..added]);
    }

    /// Adds the rows whose key is new, and gives the slot of every row's key.
    pub fn add(&mut self, rows: &Rows) -> Vec<Slot> {
        let mut slots = vec![];
        self.insert(&rows.columns(..), rows.len(), &mut slots);
        slots
    }

    /// Gives the map a form that holds these keys too.
    fn make_room(&mut self, keys: &[&[Word]], len: usize) {
        let is_empty = self.rows.is_empty();
        if !is_empty && matches!(self.keys, Keys::Hashed(_)) {
            return;
        }
        let bounds: Bounds = keys.iter().map(|key| bounds_of(&key[..len])).collect();
        let are_small = bounds.iter().all(|&(low, high)| is_small(low) && is_small(high));
        let are_dense = are_small && matches!(bounds[..], [(_, high)] if (high as usize) < 16 * len + SLACK);
        let packing = match &self.keys {
            Keys::ByFirst(..) if are_small => None,
            Keys::Small(_) if are_dense || are_small && !is_empty => None,
            _ if is_empty && are_dense => {
                self.keys = Keys::Small(SmallMap::default());
                None
            }
            Keys::Packed(it, _) if it.covers(&bounds) && !(is_empty && it.is_loose_around(&bounds)) => None,
            _ if is_empty => Some(Packing::of(bounds.clone())),
            Keys::Packed(it, _) => Some(it.grown(&bounds)),
            _ => Some(
                Packing::of(self.rows.columns(..keys.len()).into_iter().map(bounds_of).collect())
                    .and_then(|it| it.grown(&bounds)),
            ),
        };
        if let Some(packing) = packing {
            self.keys = packing.map_or(Keys::Hashed(Hashed::default()), |it| Keys::Packed(it, SmallMap::default()));
            self.keys.enter(&self.rows.columns(..keys.len()), &self.rows, 0, &mut vec![0; self.rows.len()]);
        }
        if let Keys::Small(map) = &mut self.keys {
            map.reserve(bounds[0].1 as u32, len, SLACK);
        }
    }

    pub fn clear(&mut self) {
        match &mut self.keys {
            Keys::Off => {}
            Keys::Small(map) | Keys::Packed(_, map) => map.clear(),
            Keys::ByFirst(pairs) => *pairs = Pairs::default(),
            Keys::Hashed(_) | Keys::Counted(_) | Keys::Deferred(_) => self.keys = Keys::Hashed(Hashed::default()),
        }
        self.rows.clear();
    }
}

impl Keys {
    /// Gives each key its slot, and a new one the next from `before` on. It returns the next that is left.
    fn enter(&mut self, keys: &[&[Word]], stored: &Rows, before: usize, slots: &mut [Slot]) -> Slot {
        let (len, mut next) = (slots.len(), before as Slot);
        match self {
            Keys::Off | Keys::Counted(_) | Keys::Deferred(_) => unreachable!("these have no map"),
            Keys::Small(map) => next = map.insert_all(&keys[0][..len], next, SLACK, slots),
            Keys::ByFirst(pairs) => next = pairs.enter(&keys[0][..len], keys[1], next, slots),
            Keys::Packed(packing, map) => {
                map.reserve(packing.last_cell(), len, SLACK);
                in_strides(len, |first, cells| {
                    packing.pack(keys, first, cells);
                    next = map.insert_all(cells, next, SLACK, &mut slots[first..]);
                });
            }
            Keys::Hashed(map) => {
                map.reserve(before + len);
                let (stored, mut firsts) = (stored.columns(..keys.len()), Vec::with_capacity(len));
                in_strides(len, |first, tags| {
                    hashed::tag(keys, first, tags);
                    for (row, &tag) in (first..).zip(&*tags) {
                        slots[row] = map.get_or_insert(tag as u32, next, |slot| match slot.checked_sub(before) {
                            None => stored.iter().zip(keys).all(|(stored, key)| stored[slot] == key[row]),
                            Some(nth) => keys.iter().all(|key| key[firsts[nth] as usize] == key[row]),
                        });
                        if slots[row] == next {
                            firsts.push(row as u32);
                            next += 1;
                        }
                    }
                });
            }
        }
        next
    }
}
