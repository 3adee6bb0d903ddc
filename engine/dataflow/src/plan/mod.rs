//! From checked clauses to a graph of operators, which is plain data.
//!
//! `lower` rewrites a clause as goals whose expressions read no state. `order` takes the goals one at a time and extends
//! a `flow` of solutions, by way of `join` for atoms and `nested` for inner bodies. Equal nodes are made once, so views
//! share their arrangements.

mod alive;
mod flow;
mod goal;
mod graph;
mod join;
mod lower;
mod nested;
mod order;
mod reads;
mod sources;

use hashbrown::HashMap;
use whilom_query::program::{Clause, Derivation, Kind, Node as Expression, Program};
use whilom_query::value::TypeId;

pub use graph::{Fold, Loop, Node, NodeId, Operator, Origin};

use crate::faults::Site;
use crate::{Feed, Field, Shape};
use alive::Alive;
use flow::Planner;

/// All that a worker needs to build a group's dataflow.
#[derive(Debug, Default)]
pub struct Plan {
    pub feeds: Vec<Feed>,
    /// Each comes after its inputs.
    pub nodes: Vec<Node>,
    pub loops: Vec<Loop>,
    /// Each view, with the node that holds its rows as keys.
    pub views: Vec<(TypeId, NodeId)>,
    /// Nodes that are run only for the faults that they raise.
    pub checks: Vec<NodeId>,
    pub sites: Vec<Site>,
    /// For each type of faults, those of the group's views that hold its rows.
    heirs: HashMap<TypeId, Vec<TypeId>>,
}

impl Plan {
    pub fn new(program: &Program, group: &[TypeId]) -> Plan {
        let mut plan = Plan::default();
        let alive = Alive::new(program);
        for derivation in &program.derivations {
            match derivation {
                Derivation::Views { views, .. } if !views.iter().any(|view| group.contains(view)) => {}
                Derivation::Views { views, recursive: true } => plan.add_loop(program, &alive, views),
                Derivation::Views { views, recursive: false } => {
                    for &view in views {
                        let node = plan.add_view(program, &alive, view);
                        plan.views.push((view, node));
                    }
                }
                Derivation::Pattern(_) => {}
            }
        }
        group.iter().for_each(|&view| plan.inherit_faults(program, group, view));
        plan
    }

    /// The types of faults in the group that hold every row of this one.
    pub fn heirs(&self, faults: TypeId) -> &[TypeId] {
        self.heirs.get(&faults).map_or(&[], Vec::as_slice)
    }

    fn add_view(&mut self, program: &Program, alive: &Alive, view: TypeId) -> NodeId {
        let plan_clause =
            |clause| Planner::new(self, program, view, clause, lower::lower(program, alive, clause)).run();
        let demands = clauses(program, view).iter().map(plan_clause).collect();
        self.distinct(demands)
    }

    /// While the clauses are planned each view stands for its last round, and afterwards for the fixed point.
    fn add_loop(&mut self, program: &Program, alive: &Alive, views: &[TypeId]) {
        let (first_view, first_check) = (self.views.len(), self.checks.len());
        self.loops.push(Loop::default());
        for &view in views {
            let site = self.site(Site { view, statement: program.ty(view).span, bindings: vec![] });
            let variable = self.add(Operator::Variable(view), program.ty(view).columns.len(), Some(site));
            self.views.push((view, variable));
        }
        let results: Vec<_> = views.iter().map(|&view| self.add_view(program, alive, view)).collect();
        let variables = self.views[first_view..].iter().map(|&(_, variable)| variable);
        let feedback = variables.zip(results.iter().copied()).collect();
        self.loops.pop();
        self.loops.push(Loop { feedback });
        for (at, result) in results.into_iter().enumerate() {
            self.views[first_view + at].1 = self.leave(result);
        }
        for at in first_check..self.checks.len() {
            self.checks[at] = self.leave(self.checks[at]);
        }
    }

    /// Makes a view the heir of its own faults and of those of all that it reads, through any views of the group.
    fn inherit_faults(&mut self, program: &Program, group: &[TypeId], view: TypeId) {
        let Some(heir) = program.ty(view).faults else { return };
        let (mut seen, mut unread) = (vec![], vec![view]);
        while let Some(ty) = unread.pop() {
            let Some(faults) = program.ty(ty).faults.filter(|_| !seen.contains(&ty)) else { continue };
            seen.push(ty);
            self.heirs.entry(faults).or_default().push(heir);
            if group.contains(&ty) {
                unread.extend(clauses(program, ty).iter().flat_map(types_read));
            } else {
                self.feed(Feed { ty: faults, shape: Shape::State, fields: vec![Field::Column(0)] });
            }
        }
    }
}

fn clauses(program: &Program, view: TypeId) -> &[Clause] {
    if let Kind::View(clauses) = &program.ty(view).kind { clauses } else { &[] }
}

fn types_read(clause: &Clause) -> Vec<TypeId> {
    let mut types = vec![];
    for cond in &clause.body {
        cond.walk(&mut |cond| {
            if let whilom_query::program::Cond::Atom(atom) = cond {
                types.push(atom.ty);
            }
            for expr in cond.exprs() {
                expr.walk(&mut |expr| {
                    if let Expression::Lookup { ty, .. } = expr.node {
                        types.push(ty);
                    }
                });
            }
        });
    }
    types
}
