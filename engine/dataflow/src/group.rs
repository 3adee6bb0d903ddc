//! The engine's handle on a dataflow, which buffers what is pushed and hands it to the worker.

use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::thread::JoinHandle;

use whilom_cluster::Cluster;
use whilom_query::program::Program;
use whilom_query::value::{Tick, TypeId, Word};

use crate::mailbox::Mailbox;
use crate::plan::Plan;
use crate::spread::Spread;
use crate::time::Stamp;
use crate::worker::{self, Push, Reply, Request};
use crate::{Failure, Feed, Time};

/// Expressions are evaluated recursively, so the worker has as much stack as a main thread.
const STACK: usize = 8 << 20;

/// What turns a runaway view into an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The most rounds that a recursion may take. Passing it is a fault of the view.
    pub rounds: u64,
    /// The most rows that one join or range may make at one time; it may look at a hundred times as many. One range
    /// that is longer is a fault of the view, and anything else is a [`Failure`].
    pub rows: u64,
}

/// Rows that came to or went from a view, or from its faults, at one time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    /// When.
    pub time: Time,
    /// The view, or the type of its faults.
    pub ty: TypeId,
    /// Whether they came. At one time, a type's removals stand before its additions.
    pub added: bool,
    /// How many there are.
    pub len: usize,
    /// Row after row.
    pub rows: Vec<Word>,
}

/// Views that are maintained by one dataflow, on a thread of its own or on a cluster.
///
/// After a [`Failure`] (a worker died, or a limit was passed in a way that cannot be carried as data) it is of no use.
pub struct Group {
    feeds: Vec<Feed>,
    /// What the worker has not been given yet.
    buffered: Request,
    /// The first time that has not been advanced through.
    open: Stamp,
    started: bool,
    due: Option<Stamp>,
    link: Result<Workers, Failure>,
}

enum Workers {
    Own(Link),
    Cluster(Spread),
}

/// The fields drop in order: hanging up ends the worker, which is then joined.
struct Link {
    requests: Sender<Request>,
    replies: Mailbox<Result<Reply, Failure>>,
    _thread: Joined,
}

struct Joined(Option<JoinHandle<()>>);

impl Drop for Joined {
    fn drop(&mut self) {
        // A panic on the worker has been reported as a failure already.
        let _ = self.0.take().map(JoinHandle::join);
    }
}

impl Link {
    fn start(program: Arc<Program>, plan: Plan, seed: u64, limits: Limits) -> Result<Link, Failure> {
        let (requests, inbox) = channel();
        let (outbox, replies) = channel();
        let thread = std::thread::Builder::new()
            .name("whilom-views".into())
            .stack_size(STACK)
            .spawn(move || worker::serve(program, plan, seed, limits, Mailbox::new(inbox), outbox))
            .map_err(|error| Failure(format!("the thread that maintains views could not start: {error}")))?;
        Ok(Link { requests, replies: Mailbox::new(replies), _thread: Joined(Some(thread)) })
    }

    fn ask(&mut self, request: Request) -> Result<Reply, Failure> {
        // A worker that has hung up has left its reason as a reply.
        let _ = self.requests.send(request);
        self.replies.take().unwrap_or_else(|| Err(Failure("the thread that maintains views has stopped".into())))
    }
}

impl Group {
    /// Plans and starts some whole entries of the program's derivations. None may read the history of another.
    pub fn new(program: Arc<Program>, views: &[TypeId], seed: u64, limits: Limits) -> Group {
        let plan = Plan::new(&program, views);
        let feeds = plan.feeds.clone();
        Group::over(feeds, Link::start(program, plan, seed, limits).map(Workers::Own))
    }

    /// The same on a cluster, in each of whose processes it must be given the same calls.
    ///
    /// The second program is the first compiled again, with an interner that nothing else uses, and the views must make
    /// no texts. Neither is needed of a cluster that has one process.
    pub fn spread(
        cluster: Arc<Cluster>,
        programs: [Arc<Program>; 2],
        views: &[TypeId],
        seed: u64,
        limits: Limits,
    ) -> Result<Group, Failure> {
        let spread = Spread::start(cluster, programs, views, seed, limits)?;
        Ok(Group::over(spread.plan.feeds.clone(), Ok(Workers::Cluster(spread))))
    }

    fn over(feeds: Vec<Feed>, link: Result<Workers, Failure>) -> Group {
        Group { feeds, buffered: Request::default(), open: 0, started: false, due: None, link }
    }

    /// What has to be pushed.
    pub fn feeds(&self) -> &[Feed] {
        &self.feeds
    }

    /// Buffers `len` rows of a feed, whose texts are pinned. Times never go back, nor to one that was advanced through.
    pub fn push(&mut self, feed: usize, time: Time, diff: i64, len: usize, rows: &[Word]) {
        debug_assert_eq!(rows.len(), len * self.feeds[feed].fields.len());
        if len == 0 || diff == 0 {
            return;
        }
        let time = time.stamp();
        if time < self.buffered.pushes.last().map_or(self.open, |last| last.time) {
            self.link = Err(Failure(format!("internal error: a view was fed {:?} too late", Time::of(time))));
        }
        self.buffered.pushes.push(Push { feed, time, diff, len, start: self.buffered.words.len() });
        self.buffered.words.extend_from_slice(rows);
        self.buffered.rows += len;
    }

    /// Every change to the views and their faults through a time, in time order and consolidated for each time.
    pub fn advance(&mut self, through: Time) -> Result<Vec<Output>, Failure> {
        let link = self.link.as_mut().map_err(|failure| failure.clone())?;
        let through = through.stamp();
        self.open = self.open.max(through + 1);
        let next = self.buffered.pushes.first().map(|push| push.time).into_iter().chain(self.due).min();
        if self.started && next.is_none_or(|time| time > through) {
            return Ok(vec![]);
        }
        self.started = true;
        let request = self.buffered.take_through(through);
        let reply = match link {
            Workers::Own(link) => link.ask(request),
            Workers::Cluster(spread) => spread.ask(request),
        };
        let reply = reply.inspect_err(|failure| self.link = Err(failure.clone()))?;
        self.due = reply.due;
        Ok(reply.outputs)
    }

    /// As of the last advance, the next tick at which a view may change with no input.
    pub fn next_due(&self) -> Option<Tick> {
        self.due.map(|stamp| Time::of(stamp).tick)
    }

    /// How many rows have been pushed and not advanced through.
    pub fn pending(&self) -> usize {
        self.buffered.rows
    }
}
