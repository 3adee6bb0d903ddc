//! Data in and out, and the tools for writing programs.

mod exporting;
mod importing;
mod language_server;
mod laying_out;
mod manuals;
mod parquet;
mod round_trip;

use std::path::{Path, PathBuf};

use crate::sandbox::Sandbox;

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The programs in a folder of the repository, at any depth.
fn programs(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let all = paths.into_iter().flat_map(|path| if path.is_dir() { programs(&path) } else { vec![path] });
    all.filter(|path| path.extension().is_some_and(|extension| extension == "wh")).collect()
}

impl Sandbox {
    fn text_of(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }
}
