//! What a matcher can say about itself: the stories that are open, and where the others were lost.

use whilom_query::program::{Pattern, Program};
use whilom_query::value::{ESCHATON, NONE, Word};

use super::Matcher;
use super::keyed::Keyed;
use super::node::Node;
use super::shape::Shape;
use crate::table::Rows;

/// How many partial matches a stage or `unless` has let through, and how many it has lost.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Passage {
    pub passed: u64,
    pub lost: u64,
}

impl Matcher {
    /// A partial match for each row of `P.partial`: the one that lasts longest, and of those the smallest.
    ///
    /// The columns are the head's, a whole witness, and the last tick in which it can go on, or `eschaton`.
    pub fn open_stories(&self, program: &Program) -> Rows {
        let pattern = &program.patterns[self.pattern];
        let (key_width, width) = (1 + pattern.outputs.len(), pattern.witness.types.len());
        let (mut best, mut story) = (Keyed::new(key_width, key_width + width + 1), vec![]);
        for node in self.nodes.iter().skip(1) {
            let partials = &node.partials;
            for row in partials.held.rows() {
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
        }
        let mut rows = Rows::new(key_width + width);
        best.rows().for_each(|row| rows.push(row[1..].iter().copied()));
        rows
    }

    /// For each stage and then for each `unless`, what has come of the partial matches so far.
    pub fn passages(&self, pattern: &Pattern) -> [Vec<Passage>; 2] {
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
