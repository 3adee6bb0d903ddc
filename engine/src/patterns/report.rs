//! What a matcher can say about itself: the stories that are open, and where the others were lost.

use whilom_query::program::{Pattern, Program};
use whilom_query::value::{ESCHATON, NONE, Word};

use super::Matcher;
use super::keyed::{Keyed, hash_of};
use super::node::Node;
use super::shape::Shape;
use crate::crew::Crew;
use crate::error::Error;
use crate::table::{Rows, Slot};

/// How many partial matches a stage or `unless` has let through, and how many it has lost.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Passage {
    pub passed: u64,
    pub lost: u64,
}

/// For each stage and then for each `unless`, what has come of the partial matches of every worker so far.
pub(crate) fn passages(pattern: &Pattern, matchers: &[&Matcher], crew: &Crew) -> Result<[Vec<Passage>; 2], Error> {
    let own = matchers.iter().flat_map(|matcher| matcher.passages(pattern)).flatten();
    let counts: Vec<Word> = own.flat_map(|it| [it.passed as Word, it.lost as Word]).collect();
    let mut stages = vec![Passage::default(); pattern.stages.len() + pattern.guards.len()];
    for (counts, at) in crew.gather(&counts)?.concat().chunks_exact(2).zip((0..stages.len()).cycle()) {
        stages[at].passed += counts[0] as u64;
        stages[at].lost += counts[1] as u64;
    }
    let guards = stages.split_off(pattern.stages.len());
    Ok([stages, guards])
}

impl Matcher {
    /// How many partial matches it holds.
    pub fn held(&self) -> usize {
        self.nodes.iter().skip(1).map(|node| node.partials.held.len()).sum()
    }

    /// A partial match for each row of `P.partial`: the one that lasts longest, and of those the smallest.
    ///
    /// The columns are the head's, a whole witness, and the last tick in which it can go on, or `eschaton`. They
    /// come in so many batches, and those of one row are in one batch.
    pub fn open_stories(&self, program: &Program, batches: usize) -> impl Iterator<Item = Rows> {
        let mut sorted = vec![vec![]; batches];
        for (at, node) in self.nodes.iter().enumerate().skip(1) {
            for slot in node.partials.held.slots() {
                let row = node.partials.held.row(slot);
                let hash = hash_of(node.head.iter().map(|column| column.map_or(NONE, |column| row[column])));
                sorted[(hash % batches as u64) as usize].push((at as u32, slot));
            }
        }
        sorted.into_iter().map(move |batch| self.stories_of(program, &batch))
    }

    /// Each partial match is given by its node and its slot.
    fn stories_of(&self, program: &Program, batch: &[(u32, Slot)]) -> Rows {
        let pattern = &program.patterns[self.pattern];
        let (key_width, width) = (1 + pattern.outputs.len(), pattern.witness.types.len());
        let (mut best, mut story) = (Keyed::new(key_width, key_width + width + 1), vec![]);
        for &(node, slot) in batch {
            let node = &self.nodes[node as usize];
            let (partials, row) = (&node.partials, node.partials.held.row(slot));
            story.clear();
            story.push(node.beats_done as Word);
            story.extend(node.head.iter().map(|column| column.map_or(NONE, |column| row[column])));
            story.extend_from_slice(&row[partials.held.key_width()..]);
            story.resize(key_width + width, NONE);
            story.push(partials.timing.deadline(row).unwrap_or(ESCHATON));
            let (slot, _) = best.insert(&story);
            let (kept, offered) = (best.rest_mut(slot), &story[key_width..]);
            if offered[width] > kept[width] {
                kept.copy_from_slice(offered);
            } else if offered[width] == kept[width] {
                pattern.witness.keep_smaller(kept, offered, &program.vocabulary);
            }
        }
        let mut rows = Rows::new(key_width + width);
        best.rows().for_each(|row| rows.push(row[1..].iter().copied()));
        rows
    }

    fn passages(&self, pattern: &Pattern) -> [Vec<Passage>; 2] {
        let mut stages = vec![Passage::default(); pattern.stages.len()];
        let mut guards = vec![Passage::default(); pattern.guards.len()];
        for (place, node) in Shape(pattern).places().into_iter().zip(&self.nodes).skip(1) {
            if place.progress == 0 {
                stages[place.stage - 1].passed = node.tally.arrived;
            }
            stages.get_mut(place.stage).into_iter().for_each(|stage| stage.lost += node.tally.timed_out);
            add_guards(node, &mut guards);
        }
        [stages, guards]
    }
}

/// Each `unless` of a node sees what those before it have left.
fn add_guards(node: &Node, guards: &mut [Passage]) {
    let mut left = node.tally.arrived;
    for sentries in node.sentries.chunk_by(|a, b| a.guard == b.guard) {
        let (Some(guard), hits) = (sentries[0].guard, sentries.iter().map(|it| it.hits).sum::<u64>()) else { continue };
        left = left.saturating_sub(hits);
        guards[guard].passed += left;
        guards[guard].lost += hits;
    }
}
