//! Finds the condition at which a body fails: the first, reading left to right, that leaves no solution.

use whilom_query::program::{Body, Choice, Cond, Expr, Node, VarId};

use super::evidence::span_of;
use super::probe::{Binding, Probe, Solutions, before, bound_by};
use super::words::{and_more, counted};
use super::{MOST_SHOWN, Reason, Reasons};
use crate::error::Error;
use crate::table::Rows;

/// The solutions that are carried past a condition, at most about, and how many are extended at once.
const MOST_CARRIED: usize = 200_000;
const AT_ONCE: usize = 256;
const MOST_BRANCHES: usize = 8;

impl Probe<'_, '_> {
    /// Why no solution extends `known` and agrees with `pins`, unless one does.
    pub fn failure(&mut self, body: &[Cond], known: &Binding, pins: &Binding) -> Result<Option<Reason>, Error> {
        let (mut reached, mut is_whole) = (Solutions::one(known), true);
        for (at, cond) in body.iter().enumerate() {
            let (next, is_all) = self.extend(cond, &reached, pins)?;
            if next.len() == 0 {
                let example = reached.first().expect("something has reached the condition");
                if let Cond::Any { branches, .. } = cond
                    && let [expanded] = &branches[..]
                    && let Some(reason) = self.failure(expanded, &example, pins)?
                {
                    // A `def` with one clause reads as its body.
                    return Ok(Some(reason));
                }
                let mut reason = self.fails_at(&body[..=at], &example, pins)?;
                reason.text += &self.inquiry.with_bindings(&self.vars, &example);
                if reached.len() > 1 {
                    let tried = if is_whole { "" } else { " of more that were not all tried" };
                    reason.text += &format!(", and for {}{tried}", counted(reached.len() - 1, "other binding"));
                }
                return Ok(Some(reason.at(self.sources, span_of(cond).unwrap_or(self.span))));
            }
            (reached, is_whole) = (next.distinct(), is_whole && is_all);
        }
        Ok(None)
    }

    /// The solutions after one more condition, and whether they are all of them.
    fn extend(&mut self, cond: &Cond, reached: &Solutions, pins: &Binding) -> Result<(Solutions, bool), Error> {
        let (mut all, mut done) = (None::<Solutions>, 0);
        while done < reached.len() && all.as_ref().is_none_or(|it| it.len() < MOST_CARRIED) {
            let some = done..reached.len().min(done + AT_ONCE.max(done / 2));
            done = some.end;
            let from = Solutions { vars: reached.vars.clone(), rows: Rows::copied(&reached.rows.columns(..), some) };
            let found = self.solve(std::slice::from_ref(cond), &from, pins)?;
            match &mut all {
                Some(all) => all.rows.append(&found.rows),
                None => all = Some(found),
            }
        }
        Ok((all.expect("something has reached the condition"), done == reached.len()))
    }

    /// Why the last of these conditions fails for one solution of those before it.
    fn fails_at(&mut self, body: &[Cond], known: &Binding, pins: &Binding) -> Result<Reason, Error> {
        let (cond, earlier) = body.split_last().expect("a condition has failed");
        let mut text = format!("`{}`", self.written(cond));
        let mut because = self.lifted(cond, earlier, known)?;
        because.extend(self.reads(cond.exprs(), known)?);
        let wanted: Binding = pins.iter().chain(known).map(|(&var, &word)| (var, word)).collect();
        match cond {
            Cond::Atom(atom) => because.extend(self.unmet(atom, &wanted)?),
            Cond::Test(Expr { node: Node::Draw(..), .. }) => text = because.pop().map_or(text, |draw| draw.text),
            Cond::Test(test) => text = self.test(test, known)?,
            Cond::Range { var, .. } | Cond::List(var, _) => {
                let value = pins.get(var).map(|&word| self.inquiry.value(self.vars[var.index()].ty, word));
                text += &format!(", which gives no {}", value.as_deref().unwrap_or("value"));
            }
            Cond::Not(inner) => because.extend(self.evidence_knowing(inner, known)?.unwrap_or_default()),
            Cond::Any { branches, first, .. } => because.extend(self.branches(branches, *first, known, pins)?),
            Cond::Choice(choice) => because.extend(self.passed_over(cond, choice, known, pins)?),
            Cond::Bind(..) | Cond::Aggregate(_) => {
                let (var, got) = (cond.binds()[0], self.solve_knowing(std::slice::from_ref(cond), known)?.first());
                if let Some((got, &wanted)) = got.zip(pins.get(&var)) {
                    let [is, not] = [got[&var], wanted].map(|it| self.inquiry.value(self.vars[var.index()].ty, it));
                    text += &format!(", which is {is} and not {not}");
                    if let Cond::Aggregate(aggregate) = cond {
                        because.extend(self.aggregate(aggregate, &got)?);
                    }
                }
            }
        }
        Ok(Reason::new(format!("fails at {text}")).with(because))
    }

