//! A world in motion: its present state, and everything that takes it to the next tick.
//!
//! A machine whose tick has failed is not repaired. It is dropped, and made again from the last snapshot.

mod clocks;
mod derive;
mod digest;
mod feeds;
mod invariants;
mod opening;
mod owed;
mod retell;
mod revise;
mod snapshot;

use std::sync::Arc;

pub(crate) use clocks::strike;
pub(crate) use derive::{products, reads as derivation_reads};
pub(crate) use feeds::take_rows;
pub(crate) use retell::{Retold, read_in_history, reads_transient, retell, retell_views, views_as_set_up};
pub(crate) use revise::{Revision, carry_matcher, statement};
use whilom_dataflow::Time;
use whilom_query::plan::Reads;
use whilom_query::program::{Phase, Program, Rate, Rule};
use whilom_query::source::Sources;
use whilom_query::value::{NONE, Tick, TypeId};

use self::derive::Derive;
use crate::error::Error;
use crate::exec::{Meter, Sight};
use crate::history::{Chronicle, Log};
use crate::ledger::LoadRecord;
use crate::patterns::Matcher;
use crate::state::Moment;
use crate::table::Rows;
use crate::tick::{Books, Rank, ReadyRule, Standing, Transaction};

/// What a machine works with and does not own.
pub(crate) struct Setting<'a> {
    pub chronicle: &'a mut Chronicle,
    pub meter: &'a Meter,
}

/// Loaded rows that wait for their ticks.
struct Load {
    record: LoadRecord,
    ty: TypeId,
    log: Log,
    next: usize,
}

pub(crate) struct Machine {
    pub moment: Moment,
    pub books: Books,
    /// By rule. One that runs only once has no entry.
    pub rules: Vec<Option<ReadyRule>>,
    pub invariants: Vec<Standing>,
    derive: Derive,
    loads: Vec<Load>,
    /// The program as the ledger has it, which the moment's may add definitions to.
    pub recorded: Arc<Program>,
    /// If the seed or program was revised after `now`: the facts and `initially` rules that came with that, and run in
    /// the next tick.
    pub revised: Option<Vec<usize>>,
    /// How many of the ledger's records it has taken up.
    pub records_seen: usize,
    /// The ticks through this one are in the chronicle already, and are only being run again.
    pub recorded_through: Tick,
    /// About how many rows it has handled since the last snapshot.
    pub work: u64,
}

impl Machine {
    /// Before tick 0.
    pub fn new(program: Arc<Program>, seed: u64, meter: &Meter) -> Machine {
        let mut moment = Moment::new(program.clone(), seed, -1);
        moment.history.is_live = true;
        let (books, rules, invariants, derive, loads) = Default::default();
        let mut machine = Machine {
            moment,
            books,
            rules,
            invariants,
            derive,
            loads,
            recorded: program.clone(),
            revised: None,
            records_seen: 0,
            recorded_through: -1,
            work: 0,
        };
        machine.prepare(&program, meter);
        machine
    }

    pub fn now(&self) -> Tick {
        self.moment.now
    }

    /// The matcher of a pattern, unless that is not in its program.
    pub fn matcher(&self, pattern: usize) -> Option<&Matcher> {
        self.derive.matchers().find(|&(index, _)| index == pattern).map(|(_, matcher)| matcher)
    }

    fn prepare(&mut self, program: &Program, meter: &Meter) {
        self.books.grow(program);
        let repeats = |rule: &&Rule| matches!(rule.phase, Phase::Always | Phase::OnEvent);
        self.rules =
            program.rules.iter().map(|rule| Some(rule).filter(repeats).map(|it| ReadyRule::new(program, it))).collect();
        self.invariants = program.invariants.iter().map(|it| Standing::new(program, (&it.clause).into())).collect();
        let all: Vec<_> = program.derivations.iter().collect();
        self.derive = Derive::new(&self.moment, &all, read_within_ticks(program), Retold::default(), meter);
    }

    /// Takes up loaded rows, all of which are later than `now`.
    pub fn add_load(&mut self, record: LoadRecord, log: Log) -> Result<(), Error> {
        let ty = record.ty(&self.moment.program)?;
        let ids = &mut self.books.types[ty.index()].ids;
        ids.top = ids.top.max(record.top_id);
        self.loads.push(Load { record, ty, log, next: 0 });
        Ok(())
    }

    /// The next tick in which anything can happen without an input.
    pub fn next_tick(&mut self, setting: &mut Setting) -> Result<Option<Tick>, Error> {
        let (now, moment) = (self.now(), &self.moment);
        if now < 0 {
            return Ok(Some(0));
        }
        self.derive.prime(&self.moment, self.revised.is_some(), setting)?;
        let bodies = self.rules.iter_mut().flatten().map(|rule| &mut rule.body).chain(&mut self.invariants);
        bodies.for_each(|body| body.listen(moment));
        let is_quiet = self.rules.iter().flatten().all(|rule| rule.body.is_quiet(moment))
            && self.invariants.iter().all(|body| body.stays_unbroken(moment));
        if !is_quiet || self.revised.is_some() {
            return Ok(now.checked_add(1));
        }
        let loads = self.loads.iter().map(|load| load.log.ticks.get(load.next).copied());
        let others = [self.books.next_due(), self.derive.next_due(now), clocks::next_after(&self.moment.program, now)];
        Ok(loads.chain(others).chain([self.books.domains.next_due(moment)]).flatten().min())
    }

