//! One worker thread: its timely worker, and the dataflow through which processes trade parcels.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use timely::communication::Allocator;
use timely::container::CapacityContainerBuilder;
use timely::dataflow::channels::pact::Exchange;
use timely::dataflow::operators::{Operator, Probe};
use timely::dataflow::{InputHandle, ProbeHandle};
use timely::worker::Worker;

use crate::health::Health;
use crate::{Failure, Parcel};

/// The longest that a waiting worker sleeps before it looks at the cluster's health.
const NAP: Duration = Duration::from_millis(20);

/// A parcel goes in letters of this many words, so that timely's buffers, which it keeps, stay small.
const LETTER_WORDS: usize = 1 << 14;

/// The worker that it is for, the process that it is from, and its words.
type Letter = (u64, usize, Vec<i64>);
type Letters = CapacityContainerBuilder<Vec<Letter>>;

/// What a task has on each worker.
pub struct Seat {
    /// Whatever a task leaves for the next.
    pub kept: Option<Box<dyn Any>>,
    outbox: InputHandle<u64, Letters>,
    inbox: Rc<RefCell<Vec<(u64, Letter)>>>,
    delivered: ProbeHandle<u64>,
    /// Every worker must build the same dataflows on it, in the same order.
    pub worker: Worker,
    health: Arc<Health>,
    /// The number of the task that is running.
    pub(crate) task: u64,
}

impl Seat {
    pub(crate) fn new(allocator: Allocator, health: Arc<Health>) -> Seat {
        let mut worker = Worker::new(Default::default(), allocator, None);
        let (mut outbox, delivered) = (InputHandle::<u64, Letters>::new(), ProbeHandle::new());
        let inbox = Rc::new(RefCell::new(vec![]));
        let arrivals = inbox.clone();
        worker.dataflow(|scope| {
            let by_address = Exchange::new(|letter: &Letter| letter.0);
            let stream = outbox.to_stream(scope).unary::<Letters, _, _, _>(by_address, "Post", |_, _| {
                move |input, _| {
                    input.for_each(|capability, letters| {
                        let round = capability.least().copied().unwrap_or_default();
                        arrivals.borrow_mut().extend(letters.drain(..).map(|letter| (round, letter)));
                    });
                }
            });
            stream.probe_with(&delivered);
        });
        Seat { kept: None, outbox, inbox, delivered, worker, health, task: 0 }
    }

    /// Runs the dataflows until something is so, or the cluster fails.
    pub fn run_until(&mut self, is_done: impl Fn() -> bool) -> Result<(), Failure> {
        while !is_done() {
            self.health.check_task(self.task)?;
            self.worker.step_or_park(Some(NAP));
        }
        Ok(())
    }

    /// The first worker of each process sends a parcel to the others' first, and gives the pieces of theirs in order.
    pub(crate) fn trade(&mut self, parcel: &Parcel) -> Result<Vec<(usize, Vec<i64>)>, Failure> {
        let (layout, round) = (&self.health.layout, *self.outbox.time());
        if self.worker.index().is_multiple_of(layout.workers) {
            for process in (0..layout.processes()).filter(|&process| process != layout.process) {
                for words in parcel.0.chunks(LETTER_WORDS) {
                    self.outbox.send(((process * layout.workers) as u64, layout.process, words.to_vec()));
                    self.outbox.flush();
                }
            }
        }
        self.outbox.advance_to(round + 1);
        let delivered = self.delivered.clone();
        self.run_until(|| !delivered.less_equal(&round))?;
        // A quicker process may have sent its next parcel already.
        let mut inbox = self.inbox.borrow_mut();
        Ok(inbox.extract_if(.., |(sent, _)| *sent == round).map(|(_, (_, from, words))| (from, words)).collect())
    }
}
