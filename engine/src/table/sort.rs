//! The language's order of rows.

use std::borrow::Cow;

use whilom_query::value::{NONE, Ty, Vocabulary, Word};

use super::{Columns, RowSet};

/// Words that order as the column's values do. Only texts need new ones, and `none` stays itself.
pub(crate) fn ranks<'a>(column: &'a [Word], ty: Ty, vocabulary: &Vocabulary) -> Cow<'a, [Word]> {
    if !ty.is_interned() || column.len() < 2 {
        return Cow::Borrowed(column);
    }
    let (mut distinct, mut slots) = (RowSet::new(1, 1), vec![]);
    distinct.insert(&[column], column.len(), &mut slots);
    let words = distinct.rows().column(0).iter().enumerate().filter(|&(_, &word)| word != NONE);
    let mut texts: Vec<_> = words.map(|(slot, &word)| (vocabulary.texts.get(word), slot)).collect();
    texts.sort_unstable();
    let mut rank_of = vec![NONE; distinct.len()];
    (0..).zip(texts).for_each(|(rank, (_, slot))| rank_of[slot] = rank);
    slots.into_iter().map(|slot| rank_of[slot as usize]).collect()
}

/// The positions of rows, smallest first.
pub(crate) fn sorted_rows(columns: &[&[Word]], types: &[Ty], len: usize, vocabulary: &Vocabulary) -> Vec<u32> {
    let ranked: Vec<_> = columns.iter().zip(types).map(|(column, &ty)| ranks(&column[..len], ty, vocabulary)).collect();
    sorted(&ranked.iter().map(|column| &**column).collect::<Columns>(), len)
}

/// The positions of rows in the order of their words.
pub(crate) fn sorted(columns: &[&[Word]], len: usize) -> Vec<u32> {
    let mut order: Vec<u32> = (0..len as u32).collect();
    refine(columns, &mut order, &mut vec![]);
    order
}

/// Sorts by the first column with each word beside its position, and then each run of ties by the rest.
fn refine(columns: &[&[Word]], order: &mut [u32], pairs: &mut Vec<(Word, u32)>) {
    let Some((first, rest)) = columns.split_first() else { return };
    if !order.is_sorted_by_key(|&at| first[at as usize]) {
        pairs.clear();
        pairs.extend(order.iter().map(|&at| (first[at as usize], at)));
        pairs.sort_unstable_by_key(|&(word, _)| word);
        order.iter_mut().zip(&*pairs).for_each(|(at, pair)| *at = pair.1);
    }
    if !rest.is_empty() {
        for ties in order.chunk_by_mut(|&a, &b| first[a as usize] == first[b as usize]).filter(|ties| ties.len() > 1) {
            refine(rest, ties, pairs);
        }
    }
}
