//! Moves a machine to another program. What it holds of a type goes to the type of the same name.

use std::sync::Arc;

use hashbrown::HashMap;
use whilom_query::program::{Kind, Phase, Program, Rule, RuleId};
use whilom_query::source::Span;
use whilom_query::syntax::token::tokens;
use whilom_query::value::TypeId;

use super::{Machine, Retold, Setting};
use crate::error::Error;
use crate::patterns::Matcher;
use crate::tick::Rank;

/// A program to move to. Its types fit those of the same name in the machine's.
pub(crate) struct Revision<'r> {
    pub program: &'r Arc<Program>,
    pub seed: u64,
    /// The types that take nothing over. The chronicle has the history of the views and patterns among them.
    pub fresh: &'r [TypeId],
    /// The matchers of the fresh patterns.
    pub retold: Retold,
}

/// A statement's tokens, by which it is known in another revision.
pub(crate) fn statement(program: &Program, span: Span) -> Vec<&str> {
    let text = &program.sources.of(span).text;
    tokens(text, span).iter().map(|token| &text[token.span.range()]).collect()
}

/// A matcher for a pattern, with the partial matches of one whose pattern has the same stages.
pub(crate) fn carry_matcher(old: &Matcher, program: &Program, pattern: usize) -> Matcher {
    let mut new = Matcher::new(program, pattern);
    old.save(&program.vocabulary).iter().for_each(|(name, rows, _)| new.restore(name, rows));
    new
}

/// For each of the old program's rules, the position of the same statement in the new.
fn same_rules(old: &Program, new: &Program) -> Vec<Option<usize>> {
    let mut places: HashMap<Vec<&str>, Vec<usize>> = HashMap::new();
    for (at, rule) in new.rules.iter().enumerate().rev() {
        places.entry(statement(new, rule.span)).or_default().push(at);
    }
    old.rules.iter().map(|rule| places.get_mut(&statement(old, rule.span))?.pop()).collect()
}

impl Machine {
    /// The matcher of the pattern of this name.
    pub fn matcher_named(&self, name: &str) -> Option<&Matcher> {
        let program = &self.moment.program;
        self.matcher(program.patterns.iter().position(|it| program.ty(it.ty).name == name)?)
    }

    /// The machine for another program. The lagging views must have caught up.
    pub fn revise(mut self, revision: Revision, setting: &Setting) -> Result<Machine, Error> {
        let Revision { program, seed, fresh, mut retold } = revision;
        let (old, mut next) = (self.moment.program.clone(), Machine::new(program.clone(), seed, setting.meter));
        let (successor, rules) = (|ty: TypeId| program.find(&old.ty(ty).name), same_rules(&old, program));
        next.moment.now = self.now();
        for ty in program.type_ids() {
            if let Some(was) = old.find(&program.ty(ty).name).filter(|_| !fresh.contains(&ty)) {
                next.take_type(ty, &mut self, was);
            } else if program.ty(ty).is_derived() && !program.ty(ty).transient {
                next.moment.recall_state(ty, setting.chronicle)?;
                next.moment.recall_changes(ty, setting.chronicle)?;
            }
        }
        for (index, matcher) in next.derive.matchers_mut() {
            let ty = program.patterns[index].ty;
            let carried = self.matcher_named(&program.ty(ty).name).filter(|_| !fresh.contains(&ty));
            if let Some(known) = retold.0.remove(&index).or_else(|| carried.map(|it| carry_matcher(it, program, index)))
            {
                *matcher = known;
            }
        }
        for mut proposal in self.books.pending.joined() {
            proposal.ty = successor(proposal.ty).expect("a revision keeps every type that rules can change");
            let moved = proposal.rank.rule().and_then(|rule| *rules.get(rule.index())?);
            proposal.rank = moved.map_or(proposal.rank, |at| Rank::of(RuleId(at as u32)));
            next.add_pending(proposal);
        }
        for mut load in self.loads {
            load.ty = successor(load.ty).expect("a revision keeps every type that can be loaded");
            next.loads.push(load);
        }
        next.revised = self.revised.map(|late| late.into_iter().filter_map(|at| rules[at]).collect());
        (next.recorded, next.records_seen, next.recorded_through) =
            (self.recorded, self.records_seen, self.recorded_through);
        (next.work, next.books.warnings) = (self.work, self.books.warnings);
        Ok(next)
    }

    fn take_type(&mut self, ty: TypeId, old: &mut Machine, was: TypeId) {
        std::mem::swap(self.moment.state.table_mut(ty), old.moment.state.table_mut(was));
        std::mem::swap(self.moment.changes.delta_mut(ty), old.moment.changes.delta_mut(was));
        let (books, kept) = (&mut self.books.types[ty.index()], &mut old.books.types[was.index()]);
        (books.deadlines, books.ids, books.dropped) =
            (std::mem::take(&mut kept.deadlines), kept.ids, std::mem::take(&mut kept.dropped));
        let state = &self.moment.state;
        books.watch(&self.moment.program, state, ty, state.table(ty).slots(), self.moment.now);
    }

    /// Makes its program the ledger's from the next tick, and gives the new `initially` rules that are too late to run.
    ///
    /// New facts run in that tick. So do new `initially` rules, if they are `is_added` to the old program or only fill
    /// new types: any other is an edit of how the world was set up.
    pub fn record_program(&mut self, is_added: bool) -> Vec<Span> {
        let (new, late) = (self.moment.program.clone(), self.revised.get_or_insert_default());
        let old = std::mem::replace(&mut self.recorded, new.clone());
        let mut is_known = vec![false; new.rules.len()];
        same_rules(&old, &new).into_iter().flatten().for_each(|at| is_known[at] = true);
        let fills_new_types = |rule: &Rule| rule.heads.iter().all(|head| old.find(&new.ty(head.ty).name).is_none());
        let mut too_late = vec![];
        for (at, rule) in new.rules.iter().enumerate().filter(|&(at, _)| !is_known[at]) {
            match rule.phase {
                Phase::Initially if !is_added && !fills_new_types(rule) => too_late.push(rule.span),
                Phase::Fact | Phase::Initially => late.push(at),
                _ => {}
            }
        }
        late.sort_unstable();
        too_late
    }

    /// In the first tick after a revision, has every followed row tested against its thresholds, which may be new. It
    /// gives the rules that run once.
    pub(super) fn take_up_revision(&mut self) -> Vec<usize> {
        let Some(late) = self.revised.take() else { return vec![] };
        for def in &self.moment.program.types {
            if let Kind::Follower { affinity, .. } = def.kind {
                let crossings = &mut self.books.types[affinity.index()].crossings;
                self.moment
                    .state
                    .table(affinity)
                    .slots()
                    .into_iter()
                    .for_each(|slot| crossings.set(slot, self.moment.now));
            }
        }
        late
    }
}
