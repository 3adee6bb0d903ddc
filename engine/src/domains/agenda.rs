//! When each sleeping domain next needs anything, so that it costs nothing until then.

use std::collections::BTreeSet;

use whilom_query::program::{Program, Tree};
use whilom_query::value::random::absorb;
use whilom_query::value::{Tick, TypeId, Word};

use super::Node;
use super::desk::Desk;
use super::explore::next_probe;
use super::rest::{Books, next_update};
use super::schedule::Plan;
use crate::state::{Changes, State};
use crate::table::{ABSENT, Rows, Table};

/// Domains by the tick at which they are due. Ties go in an order that is the same in every process.
type Queue = BTreeSet<(Tick, TypeId, u64, Word)>;

/// The types of domain under which exploring could find something, and the seed that spreads the visits out.
#[derive(Default)]
pub(super) struct Explored {
    pub types: Vec<TypeId>,
    pub seed: u64,
}

/// It is made from the domains' rests, and follows their changes.
#[derive(Default)]
pub(super) struct Agenda {
    updates: Queue,
    pub probes: Queue,
}

impl Agenda {
    pub fn of(program: &Program, state: &State, explored: &Explored) -> Agenda {
        let mut agenda = Agenda::default();
        for (ty, table) in rests(&program.tree).map(|(ty, rest)| (ty, state.table(rest))) {
            table
                .slots()
                .into_iter()
                .for_each(|slot| agenda.note(program, explored, ty, &table.rows().row(slot as usize), true));
        }
        agenda
    }

    /// Takes up a tick's changes, before they are in the state.
    pub fn follow(&mut self, program: &Program, state: &State, changes: &Changes, explored: &Explored) {
        for (ty, rest) in rests(&program.tree) {
            let (table, delta): (&Table, _) = (state.table(rest), changes.delta(rest));
            let mut note = |rows: &Rows, at: usize, is_due| self.note(program, explored, ty, &rows.row(at), is_due);
            for &id in [&delta.ended, &delta.updated].into_iter().flat_map(|it| it.rows().column(0)) {
                let slot = table.slot_of(id);
                if slot != ABSENT {
                    note(table.rows(), slot as usize, false);
                }
            }
            for rows in [delta.started.rows(), delta.updated.rows()] {
                (0..rows.len()).for_each(|at| note(rows, at, true));
            }
        }
    }

    fn note(&mut self, program: &Program, explored: &Explored, ty: TypeId, row: &[Word], is_due: bool) {
        let (domain, id) = (program.tree.domain(ty).expect("it has a rest"), row[0]);
        let stable = program.vocabulary.stable(program.ty(ty).columns[0].ty, id);
        let probe =
            explored.types.contains(&ty).then(|| next_probe(Books::read(row), absorb(explored.seed, stable))).flatten();
        for (queue, due) in [(&mut self.updates, next_update(domain, row)), (&mut self.probes, probe)] {
            let Some(entry) = due.map(|tick| (tick, ty, stable, id)) else { continue };
            _ = if is_due { queue.insert(entry) } else { queue.remove(&entry) };
        }
    }

    pub fn next(&self, explores: bool) -> Option<Tick> {
        let probe = self.probes.first().filter(|_| explores);
        self.updates.first().into_iter().chain(probe).map(|it| it.0).min()
    }
}

fn rests(tree: &Tree) -> impl Iterator<Item = (TypeId, TypeId)> + '_ {
    tree.kin.iter().filter_map(|kin| Some((kin.ty, kin.domain.as_ref()?.rest)))
}

impl Desk<'_> {
    /// Adds the updates that are due to a plan, the most overdue first, and raises every `.update` in it.
    pub fn raise_updates(&mut self, plan: &mut Plan, agenda: &Agenda) {
        let now = self.site.now;
        let due = agenda.updates.iter().take_while(|it| it.0 <= now).map(|&(_, ty, _, id)| Node { ty, id });
        let due = due.filter(|&node| plan.step(node).is_none_or(|step| !step.updates));
        plan.updates = due.take(plan.slack.max(0) as usize).collect();
        plan.slack -= plan.updates.len() as i64;
        for &node in plan.updates.iter().chain(plan.steps.iter().filter(|it| it.updates).map(|it| &it.node)) {
            if let Some(books) = self.account_books(node) {
                self.raise(self.site.domain(node.ty).update, [node.id, now - books.updated, books.sleepers]);
            }
        }
    }
}
