//! What only a machine knows, found by running recorded ticks again: transient types, fresh ids, the steps of the
//! set-up, and when a delayed head was computed. One machine is kept, and runs on whenever the next tick is later.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::sync::Arc;

use whilom_query::program::{Change, Program};
use whilom_query::value::{Tick, TypeId, Word};

use super::{Archive, Vantage};
use crate::error::Error;
use crate::machine::{Machine, Setting};
use crate::state::KINDS;
use crate::table::Rows;
use crate::tick::Proposal;

const MOST_GLIMPSES: usize = 64;
/// So many are kept for the next explanation, which is usually of a fact that this one left unopened.
const KEPT_GLIMPSES: usize = 8;
/// Whatever happened in a tick is explained by those before, and a machine cannot go back.
const GLIMPSED_BEFORE: Tick = 3;

/// The latest first. They hold words for texts, so they go when texts are reclaimed.
#[derive(Default)]
pub(crate) struct Glimpses(VecDeque<Arc<Glimpse>>);

impl Glimpses {
    pub fn shrink(&mut self) {
        self.0.truncate(KEPT_GLIMPSES);
    }

    fn of(&self, tick: Tick) -> Option<Arc<Glimpse>> {
        self.0.iter().find(|it| it.tick == tick).cloned()
    }
}

#[derive(Default)]
pub(super) struct Reruns {
    machine: Option<Box<Machine>>,
    /// A machine in tick 0, and how many steps of the set-up have been asked of it.
    setting_up: Option<(u32, Box<Machine>)>,
}

/// What the chronicle lacks of one tick.
pub(super) struct Glimpse {
    tick: Tick,
    program: Arc<Program>,
    /// By type, the id above which the next tick's fresh ones count.
    tops: Vec<Word>,
    /// By type, if it is transient: its rows, and its changes of each kind.
    transients: Vec<Option<(Rows, [Rows; KINDS.len()])>>,
}

impl Glimpse {
    fn of(machine: &Machine) -> Glimpse {
        let moment = &machine.moment;
        let copy = |ty| (moment.state.rows(ty), KINDS.map(|kind| moment.changes.delta(ty).table(kind).rows().clone()));
        Glimpse {
            tick: moment.now,
            program: moment.program.clone(),
            tops: machine.books.types.iter().map(|it| it.ids.top).collect(),
            transients: moment.program.type_ids().map(|ty| moment.program.ty(ty).transient.then(|| copy(ty))).collect(),
        }
    }

    pub fn state(&self, name: &str) -> Option<&Rows> {
        Some(&self.transients[self.program.find(name)?.index()].as_ref()?.0)
    }

    pub fn changes(&self, name: &str, change: Change) -> Option<&Rows> {
        let (_, all) = self.transients[self.program.find(name)?.index()].as_ref()?;
        Some(&all[KINDS.iter().position(|&kind| kind == change.kind())?])
    }
}

fn passing(rows: &Rows, test: &dyn Fn(&Rows, usize) -> bool) -> Option<Rows> {
    Some(rows.gather(&rows.positions(|row| test(rows, row)))).filter(|rows| !rows.is_empty())
}

