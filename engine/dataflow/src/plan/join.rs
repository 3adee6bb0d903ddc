//! Joins an atom to the solutions so far, on the variables that they share and on the equalities further right.

use whilom_query::value::scalar::Op;

use super::Origin;
use super::flow::{Flow, Planner};
use super::goal::Goal;
use super::order::Want;
use crate::pipeline::{Action, Step};
use crate::term::{Form, Term, Var};

/// A goal still to come which requires that a term of the flow equal a term of a scan.
pub struct Equality {
    pub left: Term,
    right: Term,
    /// The goal's index.
    at: usize,
}

impl Planner<'_> {
    /// The equalities that can be keys of the join with a scan.
    pub fn equalities(&self, flow: &Flow, scan: usize, goals: &[Goal], want: &Want) -> Vec<Equality> {
        let own: Vec<_> = self.tables.scans[scan].vars().collect();
        let of_scan = |term: &Term| !flow.covers(term) && term.vars().iter().all(|var| own.contains(var));
        let mut found = vec![];
        let reach = goals.iter().position(Goal::is_risky).map_or(goals.len(), |at| at + 1);
        for (at, goal) in goals[..reach].iter().enumerate() {
            let expand = |term: &Term| inline(term, &goals[..at], &own);
            let sides = match goal {
                Goal::Step(Some(var), Step { action: Action::Bind, terms }) if own.contains(var) || flow.has(*var) => {
                    [Term::var(*var), expand(&terms[0])]
                }
                Goal::Step(None, Step { terms, .. }) if matches!(terms[0].form, Form::Apply(Op::Eq, _)) => {
                    [expand(&terms[0].args[0]), expand(&terms[0].args[1])]
                }
                _ => continue,
            };
            let [a, b] = sides;
            let (left, right) = if flow.covers(&a) { (a, b) } else { (b, a) };
            if flow.covers(&left) && of_scan(&right) && !(want.only_faults && (left.can_fail() || right.can_fail())) {
                found.push(Equality { left, right, at });
            }
        }
        found
    }

    /// Joins a scan, which stood at `place` among the goals that are still to come.
    pub fn join_scan(&mut self, mut left: Flow, scan: usize, place: usize, goals: &[Goal], after: &Want) -> Flow {
        let as_of = self.tables.scans[scan].needs();
        let (mut right, changed) = self.read(scan, &[&after.vars[..], &left.vars].concat());
        if left.is_unit() {
            return right;
        }
        let live: Vec<_> = after.vars.iter().copied().chain(as_of).chain(changed).collect();
        let mut key = right.select(&left.vars, &[]);
        let mut equalities = self.equalities(&left, scan, goals, after);
        // Where the two share a variable already, a computed key is seldom worth the check that it would need.
        equalities.retain(|equality| key.is_empty() || !(equality.left.can_fail() || equality.right.can_fail()));
        for equality in &equalities {
            self.check(&left, &right, (scan, changed), place, &goals[..=equality.at], equality);
        }
        let mut right_key = key.clone();
        for equality in equalities {
            key.push(self.computed(&mut left, equality.left));
            right_key.push(self.computed(&mut right, equality.right));
        }
        let joined = self.join_on(&left, &key, &right, &right_key, &live);
        test_as_of(joined, as_of, changed)
    }

    /// Joins two flows on the variables that they share.
    pub fn join(&mut self, left: &Flow, right: &Flow, live: &[Var]) -> Flow {
        let key = right.select(&left.vars, &[]);
        self.join_on(left, &key, right, &key, live)
    }

    fn join_on(&mut self, left: &Flow, key: &[Var], right: &Flow, right_key: &[Var], live: &[Var]) -> Flow {
        let (left_value, right_value) = (left.select(live, key), right.select(live, right_key));
        let origin = Origin::Join(self.node(left, key, &left_value), self.node(right, right_key, &right_value));
        let mut joined = Flow::new(origin, [key, &left_value, &right_value].concat());
        for (&ours, &theirs) in key.iter().zip(right_key) {
            if !joined.has(theirs) && live.contains(&theirs) {
                joined.bind(theirs, Term::var(ours));
            }
        }
        joined
    }

    fn computed(&mut self, flow: &mut Flow, term: Term) -> Var {
        term.as_var().unwrap_or_else(|| {
            let var = self.tables.fresh();
            flow.bind(var, term.or_none());
            var
        })
    }

    /// A key is computed ahead of its place, so its failure is not yet a fault. The rows for which it fails, of which
    /// there are seldom any, also go the long way: through the goals in order, as far as the equality.
    fn check(
        &mut self,
        left: &Flow,
        right: &Flow,
        (scan, changed): (usize, Option<Var>),
        place: usize,
        goals: &[Goal],
        equality: &Equality,
    ) {
        let as_of = self.tables.scans[scan].needs();
        let want = Want { vars: vec![], counts: false, only_faults: true };
        for (side, term) in [&equality.left, &equality.right].into_iter().enumerate() {
            if !term.can_fail() {
                continue;
            }
            let mut flows = [left.clone(), right.clone()];
            flows[side].test(Term::new(Form::Fails, [term.clone()]));
            // A scan that was written after the equality does not guard it.
            let suspects = if side == 0 && equality.at < place {
                flows[0].clone()
            } else {
                let live: Vec<_> = self.tables.mentions(goals).into_iter().chain(as_of).chain(changed).collect();
                test_as_of(self.join(&flows[0], &flows[1], &live), as_of, changed)
            };
            let checked = self.solve(suspects, goals.to_vec(), &want);
            let node = self.node(&checked, &[], &[]);
            self.plan.checks.push(node);
        }
    }
}

/// Keeps the changes that were made by a tick, which sum to the rows that held then.
fn test_as_of(mut flow: Flow, tick: Option<Var>, changed: Option<Var>) -> Flow {
    if let Some((tick, changed)) = tick.zip(changed) {
        flow.test(Term::binary(Op::Le, Term::var(changed), Term::var(tick)));
    }
    flow
}

/// Replaces the variables that some goals bind with `=`, but for a few, by their values.
fn inline(term: &Term, goals: &[Goal], except: &[Var]) -> Term {
    /// Inlining doubles a term at each level at worst, so only short chains are followed.
    const DEPTH: usize = 4;
    let value = |var: Var| {
        let values = goals.iter().filter_map(|goal| match goal {
            Goal::Step(Some(bound), Step { action: Action::Bind, terms }) => Some((*bound, &terms[0])),
            _ => None,
        });
        let mut values = values.filter(|&(bound, _)| bound == var && !except.contains(&var));
        values.next().map_or_else(|| Term::var(var), |(_, value)| value.clone())
    };
    (0..DEPTH).fold(term.clone(), |term, _| term.substitute(&value))
}
