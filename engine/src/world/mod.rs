//! A world as users hold it. Each file here adds one group of its methods.

mod cluster;
mod copy;
mod define;
mod describe;
mod diff;
mod explore;
mod export;
mod fit;
mod fork;
mod keep;
mod open;
mod outline;
mod profile;
mod query;
mod reader;
mod replay;
mod restore;
mod retention;
mod revise;
mod run;
mod sift;
mod subscribe;
mod threads;
mod times;
mod verify;
mod why;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub use cluster::Cluster;
pub use describe::{Info, TypeInfo, TypeSize};
pub use diff::{Difference, Mismatch};
pub use explore::{read_program, rehearse};
pub use fork::Fork;
pub use open::{check, is_world};
pub use reader::Reader;
use whilom_query::program::Program;
use whilom_query::source::Source;
pub(crate) use why::{Archive, Vantage, Viewer};

use crate::Options;
use crate::crew::Crew;
use crate::error::{Error, ErrorKind, Warning};
use crate::exec::Meter;
use crate::history::Chronicle;
use crate::ledger::{Ledger, NewFiles};
use crate::machine::Machine;
use crate::tick::{Casualties, Dropped};

/// A program and its history.
///
/// A call that fails leaves the world as of the last tick that finished. A world that is kept in a file is durable when
/// each call that changes it returns.
///
/// # The world of the examples
///
/// Where an example makes no `world`, it has this `PROGRAM` at tick 5. In its `folder`, `asks.wh` is the same program and
/// `asks.whdb` the same world.
///
#[doc = concat!("```text\n", example_program!(""), "```")]
pub struct World {
    options: Options,
    ledger: Ledger,
    /// The ledger's program.
    recorded: Arc<Program>,
    /// The same, and then `unrecorded`.
    program: Arc<Program>,
    /// Definitions that change nothing in the world, and so are not in its ledger; and the files that they include.
    unrecorded: (Vec<Source>, NewFiles),
    chronicle: Chronicle,
    home: Home,
    /// At `now`. It is made when something first needs it.
    machine: Option<Box<Machine>>,
    /// What the last question about recorded history has read.
    recalled: Option<query::Recalled>,
    /// What the last explanation found by running ticks again.
    glimpses: why::Glimpses,
    meter: Meter,
    /// All work is done on these.
    threads: Arc<threads::Threads>,
    /// Who shares the work on late views and patterns.
    crew: Crew,
    keeping: keep::Keeping,
    /// Where its readers find its commits, once it has any.
    outlet: Option<reader::Outlet>,
    warnings: Vec<Warning>,
    /// The warnings that queries have had.
    slips: std::collections::HashSet<String>,
    load_notes: Vec<String>,
}

/// Where a world is kept.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Home {
    Nowhere,
    /// In a file that it does not hold the write lock of.
    Reading(PathBuf),
    Writing(PathBuf),
}

/// Stops a world's call from another thread, or from a signal handler.
///
/// ```
/// let mut world = whilom::World::from_text("event Beat(n: int); Beat(now) when true;", &Default::default())?;
/// world.canceller().cancel();
/// assert_eq!(world.step(100).unwrap_err().kind(), whilom::ErrorKind::Cancelled);
/// world.step(1)?;
/// # Ok::<(), whilom::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Canceller(Arc<AtomicBool>);

impl Canceller {
    /// Makes the call that is running, or else the next, fail with [`ErrorKind::Cancelled`].
    #[doc = example!("world.canceller().cancel();", "assert!(world.step(1).is_err());")]
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Takes back a cancellation that has stopped nothing yet.
    #[doc = example!("world.canceller().cancel();", "world.canceller().reset();", "world.step(1)?;")]
    pub fn reset(&self) {
        self.0.store(false, Ordering::Relaxed);
    }
}

impl World {
    /// The last tick that has finished.
    #[doc = example!("assert_eq!(world.now(), 5);")]
    pub fn now(&self) -> i64 {
        self.chronicle.head.now
    }

    /// Whether it is kept in a file.
    #[doc = example!("assert!(!world.is_saved());")]
    pub fn is_saved(&self) -> bool {
        self.home != Home::Nowhere
    }

    /// A handle that stops this world's calls.
    #[doc = example!(
        "let canceller = world.canceller();",
        "std::thread::spawn(move || canceller.cancel());",
        "assert_eq!(world.step(1 << 60).unwrap_err().kind(), ErrorKind::Cancelled);",
    )]
    pub fn canceller(&self) -> Canceller {
        Canceller(self.meter.cancelled.clone())
    }

    /// The warnings since the last call of this.
    #[doc = example!(
        r#"world.define("fn twice(n) = 2 * m;")?;"#,
        "assert_eq!((world.take_warnings().len(), world.take_warnings().len()), (1, 0));",
    )]
    pub fn take_warnings(&mut self) -> Vec<Warning> {
        self.gather_warnings();
        std::mem::take(&mut self.warnings)
    }

    fn gather_warnings(&mut self) {
        let Some(machine) = &mut self.machine else { return };
        self.warnings.append(&mut machine.books.warnings);
        for (def, books) in self.program.types.iter().zip(&mut machine.books.types) {
            let Dropped { orphaned, unpaired } = std::mem::take(&mut books.dropped);
            let causes = [(orphaned, "for a missing participant"), (unpaired, "because one side was in another pair")];
            for (Casualties { count, first }, cause) in causes {
                let Some((row, tick)) = first else { continue };
                let rows = if count == 1 { "row was" } else { "rows were" };
                let first = format!("the first is {row} at {}", crate::load::moment(&self.program.vocabulary, tick));
                self.warnings.push(Warning::new(format!("`{}`: {count} {rows} dropped {cause}; {first}", def.name)));
            }
        }
    }

    /// Does some work on the world's threads. A cancellation stops one such call.
    fn on_pool<T: Send>(&mut self, work: impl FnOnce(&mut World) -> Result<T, Error> + Send) -> Result<T, Error> {
        let threads::Threads { pool, .. } = &*self.threads.clone();
        let result = if self.meter.host.functions.is_empty() {
            pool.install(|| work(self))
        } else {
            let (poll, canceller) = (self.meter.host.functions.poll, self.canceller());
            let idle = || poll.filter(|poll| poll()).iter().for_each(|_| canceller.cancel());
            crate::host::serving(pool, idle, |line| {
                let before = self.meter.host.line.replace(line);
                let result = work(self);
                self.meter.host.line = before;
                result
            })
        };
        if result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Cancelled) {
            self.canceller().reset();
        }
        result
    }

    /// Does some work on another world, which this one's canceller stops meanwhile.
    fn on_pool_of<T: Send>(
        &self,
        other: &mut World,
        work: impl FnOnce(&mut World) -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        let own = std::mem::replace(&mut other.meter.cancelled, self.meter.cancelled.clone());
        let result = other.on_pool(work);
        other.meter.cancelled = own;
        result
    }
}

impl std::fmt::Debug for World {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_struct("World").field("now", &self.now()).field("home", &self.home).finish_non_exhaustive()
    }
}