impl Archive<'_> {
    /// Takes the machine from after one tick through another, showing it to `watch` after each that it runs.
    fn rerun(&mut self, from: Tick, through: Tick, watch: &mut dyn FnMut(&Machine)) -> Result<&Machine, Error> {
        let kept = self.reruns.machine.take().filter(|it| it.now() <= from);
        let mut machine = match kept {
            Some(it) if it.now() == from || Some(it.now()) >= self.world.chronicle.snapshot_by(from)? => it,
            _ => self.world.restore(from)?,
        };
        self.world.run_again(&mut machine, from, &mut |_| {})?;
        self.world.run_again(&mut machine, through, watch)?;
        Ok(self.reruns.machine.insert(machine))
    }

    pub(super) fn glimpse(&mut self, tick: Tick) -> Result<Arc<Glimpse>, Error> {
        if let Some(known) = self.world.glimpses.of(tick) {
            return Ok(known);
        }
        let reached = self.reruns.machine.as_ref().map(|it| it.now()).filter(|&now| now < tick).unwrap_or(0);
        for tick in (tick - GLIMPSED_BEFORE).max(reached).max(0)..=tick {
            if self.world.glimpses.of(tick).is_none() {
                let glimpse = Glimpse::of(self.rerun(tick, tick, &mut |_| {})?);
                self.world.glimpses.0.truncate(MOST_GLIMPSES - 1);
                self.world.glimpses.0.push_front(Arc::new(glimpse));
            }
        }
        Ok(self.world.glimpses.0[0].clone())
    }

    /// A machine after so many steps of the set-up, or all of them.
    pub(super) fn set_up(&mut self, steps: u32) -> Result<&Machine, Error> {
        let (done, mut machine) = match self.reruns.setting_up.take().filter(|it| it.0 <= steps) {
            Some(kept) => kept,
            None => (0, self.world.restore(-1)?),
        };
        machine.moment.now = 0;
        let setting = Setting { chronicle: &mut self.world.chronicle, meter: &self.world.meter };
        for step in done..steps {
            if !machine.set_up_step(step, &setting)? {
                break;
            }
        }
        Ok(&self.reruns.setting_up.insert((steps, machine)).1)
    }

    /// The id above which the first rule at a vantage takes fresh ones.
    pub fn top_id(&mut self, vantage: Vantage, ty: TypeId) -> Result<Word, Error> {
        Ok(match vantage.steps_seen() {
            Some(steps) => self.set_up(steps)?.books.types[ty.index()].ids.top,
            None => {
                let glimpse = self.glimpse(vantage.tick - 1)?;
                glimpse.program.find(&self.program.ty(ty).name).map_or(0, |ty| glimpse.tops[ty.index()])
            }
        })
    }

    /// The tick of the last snapshot before a tick, or -1.
    fn snapshot_before(&self, tick: Tick) -> Result<Tick, Error> {
        Ok(self.world.chronicle.snapshot_by(tick - 1)?.unwrap_or(-1))
    }

    pub(super) fn latest_unrecorded(
        &mut self,
        (ty, change): (TypeId, Change),
        ticks: RangeInclusive<Tick>,
        test: &dyn Fn(&Rows, usize) -> bool,
    ) -> Result<Option<(Tick, Rows)>, Error> {
        let (mut last, name) = (*ticks.end(), &self.program.ty(ty).name.clone());
        let mut found = self.glimpse(last)?.changes(name, change).and_then(|rows| Some((last, passing(rows, test)?)));
        last -= 1;
        while found.is_none() && last >= *ticks.start() {
            let before = self.snapshot_before(last)?.max(ticks.start() - 1);
            self.rerun(before, last, &mut |machine| {
                let Some(ty) = machine.moment.program.find(name) else { return };
                let rows = machine.moment.changes.delta(ty).table(change).rows();
                found = passing(rows, test).map(|rows| (machine.now(), rows)).or(found.take());
            })?;
            last = before;
        }
        Ok(found)
    }

    /// The facts and `initially` rules that came with a revision, and ran in a tick.
    pub fn late_rules(&mut self, tick: Tick) -> Result<Vec<usize>, Error> {
        if Arc::ptr_eq(&self.program_in(tick)?, &self.program_in(tick - 1)?) {
            return Ok(vec![]);
        }
        Ok(self.rerun(tick - 1, tick - 1, &mut |_| {})?.revised.clone().unwrap_or_default())
    }

    /// The ticks in which effects on a type were put off until `due`. `count` tells how many of a proposal's rows matter.
    pub fn ticks_that_put_off(
        &mut self,
        name: &str,
        due: Tick,
        count: &dyn Fn(&Proposal) -> usize,
    ) -> Result<Vec<Tick>, Error> {
        let waiting = |machine: &Machine| {
            let of_type = |it: &&Proposal| machine.moment.program.ty(it.ty).name == name;
            machine.books.pending.due(due).iter().filter(of_type).map(count).sum::<usize>()
        };
        let (mut ticks, mut last, mut at_last) = (vec![], due - 1, None);
        while last >= 0 && at_last != Some(0) {
            let before = self.snapshot_before(last)?;
            let at_first = waiting(self.rerun(before, before, &mut |_| {})?);
            // Where two snapshots agree, nothing between them needs to run.
            if at_last != Some(at_first) {
                let mut so_far = at_first;
                self.rerun(before, last, &mut |machine| {
                    if std::mem::replace(&mut so_far, waiting(machine)) < so_far {
                        ticks.push(machine.now());
                    }
                })?;
            }
            (last, at_last) = (before, Some(at_first));
        }
        Ok(ticks)
    }
}
