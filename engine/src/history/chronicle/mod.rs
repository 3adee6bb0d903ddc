//! Every change, by type and kind: gathered in memory, and handed to the store in batches of whole ticks.

pub(super) mod answers;
mod reads;

use std::ops::RangeInclusive;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use parking_lot::Mutex;
use whilom_query::program::{Change, Kind, Program, TypeDef};
use whilom_query::value::random::absorb;
use whilom_query::value::{Tick, Ty, TypeId, Word};
use whilom_storage::{Batch, Entry, Head, Part, Segment, Snapshot, Store, Stream};

pub(super) use self::reads::Cut;
use super::{Log, Spool};
use crate::error::Error;
use crate::state::{Delta, KINDS, column_types};

pub(super) fn kind_of(change: Change) -> usize {
    KINDS.iter().position(|&kind| kind == change.kind()).expect("every kind is listed")
}

pub(crate) fn stream(def: &TypeDef, change: Change) -> Stream {
    Stream { part: Part::Chronicle, name: def.name.clone(), kind: kind_of(change) as u8 }
}

pub(crate) fn digest_stream() -> Stream {
    Stream { part: Part::Ledger, name: "digests".into(), kind: 0 }
}

/// A world's digest after a tick that changes something.
pub(crate) fn chain(before: u64, tick: Tick, digest: u64) -> u64 {
    absorb(absorb(before, tick as u64), digest)
}

/// Whether changes of this kind are kept. A transient existent's ends are, since its last features can still be read.
fn is_kept(def: &TypeDef, change: Change) -> bool {
    !def.transient || matches!((&def.kind, change), (Kind::Existent, Change::End))
}

/// Gives a store that has a type's chronicle in some ticks, made again from the ledger in a world's own store.
pub(crate) type Rebuild = dyn Fn(&Arc<Store>, &str, RangeInclusive<Tick>) -> Result<Arc<Store>, Error> + Send + Sync;

/// Makes the history that a type has up to the tick at which it was defined.
type Make = dyn Fn(&Chronicle) -> Result<Spool, Error> + Send + Sync;

/// A history that is made when it is first read.
struct Deferred {
    make: Box<Make>,
    made: Mutex<Option<Arc<Spool>>>,
}

/// What waits of the unrecorded types is handed to their store when all that waits has this many words.
const SCRATCH_WORDS: usize = 1 << 20;
/// The most words that are set aside for a stream's next batch.
const MOST_ROOM: usize = 1 << 20;

/// Types are known by name, since their ids differ from one revision of the program to another.
pub(crate) struct Chronicle {
    pub store: Arc<Store>,
    /// Holds the history of the `unrecorded` types.
    scratch: Option<Store>,
    /// The views and patterns that the world's ledger does not record.
    unrecorded: HashSet<String>,
    /// Those of them whose earlier history is not in the scratch store.
    deferred: HashMap<String, Deferred>,
    /// The last tick that is recorded, though maybe not yet committed, and the world's digest there.
    pub head: Head,
    /// By type and then by kind, what is not yet handed to a store.
    open: HashMap<String, [Log; KINDS.len()]>,
    open_words: usize,
    digests: Log,
    /// Ledger streams that go with the next batch.
    pub enclosures: Vec<(Stream, Segment)>,
    /// For the ticks that have been trimmed.
    rebuild: Box<Rebuild>,
    /// Takes the changes in its place, while recorded ticks after its head run again for the sake of their changes.
    pub understudy: Option<Box<Chronicle>>,
    pub answers: answers::Answers,
    pub taps: crate::host::Taps,
}

impl Chronicle {
    pub fn new(store: Arc<Store>, head: Head, rebuild: Box<Rebuild>) -> Chronicle {
        let (scratch, unrecorded, deferred, open, open_words, enclosures, answers, taps) = Default::default();
        let digests = Log::new(1);
        Chronicle {
            store,
            scratch,
            unrecorded,
            deferred,
            head,
            open,
            open_words,
            digests,
            enclosures,
            rebuild,
            understudy: None,
            answers,
            taps,
        }
    }

    /// Whether a type is the world's own, and not one that lasts only while the world is open.
    pub fn is_own(&self, def: &TypeDef) -> bool {
        !self.unrecorded.contains(&def.name)
    }

