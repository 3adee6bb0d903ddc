//! Exploration. The rules cannot see a sleeping domain's children, so one that has come to deserve attention would never
//! get it. A share of the budget goes to reconstructing some of them and running the `attend` rules over those. Nothing
//! wakes unless a rule finds something.

use whilom_query::plan::Problem;
use whilom_query::program::{Action, Arg, Cond, Expr, Node as Term, Phase, Program, Read, Rule, Var, VarId};
use whilom_query::value::random::{absorb, mix};
use whilom_query::value::scalar::Op;
use whilom_query::value::{Tick, Ty, TypeId, Word};

use super::agenda::Agenda;
use super::desk::Desk;
use super::memory::Sleeper;
use super::rest::Books;
use super::schedule::Plan;
use super::{Domains, Node, Site};
use crate::error::{Error, Trouble};
use crate::exec::Solver;
use crate::table::Rows;
use crate::tick::{Effect, Proposal, Rank};

/// Exploration takes up to one part in this many of the budget.
const SHARE: i64 = 20;
/// The ticks between two visits to a domain that is attended to but asleep, and to one that has never been sampled.
const NEAR_THRESHOLD: i64 = 8;
const UNSAMPLED: i64 = 32;
/// Each dull visit doubles the wait, as a bandit does, up to this many times. So even the dullest is seen again.
const MOST_DOUBLINGS: i64 = 8;
/// Visits say little of a domain that something has changed since, so only this many of them still count.
pub(super) const LASTING_SAMPLES: i64 = 2;
/// What is found is attended to for this long, by when it is awake and the rule sees it for itself.
const GRACE: Tick = 3;

/// An `attend` rule, made to start from rows of sleeping children.
pub(super) struct Probe {
    kind: TypeId,
    /// It gives the row of the `attend`.
    solver: Solver,
}

impl Probe {
    /// One for each `attend` on a child that needs no event. A program without a budget has no share to spend on them.
    pub fn all(program: &Program) -> Vec<Probe> {
        let rules = program.rules.iter().filter(|rule| rule.phase == Phase::Always && rule.fresh.is_empty());
        let heads = rules.flat_map(|rule| rule.heads.iter().map(move |head| (rule, head)));
        let probe = |(rule, head): (&Rule, &whilom_query::program::Head)| {
            let kin = program.tree.kin.iter().find(|kin| kin.attended == head.ty && head.after.is_none())?;
            let Action::Start { row, .. } = &head.action else { return None };
            let problem = from_sleepers(program, rule, kin.ty, kin.child.as_ref()?.awake, row)?;
            Some(Probe { kind: kin.ty, solver: Solver::new(program, problem) })
        };
        heads.filter_map(probe).collect()
    }

    /// The types of domain under which it could find something.
    pub fn owner(&self, program: &Program) -> Option<TypeId> {
        program.tree.child(self.kind).map(|child| child.owner)
    }
}

/// A rule whose atom for its target is matched with the input in place of the state.
fn from_sleepers(program: &Program, rule: &Rule, kind: TypeId, awake: usize, outputs: &[VarId]) -> Option<Problem> {
    let (at, atom) = rule.body.iter().enumerate().find_map(|(at, cond)| match cond {
        Cond::Atom(atom) if atom.ty == kind && matches!(atom.read, Read::State) => {
            matches!(atom.args[0], Arg::Bind(var) if var == outputs[0]).then_some((at, atom))
        }
        _ => None,
    })?;
    let (mut vars, mut inputs, mut matched, span) = (rule.vars.clone(), vec![], vec![], atom.span);
    for (nth, (arg, column)) in atom.args.iter().zip(&program.ty(kind).columns).enumerate() {
        inputs.push(VarId(vars.len() as u32));
        vars.push(Var { name: String::new(), ty: column.ty });
        let value = Expr { node: Term::Var(inputs[nth]), ty: column.ty, span };
        matched.extend(match arg {
            Arg::Bind(var) => Some(Cond::Bind(*var, value)),
            Arg::Is(wanted) if nth != awake => {
                Some(Cond::Test(Expr { node: Term::Apply(Op::Eq, vec![value, wanted.clone()]), ty: Ty::BOOL, span }))
            }
            _ => None,
        });
    }
    let body = [&rule.body[..at], &matched, &rule.body[at + 1..], &rule.tail].concat();
    let mut calls_out = false;
    for cond in &body {
        cond.walk(&mut |it| {
            it.exprs().iter().for_each(|it| it.walk(&mut |it| calls_out |= matches!(it.node, Term::Extern(..))))
        });
    }
    (!calls_out).then(|| Problem { vars, inputs, body, outputs: outputs.into(), span: rule.span, ..Problem::default() })
}

/// When a sleeping domain is next explored. `lot` is seeded, and spreads the visits out.
pub(super) fn next_probe(books: Books, lot: u64) -> Option<Tick> {
    let wait = if books.is_watched { NEAR_THRESHOLD } else { UNSAMPLED << books.samples.min(MOST_DOUBLINGS) };
    let wait = wait / 2 + (absorb(lot, books.samples as u64) % wait as u64) as Tick;
    (books.awake == 0 && books.sleepers > 0).then(|| books.sampled.saturating_add(wait))
}

impl Desk<'_> {
    /// Explores the domains that are due, as far as the share goes, and leaves what it finds in `domains`.
    pub fn explore(&mut self, plan: &mut Plan, agenda: &Agenda, domains: &mut Domains) -> Result<(), Error> {
        let (now, Some(budget)) = (self.site.now, self.site.limit()) else { return Ok(()) };
        let mut units = (budget / SHARE).max(2).min(plan.slack);
        let due = agenda.probes.iter().take_while(|it| it.0 <= now).map(|&(_, ty, _, id)| Node { ty, id });
        for node in due
            .filter(|&node| plan.step(node).is_none_or(|step| step.awake == 0))
            .take(units.max(0) as usize / 2)
            .collect::<Vec<_>>()
        {
            if units < 2 {
                break;
            }
            let spent = 1 + self.probe(node, units as usize - 1, domains)? as Word;
            (units, plan.slack) = (units - spent, plan.slack - spent);
            plan.explored.push((node, spent));
        }
        Ok(())
    }

    /// Shows the rules up to so many of a domain's sleeping children, and gives how many it showed.
    fn probe(&mut self, node: Node, most: usize, domains: &mut Domains) -> Result<usize, Error> {
        let site = Site { now: self.site.scene.state_tick(), ..self.site };
        let lot = absorb(absorb(mix(site.scene.seed), site.stable(node)), site.now as u64);
        let sample = site.sample(node, most, lot)?;
        for Probe { kind, solver } in &mut domains.probes {
            let mut rows = Rows::new(site.scene.program.ty(*kind).columns.len());
            sample.iter().filter(|it| it.ty == *kind).for_each(|Sleeper { row, .. }| rows.push(row.iter().copied()));
            let found = match solver.solve_from(site.scene, &rows.columns(..), rows.len()) {
                Ok(found) => found,
                // The rule was not written for sleepers, so one that it fails on is only passed over.
                Err(Trouble::Fault(_)) => continue,
                Err(Trouble::Error(error)) => return Err(error),
            };
            if !found.is_empty() {
                let rows = found.with_constant(GRACE);
                domains.found.push(Proposal {
                    ty: site.kin(*kind).attended,
                    effect: Effect::Start,
                    rank: Rank::DATA,
                    rows,
                });
            }
        }
        Ok(sample.len())
    }
}
