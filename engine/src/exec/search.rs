//! Answers "is there any", "the last before" and "the first after" from the rows at one end of a scan. The body is run
//! on a few of them, and then on more and more for the origins that have found nothing.

use whilom_query::plan::Search;
use whilom_query::program::VarId;
use whilom_query::value::{NONE, Word};

use super::frame::Frame;
use super::nested::Origins;
use super::runner::{Flow, Runner, Sink};
use crate::table::Slot;

const FIRST_DEPTH: usize = 2;
const DEEPENING: usize = 8;

/// One run of a body that is being searched.
pub(super) struct Round {
    origin: VarId,
    /// How many rows the scan gives for each of its batch.
    depth: usize,
    /// The origins for which it had more, ascending.
    cut: Vec<u32>,
}

impl<'a> Runner<'a> {
    /// The sink may be given a solution twice, and the origins ascend only within a batch.
    pub fn search(&mut self, search: Search, origins: &Origins<'a>, sink: &mut Sink<'_, 'a>) -> Flow {
        let (mut open, mut depth) = (Vec::from_iter(0..origins.len() as u32), FIRST_DEPTH);
        let mut found = vec![false; origins.len()];
        while !open.is_empty() {
            self.rounds.push(Round { origin: search.origin, depth, cut: vec![] });
            let flow = self.run_branch(origins, 0, &open, &mut |runner, inner| {
                let values = inner.column(search.value.unwrap_or(search.origin));
                let solutions = inner.column(search.origin).iter().zip(values);
                solutions.for_each(|(&origin, &value)| found[origin as usize] |= value != NONE);
                sink(runner, inner)
            });
            open = self.rounds.pop().expect("the round was begun").cut;
            flow?;
            open.retain(|&origin| !found[origin as usize]);
            depth = depth.saturating_mul(DEEPENING);
        }
        Ok(())
    }

    /// Leaves of each row's matches those that this round tries, and any that tie with the last of them.
    pub fn cut_short(&mut self, search: Search, stretches: &mut [&[Slot]], order: &[Word], frame: &Frame) {
        let round = self.rounds.iter_mut().rfind(|it| it.origin == search.origin).expect("the body is being searched");
        for (stretch, &origin) in stretches.iter_mut().zip(frame.column(search.origin)) {
            let (all, word) = (*stretch, |slot: &Slot| order[*slot as usize]);
            if all.len() <= round.depth {
                continue;
            }
            *stretch = if search.from_last {
                &all[all.partition_point(|slot| word(slot) < word(&all[all.len() - round.depth]))..]
            } else {
                &all[..all.partition_point(|slot| word(slot) <= word(&all[round.depth - 1]))]
            };
            round.cut.extend((stretch.len() < all.len()).then_some(origin as u32));
        }
    }
}
