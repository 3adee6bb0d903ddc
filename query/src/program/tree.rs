//! Domains and their children: who owns whom, what is summarised, and the types that the checker adds to keep track.

use super::{Clause, Program, VarId};
use crate::source::Span;
use crate::value::{Tick, TypeId, Word};

/// Every type that is a domain or belongs to one.
#[derive(Debug, Default)]
pub struct Tree {
    /// Each comes after its owner, unless it owns itself.
    pub kin: Vec<Kin>,
    /// By type, its position in `kin`.
    pub(crate) places: Vec<Option<usize>>,
    /// The `budget` statement.
    pub budget: Option<Word>,
    /// The affinity without keys that a `budget` head sets.
    pub budget_type: Option<TypeId>,
    /// The `refine` statements, in the program's order.
    pub refinements: Vec<Refinement>,
    /// The `keep` rules that need no event. Each one's only output is the member.
    pub keeps: Vec<(TypeId, Clause)>,
}

/// A domain, a member, or a domain that is a child of another.
#[derive(Clone, Debug)]
pub struct Kin {
    /// The declared existent.
    pub ty: TypeId,
    /// The type at the top of its tree.
    pub root: TypeId,
    /// What it has as a child.
    pub child: Option<Child>,
    /// What it has as a domain.
    pub domain: Option<Domain>,
    /// A row for each `attend` in force: the target, the four terms, the tick of its `for` or 0, and the rule.
    pub attended: TypeId,
    /// A row for each `wake` in force: the target, the count, the tick of its `for` or 0, and the rule.
    pub wanted: TypeId,
    /// Those that a `keep` on an event has kept for good.
    pub kept: TypeId,
    /// `.wake`.
    pub wake: TypeId,
    /// `.sleep`.
    pub sleep: TypeId,
}

/// A type that is declared with `in`. Its table has the children that are awake or kept.
#[derive(Clone, Debug)]
pub struct Child {
    /// The domain that owns it.
    pub owner: TypeId,
    /// The column that names the owner. Where that is `none` the row is a root.
    pub column: usize,
    /// The column that says whether the row is awake.
    pub awake: usize,
    /// The column of the row's [`Mark`].
    pub mark: usize,
    /// For a member, the column of each of its owner's fields that it has.
    pub seats: Vec<Option<usize>>,
    /// The features that are made anew when it wakes.
    pub forgotten: Vec<usize>,
    /// The event that stores a sleeper: its page, its place there, its row, and for a domain its rest.
    pub stored: TypeId,
}

/// Why a child's row came into its table or left it. It shares a word with the tick of the child's start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// It really started.
    Born,
    /// It was asleep until then.
    Recalled,
    /// Only among ends: it went to sleep.
    Stored,
}

impl Mark {
    /// The low bits of the word that the mark takes.
    pub const BITS: Word = 2;
    /// Those bits.
    pub const MASK: Word = (1 << Mark::BITS) - 1;

    /// With the tick at which the child started.
    pub fn word(self, start: Tick) -> Word {
        start << Mark::BITS | self as Word
    }

    /// The tick in a word.
    pub fn start(word: Word) -> Tick {
        word >> Mark::BITS
    }

    /// Whether a word has this mark.
    pub fn is_in(self, word: Word) -> bool {
        word & Mark::MASK == self as Word
    }
}

/// A type that is declared with `domain`.
#[derive(Clone, Debug)]
pub struct Domain {
    /// The column of its population.
    pub population: usize,
    /// Its owner's, and then its own.
    pub fields: Vec<Field>,
    /// The ticks from one `.update` to the next, if they come by themselves.
    pub cadence: Option<Tick>,
    /// Whether any rule reads its `.update`.
    pub has_coarse_rule: bool,
    /// The attention above which it wakes, and that below which it sleeps.
    pub thresholds: [f64; 2],
    /// The types of its children.
    pub kinds: Vec<TypeId>,
    /// `.status`.
    pub status: TypeId,
    /// `.update`.
    pub update: TypeId,
    /// For each domain in the table: its id, [`Domain::BOOKS`] words for the scheduler, and its rest.
    pub rest: TypeId,
    /// Takes each `set` of a summary field as an addition. Its keys are the id, an [`Order`] and an argument.
    pub orders: TypeId,
    /// The event that stores a page of memory: the owner, the page, and the rest that lies under it.
    pub memory: TypeId,
}

