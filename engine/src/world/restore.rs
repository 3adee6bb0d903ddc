//! Makes the machine of a recorded tick again: the last snapshot, run on with its digests checked.

use std::sync::Arc;

use whilom_query::value::{Tick, TypeId};
use whilom_storage::gauge::Gauge;

use super::run::{next_tick, take_up_records};
use super::{Home, World};
use crate::SEMANTICS;
use crate::error::{Error, ErrorKind};
use crate::ledger::{Ledger, NewFiles, Record};
use crate::machine::{Machine, Revision, Setting, retell};

impl World {
    /// Makes sure of a machine at `now`.
    pub(super) fn wake(&mut self) -> Result<(), Error> {
        if self.machine.is_none() {
            let mut machine = self.restore(self.now())?;
            if !self.unrecorded.0.is_empty() {
                let (program, seed) = (&self.program, self.ledger.seed());
                let fresh: &Vec<TypeId> = &program.type_ids().skip(self.recorded.types.len()).collect();
                let mut setting = Setting { chronicle: &mut self.chronicle, meter: &self.meter };
                let retold = retell((program, seed), fresh, &machine.moment, true, &mut setting)?;
                *machine = machine.revise(Revision { program, seed, fresh, retold }, &setting)?;
            }
            self.machine = Some(machine);
        }
        Ok(())
    }

    /// The machine as it was after a recorded tick, with the program that the ledger had then.
    pub(super) fn restore(&mut self, tick: Tick) -> Result<Box<Machine>, Error> {
        let mut machine = Box::new(self.machine_at_snapshot(self.chronicle.snapshot_by(tick)?)?);
        self.run_again(&mut machine, tick, &mut |_| {})?;
        Ok(machine)
    }

    /// Takes a machine on through a recorded tick, and shows it to `watch` after each tick that it runs.
    pub(super) fn run_again(
        &mut self,
        machine: &mut Machine,
        tick: Tick,
        watch: &mut dyn FnMut(&Machine),
    ) -> Result<(), Error> {
        // Limits that are lower now must not fail a tick that has run.
        let limits = self.meter.limits;
        self.meter.limits = self.ledger.widest_limits(limits);
        let outcome = self.check_ticks(machine, tick, watch);
        self.meter.limits = limits;
        machine.books.warnings.clear();
        machine.books.types.iter_mut().for_each(|it| it.dropped = Default::default());
        outcome
    }

    fn check_ticks(&mut self, machine: &mut Machine, tick: Tick, watch: &mut dyn FnMut(&Machine)) -> Result<(), Error> {
        let recorded = self.chronicle.digests(&self.program, machine.now() + 1..=tick)?;
        let mut recorded =
            recorded.ticks.iter().zip(recorded.rows.column(0)).map(|(&tick, &it)| (tick, it as u64)).peekable();
        let first = machine.now();
        let gauge = Gauge::new(format_args!("running again"), first.abs_diff(tick), "ticks");
        loop {
            gauge.set(first.abs_diff(machine.now()));
            if self.ledger.through(machine.now()).iter().skip(machine.records_seen).any(|it| it.1 == Record::Revision) {
                *machine = self.machine_at_snapshot(Some(machine.now()))?;
            }
            machine.recorded_through = self.chronicle.understudy.as_ref().map_or(self.now(), |it| it.head.now);
            let mut setting = Setting { chronicle: &mut self.chronicle, meter: &self.meter };
            if machine.now() >= tick {
                take_up_records(machine, &self.ledger, &mut setting)?;
                return machine.catch_up(&mut setting);
            }
            if self.meter.is_cancelled() {
                return Err(Error::cancelled());
            }
            let last = recorded.peek().map_or(tick, |&(next, _)| next);
            let digest = next_tick(machine, &self.ledger, last, &mut setting)?;
            if digest != recorded.next_if(|&(it, _)| it == machine.now()).map(|(_, digest)| digest) {
                return Err(diverged(&self.ledger, machine.now()));
            }
            watch(machine);
            if machine.lags_far() {
                machine.catch_up(&mut setting)?;
            }
        }
    }

    pub(super) fn machine_at_snapshot(&self, snapshot: Option<Tick>) -> Result<Machine, Error> {
        let records =
            snapshot.map_or(Ok(self.ledger.through(-1).len()), |tick| Machine::records_in(&self.chronicle, tick))?;
        let (seen, unseen) = self.ledger.records().split_at_checked(records).ok_or_else(|| match &self.home {
            Home::Reading(path) => super::keep::changed_since_opened(path),
            _ => Error::inconsistent("a snapshot is ahead of its ledger"),
        })?;
        let program = if unseen.iter().any(|it| it.1 == Record::Revision) {
            Arc::new(self.ledger.compile(records, &[], &mut NewFiles::new(), self.program.vocabulary.texts.clone())?)
        } else {
            self.recorded.clone()
        };
        let mut machine = Machine::new(program.clone(), self.ledger.seed_after(snapshot.unwrap_or(-1)), &self.meter);
        snapshot.map_or(Ok(()), |tick| machine.restore(tick, &self.chronicle))?;
        machine.records_seen = records;
        for (_, record) in seen {
            if let Record::Load(load) = record {
                machine.add_load(load.clone(), load.rows_after(&program, &self.chronicle, machine.now())?)?;
            }
        }
        Ok(machine)
    }
}

/// The error of a tick that misses its digest.
pub(super) fn diverged(ledger: &Ledger, tick: Tick) -> Error {
    let message = format!(
        "tick {tick} does not run again as it was recorded: it ran under semantics {}, and this release has semantics {SEMANTICS}",
        ledger.semantics(tick)
    );
    Error::new(ErrorKind::Run, message)
}
