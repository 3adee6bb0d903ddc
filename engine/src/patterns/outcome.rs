//! What a tick comes to: its matches, and its changes to `P.partial`.

use smallvec::SmallVec;
use whilom_query::program::Pattern;
use whilom_query::value::{NONE, Ty, Vocabulary, Word};

use super::keyed::Keyed;
use super::open::Open;
use crate::table::{Rows, Slot};

/// What a pattern found in one tick.
#[derive(Debug, Default)]
pub(crate) struct Found {
    /// The pattern's columns, and then the witness.
    pub matches: Rows,
    /// The rows that `P.partial` gains.
    pub opened: Rows,
    /// The rows that it loses.
    pub closed: Rows,
    /// An error, rendered. The pattern fails its readers from this tick on, and stops matching.
    pub fault: Option<String>,
}

impl Found {
    pub(super) fn clear(&mut self) {
        for rows in [&mut self.matches, &mut self.opened, &mut self.closed] {
            if !rows.is_empty() {
                rows.clear();
            }
        }
        self.fault = None;
    }
}

/// Gathers a tick's results.
#[derive(Debug)]
pub(super) struct Outcome {
    /// This tick's matches, by their head.
    pub matches: Keyed,
    pub open: Open,
    /// Whether anything wants `open`.
    pub keeps_open: bool,
    /// The values of `once per` that have had their match.
    pub spent: Keyed,
    /// The head's columns that `once per` names.
    pub once: Vec<usize>,
    pub head_types: Vec<Ty>,
}

impl Outcome {
    pub fn new(pattern: &Pattern, witness_width: usize) -> Outcome {
        let width = pattern.outputs.len();
        let once: Vec<usize> =
            pattern.once.iter().filter_map(|var| pattern.outputs.iter().position(|it| it == var)).collect();
        Outcome {
            matches: Keyed::new(width, width + witness_width),
            open: Open::new(1 + width),
            keeps_open: true,
            spent: Keyed::new(once.len(), once.len()),
            once,
            head_types: pattern.outputs.iter().map(|var| pattern.vars[var.index()].ty).collect(),
        }
    }

    /// Whether `once per` leaves a partial match nothing to come to.
    pub fn is_spent(&self, head: &[Option<usize>], row: &[Word]) -> bool {
        let key: SmallVec<[Word; 4]> =
            self.once.iter().map(|&at| head[at].map_or(NONE, |column| row[column])).collect();
        self.spent.find(&key).is_some()
    }

    /// Moves the tick's matches to `out`, and gives the values of `once per` that they spend.
    pub fn take_matches(&mut self, out: &mut Rows, vocabulary: &Vocabulary) -> Vec<Vec<Word>> {
        let mut spent = vec![];
        if self.once.is_empty() {
            self.matches.rows().for_each(|row| out.push(row.iter().copied()));
        } else {
            for slot in self.smallest_first(vocabulary) {
                let row = self.matches.row(slot);
                let key: Vec<Word> = self.once.iter().map(|&column| row[column]).collect();
                if self.spent.insert(&key).1 {
                    out.push(row.iter().copied());
                    spent.push(key);
                }
            }
        }
        self.matches.clear();
        spent
    }

    fn smallest_first(&self, vocabulary: &Vocabulary) -> Vec<Slot> {
        let mut slots: Vec<Slot> = self.matches.slots().collect();
        slots.sort_unstable_by(|&a, &b| {
            let columns = self.head_types.iter().zip(self.matches.row(a)).zip(self.matches.row(b));
            let mut orders = columns.map(|((&ty, &a), &b)| vocabulary.compare(ty, a, b));
            orders.find(|order| order.is_ne()).unwrap_or(std::cmp::Ordering::Equal)
        });
        slots
    }
}
