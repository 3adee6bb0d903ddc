//! Columns to bytes and back.
//!
//! A block is cut into chunks of bounded size, and each column of a chunk is encoded alone, so that a query decodes only
//! what it needs. The decoder trusts nothing: on any bytes it ends, and allocates no more than a chunk may hold.

mod bytes;
mod choice;
mod dictionary;
mod joiner;
mod packing;
#[cfg(test)]
mod tests;
mod texts;
mod words;

use std::ops::Range;

use crate::error::Fault;
use crate::records::{ChunkRecord, ColumnRecord, SegmentRecord};
use crate::{Block, Column, Segment, Tick};
use bytes::{Cursor, Decoded, Malformed};
pub(crate) use joiner::Joiner;

const MAX_ROWS: usize = 1 << 16;
/// Bounds rows times columns, and so the memory that a chunk decodes to.
const MAX_VALUES: usize = 1 << 22;

/// Encoded rows that have no place in a log yet.
pub(crate) struct Chunk {
    pub rows: u32,
    pub columns: Vec<ColumnRecord>,
    pub bytes: Vec<u8>,
}

/// Encodes a block as one or more chunks. A segment's `ticks` become the first column of each.
pub(crate) fn encode<'a>(block: &'a Block, ticks: Option<&'a [Tick]>) -> impl Iterator<Item = Chunk> + 'a {
    let most = MAX_ROWS.min(MAX_VALUES / (block.columns.len() + 1));
    (0..block.len.max(1)).step_by(most).map(move |start| {
        let rows = start..block.len.min(start + most);
        encode_chunk(block, ticks.map(|ticks| &ticks[rows.clone()]), rows)
    })
}

fn encode_chunk(block: &Block, ticks: Option<&[Tick]>, rows: Range<usize>) -> Chunk {
    let mut bytes = Vec::new();
    let mut columns = Vec::with_capacity(block.columns.len() + 1);
    columns.extend(ticks.map(|ticks| encode_words(ticks, None, &mut bytes)));
    for column in &block.columns {
        columns.push(match column {
            Column::Words(words) => encode_words(&words[rows.clone()], ticks, &mut bytes),
            Column::Texts { texts, codes } => {
                let write = |out: &mut _| texts::encode(texts, &codes[rows.clone()], out);
                ColumnRecord::Texts { bytes: bytes::write_frame(&mut bytes, write) }
            }
        });
    }
    Chunk { rows: rows.len() as u32, columns, bytes }
}

fn encode_words(words: &[i64], ticks: Option<&[Tick]>, out: &mut Vec<u8>) -> ColumnRecord {
    let survey = choice::Survey::of(words);
    let choice::Survey { min, max, .. } = survey;
    if min == max {
        return ColumnRecord::Constant(min);
    }
    let bytes = bytes::write_frame(out, |out| words::encode_surveyed(words, &survey, ticks, 0, out));
    ColumnRecord::Words { min, max, bytes }
}

/// Decodes a chunk of a snapshot. `read` fetches an extent of its log.
pub(crate) fn decode_block(
    chunk: &ChunkRecord,
    read: impl FnMut(Range<u64>) -> Result<Vec<u8>, Fault>,
) -> Result<Block, Fault> {
    let mut decoder = Decoder::new(chunk, read)?;
    let columns = chunk.columns.iter().map(|column| decoder.next(column, None)).collect::<Result<_, _>>()?;
    Ok(Block { len: decoder.rows, columns })
}

/// Decodes a segment's ticks, and the columns in the mask `wanted`.
pub(crate) fn decode_segment(
    record: &SegmentRecord,
    wanted: u64,
    read: impl FnMut(Range<u64>) -> Result<Vec<u8>, Fault>,
) -> Result<Segment, Fault> {
    let mut decoder = Decoder::new(&record.chunk, read)?;
    let (ticks, columns) = record.chunk.columns.split_first().ok_or(Malformed)?;
    let Column::Words(ticks) = decoder.next(ticks, None)? else { return Err(Malformed.into()) };
    let columns = columns.iter().enumerate().map(|(position, column)| match wanted >> position.min(63) & 1 {
        0 => Ok(decoder.skip(column)),
        _ => decoder.next(column, Some(&ticks)),
    });
    let block = Block { columns: columns.collect::<Result<_, _>>()?, len: ticks.len() };
    Ok(Segment { revision: record.revision, ticks, block })
}

/// Decodes a segment from its record and its log, past the checksums that would keep a fuzzer's bytes out.
#[doc(hidden)]
pub fn decode_unchecked(record: &[u8], log: &[u8]) -> Option<Segment> {
    let read = |extent: Range<u64>| Ok(log.get(extent.start as usize..extent.end as usize).ok_or(Malformed)?.to_vec());
    decode_segment(&crate::records::decode(record).ok()?, u64::MAX, read).ok()
}

/// Walks the columns of a chunk.
struct Decoder<R> {
    rows: usize,
    offset: u64,
    read: R,
}

impl<R: FnMut(Range<u64>) -> Result<Vec<u8>, Fault>> Decoder<R> {
    fn new(chunk: &ChunkRecord, read: R) -> Decoded<Self> {
        let rows = chunk.rows as usize;
        if rows > MAX_ROWS || rows.saturating_mul(chunk.columns.len()) > MAX_VALUES {
            return Err(Malformed);
        }
        Ok(Decoder { rows, offset: chunk.offset, read })
    }

    fn advance(&mut self, column: &ColumnRecord) -> Range<u64> {
        let start = self.offset;
        self.offset = start.saturating_add(column.bytes());
        start..self.offset
    }

    fn skip(&mut self, column: &ColumnRecord) -> Column {
        self.advance(column);
        Column::Words(Vec::new())
    }

    fn next(&mut self, column: &ColumnRecord, ticks: Option<&[Tick]>) -> Result<Column, Fault> {
        if let ColumnRecord::Constant(word) = *column {
            return Ok(Column::Words(vec![word; self.rows]));
        }
        let extent = self.advance(column);
        let frame = (self.read)(extent)?;
        let content = bytes::read_frame(&frame)?;
        let mut cursor = Cursor::new(&content);
        let decoded = match column {
            ColumnRecord::Texts { .. } => texts::decode(&mut cursor, self.rows)?,
            _ => Column::Words(words::decode(&mut cursor, self.rows, ticks, 0)?),
        };
        cursor.finish()?;
        Ok(decoded)
    }
}
