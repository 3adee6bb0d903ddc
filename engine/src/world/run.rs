//! Runs a world on, and runs recorded ticks again.

use std::sync::Arc;
use std::time::{Duration, Instant};

use whilom_query::value::{Tick, word};

use super::World;
use crate::SEMANTICS;
use crate::error::{Error, ErrorKind};
use crate::ledger::{Ledger, NewFiles, Record};
use crate::machine::{Machine, Setting, retell};

const PROGRESS_EVERY: Duration = Duration::from_millis(100);

impl World {
    /// Runs this many more ticks.
    pub fn step(&mut self, ticks: i64) -> Result<(), Error> {
        if ticks < 0 {
            return Err(Error::request(format!("cannot run {ticks} ticks: a world only goes forward")));
        }
        self.run_to(self.now().saturating_add(ticks), &mut |_| {})
    }

    /// Runs through a tick, telling `progress` the tick that it has reached about ten times a second.
    pub fn run_to(&mut self, tick: i64, progress: &mut (dyn FnMut(i64) + Send)) -> Result<(), Error> {
        if !(self.now()..word::GAP / 2).contains(&tick) {
            let why =
                if tick < self.now() { format!("the world is at tick {}", self.now()) } else { "it is too far".into() };
            return Err(Error::request(format!("cannot run to tick {tick}: {why}")));
        }
        if tick == self.now() {
            return Ok(());
        }
        self.on_pool(|world| {
            world.begin_change()?;
            world.go_on(tick, progress)
        })
    }

    /// Gives the world an outside input, `HEADS [when BODY]`, which takes effect in the next tick.
    ///
    /// ```
    /// let mut world = whilom::World::from_text("relation Lit(lamp: int);", &Default::default())?;
    /// world.input("start Lit(7)")?;
    /// world.step(1)?;
    /// assert_eq!(world.query("Lit(lamp)")?.value(0, 0), whilom::Value::Int(7));
    /// # Ok::<(), whilom::Error>(())
    /// ```
    pub fn input(&mut self, text: &str) -> Result<(), Error> {
        self.program.input(text)?;
        self.on_pool(|world| {
            world.begin_change()?;
            world.record_input(text)?;
            world.make_durable()
        })
    }

    /// Runs and records the ticks through `last`, and commits them even if one fails.
    pub(super) fn go_on(&mut self, last: Tick, progress: &mut dyn FnMut(Tick)) -> Result<(), Error> {
        self.recalled = None;
        let outcome = self.record_ticks(last, progress);
        // A world whose tick 0 fails leaves no file.
        let kept = if self.now() < 0 { Ok(()) } else { self.make_durable() };
        outcome.and(kept)
    }

    fn record_ticks(&mut self, last: Tick, progress: &mut dyn FnMut(Tick)) -> Result<(), Error> {
        let mut told = Instant::now();
        while self.now() < last {
            if self.meter.is_cancelled() {
                return Err(Error::cancelled());
            }
            let machine = self.machine.as_mut().expect("a world that is being changed has a machine");
            match next_tick(
                machine,
                &self.ledger,
                last,
                &mut Setting { chronicle: &mut self.chronicle, meter: &self.meter },
            ) {
                Ok(digest) => self.chronicle.finish_tick(machine.now(), digest),
                Err(error) => return Err(self.abandon_tick(error)),
            }
            let time = Instant::now();
            self.keep_up(time)?;
            if time - told > PROGRESS_EVERY {
                progress(self.now());
                told = time;
            }
        }
        Ok(())
    }

    /// Leaves the world as of the tick before the one that failed.
    fn abandon_tick(&mut self, error: Error) -> Error {
        self.gather_warnings();
        let mut machine = self.machine.take().expect("a tick has run");
        let last = self.now().max(machine.now() - 1);
        if let Err(worse) =
            machine.catch_up_through(last, &mut Setting { chronicle: &mut self.chronicle, meter: &self.meter })
        {
            self.keeping.broken = Some(worse);
        }
        self.chronicle.finish_tick(last, None);
        if error.kind() != ErrorKind::Cancelled && !self.ledger.inputs(last).is_empty() {
            self.ledger.add(last, Record::Withdrawal);
            self.warnings
                .push(crate::Warning::new(format!("the inputs for tick {} are withdrawn, since it failed", last + 1)));
        }
        error
    }

