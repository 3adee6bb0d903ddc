//! The flags with which `sift` and `query` share their work among threads and processes.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::RangedU64ValueParser;
use whilom::{Cluster, Options, World};

use crate::failure::{Failure, Result};
use crate::flags::{Global, given};
use crate::output::text::harmless;
use crate::output::{Printer, messages};
use crate::progress::waiting;
use crate::worlds;

#[derive(clap::Args)]
#[command(next_help_heading = "Options of a cluster", about = None, long_about = None)]
pub struct Sharing {
    /// Share the views and patterns of --with among this many workers in each process
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=256))]
    workers: Option<usize>,
    /// A file with a host:port on each line, one for each process. The ports are for a trusted network only
    #[arg(long, value_name = "FILE", requires = "process")]
    hosts: Option<PathBuf>,
    /// This process's line of the hosts file, from 0. Process 0 prints the results
    #[arg(long, value_name = "N", requires = "hosts")]
    process: Option<usize>,
    /// How long another process may take to arrive, or stay silent [default: 30]
    #[arg(long, value_name = "SECONDS", requires = "hosts", value_parser = RangedU64ValueParser::<u64>::new().range(1..))]
    timeout: Option<u64>,
}

impl Sharing {
    /// Opens a world as [`worlds::read`] does, and joins any cluster that is asked for before it defines anything.
    pub fn read(&self, path: &Path, with: &[PathBuf], options: Options) -> Result<World> {
        let Some(cluster) = self.cluster()? else { return worlds::read(path, with, options) };
        let mut world = worlds::open(path, &options.read_only(true))?;
        waiting("waiting for the other processes", || world.join(&cluster))?;
        self.process.iter().for_each(|process| messages::plain(&format!("process {process} has joined the cluster")));
        worlds::define_files(world, with)
    }

    fn cluster(&self) -> Result<Option<Cluster>> {
        let cluster = given(Cluster::default(), self.workers, Cluster::workers);
        let cluster = given(cluster, self.timeout.map(Duration::from_secs), Cluster::timeout);
        let Some((path, process)) = self.hosts.as_ref().zip(self.process) else {
            return Ok(self.workers.map(|_| cluster));
        };
        let hosts = read_hosts(path)?;
        if process >= hosts.len() {
            let (path, count) = (path.display(), hosts.len());
            return Err(Failure::Usage(format!("--process {process}: {path} lists {count}, which count from 0")));
        }
        Ok(Some(cluster.hosts(hosts, process)))
    }

    /// Every process comes to the same results, and only the first prints them.
    pub fn printer(&self, global: &Global) -> Printer {
        let mut printer = global.printer();
        printer.is_mute = self.process.is_some_and(|process| process > 0);
        printer
    }
}

/// Empty lines, and what follows a `#`, are passed over.
fn read_hosts(path: &Path) -> Result<Vec<String>> {
    let text = std::fs::read_to_string(path)
        .map_err(|cause| Failure::Refused(format!("cannot read the hosts file {}: {cause}", path.display())))?;
    let mut hosts = vec![];
    for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
        let host = line.split('#').next().unwrap_or_default().trim();
        let has_port = |(name, port): (&str, &str)| !name.is_empty() && port.parse::<u16>().is_ok_and(|port| port > 0);
        if host.rsplit_once(':').is_some_and(has_port) && !host.contains(char::is_whitespace) {
            hosts.push(host.to_owned());
        } else if !host.is_empty() {
            let (path, found) = (path.display(), host.chars().take(80).collect::<String>());
            return Err(Failure::Refused(format!("{path}:{number}: expected host:port, found `{}`", harmless(&found))));
        }
    }
    Ok(hosts)
}