impl Domain {
    /// The words that the scheduler keeps for each domain.
    pub const BOOKS: usize = 8;
    /// The words of a rest before those of its fields.
    const TALLY: usize = 9;

    /// The words that hold a rest.
    pub fn rest_width(&self) -> usize {
        let words = |field: &Field| match field.shape {
            Shape::Total => 1,
            Shape::Bounds { .. } => 5,
            Shape::Shares { variants, .. } => variants,
        };
        Domain::TALLY + self.fields.iter().map(words).sum::<usize>()
    }

    /// The field that a column shows.
    pub fn field_at(&self, column: usize) -> Option<usize> {
        self.fields.iter().position(|field| field.column == column)
    }
}

/// A summary field other than the population.
#[derive(Clone, Debug)]
pub struct Field {
    /// Its name.
    pub name: String,
    /// The column of the total, the mean or the commonest variant.
    pub column: usize,
    /// Whether the members' values are floats.
    pub is_float: bool,
    /// What each member's value is clamped to.
    pub range: Option<(f64, f64)>,
    /// What it says of the members.
    pub shape: Shape,
}

/// The kinds of summary field.
#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// `total`.
    Total,
    /// `bounds`.
    Bounds {
        /// The first of four columns: the low and high ends, the tick from which they widen or `none`, and how many
        /// members have a value.
        first: usize,
        /// How far each end moves in a tick.
        drift: f64,
        /// The width at which an `.update` is due.
        tolerance: Option<f64>,
    },
    /// `shares`.
    Shares {
        /// The column of the first variant's count.
        first: usize,
        /// How many there are.
        variants: usize,
    },
}

/// What a `set` does to a summary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Order {
    /// Nothing for the population.
    pub field: Option<usize>,
    /// What is done.
    pub verb: Verb,
    /// Whether it comes from the domain's own `.update`, and so is meant for the sleepers.
    pub is_coarse: bool,
}

/// The kinds of [`Order`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    /// Adds the value. For shares the argument is the variant.
    Add,
    /// Makes the value the population, total or mean, or every member's variant.
    Replace,
    /// Makes the argument and the value the ends of a bound. One that is `none` stays.
    Restate,
}

impl Order {
    /// As it stands in a row.
    pub fn word(self) -> Word {
        self.field.map_or(0, |at| at as Word + 1) << 3 | (self.verb as Word) << 1 | Word::from(self.is_coarse)
    }

    /// The order in a row.
    pub fn of(word: Word) -> Order {
        let verb = [Verb::Add, Verb::Replace, Verb::Restate][(word >> 1 & 3).min(2) as usize];
        Order { field: ((word >> 3) as usize).checked_sub(1), verb, is_coarse: word & 1 == 1 }
    }
}

/// A `refine` statement.
#[derive(Clone, Debug)]
pub struct Refinement {
    /// The domain.
    pub owner: TypeId,
    /// What it makes.
    pub kind: TypeId,
    /// How many members each child takes.
    pub size: Size,
    /// Whether its body has a test, which gives it the first claim on a slot.
    pub is_choosy: bool,
    /// The owner's columns, the slot and the child's id.
    pub inputs: Vec<VarId>,
    /// Its outputs are the child's columns, with `none` for a summary field that it leaves to the fit, and then `of`.
    pub clause: Clause,
    /// The types that it reads.
    pub reads: Vec<TypeId>,
    /// The statement.
    pub span: Span,
}

/// How a domain's members are divided among its children.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// The child is a member.
    One,
    /// `of`, with its value if that is constant.
    Of(Option<i64>),
    /// `into N`: evenly among this many.
    Split(i64),
}

