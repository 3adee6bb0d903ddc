//! All of a file, with the narrowest type that reads each column. It is read as text, and then again as those types, so
//! whatever is inferred is known to load.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use hashbrown::HashSet;
use jiff::civil::date;
use whilom_query::program::{DateOrder, DecimalMark, FileColumn, LoadOptions, TimeFormat};
use whilom_query::value::{Calendar, ESCHATON, NONE, TickLength, Vocabulary, Word};

use super::lookalikes::{self, is_address, is_code, is_no_day};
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
        let mut no_days = BTreeSet::new();
        for at in 0..sheet.columns.len() {
            no_days.extend(sheet.choose_sort(at, found.titles, found.separator));
        }
        if let Some(first) = sheet.fill(path, &input, found.separator)?.first(Remark::Marker) {
            let doubt = Problem { cause: "this text may stand for no value".into(), ..first.clone() };
            sheet
                .guesses
                .push(format!("{}. The load says `missing`: make it `missing []` if that is wrong", doubt.message()));
            sheet.options.missing = Some(sheet.markers());
        }
        if let Some(first) = no_days.first().map(|it| quote(it)) {
            sheet
                .guesses
                .push(format!("{first} is taken as no date. The load says `missing`: take it out if that is wrong"));
            sheet.options.missing.get_or_insert_default().extend(no_days.iter().map(|it| it.to_string()));
        }
        if sheet.options.missing.is_some() {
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

    /// Gives a column of texts its sort, and notes any doubt of that. It returns the texts that stand for no date.
    fn choose_sort(&mut self, at: usize, titles: usize, separator: Option<Separator>) -> Vec<Arc<str>> {
        let (column, mut seen) = (&self.columns[at], HashSet::new());
        let distinct = column.words.iter().skip(titles).filter(|&&word| word != NONE && seen.insert(word));
        let values: Vec<Arc<str>> = distinct.map(|&word| self.text(word)).filter(|text| !is_absent(text)).collect();
        let (name, (sort, odd)) = (words::column(&column.source), self.sort_of(column, &values, separator));
        let read: Vec<(Arc<str>, Word)> = self.with_reader(sort, separator, |read| {
            values
                .into_iter()
                .filter(|_| sort != Sort::Text)
                .filter_map(|text| read(&text).map(|it| (text, it)))
                .collect()
        });
        let doubt = matches!(sort, Sort::Int | Sort::Float).then(|| lookalikes::doubt(&read)).flatten();
        self.guesses.extend(odd.map(|odd| format!("column {name} is taken as text only because of {}", quote(&odd))));
        self.guesses.extend(
            doubt.map(|it| format!("column {name} is taken as numbers, but {it}: if that is wrong, make it `text`")),
        );
        self.columns[at].sort = sort;
        read.into_iter().filter(|it| sort == Sort::Date && it.1 != ESCHATON && is_no_day(it.1)).map(|it| it.0).collect()
    }

    /// Lends a function that reads a text as a sort, if it can.
    fn with_reader<T>(
        &self,
        sort: Sort,
        separator: Option<Separator>,
        work: impl FnOnce(&mut dyn FnMut(&str) -> Option<Word>) -> T,
    ) -> T {
        let plan = Plan::of_columns(&self.vocabulary, &self.options, [(FileColumn::RowNumber, sort.reading())]);
        let mut cache = TextCache::default();
        let mut cells = CellReader::new(&plan, separator, Convention::all(&plan), &mut cache);
        work(&mut |text| cells.read(0, text, Form::Text, 0).ok())
    }

    /// Also a value that keeps a column from a sort, if nearly all the others fit it.
    fn sort_of(&self, column: &Column, values: &[Arc<str>], separator: Option<Separator>) -> (Sort, Option<Arc<str>>) {
        // `1.10` is not `1.1`, nor `2008-09` a September.
        let is_version = column.is_called(&["version", "season"]) && values.iter().any(|it| it.parse::<i64>().is_err());
        if is_version || values.iter().all(|text| is_address(text)) {
            return (Sort::Text, None);
        }
        let few = if values.len() < 4 { 0 } else { 1 + values.len() / 100 };
        let is_compact_date = column.is_called(&["date"]) && values.iter().all(|text| text.len() == 8);
        let sorts = [Sort::Date, Sort::Int, Sort::Float, Sort::Bool, Sort::Date];
        let mut odd = None;
        for sort in sorts.into_iter().skip((!is_compact_date).into()) {
            let is_meant = |text: &str| match sort {
                Sort::Int | Sort::Float => !is_code(text),
                // `F` or `T` alone is as likely to be a sex or a grade.
                Sort::Bool => text.len() > 1 || values.len() > 1,
                _ => true,
            };
            let misfits: Vec<&Arc<str>> = self.with_reader(sort, separator, |read| {
                values.iter().filter(|text| !is_meant(text) || read(text).is_none()).take(few + 1).collect()
            });
            match &misfits[..] {
                [] => return (sort, None),
                some if some.len() <= few && !is_code(some[0]) => odd = Some(some[0].clone()),
                _ => {}
            }
        }
        (Sort::Text, odd)
    }
}
