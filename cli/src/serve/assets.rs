//! The pages, which are compiled in. A request can only choose from their list.

use hyper::body::Bytes;

/// Each file of `viewer/src`, by its path there.
const ASSETS: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/assets.rs"));

/// A file's media type and contents.
pub fn find(path: &str) -> Option<(&'static str, Bytes)> {
    let path = if path.is_empty() { "index.html" } else { path };
    let &(name, compiled) = ASSETS.iter().find(|(name, _)| *name == path)?;
    let kind = match name.rsplit_once('.')?.1 {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "js" => "text/javascript; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => return None,
    };
    // A debug build prefers the source, so that work on a page needs no rebuild.
    #[cfg(debug_assertions)]
    if let Ok(edited) = std::fs::read(format!("{}/viewer/src/{name}", env!("CARGO_MANIFEST_DIR"))) {
        return Some((kind, edited.into()));
    }
    Some((kind, compiled.into()))
}
