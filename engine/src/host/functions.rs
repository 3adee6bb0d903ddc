//! The functions that a host supplies. Rules run on the world's threads, but a game engine or an interpreter wants to be
//! called on its own. So the thread that called the world waits for errands, and each batch of calls is one.

use std::cell::RefCell;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;

use crate::Value;

type Function = dyn Fn(&[Value]) -> Result<Value, String> + Send + Sync;

const POLL_EVERY: Duration = Duration::from_millis(50);

#[derive(Clone, Default)]
pub(crate) struct Functions {
    named: Vec<(String, Arc<Function>)>,
    /// Says whether the call that is being waited for should be cancelled.
    pub poll: Option<fn() -> bool>,
}

impl Functions {
    pub fn add(&mut self, name: String, function: Arc<Function>) {
        self.named.retain(|(known, _)| *known != name);
        self.named.push((name, function));
    }

    pub fn is_empty(&self) -> bool {
        self.named.is_empty() && self.poll.is_none()
    }
}

impl fmt::Debug for Functions {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_list().entries(self.named.iter().map(|(name, _)| name)).finish()
    }
}

/// To the thread that waits. Nothing stands for the end of the work.
pub(crate) type Line = Sender<Option<Box<dyn FnOnce() + Send>>>;

#[derive(Debug, Default)]
pub(crate) struct Host {
    pub functions: Functions,
    /// While a call to the world lasts.
    pub line: Option<Line>,
}

impl Host {
    /// What a function gives for each row of arguments, through the first for which it fails. Nothing if the host has
    /// no such function.
    pub fn call(&self, name: &str, rows: Vec<Vec<Value>>) -> Option<Vec<Result<Value, String>>> {
        let function = self.functions.named.iter().find(|(known, _)| known == name)?.1.clone();
        let (reply, replied) = channel();
        let errand = move || _ = reply.send(call_each(&*function, &rows));
        self.line.as_ref()?.send(Some(Box::new(errand))).ok()?;
        replied.recv().ok()
    }
}

fn call_each(function: &Function, rows: &[Vec<Value>]) -> Vec<Result<Value, String>> {
    let mut results = Vec::with_capacity(rows.len());
    for row in rows {
        let result = catch_unwind(AssertUnwindSafe(|| function(row))).unwrap_or_else(|_| Err("it panicked".into()));
        results.push(result);
        if results.last().is_some_and(Result::is_err) {
            break;
        }
    }
    results
}

thread_local! {
    /// The line of the work that this thread is doing. Work that it starts on another world shares it.
    static LINE: RefCell<Option<Line>> = const { RefCell::new(None) };
}

/// Gives a thread a line for a while, and ends the wait at its other end, after a panic too.
struct Lent {
    before: Option<Line>,
    to_close: Option<Line>,
}

impl Drop for Lent {
    fn drop(&mut self) {
        LINE.set(self.before.take());
        self.to_close.iter().for_each(|line| _ = line.send(None));
    }
}

/// Does some work on a pool, and meanwhile runs the errands that it sends, or `idle` when it sends none.
pub(crate) fn serving<T: Send>(pool: &rayon::ThreadPool, idle: impl Fn(), work: impl FnOnce(Line) -> T + Send) -> T {
    let lend = |line: Line, is_own: bool| {
        let _lent = Lent { before: LINE.replace(Some(line.clone())), to_close: is_own.then(|| line.clone()) };
        work(line)
    };
    if let Some(line) = LINE.with_borrow(Clone::clone) {
        return pool.install(|| lend(line, false));
    }
    let ((line, errands), mut result) = (channel(), None);
    pool.in_place_scope(|scope| {
        scope.spawn(|_| result = Some(lend(line, true)));
        loop {
            match errands.recv_timeout(POLL_EVERY) {
                Ok(Some(errand)) => errand(),
                Err(RecvTimeoutError::Timeout) => idle(),
                Ok(None) | Err(RecvTimeoutError::Disconnected) => break,
            }
        }
    });
    result.expect("a scope passes on the panic of its work")
}
