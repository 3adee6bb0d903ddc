//! Takes the workers of every process through history in step, and merges what they find.
//!
//! In a round each worker goes on until a stretch of history ends or its findings are large. All that was found
//! through the tick of the slowest is then handed over, so memory is bounded however many matches there are.

use whilom_query::program::{Change, Program};
use whilom_query::value::{NONE, Tick, TypeId};
use whilom_storage::gauge::Gauge;

use super::Job;
use crate::error::Error;
use crate::history::{Chronicle, Log};
use crate::state::column_types;

/// The words that a worker may find before it waits for the others.
pub(super) const ROUND_WORDS: usize = 1 << 20;
/// As much as the world's own threads have.
const STACK: usize = 64 << 20;

/// What one pattern has found in some ticks, as the chronicle keeps it.
pub(super) struct Harvest {
    /// Each with its witness.
    pub matches: Log,
    pub opened: Log,
    pub closed: Log,
    pub faults: Log,
}

impl Harvest {
    pub fn new(program: &Program, pattern: usize) -> Harvest {
        let tracks = Harvest::tracks(program, pattern);
        Harvest::from_logs(&mut tracks.into_iter().map(|(ty, _)| Log::new(column_types(program.ty(ty)).len())))
    }

    /// Whose changes each of its logs are.
    pub fn tracks(program: &Program, pattern: usize) -> [(TypeId, Change); 4] {
        let pattern = &program.patterns[pattern];
        let (partial, faults) = (pattern.partial, program.ty(pattern.ty).faults.expect("a pattern can fail"));
        [(pattern.record, Change::Occur), (partial, Change::Start), (partial, Change::End), (faults, Change::Start)]
    }

    fn from_logs(logs: &mut impl Iterator<Item = Log>) -> Harvest {
        let [matches, opened, closed, faults] = [(); 4].map(|()| logs.next().expect("there is a log for each track"));
        Harvest { matches, opened, closed, faults }
    }

    pub fn into_logs(self) -> [Log; 4] {
        [self.matches, self.opened, self.closed, self.faults]
    }

    pub fn words(&self) -> usize {
        [&self.matches, &self.opened, &self.closed].iter().map(|log| log.rows.len() * (log.rows.width() + 1)).sum()
    }

    pub fn take_through(&mut self, tick: Tick) -> Harvest {
        let logs = [&mut self.matches, &mut self.opened, &mut self.closed, &mut self.faults];
        Harvest::from_logs(&mut logs.into_iter().map(|log| log.take_through(tick)))
    }

    /// Drops what was found through a tick, but for a fault, which then counts from the next.
    pub fn begin_after(&mut self, tick: Tick) {
        for message in self.take_through(tick).faults.rows.column(0) {
            self.faults.rows.push([*message, tick + 1]);
            self.faults.ticks.push(tick + 1);
        }
    }

    /// If any worker has failed, keeps only the earliest fault and what was found before its tick.
    fn end_at_fault(&mut self, program: &Program) -> bool {
        let Some(&tick) = self.faults.ticks.first() else { return false };
        let (faults, texts) = (self.faults.take_through(tick), &program.vocabulary.texts);
        *self = self.take_through(tick - 1);
        let least = faults.rows.column(0).iter().copied().min_by(|&a, &b| texts.compare(a, b));
        self.faults.rows.push(least.into_iter().chain([tick]));
        self.faults.ticks.push(tick);
        true
    }
}

/// One worker's share of some patterns.
pub(super) trait Shard: Send {
    /// A stretch of history, in the form that all of a process's workers read.
    type Stretch: Sync;

    fn prepare(&self, logs: Vec<Log>) -> Self::Stretch;

    /// Goes on toward a tick, and gives the one through which its findings are complete, unless it has given up.
    fn advance(
        &mut self,
        stretch: &Self::Stretch,
        to: Tick,
        job: &Job,
        gauge: &Gauge,
        from: &Chronicle,
    ) -> Result<Option<Tick>, Error>;

    /// What each pattern has found through a tick.
    fn take(&mut self, through: Tick, program: &Program) -> Vec<Harvest>;

    /// Stops one of its patterns, which has failed somewhere.
    fn stop(&mut self, _nth: usize) {}
}

/// What the workers read.
pub(super) struct Reading {
    pub tracks: Vec<(TypeId, Change)>,
    /// The ticks of a stretch.
    pub stride: Tick,
    /// The ticks after a stretch that are read with it.
    pub overlap: Tick,
}