    /// The evidence of the earlier conditions that computed what this one reads.
    fn lifted(&mut self, cond: &Cond, earlier: &[Cond], known: &Binding) -> Reasons {
        let mut needed = vec![];
        cond.exprs()
            .iter()
            .filter(|it| !matches!(it.node, Node::Draw(..)))
            .for_each(|it| it.each_var(&mut |var| needed.push(var)));
        self.evidence(&computing(earlier, needed), known)
    }

    fn branches(&mut self, branches: &[Body], first: bool, known: &Binding, pins: &Binding) -> Reasons {
        let mut reasons = vec![];
        for (nth, branch) in branches.iter().enumerate().take(MOST_BRANCHES) {
            if first && let Some(solution) = self.solve_knowing(branch, known)?.first() {
                let bound = self.show(&bound_by(branch), &solution);
                let text = format!("branch {} holds first, and gives {bound}", nth + 1);
                reasons.push(Reason::new(text).with(self.evidence(branch, &solution)?));
                return Ok(reasons);
            }
            let failure = self.failure(branch, known, pins)?;
            reasons.extend(failure.map(|it| Reason { text: format!("branch {} {}", nth + 1, it.text), ..it }));
        }
        Ok(reasons.into_iter().chain(and_more(branches.len(), MOST_BRANCHES, "alternative")).collect())
    }

    /// Why a choice did not keep what is pinned: it was no candidate, or others were chosen.
    fn passed_over(&mut self, cond: &Cond, choice: &Choice, known: &Binding, pins: &Binding) -> Reasons {
        let from = Solutions::one(&before(&choice.body, known));
        let Some(candidate) = self.solve(&choice.body, &from, pins)?.first() else {
            let failure = self.failure(&choice.body, known, pins)?;
            return Ok(vec![Reason::new("there is no such candidate").with(failure)]);
        };
        let chosen = self.solve(std::slice::from_ref(cond), &from, &Binding::new())?;
        // Of many, those that share someone with the candidate are the ones that shut it out.
        let values =
            |it: &Binding| choice.binds.iter().map(|var| (self.vars[var.index()].ty.base, it[var])).collect::<Vec<_>>();
        let is_rival = |it: &Binding| values(it).iter().any(|value| values(&candidate).contains(value));
        let mut rivals: Vec<Binding> = chosen.iter().filter(is_rival).take(MOST_SHOWN).collect();
        if rivals.is_empty() {
            rivals = chosen.iter().take(MOST_SHOWN).collect();
        }
        let (who, merit) = (self.show(&choice.binds, &candidate), self.merit(choice, &candidate));
        let mut reasons = vec![Reason::new(format!("{who}{merit} was a candidate, and was not chosen"))];
        for rival in &rivals {
            reasons.push(self.chosen(choice, rival)?);
        }
        Ok(reasons)
    }
}

/// The bindings and aggregates among these conditions that some variables are computed by, directly or not.
pub(super) fn computing(body: &[Cond], mut needed: Vec<VarId>) -> Body {
    let mut kept: Body = vec![];
    for cond in body.iter().rev().filter(|it| matches!(it, Cond::Bind(..) | Cond::Aggregate(_))) {
        if needed.contains(&cond.binds()[0]) {
            cond.each_var(&mut |var| needed.push(var));
            kept.insert(0, cond.clone());
        }
    }
    kept
}
