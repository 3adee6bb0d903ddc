//! The write transactions: an empty world, a batch, and a trim.

use std::collections::HashMap;
use std::ops::Range;

use redb::{Database, WriteTransaction};

use crate::codec::{self, Chunk};
use crate::error::Fault;
use crate::log::{Log, LogWriter};
use crate::records::{self, ChunkRecord, Directory, Manifest, SegmentRecord, SnapshotRecord, StreamRecord};
use crate::tables::{FORMAT_KEY, MANIFEST_KEY, MANIFESTS, VALUE_OVERHEAD, WriteTable, index_name, segment_key};
use crate::{Batch, Entry, FORMAT, Head, Part, Segment, Snapshot, Stream, Tick};

/// Writes commits, and knows the manifest of the last. After a fault it is ahead of the file, and must be dropped.
pub(crate) struct Committer {
    manifest: Manifest,
    ids: HashMap<Stream, usize>,
}

impl Committer {
    /// Goes on from a world's last commit.
    pub fn resume(manifest: Manifest) -> Committer {
        let ids = manifest.streams.iter().map(StreamRecord::stream).zip(0..).collect();
        Committer { manifest, ids }
    }

    /// Makes an empty database into an empty world.
    pub fn initialize(database: &Database) -> Result<Committer, Fault> {
        let transaction = database.begin_write()?;
        for name in MANIFESTS {
            WriteTable::write(&transaction, name)?.put(FORMAT_KEY, &FORMAT.to_le_bytes())?;
        }
        for name in Log::ALL.map(Log::name).into_iter().chain([Part::Ledger, Part::Chronicle].map(index_name)) {
            WriteTable::write(&transaction, name)?;
        }
        let mut committer = Committer::resume(Manifest { now: Head::default().now, ..Manifest::default() });
        committer.seal(transaction)?;
        Ok(committer)
    }

    pub fn commit(&mut self, database: &Database, batch: Batch) -> Result<(), Fault> {
        let transaction = database.begin_write()?;
        let (ledger, chronicle) = batch.segments.into_iter().partition(|(stream, _)| stream.part == Part::Ledger);
        self.write_entries(&transaction, &batch.entries)?;
        self.write_segments(&transaction, Part::Ledger, ledger)?;
        self.write_segments(&transaction, Part::Chronicle, chronicle)?;
        if let Some(snapshot) = batch.snapshot {
            self.write_snapshot(&transaction, snapshot)?;
        }
        Head { now: self.manifest.now, digest: self.manifest.digest } = batch.head;
        self.seal(transaction)
    }

    /// Drops the chronicle's segments that end before a tick, but for those of some streams.
    pub fn trim(&mut self, database: &Database, before: Tick, spared: &[Stream]) -> Result<(), Fault> {
        let transaction = database.begin_write()?;
        let mut index = WriteTable::write(&transaction, index_name(Part::Chronicle))?;
        let mut extents = Extents::default();
        for (id, stream) in self.manifest.streams.iter_mut().enumerate().filter(|(_, stream)| stream.chronicle) {
            let before = if spared.contains(&stream.stream()) { Tick::MIN } else { before };
            trim_stream(&mut index, id, stream, before, &mut extents)?;
        }
        drop(index);
        self.with_log(&transaction, Log::Chronicle, |_, log| log.release(&extents.dead, &extents.live))?;
        self.manifest.trimmed_before = self.manifest.trimmed_before.max(Some(before));
        self.seal(transaction)
    }

    fn seal(&mut self, transaction: WriteTransaction) -> Result<(), Fault> {
        self.manifest.commits += 1;
        let manifest = records::encode(&self.manifest);
        for name in MANIFESTS {
            WriteTable::write(&transaction, name)?.put(MANIFEST_KEY, &manifest)?;
        }
        Ok(transaction.commit()?)
    }

    fn with_log(
        &mut self,
        transaction: &WriteTransaction,
        log: Log,
        write: impl FnOnce(&mut Self, &mut LogWriter) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let mut writer = LogWriter::open(transaction, log, self.manifest.log_ends[log as usize])?;
        write(self, &mut writer)?;
        self.manifest.log_ends[log as usize] = writer.finish()?;
        Ok(())
    }

    fn write_entries(&mut self, transaction: &WriteTransaction, entries: &[Entry]) -> Result<(), Fault> {
        if entries.is_empty() {
            return Ok(());
        }
        self.with_log(transaction, Log::Entries, |_, log| {
            entries.iter().try_for_each(|entry| log.append(&records::encode_entry(entry)))
        })
    }