    /// Makes sure of a machine at `now`.
    pub(super) fn wake(&mut self) -> Result<(), Error> {
        if self.machine.is_none() {
            let mut machine = self.restore(self.now())?;
            let (first, mut setting) =
                (machine.moment.program.types.len(), Setting { chronicle: &mut self.chronicle, meter: &self.meter });
            if !self.unrecorded.0.is_empty() {
                let retold = retell(&self.program, first, &machine.moment, true, &mut setting)?;
                machine.revise(self.program.clone(), retold, &mut setting)?;
            }
            self.machine = Some(machine);
        }
        Ok(())
    }

    /// The machine as it was after a recorded tick: the last snapshot, run on with its digests checked.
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
        machine.recorded_through = self.now();
        let recorded = self.chronicle.digests(&self.program, machine.now() + 1..=tick)?;
        let mut recorded =
            recorded.ticks.iter().zip(recorded.rows.column(0)).map(|(&tick, &it)| (tick, it as u64)).peekable();
        let mut setting = Setting { chronicle: &mut self.chronicle, meter: &self.meter };
        while machine.now() < tick {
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
        take_up_records(machine, &self.ledger, &mut setting)?;
        machine.catch_up(&mut setting)?;
        machine.books.warnings.clear();
        machine.books.types.iter_mut().for_each(|it| it.dropped = 0);
        Ok(())
    }

    fn machine_at_snapshot(&self, snapshot: Option<Tick>) -> Result<Machine, Error> {
        let records =
            snapshot.map_or(Ok(self.ledger.through(-1).len()), |tick| Machine::records_in(&self.chronicle, tick))?;
        let seen = self
            .ledger
            .records()
            .get(..records)
            .ok_or_else(|| Error::inconsistent("a snapshot is ahead of its ledger"))?;
        let is_latest = self.unrecorded.0.is_empty()
            && !self.ledger.records()[records..].iter().any(|it| matches!(it.1, Record::Revision(_)));
        let program = match is_latest {
            true => self.program.clone(),
            false => Arc::new(self.ledger.compile(
                records,
                &[],
                &mut NewFiles::new(),
                self.program.vocabulary.texts.clone(),
            )?),
        };
        let mut machine = match snapshot {
            Some(tick) => Machine::restore(program.clone(), self.ledger.seed(), tick, &self.chronicle, &self.meter)?,
            None => Machine::new(program.clone(), self.ledger.seed(), &self.meter),
        };
        machine.records_seen = records;
        for (_, record) in seen {
            if let Record::Load(load) = record {
                machine.add_load(load.clone(), load.rows_after(&program, &self.chronicle, machine.now())?)?;
            }
        }
        Ok(machine)
    }
}

/// Runs the next tick through `last` in which anything can happen, and gives its digest.
fn next_tick(machine: &mut Machine, ledger: &Ledger, last: Tick, setting: &mut Setting) -> Result<Option<u64>, Error> {
    take_up_records(machine, ledger, setting)?;
    let (now, program) = (machine.now(), &machine.moment.program);
    let inputs = ledger.inputs(now).into_iter().map(|text| program.input(text)).collect::<Result<Vec<_>, _>>()?;
    let due = [machine.next_tick(setting)?, ledger.next_after(now), (!inputs.is_empty()).then_some(now + 1)];
    machine.tick(due.into_iter().flatten().fold(last, Tick::min), &inputs, setting)
}

/// Tells a machine of the revisions and loads that were recorded by its tick.
fn take_up_records(machine: &mut Machine, ledger: &Ledger, setting: &mut Setting) -> Result<(), Error> {
    let known = ledger.through(machine.now());
    let Some(new) = known.get(machine.records_seen..) else { return Ok(()) };
    if new.iter().any(|(_, record)| matches!(record, Record::Revision(_))) {
        let old = machine.moment.program.clone();
        let program = Arc::new(ledger.compile(known.len(), &[], &mut NewFiles::new(), old.vocabulary.texts.clone())?);
        machine.catch_up(setting)?;
        let retold = retell(&program, old.types.len(), &machine.moment, true, setting)?;
        machine.revise(program, retold, setting)?;
    }
    for (_, record) in new {
        if let Record::Load(load) = record {
            machine
                .add_load(load.clone(), load.rows_after(&machine.moment.program, setting.chronicle, machine.now())?)?;
        }
    }
    machine.records_seen = known.len();
    Ok(())
}

fn diverged(ledger: &Ledger, tick: Tick) -> Error {
    let message = format!(
        "tick {tick} does not run again as it was recorded: it ran under semantics {}, and this release has semantics {SEMANTICS}",
        ledger.semantics(tick)
    );
    Error::new(ErrorKind::Run, message)
}
