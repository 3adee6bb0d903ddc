//! Turns the text of one cell into a word. The plainest spelling of each type is tried first, and inline.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};
use jiff::civil::Date;
use whilom_query::program::TimeFormat;
use whilom_query::value::word::{from_float, from_int};
use whilom_query::value::{ESCHATON, Enum, Texts, Word};

use super::ambiguity::{Convention, Doubt};
use super::clock::Clock;
use super::date;
use super::names::{best_matches, closest};
use super::number::{self, Doubts, Plain};
use super::plan::{Plan, Reading};
use super::problem::{Problem, quote};
use super::record::Form;
use super::table::Separator;

/// What stands for no value, in any column but one of text.
const ABSENT: [&str; 8] = ["", "na", "n/a", "#n/a", "null", "none", "nan", "\\n"];
const TRUE: [&str; 5] = ["true", "t", "yes", "y", "1"];
const FALSE: [&str; 5] = ["false", "f", "no", "n", "0"];

/// Why a cell has no word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    /// It says that there is no value.
    Absent,
    Unreadable,
    NotWhole,
    TooLarge,
    Nested,
}

/// Reads the cells of one block.
pub(super) struct CellReader<'p> {
    plan: &'p Plan<'p>,
    /// A `;` between cells suggests a country where `1.234` is over a thousand.
    has_semicolons: bool,
    texts: TextCache<'p>,
    /// One for each of the plan's sources.
    pub conventions: Vec<Convention>,
}

impl<'p> CellReader<'p> {
    pub fn new(plan: &'p Plan, separator: Option<Separator>, conventions: Vec<Convention>) -> Self {
        let texts = TextCache::new(&plan.vocabulary.texts);
        Self { plan, has_semicolons: separator == Some(Separator::Byte(b';')), texts, conventions }
    }

    #[inline]
    pub fn read(&mut self, source: usize, text: &str, form: Form, line: u64) -> Result<Word, Fault> {
        let clock = self.plan.clock.as_ref();
        let plain = match self.plan.sources[source].reading {
            _ if form == Form::Missing => return Err(Fault::Absent),
            _ if form == Form::Nested => return Err(Fault::Nested),
            Reading::Int | Reading::Time(TimeFormat::Ticks) => number::short_int(text),
            Reading::Text => Some(self.texts.intern(text)),
            Reading::Float => number::evident_float(text, &mut self.conventions[source]).map(from_float),
            Reading::Variant(of) => of.variants.iter().position(|name| name == text).map(|at| at as Word),
            Reading::Time(TimeFormat::Date) => date::iso(text).and_then(|moment| clock?.tick(moment)),
            Reading::Time(TimeFormat::Unix) => clock.and_then(|clock| plain_unix(text, clock)),
            _ => None,
        };
        plain.map_or_else(|| self.read_any(source, text.trim(), form, line), Ok)
    }