    fn write_segments(
        &mut self,
        transaction: &WriteTransaction,
        part: Part,
        mut segments: Vec<(Stream, Segment)>,
    ) -> Result<(), Fault> {
        segments.retain(|(_, segment)| segment.block.len > 0);
        if segments.is_empty() {
            return Ok(());
        }
        let mut index = WriteTable::write(transaction, index_name(part))?;
        self.with_log(transaction, part.into(), |committer, log| {
            for (stream, segment) in segments {
                let id = committer.stream_id(stream);
                for chunk in codec::encode(&segment.block, Some(&segment.ticks)) {
                    let record = SegmentRecord { revision: segment.revision, chunk: append_chunk(log, chunk)? };
                    index_segment(&mut index, id, &mut committer.manifest.streams[id], &record)?;
                }
            }
            Ok(())
        })
    }

    fn stream_id(&mut self, stream: Stream) -> usize {
        *self.ids.entry(stream).or_insert_with_key(|stream| {
            self.manifest.streams.push(StreamRecord::new(stream.clone()));
            self.manifest.streams.len() - 1
        })
    }

    fn write_snapshot(&mut self, transaction: &WriteTransaction, snapshot: Snapshot) -> Result<(), Fault> {
        self.with_log(transaction, Log::Snapshots, |committer, log| {
            let record = append_snapshot(log, snapshot)?;
            let snapshots = &mut committer.manifest.snapshots;
            match snapshots.binary_search_by_key(&record.tick, |snapshot| snapshot.tick) {
                Err(position) => snapshots.insert(position, record),
                Ok(position) => {
                    let old = std::mem::replace(&mut snapshots[position], record);
                    let live: Vec<_> = snapshots.iter().map(|snapshot| snapshot.start..snapshot.end).collect();
                    log.release(std::slice::from_ref(&(old.start..old.end)), &live)?;
                }
            }
            Ok(())
        })
    }
}

fn append_chunk(log: &mut LogWriter, chunk: Chunk) -> Result<ChunkRecord, Fault> {
    let offset = log.end();
    log.append(&chunk.bytes)?;
    Ok(ChunkRecord { offset, rows: chunk.rows, columns: chunk.columns })
}

fn append_snapshot(log: &mut LogWriter, snapshot: Snapshot) -> Result<SnapshotRecord, Fault> {
    let start = log.end();
    let mut parts = Directory::new();
    for (name, block) in snapshot.parts {
        let chunks = codec::encode(&block, None).map(|chunk| append_chunk(log, chunk));
        parts.push((name, chunks.collect::<Result<_, _>>()?));
    }
    let directory = log.end();
    log.append(&records::encode(&parts))?;
    Ok(SnapshotRecord { tick: snapshot.tick, start, directory, end: log.end() })
}

/// What a segment counts for in its stream's `bytes`.
fn stored_size(record: &SegmentRecord, encoded: &[u8]) -> u64 {
    let extent = record.chunk.extent();
    extent.end - extent.start + encoded.len() as u64 + VALUE_OVERHEAD
}

fn index_segment(
    index: &mut WriteTable,
    id: usize,
    stream: &mut StreamRecord,
    record: &SegmentRecord,
) -> Result<(), Fault> {
    let encoded = records::encode(record);
    index.put(segment_key(id, stream.segments.end), &encoded)?;
    let (first, last) = record.ticks()?.into_inner();
    if stream.segments.is_empty() {
        (stream.first, stream.last) = (first, last);
    } else {
        stream.ordered &= first >= stream.last;
        (stream.first, stream.last) = (stream.first.min(first), stream.last.max(last));
    }
    stream.segments.end += 1;
    stream.rows += u64::from(record.chunk.rows);
    stream.bytes += stored_size(record, &encoded);
    Ok(())
}

/// The extents of a log that a trim gives up, and those that it keeps.
#[derive(Default)]
struct Extents {
    dead: Vec<Range<u64>>,
    live: Vec<Range<u64>>,
}

/// Only a stream's oldest segments go, so the numbers of the rest stay a range.
fn trim_stream(
    index: &mut WriteTable,
    id: usize,
    stream: &mut StreamRecord,
    before: Tick,
    extents: &mut Extents,
) -> Result<(), Fault> {
    stream.first = stream.last;
    for number in stream.segments.clone() {
        let key = segment_key(id, number);
        let record: SegmentRecord = index.get(key, records::decode)?;
        let (first, last) = record.ticks()?.into_inner();
        if number == stream.segments.start && last < before {
            index.remove(key)?;
            stream.segments.start += 1;
            stream.rows -= u64::from(record.chunk.rows);
            stream.bytes -= stored_size(&record, &records::encode(&record));
            extents.dead.push(record.chunk.extent());
        } else {
            stream.first = stream.first.min(first);
            extents.live.push(record.chunk.extent());
        }
    }
    Ok(())
}
