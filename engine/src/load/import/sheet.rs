//! All of a file, with the narrowest type that reads each column. It is read as text, and then again as those types, so
//! whatever is inferred is known to load.

use std::path::Path;
use std::sync::Arc;

use hashbrown::HashSet;
use jiff::civil::date;
use whilom_query::program::{DateOrder, DecimalMark, FileColumn, LoadOptions, TimeFormat};
use whilom_query::value::{Calendar, NONE, TickLength, Vocabulary, Word};

use super::{columns, words};
use crate::load::ambiguity::Convention;
use crate::load::blocks::BLOCK_BYTES;
use crate::load::cell::{CellReader, is_absent};
use crate::load::clock::NANOS_PER_SECOND;
use crate::load::file::read_input;
use crate::load::input::Input;
use crate::load::plan::{Plan, Reading};
use crate::load::problem::Problem;
use crate::load::record::Form;
use crate::load::table::Separator;
use crate::load::texts::TextCache;

/// What a column holds. Each is tried before the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sort {
    Int,
    Float,
    Bool,
    /// Its words are unix times.
    Date,
    Text,
}

impl Sort {
    fn reading(self) -> Reading<'static> {
        match self {
            Sort::Int => Reading::Int,
            Sort::Float => Reading::Float,
            Sort::Bool => Reading::Bool,
            Sort::Date => Reading::Time(&TimeFormat::Date),
            Sort::Text => Reading::Text,
        }
    }
}

pub(super) struct Column {
    pub source: FileColumn,
    /// Its name in lower case, with `_` between its words. It is empty if the file has no header.
    pub name: String,
    pub sort: Sort,
    pub words: Vec<Word>,
}

impl Column {
    /// Whether one of its name's words is one of these.
    pub fn is_called(&self, words: &[&str]) -> bool {
        self.name.split('_').any(|word| words.contains(&word))
    }
}

pub(super) struct Sheet {
    /// As the program writes it.
    pub path: String,
    pub columns: Vec<Column>,
    pub rows: usize,
    pub options: LoadOptions,
    /// What the user should look at.
    pub guesses: Vec<String>,
    /// Its ticks are the seconds since 1970.
    vocabulary: Vocabulary,
}

impl Sheet {
    pub fn read(path: &Path, written: &str, encoding: Option<&str>) -> Result<Sheet, Problem> {
        let input = Input::new(path)?;
        let found = columns::find(path, &input, encoding)?;
        let column = |(source, name): (FileColumn, Option<String>)| {
            let name = name.as_deref().map(words::snake).unwrap_or_default();
            Column { source, name, sort: Sort::Text, words: vec![] }
        };
        let calendar = Calendar { start: date(1970, 1, 1).into(), length: TickLength::Nanoseconds(NANOS_PER_SECOND) };
        let mut sheet = Sheet {
            path: written.into(),
            columns: found.columns.into_iter().map(column).collect(),
            rows: 0,
            options: LoadOptions { encoding: encoding.map(String::from), ..LoadOptions::default() },
            guesses: vec![],
            vocabulary: Vocabulary { calendar: Some(calendar), ..Vocabulary::default() },
        };
        sheet.fill(path, &input, found.separator)?;
        for at in 0..sheet.columns.len() {
            sheet.columns[at].sort = sheet.sort_of(&sheet.columns[at], found.titles, found.separator);
        }
        sheet.fill(path, &input, found.separator)?;
        Ok(sheet)
    }

    pub fn text(&self, word: Word) -> Arc<str> {
        self.vocabulary.texts.get(word)
    }

