//! Why something did not happen in a tick: where each rule for it failed, or what dropped its effect.

use whilom_query::program::{Change, Constraint, Kind};
use whilom_query::value::NONE;

use super::causes::{Act, Candidate, Wanted};
use super::failure::computing;
use super::probe::Binding;
use super::words::{and_more, source};
use super::{Fact, Inquiry, Reason, Reasons};
use crate::error::Error;

const MOST_RULES: usize = 20;

impl Inquiry<'_> {
    pub(super) fn absence(&mut self, fact: &Fact) -> Reasons {
        let program = self.program.clone();
        let def = program.ty(fact.ty);
        let identity = &fact.row[..def.identity()];
        if let Some(change) = fact.change.filter(|&change| change != Change::Occur) {
            let existing = self.holding(fact.ty, identity, fact.tick - 1)?;
            let is_whole = !identity.contains(&None);
            let remark = match change {
                Change::Start if is_whole && !existing.is_empty() => Some("it existed already"),
                Change::Start => None,
                _ if existing.is_empty() && program.tree.child(fact.ty).is_some() => {
                    Some("it was asleep, or did not exist")
                }
                _ if existing.is_empty() => Some("it did not exist"),
                _ => None,
            };
            if let Some(remark) = remark {
                let mut before = Fact { change: None, tick: fact.tick - 1, ..fact.clone() };
                before.row[def.identity()..].fill(None);
                return Ok(vec![Reason::new(remark).with((fact.tick > 0).then(|| self.cite(before, "")))]);
            }
        }
        let acts = match (&def.kind, fact.change) {
            (Kind::Pattern(index) | Kind::Partial(index), _) => return self.unmatched(&program.patterns[*index], fact),
            (Kind::View(_), Some(Change::End)) => {
                return Ok(vec![self.cite(Fact { change: None, ..fact.clone() }, " still holds")]);
            }
            (Kind::View(_), _) => return self.underived(fact),
            (Kind::Follower { affinity, .. }, _) => {
                let value = Fact { ty: *affinity, change: None, row: [identity, &[None]].concat(), ..fact.clone() };
                return Ok(vec![self.following(fact.ty).with([self.cite(value, "")])]);
            }
            (_, Some(Change::Expire)) => return Ok(vec![Reason::new("no `for` of it ran out in this tick")]),
            (_, Some(Change::Occur)) => vec![Act::Occur],
            (_, Some(Change::End)) => vec![Act::End],
            (_, Some(Change::Update(watched))) => {
                (0..def.columns.len()).filter(|at| watched >> at & 1 == 1).map(Act::Set).collect()
            }
            (Kind::Affinity(_), _) => vec![Act::Start(None), Act::Set(def.identity())],
            _ => vec![Act::Start(None)],
        };
        let mut reasons = vec![];
        for act in acts {
            reasons.extend(self.attempts(&self.wanted(fact.ty, act, &fact.row), fact)?);
        }
        let more = and_more(reasons.len(), MOST_RULES, "rule");
        reasons.truncate(MOST_RULES);
        reasons.extend(more);
        if reasons.is_empty() {
            reasons
                .push(Reason::new(format!("no rule, input or loaded row could make it in {}", self.tick(fact.tick))));
        }
        Ok(reasons)
    }

    /// What became of each head that could have had an effect in a fact's tick.
    fn attempts(&mut self, wanted: &Wanted, fact: &Fact) -> Reasons {
        let mut proposed: Vec<Reason> = self.loaded(wanted, fact.tick)?.into_iter().map(|it| it.reason).collect();
        let mut failed = vec![];
        let (ticks, present) = (self.ticks_run(wanted, fact.tick)?, self.makers(fact.tick)?);
        for ran in ticks {
            let makers = self.makers(ran)?;
            for candidate in wanted.candidates(&makers, fact.tick - ran) {
                let program = &makers[candidate.nth].program;
                let causes = self.under(program, |this| this.causes_by(&candidate))?;
                if causes.is_empty() {
                    failed.push(self.under(program, |this| this.failed(&candidate))?);
                }
                proposed.extend(causes.into_iter().map(|cause| cause.reason));
            }
        }
        for (maker, head, delay) in self.delayed(wanted, &present) {
            let remark = match delay {
                None if proposed.is_empty() => "put off nothing of the kind until this tick",
                Some(delay) if delay > fact.tick => "would have had to run before tick 0",
                _ => continue,
            };
            let text = format!("the rule `{}` {remark}", source(maker.sources(), head.span));
            failed.push(Reason::new(text).at(maker.sources(), maker.rule().span));
        }
        if !proposed.is_empty() {
            let dropped = self.dropped(wanted.act, fact)?;
            failed.insert(0, Reason::new("it was proposed, to no effect").with(proposed).with(dropped));
        }
        Ok(failed)
    }

    fn failed(&mut self, candidate: &Candidate) -> Result<Reason, Error> {
        let maker = &candidate.makers[candidate.nth];
        let (rule, mut reason) = (maker.rule(), self.heading(maker, candidate.head));
        for pins in &candidate.pins {
            let tail =
                if rule.fresh.is_empty() { computing(&rule.tail, pins.keys().copied().collect()) } else { vec![] };
            let failure = self.probe(maker).failure(&[&rule.body[..], &tail].concat(), &Binding::new(), pins)?;
            let failure = failure.unwrap_or_else(|| Reason::new("its body held, but it made other rows"));
            if reason.because.iter().all(|other| other.text != failure.text) {
                reason.because.push(failure);
            }
        }
        Ok(reason)
    }

    /// Why an effect that was proposed is not among the tick's changes.
    fn dropped(&mut self, act: Act, fact: &Fact) -> Reasons {
        let (program, tick) = (self.program.clone(), fact.tick);
        let (def, mut reasons) = (program.ty(fact.ty), vec![]);
        if act == Act::End {
            return Ok(vec![Reason::new(
                "a solution never ends a row that it also starts, and an `end` needs its row",
            )]);
        }
        let own = matches!((&def.kind, act), (Kind::Existent, Act::Set(_))).then_some((0, fact.ty));
        for (column, existent) in def.participants().chain(own) {
            let Some(id) = fact.row[column].filter(|&id| id != NONE) else { continue };
            let participant = Fact::of(&program, existent, None, &[id], tick);
            if self.holding(existent, &participant.row, tick)?.is_empty() {
                reasons.push(Reason::new("a participant does not exist").with([self.cite(participant, " is missing")]));
            }
        }
        let (remark, keys) = match (&def.kind, def.key()) {
            (Kind::Relation(Constraint::Exclusive), _) => ("it is exclusive, and one side has another pair", vec![0]),
            (_, key) => ("another row holds its key", key.unwrap_or_default().to_vec()),
        };
        for is_mirrored in
            [false, true].into_iter().take(usize::from(!keys.is_empty()) * (1 + usize::from(def.symmetric)))
        {
            let mut mask = vec![None; def.columns.len()];
            keys.iter().for_each(|&at| mask[at] = fact.row[if is_mirrored && at < 2 { 1 - at } else { at }]);
            if keys.iter().all(|&at| mask[at].is_some())
                && let Some(rival) = self.holding(fact.ty, &mask, tick)?.first()
            {
                reasons.push(Reason::new(remark).with([self.cite(self.fact_about(rival, None), "")]));
            }
        }
        if reasons.is_empty() {
            let was_ended = !self.changed(fact, Change::End, tick)?.is_empty();
            reasons.push(Reason::new(match (&def.kind, act) {
                _ if was_ended => "an end of the same row beats it",
                (Kind::Relation(Constraint::Exclusive), _) if fact.row[0] == fact.row[1] => "no one pairs with itself",
                (Kind::Affinity(_), _) if fact.change.is_none() && def.decay().is_some() => "its value came to 0",
                (_, Act::Set(_)) => "it did not make that difference to the value",
                _ => "the row that it names existed already, or lost to another",
            }));
        }
        Ok(reasons)
    }
}
