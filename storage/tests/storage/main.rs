//! The store from outside, compared with a model in memory. `WHILOM_LONG=1` runs the full number of seeded cases.

mod damage;
mod disk;
mod faults;
mod format;
mod generate;
mod history;
mod kills;
mod model;
mod opening;

use whilom_storage::*;

/// A path in a directory that lasts as long as the first value.
fn scratch() -> (tempfile::TempDir, std::path::PathBuf) {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("town.world");
    (directory, path)
}
