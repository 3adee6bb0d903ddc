//! Writes a world's history as tables or graphs, for other programs.
//!
//! A type's chronicle is read a batch at a time (`history`) and laid out as a `sheet`, which is written as text
//! (`lines`) or as `parquet`. Beside the tables goes a `program` that loads them again. A `graph` is written in one of
//! two kinds of `markup`.

mod graph;
mod history;
mod lines;
mod markup;
mod parquet;
mod program;
mod sheet;

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use hashbrown::HashSet;
use whilom_query::program::TypeDef;
use whilom_query::value::TypeId;

pub(crate) use self::history::{Lives, Records};
pub(crate) use self::lines::needs_guard;
use self::sheet::{Part, Sheet};
use crate::error::{Error, ErrorKind};

/// The name of the program that is written beside the tables.
const PROGRAM: &str = "history.wh";

/// The kind of file that [`World::export`](crate::World::export) writes.
///
/// ```
/// let graphs = whilom::Export::new(whilom::ExportFormat::GraphMl);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExportFormat {
    /// Tables as CSV.
    Csv,
    /// Tables as JSON Lines.
    JsonLines,
    /// Tables as Parquet.
    Parquet,
    /// Graphs in Graphviz's language.
    Dot,
    /// Graphs as GraphML.
    GraphMl,
}

impl ExportFormat {
    fn extension(self) -> &'static str {
        match self {
            Self::Csv => "csv",
            Self::JsonLines => "jsonl",
            Self::Parquet => "parquet",
            Self::Dot => "dot",
            Self::GraphMl => "graphml",
        }
    }

    fn is_graph(self) -> bool {
        matches!(self, Self::Dot | Self::GraphMl)
    }
}

/// What [`World::export`](crate::World::export) writes.
///
/// ```
/// use whilom::{Export, ExportFormat};
/// let friends_in_tick_50 = Export::new(ExportFormat::Dot).only("Friend").at(50);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Export {
    format: ExportFormat,
    pub(crate) types: Vec<String>,
    pub(crate) at: Option<i64>,
    ended: bool,
    raw: bool,
    replace: bool,
}

