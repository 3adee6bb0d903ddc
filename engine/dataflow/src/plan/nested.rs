//! Inner bodies. Each is solved once for each distinct binding of the variables that it shares with the solutions to its
//! left, and joined back to them on those variables.

use super::flow::{Flow, Planner};
use super::goal::{Goal, Reduce};
use super::order::Want;
use super::{Fold, NodeId, Origin};
use crate::pipeline::{Action, Step};
use crate::reducer::Reducer;
use crate::term::{Term, Var};

/// The solutions to the left of an inner body, as a node whose key is what the body shares.
struct Outer {
    node: NodeId,
    shared: Vec<Var>,
    others: Vec<Var>,
    is_unit: bool,
}

impl Planner<'_> {
    pub fn reduce(&mut self, flow: &Flow, reduce: &Reduce, after: &Want) -> Flow {
        let mentioned = [self.tables.mentions(&reduce.body), reduce.values.clone()].concat();
        let mut shared = flow.select(&mentioned, reduce.keep.as_slice());
        shared.extend(reduce.keep);
        let outer = self.outer(flow, shared, after);
        let want =
            Want { counts: reduce.reducer.weighs_rows(), ..Want::set([&outer.shared[..], &reduce.values].concat()) };
        let start = if self.stands_alone(&reduce.body, &outer) { Flow::unit() } else { self.seeds(&outer) };
        let solutions = self.solve(start, reduce.body.clone(), &want);
        let values = Some(self.values(solutions, &outer.shared, &reduce.values));
        let weighted = outer.others.is_empty() && after.counts;
        let folded =
            self.plan.fold(Fold { reducer: reduce.reducer.clone(), demands: vec![outer.node], values, weighted });
        if outer.others.is_empty() {
            return Flow::rows(folded, &outer.shared, &reduce.results);
        }
        Flow::new(Origin::Join(outer.node, folded), [&outer.shared[..], &outer.others, &reduce.results].concat())
    }

    pub fn any(&mut self, flow: &Flow, branches: &[Vec<Goal>], binds: &[Var], first: bool, after: &Want) -> Flow {
        let mentioned: Vec<_> = branches.iter().flat_map(|branch| self.tables.mentions(branch)).collect();
        let outer = self.outer(flow, flow.select(&mentioned, &[]), after);
        let left = Flow::rows(outer.node, &outer.shared, &outer.others);
        if !first && !after.counts {
            // Where repeats do no harm, each branch simply extends the solutions.
            let start = if outer.is_unit { Flow::unit() } else { left };
            let vars = Flow::new(Origin::Unit, [&start.vars[..], binds].concat()).select(&after.vars, &[]);
            let want = Want::set(vars.clone());
            let flows: Vec<_> =
                branches.iter().map(|branch| self.solve(start.clone(), branch.clone(), &want)).collect();
            return self.union(&flows, &vars);
        }
        let flows = self.branches(&outer, branches, binds, first);
        let bindings = self.distinct(&flows, &[&outer.shared[..], binds].concat());
        if outer.is_unit || outer.others.is_empty() && !after.counts {
            return bindings;
        }
        self.join(&left, &bindings, &after.vars)
    }

    /// Each branch's solutions. With `first`, a branch is run only for what those before it have left without any.
    fn branches(&mut self, outer: &Outer, branches: &[Vec<Goal>], binds: &[Var], first: bool) -> Vec<Flow> {
        let vars = [&outer.shared[..], binds].concat();
        let mut seeds = self.seeds(outer);
        let mut flows = vec![];
        for (at, branch) in branches.iter().enumerate() {
            let solutions = self.solve(seeds.clone(), branch.clone(), &Want::set(vars.clone()));
            let solutions = Flow::rows(self.node(&solutions, &vars, &[]), &vars, &[]);
            if first && at + 1 < branches.len() {
                let demands = vec![self.node(&seeds, &outer.shared, &[])];
                let values = Some(self.values(solutions.clone(), &outer.shared, &[]));
                let unsolved = self.plan.fold(Fold { reducer: Reducer::Absent, demands, values, weighted: false });
                seeds = Flow::rows(unsolved, &outer.shared, &[]);
            }
            flows.push(solutions);
        }
        flows
    }

    fn outer(&mut self, flow: &Flow, shared: Vec<Var>, after: &Want) -> Outer {
        let others = flow.select(&after.vars, &shared);
        Outer { node: self.node(flow, &shared, &others), shared, others, is_unit: flow.is_unit() }
    }

    /// The distinct bindings of the shared variables.
    fn seeds(&mut self, outer: &Outer) -> Flow {
        if outer.is_unit { Flow::unit() } else { Flow::rows(self.plan.distinct(vec![outer.node]), &outer.shared, &[]) }
    }

    /// The node that a fold takes its values from. They are never empty, which tells them from its demands.
    fn values(&mut self, mut solutions: Flow, key: &[Var], values: &[Var]) -> NodeId {
        if !values.is_empty() {
            return self.node(&solutions, key, values);
        }
        let filler = self.tables.fresh();
        solutions.bind(filler, Term::constant(0));
        self.node(&solutions, key, &[filler])
    }

    /// Whether a body is best solved with no regard to the solutions outside it, which saves a join. It must not be able
    /// to fail, and if it shares anything it must be one atom that binds all of that, with nothing that adds rows.
    fn stands_alone(&self, body: &[Goal], outer: &Outer) -> bool {
        if body.iter().any(Goal::can_fail) {
            return false;
        }
        let Some((Goal::Scan(scan), rest)) = body.split_first().filter(|_| !outer.shared.is_empty()) else {
            return outer.shared.is_empty();
        };
        let scan = &self.tables.scans[*scan];
        let adds_nothing = |goal: &Goal| match goal {
            Goal::Scan(scan) => self.tables.scans[*scan].features,
            goal => matches!(goal, Goal::Step(_, Step { action: Action::Test | Action::Bind, .. })),
        };
        let binds_all = outer.shared.iter().all(|&shared| scan.vars().any(|var| var == shared));
        scan.needs().is_none() && binds_all && rest.iter().all(adds_nothing)
    }
}
