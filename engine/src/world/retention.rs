//! Trims the chronicle of old ticks, and makes it again by replay when something reads it.

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use parking_lot::Mutex;
use whilom_query::program::{Change, Kind};
use whilom_query::value::Tick;
use whilom_storage::{Head, Store, Stream};

use super::replay::Original;
use super::{Home, World};
use crate::error::{Error, Warning};
use crate::exec::Meter;
use crate::history::{Chronicle, Rebuild, stream};
use crate::ledger::{Ledger, Record};
use crate::machine::read_in_history;
use crate::state::KINDS;
use crate::{Options, SEMANTICS};

/// A stretch is rebuilt in this many commits, so that it is never all in memory.
const COMMITS: Tick = 16;

impl World {
    /// While the world is open, keeps the chronicle of about this many of its latest ticks, and never of fewer.
    ///
    /// Older ticks keep their ledger and snapshots. A query that needs more of them waits for a replay, which only a
    /// release with the same semantics number can be trusted to make.
    ///
    /// ```
    /// let mut world = whilom::World::from_text("event Beat(n: int); Beat(now) when true;", &Default::default())?;
    /// world.retain(10)?;
    /// world.step(100)?;
    /// assert_eq!(world.info()?.trimmed_before, Some(90));
    /// assert_eq!(world.query("n = count { Beat(_) at _ }")?.value(0, 0), whilom::Value::Int(100));
    /// # Ok::<(), whilom::Error>(())
    /// ```
    pub fn retain(&mut self, ticks: i64) -> Result<(), Error> {
        if ticks < 0 {
            return Err(Error::request(format!("cannot keep {ticks} ticks")));
        }
        self.on_pool(|world| {
            world.begin_change()?;
            world.keeping.retained = Some(ticks);
            world.warnings.push(Warning::new(format!(
                "ticks before the last {ticks} are trimmed, and reading them replays them: that needs a release with semantics {SEMANTICS}"
            )));
            world.commit(false)?;
            world.trim()
        })
    }

    /// On the way to `last`, puts a snapshot and the end of the segments just where a trim will want them.
    pub(super) fn run_to_retained(&mut self, last: Tick, progress: &mut dyn FnMut(Tick)) -> Result<(), Error> {
        let Some(first) = self.keeping.retained.map(|ticks| last - ticks).filter(|&it| it > self.now() + 1) else {
            return Ok(());
        };
        self.record_ticks(first - 1, progress)?;
        self.commit(false)?;
        self.record_ticks(first, progress)?;
        self.commit(true)
    }

    /// Trims up to the last snapshot that is old enough, so that every tick from there on reads without a replay.
    pub(super) fn trim(&self) -> Result<(), Error> {
        let Some(ticks) = self.keeping.retained else { return Ok(()) };
        let (store, snapshot) = (&self.chronicle.store, self.chronicle.snapshot_by(self.now() - ticks)?);
        let trimmed = store.read()?.trimmed_before()?.unwrap_or(0);
        Ok(snapshot.filter(|&it| it > trimmed).map_or(Ok(()), |it| store.trim_chronicle(it, self.needed_to_go_on()))?)
    }

    /// The history that the program itself reads, its sleepers, and the last features of existents that have ended.
    fn needed_to_go_on(&self) -> Vec<Stream> {
        let program = &*self.recorded;
        let read = read_in_history(program).into_iter().chain(program.tree.memories());
        let read = read.flat_map(|ty| KINDS.map(|change| stream(program.ty(ty), change)));
        let existents = program.types.iter().filter(|def| matches!(def.kind, Kind::Existent));
        read.chain(existents.map(|def| stream(def, Change::End))).collect()
    }
}

/// What has been made again so far, in temporary stores.
#[derive(Default)]
struct Rebuilt {
    /// A replay from tick 0, which runs on as far as it is asked.
    replay: Option<World>,
    /// The ticks from one snapshot to another that were last asked for.
    stretch: Option<(RangeInclusive<Tick>, Arc<Store>)>,
}

