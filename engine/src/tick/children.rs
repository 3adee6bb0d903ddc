//! A child starts only under an owner, and ends with it unless it moves.

use hashbrown::{HashMap, HashSet};
use whilom_query::program::{Child, Mark};
use whilom_query::value::{NONE, TypeId, Word};

use super::ends::named_by;
use super::{Effect, Rank, Transaction};
use crate::table::{ABSENT, Rows, Slot, Table};

impl Transaction<'_> {
    /// Whether each child that is proposed to start has an owner, and is not a sleeper who has started already.
    pub(super) fn may_start(&self, ty: TypeId, rows: &Rows) -> Option<Vec<bool>> {
        let child = self.program.tree.child(ty)?;
        let (owners, mut slots) = (rows.column(child.column), vec![]);
        self.moment.state.table(child.owner).find(&[owners], rows.len(), &mut slots);
        let (ending, started) =
            (self.are_ending(child.owner, &slots), |ty| self.moment.changes.delta(ty).started.rows().column(0));
        let new_owners: HashSet<Word> = started(child.owner).iter().copied().chain([NONE]).collect();
        let summoned: HashSet<Word> = started(ty).iter().copied().collect();
        let has_owner =
            |row: usize| if slots[row] == ABSENT { new_owners.contains(&owners[row]) } else { !ending(row) };
        let (ids, mut may) = (rows.column(0), Vec::from_iter((0..rows.len()).map(has_owner)));
        if child.owner == ty {
            // Its owner may start along with it.
            let mut waiting = HashMap::<Word, Vec<usize>>::new();
            let unowned = (0..rows.len()).filter(|&row| !may[row] && slots[row] == ABSENT);
            unowned.for_each(|row| waiting.entry(owners[row]).or_default().push(row));
            let mut starting = Vec::from_iter((0..rows.len()).filter(|&row| may[row]));
            while let Some(row) = starting.pop() {
                may[row] = true;
                starting.extend(waiting.remove(&ids[row]).unwrap_or_default());
            }
        }
        may.iter_mut().zip(ids).for_each(|(may, id)| *may &= !summoned.contains(id));
        Some(may)
    }

    /// Ends the sleepers that have been given rows only to be ended.
    pub(super) fn end_sleepers(&mut self, ty: TypeId) {
        let (Some(child), started) = (self.program.tree.child(ty), &self.moment.changes.delta(ty).started) else {
            return;
        };
        let proposals = &self.books.types[ty.index()].draft.proposals;
        let ending = proposals.iter().flat_map(|it| named_by(it, self.program.ty(ty), started, 0)).collect();
        self.end_summoned(ty, child, ending);
    }

    /// `ending` has positions among the starts. History gets the ends of these sleepers, and no rows before those.
    fn end_summoned(&mut self, ty: TypeId, child: &Child, mut ending: Vec<Slot>) {
        let started = self.moment.changes.delta(ty).started.rows();
        ending.retain(|&at| !Mark::Born.is_in(started.column(child.mark)[at as usize]));
        if ending.is_empty() {
            return;
        }
        ending.sort_unstable();
        ending.dedup();
        let left = started.positions(|at| ending.binary_search(&(at as Slot)).is_err());
        let lasts = &mut self.books.types[ty.index()].draft.lasts;
        *lasts = left.iter().filter_map(|&at| lasts.get(at as usize).copied()).collect();
        let (ended, left) = (started.gather(&ending), started.gather(&left));
        let delta = self.moment.changes.delta_mut(ty);
        delta.ended.append(&ended);
        delta.started = left.into();
    }

    /// Ends the children whose owners end, but for those that move to one that does not.
    pub(super) fn end_orphans(&mut self, ty: TypeId) {
        let Some(child) = self.program.tree.child(ty) else { return };
        let mut seen = 0;
        // A type that owns its own kind ends a level in each round.
        while let ended = &self.moment.changes.delta(child.owner).ended
            && std::mem::replace(&mut seen, ended.len()) < ended.len()
        {
            let (moves, owners) = (self.moves(ty, child), ended.rows().column(0));
            let gone: HashSet<Word> = owners.iter().copied().collect();
            let escapes = |id: Word| moves.get(&id).is_some_and(|(_, to)| !gone.contains(to));
            let orphans = |table: &Table| -> Vec<Slot> {
                let index = table.index(&[child.column]);
                let slots = index.matches(&[owners], owners.len()).map(|it| it.1);
                slots.filter(|&slot| !escapes(table.rows().column(0)[slot as usize])).collect()
            };
            let started = &self.moment.changes.delta(ty).started;
            let summoned = if started.is_empty() { vec![] } else { orphans(started) };
            let resident = orphans(self.moment.state.table(ty));
            self.end_summoned(ty, child, summoned);
            if !resident.is_empty() {
                self.end_slots(ty, resident);
            }
        }
    }

    /// The owner that each child is being given: the smallest that the last rule names.
    fn moves(&self, ty: TypeId, child: &Child) -> HashMap<Word, (Rank, Word)> {
        let (owner, mut moves) = (self.def(ty).columns[child.column].ty, HashMap::new());
        let proposals = self.books.types[ty.index()].draft.proposals.iter();
        for proposal in proposals.filter(|it| matches!(it.effect, Effect::Set { column, .. } if column == child.column))
        {
            for (&id, &to) in proposal.rows.column(0).iter().zip(proposal.rows.column(1)) {
                let best = moves.entry(id).or_insert((proposal.rank, to));
                if proposal.rank.cmp(&best.0).then_with(|| self.program.vocabulary.compare(owner, best.1, to)).is_gt() {
                    *best = (proposal.rank, to);
                }
            }
        }
        moves
    }
}
