//! Columns whose words can be told apart without a map.

use multiversion::multiversion;
use whilom_query::value::Word;

use super::packing::bounds_of;
use super::{ABSENT, Slot};

/// Whether the words are `first` and the ints that follow it, far from the ends of their range.
pub(super) fn counts_up(words: &[Word], first: Word) -> bool {
    first.unsigned_abs() < 1 << 62 && words.iter().zip(first..).all(|(&word, next)| word == next)
}

/// Each word's place among the `count` ints from `first` on, or [`ABSENT`].
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
pub(super) fn offsets(words: &[Word], first: Word, count: usize, slots: &mut [Slot]) {
    for (slot, word) in slots.iter_mut().zip(words) {
        let offset = word.wrapping_sub(first) as u64;
        *slot = if offset < count as u64 { offset as Slot } else { ABSENT };
    }
}

/// Whether the words ascend, or lie close enough together for a bit each to show that none repeats.
pub(super) fn is_plainly_distinct(words: &[Word]) -> bool {
    if words.is_sorted_by(|a, b| a < b) {
        return true;
    }
    let (low, high) = bounds_of(words);
    let span = high.abs_diff(low);
    if span < words.len() as u64 - 1 || span > 64 * words.len() as u64 {
        return false;
    }
    let mut seen = vec![0u64; span as usize / 64 + 1];
    words.iter().all(|word| {
        let (cell, bit) = (&mut seen[word.abs_diff(low) as usize / 64], 1 << (word.abs_diff(low) % 64));
        *cell ^= bit;
        *cell & bit != 0
    })
}
