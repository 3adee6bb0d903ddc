//! Turns the records of one block into rows, and finds the bad ones.

use std::fmt::Write;

use whilom_query::program::RowTest;
use whilom_query::value::{ESCHATON, Tick, Word};

use super::ambiguity::Convention;
use super::cell::CellReader;
use super::fault::Fault;
use super::layout::{Layout, Slot};
use super::names::narrow;
use super::plan::{Field, Plan};
use super::problem::{Problem, quote};
use super::record::{Flaw, Form, Record, Records};
use super::report;
use super::series::Rows;
use super::texts::TextCache;

/// Rows of one sort, and the first of them.
#[derive(Default)]
pub(super) struct Tally {
    pub count: u64,
    pub first: Option<Problem>,
}

impl Tally {
    fn add(&mut self, line: u64, problem: impl FnOnce() -> Problem) {
        self.count += 1;
        self.first.get_or_insert_with(|| problem().on_line(line));
    }

    /// Adds the tally of the next block. `first_line` is that block's.
    pub fn absorb(&mut self, block: Tally, first_line: u64) {
        self.count += block.count;
        if self.first.is_none() {
            self.first = block.first.map(|first| Problem { line: first.line.map(|line| first_line + line), ..first });
        }
    }
}

/// What a block holds. Its lines count from 0.
pub(super) struct Block {
    pub rows: Rows,
    pub lines: u64,
    pub records: u64,
    pub bad: Tally,
    /// Rows that stop before a column that is read.
    pub short: Tally,
    /// Rows that look like a spreadsheet's sum of the others.
    pub totals: Tally,
    /// Rows that a test passes over for their punctuation alone.
    pub near: Tally,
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
        let (mut bad, mut short, mut totals, mut open_quote) =
            (Tally::default(), Tally::default(), Tally::default(), None);
        let mut near = Tally::default();
        let (numbers_rows, least_width) = (self.plan.numbers_rows(), self.layout.least_width());
        let (mut record, mut count) = (Record::default(), 0);
        while records.next(&mut record) {
            if numbers_rows {
                self.row_number.clear();
                write!(self.row_number, "{}", first_row + count).expect("a string takes any text");
            }
            count += 1;
            match self.row(&record) {
                Ok(None) => {
                    if let Some((field, value)) = self.near_miss(&record) {
                        near.add(record.line, || {
                            let text = quote(self.text(field.sources.start, &record).0);
                            Problem::new(format!("{text} is nearly {}", quote(value))).in_column(self.plan.label(field))
                        });
                    }
                }
                Ok(Some((start, end))) => {
                    rows.push(start, end, &self.row);
                    if self.layout.separator.is_some() && is_total(record.get(0).0) {
                        totals.add(record.line, || Problem::new("this looks like a row of totals, and was loaded"));
                    }
                    if record.width() < least_width {
                        short.add(record.line, || Problem::new(format!("it has no cell #{least_width}")));
                    }
                }
                Err(_) if record.flaw == Some(Flaw::OpenQuote) => open_quote = Some(record.line),
                Err(why) if is_total(record.get(0).0) => bad.add(record.line, || {
                    self.problem(why, &record)
                        .help("this looks like a row of totals: delete it, or skip it with `lenient`")
                }),
                Err(why) => bad.add(record.line, || self.problem(why, &record)),
            }
        }
        self.filled.iter_mut().enumerate().for_each(|(source, filled)| *filled |= records.has_met(source));
        let (conventions, filled) = (self.cells.conventions, self.filled);
        Block {
            rows,
            lines: records.lines(),
            records: count,
            bad,
            short,
            totals,
            near,
            open_quote,
            conventions,
            filled,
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
        self.plan.tests.iter().all(|(field, test)| passes(test, self.text(field.sources.start, record).0))
    }

    /// A value that a record's cell fails to be, though they have the same letters and digits.
    fn near_miss(&self, record: &Record) -> Option<(&'p Field<'p>, &'p str)> {
        self.plan.tests.iter().filter(|(_, test)| !test.negated).find_map(|(field, test)| {
            let text = self.text(field.sources.start, record).0;
            // The sign or point of a number is no slip.
            let is_near = |value: &&String| letters(text).eq(letters(value)) && value.contains(char::is_alphabetic);
            test.values.iter().find(is_near).filter(|_| !passes(test, text)).map(|value| (field, value.as_str()))
        })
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
            match self.cells.read(source, text, form, record.line) {
                Ok(word) => {
                    self.filled[source] = true;
                    return Ok(Some(word));
                }
                Err(Fault::Absent) => {}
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
                Problem::new(format!("this row has {width} cells, and the header has {header}"))
                    .help("put a cell that holds the separator in quotes")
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

fn letters(text: &str) -> impl Iterator<Item = u8> {
    text.bytes().filter(|it| !it.is_ascii() || it.is_ascii_alphanumeric()).map(|it| it.to_ascii_lowercase())
}

fn folded(text: &str) -> impl Iterator<Item = char> {
    text.chars().map(narrow).flat_map(char::to_lowercase)
}

/// Case and width do not count, nor the `.0` that a data frame puts after a whole number.
fn passes(test: &RowTest, text: &str) -> bool {
    let text = text.trim();
    let is_equal = |value: &String| match text.is_ascii() {
        true => text.eq_ignore_ascii_case(value) || text.strip_suffix(".0") == Some(value),
        false => folded(text).eq(folded(value)),
    };
    test.values.iter().any(is_equal) != test.negated
}
