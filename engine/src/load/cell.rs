//! Turns the text of one cell into a word. The plainest spelling of each type is tried first, and inline.

use jiff::civil::Date;
use whilom_query::program::TimeFormat;
use whilom_query::value::word::{from_float, from_int};
use whilom_query::value::{ESCHATON, Enum, Word};

use super::ambiguity::{Convention, Doubt};
use super::clock::Clock;
use super::date;
use super::fault::Fault;
use super::names::{best_matches, narrow};
use super::number::{self, Doubts, Plain};
use super::plan::{Plan, Reading};
use super::record::Form;
use super::table::Separator;
use super::texts::TextCache;
use crate::export::needs_guard;

/// What stands for no value, in any column but one of text.
const ABSENT: [&str; 10] = ["", "na", "n/a", "#n/a", "<na>", "null", "none", "nan", "nat", "\\n"];
/// Those that R, databases and spreadsheets write for a missing text too. `None` and `Nan` are more likely meant.
const MARKERS: [&str; 8] = ["NA", "N/A", "#N/A", "NULL", "null", "NaN", "nan", "\\N"];
const TRUE: [&str; 5] = ["true", "t", "yes", "y", "1"];
const FALSE: [&str; 5] = ["false", "f", "no", "n", "0"];

/// Reads the cells of one block.
pub(super) struct CellReader<'p> {
    plan: &'p Plan<'p>,
    /// A `;` between cells suggests a country where `1.234` is over a thousand.
    has_semicolons: bool,
    /// Whether a `'` before a formula is taken off.
    unguards: bool,
    texts: &'p mut TextCache,
    /// One for each of the plan's sources.
    pub conventions: Vec<Convention>,
}

impl<'p> CellReader<'p> {
    pub fn new(
        plan: &'p Plan,
        separator: Option<Separator>,
        conventions: Vec<Convention>,
        texts: &'p mut TextCache,
    ) -> Self {
        let unguards = separator.is_some() && !plan.options.raw;
        Self { plan, has_semicolons: separator == Some(Separator::Byte(b';')), unguards, texts, conventions }
    }

    #[inline(always)]
    pub fn read(&mut self, source: usize, text: &str, form: Form, line: u64) -> Result<Word, Fault> {
        let clock = self.plan.clock.as_ref();
        let plain = match self.plan.sources[source].reading {
            _ if form == Form::Missing => return Err(Fault::Absent),
            _ if form == Form::Nested => return Err(Fault::Nested),
            _ if form == Form::Opaque => return Err(Fault::Opaque),
            Reading::Int | Reading::Time(TimeFormat::Ticks) => number::short_int(text),
            Reading::Text => Some(self.texts.intern(unguarded(text, self.unguards), &self.plan.vocabulary.texts)),
            Reading::Float => number::evident_float(text, &mut self.conventions[source]).map(from_float),
            Reading::Variant(of) => of.variants.iter().position(|name| name == text).map(|at| at as Word),
            Reading::Time(TimeFormat::Date) => date::iso(text).and_then(|moment| clock?.tick(moment)),
            Reading::Time(_) if form == Form::Moment => date::iso(text).and_then(|moment| clock?.tick(moment)),
            Reading::Time(TimeFormat::Unix(1)) => clock.and_then(|clock| plain_unix(text, clock)),
            Reading::Time(&TimeFormat::Unix(units)) => clock.and_then(|clock| plain_fine_unix(text, units, clock)),
            _ => None,
        };
        plain.map_or_else(|| self.read_any(source, text.trim(), form, line), Ok)
    }

    /// Notes which way a cell is written, in a row that is not loaded.
    pub fn overhear(&mut self, source: usize, text: &str, form: Form) {
        let own = std::mem::take(&mut self.conventions[source]);
        _ = self.read(source, text, form, 0);
        let heard = std::mem::replace(&mut self.conventions[source], own);
        self.conventions[source].overhear(&heard);
    }

    #[inline(never)]
    fn read_any(&mut self, source: usize, text: &str, form: Form, line: u64) -> Result<Word, Fault> {
        let reading = self.plan.sources[source].reading;
        let narrowed = (!text.is_ascii()).then(|| text.chars().map(narrow).collect::<String>());
        // A pattern may have full-width characters of its own.
        let text =
            narrowed.as_deref().filter(|_| !matches!(reading, Reading::Time(TimeFormat::Pattern(_)))).unwrap_or(text);
        let (is_int, is_float) = (matches!(reading, Reading::Int), matches!(reading, Reading::Float));
        let doubt = |is_real| if is_real { Doubt::Real } else { Doubt::Slight };
        let doubts =
            Doubts { point: doubt(self.has_semicolons || is_int), comma: doubt(self.has_semicolons || is_float) };
        let convention = &mut self.conventions[source];
        (convention.line, convention.contradicted) = (line, false);
        let mut cell = Cell { text, form, convention, doubts };
        let word = match reading {
            Reading::Int | Reading::Time(_) if text == "eschaton" => Ok(ESCHATON),
            // As PostgreSQL and DuckDB write an end that never comes.
            Reading::Time(_) if text == "infinity" => Ok(ESCHATON),
            Reading::Int | Reading::Time(_) if number::is_rounded(text) => Err(Fault::Rounded),
            Reading::Int if number::has_been_a_float(text) => Err(Fault::Inexact),
            Reading::Int | Reading::Time(TimeFormat::Ticks) => cell.int(),
            Reading::Float => cell.number().and_then(|number| number.float().map(from_float).ok_or(Fault::TooLarge)),
            Reading::Text => Ok(self.texts.intern(text, &self.plan.vocabulary.texts)),
            Reading::Bool => boolean(text),
            Reading::Variant(of) => variant(text, of),
            // The file says that it is a date, so the statement need not say how it is written.
            Reading::Time(_) if form == Form::Moment => cell.tick(&TimeFormat::Date, self.plan.clock.as_ref()),
            Reading::Time(format) => cell.tick(format, self.plan.clock.as_ref()),
        };
        word.map_err(|fault| match fault {
            _ if is_absent(text) => Fault::Absent,
            _ if self.conventions[source].contradicted => Fault::Contrary,
            fault => fault,
        })
    }
}

