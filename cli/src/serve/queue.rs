//! Calls wait here for the worlds, which answer one at a time. One that nobody waits for any more is stopped.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::{Map, Value as Json};
use tokio::sync::oneshot;
use whilom::Canceller;

use super::api::{Desk, Route};
use crate::failure::{Failure, Result};
use crate::interrupt;

/// How soon an idle server notices Ctrl-C.
const GLANCE: Duration = Duration::from_millis(100);

struct Job {
    route: &'static Route,
    fields: Map<String, Json>,
    reply: oneshot::Sender<Result<String>>,
    ticket: Ticket,
}

/// Its lock keeps a late cancellation from hitting the next job.
#[derive(Clone, Default)]
struct Ticket(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    is_abandoned: bool,
    /// While the job runs, what stops it.
    running: Vec<Canceller>,
}

impl Ticket {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// It is dropped with its request: when that is answered, runs out of time, or loses its connection.
struct Waiting(Ticket);

impl Drop for Waiting {
    fn drop(&mut self) {
        let mut state = self.0.state();
        state.is_abandoned = true;
        state.running.iter().for_each(Canceller::cancel);
    }
}

pub struct Caller(mpsc::Sender<Job>);
pub struct Worker(mpsc::Receiver<Job>);

pub fn new() -> (Caller, Worker) {
    let (sender, receiver) = mpsc::channel();
    (Caller(sender), Worker(receiver))
}

impl Caller {
    /// The answer, as the text of a JSON object.
    pub async fn call(&self, route: &'static Route, fields: Map<String, Json>) -> Result<String> {
        let ((reply, answer), waiting) = (oneshot::channel(), Waiting(Ticket::default()));
        self.0.send(Job { route, fields, reply, ticket: waiting.0.clone() }).map_err(|_| Failure::Interrupted)?;
        answer.await.map_err(|_| Failure::Interrupted)?
    }
}

impl Worker {
    /// Does jobs until Ctrl-C.
    pub fn work(self, desk: &mut Desk) {
        while interrupt::check().is_ok() {
            match self.0.recv_timeout(GLANCE) {
                Ok(job) => job.run(desk),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }
}

impl Job {
    fn run(self, desk: &mut Desk) {
        let cancellers = desk.cancellers();
        match &mut *self.ticket.state() {
            State { is_abandoned: true, .. } => return,
            state => state.running = cancellers.clone(),
        }
        let answer = desk.answer(self.route, self.fields).map(|json| json.to_string());
        self.ticket.state().running.clear();
        cancellers.iter().for_each(Canceller::reset);
        // Whoever asked may have gone.
        let _ = self.reply.send(answer);
    }
}
