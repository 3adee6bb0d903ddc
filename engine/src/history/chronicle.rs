//! Every change, by type and kind: gathered in memory, and handed to the store in batches of whole ticks.

use std::ops::RangeInclusive;
use std::sync::Arc;

use whilom_query::program::{Change, Kind, Program, TypeDef};
use whilom_query::value::random::absorb;
use whilom_query::value::{Tick, Ty, TypeId, Word};
use whilom_storage::{Batch, Entry, Head, Part, Segment, Snapshot, Store, Stream};

use super::{from_block, to_block};
use crate::error::Error;
use crate::state::{Delta, KINDS, column_types};
use crate::table::Rows;

/// Rows, each with its tick, ascending.
#[derive(Clone, Debug, Default)]
pub(crate) struct Log {
    pub ticks: Vec<Tick>,
    pub rows: Rows,
}

impl Log {
    pub fn new(width: usize) -> Log {
        Log { ticks: vec![], rows: Rows::new(width) }
    }

    /// The positions of the rows in these ticks.
    pub fn span(&self, ticks: &RangeInclusive<Tick>) -> std::ops::Range<usize> {
        let start = self.ticks.partition_point(|tick| tick < ticks.start());
        start..start + self.ticks[start..].partition_point(|tick| tick <= ticks.end())
    }

    fn extend(&mut self, from: &Log, ticks: &RangeInclusive<Tick>) {
        let span = from.span(ticks);
        self.ticks.extend_from_slice(&from.ticks[span.clone()]);
        self.rows.extend(&from.rows.columns(..), span);
    }

    pub fn into_segment(self, types: &[Ty], program: &Program, revision: usize) -> Segment {
        Segment {
            revision: revision as u32,
            ticks: self.ticks,
            block: to_block(self.rows, types, &program.vocabulary.texts),
        }
    }
}

pub(super) fn kind_of(change: Change) -> usize {
    KINDS.iter().position(|&kind| kind == change.kind()).expect("every kind is listed")
}

fn stream(def: &TypeDef, change: Change) -> Stream {
    Stream { part: Part::Chronicle, name: def.name.clone(), kind: kind_of(change) as u8 }
}

fn digest_stream() -> Stream {
    Stream { part: Part::Ledger, name: "digests".into(), kind: 0 }
}

/// Whether changes of this kind are kept. A transient existent's ends are, since its last features can still be read.
fn is_kept(def: &TypeDef, change: Change) -> bool {
    !def.transient || matches!((&def.kind, change), (Kind::Existent, Change::End))
}

pub(crate) struct Chronicle {
    pub store: Arc<Store>,
    /// Holds the views and patterns that the world's ledger does not record.
    scratch: Option<Store>,
    /// How many of the program's types are in `store`. The rest are in `scratch`.
    pub own_types: usize,
    /// The last tick that is recorded, though maybe not yet committed, and the world's digest there.
    pub head: Head,
    /// By type and then by kind, what is not yet handed to a store.
    open: Vec<[Log; KINDS.len()]>,
    open_words: usize,
    digests: Log,
    /// Ledger streams that go with the next batch.
    pub enclosures: Vec<(Stream, Segment)>,
}

impl Chronicle {
    pub fn new(store: Arc<Store>, head: Head, own_types: usize) -> Chronicle {
        Chronicle {
            store,
            scratch: None,
            own_types,
            head,
            open: vec![],
            open_words: 0,
            digests: Log::new(1),
            enclosures: vec![],
        }
    }

    /// Adds one type's changes in a tick that is later than those that it has of that type.
    pub fn record(&mut self, program: &Program, ty: TypeId, tick: Tick, delta: &Delta) {
        self.open.resize_with(self.open.len().max(ty.index() + 1), Default::default);
        for (change, log) in KINDS.into_iter().zip(&mut self.open[ty.index()]) {
            let rows = delta.table(change).rows();
            if !rows.is_empty() && is_kept(program.ty(ty), change) {
                if log.rows.width() != rows.width() {
                    *log = Log::new(rows.width());
                }
                log.rows.append(rows);
                log.ticks.resize(log.rows.len(), tick);
                self.open_words += rows.len() * (rows.width() + 1);
            }
        }
    }

    /// Moves the head to a tick, which has a digest if it changed anything.
    pub fn finish_tick(&mut self, tick: Tick, digest: Option<u64>) {
        self.head.now = tick;
        if let Some(digest) = digest {
            self.head.digest = absorb(absorb(self.head.digest, tick as u64), digest);
            self.digests.ticks.push(tick);
            self.digests.rows.push([digest as Word]);
            self.open_words += 2;
        }
    }

    /// How much is waiting for the next commit.
    pub fn open_words(&self) -> usize {
        self.open_words
    }

    /// Hands everything through the head to the store, which commits it on its own thread.
    pub fn commit(
        &mut self,
        program: &Program,
        revision: usize,
        entries: Vec<Entry>,
        snapshot: Option<Snapshot>,
    ) -> Result<(), Error> {
        let mut segments = self.take_segments(program, revision, 0..self.own_types);
        segments.append(&mut self.enclosures);
        if !self.digests.ticks.is_empty() {
            segments.push((
                digest_stream(),
                std::mem::replace(&mut self.digests, Log::new(1)).into_segment(&[Ty::INT], program, revision),
            ));
        }
        self.store.submit(Batch { head: self.head, entries, segments, snapshot })?;
        self.commit_scratch(program)
    }

    /// Hands over the changes of the types that the ledger does not record.
    pub fn commit_scratch(&mut self, program: &Program) -> Result<(), Error> {
        let segments = self.take_segments(program, 0, self.own_types..self.open.len());
        self.open_words = 0;
        if segments.is_empty() {
            return Ok(());
        }
        let scratch = self.scratch.take().map_or_else(Store::temporary, Ok)?;
        Ok(self.scratch.insert(scratch).submit(Batch { head: self.head, entries: vec![], segments, snapshot: None })?)
    }

