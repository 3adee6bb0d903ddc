//! Matches a pattern with hindsight, holding no partial matches.
//!
//! When the future is known, a partial match need not wait for it. The events of a stretch of history are put in an
//! `index` for each stage, and a `walker` follows each first event through them, depth first, along the automaton's own
//! edges. A path that comes to nothing mostly costs one bit of a `filter`, where
//! the automaton would store, index, time and remove it.
//!
//! It serves a pattern that has a `within`, and whose stages and `unless` clauses are each an event and comparisons.

mod filter;
mod index;
mod walker;

use whilom_query::program::{Change, Program};
use whilom_query::value::{TypeId, Word};

pub(crate) use self::index::Almanac;
use self::index::Selection;
pub(crate) use self::walker::Walker;
use super::direct::{Check, Operand};
use super::node::{Node, Role};
use super::partials::Timing;
use super::share::{Claim, Share, restrict};
use super::watch::Watch;
use super::{build, capacity};
use crate::limits::Limits;
use whilom_query::value::scalar::Op;

/// An automaton as a walker reads it.
pub(crate) struct Trail {
    pattern: usize,
    stops: Vec<Stop>,
    selections: Vec<Selection>,
    /// The kinds of event that it reads.
    pub tracks: Vec<(TypeId, Change)>,
    /// The pattern's `within`.
    pub window: i64,
    /// How many partial matches a walker may meet within a window. At first it is as many as the automaton could hold.
    pub capacity: usize,
}

/// A node.
struct Stop {
    role: Role,
    timing: Timing,
    consumes: bool,
    head: Vec<Option<usize>>,
    key_width: usize,
    width: usize,
    ways: Vec<Way>,
    /// Each `unless`, with the stage in whose tick it spares a partial match.
    guards: Vec<(Lookout, Word)>,
    latest_guard: Word,
}

/// An edge.
struct Way {
    lookout: Lookout,
    to: usize,
    recipe: Vec<Operand>,
    completes: Word,
    claim: Option<Claim>,
    /// For each way on from where it leads, the selection and what gives its key. None are known if that is the end.
    onward: Vec<(usize, Vec<Operand>)>,
}

/// Finds the events for which a body holds.
struct Lookout {
    selection: usize,
    /// The partial match's columns that give the selection's key.
    key: Vec<usize>,
    /// The key's equalities too, since keys share buckets.
    checks: Vec<Check>,
}

fn place<T: PartialEq>(items: &mut Vec<T>, item: T) -> usize {
    items.iter().position(|known| *known == item).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    })
}

impl Trail {
    /// One share of a pattern, if that can be walked.
    pub fn of(program: &Program, index: usize, share: Share, limits: Limits) -> Option<Trail> {
        let pattern = &program.patterns[index];
        let window = pattern.within.filter(|_| pattern.once.is_empty())?;
        let mut nodes = build::nodes(program, pattern);
        restrict(program, index, &mut nodes, share);
        let (stops, selections, tracks) = Default::default();
        let mut trail = Trail { pattern: index, stops, selections, tracks, window, capacity: capacity(&nodes, limits) };
        trail.stops = nodes.iter().map(|node| trail.stop(node)).collect::<Option<_>>()?;
        for (from, nth) in nodes.iter().enumerate().flat_map(|(at, it)| (0..it.edges.len()).map(move |nth| (at, nth))) {
            let Way { to, recipe, .. } = &trail.stops[from].ways[nth];
            let key = |it: &Way| (it.lookout.selection, it.lookout.key.iter().map(|&at| recipe[at]).collect());
            trail.stops[from].ways[nth].onward = trail.stops[*to].ways.iter().map(key).collect();
        }
        Some(trail)
    }

    fn stop(&mut self, node: &Node) -> Option<Stop> {
        let mut stop = Stop {
            role: node.role,
            timing: node.partials.timing,
            consumes: node.consumes,
            head: node.head.clone(),
            key_width: node.partials.held.key_width(),
            width: node.partials.types.len(),
            ways: vec![],
            guards: vec![],
            latest_guard: node.latest_guard(),
        };
        for edge in &node.edges {
            let (lookout, recipe) = (self.lookout(&edge.watch)?, edge.recipe.clone());
            stop.ways.push(Way {
                lookout,
                to: edge.to,
                recipe,
                completes: edge.completes,
                claim: edge.claim.clone(),
                onward: vec![],
            });
        }
        for sentry in &node.sentries {
            stop.guards.push((self.lookout(&sentry.watch)?, sentry.from));
        }
        node.needs_alive.is_empty().then_some(stop)
    }

    fn lookout(&mut self, watch: &Watch) -> Option<Lookout> {
        let opening = watch.whole_opening()?;
        let (columns, key) = opening.keys.clone();
        let equal = |(&found, &held)| Check::Compare(Op::Eq, Operand::Found(found), Operand::Held(held));
        let checks = columns.iter().zip(&key).map(equal).chain(opening.checks.iter().cloned()).collect();
        let track = place(&mut self.tracks, (opening.ty, opening.change));
        let selection = place(&mut self.selections, Selection { track, sieve: opening.sieve.clone(), columns });
        Some(Lookout { selection, key, checks })
    }
}
