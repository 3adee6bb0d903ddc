//! The ids that an existent has used.

use std::borrow::Cow;

use whilom_query::program::Program;
use whilom_query::value::{NONE, Ty, TypeId, Word};

use crate::domains::GENERATED;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Ids {
    /// Fresh ids count from above this.
    pub top: Word,
    /// No id above this has ended, so starting one needs no look at history.
    pub top_ended: Word,
    /// The greatest id that this tick has put off starting. It counts from the next tick.
    pub top_delayed: Word,
}

impl Default for Ids {
    fn default() -> Ids {
        Ids { top: 0, top_ended: NONE, top_delayed: 0 }
    }
}

/// The greatest of some ids. Texts have no order here, so any of them counts as the greatest word.
pub(crate) fn top_of(ids: &[Word], ty: Ty) -> Word {
    if ty.is_interned() && !ids.is_empty() { Word::MAX } else { ids.iter().copied().max().unwrap_or(NONE) }
}

/// Leaves out the ids that `refine` has given, from which fresh ones do not count.
pub(super) fn given_ids<'i>(program: &Program, ty: TypeId, ids: &'i [Word]) -> Cow<'i, [Word]> {
    match program.tree.child(ty) {
        Some(_) => ids.iter().copied().filter(|&id| id < GENERATED).collect(),
        None => ids.into(),
    }
}

impl Ids {
    /// Keeps fresh ids above these.
    pub fn reserve(&mut self, ids: &[Word], ty: Ty) {
        self.top = self.top.max(top_of(ids, ty));
    }
}
