//! What the engine itself did to a domain or a child, which no rule's head accounts for.

use whilom_query::program::{Change, Domain, Mark, Order, Verb};
use whilom_query::value::NONE;

use super::causes::Act;
use super::trace::Found;
use super::words::and_more;
use super::{Fact, Inquiry, MOST_SHOWN, Reason, Reasons};

impl Inquiry<'_> {
    /// The `set`s that went to a domain's summary field in the tick of its row, and what else moves such a column.
    pub(super) fn through_summaries(&mut self, found: &Found, column: usize) -> Reasons {
        let program = self.program.clone();
        let (def, mut reasons) = (program.ty(found.ty), vec![]);
        if column >= def.shown() || program.summarised(found.ty) >> column & 1 == 0 {
            return Ok(reasons);
        }
        if let Some(domain) = program.tree.domain(found.ty) {
            for (verb, is_coarse) in
                [Verb::Replace, Verb::Restate, Verb::Add].into_iter().flat_map(|it| [(it, true), (it, false)])
            {
                let order = Order { field: domain.field_at(column), verb, is_coarse };
                let wanted =
                    self.wanted(domain.orders, Act::Set(3), &[Some(found.row[0]), Some(order.word()), None, None]);
                reasons.extend(self.causes(&wanted, found.tick)?.into_iter().map(|cause| cause.reason));
            }
            let text = format!("`{}` is a summary, which also follows the domain's children", def.columns[column].name);
            let children = self.changed_children(found, domain, domain.field_at(column))?;
            reasons.push(Reason::new(text).at(&program.sources, def.span).with(children));
        }
        if let Some(child) = program.tree.child(found.ty).filter(|it| found.row[it.column] != NONE) {
            let owner = Fact::of(&program, child.owner, None, &[found.row[child.column]], found.tick);
            reasons.push(
                Reason::new("it takes a share of each change to its owner's summary").with([self.cite(owner, "")]),
            );
        }
        Ok(reasons)
    }

    /// The children that came, went or changed in a field in the tick of a domain's row. No field is the population.
    fn changed_children(&mut self, found: &Found, domain: &Domain, field: Option<usize>) -> Reasons {
        let (program, mut all) = (self.program.clone(), vec![]);
        for (kind, child) in domain.kinds.iter().filter_map(|&kind| Some((kind, program.tree.child(kind)?))) {
            let seat = match (program.tree.domain(kind), field) {
                (Some(below), _) => Some(field.map_or(below.population, |at| below.fields[at].column)),
                (None, Some(at)) if child.seats[at].is_none() => continue,
                (None, _) => field.and_then(|at| child.seats[at]),
            };
            let mut owned = Fact::of(&program, kind, None, &[], found.tick);
            owned.row[child.column] = Some(found.row[0]);
            for change in [Change::Start, Change::End].into_iter().chain(seat.map(|at| Change::Update(1 << at))) {
                all.extend(self.really_changed(&owned, change, found.tick)?.into_iter().map(|it| (it, change, seat)));
            }
        }
        let mut cite = |(child, change, seat): &(Found, Change, Option<usize>)| match (change, seat) {
            (Change::Update(_), Some(at)) => self.cite_value(child, *at),
            _ => self.cite(self.fact_about(child, Some(*change)), ""),
        };
        Ok(all.iter().take(MOST_SHOWN).map(&mut cite).chain(and_more(all.len(), MOST_SHOWN, "change")).collect())
    }

    /// Why a child's row came or went, or one of the scheduler's events occurred, if no rule did it.
    pub(super) fn by_scheduler(&mut self, change: Change, found: &Found) -> Option<Reason> {
        let program = self.program.clone();
        let is_own = |kin: &&whilom_query::program::Kin| {
            let of_domain = kin.domain.as_ref().is_some_and(|it| it.update == found.ty || it.status == found.ty);
            kin.wake == found.ty || kin.sleep == found.ty || of_domain
        };
        if let Some(kin) = program.tree.kin.iter().find(is_own) {
            let text = match &kin.domain {
                Some(domain) if domain.update == found.ty => {
                    "its cadence was up, a bound passed its tolerance, or its children were about to wake or sleep"
                }
                Some(_) => "the scheduler decided it, as the domain's `.status` tells in `why`",
                None => "the scheduler decided it, as its owner's `.status` tells in `why`",
            };
            return Some(Reason::new(text).at(&program.sources, program.ty(kin.ty).span));
        }
        let child = program.tree.child(found.ty)?;
        let text = match change {
            Change::Start if !Mark::Born.is_in(found.row[child.mark]) => {
                "it was asleep, and was made from its owner's summary and memory"
            }
            Change::End if Mark::Stored.is_in(found.row[child.mark]) => "it went to sleep, and scans pass over it",
            _ => return None,
        };
        let owner = Fact::of(&program, child.owner, None, &[found.row[child.column]], found.tick);
        Some(Reason::new(text).with([self.cite(owner, "")]))
    }
}
