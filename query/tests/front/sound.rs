//! What the engine takes for granted in a checked program: each variable is bound once and before it is read, types
//! agree, and the schedule has everything once.

use std::collections::HashSet;

use whilom_query::limits::MAX_CONDITIONS;
use whilom_query::program::*;
use whilom_query::value::scalar::Op;
use whilom_query::value::{Base, NONE, Ty};

#[derive(Clone)]
struct Scope<'p> {
    program: &'p Program,
    vars: &'p [Var],
    bound: HashSet<VarId>,
}

pub fn program(program: &Program) {
    let scope = |vars| Scope { program, vars, bound: HashSet::new() };
    program.rules.iter().for_each(|rule| scope(&rule.vars).rule(rule));
    program.invariants.iter().for_each(|never| scope(&never.clause.vars).clause(&never.clause));
    for ty in &program.types {
        let Kind::View(clauses) = &ty.kind else { continue };
        assert!(!clauses.is_empty());
        for clause in clauses {
            let mut scope = scope(&clause.vars);
            scope.clause(clause);
            scope.row(&clause.outputs, &ty.columns);
        }
    }
    for pattern in &program.patterns {
        let mut scope = scope(&pattern.vars);
        for (at, stage) in pattern.stages.iter().enumerate() {
            assert!(stage.parts.iter().all(begins_with_event));
            scope.bound = stage.parts.iter().flat_map(|part| scope.inner(part).bound).collect();
            pattern.guards.iter().filter(|guard| guard.from == at).for_each(|guard| scope.clone().body(&guard.body));
        }
        scope.row(&pattern.outputs, &program.ty(pattern.ty).columns);
    }
    schedule(program);
}

pub fn query(program: &Program, query: &Query) {
    let mut scope = Scope { program, vars: &query.clause.vars, bound: HashSet::new() };
    scope.clause(&query.clause);
    query.order.iter().for_each(|&(key, _)| _ = scope.read(key));
}

fn begins_with_event(body: &Body) -> bool {
    match &body[0] {
        Cond::Any { branches, .. } => branches.iter().all(begins_with_event),
        first => matches!(first, Cond::Atom(Atom { read: Read::Event(_), .. })),
    }
}

fn schedule(program: &Program) {
    let flatten = |task: &Task| match task {
        Task::Cycle { rules, ends, .. } => {
            rules.iter().map(|rule| Task::Rule(rule.0)).chain(ends.iter().map(|&ty| Task::Ends(ty))).collect()
        }
        other => vec![other.clone()],
    };
    let tasks: Vec<String> = program.schedule.iter().flat_map(flatten).map(|task| format!("{task:?}")).collect();
    let ordinary = (0..).zip(&program.rules).filter(|(_, rule)| matches!(rule.phase, Phase::Always | Phase::OnEvent));
    let steps = program.type_ids().flat_map(|id| match program.ty(id).kind {
        Kind::Existent => vec![Task::Starts(id), Task::Ends(id), Task::Values(id)],
        Kind::Relation(_) | Kind::Table(_) => vec![Task::Starts(id), Task::Ends(id)],
        Kind::Affinity(_) => vec![Task::Values(id)],
        _ => vec![],
    });
    let trees = program.tree.kin.iter().map(|kin| Task::Summaries(kin.root));
    let expected = ordinary.map(|(id, _)| Task::Rule(RuleId(id))).chain(steps).chain(trees);
    let expected: HashSet<String> = expected.map(|task| format!("{task:?}")).collect();
    assert_eq!(tasks.len(), expected.len());
    assert_eq!(HashSet::from_iter(tasks), expected);
}

