//! Reads and parses a program's sources, putting each include's statements in its place.

use std::path::{Component, Path, PathBuf};

use hashbrown::HashSet;

use crate::diagnostic::Diagnostic;
use crate::limits::{MAX_ERRORS, MAX_INCLUDE_DEPTH, MAX_SOURCE_BYTES};
use crate::source::{Source, Sources, Span};
use crate::suggest::nearest_or_all;
use crate::syntax::ast::{Name, Statement, StatementKind};
use crate::syntax::parse;

/// The standard library.
const STANDARD: &[(&str, &str)] = &[
    ("std/control", include_str!("../../std/control.wh")),
    ("std/grids", include_str!("../../std/grids.wh")),
    ("std/influence", include_str!("../../std/influence.wh")),
    ("std/intervals", include_str!("../../std/intervals.wh")),
    ("std/kinship", include_str!("../../std/kinship.wh")),
    ("std/ownership", include_str!("../../std/ownership.wh")),
    ("std/packets", include_str!("../../std/packets.wh")),
];

/// The text of a file of the standard library, such as `std/kinship`.
pub fn standard(name: &str) -> Option<&'static str> {
    STANDARD.iter().find(|file| file.0 == name).map(|file| file.1)
}

pub(super) struct Gathered {
    pub sources: Sources,
    pub statements: Vec<Statement>,
    pub errors: Vec<Diagnostic>,
    /// Whether all of the program was read. If not, names may be missing through no fault of their own.
    pub complete: bool,
}

struct Reader<'r> {
    read: &'r dyn Fn(&str) -> Result<String, String>,
    seen: HashSet<String>,
    bytes: usize,
    gathered: Gathered,
}

pub(super) fn gather(roots: &[Source], read: &dyn Fn(&str) -> Result<String, String>) -> Gathered {
    let gathered = Gathered { sources: Sources::default(), statements: vec![], errors: vec![], complete: true };
    let mut reader = Reader { read, seen: HashSet::new(), bytes: 0, gathered };
    for root in roots {
        reader.seen.insert(normalise(Path::new(&*root.name)));
        reader.add(root.clone(), 0);
    }
    reader.gathered
}

/// The error for a source that is past the limit. It quotes none of it, since one line may be all of it.
pub(super) fn too_long(sources: &mut Sources, name: &str) -> Diagnostic {
    let span = Span { file: sources.0.len() as u32, start: 0, end: 0 };
    sources.0.push(Source { name: name.into(), text: "".into() });
    let message = format!("`{name}` is too long: the limit on all sources together is {} MiB", MAX_SOURCE_BYTES >> 20);
    Diagnostic::error(span, message).in_statement(span).help("keep data in a file of its own, and `load` it")
}

impl Reader<'_> {
    fn add(&mut self, source: Source, depth: usize) {
        self.bytes += source.text.len();
        if self.bytes > MAX_SOURCE_BYTES {
            let error = too_long(&mut self.gathered.sources, &source.name);
            return self.give_up(error);
        }
        let (file, errors) = parse(self.gathered.sources.0.len() as u32, &source.text);
        self.gathered.sources.0.push(source.clone());
        self.gathered.errors.extend(errors);
        self.gathered.complete &= self.gathered.errors.len() < MAX_ERRORS;
        for statement in file.statements {
            match &statement.kind {
                StatementKind::Include(path) => self.include(&source.name, path, statement.span, depth + 1),
                StatementKind::Broken(_) if source.text[statement.span.range()].starts_with("include") => {
                    self.gathered.complete = false;
                }
                _ => self.gathered.statements.push(statement),
            }
        }
    }

    fn include(&mut self, from: &str, path: &Name, statement: Span, depth: usize) {
        let is_standard = path.text.starts_with("std/");
        let folder = Path::new(from).parent().unwrap_or(Path::new(""));
        let name = if is_standard { path.text.clone() } else { normalise(&folder.join(&path.text)) };
        let is_hopeless = self.bytes > MAX_SOURCE_BYTES || self.gathered.errors.len() >= MAX_ERRORS;
        if is_hopeless || !self.seen.insert(name.clone()) {
            return;
        }
        let error = |message| Diagnostic::error(path.span, message).in_statement(statement);
        if depth > MAX_INCLUDE_DEPTH {
            let message = format!("includes are nested too deeply: the limit is {MAX_INCLUDE_DEPTH}");
            return self.give_up(error(message).help("include the files from the main one"));
        }
        match (self.read)(&name) {
            Ok(text) => self.add(Source { name: name.into(), text: text.into() }, depth),
            Err(cause) => self.give_up(error(format!("cannot include `{name}`: {cause}")).help(if is_standard {
                nearest_or_all(&name, "the standard files", STANDARD.iter().map(|file| file.0))
            } else {
                "a file is found relative to the one that includes it".into()
            })),
        }
    }

    fn give_up(&mut self, error: Diagnostic) {
        self.gathered.errors.push(error);
        self.gathered.complete = false;
    }
}

/// Takes `.` and `x/..` out of a path, without looking at the disk.
fn normalise(path: &Path) -> String {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match (part, normal.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => drop(normal.pop()),
            _ => normal.push(part),
        }
    }
    normal.to_string_lossy().into_owned()
}
