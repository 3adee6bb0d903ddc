//! One table of history: a log of changes, or stretches of ticks in which rows held.

use std::ops::Range;

use whilom_query::plan::{Layout, Source};
use whilom_query::program::{Change, Program};
use whilom_query::value::{ESCHATON, Tick, TypeId, Word};

use super::tape::each_delta;
use super::{Chronicle, state_at};
use crate::error::Error;
use crate::exec::Scene;
use crate::state::Delta;
use crate::table::{ABSENT, RowSet, Rows, Slot, Table};

/// The changes that alter state.
const ALTERING: [Change; 3] = [Change::Start, Change::Update(0), Change::End];

/// A log is in the order of its ticks, and versions are in the order in which they begin. Lifetimes are in that order
/// only for each identity.
#[derive(Debug)]
pub(crate) struct Past {
    source: Source,
    layout: Layout,
    table: Table,
    /// Every identity whose last stretch may still end or be followed by another, with that stretch's slot.
    latest: RowSet,
}

impl Past {
    pub fn new(program: &Program, source: Source) -> Past {
        let layout = Layout::of(program.ty(source.ty().expect("history is of a type")));
        let width = match source {
            Source::Lifetimes(_) => layout.identity + 3,
            Source::Versions(_) => layout.stored + 2,
            _ => layout.width + 1,
        };
        Past { source, layout, table: Table::plain(width), latest: RowSet::new(layout.identity, layout.identity + 1) }
    }

    /// Reads what is needed to answer for the ticks from `low` through `high`.
    pub(super) fn read(
        program: &Program,
        chronicle: &Chronicle,
        source: Source,
        low: Tick,
        high: Tick,
    ) -> Result<Past, Error> {
        let mut past = Past::new(program, source);
        match source {
            Source::Log(ty, change) => {
                let mut log = chronicle.read(program, ty, change, low..=high)?;
                log.rows.push_column(log.ticks);
                past.table = log.rows.into();
            }
            Source::Lifetimes(ty) => past.read_lifetimes(program, chronicle, ty, high)?,
            Source::Versions(ty) => {
                // The caller adds the tick after `high`, which may be `low` and must not be taken in twice.
                let low = low.min(high);
                if low > 0 {
                    past.begin_with(low, state_at(program, chronicle, ty, low)?.into_rows());
                }
                let known = if low > 0 { low } else { -1 };
                each_delta(program, chronicle, (ty, &ALTERING), (known, high), |tick, it| past.add(tick, it))?;
            }
            _ => unreachable!("{source:?} is not history"),
        }
        Ok(past)
    }

    /// An end carries the tick of its start, so the lifetimes are the ends and the rows that are left.
    fn read_lifetimes(
        &mut self,
        program: &Program,
        chronicle: &Chronicle,
        ty: TypeId,
        last: Tick,
    ) -> Result<(), Error> {
        let Layout { identity, stored, .. } = self.layout;
        let mut lives = Rows::new(identity + 2);
        let wanted: Vec<usize> = (0..identity).chain([stored]).collect();
        chronicle.each_stretch_of(program, ty, Change::End, 0..=last, &wanted, &mut |log| {
            let mut columns = log.rows.columns(..);
            columns.push(&log.ticks);
            lives.extend(&columns, 0..log.ticks.len());
            Ok(())
        })?;
        let (ended, left) = (lives.len(), state_at(program, chronicle, ty, last)?);
        lives.append(&Rows::gathered(&left.rows().pick(wanted), &left.slots()).with_constant(ESCHATON));
        let firsts = if program.starts_once(ty) {
            // None starts twice.
            self.note_latest(&lives, ended..lives.len(), ended);
            vec![1; lives.len()]
        } else {
            self.note_latest(&lives, 0..lives.len(), 0)
        };
        lives.push_column(firsts);
        self.table = lives.into();
        Ok(())
    }

    /// Makes some stretches, whose slots count from `first`, the latest of their identities. Gives 1 for each that is
    /// its identity's first, and 0 for the others.
    fn note_latest(&mut self, stretches: &Rows, which: Range<usize>, first: usize) -> Vec<Word> {
        let (identity, mut known) = (self.layout.identity, self.latest.len() as Slot);
        let places = self.latest.add(&Rows::copied(&stretches.columns(..identity), which).with_constant(0));
        let slots = self.latest.rows_mut().column_mut(identity);
        let note = |(slot, place): (Word, Slot)| {
            slots[place as usize] = slot;
            let is_first = place == known;
            known += Slot::from(is_first);
            Word::from(is_first)
        };
        (first as Word..).zip(places).map(note).collect()
    }

