//! A view of one commit.

use std::ops::RangeInclusive;
use std::sync::Arc;

use parking_lot::Mutex;
use redb::ReadTransaction;

use crate::codec::{self, Joiner};
use crate::error::{Error, Fault, Section};
use crate::file::Handle;
use crate::guard::{catch, guard};
use crate::log::{Log, LogReader};
use crate::records::{self, ChunkRecord, Directory, Manifest};
use crate::tables::{FORMAT_KEY, MANIFEST_KEY, MANIFESTS, ReadTable};
use crate::{Block, Entry, FORMAT, Head, Segments, Stream, StreamInfo, Tick};

/// A world as of one commit, whatever is written meanwhile.
///
/// Keep it for one query only: while it lives, a writer cannot reuse the pages that it frees.
pub struct Reading {
    transaction: ReadTransaction,
    manifest: Arc<Manifest>,
    /// Keeps the file open.
    handle: Arc<Handle>,
}

impl Reading {
    pub(crate) fn begin(handle: &Arc<Handle>) -> Result<Reading, Error> {
        guard(handle.name(), Section::Structure, || {
            let transaction = handle.begin_read()?;
            let manifest = read_manifest(&transaction, handle)?;
            Ok(Reading { transaction, manifest, handle: Arc::clone(handle) })
        })
    }

    /// How far the world has run.
    pub fn head(&self) -> Result<Head, Error> {
        Ok(Head { now: self.manifest.now, digest: self.manifest.digest })
    }

    /// The tick before which the chronicle may lack rows, if it was ever trimmed.
    pub fn trimmed_before(&self) -> Result<Option<Tick>, Error> {
        Ok(self.manifest.trimmed_before)
    }

    /// The same for one stream, if a trim has taken any of its rows.
    pub fn stream_trimmed_before(&self, stream: &Stream) -> Option<Tick> {
        let mut trimmed = self.manifest.streams.iter().filter(|record| record.segments.start > 0);
        self.manifest.trimmed_before.filter(|_| trimmed.any(|record| record.stream() == *stream))
    }

    /// The ledger's entries, in the order written.
    pub fn entries(&self) -> Result<Vec<Entry>, Error> {
        self.guard(Section::Ledger, || {
            let end = self.manifest.log_ends[Log::Entries as usize];
            records::decode_entries(&LogReader::open(&self.transaction, Log::Entries)?.read(0..end)?)
        })
    }

    /// The streams that hold rows, in the order of their first rows' writing.
    pub fn streams(&self) -> Result<Vec<StreamInfo>, Error> {
        let records = self.manifest.streams.iter().filter(|record| record.rows > 0);
        Ok(records
            .map(|record| StreamInfo {
                stream: record.stream(),
                rows: record.rows,
                bytes: record.bytes,
                first: record.first,
                last: record.last,
            })
            .collect())
    }

