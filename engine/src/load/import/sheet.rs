//! All of a file, with the narrowest type that reads each column. It is read as text, and then again as those types, so
//! whatever is inferred is known to load.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use hashbrown::HashSet;
use jiff::civil::date;
use whilom_query::program::{DateOrder, DecimalMark, FileColumn, LoadOptions, TimeFormat};
use whilom_query::value::{Calendar, NONE, TickLength, Vocabulary, Word};

use super::{columns, times, words};
use crate::load::ambiguity::Convention;
use crate::load::blocks::BLOCK_BYTES;
use crate::load::cell::{CellReader, is_absent, is_marker};
use crate::load::clock::NANOS_PER_SECOND;
use crate::load::file::read_input;
use crate::load::input::Input;
use crate::load::plan::{Plan, Reading};
use crate::load::problem::{Problem, quote};
use crate::load::record::Form;
use crate::load::remarks::{Remark, Remarks};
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

    pub fn is_empty(&self) -> bool {
        self.words.iter().all(|&word| word == NONE)
    }

    /// Whether it numbers the rows, as a data frame's index does.
    fn counts_rows(&self) -> bool {
        self.sort == Sort::Int
            && [0, 1].iter().any(|&first| self.words.iter().copied().eq((first..).take(self.words.len())))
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
        if path.extension().is_some_and(|it| it == "wh") {
            return Err(Problem::new("it is a program, and not data").help("`whilom run` runs it"));
        }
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
            guesses: found.omissions,
            vocabulary: Vocabulary { calendar: Some(calendar), ..Vocabulary::default() },
        };
        sheet.fill(path, &input, found.separator)?;
        for at in 0..sheet.columns.len() {
            let (sort, odd) = sheet.sort_of(&sheet.columns[at], found.titles, found.separator);
            let name = words::column(&sheet.columns[at].source);
            sheet
                .guesses
                .extend(odd.map(|odd| format!("column {name} is taken as text only because of {}", quote(&odd))));
            sheet.columns[at].sort = sort;
        }
        if let Some(first) = sheet.fill(path, &input, found.separator)?.first(Remark::Marker) {
            let doubt = Problem { cause: "this text may stand for no value".into(), ..first.clone() };
            sheet
                .guesses
                .push(format!("{}. The load says `missing`: make it `missing []` if that is wrong", doubt.message()));
            sheet.options.missing = Some(sheet.markers());
            sheet.fill(path, &input, found.separator)?;
        }
        let has_header = sheet.columns.iter().any(|column| !column.name.is_empty());
        if has_header {
            sheet.columns.retain(|column| !column.name.is_empty() || !column.is_empty() && !column.counts_rows());
        } else if sheet.rows > 0 {
            // A separator at the end of each line makes a column with no values.
            sheet.columns.pop_if(|last| last.is_empty());
        }
        sheet.guesses.extend(times::doubts(&sheet));
        Ok(sheet)
    }

    pub fn text(&self, word: Word) -> Arc<str> {
        self.vocabulary.texts.get(word)
    }

    /// The texts that may stand for no value.
    fn markers(&self) -> Vec<String> {
        let texts = self.columns.iter().filter(|column| column.sort == Sort::Text).flat_map(|column| &column.words);
        let texts = texts.filter(|&&word| word != NONE).map(|&word| self.text(word)).filter(|text| is_marker(text));
        texts.map(|text| text.to_string()).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Reads every column as its sort, giving way to each problem that can be met.
    fn fill(&mut self, path: &Path, input: &Input, separator: Option<Separator>) -> Result<Remarks, Problem> {
        loop {
            if self.columns.is_empty() {
                return Err(Problem::new("it has no columns of values"));
            }
            let columns = self.columns.iter().map(|column| (column.source.clone(), column.sort.reading()));
            let plan = Plan::of_columns(&self.vocabulary, &self.options, columns);
            let labels: Vec<String> = plan.sources.iter().map(|source| source.label()).collect();
            let read =
                read_input(&plan, path, input, BLOCK_BYTES).and_then(|read| match read.remarks.first(Remark::Bad) {
                    // `lenient` is for a few rows that cannot be split. It must not hide that a sort is wrong.
                    Some(problem) if problem.column.is_some() || read.rows.len() == 0 => Err(problem.clone()),
                    _ => Ok((read.rows, read.remarks, read.conventions)),
                });
            match read {
                Ok((rows, remarks, conventions)) => {
                    self.note_thousands(&conventions);
                    self.rows = rows.len();
                    self.columns.iter_mut().zip(rows.columns).for_each(|(column, words)| column.words = words);
                    return Ok(remarks);
                }
                Err(problem) => {
                    let column = labels.iter().position(|label| Some(label) == problem.column.as_ref());
                    self.give_way(problem, column, separator)?;
                }
            }
        }
    }

    /// A field that is declared as an int settles `1,250`. Here it is the other way about.
    fn note_thousands(&mut self, conventions: &[Convention]) {
        for (column, convention) in self.columns.iter().zip(conventions).filter(|(it, _)| it.sort == Sort::Int) {
            let name = words::column(&column.source);
            let guess = convention.undecided().filter(|text| text.contains(',')).map(quote).map(|text| {
                format!("column {name} is taken as ints: if {text} has a decimal comma, make it a `float`")
            });
            self.guesses.extend(guess.filter(|it| !self.guesses.contains(it)));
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

    /// Also a value that keeps a column from a sort, if nearly all the others fit it.
    fn sort_of(&self, column: &Column, titles: usize, separator: Option<Separator>) -> (Sort, Option<Arc<str>>) {
        let mut seen = HashSet::new();
        let distinct = column.words.iter().skip(titles).filter(|&&word| word != NONE && seen.insert(word));
        let values: Vec<Arc<str>> = distinct.map(|&word| self.text(word)).filter(|text| !is_absent(text)).collect();
        // `1.10` is not `1.1`, nor `2008-09` a September.
        if column.is_called(&["version", "season"]) && values.iter().any(|text| text.parse::<i64>().is_err()) {
            return (Sort::Text, None);
        }
        let few = if values.len() < 4 { 0 } else { 1 + values.len() / 100 };
        let is_compact_date = column.is_called(&["date"]) && values.iter().all(|text| text.len() == 8);
        let sorts = [Sort::Date, Sort::Int, Sort::Float, Sort::Bool, Sort::Date];
        let mut odd = None;
        for sort in sorts.into_iter().skip((!is_compact_date).into()).filter(|_| !values.is_empty()) {
            let plan = Plan::of_columns(&self.vocabulary, &self.options, [(FileColumn::RowNumber, sort.reading())]);
            let mut cache = TextCache::default();
            let mut cells = CellReader::new(&plan, separator, Convention::all(&plan), &mut cache);
            let misfits = values.iter().filter(|text| {
                let is_meant = match sort {
                    Sort::Int | Sort::Float => !is_code(text),
                    // `F` or `T` alone is as likely to be a sex or a grade.
                    Sort::Bool => text.len() > 1 || values.len() > 1,
                    _ => true,
                };
                !is_meant || cells.read(0, text, Form::Text, 0).is_err()
            });
            match &misfits.take(few + 1).collect::<Vec<_>>()[..] {
                [] => return (sort, None),
                some if some.len() <= few && !is_code(some[0]) => odd = Some(some[0].clone()),
                _ => {}
            }
        }
        (Sort::Text, odd)
    }
}

/// A postcode or a telephone number would lose something as a number, and so would a long id as a float.
fn is_code(text: &str) -> bool {
    matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..])
        || text.strip_prefix('+').is_some_and(|rest| rest.len() >= 9 && rest.bytes().all(|byte| byte.is_ascii_digit()))
        || text.len() > 18 && text.parse::<i64>().is_err() && text.bytes().all(|byte| byte.is_ascii_digit())
}
