//! Copies recorded history into another store, for a fork or to save a world.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use whilom_query::value::Tick;
use whilom_storage::gauge::Gauge;
use whilom_storage::{Batch, Head, Part, Reading, Segment, Snapshot, Store, Stream, StreamInfo};

use super::{Home, World};
use crate::error::Error;
use crate::history::{chain, digest_stream, holds_answers};
use crate::ledger::Ledger;

/// About how many words go into one commit.
const BATCH_WORDS: usize = 1 << 21;

/// The store for a world that is made from another, and its home. A file has no name until it is published.
pub(super) fn new_store(out: Option<&PathBuf>, replace: bool) -> Result<(Store, Home), Error> {
    Ok(match out {
        Some(path) => (Store::draft(path, replace)?, Home::Writing(path.clone())),
        None => (Store::temporary()?, Home::Nowhere),
    })
}

/// The ticks of a segment of the digests' stream, each with its digest.
pub(super) fn digests_in(segment: &Segment) -> Result<impl Iterator<Item = (Tick, u64)>, Error> {
    let [whilom_storage::Column::Words(words)] = &segment.block.columns[..] else {
        return Err(Error::inconsistent("its digests cannot be read"));
    };
    Ok(segment.ticks.iter().zip(words).map(|(&tick, &word)| (tick, word as u64)))
}

/// The head that a world had at a tick, from the digests through it.
pub(super) fn head_at(reading: &Reading, tick: Tick) -> Result<Head, Error> {
    let mut digest = 0;
    for segment in reading.segments(&digest_stream(), 0..=tick, u64::MAX)? {
        digest = digests_in(&segment?)?.fold(digest, |before, (tick, digest)| chain(before, tick, digest));
    }
    Ok(Head { now: tick, digest })
}

impl World {
    /// Moves a world that is not kept in a file into one, where it goes on. A file that exists is an error, unless it
    /// is to `replace` it.
    ///
    /// ```
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("beats.whdb");
    /// let mut world = whilom::World::from_text("event Beat(n: int); Beat(now) when true;", &Default::default())?;
    /// world.step(3)?;
    /// world.save(&path, false)?;
    /// world.step(2)?;
    /// assert_eq!(whilom::World::open(&path, &Default::default())?.now(), 5);
    /// # Ok::<(), whilom::Error>(())
    /// ```
    pub fn save(&mut self, path: impl AsRef<Path>, replace: bool) -> Result<(), Error> {
        if let Home::Reading(file) | Home::Writing(file) = &self.home {
            let message = format!("this world is kept in {} already\nhelp: a fork makes a copy", file.display());
            return Err(Error::request(message));
        }
        let path = path.as_ref().to_owned();
        super::open::refuse_to_replace(&path, &self.program, &self.options, &[])?;
        self.on_pool(|world| {
            world.commit(true)?;
            let mut copy = world.copy_through(world.now(), Some(&path), replace)?;
            copy.chronicle.store.publish()?;
            (world.chronicle.store, world.home) =
                (copy.chronicle.store.clone(), std::mem::replace(&mut copy.home, Home::Nowhere));
            world.renew_outlet()
        })
    }

    /// A world with this one's history through a tick. If it is in a file, that is not yet published.
    pub(super) fn copy_through(&self, tick: Tick, out: Option<&PathBuf>, replace: bool) -> Result<World, Error> {
        let ((store, home), reading) = (new_store(out, replace)?, self.chronicle.store.read()?);
        let mut options = self.options.clone().read_only(false);
        options.loads.clear();
        if reading.trimmed_before()?.is_some() {
            return self.replay_into((store, home), tick, &options, &mut |_| {});
        }
        let (mut ledger, head) = (self.ledger.cut(tick), head_at(&reading, tick)?);
        let program = ledger.program(Arc::default())?;
        let mut types = ledger.former_types()?;
        types.extend(program.types.iter().map(|def| def.name.clone()));
        self.copy_streams(&reading, &store, head, |stream| last_copied(stream, &ledger, &types, tick))?;
        let snapshots: Vec<Tick> = reading.snapshots()?.into_iter().filter(|&it| it <= tick).collect();
        let gauge = Gauge::new(format_args!("copying"), snapshots.len() as u64, "snapshots");
        for tick in snapshots {
            self.refuse_cancelled()?;
            gauge.add(1);
            store.submit(Batch { head, snapshot: Some(whole_snapshot(&reading, tick)?), ..Batch::default() })?;
        }
        store.submit(Batch { head, entries: ledger.take_unwritten(), ..Batch::default() })?;
        World::assemble(ledger, program, store, head, home, &options)
    }

    /// Copies each stream through the tick that `last` gives it.
    fn copy_streams(
        &self,
        from: &Reading,
        to: &Store,
        head: Head,
        last: impl Fn(&Stream) -> Tick,
    ) -> Result<(), Error> {
        let (mut segments, mut words) = (vec![], 0);
        let streams: Vec<_> = from.streams()?.into_iter().filter(|it| last(&it.stream) >= 0).collect();
        // Until a stream is read, its rows are taken to be spread evenly over its ticks.
        let share = |it: &StreamInfo| ((last(&it.stream) as f64 + 1.0) / (it.last as f64 + 1.0)).min(1.0);
        let total = streams.iter().map(|it| (it.rows as f64 * share(it)) as u64).sum();
        let gauge = Gauge::new(format_args!("copying"), total, "rows");
        for stream in streams.into_iter().map(|it| it.stream) {
            for segment in from.segments(&stream, 0..=last(&stream), u64::MAX)? {
                let segment = segment?;
                gauge.add(segment.block.len as u64);
                words += segment.block.len * (segment.block.columns.len() + 1);
                segments.push((stream.clone(), segment));
                if words > BATCH_WORDS {
                    self.refuse_cancelled()?;
                    to.submit(Batch { head, segments: std::mem::take(&mut segments), ..Batch::default() })?;
                    words = 0;
                }
            }
        }
        Ok(to.submit(Batch { head, segments, ..Batch::default() })?)
    }

    fn refuse_cancelled(&self) -> Result<(), Error> {
        if self.meter.is_cancelled() { Err(Error::cancelled()) } else { Ok(()) }
    }
}

/// Loaded rows are copied with their future. Rows and types that were recorded later are not copied at all.
fn last_copied(stream: &Stream, ledger: &Ledger, types: &[String], tick: Tick) -> Tick {
    match stream.part {
        Part::Chronicle if types.contains(&stream.name) => tick,
        Part::Ledger if *stream == digest_stream() || holds_answers(stream) => tick,
        Part::Ledger if ledger.loads().any(|load| load.stream() == *stream) => Tick::MAX,
        _ => -1,
    }
}

fn whole_snapshot(reading: &Reading, tick: Tick) -> Result<Snapshot, Error> {
    let mut parts = vec![];
    for name in reading.snapshot_names(tick)? {
        parts.extend(reading.snapshot_part(tick, &name)?.map(|block| (name, block)));
    }
    Ok(Snapshot { tick, parts })
}
