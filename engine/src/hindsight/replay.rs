//! A worker that plays history, tick by tick, to the automata of its share of some patterns.

use std::sync::Arc;

use whilom_query::program::{Change, Kind, Program};
use whilom_query::value::{Tick, TypeId};
use whilom_storage::gauge::Gauge;

use super::Job;
use super::rounds::{Harvest, ROUND_WORDS, Reading, Rounds, Shard};
use crate::error::Error;
use crate::exec::{Meter, Sight};
use crate::history::{Chronicle, Log, stride};
use crate::machine::{take_rows, views_as_set_up};
use crate::patterns::{self, Matcher};
use crate::state::{KINDS, Moment};
use crate::table::Rows;

/// What the patterns read.
struct Inputs {
    tracks: Vec<(TypeId, Change)>,
    /// The types whose rows are kept. Of the others only events are read.
    stateful: Vec<TypeId>,
    /// What a pattern sees in tick 0 of the derived types, whose history has only how that tick ended.
    set_up: Vec<(TypeId, Rows)>,
}

pub(super) struct Replay {
    inputs: Arc<Inputs>,
    moment: Moment,
    meter: Meter,
    pub matchers: Vec<(usize, Matcher, Harvest)>,
}

/// The rounds that replay some patterns. Each comes with whether its `.partial` is wanted.
pub(super) fn rounds<'j>(
    job: &'j Job,
    patterns: &[(usize, bool)],
    chronicle: &Chronicle,
) -> Result<Rounds<'j, Replay>, Error> {
    let Job { program, crew, seed, meter, .. } = job;
    let (inputs, shares) = (Arc::new(Inputs::of(job, patterns, chronicle)?), crew.shares());
    let types: Vec<TypeId> = inputs.tracks.iter().map(|&(ty, _)| ty).collect();
    let stride = crew.stride(stride(program, chronicle, &types)?)?;
    let replay = |&share| {
        let matcher = |&(index, keeps_open): &(usize, bool)| {
            (index, Matcher::of_share(program, index, share, keeps_open), Harvest::new(program, index))
        };
        let mut moment = Moment::new(program.clone(), *seed, -1);
        moment.history.is_live = true;
        let meter = meter.with_threads(if shares.len() == 1 { meter.threads } else { 1 });
        Replay { inputs: inputs.clone(), moment, meter, matchers: patterns.iter().map(matcher).collect() }
    };
    let reading = Reading { tracks: inputs.tracks.clone(), stride, overlap: 0 };
    Ok(Rounds::new(job, patterns.iter().map(|it| it.0), shares.iter().map(replay).collect(), reading))
}

impl Inputs {
    fn of(job: &Job, patterns: &[(usize, bool)], chronicle: &Chronicle) -> Result<Inputs, Error> {
        let (program, mut stateful, mut events) = (&job.program, vec![], vec![]);
        for reads in patterns.iter().map(|&(index, _)| patterns::reads(program, &program.patterns[index])) {
            stateful.extend(reads.types().filter_map(|ty| program.ty(ty).faults));
            stateful.extend(reads.state.into_iter().chain(reads.history));
            events.extend(reads.events);
        }
        stateful.sort_unstable();
        stateful.dedup();
        let is_read = |&(ty, change): &(TypeId, Change)| {
            events.contains(&(ty, change))
                || stateful.contains(&ty) && (change == Change::Occur) == program.ty(ty).is_event()
        };
        let tracks = program.type_ids().flat_map(|ty| KINDS.map(|change| (ty, change))).filter(is_read).collect();
        let derived: Vec<TypeId> = stateful
            .iter()
            .copied()
            .filter(|&ty| matches!(program.ty(ty).kind, Kind::View(_) | Kind::Partial(_)))
            .collect();
        let mut set_up = vec![];
        for &(ty, change) in events.iter().filter(|_| !derived.is_empty()) {
            if !chronicle.read(program, ty, change, 0..=0)?.ticks.is_empty() {
                set_up = views_as_set_up((program, job.seed), &derived, chronicle, &job.meter)?;
                break;
            }
        }
        Ok(Inputs { tracks, stateful, set_up })
    }
}

