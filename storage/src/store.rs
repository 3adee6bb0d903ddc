//! A world file, open for reading or for writing.

use std::path::Path;
use std::sync::Arc;

use crate::commit::Committer;
use crate::compaction::Compaction;
use crate::error::{Error, Fault, Section};
use crate::file::{Check, Draft, Handle};
use crate::guard::guard;
use crate::queue::Queue;
use crate::{Batch, Reading, Stream, Tick, verify};

/// A world's ledger, chronicle and snapshots.
///
/// Dropping it commits the batches that are waiting, and closes the file once every [`Reading`] is gone too. Call
/// [`Store::wait`] first to learn whether they were written.
pub struct Store {
    // The fields are dropped in this order: finish the jobs, close the file, compact it.
    /// Absent from a reader.
    queue: Option<Queue<Job>>,
    handle: Arc<Handle>,
    compaction: Option<Compaction>,
}

enum Job {
    Commit(Batch),
    Trim(Tick, Vec<Stream>),
    Publish,
}

/// When a new world takes its name.
#[derive(Clone, Copy, PartialEq)]
enum Naming {
    FirstCommit,
    OnRequest,
}

impl Store {
    /// Starts a new world, which takes the name `path` when its first batch is durable.
    ///
    /// Until then a file that it is to `replace` stays as it is. One that a writer holds is never replaced.
    pub fn create(path: &Path, replace: bool) -> Result<Store, Error> {
        Store::create_named(path, replace, Naming::FirstCommit)
    }

    /// Starts a new world that is filled in many commits, and takes its name only at [`Store::publish`].
    pub fn draft(path: &Path, replace: bool) -> Result<Store, Error> {
        Store::create_named(path, replace, Naming::OnRequest)
    }

    /// Gives a draft its name, with every batch submitted so far. It is durable when it returns.
    pub fn publish(&self) -> Result<(), Error> {
        self.queue()?.push(Job::Publish, 0)?;
        self.wait()
    }

    fn create_named(path: &Path, replace: bool, naming: Naming) -> Result<Store, Error> {
        guard(path, Section::Structure, || {
            let (draft, backend) = Draft::begin(path, replace)?;
            Store::start_empty(Handle::writer(path, backend)?, Some((draft, naming)))
        })
    }

    /// Starts a world in a file without a name. It is never synced, and vanishes with the store or the process.
    pub fn temporary() -> Result<Store, Error> {
        let name = std::env::temp_dir();
        guard(&name, Section::Structure, || Store::start_empty(Handle::temporary(&name)?, None))
    }

    /// Starts a world on a simulated disk.
    #[doc(hidden)]
    pub fn create_on(name: &Path, disk: impl redb::StorageBackend) -> Result<Store, Error> {
        guard(name, Section::Structure, || Store::start_empty(Handle::writer(name, disk)?, None))
    }

    /// Opens a world without ever changing its file. Each [`Store::read`] sees the latest commit of any writer.
    pub fn open_reader(path: &Path) -> Result<Store, Error> {
        Store::open_checked(path, Check::SmallFiles).map_err(|error| verify::locate_damage(path, error))
    }

    /// Opens a damaged world for reading. What is whole can be read, and what is not gives an error when it is reached.
    pub fn open_salvage(path: &Path) -> Result<Store, Error> {
        Store::open_checked(path, Check::Salvage)
    }

    /// Opens a world to add to it, after checking every page. A second writer is refused at once.
    pub fn open_writer(path: &Path) -> Result<Store, Error> {
        // Opening for writing changes a file, so first see that it is a world that this release understands.
        drop(Store::open_reader(path)?);
        let handle = guard(path, Section::Structure, || Handle::reopen(path));
        let handle = Arc::new(handle.map_err(|error| verify::locate_damage(path, error))?);
        let committer = Committer::resume(Reading::begin(&handle)?.manifest().clone());
        guard(path, Section::Structure, || Store::start(handle, committer, None))
    }

    /// Queues a batch, to be encoded and committed whole after those before it. It waits while the queue is full.
    ///
    /// Once a batch has failed nothing more is written, and every call gives that failure.
    pub fn submit(&self, batch: Batch) -> Result<(), Error> {
        let queue = self.queue()?;
        batch.check().map_err(|detail| Error::Malformed { path: self.handle.name().to_owned(), detail })?;
        let weight = batch.weight();
        queue.push(Job::Commit(batch), weight)
    }

    /// Returns when every batch submitted so far is durable.
    pub fn wait(&self) -> Result<(), Error> {
        self.queue.as_ref().map_or(Ok(()), Queue::wait)
    }

    /// Waits for the submitted batches, then takes a view of the latest commit.
    pub fn read(&self) -> Result<Reading, Error> {
        self.wait()?;
        Reading::begin(&self.handle)
    }

    /// Drops the chronicle's segments that end before a tick, but for those of the `spared` streams, and records that
    /// tick. It is durable when it returns.
    pub fn trim_chronicle(&self, before: Tick, spared: Vec<Stream>) -> Result<(), Error> {
        self.queue()?.push(Job::Trim(before, spared), 0)?;
        self.wait()
    }

    /// Checks every stored byte against its checksum and the manifest, and every page against redb's checksums.
    pub fn verify(&self) -> Result<(), Error> {
        verify::contents(&self.read()?)?;
        verify::pages(&self.handle)
    }

    fn open_checked(path: &Path, check: Check) -> Result<Store, Error> {
        let handle = Arc::new(guard(path, Section::Structure, || Handle::reader(path, check))?);
        Reading::begin(&handle)?;
        Ok(Store { queue: None, handle, compaction: None })
    }

    fn start_empty(handle: Handle, draft: Option<(Draft, Naming)>) -> Result<Store, Fault> {
        let committer = Committer::initialize(handle.writable())?;
        Store::start(Arc::new(handle), committer, draft)
    }

    fn start(
        handle: Arc<Handle>,
        mut committer: Committer,
        mut draft: Option<(Draft, Naming)>,
    ) -> Result<Store, Fault> {
        let file = Arc::clone(&handle);
        let queue = Queue::start(move |job| {
            guard(file.name(), Section::Structure, || {
                let is_asked = matches!(job, Job::Publish);
                match job {
                    Job::Commit(batch) => committer.commit(file.writable(), batch)?,
                    Job::Trim(before, spared) => committer.trim(file.writable(), before, &spared)?,
                    Job::Publish => {}
                }
                let due = draft.take_if(|(_, naming)| is_asked || *naming == Naming::FirstCommit);
                due.map_or(Ok(()), |(draft, _)| draft.publish().map(|place| file.settle(place)))
            })
        })?;
        Ok(Store { queue: Some(queue), handle, compaction: None })
    }

    fn queue(&self) -> Result<&Queue<Job>, Error> {
        self.queue.as_ref().ok_or_else(|| Error::ReadOnly { path: self.handle.name().to_owned() })
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        if self.queue.is_some()
            && let Ok(reading) = self.read()
        {
            self.compaction = self.handle.place().map(|place| Compaction::plan(place.to_owned(), reading.manifest()));
        }
    }
}

impl std::fmt::Debug for Store {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Store").field("path", &self.handle.name()).finish_non_exhaustive()
    }
}
