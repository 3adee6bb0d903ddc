//! Why a cell has no value, and how that is put into words.

use whilom_query::program::TimeFormat;

use super::ambiguity::Convention;
use super::date;
use super::names::closest;
use super::plan::Reading;
use super::problem::{Problem, quote};

/// Why a cell has no word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    /// It says that there is no value.
    Absent,
    Unreadable,
    /// It reads only in the way that an option rules out.
    Contrary,
    NotWhole,
    TooLarge,
    /// It has lost its last digits.
    Rounded,
    /// It is a long int that has been kept as a float.
    Inexact,
    Nested,
    Opaque,
}

impl Fault {
    /// What is wrong with `text`, and what may help.
    pub fn problem(self, text: &str, reading: Reading) -> Problem {
        let problem = self.cause(text, reading);
        if self == Self::Unreadable && is_placeholder(text) {
            return problem
                .help(format!("if it means no value, add `missing {}` at the end of the `load`", quote(text)));
        }
        problem
    }

    fn cause(self, text: &str, reading: Reading) -> Problem {
        let problem = |cause: &str| Problem::new(format!("{} {cause}", quote(text)));
        match (self, reading) {
            (Self::Nested, _) => problem("is a JSON object or list, not one value")
                .help("reach into it with a path, such as `actor.id` or `roles[0]`"),
            (Self::Opaque, _) => Problem::new(format!("it holds {text}, which no field can take")),
            (Self::Contrary, Reading::Time(TimeFormat::Date)) => {
                problem("goes against the load's `day_first` or `month_first`")
            }
            (Self::Contrary, _) => problem("goes against the load's `decimal`"),
            (Self::TooLarge, Reading::Time(TimeFormat::Unix(_))) => problem("is not within the years -9999 to 9999")
                .help("`unix` reads seconds; for finer units there are `unix_ms`, `unix_us` and `unix_ns`"),
            (Self::TooLarge, Reading::Time(_)) => problem("is too far off to be a tick"),
            (Self::TooLarge, Reading::Float) => problem("is too large for a float"),
            (Self::TooLarge, _) => problem("does not fit in an int").help("declare the field as `text` or `float`"),
            (Self::Rounded, _) => problem("looks like a long number that a spreadsheet has cut to six digits")
                .help("use the original file, or format the column as numbers with no decimals and save it again"),
            (Self::Inexact, _) => problem("looks like a long int that has lost its last digits as a float")
                .help("in pandas, read the original column as `Int64` or as text, and save it again"),
            (Self::NotWhole, Reading::Int) => problem("is not a whole number").help("declare the field as `float`"),
            (Self::NotWhole, _) => problem("is not a whole number"),
            (_, Reading::Int | Reading::Float) if text.contains(['$', '€', '£', '¥', '₹', '%']) => {
                problem("has a currency or percent sign").help("format the column as plain numbers, and save it again")
            }
            (_, Reading::Int) => problem("is not an int"),
            (_, Reading::Float | Reading::Text) => problem("is not a number"),
            (_, Reading::Bool) => problem("is not a bool").help("write true or false, yes or no, or 1 or 0"),
            (_, Reading::Variant(of)) => problem(&format!("is not a variant of `{}`", of.name)).help(
                match closest(text, of.variants.iter().map(String::as_str)) {
                    Some(close) => format!("did you mean `{close}`?"),
                    None => format!("its variants are {}", of.variants.join(", ")),
                },
            ),
            (_, Reading::Time(TimeFormat::Date)) if text.len() == 4 && text.parse::<u16>().is_ok() => {
                problem("is a number, not a date").help(
                    "say what it counts, with `year(column)` or `ticks(column)`; \
                     for years among dates, write `column ?? year(column)`",
                )
            }
            (_, Reading::Time(TimeFormat::Date)) if text.parse::<f64>().is_ok() => problem("is a number, not a date")
                .help(
                    "say what it counts, with `year(column)`, `unix(column)`, `unix_ms(column)` or `ticks(column)`; \
                 if it is a spreadsheet's day number, format the column as dates and save it again",
                ),
            (_, Reading::Time(TimeFormat::Date)) if date::lacks_its_century(text) => {
                problem("has a year of two digits").help(
                    "save it with years of four; or give its pattern, as in `date(column, \"%d/%m/%y\")` or \
                     `date(column, \"%d-%b-%y\")`, where `%y` is a year from 1969 to 2068",
                )
            }
            (_, Reading::Time(TimeFormat::Date)) => problem("is not a date")
                .help("write it as 1950-06-01, or give its pattern, as in `date(column, \"%d/%m/%y\")`"),
            (_, Reading::Time(TimeFormat::Pattern(pattern))) => {
                problem(&format!("is not a date of the form {pattern:?}"))
            }
            (_, Reading::Time(TimeFormat::Ticks)) if date::read(text, &mut Convention::default()).is_some() => {
                problem("is not a number of ticks").help("a column of dates needs a `calendar`")
            }
            (_, Reading::Time(TimeFormat::Ticks)) => problem("is not a number of ticks"),
            (_, Reading::Time(TimeFormat::Year)) => problem("is not a year"),
            (_, Reading::Time(_)) => problem("is not a unix time"),
        }
    }
}

/// Whether it is what people type for want of a value, such as `-`, `?` or `0000-00-00`.
fn is_placeholder(text: &str) -> bool {
    const WORDS: [&str; 9] = ["unknown", "present", "current", "ongoing", "missing", "n.a.", "tbd", "nil", "undefined"];
    text.chars().all(|it| it == '0' || !it.is_alphanumeric()) || WORDS.iter().any(|it| it.eq_ignore_ascii_case(text))
}
