//! Gives a closed file's unused space back, when there is enough of it to be worth a pass over the file.
//!
//! Trims, replaced snapshots and long readings leave free pages in the middle of a file, and many small commits leave
//! its indexes half empty. Only closing shows how long the file really is, so it is opened once more.

use std::fs;
use std::path::PathBuf;

use redb::CompactionMode;

use crate::file::Handle;
use crate::guard::catch;
use crate::log::Log;
use crate::records::Manifest;

/// A file may be this much longer than its content, or a quarter if that is more.
const TOLERATED_BYTES: u64 = 256 << 10;
/// Repacking the indexes is slow, and pays only where the mean segment is smaller than this.
const SMALL_SEGMENT: u64 = 1024;

/// Compacts a file, if it needs it, when dropped.
pub(crate) struct Compaction {
    place: PathBuf,
    content: u64,
    mode: CompactionMode,
}

impl Compaction {
    pub fn plan(place: PathBuf, manifest: &Manifest) -> Compaction {
        let streams = manifest.streams.iter().map(|stream| stream.bytes);
        let snapshots = manifest.snapshots.iter().map(|snapshot| snapshot.end.saturating_sub(snapshot.start));
        let content = streams.chain(snapshots).fold(manifest.log_ends[Log::Entries as usize], u64::saturating_add);
        let segments = manifest.streams.iter().map(|stream| stream.segments.end.saturating_sub(stream.segments.start));
        let small = content / segments.fold(1, u64::saturating_add) < SMALL_SEGMENT;
        Compaction { place, content, mode: if small { CompactionMode::Maximum } else { CompactionMode::Balanced } }
    }
}

impl Drop for Compaction {
    fn drop(&mut self) {
        let tolerated = self.content.saturating_add(TOLERATED_BYTES.max(self.content / 4));
        if fs::metadata(&self.place).is_ok_and(|file| size(&file) > tolerated) {
            // It is made of ordinary commits, so a failure loses nothing. A query in progress makes it give up.
            let _ = catch(|| Handle::reopen(&self.place)?.compact(self.mode));
        }
    }
}

/// redb grows a file by doubling, and may leave a long hole near its end. A hole takes no space on disk, so in a large
/// file it is not worth the seconds that closing it would take.
#[cfg(unix)]
fn size(file: &fs::Metadata) -> u64 {
    const LARGE: u64 = 64 << 20;
    if file.len() > LARGE { std::os::unix::fs::MetadataExt::blocks(file) * 512 } else { file.len() }
}

#[cfg(not(unix))]
fn size(file: &fs::Metadata) -> u64 {
    file.len()
}
