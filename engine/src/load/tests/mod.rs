//! Loads programs from a scratch folder, and compares the series as text.

mod blocks;
mod encodings;
mod files;
mod layouts;
mod logs;
mod series;
mod slips;
mod values;
mod writers;

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;
use whilom_query::program::Program;
use whilom_query::source::Source;

use super::{Loaded, Scope, load_in_blocks};

const CALENDAR: &str = "calendar tick = 1 day, start = \"2000-01-01\";";

/// A program in a folder with its files.
struct Folder {
    dir: TempDir,
    program: Program,
}

/// What a load gave, without the folder's name.
#[derive(Debug, PartialEq)]
struct Outcome {
    /// Such as `Start Person 3: 8|Bo`.
    rows: Vec<String>,
    warnings: Vec<String>,
    notes: Vec<String>,
}

/// The program, or its errors as they are shown.
fn compile(name: &str, text: &str) -> Result<Program, String> {
    let source = Source { name: name.into(), text: text.into() };
    whilom_query::compile(&[source], &[], &|_| Err("there are no includes".into()), Default::default())
        .map_err(|errors| errors.to_string())
}

impl Folder {
    fn new(program: &str) -> Self {
        let dir = TempDir::new().unwrap();
        let program = compile(dir.path().join("main.wh").to_str().unwrap(), program);
        Self { dir, program: program.unwrap_or_else(|errors| panic!("{errors}")) }
    }

    fn with(self, name: &str, bytes: impl AsRef<[u8]>) -> Self {
        fs::write(self.dir.path().join(name), bytes).unwrap();
        self
    }

    fn load(&self) -> Result<Outcome, String> {
        self.load_given(&[], Scope::Program)
    }

    fn load_given(&self, files: &[(&str, &str)], scope: Scope) -> Result<Outcome, String> {
        let files: Vec<_> = files.iter().map(|&(ty, name)| (ty.into(), self.dir.path().join(name))).collect();
        self.load_in_blocks(&files, scope, super::blocks::BLOCK_BYTES)
    }

    fn load_in_blocks(&self, files: &[(String, PathBuf)], scope: Scope, size: usize) -> Result<Outcome, String> {
        let folder = format!("{}{}", self.dir.path().display(), std::path::MAIN_SEPARATOR);
        let local = |text: &String| text.replace(&folder, "");
        let loaded = load_in_blocks(&self.program, files, scope, size).map_err(|error| local(&error))?;
        let (warnings, notes) = (loaded.warnings.iter().map(local).collect(), loaded.notes.iter().map(local).collect());
        Ok(Outcome { rows: self.show(&loaded), warnings, notes })
    }

    fn show(&self, loaded: &Loaded) -> Vec<String> {
        let mut rows = Vec::new();
        for series in &loaded.series {
            let def = self.program.ty(series.ty);
            assert!(series.columns.iter().all(|column| column.len() == series.ticks.len()));
            for (row, tick) in series.ticks.iter().enumerate() {
                let words = def.columns.iter().zip(&series.columns);
                let cells: Vec<_> = words.map(|(of, words)| self.program.vocabulary.show(of.ty, words[row])).collect();
                rows.push(format!("{:?} {} {tick}: {}", series.effect, def.name, cells.join("|")));
            }
        }
        rows
    }
}

/// Loads a program whose one file is `f.csv`.
fn load(program: &str, file: impl AsRef<[u8]>) -> Result<Outcome, String> {
    Folder::new(program).with("f.csv", file).load()
}

#[track_caller]
fn rows(program: &str, file: impl AsRef<[u8]>) -> Vec<String> {
    match load(program, file) {
        Ok(outcome) => outcome.rows,
        Err(error) => panic!("{error}"),
    }
}

#[track_caller]
fn assert_fails(outcome: Result<Outcome, String>, parts: &[&str]) {
    let error = outcome.unwrap_err();
    assert!(parts.iter().all(|part| error.contains(part)), "{parts:?} are not all in:\n{error}");
}
