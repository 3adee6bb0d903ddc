//! The steps of a plan. Each takes a batch of solutions and passes on its results in the order of the rows that they
//! came from.

use super::{Narrowing, Search};
use crate::program::{Change, Chooser, Expr, Fold, Var, VarId};
use crate::source::Span;
use crate::value::TypeId;

/// A planned body.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The statement's variables and the planner's own.
    pub vars: Vec<Var>,
    /// Bound at the start.
    pub inputs: Vec<VarId>,
    /// The pipeline.
    pub steps: Vec<Step>,
    /// The columns of the result.
    pub outputs: Vec<VarId>,
}

/// One stage of a pipeline.
#[derive(Clone, Debug)]
pub struct Step {
    /// What it does.
    pub operation: Operation,
    /// The variables that a batch holds when it arrives.
    pub live: Vec<VarId>,
    /// Those of them that it passes on.
    pub keep: Vec<VarId>,
    /// The condition that it comes from.
    pub span: Span,
}

/// What a step does.
#[derive(Clone, Debug)]
pub enum Operation {
    /// Looks each row up in a table.
    Scan(Scan),
    /// Computes a column.
    Bind(VarId, Expr),
    /// Keeps the rows for which a bool is true.
    Test(Expr),
    /// Computes a decaying value.
    Decay {
        /// The affinity.
        ty: TypeId,
        /// Takes the value.
        out: VarId,
        /// The value, tick and rate at the last update.
        anchor: [VarId; 3],
        /// The tick as of which it is read, if not that of the state.
        as_of: Option<VarId>,
    },
    /// Gives each int of a range.
    Range {
        /// Takes the int.
        var: VarId,
        /// The low end, the high end and the step.
        bounds: Box<[Expr; 3]>,
        /// Whether the high end is in it.
        inclusive: bool,
    },
    /// Gives each distinct value of a list.
    List(VarId, Vec<Expr>),
    /// Runs bodies of its own.
    Nested(Box<Nested>),
}

/// A join with a table.
#[derive(Clone, Debug)]
pub struct Scan {
    /// The table.
    pub source: Source,
    /// The columns that must equal a variable, in order.
    pub keys: Vec<(usize, VarId)>,
    /// The columns that bind one.
    pub binds: Vec<(usize, VarId)>,
    /// For lifetimes and versions, a tick that they must hold.
    pub as_of: Option<VarId>,
    /// What a row of the batch gives.
    pub gives: Gives,
    /// Whether a row can have several matches.
    pub expands: bool,
    /// Which of the matches can pass the tests that follow.
    pub narrowing: Option<Box<Narrowing>>,
}

/// A table that a plan can read. [`Layout`](super::Layout) has their columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// The rows that exist.
    State(TypeId),
    /// This tick's changes of one kind. The mask of an update is 0 here.
    Event(TypeId, Change),
    /// Those of them that are new in this round of a fixed point.
    Fresh(TypeId, Change),
    /// Past changes of one kind.
    Log(TypeId, Change),
    /// Each stretch of ticks in which a row existed.
    Lifetimes(TypeId),
    /// Each stretch in which a row had one set of values.
    Versions(TypeId),
    /// The children under domains of the second type, awake or not. The domain and a tick follow each row.
    Inside(TypeId, TypeId),
    /// The caller's table.
    Given,
}

/// What a scan gives for each row of the batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gives {
    /// A row for each match.
    Each,
    /// The row, if it has a match.
    Present,
    /// The row, if it has none.
    Absent,
    /// The row, with the number of matches.
    Count(VarId),
}

/// Bodies that run once for each distinct binding of what they share with the batch.
#[derive(Clone, Debug)]
pub struct Nested {
    /// What is made of their solutions.
    pub purpose: Purpose,
    /// One, or the branches of `or` and `else`.
    pub bodies: Vec<Vec<Step>>,
    /// The variables of the batch that they read.
    pub shared: Vec<VarId>,
    /// Numbers the distinct bindings of `shared`. It ascends in every batch inside.
    pub origin: VarId,
    /// Set if the first rows of a scan may settle it.
    pub search: Option<Search>,
    /// For `pick`, a variable of the batch that the first binding must differ from.
    pub exception: Option<VarId>,
}

