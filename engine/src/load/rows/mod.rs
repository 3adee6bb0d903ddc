//! Turns the records of one block into rows, and finds the bad ones.

mod remarking;

use std::fmt::Write;

use whilom_query::value::{ESCHATON, Tick, Word};

use self::remarking::is_total;
use super::ambiguity::Convention;
use super::cell::CellReader;
use super::fault::Fault;
use super::filter;
use super::layout::{Layout, Slot};
use super::plan::{Field, Plan};
use super::problem::Problem;
use super::record::{Flaw, Form, Record, Records};
use super::remarks::{Remark, Remarks};
use super::series::Rows;
use super::texts::TextCache;

/// What a block holds. Its lines count from 0.
pub(super) struct Block {
    pub rows: Rows,
    pub lines: u64,
    pub records: u64,
    pub remarks: Remarks,
    /// The line of a quote that is never closed.
    pub open_quote: Option<u64>,
    pub conventions: Vec<Convention>,
    /// For each source, whether it ever gave a value or had a key.
    pub filled: Vec<bool>,
}

/// Why a record is a bad row. It is put into words only for the first.
#[derive(Clone, Copy)]
enum Bad<'p> {
    Flawed,
    TooWide,
    Cell(usize, Fault),
    Empty(&'p Field<'p>),
    Early(&'p Field<'p>, Tick),
}

pub(super) struct RowReader<'p> {
    plan: &'p Plan<'p>,
    layout: &'p Layout,
    cells: CellReader<'p>,
    /// The text of `#row`.
    row_number: String,
    row: Vec<Word>,
    /// The affinity's value, if that row lacked it.
    zeroed: Option<&'p Field<'p>>,
    filled: Vec<bool>,
}

impl<'p> RowReader<'p> {
    pub fn new(plan: &'p Plan, layout: &'p Layout, conventions: Vec<Convention>, texts: &'p mut TextCache) -> Self {
        let cells = CellReader::new(plan, layout.separator, conventions, texts);
        Self {
            plan,
            layout,
            cells,
            row_number: "1".into(),
            row: vec![0; plan.fields.len()],
            zeroed: None,
            filled: vec![false; plan.sources.len()],
        }
    }

    /// Whether a record has every cell that it needs, each written as its type is. A header is not.
    pub fn is_well_formed(&mut self, record: &Record) -> bool {
        // A row of another kind may hold anything, but unlike a header it nearly always holds a number.
        if !self.is_wanted(record) && record.has_int() {
            return true;
        }
        let plan = self.plan;
        let needed = plan.fields.iter().chain(&plan.start).filter(|field| field.default.is_none());
        let is_within = |source: usize| !matches!(self.layout.slots[source], Slot::Cell(at) if at >= record.width());
        let is_wide_enough = needed.into_iter().all(|field| field.sources.clone().any(is_within));
        let mut is_readable = |field| !matches!(self.value(field, record), Err(Bad::Cell(_, Fault::Unreadable)));
        record.flaw.is_none() && is_wide_enough && plan.all_fields().all(&mut is_readable)
    }

