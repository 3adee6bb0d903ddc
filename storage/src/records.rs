//! The records of format 1, and the only use of bincode.
//!
//! The order and types of these fields are the file format (`docs/file-format.md`). A change needs a new `FORMAT`.

use std::ops::{Range, RangeInclusive};

use bincode::Options;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::Fault;
use crate::{Entry, Part, Stream, Tick};

/// All that a commit holds, and where. Whatever it promises and the file lacks is damage.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub commits: u64,
    pub now: Tick,
    pub digest: u64,
    pub trimmed_before: Option<Tick>,
    /// The length of each log, in the order of `Log`.
    pub log_ends: [u64; 4],
    /// A stream's id is its position here, for ever.
    pub streams: Vec<StreamRecord>,
    /// Ascending by tick.
    pub snapshots: Vec<SnapshotRecord>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct StreamRecord {
    pub chronicle: bool,
    pub name: String,
    pub kind: u8,
    /// The numbers of the segments that are kept.
    pub segments: Range<u64>,
    /// No segment starts before an earlier one ends, so they can be searched by tick.
    pub ordered: bool,
    pub rows: u64,
    pub bytes: u64,
    pub first: Tick,
    pub last: Tick,
}

impl StreamRecord {
    pub fn new(stream: Stream) -> StreamRecord {
        let Stream { part, name, kind } = stream;
        let chronicle = part == Part::Chronicle;
        StreamRecord { chronicle, name, kind, segments: 0..0, ordered: true, rows: 0, bytes: 0, first: 0, last: 0 }
    }

    pub fn part(&self) -> Part {
        if self.chronicle { Part::Chronicle } else { Part::Ledger }
    }

    pub fn stream(&self) -> Stream {
        Stream { part: self.part(), name: self.name.clone(), kind: self.kind }
    }
}

/// A snapshot lies at `start..end` of its log, and ends with its [`Directory`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SnapshotRecord {
    pub tick: Tick,
    pub start: u64,
    pub directory: u64,
    pub end: u64,
}

/// The parts of a snapshot, each cut into one or more chunks.
pub(crate) type Directory = Vec<(String, Vec<ChunkRecord>)>;

/// A stored segment. The first column of its chunk holds the ticks.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SegmentRecord {
    pub revision: u32,
    pub chunk: ChunkRecord,
}

impl SegmentRecord {
    pub fn ticks(&self) -> Result<RangeInclusive<Tick>, Fault> {
        self.chunk.columns.first().and_then(ColumnRecord::range).ok_or(Fault::Damaged("a segment has no ticks"))
    }
}

/// Rows whose encoded columns lie one after another in a log, from `offset`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ChunkRecord {
    pub offset: u64,
    pub rows: u32,
    pub columns: Vec<ColumnRecord>,
}

impl ChunkRecord {
    pub fn extent(&self) -> Range<u64> {
        self.offset..self.columns.iter().fold(self.offset, |end, column| end.saturating_add(column.bytes()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum ColumnRecord {
    /// Every row holds this word, and the log holds nothing.
    Constant(i64),
    Words {
        min: i64,
        max: i64,
        bytes: u64,
    },
    Texts {
        bytes: u64,
    },
}

impl ColumnRecord {
    pub fn bytes(&self) -> u64 {
        match *self {
            ColumnRecord::Constant(_) => 0,
            ColumnRecord::Words { bytes, .. } | ColumnRecord::Texts { bytes } => bytes,
        }
    }

    /// The least and greatest word.
    pub fn range(&self) -> Option<RangeInclusive<i64>> {
        match *self {
            ColumnRecord::Constant(word) => Some(word..=word),
            ColumnRecord::Words { min, max, .. } => Some(min..=max),
            ColumnRecord::Texts { .. } => None,
        }
    }
}

const MALFORMED: Fault = Fault::Damaged("a record is malformed");

pub(crate) fn encode(record: &impl Serialize) -> Vec<u8> {
    bincode::options().serialize(record).expect("records hold only numbers, text and lists")
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Fault> {
    bincode::options().deserialize(bytes).map_err(|_| MALFORMED)
}

pub(crate) fn encode_entry(entry: &Entry) -> Vec<u8> {
    encode(&(entry.tick, entry.kind, &entry.fields))
}

/// Decodes entries that lie end to end.
pub(crate) fn decode_entries(mut bytes: &[u8]) -> Result<Vec<Entry>, Fault> {
    let mut entries = Vec::new();
    while !bytes.is_empty() {
        // The limit keeps a false length from sizing an allocation.
        let options = bincode::options().with_limit(bytes.len() as u64);
        let (tick, kind, fields) = options.deserialize_from(&mut bytes).map_err(|_| MALFORMED)?;
        entries.push(Entry { tick, kind, fields });
    }
    Ok(entries)
}
