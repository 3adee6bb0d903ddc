//! Pushes batches through the steps of one plan, on one thread.

use std::rc::Rc;

use whilom_query::diagnostic::Diagnostic;
use whilom_query::plan::{Operation, Plan, Step};
use whilom_query::program::VarId;
use whilom_query::source::Span;
use whilom_query::value::scalar::Fault;
use whilom_query::value::{Ty, Word};

use super::Scene;
use super::arrangement::Arrangements;
use super::frame::{BATCH, Frame, Pool};
use super::search::Round;
use super::share::Share;
use crate::error::{Error, Trouble};

/// Why a pipeline stops early.
pub(super) enum Halt {
    /// The nested body that owns this origin variable has its answer.
    Enough(VarId),
    /// A tuned plan met a fault, which the literal plan must confirm.
    Unconfirmed,
    Trouble(Trouble),
}

impl<T: Into<Trouble>> From<T> for Halt {
    fn from(trouble: T) -> Halt {
        Halt::Trouble(trouble.into())
    }
}

pub(super) type Flow = Result<(), Halt>;

/// Takes the batches that come out of a pipeline.
pub(super) type Sink<'s, 'a> = dyn FnMut(&mut Runner<'a>, &mut Frame) -> Flow + 's;

/// A row of the batch for which an expression has no value.
pub(super) struct RowFault {
    pub row: usize,
    pub fault: Rc<Fault>,
    pub span: Span,
}

/// The smallest row that has failed.
struct Culprit {
    bindings: Vec<(VarId, Word)>,
    fault: Rc<Fault>,
    span: Span,
}

pub(super) struct Runner<'a> {
    pub scene: &'a Scene<'a>,
    pub plan: &'a Plan,
    pub pool: Pool,
    /// The faults of the step that is running.
    pub faults: Vec<RowFault>,
    /// The size of the batches that the next join makes.
    pub next_batch: usize,
    /// The nested bodies, by their origin, whose bindings are taken to be distinct for so many more batches.
    pub trusted: Vec<(VarId, u32)>,
    /// That of the batch that is being pushed, until a join takes it.
    pub share: Share<'a>,
    pub arrangements: &'a Arrangements,
    /// The searches that are under way, the innermost last.
    pub rounds: Vec<Round>,
    is_literal: bool,
    culprit: Option<Culprit>,
}

impl Drop for Runner<'_> {
    fn drop(&mut self) {
        std::mem::take(&mut self.pool).restore();
    }
}

