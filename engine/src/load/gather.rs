//! Joins what the blocks of one file hold, in the file's order, and decides when a bad row ends the reading.

use encoding_rs::Encoding;

use super::ambiguity::Convention;
use super::layout::Layout;
use super::plan::Plan;
use super::problem::Problem;
use super::record::Flaw;
use super::remarks::{Remark, Remarks};
use super::rows::Block;
use super::series::Rows;

/// The rows of a file, in its order.
pub(super) struct FileRows {
    pub rows: Rows,
    /// With those that were skipped or passed over.
    pub records: u64,
    pub remarks: Remarks,
    pub warnings: Vec<Problem>,
    /// The encoding, if it was guessed.
    pub guessed: Option<&'static Encoding>,
    pub conventions: Vec<Convention>,
    filled: Vec<bool>,
    pub next_line: u64,
}

/// Why a pass over a file ended early.
pub(super) enum Stop {
    Failed(Problem),
    /// With the line.
    NotUtf8(u64),
}

impl From<Problem> for Stop {
    fn from(problem: Problem) -> Self {
        Self::Failed(problem)
    }
}

/// A block's rows, or the line in it that is not UTF-8.
pub(super) type Parsed = Result<Block, u64>;

impl FileRows {
    pub fn new(plan: &Plan, layout: &mut Layout, conventions: &[Convention]) -> Self {
        Self {
            rows: Rows::new(plan.fields.len()),
            records: 0,
            remarks: Remarks::default(),
            warnings: std::mem::take(&mut layout.warnings),
            guessed: None,
            conventions: conventions.into(),
            filled: vec![false; conventions.len()],
            next_line: 1 + layout.skipped.lines,
        }
    }

    /// JSON has no header, so a misspelt key would give every row its default in silence.
    pub fn warn_of_unseen_keys(&mut self, plan: &Plan) {
        for field in plan.fields.iter().chain(&plan.end).filter(|field| field.mapped || field.is_amount) {
            if !self.filled[field.sources.clone()].contains(&true) {
                self.warnings.push(Problem::new(format!("no row has a value for {}", plan.label(field))));
            }
        }
    }

    pub fn absorb(&mut self, wave: Vec<Parsed>, lenient: bool) -> Result<(), Stop> {
        let mut rows = Vec::new();
        for block in wave {
            let block = block.map_err(|line| Stop::NotUtf8(self.next_line + line))?;
            self.remarks.absorb(block.remarks, self.next_line);
            for (all, shown) in self.conventions.iter_mut().zip(block.conventions) {
                all.absorb(shown, self.next_line);
            }
            // A row at or below a doubtful value may be bad only by the assumption, so the rest has to be seen.
            let is_sure = |bad: &&Problem| !lenient && !self.conventions.iter().any(|each| each.doubts_by(bad.line));
            if let Some(bad) = self.remarks.first(Remark::Bad).filter(is_sure) {
                return Err(or_lenient(bad.clone()).into());
            }
            if let Some(line) = block.open_quote {
                return Err(Flaw::OpenQuote.problem().on_line(self.next_line + line).into());
            }
            self.filled.iter_mut().zip(block.filled).for_each(|(all, filled)| *all |= filled);
            self.next_line += block.lines;
            self.records += block.records;
            rows.push(block.rows);
        }
        Ok(self.rows.extend(&rows)?)
    }
}

pub(super) fn or_lenient(problem: Problem) -> Problem {
    if problem.help.is_some() { problem } else { problem.help("correct the row, or skip bad rows with `lenient`") }
}
