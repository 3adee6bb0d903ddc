//! The map from two small ints to slots, stored by the first: the lookups for one first key stay within one small map.

use std::hint::{black_box, select_unpredictable};
use std::ops::Range;

use multiversion::multiversion;
use whilom_query::value::Word;

use super::small_map::{SLACK, SmallMap};
use super::{ABSENT, Slot, each_run};

/// How long an array of second keys may be beyond what its keys justify.
const INNER_SLACK: usize = 16;
/// Bits may stand for this many keys, and this many more for each that is there.
const FREE_BITS: usize = 256;
const BITS_PER_KEY: usize = 64;
/// Adding a key to bits moves the counts and slots after it, so there are no more than this many of each.
const MOST_BITS: usize = 1 << 14;
const MOST_RANKED: usize = 2048;

#[derive(Debug, Default)]
pub(super) struct Pairs {
    firsts: SmallMap,
    seconds: Vec<Seconds>,
}

#[derive(Debug)]
enum Seconds {
    Ranked(Ranked),
    Mapped(SmallMap),
}

/// A bit for each possible key, and the slots in the order of their keys. It is a fraction of the size of an array or a
/// hash table, so far more of a large affinity stays in the cache.
#[derive(Debug)]
struct Ranked {
    /// For each 32 keys, their bits and above them how many keys come before. The last has no bit set.
    cells: Vec<u64>,
    /// [`ABSENT`], and then the slots.
    slots: Vec<Slot>,
}

impl Ranked {
    fn new() -> Ranked {
        Ranked { cells: vec![0], slots: vec![ABSENT] }
    }

    #[inline(always)]
    fn cell(&self, key: Word) -> u64 {
        self.cells[(key as usize / 32).min(self.cells.len() - 1)]
    }

    /// Whether it has a key, and where in `slots` that is or belongs.
    #[inline(always)]
    fn place(&self, key: Word) -> (bool, usize) {
        let (cell, bit) = (self.cell(key), 1u32 << (key & 31));
        (cell as u32 & bit != 0, 1 + (cell >> 32) as usize + (cell as u32 & (bit - 1)).count_ones() as usize)
    }

    #[inline(always)]
    fn get(&self, key: Word) -> Slot {
        let (is_there, at) = self.place(key);
        self.slots[select_unpredictable(is_there, at, 0)]
    }

    fn suits(top: Word, count: usize) -> bool {
        (top as usize) < MOST_BITS.min(FREE_BITS + BITS_PER_KEY * count) && count < MOST_RANKED
    }

    /// Adds a key that it does not have.
    fn insert(&mut self, key: Word, slot: Slot) {
        let cell = key as usize / 32;
        if cell + 2 > self.cells.len() {
            self.cells.resize(cell + 2, (self.slots.len() as u64 - 1) << 32);
        }
        if self.slots.len() == self.slots.capacity() {
            self.slots.reserve_exact(self.slots.len() / 4 + 4);
        }
        self.slots.insert(self.place(key).1, slot);
        self.cells[cell] |= 1 << (key & 31);
        self.cells[cell + 1..].iter_mut().for_each(|later| *later += 1 << 32);
    }

    fn pairs(&self) -> impl Iterator<Item = (u32, Slot)> {
        let keys = (0..32 * self.cells.len() as u32).filter(|&key| self.place(key.into()).0);
        keys.zip(self.slots[1..].iter().copied())
    }
}

impl Seconds {
    #[inline(always)]
    fn get(&self, key: Word) -> Slot {
        match self {
            Seconds::Ranked(ranked) => ranked.get(key),
            Seconds::Mapped(map) => map.get(key),
        }
    }

    /// Adds a key that it does not have, and takes the form that then suits it.
    fn insert(&mut self, key: Word, slot: Slot) {
        match self {
            Seconds::Ranked(ranked) if Ranked::suits(key, ranked.slots.len()) => ranked.insert(key, slot),
            Seconds::Ranked(ranked) => {
                let mut map = SmallMap::default();
                for (key, slot) in ranked.pairs().chain([(key as u32, slot)]) {
                    map.get_or_insert(key, slot, INNER_SLACK);
                }
                *self = Seconds::Mapped(map);
            }
            Seconds::Mapped(map) => {
                map.get_or_insert(key as u32, slot, INNER_SLACK);
                // Looking only when it has doubled keeps the cost of this constant.
                if map.len().is_power_of_two() && map.pairs().all(|(key, _)| Ranked::suits(key.into(), map.len())) {
                    let mut ranked = Ranked::new();
                    map.pairs().for_each(|(key, slot)| ranked.insert(key.into(), slot));
                    *self = Seconds::Ranked(ranked);
                }
            }
        }
    }
}

impl Pairs {
    /// Gives each pair its slot, and a new one the next from `next` on. It returns the next that is left.
    pub fn enter(&mut self, firsts: &[Word], seconds: &[Word], mut next: Slot, slots: &mut [Slot]) -> Slot {
        let groups = self.firsts.insert_all(firsts, self.seconds.len() as Slot, SLACK, slots);
        self.seconds.resize_with(groups as usize, || Seconds::Ranked(Ranked::new()));
        for (slot, &key) in slots.iter_mut().zip(seconds) {
            let map = &mut self.seconds[*slot as usize];
            *slot = map.get(key);
            if *slot == ABSENT {
                map.insert(key, next);
                (*slot, next) = (next, next + 1);
            }
        }
        next
    }

    /// A lookup reads its map's bits and then a slot, and either may miss the cache. So each is done for all the rows
    /// before the next, which lets the misses overlap.
    pub fn find(&self, firsts: &[Word], seconds: &[Word], slots: &mut [Slot]) {
        let mut runs = Vec::new();
        each_run(firsts, false, |key, rows| match self.seconds.get(self.firsts.get(key) as usize) {
            Some(Seconds::Ranked(ranked)) => runs.push((ranked, rows)),
            Some(Seconds::Mapped(map)) => map.get_all(&seconds[rows.clone()], &mut slots[rows]),
            None => slots[rows].fill(ABSENT),
        });
        let warm = |(ranked, rows): &(&Ranked, Range<usize>)| match &seconds[rows.clone()] {
            keys if keys.len() < ranked.cells.len() / 8 => keys.iter().fold(0, |any, &key| any | ranked.cell(key)),
            _ => ranked.cells.iter().step_by(8).fold(0, |any, cell| any | cell),
        };
        black_box(runs.iter().map(warm).fold(0, |any, cell| any | cell));
        find_places(&runs, seconds, slots);
        for (ranked, rows) in runs {
            slots[rows].iter_mut().for_each(|slot| *slot = ranked.slots[*slot as usize]);
        }
    }
}

/// Writes where each key's slot is in its map.
#[multiversion(targets("x86_64+popcnt+bmi1+bmi2"))]
fn find_places(runs: &[(&Ranked, Range<usize>)], keys: &[Word], places: &mut [u32]) {
    for (ranked, rows) in runs {
        for (place, &key) in places[rows.clone()].iter_mut().zip(&keys[rows.clone()]) {
            let (is_there, at) = ranked.place(key);
            *place = select_unpredictable(is_there, at as u32, 0);
        }
    }
}
