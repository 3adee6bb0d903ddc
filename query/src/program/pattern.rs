//! Story patterns.

use super::{Body, Change, Clause, Var, VarId, Witness};
use crate::source::Span;
use crate::value::TypeId;

/// A pattern.
#[derive(Clone, Debug)]
pub struct Pattern {
    /// Its event.
    pub ty: TypeId,
    /// Its `.partial`.
    pub partial: TypeId,
    /// Its `.witness`: an event that occurs with each match, and has the match's columns and then its witness.
    pub record: TypeId,
    /// The columns of a witness.
    pub witness: Witness,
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
    /// The variables of `once per`, which are in its head. With none, it matches any number of times.
    pub once: Vec<VarId>,
    /// Whether it is `while alive`: a partial match ends with an existent that a later stage needs.
    pub while_alive: bool,
    /// Its `score` line.
    pub score: Option<Score>,
    /// Its own `tell` line, which is given the head's columns and gives the pieces of a sentence.
    pub headline: Option<Formula>,
    /// The statement.
    pub span: Span,
}

impl Pattern {
    /// One that has been declared and not yet checked. Its other two types are declared right after `ty`.
    pub(crate) fn empty(ty: TypeId, span: Span) -> Pattern {
        let (vars, outputs, stages, guards, within, once, while_alive, score, headline, witness) = Default::default();
        let (partial, record) = (TypeId(ty.0 + 1), TypeId(ty.0 + 2));
        Pattern {
            ty,
            partial,
            record,
            witness,
            vars,
            outputs,
            stages,
            guards,
            within,
            once,
            while_alive,
            score,
            headline,
            span,
        }
    }
}

/// One stage of a pattern.
#[derive(Clone, Debug)]
pub struct Stage {
    /// One body, or several that may hold in any order. Each may read what earlier stages bind. A variable that
    /// several of them bind is the same in all.
    ///
    /// A body's first atom is a [`Read::Event`](super::Read::Event), or it begins with an `or` of such bodies. `at t`
    /// is a condition that binds or tests `now`.
    pub parts: Vec<Body>,
    /// In how many ticks it must hold. This is 1 if it has several parts.
    pub times: usize,
    /// Whether it is `then first`.
    pub first: bool,
    /// The least gap from the stage before: 1 unless it is written.
    pub after: i64,
    /// The greatest gap from the stage before.
    pub within: Option<i64>,
    /// If it has a `tell`, one for each alternative of each part. They are also given the head's columns.
    pub tellings: Vec<Telling>,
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

/// Values that are computed from a row, as a query would compute them.
#[derive(Clone, Debug)]
pub struct Formula {
    /// The variables that are given the row's columns.
    pub inputs: Vec<VarId>,
    /// Its outputs are the values.
    pub clause: Clause,
}

/// How good a match is.
#[derive(Clone, Debug)]
pub struct Score {
    /// It is given the head's columns, and gives a float for each term.
    pub formula: Formula,
    /// Where each term was written, and whether it is subtracted.
    pub terms: Vec<(Span, bool)>,
}

/// How to put an event into words.
#[derive(Clone, Debug)]
pub struct Telling {
    /// The event's type.
    pub ty: TypeId,
    /// Which of the type's events, without an update's mask.
    pub change: Change,
    /// It is given the type's columns, and gives the pieces of a sentence. With no solution, it does not apply.
    pub sentence: Formula,
}
