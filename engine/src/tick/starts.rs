//! Settles which rows of an existent, relation or table start.

use whilom_query::plan::Source;
use whilom_query::program::{Change, Constraint, Kind, TypeDef};
use whilom_query::value::{ESCHATON, NONE, Tick, Ty, TypeId, Word};

use super::ids::top_of;
use super::{Effect, Rank, Transaction};
use crate::error::Error;
use crate::exec::{Sight, keep_disjoint_pairs};
use crate::table::{ABSENT, RowSet, Rows, Slot, sorted_rows};

/// The distinct rows that are proposed: the declared columns, the shortest `for`, and the greatest rank.
pub(super) struct Candidates {
    pub rows: Rows,
    declared: usize,
}

impl Candidates {
    pub fn lasts(&self) -> &[Word] {
        self.rows.column(self.declared)
    }

    fn rank(&self, row: usize) -> Rank {
        Rank(self.rows.column(self.declared + 1)[row])
    }
}

/// Brings a value into its column's range.
#[inline]
pub(super) fn clamp(word: Word, range: Option<(Word, Word)>) -> Word {
    range.filter(|_| word != NONE).map_or(word, |(low, high)| word.clamp(low, high))
}

pub(super) fn clamp_features(def: &TypeDef, rows: &mut Rows) {
    for (at, column) in def.columns.iter().enumerate().filter(|(_, column)| column.range.is_some()) {
        rows.column_mut(at).iter_mut().for_each(|word| *word = clamp(*word, column.range));
    }
}

