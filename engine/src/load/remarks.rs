//! The rows that a load has something to say of: how many there are of each sort, and the first.

use super::problem::Problem;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Remark {
    Bad,
    /// It stops before a column that is read.
    Short,
    /// It has more cells than the others, as a separator outside quotes would give it.
    Wide,
    /// A test passes it over for its punctuation alone.
    Near,
    /// It looks like a spreadsheet's sum of the others.
    Total,
    /// It is the header again, as in files that were joined.
    Header,
    /// It has a text such as `NA` in a field that can do without a value.
    Marker,
    /// It gives an affinity no value, and so makes it 0.
    Zeroed,
    /// One of its cells is in quotes that hold what look like further rows.
    Swallowing,
}

impl Remark {
    pub const ALL: [Self; 9] = [
        Self::Bad,
        Self::Short,
        Self::Wide,
        Self::Near,
        Self::Total,
        Self::Header,
        Self::Marker,
        Self::Zeroed,
        Self::Swallowing,
    ];
}

#[derive(Default)]
pub(super) struct Remarks([Option<(u64, Problem)>; Remark::ALL.len()]);

impl Remarks {
    #[cold]
    pub fn add(&mut self, remark: Remark, line: u64, problem: impl FnOnce() -> Problem) {
        self.0[remark as usize].get_or_insert_with(|| (0, problem().on_line(line))).0 += 1;
    }

    pub fn count(&self, remark: Remark) -> u64 {
        self.0[remark as usize].as_ref().map_or(0, |(count, _)| *count)
    }

    pub fn first(&self, remark: Remark) -> Option<&Problem> {
        self.0[remark as usize].as_ref().map(|(_, first)| first)
    }

    /// Adds those of the next block. `first_line` is that block's.
    pub fn absorb(&mut self, block: Self, first_line: u64) {
        for (all, (count, first)) in self.0.iter_mut().zip(block.0).filter_map(|(all, more)| Some((all, more?))) {
            all.get_or_insert_with(|| (0, Problem { line: first.line.map(|line| first_line + line), ..first })).0 +=
                count;
        }
    }

    /// For a file that has rows and no lines.
    pub fn place_by_row(&mut self) {
        self.0.iter_mut().flatten().for_each(|(_, first)| first.by_row = true);
    }
}
