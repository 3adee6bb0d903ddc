//! A view's clauses, and what keeps them incremental: how they may use `now`, and how they may recurse.

use super::lower::{Checked, Lower, count_now, refusal, refuse};
use crate::program::{Body, Clause, Cond, Expr, Fold, Node, Read, VarId};
use crate::source::Span;
use crate::syntax::ast::{self, Definition, Name};
use crate::value::TypeId;
use crate::value::scalar::Op;

impl Lower<'_> {
    /// A clause whose outputs have the types that its body gives them.
    pub(super) fn view_draft(&mut self, clause: &Definition<ast::Body>, span: Span) -> Checked<Clause> {
        self.view_body(clause);
        let outputs = self.head_variables(&clause.parameters)?;
        Ok(self.clause(outputs, span))
    }

    /// `group` holds the views that are computed together with this one, in order.
    pub(super) fn view_clause(
        &mut self,
        view: TypeId,
        clause: &Definition<ast::Body>,
        group: &[TypeId],
        span: Span,
    ) -> Checked<Clause> {
        self.view_body(clause);
        let ty = self.program.ty(view);
        let outputs = self.each(clause.parameters.iter().zip(&ty.columns), |this, (name, column)| {
            let value = this.variable(&name.text, None, name.span)?;
            let place = || {
                format!("the column `{}` of `{}`, which takes its type from the first clause,", column.name, ty.name)
            };
            Ok(this.hold(this.coerce(value, column.ty.base, place)?))
        })?;
        let mut clause = self.clause(outputs, span);
        clause.body = open_timed_defs(clause.body);
        self.attempt(|this| this.at_most(clause.body.len(), "conditions and computed values in one body"));
        for cond in &clause.body {
            self.attempt(|_| check_now(cond, &ty.name));
        }
        self.check_recursion(&clause.body, &ty.name, group, None);
        Ok(clause)
    }

    /// The columns' types, as far as they are known, tell a clause's shared variants apart.
    fn view_body(&mut self, clause: &Definition<ast::Body>) {
        let columns = self.program.names.type_id(&clause.name).map_or(&[][..], |view| &self.program.ty(view).columns);
        for (name, column) in clause.parameters.iter().zip(columns) {
            self.scope.note_clue(&name.text, column.ty.base);
        }
        self.conditions(&clause.body);
    }

    pub(super) fn head_variables(&mut self, names: &[Name]) -> Checked<Vec<VarId>> {
        self.each(names, |this, name| this.variable(&name.text, None, name.span).map(|value| this.hold(value)))
    }

    /// Takes all that has been built.
    pub(super) fn clause(&mut self, outputs: Vec<VarId>, span: Span) -> Clause {
        Clause { body: self.take_body(), vars: std::mem::take(&mut self.vars), outputs, span }
    }

    /// `barrier` names what stands between the view and this body, if a cycle may not pass through it.
    fn check_recursion(&mut self, body: &Body, view: &str, group: &[TypeId], barrier: Option<&'static str>) {
        for cond in body {
            let through = match cond {
                Cond::Atom(atom) if !matches!(atom.read, Read::State) => Some("history (`at` or `during`)"),
                Cond::Not(_) => Some("`not`"),
                Cond::Any { first: true, .. } => Some("`else`"),
                Cond::Choice(_) => Some("a choice"),
                Cond::Aggregate(aggregate) if !matches!(aggregate.fold, Fold::Min | Fold::Max) => {
                    Some("this aggregate")
                }
                _ => None,
            };
            let barrier = barrier.or(through);
            if let (Cond::Atom(atom), Some(barrier)) = (cond, barrier)
                && group.binary_search(&atom.ty).is_ok()
            {
                let message = format!(
                    "the view `{view}` depends on itself, by reading `{}` through {barrier}",
                    self.program.ty(atom.ty).name
                );
                let help = "a view may recurse through plain atoms, `or`, `min` and `max`; otherwise use a rule";
                self.fail(refusal(atom.span, message, help));
            }
            cond.bodies().iter().for_each(|inner| self.check_recursion(inner, view, group, barrier));
        }
    }
}

/// The first expression in a condition, or in the bodies inside it, that reads `now`.
fn first_now(cond: &Cond) -> Option<&Expr> {
    let mut found = None;
    cond.walk(&mut |part| found = found.or_else(|| part.exprs().into_iter().find(|expr| count_now(expr) > 0)));
    found
}

/// Brings tests of `now` to the top level out of `def`s with one clause and out of `&&`. A view's rows are a set, so
/// it does not matter that a solution may then come more than once.
fn open_timed_defs(body: Body) -> Body {
    let open = |cond: Cond| match cond {
        _ if first_now(&cond).is_none() => vec![cond],
        Cond::Any { mut branches, .. } if branches.len() == 1 => open_timed_defs(branches.remove(0)),
        Cond::Test(Expr { node: Node::And(sides), .. }) => open_timed_defs(sides.map(Cond::Test).into()),
        other => vec![other],
    };
    body.into_iter().flat_map(open).collect()
}

fn check_now(cond: &Cond, view: &str) -> Checked<()> {
    let Some(expr) = first_now(cond) else { return Ok(()) };
    if let Cond::Test(Expr { node: Node::Apply(Op::Lt | Op::Le | Op::Gt | Op::Ge, sides), .. }) = cond
        && count_now(expr) == 1
        && sides.iter().any(has_now_as_term)
    {
        return Ok(());
    }
    let help = "a view may compare `now`, once in a condition of its own outside any braces, with `<`, `<=`, `>` or \
                `>=`, and only add and subtract: `now - p.born >= 18 years`. A `def` or a rule may use it freely";
    refuse(expr.span, format!("the view `{view}` cannot use `now` in this way"), help)
}

fn has_now_as_term(expr: &Expr) -> bool {
    match &expr.node {
        Node::Now => true,
        Node::Apply(Op::Add | Op::Sub | Op::Neg | Op::Float, terms) => terms.iter().any(has_now_as_term),
        _ => false,
    }
}
