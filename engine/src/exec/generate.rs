//! Steps that make several rows of one: the joining of matches to their rows, ranges and lists.

use whilom_query::plan::Step;
use whilom_query::program::{Expr, VarId};
use whilom_query::value::scalar::{self, Fault};
use whilom_query::value::word::from_int;
use whilom_query::value::{NONE, Word};

use super::eval::Values;
use super::frame::{BATCH, Frame};
use super::runner::{Flow, Halt, Outcome, Runner, Sink};
use crate::table::{Slot, gather};

/// Fills batches with the rows of a parent batch, each repeated beside its matches.
pub(super) struct Join<'j> {
    step: &'j Step,
    parent: &'j Frame,
    /// The variables that a match binds, and the columns that hold the matches.
    binds: &'j [(VarId, &'j [Word])],
    /// A parent row, and how many matches in a row it has.
    runs: Vec<(u32, u32)>,
    slots: Vec<Slot>,
    size: usize,
    out: Frame,
}

impl<'j> Join<'j> {
    pub fn new(runner: &mut Runner, step: &'j Step, parent: &'j Frame, binds: &'j [(VarId, &'j [Word])]) -> Join<'j> {
        let size = std::mem::replace(&mut runner.next_batch, BATCH);
        let runs = Vec::with_capacity(parent.len.min(size));
        Join { step, parent, binds, runs, slots: runner.pool.positions(), size, out: runner.frame(0) }
    }

    /// Gives a parent row these matches.
    #[inline]
    pub fn add<'a>(
        &mut self,
        runner: &mut Runner<'a>,
        row: usize,
        mut matches: &[Slot],
        sink: &mut Sink<'_, 'a>,
    ) -> Flow {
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

    /// Gives every parent row the first `count` slots, which needs only plain copies.
    pub fn cross<'a>(
        mut self,
        runner: &mut Runner<'a>,
        count: usize,
        sink: &mut Sink<'_, 'a>,
    ) -> Result<Outcome, Halt> {
        let (mut row, mut next) = (0, 0);
        while row < self.parent.len && count > 0 {
            let (first, mut len) = (next, 0);
            while row < self.parent.len && len < self.size {
                let taken = (count - next).min(self.size - len);
                self.runs.push((row as u32, taken as u32));
                len += taken;
                (row, next) = if next + taken == count { (row + 1, 0) } else { (row, next + taken) };
            }
            for &(var, column) in self.binds {
                let out = self.out.fill(var);
                // The matches come round again and again, so what is written so far can be doubled.
                out.extend_from_slice(&column[first..count.min(first + len)]);
                out.extend_from_slice(&column[..first.min(len - out.len())]);
                while out.len() < len {
                    out.extend_from_within(..out.len().min(len - out.len()));
                }
            }
            self.send(runner, len, sink)?;
        }
        self.finish(runner, sink)
    }

    fn flush<'a>(&mut self, runner: &mut Runner<'a>, sink: &mut Sink<'_, 'a>) -> Flow {
        self.binds.iter().for_each(|&(var, column)| gather(column, &self.slots, self.out.fill(var)));
        let len = self.slots.len();
        self.slots.clear();
        self.send(runner, len, sink)
    }

    /// Repeats the parent's columns beside the `len` matches that are in place, and passes the batch on.
    fn send<'a>(&mut self, runner: &mut Runner<'a>, len: usize, sink: &mut Sink<'_, 'a>) -> Flow {
        for &var in &self.step.keep {
            repeat(self.parent.column(var), &self.runs, len, self.out.overwrite(var));
        }
        self.runs.clear();
        self.out.len = len;
        runner.visit(len, self.step.span)?;
        sink(runner, &mut self.out)
    }

    pub fn finish<'a>(mut self, runner: &mut Runner<'a>, sink: &mut Sink<'_, 'a>) -> Result<Outcome, Halt> {
        if !self.slots.is_empty() {
            self.flush(runner, sink)?;
        }
        runner.pool.give_positions(self.slots);
        runner.pool.give_frame(self.out);
        Ok(Outcome::PassedOn)
    }
}

/// Writes each run's word as many times as the run is long. It writes eight at a time and lets the next run overwrite
/// the excess, so that a short run costs one wide store.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2"))]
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

