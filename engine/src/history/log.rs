//! Rows with their ticks: what a stream holds.

use std::ops::RangeInclusive;

use whilom_query::program::Program;
use whilom_query::value::{Tick, Ty};
use whilom_storage::Segment;

use super::{from_block, to_block};
use crate::error::Error;
use crate::table::Rows;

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

    pub fn from_segment(segment: Segment, types: &[Ty], program: &Program) -> Result<Log, Error> {
        Ok(Log { rows: from_block(segment.block, types, program)?, ticks: segment.ticks })
    }

    /// The positions of the rows in these ticks.
    pub fn span(&self, ticks: &RangeInclusive<Tick>) -> std::ops::Range<usize> {
        let start = self.ticks.partition_point(|tick| tick < ticks.start());
        start..start + self.ticks[start..].partition_point(|tick| tick <= ticks.end())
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
