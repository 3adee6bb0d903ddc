//! Explanations. Nothing is recorded for them: a rule is solved again in the scene that it saw.
//!
//! `trace` finds whether a fact holds and the tick that decided it. `changes`, `values`, `views`, `matches` and `absence`
//! explain each kind of fact, asking `causes` for the rules that had an effect. `evidence` lists what a solution read,
//! and `failure` finds the condition at which a body had none.

mod absence;
mod causes;
mod changes;
mod domains;
mod evidence;
mod fact;
mod failure;
mod makers;
mod matches;
mod probe;
mod reading;
mod reason;
mod trace;
mod values;
mod views;
mod words;

use std::sync::Arc;

pub(crate) use fact::{Fact, split_tick};
use hashbrown::HashSet;
pub use reason::Reason;
use whilom_query::program::Program;
use whilom_query::value::Tick;

use crate::error::Error;
use crate::world::Archive;

/// However deep a tree is asked for, it goes no deeper than this and opens no more facts than this.
const MOST_DEPTH: usize = 100;
const MOST_OPENED: usize = 300;
/// How many of several like things are shown: solutions, rows, branches.
const MOST_SHOWN: usize = 3;

type Reasons = Result<Vec<Reason>, Error>;

/// The work on one question.
struct Inquiry<'w> {
    archive: Archive<'w>,
    /// The archive's: the program of the tick that is being explained.
    program: Arc<Program>,
}

impl Inquiry<'_> {
    /// Does some work in terms of another program's types.
    fn under<T>(&mut self, program: &Arc<Program>, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.program, program.clone());
        self.archive.program = program.clone();
        let outcome = work(self);
        (self.archive.program, self.program) = (outer.clone(), outer);
        outcome
    }
}

/// Opens a fact, then the facts that it rests on, and so on, a level at a time. An event is taken at its last
/// occurrence from its tick `through` another, if it has one.
pub(crate) fn explain(archive: Archive, mut fact: Fact, through: Tick, depth: usize) -> Result<Reason, Error> {
    let mut inquiry = Inquiry { program: archive.present(), archive };
    fact.tick = inquiry.last_occurrence(&fact, through)?.unwrap_or(fact.tick);
    let (mut root, mut opened) = (inquiry.cite(fact, ""), HashSet::new());
    for _ in 0..depth.clamp(1, MOST_DEPTH) {
        let mut level = vec![];
        root.each_to_open(&mut level);
        level.retain(|(fact, _)| opened.len() < MOST_OPENED && opened.insert(fact.clone()));
        // In the order of their ticks, so that whatever has to run again runs once for the level.
        level.sort_by_key(|(fact, _)| fact.tick);
        let mut traced = vec![];
        for (fact, reason) in level {
            let mut trace = inquiry.trace(&fact)?;
            traced.push((trace.first_tick(), trace, reason));
        }
        traced.sort_by_key(|(tick, ..)| *tick);
        for (_, trace, reason) in traced {
            inquiry.follow(trace, reason)?;
        }
    }
    Ok(root)
}
