//! Whether the cluster can go on. The first failure anywhere is told to every process, and ends all waiting.
//!
//! Peers send each other lines: an empty one as a sign of life, `L` and a count of tasks on leaving, and `F` and a
//! reason on failing. These have a connection and a thread of their own, so no amount of work or data delays them.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::meet::{Lines, is_timeout};
use crate::{Failure, Layout};

const BEAT: Duration = Duration::from_millis(200);
/// How long a broken connection waits to be explained by a peer's reason.
const GRACE: Duration = Duration::from_secs(2);
/// Stands for a line break within a reason.
const BREAK: &str = "\u{1e}";

pub(crate) struct Health {
    pub layout: Layout,
    peers: Vec<Option<Peer>>,
    failure: OnceLock<Failure>,
}

struct Peer {
    data: TcpStream,
    control: Mutex<TcpStream>,
    /// How many tasks it had done when it left.
    left_after: AtomicU64,
}

impl Health {
    pub fn new(layout: Layout, lines: &[Option<Lines>]) -> io::Result<Health> {
        let peer = |[data, control]: &Lines| {
            control.set_read_timeout(Some(BEAT))?;
            control.set_write_timeout(Some(BEAT))?;
            let (data, control) = (data.try_clone()?, Mutex::new(control.try_clone()?));
            Ok(Peer { data, control, left_after: AtomicU64::new(u64::MAX) })
        };
        let peers = lines.iter().map(|lines| lines.as_ref().map(peer).transpose()).collect::<io::Result<_>>()?;
        Ok(Health { layout, peers, failure: OnceLock::new() })
    }

    pub fn check(&self) -> Result<(), Failure> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// The same while waiting in a task, which a peer that left before it will never do.
    pub fn check_task(&self, task: u64) -> Result<(), Failure> {
        let has_left = |peer: &Option<Peer>| peer.as_ref().is_some_and(|it| it.left_after.load(SeqCst) <= task);
        if let Some(process) = self.peers.iter().position(has_left) {
            self.fail(format!(
                "{} ended before the work was done\nhelp: see what it printed, and give each process the same command",
                self.layout.name(process)
            ));
        }
        self.check()
    }

    /// Fails for a reason that reads the same in every process.
    pub fn fail(&self, reason: String) {
        self.fail_telling(reason.clone(), &reason);
    }

    /// Fails for a reason of this process's own.
    pub fn give_up(&self, reason: &str) {
        self.fail_telling(reason.into(), &format!("{} has stopped: {reason}", self.layout.name(self.layout.process)));
    }

    fn fail_telling(&self, reason: String, told: &str) {
        if self.failure.set(Failure(reason)).is_ok() {
            self.tell_all(&format!("F{}", told.replace('\n', BREAK)));
            // This ends the reads and writes that wait for a stopped peer.
            self.peers.iter().flatten().for_each(|peer| _ = peer.data.shutdown(Shutdown::Both));
        }
    }

    /// Fails for a connection that has broken, unless a better reason comes.
    pub fn lose(&self, process: usize) {
        let began = Instant::now();
        while self.failure.get().is_none() && began.elapsed() < GRACE {
            std::thread::sleep(BEAT / 20);
        }
        self.fail(self.death_of(process));
    }

    fn death_of(&self, process: usize) -> String {
        format!("{} has died, or the connection to it was lost", self.layout.name(process))
    }

    pub fn leave(&self, tasks: u64) {
        self.tell_all(&format!("L{tasks}"));
    }

    /// Ends the threads that [`watch`](Self::watch).
    pub fn hang_up(&self) {
        self.peers.iter().flatten().for_each(|peer| _ = peer.control.lock().shutdown(Shutdown::Both));
    }

    fn tell_all(&self, line: &str) {
        self.peers.iter().flatten().for_each(|peer| peer.tell(line));
    }

    /// Trades signs of life with a peer until either side hangs up or anything fails.
    pub fn watch(&self, process: usize, control: TcpStream) {
        let Some(peer) = &self.peers[process] else { return };
        let (mut control, mut line) = (BufReader::new(control), vec![]);
        let (mut heard, mut told) = (Instant::now(), Instant::now());
        while self.failure.get().is_none() {
            if told.elapsed() >= BEAT {
                peer.tell("");
                told = Instant::now();
            }
            match control.read_until(b'\n', &mut line) {
                Ok(_) if line.ends_with(b"\n") => {
                    self.take(peer, String::from_utf8_lossy(&std::mem::take(&mut line)).trim_end());
                    heard = Instant::now();
                }
                Err(error) if is_timeout(&error) && heard.elapsed() <= self.layout.timeout => {}
                Err(error) if is_timeout(&error) => {
                    self.fail(format!("{} has not answered for {:?}", self.layout.name(process), self.layout.timeout))
                }
                _ if peer.left_after.load(SeqCst) < u64::MAX => return,
                _ => self.fail(self.death_of(process)),
            }
        }
    }

    fn take(&self, peer: &Peer, line: &str) {
        if let Some(reason) = line.strip_prefix('F') {
            self.fail(reason.replace(BREAK, "\n"));
        } else if let Some(tasks) = line.strip_prefix('L').and_then(|count| count.parse().ok()) {
            peer.left_after.store(tasks, SeqCst);
        }
    }
}

impl Peer {
    /// A peer that cannot be told is found out by its silence.
    fn tell(&self, line: &str) {
        let _ = self.control.lock().write_all(format!("{line}\n").as_bytes());
    }
}
