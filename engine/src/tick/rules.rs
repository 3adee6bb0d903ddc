//! Finds a rule's solutions, with the values of its heads.

use whilom_query::diagnostic::Diagnostic;
use whilom_query::plan::Problem;
use whilom_query::program::{Action, Assignment, Change, Cond, Program, Read, Rule, VarId};
use whilom_query::value::{TypeId, Word, word};

use super::Bookkeeping;
use super::gate::Gate;
use crate::error::Trouble;
use crate::exec::{Cost, Scene, Solver};
use crate::state::{Moment, State};
use crate::table::{Rows, sorted_rows};

/// A body whose solutions are kept for as long as nothing that they depend on changes.
#[derive(Debug)]
pub(crate) struct Standing {
    pub solver: Solver,
    /// The types that decide its solutions, if nothing else does.
    decided_by: Option<Vec<TypeId>>,
    /// The solutions, and the stamp of those types when they were found.
    last: Option<(u64, Rows)>,
    gate: Option<Gate>,
}

impl Standing {
    pub fn new(program: &Program, problem: Problem) -> Standing {
        let solver = Solver::new(program, problem);
        let with_faults = solver.reads.state.iter().flat_map(|&ty| [Some(ty), program.ty(ty).faults]).flatten();
        let decided_by = (!solver.reads.timed && solver.reads.events.is_empty()).then(|| with_faults.collect());
        let gate = Gate::of(&solver.problem().body);
        Standing { solver, decided_by, last: None, gate }
    }

    fn current(&self, state: &State) -> Option<&Rows> {
        let (types, (stamp, rows)) = self.decided_by.as_ref().zip(self.last.as_ref())?;
        (state.stamp(types) == *stamp).then_some(rows)
    }

    /// Takes note of a tick that has finished.
    pub fn listen(&mut self, moment: &Moment) {
        self.gate.iter_mut().for_each(|gate| gate.listen(moment));
    }

    /// Whether it is known to have no solution in a tick without events.
    pub fn is_quiet(&self, moment: &Moment) -> bool {
        self.solver.needs_event()
            || self.current(&moment.state).is_some_and(Rows::is_empty)
            || self.gate.as_ref().is_some_and(|gate| gate.is_shut(moment))
    }

    /// The same for an invariant, which has had no solution whenever it was tested.
    pub fn stays_unbroken(&self, moment: &Moment) -> bool {
        let Solver { reads, cost, .. } = &self.solver;
        self.is_quiet(moment) || cost.runs > 0 && !reads.moves && reads.events.is_empty()
    }

    /// Its solutions, or nothing if it has none.
    pub fn solve(&mut self, scene: &Scene) -> Result<Option<Rows>, Trouble> {
        if let Some(rows) = self.current(scene.state) {
            return Ok((!rows.is_empty()).then(|| rows.clone()));
        }
        if !self.solver.is_triggered(scene) {
            return Ok(None);
        }
        let rows = self.solver.solve(scene)?;
        self.last = self.decided_by.as_ref().map(|types| (scene.state.stamp(types), rows.clone()));
        Ok((!rows.is_empty()).then_some(rows))
    }

    pub fn forget(&mut self) {
        self.last = None;
    }
}

/// A rule that is ready to run.
#[derive(Debug)]
pub(crate) struct ReadyRule {
    /// The variables that its heads use, which are the columns of its solutions.
    pub outputs: Vec<VarId>,
    /// The body, with the heads' values unless it has `new`.
    pub body: Standing,
    /// With `new`, the heads' values, which wait for the ids.
    tail: Option<Solver>,
    /// In a cycle, the body once for each event that it reads, with that event cut down to its newest rows.
    variants: Vec<((TypeId, Change), Option<Solver>)>,
}

fn head_vars(rule: &Rule) -> Vec<VarId> {
    let mut vars = vec![];
    for head in &rule.heads {
        match &head.action {
            Action::Occur(row) => vars.extend(row),
            Action::Start { row, lasts } => vars.extend(row.iter().chain(lasts)),
            Action::End(named) => vars.extend(named.iter().flatten()),
            Action::Set { identity, value, .. } => vars.extend(identity.iter().chain([value])),
        }
        vars.extend(head.after);
    }
    vars.sort_unstable();
    vars.dedup();
    vars
}

