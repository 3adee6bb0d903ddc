//! Stretches of equal words in a column.

use std::ops::Range;

use whilom_query::value::Word;

/// A bit for each of up to 64 words that differs from the next.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
fn breaks(words: &[Word]) -> u64 {
    match words.first_chunk::<65>() {
        Some(words) => (0..64).fold(0, |bits, at| bits | u64::from(words[at] != words[at + 1]) << at),
        None => words.windows(2).enumerate().fold(0, |bits, (at, pair)| bits | u64::from(pair[0] != pair[1]) << at),
    }
}

/// Visits each stretch with its word. If the column is known to ascend, the middle of a long stretch is not read.
#[inline]
pub(crate) fn each_run(words: &[Word], ascends: bool, mut visit: impl FnMut(Word, Range<usize>)) {
    let mut start = 0;
    for first in (0..words.len()).step_by(64) {
        let is_level = ascends && words[first] == words[(first + 64).min(words.len() - 1)];
        let mut bits = if is_level { 0 } else { breaks(&words[first..]) };
        while bits != 0 {
            let end = first + bits.trailing_zeros() as usize + 1;
            visit(words[start], start..end);
            (start, bits) = (end, bits & (bits - 1));
        }
    }
    if start < words.len() {
        visit(words[start], start..words.len());
    }
}
