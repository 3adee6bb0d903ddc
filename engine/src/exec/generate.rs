//! Steps that make several rows of one from ranges and lists.

use whilom_query::plan::Step;
use whilom_query::program::{Expr, VarId};
use whilom_query::value::scalar::{self, Fault};
use whilom_query::value::word::from_int;
use whilom_query::value::{NONE, Word};

use super::eval::Values;
use super::frame::{BATCH, Frame};
use super::join::Join;
use super::runner::{Halt, Outcome, Runner, Sink};

/// A list of up to this many items is made distinct by comparing each with the others.
const SHORT_LIST: usize = 8;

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

/// Appends the distinct words of a row, and tells how many there are.
#[inline]
fn push_distinct(columns: &[Vec<Word>], row: usize, out: &mut Vec<Word>) -> usize {
    let before = out.len();
    if columns.len() <= SHORT_LIST {
        for (nth, column) in columns.iter().enumerate() {
            if columns[..nth].iter().all(|earlier| earlier[row] != column[row]) {
                out.push(column[row]);
            }
        }
    } else {
        let mut words: Vec<Word> = columns.iter().map(|column| column[row]).collect();
        words.sort_unstable();
        words.dedup();
        out.append(&mut words);
    }
    out.len() - before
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
        let (limits, total) = (self.scene.meter.limits, ranges.iter().map(|range| range.2).sum::<u128>());
        if total > limits.visits().into() {
            return Err(limits.too_many_visits(step.span).into());
        }
        let (mut join, mut ints) =
            (Join::new(self, step, frame, &[]).expecting(|| total as usize), self.pool.empty_words());
        for (row, (mut next, by, count)) in ranges.into_iter().enumerate() {
            let mut left = count as usize;
            while left > 0 {
                let taken = left.min(join.size() - ints.len());
                ints.extend((0..taken as i64).map(|nth| nth_word(next, by, nth)));
                join.note(row, taken);
                (next, left) = (next.wrapping_add((taken as i64).wrapping_mul(by)), left - taken);
                if ints.len() == join.size() {
                    join.send_words(self, var, &mut ints, sink)?;
                }
            }
        }
        join.send_words(self, var, &mut ints, sink)?;
        self.pool.give(ints);
        join.finish(self, sink)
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
        let mut join = Join::new(self, step, frame, &[]).expecting(|| frame.len * items.len());
        let mut words = self.pool.empty_words();
        for row in (0..frame.len).filter(|row| failed.binary_search(row).is_err() && !items.is_empty()) {
            join.note(row, push_distinct(&columns, row, &mut words));
            if words.len() >= join.size() {
                join.send_words(self, var, &mut words, sink)?;
            }
        }
        join.send_words(self, var, &mut words, sink)?;
        columns.into_iter().chain([words]).for_each(|column| self.pool.give(column));
        join.finish(self, sink)
    }
}