    /// A stream's rows within `ticks`, in the order written. An unknown stream is empty.
    ///
    /// Column `i` is read if bit `i` of `columns` is set, and otherwise comes back as empty [`crate::Column::Words`].
    /// The last bit stands for all further columns.
    pub fn segments(&self, stream: &Stream, ticks: RangeInclusive<Tick>, columns: u64) -> Result<Segments<'_>, Error> {
        self.guard(stream.part.into(), || Segments::open(self, stream, ticks, columns))
    }

    /// The ticks that have a snapshot, ascending.
    pub fn snapshots(&self) -> Result<Vec<Tick>, Error> {
        Ok(self.manifest.snapshots.iter().map(|snapshot| snapshot.tick).collect())
    }

    /// The names of a snapshot's parts, in the order written. A tick without a snapshot has none.
    pub fn snapshot_names(&self, tick: Tick) -> Result<Vec<String>, Error> {
        self.with_snapshot(tick, |_, parts| Ok(parts.into_iter().map(|(name, _)| name).collect()))
    }

    /// One part of a snapshot.
    pub fn snapshot_part(&self, tick: Tick, name: &str) -> Result<Option<Block>, Error> {
        self.with_snapshot(tick, |log, parts| {
            parts.iter().find(|(part, _)| part == name).map(|(_, chunks)| read_part(log, chunks)).transpose()
        })
    }

    pub(crate) fn with_snapshot<T>(
        &self,
        tick: Tick,
        read: impl FnOnce(&mut LogReader, Directory) -> Result<T, Fault>,
    ) -> Result<T, Error> {
        self.guard(Section::Snapshots, || {
            let mut log = LogReader::open(&self.transaction, Log::Snapshots)?;
            let snapshots = &self.manifest.snapshots;
            let parts = match snapshots.binary_search_by_key(&tick, |snapshot| snapshot.tick) {
                Ok(found) => records::decode(&log.read(snapshots[found].directory..snapshots[found].end)?)?,
                Err(_) => Directory::new(),
            };
            read(&mut log, parts)
        })
    }

    pub(crate) fn guard<T>(&self, section: Section, work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Error> {
        guard(self.handle.name(), section, work)
    }

    pub(crate) fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    pub(crate) fn transaction(&self) -> &ReadTransaction {
        &self.transaction
    }
}

fn read_part(log: &mut LogReader, chunks: &[ChunkRecord]) -> Result<Block, Fault> {
    let mut joiner = Joiner::default();
    for chunk in chunks {
        joiner.push(codec::decode_block(chunk, |extent| log.read(extent))?)?;
    }
    Ok(joiner.finish())
}

/// The manifest that was last decoded, with its bytes. A query takes many readings, and mostly of one commit.
#[derive(Default)]
pub(crate) struct LastManifest(Mutex<Option<(Vec<u8>, Arc<Manifest>)>>);

impl LastManifest {
    fn decode(&self, bytes: &[u8]) -> Result<Arc<Manifest>, Fault> {
        let mut last = self.0.lock();
        if let Some((_, manifest)) = last.as_ref().filter(|(known, _)| known == bytes) {
            return Ok(manifest.clone());
        }
        Ok(last.insert((bytes.to_vec(), Arc::new(records::decode(bytes)?))).1.clone())
    }
}

/// Both copies must agree. A salvage makes do with the newest that is whole.
fn read_manifest(transaction: &ReadTransaction, handle: &Handle) -> Result<Arc<Manifest>, Fault> {
    let salvage = handle.is_salvage();
    match MANIFESTS.map(|name| read_copy(transaction, name, &handle.last_manifest)) {
        [Ok(first), Ok(second)] if Arc::ptr_eq(&first, &second) || first == second => Ok(first),
        [Ok(first), Ok(second)] if salvage => Ok(std::cmp::max_by_key(first, second, |copy| copy.commits)),
        [Err(newer @ Fault::NewerFormat(_)), _] => Err(newer),
        [Ok(whole), Err(_)] | [Err(_), Ok(whole)] if salvage => Ok(whole),
        [Err(Fault::NotAWorld), Err(Fault::NotAWorld)] => Err(Fault::NotAWorld),
        [Err(fault @ (Fault::Io(_) | Fault::Damaged(_))), _] | [_, Err(fault @ Fault::Io(_))] => Err(fault),
        _ => Err(Fault::Damaged("the two copies of the manifest differ")),
    }
}

fn read_copy(transaction: &ReadTransaction, name: &'static str, last: &LastManifest) -> Result<Arc<Manifest>, Fault> {
    catch(|| {
        let table = ReadTable::find(transaction, name)?.ok_or(Fault::NotAWorld)?;
        let format = table.get(FORMAT_KEY, |bytes| Ok(bytes.try_into().map_or(0, u32::from_le_bytes)))?;
        match format {
            0 => Err(Fault::NotAWorld),
            FORMAT => table.get(MANIFEST_KEY, |bytes| last.decode(bytes)),
            newer => Err(Fault::NewerFormat(newer)),
        }
    })
}