impl ReadyRule {
    pub fn new(program: &Program, rule: &Rule) -> ReadyRule {
        let outputs = head_vars(rule);
        let counted =
            rule.heads.iter().any(|head| matches!(head.action, Action::Set { how, .. } if how != Assignment::Replace));
        let base = Problem {
            vars: rule.vars.clone(),
            outputs: outputs.clone(),
            counted,
            span: rule.span,
            ..Problem::default()
        };
        let (body, tail) = if rule.fresh.is_empty() {
            (Problem { body: [&rule.body[..], &rule.tail].concat(), ..base }, None)
        } else {
            let bound = [&rule.named[..], &rule.carried].concat();
            let inputs = bound.iter().copied().chain(rule.fresh.iter().map(|&(var, _)| var)).collect();
            let tail = Problem { inputs, body: rule.tail.clone(), counted: true, ..base.clone() };
            (Problem { body: rule.body.clone(), outputs: bound, ..base }, Some(Solver::new(program, tail)))
        };
        let mut variants = vec![];
        for cond in &body.body {
            cond.walk(&mut |cond| {
                if let Cond::Atom(atom) = cond
                    && let Read::Event(change) = atom.read
                {
                    variants.push(((atom.ty, change.kind()), None));
                }
            });
        }
        ReadyRule { outputs, body: Standing::new(program, body), tail, variants }
    }

    /// All that its plans have cost.
    pub fn cost(&self) -> Cost {
        let others = self.variants.iter().filter_map(|(_, solver)| solver.as_ref()).chain(&self.tail);
        others.fold(self.body.solver.cost, |sum, it| Cost {
            visited: sum.visited + it.cost.visited,
            time: sum.time + it.cost.time,
            ..sum
        })
    }

    /// The solutions of its body that use one of the scene's fresh rows of an event.
    pub(super) fn solve_fresh(&mut self, scene: &Scene, event: (TypeId, Change)) -> Result<Option<Rows>, Trouble> {
        let mut all = Rows::new(self.body.solver.problem().outputs.len());
        for (nth, (_, solver)) in self.variants.iter_mut().enumerate().filter(|(_, it)| it.0 == event) {
            let variant =
                || Solver::new(scene.program, Problem { fresh: Some(nth), ..self.body.solver.problem().clone() });
            all.append(&solver.get_or_insert_with(variant).solve(scene)?);
        }
        Ok((!all.is_empty()).then_some(all))
    }

    /// Adds the heads' values to the solutions of its body. It also gives the last id that each `new` would take.
    pub(super) fn complete(
        &mut self,
        rule: &Rule,
        mut solutions: Rows,
        scene: &Scene,
        books: &[Bookkeeping],
    ) -> Result<(Rows, Vec<(TypeId, Word)>), Trouble> {
        let Some(tail) = &mut self.tail else { return Ok((solutions, vec![])) };
        let (numbers, distinct) = number_bindings(rule, &solutions, scene);
        let mut tops = vec![];
        for (nth, &(_, ty)) in rule.fresh.iter().enumerate() {
            let of_type = |heads: &[(VarId, TypeId)]| heads.iter().filter(|it| it.1 == ty).count() as Word;
            let (top, each, before) = (books[ty.index()].ids.top, of_type(&rule.fresh), of_type(&rule.fresh[..nth]));
            let Some(last) = top.checked_add(distinct * each).filter(|&last| last < word::GAP) else {
                return Err(Diagnostic::error(
                    rule.span,
                    format!("{} has no fresh ids left", scene.program.ty(ty).name),
                )
                .into());
            };
            solutions.push_column(numbers.iter().map(|number| top + 1 + number * each + before).collect());
            tops.push((ty, last));
        }
        Ok((tail.solve_from(scene, &solutions.columns(..), solutions.len())?, tops))
    }
}

/// For each solution, how many distinct bindings of the named variables are smaller; and how many there are.
fn number_bindings(rule: &Rule, solutions: &Rows, scene: &Scene) -> (Vec<Word>, Word) {
    let named = solutions.columns(..rule.named.len());
    let types: Vec<_> = rule.named.iter().map(|var| rule.vars[var.index()].ty).collect();
    let order = sorted_rows(&named, &types, solutions.len(), &scene.program.vocabulary);
    let (mut numbers, mut distinct) = (vec![0; solutions.len()], 0);
    for same in order.chunk_by(|&a, &b| named.iter().all(|column| column[a as usize] == column[b as usize])) {
        same.iter().for_each(|&row| numbers[row as usize] = distinct);
        distinct += 1;
    }
    (numbers, distinct)
}
