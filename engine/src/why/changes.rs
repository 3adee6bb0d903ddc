//! Why an event occurred, a row started, or a row ended.

use whilom_query::program::{Change, Kind};
use whilom_query::value::{NONE, Tick, TypeId};

use super::causes::Act;
use super::trace::Found;
use super::words::source;
use super::{Fact, Inquiry, Reason, Reasons};
use crate::error::Error;

impl Inquiry<'_> {
    pub(super) fn change(&mut self, change: Change, found: &Found) -> Reasons {
        let program = self.program.clone();
        let def = program.ty(found.ty);
        if let Some(reason) = self.by_scheduler(change, found) {
            return Ok(vec![reason]);
        }
        match (&def.kind, change) {
            (Kind::Pattern(index), _) => self.stages(&program.patterns[*index], found),
            (Kind::Partial(index), _) => self.progress(&program.patterns[*index], found, change),
            (Kind::View(_), Change::Start) => self.derivation(found),
            (Kind::View(_), _) => self.underived(&self.fact_about(found, None)),
            (Kind::Follower { affinity, .. }, _) => self.crossing(*affinity, found, change),
            (Kind::Affinity(_), Change::Start) => self.update(found, def.identity()),
            (_, Change::Occur) => self.proposers(found, Act::Occur, found.tick),
            (_, Change::Start) => self.proposers(found, Act::Start(None), found.tick),
            (_, Change::Update(watched)) => {
                let changed = watched & self.started(found) as u64;
                let columns = (0..def.shown()).filter(|at| changed >> at & 1 == 1);
                Ok(columns.map(|column| self.update(found, column)).collect::<Result<Vec<_>, _>>()?.concat())
            }
            (_, Change::Expire) => self.deadline(found),
            (_, Change::End) => self.end(found),
        }
    }

    fn proposers(&mut self, found: &Found, act: Act, tick: Tick) -> Reasons {
        let mut mask = self.fact_about(found, None).row;
        if matches!(act, Act::End | Act::EndWhole) {
            // An `end` may select rows by their values too.
            (0..mask.len()).for_each(|at| mask[at] = Some(found.row[at]));
        }
        Ok(self.causes(&self.wanted(found.ty, act, &mask), tick)?.into_iter().map(|cause| cause.reason).collect())
    }

    /// The start, or the renewal, whose `for` ran out.
    fn deadline(&mut self, found: &Found) -> Reasons {
        // A row is renewed only in a tick in which an earlier `for` runs out.
        let (started, earlier) = (self.started(found), Fact { tick: found.tick - 1, ..self.fact_about(found, None) });
        let set = self.changed(&earlier, Change::Expire, started)?.first().map_or(started, |it| it.tick);
        self.proposers(found, Act::Start(Some(found.tick - set)), set)
    }

    fn end(&mut self, found: &Found) -> Reasons {
        let program = self.program.clone();
        let (def, tick) = (program.ty(found.ty), found.tick);
        let mut reasons = self.proposers(found, Act::End, tick)?;
        if self.started(found) == tick - 1 {
            let early = self.proposers(found, Act::EndWhole, tick - 1)?;
            let note = Reason::new("it was ended in the tick in which it started, and so ends in the next");
            reasons.extend((!early.is_empty()).then(|| note.with(early)));
        }
        for (column, existent) in def.participants().filter(|&(column, _)| found.row[column] != NONE) {
            let end = Fact::of(&program, existent, Some(Change::End), &[found.row[column]], tick);
            reasons.extend(self.if_occurred(end, "a participant ended")?);
        }
        if let Some(child) = program.tree.child(found.ty).filter(|it| found.row[it.column] != NONE) {
            let end = Fact::of(&program, child.owner, Some(Change::End), &[found.row[child.column]], tick);
            reasons.extend(self.if_occurred(end, "its owner ended")?);
            reasons.extend(reasons.is_empty().then(|| Reason::new("a domain above it lost some of its population")));
        }
        if let Some(key) = def.key() {
            for is_mirrored in [false, true].into_iter().take(1 + usize::from(def.symmetric)) {
                let keys: Vec<_> =
                    key.iter().map(|&at| found.row[if is_mirrored && at < 2 { 1 - at } else { at }]).collect();
                let rival = Fact { change: Some(Change::Start), ..Fact::of_lookup(&program, found.ty, &keys, tick) };
                reasons.extend(self.if_occurred(rival, "another row took its key")?);
            }
        }
        reasons.extend(self.if_occurred(self.fact_about(found, Some(Change::Expire)), "its `for` ran out")?);
        if reasons.is_empty() && def.decay().is_some() {
            return self.vanishing(found);
        }
        Ok(reasons)
    }

    /// A remark with the event behind it, if there is such an event.
    fn if_occurred(&mut self, event: Fact, remark: &str) -> Result<Option<Reason>, Error> {
        let change = event.change.expect("it is an event");
        let found = self.changed(&event, change, event.tick)?.into_iter().next();
        Ok(found.map(|it| Reason::new(remark).with([self.cite(self.fact_about(&it, Some(change)), "")])))
    }

    /// The declaration of a relation that follows an affinity.
    pub(super) fn following(&self, follower: TypeId) -> Reason {
        let span = self.program.ty(follower).span;
        Reason::new(format!("`{}`", source(&self.program.sources, span).trim_end_matches(';')))
            .at(&self.program.sources, span)
    }

    fn crossing(&mut self, affinity: TypeId, found: &Found, change: Change) -> Reasons {
        let keys = &found.row[..self.program.ty(affinity).identity()];
        let value = Fact::of(&self.program, affinity, None, keys, found.tick);
        let behind = match self.holding(affinity, &value.row, found.tick)?.first() {
            Some(row) => self.cite_value(row, keys.len()),
            None => self.cite(Fact { change: Some(change), ..value }, ""),
        };
        let mut reason = self.following(found.ty);
        reason.text += &format!(" in {}", self.tick(found.tick));
        Ok(vec![reason.with([behind])])
    }
}
