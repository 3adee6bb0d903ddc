//! One tick's changes. They are at once the events that rules read and the stream that feeds the state, the views and
//! the chronicle.

use std::borrow::Cow;

use whilom_query::plan::Layout;
use whilom_query::program::{Change, Program, TypeDef};
use whilom_query::value::TypeId;

use crate::table::{ABSENT, RowSet, Rows, Table};

/// Every kind of change. A kind's position here is stored in the world file.
pub(crate) const KINDS: [Change; 5] = [Change::Occur, Change::Start, Change::Update(0), Change::End, Change::Expire];

/// One type's changes, laid out as [`Layout`] says. Ends apply first, then starts, then updates.
#[derive(Debug)]
pub(crate) struct Delta {
    pub occurred: Table,
    pub started: Table,
    pub updated: Table,
    pub ended: Table,
    pub expired: Table,
    /// The starts proposed for an existent, each followed by its rule, so that they can be read before they are settled.
    pub starting: Table,
    /// In tick 0, how many of the started rows were set up before the rules ran, and so are in the state already.
    pub set_up: usize,
}

impl Delta {
    pub fn new(def: &TypeDef) -> Delta {
        let width = Layout::of(def).width;
        let [started, updated, ended, expired] = [(); 4].map(|()| Table::plain(width));
        let occurred = Table::over(RowSet::new(width, width));
        Delta { occurred, started, updated, ended, expired, starting: Table::plain(width + 1), set_up: 0 }
    }

    #[inline]
    pub fn table(&self, change: Change) -> &Table {
        match change {
            Change::Occur => &self.occurred,
            Change::Start => &self.started,
            Change::Update(_) => &self.updated,
            Change::End => &self.ended,
            Change::Expire => &self.expired,
        }
    }

    pub fn table_mut(&mut self, change: Change) -> &mut Table {
        match change {
            Change::Occur => &mut self.occurred,
            Change::Start => &mut self.started,
            Change::Update(_) => &mut self.updated,
            Change::End => &mut self.ended,
            Change::Expire => &mut self.expired,
        }
    }

    pub fn clear(&mut self) {
        KINDS.into_iter().for_each(|change| self.table_mut(change).clear());
        self.starting.clear();
        self.set_up = 0;
    }

    /// Whether it changes which rows exist or what they hold.
    pub fn alters_state(&self) -> bool {
        self.started.len() > self.set_up || !self.updated.is_empty() || !self.ended.is_empty()
    }

    /// What history keeps of tick 0: no end, no `.change`, and no start of a row that did not last.
    fn opening_rows(&self, change: Change, layout: Layout) -> Cow<'_, Rows> {
        let rows = self.table(change).rows();
        match change {
            Change::End => Cow::Owned(Rows::new(rows.width())),
            Change::Update(_) => Cow::Owned(rows.clone().narrowed(layout.stored).with_constant(0)),
            Change::Start if !self.ended.is_empty() => {
                let (mut ended, mut slots) = (RowSet::new(layout.identity, layout.width), vec![]);
                ended.add(self.ended.rows());
                ended.find(&rows.columns(..layout.identity), rows.len(), &mut slots);
                Cow::Owned(rows.gather(&rows.positions(|row| slots[row] == ABSENT)))
            }
            _ => Cow::Borrowed(rows),
        }
    }
}

/// Every type's changes in one tick.
#[derive(Debug, Default)]
pub(crate) struct Changes {
    deltas: Vec<(Delta, Layout)>,
    /// The types that may have any, so that a quiet tick costs nothing for the rest.
    touched: Vec<TypeId>,
    is_touched: Vec<bool>,
    /// Whether this is the last part of tick 0, in which no `.end` or `.change` occurs.
    pub is_opening: bool,
    nothing: Table,
}

impl Changes {
    /// Adds an empty delta for each type that is new.
    pub fn grow(&mut self, program: &Program) {
        self.deltas.extend(program.types[self.deltas.len()..].iter().map(|def| (Delta::new(def), Layout::of(def))));
        self.is_touched.resize(self.deltas.len(), false);
    }

    #[inline]
    pub fn delta(&self, ty: TypeId) -> &Delta {
        &self.deltas[ty.index()].0
    }

    pub fn delta_mut(&mut self, ty: TypeId) -> &mut Delta {
        if !std::mem::replace(&mut self.is_touched[ty.index()], true) {
            self.touched.push(ty);
        }
        &mut self.deltas[ty.index()].0
    }

    pub fn touched(&self) -> &[TypeId] {
        &self.touched
    }

    /// The rows of an event, as a rule sees them.
    #[inline]
    pub fn table(&self, ty: TypeId, change: Change) -> &Table {
        if self.is_opening && matches!(change, Change::End | Change::Update(_)) {
            &self.nothing
        } else {
            self.delta(ty).table(change)
        }
    }

    /// Whether an event has rows. It is asked of most rules in every tick, and most types have no changes at all.
    #[inline]
    pub fn has(&self, ty: TypeId, change: Change) -> bool {
        self.is_touched[ty.index()] && !self.table(ty, change).is_empty()
    }

    pub fn starting(&self, ty: TypeId) -> &Table {
        &self.delta(ty).starting
    }

    /// The rows of an event, as history will keep them.
    pub fn logged(&self, ty: TypeId, change: Change) -> Cow<'_, Rows> {
        let (delta, layout) = &self.deltas[ty.index()];
        if self.is_opening { delta.opening_rows(change, *layout) } else { Cow::Borrowed(delta.table(change).rows()) }
    }

    /// Once tick 0 is in the state, leaves only what history keeps of it.
    pub fn finish_opening(&mut self) {
        for (delta, layout) in &mut self.deltas {
            for change in [Change::Start, Change::Update(0), Change::End] {
                if let Cow::Owned(rows) = delta.opening_rows(change, *layout) {
                    *delta.table_mut(change) = rows.into();
                }
            }
            delta.set_up = 0;
        }
        self.is_opening = false;
    }

    pub fn clear(&mut self) {
        for ty in self.touched.drain(..) {
            self.deltas[ty.index()].0.clear();
            self.is_touched[ty.index()] = false;
        }
    }
}
