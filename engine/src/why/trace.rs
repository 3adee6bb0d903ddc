//! Looks a fact up: whether it holds, and which ticks decided that.

use whilom_query::plan::{Layout, Reads};
use whilom_query::program::{Change, Kind, Mark};
use whilom_query::value::{Tick, Ty, TypeId, Word};

use super::fact::fits;
use super::words::and_more;
use super::{Fact, Inquiry, MOST_SHOWN, Reason, Reasons};
use crate::decay::{Anchor, Law};
use crate::error::Error;
use crate::table::{Rows, sorted_rows};
use crate::world::Vantage;

/// A row of a type's state or changes, as [`Layout`] has it, and the tick at which it is taken.
#[derive(Clone)]
pub(super) struct Found {
    pub ty: TypeId,
    pub row: Vec<Word>,
    pub tick: Tick,
}

/// Something to explain.
enum Lead {
    Change(Change, Found),
    /// A column of a row, and the tick of its last update.
    Value(Found, usize, Tick),
    View(Found),
    Absence(Fact),
    Known(Reason),
}

pub(super) struct Trace {
    text: String,
    holds: bool,
    leads: Vec<Lead>,
}

impl Lead {
    /// The type that it is about, and the tick that decided it.
    fn subject(&mut self) -> Option<(&mut TypeId, Tick)> {
        match self {
            Lead::Change(_, Found { ty, tick, .. })
            | Lead::View(Found { ty, tick, .. })
            | Lead::Value(Found { ty, .. }, _, tick)
            | Lead::Absence(Fact { ty, tick, .. }) => Some((ty, *tick)),
            Lead::Known(_) => None,
        }
    }
}

impl Trace {
    pub fn first_tick(&mut self) -> Option<Tick> {
        self.leads.iter_mut().find_map(|lead| Some(lead.subject()?.1))
    }
}

