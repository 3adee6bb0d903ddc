//! A conversation with `whilom repl`, to time single ticks.

use std::io::{BufRead, BufReader, PipeReader, Write};
use std::process::{Child, ChildStdin, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::job::{Job, numbers};

pub struct Shell {
    child: Child,
    input: ChildStdin,
    /// Both stdout and stderr, where the timer's line marks the end of each reply.
    output: BufReader<PipeReader>,
}

impl Shell {
    pub fn start(job: Job) -> Result<Shell> {
        eprintln!("{}", job.spelled());
        let (reader, writer) = std::io::pipe()?;
        let mut child = job.command().stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer).spawn()?;
        let input = child.stdin.take().context("the shell has no input")?;
        let mut shell = Shell { child, input, output: BufReader::new(reader) };
        shell.enter(".timer on\nready = true")?;
        Ok(shell)
    }

    /// The seconds that a tick takes, the way to the shell and back included.
    pub fn step(&mut self) -> Result<f64> {
        let started = Instant::now();
        self.enter(".step")?;
        Ok(started.elapsed().as_secs_f64())
    }

    /// The seconds of CPU that a tick takes on the threads that run it, where the system tells. The shell's own
    /// thread is left out, since its part would bring any ratio nearer to 1. Unlike wall time, its slowest ticks are not those in which something else had the core.
    pub fn busy_step(&mut self) -> Result<f64> {
        let (before, wall) = (self.busy(), self.step()?);
        Ok(before.zip(self.busy()).map_or(wall, |(before, after)| after - before))
    }

    fn busy(&self) -> Option<f64> {
        let mut nanoseconds = 0.0;
        for task in std::fs::read_dir(format!("/proc/{}/task", self.child.id())).ok()? {
            let task = task.ok()?.path();
            let read = |name: &str| std::fs::read_to_string(task.join(name)).ok();
            if read("comm")?.trim() != "whilom-store" && !task.ends_with(self.child.id().to_string()) {
                nanoseconds += read("schedstat")?.split(' ').next()?.parse::<f64>().ok()?;
            }
        }
        Some(nanoseconds / 1e9)
    }

    pub fn ask(&mut self, query: &str) -> Result<Vec<f64>> {
        Ok(numbers(&self.enter(query)?))
    }

    /// Leaves the shell, and fails if an entry did.
    pub fn finish(mut self) -> Result<()> {
        self.enter("done = true").map(drop)
    }

    pub fn enter(&mut self, entry: &str) -> Result<String> {
        // If the shell has stopped, what it printed says why.
        _ = self.input.write_all(format!("{entry}\n").as_bytes());
        let mut reply = String::new();
        loop {
            let start = reply.len();
            ensure!(self.output.read_line(&mut reply)? > 0, "the shell stopped at or before `{entry}`\n{reply}");
            if reply[start..].strip_suffix(" s\n").is_some_and(|seconds| seconds.parse::<f64>().is_ok()) {
                return Ok(reply);
            }
        }
    }
}

impl Drop for Shell {
    fn drop(&mut self) {
        _ = self.input.write_all(b".quit\n");
        _ = self.child.wait();
    }
}
