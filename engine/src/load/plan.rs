//! What a `load` wants of each record, before anything is known of its file.

use std::ops::Range;

use whilom_query::program::{FileColumn, Kind, Load, LoadOptions, LoadTime, Program, RowTest, TimeColumn, TimeFormat};
use whilom_query::value::{Base, Enum, NONE, Ty, Vocabulary, Word};

use super::clock::Clock;

/// What a cell is read as.
#[derive(Clone, Copy, Debug)]
pub(super) enum Reading<'p> {
    Int,
    Float,
    Text,
    Bool,
    Variant(&'p Enum),
    Time(&'p TimeFormat),
}

/// One use of one of the file's columns.
pub(super) struct Source<'p> {
    pub column: FileColumn,
    pub reading: Reading<'p>,
}

impl Source<'_> {
    /// The column as a program writes it.
    pub fn label(&self) -> String {
        match &self.column {
            FileColumn::Named(name) => format!("`{name}`"),
            FileColumn::Position(position) => format!("#{position}"),
            FileColumn::RowNumber => "#row".into(),
        }
    }
}

/// One value of a row. It comes from the first of its sources that has one.
pub(super) struct Field<'p> {
    /// Nothing for a time or a test.
    pub name: Option<&'p str>,
    pub sources: Range<usize>,
    pub default: Option<Word>,
    /// Whether the statement names its columns.
    pub mapped: bool,
    /// Whether it is an affinity's value, whose default of 0 is seldom meant for a row of a file.
    pub is_amount: bool,
}

pub(super) struct Plan<'p> {
    pub vocabulary: &'p Vocabulary,
    pub options: &'p LoadOptions,
    pub clock: Option<Clock>,
    pub sources: Vec<Source<'p>>,
    /// One for each of the type's columns.
    pub fields: Vec<Field<'p>>,
    pub start: Option<Field<'p>>,
    pub end: Option<Field<'p>>,
    pub tests: Vec<(Field<'p>, &'p RowTest)>,
}

impl<'p> Plan<'p> {
    pub fn new(program: &'p Program, load: &'p Load) -> Self {
        let (vocabulary, options) = (&program.vocabulary, &load.options);
        let mut plan = Self::empty(vocabulary, options);
        for (column, mapping) in program.ty(load.ty).columns.iter().zip(&load.fields) {
            let own = mapping.is_empty().then(|| FileColumn::Named(column.name.clone()));
            let from = mapping.iter().cloned().chain(own);
            let field = plan.field(from.map(|from| (from, reading(column.ty, vocabulary))));
            plan.fields.push(Field {
                name: Some(&column.name),
                default: column.default,
                mapped: !mapping.is_empty(),
                ..field
            });
        }
        if let (Kind::Affinity(_), Some(value)) = (&program.ty(load.ty).kind, plan.fields.last_mut()) {
            value.is_amount = value.default == Some(0) && matches!(load.time, LoadTime::At(_) | LoadTime::Undated);
        }
        (plan.start, plan.end) = match &load.time {
            LoadTime::Undated => (None, None),
            LoadTime::At(at) => (Some(plan.time(at)), None),
            LoadTime::During(start, end) => (Some(plan.time(start)), Some(plan.time(end))),
        };
        for test in &options.tests {
            let field = plan.field([(test.column.clone(), Reading::Text)]);
            plan.tests.push((field, test));
        }
        plan
    }

    /// A plan that reads each of some columns into a field that may be `none`.
    pub fn of_columns(
        vocabulary: &'p Vocabulary,
        options: &'p LoadOptions,
        columns: impl IntoIterator<Item = (FileColumn, Reading<'p>)>,
    ) -> Self {
        let mut plan = Self::empty(vocabulary, options);
        for column in columns {
            let field = plan.field([column]);
            plan.fields.push(Field { default: Some(NONE), ..field });
        }
        plan
    }

    fn empty(vocabulary: &'p Vocabulary, options: &'p LoadOptions) -> Self {
        Self {
            vocabulary,
            options,
            clock: vocabulary.calendar.map(Clock::new),
            sources: Vec::new(),
            fields: Vec::new(),
            start: None,
            end: None,
            tests: Vec::new(),
        }
    }

    fn field(&mut self, sources: impl IntoIterator<Item = (FileColumn, Reading<'p>)>) -> Field<'p> {
        let first = self.sources.len();
        self.sources.extend(sources.into_iter().map(|(column, reading)| Source { column, reading }));
        Field { name: None, sources: first..self.sources.len(), default: None, mapped: true, is_amount: false }
    }

    fn time(&mut self, times: &'p [TimeColumn]) -> Field<'p> {
        self.field(times.iter().map(|time| (time.column.clone(), Reading::Time(&time.format))))
    }

    /// The type's columns, the times and what the tests read.
    pub fn all_fields(&self) -> impl Iterator<Item = &Field<'p>> {
        self.fields.iter().chain(&self.start).chain(&self.end).chain(self.tests.iter().map(|(field, _)| field))
    }

    /// The names that are looked for in a header.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.sources.iter().filter_map(|source| match &source.column {
            FileColumn::Named(name) => Some(name.as_str()),
            _ => None,
        })
    }

    /// The largest `#n`, or 0.
    pub fn widest_position(&self) -> usize {
        let position = |source: &Source| if let FileColumn::Position(position) = source.column { position } else { 0 };
        self.sources.iter().map(position).max().unwrap_or(0)
    }

    /// The sources of texts that can do without a value, unless the statement says what stands for none.
    pub fn optional_texts(&self) -> Vec<usize> {
        let optional = self.fields.iter().filter(|field| field.default.is_some() && self.options.missing.is_none());
        let sources = optional.flat_map(|field| field.sources.clone());
        sources.filter(|&source| matches!(self.sources[source].reading, Reading::Text)).collect()
    }

    /// Whether a later source of a field is the same column, as in `born ?? year(born)`.
    #[cold]
    pub fn rereads(&self, field: &Field, source: usize) -> bool {
        self.sources[source + 1..field.sources.end].iter().any(|later| later.column == self.sources[source].column)
    }

    pub fn numbers_rows(&self) -> bool {
        self.sources.iter().any(|source| source.column == FileColumn::RowNumber)
    }

    /// A field's columns as a program writes them.
    pub fn label(&self, field: &Field) -> String {
        self.sources[field.sources.clone()].iter().map(Source::label).collect::<Vec<_>>().join(" or ")
    }
}

fn reading(ty: Ty, vocabulary: &Vocabulary) -> Reading<'_> {
    match ty.base {
        _ if ty.is_interned() => Reading::Text,
        Base::Float => Reading::Float,
        Base::Bool => Reading::Bool,
        Base::Enum(id) => Reading::Variant(&vocabulary.enums[id.0 as usize]),
        _ => Reading::Int,
    }
}
