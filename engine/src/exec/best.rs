//! `argmax` and `argmin` of one binding: the inner loop of most simulations. It keeps only the best so far.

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

/// The best merit in a stretch, and the smallest word of `tie` among the rows that have it. Both loops are reductions
/// without a branch, so they are vectorised.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
fn top(scores: &[Word], tie: &[Word], greatest: bool) -> (Word, Word) {
    let best = scores.iter().fold(NONE, |best, &score| best.max(merit(score, greatest)));
    let score = merit(best, greatest);
    (
        best,
        scores
            .iter()
            .zip(tie)
            .fold(Word::MAX, |least, (&it, &word)| least.min(if it == score { word } else { Word::MAX })),
    )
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
        let first_orders = types.first().is_some_and(|ty| !ty.is_interned());
        self.run_body(origins, &mut |_, inner| {
            let (scores, columns) = (inner.column(score), inner.columns(binds.iter().copied()));
            let tie = if first_orders { columns[0] } else { scores };
            each_origin(inner.column(origins.nested.origin), |origin, rows: Range<usize>| {
                let (best, least) = top(&scores[rows.clone()], &tie[rows.clone()], greatest);
                if best < merits[origin] || best == NONE {
                    return;
                }
                let mut is_better = std::mem::replace(&mut merits[origin], best) < best;
                if first_orders && binds.len() == 1 {
                    let winner = &mut winners.column_mut(0)[origin];
                    *winner = if is_better { least } else { least.min(*winner) };
                    return;
                }
                for row in rows.filter(|&row| tie[row] == least && merit(scores[row], greatest) == best) {
                    let mut order = (0..binds.len())
                        .map(|at| vocabulary.compare(types[at], columns[at][row], winners.column(at)[origin]));
                    if std::mem::take(&mut is_better)
                        || order.find(|order| order.is_ne()).is_some_and(|order| order.is_lt())
                    {
                        columns
                            .iter()
                            .enumerate()
                            .for_each(|(at, column)| winners.column_mut(at)[origin] = column[row]);
                    }
                }
            });
            Ok(())
        })?;
        let chosen: Vec<u32> =
            origins.of_row.iter().map(|&it| if merits[it as usize] == NONE { ABSENT } else { it }).collect();
        Ok(self.bind_chosen(&chosen, &winners.columns(..), binds, step, frame))
    }
}
