//! The work on single rows, fused into the operator that makes them.

use std::rc::Rc;

use whilom_query::value::scalar::{self, Fault};
use whilom_query::value::word::from_int;
use whilom_query::value::{ESCHATON, NONE, Word};

use crate::faults::Cause;
use crate::meter::{MORE_ROWS, Meter};
use crate::operators::Context;
use crate::plan::Origin;
use crate::term::{Outcome, Scope, Term, Var};
use crate::time::Stamp;
use crate::{Pair, Row, now};

/// One thing to do with a row. All but a test add a slot to it.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub action: Action,
    pub terms: Vec<Term>,
}

/// What a step does with its terms.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    /// Keeps the row if the term is true.
    Test,
    /// Adds the term's value.
    Bind,
    /// Adds each int from the first term to the second, by the third.
    Range { inclusive: bool },
    /// Adds each distinct value.
    List,
    /// Adds the tick at which a comparison with `now` changes, and drops the row if it never holds.
    Flip { rising: bool },
}

impl Step {
    pub fn new(action: Action, term: Term) -> Step {
        Step { action, terms: vec![term] }
    }

    pub fn can_fail(&self) -> bool {
        matches!(self.action, Action::Range { .. }) || self.terms.iter().any(Term::can_fail)
    }
}

/// Steps, and the slots that are kept after them.
#[derive(Clone, Debug, PartialEq)]
pub struct Pipeline {
    pub steps: Vec<Step>,
    pub key: Vec<Var>,
    pub value: Vec<Var>,
}

/// A pipeline at work.
pub struct Runner {
    pipeline: Rc<Pipeline>,
    context: Rc<Context>,
    site: usize,
    slots: Vec<Word>,
    /// The time and weight of the row in hand.
    time: Stamp,
    diff: i64,
    /// Only a pipeline that can give more rows than it was fed is metered.
    meter: Option<Meter>,
}

impl Runner {
    pub fn new(origin: Origin, pipeline: &Pipeline, site: usize, context: &Rc<Context>) -> Runner {
        let branches = pipeline.steps.iter().any(|step| matches!(step.action, Action::Range { .. } | Action::List));
        let meter = (branches || matches!(origin, Origin::Join(..))).then(Meter::default);
        let (pipeline, context) = (Rc::new(pipeline.clone()), context.clone());
        Runner { pipeline, context, site, slots: vec![], time: 0, diff: 0, meter }
    }

    /// Runs one row, which is given in parts.
    pub fn run(&mut self, parts: &[&[Word]], time: Stamp, diff: i64, emit: &mut dyn FnMut(Pair)) {
        self.slots.clear();
        parts.iter().for_each(|part| self.slots.extend(part.iter().copied()));
        (self.time, self.diff) = (time, diff);
        self.resume(&self.pipeline.clone().steps, emit);
    }

    /// How often the join of two rows occurs.
    #[inline]
    pub fn weigh(&self, a: i64, b: i64) -> i64 {
        a.checked_mul(b)
            .unwrap_or_else(|| self.context.abandon(self.site, "there are too many solutions to count", None))
    }

    fn resume(&mut self, steps: &[Step], emit: &mut dyn FnMut(Pair)) {
        let outcome = self.work(steps, emit);
        if let Some(meter) = self.meter.as_mut().filter(|_| self.diff > 0) {
            // A fault takes memory as a row does.
            meter.count(outcome != Ok(false), self.time, self.site, &self.context);
        }
        if let Err(fault) = outcome {
            let bindings = &self.context.plan.sites[self.site].bindings;
            let words = bindings.iter().filter_map(|binding| self.slots.get(binding.slot).copied()).collect();
            self.context.raise(Cause::new(self.site, *fault, words), self.time, self.diff);
        }
    }

    /// Whether the row itself came through.
    fn work(&mut self, mut steps: &[Step], emit: &mut dyn FnMut(Pair)) -> Outcome<bool> {
        while let Some((Step { action, terms }, rest)) = steps.split_first() {
            let scope = Scope { program: &self.context.program, seed: self.context.seed, slots: &self.slots, now: 0 };
            match *action {
                Action::Test if terms[0].eval(&scope)? == 1 => {}
                Action::Test => return Ok(false),
                Action::Bind => self.slots.push(terms[0].eval(&scope)?),
                Action::Flip { rising } => match now::flip(&terms[0], rising, &scope)? {
                    never if never == if rising { ESCHATON } else { 0 } => return Ok(false),
                    tick => self.slots.push(tick),
                },
                Action::Range { inclusive } => {
                    let mut words = range(terms, inclusive, &scope, self.context.limits.rows)?;
                    self.branch(&mut words, rest, emit);
                    return Ok(false);
                }
                Action::List => {
                    let mut words = terms.iter().map(|term| term.eval(&scope)).collect::<Outcome<Vec<_>>>()?;
                    words.sort_unstable();
                    words.dedup();
                    self.branch(&mut words.into_iter(), rest, emit);
                    return Ok(false);
                }
            }
            steps = rest;
        }
        emit((self.gather(&self.pipeline.key), self.gather(&self.pipeline.value)));
        Ok(true)
    }

    /// Goes on once with each word in a new slot.
    fn branch(&mut self, words: &mut dyn Iterator<Item = Word>, steps: &[Step], emit: &mut dyn FnMut(Pair)) {
        let width = self.slots.len();
        for word in words {
            self.slots.truncate(width);
            self.slots.push(word);
            self.resume(steps, emit);
        }
    }

    #[inline]
    fn gather(&self, slots: &[Var]) -> Row {
        slots.iter().map(|&slot| self.slots[slot]).collect()
    }
}

/// The words of a range, which may have at most so many.
fn range(terms: &[Term], inclusive: bool, scope: &Scope, most: u64) -> Outcome<impl Iterator<Item = Word> + use<>> {
    let words = [terms[0].eval(scope)?, terms[1].eval(scope)?, terms[2].eval(scope)?];
    let (low, end, step) = if words.contains(&NONE) {
        (0, 0, 1)
    } else {
        let end = i128::from(scalar::finite(words[1])?) + i128::from(inclusive);
        (i128::from(scalar::finite(words[0])?), end, i128::from(scalar::step(words[2])?))
    };
    let len = ((end - low).max(0) + step - 1) / step;
    if len > most.into() {
        let message = format!("a range makes {len} rows, and the limit is {most}");
        return Err(Box::new(Fault { message, help: Some(MORE_ROWS) }));
    }
    Ok((0..len).filter_map(move |at| from_int((low + at * step) as i64)))
}