    #[inline(never)]
    fn read_any(&mut self, source: usize, text: &str, form: Form, line: u64) -> Result<Word, Fault> {
        let reading = self.plan.sources[source].reading;
        let is_float = matches!(reading, Reading::Float);
        let doubt = |is_real| if is_real { Doubt::Real } else { Doubt::Slight };
        let doubts = Doubts { point: doubt(self.has_semicolons), comma: doubt(self.has_semicolons || is_float) };
        let convention = &mut self.conventions[source];
        convention.line = line;
        let mut cell = Cell { text, form, convention, doubts };
        let word = match reading {
            Reading::Int | Reading::Time(_) if text == "eschaton" => Ok(ESCHATON),
            Reading::Int | Reading::Time(TimeFormat::Ticks) => cell.int(),
            Reading::Float => cell.number().and_then(|number| number.float().map(from_float).ok_or(Fault::TooLarge)),
            Reading::Text => Ok(self.texts.intern(text)),
            Reading::Bool => boolean(text),
            Reading::Variant(of) => variant(text, of),
            Reading::Time(format) => cell.tick(format, self.plan.clock.as_ref()),
        };
        word.map_err(|fault| if is_one_of(text, &ABSENT) { Fault::Absent } else { fault })
    }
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
        let mut unix = |scale| {
            self.number()?.scaled(scale).and_then(|(nanos, _)| clock.tick_of_nanos(nanos)).ok_or(Fault::TooLarge)
        };
        let moment = match format {
            TimeFormat::Unix => return unix(9),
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

fn is_one_of(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

fn boolean(text: &str) -> Result<Word, Fault> {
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

impl Fault {
    /// What is wrong with `text`, and what may help.
    pub fn problem(self, text: &str, reading: Reading) -> Problem {
        let problem = |cause: &str| Problem::new(format!("{} {cause}", quote(text)));
        match (self, reading) {
            (Self::Nested, _) => problem("is a JSON object or list, not one value")
                .help("reach into it with a path, such as `actor.id` or `roles[0]`"),
            (Self::TooLarge, Reading::Time(TimeFormat::Unix)) => problem("is not within the years -9999 to 9999")
                .help("`unix` reads seconds, and `unix_ms` reads milliseconds"),
            (Self::TooLarge, Reading::Time(_)) => problem("is too far off to be a tick"),
            (Self::TooLarge, Reading::Float) => problem("is too large for a float"),
            (Self::TooLarge, _) => problem("does not fit in an int").help("declare the field as `text` or `float`"),
            (Self::NotWhole, Reading::Int) => problem("is not a whole number").help("declare the field as `float`"),
            (Self::NotWhole, _) => problem("is not a whole number"),
            (_, Reading::Int) => problem("is not an int"),
            (_, Reading::Float | Reading::Text) => problem("is not a number"),
            (_, Reading::Bool) => problem("is not a bool").help("write true or false, yes or no, or 1 or 0"),
            (_, Reading::Variant(of)) => problem(&format!("is not a variant of `{}`", of.name)).help(
                match closest(text, of.variants.iter().map(String::as_str)) {
                    Some(close) => format!("did you mean `{close}`?"),
                    None => format!("its variants are {}", of.variants.join(", ")),
                },
            ),
            (_, Reading::Time(TimeFormat::Date)) if text.parse::<f64>().is_ok() => problem("is a number, not a date")
                .help("say what it counts, with `year(column)`, `unix(column)` or `ticks(column)`"),
            (_, Reading::Time(TimeFormat::Date)) => problem("is not a date")
                .help("write it as 1950-06-01, or give its pattern, as in `date(column, \"%d/%m/%y\")`"),
            (_, Reading::Time(TimeFormat::Pattern(pattern))) => {
                problem(&format!("is not a date of the form {pattern:?}"))
            }
            (_, Reading::Time(TimeFormat::Ticks)) => {
                problem("is not a number of ticks").help("a column of dates needs a `calendar`")
            }
            (_, Reading::Time(TimeFormat::Year)) => problem("is not a year"),
            (_, Reading::Time(_)) => problem("is not a unix time"),
        }
    }
}

/// The texts that one block has met, so that threads seldom meet at the interner's lock.
struct TextCache<'p> {
    texts: &'p Texts,
    hasher: DefaultHashBuilder,
    /// Places in `bytes`, with their words.
    known: HashTable<(u32, u32, Word)>,
    bytes: Vec<u8>,
}

impl<'p> TextCache<'p> {
    fn new(texts: &'p Texts) -> Self {
        Self { texts, hasher: DefaultHashBuilder::default(), known: HashTable::new(), bytes: Vec::new() }
    }

    #[inline]
    fn intern(&mut self, text: &str) -> Word {
        let Self { texts, hasher, known, bytes } = self;
        let hash = hasher.hash_one(text.as_bytes());
        if let Some(known) =
            known.find(hash, |&(start, end, _)| bytes[start as usize..end as usize] == *text.as_bytes())
        {
            return known.2;
        }
        let entry = (bytes.len() as u32, (bytes.len() + text.len()) as u32, texts.intern(text));
        bytes.extend_from_slice(text.as_bytes());
        known.insert_unique(hash, entry, |&(start, end, _)| hasher.hash_one(&bytes[start as usize..end as usize]));
        entry.2
    }
}
