//! Joins each row of a batch with only the stretch of a sorted group that lies within its limits.

use whilom_query::plan::{Limit, Narrowing, Scan, Step};
use whilom_query::value::word::{GAP, from_float, to_float};
use whilom_query::value::{Base, ESCHATON, NONE, Tick, Word};

use super::arrangement::Arrangement;
use super::frame::Frame;
use super::join::Join;
use super::runner::{Halt, Outcome, Runner, Sink};
use super::scan::bound_columns;
use crate::table::{Index, Slot, Table};

/// A limit on floats is widened by this part of its terms, and a little, which is far more than a test can round.
const RELATIVE_SLACK: f64 = 1e-9;
const LEAST_SLACK: f64 = 1e-150;

/// For each row of a batch, the least and the greatest word that can pass.
pub(super) struct Windows {
    lows: Vec<Word>,
    highs: Vec<Word>,
}

impl Windows {
    /// The first and last finished ticks that any of them may hold.
    pub fn ticks(&self, finished: Tick) -> [Tick; 2] {
        [self.lows.iter().min(), self.highs.iter().max()].map(|end| end.map_or(0, |&it| it.min(finished).max(0)))
    }
}

/// The sum of a row's terms, unless one is `none` or a word is not its own int.
fn int_limit(terms: impl Iterator<Item = (Word, bool)>) -> Option<Word> {
    let plain = |word: i128| (word.abs() < GAP.into()).then_some(word);
    let signed = terms.map(|(word, is_negated)| plain(if is_negated { -i128::from(word) } else { word.into() }));
    plain(signed.sum::<Option<i128>>()?).map(|sum| sum as Word)
}

/// The sum of a row's terms, widened toward the sign of `outward`, if it is a number.
fn float_limit(terms: impl Iterator<Item = (Word, bool)>, outward: f64) -> Option<Word> {
    let signed = terms.map(|(word, is_negated)| if is_negated { -to_float(word) } else { to_float(word) });
    let (sum, size) = signed.fold((0.0, 0.0), |(sum, size), term| (sum + term, size + term.abs()));
    Some(sum + outward * (size * RELATIVE_SLACK + LEAST_SLACK)).filter(|it| it.is_finite()).map(from_float)
}

impl<'a> Runner<'a> {
    pub fn windows(&mut self, narrowing: &Narrowing, step: &Step, frame: &Frame) -> Result<Windows, Halt> {
        let windows = Windows {
            lows: self.tightest(&narrowing.lows, false, frame),
            highs: self.tightest(&narrowing.highs, true, frame),
        };
        self.take_faults(step, frame)?;
        Ok(windows)
    }

    fn tightest(&mut self, limits: &[Limit], is_high: bool, frame: &Frame) -> Vec<Word> {
        let mut tightest = vec![if is_high { ESCHATON } else { NONE }; frame.len];
        for limit in limits {
            let values: Vec<_> = limit.iter().map(|term| self.eval(&term.value, frame)).collect();
            let is_float = limit.iter().any(|term| term.value.ty.base == Base::Float);
            for (row, word) in tightest.iter_mut().enumerate() {
                let terms = values.iter().zip(limit).map(|(values, term)| (values.at(row), term.is_negated));
                let sum =
                    if is_float { float_limit(terms, if is_high { 1.0 } else { -1.0 }) } else { int_limit(terms) };
                *word = sum.map_or(*word, |sum| if is_high { sum.min(*word) } else { sum.max(*word) });
            }
            self.recycle(values);
        }
        tightest
    }

    /// Joins with a history, each of whose groups is in the order of some ticks.
    pub fn join_by_tick(
        &mut self,
        table: &Table,
        (index, groups): (&Index, &[u32]),
        windows: &Windows,
        (scan, step): (&Scan, &Step),
        frame: &Frame,
        sink: &mut Sink<'_, 'a>,
    ) -> Result<Outcome, Halt> {
        let column = scan.narrowing.as_ref().and_then(|it| it.ticks).expect("the scan goes by ticks");
        let ticks = table.rows().column(column);
        let stretches = stretches((index, groups), windows, ticks, ticks);
        match self.arrangement((scan, step), table, frame.len, stretches.iter().map(|it| it.len()).sum())? {
            Some(arrangement) => self.join_arranged(table, &arrangement, (scan, step), frame, sink),
            None => self.join_stretches(table, (stretches, ticks), (scan, step), frame, sink),
        }
    }

    pub fn join_arranged(
        &mut self,
        table: &Table,
        Arrangement { index, order, reach }: &Arrangement,
        (scan, step): (&Scan, &Step),
        frame: &Frame,
        sink: &mut Sink<'_, 'a>,
    ) -> Result<Outcome, Halt> {
        let narrowing = scan.narrowing.as_deref().expect("only a scan with a narrowing is arranged");
        let computed: Vec<_> = narrowing.equal.iter().map(|[_, of_batch]| self.eval_words(of_batch, frame)).collect();
        let windows = self.windows(narrowing, step, frame)?;
        let (mut keys, mut groups) = (frame.columns(scan.keys.iter().map(|&(_, var)| var)), vec![]);
        keys.extend(computed.iter().map(Vec::as_slice));
        index.find(&keys, frame.len, &mut groups);
        let stretches = match narrowing.order {
            Some(_) => stretches((index, &groups), &windows, order, reach.as_ref().unwrap_or(order)),
            None => groups.iter().map(|&group| index.members(group)).collect(),
        };
        self.join_stretches(table, (stretches, order), (scan, step), frame, sink)
    }

    fn join_stretches(
        &mut self,
        table: &Table,
        (mut stretches, order): (Vec<&[Slot]>, &[Word]),
        (scan, step): (&Scan, &Step),
        frame: &Frame,
        sink: &mut Sink<'_, 'a>,
    ) -> Result<Outcome, Halt> {
        if let Some(search) = scan.narrowing.as_ref().and_then(|it| it.search) {
            self.cut_short(search, &mut stretches, order, frame);
        }
        let binds = bound_columns(scan, table);
        let mut join = Join::new(self, step, frame, &binds).expecting(|| stretches.iter().map(|it| it.len()).sum());
        for (row, stretch) in stretches.into_iter().enumerate() {
            join.add(self, row, stretch, sink)?;
        }
        join.finish(self, sink)
    }
}

/// The part of each row's group in its window. Both `order` and `reach` ascend in a group.
fn stretches<'i>(
    (index, groups): (&'i Index, &[u32]),
    windows: &Windows,
    order: &[Word],
    reach: &[Word],
) -> Vec<&'i [Slot]> {
    let stretch = |(row, &group): (usize, &u32)| {
        let group = index.members(group);
        let group = &group[..group.partition_point(|&slot| order[slot as usize] <= windows.highs[row])];
        &group[group.partition_point(|&slot| reach[slot as usize] < windows.lows[row])..]
    };
    groups.iter().enumerate().map(stretch).collect()
}
