//! Settles the values of features and affinities: starts, then assignments, then additions, then the range.

use whilom_query::program::{Assignment, Kind, Mark, Rate};
use whilom_query::value::scalar::Fault;
use whilom_query::value::word::from_float;
use whilom_query::value::{Base, ESCHATON, NONE, TypeId, Word};

use super::starts::clamp;
use super::targets::{Targets, add_floats, add_ints, numbered_by_key, numbered_by_slot};
use super::{Effect, Proposal, Rank, Transaction};
use crate::decay::{Anchor, Law};
use crate::domains::Node;
use crate::error::Error;
use crate::table::{ABSENT, Rows, Slot, gather_or};

impl Transaction<'_> {
    pub(super) fn settle_values(&mut self, ty: TypeId) -> Result<(), Error> {
        let is_affinity = matches!(self.def(ty).kind, Kind::Affinity(_));
        if is_affinity {
            self.settle_ends(ty);
        }
        let is_update =
            |it: &Proposal| matches!(it.effect, Effect::Set { .. }) || is_affinity && it.effect == Effect::Start;
        if self.draft(ty).proposals.iter().any(is_update) {
            if is_affinity {
                self.count_dropped(ty);
            }
            let draft = self.draft(ty);
            let proposals = draft.proposals.extract_if(.., |it| is_update(it)).collect();
            draft.proposals_ended = draft.proposals.len();
            let targets = self.targets(ty, proposals);
            if is_affinity { self.settle_affinity(ty, targets)? } else { self.settle_features(ty, targets)? }
        }
        if is_affinity {
            self.settle_crossings(ty);
        }
        Ok(())
    }

    fn targets(&self, ty: TypeId, proposals: Vec<Proposal>) -> Targets {
        let (def, table) = (self.def(ty), self.moment.state.table(ty));
        let by_slot = matches!(def.kind, Kind::Existent).then(|| numbered_by_slot(table, &proposals)).flatten();
        let (identities, slots, numbers) = by_slot.unwrap_or_else(|| numbered_by_key(table, &proposals));
        let ending = self.are_ending(ty, &slots);
        let valid = (0..slots.len()).map(|at| !ending(at)).collect();
        Targets { valid, identities, slots, proposals: proposals.into_iter().zip(numbers).collect() }
    }

    fn settle_features(&mut self, ty: TypeId, mut targets: Targets) -> Result<(), Error> {
        let (declared, started) = (self.def(ty).columns.len(), &self.moment.changes.delta(ty).started);
        // The rows as they are, or as they are started, in the order of the targets that have one.
        let existing = targets.identities.positions(|at| targets.slots[at] != ABSENT);
        let slots: Vec<Slot> = existing.iter().map(|&at| targets.slots[at as usize]).collect();
        let (mut rows, mut owners) =
            (Rows::gathered(&self.moment.state.table(ty).rows().columns(..declared), &slots), existing);
        if owners.len() < targets.len() {
            let index = started.index(&[0]);
            let all = index.matches(&[targets.identities.column(0)], targets.len());
            let (newborn, starts): (Vec<u32>, Vec<Slot>) =
                all.filter(|it| targets.slots[it.0] == ABSENT).map(|it| (it.0 as u32, it.1)).unzip();
            (0..targets.len()).for_each(|at| targets.valid[at] &= targets.slots[at] != ABSENT);
            newborn.iter().for_each(|&at| targets.valid[at as usize] = true);
            rows.extend_at(&started.rows().columns(..declared), &starts);
            owners.extend(newborn);
        }
        let mut masks = vec![0; rows.len()];
        let mark = self.program.tree.child(ty).map(|child| child.mark);
        for column in (1..declared).filter(|&column| targets.sets(column).next().is_some()) {
            let mut values = vec![0; targets.len()];
            owners.iter().zip(rows.column(column)).for_each(|(&at, &word)| values[at as usize] = word);
            self.update_column(ty, column, &targets, &mut values)?;
            for ((word, mask), &at) in rows.column_mut(column).iter_mut().zip(&mut masks).zip(&owners) {
                *mask |= Word::from(std::mem::replace(word, values[at as usize]) != *word) << column;
            }
        }
        let changed = rows.positions(|row| masks[row] != 0 && targets.valid[owners[row] as usize]);
        // A row that is only starting is updated, but has no `.change`. A sleeper's row is new, but it is not.
        let is_starting = |&row: &usize| mark.is_none_or(|mark| Mark::Born.is_in(rows.column(mark)[row]));
        (slots.len()..rows.len()).filter(is_starting).for_each(|row| masks[row] = 0);
        if let Some(awake) = self.program.tree.child(ty).map(|it| rows.column(it.awake)).filter(|it| it.contains(&0)) {
            let asleep = changed.iter().map(|&row| row as usize).filter(|&row| awake[row] == 0);
            self.books.domains.disturbed.extend(asleep.map(|row| Node { ty, id: rows.column(0)[row] }));
        }
        rows.push_column(masks);
        self.draft(ty).updated = changed.iter().map(|&row| slots.get(row as usize).copied()).collect();
        self.moment.changes.delta_mut(ty).updated.absorb(if changed.len() < rows.len() {
            rows.gather(&changed)
        } else {
            rows
        });
        Ok(())
    }

    fn settle_affinity(&mut self, ty: TypeId, mut targets: Targets) -> Result<(), Error> {
        let (def, now) = (self.def(ty), self.moment.now);
        let (column, law) = (def.identity(), Law::of(def));
        let missing = targets.identities.positions(|at| targets.slots[at] == ABSENT);
        let have = self.have_participants(ty, &targets.identities.gather(&missing));
        missing.iter().zip(have).for_each(|(&at, have)| targets.valid[at as usize] = have);
        let before = self.values_now(ty, &targets.slots);
        let mut values = before.clone();
        let lasts = self.start_values(ty, &targets, &mut values);
        self.update_column(ty, column, &targets, &mut values)?;

        let (mut starting, mut updating, mut vanishing) = (vec![], Vec::with_capacity(targets.len()), vec![]);
        let is_set = law.map(|_| targets.are_set(column));
        for at in (0..targets.len()).filter(|&at| targets.valid[at]) {
            match (targets.slots[at], law.is_some_and(|law| law.is_gone(values[at]))) {
                (ABSENT, true) => {}
                (ABSENT, false) => starting.push(at as u32),
                (slot, true) => vanishing.push(slot),
                // A decaying row takes a new anchor and rate whenever it is set, even to the value that it has.
                _ if is_set.as_ref().map_or(values[at] != before[at], |it| it[at]) => updating.push(at as u32),
                _ => {}
            }
        }
        let masks: Vec<Word> = values.iter().zip(&before).map(|(new, old)| Word::from(new != old) << column).collect();
        let mut rows = targets.identities;
        rows.push_column(values);
        if let Some(decay) = def.decay() {
            let rate = if let Some(Rate::Fixed(rate)) = decay.rate { rate } else { 0.0 };
            rows = rows.with_constant(now).with_constant(from_float(rate));
        }
        let draft = self.draft(ty);
        draft.lasts = lasts.map_or_else(Vec::new, |lasts| starting.iter().map(|&at| lasts[at as usize]).collect());
        draft.updated = Some(updating.iter().map(|&at| targets.slots[at as usize]).collect());
        let delta = self.moment.changes.delta_mut(ty);
        delta.started.absorb(rows.gather(&starting).with_constant(now));
        rows.push_column(masks);
        delta.updated.absorb(if updating.len() < rows.len() { rows.gather(&updating) } else { rows });
        if !vanishing.is_empty() {
            self.end_slots(ty, vanishing);
        }
        Ok(())
    }

    /// The value of the affinity's row in each slot, decayed to this tick, or its default.
    pub(super) fn values_now(&self, ty: TypeId, slots: &[Slot]) -> Vec<Word> {
        let (def, rows) = (self.def(ty), self.moment.state.table(ty).rows());
        let (values, default) = (rows.column(def.identity()), def.columns[def.identity()].default.unwrap_or(NONE));
        let Some(law) = Law::of(def) else {
            let mut found = vec![];
            gather_or(values, slots, default, &mut found);
            return found;
        };
        let [_, ticks, rates] = self.moment.state.layout(ty).anchor().map(|at| rows.column(at));
        let decayed =
            |at: usize| law.value(Anchor { value: values[at], tick: ticks[at], rate: rates[at] }, self.moment.now);
        slots.iter().map(|&slot| if slot == ABSENT { default } else { decayed(slot as usize) }).collect()
    }

    /// Gives each missing row the smallest value that it is started with. If any is started, it gives each one's `for`.
    fn start_values(&self, ty: TypeId, targets: &Targets, values: &mut [Word]) -> Option<Vec<Word>> {
        let mut starts = targets.proposals.iter().filter(|(it, _)| it.effect == Effect::Start).peekable();
        starts.peek()?;
        let (column, vocabulary) = (self.def(ty).identity(), &self.program.vocabulary);
        let (mut lasts, mut is_started) = (vec![ESCHATON; targets.len()], vec![false; targets.len()]);
        for (proposal, rows) in starts {
            for (row, at) in
                rows.iter().map(|&at| at as usize).enumerate().filter(|&(_, at)| targets.slots[at] == ABSENT)
            {
                let value = proposal.rows.column(column)[row];
                if !std::mem::replace(&mut is_started[at], true)
                    || vocabulary.compare(self.def(ty).columns[column].ty, value, values[at]).is_lt()
                {
                    values[at] = value;
                }
                lasts[at] = lasts[at].min(proposal.rows.column(column + 1)[row]);
            }
        }
        Some(lasts)
    }

    fn update_column(
        &mut self,
        ty: TypeId,
        column: usize,
        targets: &Targets,
        values: &mut [Word],
    ) -> Result<(), Error> {
        let declared = &self.def(ty).columns[column];
        self.assign(ty, column, targets, values);
        if targets.sets(column).any(|(_, how, ..)| how != Assignment::Replace) {
            let add = if declared.ty.base == Base::Float { add_floats } else { add_ints };
            let faults = add(targets, column, values);
            if let Some(error) = self.addition_error(ty, column, targets, faults) {
                return Err(error);
            }
        }
        if declared.range.is_some() {
            values.iter_mut().for_each(|word| *word = clamp(*word, declared.range));
        }
        Ok(())
    }

    /// The last rule wins, and of its values the smallest.
    fn assign(&mut self, ty: TypeId, column: usize, targets: &Targets, values: &mut [Word]) {
        let mut sets: Vec<_> = targets.sets(column).filter(|&(_, how, ..)| how == Assignment::Replace).collect();
        if sets.is_empty() {
            return;
        }
        sets.sort_by_key(|(proposal, ..)| std::cmp::Reverse(proposal.rank));
        let (def, mut ranks) = (self.def(ty), vec![Rank(NONE); targets.len()]);
        for (proposal, _, rows, words) in sets {
            let mut has_rivals = false;
            for (&at, &word) in rows.iter().zip(words) {
                let (rank, value) = (&mut ranks[at as usize], &mut values[at as usize]);
                if *rank < proposal.rank {
                    (*rank, *value) = (proposal.rank, word);
                } else if *rank == proposal.rank && *value != word {
                    has_rivals |= targets.valid[at as usize];
                    *value = if self.program.vocabulary.compare(def.columns[column].ty, word, *value).is_lt() {
                        word
                    } else {
                        *value
                    };
                }
            }
            if has_rivals {
                self.warn_of_rivals(
                    ty,
                    proposal.rank,
                    &format!("values for `{}` of one `{}`", def.columns[column].name, def.name),
                );
            }
        }
    }

    /// The error of the smallest row whose sum has no value.
    fn addition_error(
        &self,
        ty: TypeId,
        column: usize,
        targets: &Targets,
        faults: Vec<(usize, Fault)>,
    ) -> Option<Error> {
        let def = self.def(ty);
        let order = |a: usize, b: usize| {
            let columns = targets.identities.columns(..);
            let mut each =
                columns.iter().zip(&def.columns).map(|(it, of)| self.program.vocabulary.compare(of.ty, it[a], it[b]));
            each.find(|order| order.is_ne()).unwrap_or(std::cmp::Ordering::Equal)
        };
        let (at, fault) = faults.into_iter().filter(|(at, _)| targets.valid[*at]).min_by(|a, b| order(a.0, b.0))?;
        let adds =
            targets.sets(column).filter(|(_, how, rows, _)| *how != Assignment::Replace && rows.contains(&(at as u32)));
        let row = self.show_row(ty, &targets.identities.row(at));
        let message = format!("adding to `{}` of {row}: {}", def.columns[column].name, fault.message);
        Some(self.conflict(ty, adds.map(|it| it.0.rank).max()?, message, fault.help.unwrap_or("")))
    }
}