#[inline]
fn unguarded(text: &str, unguards: bool) -> &str {
    text.strip_prefix('\'').filter(|rest| unguards && needs_guard(rest)).unwrap_or(text)
}

/// Whole seconds, or seconds after 1970 with a fraction that cannot matter.
#[inline]
fn plain_unix(text: &str, clock: &Clock) -> Option<Word> {
    if let Some(seconds) = number::short_int(text) {
        return clock.tick_of_seconds(seconds);
    }
    let (whole, fraction) = text.split_once('.')?;
    let seconds = number::short_int(whole).filter(|&seconds| seconds >= 1000 && clock.counts_seconds())?;
    clock.tick_of_seconds(seconds).filter(|_| fraction.bytes().all(|byte| byte.is_ascii_digit()))
}

#[inline]
fn plain_fine_unix(text: &str, units: i64, clock: &Clock) -> Option<Word> {
    clock.tick_of_seconds(number::short_int(text).filter(|_| clock.counts_seconds())?.div_euclid(units))
}

/// A cell that is not in its type's plainest spelling.
struct Cell<'c> {
    text: &'c str,
    form: Form,
    convention: &'c mut Convention,
    doubts: Doubts,
}

impl Cell<'_> {
    fn number(&mut self) -> Result<Plain, Fault> {
        let number = match self.form {
            Form::Literal => Plain::literal(self.text),
            _ => Plain::read(self.text, self.convention, self.doubts),
        };
        number.ok_or(Fault::Unreadable)
    }

    fn int(&mut self) -> Result<Word, Fault> {
        match self.number()?.scaled(0) {
            Some((int, true)) => i64::try_from(int).ok().and_then(from_int).ok_or(Fault::TooLarge),
            Some((_, false)) => Err(Fault::NotWhole),
            None => Err(Fault::TooLarge),
        }
    }

    fn tick(&mut self, format: &TimeFormat, clock: Option<&Clock>) -> Result<Word, Fault> {
        let clock = clock.ok_or(Fault::Unreadable)?;
        let moment = match format {
            TimeFormat::Unix(units) => {
                let nanos = self.number()?.scaled(9 - i64::from(units.ilog10()));
                return nanos.and_then(|(nanos, _)| clock.tick_of_nanos(nanos)).ok_or(Fault::TooLarge);
            }
            TimeFormat::Pattern(pattern) => date::read_as(self.text, pattern),
            TimeFormat::Year => {
                let year = self.int()?.try_into().map_err(|_| Fault::TooLarge)?;
                Some(Date::new(year, 1, 1).map_err(|_| Fault::TooLarge)?.into())
            }
            TimeFormat::Date | TimeFormat::Ticks => date::read(self.text, self.convention),
        };
        clock.tick(moment.ok_or(Fault::Unreadable)?).ok_or(Fault::TooLarge)
    }
}

pub(super) fn is_absent(text: &str) -> bool {
    is_one_of(text.trim(), &ABSENT)
}

/// Whether a text may be meant as no value.
pub(crate) fn is_marker(text: &str) -> bool {
    MARKERS.contains(&text)
}

fn is_one_of(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

pub(super) fn boolean(text: &str) -> Result<Word, Fault> {
    // A data frame turns a column of 0 and 1 into floats when one of its values is missing.
    let text = text.strip_suffix(".0").unwrap_or(text);
    [FALSE, TRUE].iter().position(|words| is_one_of(text, words)).map(|at| at as Word).ok_or(Fault::Unreadable)
}

fn variant(text: &str, of: &Enum) -> Result<Word, Fault> {
    // `A+` and `A-` are not `A`, so unlike a header's name it may differ only in case and in what parts its words.
    let is_wordy = text.chars().all(|c| c.is_alphanumeric() || " _-".contains(c)) && text.trim_matches('-') == text;
    match best_matches(text, &of.variants)[..] {
        [only] if is_wordy => Ok(only as Word),
        _ => Err(Fault::Unreadable),
    }
}
