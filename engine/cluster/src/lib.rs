//! Timely workers in several processes. Internal to Whilom, and not a stable API: use the `whilom` crate.
//!
//! Every process makes the same calls in the same order. Timely carries the data, but on its own it waits for ever for
//! a peer that is absent or stopped, and panics when one dies. So the processes `meet` over sockets of our own, watch
//! each other's `health` on a second connection, and give timely a `wire` that ends cleanly whatever happens.

mod cluster;
mod health;
mod meet;
mod parcel;
mod seat;
mod wire;

use std::fmt;
use std::time::Duration;

pub use cluster::Cluster;
pub use parcel::{Parcel, Unpacker};
pub use seat::Seat;

/// Why some workers can do no more, in a user's words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure(pub String);

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Failure {}

/// The processes of a cluster, and this one's place among them.
#[derive(Clone, Debug)]
pub struct Layout {
    /// Where each process listens. With fewer than two there is no network.
    pub hosts: Vec<String>,
    /// This process's position in `hosts`.
    pub process: usize,
    /// The worker threads of each process.
    pub workers: usize,
    /// How long a process may take to arrive, or stay silent.
    pub timeout: Duration,
}

impl Layout {
    fn processes(&self) -> usize {
        self.hosts.len().max(1)
    }

    /// `process 1 (host:port)`.
    fn name(&self, process: usize) -> String {
        self.hosts.get(process).map_or(format!("process {process}"), |host| format!("process {process} ({host})"))
    }
}
