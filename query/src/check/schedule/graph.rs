//! What depends on what within a tick.

use hashbrown::HashSet;
use petgraph::algo::has_path_connecting;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::program::{Action, Body, Change, Cond, Constraint, Head, Kin, Kind, Phase, Program, Read, Rule, RuleId};
use crate::source::Span;
use crate::value::TypeId;

/// Something that happens once in a tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Step {
    Rule(RuleId),
    Event(TypeId),
    Starts(TypeId),
    Ends(TypeId),
    Values(TypeId),
    Summaries(TypeId),
}

/// That one step needs another to come first.
#[derive(Clone, Copy)]
pub(super) struct Need {
    /// Why no cycle may pass this way, if none may.
    pub barrier: Option<&'static str>,
    /// The atom or head that makes it, if it is not the nature of the types.
    pub span: Option<Span>,
    /// The index of that head.
    pub head: Option<usize>,
}

/// Each edge leads from a step to one that it needs.
pub(super) struct Graph {
    pub steps: DiGraph<Step, Need>,
    nodes: hashbrown::HashMap<Step, NodeIndex>,
}

const WHOLE: Option<&str> = Some("it is settled only once all of these are known");

impl Graph {
    /// The rules' nodes come first, in the program's order.
    pub fn of(program: &Program) -> Graph {
        let mut graph = Graph { steps: DiGraph::new(), nodes: Default::default() };
        let rules = || {
            (0..)
                .map(RuleId)
                .zip(&program.rules)
                .filter(|(_, rule)| matches!(rule.phase, Phase::Always | Phase::OnEvent))
        };
        rules().for_each(|(id, _)| _ = graph.node(Step::Rule(id)));
        program.type_ids().for_each(|id| graph.add_type(program, id));
        program.tree.kin.iter().for_each(|kin| graph.add_kin(kin));
        let heads = program.rules.iter().flat_map(|rule| &rule.heads);
        let timed = heads
            .filter(|head| matches!(head.action, Action::Start { lasts: Some(_), .. }))
            .map(|head| head.ty)
            .collect();
        for (id, rule) in rules() {
            graph.add_reads(program, id, &rule.body, None);
            graph.add_reads(program, id, &rule.tail, None);
            graph.add_heads(program, id, rule, &timed);
        }
        rules().for_each(|(id, rule)| graph.follow_summaries(program, id, rule));
        graph
    }

    pub fn find(&self, step: Step) -> Option<NodeIndex> {
        self.nodes.get(&step).copied()
    }

    fn node(&mut self, step: Step) -> NodeIndex {
        *self.nodes.entry(step).or_insert_with(|| self.steps.add_node(step))
    }

    fn add(&mut self, step: Step, needed: Step, need: Need) {
        let (from, to) = (self.node(step), self.node(needed));
        self.steps.add_edge(from, to, need);
    }

    fn add_type(&mut self, program: &Program, id: TypeId) {
        let ty = program.ty(id);
        let (starts, ends, values) = (Step::Starts(id), Step::Ends(id), Step::Values(id));
        let mut needs = vec![];
        let settled: &[Step] = match &ty.kind {
            Kind::Existent => {
                needs.extend([(values, starts, WHOLE), (values, ends, WHOLE)]);
                &[starts, ends, values]
            }
            Kind::Relation(constraint) | Kind::Table(constraint) => {
                match constraint {
                    Constraint::Free => {}
                    Constraint::Key(_) => {
                        needs.push((ends, starts, Some("a start can replace the row that holds a key")))
                    }
                    Constraint::Exclusive => needs.push((starts, ends, Some("an end can free someone for a new pair"))),
                }
                needs.extend(ty.participants().map(|(_, of)| (ends, Step::Ends(of), None)));
                &[starts, ends]
            }
            Kind::Affinity(_) => &[values],
            _ => return,
        };
        for (_, of) in ty.participants() {
            let why = Some("a row needs its participants");
            needs.extend([(settled[0], Step::Starts(of), why), (settled[0], Step::Ends(of), why)]);
        }
        settled.iter().for_each(|&step| _ = self.node(step));
        needs
            .into_iter()
            .for_each(|(step, needed, barrier)| self.add(step, needed, Need { barrier, span: None, head: None }));
    }

    fn add_kin(&mut self, kin: &Kin) {
        let mut add = |step, needed, barrier| self.add(step, needed, Need { barrier, span: None, head: None });
        for ty in [Some(kin.ty), kin.domain.as_ref().map(|it| it.orders)].into_iter().flatten() {
            add(Step::Summaries(kin.root), Step::Values(ty), Some("a change goes down and up the whole tree"));
        }
        let (Some(owner), why) = (kin.child.as_ref().map(|it| it.owner), Some("a child needs its owner")) else {
            return;
        };
        add(Step::Starts(kin.ty), Step::Ends(owner), why);
        if owner != kin.ty {
            add(Step::Ends(kin.ty), Step::Ends(owner), None);
            add(Step::Starts(kin.ty), Step::Starts(owner), why);
        }
    }

