//! Why a feature or an affinity has its value: what it was, what was set and added, its range and its decay.

use whilom_query::plan::Layout;
use whilom_query::program::{Assignment, Change, Kind};
use whilom_query::value::Tick;

use super::causes::{Act, Cause};
use super::trace::Found;
use super::{Inquiry, Reason, Reasons};
use crate::error::Error;

impl Inquiry<'_> {
    /// The tick in which a column of an existing row got its value, decay aside.
    pub(super) fn last_update(&mut self, found: &Found, column: usize) -> Result<Tick, Error> {
        let (def, started) = (self.program.ty(found.ty), self.started(found));
        if def.decay().is_some() {
            return Ok(found.row[Layout::of(def).anchor()[1]]);
        }
        let updates = self.changed(&self.fact_about(found, None), Change::Update(1 << column), started)?;
        Ok(updates.first().map_or(started, |it| it.tick))
    }

    /// One value of a row as a fact.
    pub(super) fn cite_value(&mut self, found: &Found, column: usize) -> Reason {
        let (mut fact, value) = (self.fact_about(found, None), self.column_at(found, column, found.tick));
        let def = self.program.ty(found.ty);
        if matches!(def.kind, Kind::Affinity(_)) {
            let shown = self.value(def.columns[column].ty, value);
            return self.cite(fact, &format!(" is {shown}"));
        }
        fact.row[column] = Some(value);
        self.cite(fact, "")
    }

    pub(super) fn value_of(&mut self, found: &Found, column: usize, updated: Tick) -> Reasons {
        let mut reasons = self.update(&Found { tick: updated, ..found.clone() }, column)?;
        reasons.extend(self.decay(found, column, updated, found.tick));
        Ok(reasons)
    }

    /// How decay moved a value between two ticks, if it did.
    fn decay(&mut self, found: &Found, column: usize, from: Tick, to: Tick) -> Option<Reason> {
        let program = self.program.clone();
        let (def, words) = (program.ty(found.ty), [from, to].map(|tick| self.column_at(found, column, tick)));
        let [was, is] = Some(words).filter(|[was, is]| was != is)?.map(|it| self.value(def.columns[column].ty, it));
        let text = format!("it decayed from {was} in {} to {is} in {}", self.tick(from), self.tick(to));
        Some(Reason::new(text).at(&program.sources, def.span))
    }

    /// What gave a column its value in the tick of a row.
    pub(super) fn update(&mut self, found: &Found, column: usize) -> Reasons {
        let program = self.program.clone();
        let (def, tick, mask) = (program.ty(found.ty), found.tick, self.fact_about(found, None).row);
        let made = (self.started(found) == tick || program.tree.is_readable(found.ty)).then_some(Change::Start);
        if let Some(reason) = made.and_then(|start| self.by_scheduler(start, found)) {
            return Ok(vec![reason]);
        }
        let mut sets = self.causes(&self.wanted(found.ty, Act::Set(column), &mask), tick)?;
        let is_replaced = self.mark_overruled(&mut sets, found, column);
        let mut reasons = vec![];
        match self.holding(found.ty, &mask, tick - 1)?.first() {
            Some(_) if is_replaced => {}
            Some(old) => {
                reasons.push(self.cite_value(old, column));
                reasons.extend(self.decay(old, column, tick - 1, tick));
            }
            None => {
                let starts = self.causes(&self.wanted(found.ty, Act::Start(None), &mask), tick)?;
                let default = def.columns[column].default.filter(|_| starts.is_empty() && !is_replaced);
                let default = default.map(|word| self.value(def.columns[column].ty, word));
                reasons.extend(default.map(|it| Reason::new(format!("there was no row, and the default is {it}"))));
                reasons.extend(starts.into_iter().map(|cause| cause.reason));
            }
        }
        reasons.extend(sets.into_iter().map(|cause| cause.reason));
        reasons.extend(self.through_summaries(found, column)?);
        if let Some((low, high)) =
            def.columns[column].range.filter(|&(low, high)| [low, high].contains(&found.row[column]))
        {
            let [low, high] = [low, high].map(|word| self.value(def.columns[column].ty, word));
            reasons.push(Reason::new(format!("its range keeps it in {low}..={high}")).at(&program.sources, def.span));
        }
        Ok(reasons)
    }

    /// Says of each `set =` but the winner that it lost, and tells whether there is a winner.
    fn mark_overruled(&self, sets: &mut [Cause], found: &Found, column: usize) -> bool {
        let (ty, vocabulary) = (self.program.ty(found.ty).columns[column].ty, &self.program.vocabulary);
        let assigned = |cause: &Cause| cause.set.filter(|it| it.0 == Assignment::Replace).map(|it| (cause.rank, it.1));
        let best = sets.iter().filter_map(assigned).max_by(|a, b| a.0.cmp(&b.0).then(vocabulary.compare(ty, b.1, a.1)));
        for cause in sets.iter_mut() {
            cause.reason.text += match assigned(cause).zip(best) {
                Some((own, best)) if own.0 < best.0 => ", which a later rule overrules",
                Some((own, best)) if own.1 != best.1 => ", which loses to the rule's smallest value",
                _ => "",
            };
        }
        best.is_some()
    }

    /// Why a decaying row came to nothing. `found` is its end.
    pub(super) fn vanishing(&mut self, found: &Found) -> Reasons {
        let text = "its value reached 0, at which a decaying row ends";
        let mut zero = found.clone();
        let column = self.program.ty(found.ty).identity();
        zero.row[column] = 0;
        Ok(vec![Reason::new(text).with(self.update(&zero, column)?)])
    }
}
