//! Follows first events to their matches.
//!
//! It gives up where the automaton would do better or past its trail's capacity, and the automaton then takes over.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use smallvec::SmallVec;
use whilom_query::program::Program;
use whilom_query::value::{ESCHATON, NONE, Tick, Word};

use super::filter::Stretch;
use super::index::{Almanac, Events, Sighting};
use super::{Lookout, Stop, Trail, Way};
use crate::history::Log;
use crate::patterns::direct::Values;
use crate::patterns::keyed::{Keyed, hash_of};
use crate::patterns::node::Role;
use crate::patterns::partials::{SETTLED, SINCE};

/// The words of matches that may wait for their ticks to be complete.
const MOST_WAITING: usize = 8 << 20;
/// How often it may walk on from a partial match again, for each that it has met, beyond the first few thousand times.
const MOST_REPEATS: usize = 2;

/// The reason is that the automaton should take over.
struct GiveUp;

pub(crate) struct Walker {
    pub trail: Arc<Trail>,
    program: Arc<Program>,
    /// The last tick of history.
    end: Tick,
    /// By stop, the partial matches of this tick's first events that have led somewhere. Each is followed by the tick
    /// in which it was born, and the last in which it could go on.
    walked: Vec<Keyed>,
    /// By tick.
    matches: BTreeMap<Tick, Keyed>,
    waiting_words: usize,
    /// How many partial matches it had met by each tick of the last window. The automaton holds no more than the rest.
    met_by: VecDeque<(Tick, usize)>,
    met: usize,
    most_met: usize,
    fresh: usize,
    repeats: usize,
    stack: Vec<Word>,
    /// By selection, the part of its filter for this tick's window.
    stretches: Vec<Stretch>,
}

impl Walker {
    pub fn new(trail: Trail, program: Arc<Program>, end: Tick) -> Walker {
        Walker {
            walked: trail.stops.iter().map(|stop| Keyed::new(stop.key_width, stop.width + 2)).collect(),
            stack: vec![0; trail.stops.iter().map(|stop| 2 * stop.width + stop.head.len() + 2).sum()],
            trail: trail.into(),
            program,
            end,
            matches: BTreeMap::new(),
            waiting_words: 0,
            met_by: VecDeque::new(),
            met: 0,
            most_met: 0,
            fresh: 0,
            repeats: 0,
            stretches: vec![],
        }
    }

    /// The next tick after this one that has a first event.
    pub fn next_tick(&self, almanac: &Almanac, after: Tick) -> Option<Tick> {
        let next = |way: &Way| events(almanac, &way.lookout, after + 1, &[]).tick();
        self.trail.stops[0].ways.iter().filter_map(next).min()
    }

    /// How many words its matches take.
    pub fn waiting_words(&self) -> usize {
        self.waiting_words
    }

    /// Follows the first events of a tick, after which the matches through that tick are complete. The almanac must
    /// reach through the pattern's window. If it tells that it has given up, the walker is of no more use.
    pub fn walk(&mut self, almanac: &Almanac, tick: Tick) -> bool {
        while self.met_by.front().is_some_and(|&(then, _)| then.saturating_add(self.trail.window) < tick) {
            self.met_by.pop_front();
        }
        self.met_by.push_back((tick, self.met));
        self.most_met = self.met_by[0].1.saturating_add(self.trail.capacity);
        self.stretches.clear();
        self.stretches.extend(almanac.0.iter().map(|index| index.filter.stretch(tick)));
        self.walked.iter_mut().filter(|walked| !walked.is_empty()).for_each(Keyed::clear);
        let (trail, mut stack, start) = (self.trail.clone(), std::mem::take(&mut self.stack), [SETTLED, 0, 0]);
        let outcome = trail.stops[0].ways.iter().try_for_each(|way| {
            let events = events(almanac, &way.lookout, tick, &start);
            self.follow((&trail, almanac), way, events, &mut start.clone(), (tick, tick), &mut stack)
        });
        self.stack = stack;
        outcome.is_ok()
    }

    /// Takes the matches through a tick.
    pub fn take(&mut self, through: Tick) -> Log {
        let mut log = Log::new(self.program.ty(self.program.patterns[self.trail.pattern].record).columns.len());
        while let Some(entry) = self.matches.first_entry().filter(|entry| *entry.key() <= through) {
            let (tick, matches) = entry.remove_entry();
            matches.rows().for_each(|row| log.rows.push(row.iter().copied()));
            log.ticks.resize(log.rows.len(), tick);
        }
        self.waiting_words -= log.rows.len() * log.rows.width();
        log
    }

    /// Extends a partial match, which was born in one tick, by each of some events through another.
    #[inline]
    fn follow(
        &mut self,
        map: (&Trail, &Almanac),
        way: &Way,
        mut events: Events,
        held: &mut [Word],
        (born, last): (Tick, Tick),
        stack: &mut [Word],
    ) -> Result<(), GiveUp> {
        let since = held[SINCE];
        while let Some(tick) = events.seek(held, &way.lookout.checks, last) {
            held[SINCE] = if tick == born { since } else { SETTLED };
            let (sighting, texts) = (Sighting { held, event: events.take() }, &self.program.vocabulary.texts);
            if way.claim.as_ref().is_some_and(|claim| !claim.covers(|at| sighting.value(way.recipe[at]), texts)) {
                continue;
            }
            self.met += 1;
            if self.met > self.most_met {
                return Err(GiveUp);
            }
            if self.may_go_on(map.1, way, sighting) {
                self.arrive(map, way, sighting, stack)?;
            }
        }
        held[SINCE] = since;
        Ok(())
    }

