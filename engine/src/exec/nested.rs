//! Runs a nested body once for each distinct binding of what it shares with the batch. Each such binding is an origin.

use std::ops::Range;

use smallvec::SmallVec;
use whilom_query::plan::{Nested, Purpose, Step};
use whilom_query::program::VarId;
use whilom_query::value::Word;

use super::frame::{BATCH, Frame};
use super::join::Join;
use super::runner::{Flow, Halt, Outcome, Runner, Sink};
use crate::table::{ABSENT, Index, RowSet, Rows, each_run, gather};

/// How many batches are taken to have distinct bindings, after one that nearly had.
const TRUSTED_BATCHES: u32 = 15;

/// The bindings that a batch has for a nested body. Few of them are repeated, if any.
pub(super) struct Origins<'a> {
    pub nested: &'a Nested,
    /// For each row of the batch, its origin.
    pub of_row: Vec<u32>,
    /// For each origin, the shared variables.
    bindings: Rows,
}

impl Origins<'_> {
    pub fn len(&self) -> usize {
        self.bindings.len()
    }
}

/// Takes an origin, and the columns and number of its solutions.
pub(super) type GroupVisitor<'v> = dyn FnMut(usize, &[&[Word]], usize) + 'v;

/// Visits each stretch of a batch that has one origin.
#[inline]
pub(super) fn each_origin(origins: &[Word], mut visit: impl FnMut(usize, Range<usize>)) {
    each_run(origins, true, |origin, rows| visit(origin as usize, rows));
}

impl<'a> Runner<'a> {
    pub fn nested(
        &mut self,
        nested: &'a Nested,
        step: &Step,
        frame: &mut Frame,
        sink: &mut Sink<'_, 'a>,
    ) -> Result<Outcome, Halt> {
        let next_batch = std::mem::replace(&mut self.next_batch, BATCH);
        let origins = self.origins(nested, frame);
        let outcome = match &nested.purpose {
            Purpose::Exists(wanted) => self.exists(&origins, *wanted, step, frame),
            Purpose::Aggregate { out, fold, value } => self.aggregate(&origins, *fold, *value, *out, step, frame),
            Purpose::Choice { binds, rule } => self.choose(&origins, rule, binds, step, frame, sink),
            Purpose::Any { binds, first } => {
                let found = self.distinct(&origins, binds, *first, step)?;
                self.next_batch = next_batch;
                self.join_back(&origins, &found, binds, step, frame, sink)
            }
        };
        self.pool.give_positions(origins.of_row);
        outcome
    }

