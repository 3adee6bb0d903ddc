//! The world as of one tick: the rows that exist, and the changes that the tick made.

mod changes;
mod moment;

pub(crate) use changes::{Changes, Delta, KINDS};
pub(crate) use moment::Moment;
use whilom_query::plan::Layout;
use whilom_query::program::{Kind, Program, TypeDef};
use whilom_query::value::{Ty, TypeId};

use crate::table::{RowSet, Rows, Slot, Table};

/// The rows that exist, by type. An event has none.
#[derive(Debug, Default)]
pub(crate) struct State {
    tables: Vec<Table>,
    layouts: Vec<Layout>,
    /// For each type, the value of `clock` when it last changed.
    stamps: Vec<u64>,
    clock: u64,
}

/// The types of the columns of a type's state and changes.
pub(crate) fn column_types(def: &TypeDef) -> Vec<Ty> {
    let mut types: Vec<Ty> = def.columns.iter().map(|column| column.ty).collect();
    types.resize(Layout::of(def).width, Ty::INT);
    types
}

/// A table for a type's state.
pub(crate) fn empty_table(def: &TypeDef) -> Table {
    let Layout { identity, width, .. } = Layout::of(def);
    let is_affinity = matches!(def.kind, Kind::Affinity(_));
    Table::over(if is_affinity { RowSet::by_first_key(identity, width) } else { RowSet::new(identity, width) })
}

/// The slots that a tick's changes to one table took.
#[derive(Default)]
pub(crate) struct Applied {
    pub ended: Vec<Slot>,
    pub started: Vec<Slot>,
    pub updated: Vec<Slot>,
}

/// Makes a type's changes to its table. `known` has the slots of the updates, if the caller has them all.
pub(crate) fn apply(table: &mut Table, layout: Layout, delta: &Delta, known: Option<Vec<Slot>>) -> Applied {
    let mut applied = Applied::default();
    if !delta.ended.is_empty() {
        applied.ended = table.locate(delta.ended.rows());
        applied.ended.retain(|&slot| table.holds(slot));
        table.remove(&applied.ended);
    }
    if delta.started.len() > delta.set_up {
        let columns: crate::table::Columns =
            delta.started.rows().columns(..).iter().map(|it| &it[delta.set_up..]).collect();
        applied.started = table.insert(&columns, delta.started.len() - delta.set_up);
    }
    if !delta.updated.is_empty() {
        applied.updated = known.unwrap_or_else(|| table.locate(delta.updated.rows()));
        for column in layout.identity..layout.stored {
            table.write(column, &applied.updated, delta.updated.rows().column(column));
        }
    }
    applied
}

impl State {
    /// Adds an empty table for each type that is new.
    pub fn grow(&mut self, program: &Program) {
        for def in &program.types[self.tables.len()..] {
            self.tables.push(empty_table(def));
            self.layouts.push(Layout::of(def));
            self.stamps.push(0);
        }
    }

    #[inline]
    pub fn table(&self, ty: TypeId) -> &Table {
        &self.tables[ty.index()]
    }

    pub fn table_mut(&mut self, ty: TypeId) -> &mut Table {
        self.clock += 1;
        self.stamps[ty.index()] = self.clock;
        &mut self.tables[ty.index()]
    }

    #[inline]
    pub fn layout(&self, ty: TypeId) -> Layout {
        self.layouts[ty.index()]
    }

    /// A number that rises whenever one of these types changes.
    pub fn stamp(&self, types: &[TypeId]) -> u64 {
        types.iter().fold(0, |latest, ty| latest.max(self.stamps[ty.index()]))
    }

    /// A copy of a type's rows.
    pub fn rows(&self, ty: TypeId) -> Rows {
        self.table(ty).rows().gather(&self.table(ty).slots())
    }

    pub fn row_count(&self) -> usize {
        self.tables.iter().map(Table::len).sum()
    }
}
