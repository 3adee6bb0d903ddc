//! Runs a world on.

use std::time::{Duration, Instant};

use whilom_query::value::{Tick, word};

use super::World;
use crate::Phrase;
use crate::error::{Error, ErrorKind};
use crate::ledger::{Ledger, Record};
use crate::machine::{Machine, Setting};

const PROGRESS_EVERY: Duration = Duration::from_millis(100);

impl World {
    /// Runs this many more ticks.
    #[doc = example!("world.step(10)?;", "assert_eq!(world.now(), 15);")]
    pub fn step(&mut self, ticks: i64) -> Result<(), Error> {
        if ticks < 0 {
            return Err(Error::request(format!("cannot run {ticks} ticks: a world only goes forward")));
        }
        self.run_to(self.now().saturating_add(ticks), &mut |_| {})
    }

    /// Runs through a tick, telling `progress` the tick that it has reached about ten times a second.
    #[doc = example!(
        r#"world.run_to(365, &mut |tick| eprintln!("at tick {tick}"))?;"#,
        "assert_eq!(world.now(), 365);",
    )]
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
    pub fn input(&mut self, input: impl Into<Phrase>) -> Result<(), Error> {
        self.take_input(&input.into())
    }

    fn take_input(&mut self, input: &Phrase) -> Result<(), Error> {
        input.as_input(&self.program)?;
        self.on_pool(|world| {
            world.begin_change()?;
            world.record_input(input)?;
            world.make_durable()
        })
    }

    /// Runs and records the ticks through `last`, and commits them even if one fails.
    pub(super) fn go_on(&mut self, last: Tick, progress: &mut dyn FnMut(Tick)) -> Result<(), Error> {
        self.recalled = None;
        let outcome = self.run_to_retained(last, progress).and_then(|()| self.record_ticks(last, progress));
        let outcome = outcome.and_then(|()| self.trim());
        // A world whose tick 0 fails leaves no file.
        let kept = if self.now() < 0 { Ok(()) } else { self.make_durable() };
        outcome.and(kept).and(self.publish())
    }

    pub(super) fn record_ticks(&mut self, last: Tick, progress: &mut dyn FnMut(Tick)) -> Result<(), Error> {
        while self.now() < last {
            self.record_tick(last, progress)?;
        }
        Ok(())
    }

    /// Runs and records the next tick through `last` in which anything can happen, and gives its digest.
    pub(super) fn record_tick(&mut self, last: Tick, progress: &mut dyn FnMut(Tick)) -> Result<Option<u64>, Error> {
        if self.meter.is_cancelled() {
            return Err(Error::cancelled());
        }
        let machine = self.machine.as_mut().expect("a world that is being changed has a machine");
        let mut setting = Setting { chronicle: &mut self.chronicle, meter: &self.meter };
        let digest = match next_tick(machine, &self.ledger, last, &mut setting) {
            Ok(digest) => digest,
            Err(error) => return Err(self.abandon_tick(error)),
        };
        self.chronicle.finish_tick(machine.now(), digest);
        let time = Instant::now();
        self.keep_up(time)?;
        if time - self.keeping.told_at > PROGRESS_EVERY {
            progress(self.now());
            self.keeping.told_at = time;
        }
        Ok(digest)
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
        if matches!(error.kind(), ErrorKind::Run | ErrorKind::Program) && !self.ledger.inputs(last).is_empty() {
            self.ledger.add(last, Record::Withdrawal);
            self.warnings
                .push(crate::Warning::new(format!("the inputs for tick {} are withdrawn, since it failed", last + 1)));
        } else if error.kind() == ErrorKind::Run && self.ledger.revisions() > 1 {
            let way = format!(
                "if a statement that was added is at fault, fork at tick {last} with a `--program` that mends it"
            );
            self.warnings.push(crate::Warning::new(way));
        }
        error
    }
}

/// Runs the next tick through `last` in which anything can happen, and gives its digest.
pub(super) fn next_tick(
    machine: &mut Machine,
    ledger: &Ledger,
    last: Tick,
    setting: &mut Setting,
) -> Result<Option<u64>, Error> {
    take_up_records(machine, ledger, setting)?;
    let (now, program) = (machine.now(), &machine.recorded);
    let inputs = ledger.inputs(now).into_iter().map(|input| input.as_input(program)).collect::<Result<Vec<_>, _>>()?;
    let due = [machine.next_tick(setting)?, ledger.next_after(now), (!inputs.is_empty()).then_some(now + 1)];
    machine.tick(due.into_iter().flatten().fold(last, Tick::min), &inputs, setting)
}

/// Tells a machine of the loads that were recorded by its tick. A revision is taken up from its snapshot.
pub(super) fn take_up_records(machine: &mut Machine, ledger: &Ledger, setting: &mut Setting) -> Result<(), Error> {
    let known = ledger.through(machine.now());
    let Some(new) = known.get(machine.records_seen..) else { return Ok(()) };
    for (_, record) in new {
        if let Record::Load(load) = record {
            machine
                .add_load(load.clone(), load.rows_after(&machine.moment.program, setting.chronicle, machine.now())?)?;
        }
    }
    machine.records_seen = known.len();
    Ok(())
}
