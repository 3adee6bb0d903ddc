//! `argmax` and `argmin` of one binding: the inner loop of most simulations. It keeps only the best so far.

use std::cmp::Ordering;
use std::hint::select_unpredictable;

use smallvec::SmallVec;
use whilom_query::plan::Step;
use whilom_query::program::VarId;
use whilom_query::value::{NONE, Ty, Vocabulary, Word};

use super::frame::Frame;
use super::nested::{Origins, each_origin};
use super::runner::{Halt, Outcome, Runner};
use crate::table::{ABSENT, Rows};

/// With this many solutions for each origin, searching one origin's at a time is the faster way.
const LONG_RUN: usize = 12;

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

/// Gives each origin of a batch, counted from the first, its row with the best merit and then the least `tiebreak`.
/// It fails if two such rows tie in both. The loop has no branch to mispredict where one origin gives way to the next.
fn leaders(origins: &[Word], scores: &[Word], greatest: bool, tiebreak: &[Word], rows: &mut Vec<u32>) -> bool {
    let first = origins[0];
    rows.clear();
    rows.resize((origins[origins.len() - 1] - first) as usize + 1, ABSENT);
    let (mut current, mut best, mut leader, mut has_tie) = (first - 1, 0i128, 0, false);
    let (flip, rows) = (-Word::from(!greatest), &mut rows[..]);
    for (row, ((&origin, &score), &tiebreak)) in (0..).zip(origins.iter().zip(scores).zip(tiebreak)) {
        let rank = i128::from((score ^ flip).wrapping_sub(flip)) << 64 | i128::from((tiebreak ^ Word::MAX) as u64);
        let is_new = origin != std::mem::replace(&mut current, origin);
        has_tie |= !is_new & (rank == best);
        (best, leader) = select_unpredictable(is_new | (rank > best), (rank, row), (best, leader));
        rows[(origin - first) as usize] = leader;
    }
    !has_tie
}

/// The best solution of each origin so far.
struct Standings<'s> {
    merits: Vec<Word>,
    winners: Rows,
    types: SmallVec<[Ty; 8]>,
    vocabulary: &'s Vocabulary,
}

impl Standings<'_> {
    /// The order of two bindings.
    #[inline]
    fn compare(&self, a: impl Fn(usize) -> Word, b: impl Fn(usize) -> Word) -> Ordering {
        let mut orders = self.types.iter().enumerate().map(|(at, &ty)| self.vocabulary.compare(ty, a(at), b(at)));
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }

    #[inline]
    fn offer(&mut self, origin: usize, merit: Word, columns: &[&[Word]], row: usize) {
        let precedes = || self.compare(|at| columns[at][row], |at| self.winners.column(at)[origin]).is_lt();
        if merit > self.merits[origin] || merit == self.merits[origin] && precedes() {
            self.merits[origin] = merit;
            columns.iter().enumerate().for_each(|(at, column)| self.winners.column_mut(at)[origin] = column[row]);
        }
    }

    /// Takes a batch of solutions. `rows` is a buffer.
    fn take(&mut self, origins: &[Word], scores: &[Word], greatest: bool, columns: &[&[Word]], rows: &mut Vec<u32>) {
        let has_short_runs = origins.len() < LONG_RUN * (origins[origins.len() - 1] - origins[0]) as usize;
        if has_short_runs
            && self.types.first().is_some_and(|ty| !ty.is_interned())
            && (leaders(origins, scores, greatest, columns[0], rows) || columns.len() == 1)
        {
            for (origin, &row) in (origins[0] as usize..).zip(&*rows).filter(|&(_, &row)| row != ABSENT) {
                self.offer(origin, merit(scores[row as usize], greatest), columns, row as usize);
            }
            return;
        }
        each_origin(origins, |origin, run| {
            let best = top(&scores[run.clone()], greatest, self.merits[origin], rows);
            let order = |&a: &usize, &b: &usize| self.compare(|at| columns[at][a], |at| columns[at][b]);
            if let Some(row) = rows.iter().map(|&row| run.start + row as usize).min_by(order) {
                self.offer(origin, best, columns, row);
            }
        });
    }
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
        let mut standings = Standings {
            merits: vec![NONE; origins.len()],
            winners: Rows::from_columns(vec![vec![NONE; origins.len()]; binds.len()], origins.len()),
            types: binds.iter().map(|&var| self.type_of(var)).collect(),
            vocabulary: &self.scene.program.vocabulary,
        };
        let mut rows = self.pool.positions();
        self.run_body(origins, &mut |_, inner| {
            let columns = inner.columns(binds.iter().copied());
            standings.take(inner.column(origins.nested.origin), inner.column(score), greatest, &columns, &mut rows);
            Ok(())
        })?;
        rows.clear();
        rows.extend(origins.of_row.iter().map(|&it| if standings.merits[it as usize] == NONE { ABSENT } else { it }));
        let outcome = self.bind_chosen(&rows, &standings.winners.columns(..), binds, step, frame);
        self.pool.give_positions(rows);
        Ok(outcome)
    }
}
