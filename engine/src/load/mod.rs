//! Reads data files into series of rows by tick, which the engine applies as if rules had made them.
//!
//! A file is opened as UTF-8 (`input`, `encoding`), its separator and header are found (`layout`), and it is cut into
//! blocks of whole records (`blocks`). Blocks are split into cells (`table`, `json`) and turned into columns (`rows`,
//! `cell`) in parallel (`file`), and joined in the file's order (`gather`). A `parquet` file has cells already. Last,
//! the rows of each type are merged (`intervals`), sorted and made distinct (`series`), and the user gets a `report`.

mod ambiguity;
mod blocks;
mod cell;
mod clock;
mod date;
mod document;
mod encoding;
mod fault;
mod file;
mod filter;
mod gather;
mod import;
mod input;
mod intervals;
mod jobs;
mod json;
mod layout;
mod names;
mod number;
mod parquet;
mod plan;
mod problem;
mod record;
mod remarks;
mod report;
mod rows;
mod series;
mod table;
mod texts;

#[cfg(test)]
mod tests;

use std::path::PathBuf;

use whilom_query::program::{Kind, LoadTime, Program};
use whilom_query::value::{ESCHATON, Tick, TypeId, Word};

pub(crate) use cell::is_marker;
pub use encoding::{decode_text, unicode_stream};
pub use import::import;
use jobs::Job;
pub(crate) use names::closest;
pub(crate) use report::moment;
use series::Rows;

/// What a loaded row does in its tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    Occur,
    Start,
    End,
    Set,
}

/// The rows of one type that have one effect. Within a tick they are distinct, and in the order of their files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Series {
    pub ty: TypeId,
    pub effect: Effect,
    /// One for each row, ascending.
    pub ticks: Vec<Tick>,
    /// Every column of the type, for [`Effect::End`] too.
    pub columns: Vec<Vec<Word>>,
}

/// All that the files hold.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Loaded {
    /// At most one for each type and effect, and none that is empty.
    pub series: Vec<Series>,
    /// Rows that were skipped, merged or left out.
    pub warnings: Vec<String>,
    /// Each load's rows, and its first and last date.
    pub notes: Vec<String>,
}

/// Which files are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    /// Those of every `load`. A given file takes the place of its type's, or adds an undated load.
    Program,
    /// Only the given files, each as its type's `load` says.
    Only,
}

/// Reads the files in `scope`. Each of `files` comes with its type's name. The error is ready to print.
pub(crate) fn load(program: &Program, files: &[(String, PathBuf)], scope: Scope) -> Result<Loaded, String> {
    load_in_blocks(program, files, scope, blocks::BLOCK_BYTES)
}

/// The files that [`load`] would read.
pub(crate) fn paths(program: &Program, files: &[(String, PathBuf)]) -> Vec<PathBuf> {
    jobs::list(program, files, Scope::Program).unwrap_or_default().into_iter().map(|job| job.path).collect()
}

fn load_in_blocks(program: &Program, files: &[(String, PathBuf)], scope: Scope, size: usize) -> Result<Loaded, String> {
    let jobs = jobs::list(program, files, scope)?;
    let mut loaded = Loaded::default();
    for ty in program.type_ids() {
        let jobs: Vec<&Job> = jobs.iter().filter(|job| job.load.ty == ty).collect();
        if !jobs.is_empty() {
            load_type(program, ty, &jobs, size, &mut loaded)?;
        }
    }
    Ok(loaded)
}

/// Reads every file of one type, and adds its series.
fn load_type(program: &Program, ty: TypeId, jobs: &[&Job], size: usize, loaded: &mut Loaded) -> Result<(), String> {
    let def = program.ty(ty);
    let has_intervals = jobs.iter().any(|job| matches!(job.load.time, LoadTime::During(..)));
    let (mut instants, mut starts) = (Rows::new(def.columns.len()), Rows::new(def.columns.len()));
    for job in jobs {
        let mut read = file::read(program, job, size).map_err(|problem| problem.render(program, job.statement))?;
        report::file(program, job, &read, loaded);
        if def.symmetric {
            read.rows.put_smaller_first(|a, b| program.vocabulary.compare(def.columns[0].ty, a, b));
        }
        let sets = matches!((&def.kind, &job.load.time), (Kind::Affinity(_), LoadTime::At(_)));
        let all = if def.is_event() || sets { &mut instants } else { &mut starts };
        if has_intervals && !sets {
            read.rows.ends.resize(read.rows.len(), ESCHATON);
        }
        all.append(read.rows).map_err(|problem| problem.render(program, job.statement))?;
    }

    // Starts alone are not merged: a key or a rule may have ended the row between two of them.
    let mut ends = Rows::new(def.columns.len());
    if has_intervals {
        let tally;
        (ends, tally) = intervals::merge(&mut starts, def.identity());
        report::intervals(program, ty, &tally, loaded);
    }
    let instant = if def.is_event() { Effect::Occur } else { Effect::Set };
    let mut duplicates = 0;
    for (effect, mut rows) in [(instant, instants), (Effect::Start, starts), (Effect::End, ends)] {
        rows.sort_by_tick();
        duplicates += rows.remove_duplicates();
        if effect == Effect::Start && matches!(def.kind, Kind::Existent) && !has_intervals && def.columns.len() > 1 {
            report::restarts(def, rows.repeated_ids(), loaded);
        }
        if rows.len() > 0 {
            loaded.series.push(rows.into_series(ty, effect));
        }
    }
    report::duplicates(def, duplicates, loaded);
    Ok(())
}
