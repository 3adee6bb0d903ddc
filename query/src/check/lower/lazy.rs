//! `if`, `&&`, `||` and `??`, whose branches are evaluated only when they are taken. What is lifted out of a branch
//! is guarded, so that it stays as lazy as the branch.

use super::convert::as_constant;
use super::expression::hint_from;
use super::{Checked, Lower, REPORTED, constant};
use crate::program::{Body, Cond, Expr, Node};
use crate::source::Span;
use crate::syntax::ast::{self, Infix};
use crate::value::scalar::Op;
use crate::value::{Base, NONE, Ty, Word};

impl Lower<'_> {
    pub(super) fn conditional(&mut self, parts: &[ast::Expr; 3], hint: Option<Base>, span: Span) -> Checked<Expr> {
        let test = self.attempt(|this| this.typed(&parts[0], Base::Bool, "`if`"));
        let ([yes, no], [for_yes, for_no]) = self.two_branches([&parts[1], &parts[2]], hint, "the branches of `if`")?;
        let mut test = test.ok_or(REPORTED)?;
        self.guard(&mut test, Op::Eq, 1, for_yes);
        self.guard(&mut test, Op::Ne, 1, for_no);
        let ty = Ty { optional: yes.ty.optional || no.ty.optional, ..yes.ty };
        Ok(match as_constant(&test) {
            Some(1) => yes,
            Some(_) => no,
            None => Expr { node: Node::If(Box::new([test, yes, no])), ty, span },
        })
    }

    pub(super) fn otherwise(&mut self, parts: &[ast::Expr; 2], hint: Option<Base>, span: Span) -> Checked<Expr> {
        let ([mut left, right], [for_left, for_right]) =
            self.two_branches(parts.each_ref(), hint, "the sides of `??`")?;
        self.out.extend(for_left);
        self.guard(&mut left, Op::Eq, NONE, for_right);
        let ty = Ty { optional: left.ty.optional && right.ty.optional, ..left.ty };
        Ok(match as_constant(&left) {
            Some(NONE) => right,
            Some(_) => left,
            None => Expr { node: Node::Otherwise(Box::new([left, right])), ty, span },
        })
    }

    pub(super) fn logical(&mut self, op: Infix, parts: &[ast::Expr; 2], span: Span) -> Checked<Expr> {
        let (place, undecided) = if op == Infix::And { ("`&&`", 1) } else { ("`||`", 0) };
        let left = self.attempt(|this| this.typed(&parts[0], Base::Bool, place));
        let (right, lifted) = self.capture(|this| this.typed(&parts[1], Base::Bool, place));
        let (right, mut left) = (right?, left.ok_or(REPORTED)?);
        self.guard(&mut left, Op::Eq, undecided, lifted);
        Ok(join(op, left, right, span))
    }

    /// Lowers two values of one type, each with what was lifted out of it.
    fn two_branches(
        &mut self,
        parts: [&ast::Expr; 2],
        hint: Option<Base>,
        what: &str,
    ) -> Checked<([Expr; 2], [Body; 2])> {
        let lead = usize::from(self.is_ambiguous(parts[0]));
        let (first, for_first) = self.capture(|this| this.attempt(|this| this.expr(parts[lead], hint)));
        let hint = first.as_ref().and_then(hint_from).or(hint);
        let (second, for_second) = self.capture(|this| this.expr(parts[1 - lead], hint));
        let (second, first) = (second?, first.ok_or(REPORTED)?);
        let (mut values, mut lifted) = ([first, second], [for_first, for_second]);
        values.rotate_left(lead);
        lifted.rotate_left(lead);
        let base = self.common_base(&values, what)?;
        Ok((values.map(|value| self.convert(value, base)), lifted))
    }

    /// Adds the conditions of a branch that is taken where `decider op word` holds.
    fn guard(&mut self, decider: &mut Expr, op: Op, word: Word, lifted: Body) {
        if lifted.is_empty() {
            return;
        }
        let span = decider.span;
        *decider = self.share(decider.clone());
        let taken = self.apply(op, vec![decider.clone(), constant(word, decider.ty.base, span)], Base::Bool, span);
        let taken = self.hold(taken);
        for cond in lifted {
            let guarded = match cond {
                Cond::Aggregate(mut aggregate) => {
                    // A guard that it has already is among these conditions, and becomes `none` with them.
                    aggregate.guard.get_or_insert(taken);
                    Cond::Aggregate(aggregate)
                }
                Cond::Bind(var, mut value) => {
                    guard_call(&mut value, self.read_var(taken, span));
                    let ty = value.ty.or_none();
                    self.vars[var.index()].ty = ty;
                    let parts = [self.read_var(taken, span), value, constant(NONE, ty.base, span)];
                    Cond::Bind(var, Expr { node: Node::If(Box::new(parts)), ty, span })
                }
                other => other,
            };
            self.emit(guarded);
        }
    }
}

/// Both sides of an `if` may be computed, and the host must not be asked for the side that is not taken.
fn guard_call(value: &mut Expr, taken: Expr) {
    if let Node::Extern(_, operands) = &mut value.node {
        operands.push(taken);
    }
}

/// `left && right` or `left || right`.
pub(super) fn join(op: Infix, left: Expr, right: Expr, span: Span) -> Expr {
    let ty = Ty { optional: left.ty.optional || right.ty.optional, ..Ty::BOOL };
    match (as_constant(&left), op) {
        (Some(1), Infix::And) | (Some(0), Infix::Or) => right,
        (Some(_), _) => left,
        (None, Infix::And) => Expr { node: Node::And(Box::new([left, right])), ty, span },
        (None, _) => Expr { node: Node::Or(Box::new([left, right])), ty, span },
    }
}
