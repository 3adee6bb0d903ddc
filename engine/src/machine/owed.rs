//! A view whose meaning is revised keeps its rows through the revision's tick. Its dataflow starts from the rows of the
//! new meaning, so the difference between the two is added to the changes of the next tick.

use std::collections::BTreeMap;

use whilom_dataflow::{Output, Time};
use whilom_query::value::{TypeId, Word};

use crate::state::Moment;

pub(super) struct Owed {
    pub time: Time,
    /// 1 for a row that is to come, and -1 for one that is to go.
    rows: BTreeMap<(TypeId, Vec<Word>), i64>,
}

impl Owed {
    /// `results` has all the rows of these views under their new meaning.
    pub fn new(moment: &Moment, views: &[TypeId], results: &[Output]) -> Owed {
        let mut owed = Owed { time: Time { tick: moment.now + 1, step: 0 }, rows: BTreeMap::new() };
        for ty in views.iter().flat_map(|&ty| [Some(ty), moment.program.ty(ty).faults]).flatten() {
            let held = moment.state.rows(ty).narrowed(moment.state.layout(ty).declared);
            owed.rows.extend((0..held.len()).map(|row| ((ty, held.row(row).to_vec()), -1)));
        }
        results.iter().for_each(|output| owed.add(output));
        owed.rows.retain(|_, count| *count != 0);
        owed
    }

    fn add(&mut self, output: &Output) {
        let width = output.rows.len() / output.len.max(1);
        for row in (0..output.len).map(|row| &output.rows[row * width..][..width]) {
            *self.rows.entry((output.ty, row.to_vec())).or_default() += if output.added { 1 } else { -1 };
        }
    }

    /// Adds the difference to changes that reach its time.
    pub fn settle(mut self, mut outputs: Vec<Output>) -> Vec<Output> {
        let time = self.time;
        outputs.extract_if(.., |it| it.time == time).for_each(|output| self.add(&output));
        let mut merged = BTreeMap::new();
        for ((ty, row), count) in self.rows.into_iter().filter(|&(_, count)| count != 0) {
            let added = count > 0;
            let output = merged.entry((ty, added)).or_insert(Output { time, ty, added, len: 0, rows: vec![] });
            output.len += 1;
            output.rows.extend(row);
        }
        merged.into_values().chain(outputs).collect()
    }
}
