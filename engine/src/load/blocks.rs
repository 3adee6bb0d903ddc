//! Cuts a stream into blocks of whole records, which can then be parsed apart.

use std::io::Read;

use super::input::{Stream, unreadable};
use super::problem::Problem;
use super::table::{self, Separator};

/// Small enough that a block and its columns stay in a core's cache.
pub(super) const BLOCK_BYTES: usize = 256 << 10;
/// The longest record.
const MAX_RECORD_BYTES: usize = 16 << 20;
/// How much of a file is looked at to find its layout.
const HEAD_BYTES: usize = 64 << 10;

/// Why the next block cannot be had.
pub(super) enum Halt {
    Unreadable(Problem),
    /// The record after the blocks so far is over the limit.
    TooLong,
}

impl Halt {
    /// `line` is the one that follows the blocks so far.
    pub fn problem(self, line: u64) -> Problem {
        match self {
            Self::Unreadable(problem) => problem,
            Self::TooLong => Problem::new(format!("this row is longer than {} MiB", MAX_RECORD_BYTES >> 20))
                .on_line(line)
                .help("look for a quote that is never closed"),
        }
    }
}

pub(super) struct Blocks {
    stream: Stream,
    /// Read, and not yet handed out. It starts at a record.
    pending: Vec<u8>,
    drained: bool,
    size: usize,
    /// In a table, a line end within quotes ends no record.
    pub separator: Option<Separator>,
}

impl Blocks {
    pub fn new(stream: Stream, size: usize) -> Self {
        Self { stream, pending: Vec::new(), drained: false, size, separator: None }
    }

    /// The file's first lines, which stay to be read.
    pub fn head(&mut self) -> Result<&[u8], Halt> {
        let end = self.find_end(HEAD_BYTES)?;
        Ok(&self.pending[..end])
    }

    /// Passes over bytes of the head.
    pub fn skip(&mut self, bytes: usize) {
        self.pending.drain(..bytes);
    }

    pub fn next(&mut self) -> Result<Option<Vec<u8>>, Halt> {
        let end = self.find_end(self.size)?;
        let rest = self.pending.split_off(end);
        Ok(Some(std::mem::replace(&mut self.pending, rest)).filter(|block| !block.is_empty()))
    }

    /// The end of the last record within `size` bytes, or within more if the first is longer.
    fn find_end(&mut self, mut size: usize) -> Result<usize, Halt> {
        loop {
            self.fill(size + 1)?;
            if self.pending.len() <= size {
                return Ok(self.pending.len());
            }
            let window = &self.pending[..size];
            let line_end = match self.separator {
                Some(separator) => table::last_record_end(window, separator),
                None => memchr::memrchr2(b'\n', b'\r', window),
            };
            match line_end {
                Some(at) => return Ok(table::after_line_end(&self.pending, at)),
                None if size > MAX_RECORD_BYTES => return Err(Halt::TooLong),
                None => size = (2 * size).min(MAX_RECORD_BYTES + 1),
            }
        }
    }

    fn fill(&mut self, size: usize) -> Result<(), Halt> {
        let wanted = size.saturating_sub(self.pending.len());
        if wanted > 0 && !self.drained {
            self.pending.reserve_exact(wanted);
            let read = self.stream.by_ref().take(wanted as u64).read_to_end(&mut self.pending);
            self.drained = read.map_err(|error| Halt::Unreadable(unreadable(error)))? < wanted;
        }
        Ok(())
    }
}
