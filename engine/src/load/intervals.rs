//! Merges the intervals of each row that overlap or touch, and parts them into starts and ends.

use rayon::prelude::*;
use whilom_query::value::{ESCHATON, Tick, Word};

use super::series::Rows;

/// What merging left out.
#[derive(Default)]
pub(super) struct Omitted {
    /// Intervals that end in the tick in which they start, and those that end before it.
    pub empty: Sample,
    pub reversed: Sample,
    /// Intervals that joined an earlier one with other values.
    pub overruled: Sample,
}

/// How many rows there are of some kind, and the first in the files' order, with its start.
#[derive(Default)]
pub(super) struct Sample {
    pub count: u64,
    pub first: Option<(usize, Vec<Word>, Tick)>,
}

impl Sample {
    fn add(&mut self, rows: &Rows, row: usize) {
        self.count += 1;
        if self.first.as_ref().is_none_or(|first| row < first.0) {
            self.first = Some((row, rows.columns.iter().map(|column| column[row]).collect(), rows.ticks[row]));
        }
    }
}

/// Leaves the starts in `rows`, and gives the ends. The first `identity` columns tell one row from another.
///
/// Rows that start an interval in the same tick all stay, since the tick's own rules say what becomes of them.
pub(super) fn merge(rows: &mut Rows, identity: usize) -> (Rows, Omitted) {
    let order = by_identity(rows, identity);
    let mut omitted = Omitted::default();
    for row in (0..rows.len()).filter(|&row| rows.ticks[row] >= rows.ends[row]) {
        if rows.ticks[row] == rows.ends[row] { &mut omitted.empty } else { &mut omitted.reversed }.add(rows, row);
    }
    let mut is_start = vec![false; rows.len()];
    let mut ends = vec![ESCHATON; rows.len()];
    let mut opener: Option<usize> = None;
    for row in order.into_iter().map(|(_, row)| row as usize) {
        match opener.filter(|&first| rows.ticks[row] <= ends[first] && rows.compare(first, row, identity).is_eq()) {
            Some(first) => {
                ends[first] = ends[first].max(rows.ends[row]);
                is_start[row] = rows.ticks[row] == rows.ticks[first];
                if !is_start[row] && rows.compare(first, row, rows.columns.len()).is_ne() {
                    omitted.overruled.add(rows, row);
                }
            }
            None => (opener, is_start[row], ends[row]) = (Some(row), true, rows.ends[row]),
        }
    }
    rows.ends = Vec::new();
    let closed =
        |array: &Vec<i64>| array.iter().zip(&ends).filter(|(_, end)| **end != ESCHATON).map(|(x, _)| *x).collect();
    let ends = Rows { ticks: closed(&ends), ends: Vec::new(), columns: rows.columns.par_iter().map(closed).collect() };
    rows.retain(&is_start);
    (ends, omitted)
}

/// The intervals that are not empty, with those of one row together and in order of start. Each comes after a hash of
/// its identity, which decides most comparisons without a look at the columns.
fn by_identity(rows: &Rows, identity: usize) -> Vec<(u32, u32)> {
    let lasting = (0..rows.len()).filter(|&row| rows.ticks[row] < rows.ends[row]);
    let mut order: Vec<(u32, u32)> = lasting.map(|row| (rows.hash(row, identity) as u32, row as u32)).collect();
    order.par_sort_unstable_by(|&(hash_a, a), &(hash_b, b)| {
        let (a, b) = (a as usize, b as usize);
        let by_row = hash_a.cmp(&hash_b).then_with(|| rows.compare(a, b, identity));
        by_row.then_with(|| (rows.ticks[a], a).cmp(&(rows.ticks[b], b)))
    });
    order
}
