//! The map from keys of any words to slots. It holds no keys: it compares with the rows themselves.

use whilom_query::value::Word;

use super::{ABSENT, Slot};

const VACANT: u64 = u64::MAX;
/// Runs are looked for with this many probes, and one more for each so many keys that they have found.
const FREE_PROBES: usize = 3;
const WORTHWHILE_RUN: usize = 8;

/// Each cell has 32 bits of a key's hash, and then its slot. The length is 0 or a power of two.
#[derive(Debug, Default)]
pub(super) struct Hashed(Vec<u64>);

#[inline(always)]
fn stir(hash: Word, word: Word) -> Word {
    let product = ((hash ^ word) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (product ^ product >> 32).wrapping_mul(0xbf58_476d_1ce4_e5b9) as Word
}

/// Replaces each of `tags` with 32 bits of the hash of a row, from `first` on.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
pub(super) fn tag(keys: &[&[Word]], first: usize, tags: &mut [Word]) {
    tags.fill(0);
    for key in keys {
        tags.iter_mut().zip(&key[first..]).for_each(|(hash, &word)| *hash = stir(*hash, word));
    }
    tags.iter_mut().for_each(|hash| *hash = (*hash as u64 >> 32) as Word);
}

/// How many leading words two columns have in common. Whole pieces are compared without a branch for each word.
#[inline]
fn agreed(a: &[Word], b: &[Word]) -> usize {
    const PIECE: usize = 16;
    let is_same = |(a, b): &(&[Word; PIECE], &[Word; PIECE])| a.iter().zip(*b).fold(0, |odd, (a, b)| odd | a ^ b) == 0;
    let whole = PIECE * a.as_chunks().0.iter().zip(b.as_chunks().0).take_while(is_same).count();
    whole + a[whole..].iter().zip(&b[whole..]).take_while(|(a, b)| a == b).count()
}

impl Hashed {
    /// The cell whose slot is the `same`, or the vacant one where the key belongs.
    #[inline(always)]
    fn cell_of(&self, tag: u32, same: impl Fn(usize) -> bool) -> usize {
        let mut at = tag as usize & (self.0.len() - 1);
        while self.0[at] != VACANT && !((self.0[at] >> 32) as u32 == tag && same(self.0[at] as Slot as usize)) {
            at = (at + 1) & (self.0.len() - 1);
        }
        at
    }

    /// The slot with this tag that is the `same`. A vacant cell reads as [`ABSENT`].
    #[inline(always)]
    pub fn get(&self, tag: u32, same: impl Fn(usize) -> bool) -> Slot {
        self.0[self.cell_of(tag, same)] as Slot
    }

    /// The slot of a key of one word.
    #[inline]
    pub fn get_word(&self, stored: &[Word], key: Word) -> Slot {
        self.get((stir(0, key) as u64 >> 32) as u32, |slot| stored[slot] == key)
    }

    /// Keys that come from a scan are in long runs of the stored order, and only the first of a run needs a probe. It
    /// finds the leading keys for as long as that pays, and gives how many those are.
    pub fn find_runs(&self, stored: &[&[Word]], keys: &[&[Word]], slots: &mut [Slot]) -> usize {
        let (mut row, mut probes) = (0, 0);
        while row < slots.len() && probes < FREE_PROBES + row / WORTHWHILE_RUN {
            let tag = keys.iter().fold(0, |hash, key| stir(hash, key[row])) as u64 >> 32;
            let slot = self.get(tag as u32, |slot| stored.iter().zip(keys).all(|(it, key)| it[slot] == key[row]));
            let agreed =
                |most: usize, (it, key): (&&[Word], &&[Word])| agreed(&it[slot as usize..], &key[row..][..most]);
            let run = if slot == ABSENT || keys.is_empty() {
                1
            } else {
                stored.iter().zip(keys).fold(slots.len() - row, agreed)
            };
            slots[row..row + run].iter_mut().zip(0..).for_each(|(it, nth)| *it = slot + nth);
            (row, probes) = (row + run, probes + 1);
        }
        row
    }

    /// As `get`, but a key that has no slot gets `new`. There must be room for it.
    #[inline(always)]
    pub fn get_or_insert(&mut self, tag: u32, new: Slot, same: impl Fn(usize) -> bool) -> Slot {
        let at = self.cell_of(tag, same);
        if self.0[at] == VACANT {
            self.0[at] = u64::from(tag) << 32 | u64::from(new);
        }
        self.0[at] as Slot
    }

    /// Makes room for this many rows in all.
    pub fn reserve(&mut self, rows: usize) {
        if 2 * rows >= self.0.len() {
            let old = std::mem::replace(&mut self.0, vec![VACANT; (2 * rows + 1).next_power_of_two()]);
            for cell in old.into_iter().filter(|&cell| cell != VACANT) {
                let at = self.cell_of((cell >> 32) as u32, |_| false);
                self.0[at] = cell;
            }
        }
    }
}
