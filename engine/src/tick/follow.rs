//! What follows from an affinity's values: rows that decay to nothing, and the relations that follow it.

use whilom_query::program::{Kind, Program, Threshold};
use whilom_query::value::{ESCHATON, Tick, TypeId, Word};

use super::{Bookkeeping, Transaction};
use crate::decay::{Anchor, Law};
use crate::state::State;
use crate::table::{ABSENT, RowSet, Rows, Slot};

/// No tick this far ahead is ever reached.
const HORIZON: Tick = 1 << 60;

impl Transaction<'_> {
    /// Call it once the affinity's starts, updates and other ends are settled.
    pub(super) fn settle_crossings(&mut self, ty: TypeId) {
        let woken = self.settle_woken(ty);
        let (delta, declared) = (self.moment.changes.delta(ty), self.def(ty).columns.len());
        if self.books.types[ty.index()].followers.is_empty() || !delta.alters_state() && woken.is_empty() {
            return;
        }
        let (mut changed, ended) = (woken, delta.ended.rows().clone());
        changed.extend(&delta.started.rows().columns(..declared), delta.set_up..delta.started.len());
        changed.append(delta.updated.rows());
        for follower in self.books.types[ty.index()].followers.clone() {
            self.follow(follower, &changed, &ended);
        }
    }

    /// Ends the woken rows that have decayed to nothing, and gives the keys and value of those that decay alone moved.
    fn settle_woken(&mut self, ty: TypeId) -> Rows {
        let (def, draft) = (self.def(ty), &self.books.types[ty.index()].draft);
        if draft.woken.is_empty() {
            return Rows::new(def.columns.len());
        }
        let law = Law::of(def);
        let words = |slots: &[Slot]| slots.iter().map(|&slot| Word::from(slot)).collect::<Vec<_>>();
        let (mut updated, mut found) = (RowSet::new(1, 1), vec![]);
        draft.updated.iter().for_each(|slots| updated.insert(&[&words(slots)], slots.len(), &mut found));
        updated.find(&[&words(&draft.woken)], draft.woken.len(), &mut found);
        let (values, ending) = (self.values_now(ty, &draft.woken), self.are_ending(ty, &draft.woken));
        let untouched = (0..values.len() as u32).filter(|&at| found[at as usize] == ABSENT && !ending(at as usize));
        let (gone, left): (Vec<u32>, Vec<u32>) =
            untouched.partition(|&at| law.is_some_and(|law| law.is_gone(values[at as usize])));
        let mut rows = Rows::gathered(&self.moment.state.table(ty).rows().columns(..def.identity()), &draft.woken);
        rows.push_column(values);
        let gone = gone.into_iter().map(|at| draft.woken[at as usize]).collect();
        self.end_slots(ty, gone);
        rows.gather(&left)
    }

    /// `changed` has the keys and new values of the affinity's rows.
    fn follow(&mut self, follower: TypeId, changed: &Rows, ended: &Rows) {
        let def = self.def(follower);
        let Kind::Follower { affinity, start, end } = def.kind else { unreachable!("only followers follow") };
        let ty = self.def(affinity).columns[def.columns.len()].ty;
        let meets = |threshold: Threshold, value| threshold.met_in_order(ty, value, &self.program.vocabulary);
        let (table, values) = (self.moment.state.table(follower), changed.column(def.columns.len()));
        let slots = table.locate(changed);
        let starting = changed.positions(|row| slots[row] == ABSENT && meets(start, values[row]));
        let falling = slots.iter().zip(values).filter(|&(_, &value)| meets(end, value)).map(|(&slot, _)| slot);
        let ending: Vec<Slot> = falling.chain(table.locate(ended)).filter(|&slot| slot != ABSENT).collect();
        if !starting.is_empty() {
            let rows = Rows::gathered(&changed.columns(..def.columns.len()), &starting).with_constant(self.moment.now);
            self.moment.changes.delta_mut(follower).started.append(&rows);
        }
        if !ending.is_empty() {
            self.end_slots(follower, ending);
        }
    }
}

impl Bookkeeping {
    /// Sets each of these rows to wake no later than the tick in which it next crosses a threshold or vanishes.
    pub fn watch(
        &mut self,
        program: &Program,
        state: &State,
        ty: TypeId,
        slots: impl IntoIterator<Item = Slot>,
        now: Tick,
    ) {
        let Some(law) = Law::of(program.ty(ty)) else { return };
        let of_follower = |&it: &TypeId| {
            if let Kind::Follower { start, end, .. } = program.ty(it).kind { vec![start, end] } else { vec![] }
        };
        let thresholds: Vec<Threshold> = self.followers.iter().flat_map(of_follower).collect();
        let [values, ticks, rates] = state.layout(ty).anchor().map(|at| state.table(ty).rows().column(at));
        for slot in slots {
            let anchor =
                Anchor { value: values[slot as usize], tick: ticks[slot as usize], rate: rates[slot as usize] };
            let present = law.value(anchor, now);
            let has_crossed = |tick: Tick| {
                let value = law.value(anchor, tick);
                law.is_gone(value) || thresholds.iter().any(|it| it.met_by(value) != it.met_by(present))
            };
            // Waking early is harmless, so the alarm that is set stands unless it would be late.
            let alarm = self.crossings.get(slot);
            let last = if alarm == ESCHATON { now.saturating_add(HORIZON) } else { alarm - 1 };
            if has_crossed(last) {
                self.crossings.set(slot, first_after(now, last, has_crossed));
            }
        }
    }
}

/// The first tick after `before` at which a test holds that holds at `last` and, once it does, for ever.
fn first_after(mut before: Tick, mut last: Tick, holds: impl Fn(Tick) -> bool) -> Tick {
    let mut reach = 16;
    while last - before > 1 {
        let probe = before + reach.min((last - before) / 2);
        if holds(probe) { last = probe } else { (before, reach) = (probe, reach.saturating_mul(8)) }
    }
    last
}
