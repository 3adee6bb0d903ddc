//! This process's workers, and the tasks that all the workers of a cluster do together.

use std::any::Any;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::{Builder, JoinHandle};
use std::time::Duration;

use parking_lot::Mutex;
use timely::communication::allocator::ProcessBuilder;
use timely::communication::allocator::zero_copy::initialize::{CommsGuard, initialize_networking_from_sockets};
use timely::communication::{Allocator, Hooks};

use crate::health::Health;
use crate::meet::{Lines, meet};
use crate::wire::Wire;
use crate::{Failure, Layout, Parcel, Seat};

/// Views evaluate expressions recursively, so a worker has as much stack as a main thread.
const STACK: usize = 8 << 20;
const POLL: Duration = Duration::from_millis(50);
/// How many empty buffers each connection keeps.
const SPARE_BUFFERS: usize = 2;

type Job = Box<dyn FnOnce(&mut Seat) + Send>;

/// One process's part of a cluster. Dropping it waits until the others have left too, or one has failed.
pub struct Cluster {
    health: Arc<Health>,
    cancelled: Arc<AtomicBool>,
    jobs: Vec<Sender<Job>>,
    /// How many tasks have been done. It is locked while one runs.
    tasks: Mutex<u64>,
    workers: Vec<JoinHandle<()>>,
    network: Option<CommsGuard>,
    watchers: Vec<JoinHandle<()>>,
}

impl Cluster {
    /// Waits for the other processes, which must have the same `facts`. Each is a name and a value.
    pub fn join(layout: Layout, facts: &[(&str, String)], cancelled: Arc<AtomicBool>) -> Result<Cluster, Failure> {
        let lines = meet(&layout, facts, &cancelled)?;
        Cluster::start(layout, lines, cancelled).map_err(|cause| Failure(format!("cannot start the workers: {cause}")))
    }

    fn start(layout: Layout, lines: Vec<Option<Lines>>, cancelled: Arc<AtomicBool>) -> io::Result<Cluster> {
        let (health, mut hooks) = (Arc::new(Health::new(layout.clone(), &lines)?), Hooks::default());
        hooks.refill.limit = Some(SPARE_BUFFERS);
        let (mut wires, mut watchers) = (vec![], vec![]);
        for (process, lines) in lines.into_iter().enumerate() {
            let (data, control) = lines.map(|[data, control]| (data, control)).unzip();
            wires.push(data.map(|data| Wire::new(data, process, health.clone())));
            if let Some(control) = control {
                let health = health.clone();
                watchers
                    .push(Builder::new().name("whilom-watch".into()).spawn(move || health.watch(process, control))?);
            }
        }
        let local = ProcessBuilder::new_typed_vector(layout.workers, hooks.refill.clone(), None);
        let (builders, network) =
            initialize_networking_from_sockets(local, wires, layout.process, layout.workers, hooks)?;
        let (mut jobs, mut workers) = (vec![], vec![]);
        for builder in builders {
            let ((sender, receiver), health) = (channel::<Job>(), health.clone());
            jobs.push(sender);
            workers.push(Builder::new().name("whilom-worker".into()).stack_size(STACK).spawn(move || {
                let mut seat = Seat::new(Allocator::Tcp(builder.build()), health);
                receiver.into_iter().for_each(|job| job(&mut seat));
            })?);
        }
        Ok(Cluster { health, cancelled, jobs, tasks: Mutex::new(0), workers, network: Some(network), watchers })
    }

    /// This process's position, and how many there are.
    pub fn place(&self) -> (usize, usize) {
        (self.health.layout.process, self.health.layout.processes())
    }

    /// How many workers each process has.
    pub fn workers(&self) -> usize {
        self.health.layout.workers
    }

    /// The failure, once there has been one anywhere.
    pub fn check(&self) -> Result<(), Failure> {
        self.health.check()
    }

    /// Stops the other processes, and tells them why.
    pub fn give_up(&self, reason: &str) {
        self.health.give_up(reason);
    }

    /// Runs a task on each of this process's workers. One that fails or unwinds stops the cluster.
    pub fn on_workers<T: Send + 'static>(
        &self,
        task: impl Fn(&mut Seat) -> Result<T, Failure> + Send + Sync + 'static,
    ) -> Result<Vec<T>, Failure> {
        let (mut tasks, task, (sender, results)) = (self.tasks.lock(), Arc::new(task), channel());
        self.check()?;
        for jobs in &self.jobs {
            let (task, sender, number) = (task.clone(), sender.clone(), *tasks);
            let _ = jobs.send(Box::new(move |seat| {
                seat.task = number;
                let _ =
                    sender.send(catch_unwind(AssertUnwindSafe(|| task(seat))).unwrap_or_else(|it| Err(cause(&*it))));
            }));
        }
        drop(sender);
        let mut done = vec![];
        loop {
            match results.recv_timeout(POLL) {
                Ok(Ok(result)) => done.push(result),
                Ok(Err(Failure(reason))) => self.give_up(&reason),
                Err(RecvTimeoutError::Timeout) if self.cancelled.load(Relaxed) => self.give_up("interrupted"),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        if done.len() < self.jobs.len() {
            self.give_up("a worker has ended");
            self.check()?;
        }
        *tasks += 1;
        Ok(done)
    }

    /// Every process's parcel, in their order.
    pub fn trade(&self, parcel: Parcel) -> Result<Vec<Parcel>, Failure> {
        let parcel = Arc::new(parcel);
        let sent = parcel.clone();
        let mut all = vec![Parcel::default(); self.place().1];
        for (process, words) in self.on_workers(move |seat| seat.trade(&sent))?.into_iter().flatten() {
            all[process].0.extend(words);
        }
        all[self.place().0] = Arc::unwrap_or_clone(parcel);
        Ok(all)
    }

    /// Fails unless every process has this fingerprint. `otherwise` says what is wrong with one that has not.
    pub fn agree(&self, fingerprint: u64, otherwise: &str) -> Result<(), Failure> {
        let all = self.trade(Parcel(vec![fingerprint as i64]))?;
        let Some(odd) = all.iter().position(|parcel| parcel.0 != all[0].0) else { return Ok(()) };
        let layout = &self.health.layout;
        let reason = format!("{} and {} {otherwise}", layout.name(0), layout.name(odd));
        self.health.fail(reason.clone());
        Err(Failure(reason))
    }
}

fn cause(payload: &(dyn Any + Send)) -> Failure {
    payload.downcast_ref::<Failure>().cloned().unwrap_or_else(|| {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Failure(format!("internal error in a worker: {}", text.unwrap_or("a panic")))
    })
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.health.leave(*self.tasks.get_mut());
        self.jobs.clear();
        self.workers.drain(..).for_each(|thread| _ = thread.join());
        // Timely's threads end when they have sent everything, and have heard the end of each peer's stream.
        let _ = catch_unwind(AssertUnwindSafe(|| drop(self.network.take())));
        self.health.hang_up();
        self.watchers.drain(..).for_each(|thread| _ = thread.join());
    }
}
