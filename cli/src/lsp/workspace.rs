//! The texts that are open, and the program that each belongs to.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use whilom_query::limits::MAX_SOURCE_BYTES;
use whilom_query::source::Source;
use whilom_query::syntax::token::Kind;

use super::place;
use crate::{layout, sources};

/// How many folders, from a file's own upward, are searched for a program that includes it.
const SEARCHED_FOLDERS: usize = 3;

#[derive(Default)]
pub struct Workspace {
    /// By name, each with the URI by which the editor knows it.
    open: BTreeMap<String, (String, Arc<str>)>,
}

/// A program's files, with the main one first.
pub struct Files {
    pub sources: Vec<Source>,
    /// The one that was asked about.
    pub own: usize,
}

impl Workspace {
    pub fn open(&mut self, uri: &str, text: &str) {
        self.open.insert(place::name_of(uri), (uri.into(), text.into()));
    }

    pub fn close(&mut self, uri: &str) {
        self.open.remove(&place::name_of(uri));
    }

    pub fn open_uris(&self) -> impl Iterator<Item = &str> {
        self.open.values().map(|(uri, _)| &**uri)
    }

    /// Nothing for a file of the standard library.
    pub fn uri_of(&self, name: &str) -> Option<String> {
        self.open.get(name).map(|(uri, _)| uri.clone()).or_else(|| place::uri_of(name))
    }

    /// A file's text as the editor has it, or else as it is saved.
    pub fn read(&self, name: &str) -> Result<Arc<str>, String> {
        match self.open.get(name) {
            Some((_, text)) => Ok(text.clone()),
            None if name.starts_with("std/") => {
                whilom_query::standard(name).map(Arc::from).ok_or("there is no such standard file".into())
            }
            // Opening a pipe or a device could wait for ever.
            None if !Path::new(name).is_file() => Err("there is no such file".into()),
            None => whilom::internal::read_program(Path::new(name)).map(Arc::from),
        }
    }

    /// The largest program nearby that includes a file, or else the file's own. Alone, a part would be full of errors.
    pub fn program_of(&self, uri: &str) -> Option<Files> {
        let name = place::name_of(uri);
        let folders = Path::new(&name).ancestors().skip(1).take(SEARCHED_FOLDERS).filter(|it| it.is_absolute());
        let nearby = folders.flat_map(sources::within).map(|path| path.to_string_lossy().into_owned());
        let others = nearby.chain(self.open.keys().cloned()).filter(|other| *other != name);
        let programs = std::iter::once(name.clone()).chain(others).filter_map(|main| {
            let sources = self.included_by(main);
            Some(Files { own: sources.iter().position(|source| *source.name == name)?, sources })
        });
        programs.min_by_key(|files| std::cmp::Reverse(files.sources.len()))
    }

    /// A file, and all that it includes.
    fn included_by(&self, main: String) -> Vec<Source> {
        let (mut sources, mut waiting, mut bytes) = (Vec::<Source>::new(), vec![main], 0);
        while let Some(name) = waiting.pop().filter(|_| bytes <= MAX_SOURCE_BYTES) {
            let is_new = sources.iter().all(|source| *source.name != name);
            let Some(Ok(text)) = is_new.then(|| self.read(&name)) else { continue };
            if text.contains("include") {
                let all: Vec<_> = layout::lex(&text).collect();
                let paths = all.windows(2).filter(|two| two[0].2 == "include" && two[1].0 == Kind::Text);
                waiting.extend(paths.map(|two| included(&name, two[1].2)));
            }
            bytes += text.len();
            sources.push(Source { name: name.into(), text });
        }
        sources
    }
}

/// The name of the file that a quoted path in another stands for.
pub fn included(from: &str, quoted: &str) -> String {
    let path = quoted.trim_matches('"');
    if path.starts_with("std/") {
        return path.into();
    }
    let mut name = PathBuf::new();
    for part in Path::new(from).with_file_name("").join(path).components() {
        if part == Component::ParentDir { _ = name.pop() } else { name.push(part) }
    }
    name.to_string_lossy().into_owned()
}
