//! A type's rows as of a past tick.
//!
//! Changes are applied a column batch at a time and not tick by tick. A row knows the tick at which it started, which
//! tells the changes to its present lifetime from those to an earlier one.

use std::ops::{Range, RangeInclusive};

use whilom_query::plan::Layout;
use whilom_query::program::{Change, Program};
use whilom_query::value::{Tick, TypeId};

use super::id_set::IdSet;
use super::tape::stride;
use super::{Chronicle, Log, parts};
use crate::error::Error;
use crate::state::{column_types, empty_table};
use crate::table::{Rows, Slot, Table, gather};

/// The rows of the last snapshot, with the changes since.
pub(crate) fn state_at(program: &Program, chronicle: &Chronicle, ty: TypeId, tick: Tick) -> Result<Table, Error> {
    let def = program.ty(ty);
    let (mut table, mut known) = (empty_table(def), -1);
    if let Some(snapshot) = chronicle.snapshot_by(tick)?.filter(|_| chronicle.is_own(def))
        && let Some(rows) = chronicle.snapshot_rows(program, snapshot, &parts::state(def), &column_types(def))?
    {
        table.absorb(rows);
        known = snapshot;
    }
    if known < tick && program.starts_once(ty) && !def.columns[0].ty.is_interned() {
        return Stretch { program, chronicle, ty, ticks: known + 1..=tick }.survivors(table);
    }
    let (layout, stride) = (Layout::of(def), stride(program, chronicle, &[ty])?);
    while known < tick {
        table.compact();
        let ticks = known + 1..=tick.min(known.saturating_add(stride));
        known = *ticks.end();
        let stretch = Stretch { program, chronicle, ty, ticks };
        stretch.each(Change::Start, layout.width, &mut |log| start(&mut table, layout, log))?;
        stretch.each(Change::Update(0), layout.stored, &mut |log| update(&mut table, layout, log))?;
        stretch.each(Change::End, layout.identity, &mut |log| end(&mut table, layout, log))?;
    }
    table.compact();
    Ok(table)
}

/// One type's changes in some ticks.
struct Stretch<'a> {
    program: &'a Program,
    chronicle: &'a Chronicle,
    ty: TypeId,
    ticks: RangeInclusive<Tick>,
}

impl Stretch<'_> {
    /// Visits the leading columns of one kind of change.
    fn each(&self, change: Change, width: usize, visit: &mut dyn FnMut(&Log)) -> Result<(), Error> {
        let columns: Vec<usize> = (0..width).collect();
        self.chronicle.each_stretch_of(self.program, self.ty, change, self.ticks.clone(), &columns, &mut |log| {
            visit(log);
            Ok(())
        })
    }

    /// An existent starts once. So those that end in these ticks are found first, and never enter the table.
    fn survivors(&self, before: Table) -> Result<Table, Error> {
        let (def, mut ended) = (self.program.ty(self.ty), IdSet::default());
        self.each(Change::End, 1, &mut |log| ended.extend(log.rows.column(0)))?;
        let layout = Layout::of(def);
        let (mut rows, mut table) = (Rows::new(layout.width), empty_table(def));
        let mut admit = |from: &Rows| rows.extend_at(&from.columns(..), &ended.positions_without(from.column(0)));
        admit(before.rows());
        self.each(Change::Start, layout.width, &mut |log| admit(&log.rows))?;
        table.absorb(rows);
        self.each(Change::Update(0), layout.stored, &mut |log| update(&mut table, layout, log))?;
        Ok(table)
    }
}

/// Of several starts of one row, the last stands.
fn start(table: &mut Table, layout: Layout, log: &Log) {
    let before = table.len();
    let slots = table.append(&log.rows);
    if table.len() - before < slots.len() {
        (layout.identity..layout.width).for_each(|column| table.write(column, &slots, log.rows.column(column)));
    }
}

/// Within a tick, updates come after starts.
fn update(table: &mut Table, layout: Layout, log: &Log) {
    let (rows, slots) = current(table, layout, log, |started, tick| started <= tick);
    overwrite(table, layout.identity..layout.stored, &log.rows, &rows, &slots);
}

/// Within a tick, ends come before starts.
fn end(table: &mut Table, layout: Layout, log: &Log) {
    let (_, mut slots) = current(table, layout, log, |started, tick| started < tick);
    // A child that is ended in its sleep leaves its table twice.
    slots.sort_unstable();
    slots.dedup();
    table.remove(&slots);
}

/// The positions of the changes that are to a row's present lifetime, and the slots of those rows.
fn current(table: &Table, layout: Layout, log: &Log, reaches: impl Fn(Tick, Tick) -> bool) -> (Vec<u32>, Vec<Slot>) {
    let (slots, started) = (table.locate(&log.rows), table.rows().column(layout.stored));
    let rows =
        log.rows.positions(|row| started.get(slots[row] as usize).is_some_and(|&it| reaches(it, log.ticks[row])));
    let slots = if rows.len() < slots.len() { rows.iter().map(|&row| slots[row as usize]).collect() } else { slots };
    (rows, slots)
}

fn overwrite(table: &mut Table, columns: Range<usize>, from: &Rows, rows: &[u32], slots: &[Slot]) {
    let mut values = vec![];
    for column in columns {
        values.clear();
        gather(from.column(column), rows, &mut values);
        table.write(column, slots, &values);
    }
}
