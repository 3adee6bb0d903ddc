//! `argmax` and `argmin` of one binding: the inner loop of most simulations. It keeps only the best so far.

use std::cmp::Ordering;
use std::ops::Range;

use smallvec::SmallVec;
use whilom_query::plan::Step;
use whilom_query::program::VarId;
use whilom_query::value::{NONE, Ty, Word};

use super::frame::Frame;
use super::nested::{Origins, each_origin};
use super::runner::{Halt, Outcome, Runner};
use crate::table::{ABSENT, Rows};

/// A word that is greater for a better score. Negating leaves `none` the smallest.
#[inline(always)]
pub(super) fn merit(score: Word, greatest: bool) -> Word {
    if greatest { score } else { score.wrapping_neg() }
}

/// The best merit in a stretch. If that is at least `least`, `rows` gets the positions that have it. The loops over
/// scores have no branch, so they are vectorised.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
fn top(scores: &[Word], greatest: bool, least: Word, rows: &mut Vec<u32>) -> Word {
    let best = match greatest {
        true => scores.iter().fold(NONE, |best, &score| best.max(score)),
        false => scores.iter().fold(NONE, |best, &score| best.max(merit(score, false))),
    };
    rows.clear();
    if best >= least && best != NONE {
        let (score, (eights, rest)) = (merit(best, greatest), scores.as_chunks::<8>());
        let mut note = |first: usize, words: &[Word]| {
            rows.extend((first as u32..).zip(words).filter(|&(_, &word)| word == score).map(|(row, _)| row));
        };
        for (nth, eight) in eights.iter().enumerate() {
            if eight.iter().fold(false, |has, &word| has | (word == score)) {
                note(8 * nth, eight);
            }
        }
        note(8 * eights.len(), rest);
    }
    best
}

/// The order of two rows, from that of each of their columns.
#[inline]
fn first_difference(width: usize, order: impl Fn(usize) -> Ordering) -> Ordering {
    (0..width).map(order).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

impl<'a> Runner<'a> {
    /// The score is not a text.
    pub fn best(
        &mut self,
        origins: &Origins<'a>,
        score: VarId,
        greatest: bool,
        binds: &[VarId],
        step: &Step,
        frame: &mut Frame,
    ) -> Result<Outcome, Halt> {
        let types: SmallVec<[Ty; 8]> = binds.iter().map(|&var| self.type_of(var)).collect();
        let vocabulary = &self.scene.program.vocabulary;
        let mut merits = vec![NONE; origins.len()];
        let mut winners = Rows::from_columns(vec![vec![NONE; origins.len()]; binds.len()], origins.len());
        let mut tied = vec![];
        self.run_body(origins, &mut |_, inner| {
            let (scores, columns) = (inner.column(score), inner.columns(binds.iter().copied()));
            each_origin(inner.column(origins.nested.origin), |origin, rows: Range<usize>| {
                let best = top(&scores[rows.clone()], greatest, merits[origin], &mut tied);
                let compare = |at: usize, a: Word, b: Word| vocabulary.compare(types[at], a, b);
                let order = |&a: &usize, &b: &usize| {
                    first_difference(binds.len(), |at| compare(at, columns[at][a], columns[at][b]))
                };
                let Some(row) = tied.iter().map(|&row| rows.start + row as usize).min_by(order) else { return };
                let against_winner = |at: usize| compare(at, columns[at][row], winners.column(at)[origin]);
                if std::mem::replace(&mut merits[origin], best) < best
                    || first_difference(binds.len(), against_winner).is_lt()
                {
                    columns.iter().enumerate().for_each(|(at, column)| winners.column_mut(at)[origin] = column[row]);
                }
            });
            Ok(())
        })?;
        let chosen: Vec<u32> =
            origins.of_row.iter().map(|&it| if merits[it as usize] == NONE { ABSENT } else { it }).collect();
        Ok(self.bind_chosen(&chosen, &winners.columns(..), binds, step, frame))
    }
}
