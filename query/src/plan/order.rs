//! Picks the order of a body's goals and the keys of each scan.
//!
//! The written order stands unless there is a clear gain: a filter moves up to where its variables are bound, and a
//! match moves ahead of one that it joins with if it has far fewer rows.

use super::goals::{Goal, Match, Task, apply};
use super::share::take_exception;
use super::{Gives, Nested, Operation, Planner, Purpose, Scan, Source, Step, Style};
use crate::program::{Chooser, Expr, Fold, Node, VarId};
use crate::source::Span;
use crate::value::scalar::Op;
use crate::value::{Base, Ty};

/// How many times fewer rows a match must give to go out of turn.
const CLEAR_GAIN: f64 = 3.0;

/// A body that is part way through being ordered.
struct Agenda {
    /// In written order.
    waiting: Vec<Waiting>,
    /// Variables that have a value.
    bound: Vec<VarId>,
    /// Those whose written binder is placed too. Only these are safe in an expression: a reference that an event has
    /// bound early may still be `none`, or name nobody.
    vouched: Vec<VarId>,
    steps: Vec<Step>,
}

struct Waiting {
    goal: Goal,
    /// What must be vouched for before it is placed.
    needs: Vec<VarId>,
    /// The variables whose written binder it is.
    introduces: Vec<VarId>,
}

impl Agenda {
    fn new(goals: Vec<Goal>, inputs: &[VarId]) -> Agenda {
        let (mut visible, mut joinable, mut waiting) = (inputs.to_vec(), vec![], vec![]);
        for goal in goals {
            let mut needs = vec![];
            goal.each_var(&mut |var| needs.extend(Some(var).filter(|var| visible.contains(var))));
            let mut introduces = goal.binds();
            introduces.retain(|var| !visible.contains(var));
            if let Task::Match(found) = &goal.task {
                needs.retain(|var| !joinable.contains(var) || found.as_of == Some(*var));
                joinable.extend(&introduces);
            }
            visible.extend(&introduces);
            waiting.push(Waiting { goal, needs, introduces });
        }
        Agenda { waiting, bound: inputs.to_vec(), vouched: inputs.to_vec(), steps: vec![] }
    }

    /// The goals that could be placed now. None passes a risky one, and a risky one passes none.
    fn ready(&self) -> impl Iterator<Item = usize> + '_ {
        let barrier = self.waiting.iter().position(|it| it.goal.risky).map_or(self.waiting.len(), |at| at.max(1));
        (0..barrier).filter(|&at| self.waiting[at].needs.iter().all(|var| self.vouched.contains(var)))
    }

    fn as_match(&self, at: usize) -> Option<&Match> {
        if let Task::Match(found) = &self.waiting[at].goal.task { Some(found) } else { None }
    }

    fn is_filter(&self, at: usize) -> bool {
        match &self.waiting[at].goal.task {
            Task::Argument(_) | Task::Plain(Operation::Test(_)) => true,
            Task::Match(found) => {
                matches!(found.source, Source::State(_) | Source::Event(..))
                    && !found.columns.is_empty()
                    && found.columns.iter().all(|(_, var)| self.bound.contains(var))
            }
            Task::Nested(Purpose::Exists(false), bodies) => bodies[0].len() == 1,
            _ => false,
        }
    }

    /// The ready matches that join with the first, directly or through one another.
    fn joined_with_first(&self) -> Vec<usize> {
        let unbound = |at: usize| {
            self.as_match(at)
                .into_iter()
                .flat_map(|it| &it.columns)
                .map(|&(_, var)| var)
                .filter(|var| !self.bound.contains(var))
        };
        let (mut joined, mut others): (Vec<usize>, Vec<usize>) = self.ready().partition(|&at| at == 0);
        let mut vars: Vec<VarId> = unbound(0).collect();
        while let Some(next) = others.iter().position(|&at| unbound(at).any(|var| vars.contains(&var))) {
            joined.push(others.remove(next));
            vars.extend(unbound(joined[joined.len() - 1]));
        }
        joined
    }

    /// A waiting `var == expr` whose other side can be computed now, which turns a column into a key.
    fn equation(&self, var: VarId, tuned: bool) -> Option<(usize, &Expr)> {
        for (at, it) in self.waiting.iter().enumerate() {
            let (test, usable) = match &it.goal.task {
                Task::Argument(test) => (Some(test), true),
                Task::Plain(Operation::Test(test)) => (Some(test), tuned && !it.goal.risky),
                _ => (None, false),
            };
            if let (Some(Expr { node: Node::Apply(Op::Eq, sides), .. }), true) = (test, usable) {
                for (this, other) in [(&sides[0], &sides[1]), (&sides[1], &sides[0])] {
                    let mut known = this.as_var() == Some(var);
                    other.each_var(&mut |var| {
                        known &= self.vouched.contains(&var) || other.as_var().is_some() && self.bound.contains(&var)
                    });
                    if known {
                        return Some((at, other));
                    }
                }
            }
            if it.goal.risky {
                break;
            }
        }
        None
    }

    fn push(&mut self, operation: Operation, span: Span) {
        self.bound.extend(operation.binds());
        self.steps.push(Step::new(operation, span));
    }
}

