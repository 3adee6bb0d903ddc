//! Effects that have been proposed and not yet settled.

use whilom_query::program::{Assignment, RuleId, TypeDef};
use whilom_query::value::{Ty, TypeId, Word};

use crate::table::Rows;

/// Who proposed an effect. In a conflict the greatest wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank(pub Word);

impl Rank {
    /// Facts and loads, which are one rule before all others.
    pub const DATA: Rank = Rank(-1);
    const FIRST_INPUT: Word = 1 << 32;

    pub fn of(rule: RuleId) -> Rank {
        Rank(rule.0.into())
    }

    /// An outside input, which stands after every rule and after the inputs before it.
    pub fn input(nth: usize) -> Rank {
        Rank(Rank::FIRST_INPUT + nth as Word)
    }

    pub fn rule(self) -> Option<RuleId> {
        u32::try_from(self.0).ok().map(RuleId)
    }
}

/// What a proposal does, and so what its rows hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    /// The declared columns.
    Occur,
    /// The declared columns, and the `for` or `eschaton`.
    Start,
    /// The columns in the mask `named`. Then, for each `start` in the same rule, whether it spares a row from this end
    /// and the identity of that row.
    End { named: u64, spares: usize },
    /// The identity and the value.
    Set { column: usize, how: Assignment },
}

const ASSIGNMENTS: [Assignment; 3] = [Assignment::Replace, Assignment::Add, Assignment::Subtract];

impl Effect {
    /// The end of whole rows.
    pub fn end_of(columns: usize) -> Effect {
        Effect::End { named: (1 << columns) - 1, spares: 0 }
    }

    /// The types of its columns.
    pub fn types(self, def: &TypeDef) -> Vec<Ty> {
        let declared: Vec<Ty> = def.columns.iter().map(|column| column.ty).collect();
        let identity = &declared[..def.identity()];
        match self {
            Effect::Occur => declared,
            Effect::Start => [&declared[..], &[Ty::INT]].concat(),
            Effect::End { named, spares } => named_columns(named)
                .map(|at| declared[at])
                .chain([&[Ty::BOOL], identity].concat().repeat(spares))
                .collect(),
            Effect::Set { column, .. } => [identity, &[declared[column]]].concat(),
        }
    }

    /// As it is stored.
    pub fn encode(self) -> [u64; 3] {
        match self {
            Effect::Occur => [0, 0, 0],
            Effect::Start => [1, 0, 0],
            Effect::End { named, spares } => [2, named, spares as u64],
            Effect::Set { column, how } => {
                [3, column as u64, ASSIGNMENTS.iter().take_while(|&&it| it != how).count() as u64]
            }
        }
    }

    pub fn decode([kind, a, b]: [u64; 3], def: &TypeDef) -> Option<Effect> {
        match kind {
            0 => Some(Effect::Occur),
            1 => Some(Effect::Start),
            2 if a >> def.columns.len() == 0 && b < 1 << 16 => Some(Effect::End { named: a, spares: b as usize }),
            3 if a < def.columns.len() as u64 => {
                Some(Effect::Set { column: a as usize, how: *ASSIGNMENTS.get(b as usize)? })
            }
            _ => None,
        }
    }
}

/// The columns in a mask, ascending.
pub(super) fn named_columns(mask: u64) -> impl Iterator<Item = usize> {
    (0..(64 - mask.leading_zeros()) as usize).filter(move |at| mask >> at & 1 == 1)
}

/// One effect on one type, for any number of rows.
#[derive(Clone, Debug)]
pub(crate) struct Proposal {
    pub ty: TypeId,
    pub effect: Effect,
    pub rank: Rank,
    pub rows: Rows,
}

impl Proposal {
    /// Whether their rows could be in one proposal.
    pub fn is_like(&self, other: &Proposal) -> bool {
        (self.ty, self.effect, self.rank) == (other.ty, other.effect, other.rank)
    }

    /// The same effect for other rows.
    pub fn with_rows(&self, rows: Rows) -> Proposal {
        Proposal { ty: self.ty, effect: self.effect, rank: self.rank, rows }
    }
}
