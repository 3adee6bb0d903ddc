//! One state of the automaton, and what happens to its partial matches in a tick.

use smallvec::SmallVec;
use whilom_query::plan::Source;
use whilom_query::program::Change;
use whilom_query::value::{NONE, TypeId, Word};

use super::edge::Edge;
use super::groups::Groups;
use super::keyed::Keyed;
use super::outcome::Outcome;
use super::partials::{Partials, SETTLED, SINCE};
use super::turn::Turn;
use super::watch::Watch;
use crate::error::Trouble;
use crate::exec::Scene;
use crate::table::{ABSENT, Slot};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// It holds the one empty match, for good.
    Start,
    Waiting,
    /// Its matches are complete once their deadline has passed.
    Closing,
    /// Its matches are complete at once.
    Complete,
}

/// An alternative of an `unless`, or the end of an existent that is needed.
#[derive(Debug)]
pub(super) struct Sentry {
    pub watch: Watch,
    /// It spares a partial match in the tick of this stage.
    pub from: Word,
    /// Its `unless`.
    pub guard: Option<usize>,
    /// How many partial matches it has ended.
    pub hits: u64,
}

/// What has become of a node's partial matches so far.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub arrived: u64,
    pub timed_out: u64,
}

#[derive(Debug)]
pub(super) struct Node {
    pub role: Role,
    pub beats_done: usize,
    /// The column of each of the head's variables, if it is bound.
    pub head: Vec<Option<usize>>,
    pub partials: Partials,
    pub edges: Vec<Edge>,
    /// Whether a partial match ends when it is extended.
    pub consumes: bool,
    pub sentries: Vec<Sentry>,
    /// The columns that name an existent which must not have ended.
    pub needs_alive: Vec<(usize, TypeId)>,
    /// The partial matches by the variables of `once per`, if those are bound.
    pub once: Option<Groups>,
    pub tally: Tally,
}

impl Node {
    /// The last stage in whose tick one of its sentries spares a partial match.
    pub fn latest_guard(&self) -> Word {
        self.sentries.iter().map(|sentry| sentry.from).max().unwrap_or(-1)
    }

    /// Runs a tick, after every node that leads here. `later` begins with the node whose index is `next`.
    ///
    /// A match is extended before an `unless` can hit it, since that holds strictly between stages. A newborn is held
    /// as soon as something in this tick can see it, and no sooner.
    pub fn step(&mut self, (next, later): (usize, &mut [Node]), turn: &mut Turn) -> Result<(), Trouble> {
        if self.partials.held.is_empty() && self.partials.newborn.is_empty() {
            return Ok(());
        }
        if self.role == Role::Complete {
            self.complete_newborn(turn);
            return Ok(());
        }
        while let Some(slot) = self.partials.take_waking(turn.scene.now) {
            self.edges.iter_mut().for_each(|edge| edge.watch.add(slot, self.partials.held.row(slot)));
        }
        let is_eager = self.partials.timing.least_gap == 0;
        if is_eager {
            self.hold_newborn(turn, |_| true)?;
        }
        self.extend((next, later), turn)?;
        if let Some(earliest) = self.sentries.iter().map(|sentry| sentry.from).min() {
            self.hold_newborn(turn, |row| row[SINCE] > earliest)?;
            if self.role == Role::Waiting {
                self.end_overdue(turn);
            }
            self.guard(turn)?;
        }
        self.settle(turn)?;
        self.end_overdue(turn);
        Ok(())
    }

    fn complete_newborn(&mut self, turn: &mut Turn) {
        let newborn = &mut self.partials.newborn;
        newborn.rows().for_each(|row| turn.complete(&self.head, row, newborn.key_width()));
        self.tally.arrived += newborn.len() as u64;
        newborn.clear();
    }

    fn extend(&mut self, (next, later): (usize, &mut [Node]), turn: &mut Turn) -> Result<(), Trouble> {
        for edge in &mut self.edges {
            if let Some((found, len)) = edge.watch.look(turn.scene)? {
                edge.follow(&self.partials.held, (&found, len), &mut later[edge.to - next], self.consumes, turn)?;
            }
        }
        while let Some(slot) = turn.scratch.slots.pop() {
            self.end(slot, turn.outcome);
        }
        Ok(())
    }

    fn guard(&mut self, turn: &mut Turn) -> Result<(), Trouble> {
        let mut hit = std::mem::take(&mut turn.scratch.slots);
        for sentry in 0..self.sentries.len() {
            let Some((found, len)) = self.sentries[sentry].watch.look(turn.scene)? else { continue };
            for at in 0..len {
                let watch = &self.sentries[sentry].watch;
                let met =
                    watch.each_meeting(&self.partials.held, (&found, at), turn.scene.now, |slot, _| hit.push(slot));
                self.sentries[sentry].hits += hit.len() as u64;
                hit.drain(..).for_each(|slot| _ = self.end(slot, turn.outcome));
                turn.account(met, 0)?;
            }
        }
        turn.scratch.slots = hit;
        Ok(())
    }

    fn end_overdue(&mut self, turn: &mut Turn) {
        while let Some(slot) = self.partials.take_overdue(turn.scene.now) {
            if self.role == Role::Closing {
                turn.complete(&self.head, self.partials.held.row(slot), self.partials.held.key_width());
            }
            self.tally.timed_out += 1;
            self.end(slot, turn.outcome);
        }
    }