/// What is made of a nested body's solutions.
#[derive(Clone, Debug)]
pub enum Purpose {
    /// Keeps the rows for which some body has a solution, or those for which none has.
    Exists(bool),
    /// The distinct bindings from all the bodies, or from the first that has any.
    Any {
        /// What is bound.
        binds: Vec<VarId>,
        /// Whether only the first counts.
        first: bool,
    },
    /// An aggregate.
    Aggregate {
        /// Takes the result.
        out: VarId,
        /// Which aggregate.
        fold: Fold,
        /// What is folded.
        value: Option<VarId>,
    },
    /// A choice.
    Choice {
        /// What is bound.
        binds: Vec<VarId>,
        /// How it chooses.
        rule: Chooser,
    },
}

impl Source {
    /// The type whose rows it holds.
    pub fn ty(self) -> Option<TypeId> {
        match self {
            Source::State(ty) | Source::Lifetimes(ty) | Source::Versions(ty) => Some(ty),
            Source::Event(ty, _) | Source::Fresh(ty, _) | Source::Log(ty, _) | Source::Inside(ty, _) => Some(ty),
            Source::Given => None,
        }
    }
}

impl Change {
    /// The same kind of change, without an update's mask.
    pub fn kind(self) -> Change {
        if let Change::Update(_) = self { Change::Update(0) } else { self }
    }
}

impl Step {
    pub(super) fn new(operation: Operation, span: Span) -> Step {
        Step { operation, live: vec![], keep: vec![], span }
    }
}

impl Operation {
    /// The variables that it binds.
    pub fn binds(&self) -> Vec<VarId> {
        match self {
            Operation::Scan(Scan { gives: Gives::Count(out), .. }) => vec![*out],
            Operation::Scan(scan) => scan.binds.iter().map(|&(_, var)| var).collect(),
            Operation::Bind(var, _) | Operation::Range { var, .. } | Operation::List(var, _) => vec![*var],
            Operation::Decay { out, .. } => vec![*out],
            Operation::Test(_) => vec![],
            Operation::Nested(nested) => match &nested.purpose {
                Purpose::Exists(_) => vec![],
                Purpose::Aggregate { out, .. } => vec![*out],
                Purpose::Any { binds, .. } | Purpose::Choice { binds, .. } => binds.clone(),
            },
        }
    }

    /// The variables of the batch that it reads.
    pub(super) fn reads(&self) -> Vec<VarId> {
        let mut vars = vec![];
        let mut read = |exprs: &[Expr]| exprs.iter().for_each(|expr| expr.each_var(&mut |var| vars.push(var)));
        match self {
            Operation::Bind(_, expr) | Operation::Test(expr) => read(std::slice::from_ref(expr)),
            Operation::Range { bounds, .. } => read(&bounds[..]),
            Operation::List(_, items) => read(items),
            Operation::Scan(scan) => {
                scan.narrowing.iter().flat_map(|it| it.of_batch()).for_each(|expr| read(std::slice::from_ref(expr)));
                vars.extend(scan.keys.iter().map(|&(_, var)| var).chain(scan.as_of));
            }
            Operation::Decay { anchor, as_of, .. } => vars.extend(anchor.iter().chain(as_of)),
            Operation::Nested(nested) => {
                vars.extend(nested.shared.iter().chain(&nested.exception));
                if let Purpose::Choice { rule, .. } = &nested.purpose {
                    vars.extend(rule.outside());
                }
            }
        }
        vars
    }

    /// Whether one row commonly becomes several.
    pub(super) fn expands(&self) -> bool {
        match self {
            Operation::Scan(scan) => scan.expands && scan.gives == Gives::Each,
            Operation::Range { .. } | Operation::List(..) => true,
            _ => false,
        }
    }
}