impl Export {
    /// The whole history of every type that suits the format.
    #[doc = example!(files:
        "let written = world.export(folder, &Export::new(ExportFormat::Csv))?;",
        r#"assert!(written.iter().any(|(path, _)| path.ends_with("Ask.csv")));"#,
    )]
    pub fn new(format: ExportFormat) -> Export {
        Export { format, types: vec![], at: None, ended: false, raw: false, replace: false }
    }

    /// Writes this type, and only those that are named so.
    #[doc = example!(files:
        r#"assert_eq!(world.export(folder, &Export::new(ExportFormat::Csv).only("Ask"))?[0].1, 2);"#,
    )]
    pub fn only(mut self, type_name: impl Into<String>) -> Export {
        self.types.push(type_name.into());
        self
    }

    /// Writes the history as if this tick were the last.
    #[doc = example!(files:
        r#"assert_eq!(world.export(folder, &Export::new(ExportFormat::Csv).only("Ask").at(1))?[0].1, 1);"#,
    )]
    pub fn at(self, tick: i64) -> Export {
        Export { at: Some(tick), ..self }
    }

    /// Whether a graph also has the rows that have ended. A table always has them.
    #[doc = example!(files:
        r#"world.define("view Near(a, b) when Person(a), Person(b), a < b, now < 3;")?;"#,
        r#"assert_eq!(world.export(folder, &Export::new(ExportFormat::Dot).only("Near").ended(true))?[0].1, 1);"#,
    )]
    pub fn ended(self, ended: bool) -> Export {
        Export { ended, ..self }
    }

    /// Whether CSV goes without the `'` before a text that a spreadsheet would run as a formula.
    #[doc = example!(files:
        r#"world.define("view Sum(cell) when cell = \"=1+1\";")?;"#,
        r#"let written = world.export(folder, &Export::new(ExportFormat::Csv).only("Sum").raw(true))?;"#,
        r#"assert!(std::fs::read_to_string(&written[0].0)?.contains("\n=1+1,"));"#,
    )]
    pub fn raw(self, raw: bool) -> Export {
        Export { raw, ..self }
    }

    /// Whether files that exist are replaced.
    #[doc = example!(files:
        "let export = Export::new(ExportFormat::Csv);",
        "world.export(folder, &export)?;",
        "assert!(world.export(folder, &export).is_err() && world.export(folder, &export.replace(true)).is_ok());",
    )]
    pub fn replace(self, replace: bool) -> Export {
        Export { replace, ..self }
    }

    /// Whether a type is written when none is named.
    pub(crate) fn suits(&self, def: &TypeDef) -> bool {
        !def.transient && (!self.format.is_graph() || !graph::links(def).is_empty())
    }

    /// Writes these types' files, and gives each with its number of rows or edges.
    pub(crate) fn write(
        &self,
        records: Records,
        types: &[TypeId],
        folder: &Path,
    ) -> Result<Vec<(PathBuf, u64)>, Error> {
        let (scene, sheets) = (&records.0, self.sheets(records, types)?);
        let program = (!self.format.is_graph()).then_some(PROGRAM);
        let mut paths = sheets.iter().map(|sheet| &*sheet.file).chain(program).map(|name| folder.join(name));
        if let Some(path) = paths.find(|path| !self.replace && path.symlink_metadata().is_ok()) {
            let name = path.display();
            return Err(Error::request(format!(
                "{name} exists already, so nothing was written\nhelp: --force replaces it"
            )));
        }
        fs::create_dir_all(folder).map_err(|error| Stop::Io(error).at(folder))?;
        let mut written = vec![];
        for sheet in &sheets {
            written.push(create(folder.join(&sheet.file), |out| match self.format {
                ExportFormat::Csv => lines::csv(out, records, sheet, self.raw),
                ExportFormat::JsonLines => lines::json(out, records, sheet),
                ExportFormat::Parquet => parquet::write(out, records, sheet),
                ExportFormat::Dot => graph::write(&mut markup::Dot::new(out), records, sheet, self.ended),
                ExportFormat::GraphMl => graph::write(&mut markup::GraphMl::new(out), records, sheet, self.ended),
            })?);
        }
        if let Some(name) = program {
            let text = program::write(scene, &sheets, &written, self.raw && self.format == ExportFormat::Csv);
            create(folder.join(name), |out| Ok(out.write_all(text.as_bytes()).map(|()| 0)?))?;
        }
        Ok(written)
    }

    fn sheets(&self, records: Records, types: &[TypeId]) -> Result<Vec<Sheet>, Error> {
        let scene = records.0;
        let (mut sheets, mut stems, extension) = (vec![], HashSet::new(), self.format.extension());
        for &ty in types {
            let def = scene.program.ty(ty);
            // Some file systems do not tell `Ab` from `AB`.
            let mut stem = def.name.clone();
            while !stems.insert(stem.to_lowercase()) {
                stem.push('_');
            }
            let part = if def.is_event() { Part::Events } else { Part::Lifetimes };
            sheets.push(Sheet::new(scene.program, ty, part, format!("{stem}.{extension}")));
            if self.format.is_graph() {
                graph::check(def)?;
            } else if records.has_changes(ty)? {
                sheets.push(Sheet::new(scene.program, ty, Part::Changes, format!("{stem}.changes.{extension}")));
            }
        }
        Ok(sheets)
    }
}

/// Why a file was not finished.
enum Stop {
    Io(io::Error),
    World(Error),
}

impl Stop {
    fn at(self, path: &Path) -> Error {
        match self {
            Stop::Io(error) => Error::new(ErrorKind::Data, format!("cannot write {}: {error}", path.display())),
            Stop::World(error) => error,
        }
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Stop {
        Stop::Io(error)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Stop {
        Stop::World(error)
    }
}

type Out = BufWriter<File>;

/// A file gets its name only when it is whole, so that half a table is never taken for all of it.
fn create(path: PathBuf, fill: impl FnOnce(&mut Out) -> Result<u64, Stop>) -> Result<(PathBuf, u64), Error> {
    let draft = path.with_added_extension(format!("{}.part", std::process::id()));
    let write = || {
        let mut out = BufWriter::with_capacity(1 << 16, File::create(&draft)?);
        let rows = fill(&mut out)?;
        out.flush()?;
        drop(out);
        fs::rename(&draft, &path)?;
        Ok::<_, Stop>(rows)
    };
    let rows = write().inspect_err(|_| _ = fs::remove_file(&draft)).map_err(|stop| stop.at(&path))?;
    Ok((path, rows))
}
