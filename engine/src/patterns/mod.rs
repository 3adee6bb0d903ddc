//! Story patterns, matched tick by tick.
//!
//! A pattern is an automaton (`shape`, `build`). Each `node` holds the `partials` that have come equally far, and
//! indexes them for each stage and `unless` that can touch them (`watch`), so a tick costs what its events meet and not
//! what is held. Partial matches with the same future merge, and keep the smallest witness.

mod build;
mod direct;
mod edge;
mod groups;
mod keyed;
mod node;
mod open;
mod outcome;
mod partials;
mod planned;
mod report;
mod saved;
mod shape;
mod timers;
mod turn;
mod watch;

pub(crate) use report::Passage;
use whilom_query::plan::Reads;
use whilom_query::program::{Change, Pattern, Program};
use whilom_query::value::{Tick, TypeId, Word};

use self::node::Node;
use self::outcome::{Found, Outcome};
use self::partials::SETTLED;
use self::turn::{Scratch, Turn};
use crate::error::{Error, Trouble};
use crate::exec::Scene;
use crate::table::Rows;

/// Matches one pattern.
#[derive(Debug)]
pub(crate) struct Matcher {
    pattern: usize,
    /// Empty once the pattern has failed.
    nodes: Vec<Node>,
    /// The faults of the views and patterns whose events it reads.
    upstream_faults: Vec<TypeId>,
    outcome: Outcome,
    scratch: Scratch,
    found: Found,
}

/// What a pattern's stages and `unless` clauses read.
pub(crate) fn reads(program: &Program, pattern: &Pattern) -> Reads {
    let bodies = pattern.stages.iter().flat_map(|stage| &stage.parts).chain(pattern.guards.iter().map(|it| &it.body));
    Reads::of(program, bodies.flatten())
}

impl Matcher {
    pub fn new(program: &Program, index: usize) -> Matcher {
        let pattern = &program.patterns[index];
        let witness = &pattern.witness;
        let (width, mut outcome) = (pattern.outputs.len(), Outcome::new(pattern, witness.types.len()));
        let mut nodes = build::nodes(program, pattern);
        let (start, _) = nodes[0].partials.held.insert(&[SETTLED, 0, 0]);
        nodes[0].enrol(start, &mut outcome);
        let events = reads(program, pattern).events;
        let upstream_faults = events.iter().filter_map(|&(ty, _)| program.ty(ty).faults).collect();
        let (matches, partial) = (Rows::new(width + witness.types.len()), Rows::new(1 + width));
        let found = Found { matches, opened: partial.clone(), closed: partial, fault: None };
        Matcher { pattern: index, nodes, upstream_faults, outcome, scratch: Scratch::default(), found }
    }

    /// Matches a tick. It must be given each tick that has events or that [`next_due`](Self::next_due) names, in order.
    ///
    /// After an error it is in no state to go on, and must be restored.
    pub fn step(&mut self, scene: &Scene) -> Result<&Found, Error> {
        self.found.clear();
        if self.nodes.is_empty() {
            return Ok(&self.found);
        }
        let fault = match self.upstream_fault(scene) {
            None => self.advance(scene).err().map(|trouble| self.describe(trouble, scene)).transpose()?,
            inherited => inherited,
        };
        if fault.is_some() {
            self.found.clear();
            (self.nodes, self.found.fault) = (vec![], fault);
        }
        Ok(&self.found)
    }

    /// The next tick that must be matched even if it has no event.
    pub fn next_due(&self, now: Tick) -> Option<Tick> {
        if self.nodes.iter().flat_map(|node| &node.sentries).any(|sentry| sentry.watch.is_restless()) {
            return Some(now + 1);
        }
        self.nodes.iter().filter_map(|node| node.partials.next_deadline()).min()
    }

    fn advance(&mut self, scene: &Scene) -> Result<(), Trouble> {
        let Matcher { nodes, outcome, scratch, .. } = self;
        let pattern = &scene.program.patterns[self.pattern];
        let (mut turn, mut held) = (Turn { scene, pattern, outcome, scratch, visited: 0 }, 0);
        for next in 1..=nodes.len() {
            let (earlier, later) = nodes.split_at_mut(next);
            let node = &mut earlier[next - 1];
            node.step((next, later), &mut turn)?;
            held += if next > 1 { node.partials.held.len() } else { 0 };
        }
        turn.account(0, held)?;
        if !self.outcome.matches.is_empty() {
            for key in self.outcome.take_matches(&mut self.found.matches, &scene.program.vocabulary) {
                self.end_spent(&key);
            }
        }
        self.outcome.open.report(&mut self.found.opened, &mut self.found.closed);
        Ok(())
    }

    /// Ends the partial matches for values of `once per` that have had their match.
    fn end_spent(&mut self, key: &[Word]) {
        for node in &mut self.nodes {
            for slot in node.once.as_ref().map_or(vec![], |groups| groups.find(key).to_vec()) {
                node.end(slot, &mut self.outcome);
            }
        }
    }

    /// The error of a view or pattern whose events this one reads.
    fn upstream_fault(&self, scene: &Scene) -> Option<String> {
        let tables =
            self.upstream_faults.iter().flat_map(|&ty| [scene.state.table(ty), scene.changes.table(ty, Change::Start)]);
        let words = tables
            .filter(|table| !table.is_empty())
            .flat_map(|table| table.slots().into_iter().map(|slot| table.rows().column(0)[slot as usize]));
        words.map(|word| scene.program.vocabulary.texts.get(word).to_string()).min()
    }

    /// A mistake in the pattern, rendered. Any other trouble stops the world.
    fn describe(&self, trouble: Trouble, scene: &Scene) -> Result<String, Error> {
        let (program, is_fault) = (scene.program, matches!(trouble, Trouble::Fault(_)));
        let error = trouble.within(&program.sources, program.patterns[self.pattern].span, Some(scene.now));
        if is_fault { Ok(error.to_string()) } else { Err(error) }
    }
}
