//! How many rows a type has had at each tick, which takes only the ticks of its starts and ends.

use whilom_query::program::{Change, Program};
use whilom_query::value::{Tick, TypeId, Word};

use super::Chronicle;
use crate::error::Error;
use crate::state::Delta;

#[derive(Debug, Default)]
pub(crate) struct Population {
    /// Ascending ticks, each with the count that holds from it on.
    steps: Vec<(Tick, Word)>,
}

impl Population {
    pub(super) fn read(program: &Program, chronicle: &Chronicle, ty: TypeId, last: Tick) -> Result<Population, Error> {
        let mut changes = vec![];
        for (change, sign) in [(Change::Start, 1), (Change::End, -1)] {
            chronicle.each_stretch_of(program, ty, change, 0..=last, &[], &mut |log| {
                changes.extend(log.ticks.chunk_by(Tick::eq).map(|run| (run[0], sign * run.len() as Word)));
                Ok(())
            })?;
        }
        // The stable sort merges the two ascending halves in one pass.
        changes.sort_by_key(|&(tick, _)| tick);
        let mut population = Population::default();
        for same in changes.chunk_by(|a, b| a.0 == b.0) {
            population.change(same[0].0, same.iter().map(|&(_, by)| by).sum());
        }
        Ok(population)
    }

    /// Adds the next tick's changes.
    pub(super) fn add(&mut self, tick: Tick, delta: &Delta) {
        self.change(tick, delta.started.len() as Word - delta.ended.len() as Word);
    }

    fn change(&mut self, tick: Tick, by: Word) {
        if by != 0 {
            self.steps.push((tick, self.steps.last().map_or(0, |&(_, count)| count) + by));
        }
    }

    pub fn at(&self, tick: Tick) -> Word {
        self.steps[..self.steps.partition_point(|&(from, _)| from <= tick)].last().map_or(0, |&(_, count)| count)
    }
}
