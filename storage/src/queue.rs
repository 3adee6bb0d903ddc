//! Runs jobs in order on a thread of their own, behind a queue of bounded weight.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use parking_lot::{Condvar, Mutex};

use crate::Error;

/// Jobs wait to be admitted while the unfinished ones would weigh more bytes than this. A lone job may weigh anything.
const MAX_WEIGHT: usize = 16 << 20;
/// Few jobs may wait, so that what is durable never lags far behind what was submitted.
const MAX_JOBS: u64 = 4;

pub(crate) struct Queue<J> {
    shared: Arc<Shared<J>>,
    thread: Option<JoinHandle<()>>,
}

struct Shared<J> {
    state: Mutex<State<J>>,
    changed: Condvar,
}

struct State<J> {
    waiting: VecDeque<(J, usize)>,
    weight: usize,
    submitted: u64,
    finished: u64,
    /// The first failure. No job runs after it.
    failure: Option<Error>,
    closing: bool,
}

impl<J> State<J> {
    fn admits(&self, weight: usize) -> bool {
        let unfinished = self.submitted - self.finished;
        unfinished == 0 || (unfinished < MAX_JOBS && self.weight.saturating_add(weight) <= MAX_WEIGHT)
    }

    fn outcome(&self) -> Result<(), Error> {
        self.failure.clone().map_or(Ok(()), Err)
    }
}

impl<J: Send + 'static> Queue<J> {
    /// `run` must not panic.
    pub fn start(run: impl FnMut(J) -> Result<(), Error> + Send + 'static) -> io::Result<Queue<J>> {
        let state =
            State { waiting: VecDeque::new(), weight: 0, submitted: 0, finished: 0, failure: None, closing: false };
        let shared = Arc::new(Shared { state: Mutex::new(state), changed: Condvar::new() });
        let served = Arc::clone(&shared);
        let thread = thread::Builder::new().name("whilom-store".into()).spawn(move || served.serve(run))?;
        Ok(Queue { shared, thread: Some(thread) })
    }

    pub fn push(&self, job: J, weight: usize) -> Result<(), Error> {
        let mut state = self.shared.state.lock();
        self.shared.changed.wait_while(&mut state, |state| state.failure.is_none() && !state.admits(weight));
        state.outcome()?;
        state.waiting.push_back((job, weight));
        state.weight += weight;
        state.submitted += 1;
        self.shared.changed.notify_all();
        Ok(())
    }

    /// Waits for the jobs pushed so far, and not for later ones, so that a busy writer cannot starve a reader.
    pub fn wait(&self) -> Result<(), Error> {
        let mut state = self.shared.state.lock();
        let target = state.submitted;
        self.shared.changed.wait_while(&mut state, |state| state.failure.is_none() && state.finished < target);
        state.outcome()
    }
}

impl<J> Shared<J> {
    fn serve(&self, mut run: impl FnMut(J) -> Result<(), Error>) {
        while let Some((job, weight)) = self.next() {
            let outcome = run(job);
            let mut state = self.state.lock();
            state.weight -= weight;
            state.finished += 1;
            state.failure = outcome.err();
            self.changed.notify_all();
        }
    }

    fn next(&self) -> Option<(J, usize)> {
        let mut state = self.state.lock();
        if state.failure.is_some() {
            state.waiting.clear();
            return None;
        }
        self.changed.wait_while(&mut state, |state| state.waiting.is_empty() && !state.closing);
        state.waiting.pop_front()
    }
}

/// Finishes the jobs that are waiting.
impl<J> Drop for Queue<J> {
    fn drop(&mut self) {
        self.shared.state.lock().closing = true;
        self.shared.changed.notify_all();
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}
