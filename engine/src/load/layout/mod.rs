//! How a file is laid out: its format, where its rows begin, and which cell holds each source of the plan.

mod by_name;
mod by_position;
mod by_sight;

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::value::RawValue;
use whilom_query::program::FileColumn;

pub(super) use self::by_sight::{Found, columns};
use super::json::without_python;
use super::names;
use super::plan::{Field, Plan};
use super::problem::{Problem, quote};
use super::record::{Record, Records};
use super::table::{Separator, Table, after_line_end};

/// How many records are looked at for the header and the separator.
const SAMPLE_RECORDS: usize = 50;
const SEPARATORS: [u8; 4] = *b",\t;|";

/// Where a source's text is in a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Slot {
    Cell(usize),
    RowNumber,
    /// The file has no such column.
    Absent,
}

#[derive(Default)]
pub(super) struct Layout {
    /// Nothing for JSON Lines and Parquet.
    pub separator: Option<Separator>,
    /// One for each of the plan's sources.
    pub slots: Vec<Slot>,
    /// Empty if there is none.
    pub header: Vec<String>,
    /// Whether the header shows a writer that quotes only where it must, so that `""` is meant as an empty text.
    pub quotes_sparingly: bool,
    /// The cells of the header or of most of the first rows, whichever are more. Nothing where rows differ freely.
    pub usual_width: Option<usize>,
    /// What stands before the rows.
    pub skipped: Extent,
    pub warnings: Vec<Problem>,
}

/// A stretch from the start of a file.
#[derive(Clone, Copy, Default)]
pub(super) struct Extent {
    pub bytes: usize,
    pub lines: u64,
}

/// One of a table's first records, under some separator.
struct Line<'a> {
    record: Record<'a>,
    /// The file through this record.
    through: Extent,
}

impl Line<'_> {
    fn is_comment(&self) -> bool {
        self.record.get(0).0.starts_with(['#', '%'])
    }

    /// Whether it is the line of dashes that Markdown and databases' shells draw under a header.
    fn is_ruler(&self) -> bool {
        let mut cells = self.record.texts().filter(|text| !text.is_empty());
        cells.all(|text| text.contains("--") && text.bytes().all(|byte| b"-+:".contains(&byte)))
    }
}

/// A table's first records, under some separator.
struct Sample<'a> {
    separator: Separator,
    lines: Vec<Line<'a>>,
}

impl<'a> Sample<'a> {
    fn new(head: &'a str, from: Extent, separator: Separator) -> Self {
        let mut table = Table::new(&head[from.bytes..], separator);
        let lines = std::iter::from_fn(|| {
            let mut record = Record::default();
            table.next(&mut record).then(|| {
                record.line += from.lines;
                let through = Extent { bytes: from.bytes + table.offset(), lines: from.lines + table.lines() };
                Line { record, through }
            })
        });
        Self { separator, lines: lines.take(SAMPLE_RECORDS).collect() }
    }

    fn usual_width(&self, layout: &Layout) -> Option<usize> {
        let rows = self.lines.iter().filter(|line| line.through.bytes > layout.skipped.bytes);
        let widths: Vec<usize> = rows.map(|line| line.record.width()).collect();
        let of_most = widths.iter().find(|&width| 2 * widths.iter().filter(|&it| it == width).count() > widths.len());
        of_most.map(|&width| width.max(layout.header.len())).filter(|_| matches!(self.separator, Separator::Byte(_)))
    }
}