impl Shard for Replay {
    type Stretch = Vec<Log>;

    fn prepare(&self, logs: Vec<Log>) -> Vec<Log> {
        logs
    }

    fn advance(
        &mut self,
        logs: &Vec<Log>,
        to: Tick,
        job: &Job,
        gauge: &Gauge,
        chronicle: &Chronicle,
    ) -> Result<Option<Tick>, Error> {
        let mut played: Vec<usize> =
            logs.iter().map(|it| it.ticks.partition_point(|&it| it <= self.moment.now)).collect();
        while self.moment.now < to && self.matchers.iter().map(|it| it.2.words()).sum::<usize>() < ROUND_WORDS {
            job.check()?;
            let now = self.moment.now;
            let events = logs.iter().zip(&played).filter_map(|(log, &played)| log.ticks.get(played).copied());
            let due = self.matchers.iter().filter_map(|it| it.1.next_due(now));
            self.moment.now = events.chain(due).chain((now < 0).then_some(0)).fold(to, Tick::min);
            self.moment.changes.clear();
            for ((log, played), &(ty, change)) in logs.iter().zip(&mut played).zip(&self.inputs.tracks) {
                if let Some((columns, len)) = log.next_rows(played, self.moment.now) {
                    self.moment.take_recorded(ty, change, &columns, len);
                }
            }
            self.tick(chronicle)?;
            gauge.set(self.moment.now.unsigned_abs());
        }
        Ok(Some(self.moment.now))
    }

    fn take(&mut self, through: Tick, _: &Program) -> Vec<Harvest> {
        self.matchers.iter_mut().map(|(.., harvest)| harvest.take_through(through)).collect()
    }

    fn stop(&mut self, nth: usize) {
        self.matchers[nth].1.stop();
    }
}

impl Replay {
    fn tick(&mut self, chronicle: &Chronicle) -> Result<(), Error> {
        let (now, Replay { inputs, moment, meter, matchers }) = (self.moment.now, self);
        meter.restart();
        if now == 0 {
            set_up(moment, inputs);
        }
        for (index, matcher, harvest) in matchers {
            let found = matcher.step(&moment.scene(Sight::Pattern, chronicle, meter))?;
            harvest.matches.add(now, &found.matches);
            if let Some(fault) = &found.fault {
                let message = moment.program.vocabulary.texts.intern(fault);
                harvest.faults.add(now, &Rows::from_columns(vec![vec![message], vec![now]], 1));
            }
            if !found.opened.is_empty() || !found.closed.is_empty() {
                // The state knows when each row that ends had started.
                let partial = moment.program.patterns[*index].partial;
                take_rows(moment, partial, Change::End, now, &found.closed);
                take_rows(moment, partial, Change::Start, now, &found.opened);
                moment.apply_and_compact(partial);
                harvest.opened.add(now, moment.changes.delta(partial).started.rows());
                harvest.closed.add(now, moment.changes.delta(partial).ended.rows());
            }
        }
        inputs.set_up.iter().filter(|_| now == 0).for_each(|(ty, _)| moment.state.table_mut(*ty).clear());
        for at in 0..moment.changes.touched().len() {
            let ty = moment.changes.touched()[at];
            if inputs.stateful.contains(&ty) {
                moment.apply_and_compact(ty);
                moment.history.add(ty, now, moment.changes.delta(ty));
            }
        }
        moment.changes.is_opening = false;
        Ok(())
    }
}

/// The chronicle does not tell what was set up in tick 0 from what its rules started, so all of it counts as set up.
fn set_up(moment: &mut Moment, inputs: &Inputs) {
    for &ty in inputs.stateful.iter() {
        match inputs.set_up.iter().find(|(derived, _)| *derived == ty) {
            Some((_, rows)) => _ = moment.state.table_mut(ty).append(rows),
            None => moment.set_up_started(ty),
        }
    }
    moment.changes.is_opening = true;
}
