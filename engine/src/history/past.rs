//! One table of history: a log of changes, or stretches of ticks in which rows held.

use whilom_query::plan::{Layout, Source};
use whilom_query::program::{Change, Program};
use whilom_query::value::{ESCHATON, Tick, TypeId, Word};

use super::Chronicle;
use super::tape::{ALTERING, each_delta, state_at};
use crate::error::Error;
use crate::exec::Scene;
use crate::state::Delta;
use crate::table::{ABSENT, RowSet, Rows, Slot, Table};

/// Its rows are in the order of their ticks, or of the ticks at which their stretches begin.
#[derive(Debug)]
pub(crate) struct Past {
    source: Source,
    layout: Layout,
    table: Table,
    /// The tick at which each stretch that is over ended, ascending.
    ends: Vec<Tick>,
    /// Every identity that has had a stretch, with the slot of its last.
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
        Past {
            source,
            layout,
            table: Table::plain(width),
            ends: vec![],
            latest: RowSet::new(layout.identity, layout.identity + 1),
        }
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
            Source::Lifetimes(ty) => {
                each_delta(program, chronicle, (ty, &[Change::Start, Change::End]), (-1, high), |tick, it| {
                    past.add(tick, it)
                })?;
            }
            Source::Versions(ty) => {
                if low > 0 {
                    let before = state_at(program, chronicle, ty, low - 1)?;
                    past.begin(low - 1, &before.rows().gather(&before.slots()));
                }
                each_delta(program, chronicle, (ty, &ALTERING), (low - 1, high), |tick, it| past.add(tick, it))?;
            }
            _ => unreachable!("{source:?} is not history"),
        }
        Ok(past)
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

    fn begin(&mut self, tick: Tick, rows: &Rows) {
        if rows.is_empty() {
            return;
        }
        let (identity, next) = (self.layout.identity, self.table.len() as Word);
        let known = self.latest.len() as Slot;
        let places = self.latest.add(&Rows::copied(&rows.columns(..identity), 0..rows.len()).with_constant(0));
        (next..)
            .zip(&places)
            .for_each(|(slot, &place)| self.latest.rows_mut().column_mut(identity)[place as usize] = slot);
        let mut stretches = Rows::copied(&rows.columns(..self.first_column()), 0..rows.len())
            .with_constant(tick)
            .with_constant(ESCHATON);
        if let Source::Lifetimes(_) = self.source {
            stretches.push_column(places.iter().map(|&place| Word::from(place >= known)).collect());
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
        self.ends.resize(self.ends.len() + slots.len(), tick);
    }

    /// Drops what is only about earlier ticks. Lifetimes are always whole.
    pub(super) fn forget_before(&mut self, tick: Tick) {
        let (rows, identity) = (self.table.rows(), self.layout.identity);
        let is_log = matches!(self.source, Source::Log(..));
        let last = rows.column(rows.width() - 1);
        let kept = rows.gather(&rows.positions(|row| last[row] > tick - Tick::from(is_log)));
        if !is_log {
            self.ends.retain(|&end| end > tick);
            self.latest.clear();
            let places = self.latest.add(&kept.clone().narrowed(identity).with_constant(0));
            (0..)
                .zip(places)
                .for_each(|(slot, place)| self.latest.rows_mut().column_mut(identity)[place as usize] = slot);
        }
        self.table = kept.into();
    }

    /// How many stretches hold a tick: those that have begun, less those that are over.
    pub fn count_at(&self, tick: Tick) -> usize {
        let begun = self.table.rows().column(self.first_column()).partition_point(|&first| first <= tick);
        begun - self.ends.partition_point(|&end| end <= tick)
    }

    /// Adds those of some ascending slots whose stretches hold a tick. If they are of one row, only one can.
    #[inline]
    pub fn holding(&self, slots: &[Slot], tick: Tick, of_one_row: bool, out: &mut Vec<Slot>) {
        let (firsts, ends) =
            (self.table.rows().column(self.first_column()), self.table.rows().column(self.first_column() + 1));
        let begun = slots.partition_point(|&slot| firsts[slot as usize] <= tick);
        let candidates = &slots[if of_one_row { begun.saturating_sub(1) } else { 0 }..begun];
        out.extend(candidates.iter().filter(|&&slot| ends[slot as usize] > tick));
    }
}
