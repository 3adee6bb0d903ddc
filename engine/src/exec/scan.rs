//! Joins a batch with a table.

use smallvec::SmallVec;
use whilom_query::plan::{Gives, Scan, Source, Step};
use whilom_query::program::VarId;
use whilom_query::value::{Tick, Word};

use super::frame::Frame;
use super::join::Join;
use super::runner::{Halt, Outcome, Runner, Sink};
use crate::table::{ABSENT, Index, Slot, Table, gather};

/// The variables that a scan binds, each with the column that it takes.
pub(super) fn bound_columns<'t>(scan: &Scan, table: &'t Table) -> SmallVec<[(VarId, &'t [Word]); 8]> {
    scan.binds.iter().map(|&(column, var)| (var, table.rows().column(column))).collect()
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
        if frame.len == 1 && ticks.is_none() && self.prefers_chronicle(scan) {
            return self.join_chronicle(scan, step, frame, sink);
        }
        let by_tick = scan.narrowing.as_deref().filter(|it| it.ticks.is_some());
        let windows = by_tick.map(|narrowing| self.windows(narrowing, step, frame)).transpose()?;
        // An arrangement is of one table, so a scan that may get one reads the whole log.
        let span = windows.as_ref().filter(|_| by_tick.is_some_and(|it| it.equal.is_empty()));
        let span = span.map(|windows| windows.ticks(scene.finished()));
        let past = scene.history.for_scan(scene, scan.source, span.as_ref().map(|it| &it[..]).or(ticks))?;
        let inside;
        let table = match scan.source {
            Source::Inside(ty, of) => {
                let [domains, ticks] =
                    [2, 1].map(|back| &frame.column(scan.keys[scan.keys.len() - back].1)[..frame.len]);
                inside = crate::domains::inside(scene, [ty, of], domains, ticks)?;
                &inside
            }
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
            let mut slots = self.pool.positions();
            table.find(&frame.columns(scan.keys.iter().map(|&(_, var)| var)), frame.len, &mut slots);
            return Ok(self.apply_only_matches(slots, table, scan, step, frame));
        }
        if columns.is_empty() && scan.as_of.is_none() && table.is_dense() && windows.is_none() {
            return match self.arrangement((scan, step), table, frame.len, frame.len * table.len())? {
                Some(arrangement) => self.join_arranged(table, &arrangement, (scan, step), frame, sink),
                None => Join::new(self, step, frame, &bound_columns(scan, table)).cross(self, table.len(), sink),
            };
        }
        if frame.len == 1 && scan.gives == Gives::Each && matches!(scan.source, Source::Event(..) | Source::Fresh(..)) {
            return self.sieve(table, scan, step, frame, sink);
        }
        let (index, mut groups) = (table.index(&columns), self.pool.positions());
        index.find(&frame.columns(scan.keys.iter().map(|&(_, var)| var)), frame.len, &mut groups);
        let outcome = match (past.as_deref().filter(|_| scan.as_of.is_some()), &windows) {
            (Some(past), _) => self.join_as_of(past, (&index, &groups), scan, step, frame, sink),
            (_, Some(windows)) => self.join_by_tick(table, (&index, &groups), windows, (scan, step), frame, sink),
            _ => self.join_groups(table, (&index, &groups), scan, step, frame, sink),
        };
        self.pool.give_positions(groups);
        outcome
    }

    /// For one row, looking through a tick's events is cheaper than indexing them.
    fn sieve(
        &mut self,
        table: &Table,
        scan: &Scan,
        step: &Step,
        frame: &Frame,
        sink: &mut Sink<'_, 'a>,
    ) -> Result<Outcome, Halt> {
        let slots = self.sift_for_one(scan, &table.rows().pick(scan.keys.iter().map(|it| it.0)), frame);
        let binds = bound_columns(scan, table);
        let mut join = Join::new(self, step, frame, &binds).expecting(|| slots.len());
        join.add(self, 0, &slots, sink)?;
        self.pool.give_positions(slots);
        join.finish(self, sink)
    }

    /// The positions at which some columns, one for each of the scan's keys, hold what the batch's one row asks for.
    pub fn sift_for_one(&mut self, scan: &Scan, columns: &[&[Word]], frame: &Frame) -> Vec<Slot> {
        let mut keys = columns.iter().zip(&scan.keys).map(|(column, &(_, var))| (column, frame.column(var)[0]));
        let (first, wanted) = keys.next().expect("a scan without keys is a cross join");
        let mut slots = self.pool.positions_where(first, |word| word == wanted);
        keys.for_each(|(column, wanted)| slots.retain(|&slot| column[slot as usize] == wanted));
        slots
    }

    fn join_groups(
        &mut self,
        table: &Table,
        (index, groups): (&Index, &[u32]),
        scan: &Scan,
        step: &Step,
        frame: &mut Frame,
        sink: &mut Sink<'_, 'a>,
    ) -> Result<Outcome, Halt> {
        let mut sizes = self.pool.empty_words();
        index.sizes(groups, &mut sizes);
        if scan.gives != Gives::Each {
            return Ok(self.apply_counts(scan.gives, sizes, step, frame));
        }
        if scan.narrowing.is_some()
            && let Some(arrangement) =
                self.arrangement((scan, step), table, frame.len, sizes.iter().sum::<Word>() as usize)?
        {
            self.pool.give(sizes);
            return self.join_arranged(table, &arrangement, (scan, step), frame, sink);
        }
        // This also brings every group into the cache at once, before the loop below waits for them one by one.
        let mut firsts = self.pool.positions();
        index.firsts(groups, &mut firsts);
        let has_several = sizes.iter().fold(0, |bits, size| bits | size) > 1;
        self.pool.give(sizes);
        if !has_several {
            return Ok(self.apply_only_matches(firsts, table, scan, step, frame));
        }
        let (binds, matched) = (bound_columns(scan, table), self.pool.positions_where(&firsts, |slot| slot != ABSENT));
        let total = || matched.iter().map(|&row| index.members(groups[row as usize]).len()).sum();
        let mut join = Join::new(self, step, frame, &binds).expecting(total);
        for &row in &matched {
            join.add(self, row as usize, index.members(groups[row as usize]), sink)?;
        }
        [firsts, matched].into_iter().for_each(|positions| self.pool.give_positions(positions));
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

    /// Finishes a scan in place from each row's only match, or [`ABSENT`].
    fn apply_only_matches(
        &mut self,
        mut slots: Vec<Slot>,
        table: &Table,
        scan: &Scan,
        step: &Step,
        frame: &mut Frame,
    ) -> Outcome {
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
    pub fn apply_counts(&mut self, gives: Gives, counts: Vec<Word>, step: &Step, frame: &mut Frame) -> Outcome {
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