impl Transaction<'_> {
    pub(super) fn settle_starts(&mut self, ty: TypeId) -> Result<(), Error> {
        if !self.draft(ty).proposals.iter().any(|it| it.effect == Effect::Start) {
            return Ok(());
        }
        self.count_dropped(ty);
        let mut candidates = self.candidates(ty);
        let have = self.may_start(ty, &candidates.rows).unwrap_or_else(|| self.have_participants(ty, &candidates.rows));
        candidates.rows.retain(|row| have[row]);
        let def = self.def(ty);
        if let Some(key) = def.key() {
            self.contest_keys(ty, key, &mut candidates);
        }
        let slots = self.moment.state.table(ty).locate(&candidates.rows);
        candidates.rows.retain(|row| slots[row] == ABSENT);
        match &def.kind {
            Kind::Existent => self.check_newcomers(ty, &candidates)?,
            Kind::Relation(Constraint::Exclusive) => self.pair_off(ty, &mut candidates),
            _ => def.key().into_iter().for_each(|key| self.replace_holders(ty, key, &candidates.rows)),
        }
        // Sleepers that have been given rows come first among the starts, and have no `for`.
        let delta = self.moment.changes.delta(ty);
        let summoned = vec![ESCHATON; delta.started.len() - delta.set_up];
        self.draft(ty).lasts = [&summoned, candidates.lasts()].concat();
        let started = candidates.rows.narrowed(candidates.declared).with_constant(self.moment.now);
        self.moment.changes.delta_mut(ty).started.absorb(started);
        Ok(())
    }

    pub(super) fn candidates(&self, ty: TypeId) -> Candidates {
        let declared = self.def(ty).columns.len();
        let mut set = RowSet::new(declared, declared + 2);
        for proposal in self.books.types[ty.index()].draft.proposals.iter().filter(|it| it.effect == Effect::Start) {
            let (ranks, mut slots) = (vec![proposal.rank.0; proposal.rows.len()], vec![]);
            let mut columns = proposal.rows.columns(..);
            columns.push(&ranks);
            let before = set.len();
            set.insert(&columns, ranks.len(), &mut slots);
            if set.len() - before < slots.len() {
                for (&slot, &lasts) in slots.iter().zip(columns[declared]) {
                    let shortest = &mut set.rows_mut().column_mut(declared)[slot as usize];
                    *shortest = lasts.min(*shortest);
                    let rank = &mut set.rows_mut().column_mut(declared + 1)[slot as usize];
                    *rank = proposal.rank.0.max(*rank);
                }
            }
        }
        Candidates { rows: set.into_rows(), declared }
    }

    /// Counts the facts and loaded rows that name someone who does not exist.
    pub(super) fn count_dropped(&mut self, ty: TypeId) {
        let (def, proposals) = (self.def(ty), &self.books.types[ty.index()].draft.proposals);
        let (mut count, mut first) = (0, None);
        for proposal in proposals.iter().filter(|it| it.rank == Rank::DATA && !matches!(it.effect, Effect::End { .. }))
        {
            let (rows, have) = (&proposal.rows, self.have_participants(ty, &proposal.rows));
            let dropped =
                rows.positions(|row| !have[row] && (!def.symmetric || rows.column(0)[row] <= rows.column(1)[row]));
            (count, first) = (count + dropped.len(), first.or_else(|| self.first_of(ty, rows, &dropped)));
        }
        self.books.types[ty.index()].dropped.orphaned.add(count, first);
    }

    fn first_of(&self, ty: TypeId, rows: &Rows, positions: &[u32]) -> Option<(String, Tick)> {
        Some((self.show_row(ty, &rows.row(*positions.first()? as usize)), self.moment.now))
    }

    fn declared_types(&self, ty: TypeId) -> Vec<Ty> {
        self.def(ty).columns.iter().map(|column| column.ty).collect()
    }

    fn smallest_first(&self, ty: TypeId, candidates: &Candidates) -> Vec<u32> {
        let columns = candidates.rows.columns(..candidates.declared);
        sorted_rows(&columns, &self.declared_types(ty), candidates.rows.len(), &self.program.vocabulary)
    }

    /// Keeps one row for each key: the smallest of the last rule's.
    fn contest_keys(&mut self, ty: TypeId, key: &[usize], candidates: &mut Candidates) {
        let (mut keys, mut groups) = (RowSet::new(key.len(), key.len()), vec![]);
        keys.insert(&candidates.rows.pick(key.iter().copied()), candidates.rows.len(), &mut groups);
        if keys.len() == groups.len() {
            return;
        }
        let (mut winners, order) = (vec![ABSENT; keys.len()], self.smallest_first(ty, candidates));
        for &row in &order {
            let winner = &mut winners[groups[row as usize] as usize];
            if *winner == ABSENT || candidates.rank(*winner as usize) < candidates.rank(row as usize) {
                *winner = row;
            }
        }
        for row in order.into_iter().map(|row| row as usize) {
            let winner = winners[groups[row] as usize] as usize;
            if row != winner
                && candidates.rank(row) == candidates.rank(winner)
                && !self.books.warned.contains(&candidates.rank(row))
            {
                self.warn_of_rivals(ty, candidates.rank(row), &format!("rows of `{}` for one key", self.def(ty).name));
            }
        }
        candidates.rows = candidates.rows.gather(&winners);
        if self.def(ty).symmetric {
            // A pair stands only if both of its orders win.
            let (mut won, mut twins) = (RowSet::new(candidates.declared, candidates.rows.width()), vec![]);
            won.add(&candidates.rows);
            let mut mirrored = won.rows().columns(..candidates.declared);
            mirrored.swap(0, 1);
            won.find(&mirrored, won.len(), &mut twins);
            candidates.rows.retain(|row| twins[row] != ABSENT);
        }
    }

    fn replace_holders(&mut self, ty: TypeId, key: &[usize], starting: &Rows) {
        let table = self.moment.state.table(ty);
        if !table.is_empty() && !starting.is_empty() {
            let holders = table
                .index(key)
                .matches(&starting.pick(key.iter().copied()), starting.len())
                .map(|(_, slot)| slot)
                .collect();
            self.draft(ty).replaced = holders;
        }
    }

    /// Takes pairs smallest first, while both sides are free.
    fn pair_off(&mut self, ty: TypeId, candidates: &mut Candidates) {
        let (rows, table) = (&candidates.rows, self.moment.state.table(ty));
        let (mut sides, mut left, mut right) = (RowSet::new(1, 1), vec![], vec![]);
        sides.insert(&[rows.column(0)], rows.len(), &mut left);
        sides.insert(&[rows.column(1)], rows.len(), &mut right);
        let (holders, slots): (Vec<usize>, Vec<Slot>) =
            table.index(&[0]).matches(&[sides.rows().column(0)], sides.len()).unzip();
        let (mut taken, ending) = (vec![false; sides.len()], self.are_ending(ty, &slots));
        holders.iter().enumerate().for_each(|(nth, &side)| taken[side] |= !ending(nth));
        let mut order = self.smallest_first(ty, candidates);
        let mut given: Vec<u32> =
            order.iter().copied().filter(|&row| candidates.rank(row as usize) == Rank::DATA).collect();
        keep_disjoint_pairs(&mut order, [&left, &right], &mut taken);
        let mut paired = rows.gather(&order);
        paired.mirror();
        if !given.is_empty() {
            let (mut won, mut found) = (RowSet::new(2, 2), vec![]);
            won.insert(&paired.columns(..2), paired.len(), &mut found);
            won.find(&rows.columns(..2), rows.len(), &mut found);
            given.retain(|&row| found[row as usize] == ABSENT);
            let first = self.first_of(ty, rows, &given);
            self.books.types[ty.index()].dropped.unpaired.add(given.len().div_ceil(2), first);
        }
        candidates.rows = paired;
    }

    /// An id starts once, with one row.
    fn check_newcomers(&self, ty: TypeId, candidates: &Candidates) -> Result<(), Error> {
        let (ids, id_type) = (candidates.rows.column(0), self.def(ty).columns[0].ty);
        let (mut distinct, mut slots) = (RowSet::new(1, 1), vec![]);
        distinct.insert(&[ids], ids.len(), &mut slots);
        if distinct.len() < ids.len() {
            let order = self.smallest_first(ty, candidates);
            let pair =
                order.windows(2).find(|pair| ids[pair[0] as usize] == ids[pair[1] as usize]).expect("an id repeats");
            let [a, b] = [pair[0], pair[1]].map(|row| self.show_row(ty, &candidates.rows.row(row as usize)));
            let rank = candidates.rank(pair[0] as usize).max(candidates.rank(pair[1] as usize));
            let message = format!("one id of `{}` is started with two different rows: {a} and {b}", self.def(ty).name);
            let help = match rank {
                Rank::DATA => {
                    "remove one of them from the data or the facts, or load the rows as a `table` or an `event`"
                }
                _ => "give each its own id, as `new` does, or choose one row with `argmin` or `pick`",
            };
            return Err(self.conflict(ty, rank, message, help));
        }
        let top_ended = self.books.types[ty.index()].ids.top_ended;
        if !ids.iter().any(|&id| top_of(&[id], id_type) <= top_ended) {
            return Ok(());
        }
        let scene = self.scene(Sight::Pattern);
        let ended = scene.history.for_scan(&scene, Source::Log(ty, Change::End), None)?.expect("a log is history");
        let index = ended.table().index(&[0]);
        let again = index
            .matches(&[ids], ids.len())
            .min_by(|a, b| self.program.vocabulary.compare(id_type, ids[a.0], ids[b.0]));
        again.map_or(Ok(()), |(row, slot)| {
            let tick = ended.table().rows().column(scene.state.layout(ty).width)[slot as usize];
            let message = format!(
                "{} cannot start: it ended in tick {tick}, and an existent exists once",
                self.show_row(ty, &[ids[row]])
            );
            let help = match candidates.rank(row) {
                Rank::DATA => "the data has this id again after its end: load what comes and goes as a `relation`",
                _ => "use `new` for a fresh id, or a relation for what comes and goes",
            };
            Err(self.conflict(ty, candidates.rank(row), message, help))
        })
    }
}