impl Tree {
    /// A type's place in the tree, if it has one.
    #[inline]
    pub fn get(&self, ty: TypeId) -> Option<&Kin> {
        Some(&self.kin[(*self.places.get(ty.index())?)?])
    }

    /// What a type has as a child, if it is one.
    #[inline]
    pub fn child(&self, ty: TypeId) -> Option<&Child> {
        self.get(ty)?.child.as_ref()
    }

    /// What a type has as a domain, if it is one.
    #[inline]
    pub fn domain(&self, ty: TypeId) -> Option<&Domain> {
        self.get(ty)?.domain.as_ref()
    }

    /// A type's owner, that one's owner, and so on, each once. One that owns itself is among its own.
    pub fn above(&self, ty: TypeId) -> Vec<TypeId> {
        let mut above = vec![];
        while let Some(child) = self.child(*above.last().unwrap_or(&ty)).filter(|it| !above.contains(&it.owner)) {
            above.push(child.owner);
        }
        above
    }

    /// The statements that make a domain's children.
    pub fn refining(&self, owner: TypeId) -> impl Iterator<Item = (usize, &Refinement)> {
        self.refinements.iter().enumerate().filter(move |(_, it)| it.owner == owner)
    }

    /// The types whose rows are needed to reconstruct a sleeping child.
    pub fn needed_for(&self, ty: TypeId) -> Vec<TypeId> {
        let mut needed = vec![ty];
        needed.extend(self.domain(ty).map(|it| it.rest));
        for owner in self.above(ty) {
            needed.extend([owner].into_iter().chain(self.domain(owner).map(|it| it.rest)));
            needed.extend(self.refining(owner).flat_map(|(_, it)| &it.reads));
        }
        needed
    }

    /// Whether an id can leave a type's table and come back.
    pub fn comes_back(&self, ty: TypeId) -> bool {
        let is_of = |kin: &Kin| kin.ty == ty || kin.domain.as_ref().is_some_and(|it| it.status == ty || it.rest == ty);
        self.kin.iter().any(|kin| kin.child.is_some() && is_of(kin))
    }

    /// Whether a type's rows say where in the program something was decided, which a digest must not depend on.
    pub fn cites_source(&self, ty: TypeId) -> bool {
        let is_of = |kin: &Kin| kin.attended == ty || kin.wanted == ty;
        self.kin.iter().any(|kin| is_of(kin) || kin.domain.as_ref().is_some_and(|it| it.status == ty))
    }

    /// Whether a program can read a type that the checker has added for a domain or child.
    pub fn is_readable(&self, ty: TypeId) -> bool {
        let of_domain = |kin: &Kin| kin.domain.as_ref().is_some_and(|it| it.status == ty || it.update == ty);
        self.kin.iter().any(|kin| kin.wake == ty || kin.sleep == ty || of_domain(kin))
    }

    /// The events that hold memory, which a world needs to go on.
    pub fn memories(&self) -> impl Iterator<Item = TypeId> + '_ {
        let of = |kin: &Kin| [kin.child.as_ref().map(|it| it.stored), kin.domain.as_ref().map(|it| it.memory)];
        self.kin.iter().flat_map(of).flatten()
    }
}

impl Program {
    /// Whether it is an existent whose ids each have one stretch of ticks in its table.
    pub fn starts_once(&self, ty: TypeId) -> bool {
        matches!(self.ty(ty).kind, super::Kind::Existent) && !self.tree.comes_back(ty)
    }

    /// The mask of a type's columns that are summary fields, or that add to one.
    pub fn summarised(&self, ty: TypeId) -> u64 {
        let mask = |columns: &mut dyn Iterator<Item = usize>| columns.fold(0, |mask, at| mask | 1 << at);
        match (self.tree.domain(ty), self.tree.child(ty)) {
            (Some(domain), _) => mask(&mut domain.fields.iter().map(|it| it.column).chain([domain.population])),
            (_, Some(child)) => mask(&mut child.seats.iter().flatten().copied()),
            _ => 0,
        }
    }
}
