//! Rows as columns, and how they are put in order of tick and made distinct.

use std::cmp::Ordering;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rayon::prelude::*;
use whilom_query::value::{Tick, TypeId, Word};

use super::problem::Problem;
use super::{Effect, Series};

/// Rows are numbered in 32 bits, which halves the room that sorting takes.
const MAX_ROWS: usize = u32::MAX as usize;
/// About how many rows one task searches for duplicates: few enough that its table stays in the cache.
const PIECE_ROWS: usize = 8 << 10;

#[derive(Debug)]
pub(super) struct Rows {
    pub ticks: Vec<Tick>,
    /// Empty unless the rows are intervals.
    pub ends: Vec<Tick>,
    pub columns: Vec<Vec<Word>>,
}

impl Rows {
    pub fn new(width: usize) -> Self {
        Self { ticks: Vec::new(), ends: Vec::new(), columns: vec![Vec::new(); width] }
    }

    pub fn len(&self) -> usize {
        self.ticks.len()
    }

    #[inline]
    pub fn push(&mut self, tick: Tick, end: Option<Tick>, row: &[Word]) {
        self.ticks.push(tick);
        if let Some(end) = end {
            self.ends.push(end);
        }
        self.columns.iter_mut().zip(row).for_each(|(column, &word)| column.push(word));
    }

    /// The ticks, the ends and the columns.
    fn arrays(&mut self) -> Vec<&mut Vec<Word>> {
        [&mut self.ticks, &mut self.ends].into_iter().chain(&mut self.columns).collect()
    }

    /// The one of [`Self::arrays`] at `at`.
    fn array(&self, at: usize) -> &[Word] {
        match at {
            0 => &self.ticks,
            1 => &self.ends,
            _ => &self.columns[at - 2],
        }
    }

    pub fn extend(&mut self, more: &[Rows]) -> Result<(), Problem> {
        if self.len() + more.iter().map(Rows::len).sum::<usize>() > MAX_ROWS {
            return Err(Problem::new(format!("more than {MAX_ROWS} rows are loaded into one type")));
        }
        self.arrays().into_par_iter().enumerate().for_each(|(at, array)| {
            more.iter().for_each(|rows| array.extend_from_slice(rows.array(at)));
        });
        Ok(())
    }

    pub fn append(&mut self, more: Rows) -> Result<(), Problem> {
        if self.len() == 0 {
            *self = more;
            return Ok(());
        }
        self.extend(&[more])
    }

    /// Gives each row of a symmetric type its smaller order.
    pub fn put_smaller_first(&mut self, compare: impl Fn(Word, Word) -> Ordering) {
        if let [first, second, ..] = &mut self.columns[..] {
            let swapped = first.iter_mut().zip(second).filter(|(a, b)| compare(**a, **b).is_gt());
            swapped.for_each(|(a, b)| std::mem::swap(a, b));
        }
    }

    /// Keeps the rows whose flag is set.
    pub fn retain(&mut self, keep: &[bool]) {
        self.arrays().into_par_iter().for_each(|array| {
            let mut keep = keep.iter();
            array.retain(|_| keep.next() == Some(&true));
        });
    }

    /// The rows of one tick keep their order. One spare column is all the room that it takes, besides the order.
    pub fn sort_by_tick(&mut self) {
        if self.ticks.is_sorted() {
            return;
        }
        let order = order_of(&self.ticks);
        let mut spare = Vec::new();
        for array in self.arrays().into_iter().filter(|array| !array.is_empty()) {
            order.par_iter().map(|&row| array[row as usize]).collect_into_vec(&mut spare);
            std::mem::swap(array, &mut spare);
        }
    }

    /// Keeps the first of equal rows in each tick, and counts the rest. The rows are in order of tick.
    pub fn remove_duplicates(&mut self) -> usize {
        let mut keep = vec![true; self.len()];
        let (mut pieces, mut rest, mut start) = (Vec::new(), &mut keep[..], 0);
        while start < self.len() {
            let last = self.ticks[(start + PIECE_ROWS).min(self.len()) - 1];
            let size = self.ticks[start..].partition_point(|&tick| tick <= last);
            pieces.push((start, rest.split_off_mut(..size).expect("there is a flag for each row")));
            start += size;
        }
        let removed = pieces.into_par_iter().map(|(start, keep)| self.flag_duplicates(start, keep)).sum();
        if removed > 0 {
            self.retain(&keep);
        }
        removed
    }

    fn flag_duplicates(&self, start: usize, keep: &mut [bool]) -> usize {
        let hash = |row: usize| mix(self.hash(row, self.columns.len()), self.ticks[row]);
        let mut seen = HashTable::<u32>::with_capacity(keep.len());
        for (row, keep) in (start..).zip(keep.iter_mut()) {
            let is_same = |&other: &u32| {
                self.ticks[row] == self.ticks[other as usize]
                    && self.compare(row, other as usize, self.columns.len()).is_eq()
            };
            match seen.entry(hash(row), is_same, |&other| hash(other as usize)) {
                Entry::Occupied(_) => *keep = false,
                Entry::Vacant(free) => _ = free.insert(row as u32),
            }
        }
        keep.len() - seen.len()
    }

    /// How many rows have the first column of another, and differ from it in the rest.
    pub fn repeated_ids(&self) -> usize {
        let mut rows: Vec<_> =
            (0..self.len()).map(|row| (self.columns[0][row], self.hash(row, self.columns.len()))).collect();
        rows.par_sort_unstable();
        rows.windows(2).filter(|pair| pair[0].0 == pair[1].0 && pair[0].1 != pair[1].1).count()
    }

    /// A hash of a row's first `width` columns.
    #[inline]
    pub fn hash(&self, row: usize, width: usize) -> u64 {
        self.columns[..width].iter().fold(0, |hash, column| mix(hash, column[row]))
    }

    /// Orders two rows by the words of their first `width` columns.
    #[inline]
    pub fn compare(&self, a: usize, b: usize, width: usize) -> Ordering {
        let mut orders = self.columns[..width].iter().map(|column| column[a].cmp(&column[b]));
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }

    pub fn into_series(mut self, ty: TypeId, effect: Effect) -> Series {
        self.arrays().into_iter().for_each(Vec::shrink_to_fit);
        Series { ty, effect, ticks: self.ticks, columns: self.columns }
    }
}

#[inline]
fn mix(hash: u64, word: Word) -> u64 {
    let wide = u128::from(hash ^ word as u64 ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
    wide as u64 ^ (wide >> 64) as u64
}

/// The rows in order of tick, and then of position. Where ticks are fewer than rows, they are counted and not compared.
fn order_of(ticks: &[Tick]) -> Vec<u32> {
    let (low, high) = ticks.iter().fold((Tick::MAX, 0), |(low, high), &tick| (low.min(tick), high.max(tick)));
    if high - low >= ticks.len() as i64 {
        let mut keys: Vec<(Tick, u32)> = ticks.iter().copied().zip(0..).collect();
        keys.par_sort_unstable();
        return keys.iter().map(|&(_, row)| row).collect();
    }
    let mut places = vec![0u32; (high - low) as usize + 1];
    ticks.iter().for_each(|&tick| places[(tick - low) as usize] += 1);
    places.iter_mut().fold(0, |place, count| place + std::mem::replace(count, place));
    let mut order = vec![0; ticks.len()];
    for (row, &tick) in ticks.iter().enumerate() {
        let place = &mut places[(tick - low) as usize];
        order[*place as usize] = row as u32;
        *place += 1;
    }
    order
}
