//! Makes a world again from its ledger alone: the same records at the same ticks, with every digest checked.

use std::sync::Arc;

use whilom_query::value::Tick;
use whilom_storage::{Head, Store};

use super::copy::{digests_in, new_store};
use super::restore::diverged;
use super::{Home, World};
use crate::Options;
use crate::error::Error;
use crate::history::{digest_stream, holds_answers};
use crate::ledger::{Ledger, Record};

const ANSWERS_AT_ONCE: usize = 1 << 18;

/// The world that is being made again. Only its store's ledger is read.
#[derive(Clone, Copy)]
pub(super) struct Original<'o> {
    pub ledger: &'o Ledger,
    pub store: &'o Store,
}

impl World {
    /// Simulates the ticks through `last` again, and fails at the first that differs from the record. It reads only the
    /// ledger, and gives a world with a new chronicle and snapshots, kept where [`Options::out`] says.
    ///
    /// `progress` is told the tick that it has reached about ten times a second.
    ///
    /// ```
    /// let mut world = whilom::World::from_text("event Roll(n: int); Roll(roll(1, 6)) when true;", &Default::default())?;
    /// world.step(50)?;
    /// let mut again = world.replay(50, &whilom::Options::default().threads(1), &mut |_| {})?;
    /// assert_eq!(again.info()?.digest, world.info()?.digest);
    /// # Ok::<(), whilom::Error>(())
    /// ```
    pub fn replay(
        &mut self,
        last: i64,
        options: &Options,
        progress: &mut (dyn FnMut(i64) + Send),
    ) -> Result<World, Error> {
        if options.seed.is_some() || !options.sets.is_empty() || !options.loads.is_empty() {
            return Err(Error::request(
                "a replay has the seed, constants and data of its ledger; a fork can change them",
            ));
        }
        self.refuse_unrecorded(last)?;
        self.on_pool(World::flush)?;
        let world = self.replay_into(new_store(options.out.as_ref(), options.replace)?, last, options, progress)?;
        if last == self.now() && world.chronicle.head != self.chronicle.head {
            return Err(Error::inconsistent("the digests of its ticks do not make its own digest"));
        }
        world.chronicle.store.publish()?;
        Ok(world)
    }

    /// The same in a store, which is left unpublished.
    pub(super) fn replay_into(
        &self,
        (store, home): (Store, Home),
        last: Tick,
        options: &Options,
        progress: &mut (dyn FnMut(Tick) + Send),
    ) -> Result<World, Error> {
        let original = Original { ledger: &self.ledger, store: &self.chronicle.store };
        let mut world = World::before_replay(original, store, home, options)?;
        self.on_pool_of(&mut world, |world| {
            world.follow(original, last, progress)?;
            world.commit(true)
        })?;
        world.meter.limits = options.limits(world.ledger.limits());
        // They were given when the ticks first ran.
        world.take_warnings();
        Ok(world)
    }

    /// Before tick 0.
    pub(super) fn before_replay(
        original: Original,
        store: Store,
        home: Home,
        options: &Options,
    ) -> Result<World, Error> {
        let ledger = original.ledger.cut(-1);
        let program = ledger.program(Arc::default())?;
        let mut world = World::assemble(ledger, program, store, Head::default(), home, options)?;
        world.meter.limits = original.ledger.widest_limits(world.meter.limits);
        original.ledger.through(-1).iter().try_for_each(|(_, record)| world.enclose(original, record))?;
        Ok(world)
    }

    /// Runs on through a tick as the original did.
    pub(super) fn follow(
        &mut self,
        original: Original,
        last: Tick,
        progress: &mut dyn FnMut(Tick),
    ) -> Result<(), Error> {
        self.copy_answers(original, last)?;
        self.wake()?;
        self.copy_records(original)?;
        if self.now() < last {
            for segment in original.store.read()?.segments(&digest_stream(), self.now() + 1..=last, u64::MAX)? {
                for (tick, digest) in digests_in(&segment?)? {
                    self.reach(original, (tick, Some(digest)), progress)?;
                }
            }
        }
        self.reach(original, (last, None), progress)
    }

    /// Runs through a tick that must have this digest, while those before it must change nothing.
    fn reach(
        &mut self,
        original: Original,
        (tick, digest): (Tick, Option<u64>),
        progress: &mut dyn FnMut(Tick),
    ) -> Result<(), Error> {
        while self.now() < tick {
            let stop = original.ledger.next_after(self.now()).map_or(tick, |next| next.min(tick));
            if self.record_tick(stop, progress)? != digest.filter(|_| self.now() == tick) {
                return Err(diverged(original.ledger, self.now()));
            }
            self.copy_records(original)?;
        }
        Ok(())
    }

    /// Makes the records that the original made after this tick.
    fn copy_records(&mut self, original: Original) -> Result<(), Error> {
        let mut revision = vec![];
        for (tick, record) in &original.ledger.through(self.now())[self.ledger.records().len()..] {
            match record {
                Record::Seed(_) | Record::Constant(..) | Record::File(..) | Record::Source(_) | Record::Replacement => {
                    revision.push(record.clone())
                }
                Record::Revision => self.revise(std::mem::take(&mut revision))?,
                _ => {
                    self.enclose(original, record)?;
                    self.ledger.add(*tick, record.clone());
                }
            }
        }
        Ok(())
    }

    /// Copies what the host answered in the ticks to come, through `last`.
    fn copy_answers(&mut self, original: Original, last: Tick) -> Result<(), Error> {
        let reading = original.store.read()?;
        for stream in reading.streams()?.into_iter().map(|it| it.stream).filter(holds_answers) {
            let mut rows = 0;
            for segment in reading.segments(&stream, self.now() + 1..=last, u64::MAX)? {
                let segment = segment?;
                rows += segment.ticks.len();
                self.chronicle.enclosures.push((stream.clone(), segment));
                if rows > ANSWERS_AT_ONCE {
                    rows = 0;
                    self.commit(false)?;
                }
            }
            self.commit(false)?;
        }
        self.chronicle.answers.copied_through = Some(last);
        Ok(())
    }

    /// Copies the rows of a record that is a load.
    fn enclose(&mut self, original: Original, record: &Record) -> Result<(), Error> {
        let Record::Load(load) = record else { return Ok(()) };
        for segment in original.store.read()?.segments(&load.stream(), 0..=Tick::MAX, u64::MAX)? {
            self.chronicle.enclosures.push((load.stream(), segment?));
        }
        self.commit(false)
    }
}
