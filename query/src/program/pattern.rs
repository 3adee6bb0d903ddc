//! Story patterns.

use super::{Body, Var, VarId};
use crate::source::Span;
use crate::value::TypeId;

/// A pattern.
#[derive(Clone, Debug)]
pub struct Pattern {
    /// Its event.
    pub ty: TypeId,
    /// Its `.partial`.
    pub partial: TypeId,
    /// By [`VarId`], for all of its stages and guards.
    pub vars: Vec<Var>,
    /// The variables of its head.
    pub outputs: Vec<VarId>,
    /// At least one.
    pub stages: Vec<Stage>,
    /// Its `unless` clauses.
    pub guards: Vec<Guard>,
    /// The most ticks from the first stage to the last.
    pub within: Option<i64>,
    /// The statement.
    pub span: Span,
}

/// One stage of a pattern.
#[derive(Clone, Debug)]
pub struct Stage {
    /// Its first atom is a [`Read::Event`](super::Read::Event), and `at t` is a condition that binds or tests `now`.
    /// It may read what earlier stages bind.
    pub body: Body,
    /// Whether it is `then first`.
    pub first: bool,
    /// The least gap from the stage before: 1 unless it is written.
    pub after: i64,
    /// The greatest gap from the stage before.
    pub within: Option<i64>,
    /// Where it was written.
    pub span: Span,
}

/// An `unless`.
#[derive(Clone, Debug)]
pub struct Guard {
    /// It may read what the stages through `from` bind.
    pub body: Body,
    /// The index of the stage above it.
    pub from: usize,
    /// The index of the stage at which it stops. For a closing `unless` it is the number of stages.
    pub until: usize,
    /// Where it was written.
    pub span: Span,
}
