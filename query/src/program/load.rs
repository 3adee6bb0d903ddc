//! `load` statements.

use crate::source::Span;
use crate::value::TypeId;

/// A `load` statement.
#[derive(Clone, Debug)]
pub struct Load {
    /// The type that it fills.
    pub ty: TypeId,
    /// As written: relative to the source that holds the statement.
    pub path: String,
    /// For each of the type's columns, those of the file that it is mapped to, of which the first with a value counts.
    /// Without any it takes the column of its own name.
    pub fields: Vec<Vec<FileColumn>>,
    /// When its rows take effect.
    pub time: LoadTime,
    /// What follows its time.
    pub options: LoadOptions,
    /// The statement.
    pub span: Span,
}

/// A column of a data file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FileColumn {
    /// By name, or by a path into JSON with `.` between its keys and positions.
    Named(String),
    /// `#n`, from 1.
    Position(usize),
    /// `#row`.
    RowNumber,
}

/// When loaded rows take effect. Of the columns of one time, the first with a value counts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LoadTime {
    /// In tick 0.
    Undated,
    /// `at`.
    At(Vec<TimeColumn>),
    /// `during`.
    During(Vec<TimeColumn>, Vec<TimeColumn>),
}

/// A column of times, and how it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TimeColumn {
    /// The column.
    pub column: FileColumn,
    /// How it is written.
    pub format: TimeFormat,
}

/// How a time is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TimeFormat {
    /// As a date.
    Date,
    /// `ticks(c)`, or a bare column where there is no calendar.
    Ticks,
    /// `unix(c)` and its like, with how many of its units make a second.
    Unix(i64),
    /// `year(c)`.
    Year,
    /// `date(c, "%d/%m/%Y")`.
    Pattern(String),
}

impl TimeFormat {
    /// The ways to count from 1970, each with how many of its units make a second.
    pub const UNIX: [(&str, i64); 4] =
        [("unix", 1), ("unix_ms", 1_000), ("unix_us", 1_000_000), ("unix_ns", 1_000_000_000)];
}

/// Which of a file's rows are wanted, and what the file cannot be relied on to show by itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LoadOptions {
    /// `when`: a row is read if it passes them all.
    pub tests: Vec<RowTest>,
    /// `lenient`: bad rows are skipped.
    pub lenient: bool,
    /// `clip`: a time before tick 0 is tick 0.
    pub clip: bool,
    /// `raw`: a `'` before a formula is part of the text.
    pub raw: bool,
    /// `missing ["-", -999]`: further spellings of no value, as a file would write them.
    pub missing: Option<Vec<String>>,
    /// `day_first` or `month_first`.
    pub dates: Option<DateOrder>,
    /// `decimal ","`.
    pub decimal: Option<DecimalMark>,
    /// `separator ";"`: an ASCII character, of which a space stands for any run of spaces.
    pub separator: Option<u8>,
    /// `encoding "shift_jis"`.
    pub encoding: Option<String>,
}

/// `kind == "wed"`, `kind != "wed"` or `kind in ["wed", "born"]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RowTest {
    /// What is tested.
    pub column: FileColumn,
    /// What it is compared with, as a file would write them.
    pub values: Vec<String>,
    /// Whether a row passes by having none of the values.
    pub negated: bool,
}

/// How `01/02/2000` is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// As the first of February.
    DayFirst,
    /// As the second of January.
    MonthFirst,
}

/// What stands before a fraction. The other mark stands between thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    /// `1,234.5`.
    Point,
    /// `1.234,5`.
    Comma,
}