    fn take_segments(
        &mut self,
        program: &Program,
        revision: usize,
        types: std::ops::Range<usize>,
    ) -> Vec<(Stream, Segment)> {
        let mut segments = vec![];
        for (logs, def) in self.open.iter_mut().zip(&program.types).take(types.end).skip(types.start) {
            for (change, log) in KINDS.into_iter().zip(logs).filter(|(_, log)| !log.ticks.is_empty()) {
                segments.push((
                    stream(def, change),
                    std::mem::take(log).into_segment(&column_types(def), program, revision),
                ));
            }
        }
        segments
    }

    /// Makes every type of the program the world's own. Their history goes to its file with the next commit.
    pub fn adopt(&mut self, program: &Program) -> Result<(), Error> {
        self.open.resize_with(program.types.len(), Default::default);
        for ty in program.type_ids().skip(self.own_types) {
            for change in KINDS {
                self.open[ty.index()][kind_of(change)] = self.read(program, ty, change, 0..=self.head.now)?;
            }
        }
        (self.own_types, self.scratch) = (program.types.len(), None);
        Ok(())
    }

    /// Forgets the history of the types that the ledger does not record.
    pub fn discard_scratch(&mut self) {
        self.scratch = None;
        self.open.truncate(self.own_types);
    }

    fn store_of(&self, ty: TypeId) -> Option<&Store> {
        if ty.index() < self.own_types { Some(&self.store) } else { self.scratch.as_ref() }
    }

    /// One kind of a type's changes in some ticks.
    pub fn read(
        &self,
        program: &Program,
        ty: TypeId,
        change: Change,
        ticks: RangeInclusive<Tick>,
    ) -> Result<Log, Error> {
        let def = program.ty(ty);
        let types = column_types(def);
        let mut log = match self.store_of(ty) {
            Some(store) => read_stream(store, &stream(def, change), &types, program, ticks.clone())?,
            None => Log::new(types.len()),
        };
        if let Some(open) =
            self.open.get(ty.index()).map(|logs| &logs[kind_of(change)]).filter(|it| !it.ticks.is_empty())
        {
            log.extend(open, &ticks);
        }
        Ok(log)
    }

    /// The same changes a stretch at a time, so that they are never all in memory.
    pub fn each_stretch(
        &self,
        program: &Program,
        ty: TypeId,
        change: Change,
        ticks: RangeInclusive<Tick>,
        visit: &mut dyn FnMut(&Log) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (def, types) = (program.ty(ty), column_types(program.ty(ty)));
        if let Some(store) = self.store_of(ty) {
            for segment in store.read()?.segments(&stream(def, change), ticks.clone(), u64::MAX)? {
                let segment = segment?;
                visit(&Log { rows: from_block(segment.block, &types, program)?, ticks: segment.ticks })?;
            }
        }
        let mut last = Log::new(types.len());
        let open = self.open.get(ty.index()).map(|logs| &logs[kind_of(change)]);
        open.into_iter().filter(|it| !it.ticks.is_empty()).for_each(|open| last.extend(open, &ticks));
        visit(&last)
    }

    /// Rows that are stored in the ledger.
    pub fn read_ledger(
        &self,
        program: &Program,
        stream: &Stream,
        types: &[Ty],
        ticks: RangeInclusive<Tick>,
    ) -> Result<Log, Error> {
        read_stream(&self.store, stream, types, program, ticks)
    }

    /// The digests of the ticks that changed something.
    pub fn digests(&self, program: &Program, ticks: RangeInclusive<Tick>) -> Result<Log, Error> {
        let mut log = self.read_ledger(program, &digest_stream(), &[Ty::INT], ticks.clone())?;
        log.extend(&self.digests, &ticks);
        Ok(log)
    }

    /// How many changes of these types are stored.
    pub fn stored_rows(&self, program: &Program, types: &[TypeId]) -> Result<u64, Error> {
        let mut rows = 0;
        for store in [Some(&*self.store), self.scratch.as_ref()].into_iter().flatten() {
            let streams = store.read()?.streams()?;
            let is_wanted =
                |it: &Stream| it.part == Part::Chronicle && types.iter().any(|&ty| program.ty(ty).name == it.name);
            rows += streams.iter().filter(|it| is_wanted(&it.stream)).map(|it| it.rows).sum::<u64>();
        }
        Ok(rows)
    }

    /// The last snapshot that is not after a tick.
    pub fn snapshot_by(&self, tick: Tick) -> Result<Option<Tick>, Error> {
        Ok(self.store.read()?.snapshots()?.into_iter().rfind(|&it| it <= tick))
    }

    /// A part of a snapshot, if it has it.
    pub fn snapshot_rows(
        &self,
        program: &Program,
        tick: Tick,
        name: &str,
        types: &[Ty],
    ) -> Result<Option<Rows>, Error> {
        self.store.read()?.snapshot_part(tick, name)?.map(|block| from_block(block, types, program)).transpose()
    }
}

fn read_stream(
    store: &Store,
    stream: &Stream,
    types: &[Ty],
    program: &Program,
    ticks: RangeInclusive<Tick>,
) -> Result<Log, Error> {
    let mut log = Log::new(types.len());
    if !ticks.is_empty() {
        for segment in store.read()?.segments(stream, ticks, u64::MAX)? {
            let segment = segment?;
            log.rows.append(&from_block(segment.block, types, program)?);
            log.ticks.extend(segment.ticks);
        }
    }
    Ok(log)
}
