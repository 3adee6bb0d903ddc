//! Reads and writes a column at some positions. Those of a scan mostly count up, so each piece that does is copied whole.

use whilom_query::value::Word;

const PIECE: usize = 32;

/// The first of these positions, if the others follow it.
#[inline(always)]
fn stretch(piece: &[u32; PIECE]) -> Option<usize> {
    let counts_up = || piece.iter().zip(0..).fold(0, |odd, (&at, nth)| odd | at.wrapping_sub(nth) ^ piece[0]) == 0;
    (piece[PIECE - 1].wrapping_sub(piece[0]) as usize == PIECE - 1 && counts_up()).then_some(piece[0] as usize)
}

/// Appends the items at these positions.
#[inline]
pub(crate) fn gather<T: Copy>(from: &[T], positions: &[u32], into: &mut Vec<T>) {
    into.reserve(positions.len());
    let (pieces, rest) = positions.as_chunks();
    for piece in pieces {
        match stretch(piece) {
            Some(first) => into.extend_from_slice(&from[first..][..PIECE]),
            None => into.extend(piece.iter().map(|&at| from[at as usize])),
        }
    }
    into.extend(rest.iter().map(|&at| from[at as usize]));
}

/// The words at these positions, with `default` for one past the end. Loading before choosing leaves no branch to
/// mispredict, so the cache misses overlap.
#[inline]
pub(crate) fn gather_or(from: &[Word], positions: &[u32], default: Word, into: &mut Vec<Word>) {
    let Some(last) = from.len().checked_sub(1) else { return into.resize(into.len() + positions.len(), default) };
    into.extend(
        positions
            .iter()
            .map(|&at| std::hint::select_unpredictable(at as usize > last, default, from[last.min(at as usize)])),
    );
}

/// Writes each word at its position.
pub(super) fn scatter(words: &[Word], positions: &[u32], into: &mut [Word]) {
    let (pieces, rest) = positions.as_chunks();
    let one_by_one = |words: &[Word], positions: &[u32], into: &mut [Word]| {
        positions.iter().zip(words).for_each(|(&at, &word)| into[at as usize] = word)
    };
    for (piece, words) in pieces.iter().zip(words.as_chunks::<PIECE>().0) {
        match stretch(piece) {
            Some(first) => into[first..][..PIECE].copy_from_slice(words),
            None => one_by_one(words, piece, into),
        }
    }
    one_by_one(&words[pieces.len() * PIECE..], rest, into);
}

/// The positions at which writing these words would change a column.
pub(super) fn differing(words: &[Word], positions: &[u32], column: &[Word]) -> Vec<u32> {
    let mut found = vec![];
    for (piece, words) in positions.chunks(PIECE).zip(words.chunks(PIECE)) {
        if piece.try_into().ok().and_then(stretch).is_none_or(|first| column[first..][..PIECE] != *words) {
            found.extend(piece.iter().zip(words).filter(|&(&at, &word)| column[at as usize] != word).map(|it| *it.0));
        }
    }
    found
}
