//! Turns the records of one block into rows, and finds the bad ones.

use std::fmt::Write;

use whilom_query::value::{ESCHATON, Tick, Word};

use super::ambiguity::Convention;
use super::cell::{CellReader, is_marker};
use super::fault::Fault;
use super::layout::{Layout, Slot};
use super::plan::{Field, Plan};
use super::problem::{Problem, quote};
use super::record::{Flaw, Form, Record, Records};
use super::remarks::{Remark, Remarks};
use super::series::Rows;
use super::texts::TextCache;
use super::{filter, report};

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
                Ok(None) => self.remark_on_unwanted(&record, &mut remarks),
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

    #[inline]
    fn remark_on_loaded(&self, record: &Record, least_width: usize, optional_texts: &[usize], remarks: &mut Remarks) {
        let (line, width) = (record.line, record.width());
        if self.layout.separator.is_some() && is_total(record.get(0).0) {
            remarks.add(Remark::Total, line, || Problem::new("this looks like a row of totals, and was loaded"));
        }
        if width < least_width {
            remarks.add(Remark::Short, line, || Problem::new(format!("it has no cell #{least_width}")));
        }
        if let Some(usual) = self.layout.usual_width.filter(|&usual| width > usual) {
            remarks.add(Remark::Wide, line, || Problem::new(format!("it has {width}, and others have {usual}")));
        }
        for &source in optional_texts {
            if let (text, Form::Bare) = self.text(source, record)
                && is_marker(text)
            {
                remarks.add(Remark::Marker, line, || {
                    Problem::new(format!("add `missing {}` if it means no value, or else `missing []`", quote(text)))
                        .in_column(self.plan.sources[source].label())
                });
            }
        }
    }

    fn remark_on_unwanted(&self, record: &Record, remarks: &mut Remarks) {
        let near_miss = self.plan.tests.iter().find_map(|(field, test)| {
            let text = self.text(field.sources.start, record).0;
            Some((field, text, filter::near_miss(test, text)?))
        });
        if let Some((field, text, value)) = near_miss {
            remarks.add(Remark::Near, record.line, || {
                Problem::new(format!("{} is nearly {}", quote(text), quote(value))).in_column(self.plan.label(field))
            });
        }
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
        for (at, field) in plan.fields.iter().enumerate() {
            self.row[at] = self.value(field, record)?.or(field.default).ok_or(Bad::Empty(field))?;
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

    #[cold]
    fn problem(&self, bad: Bad, record: &Record) -> Problem {
        let plan = self.plan;
        let written = |field: &Field| {
            let mut texts = field.sources.clone().map(|source| self.text(source, record).0);
            texts.rfind(|text| !text.is_empty()).map(quote)
        };
        match bad {
            Bad::Flawed => record.flaw.as_ref().expect("it was found flawed").problem(),
            Bad::TooWide => {
                let (width, header) = (record.filled_width(), self.layout.header.len());
                let lacks_a_name = width == header + 1 && self.layout.usual_width.is_none_or(|usual| usual == width);
                let help = match lacks_a_name {
                    true => {
                        "if the first cells are R's names of rows, save it with `row.names = FALSE`; \
                             else name every column, and put a cell that holds the separator in quotes"
                    }
                    false => "put a cell that holds the separator in quotes",
                };
                Problem::new(format!("this row has {width} cells, and the header has {header}")).help(help)
            }
            Bad::Cell(at, fault) => {
                let source = &plan.sources[at];
                fault.problem(self.text(at, record).0, source.reading).in_column(source.label())
            }
            Bad::Empty(field) => {
                let what = written(field).map_or("there is no value".into(), |text| format!("{text} is no value"));
                let problem = match field.name {
                    Some(name) => Problem::new(format!("{what}, and `{name}` has no default"))
                        .help(format!("give `{name}` a default or an optional type, or skip such rows with `lenient`")),
                    None => Problem::new(format!("{what}, and the row needs a time")),
                };
                problem.in_column(plan.label(field))
            }
            Bad::Early(field, tick) => {
                let (text, start) = (written(field).unwrap_or_default(), report::moment(plan.vocabulary, 0));
                let (cause, remedy) = match plan.clock {
                    Some(_) => (format!("{text} is before tick 0, which is {start}"), "start the `calendar` earlier"),
                    None => (format!("tick {tick} is before tick 0"), "count the ticks from 0"),
                };
                let option =
                    if plan.end.is_some() { "cut such intervals with `clip`" } else { "skip such rows with `lenient`" };
                Problem::new(cause).in_column(plan.label(field)).help(format!("{remedy}, or {option}"))
            }
        }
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

#[inline]
fn is_total(label: &str) -> bool {
    ["total", "totals", "grand total"].iter().any(|word| word.eq_ignore_ascii_case(label))
}
