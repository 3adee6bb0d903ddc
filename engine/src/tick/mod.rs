//! One tick as a transaction: rules propose effects, and each type settles its proposals into changes.
//!
//! Nothing here touches the state until [`Transaction::commit`], so every rule sees the tick before.

mod alarms;
mod children;
mod commit;
mod domains;
mod edits;
mod ends;
mod follow;
mod gate;
mod heads;
mod ids;
mod pending;
mod proposal;
mod rules;
mod schedule;
mod starts;
mod targets;
mod values;

use std::collections::BTreeSet;

pub(crate) use alarms::Alarms;
pub(crate) use ids::Ids;
pub(crate) use pending::Pending;
pub(crate) use proposal::{Effect, Proposal, Rank};
pub(crate) use rules::{ReadyRule, Standing};
use whilom_query::diagnostic::Diagnostic;
use whilom_query::program::{Kind, Program, Rate, TypeDef};
use whilom_query::value::{NONE, Tick, TypeId, Word};

use crate::domains::Domains;
use crate::error::{Error, ErrorKind, Warning};
use crate::exec::{Meter, Scene, Sight, Solver};
use crate::history::Chronicle;
use crate::state::Moment;
use crate::table::{ABSENT, RowSet, Rows, Slot};

/// What the ticks keep for one type, beside its rows.
#[derive(Default)]
pub(crate) struct Bookkeeping {
    /// When each row's `for` runs out.
    pub deadlines: Alarms,
    /// When each decaying row may next cross a threshold.
    pub crossings: Alarms,
    pub ids: Ids,
    /// The relations that follow it.
    followers: Vec<TypeId>,
    /// Computes its rate of decay from its keys.
    rate: Option<Solver>,
    pub dropped: Dropped,
    draft: Draft,
}

/// Facts and loaded rows that have had no effect, since they were last reported.
#[derive(Clone, Default)]
pub(crate) struct Dropped {
    /// A participant was missing.
    pub orphaned: Casualties,
    /// One side was in another exclusive pair.
    pub unpaired: Casualties,
}

/// How many rows were dropped for one cause, and the first of them with its tick.
#[derive(Clone, Default)]
pub(crate) struct Casualties {
    pub count: u64,
    pub first: Option<(String, Tick)>,
}

impl Casualties {
    fn add(&mut self, count: usize, first: Option<(String, Tick)>) {
        self.count += count as u64;
        self.first = self.first.take().or(first);
    }
}

/// One type's part in the tick that is under way.
#[derive(Default)]
struct Draft {
    proposals: Vec<Proposal>,
    /// The slots of the rows whose `for` runs out, until their ends are settled.
    expiring: Vec<Slot>,
    /// The slots of the decaying rows that may cross a threshold.
    woken: Vec<Slot>,
    /// The slots of the rows that lose their key.
    replaced: Vec<Slot>,
    /// The slots of the rows that end.
    ending: Option<RowSet>,
    /// How many of the proposals, and of each participant's ends, have been turned into ends.
    proposals_ended: usize,
    cascaded: Vec<usize>,
    /// The `for` of each row that starts, or `eschaton`.
    lasts: Vec<Word>,
    /// The rows that are renewed, each with its new `for`.
    renewed: Vec<(Slot, Word)>,
    /// The slots of the updated rows, unless some of them are only starting.
    updated: Option<Vec<Slot>>,
}

/// All that ticks keep from one to the next, beside the state.
#[derive(Default)]
pub(crate) struct Books {
    pub types: Vec<Bookkeeping>,
    pub pending: Pending,
    pub warnings: Vec<Warning>,
    /// The rules that have been warned of a conflict.
    warned: BTreeSet<Rank>,
    /// Those that have been warned of outrunning a drift.
    hasty: BTreeSet<Rank>,
    pub domains: Domains,
}

impl Books {
    /// Adds the types that are new.
    pub fn grow(&mut self, program: &Program) {
        for ty in program.type_ids().skip(self.types.len()) {
            let rate = match program.ty(ty).decay().and_then(|decay| decay.rate.as_ref()) {
                Some(Rate::Keyed { keys, clause }) => Some(Solver::new(
                    program,
                    whilom_query::plan::Problem { inputs: keys.clone(), counted: true, ..clause.into() },
                )),
                _ => None,
            };
            self.types.push(Bookkeeping { rate, ..Bookkeeping::default() });
        }
        self.domains = Domains::new(program);
        self.types.iter_mut().for_each(|it| it.followers.clear());
        for ty in program.type_ids() {
            if let Kind::Follower { affinity, .. } = program.ty(ty).kind {
                self.types[affinity.index()].followers.push(ty);
            }
        }
    }

    /// The first tick in which a timer or a delayed head is due.
    pub fn next_due(&self) -> Option<Tick> {
        let alarms = self.types.iter().flat_map(|it| [it.deadlines.next(), it.crossings.next()]);
        alarms.chain([self.pending.next()]).flatten().min()
    }
}

/// A tick that is under way, or one step of setting up tick 0.
pub(crate) struct Transaction<'a> {
    pub program: &'a Program,
    pub moment: &'a mut Moment,
    pub books: &'a mut Books,
    pub chronicle: &'a Chronicle,
    pub meter: &'a Meter,
    /// Whether it sets up tick 0, whose events wait until the set-up is done.
    pub is_set_up: bool,
    /// The rows that its rules have proposed.
    pub made: u64,
}

