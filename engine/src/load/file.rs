//! Reads one file: a wave of blocks is parsed in parallel while the next is read, and the results are joined in order.

use std::path::Path;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use parking_lot::Mutex;
use rayon::prelude::*;
use whilom_query::program::Program;

use super::ambiguity::{self, Convention};
use super::blocks::{Blocks, Halt};
use super::encoding::Survey;
use super::gather::{FileRows, Parsed, Stop, or_lenient};
use super::input::Input;
use super::jobs::Job;
use super::json::{JsonLines, without_python};
use super::layout::Layout;
use super::parquet::{Cells, Parquet, Stretch};
use super::plan::Plan;
use super::problem::Problem;
use super::record::{Record, Records};
use super::remarks::Remark;
use super::rows::{Block, RowReader};
use super::table::{Table, count_line_ends};
use super::texts::TextCache;

/// Enough that threads seldom wait for the slowest block of a wave.
const BLOCKS_PER_THREAD: usize = 8;
const PARQUET_BLOCK_ROWS: usize = 4096;

pub(super) fn read(program: &Program, job: &Job, block_size: usize) -> Result<FileRows, Problem> {
    let plan = Plan::new(program, &job.load);
    let read = Input::new(&job.path).and_then(|input| read_input(&plan, &job.path, &input, block_size));
    read.map_err(|problem| problem.in_file(&job.name()))
}

pub(super) fn read_input(plan: &Plan, path: &Path, input: &Input, block_size: usize) -> Result<FileRows, Problem> {
    let reader = Reader { plan, path, input, parquet: Parquet::open(input)?, block_size, caches: Mutex::default() };
    if reader.parquet.is_none() {
        return reader.read();
    }
    let mut read = reader.read().map_err(|problem| Problem { by_row: true, ..problem })?;
    read.remarks.place_by_row();
    Ok(read)
}

/// The encoding in which to look at a file before it is read: the named one, else UTF-8 if it is, else Windows-1252.
pub(super) fn likely_encoding(input: &Input, named: Option<&str>) -> Result<&'static Encoding, Problem> {
    if let Some(label) = named {
        return encoding_named(label);
    }
    let mut blocks = Blocks::new(input.open(UTF_8)?, super::blocks::BLOCK_BYTES);
    while let Ok(Some(block)) = blocks.next() {
        if text_of(&block).is_err() {
            return Ok(WINDOWS_1252);
        }
    }
    Ok(UTF_8)
}

struct Reader<'p> {
    plan: &'p Plan<'p>,
    path: &'p Path,
    input: &'p Input,
    parquet: Option<Parquet>,
    block_size: usize,
    /// Those that no thread is using.
    caches: Mutex<Vec<TextCache>>,
}