impl Planner<'_> {
    pub(super) fn order(&mut self, goals: Vec<Goal>, inputs: &[VarId]) -> Vec<Step> {
        let mut agenda = Agenda::new(goals, inputs);
        while !agenda.waiting.is_empty() {
            let Waiting { goal, introduces, .. } = agenda.waiting.remove(self.next(&agenda));
            match goal.task {
                Task::Match(found) => self.place_match(found, goal.span, &mut agenda),
                Task::Argument(test) => agenda.push(Operation::Test(test), goal.span),
                Task::Plain(operation) => agenda.push(operation, goal.span),
                Task::Nested(purpose, bodies) => self.place_nested(purpose, bodies, goal.span, &mut agenda),
            }
            agenda.vouched.extend(introduces);
        }
        if self.is_tuned() {
            self.narrow(&mut agenda.steps, inputs);
            self.hoist(&mut agenda.steps, inputs);
        }
        agenda.steps
    }

    pub(super) fn is_tuned(&self) -> bool {
        matches!(self.style, Style::Tuned(_))
    }

    fn next(&self, agenda: &Agenda) -> usize {
        let Style::Tuned(sizes) = self.style else { return 0 };
        if let Some(filter) = agenda.ready().find(|&at| agenda.is_filter(at)) {
            return filter;
        }
        let cost = |at: usize| {
            let rows = agenda.as_match(at).map_or(0.0, |found| self.fan_out(found, agenda, sizes));
            if at == 0 { rows } else { rows * CLEAR_GAIN }
        };
        agenda.joined_with_first().into_iter().min_by(|&a, &b| cost(a).total_cmp(&cost(b))).unwrap_or(0)
    }

    /// About how many rows a match gives for each row that reaches it.
    fn fan_out(&self, found: &Match, agenda: &Agenda, sizes: &dyn Fn(Source) -> usize) -> f64 {
        let mut keys = found.columns.clone();
        keys.retain(|&(_, var)| agenda.bound.contains(&var) || agenda.equation(var, true).is_some());
        if self.unique_key(found.source, &keys).is_some() {
            return 0.5;
        }
        let rows = sizes(found.source) as f64;
        let distinct = |&(_, var): &(usize, VarId)| match self.vars[var.index()].ty.base {
            Base::Bool => 2.0,
            Base::Enum(id) => self.program.vocabulary.enums[id.0 as usize].variants.len().max(1) as f64,
            Base::Ref { of, .. } => sizes(Source::State(of)).max(1) as f64,
            _ => rows.sqrt().max(1.0),
        };
        (rows / keys.iter().map(distinct).product::<f64>()).max(0.5)
    }

    /// Columns among the keys that leave at most one row.
    fn unique_key(&self, source: Source, keys: &[(usize, VarId)]) -> Option<Vec<usize>> {
        let (Source::State(ty) | Source::Event(ty, _)) = source else { return None };
        let def = self.program.ty(ty);
        let declared = def.key().filter(|_| matches!(source, Source::State(_))).map(<[usize]>::to_vec);
        let covered = |columns: &Vec<usize>| columns.iter().all(|column| keys.iter().any(|(at, _)| at == column));
        declared.into_iter().chain([(0..def.identity()).collect()]).find(covered)
    }

    fn place_match(&mut self, found: Match, span: Span, agenda: &mut Agenda) {
        for &(_, var) in &found.columns {
            if let Some((at, value)) = agenda.equation(var, self.is_tuned()).filter(|_| !agenda.bound.contains(&var)) {
                let bind = Operation::Bind(var, value.clone());
                agenda.waiting.remove(at);
                agenda.push(bind, span);
            }
        }
        let (mut keys, mut binds): (Vec<_>, Vec<_>) =
            found.columns.iter().partition(|(_, var)| agenda.bound.contains(var));
        // Where part of the keys finds the row, testing the others spares an index.
        let mut tests = vec![];
        let unique = self.unique_key(found.source, &keys);
        let enough = unique.clone().or_else(|| self.row_key(&found, &keys));
        for (at, var) in keys.extract_if(.., |(at, _)| enough.as_ref().is_some_and(|it| !it.contains(at))) {
            let column = self.temporary(self.vars[var.index()].ty.or_none());
            binds.push((at, column));
            tests.push(apply(Op::Eq, Ty::BOOL, self.read(column, span), self.read(var, span)));
        }
        let scan = Scan {
            source: found.source,
            keys,
            binds,
            as_of: found.as_of,
            gives: Gives::Each,
            expands: unique.is_none(),
            narrowing: None,
        };
        agenda.push(Operation::Scan(scan), span);
        tests.into_iter().for_each(|test| agenda.push(Operation::Test(test), span));
    }

    /// The identity, if it is among the keys of an as-of match: one row's versions can be searched by tick.
    fn row_key(&self, found: &Match, keys: &[(usize, VarId)]) -> Option<Vec<usize>> {
        let identity = self.layout(found.source.ty().filter(|_| found.as_of.is_some())?).identity;
        (keys.iter().filter(|(at, _)| *at < identity).count() == identity).then(|| (0..identity).collect())
    }

    fn place_nested(&mut self, mut purpose: Purpose, mut bodies: Vec<Vec<Goal>>, span: Span, agenda: &mut Agenda) {
        let (can_fail, mut exception) = (bodies.iter().flatten().any(|goal| goal.risky), None);
        if matches!(purpose, Purpose::Aggregate { .. } | Purpose::Choice { .. }) && self.is_tuned() {
            exception = take_exception(&purpose, &mut bodies[0], &agenda.vouched);
            for (var, key) in self.take_keys(&purpose, &mut bodies[0], &agenda.vouched) {
                agenda.push(Operation::Bind(var, key), span);
            }
        }
        let mut shared = purpose.inside();
        if let Purpose::Choice { rule: Chooser::Best { keep, .. }, .. } = &purpose {
            shared.extend(keep);
        }
        bodies.iter().flatten().for_each(|goal| goal.each_var(&mut |var| shared.push(var)));
        shared.retain(|var| agenda.bound.contains(var));
        shared.sort_unstable();
        shared.dedup();
        let mut bodies: Vec<Vec<Step>> = bodies.into_iter().map(|goals| self.order(goals, &shared)).collect();
        let direct = match purpose {
            Purpose::Exists(true) => Some(Gives::Present),
            Purpose::Exists(false) => Some(Gives::Absent),
            Purpose::Aggregate { out, fold: Fold::Count, .. } => Some(Gives::Count(out)),
            _ => None,
        };
        if let (Some(gives), [steps]) = (direct.filter(|_| self.is_tuned()), &mut bodies[..])
            && let [before @ .., Step { operation: Operation::Scan(scan), .. }] = &mut steps[..]
            && scan.gives == Gives::Each
            && before.iter().all(|step| matches!(step.operation, Operation::Bind(..)))
        {
            // A body of one scan needs no pipeline of its own. Its locals stay out of `bound`.
            (scan.gives, scan.binds) = (gives, vec![]);
            agenda.bound.extend(if let Gives::Count(out) = gives { Some(out) } else { None });
            return agenda.steps.append(steps);
        }
        if let Purpose::Aggregate { fold: fold @ Fold::Count, value, .. } = &mut purpose
            && let Some(Step { operation: Operation::Scan(scan), .. }) = bodies[0].last_mut()
            && scan.gives == Gives::Each
            && self.is_tuned()
        {
            // The matches of the last scan need only be counted, and the counts added.
            let count = self.temporary(Ty::INT);
            (scan.gives, scan.binds, *fold, *value) = (Gives::Count(count), vec![], Fold::Sum, Some(count));
        }
        let mut nested = Nested { purpose, bodies, shared, origin: self.temporary(Ty::INT), search: None, exception };
        if self.is_tuned() && !can_fail {
            nested.search = self.search(&mut nested);
        }
        if let Purpose::Choice { rule: Chooser::Best { score, .. }, .. } = nested.purpose
            && self.is_tuned()
        {
            self.fold_exclusion(&mut nested.bodies[0], score);
        }
        agenda.push(Operation::Nested(Box::new(nested)), span);
    }
}