impl Layout {
    /// Finds the layout from a file's name and first lines.
    pub fn find(plan: &Plan, path: &Path, head: &str) -> Result<Self, Problem> {
        if is_json(path, head)? {
            return Ok(Self::of_sources(plan));
        }
        let (hint, from) = separator_line(head).unzip();
        let from = from.unwrap_or_default();
        let separators = match plan.options.separator.or(hint) {
            Some(b' ') => vec![Separator::Spaces],
            Some(byte) => vec![Separator::Byte(byte)],
            None => SEPARATORS.map(Separator::Byte).into_iter().chain([Separator::Spaces, Separator::None]).collect(),
        };
        let samples: Vec<Sample> = separators.into_iter().map(|each| Sample::new(head, from, each)).collect();
        let mut layout = match by_name::find(plan, &samples)? {
            Some(layout) => layout,
            None => by_position::find(plan, &samples, from)?,
        };
        layout.check_columns(plan, samples[0].lines.is_empty())?;
        let header = head[..layout.skipped.bytes].trim_end().rsplit(['\n', '\r']).next().unwrap_or("");
        layout.quotes_sparingly = layout.header.len() > 1 && !header.contains('"');
        let is_regular = plan.tests.is_empty() || !layout.header.is_empty();
        let sample = samples.iter().find(|it| is_regular && layout.separator == Some(it.separator));
        layout.usual_width = sample.and_then(|sample| sample.usual_width(&layout));
        Ok(layout)
    }

    /// Whether a record is the header again. Each of the files that were joined may have had a byte-order mark.
    #[inline]
    pub fn is_header(&self, record: &Record) -> bool {
        let [first, rest @ ..] = &self.header[..] else { return false };
        let has_rest = !rest.is_empty() && (1..).zip(rest).all(|(at, name)| record.get(at).0 == name);
        has_rest && record.get(0).0.trim_start_matches('\u{feff}').trim_matches('"') == first
    }

    /// The layout of records whose cell `n` is the plan's source `n`, and each source's place among some columns.
    pub fn of_columns(plan: &Plan, names: Vec<String>) -> Result<(Self, Vec<Slot>), Problem> {
        let mut among = Self::table(plan, Separator::None, names, Extent::default())?;
        among.check_columns(plan, false)?;
        Ok((Self { warnings: among.warnings, ..Self::of_sources(plan) }, among.slots))
    }

    fn of_sources(plan: &Plan) -> Self {
        let slots = plan.sources.iter().enumerate().map(|(at, source)| match source.column {
            FileColumn::RowNumber => Slot::RowNumber,
            _ => Slot::Cell(at),
        });
        Self { slots: slots.collect(), ..Self::default() }
    }

    /// How many cells a row has if it reaches every column that is read. Between spaces, no cell can be left empty.
    pub fn least_width(&self) -> usize {
        let width = |slot: &Slot| if let Slot::Cell(at) = slot { at + 1 } else { 0 };
        let widths = self.slots.iter().map(width).filter(|_| matches!(self.separator, Some(Separator::Byte(_))));
        widths.max().unwrap_or(0)
    }

    /// A table whose rows follow `header`, which may be empty.
    fn table(plan: &Plan, separator: Separator, header: Vec<String>, skipped: Extent) -> Result<Self, Problem> {
        let slots = plan.sources.iter().map(|source| slot(&source.column, &header)).collect::<Result<_, _>>()?;
        Ok(Self { separator: Some(separator), slots, header, skipped, ..Self::default() })
    }

    /// Refuses a field that has neither a column nor a default, and warns of a column that is named in vain.
    fn check_columns(&mut self, plan: &Plan, is_empty: bool) -> Result<(), Problem> {
        for field in plan.all_fields() {
            let Some(absent) = field.sources.clone().find(|&source| self.slots[source] == Slot::Absent) else {
                continue;
            };
            if field.default.is_none() && field.sources.clone().all(|source| self.slots[source] == Slot::Absent) {
                let empty = Problem::new("it is empty, and has no header to name its columns");
                return Err(if is_empty { empty } else { self.no_column(plan, field) });
            }
            if field.mapped {
                self.warnings.push(Problem::new(format!("there is no column {}", plan.sources[absent].label())));
            } else if let Some((name, close)) = field.name.and_then(|name| Some((name, self.misspelling(name)?))) {
                let close = quote(close);
                self.warnings
                    .push(Problem::new(format!("`{name}` has no column, so it takes its default; is it {close}?")));
            } else if field.is_amount {
                self.warnings
                    .push(Problem::new(format!("there is no column {}, so every value is 0", plan.label(field))));
            }
        }
        Ok(())
    }

