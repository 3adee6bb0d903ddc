//! Shares the work on a saved world among threads and processes.

use std::sync::Arc;
use std::time::Duration;

use whilom_cluster::Layout;

use super::{Home, World};
use crate::SEMANTICS;
use crate::crew::Crew;
use crate::error::Error;
use crate::hindsight::Job;
use whilom_query::program::Program;
use whilom_query::value::Tick;

/// More than this are never of use, and may be more threads than the system gives.
const MOST_WORKERS: usize = 256;

/// The threads and processes that [`World::join`] shares work with.
///
/// ```
/// let hosts = ["10.0.0.1:2101", "10.0.0.2:2101"].map(String::from);
/// let second_of_two = whilom::Cluster::default().workers(4).hosts(hosts, 1);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Cluster(Layout);

impl Default for Cluster {
    fn default() -> Cluster {
        Cluster(Layout { hosts: vec![], process: 0, workers: 1, timeout: Duration::from_secs(30) })
    }
}

impl Cluster {
    /// The worker threads of each process: 1 unless it is given.
    #[doc = example!(files:
        r#"let mut saved = World::open(folder.join("asks.whdb"), &Options::default().read_only(true))?;"#,
        "saved.join(&Cluster::default().workers(2))?;",
    )]
    pub fn workers(self, workers: usize) -> Cluster {
        Cluster(Layout { workers, ..self.0 })
    }

    /// The `host:port` at which each process listens, and this process's position among them. Whoever can reach those
    /// ports is trusted, and nothing is encrypted.
    #[doc = example!(
        r#"let first_of_two = Cluster::default().hosts(["localhost:2101", "localhost:2102"], 0);"#,
    )]
    pub fn hosts(self, hosts: impl IntoIterator<Item = impl Into<String>>, process: usize) -> Cluster {
        Cluster(Layout { hosts: hosts.into_iter().map(Into::into).collect(), process, ..self.0 })
    }

    /// How long another process may take to arrive, or stay silent: 30 seconds unless it is given.
    #[doc = example!("let patient = Cluster::default().timeout(std::time::Duration::from_secs(300));")]
    pub fn timeout(self, timeout: Duration) -> Cluster {
        Cluster(Layout { timeout, ..self.0 })
    }

    fn check(&self) -> Result<(), Error> {
        let Layout { hosts, process, workers, .. } = &self.0;
        let refusal = if !(1..=MOST_WORKERS).contains(workers) {
            format!("a process has from 1 to {MOST_WORKERS} workers, and not {workers}")
        } else if *process >= hosts.len().max(1) {
            format!("there is no process {process}: they count from 0, and there are {} hosts", hosts.len())
        } else if let Some(twice) = (1..hosts.len()).find(|&at| hosts[..at].contains(&hosts[at])) {
            format!("two processes cannot both listen on {}", hosts[twice])
        } else {
            return Ok(());
        };
        Err(Error::request(refusal))
    }
}

impl World {
    /// Shares with a cluster the views and patterns that are defined from now on. The world must have been opened
    /// [read-only](crate::Options::read_only).
    ///
    /// It waits for the other processes. Each must hold the same world, and then make the same calls in the same order,
    /// and each gets the same answers. Once one fails, every call that needs the cluster fails in all.
    ///
    /// ```
    /// use whilom::{Cluster, Options, SiftOptions, World};
    ///
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("asks.whdb");
    /// # let mut world = World::from_text("event Ask(k: int); Ask(now % 5) when true;", &Options::default().out(&path))?;
    /// # world.step(20)?;
    /// # world.close()?;
    /// let mut world = World::open(&path, &Options::default().read_only(true))?;
    /// world.join(&Cluster::default().workers(3))?;
    /// world.define("pattern Again(k) { Ask(k); then first Ask(k); }")?;
    /// assert_eq!(world.sift("Again", &SiftOptions::default())?.total(), 15);
    /// # Ok::<(), whilom::Error>(())
    /// ```
    pub fn join(&mut self, cluster: &Cluster) -> Result<(), Error> {
        cluster.check()?;
        if !self.options.read_only || !matches!(self.home, Home::Reading(_)) || self.crew.0.is_some() {
            return Err(Error::request("only a saved world that is open read-only can join a cluster, and only once"));
        }
        let text: Vec<&str> = self.recorded.sources.0.iter().map(|source| &*source.text).collect();
        let (head, seed) = (self.chronicle.head, self.ledger.seed());
        let facts = [
            ("release", format!("{} of semantics {SEMANTICS}", env!("CARGO_PKG_VERSION"))),
            ("world", format!("digest {:016x} at tick {} with seed {seed}", head.digest, head.now)),
            ("program in its world", format!("{:016x}", xxhash_rust::xxh3::xxh3_64(text.join("\0").as_bytes()))),
        ];
        self.on_pool(|world| {
            let joined = whilom_cluster::Cluster::join(cluster.0.clone(), &facts, world.meter.cancelled.clone());
            let joined =
                joined.map_err(|it| if world.meter.is_cancelled() { Error::cancelled() } else { it.into() })?;
            world.crew = Crew(Some(Arc::new(joined)));
            Ok(())
        })
    }

    /// For work on the recorded history through a tick.
    pub(super) fn job(&self, program: &Arc<Program>, seed: u64, last: Tick) -> Job {
        let meter = self.meter.with_threads(self.meter.threads);
        Job { program: program.clone(), seed, last, is_final: self.options.read_only, crew: self.crew.clone(), meter }
    }
}
