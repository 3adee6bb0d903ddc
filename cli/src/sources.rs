//! Finds programs in folders.

use std::path::{Path, PathBuf};

/// A folder's entries that are not hidden, in order.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let all = folder.read_dir().into_iter().flatten().flatten();
    let mut paths: Vec<_> =
        all.filter(|it| !it.file_name().to_string_lossy().starts_with('.')).map(|it| it.path()).collect();
    paths.sort();
    paths
}

fn is_program(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "wh") && path.is_file()
}

/// The `.wh` files in a folder.
pub fn within(folder: &Path) -> Vec<PathBuf> {
    entries(folder).into_iter().filter(|path| is_program(path)).collect()
}

/// The same at any depth, without following links to folders.
pub fn under(folder: &Path) -> Vec<PathBuf> {
    let found = entries(folder).into_iter().flat_map(|path| match path.is_dir() && !path.is_symlink() {
        true => under(&path),
        false => is_program(&path).then_some(path).into_iter().collect(),
    });
    found.collect()
}
