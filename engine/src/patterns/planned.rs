//! A stage or `unless` that runs as an ordinary plan, joined with the distinct bindings that it shares with the
//! partial matches. The planner can so start from the tick's events, and each binding is solved for once.

use whilom_query::plan::{Problem, Trigger};
use whilom_query::program::{Change, Program};
use whilom_query::value::{TypeId, Word};

use super::groups::{Group, Groups};
use crate::error::Trouble;
use crate::exec::{Scene, Solver};
use crate::table::{ABSENT, RowSet, Rows, Table};

/// A body whose first given column, and first output, is the number of a group.
#[derive(Debug)]
pub(super) struct Planned {
    solver: Solver,
    /// Each group's number and key. It is brought up to date only when the plan runs.
    given: Table,
    outdated: Vec<Word>,
    is_outdated: Vec<bool>,
    /// For a body that can hold on a tick without events.
    vigil: Option<Vigil>,
}

/// Tells when a body that needs no event could newly hold.
#[derive(Debug)]
struct Vigil {
    /// The changes that alter what it sees, in their own tick or from the next.
    changes: Vec<(TypeId, Change)>,
    /// Whether it must run in the next tick.
    is_stirred: bool,
}

impl Planned {
    pub fn new(program: &Program, problem: Problem) -> Planned {
        let width = problem.given.as_ref().map_or(1, Vec::len);
        let needs_no_event = Trigger::of(&problem.body).fires(&|_, _| false);
        let solver = Solver::new(program, problem);
        let vigil = needs_no_event.then(|| {
            let state = solver.reads.state.iter().flat_map(|&ty| [Some(ty), program.ty(ty).faults]).flatten();
            let changes = state.flat_map(|ty| [Change::Start, Change::End, Change::Update(0)].map(|it| (ty, it)));
            Vigil { changes: changes.chain(solver.reads.events.iter().copied()).collect(), is_stirred: true }
        });
        Planned { solver, given: Table::over(RowSet::new(1, width)), outdated: vec![], is_outdated: vec![], vigil }
    }

    /// Notes that a group has come or gone.
    pub fn outdate(&mut self, group: Group) {
        if self.is_outdated.len() <= group as usize {
            self.is_outdated.resize(group as usize + 1, false);
        }
        if !std::mem::replace(&mut self.is_outdated[group as usize], true) {
            self.outdated.push(group.into());
        }
    }

    /// Whether it must run in the next tick even if nothing happens, given that there are partial matches.
    pub fn is_restless(&self) -> bool {
        self.vigil.as_ref().is_some_and(|it| it.is_stirred || self.solver.reads.timed)
    }

    /// The tick's solutions, unless it can have none.
    pub fn solve(&mut self, scene: &Scene, groups: &Groups) -> Result<Option<Rows>, Trouble> {
        let is_restless = self.is_restless();
        let must_run = match &mut self.vigil {
            Some(vigil) => {
                vigil.is_stirred =
                    vigil.changes.iter().any(|&(ty, change)| !scene.changes.table(ty, change).is_empty());
                is_restless || vigil.is_stirred
            }
            None => self.solver.is_triggered(scene),
        };
        if !must_run {
            return Ok(None);
        }
        self.catch_up(groups);
        self.solver.solve(&Scene { given: Some(&self.given), ..*scene }).map(Some)
    }

    /// Makes it run in the next tick, whatever it saw in this one.
    pub fn stir(&mut self) {
        self.vigil.iter_mut().for_each(|vigil| vigil.is_stirred = true);
    }

    fn catch_up(&mut self, groups: &Groups) {
        if self.outdated.is_empty() {
            return;
        }
        let (mut old, mut new) = (vec![], Rows::new(self.given.rows().width()));
        self.given.find(&[&self.outdated], self.outdated.len(), &mut old);
        old.retain(|&slot| slot != ABSENT);
        self.given.remove(&old);
        for group in self.outdated.drain(..) {
            self.is_outdated[group as usize] = false;
            if groups.keys().holds(group as Group) {
                new.push([group].into_iter().chain(groups.keys().row(group as Group).iter().copied()));
            }
        }
        self.given.append(&new);
    }
}
