//! Turns a rule's solutions into proposals.

use smallvec::SmallVec;
use whilom_query::program::{Action, Head, Kind, Rule, VarId};
use whilom_query::value::{ESCHATON, NONE, Word};

use super::ids::top_of;
use super::{Effect, Proposal, Rank, Transaction};
use crate::table::{Columns, Rows};

/// A rule's solutions, with the variable of each column.
pub(super) struct Solutions<'s> {
    vars: &'s [VarId],
    columns: Vec<Vec<Word>>,
    len: usize,
    /// Whether no other head follows the one that is being applied.
    pub is_last_use: bool,
}

impl<'s> Solutions<'s> {
    pub fn new(vars: &'s [VarId], rows: Rows) -> Solutions<'s> {
        Solutions { vars, len: rows.len(), columns: rows.into_columns(), is_last_use: false }
    }

    fn place(&self, var: VarId) -> usize {
        self.vars.binary_search(&var).expect("solutions have every variable of the heads")
    }

    pub fn column(&self, var: VarId) -> &[Word] {
        &self.columns[self.place(var)]
    }

    fn copy<'v>(&self, vars: impl IntoIterator<Item = &'v VarId>) -> Rows {
        Rows::copied(&vars.into_iter().map(|&var| self.column(var)).collect::<Columns>(), 0..self.len)
    }

    /// The rows of a head. A column that nothing else needs is moved and not copied.
    fn take<'v>(&mut self, head: &Head, vars: impl IntoIterator<Item = &'v VarId>) -> Rows {
        let vars: SmallVec<[VarId; 8]> = vars.into_iter().copied().collect();
        let column = |(nth, &var): (usize, &VarId)| {
            let (at, is_needed) = (self.place(var), head.after == Some(var) || vars[nth + 1..].contains(&var));
            if self.is_last_use && !is_needed {
                std::mem::take(&mut self.columns[at])
            } else {
                self.columns[at].clone()
            }
        };
        Rows::from_columns(vars.iter().enumerate().map(column).collect(), self.len)
    }

    fn delay(&self, head: &Head, row: usize) -> Word {
        head.after.map_or(0, |var| self.column(var)[row])
    }
}

impl Transaction<'_> {
    pub(super) fn apply_head(&mut self, rule: &Rule, head: &Head, rank: Rank, solutions: &mut Solutions) {
        let (effect, rows) = match &head.action {
            Action::Occur(row) => (Effect::Occur, solutions.take(head, row)),
            Action::Start { row, lasts: Some(lasts) } => {
                (Effect::Start, solutions.take(head, row.iter().chain([lasts])))
            }
            Action::Start { row, lasts: None } => (Effect::Start, solutions.take(head, row).with_constant(ESCHATON)),
            Action::End(named) => self.end_rows(rule, head, named, solutions),
            Action::Set { identity, column, how, value } => {
                (Effect::Set { column: *column, how: *how }, solutions.take(head, identity.iter().chain([value])))
            }
        };
        self.made += rows.len() as u64;
        let proposal = Proposal { ty: head.ty, effect, rank, rows };
        let Some(after) = head.after else {
            return self.propose(proposal, if rank.rule().is_some() { rank.0 } else { NONE });
        };
        let def = self.def(head.ty);
        if effect == Effect::Start && matches!(def.kind, Kind::Existent) {
            let ids = &mut self.books.types[head.ty.index()].ids;
            ids.top_delayed = ids.top_delayed.max(top_of(proposal.rows.column(0), def.columns[0].ty));
            self.moment.changes.delta_mut(head.ty);
        }
        let ticks: Vec<Word> =
            solutions.column(after).iter().map(|delay| delay.saturating_add(self.moment.now)).collect();
        self.books.pending.add_each(&ticks, &proposal);
    }

    /// An `end`, with the rows that the same solution starts in the same tick.
    fn end_rows(&self, rule: &Rule, head: &Head, named: &[Option<VarId>], solutions: &Solutions) -> (Effect, Rows) {
        let (mut rows, mut spares) = (solutions.copy(named.iter().flatten()), 0);
        for other in rule.heads.iter().filter(|other| other.ty == head.ty) {
            if let Action::Start { row: started, .. } = &other.action {
                let together = |row| Word::from(solutions.delay(head, row) == solutions.delay(other, row));
                rows.push_column((0..rows.len()).map(together).collect());
                started[..self.def(head.ty).identity()]
                    .iter()
                    .for_each(|&var| rows.push_column(solutions.column(var).to_vec()));
                spares += 1;
            }
        }
        let named = named.iter().rev().fold(0, |mask, var| mask << 1 | u64::from(var.is_some()));
        (Effect::End { named, spares }, rows)
    }
}
