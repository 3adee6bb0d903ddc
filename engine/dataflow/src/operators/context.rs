//! What the operators of one dataflow share with each other and with the worker.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::sync::Arc;

use whilom_query::program::Program;
use whilom_query::value::TypeId;

use crate::faults::Cause;
use crate::plan::Plan;
use crate::time::Stamp;
use crate::{Failure, Limits, Row};

/// A row that comes to or goes from a view or a type of faults.
pub type Change = ((Stamp, TypeId, Row), i64);

pub struct Context {
    pub program: Arc<Program>,
    pub plan: Arc<Plan>,
    pub seed: u64,
    pub limits: Limits,
    /// The time through which the dataflow last ran.
    pub settled: Cell<Stamp>,
    /// The views' changes, which the worker takes.
    pub changes: RefCell<Vec<Change>>,
    /// Changes to the causes of faults, which the worker takes.
    pub raised: RefCell<Vec<((Stamp, Cause), i64)>>,
    /// For each timer outside a loop, the first time for which it holds a change.
    pub wheels: RefCell<Vec<Option<Stamp>>>,
    /// The times of the changes that timers inside loops have dated ahead.
    pub ahead: RefCell<BTreeSet<Stamp>>,
}

impl Context {
    pub fn new(program: Arc<Program>, plan: Arc<Plan>, seed: u64, limits: Limits) -> Context {
        let (settled, changes, raised, wheels, ahead) = Default::default();
        Context { program, plan, seed, limits, settled, changes, raised, wheels, ahead }
    }

    pub fn raise(&self, cause: Cause, time: Stamp, diff: i64) {
        self.raised.borrow_mut().push(((time, cause), diff));
    }

    /// Ends the dataflow with a failure. It unwinds, as nothing else can stop a join in the middle of a key.
    #[cold]
    pub fn abandon(&self, site: usize, message: &str, help: Option<&str>) -> ! {
        std::panic::resume_unwind(Box::new(Failure(self.plan.sites[site].describe(&self.program, message, help, &[]))))
    }

    /// The first time after `through` at which a timer changes something.
    pub fn next_due(&self, through: Stamp) -> Option<Stamp> {
        let mut ahead = self.ahead.borrow_mut();
        while ahead.first().is_some_and(|&time| time <= through) {
            ahead.pop_first();
        }
        self.wheels.borrow().iter().flatten().chain(ahead.first()).min().copied()
    }
}