    /// The lifetimes that the rules of tick 0 see: those of the rows that are set up, none of which has held yet.
    pub(super) fn of_set_up(scene: &Scene, ty: TypeId) -> Past {
        let past = Past::new(scene.program, Source::Lifetimes(ty));
        let rows = scene.state.rows(ty).narrowed(past.layout.identity);
        Past { table: rows.with_constant(0).with_constant(ESCHATON).with_constant(0).into(), ..past }
    }

    pub fn table(&self) -> &Table {
        &self.table
    }

    pub fn identity(&self) -> usize {
        self.layout.identity
    }

    /// The column at which a stretch begins. It ends at the next.
    fn first_column(&self) -> usize {
        if let Source::Lifetimes(_) = self.source { self.layout.identity } else { self.layout.stored }
    }

    /// Adds the next tick's changes.
    pub(super) fn add(&mut self, tick: Tick, delta: &Delta) {
        if let Source::Log(_, change) = self.source {
            if !delta.table(change).is_empty() {
                self.table.append(&delta.table(change).rows().clone().with_constant(tick));
            }
            return;
        }
        self.close(tick, delta.ended.rows());
        if delta.updated.is_empty() || matches!(self.source, Source::Lifetimes(_)) {
            return self.begin(tick, delta.started.rows());
        }
        self.close(tick, delta.updated.rows());
        if delta.started.is_empty() {
            return self.begin(tick, delta.updated.rows());
        }
        // A row that is updated as it starts never holds its first values.
        let mut newest = RowSet::new(self.layout.identity, self.layout.width);
        newest.add(delta.updated.rows());
        newest.add(delta.started.rows());
        self.begin(tick, newest.rows());
    }

    /// Takes the rows that hold in the first tick that it is to answer for as its first versions.
    fn begin_with(&mut self, tick: Tick, rows: Rows) {
        let mut latest = Rows::copied(&rows.columns(..self.layout.identity), 0..rows.len());
        latest.push_column((0..rows.len() as Word).collect());
        self.latest.absorb(latest);
        self.table = rows.narrowed(self.layout.stored).with_constant(tick).with_constant(ESCHATON).into();
    }

    fn begin(&mut self, tick: Tick, rows: &Rows) {
        if rows.is_empty() {
            return;
        }
        let firsts = self.note_latest(rows, 0..rows.len(), self.table.len());
        let mut stretches = Rows::copied(&rows.columns(..self.first_column()), 0..rows.len())
            .with_constant(tick)
            .with_constant(ESCHATON);
        if let Source::Lifetimes(_) = self.source {
            stretches.push_column(firsts);
        }
        self.table.append(&stretches);
    }

    fn close(&mut self, tick: Tick, rows: &Rows) {
        if rows.is_empty() {
            return;
        }
        let (identity, end, mut slots) = (self.layout.identity, self.first_column() + 1, vec![]);
        self.latest.find(&rows.columns(..identity), rows.len(), &mut slots);
        slots.retain(|&place| place != ABSENT);
        slots.iter_mut().for_each(|place| *place = self.latest.rows().column(identity)[*place as usize] as Slot);
        slots.retain(|&slot| self.table.rows().column(end)[slot as usize] == ESCHATON);
        self.table.write(end, &slots, &vec![tick; slots.len()]);
    }

    /// Drops what is only about earlier ticks. Lifetimes are always whole.
    pub(super) fn forget_before(&mut self, tick: Tick) {
        let rows = self.table.rows();
        let is_log = matches!(self.source, Source::Log(..));
        let last = rows.column(rows.width() - 1);
        let kept = rows.gather(&rows.positions(|row| last[row] > tick - Tick::from(is_log)));
        if !is_log {
            self.latest.clear();
            self.note_latest(&kept, 0..kept.len(), 0);
        }
        self.table = kept.into();
    }

    /// Adds those of some ascending slots whose stretches hold a tick from `first` through `last`. If they are of one row
    /// and those ticks are one, `of_one_row` finds it by searching.
    #[inline]
    pub fn holding(&self, slots: &[Slot], [first, last]: [Tick; 2], of_one_row: bool, out: &mut Vec<Slot>) {
        let (firsts, ends) =
            (self.table.rows().column(self.first_column()), self.table.rows().column(self.first_column() + 1));
        let has_begun = |&slot: &Slot| firsts[slot as usize] <= last;
        let is_ordered = of_one_row || matches!(self.source, Source::Versions(_));
        let begun = if is_ordered { slots.partition_point(has_begun) } else { slots.len() };
        let candidates = &slots[if of_one_row { begun.saturating_sub(1) } else { 0 }..begun];
        out.extend(candidates.iter().filter(|&slot| ends[*slot as usize] > first && has_begun(slot)));
    }
}
