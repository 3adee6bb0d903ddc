//! Joins a batch with a table.

use std::sync::Arc;

use smallvec::SmallVec;
use whilom_query::plan::{Gives, Scan, Source, Step};
use whilom_query::program::VarId;
use whilom_query::value::{Tick, Word};

use super::frame::Frame;
use super::generate::Join;
use super::runner::{Halt, Outcome, Runner, Sink};
use crate::history::Past;
use crate::table::{ABSENT, Index, Slot, Table, gather};

/// The matches of each row of a batch.
struct Matches<'m> {
    index: Arc<Index>,
    groups: Vec<u32>,
    /// For an as-of scan: the history, each row's tick, and the last tick that has finished.
    as_of: Option<(&'m Past, &'m [Tick], Tick)>,
    /// Whether the keys name one row, whose stretches cannot overlap.
    one_row: bool,
    holding: Vec<Slot>,
}

impl Matches<'_> {
    #[inline]
    fn of(&mut self, row: usize) -> &[Slot] {
        let members = self.index.members(self.groups[row]);
        let Some((past, ticks, finished)) = self.as_of else { return members };
        self.holding.clear();
        if (0..=finished).contains(&ticks[row]) {
            past.holding(members, ticks[row], self.one_row, &mut self.holding);
        }
        &self.holding
    }
}

impl<'a> Runner<'a> {
    pub fn scan(
        &mut self,
        scan: &Scan,
        step: &Step,
        frame: &mut Frame,
        sink: &mut Sink<'_, 'a>,
    ) -> Result<Outcome, Halt> {
        let scene = self.scene;
        let ticks = self.ticks_asked(scan, frame);
        self.check_readable(scan.source, ticks, step.span)?;
        if let Some((ty, ticks)) = scan.source.ty().zip(scan.as_of.and(ticks))
            && scan.keys.is_empty()
            && scan.gives != Gives::Each
        {
            let mut counts = self.pool.empty_words();
            scene.history.count(scene, ty, &ticks[..frame.len], &mut counts)?;
            return Ok(self.apply_counts(scan.gives, counts, step, frame));
        }
        let past = scene.history.for_scan(scene, scan.source, ticks)?;
        let table = match scan.source {
            Source::State(ty) => scene.state.table(ty),
            Source::Event(ty, change) => scene.changes.table(ty, change),
            Source::Fresh(..) => scene.fresh.expect("a plan with a fresh atom is given its rows"),
            Source::Given => scene.given.expect("a plan with a given table is given one"),
            _ => past.as_deref().expect("the other sources are history").table(),
        };
        let columns: SmallVec<[usize; 8]> = scan.keys.iter().map(|&(column, _)| column).collect();
        if table.is_empty() || columns.is_empty() && scan.gives != Gives::Each {
            let mut counts = self.pool.empty_words();
            counts.resize(frame.len, table.len() as Word);
            return Ok(self.apply_counts(scan.gives, counts, step, frame));
        }
        if table.key_width().is_some_and(|width| columns.iter().copied().eq(0..width)) && scan.as_of.is_none() {
            return Ok(self.look_up(table, scan, step, frame));
        }
        let binds: SmallVec<[(VarId, &[Word]); 8]> =
            scan.binds.iter().map(|&(column, var)| (var, table.rows().column(column))).collect();
        if columns.is_empty() && scan.as_of.is_none() && table.is_dense() {
            return Join::new(self, step, frame, &binds).cross(self, table.len(), sink);
        }
        let (index, mut groups) = (table.index(&columns), self.pool.positions());
        index.find(&frame.columns(scan.keys.iter().map(|&(_, var)| var)), frame.len, &mut groups);
        let as_of = past.as_deref().zip(scan.as_of).map(|(past, var)| (past, frame.column(var), scene.finished()));
        let one_row = as_of.is_some_and(|(past, ..)| columns.iter().copied().eq(0..past.identity()));
        let mut matches = Matches { index, groups, as_of, one_row, holding: vec![] };
        if scan.gives != Gives::Each {
            let mut counts = self.pool.empty_words();
            counts.extend((0..frame.len).map(|row| matches.of(row).len() as Word));
            self.pool.give_positions(matches.groups);
            return Ok(self.apply_counts(scan.gives, counts, step, frame));
        }
        let mut join = Join::new(self, step, frame, &binds);
        for row in 0..frame.len {
            join.add(self, row, matches.of(row), sink)?;
        }
        self.pool.give_positions(matches.groups);
        join.finish(self, sink)
    }

    /// The ticks that a scan of history is about, if the batch says.
    fn ticks_asked<'f>(&self, scan: &Scan, frame: &'f Frame) -> Option<&'f [Tick]> {
        let var = match scan.source {
            Source::Log(ty, _) => {
                let tick = self.scene.state.layout(ty).width;
                scan.keys.iter().find(|&&(column, _)| column == tick).map(|&(_, var)| var)
            }
            _ => scan.as_of,
        };
        var.map(|var| frame.column(var))
    }

    /// A join on a table's identity, which has at most one match for a row and so works in place.
    fn look_up(&mut self, table: &Table, scan: &Scan, step: &Step, frame: &mut Frame) -> Outcome {
        let mut slots = self.pool.positions();
        table.find(&frame.columns(scan.keys.iter().map(|&(_, var)| var)), frame.len, &mut slots);
        if let Gives::Count(out) = scan.gives {
            frame.fill(out).extend(slots.iter().map(|&slot| Word::from(slot != ABSENT)));
        } else {
            let wanted = scan.gives != Gives::Absent;
            let kept = self.pool.positions_where(&slots, |slot| (slot != ABSENT) == wanted);
            if kept.len() < slots.len() && !scan.binds.is_empty() {
                kept.iter().enumerate().for_each(|(to, &from)| slots[to] = slots[from as usize]);
                slots.truncate(kept.len());
            }
            self.keep(step, kept, frame);
            scan.binds.iter().for_each(|&(column, var)| gather(table.rows().column(column), &slots, frame.fill(var)));
        }
        self.pool.give_positions(slots);
        Outcome::InPlace
    }

    /// Finishes a scan from the number of matches of each row. One that gives each match has none here.
    fn apply_counts(&mut self, gives: Gives, counts: Vec<Word>, step: &Step, frame: &mut Frame) -> Outcome {
        if let Gives::Count(out) = gives {
            frame.put(out, counts, &mut self.pool);
        } else {
            let kept = self.pool.positions_where(&counts, |count| (count == 0) == (gives == Gives::Absent));
            self.pool.give(counts);
            self.keep(step, kept, frame);
        }
        Outcome::InPlace
    }
}
