//! Trims the chronicle of old ticks, and makes it again by replay when something reads it.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use parking_lot::Mutex;
use whilom_query::program::{Change, Kind};
use whilom_query::value::Tick;
use whilom_storage::{Store, Stream};

use super::replay::Original;
use super::{Home, World};
use crate::error::{Error, Warning};
use crate::exec::Meter;
use crate::history::{Rebuild, stream};
use crate::ledger::Ledger;
use crate::machine::read_in_history;
use crate::state::KINDS;
use crate::{Options, SEMANTICS};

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

/// Keeps one replay in a temporary store, and runs it on as far as it is asked.
pub(super) fn rebuilder(meter: &Meter) -> Box<Rebuild> {
    let (options, cancelled) = (Options::default().threads(meter.threads), meter.cancelled.clone());
    let kept: Mutex<Option<World>> = Mutex::default();
    Box::new(move |store, name, tick| {
        let mut kept = kept.lock();
        let replay = kept.take();
        // A pool's thread that waited for another pool would take up other work meanwhile, and might come back here.
        let work = || extend(replay, store, (name, tick), &options, &cancelled);
        let outcome = std::thread::scope(|scope| scope.spawn(work).join());
        let replay = outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        Ok(kept.insert(replay).chronicle.store.clone())
    })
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
