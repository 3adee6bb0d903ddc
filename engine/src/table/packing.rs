//! Keys whose columns each lie in a narrow range, such as coordinates, ids and variants, as one small int.

use multiversion::multiversion;
use smallvec::SmallVec;
use whilom_query::value::Word;

/// The least and greatest word of each column.
pub(super) type Bounds = SmallVec<[(Word, Word); 4]>;

/// Numbers the cells of a box, like an array of several dimensions.
#[derive(Debug)]
pub(super) struct Packing {
    bounds: Bounds,
    cells: u32,
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
pub(crate) fn bounds_of(words: &[Word]) -> (Word, Word) {
    // Not a `fold`, whose closure could not be inlined here and would be called for each word.
    let (mut low, mut high) = (Word::MAX, Word::MIN);
    for &word in words {
        (low, high) = (low.min(word), high.max(word));
    }
    (low, high)
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
fn pack_column(cells: &mut [Word], words: &[Word], low: Word, span: u32) {
    for (cell, &word) in cells.iter_mut().zip(words) {
        let offset = word.wrapping_sub(low) as u64;
        let packed = (u64::from(*cell as u32) * u64::from(span)).wrapping_add(offset) as Word;
        *cell = if (offset < span.into()) & (*cell >= 0) { packed } else { -1 };
    }
}

/// The same in 32 bits, of which a vector holds twice as many. Outside the box a cell has every bit set.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
fn number_column(cells: &mut [u32], words: &[Word], low: Word, span: u32) {
    for (cell, &word) in cells.iter_mut().zip(words) {
        let offset = word.wrapping_sub(low) as u64;
        let is_inside = ((offset >> 32) as u32 == 0) & ((offset as u32) < span) & (*cell != u32::MAX);
        *cell = if is_inside { cell.wrapping_mul(span).wrapping_add(offset as u32) } else { u32::MAX };
    }
}

fn span((low, high): (Word, Word)) -> Option<u32> {
    u32::try_from(high.checked_sub(low)?).ok()?.checked_add(1)
}

impl Packing {
    /// The box with these bounds, unless it has too many cells to number.
    pub fn of(bounds: Bounds) -> Option<Packing> {
        let cells = bounds.iter().try_fold(1u32, |cells, &it| cells.checked_mul(span(it)?))?;
        Some(Packing { bounds, cells })
    }

    pub fn last_cell(&self) -> u32 {
        self.cells - 1
    }

    pub fn covers(&self, bounds: &Bounds) -> bool {
        self.bounds.iter().zip(bounds).all(|(own, other)| own.0 <= other.0 && other.1 <= own.1)
    }

    /// Whether it is far larger than these bounds need.
    pub fn is_loose_around(&self, bounds: &Bounds) -> bool {
        Packing::of(bounds.clone()).is_some_and(|tight| self.cells / 8 > tight.cells)
    }

    /// A box that also covers these bounds. A side that must move goes half the box's length further, so that keys
    /// which keep growing are renumbered only a few times.
    pub fn grown(&self, bounds: &Bounds) -> Option<Packing> {
        let grow = |(&(low, high), other): (&(Word, Word), &(Word, Word))| {
            let more = (high - low) / 2;
            let low = if other.0 < low { other.0.saturating_sub(more) } else { low };
            (low, if other.1 > high { other.1.saturating_add(more) } else { high })
        };
        Packing::of(self.bounds.iter().zip(bounds).map(grow).collect())
    }

    /// The cell of each row, or [`ABSENT`](super::ABSENT) for one outside the box.
    pub fn number(&self, keys: &[&[Word]], len: usize, cells: &mut Vec<u32>) {
        cells.clear();
        cells.resize(len, 0);
        for (key, &(low, high)) in keys.iter().zip(&self.bounds) {
            number_column(cells, &key[..len], low, (high - low + 1) as u32);
        }
    }

    /// The cell of each row from `first` on, or -1 for one outside the box.
    pub fn pack(&self, keys: &[&[Word]], first: usize, cells: &mut [Word]) {
        cells.fill(0);
        for (key, &(low, high)) in keys.iter().zip(&self.bounds) {
            pack_column(cells, &key[first..first + cells.len()], low, (high - low + 1) as u32);
        }
    }
}
