//! Why a view has a row, or lacks it.
//!
//! A row of a recursive view may have derivations that rest on itself. The one shown is the lowest: its recursive rows
//! all have lower ones, so opening them in turn reaches the ground.

use hashbrown::HashMap;
use whilom_query::program::{Body, Clause, Cond, Derivation, Kind, Read, Var};
use whilom_query::source::Sources;
use whilom_query::value::{Tick, TypeId};

use super::causes::pin;
use super::probe::{Binding, Probe};
use super::trace::Found;
use super::words::source;
use super::{Fact, Inquiry, Reason, Reasons};
use crate::error::Error;
use crate::world::Vantage;

/// The search for a lowest derivation gives up beyond this many rows.
const MOST_GOALS: usize = 50_000;
const MOST_ALTERNATIVES: usize = 64;

/// A clause without an `or` that has a recursive atom in it.
struct Way<'p> {
    ty: TypeId,
    clause: &'p Clause,
    vars: Vec<Var>,
    body: Body,
}

/// One solution for a row, with the rows of the recursion that it reads.
struct Step {
    way: usize,
    solution: Binding,
    premises: Vec<usize>,
}

fn reads_any(cond: &Cond, views: &[TypeId]) -> bool {
    let mut reads = false;
    cond.walk(&mut |cond| reads |= matches!(cond, Cond::Atom(atom) if views.contains(&atom.ty)));
    reads
}

/// A body as alternatives in which the recursive atoms of each `or` stand at the top.
fn unfolded(body: &[Cond], views: &[TypeId]) -> Vec<Body> {
    let split = body.iter().position(|it| matches!(it, Cond::Any { first: false, .. }) && reads_any(it, views));
    let Some(at) = split else { return vec![body.to_vec()] };
    let each =
        body[at].bodies().iter().flat_map(|branch| unfolded(&[&body[..at], branch, &body[at + 1..]].concat(), views));
    each.take(MOST_ALTERNATIVES).collect()
}

/// The height of the lowest derivation of the first goal from these steps, and its last step.
fn lowest(steps: &[Vec<Step>]) -> Option<(usize, &Step)> {
    let mut is_derived = vec![false; steps.len()];
    for height in 1.. {
        let is_ready = |step: &&Step| step.premises.iter().all(|&it| is_derived.get(it) == Some(&true));
        if let Some(step) = steps[0].iter().find(is_ready) {
            return Some((height, step));
        }
        let new: Vec<usize> =
            (0..steps.len()).filter(|&it| !is_derived[it] && steps[it].iter().any(|it| is_ready(&it))).collect();
        if new.is_empty() {
            break;
        }
        new.into_iter().for_each(|it| is_derived[it] = true);
    }
    None
}

fn pins_for(clause: &Clause, fact: &Fact) -> Option<Binding> {
    pin(&[], clause.outputs.iter().zip(&fact.row).filter_map(|(&var, word)| Some((var, (*word)?))))
}

