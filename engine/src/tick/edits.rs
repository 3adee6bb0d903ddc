//! Makes the engine's own edits to domains and children part of a tick's changes.

use whilom_query::program::{Mark, Program, Shape};
use whilom_query::value::{TypeId, Word};

use super::Transaction;
use crate::domains::Edit;
use crate::table::{ABSENT, RowSet, Rows, remove_at};

impl Transaction<'_> {
    pub(super) fn take_edits(&mut self, ty: TypeId, mut edits: Vec<Edit>) {
        let (program, now, state) = (self.program, self.moment.now, self.moment.state.table(ty).rows());
        let (delta, draft) = (self.moment.changes.delta_mut(ty), &mut self.books.types[ty.index()].draft);
        let (def, mark) = (program.ty(ty), program.tree.child(ty).map(|it| it.mark));
        let shown = if program.tree.get(ty).is_some() || program.tree.is_readable(ty) { def.shown() } else { 0 };
        let [mut started, mut updated, mut ended] =
            [&mut delta.started, &mut delta.updated, &mut delta.ended].map(|it| std::mem::take(it).into_rows());
        let mut slots = draft.updated.take().or_else(|| updated.is_empty().then(Vec::new));
        let (mut starts, mut updates, mut ends) = (vec![], vec![], vec![]);
        let (mut unstarted, mut dropped, mut ending) = (vec![], vec![], vec![]);
        for Edit { row, is_gone, slot, started: start, updated: update } in &mut edits {
            let is_own = mark.map_or(program.tree.get(ty).is_none(), |at| !Mark::Born.is_in(row[at]));
            // A sleeper that has been given a row in this tick is compared with that.
            let (before, place) =
                if *slot == ABSENT && is_own && mark.is_some() { (&started, *start) } else { (state, *slot) };
            let differs = |at: usize| before.column(at).get(place as usize).is_some_and(|&it| it != row[at]);
            let mask = if *is_gone || place == ABSENT { 0 } else { changed_features(program, ty, shown, differs) };
            match (*slot, *start, *update) {
                (ABSENT, ..) if *is_gone => unstarted.push(*start),
                _ if *is_gone => {
                    // Only a child's end shows values that the state has not had.
                    let own = if mark.is_some() { def.columns.len() } else { 0 };
                    row.truncate(own);
                    row.extend((own..=def.columns.len()).map(|at| state.column(at)[*slot as usize]));
                    ending.push(Word::from(*slot));
                    dropped.push(*update);
                    ends.push(&row[..]);
                }
                (ABSENT, ABSENT, _) => {
                    row.push(now);
                    starts.push(&row[..]);
                }
                (ABSENT, _, ABSENT) if is_own && mask == 0 => overwrite(&mut started, *start, row),
                _ => {
                    row.push(mask);
                    if *update != ABSENT {
                        overwrite(&mut updated, *update, row);
                        continue;
                    }
                    slots = slots.filter(|_| *slot != ABSENT);
                    slots.iter_mut().for_each(|it| it.push(*slot));
                    updates.push(&row[..]);
                }
            }
        }
        for (rows, more) in [(&mut started, starts), (&mut updated, updates), (&mut ended, ends)] {
            rows.extend_by_row(more.into_iter());
        }
        for (rows, positions) in [(&mut started, &mut unstarted), (&mut updated, &mut dropped)] {
            positions.retain(|&at| at != ABSENT);
            positions.sort_unstable();
            rows.remove(positions);
        }
        slots.iter_mut().for_each(|slots| remove_at(slots, &dropped));
        (delta.started, delta.updated, delta.ended) = (started.into(), updated.into(), ended.into());
        draft.updated = slots;
        if !ending.is_empty() {
            draft.ending.get_or_insert_with(|| RowSet::new(1, 1)).insert(&[&ending], ending.len(), &mut dropped);
        }
    }
}

fn overwrite(rows: &mut Rows, at: u32, row: &[Word]) {
    row.iter().enumerate().for_each(|(column, &word)| rows.column_mut(column)[at as usize] = word);
}

/// The mask of `.change` for a row that the engine has edited. A change to shares counts as one to their field.
fn changed_features(program: &Program, ty: TypeId, shown: usize, differs: impl Fn(usize) -> bool) -> Word {
    let shares = program.tree.domain(ty).into_iter().flat_map(|it| &it.fields).filter(|field| match field.shape {
        Shape::Shares { first, variants } => (first..first + variants).any(&differs),
        _ => false,
    });
    (1..shown).filter(|&at| differs(at)).chain(shares.map(|it| it.column)).fold(0, |mask, at| mask | 1 << at)
}
