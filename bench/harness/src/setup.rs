//! Where things are, and the programs that rows run. Each peer is built or installed when a row first needs it.

use std::cell::{OnceCell, RefCell};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::job::Job;
use crate::rows::Shared;

const DUCKDB: &str = "2.0.1";

pub struct Setup {
    /// Whether to use small sizes, which check the benchmarks and measure little.
    pub quick: bool,
    pub otc: Option<PathBuf>,
    /// The folder `bench`.
    pub home: PathBuf,
    /// The ignored folder for data and worlds of this size.
    pub work: PathBuf,
    pub shared: Shared,
    whilom: OnceCell<PathBuf>,
    built: RefCell<Vec<&'static str>>,
}

impl Setup {
    pub fn new(quick: bool, otc: Option<PathBuf>) -> Result<Setup> {
        let home = Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("the harness is in `bench`")?.to_owned();
        let work = home.join("work").join(if quick { "quick" } else { "full" });
        fs::create_dir_all(&work)?;
        let whilom = std::env::var_os("WHILOM").map_or_else(OnceCell::new, |path| PathBuf::from(path).into());
        Ok(Setup { quick, otc, home, work, shared: Shared::default(), whilom, built: RefCell::default() })
    }

    pub fn size<T>(&self, full: T, quick: T) -> T {
        if self.quick { quick } else { full }
    }

    /// A command of `whilom` on one thread.
    pub fn whilom(&self, command: &str, file: impl AsRef<Path>) -> Result<Job> {
        self.whilom_on(1, command, file)
    }

    pub fn whilom_on(&self, threads: usize, command: &str, file: impl AsRef<Path>) -> Result<Job> {
        let binary = remember(&self.whilom, || Ok(build(&self.home.join(".."), "whilom-cli")?.join("whilom")))?;
        Ok(Job::new(binary)
            .arg(command)
            .arg(file.as_ref())
            .args(["--format=csv".into(), format!("--threads={threads}")]))
    }

    /// Runs a program, and saves its world.
    pub fn record(&self, program: impl AsRef<Path>, world: &Path) -> Result<Job> {
        Ok(self.whilom("run", program)?.arg("--force").arg("--out").arg(world))
    }

    /// The numbers that a query gives.
    pub fn ask(&self, world: &Path, query: &str) -> Result<Vec<f64>> {
        Ok(self.whilom("query", world)?.arg(query).once()?.numbers())
    }

    /// Copies a program to where its data is.
    pub fn beside_data(&self, program: &str) -> Result<PathBuf> {
        fs::copy(self.home.join(program), self.work.join(program))?;
        Ok(self.work.join(program))
    }

    /// A program of `floors` or `peers`.
    pub fn rust(&self, package: &'static str, binary: &str) -> Result<Job> {
        if !self.built.borrow().contains(&package) {
            build(&self.home, package)?;
            self.built.borrow_mut().push(package);
        }
        Ok(Job::new(self.home.join("target/release").join(binary)))
    }

    pub fn duckdb(&self, database: &Path, sql: &str) -> Result<Job> {
        let folder = self.home.join("work").join(format!("duckdb-{DUCKDB}"));
        if !folder.join("duckdb").exists() {
            let pip =
                ["-m", "pip", "install", "--quiet", "--only-binary=:all:", &format!("duckdb=={DUCKDB}"), "--target"];
            finish(Command::new("python3").args(pip).arg(&folder))?;
        }
        let python = Job::new("env").arg(format!("PYTHONPATH={}", folder.display())).arg("python3");
        Ok(python.arg(self.home.join("sql/run.py")).arg(database).arg(sql).timing_itself())
    }

    /// Runs SQL in a database that starts empty each time.
    pub fn duckdb_anew(&self, database: &Path, sql: &str) -> Result<Job> {
        let empty = self.work.join("empty.duckdb");
        if !empty.exists() {
            self.duckdb(&empty, "checkpoint")?.once()?;
        }
        Ok(self.duckdb(database, sql)?.after_copying(empty, database.to_owned()))
    }
}

/// A path as SQL writes it.
pub fn sql_text(path: &Path) -> String {
    format!("'{}'", path.display().to_string().replace('\'', "''"))
}

/// Makes a value on first need.
pub fn remember<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

/// Builds a package, and gives the folder of its programs.
fn build(workspace: &Path, package: &str) -> Result<PathBuf> {
    let cargo = ["build", "--release", "--quiet", "--locked", "--target-dir=target", "--package", package];
    finish(Command::new("cargo").args(cargo).current_dir(workspace))?;
    Ok(workspace.join("target/release"))
}

fn finish(command: &mut Command) -> Result<()> {
    let status = command.stdout(std::io::stderr()).status().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}
