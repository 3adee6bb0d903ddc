//! Effects that wait for a later tick.

use std::collections::BTreeMap;

use whilom_query::value::Tick;

use super::Proposal;
use crate::table::{Rows, sorted};

#[derive(Debug, Default)]
pub(crate) struct Pending(BTreeMap<Tick, Vec<Proposal>>);

impl Pending {
    pub fn add(&mut self, tick: Tick, proposal: Proposal) {
        let due = self.0.entry(tick).or_default();
        match due.iter_mut().find(|it| it.is_like(&proposal)) {
            Some(like) => like.rows.append(&proposal.rows),
            None => due.push(proposal),
        }
    }

    /// Adds each row of a proposal for its own tick.
    pub fn add_each(&mut self, ticks: &[Tick], proposal: &Proposal) {
        for rows in sorted(&[ticks], ticks.len()).chunk_by(|&a, &b| ticks[a as usize] == ticks[b as usize]) {
            self.add(ticks[rows[0] as usize], proposal.with_rows(proposal.rows.gather(rows)));
        }
    }

    pub fn next(&self) -> Option<Tick> {
        self.0.keys().next().copied()
    }

    pub fn due(&self, tick: Tick) -> &[Proposal] {
        self.0.get(&tick).map_or(&[], Vec::as_slice)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Proposal> {
        self.0.values().flatten()
    }

    pub fn take(&mut self, tick: Tick) -> Vec<Proposal> {
        self.0.remove(&tick).unwrap_or_default()
    }

    /// Everything that waits, with like proposals joined and each row followed by its tick.
    pub fn joined(&self) -> Vec<Proposal> {
        let mut joined: Vec<Proposal> = vec![];
        for (&tick, proposal) in self.0.iter().flat_map(|(tick, due)| due.iter().map(move |it| (tick, it))) {
            let rows: Rows = proposal.rows.clone().with_constant(tick);
            match joined.iter_mut().find(|it| it.is_like(proposal)) {
                Some(like) => like.rows.append(&rows),
                None => joined.push(proposal.with_rows(rows)),
            }
        }
        joined
    }
}
