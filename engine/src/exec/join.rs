//! Pairs the rows of a batch with their matches, a batch at a time.

use multiversion::multiversion;
use smallvec::SmallVec;
use whilom_query::plan::Step;
use whilom_query::program::VarId;
use whilom_query::value::Word;

use super::frame::{BATCH, Frame};
use super::runner::{Flow, Halt, Outcome, Runner, Sink};
use super::share::Share;
use crate::table::{Slot, gather};

/// Fills batches with the rows of a parent batch, each repeated beside its matches.
pub(super) struct Join<'j, 'a> {
    step: &'j Step,
    parent: &'j Frame,
    /// The variables that a match binds, and the columns that hold the matches.
    binds: &'j [(VarId, &'j [Word])],
    /// A parent row, and how many matches in a row it has.
    runs: Vec<(u32, u32)>,
    slots: Vec<Slot>,
    size: usize,
    out: Frame,
    share: Share<'a>,
    /// How many rows it has yet to make, as far as that is known.
    expected: usize,
}

impl<'j, 'a> Join<'j, 'a> {
    pub fn new(runner: &mut Runner<'a>, step: &'j Step, parent: &'j Frame, binds: &'j [(VarId, &'j [Word])]) -> Self {
        let size = std::mem::replace(&mut runner.next_batch, BATCH);
        let runs = Vec::with_capacity(parent.len.min(size));
        let (slots, out, share) = (runner.pool.positions(), runner.frame(0), std::mem::take(&mut runner.share));
        Join { step, parent, binds, runs, slots, size, out, share, expected: 0 }
    }

    /// Says how many rows it will make, so that a query's progress shows within it and not only when it finishes.
    pub fn expecting(self, rows: impl FnOnce() -> usize) -> Self {
        Join { expected: if self.share.is_empty() { 0 } else { rows() }, ..self }
    }

    /// Gives a parent row these matches.
    #[inline]
    pub fn add(&mut self, runner: &mut Runner<'a>, row: usize, mut matches: &[Slot], sink: &mut Sink<'_, 'a>) -> Flow {
        while !matches.is_empty() {
            let (now, later) = matches.split_at(matches.len().min(self.size - self.slots.len()));
            if let [one] = now {
                self.slots.push(*one)
            } else {
                self.slots.extend_from_slice(now)
            }
            self.runs.push((row as u32, now.len() as u32));
            matches = later;
            if self.slots.len() == self.size {
                self.flush(runner, sink)?;
            }
        }
        Ok(())
    }

    /// Notes that a parent row has the next `count` of the words that [`send_words`](Self::send_words) will be given.
    #[inline]
    pub fn note(&mut self, row: usize, count: usize) {
        self.runs.push((row as u32, count as u32));
    }

    /// The rows in a full batch.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Passes on a batch in which a variable takes these words, and leaves them empty.
    pub fn send_words(
        &mut self,
        runner: &mut Runner<'a>,
        var: VarId,
        words: &mut Vec<Word>,
        sink: &mut Sink<'_, 'a>,
    ) -> Flow {
        let len = words.len();
        std::mem::swap(self.out.fill(var), words);
        if len == 0 { Ok(()) } else { self.send(runner, len, sink) }
    }

    /// Gives every parent row the first `count` slots, which needs only plain copies.
    pub fn cross(mut self, runner: &mut Runner<'a>, count: usize, sink: &mut Sink<'_, 'a>) -> Result<Outcome, Halt> {
        self.expected = self.parent.len.saturating_mul(count);
        match count {
            0 => {}
            _ if count <= self.size => self.cross_whole(runner, count, sink)?,
            _ => self.cross_in_pieces(runner, count, sink)?,
        }
        self.finish(runner, sink)
    }

    /// Each batch takes some parent rows with all their matches. The matches are then the same from batch to batch,
    /// and are written again only if a later step has changed them.
    fn cross_whole(&mut self, runner: &mut Runner<'a>, count: usize, sink: &mut Sink<'_, 'a>) -> Flow {
        let (rows_at_once, mut versions) = (self.size / count, SmallVec::<[_; 8]>::from_elem(None, self.binds.len()));
        for first in (0..self.parent.len).step_by(rows_at_once) {
            let rows = first..self.parent.len.min(first + rows_at_once);
            let len = rows.len() * count;
            for (&(var, column), version) in self.binds.iter().zip(&mut versions) {
                if *version != Some(self.out.version(var)) {
                    tile(&column[..count], len, self.out.fill(var));
                    *version = Some(self.out.version(var));
                }
            }
            for &var in &self.step.keep {
                repeat_evenly(&self.parent.column(var)[rows.clone()], count, self.out.overwrite(var));
            }
            self.pass_on(runner, len, sink)?;
        }
        Ok(())
    }

    fn cross_in_pieces(&mut self, runner: &mut Runner<'a>, count: usize, sink: &mut Sink<'_, 'a>) -> Flow {
        for row in 0..self.parent.len {
            for first in (0..count).step_by(self.size) {
                let piece = first..count.min(first + self.size);
                self.binds.iter().for_each(|&(var, column)| self.out.fill(var).extend(&column[piece.clone()]));
                self.note(row, piece.len());
                self.send(runner, piece.len(), sink)?;
            }
        }
        Ok(())
    }

    fn flush(&mut self, runner: &mut Runner<'a>, sink: &mut Sink<'_, 'a>) -> Flow {
        self.binds.iter().for_each(|&(var, column)| gather(column, &self.slots, self.out.fill(var)));
        let len = self.slots.len();
        self.slots.clear();
        self.send(runner, len, sink)
    }

    /// Repeats the parent's columns beside the `len` matches that are in place, and passes the batch on.
    fn send(&mut self, runner: &mut Runner<'a>, len: usize, sink: &mut Sink<'_, 'a>) -> Flow {
        for &var in &self.step.keep {
            repeat(self.parent.column(var), &self.runs, len, self.out.overwrite(var));
        }
        self.runs.clear();
        self.pass_on(runner, len, sink)
    }

    fn pass_on(&mut self, runner: &mut Runner<'a>, len: usize, sink: &mut Sink<'_, 'a>) -> Flow {
        self.out.len = len;
        runner.visit(len, self.step.span)?;
        runner.share = self.share.split_off(len, self.expected);
        self.expected = self.expected.saturating_sub(len);
        let flow = sink(runner, &mut self.out);
        runner.share.finish();
        flow
    }

    pub fn finish(mut self, runner: &mut Runner<'a>, sink: &mut Sink<'_, 'a>) -> Result<Outcome, Halt> {
        if !self.slots.is_empty() {
            self.flush(runner, sink)?;
        }
        self.share.finish();
        runner.pool.give_positions(self.slots);
        runner.pool.give_frame(self.out);
        Ok(Outcome::PassedOn)
    }
}

/// Writes each run's word as many times as the run is long. It writes eight at a time and lets the next run overwrite
/// the excess, so that a short run costs one wide store.
#[multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2"))]
fn repeat(words: &[Word], runs: &[(u32, u32)], len: usize, out: &mut Vec<Word>) {
    out.resize(len + 8, 0);
    if runs.len() == len {
        out.iter_mut().zip(runs).for_each(|(word, &(row, _))| *word = words[row as usize]);
        return out.truncate(len);
    }
    let mut at = 0;
    for &(row, count) in runs {
        let (eight, end) = ([words[row as usize]; 8], at + count as usize);
        while at < end {
            out[at..at + 8].copy_from_slice(&eight);
            at += 8;
        }
        at = end;
    }
    out.truncate(len);
}

/// Writes each word `count` times.
#[multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2"))]
fn repeat_evenly(words: &[Word], count: usize, out: &mut Vec<Word>) {
    let len = words.len() * count;
    out.resize(len + 4, 0);
    let places = &mut out[..];
    if count <= 4 {
        words.iter().enumerate().for_each(|(row, &word)| places[row * count..][..4].copy_from_slice(&[word; 4]));
    } else {
        places.chunks_exact_mut(count).zip(words).for_each(|(run, &word)| run.fill(word));
    }
    out.truncate(len);
}

/// Writes the words again and again, doubling what is there, until there are `len`.
fn tile(words: &[Word], len: usize, out: &mut Vec<Word>) {
    out.extend_from_slice(words);
    while out.len() < len {
        out.extend_from_within(..out.len().min(len - out.len()));
    }
}
