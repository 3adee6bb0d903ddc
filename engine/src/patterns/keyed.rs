//! Rows that are found by their leading words, one at a time.
//!
//! A tick often has a single event, so these rows lie side by side, and adding or removing one allocates nothing.

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use whilom_query::value::Word;

use crate::table::Slot;

/// A set of rows that are distinct in their keys. A removed row's slot is used again.
#[derive(Debug)]
pub(super) struct Keyed {
    key_width: usize,
    width: usize,
    words: Vec<Word>,
    held: Vec<bool>,
    free: Vec<Slot>,
    by_key: HashTable<Slot>,
}

#[inline]
fn hash(key: &[Word]) -> u64 {
    hash_of(key.iter().copied())
}

#[inline]
pub(super) fn hash_of(key: impl Iterator<Item = Word>) -> u64 {
    key.fold(0x243f_6a88_85a3_08d3, |hash, word| {
        let product = u128::from(hash ^ word as u64) * 0x9e37_79b9_7f4a_7c15;
        product as u64 ^ (product >> 64) as u64
    })
}

/// Keys are a few words, for which a call to `memcmp` costs more than the loop.
#[inline]
fn same(a: &[Word], b: &[Word]) -> bool {
    a.iter().zip(b).all(|(a, b)| a == b)
}

impl Keyed {
    pub fn new(key_width: usize, width: usize) -> Keyed {
        Keyed { key_width, width, words: vec![], held: vec![], free: vec![], by_key: HashTable::new() }
    }

    pub fn key_width(&self) -> usize {
        self.key_width
    }

    pub fn len(&self) -> usize {
        self.by_key.len()
    }

    pub fn is_empty(&self) -> bool {
        self.by_key.is_empty()
    }

    #[inline]
    pub fn holds(&self, slot: Slot) -> bool {
        self.held.get(slot as usize) == Some(&true)
    }

    /// The slots that have a row.
    pub fn slots(&self) -> impl Iterator<Item = Slot> + '_ {
        (0..self.held.len() as Slot).filter(|&slot| self.held[slot as usize])
    }

    pub fn rows(&self) -> impl Iterator<Item = &[Word]> {
        self.slots().map(|slot| self.row(slot))
    }

    #[inline]
    pub fn row(&self, slot: Slot) -> &[Word] {
        &self.words[slot as usize * self.width..][..self.width]
    }

    /// The words of a row that follow its key.
    #[inline]
    pub fn rest_mut(&mut self, slot: Slot) -> &mut [Word] {
        &mut self.words[slot as usize * self.width..][self.key_width..self.width]
    }

    #[inline]
    pub fn find(&self, key: &[Word]) -> Option<Slot> {
        self.by_key.find(hash(key), |&slot| same(self.row(slot), key)).copied()
    }

    /// The slot of the row's key, and whether the row was added because the key is new.
    #[inline]
    pub fn insert(&mut self, row: &[Word]) -> (Slot, bool) {
        let (key, words) = (&row[..self.key_width], &self.words);
        let key_at = |slot: Slot| &words[slot as usize * self.width..][..key.len()];
        let vacancy = match self.by_key.entry(hash(key), |&slot| same(key_at(slot), key), |&slot| hash(key_at(slot))) {
            Entry::Occupied(known) => return (*known.get(), false),
            Entry::Vacant(vacancy) => vacancy,
        };
        let slot = self.free.pop().unwrap_or(self.held.len() as Slot);
        vacancy.insert(slot);
        if let Some(held) = self.held.get_mut(slot as usize) {
            *held = true;
            self.words[slot as usize * self.width..][..self.width].copy_from_slice(row);
        } else {
            self.held.push(true);
            self.words.extend_from_slice(row);
        }
        (slot, true)
    }

    /// Removes a row that it holds. Its words can be read until the next insertion.
    #[inline]
    pub fn remove(&mut self, slot: Slot) {
        let found = self.by_key.find_entry(hash(&self.row(slot)[..self.key_width]), |&other| other == slot);
        found.expect("the row is held").remove();
        self.held[slot as usize] = false;
        self.free.push(slot);
    }

    pub fn clear(&mut self) {
        // Clearing costs the capacity, which one busy tick must not leave to all the quiet ones after it.
        if self.by_key.capacity() > 16 * self.held.len() + 256 {
            *self = Keyed::new(self.key_width, self.width);
        }
        self.by_key.clear();
        self.words.clear();
        self.held.clear();
        self.free.clear();
    }
}
