//! Gives views and patterns that are defined late their history, by playing the chronicle to them.

use std::collections::BTreeMap;
use std::sync::Arc;

use whilom_dataflow::Time;
use whilom_query::plan::Reads;
use whilom_query::program::{Change, Derivation, Kind, Program};
use whilom_query::value::{ESCHATON, Tick, TypeId};
use whilom_storage::gauge::Gauge;

use super::Setting;
use super::derive::{Derive, products, reads};
use crate::crew::Crew;
use crate::error::Error;
use crate::exec::Meter;
use crate::hindsight::Job;
use crate::history::{Chronicle, Tape};
use crate::patterns::Matcher;
use crate::state::{KINDS, Moment};
use crate::table::Rows;

/// The matchers of patterns that have heard the whole history, by pattern.
#[derive(Default)]
pub(crate) struct Retold(pub(super) BTreeMap<usize, Matcher>);

/// The derivations of the fresh types: those that can be told the past, and those that read something which has none
/// and so begin now. Views that recurse with one that is not fresh are in neither, and get their rows in the next tick.
fn split<'p>(program: &'p Program, fresh: &[TypeId]) -> (Vec<&'p Derivation>, Vec<&'p Derivation>) {
    let mut pastless: Vec<TypeId> = program.type_ids().filter(|&ty| program.ty(ty).transient).collect();
    let late = program.derivations.iter().filter(|it| products(program, it).iter().all(|ty| fresh.contains(ty)));
    late.partition(|it| {
        let has_past = !reads(program, it).types().any(|ty| pastless.contains(&ty));
        pastless.extend(products(program, it).into_iter().filter(|_| !has_past));
        has_past
    })
}

/// Whether a view or pattern among these types reads a transient type.
pub(crate) fn reads_transient(program: &Program, fresh: &[TypeId]) -> bool {
    !split(program, fresh).1.is_empty()
}

/// The types whose past a program's own rules, invariants, views and patterns read.
pub(crate) fn read_in_history(program: &Program) -> Vec<TypeId> {
    let rules = program.rules.iter().flat_map(|rule| rule.body.iter().chain(&rule.tail));
    let direct = Reads::of(program, rules.chain(program.invariants.iter().flat_map(|it| &it.clause.body)));
    program.derivations.iter().map(|it| reads(program, it)).chain([direct]).flat_map(|it| it.history).collect()
}

/// Computes the views and patterns among the fresh types, through `present.now`. Their changes go to the chronicle
/// unless it has them already. Of `present`, which may be of another program, only the transient types are read.
pub(crate) fn retell(
    (program, seed): (&Arc<Program>, u64),
    fresh: &[TypeId],
    present: &Moment,
    is_recorded: bool,
    setting: &mut Setting,
) -> Result<Retold, Error> {
    let (with_past, pastless) = split(program, fresh);
    let mut retold = Retold::default();
    if with_past.iter().any(|it| !is_recorded || matches!(it, Derivation::Pattern(_))) {
        let mut moment = Moment::new(program.clone(), seed, -1);
        moment.history.is_live = true;
        let derive = Derive::new(&moment, &with_past, vec![], Retold::default(), setting.meter);
        let mut telling = Telling { moment, derive, fresh, recorded_through: if is_recorded { ESCHATON } else { -1 } };
        telling.run(&inputs(program, &with_past, fresh), present.now, &Crew::default(), setting)?;
        retold.0.extend(telling.derive.into_matchers());
    }
    for &derivation in pastless.iter().filter(|it| !is_recorded && matches!(it, Derivation::Views { .. })) {
        begin_now(Moment::new(program.clone(), seed, present.now), derivation, present, setting)?;
    }
    Ok(retold)
}

/// Records the history of some views, none of which reads the history of another. With a `twin` of the program, they
/// are spread over the job's crew.
pub(crate) fn retell_views(
    Job { program, seed, last, crew, .. }: &Job,
    views: &[&Derivation],
    twin: Option<&Arc<Program>>,
    setting: &mut Setting,
) -> Result<(), Error> {
    let made = views.iter().flat_map(|it| products(program, it));
    let fresh: &Vec<TypeId> = &made.flat_map(|ty| [Some(ty), program.ty(ty).faults]).flatten().collect();
    let mut moment = Moment::new(program.clone(), *seed, -1);
    moment.history.is_live = true;
    let mut derive = Derive::new(&moment, views, vec![], Retold::default(), setting.meter);
    if let (Some(views), Some(cluster), Some(twin)) = (&mut derive.lagging, &crew.0, twin) {
        views.spread(cluster, twin, &moment, setting.meter)?;
    }
    Telling { moment, derive, fresh, recorded_through: -1 }.run(&inputs(program, views, fresh), *last, crew, setting)
}

/// The rows that some views and `.partial`s had once tick 0 was set up, for those of which the chronicle can tell.
pub(crate) fn views_as_set_up(
    (program, seed): (&Arc<Program>, u64),
    wanted: &[TypeId],
    chronicle: &Chronicle,
    meter: &Meter,
) -> Result<Vec<(TypeId, Rows)>, Error> {
    let (mut needed, mut views) = (wanted.to_vec(), vec![]);
    for derivation in split(program, &program.type_ids().collect::<Vec<_>>()).0.into_iter().rev() {
        if matches!(derivation, Derivation::Views { views, .. } if views.iter().any(|ty| needed.contains(ty))) {
            needed.extend(reads(program, derivation).state);
            views.insert(0, derivation);
        }
    }
    let made: Vec<TypeId> = views.iter().flat_map(|it| products(program, it)).collect();
    let is_partial = |ty: TypeId| matches!(program.ty(ty).kind, Kind::Partial(_));
    let mut moment = Moment::new(program.clone(), seed, 0);
    for ty in inputs(program, &views, &made).into_iter().filter(|&ty| !program.ty(ty).is_derived()) {
        let started = chronicle.read(program, ty, Change::Start, 0..=0)?.rows;
        moment.changes.delta_mut(ty).started.append(&started);
    }
    Derive::new(&moment, &views, made.clone(), Retold::default(), meter)
        .set_up(&mut moment, Time { tick: 0, step: 0 })?;
    let known = wanted.iter().filter(|&&ty| made.contains(&ty) || is_partial(ty));
    Ok(known.map(|&ty| (ty, moment.changes.delta(ty).started.rows().clone())).collect())
}

