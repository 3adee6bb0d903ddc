//! The columns of an exported table: the type's own, its times, and their dates.

use std::fmt::Write;

use jiff::civil::{DateTime, Time};
use whilom_query::program::{Column, Program, TypeDef};
use whilom_query::value::word::to_int;
use whilom_query::value::{Base, Calendar, ESCHATON, NONE, TickLength, Ty, TypeId, Vocabulary, Word};

const NANOS_PER_DAY: i128 = 86_400_000_000_000;

/// What a table's rows are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Events,
    /// Each with its last values.
    Lifetimes,
    /// A row's values after each tick in which it started or was set.
    Changes,
}

impl Part {
    /// The name of each column of ticks, and of its dates.
    pub fn times(self) -> &'static [[&'static str; 2]] {
        match self {
            Part::Lifetimes => &[["start", "start_date"], ["end", "end_date"]],
            Part::Events | Part::Changes => &[["tick", "date"]],
        }
    }
}

/// How a column's words are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Int,
    Float,
    Bool,
    /// Also a variant.
    Text,
    /// A tick, as its day.
    Date,
    /// A tick, as its day and time.
    Moment,
}

pub(super) struct Field {
    pub name: String,
    /// Its column in a batch.
    pub from: usize,
    pub ty: Ty,
    pub shape: Shape,
}

impl Field {
    pub fn new(name: String, from: usize, ty: Ty) -> Field {
        let shape = match ty.base {
            Base::Text | Base::Enum(_) | Base::Ref { text: true, .. } => Shape::Text,
            Base::Float => Shape::Float,
            Base::Bool => Shape::Bool,
            _ => Shape::Int,
        };
        Field { name, from, ty, shape }
    }

    /// Nothing for `none`, and for a tick beyond the calendar's years.
    pub fn moment(&self, word: Word, vocabulary: &Vocabulary) -> Option<DateTime> {
        vocabulary.calendar.filter(|_| word != NONE)?.moment(word)
    }

    /// Appends a value as text, and says whether there is one.
    pub fn show(&self, word: Word, vocabulary: &Vocabulary, out: &mut String) -> bool {
        let written = match self.shape {
            _ if word == NONE => return false,
            Shape::Int if word != ESCHATON => write!(out, "{}", to_int(word)),
            Shape::Text if self.ty.is_interned() => out.write_str(&vocabulary.texts.get(word)),
            Shape::Date | Shape::Moment => match self.moment(word, vocabulary) {
                Some(moment) if self.shape == Shape::Date => write!(out, "{}", moment.date()),
                Some(moment) => write!(out, "{moment}"),
                None => return false,
            },
            _ => out.write_str(&vocabulary.show(self.ty, word)),
        };
        written.is_ok()
    }
}

/// One file.
pub(super) struct Sheet {
    pub ty: TypeId,
    pub part: Part,
    pub file: String,
    pub fields: Vec<Field>,
}

impl Sheet {
    pub fn new(program: &Program, ty: TypeId, part: Part, file: String) -> Sheet {
        let (mut sheet, columns) = (Sheet { ty, part, file, fields: vec![] }, shown(program.ty(ty)));
        for (from, column) in columns.iter().enumerate() {
            sheet.add(Field::new(column.name.clone(), from, column.ty));
        }
        for (from, [ticks, _]) in (columns.len()..).zip(part.times()) {
            sheet.add(Field::new(ticks.to_string(), from, Ty::INT.or_none()));
        }
        if let Some(calendar) = program.vocabulary.calendar {
            let shape = if counts_days(calendar) { Shape::Date } else { Shape::Moment };
            for (from, [_, dates]) in (columns.len()..).zip(part.times()) {
                sheet.add(Field { name: dates.to_string(), from, ty: Ty::INT.or_none(), shape });
            }
        }
        sheet
    }

    /// A name that is taken gets a `_`. To SQL, case makes no difference.
    fn add(&mut self, mut field: Field) {
        while self.fields.iter().any(|other| other.name.to_lowercase() == field.name.to_lowercase()) {
            field.name.push('_');
        }
        self.fields.push(field);
    }
}

/// A domain and its children have further columns, which only the engine reads.
pub(super) fn shown(def: &TypeDef) -> &[Column] {
    &def.columns[..def.shown()]
}

fn counts_days(calendar: Calendar) -> bool {
    calendar.start.time() == Time::midnight()
        && !matches!(calendar.length, TickLength::Nanoseconds(each) if each % NANOS_PER_DAY != 0)
}
