//! Gives a closed file's unused space back, when there is enough of it to be worth a pass over the file.
//!
//! Trims, replaced snapshots and long readings leave free pages in the middle of a file, and many small commits leave
//! its indexes half empty. Only closing shows how long the file really is, so it is opened once more.

use std::fs;
use std::path::PathBuf;

use crate::file::Handle;
use crate::guard::catch;
use crate::log::Log;
use crate::records::Manifest;

/// A file may be this much longer than its content, or a quarter if that is more.
const TOLERATED_BYTES: u64 = 256 << 10;

/// Compacts a file, if it needs it, when dropped.
pub(crate) struct Compaction {
    place: PathBuf,
    content: u64,
}

impl Compaction {
    pub fn plan(place: PathBuf, manifest: &Manifest) -> Compaction {
        let streams = manifest.streams.iter().map(|stream| stream.bytes);
        let snapshots = manifest.snapshots.iter().map(|snapshot| snapshot.end.saturating_sub(snapshot.start));
        let content = streams.chain(snapshots).fold(manifest.log_ends[Log::Entries as usize], u64::saturating_add);
        Compaction { place, content }
    }
}

impl Drop for Compaction {
    fn drop(&mut self) {
        let tolerated = self.content.saturating_add(TOLERATED_BYTES.max(self.content / 4));
        if fs::metadata(&self.place).is_ok_and(|file| file.len() > tolerated) {
            // It is made of ordinary commits, so a failure loses nothing. A query in progress makes it give up.
            let _ = catch(|| Handle::reopen(&self.place)?.compact());
        }
    }
}
