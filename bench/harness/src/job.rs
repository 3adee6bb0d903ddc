//! Runs a program and measures it.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{Read, Seek};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

/// A job is repeated until it has run for so many seconds, or so many times.
const ENOUGH_SECONDS: f64 = 1.0;
const ENOUGH_RUNS: usize = 5;

/// A command line.
#[derive(Clone)]
pub struct Job {
    words: Vec<OsString>,
    /// A file to copy before each run, for a job that changes it.
    copy: Option<(PathBuf, PathBuf)>,
    times_itself: bool,
}

/// What a job cost, and what it printed.
#[derive(Clone)]
pub struct Run {
    /// Seconds in all of its threads, the kernel's part included.
    pub cpu: f64,
    pub wall: f64,
    /// Peak resident bytes.
    pub memory: f64,
    pub output: String,
}

impl Job {
    pub fn new(program: impl AsRef<OsStr>) -> Job {
        Job { words: vec![program.as_ref().into()], copy: None, times_itself: false }
    }

    pub fn arg(mut self, word: impl AsRef<OsStr>) -> Job {
        self.words.push(word.as_ref().into());
        self
    }

    pub fn args(self, words: impl IntoIterator<Item = impl ToString>) -> Job {
        words.into_iter().fold(self, |job, word| job.arg(word.to_string()))
    }

    pub fn after_copying(self, from: PathBuf, to: PathBuf) -> Job {
        Job { copy: Some((from, to)), ..self }
    }

    /// For a peer that leaves out its preparations, and ends stderr with the seconds that count.
    pub fn timing_itself(self) -> Job {
        Job { times_itself: true, ..self }
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]);
        command
    }

    /// The job as a shell would take it, without any argument of several lines.
    pub fn spelled(&self) -> String {
        let quoted = |word: &OsString| match word.to_string_lossy() {
            word if word.contains('\n') => "...".into(),
            word if word.chars().all(|c| c.is_alphanumeric() || "-_=./".contains(c)) => word.into(),
            word => format!("'{}'", word.replace('\'', r"'\''")),
        };
        self.words.iter().map(quoted).collect::<Vec<String>>().join(" ")
    }

    pub fn once(&self) -> Result<Run> {
        self.measure().inspect(|run| self.log(run))
    }

    /// The least cost over several runs, if the job is short. Other work on the machine only ever adds to it.
    pub fn best(&self) -> Result<Run> {
        let (started, mut best) = (Instant::now(), self.measure()?);
        for _ in (1..ENOUGH_RUNS).take_while(|_| started.elapsed().as_secs_f64() < ENOUGH_SECONDS) {
            let run = self.measure()?;
            (best.cpu, best.wall) = (best.cpu.min(run.cpu), best.wall.min(run.wall));
        }
        self.log(&best);
        Ok(best)
    }

    fn log(&self, run: &Run) {
        eprintln!("{:7.3} s CPU {:7.3} s wall {:5.0} MB  {}", run.cpu, run.wall, run.memory / 1e6, self.spelled());
    }

    fn measure(&self) -> Result<Run> {
        if let Some((from, to)) = &self.copy {
            std::fs::copy(from, to)?;
        }
        let (stdout, stderr, mut command) = (tempfile::tempfile()?, tempfile::tempfile()?, self.command());
        command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        let started = Instant::now();
        let ended = command.spawn().with_context(|| format!("cannot start {}", self.spelled()))?.wait4()?;
        let (wall, output, messages) = (started.elapsed().as_secs_f64(), text(stdout)?, text(stderr)?);
        ensure!(ended.status.success(), "{} failed ({})\n{messages}", self.spelled(), ended.status);
        let cpu = match self.times_itself {
            true => messages.lines().last().unwrap_or_default().parse().context("a peer gave no time")?,
            false => (ended.rusage.utime + ended.rusage.stime).as_secs_f64(),
        };
        Ok(Run { cpu, wall, memory: ended.rusage.maxrss as f64, output })
    }
}

fn text(mut file: File) -> Result<String> {
    let mut text = String::new();
    file.rewind()?;
    file.read_to_string(&mut text)?;
    Ok(text)
}

impl Run {
    /// What each of some ticks cost, given a run that stopped before them. Memory and output are this run's.
    pub fn each_tick_since(self, before: &Run, ticks: u64) -> Run {
        let each = |seconds: f64| seconds / ticks as f64;
        Run { cpu: each(self.cpu - before.cpu), wall: each(self.wall - before.wall), ..self }
    }

    pub fn numbers(&self) -> Vec<f64> {
        numbers(&self.output)
    }
}

/// The numbers in some CSV, without its headers.
pub fn numbers(csv: &str) -> Vec<f64> {
    csv.split([',', '\n']).filter_map(|cell| cell.parse().ok()).collect()
}

/// Fails unless two sides have the same answers, or ones that differ by no more than a share.
pub fn agree(ours: &[f64], theirs: &[f64], tolerance: f64) -> Result<()> {
    ensure!(ours.iter().any(|&number| number != 0.0), "the answer is empty, so it shows no work");
    ensure!(ours.len() == theirs.len(), "we answer with {} numbers and the peer with {}", ours.len(), theirs.len());
    for (place, (ours, theirs)) in (1..).zip(ours.iter().zip(theirs)) {
        ensure!((ours - theirs).abs() <= tolerance * theirs.abs(), "answer {place} is {ours}, and the peer's {theirs}");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn answers_agree_only_within_the_tolerance() {
        let ours = numbers("n,sum\n100,2.5\n");
        assert!(agree(&ours, &[100.0, 2.5], 0.0).is_ok());
        assert!(agree(&ours, &[102.0, 2.5], 0.03).is_ok());
        assert!(agree(&ours, &[104.0, 2.5], 0.03).is_err());
        assert!(agree(&ours, &[100.0], 0.03).is_err());
        assert!(agree(&[0.0], &[0.0], 0.0).is_err());
    }
}
