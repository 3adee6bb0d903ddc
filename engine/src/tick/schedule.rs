//! Runs a tick's rules and settles its types, in the order of their dependencies.

use whilom_query::program::{Change, Head, Phase, Rule, RuleId, Task};
use whilom_query::value::TypeId;

use super::heads::Solutions;
use super::{Rank, ReadyRule, Transaction};
use crate::error::{Error, Trouble};
use crate::exec::{Scene, Sight};
use crate::table::{Rows, Table};

/// Which of a rule's heads are applied.
#[derive(Clone, Copy)]
enum Heads<'h> {
    All,
    /// Those that feed a cycle, which use no fresh id.
    Only(&'h [usize]),
    Except(&'h [usize]),
}

impl Transaction<'_> {
    /// Goes through the schedule. `rules` has an entry for each of the program's that runs more than once.
    pub fn run_schedule(&mut self, rules: &mut [Option<ReadyRule>]) -> Result<(), Error> {
        for task in &self.program.schedule {
            match task {
                Task::Rule(id) => self.run_scheduled(*id, rules, Heads::All)?,
                Task::Starts(ty) => self.settle_starts(*ty)?,
                Task::Ends(ty) => self.settle_ends(*ty),
                Task::Values(ty) if self.holds_orders(*ty) => {}
                Task::Values(ty) => self.settle_values(*ty)?,
                Task::Summaries(root) => self.settle_summaries(*root)?,
                Task::Cycle { rules: members, events, ends } => self.run_cycle(members, events, ends, rules)?,
            }
        }
        self.put_off_early_ends();
        Ok(())
    }

    /// Runs a rule outside the schedule: a fact, an `initially` or an input.
    pub fn run_once(&mut self, rule: &Rule, rank: Rank) -> Result<(), Trouble> {
        self.run_rule(rule, &mut ReadyRule::new(self.program, rule), rank, Heads::All)
    }

    fn runs(&self, rule: &Rule) -> bool {
        !self.is_set_up && (self.moment.now > 0 || rule.phase == Phase::OnEvent)
    }

    fn run_scheduled(&mut self, id: RuleId, rules: &mut [Option<ReadyRule>], heads: Heads) -> Result<(), Error> {
        let rule = &self.program.rules[id.index()];
        match &mut rules[id.index()] {
            Some(ready) if self.runs(rule) => {
                self.run_rule(rule, ready, Rank::of(id), heads).map_err(|it| self.failure(it, rule))
            }
            _ => Ok(()),
        }
    }

    fn failure(&self, trouble: Trouble, rule: &Rule) -> Error {
        trouble.within(&self.program.sources, rule.span, Some(self.moment.now))
    }

    fn run_rule(&mut self, rule: &Rule, ready: &mut ReadyRule, rank: Rank, heads: Heads) -> Result<(), Trouble> {
        let solutions = ready.body.solve(&self.scene(Sight::Rule(rule)))?;
        solutions.map_or(Ok(()), |rows| self.apply_heads(rule, ready, rank, rows, heads))
    }

    fn apply_heads(
        &mut self,
        rule: &Rule,
        ready: &mut ReadyRule,
        rank: Rank,
        rows: Rows,
        heads: Heads,
    ) -> Result<(), Trouble> {
        let (rows, tops) = ready.complete(rule, rows, &self.scene(Sight::Rule(rule)), &self.books.types)?;
        if !matches!(heads, Heads::Only(_)) {
            tops.into_iter().for_each(|(ty, top)| self.books.types[ty.index()].ids.top = top);
        }
        let applies = |&(at, _): &(usize, &Head)| match heads {
            Heads::All => true,
            Heads::Only(these) => these.contains(&at),
            Heads::Except(these) => !these.contains(&at),
        };
        let mut solutions = Solutions::new(&ready.outputs, rows);
        for (at, head) in rule.heads.iter().enumerate().filter(applies) {
            solutions.is_last_use = at + 1 == rule.heads.len();
            if !self.program.tree.kin.is_empty() {
                self.prepare_head(rule, head, rank, &solutions)?;
            }
            self.apply_head(rule, head, rank, &mut solutions);
        }
        if self.made > self.meter.limits.rows { Err(self.meter.limits.too_many_rows(rule.span).into()) } else { Ok(()) }
    }

    /// Semi-naive evaluation: after the first round, a rule only joins the rows that the round before added.
    fn run_cycle(
        &mut self,
        members: &[(RuleId, Vec<usize>)],
        events: &[TypeId],
        ends: &[TypeId],
        rules: &mut [Option<ReadyRule>],
    ) -> Result<(), Error> {
        let occurrences = events.iter().map(|&ty| (ty, Change::Occur));
        let mut seen: Vec<_> =
            occurrences.chain(ends.iter().map(|&ty| (ty, Change::End))).map(|event| (event, 0)).collect();
        for round in 0.. {
            ends.iter().for_each(|&ty| self.settle_ends(ty));
            let fresh = self.take_fresh(&mut seen);
            if round == 0 {
                members.iter().try_for_each(|(id, heads)| self.run_scheduled(*id, rules, Heads::Only(heads)))?;
            } else if fresh.is_empty() {
                break;
            } else if round > self.meter.limits.rounds
                || fresh.iter().any(|(it, rows)| self.is_overgrown(it.0, rows, round))
            {
                let rule = &self.program.rules[members[0].0.index()];
                let names: Vec<String> = fresh.iter().map(|((ty, _), _)| format!("`{}`", self.def(*ty).name)).collect();
                return Err(
                    self.failure(self.meter.limits.no_fixed_point(rule.span, &names.join(", "), round).into(), rule)
                );
            } else {
                fresh.iter().try_for_each(|(event, rows)| self.run_round(members, *event, rows, rules))?;
            }
        }
        let has_more = |(id, heads): &&(RuleId, Vec<usize>)| self.program.rules[id.index()].heads.len() > heads.len();
        let finishing: Vec<_> = members.iter().filter(has_more).collect();
        finishing.into_iter().try_for_each(|(id, heads)| self.run_scheduled(*id, rules, Heads::Except(heads)))
    }

    /// Whether the rows that a round has added hold a text that is too long for so late a round.
    fn is_overgrown(&self, ty: TypeId, fresh: &Table, round: u64) -> bool {
        let interned = self.def(ty).columns.iter().enumerate().filter(|(_, column)| column.ty.is_interned());
        let mut words = interned.flat_map(|(at, _)| fresh.rows().column(at));
        words.any(|&word| self.program.vocabulary.texts.outgrows(word, round, self.meter.limits.rows))
    }

    /// The rows of each event that have not been seen.
    fn take_fresh(&self, seen: &mut [((TypeId, Change), usize)]) -> Vec<((TypeId, Change), Table)> {
        let unseen = |(event, seen): &mut ((TypeId, Change), usize)| {
            let rows = self.moment.changes.table(event.0, event.1).rows();
            let first = std::mem::replace(seen, rows.len());
            (first < rows.len()).then(|| (*event, Rows::copied(&rows.columns(..), first..rows.len()).into()))
        };
        seen.iter_mut().filter_map(unseen).collect()
    }

    fn run_round(
        &mut self,
        members: &[(RuleId, Vec<usize>)],
        event: (TypeId, Change),
        fresh: &Table,
        rules: &mut [Option<ReadyRule>],
    ) -> Result<(), Error> {
        for (id, heads) in members {
            let rule = &self.program.rules[id.index()];
            let Some(ready) = rules[id.index()].as_mut().filter(|_| self.runs(rule)) else { continue };
            let solutions = ready.solve_fresh(&Scene { fresh: Some(fresh), ..self.scene(Sight::Rule(rule)) }, event);
            let apply = |rows| self.apply_heads(rule, ready, Rank::of(*id), rows, Heads::Only(heads));
            solutions.and_then(|rows| rows.map_or(Ok(()), apply)).map_err(|it| self.failure(it, rule))?;
        }
        Ok(())
    }
}