impl Reader<'_> {
    /// Reads the file as UTF-8, and once more if it turns out to be Windows-1252.
    fn read(&self) -> Result<FileRows, Problem> {
        let named = self.plan.options.encoding.as_deref().map(encoding_named).transpose()?;
        let outcome = match self.read_as(named.unwrap_or(UTF_8)) {
            Err(Stop::NotUtf8(_)) if named.is_none() && self.is_western()? => {
                self.read_as(WINDOWS_1252).map(|mut read| {
                    read.guessed = Some(WINDOWS_1252);
                    read
                })
            }
            outcome => outcome,
        };
        outcome.map_err(|stop| match stop {
            Stop::Failed(problem) => problem,
            Stop::NotUtf8(line) => {
                Problem::new("this is not UTF-8, and the file's encoding cannot be told").on_line(line).help(
                    "save it as UTF-8, or name its encoding, as in `encoding \"windows-1251\"` or `encoding \"gbk\"`",
                )
            }
        })
    }

    fn is_western(&self) -> Result<bool, Problem> {
        let mut blocks = Blocks::new(self.input.open(UTF_8)?, self.block_size);
        let (mut survey, mut line) = (Survey::default(), 1);
        while let Some(block) = blocks.next().map_err(|halt| halt.problem(line))? {
            survey = survey.with(&block);
            line += count_line_ends(&block);
        }
        Ok(survey.is_western())
    }

    /// Reads the file, and once more if its dates or numbers turn out to be written the other way.
    fn read_as(&self, encoding: &'static Encoding) -> Result<FileRows, Stop> {
        let mut read = self.pass(encoding, &Convention::all(self.plan))?;
        if let Some(listeners) = ambiguity::listeners(self.plan, &read.conventions) {
            drop(read);
            read = self.pass(encoding, &listeners)?;
        }
        if let Some(conventions) = ambiguity::settle(self.plan, &read.conventions)? {
            drop(read);
            read = self.pass(encoding, &conventions)?;
        }
        match read.remarks.first(Remark::Bad) {
            Some(problem) if !self.plan.options.lenient => Err(or_lenient(problem.clone()).into()),
            _ => Ok(read),
        }
    }

    fn pass(&self, encoding: &'static Encoding, conventions: &[Convention]) -> Result<FileRows, Stop> {
        if let Some(parquet) = &self.parquet {
            return self.pass_parquet(parquet, conventions);
        }
        let mut blocks = Blocks::new(self.input.open(encoding)?, self.block_size);
        let head = text_of(blocks.head().map_err(|halt| halt.problem(1))?).map_err(|line| Stop::NotUtf8(1 + line))?;
        let mut layout = Layout::find(self.plan, self.path, head)?;
        blocks.skip(layout.skipped.bytes);
        blocks.separator = layout.separator;
        let mut read = FileRows::new(self.plan, &mut layout, conventions);
        let mut wave = Wave::read(&mut blocks);
        loop {
            let is_last = wave.halt.is_some() || wave.blocks.is_empty();
            let (next, parsed) = rayon::join(
                || (!is_last).then(|| Wave::read(&mut blocks)),
                || self.parse(&wave.blocks, &layout, conventions, read.records + 1),
            );
            read.absorb(parsed, self.plan.options.lenient)?;
            match (wave.halt, next) {
                (Some(halt), _) => return Err(halt.problem(read.next_line).into()),
                (None, Some(next)) => wave = next,
                (None, None) => break,
            }
        }
        if layout.separator.is_none() && read.rows.len() > 0 {
            read.warn_of_unseen_keys(self.plan);
        }
        Ok(read)
    }

    fn pass_parquet(&self, parquet: &Parquet, conventions: &[Convention]) -> Result<FileRows, Stop> {
        let (mut layout, mut columns) = parquet.select(self.plan)?;
        let mut read = FileRows::new(self.plan, &mut layout, conventions);
        let rows_at_once = PARQUET_BLOCK_ROWS * BLOCKS_PER_THREAD * rayon::current_num_threads();
        while let Some((cells, count)) = columns.next(rows_at_once)? {
            let cells: &[Cells] = &cells;
            let parse = |first: usize| {
                let records = Stretch::new(cells, first..count.min(first + PARQUET_BLOCK_ROWS));
                Ok(self.with_rows(&layout, conventions, |rows| rows.read(records, read.records + 1 + first as u64)))
            };
            let parsed = (0..count).into_par_iter().step_by(PARQUET_BLOCK_ROWS).map(parse).collect();
            read.absorb(parsed, self.plan.options.lenient)?;
        }
        Ok(read)
    }

    fn with_rows(&self, layout: &Layout, conventions: &[Convention], read: impl FnOnce(RowReader) -> Block) -> Block {
        let mut texts = self.caches.lock().pop().unwrap_or_default();
        let block = read(RowReader::new(self.plan, layout, conventions.into(), &mut texts));
        self.caches.lock().push(texts);
        block
    }

    fn parse(&self, blocks: &[Vec<u8>], layout: &Layout, conventions: &[Convention], first_row: u64) -> Vec<Parsed> {
        let count = |bytes: &Vec<u8>| match (self.plan.numbers_rows().then(|| text_of(bytes)), layout.separator) {
            (Some(Ok(text)), Some(separator)) => {
                count_records(Table::new(text, separator).keeping_empty(layout.quotes_sparingly))
            }
            (Some(Ok(text)), None) => count_records(JsonLines::new(text, self.plan)),
            _ => 0,
        };
        let counts: Vec<u64> = blocks.par_iter().map(count).collect();
        let parse = |(at, bytes): (usize, &Vec<u8>)| {
            let (text, first_row) = (text_of(bytes)?, first_row + counts[..at].iter().sum::<u64>());
            Ok(self.with_rows(layout, conventions, |rows| match layout.separator {
                Some(separator) => {
                    rows.read(Table::new(text, separator).keeping_empty(layout.quotes_sparingly), first_row)
                }
                None => rows.read(JsonLines::new(&without_python(text), self.plan), first_row),
            }))
        };
        blocks.par_iter().enumerate().with_max_len(1).map(parse).collect()
    }
}

/// The blocks that are parsed together, and what kept more from being read.
struct Wave {
    blocks: Vec<Vec<u8>>,
    halt: Option<Halt>,
}

impl Wave {
    fn read(from: &mut Blocks) -> Self {
        let mut blocks = Vec::new();
        while blocks.len() < BLOCKS_PER_THREAD * rayon::current_num_threads() {
            match from.next() {
                Ok(Some(block)) => blocks.push(block),
                Ok(None) => break,
                Err(halt) => return Self { blocks, halt: Some(halt) },
            }
        }
        Self { blocks, halt: None }
    }
}

/// The text, or the line on which it stops being UTF-8, from 0.
fn text_of(bytes: &[u8]) -> Result<&str, u64> {
    str::from_utf8(bytes).map_err(|error| count_line_ends(&bytes[..error.valid_up_to()]))
}

fn count_records<'a>(mut records: impl Records<'a>) -> u64 {
    let mut record = Record::default();
    std::iter::from_fn(|| records.next(&mut record).then_some(())).count() as u64
}

fn encoding_named(label: &str) -> Result<&'static Encoding, Problem> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        Problem::new(format!("{label:?} is not a known encoding"))
            .help("use a name that web browsers know, such as \"windows-1251\", \"shift_jis\", \"gbk\" or \"euc-kr\"")
    })
}
