//! The order of a body's goals.
//!
//! It is the order written, with two exceptions: a step that cannot fail runs as soon as its variables are bound, and an
//! atom that would make a cross product waits for a later one that would not. Whatever can fail runs after all that
//! stands to its left, so it sees only rows that reading left to right would reach.

use whilom_query::value::scalar::Op;

use super::Operator;
use super::flow::{Flow, Planner};
use super::goal::Goal;
use crate::now;
use crate::pipeline::{Action, Step};
use crate::term::{Term, Var};

/// What is needed of a body's solutions.
#[derive(Clone)]
pub struct Want {
    pub vars: Vec<Var>,
    /// Whether it matters how often each binding occurs.
    pub counts: bool,
    /// Whether only the faults are needed. Nothing that can fail is then computed ahead of its place.
    pub only_faults: bool,
}

impl Want {
    /// Each binding of some variables, at least once.
    pub fn set(vars: Vec<Var>) -> Want {
        Want { vars, counts: false, only_faults: false }
    }
}

impl Planner<'_> {
    /// Extends a flow with some goals.
    pub fn solve(&mut self, mut flow: Flow, mut goals: Vec<Goal>, want: &Want) -> Flow {
        while !goals.is_empty() {
            let at = self.next(&flow, &goals, want);
            let goal = goals.remove(at);
            let after = Want { vars: [self.tables.mentions(&goals), want.vars.clone()].concat(), ..*want };
            flow = match goal {
                Goal::Scan(scan) => self.join_scan(flow, scan, at, &goals, &after),
                Goal::Step(var, step) => take_step(flow, var, &step),
                Goal::Now(test) => self.wait(flow, test, &after),
                Goal::Reduce(reduce) => self.reduce(&flow, &reduce, &after),
                Goal::Any { branches, binds, first } => self.any(&flow, &branches, &binds, first, &after),
            };
        }
        flow
    }

    /// The index of the goal to take next.
    fn next(&self, flow: &Flow, goals: &[Goal], want: &Want) -> usize {
        let Goal::Scan(first) = goals[0] else { return 0 };
        if flow.is_unit() {
            return 0;
        }
        let ready = |goal: &Goal| match goal {
            Goal::Step(_, Step { action: Action::Test | Action::Bind, terms }) => flow.covers(&terms[0]),
            _ => false,
        };
        if let Some(at) = goals.iter().take_while(|goal| !goal.can_fail()).position(ready) {
            return at;
        }
        let connects = |scan: usize| {
            self.tables.scans[scan].vars().any(|var| flow.has(var))
                || self.equalities(flow, scan, goals, want).iter().any(|equality| !equality.left.vars().is_empty())
        };
        if connects(first) {
            return 0;
        }
        let better = |at: &usize| matches!(goals[*at], Goal::Scan(scan) if self.can_lead(flow, scan, &goals[..*at]) && connects(scan));
        (1..goals.iter().position(Goal::is_risky).unwrap_or(goals.len())).find(better).unwrap_or(0)
    }

    /// Whether a scan can go before some goals. It can bind what `x = ...` would, which then tests.
    fn can_lead(&self, flow: &Flow, scan: usize, goals: &[Goal]) -> bool {
        let scan = &self.tables.scans[scan];
        let others = goals.iter().filter(|goal| !matches!(goal, Goal::Step(_, Step { action: Action::Bind, .. })));
        let theirs: Vec<_> = others.flat_map(Goal::defines).collect();
        scan.needs().is_none_or(|tick| flow.has(tick)) && !scan.vars().any(|var| theirs.contains(&&var))
    }

    /// Keeps each solution for as long as a comparison with `now` holds.
    fn wait(&mut self, mut flow: Flow, test: Term, after: &Want) -> Flow {
        let (rising, tick) = (now::rises(&test), self.tables.fresh());
        flow.step(Some(tick), &Step::new(Action::Flip { rising }, test));
        let vars = flow.select(&after.vars, &[]);
        let input = self.node(&flow, &vars, &[tick]);
        Flow::rows(self.plan.add(Operator::Timer { input, rising }, vars.len(), None), &vars, &[])
    }
}

fn take_step(mut flow: Flow, binds: Option<Var>, step: &Step) -> Flow {
    match binds {
        Some(var) if flow.has(var) => flow.test(Term::binary(Op::Eq, Term::var(var), step.terms[0].clone())),
        _ => flow.step(binds, step),
    }
    flow
}
