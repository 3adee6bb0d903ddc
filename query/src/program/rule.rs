//! Rules, and the order of work in a tick.

use super::{Body, Var, VarId};
use crate::source::Span;
use crate::value::TypeId;

/// A rule's index in its program. Of two rules in conflict, the later wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RuleId(pub u32);

impl RuleId {
    /// For indexing tables that have an entry for each rule.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// When a rule runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// A fact: a `start` in tick 0's first transaction.
    Fact,
    /// `initially`.
    Initially,
    /// In every tick from 1.
    Always,
    /// In every tick from 0, but it has no solution without an event.
    OnEvent,
    /// An outside `do`: once, before the other rules. It reads no event of its own tick.
    Input,
}

/// A rule.
#[derive(Clone, Debug)]
pub struct Rule {
    /// When it runs.
    pub phase: Phase,
    /// By [`VarId`].
    pub vars: Vec<Var>,
    /// The conditions.
    pub body: Body,
    /// The body's named variables, in the order bound.
    pub named: Vec<VarId>,
    /// The variables that `new` binds, in the order of their heads, each with its existent.
    pub fresh: Vec<(VarId, TypeId)>,
    /// Binds every variable that the heads use and that is not in `named` or `fresh`. It has exactly one solution,
    /// raises the heads' errors, and reads only those variables and `carried`.
    pub tail: Body,
    /// Unnamed variables of the body that `tail` reads.
    pub carried: Vec<VarId>,
    /// The effects.
    pub heads: Vec<Head>,
    /// The rules that it depends on, directly or not, outside its own cycle, in order.
    pub depends_on: Vec<RuleId>,
    /// The statement.
    pub span: Span,
}

/// One effect. Each variable has its column's base type, and is `none` only where the column allows it or it only
/// selects rows.
#[derive(Clone, Debug)]
pub struct Head {
    /// The type that it changes.
    pub ty: TypeId,
    /// What it does.
    pub action: Action,
    /// The delay, which is at least 1: its own, or that of a `new` id that it uses, whichever is longer.
    pub after: Option<VarId>,
    /// Where it was written.
    pub span: Span,
}

/// The kinds of effect.
#[derive(Clone, Debug)]
pub enum Action {
    /// An event, with every column.
    Occur(Vec<VarId>),
    /// `start`.
    Start {
        /// Every column.
        row: Vec<VarId>,
        /// Its `for`, which is at least 1.
        lasts: Option<VarId>,
    },
    /// `end`, with an entry for every column.
    End(Vec<Option<VarId>>),
    /// `set`.
    Set {
        /// An existent's id, or an affinity's keys.
        identity: Vec<VarId>,
        /// The column that is set.
        column: usize,
        /// `=`, `+=` or `-=`.
        how: Assignment,
        /// The right side. For `+=` and `-=` it is never `none`.
        value: VarId,
    },
}

/// The operators of `set`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assignment {
    /// `=`.
    Replace,
    /// `+=`.
    Add,
    /// `-=`.
    Subtract,
}

/// One piece of a tick's work. Each comes after all that it depends on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Task {
    /// Runs a rule. Those with `new` stand in the order in which they take ids.
    Rule(RuleId),
    /// Settles `.start` of an existent, relation or table.
    Starts(TypeId),
    /// Settles `.end` of an existent, relation or table.
    Ends(TypeId),
    /// Settles `.change` of an existent, after its `Starts` and `Ends`; or all the changes of an affinity and of the
    /// relations that follow it.
    Values(TypeId),
    /// Passes changes down and up the tree of domains that has this root, after the `Values` of all its types.
    Summaries(TypeId),
    /// Runs to a fixed point, and then applies the rules' other heads.
    Cycle {
        /// The rules, each with the indexes of its heads that feed the cycle: events and `end`s, never with `after`.
        rules: Vec<(RuleId, Vec<usize>)>,
        /// The events that are in the cycle.
        events: Vec<TypeId>,
        /// The types whose `.end` is in the cycle, existents first.
        ends: Vec<TypeId>,
    },
}

impl Action {
    /// Every variable that it reads.
    pub fn vars(&self) -> Vec<VarId> {
        match self {
            Action::Occur(row) => row.clone(),
            Action::Start { row, lasts } => row.iter().chain(lasts).copied().collect(),
            Action::End(row) => row.iter().flatten().copied().collect(),
            Action::Set { identity, value, .. } => identity.iter().chain([value]).copied().collect(),
        }
    }
}
