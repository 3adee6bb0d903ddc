//! Rebuilds what a rule, pattern or view saw in a recorded tick, one type at a time as it is read.
//!
//! The state before a tick and the tick's changes are all that its rules saw, and the chronicle has both. Only transient
//! types and the steps of the set-up need a machine.

use std::sync::Arc;

use whilom_query::plan::Reads;
use whilom_query::program::{Change, Kind};
use whilom_query::value::{NONE, Tick, TypeId};

use super::Archive;
use crate::error::Error;
use crate::exec::{Scene, Sight};
use crate::history::state_at;
use crate::machine::strike;
use crate::state::{KINDS, Moment};

const MOST_SCENES: usize = 8;

/// A point of view in the past.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Vantage {
    pub tick: Tick,
    pub viewer: Viewer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Viewer {
    /// A step of tick 0's set-up: the facts, and then each `initially` rule.
    SetUp(u32),
    Rule,
    Pattern,
    Query,
}

impl Vantage {
    pub fn after(tick: Tick) -> Vantage {
        Vantage { tick, viewer: Viewer::Query }
    }

    /// The last tick that it can read with `at`.
    pub fn finished(self) -> Tick {
        self.tick - Tick::from(self.viewer != Viewer::Query)
    }

    /// The tick as of which it sees the state.
    pub fn state_tick(self) -> Tick {
        self.finished().max(0)
    }

    /// How many steps of the set-up have made the state that it sees, if no tick has.
    pub(super) fn steps_seen(self) -> Option<u32> {
        match self.viewer {
            Viewer::SetUp(step) => Some(step),
            Viewer::Rule if self.tick == 0 => Some(u32::MAX),
            _ => None,
        }
    }
}

pub(super) struct Rebuilt {
    vantage: Vantage,
    moment: Moment,
    states: Vec<TypeId>,
    changes: Vec<TypeId>,
}

impl Archive<'_> {
    /// Looks at a scene that has all that `reads` names.
    pub fn look<T>(&mut self, vantage: Vantage, reads: &Reads, look: impl FnOnce(&Scene) -> T) -> Result<T, Error> {
        self.refuse_if_cancelled()?;
        let mut scene = match self
            .scenes
            .iter()
            .position(|it| it.vantage == vantage && Arc::ptr_eq(&it.moment.program, &self.program))
        {
            Some(at) => self.scenes.remove(at),
            None => self.empty_scene(vantage),
        };
        // In tick 0, `during` reads the rows that are set up.
        let set_up = reads.history.iter().filter(|_| vantage.steps_seen().is_some());
        for &ty in reads.state.iter().chain(set_up) {
            self.fill_state(&mut scene, ty)?;
        }
        for &(ty, _) in &reads.events {
            self.fill_changes(&mut scene, ty)?;
        }
        // A rule that read a start of which it could not know would have failed its tick.
        let sight = if vantage.viewer == Viewer::Query { Sight::Query } else { Sight::Pattern };
        self.world.meter.restart();
        let seen = look(&scene.moment.scene(sight, &self.world.chronicle, &self.world.meter));
        self.scenes.truncate(MOST_SCENES - 1);
        self.scenes.insert(0, scene);
        Ok(seen)
    }

    fn empty_scene(&self, vantage: Vantage) -> Rebuilt {
        let program = self.program.clone();
        let mut moment = Moment::new(program.clone(), self.world.ledger.seed_after(vantage.tick - 1), vantage.tick);
        if vantage.tick > 0 {
            strike(&program, &mut moment);
        }
        Rebuilt { vantage, moment, states: vec![], changes: vec![] }
    }

    fn fill_state(&mut self, scene: &mut Rebuilt, ty: TypeId) -> Result<(), Error> {
        if scene.states.contains(&ty) {
            return Ok(());
        }
        scene.states.push(ty);
        let (program, tick) = (scene.moment.program.clone(), scene.vantage.state_tick());
        let table = scene.moment.state.table_mut(ty);
        match scene.vantage.steps_seen() {
            Some(steps) => _ = table.append(&self.set_up(steps)?.moment.state.rows(ty)),
            None if program.ty(ty).transient => {
                self.glimpse(tick)?.state(&program.ty(ty).name).into_iter().for_each(|it| _ = table.append(it))
            }
            None => *table = state_at(&program, &self.world.chronicle, ty, tick)?,
        }
        if matches!(program.ty(ty).kind, Kind::Existent) && scene.vantage.viewer != Viewer::Query {
            // The features of those that start in the tick can be read too.
            self.fill_changes(scene, ty)?;
        }
        Ok(())
    }

    fn fill_changes(&mut self, scene: &mut Rebuilt, ty: TypeId) -> Result<(), Error> {
        let program = scene.moment.program.clone();
        let def = program.ty(ty);
        let is_set_up = matches!(scene.vantage.viewer, Viewer::SetUp(_));
        if scene.changes.contains(&ty) || is_set_up || matches!(def.kind, Kind::Clock(_)) {
            return Ok(());
        }
        scene.changes.push(ty);
        if def.transient {
            let (glimpse, delta) = (self.glimpse(scene.vantage.tick)?, scene.moment.changes.delta_mut(ty));
            for change in KINDS {
                glimpse
                    .changes(&def.name, change)
                    .into_iter()
                    .for_each(|rows| _ = delta.table_mut(change).append(rows));
            }
        } else {
            scene.moment.recall_changes(ty, &self.world.chronicle)?;
        }
        if matches!(def.kind, Kind::Existent) {
            let delta = scene.moment.changes.delta_mut(ty);
            delta.starting.append(&delta.table(Change::Start).rows().clone().with_constant(NONE));
        }
        Ok(())
    }
}
