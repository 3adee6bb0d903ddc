//! How redb sees the file when it is not a world's writer.

use std::fs::File;
use std::io;
use std::ops::Bound;

use redb::backends::FileBackend;
use redb::{BackendError, StorageBackend};

use super::layout::{self, CONSISTENT_LOCK};

type Outcome<T> = Result<T, BackendError>;

/// A reader's view. It never writes, and it outlasts both a killed writer and a damaged page.
///
/// redb refuses readers a file whose writer was killed, until another has rebuilt its list of free pages. But a reader
/// needs no such list, and a shared file is always committed in two phases, so its last commit is whole. This backend
/// therefore reports that a writer is alive. The reader still takes its locks, so a real one may come at any time.
#[derive(Debug)]
pub(super) struct Observer(FileBackend);

impl Observer {
    pub fn new(file: File) -> Observer {
        Observer(FileBackend::new(file))
    }

    fn read_header(&self, header: &mut [u8]) -> Outcome<()> {
        self.0.read(0, header)?;
        // With no writer left to finish it, the newest commit is the one that the next writer will go on from.
        if layout::is_unflushed(header) && !self.0.query_lock_range(CONSISTENT_LOCK.0, CONSISTENT_LOCK.1)? {
            layout::mark_flushed(header);
        }
        Ok(())
    }

    /// After one error redb refuses all reads. So a page that cannot be right reads as zeros, which fail only the
    /// lookup that met them.
    fn read_page(&self, offset: u64, page: &mut [u8]) -> Outcome<()> {
        match self.0.read(offset, page) {
            Ok(()) if !layout::has_oversized_child(page) => return Ok(()),
            Err(error) if offset.saturating_add(page.len() as u64) <= self.0.len()? => return Err(error),
            _ => page.fill(0),
        }
        Ok(())
    }
}

impl StorageBackend for Observer {
    fn len(&self) -> Outcome<u64> {
        self.0.len()
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Outcome<()> {
        if offset == 0 { self.read_header(out) } else { self.read_page(offset, out) }
    }

    fn set_len(&self, _: u64) -> Outcome<()> {
        Err(io::Error::from(io::ErrorKind::PermissionDenied).into())
    }

    fn sync_data(&self) -> Outcome<()> {
        Ok(())
    }

    fn write(&self, _: u64, _: &[u8]) -> Outcome<()> {
        Err(io::Error::from(io::ErrorKind::PermissionDenied).into())
    }

    fn close(&self) -> Outcome<()> {
        self.0.close()
    }

    fn try_lock_shared_range(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome<bool> {
        self.0.try_lock_shared_range(start, end)
    }

    fn lock_shared_range(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome<()> {
        self.0.lock_shared_range(start, end)
    }

    fn unlock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome<()> {
        self.0.unlock_range(start, end)
    }

    fn query_lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome<bool> {
        Ok((start, end) == CONSISTENT_LOCK || self.0.query_lock_range(start, end)?)
    }
}

/// A file without locks or syncs: a temporary one, or one that is only being checked.
#[derive(Debug)]
pub(super) struct Unlocked(FileBackend);

impl Unlocked {
    pub fn new(file: File) -> Unlocked {
        Unlocked(FileBackend::new(file))
    }
}

impl StorageBackend for Unlocked {
    fn len(&self) -> Outcome<u64> {
        self.0.len()
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Outcome<()> {
        self.0.read(offset, out)
    }

    fn set_len(&self, len: u64) -> Outcome<()> {
        self.0.set_len(len)
    }

    fn sync_data(&self) -> Outcome<()> {
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> Outcome<()> {
        self.0.write(offset, data)
    }
}
