//! Append-only runs of bytes, stored in pieces of one size.
//!
//! redb gives a large value a power of two of bytes, which would waste a third of a file of segments. A piece just fills
//! its pages, whatever the sizes of the segments in it.

use std::collections::BTreeSet;
use std::ops::Range;

use redb::{ReadTransaction, WriteTransaction};

use crate::Part;
use crate::error::Fault;
use crate::tables::{ReadTable, WriteTable};

/// 16 KiB, less room for the checksum, the key and redb's page header.
const PIECE: u64 = 16 * 1024 - 32;

const SHORT: Fault = Fault::Damaged("stored bytes are missing");

/// Each has a table of its own, so that damage to one leaves the others whole.
#[derive(Clone, Copy)]
pub(crate) enum Log {
    Entries,
    Ledger,
    Chronicle,
    Snapshots,
}

impl Log {
    pub const ALL: [Log; 4] = [Log::Entries, Log::Ledger, Log::Chronicle, Log::Snapshots];

    pub fn name(self) -> &'static str {
        ["entries", "ledger", "chronicle", "snapshots"][self as usize]
    }
}

impl From<Part> for Log {
    fn from(part: Part) -> Log {
        match part {
            Part::Ledger => Log::Ledger,
            Part::Chronicle => Log::Chronicle,
        }
    }
}

/// The numbers of the pieces that hold an extent.
fn pieces(extent: &Range<u64>) -> Range<u64> {
    if extent.is_empty() { 0..0 } else { extent.start / PIECE..extent.end.div_ceil(PIECE) }
}

/// Reads extents of a log. It keeps the last piece, which small segments share.
pub(crate) struct LogReader {
    table: ReadTable,
    number: Option<u64>,
    piece: Vec<u8>,
}

impl LogReader {
    pub fn open(transaction: &ReadTransaction, log: Log) -> Result<LogReader, Fault> {
        Ok(LogReader { table: ReadTable::read(transaction, log.name())?, number: None, piece: Vec::new() })
    }

    pub fn read(&mut self, extent: Range<u64>) -> Result<Vec<u8>, Fault> {
        // Only bytes that are really there make it grow large.
        let mut bytes = Vec::with_capacity(extent.end.saturating_sub(extent.start).min(1 << 20) as usize);
        for number in pieces(&extent) {
            let base = number * PIECE;
            let within = extent.start.saturating_sub(base) as usize..(extent.end - base).min(PIECE) as usize;
            bytes.extend_from_slice(self.piece(number)?.get(within).ok_or(SHORT)?);
        }
        Ok(bytes)
    }

    fn piece(&mut self, number: u64) -> Result<&[u8], Fault> {
        if self.number != Some(number) {
            self.table.get(number, |content| {
                content.clone_into(&mut self.piece);
                Ok(())
            })?;
            self.number = Some(number);
        }
        Ok(&self.piece)
    }
}

/// Appends to a log within one transaction.
pub(crate) struct LogWriter<'t> {
    table: WriteTable<'t>,
    end: u64,
    /// The content of the last piece, which is not full.
    tail: Vec<u8>,
}

impl<'t> LogWriter<'t> {
    pub fn open(transaction: &'t WriteTransaction, log: Log, end: u64) -> Result<Self, Fault> {
        let table = WriteTable::write(transaction, log.name())?;
        let tail = match (end % PIECE) as usize {
            0 => Vec::new(),
            len => table.get(end / PIECE, |content| (content.len() == len).then(|| content.to_vec()).ok_or(SHORT))?,
        };
        Ok(LogWriter { table, end, tail })
    }

    pub fn end(&self) -> u64 {
        self.end
    }

    pub fn append(&mut self, mut bytes: &[u8]) -> Result<(), Fault> {
        while !bytes.is_empty() {
            let (fitting, rest) = bytes.split_at(bytes.len().min(PIECE as usize - self.tail.len()));
            self.tail.extend_from_slice(fitting);
            if self.tail.len() == PIECE as usize {
                self.table.put(self.end / PIECE, &self.tail)?;
                self.tail.clear();
            }
            self.end += fitting.len() as u64;
            bytes = rest;
        }
        Ok(())
    }

    /// Removes the full pieces that hold `dead` extents and no `live` one.
    pub fn release(&mut self, dead: &[Range<u64>], live: &[Range<u64>]) -> Result<(), Fault> {
        let mut unused: BTreeSet<u64> = dead.iter().flat_map(pieces).collect();
        for number in live.iter().flat_map(pieces).chain([self.end / PIECE]) {
            unused.remove(&number);
        }
        unused.into_iter().try_for_each(|number| self.table.remove(number))
    }

    /// Stores the last piece, and returns the log's new length.
    pub fn finish(mut self) -> Result<u64, Fault> {
        if !self.tail.is_empty() {
            self.table.put(self.end / PIECE, &self.tail)?;
        }
        Ok(self.end)
    }
}