pub(super) fn rebuilder(meter: &Meter) -> Box<Rebuild> {
    let (options, cancelled) = (Options::default().threads(meter.threads), meter.cancelled.clone());
    let rebuilt: Mutex<Rebuilt> = Mutex::default();
    Box::new(move |store, name, ticks| {
        let rebuilt = &mut *rebuilt.lock();
        // A pool's thread that waited for another pool would take up other work meanwhile, and might come back here.
        let work = || rebuilt.cover(store, (name, ticks), &options, &cancelled);
        std::thread::scope(|scope| scope.spawn(work).join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

impl Rebuilt {
    /// A store that has a type's chronicle in some ticks.
    fn cover(
        &mut self,
        store: &Arc<Store>,
        (name, ticks): (&str, RangeInclusive<Tick>),
        options: &Options,
        cancelled: &Arc<AtomicBool>,
    ) -> Result<Arc<Store>, Error> {
        let covers = |it: &RangeInclusive<Tick>| it.contains(ticks.start()) && it.contains(ticks.end());
        if let Some((_, store)) = self.stretch.as_ref().filter(|(it, _)| covers(it)) {
            return Ok(store.clone());
        }
        let replayed = self.replay.as_ref().map_or(-1, World::now);
        if replayed + 1 < *ticks.start() {
            let mut world = World::of_store(store.clone(), Path::new(""), options)?;
            world.meter.cancelled = cancelled.clone();
            if let Some(stretch) = world.stretch_around(&ticks)?.filter(|it| *it.start() > replayed + 1) {
                let store = world.on_pool(|world| world.rebuild_stretch(&stretch))?;
                return Ok(self.stretch.insert((stretch, store)).1.clone());
            }
        }
        let replay = extend(self.replay.take(), store, (name, *ticks.end()), options, cancelled)?;
        Ok(self.replay.insert(replay).chronicle.store.clone())
    }
}

impl World {
    /// The ticks between the snapshots on either side of these. There are none to give if the program was revised
    /// later, since a view that came then got its past only then.
    fn stretch_around(&self, ticks: &RangeInclusive<Tick>) -> Result<Option<RangeInclusive<Tick>>, Error> {
        let snapshots = self.chronicle.store.read()?.snapshots()?;
        let before = snapshots.iter().rfind(|&it| it < ticks.start());
        let after = snapshots.iter().find(|&it| it >= ticks.end());
        let is_unrevised =
            |since: Tick| self.ledger.records().iter().all(|it| it.0 <= since || it.1 != Record::Revision);
        Ok(before.zip(after).filter(|(before, _)| is_unrevised(**before)).map(|(before, after)| before + 1..=*after))
    }

    /// Runs the ticks that follow a snapshot again, and gives a store with their changes.
    fn rebuild_stretch(&mut self, ticks: &RangeInclusive<Tick>) -> Result<Arc<Store>, Error> {
        let (mut machine, store) = (self.restore(ticks.start() - 1)?, Arc::new(Store::temporary()?));
        let head = Head { now: machine.now(), digest: 0 };
        self.chronicle.understudy = Some(Box::new(Chronicle::new(store.clone(), head, rebuilder(&self.meter))));
        while machine.now() < *ticks.end() {
            let last = (machine.now() + 1 + (ticks.end() - ticks.start()) / COMMITS).min(*ticks.end());
            self.run_again(&mut machine, last, &mut |_| {})?;
            let understudy = self.chronicle.understudy.as_mut().expect("it was given one");
            understudy.finish_tick(last, None);
            understudy.commit(&machine.moment.program, self.ledger.revisions(), vec![], None)?;
        }
        Ok(store)
    }
}

/// Runs a replay on until it has a type's chronicle through a tick.
fn extend(
    replay: Option<World>,
    store: &Store,
    (name, tick): (&str, Tick),
    options: &Options,
    cancelled: &Arc<AtomicBool>,
) -> Result<World, Error> {
    let ledger = Ledger::latest(store)?.1;
    let original = Original { ledger: &ledger, store };
    let mut replay =
        replay.map_or_else(|| World::before_replay(original, Store::temporary()?, Home::Nowhere, options), Ok)?;
    replay.meter.cancelled = cancelled.clone();
    replay.on_pool(|world| {
        world.follow(original, tick, &mut |_| {})?;
        // A view gets its past only in the tick in which it was recorded.
        while let Some(next) = ledger.next_after(world.now()).filter(|_| world.program.find(name).is_none()) {
            world.follow(original, next, &mut |_| {})?;
        }
        world.commit(false)
    })?;
    Ok(replay)
}
