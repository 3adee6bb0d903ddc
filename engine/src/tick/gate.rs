//! Tells from a body's first condition that it has no solution in the ticks to come, so that they can be skipped.

use whilom_query::program::{Arg, Cond, Expr, Node, Read};
use whilom_query::value::scalar::Op;
use whilom_query::value::{Tick, TypeId};

use crate::state::Moment;

/// A first condition that needs rows of one type, and cannot fail.
#[derive(Debug)]
pub(super) enum Gate {
    /// It matches the rows that exist.
    State(TypeId),
    /// It matches events `at now - delay`.
    Echo {
        ty: TypeId,
        delay: Tick,
        /// The last tick in which the type may have changed, once a tick has been seen.
        heard: Option<Tick>,
    },
}

impl Gate {
    pub fn of(body: &[Cond]) -> Option<Gate> {
        let Cond::Atom(atom) = body.first()? else { return None };
        if atom.args.iter().any(|arg| matches!(arg, Arg::Is(expr) if !expr.children().is_empty())) {
            return None;
        }
        match &atom.read {
            Read::State => Some(Gate::State(atom.ty)),
            Read::Past(_, Arg::Is(tick)) => Some(Gate::Echo { ty: atom.ty, delay: before_now(tick)?, heard: None }),
            _ => None,
        }
    }

    /// Takes note of a tick that has finished. Each one must be heard.
    pub fn listen(&mut self, moment: &Moment) {
        if let Gate::Echo { ty, heard, .. } = self
            && (heard.is_none() || moment.changes.touched().contains(ty))
        {
            *heard = Some(moment.now);
        }
    }

    /// Whether it matches nothing until its type next changes.
    pub fn is_shut(&self, moment: &Moment) -> bool {
        let (ty, is_shut) = match *self {
            Gate::State(ty) => (ty, moment.state.table(ty).is_empty()),
            Gate::Echo { ty, delay, heard } => (ty, heard.is_some_and(|tick| moment.now - tick >= delay)),
        };
        is_shut && is_readable(ty, moment)
    }
}

/// Reading a view or pattern that has an error is an error, which must not be skipped.
fn is_readable(ty: TypeId, moment: &Moment) -> bool {
    moment.program.ty(ty).faults.is_none_or(|faults| moment.state.table(faults).is_empty())
}

/// The `n` of `now - n`.
fn before_now(tick: &Expr) -> Option<Tick> {
    let Node::Apply(Op::Sub, sides) = &tick.node else { return None };
    match (&sides[0].node, &sides[1].node) {
        (Node::Now, &Node::Const(delay @ 0..)) => Some(delay),
        _ => None,
    }
}
