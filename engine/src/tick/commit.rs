//! Makes a settled tick's changes to the state, and sets the timers that follow from them.

use whilom_query::program::{Change, Kind};
use whilom_query::value::{ESCHATON, TypeId, Word};

use super::Transaction;
use super::ids::{given_ids, top_of};
use crate::error::Error;
use crate::exec::Sight;
use crate::table::{Rows, Slot};

impl Transaction<'_> {
    /// Gives each row that starts or is updated its rate of decay, where that is computed from its keys.
    pub fn settle_rates(&mut self) -> Result<(), Error> {
        for ty in self.with_keyed_rates() {
            for change in [Change::Start, Change::Update(0)] {
                let delta = self.moment.changes.delta(ty);
                let first = if change == Change::Start { delta.set_up } else { 0 };
                let rows = delta.table(change).rows();
                let slots: Vec<Slot> = (first as Slot..rows.len() as Slot).collect();
                let (rates, column) = (self.rates(ty, rows.gather(&slots))?, self.moment.state.layout(ty).anchor()[2]);
                self.moment.changes.delta_mut(ty).table_mut(change).write(column, &slots, &rates);
            }
        }
        Ok(())
    }

    /// The same for tick 0's facts and loads, from the state that they have made.
    pub fn settle_rates_of_facts(&mut self) -> Result<(), Error> {
        for ty in self.with_keyed_rates() {
            let slots = self.moment.state.table(ty).slots();
            let (rates, column) =
                (self.rates(ty, self.moment.state.rows(ty))?, self.moment.state.layout(ty).anchor()[2]);
            self.moment.state.table_mut(ty).write(column, &slots, &rates);
            self.books.types[ty.index()].watch(self.program, &self.moment.state, ty, slots, 0);
        }
        Ok(())
    }

    fn with_keyed_rates(&self) -> Vec<TypeId> {
        self.moment.changes.touched().iter().copied().filter(|ty| self.books.types[ty.index()].rate.is_some()).collect()
    }

    fn rates(&mut self, ty: TypeId, mut rows: Rows) -> Result<Vec<Word>, Error> {
        let def = self.def(ty);
        for row in (0..rows.len()).filter(|_| def.symmetric) {
            let (a, b) = (rows.column(0)[row], rows.column(1)[row]);
            if self.program.vocabulary.compare(def.columns[0].ty, a, b).is_gt() {
                (rows.column_mut(0)[row], rows.column_mut(1)[row]) = (b, a);
            }
        }
        let scene = self.moment.scene(Sight::Pattern, self.chronicle, self.meter);
        let solver = self.books.types[ty.index()].rate.as_mut().expect("the type has a keyed rate");
        let rates = solver.solve_from(&scene, &rows.columns(..def.identity()), rows.len());
        Ok(rates.map_err(|it| it.within(&self.program.sources, def.span, Some(scene.now)))?.into_columns().remove(0))
    }

    /// Makes every type's changes, those of views and patterns too.
    pub fn commit(&mut self) {
        for at in 0..self.moment.changes.touched().len() {
            self.commit_type(self.moment.changes.touched()[at]);
        }
    }

    fn commit_type(&mut self, ty: TypeId) {
        let (def, now, books) = (self.def(ty), self.moment.now, &mut self.books.types[ty.index()]);
        let draft = std::mem::take(&mut books.draft);
        let applied = self.moment.apply(ty, draft.updated);
        if let Kind::Existent = def.kind {
            let (delta, id_type) = (self.moment.changes.delta(ty), def.columns[0].ty);
            let [started, ended] =
                [&delta.started, &delta.ended].map(|it| given_ids(self.program, ty, it.rows().column(0)));
            books.ids.reserve(&started, id_type);
            books.ids.top = books.ids.top.max(books.ids.top_delayed);
            books.ids.top_ended = books.ids.top_ended.max(top_of(&ended, id_type));
        }
        for (slot, lasts) in draft.renewed.into_iter().chain(applied.started.iter().copied().zip(draft.lasts)) {
            books.deadlines.set(slot, now.saturating_add(lasts));
        }
        for &slot in &applied.ended {
            books.deadlines.set(slot, ESCHATON);
            books.crossings.set(slot, ESCHATON);
        }
        let state = &mut self.moment.state;
        let woken = draft.woken.into_iter().filter(|&slot| state.table(ty).holds(slot));
        books.watch(self.program, state, ty, applied.started.into_iter().chain(applied.updated).chain(woken), now);
        if let Some(old_slots) = (!applied.ended.is_empty()).then(|| state.table_mut(ty).compact()).flatten() {
            books.deadlines.renumber(&old_slots);
            books.crossings.renumber(&old_slots);
        }
    }
}
