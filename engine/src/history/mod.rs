//! The past. The chronicle holds every change on disk; what plans ask of it is read into tables, which are kept
//! current while they are used and trimmed or dropped when they are not.

mod blocks;
mod chronicle;
mod departures;
mod id_set;
mod log;
mod pass;
mod past;
mod population;
mod recall;
mod spool;
mod tape;

use std::ops::RangeInclusive;
use std::sync::Arc;

pub(crate) use blocks::{from_block, parts, to_block};
pub(crate) use chronicle::answers::{Arguments, Sheet, holds_answers};
pub(crate) use chronicle::{Chronicle, Rebuild, chain, digest_stream, stream};
pub(crate) use log::Log;
use parking_lot::Mutex;
pub(crate) use pass::{can_pass_over, pass_over};
pub(crate) use past::Past;
pub(crate) use recall::state_at;
pub(crate) use spool::Spool;
pub(crate) use tape::{Tape, stride};
use whilom_query::plan::Source;
use whilom_query::program::Change;
use whilom_query::value::{ESCHATON, Tick, TypeId, Word};

use self::departures::{Departure, Departures};
use self::population::Population;
use crate::domains::Sleepers;
use crate::error::Error;
use crate::exec::{Scene, Sight};
use crate::state::Delta;

/// The words that the tables may hold between queries. One query may need more while it runs.
const BUDGET: usize = 32 << 20;

/// The tables of history that have been read.
#[derive(Debug, Default)]
pub(crate) struct History {
    cached: Mutex<Vec<Cached>>,
    populations: Mutex<Vec<(TypeId, Population)>>,
    departures: Mutex<Vec<(TypeId, Departures)>>,
    /// What has been read once without being kept.
    glimpsed: Mutex<Vec<Source>>,
    /// The children that have been reconstructed for a reader.
    pub sleepers: Sleepers,
    /// Whether the tick that a query sees may not be in the chronicle yet, and is to be taken from the scene.
    pub is_live: bool,
}

#[derive(Debug)]
struct Cached {
    source: Source,
    /// The ticks that it can answer for. If it ends at `eschaton`, each new tick is added.
    ticks: RangeInclusive<Tick>,
    past: Arc<Past>,
    /// The earliest tick that has been asked of it since it was last reviewed.
    earliest_asked: Tick,
    /// The size at which it is next reviewed.
    review_at: usize,
}

impl History {
    /// The table of a source that is history, covering these ticks, or all of them.
    pub fn for_scan(&self, scene: &Scene, source: Source, ticks: Option<&[Tick]>) -> Result<Option<Arc<Past>>, Error> {
        let (finished, ticks) = match source {
            Source::Lifetimes(ty) if scene.finished() < 0 => return Ok(Some(Arc::new(Past::of_set_up(scene, ty)))),
            Source::Lifetimes(_) => (scene.finished(), None),
            Source::Log(..) | Source::Versions(_) => (scene.finished(), ticks),
            _ => return Ok(None),
        };
        let asked = ticks.map_or((0, finished), |ticks| {
            let valid = ticks.iter().filter(|tick| (0..=finished).contains(tick));
            valid.fold((ESCHATON, -1), |(low, high), &tick| (low.min(tick), high.max(tick)))
        });
        let (mut low, mut high) = asked;
        if low > high {
            return Ok(Some(Arc::new(Past::new(scene.program, source))));
        }
        let mut cached = self.cached.lock();
        if let Some(at) = cached.iter().position(|it| it.source == source) {
            let mut old = cached.remove(at);
            let (first, last) = (*old.ticks.start(), *old.ticks.end());
            if first <= low && high <= last {
                old.earliest_asked = old.earliest_asked.min(low);
                cached.push(old);
                return Ok(Some(cached[cached.len() - 1].past.clone()));
            }
            // Doubling on the side that missed makes a walk through time read each tick only a few times.
            let width = last.min(finished) - first + 1;
            low = if low < first { low.min(first - width).max(0) } else { first };
            high = if high > last { high.max(last.saturating_add(width)) } else { last };
        }
        let past = Arc::new(self.read(scene, source, low, high.min(finished))?);
        let ticks = low..=if high >= finished { ESCHATON } else { high };
        cached.push(Cached {
            source,
            ticks,
            review_at: next_review(&past),
            past: past.clone(),
            earliest_asked: asked.0,
        });
        Ok(Some(past))
    }

    /// Whether a source is better read straight from the chronicle. Most questions are asked once, so only a second
    /// reading is taken as a reason to keep a table.
    pub fn prefers_chronicle(&self, scene: &Scene, source: Source, is_able: impl FnOnce() -> bool) -> bool {
        let is_saved = !self.is_live && scene.finished() >= 0 && matches!(scene.sight, Sight::Query);
        if !is_saved || scene.meter.literal_plans || !is_able() {
            return false;
        }
        let mut glimpsed = self.glimpsed.lock();
        let is_new = !glimpsed.contains(&source) && self.cached.lock().iter().all(|it| it.source != source);
        glimpsed.extend(is_new.then_some(source));
        is_new
    }

