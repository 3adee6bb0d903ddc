//! The solutions so far. Steps gather on a flow until an operator needs its rows, and then become one pipeline that
//! keeps only the variables which are asked for.

use whilom_query::program::{Clause, Program};
use whilom_query::value::TypeId;

use super::goal::{Goal, Tables};
use super::order::Want;
use super::{NodeId, Operator, Origin, Plan};
use crate::faults::{Binding, Site};
use crate::pipeline::{Action, Pipeline, Step};
use crate::term::{Term, Var};

/// Rows, and steps that they have yet to take.
#[derive(Clone)]
pub struct Flow {
    origin: Origin,
    /// The variable in each slot: those of the origin, and then those of the steps.
    pub vars: Vec<Var>,
    steps: Vec<Step>,
}

impl Flow {
    pub fn new(origin: Origin, vars: Vec<Var>) -> Flow {
        Flow { origin, vars, steps: vec![] }
    }

    /// The one solution of no conditions.
    pub fn unit() -> Flow {
        Flow::new(Origin::Unit, vec![])
    }

    pub fn rows(node: NodeId, key: &[Var], value: &[Var]) -> Flow {
        Flow::new(Origin::Rows(node), [key, value].concat())
    }

    pub fn is_unit(&self) -> bool {
        self.origin == Origin::Unit && self.steps.is_empty()
    }

    pub fn has(&self, var: Var) -> bool {
        self.vars.contains(&var)
    }

    /// Whether it has every variable of a term.
    pub fn covers(&self, term: &Term) -> bool {
        term.vars().iter().all(|&var| self.has(var))
    }

    /// Those of its variables that are among some and not among others, once each.
    pub fn select(&self, among: &[Var], except: &[Var]) -> Vec<Var> {
        let first = |(slot, var): (usize, &Var)| (self.slot(*var) == slot).then_some(*var);
        let vars = self.vars.iter().enumerate().filter_map(first);
        vars.filter(|var| among.contains(var) && !except.contains(var)).collect()
    }

    pub fn step(&mut self, binds: Option<Var>, step: &Step) {
        let terms = step.terms.iter().map(|term| term.substitute(&|var| Term::var(self.slot(var)))).collect();
        self.steps.push(Step { action: step.action, terms });
        self.vars.extend(binds);
    }

    pub fn test(&mut self, term: Term) {
        self.step(None, &Step::new(Action::Test, term));
    }

    pub fn bind(&mut self, var: Var, term: Term) {
        self.step(Some(var), &Step::new(Action::Bind, term));
    }

    fn slot(&self, var: Var) -> usize {
        self.vars.iter().position(|&known| known == var).expect("a variable is bound before it is read")
    }
}

/// Plans one clause.
pub struct Planner<'a> {
    pub plan: &'a mut Plan,
    pub program: &'a Program,
    pub tables: Tables,
    view: TypeId,
    clause: &'a Clause,
    goals: Vec<Goal>,
}

impl<'a> Planner<'a> {
    pub fn new(
        plan: &'a mut Plan,
        program: &'a Program,
        view: TypeId,
        clause: &'a Clause,
        (tables, goals): (Tables, Vec<Goal>),
    ) -> Self {
        Planner { plan, program, tables, view, clause, goals }
    }

    /// The node whose keys are the clause's rows, each at least once.
    pub fn run(mut self) -> NodeId {
        let outputs: Vec<_> = self.clause.outputs.iter().map(|var| var.index()).collect();
        let goals = std::mem::take(&mut self.goals);
        let flow = self.solve(Flow::unit(), goals, &Want::set(outputs.clone()));
        self.node(&flow, &outputs, &[])
    }

    /// A node that holds some of a flow's variables.
    pub fn node(&mut self, flow: &Flow, key: &[Var], value: &[Var]) -> NodeId {
        if let Origin::Rows(node) = flow.origin
            && flow.steps.is_empty()
            && self.plan.nodes[node].key_width == key.len()
            && flow.vars == [key, value].concat()
        {
            return node;
        }
        let slots = |vars: &[Var]| vars.iter().map(|&var| flow.slot(var)).collect();
        let pipeline = Pipeline { steps: flow.steps.clone(), key: slots(key), value: slots(value) };
        let site = self.site(flow);
        self.plan.add(Operator::Pipe(flow.origin, pipeline), key.len(), Some(site))
    }

    fn site(&mut self, flow: &Flow) -> usize {
        let vars = flow.vars.iter().map(|&var| &self.tables.vars[var]).enumerate();
        let named = vars.filter(|(slot, var)| !var.name.is_empty() && flow.slot(flow.vars[*slot]) == *slot);
        let bindings = named.map(|(slot, var)| Binding { slot, name: var.name.clone(), ty: var.ty }).collect();
        self.plan.site(Site { view: self.view, statement: self.clause.span, bindings })
    }

    /// The rows of several flows, which all have some variables.
    pub fn union(&mut self, flows: &[Flow], vars: &[Var]) -> Flow {
        let nodes = flows.iter().map(|flow| self.node(flow, vars, &[])).collect();
        Flow::rows(self.plan.concat(nodes), vars, &[])
    }

    /// The distinct bindings of some variables in any of several flows.
    pub fn distinct(&mut self, flows: &[Flow], vars: &[Var]) -> Flow {
        let nodes = flows.iter().map(|flow| self.node(flow, vars, &[])).collect();
        Flow::rows(self.plan.distinct(nodes), vars, &[])
    }
}