/// The first int of a range, its step and how many ints it has.
fn progression([low, high, step]: [Word; 3], inclusive: bool) -> Result<(i64, i64, u128), Fault> {
    if [low, high, step].contains(&NONE) {
        return Ok((0, 1, 0));
    }
    let (low, high, step) = (scalar::finite(low)?, scalar::finite(high)?, scalar::step(step)?);
    let span = (i128::from(high) - i128::from(low) + i128::from(inclusive)).max(0) as u128;
    Ok((low, step, if step == 1 { span } else { span.div_ceil(step as u128) }))
}

#[inline]
fn nth_word(first: i64, step: i64, nth: i64) -> Word {
    let int = first.wrapping_add(nth.wrapping_mul(step));
    from_int(int).unwrap_or(int)
}

impl<'a> Runner<'a> {
    pub fn range(
        &mut self,
        var: VarId,
        bounds: &'a [Expr; 3],
        inclusive: bool,
        step: &Step,
        frame: &Frame,
        sink: &mut Sink<'_, 'a>,
    ) -> Result<Outcome, Halt> {
        let values = bounds.each_ref().map(|bound| self.eval(bound, frame));
        if let [Values::One(low), Values::One(high), Values::One(by)] = values
            && let Ok((first, by, count)) = progression([low, high, by], inclusive)
            && count <= BATCH as u128
            && self.faults.is_empty()
        {
            let ints: Vec<Word> = (0..count as i64).map(|nth| nth_word(first, by, nth)).collect();
            return Join::new(self, step, frame, &[(var, &ints)]).cross(self, ints.len(), sink);
        }
        let columns = values.map(|values| self.owned(values, frame.len));
        let mut ranges = Vec::with_capacity(frame.len);
        for row in 0..frame.len {
            let range = progression(columns.each_ref().map(|column| column[row]), inclusive);
            ranges.push(range.map_err(|fault| self.fail(row, fault, step.span)).unwrap_or((0, 1, 0)));
        }
        columns.into_iter().for_each(|column| self.pool.give(column));
        self.take_faults(step, frame)?.into_iter().for_each(|row| ranges[row].2 = 0);
        let limits = self.scene.meter.limits;
        if ranges.iter().map(|range| range.2).sum::<u128>() > limits.visits().into() {
            return Err(limits.too_many_visits(step.span).into());
        }
        let (mut join, mut ints) = (Join::new(self, step, frame, &[]), self.pool.empty_words());
        for (row, (mut next, by, count)) in ranges.into_iter().enumerate() {
            let mut left = count as usize;
            while left > 0 {
                let taken = left.min(join.size - ints.len());
                ints.extend((0..taken as i64).map(|nth| nth_word(next, by, nth)));
                join.runs.push((row as u32, taken as u32));
                (next, left) = (next.wrapping_add((taken as i64).wrapping_mul(by)), left - taken);
                if ints.len() == join.size {
                    self.send_words(&mut join, var, &mut ints, sink)?;
                }
            }
        }
        self.send_words(&mut join, var, &mut ints, sink)?;
        self.pool.give(ints);
        join.finish(self, sink)
    }

    fn send_words(&mut self, join: &mut Join, var: VarId, words: &mut Vec<Word>, sink: &mut Sink<'_, 'a>) -> Flow {
        let len = words.len();
        std::mem::swap(join.out.fill(var), words);
        if len == 0 { Ok(()) } else { join.send(self, len, sink) }
    }

    pub fn list(
        &mut self,
        var: VarId,
        items: &'a [Expr],
        step: &Step,
        frame: &Frame,
        sink: &mut Sink<'_, 'a>,
    ) -> Result<Outcome, Halt> {
        let columns: Vec<Vec<Word>> = items.iter().map(|item| self.eval_words(item, frame)).collect();
        let failed = self.take_faults(step, frame)?;
        let (mut join, mut words) = (Join::new(self, step, frame, &[]), self.pool.empty_words());
        let mut distinct = Vec::with_capacity(items.len());
        for row in (0..frame.len).filter(|row| failed.binary_search(row).is_err() && !items.is_empty()) {
            distinct.clear();
            distinct.extend(columns.iter().map(|column| column[row]));
            distinct.sort_unstable();
            distinct.dedup();
            words.extend(&distinct);
            join.runs.push((row as u32, distinct.len() as u32));
            if words.len() >= join.size {
                self.send_words(&mut join, var, &mut words, sink)?;
            }
        }
        self.send_words(&mut join, var, &mut words, sink)?;
        columns.into_iter().chain([words]).for_each(|column| self.pool.give(column));
        join.finish(self, sink)
    }
}