impl Scope<'_> {
    fn read(&self, var: VarId) -> Ty {
        assert!(self.bound.contains(&var), "{var:?} is read before it is bound");
        self.vars[var.index()].ty
    }

    fn bind(&mut self, var: VarId, given: Ty) {
        assert!(self.bound.insert(var), "{var:?} is bound twice");
        assert_holds(self.vars[var.index()].ty, given);
    }

    fn row(&self, row: &[VarId], columns: &[Column]) {
        assert_eq!(row.len(), columns.len());
        row.iter().zip(columns).for_each(|(&var, column)| assert_holds(column.ty, self.read(var)));
    }

    fn clause(&mut self, clause: &Clause) {
        self.body(&clause.body);
        clause.outputs.iter().for_each(|&var| _ = self.read(var));
    }

    fn rule(mut self, rule: &Rule) {
        self.body(&rule.body);
        rule.named.iter().for_each(|&var| _ = self.read(var));
        self.bound =
            rule.named.iter().chain(&rule.carried).chain(rule.fresh.iter().map(|new| &new.0)).copied().collect();
        self.body(&rule.tail);
        for head in &rule.heads {
            let columns = &self.program.ty(head.ty).columns;
            head.action.vars().into_iter().for_each(|var| _ = self.read(var));
            head.after.into_iter().for_each(|delay| assert_eq!(self.read(delay), Ty::INT));
            match &head.action {
                Action::Occur(row) | Action::Start { row, .. } => self.row(row, columns),
                // An order to a summary carries a word of its field's type.
                Action::Set { .. } if self.program.ty(head.ty).name.ends_with(".orders") => {}
                Action::Set { column, value, .. } => assert_holds(columns[*column].ty, self.read(*value)),
                Action::End(row) => assert_eq!(row.len(), columns.len()),
            }
        }
    }

    fn inner(&self, body: &Body) -> Self {
        let mut inner = self.clone();
        inner.body(body);
        inner
    }

    fn body(&mut self, body: &Body) {
        assert!(body.len() <= MAX_CONDITIONS + MAX_COLUMNS);
        body.iter().for_each(|cond| self.cond(cond));
    }

    fn cond(&mut self, cond: &Cond) {
        match cond {
            Cond::Atom(atom) => self.atom(atom),
            Cond::Bind(var, value) => self.bind(*var, self.expr(value)),
            Cond::Test(test) => assert_eq!(self.expr(test).base, Base::Bool),
            Cond::Range { var, bounds, .. } => {
                bounds.iter().for_each(|bound| assert_eq!(self.expr(bound).base, Base::Int));
                self.bind(*var, Ty::INT);
            }
            Cond::List(var, items) => {
                items.iter().for_each(|item| assert_holds(self.vars[var.index()].ty, self.expr(item)));
                assert!(self.bound.insert(*var));
            }
            Cond::Not(body) => _ = self.inner(body),
            Cond::Any { branches, binds, .. } => {
                let inners: Vec<Self> = branches.iter().map(|branch| self.inner(branch)).collect();
                inners.iter().for_each(|inner| binds.iter().for_each(|&var| _ = inner.read(var)));
                binds.iter().for_each(|&var| assert!(self.bound.insert(var)));
            }
            Cond::Aggregate(aggregate) => {
                aggregate.guard.into_iter().for_each(|guard| assert_eq!(self.read(guard).base, Base::Bool));
                let inner = self.inner(&aggregate.body);
                aggregate.value.into_iter().for_each(|value| _ = inner.read(value));
                assert!(self.bound.insert(aggregate.out));
            }
            Cond::Choice(choice) => {
                choice.rule.outside().into_iter().for_each(|var| _ = self.read(var));
                let inner = self.inner(&choice.body);
                choice.rule.inside().iter().chain(&choice.binds).for_each(|&var| _ = inner.read(var));
                choice.binds.iter().for_each(|&var| assert!(self.bound.insert(var)));
            }
        }
    }

    fn atom(&mut self, atom: &Atom) {
        let columns = &self.program.ty(atom.ty).columns;
        assert_eq!(atom.args.len(), columns.len());
        if let Read::AsOf(tick) = &atom.read {
            assert_eq!(self.expr(tick).base, Base::Int);
        }
        let next = if let Read::Inside(of, ..) = atom.read { self.program.ty(of).columns[0].ty } else { Ty::INT };
        for (arg, ty) in atom.all_args().zip(columns.iter().map(|column| column.ty).chain([next, Ty::INT])) {
            match arg {
                Arg::Any => {}
                Arg::Bind(var) => self.bind(*var, ty),
                Arg::Is(value) => assert_eq!(self.expr(value).base, ty.base),
            }
        }
    }

    fn expr(&self, expr: &Expr) -> Ty {
        let parts: Vec<Ty> = expr.children().iter().map(|part| self.expr(part)).collect();
        match &expr.node {
            Node::Const(word) => assert!(expr.ty.optional || *word != NONE),
            Node::Var(var) => _ = self.read(*var),
            Node::Draw(_, draw, _) => draw.vars.iter().for_each(|&var| _ = self.read(var)),
            Node::Apply(Op::Concat, _) => {}
            Node::Apply(op, _) => {
                assert!(parts.iter().all(|part| part.base == parts[0].base), "{expr:?}");
                assert!(expr.ty.optional || matches!(op, Op::Eq | Op::Ne) || parts.iter().all(|part| !part.optional));
            }
            Node::If(_) => assert!(expr.ty.optional || !parts[1].optional && !parts[2].optional),
            _ => {}
        }
        expr.ty
    }
}

/// A place of the first type can take a value of the second.
fn assert_holds(place: Ty, value: Ty) {
    assert!(place.base == value.base && (place.optional || !value.optional), "{place:?} is given {value:?}");
}
