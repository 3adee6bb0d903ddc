//! When a world's ticks go to its store: commits, snapshots and the write lock.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use whilom_storage::{Snapshot, Store};

use super::{Home, World};
use crate::SEMANTICS;
use crate::error::{Error, ErrorKind};
use crate::ledger::Record;
use crate::machine::Setting;

/// A long run commits this often, and whenever this many words of changes are waiting.
const COMMIT_EVERY: Duration = Duration::from_millis(700);
const COMMIT_WORDS: usize = 1 << 19;
/// A snapshot is due after this much work, which is about a second's, and more for each row that it would hold. So
/// snapshots take a small share of a run's time, and running on from one takes a small share of it too.
const SNAPSHOT_WORK: u64 = 100_000_000;
const SNAPSHOT_WORK_PER_ROW: u64 = 500;
/// Texts are reclaimed when there are twice as many as were last in use, and this many more.
const SPARE_TEXTS: usize = 100_000;

pub(super) struct Keeping {
    committed_at: Instant,
    /// When progress was last reported.
    pub told_at: Instant,
    texts_in_use: usize,
    /// Whether the world has changed since its last snapshot.
    is_ahead: bool,
    /// How many of the latest ticks keep their chronicle, if not all.
    pub retained: Option<i64>,
    /// Why nothing more can be recorded.
    pub broken: Option<Error>,
}

impl Default for Keeping {
    fn default() -> Keeping {
        Keeping {
            committed_at: Instant::now(),
            told_at: Instant::now(),
            texts_in_use: 0,
            is_ahead: false,
            retained: None,
            broken: None,
        }
    }
}

pub(super) fn changed_since_opened(path: &Path) -> Error {
    let message = format!("{} has been changed since it was opened; open it again to go on", path.display());
    Error::new(ErrorKind::Storage, message)
}

impl World {
    /// Takes the write lock and makes sure of a machine.
    pub(super) fn begin_change(&mut self) -> Result<(), Error> {
        self.keeping.broken.clone().map_or(Ok(()), Err)?;
        if let Home::Reading(path) = &self.home {
            if self.options.read_only {
                let message = "is open for reading only, so no type, rule, input or tick can be added to it";
                return Err(Error::request(format!("{} {message}", path.display())));
            }
            let store = Store::open_writer(path)?;
            let (head, entries) = store.read().and_then(|reading| Ok((reading.head()?, reading.entries()?.len())))?;
            if (head.now, head.digest, entries) != (self.now(), self.chronicle.head.digest, self.ledger.records().len())
            {
                return Err(changed_since_opened(path));
            }
            (self.chronicle.store, self.home) = (Arc::new(store), Home::Writing(path.clone()));
            self.record_settings();
        }
        self.wake()
    }

    /// Records the limits and the semantics under which the next ticks run, where they are new.
    pub(super) fn record_settings(&mut self) {
        if self.ledger.limits() != self.meter.limits {
            self.ledger.add(self.now(), Record::Limits(self.meter.limits));
        }
        if self.ledger.semantics(self.now() + 1) != SEMANTICS {
            self.ledger.add(self.now(), Record::Semantics(SEMANTICS));
        }
    }

    /// Brings the views that lag up to `now`.
    pub(super) fn catch_up(&mut self) -> Result<(), Error> {
        let Some(machine) = &mut self.machine else { return Ok(()) };
        let outcome = machine.catch_up(&mut Setting { chronicle: &mut self.chronicle, meter: &self.meter });
        // Their changes are lost, so no commit could hold whole ticks.
        outcome.inspect_err(|error| self.keeping.broken = Some(error.clone()))
    }

    /// Does whatever is due after a tick.
    pub(super) fn keep_up(&mut self, time: Instant) -> Result<(), Error> {
        self.keeping.is_ahead = true;
        let machine = self.machine.as_ref().expect("a tick has run");
        let work_for_snapshot = || SNAPSHOT_WORK + SNAPSHOT_WORK_PER_ROW * machine.moment.state.row_count() as u64;
        if machine.work > SNAPSHOT_WORK && machine.work > work_for_snapshot() {
            self.commit(true)
        } else if self.chronicle.open_words() > COMMIT_WORDS || time - self.keeping.committed_at > COMMIT_EVERY {
            self.commit(false)
        } else if machine.lags_far() {
            self.catch_up()
        } else {
            Ok(())
        }
    }

    /// Hands every tick so far to the store.
    pub(super) fn commit(&mut self, with_snapshot: bool) -> Result<(), Error> {
        self.keeping.broken.clone().map_or(Ok(()), Err)?;
        self.catch_up()?;
        let snapshot = self.machine.as_mut().filter(|_| with_snapshot).map(|it| it.snapshot());
        self.submit(snapshot)?;
        self.publish()
    }

    fn submit(&mut self, snapshot: Option<Snapshot>) -> Result<(), Error> {
        let with_snapshot = snapshot.is_some();
        self.keeping.is_ahead &= !with_snapshot;
        let outcome =
            self.chronicle.commit(&self.program, self.ledger.revisions(), self.ledger.take_unwritten(), snapshot);
        outcome.inspect_err(|error| self.keeping.broken = Some(error.clone()))?;
        if with_snapshot {
            self.trim()?;
        }
        self.keeping.committed_at = Instant::now();
        let texts = &self.program.vocabulary.texts;
        if let Some(machine) =
            self.machine.as_mut().filter(|_| texts.count() > 2 * self.keeping.texts_in_use + SPARE_TEXTS)
        {
            (self.recalled, self.glimpses) = Default::default();
            machine.reclaim_texts();
            self.keeping.texts_in_use = texts.count();
        }
        Ok(())
    }

    /// Ends a call that changed the world. In a file, the change is on the disk when this returns.
    pub(super) fn make_durable(&mut self) -> Result<(), Error> {
        if self.home == Home::Nowhere {
            // Running a tick again reads its loaded rows from the store.
            let is_needed = !self.chronicle.enclosures.is_empty() || self.outlet.is_some();
            return if is_needed { self.commit(false) } else { Ok(()) };
        }
        self.commit(false)?;
        self.chronicle.store.wait().map_err(|error| self.keeping.broken.insert(error.into()).clone())
    }

    /// Commits what a world that is being changed holds back, so that its store has all of it.
    pub(super) fn flush(&mut self) -> Result<(), Error> {
        if matches!(self.home, Home::Reading(_)) { Ok(()) } else { self.commit(false) }
    }

    /// Writes a snapshot, so that the world opens and goes on without running anything again. Dropping a world does the
    /// same, but cannot report an error.
    #[doc = example!(files:
        r#"let mut saved = World::open(folder.join("asks.whdb"), &Options::default())?;"#,
        "saved.step(1)?;",
        "saved.close()?;",
    )]
    pub fn close(mut self) -> Result<(), Error> {
        self.finish()
    }

    fn finish(&mut self) -> Result<(), Error> {
        // The call that broke it has said why.
        let can_write = matches!(self.home, Home::Writing(_)) && self.keeping.broken.is_none();
        if !can_write || !std::mem::take(&mut self.keeping.is_ahead) {
            return Ok(());
        }
        self.catch_up()?;
        let snapshot = self.machine.take().map(|machine| machine.into_snapshot());
        self.submit(snapshot)?;
        Ok(self.chronicle.store.wait()?)
    }
}

impl Drop for World {
    fn drop(&mut self) {
        // Every tick is durable already, so a snapshot that fails loses nothing.
        if !std::thread::panicking() {
            _ = self.finish();
        }
    }
}