impl<'w> Inquiry<'w> {
    fn probe_view<'a>(&'a mut self, sources: &'a Sources, clause: &Clause, vars: &[Var], tick: Tick) -> Probe<'a, 'w> {
        Probe { inquiry: self, vantage: Vantage::after(tick), sources, vars: vars.to_vec(), span: clause.span }
    }

    fn clause_heading(&self, clause: &Clause) -> Reason {
        let written = source(&self.program.sources, clause.span);
        let head = written.split_once(" when ").map_or(&*written, |(head, _)| head);
        Reason::new(format!("`{head}`")).at(&self.program.sources, clause.span)
    }

    pub(super) fn derivation(&mut self, found: &Found) -> Reasons {
        let program = self.program.clone();
        let group = program.derivations.iter().find_map(|it| match it {
            Derivation::Views { views, .. } if views.contains(&found.ty) => Some(&views[..]),
            _ => None,
        });
        let (group, mut ways) = (group.expect("every view is derived"), vec![]);
        for &ty in group {
            let Kind::View(clauses) = &program.ty(ty).kind else { continue };
            for (clause, body) in
                clauses.iter().flat_map(|it| unfolded(&it.body, group).into_iter().map(move |body| (it, body)))
            {
                let mut probe = self.probe_view(&program.sources, clause, &clause.vars, found.tick);
                ways.push(Way { ty, clause, body: probe.filled_in(&body), vars: probe.vars });
            }
        }
        let Some((way, solution)) = self.search(self.fact_about(found, None), &ways, group)? else {
            return Ok(vec![Reason::new("its derivations are too many to search")]);
        };
        let (Way { clause, vars, body, .. }, tick) = (&ways[way], found.tick);
        let mut reason = self.clause_heading(clause);
        reason.text += &self.with_bindings(vars, &solution);
        Ok(vec![reason.with(self.probe_view(&program.sources, clause, vars, tick).evidence(body, &solution)?)])
    }

    /// Searches back from a row, a level at a time, until no level further could give it a lower derivation.
    fn search(&mut self, goal: Fact, ways: &[Way], group: &[TypeId]) -> Result<Option<(usize, Binding)>, Error> {
        let (mut numbers, mut goals, mut steps) =
            (HashMap::<Fact, usize>::from([(goal.clone(), 0)]), vec![goal], vec![]);
        for level in 1_usize.. {
            for nth in steps.len()..goals.len() {
                let goal = goals[nth].clone();
                let mut number = |premise: Fact| {
                    *numbers.entry(premise).or_insert_with_key(|premise| {
                        goals.push(premise.clone());
                        goals.len() - 1
                    })
                };
                steps.push(self.steps_to(&goal, ways, group, &mut number)?);
            }
            let is_last = steps.len() == goals.len() || goals.len() > MOST_GOALS;
            let found = (is_last || level.is_power_of_two()).then(|| lowest(&steps)).flatten();
            if is_last || found.is_some_and(|(height, _)| height <= level) {
                return Ok(found.map(|(_, step)| (step.way, step.solution.clone())));
            }
        }
        Ok(None)
    }

    fn steps_to(
        &mut self,
        goal: &Fact,
        ways: &[Way],
        group: &[TypeId],
        number: &mut dyn FnMut(Fact) -> usize,
    ) -> Result<Vec<Step>, Error> {
        let (program, mut steps) = (self.program.clone(), vec![]);
        for (nth, way) in ways.iter().enumerate().filter(|(_, way)| way.ty == goal.ty) {
            let Some(pins) = pins_for(way.clause, goal) else { continue };
            let mut probe = self.probe_view(&program.sources, way.clause, &way.vars, goal.tick);
            for solution in probe.solve_knowing(&way.body, &pins)?.iter() {
                let mut premises = vec![];
                for cond in &way.body {
                    if let Cond::Atom(atom) = cond
                        && group.contains(&atom.ty)
                        && matches!(atom.read, Read::State)
                    {
                        premises.extend(probe.fact_of(atom, &solution)?.map(&mut *number));
                    }
                }
                if premises.is_empty() {
                    return Ok(vec![Step { way: nth, solution, premises }]);
                }
                steps.push(Step { way: nth, solution, premises });
            }
        }
        Ok(steps)
    }

    /// Where each clause of a view fails for some rows.
    pub(super) fn underived(&mut self, fact: &Fact) -> Reasons {
        let (program, mut reasons) = (self.program.clone(), vec![]);
        let Kind::View(clauses) = &program.ty(fact.ty).kind else { return Ok(reasons) };
        for clause in clauses {
            let mut probe = self.probe_view(&program.sources, clause, &clause.vars, fact.tick);
            let failure = match pins_for(clause, fact) {
                Some(pins) => probe.failure(&clause.body, &Binding::new(), &pins)?,
                None => Some(Reason::new("its head repeats a variable")),
            };
            reasons.push(self.clause_heading(clause).with(failure));
        }
        Ok(reasons)
    }
}