pub(super) struct Rounds<'j, S: Shard> {
    job: &'j Job,
    /// Each pattern, and whether it has failed.
    patterns: Vec<(usize, bool)>,
    pub shards: Vec<S>,
    reading: Reading,
    /// With its last tick.
    stretch: Option<(S::Stretch, Tick)>,
    known: Tick,
    gauge: Gauge,
}

impl<'j, S: Shard> Rounds<'j, S> {
    pub fn new(job: &'j Job, patterns: impl Iterator<Item = usize>, shards: Vec<S>, reading: Reading) -> Self {
        let gauge = Gauge::new(format_args!("sifting the history"), job.last.unsigned_abs(), "ticks");
        let patterns = patterns.map(|it| (it, false)).collect();
        Rounds { job, patterns, shards, reading, stretch: None, known: -1, gauge }
    }

    /// The tick through which all has been handed over.
    pub fn known(&self) -> Tick {
        self.known
    }

    /// What each pattern finds in the next round, until history ends or a worker gives up.
    pub fn next(&mut self, chronicle: &Chronicle) -> Result<Option<Vec<Harvest>>, Error> {
        let Job { program, crew, last, .. } = self.job;
        if self.known >= *last {
            return Ok(None);
        }
        self.stretch.take_if(|(_, end)| *end <= self.known);
        if self.stretch.is_none() {
            let Reading { tracks, stride, overlap } = &self.reading;
            let end = self.known.saturating_add(*stride).min(*last);
            let ticks = self.known + 1..=end.saturating_add(*overlap).min(*last);
            self.stretch = Some((self.shards[0].prepare(crew.read(program, chronicle, tracks, ticks)?), end));
        }
        let reached = self.advance(chronicle)?.into_iter().map(|tick| tick.unwrap_or(NONE)).min();
        let Some(reached) = Some(crew.least(reached.unwrap_or(NONE))?).filter(|&tick| tick != NONE) else {
            return Ok(None);
        };
        self.known = reached;
        self.merge().map(Some)
    }

    fn advance(&mut self, chronicle: &Chronicle) -> Result<Vec<Option<Tick>>, Error> {
        let (job, (stretch, end)) = (self.job, self.stretch.as_ref().expect("a stretch has been read"));
        let (first, others) = self.shards.split_first_mut().expect("there is a worker");
        let gauge = &self.gauge;
        // Not on the pool: a thread that waits there takes up other work, which may need what it has locked.
        std::thread::scope(|scope| {
            let mut threads = vec![];
            for shard in others {
                let thread = std::thread::Builder::new().stack_size(STACK);
                let started = thread.spawn_scoped(scope, move || shard.advance(stretch, *end, job, gauge, chronicle));
                threads.push(started.map_err(|cause| Error::request(format!("cannot start a worker: {cause}")))?);
            }
            let own = first.advance(stretch, *end, job, gauge, chronicle);
            let joined = threads.into_iter().map(|it| it.join().unwrap_or_else(|it| std::panic::resume_unwind(it)));
            [own].into_iter().chain(joined).collect()
        })
    }

    fn merge(&mut self) -> Result<Vec<Harvest>, Error> {
        let Job { program, crew, .. } = self.job;
        let tracks: Vec<_> = self.patterns.iter().flat_map(|&(index, _)| Harvest::tracks(program, index)).collect();
        let mut parts = vec![vec![]; tracks.len()];
        for shard in &mut self.shards {
            let logs = shard.take(self.known, program).into_iter().flat_map(Harvest::into_logs);
            parts.iter_mut().zip(logs).for_each(|(parts, log)| parts.push(log));
        }
        let types = tracks.iter().map(|&(ty, _)| column_types(program.ty(ty)));
        let mut logs = crew.pool(program, parts.into_iter().map(Log::merged).zip(types).collect())?.into_iter();
        let mut harvests = vec![];
        for (nth, (index, has_failed)) in self.patterns.iter_mut().enumerate() {
            let mut harvest = Harvest::from_logs(&mut logs);
            if *has_failed {
                harvest = Harvest::new(program, *index);
            } else if harvest.end_at_fault(program) {
                *has_failed = true;
                self.shards.iter_mut().for_each(|shard| shard.stop(nth));
            }
            harvests.push(harvest);
        }
        Ok(harvests)
    }
}
