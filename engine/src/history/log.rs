//! Rows with their ticks: what a stream holds.

use std::ops::RangeInclusive;

use whilom_query::program::Program;
use whilom_query::value::{Tick, Ty};
use whilom_storage::Segment;

use super::{from_block, to_block};
use crate::error::Error;
use crate::table::{Columns, Rows};

/// Rows, each with its tick, ascending.
#[derive(Clone, Debug, Default)]
pub(crate) struct Log {
    pub ticks: Vec<Tick>,
    pub rows: Rows,
}

impl Log {
    pub fn new(width: usize) -> Log {
        Log { ticks: vec![], rows: Rows::new(width) }
    }

    pub fn with_room(width: usize, rows: usize) -> Log {
        Log { ticks: Vec::with_capacity(rows), rows: Rows::with_room(width, rows) }
    }

    pub fn from_segment(segment: Segment, types: &[Ty], program: &Program) -> Result<Log, Error> {
        Ok(Log { rows: from_block(segment.block, types, program)?, ticks: segment.ticks })
    }

    /// The positions of the rows in these ticks.
    pub fn span(&self, ticks: &RangeInclusive<Tick>) -> std::ops::Range<usize> {
        let start = self.ticks.partition_point(|tick| tick < ticks.start());
        start..start + self.ticks[start..].partition_point(|tick| tick <= ticks.end())
    }

    /// Adds the rows of a tick that is not before its last.
    pub fn add(&mut self, tick: Tick, rows: &Rows) {
        if !rows.is_empty() {
            self.rows.append(rows);
            self.ticks.resize(self.rows.len(), tick);
        }
    }

    /// The rows of a tick, if they are next after those that have been `played`.
    pub fn next_rows(&self, played: &mut usize, tick: Tick) -> Option<(Columns<'_>, usize)> {
        let (start, len) = (*played, self.ticks[*played..].iter().take_while(|&&it| it == tick).count());
        *played += len;
        (len > 0).then(|| (self.rows.columns(..).iter().map(|column| &column[start..start + len]).collect(), len))
    }

    /// Takes the rows through a tick, and leaves the later ones.
    pub fn take_through(&mut self, tick: Tick) -> Log {
        let later = self.ticks.partition_point(|&it| it <= tick)..self.ticks.len();
        if later.start == 0 {
            return Log::new(self.rows.width());
        }
        let rest = Log { ticks: self.ticks.split_off(later.start), rows: Rows::copied(&self.rows.columns(..), later) };
        let Log { ticks, rows } = std::mem::replace(self, rest);
        let mut columns = rows.into_columns();
        columns.iter_mut().for_each(|column| column.truncate(ticks.len()));
        Log { rows: Rows::from_columns(columns, ticks.len()), ticks }
    }

    /// The rows of several logs of one width, of which there is at least one.
    pub fn merged(logs: Vec<Log>) -> Log {
        let mut logs = logs.into_iter();
        let mut all = logs.next().expect("there is a log");
        for log in logs {
            all.ticks.extend_from_slice(&log.ticks);
            all.rows.append(&log.rows);
        }
        if all.ticks.is_sorted() {
            return all;
        }
        let mut order: Vec<u32> = (0..all.ticks.len() as u32).collect();
        order.sort_by_key(|&row| all.ticks[row as usize]);
        Log { ticks: order.iter().map(|&row| all.ticks[row as usize]).collect(), rows: all.rows.gather(&order) }
    }

    /// Adds another's rows in some ticks.
    pub(super) fn extend(&mut self, from: &Log, ticks: &RangeInclusive<Tick>) {
        let span = from.span(ticks);
        if !span.is_empty() {
            self.ticks.extend_from_slice(&from.ticks[span.clone()]);
            self.rows.extend(&from.rows.columns(..), span);
        }
    }

    /// A copy of some columns of its rows in some ticks.
    pub(super) fn part(&self, ticks: &RangeInclusive<Tick>, columns: &[usize]) -> Log {
        let span = self.span(ticks);
        if span.is_empty() {
            return Log::new(columns.len());
        }
        Log {
            ticks: self.ticks[span.clone()].to_vec(),
            rows: Rows::copied(&self.rows.pick(columns.iter().copied()), span),
        }
    }

    pub fn into_segment(self, types: &[Ty], program: &Program, revision: usize) -> Segment {
        let block = to_block(self.rows, types, &program.vocabulary.texts);
        Segment { revision: revision as u32, ticks: self.ticks, block }
    }
}
