//! Joins each row of a batch with the stretches of its group that hold its tick.

use std::ops::Range;

use hashbrown::HashMap;
use whilom_query::plan::{Gives, Scan, Step};
use whilom_query::value::{Tick, Word};

use super::frame::Frame;
use super::join::Join;
use super::runner::{Flow, Halt, Outcome, Runner, Sink};
use super::scan::bound_columns;
use crate::history::Past;
use crate::table::{Index, Slot};

/// A batch is divided into this many parts, and each of those again.
const PARTS: usize = 8;
/// A group of fewer stretches is simply looked through for each row.
const LARGE_GROUP: usize = 64;

/// Takes a row of the batch, and its matches.
type Visitor<'v> = dyn FnMut(usize, &[Slot]) -> Flow + 'v;

/// What a batch asks of a history.
struct Asked<'b> {
    past: &'b Past,
    index: &'b Index,
    groups: &'b [u32],
    ticks: &'b [Tick],
    finished: Tick,
    /// Whether each group is the stretches of one row, which can be searched by tick.
    is_one_row: bool,
}

/// For some large groups, the stretches that matter to a part of the batch.
type Shortlists = HashMap<u32, Vec<Slot>>;

impl Asked<'_> {
    /// Neighbouring rows mostly ask about neighbouring ticks, so each part of the batch first drops the stretches that
    /// none of its rows can want. A series through time then costs about what it finds.
    fn each_row(&self, rows: Range<usize>, known: &Shortlists, visit: &mut Visitor) -> Flow {
        if rows.len() > PARTS && !self.is_one_row {
            let shortlists = self.shortlists(rows.clone(), known);
            if !shortlists.is_empty() {
                let size = rows.len().div_ceil(PARTS);
                let mut parts = rows.clone().step_by(size).map(|first| first..rows.end.min(first + size));
                return parts.try_for_each(|part| self.each_row(part, &shortlists, visit));
            }
        }
        let mut holding = vec![];
        for row in rows {
            holding.clear();
            if (0..=self.finished).contains(&self.ticks[row]) {
                let candidates = self.candidates(self.groups[row], known);
                self.past.holding(candidates, [self.ticks[row]; 2], self.is_one_row, &mut holding);
            }
            visit(row, &holding)?;
        }
        Ok(())
    }

    fn candidates<'s>(&'s self, group: u32, known: &'s Shortlists) -> &'s [Slot] {
        known.get(&group).map_or(self.index.members(group), Vec::as_slice)
    }

    fn shortlists(&self, rows: Range<usize>, known: &Shortlists) -> Shortlists {
        let mut spans = HashMap::<u32, [Tick; 2]>::new();
        for row in rows.filter(|&row| self.index.members(self.groups[row]).len() >= LARGE_GROUP) {
            let [first, last] = spans.entry(self.groups[row]).or_insert([self.ticks[row]; 2]);
            (*first, *last) = (self.ticks[row].min(*first), self.ticks[row].max(*last));
        }
        let shortlist = |(group, span)| {
            let mut slots = vec![];
            self.past.holding(self.candidates(group, known), span, false, &mut slots);
            (group, slots)
        };
        spans.into_iter().map(shortlist).collect()
    }
}

impl<'a> Runner<'a> {
    pub fn join_as_of(
        &mut self,
        past: &Past,
        (index, groups): (&Index, &[u32]),
        scan: &Scan,
        step: &Step,
        frame: &mut Frame,
        sink: &mut Sink<'_, 'a>,
    ) -> Result<Outcome, Halt> {
        let (ticks, finished) = (frame.column(scan.as_of.expect("the scan is as of a tick")), self.scene.finished());
        let is_one_row = index.columns().iter().copied().eq(0..past.identity());
        let asked = Asked { past, index, groups, ticks, finished, is_one_row };
        if scan.gives != Gives::Each {
            let mut counts = self.pool.empty_words();
            asked.each_row(0..frame.len, &Shortlists::new(), &mut |_, holding| {
                counts.push(holding.len() as Word);
                Ok(())
            })?;
            return Ok(self.apply_counts(scan.gives, counts, step, frame));
        }
        let binds = bound_columns(scan, past.table());
        let mut join = Join::new(self, step, frame, &binds);
        asked.each_row(0..frame.len, &Shortlists::new(), &mut |row, holding| join.add(self, row, holding, sink))?;
        join.finish(self, sink)
    }
}