impl<'a> Runner<'a> {
    pub fn new(scene: &'a Scene<'a>, plan: &'a Plan, arrangements: &'a Arrangements, is_literal: bool) -> Runner<'a> {
        let (faults, trusted, share, rounds, culprit) = Default::default();
        Runner {
            scene,
            plan,
            pool: Pool::borrow(),
            faults,
            next_batch: BATCH,
            trusted,
            share,
            arrangements,
            rounds,
            is_literal,
            culprit,
        }
    }

    pub fn frame(&mut self, len: usize) -> Frame {
        self.pool.frame(self.plan.vars.len(), len)
    }

    pub fn type_of(&self, var: VarId) -> Ty {
        self.plan.vars[var.index()].ty
    }

    /// Pushes a batch through the steps. It may be changed in place.
    pub fn run(&mut self, steps: &'a [Step], frame: &mut Frame, sink: &mut Sink<'_, 'a>) -> Flow {
        for (at, step) in steps.iter().enumerate() {
            if frame.len == 0 {
                return Ok(());
            }
            let mut onward = |runner: &mut Runner<'a>, frame: &mut Frame| runner.run(&steps[at + 1..], frame, sink);
            let in_place = match &step.operation {
                Operation::Bind(var, expr) => {
                    let words = self.eval_words(expr, frame);
                    frame.put(*var, words, &mut self.pool);
                    self.drop_faulty(step, Some(*var), frame).map(|()| Outcome::InPlace)
                }
                Operation::Test(test) => self.test(test, step, frame).map(|()| Outcome::InPlace),
                Operation::Decay { ty, out, anchor, as_of } => {
                    self.decay(*ty, *out, *anchor, *as_of, frame);
                    Ok(Outcome::InPlace)
                }
                Operation::Scan(scan) => self.scan(scan, step, frame, &mut onward),
                Operation::Range { var, bounds, inclusive } => {
                    self.range(*var, bounds, *inclusive, step, frame, &mut onward)
                }
                Operation::List(var, items) => self.list(*var, items, step, frame, &mut onward),
                Operation::Nested(nested) => self.nested(nested, step, frame, &mut onward),
            };
            if in_place? == Outcome::PassedOn {
                return Ok(());
            }
        }
        if frame.len == 0 { Ok(()) } else { sink(self, frame) }
    }

    fn test(&mut self, test: &'a whilom_query::program::Expr, step: &Step, frame: &mut Frame) -> Flow {
        let mut holds = self.eval_words(test, frame);
        self.take_faults(step, frame)?.into_iter().for_each(|row| holds[row] = 0);
        let kept = self.pool.positions_where(&holds, |word| word == 1);
        self.pool.give(holds);
        self.keep(step, kept, frame);
        Ok(())
    }

    /// Keeps the rows at these ascending positions.
    pub fn keep(&mut self, step: &Step, positions: Vec<u32>, frame: &mut Frame) {
        frame.select(&step.keep, &positions, &mut self.pool);
        self.pool.give_positions(positions);
    }

    /// Drops the rows that failed in a step that has bound a variable in place.
    pub fn drop_faulty(&mut self, step: &Step, bound: Option<VarId>, frame: &mut Frame) -> Flow {
        if !self.faults.is_empty() {
            let failed = self.take_faults(step, frame)?;
            let kept: Vec<u32> =
                (0..frame.len as u32).filter(|&row| failed.binary_search(&(row as usize)).is_err()).collect();
            let vars: Vec<VarId> = step.keep.iter().copied().chain(bound).collect();
            frame.select(&vars, &kept, &mut self.pool);
        }
        Ok(())
    }

    /// The rows that failed in this step, ascending. A literal plan goes on without them, to find the smallest.
    pub fn take_faults(&mut self, step: &Step, frame: &Frame) -> Result<Vec<usize>, Halt> {
        if self.faults.is_empty() {
            return Ok(vec![]);
        }
        if !self.is_literal {
            return Err(Halt::Unconfirmed);
        }
        let mut rows = vec![];
        for RowFault { row, fault, span } in std::mem::take(&mut self.faults) {
            let named = step.live.iter().filter(|var| !self.plan.vars[var.index()].name.is_empty());
            let culprit = Culprit { bindings: named.map(|&var| (var, frame.column(var)[row])).collect(), fault, span };
            if self.culprit.as_ref().is_none_or(|smallest| self.precedes(&culprit, smallest)) {
                self.culprit = Some(culprit);
            }
            rows.push(row);
        }
        rows.sort_unstable();
        Ok(rows)
    }

    fn precedes(&self, a: &Culprit, b: &Culprit) -> bool {
        let vocabulary = &self.scene.program.vocabulary;
        let common = a.bindings.iter().zip(&b.bindings).take_while(|(a, b)| a.0 == b.0);
        let mut order = common.map(|(a, b)| vocabulary.compare(self.type_of(a.0), a.1, b.1));
        order.find(|order| order.is_ne()).is_some_and(|order| order.is_lt())
    }

    /// The error of the smallest row that failed, if any did.
    pub fn verdict(&mut self) -> Option<Diagnostic> {
        let Culprit { bindings, fault, span } = self.culprit.take()?;
        let mut diagnostic = Diagnostic::error(span, &fault.message);
        diagnostic.help = fault.help.map(String::from);
        let shown = crate::error::show_bindings(self.scene.program, &self.plan.vars, bindings);
        Some(if shown.is_empty() { diagnostic } else { diagnostic.note(format!("where {shown}")) })
    }

    pub fn fail(&mut self, row: usize, fault: Fault, span: Span) {
        self.faults.push(RowFault { row, fault: Rc::new(fault), span });
    }

    /// Counts rows that a step has looked at, and stops a runaway.
    pub fn visit(&mut self, rows: usize, span: Span) -> Flow {
        let meter = self.scene.meter;
        if meter.is_cancelled() {
            return Err(Error::cancelled().into());
        }
        if meter.visit(rows) > meter.limits.visits() {
            return Err(meter.limits.too_many_visits(span).into());
        }
        Ok(())
    }

    /// Stops a step that holds more rows than one tick may make.
    pub fn hold(&self, rows: usize, span: Span) -> Flow {
        let limits = self.scene.meter.limits;
        if rows as u64 > limits.rows { Err(limits.too_many_rows(span).into()) } else { Ok(()) }
    }
}

/// What a step did with its batch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    /// It changed the batch, which goes to the next step.
    InPlace,
    /// It has pushed its results through the rest of the steps.
    PassedOn,
}
