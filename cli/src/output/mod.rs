//! Everything that the command prints: results on stdout in three formats, and messages on stderr.

mod csv;
pub mod json;
mod legend;
pub mod messages;
mod pager;
pub mod reasons;
mod rows;
mod stories;
mod table;
pub mod terminal;
pub mod text;

use std::io::{self, BufWriter, Write};

pub use legend::Legend;
pub use rows::{Rows, Sheet};
use whilom::Stories;

use crate::failure::Result;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Csv,
    Json,
}

/// Prints results to stdout, one after another.
pub struct Printer {
    pub format: Format,
    /// Whether a result that is taller than the terminal goes through a pager.
    pub paging: bool,
    /// Whether results are thrown away.
    pub is_mute: bool,
    raw: bool,
    follows_a_result: bool,
}

impl Printer {
    pub fn new(format: Format, raw: bool) -> Self {
        Self { format, paging: false, is_mute: false, raw, follows_a_result: false }
    }

    /// Prints rows. A table has dates beside ticks and names beside ids if it is given a legend.
    pub fn rows(&mut self, rows: &dyn Rows, legend: Option<Legend>) -> Result {
        let (format, raw) = (self.format, self.raw);
        self.result(|out| match format {
            Format::Table => table::write(out, rows, legend.as_ref(), terminal::width()),
            Format::Csv => csv::write(out, rows, raw),
            Format::Json => json::write(out, rows),
        })
    }

    /// Prints a pattern's matches, each with the events of its stages.
    pub fn stories(&mut self, stories: &Stories, legend: &Legend) -> Result {
        match self.format {
            Format::Table => self.result(|out| stories::write_text(out, stories, legend)),
            Format::Csv => self.rows(&stories::sheet(stories), None),
            Format::Json => self.result(|out| stories::write_json(out, stories)),
        }
    }

    /// Prints whole lines as one result. Users' text in them must be [`harmless`](text::harmless) already.
    pub fn text(&mut self, lines: &str) -> Result {
        self.result(|out| Ok(out.write_all(lines.as_bytes())?))
    }

    /// The next result needs no empty line before it, as a prompt stands there.
    pub fn start_afresh(&mut self) {
        self.follows_a_result = false;
    }

    /// Prints one result, an empty line apart from the one before. JSON Lines has no empty lines.
    pub fn result(&mut self, write: impl FnOnce(&mut dyn Write) -> Result) -> Result {
        if self.is_mute {
            return Ok(());
        }
        let sink: Box<dyn Write> = match terminal::height().filter(|_| self.paging) {
            Some(height) => Box::new(pager::Pager::new(height)),
            None => Box::new(io::stdout().lock()),
        };
        let mut out = BufWriter::with_capacity(1 << 16, sink);
        if std::mem::replace(&mut self.follows_a_result, true) && self.format != Format::Json {
            out.write_all(b"\n")?;
        }
        write(&mut out)?;
        Ok(out.flush()?)
    }
}