    /// Reads a block, of which the first record is row `first_row` of its file.
    pub fn read<'a>(mut self, mut records: impl Records<'a>, first_row: u64) -> Block {
        let mut rows = Rows::new(self.row.len());
        let (mut remarks, mut open_quote) = (Remarks::default(), None);
        let (numbers_rows, least_width) = (self.plan.numbers_rows(), self.layout.least_width());
        let optional_texts = self.plan.optional_texts();
        let listeners: Vec<usize> = (0..self.filled.len()).filter(|&at| self.cells.conventions[at].listens).collect();
        let (mut record, mut count) = (Record::default(), 0);
        while records.next(&mut record) {
            if numbers_rows {
                self.row_number.clear();
                write!(self.row_number, "{}", first_row + count).expect("a string takes any text");
            }
            count += 1;
            if self.layout.is_header(&record) {
                remarks.add(Remark::Header, record.line, || Problem::new("it repeats the header"));
                continue;
            }
            match self.row(&record) {
                Ok(None) => {
                    self.remark_on_unwanted(&record, &mut remarks);
                    for &source in &listeners {
                        let (text, form) = cell(self.layout.slots[source], &record, &self.row_number);
                        self.cells.overhear(source, text, form);
                    }
                }
                Ok(Some((start, end))) => {
                    rows.push(start, end, &self.row);
                    self.remark_on_loaded(&record, least_width, &optional_texts, &mut remarks);
                }
                Err(_) if record.flaw == Some(Flaw::OpenQuote) => open_quote = Some(record.line),
                Err(why) if is_total(record.get(0).0) => remarks.add(Remark::Bad, record.line, || {
                    self.problem(why, &record)
                        .help("this looks like a row of totals: delete it, or skip it with `lenient`")
                }),
                Err(why) => remarks.add(Remark::Bad, record.line, || self.problem(why, &record)),
            }
        }
        self.filled.iter_mut().enumerate().for_each(|(source, filled)| *filled |= records.has_met(source));
        let (conventions, filled) = (self.cells.conventions, self.filled);
        Block { rows, lines: records.lines(), records: count, remarks, open_quote, conventions, filled }
    }

    /// Fills `self.row`, and gives its start and any end. Nothing if a test passes it over.
    #[inline]
    fn row(&mut self, record: &Record) -> Result<Option<(Tick, Option<Tick>)>, Bad<'p>> {
        let (plan, header) = (self.plan, &self.layout.header);
        if record.flaw.is_some() {
            return Err(Bad::Flawed);
        }
        if !header.is_empty() && record.width() > header.len() && record.filled_width() > header.len() {
            return Err(Bad::TooWide);
        }
        if !self.is_wanted(record) {
            return Ok(None);
        }
        self.zeroed = None;
        for (at, field) in plan.fields.iter().enumerate() {
            self.row[at] = match self.value(field, record)? {
                Some(word) => word,
                None => {
                    let has_column = || self.layout.slots[field.sources.start] != Slot::Absent;
                    self.zeroed = Some(field).filter(|_| field.is_amount && has_column());
                    field.default.ok_or(Bad::Empty(field))?
                }
            };
        }
        let start = match &plan.start {
            Some(field) => self.tick(field, record)?.filter(|&tick| tick != ESCHATON).ok_or(Bad::Empty(field))?,
            None => 0,
        };
        let end = match &plan.end {
            Some(field) => Some(self.tick(field, record)?.unwrap_or(ESCHATON)),
            None => None,
        };
        Ok(Some((start, end)))
    }

    #[inline]
    fn is_wanted(&self, record: &Record) -> bool {
        self.plan.tests.iter().all(|(field, test)| filter::passes(test, self.text(field.sources.start, record).0))
    }

    #[inline]
    fn tick(&mut self, field: &'p Field, record: &Record) -> Result<Option<Tick>, Bad<'p>> {
        match self.value(field, record)? {
            Some(..0) if self.plan.options.clip => Ok(Some(0)),
            Some(tick @ ..0) => Err(Bad::Early(field, tick)),
            tick => Ok(tick),
        }
    }

    /// The value of the first of a field's sources that has one.
    #[inline(always)]
    fn value(&mut self, field: &Field, record: &Record) -> Result<Option<Word>, Bad<'p>> {
        for source in field.sources.clone() {
            let (text, form) = cell(self.layout.slots[source], record, &self.row_number);
            if self.plan.options.missing.as_ref().is_some_and(|missing| filter::is_among(text, missing)) {
                continue;
            }
            match self.cells.read(source, text, form, record.line) {
                Ok(word) => {
                    self.filled[source] = true;
                    return Ok(Some(word));
                }
                Err(Fault::Absent) => {}
                Err(Fault::Unreadable) if self.plan.rereads(field, source) => {}
                Err(fault) => return Err(Bad::Cell(source, fault)),
            }
        }
        Ok(None)
    }

    fn text<'r>(&'r self, source: usize, record: &'r Record) -> (&'r str, Form) {
        cell(self.layout.slots[source], record, &self.row_number)
    }
}

#[inline(always)]
fn cell<'r>(slot: Slot, record: &'r Record, row_number: &'r str) -> (&'r str, Form) {
    match slot {
        Slot::Cell(at) => record.get(at),
        Slot::RowNumber => (row_number, Form::Literal),
        Slot::Absent => ("", Form::Missing),
    }
}
