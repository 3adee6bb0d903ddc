//! Settles which rows end: by a rule, with a participant, by losing their key, or when their `for` runs out.

use whilom_query::plan::Layout;
use whilom_query::program::TypeDef;
use whilom_query::value::{Tick, TypeId, Word};

use super::proposal::named_columns;
use super::{Effect, Proposal, Rank, Transaction};
use crate::decay::{Anchor, Law};
use crate::table::{ABSENT, RowSet, Rows, Slot, Table};

/// The slots of the rows of a table that an `end` names and does not spare. A value is named as it was `seen`.
pub(super) fn named_by(proposal: &Proposal, def: &TypeDef, table: &Table, seen: Tick) -> Vec<Slot> {
    let Effect::End { named, spares } = proposal.effect else { return vec![] };
    if table.is_empty() {
        return vec![];
    }
    let (columns, rows, identity): (Vec<usize>, _, _) =
        (named_columns(named).collect(), &proposal.rows, def.identity());
    let stored = |column: usize, slot: Slot| table.rows().column(column)[slot as usize];
    let matches: Vec<(usize, Slot)> = if let Some(law) = Law::of(def).filter(|_| named >> identity != 0) {
        let keys = columns.len() - 1;
        let agrees = |&(row, slot): &(usize, Slot)| {
            let [value, tick, rate] = Layout::of(def).anchor().map(|at| stored(at, slot));
            rows.column(keys)[row] == law.value(Anchor { value, tick, rate }, seen)
        };
        table.index(&columns[..keys]).matches(&rows.columns(..keys), rows.len()).filter(agrees).collect()
    } else if table.key_width().is_some() && names_whole(named, def) {
        let agrees = |&(row, slot): &(usize, Slot)| {
            slot != ABSENT && (identity..columns.len()).all(|at| rows.column(at)[row] == stored(columns[at], slot))
        };
        table.locate(rows).into_iter().enumerate().filter(agrees).collect()
    } else if spares == 0 {
        // Many solutions may name the same rows.
        let mut distinct = RowSet::new(columns.len(), columns.len());
        distinct.add(rows);
        return table
            .index(&columns)
            .matches(&distinct.rows().columns(..), distinct.len())
            .map(|(_, slot)| slot)
            .collect();
    } else {
        table.index(&columns).matches(&rows.columns(..columns.len()), rows.len()).collect()
    };
    let is_spared = |row: usize, slot: Slot| {
        (0..spares).map(|nth| columns.len() + nth * (identity + 1)).any(|first| {
            let is_same = |flip: bool| {
                (0..identity).all(|at| {
                    rows.column(first + 1 + at)[row] == stored(if flip && at < 2 { 1 - at } else { at }, slot)
                })
            };
            rows.column(first)[row] == 1 && (is_same(false) || def.symmetric && is_same(true))
        })
    };
    matches.into_iter().filter(|&(row, slot)| !is_spared(row, slot)).map(|(_, slot)| slot).collect()
}

fn names_whole(named: u64, def: &TypeDef) -> bool {
    named.trailing_ones() as usize >= def.identity()
}

