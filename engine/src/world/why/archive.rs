//! A world's past as one explanation reads it: the ledger, the chronicle, and what it has rebuilt from them so far.

use std::ops::RangeInclusive;
use std::sync::Arc;

use whilom_query::program::{Change, Kind, Program};
use whilom_query::value::{Tick, Ty, TypeId, Word};

use super::rerun::Reruns;
use super::scenes::Rebuilt;
use crate::error::Error;
use crate::ledger::{NewFiles, Record};
use crate::table::Rows;
use crate::tick::Proposal;
use crate::{Phrase, Value, World};

/// A search back through the chronicle reads this many ticks first, and eight times as many each time after.
const FIRST_REACH: Tick = 64;

pub(crate) struct Archive<'w> {
    pub(super) world: &'w mut World,
    /// The program whose types are meant. A fork may have rearranged them, so they cross to another program by name.
    pub program: Arc<Program>,
    /// The programs of earlier ticks, each with the number of records that make it.
    eras: Vec<(usize, Arc<Program>)>,
    pub(super) scenes: Vec<Rebuilt>,
    pub(super) reruns: Reruns,
    /// The tick whose names are given.
    names_at: Tick,
}

impl<'w> Archive<'w> {
    pub(super) fn new(world: &'w mut World, names_at: Tick) -> Archive<'w> {
        let (program, reruns) = (world.program.clone(), Reruns::default());
        Archive { program, world, eras: vec![], scenes: vec![], reruns, names_at }
    }

    /// The program as it is now.
    pub fn present(&self) -> Arc<Program> {
        self.world.program.clone()
    }

    /// The program whose rules ran in a tick.
    pub fn program_in(&mut self, tick: Tick) -> Result<Arc<Program>, Error> {
        let ledger = &self.world.ledger;
        let known = ledger.through(tick - 1).len();
        let alters = |(_, record): &(Tick, Record)| *record == Record::Revision;
        if !ledger.records()[known..].iter().any(alters) {
            return Ok(self.present());
        }
        let records = ledger.records()[..known].iter().rposition(alters).map_or(0, |last| last + 1);
        if let Some((_, program)) = self.eras.iter().find(|era| era.0 == records) {
            return Ok(program.clone());
        }
        let texts = self.world.program.vocabulary.texts.clone();
        let program = Arc::new(ledger.compile(records, &[], &mut NewFiles::new(), texts)?);
        self.eras.push((records, program.clone()));
        Ok(program)
    }

    /// The inputs that took effect in a tick.
    pub fn inputs_in(&self, tick: Tick) -> Vec<Phrase> {
        self.world.ledger.inputs(tick - 1).into_iter().cloned().collect()
    }

    /// The ticks before this one in which a head with `after` may have run that no later program has: the first of each
    /// revision, and those of such inputs.
    pub fn ticks_with_news(&self, before: Tick) -> Vec<Tick> {
        let is_news = |(_, record): &&(Tick, Record)| match record {
            Record::Input(input) => input.text.contains("after"),
            other => *other == Record::Revision,
        };
        let mut ticks: Vec<Tick> =
            self.world.ledger.through(before - 2).iter().filter(is_news).map(|(made, _)| made + 1).collect();
        ticks.dedup();
        ticks
    }

    /// What the loaded rows of a type proposed in a tick.
    pub fn loaded_in(&self, ty: TypeId, tick: Tick) -> Result<Vec<Proposal>, Error> {
        let (program, chronicle) = (&self.program, &self.world.chronicle);
        let def = program.ty(ty);
        let types: Vec<Ty> = def.columns.iter().map(|column| column.ty).collect();
        let loads = self.world.ledger.loads().filter(|load| load.type_name == def.name && load.last_tick >= tick);
        loads
            .map(|load| {
                Ok(load.proposal(ty, def, chronicle.read_ledger(program, &load.stream(), &types, tick..=tick)?.rows))
            })
            .collect()
    }

    /// Whether the past of this kind of change can be searched without running anything again.
    pub fn is_recorded(&self, ty: TypeId, change: Change) -> bool {
        let def = self.program.ty(ty);
        !def.transient || matches!((&def.kind, change), (Kind::Existent, Change::End))
    }

    /// The last of these ticks in which a change passes a test, with the changes that do.
    pub fn latest(
        &mut self,
        (ty, change): (TypeId, Change),
        ticks: RangeInclusive<Tick>,
        test: &dyn Fn(&Rows, usize) -> bool,
    ) -> Result<Option<(Tick, Rows)>, Error> {
        if !self.is_recorded(ty, change) {
            return self.latest_unrecorded((ty, change), ticks, test);
        }
        let (mut last, mut reach, mut found) = (*ticks.end(), FIRST_REACH, None::<(Tick, Rows)>);
        while found.is_none() && last >= *ticks.start() {
            let first = (last - reach).max(*ticks.start());
            self.world.chronicle.each_stretch(&self.program, ty, change, first..=last, &mut |log| {
                for row in log.span(&(first..=last)).filter(|&row| test(&log.rows, row)) {
                    found.take_if(|(tick, _)| *tick < log.ticks[row]);
                    found
                        .get_or_insert_with(|| (log.ticks[row], Rows::new(log.rows.width())))
                        .1
                        .push(log.rows.row(row));
                }
                self.refuse_if_cancelled()
            })?;
            (last, reach) = (first - 1, reach.saturating_mul(8));
        }
        Ok(found)
    }

    pub fn refuse_if_cancelled(&self) -> Result<(), Error> {
        if self.world.meter.is_cancelled() { Err(Error::cancelled()) } else { Ok(()) }
    }

    /// The name of the existent that a word refers to.
    pub fn label(&mut self, ty: Ty, word: Word) -> Option<String> {
        let value = Value::of(&self.program, ty, word);
        self.world.labels(&[value], self.names_at).pop()?
    }

    pub fn date(&self, tick: Tick) -> Option<String> {
        self.world.date(tick)
    }
}
