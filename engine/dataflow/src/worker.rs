//! The thread that owns a dataflow: it feeds it, steps it and collects what it gives.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use differential_dataflow::consolidation::consolidate;
use timely::communication::Allocator;
use timely::worker::Worker;
use whilom_query::program::Program;
use whilom_query::value::Word;

use crate::faults::Faults;
use crate::mailbox::Mailbox;
use crate::operators::{Context, Dataflow};
use crate::plan::Plan;
use crate::time::Stamp;
use crate::{Failure, Limits, Output, Time};

/// A long request is worked through in slices of about this many rows, which bounds the memory of the batches.
const SLICE: usize = 1 << 15;

/// Some rows of one feed.
#[derive(Clone, Copy)]
pub struct Push {
    pub feed: usize,
    pub time: Stamp,
    pub diff: i64,
    pub len: usize,
    /// Where its words begin.
    pub start: usize,
}

/// Pushes in time order, and the time through which to advance.
#[derive(Default)]
pub struct Request {
    pub pushes: Vec<Push>,
    pub words: Vec<Word>,
    /// The sum of the pushes' lengths.
    pub rows: usize,
    through: Stamp,
}

impl Request {
    /// Takes the pushes through a time, and leaves the later ones.
    pub fn take_through(&mut self, through: Stamp) -> Request {
        let mut pushes = self.pushes.split_off(self.pushes.partition_point(|push| push.time <= through));
        let start = pushes.first().map_or(self.words.len(), |push| push.start);
        pushes.iter_mut().for_each(|push| push.start -= start);
        let rows = pushes.iter().map(|push| push.len).sum();
        let later = Request { pushes, words: self.words.split_off(start), rows, through };
        Request { through, rows: self.rows - rows, ..std::mem::replace(self, later) }
    }
}

/// The answer to a request.
pub struct Reply {
    pub outputs: Vec<Output>,
    /// The next time at which a timer fires.
    pub due: Option<Stamp>,
}

/// Answers requests until the caller hangs up or something fails.
pub fn serve(
    program: Arc<Program>,
    plan: Plan,
    seed: u64,
    limits: Limits,
    mut requests: Mailbox<Request>,
    replies: Sender<Result<Reply, Failure>>,
) {
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        let mut worker = Worker::new(Default::default(), Allocator::Thread(Default::default()), None);
        let faults = Faults::new(program.vocabulary.texts.clone());
        let mut session = Session::new(&mut worker, Rc::new(Context::new(program, plan.into(), seed, limits)), faults);
        let mut run_until = |is_done: &dyn Fn() -> bool| {
            worker.step_while(|| !is_done());
            Ok(())
        };
        while let Some(request) = requests.take() {
            if replies.send(session.answer(&request, &mut run_until)).is_err() {
                break;
            }
        }
    }));
    if let Err(payload) = outcome {
        // The caller may have gone, and then nobody needs the reason.
        let _ = replies.send(Err(failure(&*payload)));
    }
}

fn failure(payload: &(dyn Any + Send)) -> Failure {
    payload.downcast_ref::<Failure>().cloned().unwrap_or_else(|| {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Failure(format!("internal error while maintaining views: {}", text.unwrap_or("a panic")))
    })
}

/// Steps a session's worker until something is so.
type RunUntil<'a> = &'a mut dyn FnMut(&dyn Fn() -> bool) -> Result<(), Failure>;

/// One worker's part of a dataflow.
pub struct Session {
    /// Its place among the worker's dataflows.
    pub index: usize,
    context: Rc<Context>,
    dataflow: Dataflow,
    faults: Faults,
    started: bool,
}

impl Session {
    pub fn new(worker: &mut Worker, context: Rc<Context>, faults: Faults) -> Session {
        let index = worker.next_dataflow_index();
        let dataflow = worker.dataflow(|scope| Dataflow::build(scope, &context));
        Session { index, context, dataflow, faults, started: false }
    }

    pub fn answer(&mut self, request: &Request, run_until: RunUntil) -> Result<Reply, Failure> {
        if !std::mem::replace(&mut self.started, true) {
            self.dataflow.start(request.pushes.first().map_or(request.through, |push| push.time));
        }
        let mut outputs = vec![];
        let mut fed = 0;
        for pushes in request.pushes.chunk_by(|a, b| a.time == b.time) {
            if fed >= SLICE {
                self.settle(pushes[0].time - 1, &mut outputs, run_until)?;
                fed = 0;
            }
            for push in pushes {
                let words = &request.words[push.start..][..push.len * self.context.plan.feeds[push.feed].fields.len()];
                self.dataflow.feed(push, words);
                if self.dataflow.is_first() {
                    self.faults.inherit(&self.context.plan, push, words);
                }
                fed += push.len;
            }
        }
        self.settle(request.through, &mut outputs, run_until)?;
        Ok(Reply { outputs, due: self.context.next_due(request.through) })
    }

    /// Runs the dataflow through a time, and appends its changes.
    fn settle(&mut self, through: Stamp, outputs: &mut Vec<Output>, run_until: RunUntil) -> Result<(), Failure> {
        self.dataflow.close_through(through);
        run_until(&|| self.dataflow.has_finished(through))?;
        self.context.settled.set(through);
        let mut changes = self.context.changes.take();
        self.faults.settle(&self.context, through, &mut changes);
        consolidate(&mut changes);
        for run in changes.chunk_by(|(a, _), (b, _)| (a.0, a.1) == (b.0, b.1)) {
            let ((time, ty, _), _) = run[0];
            for added in [false, true] {
                let mut output = Output { time: Time::of(time), ty, added, len: 0, rows: vec![] };
                for ((_, _, row), _) in run.iter().filter(|(_, diff)| (*diff > 0) == added) {
                    output.len += 1;
                    output.rows.extend_from_slice(row);
                }
                outputs.extend((output.len > 0).then_some(output));
            }
        }
        Ok(())
    }
}
