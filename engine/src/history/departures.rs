//! When and where each child last left its table, so that a sleeper is found by its id without a table of every sleep.
//!
//! Siblings have consecutive ids and leave together, so this has about one entry for each domain that has been awake.

use rangemap::RangeInclusiveMap;
use whilom_query::program::{Change, Mark, Program};
use whilom_query::value::{Tick, TypeId, Word};

use super::Chronicle;
use crate::error::Error;
use crate::state::Delta;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Departure {
    pub tick: Tick,
    /// The owner in whose memory it was stored, unless it ended.
    pub stored_in: Option<Word>,
}

#[derive(Debug)]
pub(super) struct Departures {
    /// Those of the id, the owner and the mark.
    columns: [usize; 3],
    by_id: RangeInclusiveMap<Word, Departure>,
}

impl Departures {
    pub fn read(program: &Program, chronicle: &Chronicle, ty: TypeId, last: Tick) -> Result<Departures, Error> {
        let child = program.tree.child(ty).expect("only children sleep");
        let mut all = Departures { columns: [0, child.column, child.mark], by_id: RangeInclusiveMap::new() };
        chronicle.each_stretch_of(program, ty, Change::End, 0..=last, &all.columns.clone(), &mut |log| {
            all.note([0, 1, 2].map(|at| log.rows.column(at)), |row| log.ticks[row]);
            Ok(())
        })?;
        Ok(all)
    }

    pub fn add(&mut self, tick: Tick, delta: &Delta) {
        self.note(self.columns.map(|at| delta.ended.rows().column(at)), |_| tick);
    }

    fn note(&mut self, [ids, owners, marks]: [&[Word]; 3], tick: impl Fn(usize) -> Tick) {
        let departure = |row: usize| Departure {
            tick: tick(row),
            stored_in: Mark::Stored.is_in(marks[row]).then_some(owners[row]),
        };
        let mut first = 0;
        for next in 1..=ids.len() {
            if next == ids.len() || ids[next] != ids[next - 1] + 1 || departure(next) != departure(first) {
                self.by_id.insert(ids[first]..=ids[next - 1], departure(first));
                first = next;
            }
        }
    }

    pub fn of(&self, id: Word) -> Option<Departure> {
        self.by_id.get(&id).copied()
    }
}
