//! How a reader's redb sees the file.

use std::fs::File;
use std::io;
use std::ops::Bound;

use redb::backends::FileBackend;
use redb::{BackendError, StorageBackend};

use super::Check;
use super::layout::{self, CONSISTENT_LOCK};

type Outcome<T> = Result<T, BackendError>;

/// A reader's view. It never writes, and it outlasts both a killed writer and a damaged page.
///
/// redb refuses readers a file whose writer was killed, until another has rebuilt its list of free pages. But a reader
/// needs no such list, and a shared file is always committed in two phases, so its last commit is whole. This backend
/// therefore reports that a writer is alive. The reader still takes its locks, so a real one may come at any time.
#[derive(Debug)]
pub(super) struct Observer {
    file: FileBackend,
    check: Check,
}

impl Observer {
    pub fn new(file: File, check: Check) -> Observer {
        Observer { file: FileBackend::new(file), check }
    }

    fn read_header(&self, header: &mut [u8]) -> Outcome<()> {
        self.file.read(0, header)?;
        // redb's readers would not notice a cut that took only free pages.
        if self.check != Check::Salvage && layout::closed_len(header) > Some(self.file.len()?) {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
        }
        // With no writer left to finish it, the newest commit is the one that the next writer will go on from.
        if layout::is_unflushed(header) && !self.file.query_lock_range(CONSISTENT_LOCK.0, CONSISTENT_LOCK.1)? {
            layout::mark_flushed(header);
        }
        Ok(())
    }

    /// After one error redb refuses all reads. So a page that cannot be right reads as zeros, which fail only the
    /// lookup that met them.
    fn read_page(&self, offset: u64, page: &mut [u8]) -> Outcome<()> {
        match self.file.read(offset, page) {
            Ok(()) if !layout::has_oversized_child(page) => return Ok(()),
            Err(error) if offset.saturating_add(page.len() as u64) <= self.file.len()? => return Err(error),
            _ => page.fill(0),
        }
        Ok(())
    }
}

impl StorageBackend for Observer {
    fn len(&self) -> Outcome<u64> {
        self.file.len()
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
        self.file.close()
    }

    fn try_lock_shared_range(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome<bool> {
        self.file.try_lock_shared_range(start, end)
    }

    fn lock_shared_range(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome<()> {
        self.file.lock_shared_range(start, end)
    }

    fn unlock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome<()> {
        self.file.unlock_range(start, end)
    }

    fn query_lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome<bool> {
        Ok((start, end) == CONSISTENT_LOCK || self.file.query_lock_range(start, end)?)
    }
}