    /// Adds one type's changes in a tick that is later than those that it has of that type.
    pub fn record(&mut self, program: &Program, ty: TypeId, tick: Tick, delta: &Delta) {
        if let Some(understudy) = &mut self.understudy {
            return understudy.record(program, ty, tick, delta);
        }
        let def = program.ty(ty);
        self.taps.hear(program, ty, tick, delta);
        for (change, log) in KINDS.into_iter().zip(self.open.entry_ref(&def.name).or_default()) {
            let rows = delta.table(change).rows();
            if !rows.is_empty() && is_kept(def, change) {
                if log.rows.width() != rows.width() {
                    *log = Log::new(rows.width());
                }
                log.rows.append(rows);
                log.ticks.resize(log.rows.len(), tick);
                self.open_words += rows.len() * (rows.width() + 1);
            }
        }
    }

    /// The same for one kind of change in many ticks.
    pub fn record_log(&mut self, def: &TypeDef, change: Change, log: Log) {
        if !log.ticks.is_empty() {
            self.open_words += log.rows.len() * (log.rows.width() + 1);
            let open = &mut self.open.entry_ref(&def.name).or_default()[kind_of(change)];
            *open = if open.ticks.is_empty() { log } else { Log::merged(vec![std::mem::take(open), log]) };
        }
    }

    /// Leaves an unrecorded type's history so far to be made when it is first read.
    pub fn defer(&mut self, def: &TypeDef, make: Box<Make>) {
        self.deferred.insert(def.name.clone(), Deferred { make, made: Mutex::new(None) });
    }

    /// The history that was deferred of a type, if any was.
    pub fn deferred(&self, def: &TypeDef) -> Result<Option<Arc<Spool>>, Error> {
        let Some(Deferred { make, made }) = self.deferred.get(&def.name) else { return Ok(None) };
        let mut made = made.lock();
        if made.is_none() {
            *made = Some(Arc::new(make(self)?));
        }
        Ok(made.clone())
    }

    /// Moves the head to a tick, which has a digest if it changed anything.
    pub fn finish_tick(&mut self, tick: Tick, digest: Option<u64>) {
        self.head.now = tick;
        self.open_words += self.answers.finish_tick(tick);
        if let Some(digest) = digest {
            self.head.digest = chain(self.head.digest, tick, digest);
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
        let mut segments = self.take_segments(program, revision, true);
        segments.append(&mut self.enclosures);
        segments.extend(self.answers.take_segments(program, revision));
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
        let segments = self.take_segments(program, 0, false);
        self.open_words = 0;
        if segments.is_empty() {
            return Ok(());
        }
        let scratch = self.scratch.take().map_or_else(Store::temporary, Ok)?;
        Ok(self.scratch.insert(scratch).submit(Batch { head: self.head, entries: vec![], segments, snapshot: None })?)
    }

    /// The same, once there are enough of them.
    pub fn commit_scratch_if_large(&mut self, program: &Program) -> Result<(), Error> {
        if self.open_words > SCRATCH_WORDS { self.commit_scratch(program) } else { Ok(()) }
    }

    /// What waits of the types that are the world's own, or of the others.
    fn take_segments(&mut self, program: &Program, revision: usize, own: bool) -> Vec<(Stream, Segment)> {
        let mut segments = vec![];
        for def in program.types.iter().filter(|def| self.unrecorded.contains(&def.name) != own) {
            for (change, open) in KINDS.into_iter().zip(self.open.get_mut(&def.name).into_iter().flatten()) {
                // The next batch is likely to be as large, and growing to that would copy it twice over.
                let (width, len) = (open.rows.width(), open.ticks.len());
                let log = std::mem::replace(open, Log::with_room(width, (len + len / 16).min(MOST_ROOM / (width + 1))));
                if len > 0 {
                    segments.push((stream(def, change), log.into_segment(&column_types(def), program, revision)));
                }
            }
        }
        segments
    }

    /// Keeps the history of these types out of the world's file.
    pub fn set_aside(&mut self, program: &Program, types: &[TypeId]) {
        self.unrecorded.extend(types.iter().map(|&ty| program.ty(ty).name.clone()));
    }

    /// Makes every type of the program the world's own. Their history goes to its file with the next commit.
    pub fn adopt(&mut self, program: &Program) -> Result<(), Error> {
        for ty in program.type_ids().filter(|&ty| self.unrecorded.contains(&program.ty(ty).name)) {
            let mut logs: [Log; KINDS.len()] = Default::default();
            for change in KINDS {
                logs[kind_of(change)] = self.read(program, ty, change, 0..=self.head.now)?;
            }
            self.open.insert(program.ty(ty).name.clone(), logs);
        }
        (self.unrecorded, self.deferred, self.scratch) = Default::default();
        Ok(())
    }

    /// Forgets the types that the ledger does not record.
    pub fn discard_scratch(&mut self) {
        self.scratch = None;
        self.deferred.clear();
        self.unrecorded.drain().for_each(|name| _ = self.open.remove(&name));
    }
}
