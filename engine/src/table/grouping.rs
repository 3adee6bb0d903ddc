//! Numbers the keys of an index.

use whilom_query::value::Word;

use super::packing::{Bounds, Packing, bounds_of};
use super::{RowSet, Rows, Slot};

/// A box of keys may have this many cells for each row, and a few more.
const CELLS_PER_ROW: usize = 4;
const SPARE_CELLS: usize = 64;
/// Rows are numbered in pieces of this many, so that a set of keys is sized by those that are distinct.
const PIECE: usize = 1 << 16;

#[derive(Debug)]
pub(super) enum Grouping {
    /// The keys fill a good part of a box, and each is numbered by its cell. Finding one reads no memory, and
    /// neighbours on a grid have their groups side by side.
    Cells(Packing),
    /// In the order met.
    Met(RowSet),
}

fn bounds(keys: &[&[Word]]) -> Bounds {
    keys.iter().map(|key| bounds_of(key)).collect()
}

impl Grouping {
    /// The way to number some rows' keys, or those of a table that has outgrown `before`.
    pub fn of(keys: &[&[Word]], rows: usize, before: Option<&Grouping>) -> Grouping {
        let packing = match before {
            _ if rows == 0 => None,
            Some(Grouping::Cells(packing)) => packing.grown(&bounds(keys)),
            _ => Packing::of(bounds(keys)),
        };
        match packing.filter(|it| (it.last_cell() as usize) < CELLS_PER_ROW * rows + SPARE_CELLS) {
            Some(packing) => Grouping::Cells(packing),
            None => Grouping::Met(RowSet::new(keys.len(), keys.len())),
        }
    }

    /// How many numbers there are.
    pub fn len(&self) -> usize {
        match self {
            Grouping::Cells(packing) => packing.last_cell() as usize + 1,
            Grouping::Met(set) => set.len(),
        }
    }

    /// The number of each key, or [`ABSENT`](super::ABSENT) for some that no row has.
    pub fn find(&self, keys: &[&[Word]], len: usize, numbers: &mut Vec<u32>) {
        match self {
            Grouping::Cells(packing) => packing.number(keys, len, numbers),
            Grouping::Met(set) => set.find(keys, len, numbers),
        }
    }

    /// The number of the key in each slot, which is made if it is new. A key outside the box gets none.
    pub fn enrol(&mut self, keys: &[&[Word]], slots: &[Slot]) -> Vec<u32> {
        let (mut numbers, mut more) = (Vec::with_capacity(slots.len()), vec![]);
        for piece in slots.chunks(PIECE) {
            let first = piece[0] as usize;
            let is_stretch = piece.iter().zip(piece[0]..).fold(true, |all, (&slot, next)| all & (slot == next));
            let gathered = (!is_stretch).then(|| Rows::gathered(keys, piece));
            let stretch = || keys.iter().map(|key| &key[first..first + piece.len()]).collect();
            let columns = gathered.as_ref().map_or_else(stretch, |rows| rows.columns(..));
            match self {
                Grouping::Cells(packing) => packing.number(&columns, piece.len(), &mut more),
                Grouping::Met(set) => set.insert(&columns, piece.len(), &mut more),
            }
            numbers.extend_from_slice(&more);
        }
        numbers
    }
}