    fn origins(&mut self, nested: &'a Nested, frame: &Frame) -> Origins<'a> {
        let (shared, mut of_row) = (frame.columns(nested.shared.iter().copied()), self.pool.positions());
        let bindings = if shared.is_empty() {
            of_row.resize(frame.len, 0);
            Rows::from_columns(vec![], 1)
        } else if self.trusts_distinct(nested) || shared.iter().any(|column| column.is_sorted_by(|a, b| a < b)) {
            of_row.extend(0..frame.len as u32);
            Rows::copied(&shared, 0..frame.len)
        } else {
            let mut distinct = RowSet::new(shared.len(), shared.len());
            distinct.insert(&shared, frame.len, &mut of_row);
            if frame.len >= BATCH / 2 && distinct.len() > frame.len - frame.len / 16 {
                self.trusted.push((nested.origin, TRUSTED_BATCHES));
            }
            distinct.into_rows()
        };
        Origins { nested, of_row, bindings }
    }

    /// Whether a recent batch had so few repeated bindings that looking for them in this one would not pay.
    fn trusts_distinct(&mut self, nested: &Nested) -> bool {
        let Some(at) = self.trusted.iter().position(|&(origin, _)| origin == nested.origin) else { return false };
        self.trusted[at].1 -= 1;
        if self.trusted[at].1 == 0 {
            self.trusted.swap_remove(at);
        }
        true
    }

    /// Runs one of the bodies for every origin.
    pub fn run_body(&mut self, origins: &Origins<'a>, sink: &mut Sink<'_, 'a>) -> Flow {
        match origins.nested.search {
            Some(search) => self.search(search, origins, sink),
            None => self.run_branch(origins, 0, &(0..origins.len() as u32).collect::<Vec<_>>(), sink),
        }
    }

    pub fn run_branch(&mut self, origins: &Origins<'a>, branch: usize, which: &[u32], sink: &mut Sink<'_, 'a>) -> Flow {
        let (nested, mut inner) = (origins.nested, self.frame(which.len()));
        for (at, &var) in nested.shared.iter().enumerate() {
            match origins.bindings.column(at) {
                all if all.len() == which.len() => inner.fill(var).extend_from_slice(all),
                all => gather(all, which, inner.fill(var)),
            }
        }
        inner.fill(nested.origin).extend(which.iter().map(|&origin| Word::from(origin)));
        let flow = self.run(&nested.bodies[branch], &mut inner, sink);
        self.pool.give_frame(inner);
        match flow {
            Err(Halt::Enough(var)) if var == nested.origin => Ok(()),
            flow => flow,
        }
    }

    fn exists(&mut self, origins: &Origins<'a>, wanted: bool, step: &Step, frame: &mut Frame) -> Result<Outcome, Halt> {
        let (origin, mut found) = (origins.nested.origin, vec![false; origins.len()]);
        let mut open: Vec<u32> = (0..origins.len() as u32).collect();
        for branch in 0..origins.nested.bodies.len() {
            let Some(&last) = open.last() else { break };
            let sink: &mut Sink<'_, 'a> = &mut |_, inner| {
                inner.column(origin).iter().for_each(|&it| found[it as usize] = true);
                // Origins come in order, so after the last one's first solution there is nothing to learn.
                if inner.column(origin).last() == Some(&last.into()) { Err(Halt::Enough(origin)) } else { Ok(()) }
            };
            match origins.nested.search {
                Some(search) => self.search(search, origins, sink)?,
                None => self.run_branch(origins, branch, &open, sink)?,
            }
            open.retain(|&it| !found[it as usize]);
        }
        let kept = self.pool.positions_where(&origins.of_row, |it| found[it as usize] == wanted);
        self.keep(step, kept, frame);
        Ok(Outcome::InPlace)
    }

    /// The distinct rows of origin and bindings that the branches give.
    fn distinct(&mut self, origins: &Origins<'a>, binds: &[VarId], first: bool, step: &Step) -> Result<Rows, Halt> {
        let vars: SmallVec<[VarId; 8]> = [origins.nested.origin].iter().chain(binds).copied().collect();
        let (mut set, mut slots) = (RowSet::new(vars.len(), vars.len()), vec![]);
        let mut open: Vec<u32> = (0..origins.len() as u32).collect();
        for branch in 0..origins.nested.bodies.len() {
            let before = set.len();
            self.run_branch(origins, branch, &open, &mut |runner, inner| {
                set.insert(&inner.columns(vars.iter().copied()), inner.len, &mut slots);
                runner.hold(set.len(), step.span)
            })?;
            if first {
                let mut answered = set.rows().column(0)[before..].iter().peekable();
                open.retain(|&origin| {
                    std::iter::from_fn(|| answered.next_if(|&&it| it == Word::from(origin))).count() == 0
                });
            }
        }
        Ok(set.into_rows())
    }

    /// Gives each row of the batch the results of its origin. A result is an origin and then the bindings.
    pub fn join_back(
        &mut self,
        origins: &Origins,
        results: &Rows,
        binds: &[VarId],
        step: &Step,
        frame: &mut Frame,
        sink: &mut Sink<'_, 'a>,
    ) -> Result<Outcome, Halt> {
        let mut only = vec![ABSENT; origins.len()];
        let mut is_only = |(at, &origin): (u32, &Word)| std::mem::replace(&mut only[origin as usize], at) == ABSENT;
        if (0..).zip(results.column(0)).all(&mut is_only) {
            let chosen: Vec<u32> = origins.of_row.iter().map(|&origin| only[origin as usize]).collect();
            return Ok(self.bind_chosen(&chosen, &results.columns(1..), binds, step, frame));
        }
        let index = Index::build(&[0], results, &(0..results.len() as u32).collect::<Vec<_>>());
        let (keys, mut groups): (Vec<Word>, _) = (origins.of_row.iter().map(|&it| it.into()).collect(), vec![]);
        index.find(&[&keys], keys.len(), &mut groups);
        let columns: SmallVec<[(VarId, &[Word]); 8]> = binds.iter().copied().zip(results.columns(1..)).collect();
        let total = || groups.iter().map(|&group| index.members(group).len()).sum();
        let mut join = Join::new(self, step, frame, &columns).expecting(total);
        for (row, group) in groups.into_iter().enumerate() {
            join.add(self, row, index.members(group), sink)?;
        }
        join.finish(self, sink)
    }

    /// Gives each row of the batch the one result at its position in `chosen`, or drops it if that is [`ABSENT`].
    pub fn bind_chosen(
        &mut self,
        chosen: &[u32],
        results: &[&[Word]],
        binds: &[VarId],
        step: &Step,
        frame: &mut Frame,
    ) -> Outcome {
        let kept = self.pool.positions_where(chosen, |at| at != ABSENT);
        for (&var, column) in binds.iter().zip(results) {
            frame.fill(var).extend(kept.iter().map(|&row| column[chosen[row as usize] as usize]));
        }
        self.keep(step, kept, frame);
        Outcome::InPlace
    }

    /// Runs the body and hands `visit` each origin's solutions in turn, so that only one origin's are held at a time.
    pub fn each_group(&mut self, origins: &Origins<'a>, vars: &[VarId], step: &Step, visit: &mut GroupVisitor) -> Flow {
        let (mut held, mut held_origin) = (Rows::new(vars.len()), 0);
        self.run_body(origins, &mut |runner, inner| {
            let columns = inner.columns(vars.iter().copied());
            each_origin(inner.column(origins.nested.origin), |origin, rows| {
                if origin != held_origin && !held.is_empty() {
                    visit(held_origin, &held.columns(..), held.len());
                    held.clear();
                }
                if held.is_empty() && rows.end < inner.len {
                    let whole: SmallVec<[&[Word]; 8]> = columns.iter().map(|column| &column[rows.clone()]).collect();
                    return visit(origin, &whole, rows.len());
                }
                held.extend(&columns, rows);
                held_origin = origin;
            });
            runner.hold(held.len(), step.span)
        })?;
        if !held.is_empty() {
            visit(held_origin, &held.columns(..), held.len());
        }
        Ok(())
    }
}
