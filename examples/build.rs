//! Lists the files of every example, so that the crate can embed them. An example is a folder `NAME` that holds
//! `NAME.wh`, or a lone `NAME.wh`.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=.");
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let mut list = String::from("&[\n");
    for entry in entries(&root)? {
        let Some(name) = entry.file_stem().and_then(|stem| stem.to_str()) else { continue };
        let base = match entry.extension() {
            Some(extension) if extension == "wh" => &root,
            _ if entry.join(format!("{name}.wh")).is_file() => &entry,
            _ => continue,
        };
        writeln!(list, "Example {{ name: {name:?}, files: &[")?;
        for file in files(&entry)? {
            let path = file.strip_prefix(base)?.to_string_lossy().replace('\\', "/");
            // From the crate's folder as it is when compiling, so that a checkout can be moved with its build.
            let place = format!("concat!(env!(\"CARGO_MANIFEST_DIR\"), '/', {:?})", file.strip_prefix(&root)?);
            writeln!(list, "File {{ path: {path:?}, contents: include_bytes!({place}) }},")?;
        }
        list.push_str("] },\n");
    }
    list.push(']');
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("examples.rs"), list)?)
}

/// What a folder holds, by name, without hidden files and the worlds that running an example leaves.
fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if !name.starts_with('.') && !name.contains(".whdb") {
            entries.push(entry.path());
        }
    }
    entries.sort();
    Ok(entries)
}

/// A file itself, or every file under a folder.
fn files(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let nested: io::Result<Vec<_>> = entries(path)?.iter().map(|entry| files(entry)).collect();
    Ok(nested?.concat())
}