impl Inquiry<'_> {
    pub(super) fn trace(&mut self, fact: &Fact) -> Result<Trace, Error> {
        match fact.change {
            Some(change) => self.trace_event(fact, change),
            None => self.trace_state(fact),
        }
    }

    /// Opens the reason that stands for a fact.
    pub(super) fn follow(&mut self, trace: Trace, reason: &mut Reason) -> Result<(), Error> {
        (reason.text, reason.holds) = (trace.text, Some(trace.holds));
        for mut lead in trace.leads {
            // A type that was declared later is explained as it is now.
            let mut program = self.program.clone();
            if let Some((ty, tick)) = lead.subject() {
                let then = self.archive.program_in(tick)?;
                if let Some(same) = then.find(&program.ty(*ty).name) {
                    (*ty, program) = (same, then);
                }
            }
            reason.because.extend(self.under(&program, |this| this.reasons_for(lead))?);
        }
        Ok(())
    }

    fn reasons_for(&mut self, lead: Lead) -> Reasons {
        match lead {
            Lead::Change(change, found) => self.change(change, &found),
            Lead::Value(found, column, updated) => self.value_of(&found, column, updated),
            Lead::View(found) => self.derivation(&found),
            Lead::Absence(fact) => self.absence(&fact),
            Lead::Known(known) => Ok(vec![known]),
        }
    }

    fn smallest_first(&self, ty: TypeId, rows: &Rows, tick: Tick) -> Vec<Found> {
        let types: Vec<Ty> = self.program.ty(ty).columns.iter().map(|column| column.ty).collect();
        let order = match types.len() {
            0 => rows.positions(|_| true),
            width => sorted_rows(&rows.columns(..width), &types, rows.len(), &self.program.vocabulary),
        };
        order.into_iter().map(|row| Found { ty, row: rows.row(row as usize).to_vec(), tick }).collect()
    }

    /// The rows that exist as of a tick and fit a mask, smallest first. A decaying value is as of its last update.
    pub(super) fn holding(&mut self, ty: TypeId, mask: &[Option<Word>], tick: Tick) -> Result<Vec<Found>, Error> {
        if tick < 0 {
            return Ok(vec![]);
        }
        let rows =
            self.archive.look(Vantage::after(tick), &Reads { state: vec![ty], ..Reads::default() }, |scene| {
                let (table, mut slots) = (scene.state.table(ty), scene.state.table(ty).slots());
                slots.retain(|&slot| fits(mask, table.rows(), slot as usize));
                table.rows().gather(&slots)
            })?;
        Ok(self.smallest_first(ty, &rows, tick))
    }

    /// The changes that a fact is about, in the last tick from `first` through its own that has any.
    pub(super) fn changed(&mut self, fact: &Fact, change: Change, first: Tick) -> Result<Vec<Found>, Error> {
        let stored = Layout::of(self.program.ty(fact.ty)).stored;
        let test = |rows: &Rows, row| {
            let is_watched =
                if let Change::Update(mask) = change { rows.column(stored)[row] as u64 & mask != 0 } else { true };
            is_watched && fits(&fact.row, rows, row)
        };
        let found = self.archive.latest((fact.ty, change), first..=fact.tick, &test)?;
        Ok(found.map_or_else(Vec::new, |(tick, rows)| self.smallest_first(fact.ty, &rows, tick)))
    }

    /// The same, without the starts and ends of a child that only wakes or goes to sleep.
    pub(super) fn really_changed(&mut self, fact: &Fact, change: Change, first: Tick) -> Result<Vec<Found>, Error> {
        let Some(mark) = self.program.tree.child(fact.ty).map(|it| it.mark) else {
            return self.changed(fact, change, first);
        };
        let silent = if change == Change::Start { Mark::Recalled } else { Mark::Stored };
        if !matches!(change, Change::Start | Change::End) {
            return self.changed(fact, change, first);
        }
        let test = |rows: &Rows, row| fits(&fact.row, rows, row) && !silent.is_in(rows.column(mark)[row]);
        let found = self.archive.latest((fact.ty, change), first..=fact.tick, &test)?;
        Ok(found.map_or_else(Vec::new, |(tick, rows)| self.smallest_first(fact.ty, &rows, tick)))
    }

    pub(super) fn last_occurrence(&mut self, fact: &Fact, through: Tick) -> Result<Option<Tick>, Error> {
        let Some(change) = fact.change.filter(|_| through > fact.tick) else { return Ok(None) };
        Ok(self.really_changed(&Fact { tick: through, ..fact.clone() }, change, fact.tick)?.first().map(|it| it.tick))
    }

    /// The fact about one row's identity, or a change to it.
    pub(super) fn fact_about(&self, found: &Found, change: Option<Change>) -> Fact {
        Fact::of(&self.program, found.ty, change, &found.row[..self.program.ty(found.ty).identity()], found.tick)
    }

    pub(super) fn started(&self, found: &Found) -> Tick {
        found.row[Layout::of(self.program.ty(found.ty)).stored]
    }

    /// A column of a row as of a tick that is not before the row's last update.
    pub(super) fn column_at(&self, found: &Found, column: usize, tick: Tick) -> Word {
        let def = self.program.ty(found.ty);
        let Some(law) = Law::of(def).filter(|_| column == def.identity()) else { return found.row[column] };
        let [value, updated, rate] = Layout::of(def).anchor().map(|at| found.row[at]);
        law.value(Anchor { value, tick: updated, rate }, tick)
    }

    /// The other rows that a fact with `_` is about.
    fn others(&mut self, all: &[Found], change: Option<Change>) -> Vec<Lead> {
        let also = |this: &mut Self, found| {
            let reason = this.cite(this.fact_about(found, change), "").aside();
            Reason { text: format!("also {}", reason.text), ..reason }
        };
        let (first, is_symmetric) = (&all[0].row, self.program.ty(all[0].ty).symmetric);
        let is_mirror =
            |it: &Found| is_symmetric && (it.row[0], it.row[1], &it.row[2..]) == (first[1], first[0], &first[2..]);
        let rest: Vec<&Found> = all[1..].iter().filter(|it| !is_mirror(it)).collect();
        let shown: Vec<Reason> = rest.iter().take(MOST_SHOWN).map(|found| also(self, found)).collect();
        shown.into_iter().chain(and_more(rest.len(), MOST_SHOWN, "row")).map(Lead::Known).collect()
    }

    fn trace_event(&mut self, fact: &Fact, change: Change) -> Result<Trace, Error> {
        let is_exact = fact.is_exact || !self.archive.is_recorded(fact.ty, change);
        let all = self.really_changed(fact, change, if is_exact { fact.tick } else { 0 })?;
        let Some(found) = all.first() else {
            let words = if is_exact { "did not occur in" } else { "has not occurred by" };
            let text = format!("{} {words} {}", self.name(fact), self.tick(fact.tick));
            return Ok(Trace { text, holds: false, leads: vec![Lead::Absence(fact.clone())] });
        };
        let mut exact = self.fact_about(found, Some(change));
        let identity = self.program.ty(fact.ty).identity();
        exact.row[identity..].copy_from_slice(&fact.row[identity..]);
        let text = format!("{} occurred in {}", self.name(&exact), self.tick(found.tick));
        let leads = [Lead::Change(change, found.clone())].into_iter().chain(self.others(&all, Some(change))).collect();
        Ok(Trace { text, holds: true, leads })
    }

    fn trace_state(&mut self, fact: &Fact) -> Result<Trace, Error> {
        let program = self.program.clone();
        let (def, when) = (program.ty(fact.ty), self.tick(fact.tick));
        let values = def.identity()..def.columns.len();
        let agrees = |this: &Self, it: &Found| {
            values.clone().all(|at| fact.row[at].is_none_or(|word| word == this.column_at(it, at, it.tick)))
        };
        let existing = self.holding(fact.ty, &fact.row[..def.identity()], fact.tick)?;
        let all: Vec<Found> = existing.iter().filter(|it| agrees(self, it)).cloned().collect();
        let Some(found) = all.first().or(existing.first().filter(|_| existing.len() == 1)) else {
            return self.trace_missing(fact);
        };
        let (holds, mut exact) = (!all.is_empty(), self.fact_about(found, None));
        let asked: Vec<usize> = (values.start..def.shown())
            .filter(|&at| fact.row[at].is_some() || matches!(def.kind, Kind::Affinity(_)))
            .collect();
        let (mut leads, since) = (vec![], self.started(found));
        for &column in &asked {
            leads.push(Lead::Value(found.clone(), column, self.last_update(found, column)?));
        }
        if program.tree.child(fact.ty).is_some_and(|child| found.row[child.awake] == 0) {
            leads.push(Lead::Known(Reason::new("it is kept while it sleeps, and scans pass over it")));
        }
        let text = match def.kind {
            _ if !holds => {
                asked.iter().for_each(|&at| exact.row[at] = Some(self.column_at(found, at, found.tick)));
                format!("{} does not hold as of {when}: there is {}", self.name(fact), self.name(&exact))
            }
            Kind::Affinity(_) => {
                let value = self.value(def.columns[values.start].ty, self.column_at(found, values.start, found.tick));
                format!("{} is {value} as of {when}", self.name(&exact))
            }
            _ if !asked.is_empty() => {
                exact.row[values.clone()].copy_from_slice(&fact.row[values]);
                format!("{} holds as of {when}", self.name(&exact))
            }
            _ => {
                leads.push(match def.kind {
                    Kind::View(_) => Lead::View(found.clone()),
                    _ => Lead::Change(Change::Start, Found { tick: since, ..found.clone() }),
                });
                format!("{} holds as of {when}, since {}", self.name(&exact), self.tick(since))
            }
        };
        leads.extend(if holds { self.others(&all, None) } else { vec![] });
        Ok(Trace { text, holds, leads })
    }

    fn trace_missing(&mut self, fact: &Fact) -> Result<Trace, Error> {
        let program = self.program.clone();
        let def = program.ty(fact.ty);
        let mut text = format!("{} does not hold as of {}", self.name(fact), self.tick(fact.tick));
        let mut leads = vec![];
        if self.archive.is_recorded(fact.ty, Change::End) {
            let mut ends = fact.clone();
            ends.row.truncate(if matches!(def.kind, Kind::Affinity(_)) { def.identity() } else { def.shown() });
            match self.changed(&ends, Change::End, 0)?.first() {
                Some(ended) if let Some(asleep) = self.by_scheduler(Change::End, ended) => {
                    leads.push(Lead::Known(asleep))
                }
                Some(ended) => leads.push(Lead::Known(self.cite(self.fact_about(ended, Some(Change::End)), ""))),
                None if fact.row[def.identity()..].iter().all(Option::is_none) => text += ", and never has",
                None => {}
            }
        }
        let value = def.columns.last().filter(|_| matches!(def.kind, Kind::Affinity(_)));
        if let Some((ty, default)) = value.and_then(|it| Some((it.ty, it.default?))) {
            text += &format!(", so it reads as {}", self.value(ty, default));
        }
        // An existent exists once, so its end is all that there is to say.
        if leads.is_empty() || !matches!(def.kind, Kind::Existent) || fact.row[0].is_none() {
            leads.push(Lead::Absence(fact.clone()));
        }
        Ok(Trace { text, holds: false, leads })
    }
}