    /// A column that nothing reads, and whose name is nearly this one. Short names are all nearly one another.
    fn misspelling(&self, name: &str) -> Option<&str> {
        let unread = (0..).zip(&self.header).filter(|&(at, _)| !self.slots.contains(&Slot::Cell(at)));
        names::closest(name, unread.map(|(_, name)| name.as_str())).filter(|_| name.len() >= 5)
    }

    fn no_column(&self, plan: &Plan, field: &Field) -> Problem {
        const SHOWN: usize = 30;
        let mut shown: Vec<String> = self.header.iter().take(SHOWN).map(|name| quote(name)).collect();
        if self.header.len() > SHOWN {
            shown.push("...".into());
        }
        let mut cause = format!("there is no column {}", plan.label(field));
        if !shown.is_empty() {
            cause += &format!("; the header has {}", shown.join(", "));
        }
        let close = match &plan.sources[field.sources.start].column {
            FileColumn::Named(name) => names::closest(name, self.header.iter().map(String::as_str)),
            _ => None,
        };
        Problem::new(cause).help(match (field.name, close) {
            (Some(name), Some(close)) => format!("did you mean `{name}: {}`?", quote(close)),
            (None, Some(close)) => format!("did you mean {}?", quote(close)),
            (Some(name), None) => format!("map it, as in `{name}: \"Column\"` or `{name}: #1`, or give it a default"),
            (None, None) => "name one of the header's columns, or give a position such as `#1`".into(),
        })
    }
}

fn slot(column: &FileColumn, header: &[String]) -> Result<Slot, Problem> {
    match column {
        FileColumn::RowNumber => Ok(Slot::RowNumber),
        FileColumn::Position(position) => Ok(position.checked_sub(1).map_or(Slot::Absent, Slot::Cell)),
        FileColumn::Named(name) => match names::best_matches(name, header)[..] {
            [] => Ok(Slot::Absent),
            [only] => Ok(Slot::Cell(only)),
            [a, b, ..] => Err(Problem::new(format!("columns #{} and #{} are both named `{name}`", a + 1, b + 1))
                .help(format!("choose one by its position, such as `#{}`", a + 1))),
        },
    }
}

/// By the extension, under any `.gz`. Other names may hold JSON Lines too, as a pipe's or a `.log` does.
pub(super) fn is_json(path: &Path, head: &str) -> Result<bool, Problem> {
    let name = path.to_string_lossy().to_lowercase();
    let name = name.strip_suffix(".gz").unwrap_or(&name);
    let first = head.trim_start().lines().next().unwrap_or("");
    if name.ends_with(".jsonl") || name.ends_with(".ndjson") {
        return Ok(true);
    }
    let object = serde_json::from_str::<BTreeMap<String, &RawValue>>(&without_python(first))
        .map(|object| object.values().any(|value| value.get().starts_with(['{', '['])));
    let is_document = match object {
        // All on one line, a document would pass for a single row.
        Ok(is_nested) => is_nested && name.ends_with(".json") && head.trim() == first.trim(),
        Err(_) if first.trim_end() == "{" || name.ends_with(".json") && first.starts_with(['{', '[']) => true,
        Err(_) => return Ok(false),
    };
    if is_document {
        return Err(Problem::new("it is JSON, but neither a list of objects nor lines that are each an object").help(
            "take its list out, as `jq .events` does; put each object on a line, as `jq -c .` does; \
             or save a data frame with `orient=\"records\"`",
        ));
    }
    Ok(true)
}

/// The first line `sep=;` with which Excel is told the separator.
fn separator_line(head: &str) -> Option<(u8, Extent)> {
    let end = head.find(['\n', '\r'])?;
    let (key, value) = head[..end].trim_matches('"').split_once('=')?;
    let (&separator, padding) = value.as_bytes().split_first()?;
    let is_hint = key.eq_ignore_ascii_case("sep") && separator != b'"' && padding.iter().all(|&b| b == separator);
    is_hint.then(|| (separator, Extent { bytes: after_line_end(head.as_bytes(), end), lines: 1 }))
}
