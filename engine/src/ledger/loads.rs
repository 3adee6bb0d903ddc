//! Loaded rows, which the ledger copies so that a world never needs its data files again.

use whilom_query::program::{Assignment, Kind, Program, TypeDef};
use whilom_query::value::{ESCHATON, Tick, Ty, TypeId, Word};
use whilom_storage::{Part, Stream};

use crate::error::Error;
use crate::history::{Chronicle, Log};
use crate::load::{self, Series};
use crate::table::Rows;
use crate::tick::{Effect, Proposal, Rank};

const EFFECTS: [load::Effect; 4] = [load::Effect::Occur, load::Effect::Start, load::Effect::End, load::Effect::Set];

/// Rows that have one effect on one type. They are in a stream of their own.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LoadRecord {
    /// Its place among the world's loads.
    pub number: usize,
    pub type_name: String,
    /// A position in [`EFFECTS`].
    pub effect: usize,
    /// The greatest int id that it starts, or 0.
    pub top_id: Word,
    pub last_tick: Tick,
}

fn declared_types(def: &TypeDef) -> Vec<Ty> {
    def.columns.iter().map(|column| column.ty).collect()
}

impl LoadRecord {
    /// Puts a series in the chronicle's next commit, and gives its record and rows.
    pub fn enclose(program: &Program, chronicle: &mut Chronicle, number: usize, series: Series) -> (LoadRecord, Log) {
        let def = program.ty(series.ty);
        let has_int_ids = matches!(def.kind, Kind::Existent) && !def.columns[0].ty.is_interned();
        let record = LoadRecord {
            number,
            type_name: def.name.clone(),
            effect: EFFECTS.iter().take_while(|&&effect| effect != series.effect).count(),
            top_id: series
                .columns
                .first()
                .filter(|_| has_int_ids)
                .and_then(|ids| ids.iter().copied().max())
                .unwrap_or(0),
            last_tick: series.ticks.last().copied().unwrap_or(0),
        };
        let log = Log { rows: Rows::from_columns(series.columns, series.ticks.len()), ticks: series.ticks };
        chronicle.enclosures.push((record.stream(), log.clone().into_segment(&declared_types(def), program, 0)));
        (record, log)
    }

    pub fn stream(&self) -> Stream {
        Stream { part: Part::Ledger, name: format!("load {}", self.number), kind: 0 }
    }

    pub fn ty(&self, program: &Program) -> Result<TypeId, Error> {
        let found = program.find(&self.type_name).filter(|_| self.effect < EFFECTS.len());
        found.ok_or_else(|| Error::inconsistent(format!("its ledger has rows of an unknown type `{}`", self.type_name)))
    }

    /// Its rows that are later than a tick.
    pub fn rows_after(&self, program: &Program, chronicle: &Chronicle, tick: Tick) -> Result<Log, Error> {
        chronicle.read_ledger(
            program,
            &self.stream(),
            &declared_types(program.ty(self.ty(program)?)),
            tick + 1..=self.last_tick,
        )
    }

    /// Some of its rows, as a rule would have proposed them.
    pub fn proposal(&self, ty: TypeId, def: &TypeDef, rows: Rows) -> Proposal {
        let (effect, rows) = match EFFECTS[self.effect] {
            load::Effect::Occur => (Effect::Occur, rows),
            load::Effect::Start => (Effect::Start, rows.with_constant(ESCHATON)),
            load::Effect::End => (Effect::end_of(def.identity()), rows.narrowed(def.identity())),
            load::Effect::Set => (Effect::Set { column: def.identity(), how: Assignment::Replace }, rows),
        };
        Proposal { ty, effect, rank: Rank::DATA, rows }
    }
}