impl<'a> Transaction<'a> {
    fn scene<'s>(&'s self, sight: Sight<'s>) -> Scene<'s> {
        self.moment.scene(sight, self.chronicle, self.meter)
    }

    fn def(&self, ty: TypeId) -> &'a TypeDef {
        self.program.ty(ty)
    }

    fn draft(&mut self, ty: TypeId) -> &mut Draft {
        &mut self.books.types[ty.index()].draft
    }

    /// Takes up the timers and delayed heads that are due.
    pub fn take_due(&mut self) {
        let now = self.moment.now;
        for (ty, books) in self.program.type_ids().zip(&mut self.books.types) {
            if books.deadlines.is_due(now) || books.crossings.is_due(now) {
                (books.draft.expiring, books.draft.woken) = (books.deadlines.take(now), books.crossings.take(now));
                let expiring = self.moment.state.table(ty).rows().gather(&books.draft.expiring);
                self.moment.changes.delta_mut(ty).expired.append(&expiring);
            }
        }
        self.books.pending.take(now).into_iter().for_each(|proposal| self.propose(proposal, NONE));
    }

    /// Takes an effect for this tick. `proposer` is its rule if that has just run, and `none` if anyone may know of it.
    pub fn propose(&mut self, mut proposal: Proposal, proposer: Word) {
        let (ty, def) = (proposal.ty, self.def(proposal.ty));
        match proposal.effect {
            Effect::Occur if self.is_set_up => return self.books.pending.add(0, proposal),
            Effect::Occur => return self.moment.changes.delta_mut(ty).occurred.absorb(proposal.rows),
            Effect::Start if matches!(def.kind, Kind::Existent) => {
                starts::clamp_features(def, &mut proposal.rows);
                self.complete_kin(ty, &mut proposal.rows);
                let rows = proposal
                    .rows
                    .clone()
                    .narrowed(def.columns.len())
                    .with_constant(self.moment.now)
                    .with_constant(proposer);
                self.moment.changes.delta_mut(ty).starting.append(&rows);
            }
            Effect::Start | Effect::Set { .. } if def.symmetric => proposal.rows.mirror(),
            _ => {}
        }
        // Marks the type as touched, so that its draft is cleared with the tick.
        self.moment.changes.delta_mut(ty);
        self.draft(ty).proposals.push(proposal);
    }

    /// Whether each row's participants all exist as of this tick.
    fn have_participants(&self, ty: TypeId, rows: &Rows) -> Vec<bool> {
        let (mut have, mut slots, mut groups) = (vec![true; rows.len()], vec![], vec![]);
        for (column, existent) in self.def(ty).participants() {
            let ids = rows.column(column);
            self.moment.state.table(existent).find(&[ids], ids.len(), &mut slots);
            let ending = self.are_ending(existent, &slots);
            let started = &self.moment.changes.delta(existent).started;
            let starts = (!started.is_empty() && slots.contains(&ABSENT)).then(|| started.index(&[0]));
            starts.iter().for_each(|index| index.find(&[ids], ids.len(), &mut groups));
            for row in 0..rows.len() {
                let exists = if slots[row] == ABSENT {
                    starts.as_ref().is_some_and(|it| !it.members(groups[row]).is_empty())
                } else {
                    !ending(row)
                };
                have[row] &= exists || ids[row] == NONE;
            }
        }
        have
    }

    /// Tells whether the row in each of these slots ends in this tick.
    fn are_ending(&self, ty: TypeId, slots: &[Slot]) -> impl Fn(usize) -> bool + use<> {
        let mut found = vec![];
        if let Some(ending) = &self.books.types[ty.index()].draft.ending {
            ending.find(&[&slots.iter().map(|&slot| Word::from(slot)).collect::<Vec<_>>()], slots.len(), &mut found);
        }
        move |row| found.get(row).is_some_and(|&it| it != ABSENT)
    }

    /// A conflict that fails the tick, shown at the rule that caused it, or else at the type.
    fn conflict(&self, ty: TypeId, rank: Rank, message: String, help: &str) -> Error {
        let span = rank
            .rule()
            .and_then(|rule| self.program.rules.get(rule.index()))
            .map_or(self.def(ty).span, |rule| rule.span);
        let mut diagnostic =
            Diagnostic::error(span, message).note(format!("in tick {}", self.moment.now)).in_statement(span);
        diagnostic.help = Some(help.to_string()).filter(|help| !help.is_empty());
        Error::placed(ErrorKind::Run, &self.program.sources, diagnostic)
    }

    /// Says, once for each rule, that it gave several values where one is kept.
    fn warn_of_rivals(&mut self, ty: TypeId, rank: Rank, what: &str) {
        if self.books.warned.insert(rank) {
            let span = rank
                .rule()
                .and_then(|rule| self.program.rules.get(rule.index()))
                .map_or(self.def(ty).span, |rule| rule.span);
            let who = if rank.rule().is_some() { "this rule gives" } else { "the facts, loads or input give" };
            let warning = Diagnostic::warning(span, format!("{who} several {what}, and the smallest is kept"));
            self.books.warnings.push(Warning::placed(
                &self.program.sources,
                warning.note(format!("first in tick {}", self.moment.now)),
            ));
        }
    }

    /// `Person(7, "Ada")`, from a row's leading columns.
    fn show_row(&self, ty: TypeId, row: &[Word]) -> String {
        crate::error::show_row(self.program, ty, row.iter().copied())
    }
}
