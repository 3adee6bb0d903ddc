//! What every node shares while one tick is matched.

use whilom_query::diagnostic::Diagnostic;
use whilom_query::program::Pattern;
use whilom_query::value::{NONE, Word};

use super::keyed::Keyed;
use super::outcome::Outcome;
use crate::error::{Error, Trouble};
use crate::exec::Scene;
use crate::table::Slot;

/// The work between two looks at the meter, which all threads share.
const UNMETERED: usize = 1 << 12;

/// Buffers that are empty between ticks.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    pub row: Vec<Word>,
    pub slots: Vec<Slot>,
    /// The partial matches that are held while an `unless` still spares them.
    pub unsettled: Vec<Slot>,
}

pub(super) struct Turn<'t, 's> {
    pub scene: &'t Scene<'s>,
    pub pattern: &'t Pattern,
    pub outcome: &'t mut Outcome,
    pub scratch: &'t mut Scratch,
    /// The partial matches that were looked at and are not yet on the meter.
    pub visited: usize,
    /// The most partial matches that the pattern may hold.
    pub capacity: usize,
}

impl Turn<'_, '_> {
    /// Adds a row that ends with a witness and gives its slot, or keeps the smaller witness if its key is there.
    #[inline]
    pub fn merge(&self, rows: &mut Keyed, row: &[Word]) -> Option<Slot> {
        let (slot, is_new) = rows.insert(row);
        if !is_new {
            let offered = &row[rows.key_width()..];
            self.pattern.witness.keep_smaller(rows.rest_mut(slot), offered, &self.scene.program.vocabulary);
        }
        is_new.then_some(slot)
    }

    /// Makes a match of a partial match whose witness begins at `witness`.
    pub fn complete(&mut self, head: &[Option<usize>], row: &[Word], witness: usize) {
        let mut whole = std::mem::take(&mut self.scratch.row);
        whole.clear();
        whole.extend(head.iter().map(|column| column.map_or(NONE, |column| row[column])));
        whole.extend_from_slice(&row[witness..]);
        let (slot, is_new) = self.outcome.matches.insert(&whole);
        if !is_new {
            let vocabulary = &self.scene.program.vocabulary;
            self.pattern.witness.keep_smaller(self.outcome.matches.rest_mut(slot), &row[witness..], vocabulary);
        }
        self.scratch.row = whole;
    }

    /// Counts partial matches that were looked at, and stops a runaway.
    #[inline]
    pub fn account(&mut self, visited: usize, held: usize) -> Result<(), Trouble> {
        self.visited += visited;
        let meter = self.scene.meter;
        if held > self.capacity {
            return Err(self.explosion().into());
        }
        if self.visited >= UNMETERED {
            if meter.is_cancelled() {
                return Err(Error::cancelled().into());
            }
            if meter.visit(std::mem::take(&mut self.visited)) > meter.limits.visits() {
                return Err(meter.limits.too_many_visits(self.pattern.span).into());
            }
        }
        Ok(())
    }

    #[cold]
    fn explosion(&self) -> Diagnostic {
        let (name, limit) = (&self.scene.program.ty(self.pattern.ty).name, self.capacity);
        let remedy = match self.pattern.within {
            Some(_) => "shorten its `within`",
            None => "give it a `within`, so that old ones end",
        };
        Diagnostic::error(self.pattern.span, format!("pattern {name} holds more than {limit} partial matches"))
            .note("every combination of events is one, so a character who meets everyone multiplies them")
            .help(format!(
                "{remedy}, write `then first`, take variables out of its head, add `once per`, or raise `--max-rows`"
            ))
    }
}
