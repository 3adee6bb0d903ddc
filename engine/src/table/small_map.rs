//! A map from small ints, such as ids, variants and interned texts, to slots.

use whilom_query::value::Word;

use super::{ABSENT, Slot};

/// How long an array may usually be beyond what its keys justify.
pub(super) const SLACK: usize = 2048;
const VACANT: u64 = u64::MAX;

/// An array where the keys are dense enough, so that a lookup is one load and no branch. Otherwise a hash table whose
/// cells hold the key and the slot together.
#[derive(Clone, Debug, Default)]
pub(super) struct SmallMap {
    dense: Vec<Slot>,
    /// Empty while the map is dense. Its length is a power of two.
    sparse: Box<[u64]>,
    count: u32,
}

/// Whether a word can be a key.
pub(super) fn is_small(word: Word) -> bool {
    (word as u64) < u64::from(u32::MAX)
}

#[inline(always)]
fn home(key: u32, cells: usize) -> usize {
    (u64::from(key).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize & (cells - 1)
}

impl SmallMap {
    #[inline(always)]
    pub fn get(&self, key: Word) -> Slot {
        if self.sparse.is_empty() {
            return self.dense.get(key as usize).copied().unwrap_or(ABSENT);
        }
        if !is_small(key) {
            return ABSENT;
        }
        // A key is nearly always settled within four cells, and reading all four leaves no branch to mispredict.
        let (first, mask) = (home(key as u32, self.sparse.len()), self.sparse.len() - 1);
        let near = [0, 1, 2, 3].map(|step| self.sparse[(first + step) & mask]);
        let slot = near.iter().fold(u64::from(ABSENT), |slot, &cell| slot.min(cell ^ (key as u64) << 32)) as Slot;
        let has_gap = near.iter().fold(0, |top, &cell| top.max(cell)) == VACANT;
        // A vacant cell reads as `ABSENT`.
        if (slot != ABSENT) | has_gap { slot } else { self.sparse[self.cell_of(key as u32)] as Slot }
    }

    /// The slot of each key. The loop over an array is so short that dozens of its cache misses overlap.
    #[inline]
    pub fn get_all(&self, keys: &[Word], slots: &mut [Slot]) {
        match self.dense.len().checked_sub(1) {
            // The last entry is always absent.
            Some(last) => {
                slots.iter_mut().zip(keys).for_each(|(slot, &key)| *slot = self.dense[last.min(key as usize)])
            }
            None => slots.iter_mut().zip(keys).for_each(|(slot, &key)| *slot = self.get(key)),
        }
    }

    /// Gives each key its slot, and a new one the next from `next` on. It returns the next that is left.
    pub fn insert_all(&mut self, keys: &[Word], mut next: Slot, slack: usize, slots: &mut [Slot]) -> Slot {
        let mut done = 0;
        while done < keys.len() {
            let (before, room) = (next, self.dense.len().saturating_sub(1));
            for (slot, &key) in
                slots[done..].iter_mut().zip(&keys[done..]).take_while(|(_, key)| (**key as usize) < room)
            {
                let entry = &mut self.dense[key as usize];
                *entry = next.min(*entry);
                *slot = *entry;
                next += Slot::from(*entry == next);
                done += 1;
            }
            self.count += next - before;
            if let Some(&key) = keys.get(done) {
                slots[done] = self.get_or_insert(key as u32, next, slack);
                next += Slot::from(slots[done] == next);
                done += 1;
            }
        }
        next
    }

    /// The cell that has the key, or the vacant one where it belongs.
    #[inline(always)]
    fn cell_of(&self, key: u32) -> usize {
        let mut at = home(key, self.sparse.len());
        while (self.sparse[at] >> 32) as u32 != key && self.sparse[at] != VACANT {
            at = (at + 1) & (self.sparse.len() - 1);
        }
        at
    }

    /// The key's slot, which is `new` if it had none. The array may be `slack` longer than its keys alone would justify.
    #[inline]
    pub fn get_or_insert(&mut self, key: u32, new: Slot, slack: usize) -> Slot {
        let fits = match self.sparse.len() {
            0 => key as usize + 1 < self.dense.len(),
            cells => (self.count as usize) < cells / 2,
        };
        if !fits {
            self.grow(key, 1, slack);
        }
        if self.sparse.is_empty() {
            let slot = &mut self.dense[key as usize];
            self.count += u32::from(*slot == ABSENT);
            *slot = if *slot == ABSENT { new } else { *slot };
            return *slot;
        }
        let cell = self.cell_of(key);
        if self.sparse[cell] == VACANT {
            self.sparse[cell] = u64::from(key) << 32 | u64::from(new);
            self.count += 1;
        }
        self.sparse[cell] as Slot
    }

    /// Makes room for `more` keys, up to `top`, if that is likely to save growing step by step.
    pub fn reserve(&mut self, top: u32, more: usize, slack: usize) {
        if self.count == 0 && (top as usize + 1 >= self.dense.len() || !self.sparse.is_empty()) {
            self.grow(top, more.min(1 << 16).max(more.min(top as usize / 16)), slack);
        }
    }

    #[cold]
    fn grow(&mut self, top: u32, more: usize, slack: usize) {
        let count = self.count as usize + more;
        let is_dense_enough = |top: u32| (top as usize) < 16 * count + slack;
        let roomy = |top: u32| top as usize + top as usize / 8 + 2;
        if self.sparse.is_empty() && is_dense_enough(top) {
            self.dense.reserve_exact(roomy(top).saturating_sub(self.dense.len()));
            return self.dense.resize(roomy(top).max(self.dense.len()), ABSENT);
        }
        let pairs: Vec<(u32, Slot)> = self.pairs().collect();
        let top = pairs.iter().fold(top, |top, &(key, _)| top.max(key));
        *self = SmallMap::default();
        if is_dense_enough(top) {
            self.dense = vec![ABSENT; roomy(top)];
        } else {
            self.sparse = vec![VACANT; (2 * count).next_power_of_two().max(4)].into();
        }
        pairs.into_iter().for_each(|(key, slot)| _ = self.get_or_insert(key, slot, slack));
    }

    pub fn len(&self) -> usize {
        self.count as usize
    }

    /// Each key with its slot.
    pub fn pairs(&self) -> impl Iterator<Item = (u32, Slot)> {
        let sparse = self.sparse.iter().map(|&cell| ((cell >> 32) as u32, cell as Slot));
        (0..).zip(self.dense.iter().copied()).chain(sparse).filter(|&(_, slot)| slot != ABSENT)
    }

    pub fn clear(&mut self) {
        // Emptying a big map for the sake of a few keys would cost more than making a new one.
        if self.dense.len() + self.sparse.len() > 64 * self.count as usize + 4096 {
            *self = SmallMap::default();
        }
        self.dense.fill(ABSENT);
        self.sparse.fill(VACANT);
        self.count = 0;
    }
}
