//! Moves the parts of an expression that a join does not change to before that join, and a test into a score.

use super::{Operation, Planner, Step};
use crate::program::{Expr, Node, VarId};
use crate::value::scalar::Op;
use crate::value::{Base, NONE};

/// The joins so far, each with the position of its step and the variables bound before it.
type Joins = [(usize, Vec<VarId>)];

impl Planner<'_> {
    pub(super) fn hoist(&mut self, steps: &mut Vec<Step>, inputs: &[VarId]) {
        let (mut bound, mut joins, mut placed) = (inputs.to_vec(), Vec::<(usize, Vec<VarId>)>::new(), vec![]);
        // Each step goes with the position that it is to stand before or at.
        let mut in_place = vec![];
        for (at, mut step) in std::mem::take(steps).into_iter().enumerate() {
            if step.operation.expands() {
                joins.push((at, bound.clone()));
            }
            bound.extend(step.operation.binds());
            match &mut step.operation {
                Operation::Bind(var, expr) if let Some(join) = self.first_unneeded(expr, &joins) => {
                    // What is computed from this variable can then move up too.
                    joins[join..].iter_mut().for_each(|(_, bound)| bound.push(*var));
                    self.lift(expr, &joins[..join], &mut placed);
                    placed.push((joins[join].0, step));
                    continue;
                }
                Operation::Bind(_, expr) | Operation::Test(expr) => self.lift(expr, &joins, &mut placed),
                _ => {}
            }
            in_place.push((at, step));
        }
        placed.append(&mut in_place);
        placed.sort_by_key(|&(at, _)| at);
        steps.extend(placed.into_iter().map(|(_, step)| step));
    }

    /// `b != a` turns away about one row in a crowd. Giving that row no score is cheaper than copying all the others.
    pub(super) fn fold_exclusion(&self, steps: &mut Vec<Step>, score: VarId) {
        let [.., Step { operation: Operation::Test(test), .. }, Step { operation: Operation::Bind(var, value), .. }] =
            &mut steps[..]
        else {
            return;
        };
        let is_reference = |side: &Expr| side.as_var().is_some() && matches!(side.ty.base, Base::Ref { .. });
        let excludes_one = matches!(&test.node, Node::Apply(Op::Ne, sides) if sides.iter().all(is_reference));
        if excludes_one && *var == score && !self.is_risky(value) {
            let none = Expr { node: Node::Const(NONE), ty: value.ty.or_none(), span: value.span };
            *value = Expr { node: Node::If(Box::new([test.clone(), value.clone(), none.clone()])), ..none };
            steps.remove(steps.len() - 2);
        }
    }

    /// The first join before which an expression can be computed, if it is worth moving and safe to.
    fn first_unneeded(&self, expr: &Expr, joins: &Joins) -> Option<usize> {
        let mut vars = vec![];
        expr.each_var(&mut |var| vars.push(var));
        // One without variables is computed once for a batch wherever it stands.
        if vars.is_empty() || expr.as_var().is_some() || self.is_risky(expr) {
            return None;
        }
        joins.iter().position(|(_, bound)| vars.iter().all(|var| bound.contains(var)))
    }

    fn lift(&mut self, expr: &mut Expr, joins: &Joins, lifted: &mut Vec<(usize, Step)>) {
        if let Some(at) = self.first_unneeded(expr, joins).map(|join| joins[join].0) {
            let (var, span) = (self.temporary(expr.ty), expr.span);
            let value = std::mem::replace(expr, self.read(var, span));
            return lifted.push((at, Step::new(Operation::Bind(var, value), span)));
        }
        // A branch that is not taken must not fail, so it stays under its condition.
        let is_lazy = matches!(expr.node, Node::If(_) | Node::And(_) | Node::Or(_) | Node::Otherwise(_));
        for child in expr.children_mut().iter_mut().take(if is_lazy { 1 } else { usize::MAX }) {
            self.lift(child, joins, lifted);
        }
    }
}