    /// Reads every column as its sort, giving way to each problem that can be met.
    fn fill(&mut self, path: &Path, input: &Input, separator: Option<Separator>) -> Result<(), Problem> {
        loop {
            if self.columns.is_empty() {
                return Err(Problem::new("it has no columns of values"));
            }
            let columns = self.columns.iter().map(|column| (column.source.clone(), column.sort.reading()));
            let plan = Plan::of_columns(&self.vocabulary, &self.options, columns);
            let labels: Vec<String> = plan.sources.iter().map(|source| source.label()).collect();
            let read = read_input(&plan, path, input, BLOCK_BYTES).and_then(|read| match read.bad.first {
                // `lenient` is for rows that cannot be split. It must not hide that a sort is wrong.
                Some(problem) if problem.column.is_some() => Err(problem),
                _ => Ok(read.rows),
            });
            match read {
                Ok(rows) => {
                    self.rows = rows.len();
                    self.columns.iter_mut().zip(rows.columns).for_each(|(column, words)| column.words = words);
                    return Ok(());
                }
                Err(problem) => {
                    let column = labels.iter().position(|label| Some(label) == problem.column.as_ref());
                    self.give_way(problem, column, separator)?;
                }
            }
        }
    }

    fn give_way(
        &mut self,
        problem: Problem,
        column: Option<usize>,
        separator: Option<Separator>,
    ) -> Result<(), Problem> {
        let offers = |option: &str| problem.help.as_ref().is_some_and(|help| help.contains(option));
        let (said, options) = (problem.message(), &mut self.options);
        let guess = match column {
            Some(_) if options.dates.is_none() && offers("`day_first`") => {
                options.dates = Some(DateOrder::DayFirst);
                "The load says `day_first`: change it to `month_first` if that is wrong"
            }
            Some(_) if options.decimal.is_none() && offers("`decimal ") => {
                let has_semicolons = separator == Some(Separator::Byte(b';'));
                options.decimal = Some(if has_semicolons { DecimalMark::Comma } else { DecimalMark::Point });
                "The load's `decimal` is a guess: change it if it is wrong"
            }
            Some(at) if self.columns[at].sort == Sort::Text => {
                self.columns.remove(at);
                "The column is left out"
            }
            Some(at) => {
                let sort = &mut self.columns[at].sort;
                *sort = if *sort == Sort::Int { Sort::Float } else { Sort::Text };
                return Ok(());
            }
            None if !options.lenient && problem.line.is_some() && !offers("`encoding") => {
                options.lenient = true;
                "The load says `lenient`, to skip such rows"
            }
            None => return Err(problem),
        };
        self.guesses.push(format!("{said}. {guess}"));
        Ok(())
    }

    fn sort_of(&self, column: &Column, titles: usize, separator: Option<Separator>) -> Sort {
        let distinct: HashSet<Word> = column.words.iter().copied().skip(titles).filter(|&word| word != NONE).collect();
        let values = || distinct.iter().map(|&word| self.text(word)).filter(|text| !is_absent(text));
        // A postcode or a telephone number would lose something as a number, and so would a long id as a float.
        let is_code = |text: &str| {
            matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..])
                || text.len() > 18 && text.parse::<i64>().is_err() && text.bytes().all(|byte| byte.is_ascii_digit())
        };
        let reads = |&sort: &Sort| {
            let plan = Plan::of_columns(&self.vocabulary, &self.options, [(FileColumn::RowNumber, sort.reading())]);
            let mut cache = TextCache::default();
            let mut cells = CellReader::new(&plan, separator, Convention::all(&plan), &mut cache);
            values().all(|text| {
                let is_meant = match sort {
                    Sort::Int | Sort::Float => !is_code(&text),
                    // `F` and `T` alone are as likely to be a sex or a grade.
                    Sort::Bool => text.len() > 1 || distinct.len() > 1,
                    _ => true,
                };
                is_meant && cells.read(0, &text, Form::Text, 0).is_ok()
            })
        };
        let is_compact_date = column.is_called(&["date"]) && values().all(|text| text.len() == 8);
        let sorts =
            is_compact_date.then_some(Sort::Date).into_iter().chain([Sort::Int, Sort::Float, Sort::Bool, Sort::Date]);
        sorts.filter(|_| values().next().is_some()).find(reads).unwrap_or(Sort::Text)
    }
}
