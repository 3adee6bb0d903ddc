//! What goes into a store and comes out of it.

use std::ops::Range;
use std::sync::Arc;

/// A moment of a world's history.
pub type Tick = i64;

/// One value for each row of a block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Column {
    /// Whole numbers, ids, or the bits of floats.
    Words(Vec<i64>),
    /// Text. Each row reads back as the same text, but its code may differ, and texts that no row uses are dropped.
    Texts {
        /// The dictionary.
        texts: Vec<Arc<str>>,
        /// For each row an index into `texts`, or [`Column::NO_TEXT`].
        codes: Vec<i64>,
    },
}

impl Column {
    /// The code of a row that has no text.
    pub const NO_TEXT: i64 = i64::MIN;

    /// The words or the codes.
    pub(crate) fn values(&self) -> &[i64] {
        let (Column::Words(values) | Column::Texts { codes: values, .. }) = self;
        values
    }

    pub(crate) fn values_mut(&mut self) -> &mut Vec<i64> {
        let (Column::Words(values) | Column::Texts { codes: values, .. }) = self;
        values
    }
}

/// Rows, held as columns of equal length.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Block {
    /// The number of rows.
    pub len: usize,
    /// The columns. There may be none.
    pub columns: Vec<Column>,
}

/// Rows of one stream, each with its tick.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Segment {
    /// The revision of the program that gives the columns their meaning.
    pub revision: u32,
    /// One tick for each row, ascending.
    pub ticks: Vec<Tick>,
    /// The rows.
    pub block: Block,
}

/// The part of a world that a stream belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Part {
    /// The cause: what came from outside. Its segments may overlap in ticks.
    Ledger,
    /// The effect: every change, in tick order.
    Chronicle,
}

/// The name of a sequence of segments.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Stream {
    /// Where it is kept.
    pub part: Part,
    /// What its rows are about.
    pub name: String,
    /// Tells apart streams of one name.
    pub kind: u8,
}

/// The size and span of a stream.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StreamInfo {
    /// The stream.
    pub stream: Stream,
    /// How many rows it holds.
    pub rows: u64,
    /// What its columns and their index records take.
    pub bytes: u64,
    /// The least tick of its rows.
    pub first: Tick,
    /// The greatest tick of its rows.
    pub last: Tick,
}

/// A small record of the ledger. Entries are kept in the order written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// When it was recorded.
    pub tick: Tick,
    /// What it records.
    pub kind: u8,
    /// Its content.
    pub fields: Vec<String>,
}

/// How far a world has run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Head {
    /// The last whole tick, or -1 before tick 0.
    pub now: Tick,
    /// The digest of the history through `now`.
    pub digest: u64,
}

impl Default for Head {
    fn default() -> Head {
        Head { now: -1, digest: 0 }
    }
}

/// All that the tick after `tick` needs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    /// The last tick that it includes. It replaces an earlier snapshot of the same tick.
    pub tick: Tick,
    /// Its blocks, by name.
    pub parts: Vec<(String, Block)>,
}

/// What one commit adds: all of it or none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Batch {
    /// The new head.
    pub head: Head,
    /// Entries to append to the ledger.
    pub entries: Vec<Entry>,
    /// Segments to append to their streams. Large ones are cut, and empty ones dropped.
    pub segments: Vec<(Stream, Segment)>,
    /// A snapshot to keep.
    pub snapshot: Option<Snapshot>,
}

impl Block {
    /// The most columns that a block may have.
    pub const MAX_COLUMNS: usize = 1 << 16;

    pub(crate) fn check(&self) -> Result<(), &'static str> {
        if self.columns.len() > Block::MAX_COLUMNS {
            return Err("it has more than 65536 columns");
        }
        for column in &self.columns {
            if column.values().len() != self.len {
                return Err("a column's length is not its number of rows");
            }
            if let Column::Texts { texts, codes } = column
                && !codes.iter().all(|&code| code == Column::NO_TEXT || (code as u64) < texts.len() as u64)
            {
                return Err("a code names no text");
            }
        }
        Ok(())
    }

    fn weight(&self) -> usize {
        let text = |column: &Column| match column {
            Column::Words(_) => 0,
            Column::Texts { texts, .. } => texts.iter().map(|text| text.len()).sum(),
        };
        self.len.saturating_mul(8 * (self.columns.len() + 1)) + self.columns.iter().map(text).sum::<usize>()
    }
}

impl Segment {
    fn check(&self) -> Result<(), &'static str> {
        if self.ticks.len() != self.block.len {
            return Err("it does not have one tick for each row");
        }
        if !self.ticks.is_sorted() {
            return Err("its ticks do not ascend");
        }
        self.block.check()
    }

    /// Keeps only these rows. Columns that were not read stay empty.
    pub(crate) fn cut(&mut self, rows: Range<usize>) {
        self.block.len = rows.len();
        let columns = self.block.columns.iter_mut().map(Column::values_mut);
        for values in columns.chain([&mut self.ticks]).filter(|values| !values.is_empty()) {
            values.truncate(rows.end);
            values.drain(..rows.start);
        }
    }
}

impl Batch {
    /// Says what is wrong with a batch that could not be read back as it was given.
    pub(crate) fn check(&self) -> Result<(), String> {
        for (stream, segment) in &self.segments {
            segment.check().map_err(|why| format!("a segment of `{}` is malformed: {why}", stream.name))?;
        }
        for (name, block) in self.snapshot_parts() {
            block.check().map_err(|why| format!("the snapshot's part `{name}` is malformed: {why}"))?;
        }
        Ok(())
    }

    /// Roughly how many bytes of memory it holds.
    pub(crate) fn weight(&self) -> usize {
        let segments = self.segments.iter().map(|(_, segment)| segment.block.weight());
        let parts = self.snapshot_parts().map(|(_, block)| block.weight());
        let fields = self.entries.iter().flat_map(|entry| &entry.fields).map(String::len);
        segments.chain(parts).chain(fields).fold(0, usize::saturating_add)
    }

    fn snapshot_parts(&self) -> impl Iterator<Item = &(String, Block)> {
        self.snapshot.iter().flat_map(|snapshot| &snapshot.parts)
    }
}
