//! Temporal types and their options.

use super::{Clause, VarId};
use crate::source::Span;
use crate::value::scalar::Op;
use crate::value::{Base, Ratio, Ty, TypeId, Word};

/// The most columns that a type may have, so that a set of them fits a word with room for a row's ticks.
pub const MAX_COLUMNS: usize = 60;

/// A temporal type.
#[derive(Clone, Debug)]
pub struct TypeDef {
    /// Unique. A type that the checker adds has a name that no program can declare, such as `Grudge.partial`.
    pub name: String,
    /// What it is.
    pub kind: Kind,
    /// An existent's id comes first, and an affinity's value last.
    pub columns: Vec<Column>,
    /// Whether it keeps only the present. Clocks do.
    pub transient: bool,
    /// Whether the first two columns are interchangeable. Exclusive relations and followers of such an affinity are.
    pub symmetric: bool,
    /// For a view or pattern, the [`Kind::Faults`] type that holds its errors. A `.partial` has its pattern's.
    pub faults: Option<TypeId>,
    /// The declaration.
    pub span: Span,
}

/// The kinds of temporal type.
#[derive(Clone, Debug)]
pub enum Kind {
    /// `event`.
    Event,
    /// `existent`.
    Existent,
    /// `relation`.
    Relation(Constraint),
    /// `table`, which is never exclusive.
    Table(Constraint),
    /// `affinity`.
    Affinity(Option<Box<Decay>>),
    /// `relation R = A start .. end ..`. Its columns are the affinity's keys.
    Follower {
        /// What it follows.
        affinity: TypeId,
        /// When a row starts.
        start: Threshold,
        /// When it ends.
        end: Threshold,
    },
    /// `view`, with its clauses. Their outputs have the columns' base types.
    View(Vec<Clause>),
    /// The event of a pattern, or its `.witness`, with its index among the program's patterns.
    Pattern(usize),
    /// `P.partial`: `stage`, then the pattern's columns made optional.
    Partial(usize),
    /// The errors of a view or pattern, as state with one text column.
    Faults,
    /// The event behind `every D`, which has no columns and is raised by the engine.
    Clock(Period),
}

/// When an `every` condition holds. Neither holds in tick 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Period {
    /// At each multiple of this many ticks, rounded half away from zero.
    Ticks(Ratio),
    /// In the tick that holds each moment a multiple of this many calendar months after the start.
    Months(i64),
}

/// What limits the rows of a relation or table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Constraint {
    /// Nothing.
    Free,
    /// `key(...)`, with the columns in the order written.
    Key(Vec<usize>),
    /// `exclusive`.
    Exclusive,
}

/// A column of a temporal type.
#[derive(Clone, Debug)]
pub struct Column {
    /// Its name.
    pub name: String,
    /// Its type.
    pub ty: Ty,
    /// Declared or implied: `none` for an optional column, and 0 for a numeric affinity's value.
    pub default: Option<Word>,
    /// The inclusive bounds of an affinity's value or of a feature.
    pub range: Option<(Word, Word)>,
}

/// A test of an affinity's value.
#[derive(Clone, Copy, Debug)]
pub struct Threshold {
    /// `Lt`, `Le`, `Gt` or `Ge`.
    pub op: Op,
    /// A word of the value's own type.
    pub level: Word,
}

impl Threshold {
    /// Whether a value of any type meets it.
    #[inline]
    pub fn met_in_order(self, ty: Ty, value: Word, vocabulary: &crate::value::Vocabulary) -> bool {
        if ty.is_interned() && value != crate::value::NONE {
            return Threshold { level: 0, ..self }.met_by(vocabulary.compare(ty, value, self.level) as Word);
        }
        self.met_by(value)
    }

    /// Whether a value that is not a text meets it. `none` meets nothing.
    #[inline]
    pub fn met_by(self, value: Word) -> bool {
        value != crate::value::NONE
            && match self.op {
                Op::Lt => value < self.level,
                Op::Le => value <= self.level,
                Op::Gt => value > self.level,
                _ => value >= self.level,
            }
    }
}

/// How an affinity's value moves between updates.
#[derive(Clone, Debug)]
pub struct Decay {
    /// The `N` of `decay N per D`, or nothing for `half_life D`.
    pub rate: Option<Rate>,
    /// `D`.
    pub period: Ratio,
    /// `V`, as a word of the value's type. Without it a row ends at zero.
    pub toward: Option<Word>,
}

/// The `N` of `decay N per D`, as a float.
#[derive(Clone, Debug)]
pub enum Rate {
    /// The same for every row, and not negative.
    Fixed(f64),
    /// Computed from a row's keys.
    Keyed {
        /// The variables that stand for the keys, which are bound before the body starts.
        keys: Vec<VarId>,
        /// It has exactly one solution, and one output, which it requires to be a [`Demand::Rate`](super::Demand).
        clause: Clause,
    },
}

impl Column {
    /// Whether the checker added it to a domain or a child.
    pub fn is_hidden(&self) -> bool {
        self.name.contains(['.', '['])
    }
}

impl TypeDef {
    /// How many leading columns a program sees. The others keep a summary, or track sleep.
    pub fn shown(&self) -> usize {
        let hidden = self.columns.iter().position(Column::is_hidden).filter(|_| matches!(self.kind, Kind::Existent));
        hidden.unwrap_or(self.columns.len())
    }

    /// Whether its rows occur and do not last.
    pub fn is_event(&self) -> bool {
        matches!(self.kind, Kind::Event | Kind::Pattern(_) | Kind::Clock(_))
    }

    /// Whether it is computed from other types, and is outside the digest.
    pub fn is_derived(&self) -> bool {
        matches!(self.kind, Kind::View(_) | Kind::Pattern(_) | Kind::Partial(_) | Kind::Faults | Kind::Clock(_))
    }

    /// How many leading columns tell one row from another. The rest are values that can change.
    pub fn identity(&self) -> usize {
        match self.kind {
            Kind::Existent => 1,
            Kind::Affinity(_) => self.columns.len() - 1,
            _ => self.columns.len(),
        }
    }

    /// The columns of `key(...)`.
    pub fn key(&self) -> Option<&[usize]> {
        match &self.kind {
            Kind::Relation(Constraint::Key(columns)) | Kind::Table(Constraint::Key(columns)) => Some(columns),
            _ => None,
        }
    }

    /// How its value decays, if it does.
    pub fn decay(&self) -> Option<&Decay> {
        match &self.kind {
            Kind::Affinity(decay) => decay.as_deref(),
            _ => None,
        }
    }

    /// The columns that name a participant, each with its existent. An affinity's value is not one.
    pub fn participants(&self) -> impl Iterator<Item = (usize, TypeId)> + '_ {
        let has_any = matches!(self.kind, Kind::Relation(_) | Kind::Affinity(_) | Kind::Follower { .. });
        let columns = &self.columns[..if has_any { self.identity() } else { 0 }];
        columns.iter().enumerate().filter_map(|(at, column)| match column.ty.base {
            Base::Ref { of, .. } => Some((at, of)),
            _ => None,
        })
    }
}
