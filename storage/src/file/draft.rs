//! A new world is written under a hidden name, and takes its real one when its first batch is durable.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use redb::StorageBackend;
use redb::backends::FileBackend;
use tempfile::TempPath;

use super::layout::WRITER_LOCK;
use crate::error::Fault;

/// A world without its name. Dropping it deletes the file.
pub(crate) struct Draft {
    hidden: TempPath,
    target: PathBuf,
    replace: bool,
    /// Keeps writers from the file that is to be replaced.
    claim: Option<Claim>,
}

impl Draft {
    pub fn begin(path: &Path, replace: bool) -> Result<(Draft, FileBackend), Fault> {
        if !replace && fs::symlink_metadata(path).is_ok() {
            return Err(Fault::Exists);
        }
        // Through a link, it is the file linked to that is replaced.
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let claim = Claim::take(&target)?;
        let create = |hidden: &Path| OpenOptions::new().read(true).write(true).create_new(true).open(hidden);
        let (file, hidden) = tempfile::Builder::new().prefix(".whilom-").make_in(parent(&target), create)?.into_parts();
        if let Ok(old) = fs::metadata(&target) {
            file.set_permissions(old.permissions())?;
        }
        Ok((Draft { hidden, target, replace, claim }, FileBackend::new(file)))
    }

    /// Gives the world its name, durably, and returns where it is.
    pub fn publish(self) -> Result<PathBuf, Fault> {
        let Draft { hidden, target, replace, claim } = self;
        // Another file may have come to the name since.
        drop(claim);
        let _claim = if replace { Claim::take(&target)? } else { None };
        let renamed = if replace { hidden.persist(&target) } else { hidden.persist_noclobber(&target) };
        renamed.map_err(|failure| match failure.error.kind() {
            ErrorKind::AlreadyExists => Fault::Exists,
            _ => Fault::Io(failure.error),
        })?;
        sync_directory(parent(&target))?;
        Ok(target)
    }
}

fn parent(target: &Path) -> &Path {
    target.parent().unwrap_or(target)
}

/// Not every system can open or sync a directory. Only a failure of the disk counts.
fn sync_directory(directory: &Path) -> io::Result<()> {
    match File::open(directory).map(|directory| directory.sync_all()) {
        Ok(Err(error)) if !matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => Err(error),
        _ => Ok(()),
    }
}

/// The writer's lock on a file.
struct Claim(FileBackend);

impl Claim {
    fn take(path: &Path) -> Result<Option<Claim>, Fault> {
        match fs::metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Ok(metadata) if !metadata.is_file() => return Err(Fault::Io(io::Error::other("it is not a regular file"))),
            other => other?,
        };
        let claim = Claim(FileBackend::new(OpenOptions::new().read(true).write(true).open(path)?));
        if claim.0.try_lock_range(WRITER_LOCK.0, WRITER_LOCK.1)? { Ok(Some(claim)) } else { Err(Fault::Locked) }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let _ = self.0.close();
    }
}
