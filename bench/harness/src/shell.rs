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
