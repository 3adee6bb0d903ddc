//! Moves the parts of an expression that a join does not change to before that join.

use super::{Operation, Planner, Step};
use crate::program::{Expr, Node, VarId};

/// The joins so far, each with the position of its step and the variables bound before it.
type Joins = [(usize, Vec<VarId>)];

impl Planner<'_> {
    pub(super) fn hoist(&mut self, steps: &mut Vec<Step>, inputs: &[VarId]) {
        let (mut bound, mut joins, mut lifted) = (inputs.to_vec(), vec![], vec![]);
        for (at, step) in steps.iter_mut().enumerate() {
            if let Operation::Bind(_, expr) | Operation::Test(expr) = &mut step.operation {
                self.lift(expr, &joins, &mut lifted);
            }
            if step.operation.expands() {
                joins.push((at, bound.clone()));
            }
            bound.extend(step.operation.binds());
        }
        lifted.sort_by_key(|&(at, _)| at);
        for (at, step) in lifted.into_iter().rev() {
            steps.insert(at, step);
        }
    }

    fn lift(&mut self, expr: &mut Expr, joins: &Joins, lifted: &mut Vec<(usize, Step)>) {
        let mut vars = vec![];
        expr.each_var(&mut |var| vars.push(var));
        // One without variables is computed once for a batch wherever it stands.
        if vars.is_empty() || expr.as_var().is_some() {
            return;
        }
        let before = joins.iter().find(|(_, bound)| vars.iter().all(|var| bound.contains(var)));
        if let Some(&(at, _)) = before.filter(|_| !self.is_risky(expr)) {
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
