//! Lists the viewer's files, so that the binary can embed them.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=viewer/src");
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("viewer/src");
    let mut list = String::new();
    for file in files(&root)? {
        let name = file.strip_prefix(&root)?.to_string_lossy().replace('\\', "/");
        list += &format!("({name:?}, include_bytes!({file:?})),\n");
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("assets.rs"), format!("&[\n{list}]"))?)
}

/// A file itself, or every file under a folder, by name.
fn files(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let nested: io::Result<Vec<_>> = fs::read_dir(path)?.map(|entry| files(&entry?.path())).collect();
    let mut all = nested?.concat();
    all.sort();
    Ok(all)
}
