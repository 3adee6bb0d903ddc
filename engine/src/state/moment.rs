//! All that plans read at one tick. A running world moves one forward; a question about the past fills one from the
//! chronicle.

use std::sync::Arc;

use whilom_query::program::{Change, Kind, Program};
use whilom_query::value::{NONE, Tick, TypeId, Word};

use super::{Applied, Changes, KINDS, State};
use crate::error::Error;
use crate::exec::{Cost, Meter, Scene, Sight};
use crate::history::{Chronicle, History, parts, state_at};
use crate::table::Slot;

pub(crate) struct Moment {
    pub program: Arc<Program>,
    pub seed: u64,
    pub now: Tick,
    pub state: State,
    pub changes: Changes,
    pub history: History,
}

impl Moment {
    /// With no rows.
    pub fn new(program: Arc<Program>, seed: u64, now: Tick) -> Moment {
        let (state, changes, history) = Default::default();
        let mut moment = Moment { program: program.clone(), seed, now, state, changes, history };
        moment.state.grow(&program);
        moment.changes.grow(&program);
        moment
    }

    pub fn scene<'a>(&'a self, sight: Sight<'a>, chronicle: &'a Chronicle, meter: &'a Meter) -> Scene<'a> {
        let Moment { program, seed, now, state, changes, history } = self;
        Scene {
            program,
            seed: *seed,
            now: *now,
            sight,
            state,
            changes,
            history,
            chronicle,
            given: None,
            fresh: None,
            meter,
        }
    }

    /// The columns of each index that a type's rows or events have had, and what building that has cost.
    pub fn index_costs(&self, ty: TypeId) -> Vec<(Vec<usize>, Cost)> {
        let events = KINDS.map(|change| self.changes.delta(ty).table(change));
        events.into_iter().chain([self.state.table(ty)]).flat_map(|table| table.index_costs()).collect()
    }

    /// Makes a type's changes to the state. `updated` has the slots of its updates, if the caller knows them all.
    pub fn apply(&mut self, ty: TypeId, updated: Option<Vec<Slot>>) -> Applied {
        let (delta, layout) = (self.changes.delta(ty), self.state.layout(ty));
        if delta.alters_state() {
            super::apply(self.state.table_mut(ty), layout, delta, updated)
        } else {
            Applied::default()
        }
    }

    /// The same for a type that has no timers, whose slots can be renumbered freely.
    pub fn apply_and_compact(&mut self, ty: TypeId) {
        if !self.apply(ty, None).ended.is_empty() {
            self.state.table_mut(ty).compact();
        }
    }

    /// Adds changes from the chronicle to the tick's.
    pub fn take_recorded(&mut self, ty: TypeId, change: Change, columns: &[&[Word]], len: usize) {
        let delta = self.changes.delta_mut(ty);
        delta.table_mut(change).insert(columns, len);
        if change == Change::Start && matches!(self.program.ty(ty).kind, Kind::Existent) {
            delta.starting.append(&delta.started.rows().clone().with_constant(NONE));
        }
    }

    /// In tick 0, puts the rows that a type starts in the state, and leaves its updates for later.
    pub fn set_up_started(&mut self, ty: TypeId) {
        let updated = std::mem::take(&mut self.changes.delta_mut(ty).updated);
        self.apply(ty, None);
        let delta = self.changes.delta_mut(ty);
        (delta.set_up, delta.updated) = (delta.started.len(), updated);
    }

    /// Reads a type's rows as of `now` from the world's file.
    pub fn recall_state(&mut self, ty: TypeId, chronicle: &Chronicle) -> Result<(), Error> {
        if !self.program.ty(ty).is_event() {
            *self.state.table_mut(ty) = state_at(&self.program, chronicle, ty, self.now)?;
        }
        Ok(())
    }

    /// Reads a type's changes in `now` from the world's file. Those of a transient type are in the tick's snapshot.
    pub fn recall_changes(&mut self, ty: TypeId, chronicle: &Chronicle) -> Result<(), Error> {
        let def = self.program.ty(ty);
        self.changes.delta_mut(ty).clear();
        for change in KINDS.into_iter().filter(|&change| (change == Change::Occur) == def.is_event()) {
            let rows = match def.transient {
                true => chronicle.snapshot_rows(
                    &self.program,
                    self.now,
                    &parts::changes(def, change),
                    &super::column_types(def),
                )?,
                false => Some(chronicle.read(&self.program, ty, change, self.now..=self.now)?.rows),
            };
            rows.into_iter().for_each(|rows| _ = self.changes.delta_mut(ty).table_mut(change).append(&rows));
        }
        Ok(())
    }
}
