//! Changes a world's seed, constants or program from its next tick. Shell statements, forks and replay all come here,
//! so a revision does the same each time that it is made.

use std::sync::Arc;

use whilom_query::diagnostic::Diagnostic;
use whilom_query::program::Program;
use whilom_query::value::TypeId;

use super::World;
use super::fit::{refuse_former_names, refuse_misfit};
use super::run::take_up_records;
use crate::error::{Error, Warning};
use crate::hindsight;
use crate::ledger::Record;
use crate::machine::{Revision, Setting, reads_transient, retell};

impl World {
    /// Records a revision, in place of any unrecorded definitions, and commits it with a snapshot.
    pub(super) fn revise(&mut self, records: Vec<Record>) -> Result<(), Error> {
        self.wake()?;
        self.commit(false)?;
        let (mut ledger, is_added) = (self.ledger.clone(), !records.contains(&Record::Replacement));
        records.into_iter().chain([Record::Revision]).for_each(|record| ledger.add(self.now(), record));
        let program = Arc::new(ledger.program(self.program.vocabulary.texts.clone())?);
        refuse_misfit(&self.recorded, &program)?;
        refuse_former_names(&self.ledger, &self.recorded, &program)?;
        self.move_to([&program; 2], ledger.seed(), true)?;
        let outcome = self.chronicle.adopt(&program);
        outcome.inspect_err(|error| self.keeping.broken = Some(error.clone()))?;

        (self.ledger, self.recorded, self.unrecorded) = (ledger, program.clone(), Default::default());
        let machine = self.machine.as_mut().expect("a world that is being changed has a machine");
        for span in machine.record_program(is_added) {
            let warning = Diagnostic::warning(span, "this does not run, since the world is set up already");
            self.warnings.push(Warning::placed(&program.sources, warning.help("give it as an input, with `--do`")));
        }
        take_up_records(machine, &self.ledger, &mut Setting { chronicle: &mut self.chronicle, meter: &self.meter })?;
        self.commit(true)
    }

    /// Moves to a program, and gives its new views and patterns their history, which stays out of the file for now.
    /// Unless it is done `afresh`, the unrecorded ones mean what they did and keep theirs. The program comes with the twin
    /// that [`hindsight::tell`] asks for.
    pub(super) fn move_to(
        &mut self,
        [program, twin]: [&Arc<Program>; 2],
        seed: u64,
        afresh: bool,
    ) -> Result<(), Error> {
        let known = if afresh { &self.recorded } else { &self.program };
        let fresh = types_beyond(known, program);
        if reads_transient(program, &fresh) {
            self.wake()?;
        }
        self.catch_up()?;
        self.gather_warnings();
        (self.recalled, self.glimpses) = Default::default();
        if afresh {
            self.chronicle.discard_scratch();
        }
        let outcome = self.tell_and_move([program, twin], seed, &fresh);
        if outcome.is_err() {
            // Part of a history may have been written, so what was defined before is told again.
            self.canceller().reset();
            self.chronicle.discard_scratch();
            let (program, seed) = (self.program.clone(), self.ledger.seed());
            let undone = self.tell_and_move([&program; 2], seed, &types_beyond(&self.recorded, &program));
            undone.inspect_err(|error| self.keeping.broken = Some(error.clone()))?;
        }
        outcome
    }

    fn tell_and_move(&mut self, [program, twin]: [&Arc<Program>; 2], seed: u64, fresh: &[TypeId]) -> Result<(), Error> {
        self.chronicle.set_aside(program, fresh);
        if let Some(present) = self.machine.as_ref().map(|it| &it.moment) {
            let mut setting = Setting { chronicle: &mut self.chronicle, meter: &self.meter };
            let revision = Revision {
                program,
                seed,
                fresh,
                retold: retell((program, seed), fresh, present, false, &mut setting)?,
            };
            self.machine = self.machine.take().map(|it| it.revise(revision, &setting).map(Box::new)).transpose()?;
        } else {
            hindsight::tell(&self.job(program, seed, self.now()), fresh, twin, &mut self.chronicle)?;
        }
        self.program = program.clone();
        Ok(())
    }
}

/// The types of a program whose names another lacks.
fn types_beyond(known: &Program, program: &Program) -> Vec<TypeId> {
    program.type_ids().filter(|&ty| known.find(&program.ty(ty).name).is_none()).collect()
}