impl Transaction<'_> {
    /// Ends what has been given a reason to since the last call, so a cycle can call it in each round.
    pub(super) fn settle_ends(&mut self, ty: TypeId) {
        self.end_sleepers(ty);
        let (def, table) = (self.def(ty), self.moment.state.table(ty));
        if table.is_empty() {
            return self.end_orphans(ty);
        }
        let draft = &mut self.books.types[ty.index()].draft;
        let mut slots = std::mem::take(&mut draft.replaced);
        let unseen = std::mem::replace(&mut draft.proposals_ended, draft.proposals.len());
        draft.proposals[unseen..]
            .iter()
            .for_each(|proposal| slots.extend(named_by(proposal, def, table, self.moment.now - 1)));
        for (nth, (column, existent)) in def.participants().enumerate() {
            let ids = self.moment.changes.delta(existent).ended.rows().column(0);
            let new = &ids[draft.cascaded.get(nth).copied().unwrap_or(0)..];
            if !new.is_empty() {
                slots.extend(table.index(&[column]).matches(&[new], new.len()).map(|(_, slot)| slot));
                draft.cascaded.resize(draft.cascaded.len().max(nth + 1), 0);
                draft.cascaded[nth] = ids.len();
            }
        }
        // Having been through a participant's ends is part of the draft, which is cleared only for a touched type.
        if !draft.cascaded.is_empty() {
            self.moment.changes.delta_mut(ty);
        }
        if !draft.expiring.is_empty() {
            slots.extend(self.unrenewed(ty));
        }
        if !slots.is_empty() {
            self.end_slots(ty, slots);
        }
        self.end_orphans(ty);
    }

    /// The rows whose `for` runs out and that are not started again.
    fn unrenewed(&mut self, ty: TypeId) -> Vec<Slot> {
        let (mut expiring, candidates) = (std::mem::take(&mut self.draft(ty).expiring), self.candidates(ty));
        let (mut again, mut found) = (RowSet::new(1, 1), vec![]);
        let slots: Vec<Word> =
            self.moment.state.table(ty).locate(&candidates.rows).into_iter().map(Word::from).collect();
        again.insert(&[&slots], slots.len(), &mut found);
        let mut lasts = vec![Word::MAX; again.len()];
        found.iter().zip(candidates.lasts()).for_each(|(&at, &it)| lasts[at as usize] = it.min(lasts[at as usize]));
        again.find(&[&expiring.iter().map(|&slot| Word::from(slot)).collect::<Vec<_>>()], expiring.len(), &mut found);
        let (mut found, renewed) = (found.into_iter(), &mut self.draft(ty).renewed);
        expiring.retain(|&slot| {
            found.next().and_then(|at| lasts.get(at as usize)).map(|&it| renewed.push((slot, it))).is_none()
        });
        expiring
    }

    /// Ends the rows in these slots, which may repeat, and their mirror images.
    pub(super) fn end_slots(&mut self, ty: TypeId, mut slots: Vec<Slot>) {
        let table = self.moment.state.table(ty);
        if self.def(ty).symmetric {
            let mut rows = table.rows().gather(&slots).into_columns();
            rows.swap(0, 1);
            slots.extend(
                table.locate(&Rows::from_columns(rows, slots.len())).into_iter().filter(|&slot| slot != ABSENT),
            );
        }
        let ending = self.books.types[ty.index()].draft.ending.get_or_insert_with(|| RowSet::new(1, 1));
        let before = ending.len();
        ending.insert(&[&slots.iter().map(|&slot| Word::from(slot)).collect::<Vec<_>>()], slots.len(), &mut slots);
        let new: Vec<Slot> = ending.rows().column(0)[before..].iter().map(|&slot| slot as Slot).collect();
        self.moment.changes.delta_mut(ty).ended.append(&table.rows().gather(&new));
    }

    /// An `end` that names the whole of a row that is only starting ends it in the next tick.
    pub(super) fn put_off_early_ends(&mut self) {
        for &ty in self.moment.changes.touched() {
            let (def, delta) = (self.program.ty(ty), self.moment.changes.delta(ty));
            for proposal in &self.books.types[ty.index()].draft.proposals {
                if matches!(proposal.effect, Effect::End { named, .. } if names_whole(named, def)) {
                    let mut slots = named_by(proposal, def, &delta.started, self.moment.now);
                    slots.retain(|&slot| slot as usize >= delta.set_up);
                    if !slots.is_empty() {
                        let rows = Rows::gathered(&delta.started.rows().columns(..def.identity()), &slots);
                        let end = Proposal { ty, effect: Effect::end_of(def.identity()), rank: Rank::DATA, rows };
                        self.books.pending.add(self.moment.now + 1, end);
                    }
                }
            }
        }
    }
}
