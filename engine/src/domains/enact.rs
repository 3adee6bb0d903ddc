//! Carries out a tick's plan, once its rules have run.

use std::collections::BTreeSet;

use whilom_query::value::Word;

use super::demand::{Cause, Demand};
use super::desk::Desk;
use super::schedule::{Plan, Step};
use super::{Domains, Node};
use crate::error::Error;

/// Why a demand is not met.
const CHILDLESS: &str = "but it has no children";
const SHORT: &str = "but the budget is short";

impl Desk<'_> {
    pub fn enact(&mut self, plan: &Plan, domains: &mut Domains) -> Result<(), Error> {
        let (now, mut order) = (self.site.now, Vec::from_iter(&plan.steps));
        order.sort_by_key(|step| step.depth);
        for &node in plan.updates.iter().chain(order.iter().filter(|it| it.updates).map(|it| &it.node)) {
            self.amend_books(node, |books| books.updated = now);
        }
        for step in order.iter().filter(|it| !it.lulled.is_empty() || !it.roused.is_empty() || it.woken > 0) {
            self.reasons.insert(step.node, self.site.text(&self.reason(step)));
        }
        self.collapse(&order, domains)?;
        for step in order {
            let missing = self.refine(step)?;
            let is_stuck = step.demand.is_some()
                && step.awake == 0
                && step.books.awake == 0
                && self.account_books(step.node).is_some_and(|it| it.awake == 0);
            let why = (is_stuck || self.has_new_cause(step) || self.has_stopped_waiting(step))
                .then(|| self.site.text(&self.reason(step)));
            self.note_work(step.node, step.score, step.units() - 2 * missing, why);
            let has_terms = step.score.is_some_and(|it| it.interests != [0.0; 3] || it.importance != 1.0);
            self.amend_books(step.node, |books| books.is_watched = has_terms || is_stuck || books.awake > 0);
        }
        plan.updates.iter().for_each(|&node| self.note_work(node, None, 1, None));
        plan.explored.iter().for_each(|&(node, spent)| self.note_exploration(node, spent));
        self.release(domains);
        self.refresh()
    }

    /// Puts children to sleep and stores them, from the bottom up.
    fn collapse(&mut self, order: &[&Step], domains: &mut Domains) -> Result<(), Error> {
        let (site, mut sweeps) = (self.site, BTreeSet::new());
        for step in order.iter().rev().filter(|it| !it.lulled.is_empty() || it.books.needs_sweep) {
            for &child in step.lulled.iter().rev() {
                if self.owner(child) == Some(step.node) {
                    self.lull(child, "its owner has gone to sleep");
                }
            }
            sweeps.insert((step.depth, step.node.ty, site.stable(step.node), step.node));
        }
        // A child that has gone to sleep shows it before it is stored.
        self.refresh()?;
        while let Some((depth, _, _, node)) = sweeps.pop_last() {
            self.sweep(node, domains)?;
            self.add_up(node)?;
            let is_idle = self.account_books(node).is_some_and(|it| it.awake + it.resting == 0) && !self.is_awake(node);
            if let Some(owner) = self.owner(node).filter(|_| is_idle) {
                sweeps.insert((depth - 1, owner.ty, site.stable(owner), owner));
            }
        }
        Ok(())
    }

    /// It gives how many of the children that were looked for were not there.
    fn refine(&mut self, step: &Step) -> Result<Word, Error> {
        let wanted = step.roused.len() as Word + step.woken;
        if wanted == 0 || !self.has_row(step.node) || !self.is_awake(step.node) {
            return Ok(wanted);
        }
        for &child in &step.roused {
            if self.owner(child) == Some(step.node) {
                self.rouse(child);
            }
        }
        self.mark_stale(step.node);
        Ok(step.woken - self.wake_children(step.node, step.woken)?)
    }

    /// Whether a domain that stays awake is held so by something other than what its status names.
    fn has_new_cause(&mut self, step: &Step) -> bool {
        let (Some(Demand { cause, .. }), true) = (step.demand, step.awake > 0) else { return false };
        let (texts, Some(why)) = (&self.site.scene.program.vocabulary.texts, self.why(step.node)) else { return false };
        let (rule, verb) = match cause {
            Cause::Trigger(rule) => (texts.get(rule), " wakes"),
            Cause::Attention(_, rule) => (texts.get(rule), " gives"),
            Cause::Blank(_) => ("a member".into(), " of"),
        };
        !texts.get(why).strip_prefix(&*rule).is_some_and(|rest| rest.starts_with(verb))
    }

    /// Whether the status of a sleeping domain names a demand that has lapsed without being met.
    fn has_stopped_waiting(&mut self, step: &Step) -> bool {
        let texts = &self.site.scene.program.vocabulary.texts;
        let is_unmet = |why: Word| [CHILDLESS, SHORT].iter().any(|cause| texts.get(why).ends_with(cause));
        step.demand.is_none() && step.awake == 0 && self.why(step.node).is_some_and(is_unmet)
    }

    /// Why a domain is as the plan leaves it.
    fn reason(&self, step: &Step) -> String {
        let (program, domain) = (self.site.scene.program, self.site.domain(step.node.ty));
        let Some(Demand { node, cause, .. }) = step.demand else {
            return match step.score.map(|it| it.attention()).filter(|&it| it > 0.0) {
                Some(attention) => {
                    format!("its attention, {}, is below {}", rounded(attention), rounded(domain.thresholds[1]))
                }
                None => "nothing holds it awake".into(),
            };
        };
        let whom = if node == step.node { "it".into() } else { self.site.name(node) };
        let cause = match cause {
            Cause::Trigger(rule) => format!("{} wakes {whom}", program.vocabulary.texts.get(rule)),
            // The score of one that waits would make a new text in every tick.
            Cause::Attention(_, rule) if step.awake == 0 => {
                format!("{} attends to {whom}", program.vocabulary.texts.get(rule))
            }
            Cause::Attention(attention, rule) => {
                format!("{} gives {whom} attention {}", program.vocabulary.texts.get(rule), rounded(attention))
            }
            Cause::Blank(field) => {
                format!("a member of {whom} has no `{}` to summarise", self.site.domain(node.ty).fields[field].name)
            }
        };
        match step {
            _ if step.is_childless() => format!("{cause}, {CHILDLESS}"),
            Step { is_short: true, .. } | Step { awake: 0, .. } => format!("{cause}, {SHORT}"),
            _ => cause,
        }
    }
}

/// To three significant digits.
fn rounded(number: f64) -> f64 {
    format!("{number:.2e}").parse().unwrap_or(number)
}

impl super::Site<'_> {
    /// `Herd 7`.
    pub fn name(&self, Node { ty, id }: Node) -> String {
        let def = self.scene.program.ty(ty);
        format!("{} {}", def.name, self.scene.program.vocabulary.quote(def.columns[0].ty, id))
    }
}