    /// Runs a tick that is not after [`next_tick`](Self::next_tick), and gives its digest if it changed anything.
    pub fn tick(
        &mut self,
        tick: Tick,
        inputs: &[(Sources, Rule)],
        setting: &mut Setting,
    ) -> Result<Option<u64>, Error> {
        self.moment.changes.clear();
        self.moment.now = tick;
        setting.meter.restart();
        if tick == 0 {
            self.open(setting)?
        } else {
            self.transact(inputs, setting)?
        }
        let Moment { changes, history, .. } = &mut self.moment;
        changes.touched().iter().for_each(|&ty| history.add(ty, tick, changes.delta(ty)));
        let scene = self.moment.scene(Sight::Query, setting.chronicle, setting.meter);
        invariants::check(&mut self.invariants, &scene)?;

        let Moment { program, changes, .. } = &self.moment;
        if tick > self.recorded_through {
            changes.touched().iter().for_each(|&ty| setting.chronicle.record(program, ty, tick, changes.delta(ty)));
        }
        let (digest, changed) = digest::of(program, changes);
        // A change costs about as much as looking at twenty rows, and an empty tick as a few hundred.
        self.work += setting.meter.restart() + 20 * changed + 200;
        if tick == 0 {
            self.derive.start_lagging(&mut self.moment, self.recorded_through, setting)?;
        }
        Ok(digest)
    }

    fn transact(&mut self, inputs: &[(Sources, Rule)], setting: &Setting) -> Result<(), Error> {
        let (program, tick) = (self.moment.program.clone(), self.now());
        let late = self.take_up_revision();
        let mut transaction = Transaction::new(&program, &mut self.moment, &mut self.books, setting);
        transaction.open_domains()?;
        transaction.take_due();
        propose_loads(&mut self.loads, &mut transaction)?;
        clocks::strike(&program, transaction.moment);
        let late = late.into_iter().map(|at| (&program.sources, &program.rules[at]));
        for (nth, (sources, rule)) in late.chain(inputs.iter().map(|(sources, rule)| (sources, rule))).enumerate() {
            transaction
                .run_once(rule, Rank::input(nth))
                .map_err(|trouble| trouble.within(sources, rule.span, Some(tick)))?;
        }
        transaction.run_schedule(&mut self.rules)?;
        transaction.close_domains()?;
        transaction.settle_rates()?;
        self.derive.step(transaction.moment, Time { tick, step: 0 }, setting)?;
        self.derive.feed_lagging(transaction.moment);
        transaction.commit();
        Ok(())
    }

    /// Brings the views that nothing reads within a tick up to `now`.
    pub fn catch_up(&mut self, setting: &mut Setting) -> Result<(), Error> {
        self.catch_up_through(self.now(), setting)
    }

    /// The same, when `now` has failed and only the ticks before it count.
    pub fn catch_up_through(&mut self, tick: Tick, setting: &mut Setting) -> Result<(), Error> {
        self.derive.catch_up(&mut self.moment, tick, self.recorded_through, setting)
    }

    /// What each dataflow, view and pattern has cost, with its types.
    pub fn derived_costs(&self) -> Vec<(Vec<TypeId>, crate::exec::Cost)> {
        self.derive.costs(&self.moment.program)
    }

    /// Whether so much waits for those views that they should not lag further.
    pub fn lags_far(&self) -> bool {
        self.derive.lags_far(self.now())
    }
}

impl<'a> Transaction<'a> {
    fn new(
        program: &'a Program,
        moment: &'a mut Moment,
        books: &'a mut Books,
        setting: &'a Setting,
    ) -> Transaction<'a> {
        Transaction {
            program,
            moment,
            books,
            chronicle: setting.chronicle,
            meter: setting.meter,
            is_set_up: false,
            made: 0,
        }
    }
}

fn propose_loads(loads: &mut Vec<Load>, transaction: &mut Transaction) -> Result<(), Error> {
    let now = transaction.moment.now;
    for Load { record, ty, log, next } in loads.iter_mut() {
        let due = *next..*next + log.ticks[*next..].iter().take_while(|&&tick| tick == now).count();
        if !due.is_empty() {
            *next = due.end;
            let proposal = record.proposal(*ty, transaction.program.ty(*ty), Rows::copied(&log.rows.columns(..), due));
            transaction.summon_named(&proposal)?;
            transaction.propose(proposal, NONE);
        }
    }
    loads.retain(|load| load.next < load.log.ticks.len());
    Ok(())
}

/// The types that rules, invariants, rates of decay, `keep` and `refine` read.
fn read_within_ticks(program: &Program) -> Vec<TypeId> {
    let rules = program.rules.iter().flat_map(|rule| rule.body.iter().chain(&rule.tail));
    let invariants = program.invariants.iter().flat_map(|it| &it.clause.body);
    let rates = program.types.iter().filter_map(|def| match def.decay()?.rate.as_ref()? {
        Rate::Keyed { clause, .. } => Some(&clause.body),
        Rate::Fixed(_) => None,
    });
    let tree = program.tree.keeps.iter().map(|it| &it.1).chain(program.tree.refinements.iter().map(|it| &it.clause));
    Reads::of(program, rules.chain(invariants).chain(rates.flatten()).chain(tree.flat_map(|it| &it.body)))
        .types()
        .collect()
}