    /// Holds the newborn that pass a test, as they are.
    #[inline]
    fn hold_newborn(&mut self, turn: &mut Turn, test: impl Fn(&[Word]) -> bool) -> Result<(), Trouble> {
        if self.partials.newborn.is_empty() {
            return Ok(());
        }
        let mut newborn = std::mem::replace(&mut self.partials.newborn, Keyed::new(0, 0));
        let passing: SmallVec<[Slot; 8]> = newborn.slots().filter(|&slot| test(newborn.row(slot))).collect();
        for &slot in &passing {
            if let Some(held) = self.welcome(newborn.row(slot), turn)? {
                turn.scratch.unsettled.extend((newborn.row(slot)[SINCE] != SETTLED).then_some(held));
            }
        }
        if passing.len() == newborn.len() {
            newborn.clear()
        } else {
            passing.iter().for_each(|&slot| newborn.remove(slot))
        }
        self.partials.newborn = newborn;
        Ok(())
    }

    /// From the next tick on, no `unless` spares what this tick has made.
    fn settle(&mut self, turn: &mut Turn) -> Result<(), Trouble> {
        // Every row leaves before any comes back, as it might come back to the slot of one that has ended.
        for slot in std::mem::take(&mut turn.scratch.unsettled) {
            if self.end(slot, turn.outcome) {
                turn.merge(&mut self.partials.newborn, self.partials.held.row(slot));
                self.tally.arrived -= 1;
            }
        }
        if self.partials.newborn.is_empty() {
            return Ok(());
        }
        let mut newborn = std::mem::replace(&mut self.partials.newborn, Keyed::new(0, 0));
        let mut row = std::mem::take(&mut turn.scratch.row);
        for born in newborn.rows() {
            row.clear();
            row.extend_from_slice(born);
            row[SINCE] = SETTLED;
            self.welcome(&row, turn)?;
        }
        newborn.clear();
        (self.partials.newborn, turn.scratch.row) = (newborn, row);
        Ok(())
    }

    /// Holds a partial match that could come to something. It gives the slot unless the match merges or is dropped.
    #[inline]
    fn welcome(&mut self, row: &[Word], turn: &mut Turn) -> Result<Option<Slot>, Trouble> {
        if self.once.is_some() && turn.outcome.is_spent(&self.head, row) {
            return Ok(None);
        }
        for &(column, ty) in &self.needs_alive {
            if has_ended(turn.scene, ty, row[column])? {
                return Ok(None);
            }
        }
        let slot = turn.merge(&mut self.partials.held, row);
        if let Some(slot) = slot {
            self.tally.arrived += 1;
            self.enrol(slot, turn.outcome);
        }
        Ok(slot)
    }

    /// Puts a newly held partial match where its stages, guards and timers find it.
    pub fn enrol(&mut self, slot: Slot, outcome: &mut Outcome) {
        let is_awake = self.partials.schedule(slot);
        let row = self.partials.held.row(slot);
        self.edges.iter_mut().filter(|_| is_awake).for_each(|edge| edge.watch.add(slot, row));
        self.sentries.iter_mut().filter(|it| row[SINCE] > it.from).for_each(|it| it.watch.add(slot, row));
        self.once.iter_mut().for_each(|groups| _ = groups.add(slot, row));
        if self.role != Role::Start && outcome.keeps_open {
            let head = self.head.iter().map(|column| column.map_or(NONE, |column| row[column]));
            let open_rows = &mut self.partials.open_rows;
            open_rows.resize(open_rows.len().max(slot as usize + 1), ABSENT);
            open_rows[slot as usize] = outcome.open.hold([self.beats_done as Word].into_iter().chain(head));
        }
    }

    /// Ends a partial match, and tells whether it was still held.
    pub fn end(&mut self, slot: Slot, outcome: &mut Outcome) -> bool {
        let is_held = self.partials.held.holds(slot);
        if is_held {
            self.edges.iter_mut().for_each(|edge| edge.watch.remove(slot));
            self.sentries.iter_mut().for_each(|sentry| sentry.watch.remove(slot));
            self.once.iter_mut().for_each(|groups| _ = groups.remove(slot));
            if outcome.keeps_open {
                outcome.open.release(self.partials.open_rows[slot as usize]);
            }
            self.partials.held.remove(slot);
        }
        is_held
    }
}

/// Whether an existent ended before this tick.
fn has_ended(scene: &Scene, ty: TypeId, id: Word) -> Result<bool, Trouble> {
    if scene.state.table(ty).slot_of(id) != ABSENT {
        return Ok(false);
    }
    let ended = scene.history.for_scan(scene, Source::Log(ty, Change::End), None)?.expect("a log is history");
    let marks = scene.program.tree.child(ty).map(|child| ended.table().rows().column(child.mark));
    let is_real =
        |slot: Slot| marks.is_none_or(|marks| !whilom_query::program::Mark::Stored.is_in(marks[slot as usize]));
    Ok(ended.table().index(&[0]).matches(&[&[id]], 1).any(|(_, slot)| is_real(slot)))
}
