//! A matcher as plain rows, for snapshots.

use whilom_query::value::{Ty, Vocabulary, Word};

use super::Matcher;
use super::keyed::Keyed;
use super::node::Node;
use crate::table::{Rows, sorted_rows};

const FAILED: &str = "failed";
const SPENT: &str = "spent";
const TALLIES: &str = "tallies";

/// In the language's order, which depends on no slot or hash.
fn sorted(rows: &Keyed, types: &[Ty], vocabulary: &Vocabulary) -> Rows {
    let mut all = Rows::new(types.len());
    rows.rows().for_each(|row| all.push(row.iter().copied()));
    all.gather(&sorted_rows(&all.columns(..), types, all.len(), vocabulary))
}

impl Node {
    fn counts(&self) -> impl Iterator<Item = u64> {
        [self.tally.arrived, self.tally.timed_out].into_iter().chain(self.sentries.iter().map(|sentry| sentry.hits))
    }

    fn counts_mut(&mut self) -> impl Iterator<Item = &mut u64> {
        let hits = self.sentries.iter_mut().map(|sentry| &mut sentry.hits);
        [&mut self.tally.arrived, &mut self.tally.timed_out].into_iter().chain(hits)
    }
}

impl Matcher {
    /// All that it holds between ticks, as named tables with their columns' types.
    pub fn save(&self, vocabulary: &Vocabulary) -> Vec<(String, Rows, Vec<Ty>)> {
        if self.nodes.is_empty() {
            return vec![(FAILED.into(), Rows::from_columns(vec![vec![1]], 1), vec![Ty::BOOL])];
        }
        let counts: Vec<Word> = self.nodes.iter().flat_map(Node::counts).map(|count| count as Word).collect();
        let mut tables = vec![(TALLIES.into(), Rows::copied(&[&counts], 0..counts.len()), vec![Ty::INT])];
        let spent_types = self.spent_types();
        let nodes = self.nodes.iter().enumerate().skip(1);
        let held = nodes.map(|(index, node)| (index.to_string(), &node.partials.held, &node.partials.types));
        for (name, rows, types) in held.chain([(SPENT.into(), &self.outcome.spent, &spent_types)]) {
            tables.extend((!rows.is_empty()).then(|| (name, sorted(rows, types, vocabulary), types.clone())));
        }
        tables
    }

    /// The tables that it may save, with their columns' types.
    pub fn tables(&self) -> Vec<(String, Vec<Ty>)> {
        let held =
            self.nodes.iter().enumerate().skip(1).map(|(index, node)| (index.to_string(), node.partials.types.clone()));
        held.chain([
            (SPENT.into(), self.spent_types()),
            (TALLIES.into(), vec![Ty::INT]),
            (FAILED.into(), vec![Ty::BOOL]),
        ])
        .collect()
    }

    /// Gives a new matcher one of the tables that were saved, or a stretch of one.
    pub fn restore(&mut self, name: &str, rows: &Rows) {
        let each_row = (0..rows.len()).map(|row| rows.row(row));
        match name {
            FAILED => self.nodes.clear(),
            SPENT => each_row.for_each(|row| _ = self.outcome.spent.insert(&row)),
            TALLIES => {
                let counts = self.nodes.iter_mut().flat_map(Node::counts_mut);
                counts.zip(rows.column(0)).for_each(|(count, &saved)| *count = saved as u64);
            }
            index => {
                let Some(node) = index.parse().ok().and_then(|index: usize| self.nodes.get_mut(index)) else { return };
                for row in each_row {
                    let (slot, _) = node.partials.held.insert(&row);
                    node.enrol(slot, &mut self.outcome);
                }
                self.outcome.open.report(&mut self.found.opened, &mut self.found.closed);
            }
        }
    }

    fn spent_types(&self) -> Vec<Ty> {
        self.outcome.once.iter().map(|&column| self.outcome.head_types[column]).collect()
    }
}
