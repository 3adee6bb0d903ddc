//! Makes a table fit a terminal: the widest texts are cut first, and the last columns go if that is not enough.

use super::column::Column;

/// A text is not cut to less than this, which leaves a date whole.
const LEAST_TEXT: usize = 10;

/// Returns whether any column was narrowed.
pub fn fit(columns: &mut Vec<Column>, terminal: usize) -> bool {
    // Each column has a bar and two spaces, and one more bar closes the line.
    let room = |columns: &[Column]| terminal.saturating_sub(3 * columns.len() + 1);
    let least = |column: &Column| column.least_width(LEAST_TEXT);
    while columns.len() > 1 && columns.iter().map(least).sum::<usize>() > room(columns) {
        columns.pop();
    }
    let room = room(columns).max(1);
    let under = |cap: usize, column: &Column| column.width().min(cap).max(least(column)).min(room);
    let fits = |&cap: &usize| columns.iter().map(|column| under(cap, column)).sum::<usize>() <= room;
    let cap = (1..=room).rev().find(fits).unwrap_or(1);
    let mut is_cut = false;
    for column in columns {
        let width = under(cap, column);
        is_cut |= width < column.width();
        column.narrow_to(width);
    }
    is_cut
}
