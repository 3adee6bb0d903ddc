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
    /// For each of the type's columns, where it is mapped to. Without a mapping it takes the column of its own name.
    pub fields: Vec<Option<FileColumn>>,
    /// When its rows take effect.
    pub time: LoadTime,
    /// Whether bad rows are skipped.
    pub lenient: bool,
    /// The statement.
    pub span: Span,
}

/// A column of a data file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FileColumn {
    /// By name.
    Named(String),
    /// `#n`, from 1.
    Position(usize),
    /// `#row`.
    RowNumber,
}

/// When loaded rows take effect.
#[derive(Clone, Debug)]
pub enum LoadTime {
    /// In tick 0.
    Undated,
    /// `at`.
    At(TimeColumn),
    /// `during`.
    During(TimeColumn, TimeColumn),
}

/// A column of times, and how it is written.
#[derive(Clone, Debug)]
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
    /// `unix(c)`.
    Unix,
    /// `year(c)`.
    Year,
    /// `date(c, "%d/%m/%Y")`.
    Pattern(String),
}
