//! Where a type's columns are in the tables that hold its rows.
//!
//! | table | columns |
//! |---|---|
//! | state, `.start`, `.end`, `.expire` | stored, the tick at which the row started |
//! | updates | stored, the mask of the columns that `set` changed |
//! | an event | stored |
//! | a log of any of those | the same, the tick |
//! | versions | stored, from, to |
//! | lifetimes | identity, start, end, whether it is the row's first |
//!
//! The stored columns are the declared ones, and for a decaying value the tick and rate of its last update.

use crate::program::TypeDef;

/// The widths of a type's rows.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// The leading columns that tell rows apart.
    pub identity: usize,
    /// The columns that the program declares.
    pub declared: usize,
    /// Those, and a decay's. It is also the position of a row's start, mask or `from`.
    pub stored: usize,
    /// The columns of its state or changes. It is also the position of a log's tick.
    pub width: usize,
}

impl Layout {
    /// The layout of a type.
    pub fn of(def: &TypeDef) -> Layout {
        let declared = def.columns.len();
        let stored = declared + if def.decay().is_some() { 2 } else { 0 };
        Layout { identity: def.identity(), declared, stored, width: stored + usize::from(!def.is_event()) }
    }

    /// The columns of a decaying value: its value, tick and rate at the last update.
    pub fn anchor(self) -> [usize; 3] {
        [self.identity, self.declared, self.declared + 1]
    }
}
