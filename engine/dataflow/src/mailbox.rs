//! The receiving end of the handoff between the caller and the worker.

use std::sync::mpsc::{Receiver, TryRecvError};
use std::time::{Duration, Instant};

/// About what it costs to put a thread to sleep and wake it, twice.
const PATIENCE: Duration = Duration::from_micros(60);

/// A receiver that polls before it sleeps, for as long as messages keep coming quickly.
pub struct Mailbox<T> {
    receiver: Receiver<T>,
    brisk: bool,
}

impl<T> Mailbox<T> {
    pub fn new(receiver: Receiver<T>) -> Self {
        Self { receiver, brisk: false }
    }

    /// The next message, or nothing once the sender is gone.
    pub fn take(&mut self) -> Option<T> {
        let start = Instant::now();
        while self.brisk && start.elapsed() < PATIENCE {
            match self.receiver.try_recv() {
                Err(TryRecvError::Empty) => std::thread::yield_now(),
                answer => return answer.ok(),
            }
        }
        let message = self.receiver.recv().ok();
        self.brisk = start.elapsed() < 2 * PATIENCE;
        message
    }
}
