//! Extends partial matches by one event.

use whilom_query::value::Word;

use super::direct::{Meeting, Operand, Values};
use super::keyed::Keyed;
use super::node::Node;
use super::partials::{SETTLED, SINCE};
use super::share::Claim;
use super::turn::Turn;
use super::watch::Watch;
use crate::error::Trouble;
use crate::table::Rows;

/// An alternative of a stage.
#[derive(Debug)]
pub(super) struct Edge {
    pub watch: Watch,
    pub to: usize,
    /// Makes each column of the extended match.
    pub recipe: Vec<Operand>,
    /// The stage that it completes, or [`SETTLED`].
    pub completes: Word,
    /// On an edge from the start, the partial matches that this worker follows, unless that is all.
    pub claim: Option<Claim>,
}

impl Edge {
    /// Gives the target every extension of the `held` matches by what was `found`. If that `consumes` them, it leaves
    /// their slots in the turn's scratch.
    pub fn follow(
        &self,
        held: &Keyed,
        (found, len): (&Rows, usize),
        target: &mut Node,
        consumes: bool,
        turn: &mut Turn,
    ) -> Result<(), Trouble> {
        let (mut extended, mut row) = (std::mem::take(&mut turn.scratch.slots), std::mem::take(&mut turn.scratch.row));
        let latest_guard = target.latest_guard();
        let texts = &turn.scene.program.vocabulary.texts;
        let key_width = target.partials.held.key_width();
        row.resize(self.recipe.len(), 0);
        for at in 0..len {
            let met = self.watch.each_meeting(held, (found, at), turn.scene.now, |slot, meeting| {
                extended.extend(consumes.then_some(slot));
                let (key, witness) = row.split_at_mut(key_width);
                meeting.fill(key, &self.recipe);
                let since = key[SINCE].min(self.completes);
                key[SINCE] = if since <= latest_guard { since } else { SETTLED };
                let is_own = self.claim.as_ref().is_none_or(|claim| claim.covers(|column| key[column], texts));
                if is_own && !self.is_outdone(key, meeting, target, turn) {
                    meeting.fill(witness, &self.recipe[key_width..]);
                    turn.merge(&mut target.partials.newborn, &row);
                }
            });
            turn.account(met, target.partials.newborn.len())?;
            if extended.len() > 2 * held.len() {
                extended.sort_unstable();
                extended.dedup();
            }
        }
        (turn.scratch.slots, turn.scratch.row) = (extended, row);
        Ok(())
    }

    /// Whether the target holds a twin that will share the extension's fate, and whose witness is no greater. Where
    /// many paths lead to one match, most extensions end here, at one lookup and a word or two of their witness.
    #[inline]
    fn is_outdone(&self, key: &[Word], meeting: Meeting, target: &Node, turn: &Turn) -> bool {
        let held = &target.partials.held;
        let twin = if target.consumes || held.is_empty() { None } else { held.find(key) };
        twin.is_some_and(|slot| {
            let offered = self.recipe[key.len()..].iter().map(|&operand| meeting.value(operand));
            let vocabulary = &turn.scene.program.vocabulary;
            !turn.pattern.witness.precedes(offered, &held.row(slot)[key.len()..], vocabulary)
        })
    }
}
