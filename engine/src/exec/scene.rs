//! What a plan sees while it runs.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use whilom_query::program::{Program, Rule};
use whilom_query::value::Tick;

use crate::history::{Chronicle, History};
use crate::limits::Limits;
use crate::state::{Changes, State};
use crate::table::Table;

/// The world from one point of view.
#[derive(Clone, Copy)]
pub(crate) struct Scene<'a> {
    pub program: &'a Program,
    pub seed: u64,
    pub now: Tick,
    pub sight: Sight<'a>,
    pub state: &'a State,
    /// The events of `now`.
    pub changes: &'a Changes,
    pub history: &'a History,
    pub chronicle: &'a Chronicle,
    /// The table of [`Source::Given`](whilom_query::plan::Source::Given).
    pub given: Option<&'a Table>,
    /// The rows of [`Source::Fresh`](whilom_query::plan::Source::Fresh).
    pub fresh: Option<&'a Table>,
    pub meter: &'a Meter,
}

/// Who is looking.
#[derive(Clone, Copy)]
pub(crate) enum Sight<'a> {
    /// The state before `now`, and the existents that it may know to be starting.
    Rule(&'a Rule),
    /// The state before `now`, and every existent that is starting.
    Pattern,
    /// The state after `now`.
    Query,
}

impl Scene<'_> {
    /// The last tick that has finished. It is -1 for the rules of tick 0.
    pub fn finished(&self) -> Tick {
        if matches!(self.sight, Sight::Query) { self.now } else { self.now - 1 }
    }

    /// The tick as of which the state is seen. The rules of tick 0 see what was set up in it.
    pub fn state_tick(&self) -> Tick {
        self.finished().max(0)
    }
}

/// Counts the work of one tick or query, and stops it.
#[derive(Debug, Default)]
pub(crate) struct Meter {
    pub limits: Limits,
    /// How many threads a plan may spread over. With more than one, the caller is on that rayon pool.
    pub threads: usize,
    /// Whether solvers time themselves.
    pub timing: bool,
    /// Whether bodies are run as written, to compare the tuned plans with.
    pub literal_plans: bool,
    pub cancelled: std::sync::Arc<AtomicBool>,
    pub visited: AtomicU64,
    /// Who answers an `extern fn`.
    pub host: crate::host::Host,
}

impl Meter {
    /// One with the same limits and canceller, a count of its own, and no host.
    pub fn with_threads(&self, threads: usize) -> Meter {
        Meter {
            threads,
            cancelled: self.cancelled.clone(),
            host: Default::default(),
            visited: AtomicU64::new(0),
            ..*self
        }
    }

    /// Counts rows that were looked at, and gives how many that makes.
    pub fn visit(&self, rows: usize) -> u64 {
        self.visited.fetch_add(rows as u64, Relaxed) + rows as u64
    }

    /// Starts counting anew, and gives the count so far.
    pub fn restart(&self) -> u64 {
        self.visited.swap(0, Relaxed)
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }
}
