//! Story patterns, matched tick by tick.
//!
//! A pattern is an automaton (`shape`, `build`). Each `node` holds the `partials` that have come equally far, and
//! indexes them for each stage and `unless` that can touch them (`watch`), so a tick costs what its events meet and not
//! what is held. Partial matches with the same future merge, and keep the smallest witness.
//!
//! Workers can each follow a `share` of a pattern, and over a saved history most patterns can `walk` instead.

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
mod share;
mod timers;
mod turn;
mod walk;
mod watch;

pub(crate) use report::{Passage, passages};
pub(crate) use share::Share;
pub(crate) use walk::{Almanac, Trail, Walker};
use whilom_query::plan::Reads;
use whilom_query::program::{Change, Pattern, Program};
use whilom_query::value::{Tick, TypeId, Word};

use self::node::Node;
use self::outcome::{Found, Outcome};
use self::partials::SETTLED;
use self::shape::Shape;
use self::turn::{Scratch, Turn};
use crate::error::{Error, Trouble};
use crate::exec::Scene;
use crate::limits::Limits;
use crate::table::Rows;

/// With the usual limit on rows, this keeps a pattern to about 2 GB.
const BYTES_PER_ROW: u64 = 100;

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
    /// Its capacity under the limits that it last met.
    capacity: Option<(Limits, usize)>,
}

/// What a pattern's stages and `unless` clauses read.
pub(crate) fn reads(program: &Program, pattern: &Pattern) -> Reads {
    let bodies = pattern.stages.iter().flat_map(|stage| &stage.parts).chain(pattern.guards.iter().map(|it| &it.body));
    let (mut reads, shape) = (Reads::of(program, bodies.flatten()), Shape(pattern));
    let places = if pattern.while_alive { shape.places() } else { vec![] };
    for (_, ty) in places.into_iter().flat_map(|place| shape.needed_alive(program, place)) {
        reads.state.extend((!reads.state.contains(&ty)).then_some(ty));
    }
    reads
}

/// The most partial matches that an automaton may hold: as many as a tick may make rows, unless they take more than
/// [`BYTES_PER_ROW`] each of the usual number.
fn capacity(nodes: &[Node], limits: Limits) -> usize {
    let held = nodes.iter().filter(|node| node.role != node::Role::Complete);
    let bytes = |node: &Node| {
        8 * (node.partials.types.len() + 3 * node.head.len()) + 48 * (2 + node.edges.len() + node.sentries.len())
    };
    let room = limits.rows.max(Limits::default().rows).saturating_mul(BYTES_PER_ROW);
    let most = limits.rows.min(room / held.map(bytes).max().unwrap_or(1) as u64);
    most.try_into().unwrap_or(usize::MAX)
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
        Matcher { pattern: index, nodes, upstream_faults, outcome, scratch: Scratch::default(), found, capacity: None }
    }

    /// One that follows only a share of the pattern, and reports `P.partial` only if it `keeps_open`.
    pub fn of_share(program: &Program, index: usize, share: Share, keeps_open: bool) -> Matcher {
        let mut matcher = Matcher::new(program, index);
        share::restrict(program, index, &mut matcher.nodes, share);
        matcher.outcome.keeps_open = keeps_open;
        matcher
    }

    /// Ends its matching for good.
    pub fn stop(&mut self) {
        self.nodes = vec![];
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
        let limits = scene.meter.limits;
        self.capacity.take_if(|(known, _)| *known != limits);
        let &mut (_, capacity) = self.capacity.get_or_insert_with(|| (limits, capacity(&self.nodes, limits)));
        let Matcher { nodes, outcome, scratch, .. } = self;
        let pattern = &scene.program.patterns[self.pattern];
        let (mut turn, mut held) = (Turn { scene, pattern, outcome, scratch, visited: 0, capacity }, 0);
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
