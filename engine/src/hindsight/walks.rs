//! A worker that walks its share of one pattern.

use whilom_query::program::{Change, Program};
use whilom_query::value::{Tick, TypeId};
use whilom_storage::gauge::Gauge;

use super::Job;
use super::rounds::{Harvest, ROUND_WORDS, Reading, Rounds, Shard};
use crate::error::Error;
use crate::history::{Chronicle, Log, stride};
use crate::patterns::{Almanac, Trail, Walker};

/// A walk holds the events of a stretch and of the window after it. This is the most that it should.
const MOST_EVENTS: f64 = 4e6;
/// A walk holds no partial matches, so it may meet this many times more in a window than an automaton could hold.
const LEEWAY: usize = 16;

pub(super) struct Walk {
    walker: Walker,
    pattern: usize,
    reached: Tick,
}

/// The rounds that walk a pattern, unless it cannot be walked.
pub(super) fn rounds<'j>(job: &'j Job, index: usize, chronicle: &Chronicle) -> Result<Option<Rounds<'j, Walk>>, Error> {
    let Job { program, crew, meter, last, .. } = job;
    let trails = crew.shares().into_iter().map(|it| Trail::of(program, index, it, meter.limits));
    let Some(mut trails) = trails.collect::<Option<Vec<Trail>>>().filter(|_| !meter.literal_plans) else {
        return Ok(None);
    };
    let (tracks, window) = (trails[0].tracks.clone(), trails[0].window);
    let types: Vec<TypeId> = tracks.iter().map(|&(ty, _)| ty).collect();
    let stride = crew.stride(stride(program, chronicle, &types)?)?.max(window);
    let portion = (stride.saturating_add(window) as f64 / (*last as f64 + 1.0)).min(1.0);
    let mut fits = chronicle.stored_rows(program, &types)? as f64 * portion <= MOST_EVENTS;
    for faults in types.iter().filter_map(|&ty| program.ty(ty).faults) {
        fits &= chronicle.read(program, faults, Change::Start, 0..=*last)?.ticks.is_empty();
    }
    if crew.least(fits.into())? == 0 {
        return Ok(None);
    }
    // A world that may go on needs the automaton, and so must fail where that would.
    trails.iter_mut().filter(|_| job.is_final).for_each(|trail| trail.capacity = trail.capacity.saturating_mul(LEEWAY));
    let walk = |trail| Walk { walker: Walker::new(trail, program.clone(), *last), pattern: index, reached: -1 };
    let reading = Reading { tracks, stride, overlap: window };
    Ok(Some(Rounds::new(job, [index].into_iter(), trails.into_iter().map(walk).collect(), reading)))
}

impl Shard for Walk {
    type Stretch = Almanac;

    fn prepare(&self, logs: Vec<Log>) -> Almanac {
        Almanac::new(&self.walker.trail, &logs)
    }

    fn advance(
        &mut self,
        almanac: &Almanac,
        to: Tick,
        job: &Job,
        gauge: &Gauge,
        _: &Chronicle,
    ) -> Result<Option<Tick>, Error> {
        let most = self.walker.waiting_words() + ROUND_WORDS;
        while self.reached < to && self.walker.waiting_words() < most {
            job.check()?;
            let next = self.walker.next_tick(almanac, self.reached).filter(|&tick| tick <= to);
            if next.is_some_and(|tick| !self.walker.walk(almanac, tick)) {
                return Ok(None);
            }
            self.reached = next.unwrap_or(to);
            gauge.set(self.reached.unsigned_abs());
        }
        Ok(Some(self.reached))
    }

    fn take(&mut self, through: Tick, program: &Program) -> Vec<Harvest> {
        vec![Harvest { matches: self.walker.take(through), ..Harvest::new(program, self.pattern) }]
    }
}