    #[inline(always)]
    fn may_go_on(&self, almanac: &Almanac, way: &Way, sighting: Sighting) -> bool {
        way.onward.is_empty()
            || way.onward.iter().any(|(selection, key)| {
                let hash = hash_of(key.iter().map(|&operand| sighting.value(operand)));
                almanac.0[*selection].filter.may_have(self.stretches[*selection], hash)
            })
    }

    /// Does all that the automaton would ever do with one new partial match. Most have no future, so its witness is
    /// written only once it is known to have one.
    #[inline(never)]
    fn arrive(
        &mut self,
        map @ (trail, almanac): (&Trail, &Almanac),
        way: &Way,
        sighting: Sighting,
        stack: &mut [Word],
    ) -> Result<(), GiveUp> {
        let (stop, born) = (&trail.stops[way.to], sighting.event[0]);
        let (row, stack) = stack.split_at_mut(stop.width + 2);
        sighting.fill(&mut row[..stop.key_width], &way.recipe);
        let since = row[SINCE].min(way.completes);
        row[SINCE] = if since <= stop.latest_guard { since } else { SETTLED };
        let deadline = stop.timing.deadline(row).unwrap_or(born);
        let (mut ahead, mut soonest) = (SmallVec::<[Events; 2]>::new(), ESCHATON);
        for way in &stop.ways {
            let mut events = events(almanac, &way.lookout, born.saturating_add(stop.timing.least_gap), row);
            soonest = events.seek(row, &way.lookout.checks, deadline).map_or(soonest, |tick| tick.min(soonest));
            ahead.push(events);
        }
        let is_waiting = stop.role == Role::Waiting;
        if if is_waiting { soonest > deadline.min(self.end) } else { deadline > self.end } {
            return Ok(());
        }
        let last = if stop.consumes { soonest } else { deadline };
        let hit = first_hit(almanac, stop, row, (born, last));
        // An `unless` holds strictly between stages, so it does not stop one in its own tick.
        if hit.is_some_and(|hit| !is_waiting || hit < soonest) {
            return Ok(());
        }
        sighting.fill(&mut row[stop.key_width..stop.width], &way.recipe[stop.key_width..]);
        if !is_waiting {
            return self.complete(stop, &row[..stop.width], deadline, stack);
        }
        let life = (born, hit.unwrap_or(last));
        (row[stop.width], row[stop.width + 1]) = life;
        if self.is_worth_walking(way.to, stop, row)? {
            for (way, events) in stop.ways.iter().zip(ahead) {
                self.follow(map, way, events, row, life, stack)?;
            }
        }
        Ok(())
    }

    /// It is not if a twin that lived at least as long, and whose witness is no greater, has been walked on from.
    fn is_worth_walking(&mut self, at: usize, stop: &Stop, row: &[Word]) -> Result<bool, GiveUp> {
        let (slot, is_new) = self.walked[at].insert(row);
        if is_new {
            self.fresh += 1;
            return Ok(true);
        }
        let (twin, offered) = (self.walked[at].rest_mut(slot), &row[stop.key_width..]);
        let (witness, end) = (&self.program.patterns[self.trail.pattern].witness, offered.len() - 2);
        let is_born_in_time = if row[SINCE] == SETTLED { twin[end] <= offered[end] } else { twin[end] == offered[end] };
        let is_smaller = || witness.precedes(offered[..end].iter().copied(), &twin[..end], &self.program.vocabulary);
        if is_born_in_time && twin[end + 1] >= offered[end + 1] && !is_smaller() {
            return Ok(false);
        }
        twin.copy_from_slice(offered);
        self.repeats += 1;
        if self.repeats > MOST_REPEATS * self.fresh + 4096 { Err(GiveUp) } else { Ok(true) }
    }

    fn complete(&mut self, stop: &Stop, row: &[Word], tick: Tick, stack: &mut [Word]) -> Result<(), GiveUp> {
        let (head, witness) = (stop.head.len(), &row[stop.key_width..]);
        let whole = &mut stack[..head + witness.len()];
        whole.iter_mut().zip(&stop.head).for_each(|(word, column)| *word = column.map_or(NONE, |column| row[column]));
        whole[head..].copy_from_slice(witness);
        let matches = self.matches.entry(tick).or_insert_with(|| Keyed::new(head, whole.len()));
        match matches.insert(whole) {
            (_, true) => self.waiting_words += whole.len(),
            (slot, false) => {
                let Program { patterns, vocabulary, .. } = &*self.program;
                patterns[self.trail.pattern].witness.keep_smaller(matches.rest_mut(slot), witness, vocabulary);
            }
        }
        if self.waiting_words > MOST_WAITING { Err(GiveUp) } else { Ok(()) }
    }
}

#[inline]
fn events<'a>(almanac: &'a Almanac, lookout: &Lookout, from: Tick, row: &[Word]) -> Events<'a> {
    almanac.0[lookout.selection].from(from, row, &lookout.key)
}

/// The first tick of a partial match's life in which an `unless` hits it.
#[inline]
fn first_hit(almanac: &Almanac, stop: &Stop, row: &[Word], (born, last): (Tick, Tick)) -> Option<Tick> {
    let mut hit = None;
    for (lookout, stage) in &stop.guards {
        let mut events = events(almanac, lookout, born + Tick::from(row[SINCE] <= *stage), row);
        hit = events.seek(row, &lookout.checks, hit.unwrap_or(last)).or(hit);
    }
    hit
}