    /// Appends how many rows a type had as of each of these ticks. One that has not finished has none.
    pub fn count(&self, scene: &Scene, ty: TypeId, ticks: &[Tick], counts: &mut Vec<Word>) -> Result<(), Error> {
        let finished = scene.finished();
        if let &[tick] = ticks
            && (0..=finished).contains(&tick)
            && self.prefers_chronicle(scene, Source::State(ty), || true)
        {
            let count = |change| scene.chronicle.count(scene.program, ty, change, tick).map(|it| it as Word);
            counts.push(count(Change::Start)? - count(Change::End)?);
            return Ok(());
        }
        let mut populations = self.populations.lock();
        if finished >= 0 && populations.iter().all(|&(of, _)| of != ty) {
            let from_scene = self.is_in_scene(scene, finished);
            let mut population =
                Population::read(scene.program, scene.chronicle, ty, finished - Tick::from(from_scene))?;
            if from_scene {
                population.add(finished, scene.changes.delta(ty));
            }
            populations.push((ty, population));
        }
        let population = populations.iter().find(|&&(of, _)| of == ty).map(|(_, it)| it);
        counts.extend(ticks.iter().map(|&tick| population.filter(|_| tick <= finished).map_or(0, |it| it.at(tick))));
        Ok(())
    }

    /// When a child last left its table, if it ever has.
    pub fn departure(&self, scene: &Scene, ty: TypeId, id: Word) -> Result<Option<Departure>, Error> {
        let (finished, mut all) = (scene.finished(), self.departures.lock());
        if finished >= 0 && all.iter().all(|&(of, _)| of != ty) {
            let from_scene = self.is_in_scene(scene, finished);
            let mut departures =
                Departures::read(scene.program, scene.chronicle, ty, finished - Tick::from(from_scene))?;
            if from_scene {
                departures.add(finished, scene.changes.delta(ty));
            }
            all.push((ty, departures));
        }
        Ok(all.iter().find(|&&(of, _)| of == ty).and_then(|(_, it)| it.of(id)))
    }

    /// Whether a tick's changes are to be taken from the scene.
    fn is_in_scene(&self, scene: &Scene, tick: Tick) -> bool {
        self.is_live && matches!(scene.sight, Sight::Query) && tick == scene.now
    }

    fn read(&self, scene: &Scene, source: Source, low: Tick, high: Tick) -> Result<Past, Error> {
        let from_scene = self.is_in_scene(scene, high);
        let mut past = Past::read(scene.program, scene.chronicle, source, low, high - Tick::from(from_scene))?;
        if let Some(ty) = source.ty().filter(|_| from_scene) {
            past.add(scene.now, scene.changes.delta(ty));
        }
        Ok(past)
    }

    /// Adds a tick that has finished to a type's tables.
    pub fn add(&mut self, ty: TypeId, tick: Tick, delta: &Delta) {
        self.populations.get_mut().iter_mut().filter(|(of, _)| *of == ty).for_each(|(_, it)| it.add(tick, delta));
        self.departures.get_mut().iter_mut().filter(|(of, _)| *of == ty).for_each(|(_, it)| it.add(tick, delta));
        self.cached.get_mut().retain_mut(|it| {
            if it.source.ty() != Some(ty) || *it.ticks.end() != ESCHATON {
                return true;
            }
            let past = Arc::get_mut(&mut it.past).expect("no plan runs while history is added to");
            past.add(tick, delta);
            if past.table().len() < it.review_at {
                return true;
            }
            // It has doubled. Forget what nobody has asked for in that time.
            let earliest = std::mem::replace(&mut it.earliest_asked, ESCHATON);
            if (*it.ticks.start() + 1..ESCHATON).contains(&earliest) {
                past.forget_before(earliest);
                it.ticks = earliest..=ESCHATON;
            }
            it.review_at = next_review(past);
            earliest != ESCHATON
        });
    }

    /// Drops the tables that were used longest ago, until the rest fit the budget.
    pub fn shrink(&mut self) {
        let cached = self.cached.get_mut();
        let words = |it: &Cached| it.past.table().len() * it.past.table().rows().width();
        while cached.len() > 1 && cached.iter().map(words).sum::<usize>() > BUDGET {
            cached.remove(0);
        }
    }

    pub fn clear(&mut self) {
        self.cached.get_mut().clear();
        self.populations.get_mut().clear();
        self.departures.get_mut().clear();
        self.sleepers.clear();
    }
}

fn next_review(past: &Past) -> usize {
    2 * past.table().len() + 4096
}
