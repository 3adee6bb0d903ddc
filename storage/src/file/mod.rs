//! The file itself: recognising, opening, locking and closing it.

mod draft;
mod layout;
mod observer;
mod scratch;

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use redb::backends::FileBackend;
use redb::{
    Builder, CompactionMode, ConcurrencyMode, Database, ReadOnlyDatabase, ReadTransaction, ReadableDatabase,
    StorageBackend,
};

use crate::error::Fault;
use crate::guard::catch;
use crate::reading::LastManifest;
pub(crate) use draft::Draft;
use observer::Observer;
use scratch::{Overlay, Unsynced};

/// redb's default is 1 GiB. The system's page cache does the rest.
const CACHE_BYTES: usize = 4 << 20;
/// Files up to this size have every page checked when a reader opens them, which takes under 10 ms.
const SMALL_FILE: u64 = 16_000_000;

/// Whether a file starts as a world does, and is therefore no program. A damaged world counts.
pub fn is_world(path: &Path) -> io::Result<bool> {
    // Opening a pipe could block, and reading would consume it.
    Ok(fs::metadata(path)?.is_file() && layout::resembles_magic(&read_header(path)?))
}

fn read_header(path: &Path) -> io::Result<Vec<u8>> {
    let mut header = Vec::new();
    File::open(path)?.take(layout::HEADER_LEN).read_to_end(&mut header)?;
    Ok(header)
}

/// How much a reader checks when it opens a file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Check {
    Always,
    SmallFiles,
    Salvage,
}

/// An open database, which closes when it is dropped.
pub(crate) struct Handle {
    /// The path as the user gave it, for errors.
    name: PathBuf,
    /// Where the file can be opened again, once it has a name.
    place: OnceLock<PathBuf>,
    access: Access,
    pub last_manifest: LastManifest,
}

enum Access {
    Writer(Database),
    Reader(ReadOnlyDatabase, Check),
    Closed,
}

fn builder(mode: ConcurrencyMode, check: bool) -> Builder {
    let mut builder = Builder::new();
    builder.set_cache_size(CACHE_BYTES).set_concurrency_mode(mode).set_check_integrity_on_open(check);
    builder
}

impl Handle {
    fn new(name: &Path, access: Access) -> Handle {
        Handle { name: name.to_owned(), place: OnceLock::new(), access, last_manifest: LastManifest::default() }
    }

    /// A writer always checks every page: one that trusted a damaged list of free pages would overwrite history.
    pub fn writer(name: &Path, backend: impl StorageBackend) -> Result<Handle, Fault> {
        let database = builder(ConcurrencyMode::SingleWriter, true).create_with_backend(backend)?;
        Ok(Handle::new(name, Access::Writer(database)))
    }

    /// Opens an existing world for writing.
    pub fn reopen(path: &Path) -> Result<Handle, Fault> {
        let file = OpenOptions::new().read(true).write(true).open(path)?;
        let opened = file.metadata()?;
        let handle = Handle::writer(path, FileBackend::new(file))?;
        // A new world may have taken the name before the lock was ours. Commits to the old one would be lost.
        if !same_file(&opened, &fs::metadata(path)?) {
            return Err(Fault::Locked);
        }
        handle.settle(fs::canonicalize(path)?);
        Ok(handle)
    }

    pub fn temporary(directory: &Path) -> Result<Handle, Fault> {
        let backend = Unsynced::new(tempfile::tempfile_in(directory)?);
        let database = builder(ConcurrencyMode::ExclusiveWriter, false).create_with_backend(backend)?;
        Ok(Handle::new(directory, Access::Writer(database)))
    }

    pub fn reader(path: &Path, check: Check) -> Result<Handle, Fault> {
        if !is_world(path)? {
            return Err(Fault::NotAWorld);
        }
        let file = File::open(path)?;
        let len = file.metadata()?.len();
        let checked = check == Check::Always || (check == Check::SmallFiles && len <= SMALL_FILE);
        let database =
            builder(ConcurrencyMode::SingleWriter, checked).open_read_only_with_backend(Observer::new(file, check))?;
        let handle = Handle::new(path, Access::Reader(database, check));
        handle.settle(fs::canonicalize(path)?);
        Ok(handle)
    }

    pub fn name(&self) -> &Path {
        &self.name
    }

    pub fn place(&self) -> Option<&Path> {
        self.place.get().map(PathBuf::as_path)
    }

    pub fn settle(&self, place: PathBuf) {
        self.place.get_or_init(|| place);
    }

    pub fn is_salvage(&self) -> bool {
        matches!(self.access, Access::Reader(_, Check::Salvage))
    }

    pub fn begin_read(&self) -> Result<ReadTransaction, Fault> {
        Ok(match &self.access {
            Access::Reader(database, _) => database.begin_read()?,
            _ => self.writable().begin_read()?,
        })
    }

    pub fn compact(mut self, mode: CompactionMode) -> Result<(), Fault> {
        if let Access::Writer(database) = &mut self.access {
            database.compact(mode)?;
        }
        Ok(())
    }

    pub fn writable(&self) -> &Database {
        match &self.access {
            Access::Writer(database) => database,
            _ => unreachable!("only a writer has a queue, and a handle closes only when it is dropped"),
        }
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        let access = std::mem::replace(&mut self.access, Access::Closed);
        // Every commit is durable already. A close that fails only leaves the next writer some tidying.
        let _ = catch(|| {
            drop(access);
            Ok(())
        });
    }
}

#[cfg(unix)]
fn same_file(a: &fs::Metadata, b: &fs::Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    (a.dev(), a.ino()) == (b.dev(), b.ino())
}

#[cfg(not(unix))]
fn same_file(a: &fs::Metadata, b: &fs::Metadata) -> bool {
    a.created().ok() == b.created().ok()
}

/// Checks the pages of the latest commit against redb's checksums, and that a writer could go on from it.
pub(crate) fn check_pages(path: &Path) -> Result<(), Fault> {
    drop(Handle::reader(path, Check::Always)?);
    rehearse_recovery(path)
}

/// Only a writer checks redb's list of free pages, so open the file as one whose writes go nowhere.
fn rehearse_recovery(path: &Path) -> Result<(), Fault> {
    let state = || Ok::<_, io::Error>((read_header(path)?, fs::metadata(path)?.len()));
    let before = state()?;
    let overlay = Overlay::new(File::open(path)?)?;
    match catch(|| Ok(builder(ConcurrencyMode::ExclusiveWriter, true).create_with_backend(overlay).map(drop)?)) {
        // No lock was held, so a failure counts only if no real writer committed meanwhile.
        Err(fault) if state()? == before => Err(fault),
        _ => Ok(()),
    }
}
