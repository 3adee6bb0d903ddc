//! Gives views and patterns their history in a world that is only being read.
//!
//! Nothing has to be ready for a next tick, so each is worked out over all of history before those that read it, and a
//! `crew` can share the work. Patterns go through `rounds`, in which each worker either `walks` its share or plays it
//! to an automaton in a `replay`. A pattern's `.partial` is many times its matches and seldom read, so it is left
//! until it is.

mod replay;
mod rounds;
mod stages;
mod walks;

use std::sync::Arc;

use whilom_query::program::{Change, Derivation, Program};
use whilom_query::value::{Tick, TypeId};

use self::rounds::{Harvest, Rounds, Shard};
use self::stages::{Work, stages};
use crate::crew::Crew;
use crate::error::{Error, ErrorKind};
use crate::exec::Meter;
use crate::history::{Chronicle, Log, Spool, stream};
use crate::machine::{Setting, derivation_reads, retell_views};
use crate::patterns::Matcher;
use crate::state::column_types;
use crate::table::Rows;

/// What all the work on one history has in common.
pub(crate) struct Job {
    pub program: Arc<Program>,
    pub seed: u64,
    /// The last tick.
    pub last: Tick,
    /// Whether the world will never go on from there.
    pub is_final: bool,
    pub crew: Crew,
    pub meter: Meter,
}

impl Job {
    /// Does some work that each process of the crew is also doing.
    fn together<T>(&self, what: &str, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        let what = format!("{what} through {} within {:?}", self.last, self.meter.limits);
        let sources = self.program.sources.0.iter().map(|source| &*source.text);
        self.crew.together(&sources.chain([&*what]).collect::<Vec<_>>(), work)
    }

    fn check(&self) -> Result<(), Error> {
        if self.meter.is_cancelled() { Err(Error::cancelled()) } else { self.crew.check() }
    }

    /// The same job, for a thread that must not wait for others.
    fn on_one_thread(&self) -> Job {
        Job { program: self.program.clone(), crew: self.crew.clone(), meter: self.meter.with_threads(1), ..*self }
    }
}

/// Records the history of the views and patterns among the fresh types, none of which reads a transient type.
///
/// `twin` is the program compiled again with an interner of its own, if the crew has several processes.
pub(crate) fn tell(job: &Job, fresh: &[TypeId], twin: &Arc<Program>, chronicle: &mut Chronicle) -> Result<(), Error> {
    let program = &job.program;
    for (work, derivations) in stages(program, fresh, &job.crew) {
        job.together(&format!("{derivations:?}"), || {
            let mut setting = Setting { chronicle, meter: &job.meter };
            match work {
                Work::Patterns => tell_patterns(job, &derivations, setting.chronicle),
                Work::Views => retell_views(job, &derivations, None, &mut setting),
                Work::SpreadViews => retell_views(job, &derivations, Some(twin), &mut setting),
            }
        })?;
    }
    Ok(())
}

fn tell_patterns(job: &Job, derivations: &[&Derivation], chronicle: &mut Chronicle) -> Result<(), Error> {
    let (program, mut replayed) = (&job.program, vec![]);
    let read: Vec<TypeId> =
        program.derivations.iter().flat_map(|it| derivation_reads(program, it).types().collect::<Vec<_>>()).collect();
    for derivation in derivations {
        let &&Derivation::Pattern(index) = derivation else { continue };
        let (partial, mut known) = (program.patterns[index].partial, -1);
        let keeps_open = read.contains(&partial);
        if !keeps_open {
            let job = job.on_one_thread();
            chronicle.defer(program.ty(partial), Box::new(move |chronicle| tell_partial(&job, index, chronicle)));
        }
        if !keeps_open && let Some(mut rounds) = walks::rounds(job, index, chronicle)? {
            record(job, &mut rounds, &[(index, -1)], chronicle)?;
            known = rounds.known();
        }
        replayed.extend((known < job.last).then_some((index, keeps_open, known)));
    }
    if replayed.is_empty() {
        return Ok(());
    }
    let (patterns, known): (Vec<_>, Vec<_>) =
        replayed.into_iter().map(|(index, keeps_open, known)| ((index, keeps_open), (index, known))).unzip();
    record(job, &mut replay::rounds(job, &patterns, chronicle)?, &known, chronicle)
}

/// Records what some rounds find. Each of their patterns comes with the tick through which it is recorded already.
fn record<S: Shard>(
    job: &Job,
    rounds: &mut Rounds<S>,
    patterns: &[(usize, Tick)],
    chronicle: &mut Chronicle,
) -> Result<(), Error> {
    let program = &job.program;
    while let Some(harvests) = rounds.next(chronicle)? {
        for (mut harvest, &(index, known)) in harvests.into_iter().zip(patterns) {
            let pattern = &program.patterns[index];
            harvest.begin_after(known);
            let Log { ticks, rows } = &harvest.matches;
            let heads = Rows::copied(&rows.columns(..pattern.outputs.len()), 0..rows.len());
            chronicle.record_log(program.ty(pattern.ty), Change::Occur, Log { ticks: ticks.clone(), rows: heads });
            for ((ty, change), log) in Harvest::tracks(program, index).into_iter().zip(harvest.into_logs()) {
                chronicle.record_log(program.ty(ty), change, log);
            }
        }
        chronicle.commit_scratch_if_large(program)?;
    }
    Ok(())
}

/// A pattern whose matches were walked can pass its limit when its partial matches are asked for.
fn refuse_new_fault(job: &Job, index: usize, faults: &Log, chronicle: &Chronicle) -> Result<(), Error> {
    let Some(&tick) = faults.ticks.first() else { return Ok(()) };
    let [.., (ty, change)] = Harvest::tracks(&job.program, index);
    if chronicle.read(&job.program, ty, change, 0..=tick)?.ticks.is_empty() {
        return Err(Error::new(ErrorKind::Run, &*job.program.vocabulary.texts.get(faults.rows.column(0)[0])));
    }
    Ok(())
}

/// The history of a pattern's `.partial`.
fn tell_partial(job: &Job, index: usize, chronicle: &Chronicle) -> Result<Spool, Error> {
    let def = job.program.ty(job.program.patterns[index].partial);
    job.together(&def.name, || {
        let (mut rounds, spool) = (replay::rounds(job, &[(index, true)], chronicle)?, Spool::new(job.last)?);
        while let Some(harvests) = rounds.next(chronicle)? {
            for Harvest { opened, closed, faults, .. } in harvests {
                refuse_new_fault(job, index, &faults, chronicle)?;
                spool.add(stream(def, Change::Start), opened, &column_types(def), &job.program)?;
                spool.add(stream(def, Change::End), closed, &column_types(def), &job.program)?;
            }
        }
        Ok(spool)
    })
}

/// Matches history again, and shows `look` the matcher of each of this process's workers. The
/// chronicle must have all that the pattern reads.
pub(crate) fn survey<T>(
    job: &Job,
    pattern: usize,
    chronicle: &Chronicle,
    look: impl FnOnce(&[&Matcher]) -> Result<T, Error>,
) -> Result<T, Error> {
    job.together(&format!("survey {pattern}"), || {
        let mut rounds = replay::rounds(job, &[(pattern, false)], chronicle)?;
        while let Some(harvests) = rounds.next(chronicle)? {
            refuse_new_fault(job, pattern, &harvests[0].faults, chronicle)?;
        }
        look(&rounds.shards.iter().map(|shard| &shard.matchers[0].1).collect::<Vec<_>>())
    })
}
