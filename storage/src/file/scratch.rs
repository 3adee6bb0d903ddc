//! Backends whose writes need not last. Neither takes a lock.

use std::fs::File;

use parking_lot::Mutex;
use redb::backends::FileBackend;
use redb::{BackendError, StorageBackend};

type Outcome<T> = Result<T, BackendError>;

/// A temporary file.
#[derive(Debug)]
pub(super) struct Unsynced(FileBackend);

impl Unsynced {
    pub fn new(file: File) -> Unsynced {
        Unsynced(FileBackend::new(file))
    }
}

impl StorageBackend for Unsynced {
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

/// A file whose changes stay in memory, so that a writer's recovery can be rehearsed on it.
#[derive(Debug)]
pub(super) struct Overlay {
    file: FileBackend,
    changes: Mutex<Changes>,
}

#[derive(Debug)]
struct Changes {
    len: u64,
    /// How much of the file still shows through.
    visible: u64,
    /// Oldest first. A recovery makes only a few.
    writes: Vec<(u64, Vec<u8>)>,
}

impl Overlay {
    pub fn new(file: File) -> Outcome<Overlay> {
        let len = file.metadata()?.len();
        Ok(Overlay {
            file: FileBackend::new(file),
            changes: Mutex::new(Changes { len, visible: len, writes: Vec::new() }),
        })
    }
}

impl StorageBackend for Overlay {
    fn len(&self) -> Outcome<u64> {
        Ok(self.changes.lock().len)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Outcome<()> {
        let changes = self.changes.lock();
        let end = offset + out.len() as u64;
        let (stored, beyond) = out.split_at_mut(end.min(changes.visible).saturating_sub(offset) as usize);
        self.file.read(offset, stored)?;
        beyond.fill(0);
        for (at, data) in &changes.writes {
            let (from, to) = (offset.max(*at), end.min(at + data.len() as u64));
            if from < to {
                let len = (to - from) as usize;
                out[(from - offset) as usize..][..len].copy_from_slice(&data[(from - at) as usize..][..len]);
            }
        }
        Ok(())
    }

    fn set_len(&self, len: u64) -> Outcome<()> {
        let mut changes = self.changes.lock();
        (changes.len, changes.visible) = (len, changes.visible.min(len));
        changes.writes.iter_mut().for_each(|(at, data)| data.truncate(len.saturating_sub(*at) as usize));
        Ok(())
    }

    fn sync_data(&self) -> Outcome<()> {
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> Outcome<()> {
        self.changes.lock().writes.push((offset, data.to_vec()));
        Ok(())
    }
}