    /// Puts a rule after the summaries if they can make a change that it reads. A domain's own fields must be settled
    /// first. What is passed down to children is seen by every rule that the summaries do not wait for.
    fn follow_summaries(&mut self, program: &Program, id: RuleId, rule: &Rule) {
        let mut visit = |cond: &Cond| {
            let Cond::Atom(atom) = cond else { return };
            let (Some(kin), Read::Event(change)) = (program.tree.get(atom.ty), &atom.read) else { return };
            let (rule, summaries) = (Step::Rule(id), Step::Summaries(kin.root));
            let is_needed = match *change {
                Change::Update(mask) if mask & program.summarised(atom.ty) != 0 => kin.domain.is_some(),
                Change::End if kin.domain.is_none() => false,
                _ => return,
            };
            if is_needed || !has_path_connecting(&self.steps, self.nodes[&summaries], self.nodes[&rule], None) {
                self.add(rule, summaries, Need { barrier: None, span: Some(atom.span), head: None });
            }
        };
        rule.body.iter().chain(&rule.tail).for_each(|cond| cond.walk(&mut visit));
    }

    fn add_reads(&mut self, program: &Program, rule: RuleId, body: &Body, barrier: Option<&'static str>) {
        for cond in body {
            let through = match cond {
                Cond::Not(_) => Some("it is read through `not`"),
                Cond::Any { first: true, .. } => Some("it is read through `else`"),
                Cond::Aggregate(_) => Some("it is read through an aggregate"),
                Cond::Choice(_) => Some("it is read through a choice"),
                _ => None,
            };
            cond.bodies().iter().for_each(|inner| self.add_reads(program, rule, inner, barrier.or(through)));
            if let Cond::Atom(atom) = cond
                && let Read::Event(change) = atom.read
                && let Some(step) = step_of(program, atom.ty, change)
            {
                self.add(Step::Rule(rule), step, Need { barrier, span: Some(atom.span), head: None });
            }
        }
    }

    /// `timed` holds the types to which any rule gives a `for`.
    fn add_heads(&mut self, program: &Program, id: RuleId, rule: &Rule, timed: &HashSet<TypeId>) {
        let fresh = fresh_and_derived(rule);
        for (at, Head { ty, action, span, .. }) in
            rule.heads.iter().enumerate().filter(|(_, head)| head.after.is_none())
        {
            let mut add =
                |step, barrier| self.add(step, Step::Rule(id), Need { barrier, span: Some(*span), head: Some(at) });
            let uses_new = action.vars().iter().any(|var| fresh.contains(var)).then_some("the head uses a `new` id");
            match action {
                _ if matches!(program.ty(*ty).kind, Kind::Affinity(_)) => add(Step::Values(*ty), WHOLE),
                Action::Set { column, .. } => {
                    add(Step::Values(*ty), WHOLE);
                    if program.tree.child(*ty).is_some_and(|child| child.column == *column) {
                        add(Step::Ends(*ty), Some("a child that moves outlives its owner"));
                    }
                }
                Action::Occur(_) => add(Step::Event(*ty), uses_new),
                Action::End(_) => add(Step::Ends(*ty), uses_new),
                Action::Start { row, .. } => {
                    add(Step::Starts(*ty), WHOLE);
                    let is_new = rule.fresh.iter().any(|(var, _)| row.contains(var));
                    if timed.contains(ty) && !is_new {
                        add(Step::Ends(*ty), Some("a start can renew a row whose `for` runs out"));
                    }
                }
            }
        }
    }
}

/// The step that settles an event, if it is not known from the start of the tick.
fn step_of(program: &Program, ty: TypeId, change: Change) -> Option<Step> {
    Some(match (&program.ty(ty).kind, change) {
        (_, Change::Expire) | (Kind::Clock(_), _) => return None,
        (Kind::Follower { affinity, .. }, _) => Step::Values(*affinity),
        (Kind::Affinity(_), _) | (_, Change::Update(_)) => Step::Values(ty),
        (_, Change::Occur) => Step::Event(ty),
        (_, Change::Start) => Step::Starts(ty),
        (_, Change::End) => Step::Ends(ty),
    })
}

/// A rule's `new` ids, and the variables of its heads that are computed from them.
fn fresh_and_derived(rule: &Rule) -> HashSet<crate::program::VarId> {
    let mut tainted: HashSet<_> = rule.fresh.iter().map(|fresh| fresh.0).collect();
    for cond in &rule.tail {
        let mut uses = false;
        cond.each_var(&mut |var| uses |= tainted.contains(&var));
        tainted.extend(cond.binds().into_iter().filter(|_| uses));
    }
    tainted
}
