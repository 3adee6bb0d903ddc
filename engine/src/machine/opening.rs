//! Tick 0: the facts, each `initially` rule, and then the rules that wait for events.

use whilom_dataflow::Time;
use whilom_query::program::{Phase, Program, Rule, RuleId};

use super::{Machine, Setting, propose_loads};
use crate::error::Error;
use crate::tick::{Rank, Transaction};

impl Machine {
    pub(super) fn open(&mut self, setting: &Setting) -> Result<(), Error> {
        let program = self.moment.program.clone();
        let mut step = 0;
        while self.set_up_step(step, setting)? {
            step += 1;
        }

        // All that was set up starts in this tick.
        for ty in program.type_ids().filter(|&ty| !self.moment.state.table(ty).is_empty()) {
            let delta = self.moment.changes.delta_mut(ty);
            delta.started = self.moment.state.rows(ty).into();
            delta.set_up = delta.started.len();
        }
        self.moment.changes.is_opening = true;
        let mut transaction = Transaction::new(&program, &mut self.moment, &mut self.books, setting);
        transaction.take_due();
        transaction.run_schedule(&mut self.rules)?;
        transaction.settle_rates()?;
        self.derive.step(transaction.moment, Time { tick: 0, step }, setting)?;
        transaction.commit();
        self.moment.changes.finish_opening();
        Ok(())
    }

    /// Runs one step of the set-up, if there is such a step: the facts, and then each `initially` rule.
    pub fn set_up_step(&mut self, step: u32, setting: &Setting) -> Result<bool, Error> {
        let program = self.moment.program.clone();
        let in_phase = |phase| (0..).map(RuleId).zip(&program.rules).filter(move |(_, rule)| rule.phase == phase);
        if step == 0 {
            self.set_up(&program, in_phase(Phase::Fact).map(|(_, rule)| (Rank::DATA, rule)), 0, setting)?;
            return Ok(true);
        }
        let Some((id, rule)) = in_phase(Phase::Initially).nth(step as usize - 1) else { return Ok(false) };
        self.set_up(&program, [(Rank::of(id), rule)].into_iter(), step, setting)?;
        Ok(true)
    }

    /// One transaction of the set-up. The first has the facts and the loaded rows.
    fn set_up<'r>(
        &mut self,
        program: &Program,
        rules: impl Iterator<Item = (Rank, &'r Rule)>,
        step: u32,
        setting: &Setting,
    ) -> Result<(), Error> {
        let mut transaction =
            Transaction { is_set_up: true, ..Transaction::new(program, &mut self.moment, &mut self.books, setting) };
        if step == 0 {
            propose_loads(&mut self.loads, &mut transaction)?;
        }
        for (rank, rule) in rules {
            transaction.run_once(rule, rank).map_err(|trouble| trouble.within(&program.sources, rule.span, Some(0)))?;
        }
        transaction.run_schedule(&mut self.rules)?;
        if step > 0 {
            transaction.settle_rates()?;
        }
        self.derive.set_up(transaction.moment, Time { tick: 0, step })?;
        transaction.commit();
        if step == 0 {
            transaction.settle_rates_of_facts()?;
        }
        self.moment.changes.clear();
        Ok(())
    }
}
