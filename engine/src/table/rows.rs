//! Columns of equal length.

use std::ops::Range;
use std::slice::SliceIndex;

use smallvec::{Array, SmallVec};
use whilom_query::value::Word;

use super::gather;

/// Some columns, borrowed.
pub(crate) type Columns<'a> = SmallVec<[&'a [Word]; 8]>;

/// Rows, stored by column. There may be rows and no columns.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Rows {
    columns: Vec<Vec<Word>>,
    len: usize,
}

/// Drops the items at these positions, which ascend.
pub(crate) fn remove_at<T: Copy>(items: &mut Vec<T>, positions: &[u32]) {
    for (gone, &at) in positions.iter().enumerate() {
        let kept = at as usize + 1..positions.get(gone + 1).map_or(items.len(), |&next| next as usize);
        if !kept.is_empty() {
            items.copy_within(kept, at as usize - gone);
        }
    }
    items.truncate(items.len() - positions.len());
}

impl Rows {
    pub fn new(width: usize) -> Rows {
        Rows { columns: vec![vec![]; width], len: 0 }
    }

    pub fn with_room(width: usize, rows: usize) -> Rows {
        Rows { columns: (0..width).map(|_| Vec::with_capacity(rows)).collect(), len: 0 }
    }

    pub fn from_columns(columns: Vec<Vec<Word>>, len: usize) -> Rows {
        debug_assert!(columns.iter().all(|column| column.len() == len));
        Rows { columns, len }
    }

    pub fn into_columns(self) -> Vec<Vec<Word>> {
        self.columns
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    #[inline]
    pub fn column(&self, at: usize) -> &[Word] {
        &self.columns[at]
    }

    #[inline]
    pub fn column_mut(&mut self, at: usize) -> &mut [Word] {
        &mut self.columns[at]
    }

    pub fn columns(&self, range: impl SliceIndex<[Vec<Word>], Output = [Vec<Word>]>) -> Columns<'_> {
        self.columns[range].iter().map(Vec::as_slice).collect()
    }

    /// These columns, in this order.
    pub fn pick(&self, columns: impl IntoIterator<Item = usize>) -> Columns<'_> {
        columns.into_iter().map(|at| self.column(at)).collect()
    }

    pub fn row(&self, at: usize) -> SmallVec<[Word; 16]> {
        self.leading(at, self.width())
    }

    /// The first so many words of a row.
    #[inline]
    pub fn leading<A: Array<Item = Word>>(&self, at: usize, width: usize) -> SmallVec<A> {
        let mut row = SmallVec::from_elem(0, width);
        row.iter_mut().zip(&self.columns).for_each(|(word, column)| *word = column[at]);
        row
    }

    pub fn push(&mut self, row: impl IntoIterator<Item = Word>) {
        self.columns.iter_mut().zip(row).for_each(|(column, word)| column.push(word));
        self.len += 1;
    }

    /// Appends a stretch of rows from as many columns as it has itself.
    pub fn extend(&mut self, from: &[&[Word]], rows: Range<usize>) {
        self.columns.iter_mut().zip(from).for_each(|(column, from)| column.extend_from_slice(&from[rows.clone()]));
        self.len += rows.len();
    }

    /// Appends the rows at these positions, from as many columns as it has itself.
    pub fn extend_at(&mut self, from: &[&[Word]], positions: &[u32]) {
        self.columns.iter_mut().zip(from).for_each(|(column, from)| gather(from, positions, column));
        self.len += positions.len();
    }

    pub fn append(&mut self, other: &Rows) {
        self.extend(&other.columns(..), 0..other.len);
    }

    /// A copy of the rows at these positions.
    pub fn gather(&self, positions: &[u32]) -> Rows {
        Rows::gathered(&self.columns(..), positions)
    }

    /// A copy of the rows at these positions in some columns.
    pub fn gathered(from: &[&[Word]], positions: &[u32]) -> Rows {
        let mut rows = Rows::new(from.len());
        rows.extend_at(from, positions);
        rows
    }

    /// A copy of a stretch of rows in some columns.
    pub fn copied(from: &[&[Word]], rows: Range<usize>) -> Rows {
        Rows { columns: from.iter().map(|column| column[rows.clone()].to_vec()).collect(), len: rows.len() }
    }

    /// The positions of the rows that pass a test.
    pub fn positions(&self, keep: impl Fn(usize) -> bool) -> Vec<u32> {
        (0..self.len as u32).filter(|&at| keep(at as usize)).collect()
    }

    /// Drops the rows that fail a test.
    pub fn retain(&mut self, keep: impl Fn(usize) -> bool) {
        let kept = self.positions(keep);
        if kept.len() < self.len {
            *self = self.gather(&kept);
        }
    }

    /// Drops the rows at these positions, which ascend.
    pub fn remove(&mut self, positions: &[u32]) {
        self.columns.iter_mut().for_each(|column| remove_at(column, positions));
        self.len -= positions.len();
    }

    /// Appends rows that are given a row at a time.
    pub fn extend_by_row<'r>(&mut self, rows: impl ExactSizeIterator<Item = &'r [Word]> + Clone) {
        for (at, column) in self.columns.iter_mut().enumerate() {
            column.extend(rows.clone().map(|row| row[at]));
        }
        self.len += rows.len();
    }

    pub fn push_column(&mut self, column: Vec<Word>) {
        debug_assert_eq!(column.len(), self.len);
        self.columns.push(column);
    }

    /// Adds a column with one word in every row.
    pub fn with_constant(mut self, word: Word) -> Rows {
        self.columns.push(vec![word; self.len]);
        self
    }

    /// Keeps only the leading columns.
    pub fn narrowed(mut self, width: usize) -> Rows {
        self.columns.truncate(width);
        self
    }

    /// Adds each row again with its first two columns exchanged, unless they are equal.
    pub fn mirror(&mut self) {
        let mut mirrored = self.gather(&self.positions(|at| self.columns[0][at] != self.columns[1][at]));
        mirrored.columns.swap(0, 1);
        self.append(&mirrored);
    }

    pub fn clear(&mut self) {
        self.columns.iter_mut().for_each(Vec::clear);
        self.len = 0;
    }
}
