//! Batches of solutions, and the pool that spares a hot loop from allocating them.

use std::cell::Cell;

use whilom_query::program::VarId;
use whilom_query::value::Word;

use crate::table::{Columns, gather};

/// The rows in a batch: a few columns of them stay in the fastest cache.
pub(super) const BATCH: usize = 1024;

/// A column for each variable. Only those that the plan says are live hold anything.
#[derive(Default)]
pub(super) struct Frame {
    columns: Vec<Vec<Word>>,
    pub len: usize,
    /// How often each column has been written to.
    writes: Vec<u32>,
}

impl Frame {
    #[inline]
    pub fn column(&self, var: VarId) -> &[Word] {
        &self.columns[var.index()][..self.len]
    }

    pub fn columns(&self, vars: impl IntoIterator<Item = VarId>) -> Columns<'_> {
        vars.into_iter().map(|var| self.column(var)).collect()
    }

    /// A variable's column, emptied to be written.
    #[inline]
    pub fn fill(&mut self, var: VarId) -> &mut Vec<Word> {
        let column = self.overwrite(var);
        column.clear();
        column
    }

    /// A variable's column, with anything in it.
    #[inline]
    pub fn overwrite(&mut self, var: VarId) -> &mut Vec<Word> {
        self.writes[var.index()] = self.writes[var.index()].wrapping_add(1);
        &mut self.columns[var.index()]
    }

    /// A number that stays the same while nothing writes to a variable's column.
    pub fn version(&self, var: VarId) -> u32 {
        self.writes[var.index()]
    }

    /// Sets a variable to a buffer's words.
    pub fn put(&mut self, var: VarId, words: Vec<Word>, pool: &mut Pool) {
        pool.give(std::mem::replace(self.overwrite(var), words));
    }

    /// Keeps the rows at these ascending positions, in these variables.
    pub fn select(&mut self, vars: &[VarId], positions: &[u32], pool: &mut Pool) {
        if positions.len() < self.len && !positions.is_empty() {
            for &var in vars {
                let mut kept = pool.empty_words();
                gather(self.column(var), positions, &mut kept);
                self.put(var, kept, pool);
            }
        }
        self.len = positions.len();
    }
}

/// Buffers to use again.
#[derive(Default)]
pub(super) struct Pool {
    words: Vec<Vec<Word>>,
    positions: Vec<Vec<u32>>,
    frames: Vec<Frame>,
}

thread_local! {
    static SPARE: Cell<Pool> = Cell::default();
}

impl Pool {
    /// This thread's pool. A plan that starts while another has it gets an empty one.
    pub fn borrow() -> Pool {
        SPARE.take()
    }

    pub fn restore(self) {
        SPARE.set(self);
    }

    /// A buffer of this length, with anything in it.
    pub fn words(&mut self, len: usize) -> Vec<Word> {
        let mut words = self.words.pop().unwrap_or_default();
        words.resize(len, 0);
        words
    }

    pub fn empty_words(&mut self) -> Vec<Word> {
        self.words(0)
    }

    pub fn give(&mut self, words: Vec<Word>) {
        if words.capacity() > 0 && self.words.len() < 64 {
            self.words.push(words);
        }
    }

    pub fn positions(&mut self) -> Vec<u32> {
        let mut positions = self.positions.pop().unwrap_or_default();
        positions.clear();
        positions
    }

    pub fn give_positions(&mut self, positions: Vec<u32>) {
        if self.positions.len() < 64 {
            self.positions.push(positions);
        }
    }

    /// The positions whose item passes a test. It writes every position and advances past the kept ones, so that an
    /// unpredictable test costs no branch.
    #[inline]
    pub fn positions_where<T: Copy>(&mut self, items: &[T], keep: impl Fn(T) -> bool) -> Vec<u32> {
        let mut positions = self.positions.pop().unwrap_or_default();
        positions.resize(items.len(), 0);
        let (mut kept, places) = (0, &mut positions[..]);
        for (at, &item) in items.iter().enumerate() {
            places[kept] = at as u32;
            kept += usize::from(keep(item));
        }
        positions.truncate(kept);
        positions
    }

    pub fn frame(&mut self, vars: usize, len: usize) -> Frame {
        let mut frame = self.frames.pop().unwrap_or_default();
        if frame.columns.len() < vars {
            frame.columns.resize(vars, vec![]);
            frame.writes.resize(vars, 0);
        }
        frame.len = len;
        frame
    }

    pub fn give_frame(&mut self, frame: Frame) {
        self.frames.push(frame);
    }
}
