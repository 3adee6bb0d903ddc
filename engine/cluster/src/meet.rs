//! Connects every pair of processes, twice, and checks that they have come for the same work.
//!
//! The later process of a pair calls the earlier. Each side then sends a greeting: a line of fields parted by tabs.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream, ToSocketAddrs};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::{Failure, Layout};

const MAGIC: &str = "whilom-cluster-1";
const LONGEST_GREETING: usize = 4096;
const POLL: Duration = Duration::from_millis(25);
/// A caller greets at once, so one that does not is no peer.
const STRANGER: Duration = Duration::from_secs(3);

/// The two connections to a peer: timely's, and then the one for signs of life.
pub(crate) type Lines = [TcpStream; 2];

struct Greeting {
    process: usize,
    line: usize,
    facts: Vec<String>,
}

struct Meeting<'a> {
    layout: &'a Layout,
    /// What must be the same in all, each with its name.
    facts: Vec<(&'a str, String)>,
    cancelled: &'a AtomicBool,
    began: Instant,
    lines: Vec<[Option<TcpStream>; 2]>,
    /// It is kept until all have met, so that each process can see it for itself.
    difference: Option<Failure>,
}

/// The lines to each process but this one.
pub(crate) fn meet(
    layout: &Layout,
    facts: &[(&str, String)],
    cancelled: &AtomicBool,
) -> Result<Vec<Option<Lines>>, Failure> {
    if layout.processes() == 1 {
        return Ok(vec![None]);
    }
    let own = &layout.hosts[layout.process];
    let listener = TcpListener::bind(own).and_then(|it| it.set_nonblocking(true).map(|()| it));
    let listener = listener.map_err(|cause| Failure(format!("cannot listen on {own}: {cause}")))?;
    let sizes = [("number of hosts", layout.hosts.len()), ("number of workers", layout.workers)];
    let facts = facts.iter().cloned().chain(sizes.map(|(name, size)| (name, size.to_string()))).collect();
    let lines = layout.hosts.iter().map(|_| [None, None]).collect();
    let mut meeting = Meeting { layout, facts, cancelled, began: Instant::now(), lines, difference: None };
    let outcome = meeting.wait_for_all(&listener);
    meeting.difference.map_or(outcome, Err)?;
    Ok(meeting.lines.into_iter().map(|[data, control]| Some([data?, control?])).collect())
}

impl Meeting<'_> {
    fn wait_for_all(&mut self, listener: &TcpListener) -> Result<(), Failure> {
        loop {
            while let Some((stream, _)) = listener.accept().ok().filter(|_| !self.is_over()) {
                self.answer(stream)?;
            }
            for (process, line) in (0..self.layout.process).flat_map(|process| [(process, 0), (process, 1)]) {
                if self.lines[process][line].is_none() && !self.is_over() {
                    self.call(process, line)?;
                }
            }
            let is_absent = |&it: &usize| it != self.layout.process && self.lines[it].iter().any(Option::is_none);
            let absent: Vec<String> = (0..self.lines.len()).filter(is_absent).map(|it| self.layout.name(it)).collect();
            if absent.is_empty() {
                return Ok(());
            }
            if self.is_over() {
                return Err(Failure(format!(
                    "{} did not join within {:?}\nhelp: start each line of the hosts file with its own `--process`, \
                     or raise `--timeout`",
                    absent.join(" and "),
                    self.layout.timeout
                )));
            }
            std::thread::sleep(POLL);
        }
    }

    fn is_over(&self) -> bool {
        self.cancelled.load(Relaxed) || self.began.elapsed() > self.layout.timeout
    }

    /// A call that fails is made again in the next round.
    fn call(&mut self, process: usize, line: usize) -> Result<(), Failure> {
        let host = &self.layout.hosts[process];
        let mut addresses = host.to_socket_addrs().map_err(|cause| Failure(format!("cannot find {host}: {cause}")))?;
        let Some(mut stream) = addresses.find_map(|it| TcpStream::connect_timeout(&it, 40 * POLL).ok()) else {
            return Ok(());
        };
        // A call to a free port of this machine can be given that very port, and so reach itself.
        if stream.local_addr().ok() == stream.peer_addr().ok() || self.greet(&mut stream, line).is_err() {
            return Ok(());
        }
        match self.hear(&mut stream, self.layout.timeout) {
            Some(greeting) if greeting.process == process => self.admit(stream, Greeting { line, ..greeting }),
            Some(other) => Err(Failure(format!(
                "{host} answers as process {}, and not as process {process}\nhelp: give each the same hosts file",
                other.process
            ))),
            None => Ok(()),
        }
    }

    fn answer(&mut self, mut stream: TcpStream) -> Result<(), Failure> {
        match self.hear(&mut stream, STRANGER) {
            Some(greeting) if self.greet(&mut stream, greeting.line).is_ok() => self.admit(stream, greeting),
            _ => Ok(()),
        }
    }

    fn admit(&mut self, stream: TcpStream, Greeting { process, line, facts }: Greeting) -> Result<(), Failure> {
        let name = self.layout.name(process);
        if let Some(((what, here), there)) = self.facts.iter().zip(&facts).find(|((_, here), there)| here != *there) {
            let message = format!("{name} has a different {what}: {there} there, and {here} here");
            self.difference.get_or_insert(Failure(message));
        }
        match self.lines.get_mut(process).map(|lines| &mut lines[line]) {
            Some(free @ None) if process != self.layout.process => *free = Some(stream),
            _ => return Err(Failure(format!("two processes were started with `--process {process}`"))),
        }
        Ok(())
    }

    fn greet(&self, stream: &mut TcpStream, line: usize) -> io::Result<()> {
        let facts: Vec<&str> = self.facts.iter().map(|(_, fact)| fact.as_str()).collect();
        stream.set_nodelay(true)?;
        stream.write_all(format!("{MAGIC}\t{}\t{line}\t{}\n", self.layout.process, facts.join("\t")).as_bytes())
    }

    /// It reads a byte at a time, since what follows the greeting is not its own.
    fn hear(&self, stream: &mut TcpStream, patience: Duration) -> Option<Greeting> {
        stream.set_nonblocking(false).and_then(|()| stream.set_read_timeout(Some(POLL))).ok()?;
        let (began, mut bytes, mut byte) = (Instant::now(), vec![], [0]);
        while byte != *b"\n" {
            match stream.read(&mut byte) {
                _ if self.is_over() || began.elapsed() > patience || bytes.len() > LONGEST_GREETING => return None,
                Ok(1) => bytes.push(byte[0]),
                Err(error) if is_timeout(&error) => {}
                _ => return None,
            }
        }
        stream.set_read_timeout(None).ok()?;
        let mut fields = str::from_utf8(&bytes).ok()?.trim_end().split('\t');
        fields.next().filter(|&magic| magic == MAGIC)?;
        let (process, line) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok().filter(|&it| it < 2)?);
        Some(Greeting { process, line, facts: fields.map(|it| it.replace(char::is_control, "")).collect() })
    }
}

pub(crate) fn is_timeout(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted)
}