/// The types that these derivations read, with their faults, but for the fresh ones.
fn inputs(program: &Program, derivations: &[&Derivation], fresh: &[TypeId]) -> Vec<TypeId> {
    let read = derivations.iter().flat_map(|it| reads(program, it).types().collect::<Vec<_>>());
    let mut inputs: Vec<TypeId> =
        read.flat_map(|ty| [Some(ty), program.ty(ty).faults]).flatten().filter(|ty| !fresh.contains(ty)).collect();
    inputs.sort_unstable();
    inputs.dedup();
    inputs
}

/// Starts the rows that views have now.
fn begin_now(mut moment: Moment, views: &Derivation, present: &Moment, setting: &mut Setting) -> Result<(), Error> {
    let program = &moment.program.clone();
    for ty in inputs(program, &[views], &products(program, views)) {
        if !program.ty(ty).transient {
            moment.recall_state(ty, setting.chronicle)?;
        } else if let Some(there) = present.program.find(&program.ty(ty).name) {
            moment.state.table_mut(ty).append(&present.state.rows(there));
        }
    }
    Derive::new(&moment, &[views], vec![], Retold::default(), setting.meter).start_lagging(&mut moment, -1, setting)
}

struct Telling<'f> {
    moment: Moment,
    derive: Derive,
    fresh: &'f [TypeId],
    recorded_through: Tick,
}

impl Telling<'_> {
    fn run(&mut self, inputs: &[TypeId], last: Tick, crew: &Crew, setting: &mut Setting) -> Result<(), Error> {
        let program = self.moment.program.clone();
        let mut tracks: Vec<_> = inputs.iter().flat_map(|&ty| KINDS.map(|change| (ty, change))).collect();
        tracks.retain(|&(ty, change)| (change == Change::Occur) == program.ty(ty).is_event());
        let mut tape = Tape::new(&program, setting.chronicle, &tracks, -1, last)?.read_by(crew)?;
        let gauge = Gauge::new(format_args!("going through the history"), last.unsigned_abs(), "ticks");
        while self.moment.now < last {
            let due = [
                tape.next_tick(&program, setting.chronicle)?,
                self.derive.next_due(self.moment.now),
                (self.moment.now < 0).then_some(0),
            ];
            let tick = due.into_iter().flatten().fold(last, Tick::min);
            self.tick(tick, &mut tape, setting)?;
            gauge.set(tick.unsigned_abs());
            if setting.meter.is_cancelled() {
                return Err(Error::cancelled());
            }
            if self.derive.lags_far(tick) || tick == last {
                self.derive.catch_up(&mut self.moment, tick, self.recorded_through, setting)?;
            }
            if self.recorded_through < 0 {
                setting.chronicle.commit_scratch_if_large(&program)?;
            }
        }
        Ok(())
    }

    fn tick(&mut self, tick: Tick, tape: &mut Tape, setting: &mut Setting) -> Result<(), Error> {
        self.moment.changes.clear();
        self.moment.now = tick;
        setting.meter.restart();
        tape.play(tick, |ty, change, columns, len| self.moment.take_recorded(ty, change, columns, len));
        if tick == 0 {
            self.set_up()?;
        }
        let moment = &mut self.moment;
        self.derive.step(moment, Time { tick, step: u32::from(tick == 0) }, setting)?;
        if tick > 0 {
            self.derive.feed_lagging(moment);
        }
        (0..moment.changes.touched().len()).for_each(|at| moment.apply_and_compact(moment.changes.touched()[at]));
        if tick == 0 {
            moment.changes.finish_opening();
        }
        for &ty in moment.changes.touched() {
            moment.history.add(ty, tick, moment.changes.delta(ty));
            if self.fresh.contains(&ty) && tick > self.recorded_through {
                setting.chronicle.record(&moment.program, ty, tick, moment.changes.delta(ty));
            }
        }
        if tick == 0 { self.derive.start_lagging(moment, self.recorded_through, setting) } else { Ok(()) }
    }

    /// The chronicle does not tell what was set up in tick 0 from what its rules started, so all of it counts as set up.
    fn set_up(&mut self) -> Result<(), Error> {
        let moment = &mut self.moment;
        let inputs = moment.changes.touched().to_vec();
        let updates: Vec<_> =
            inputs.into_iter().map(|ty| (ty, std::mem::take(&mut moment.changes.delta_mut(ty).updated))).collect();
        self.derive.set_up(moment, Time { tick: 0, step: 0 })?;
        for ty in moment.changes.touched().to_vec() {
            moment.apply(ty, None);
            let delta = moment.changes.delta_mut(ty);
            delta.set_up = delta.started.len();
        }
        updates.into_iter().for_each(|(ty, updated)| moment.changes.delta_mut(ty).updated = updated);
        moment.changes.is_opening = true;
        Ok(())
    }
}
