//! Orders the work of a tick, and finds the cycles that run to a fixed point.

mod graph;
mod refusal;

use petgraph::Direction;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;

use super::Checker;
use crate::diagnostic::Diagnostic;
use crate::limits::{MAX_DEPENDENCY_STEPS, MAX_ERRORS};
use crate::program::{Kind, Program, RuleId, Task};
use graph::{Graph, Step};

/// The steps that need one another, in groups. Each group comes after those that it needs.
struct Components {
    graph: Graph,
    members: Vec<Vec<NodeIndex>>,
    /// Each step's component.
    of: Vec<usize>,
    /// The other components that each needs directly, in the order of their first steps.
    needs: Vec<Vec<usize>>,
}

impl Checker {
    pub(super) fn schedule(&mut self) {
        let components = Components::of(Graph::of(&self.program));
        let refusals = (0..components.members.len()).filter_map(|at| refusal::of_cycle(&self.program, &components, at));
        self.errors.extend(refusals.take(MAX_ERRORS));
        if !self.errors.is_empty() {
            return;
        }
        match components.ancestors() {
            Ok(ancestors) => {
                for (at, ancestors) in ancestors.iter().enumerate() {
                    components
                        .rules(at)
                        .for_each(|rule| self.program.rules[rule.index()].depends_on = ancestors.clone());
                }
                let order = components.order(&id_order(&self.program));
                self.program.schedule = order.into_iter().filter_map(|at| components.task(&self.program, at)).collect();
            }
            Err(rule) => {
                let span = self.program.rules[rule.index()].span;
                let error = Diagnostic::error(
                    span,
                    "too many rules depend on one another within a tick: this is past the limit",
                );
                self.errors.push(error.in_statement(span).help("put the cases in a table that a few rules read"));
            }
        }
    }
}

impl Components {
    fn of(graph: Graph) -> Components {
        let mut members = kosaraju_scc(&graph.steps);
        let mut of = vec![0; graph.steps.node_count()];
        for (at, nodes) in members.iter_mut().enumerate() {
            nodes.sort_unstable();
            nodes.iter().for_each(|node| of[node.index()] = at);
        }
        let needs_of = |(at, nodes): (usize, &Vec<NodeIndex>)| {
            let needed = nodes.iter().flat_map(|&node| graph.steps.neighbors(node)).map(|node| of[node.index()]);
            let mut needed: Vec<usize> = needed.filter(|&other| other != at).collect();
            needed.sort_unstable_by_key(|&other| members[other][0]);
            needed.dedup();
            needed
        };
        let needs = members.iter().enumerate().map(needs_of).collect();
        Components { graph, members, of, needs }
    }

    fn steps(&self, at: usize) -> impl Iterator<Item = Step> + '_ {
        self.members[at].iter().map(|&node| self.graph.steps[node])
    }

    fn rules(&self, at: usize) -> impl Iterator<Item = RuleId> + '_ {
        self.steps(at).filter_map(|step| if let Step::Rule(rule) = step { Some(rule) } else { None })
    }

    /// The rules that each component needs, directly or not. The error is a rule near where the limit was passed.
    fn ancestors(&self) -> Result<Vec<Vec<RuleId>>, RuleId> {
        let (mut all, mut steps) = (Vec::<Vec<RuleId>>::new(), 0);
        for (at, needs) in self.needs.iter().enumerate() {
            let mut found = vec![];
            for &needed in needs {
                found.extend(all[needed].iter().copied().chain(self.rules(needed)));
                if let Some(&rule) = found.last().filter(|_| steps + found.len() > MAX_DEPENDENCY_STEPS) {
                    return Err(rule);
                }
            }
            steps += found.len() * self.rules(at).count().max(1);
            if let Some(&rule) = found.last().filter(|_| steps > MAX_DEPENDENCY_STEPS) {
                return Err(rule);
            }
            // A stable sort merges the runs that are already in order.
            found.sort();
            found.dedup();
            all.push(found);
        }
        Ok(all)
    }

    /// Every component, each as late as it can be, with the `leading` rules in the order given.
    fn order(&self, leading: &[RuleId]) -> Vec<usize> {
        let leading = leading.iter().filter_map(|&rule| self.graph.find(Step::Rule(rule)));
        let roots = leading.chain(self.graph.steps.node_indices()).map(|node| self.of[node.index()]);
        after_needs(self.members.len(), roots, |at| self.needs[at].iter().copied())
    }

    fn task(&self, program: &Program, at: usize) -> Option<Task> {
        if self.members[at].len() > 1 {
            return Some(self.cycle(program, at));
        }
        Some(match self.steps(at).next()? {
            Step::Rule(rule) => Task::Rule(rule),
            Step::Event(_) => return None,
            Step::Starts(ty) => Task::Starts(ty),
            Step::Ends(ty) => Task::Ends(ty),
            Step::Values(ty) => Task::Values(ty),
            Step::Summaries(root) => Task::Summaries(root),
        })
    }

    fn cycle(&self, program: &Program, at: usize) -> Task {
        let (mut rules, mut events, mut ends) = (vec![], vec![], vec![]);
        for &node in &self.members[at] {
            match self.graph.steps[node] {
                Step::Rule(rule) => {
                    let fed = self.graph.steps.edges_directed(node, Direction::Incoming);
                    let inside = fed.filter(|edge| self.of[edge.source().index()] == at);
                    let mut heads: Vec<usize> = inside.filter_map(|edge| edge.weight().head).collect();
                    heads.sort_unstable();
                    rules.push((rule, heads));
                }
                Step::Event(ty) => events.push(ty),
                Step::Ends(ty) => ends.push(ty),
                Step::Starts(_) | Step::Values(_) | Step::Summaries(_) => {
                    unreachable!("a cycle through these has been refused")
                }
            }
        }
        events.sort_unstable();
        ends.sort_unstable_by_key(|&ty| (!matches!(program.ty(ty).kind, Kind::Existent), ty));
        Task::Cycle { rules, events, ends }
    }
}

/// The rules with `new`, in the order in which they take ids: the program's, each preceded by those that it needs.
fn id_order(program: &Program) -> Vec<RuleId> {
    let has_new = |rule: &usize| !program.rules[*rule].fresh.is_empty();
    let needs = |rule: usize| program.rules[rule].depends_on.iter().map(|needed| needed.index()).filter(has_new);
    let order = after_needs(program.rules.len(), (0..program.rules.len()).filter(has_new), needs);
    order.into_iter().map(|rule| RuleId(rule as u32)).collect()
}

/// The roots in order, each preceded by what it needs in the order given. There is no cycle.
fn after_needs<N: Iterator<Item = usize>>(
    count: usize,
    roots: impl Iterator<Item = usize>,
    needs: impl Fn(usize) -> N,
) -> Vec<usize> {
    let (mut seen, mut order) = (vec![false; count], vec![]);
    for root in roots {
        let mut path = Vec::from_iter((!std::mem::replace(&mut seen[root], true)).then(|| (root, needs(root))));
        while let Some((at, rest)) = path.last_mut() {
            match rest.find(|&next| !std::mem::replace(&mut seen[next], true)) {
                Some(next) => path.push((next, needs(next))),
                None => {
                    order.push(*at);
                    path.pop();
                }
            }
        }
    }
    order
}
