//! Flags that several commands share.

use std::path::PathBuf;

use clap::Args;
use clap::builder::RangedU64ValueParser;
use whilom::Options;

use crate::failure::{Failure, Result};
use crate::output::{Format, Printer};

const MAX_THREADS: u64 = 1024;

/// What every command takes.
#[derive(Args)]
#[command(next_help_heading = "Options of every command", about = None, long_about = None)]
pub struct Global {
    /// How rows are printed
    // A text, because `export` has a flag of this name with other values, which are passed up to here.
    #[arg(long, global = true, default_value = "table", value_parser = ["table", "csv", "json"])]
    format: String,
    /// In CSV, put no ' before a text that a spreadsheet would run as a formula
    #[arg(long, global = true)]
    pub raw: bool,
    /// Threads to use, which never changes a result [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_THREADS))]
    pub threads: Option<usize>,
    /// The most rows that one tick or query may make
    #[arg(long, global = true, value_name = "N")]
    pub max_rows: Option<u64>,
    /// The most rounds that a fixed point may take
    #[arg(long, global = true, value_name = "N")]
    pub max_rounds: Option<u64>,
}

impl Global {
    pub fn options(&self) -> Options {
        let options = given(Options::default(), self.threads, Options::threads);
        let options = given(options, self.max_rows, Options::max_rows);
        given(options, self.max_rounds, Options::max_rounds)
    }

    pub fn format(&self) -> Format {
        clap::ValueEnum::from_str(&self.format, false).unwrap_or_default()
    }

    pub fn printer(&self) -> Printer {
        Printer::new(self.format(), self.raw)
    }
}

/// What a program is started with.
#[derive(Args)]
pub struct Setup {
    /// The seed of every random draw [default: 0]
    #[arg(long, value_name = "S")]
    pub seed: Option<u64>,
    /// Give a constant another value
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub set: Vec<(String, String)>,
    /// Swap the file of a type's `load`, or add one; on a world, append rows that are later than now
    #[arg(long, value_name = "Type=FILE", value_parser = loading)]
    pub load: Vec<(String, String)>,
}

impl Setup {
    pub fn apply(&self, options: Options) -> Options {
        let options = given(options, self.seed, Options::seed);
        let options = self.set.iter().fold(options, |options, (name, value)| options.set(name, value));
        self.load.iter().fold(options, |options, (name, file)| options.load(name, PathBuf::from(file)))
    }

    /// A saved world has its seed and constants already.
    pub fn refuse_for_world(&self) -> Result {
        let flag = match self {
            Self { seed: Some(_), .. } => "--seed",
            Self { set, .. } if !set.is_empty() => "--set",
            _ => return Ok(()),
        };
        Err(Failure::Usage(format!("{flag} is for a program: a world goes on with the seed and constants that it has")))
    }
}

/// Applies a builder if its flag was given.
pub fn given<B, T>(builder: B, flag: Option<T>, with: impl FnOnce(B, T) -> B) -> B {
    match flag {
        Some(value) => with(builder, value),
        None => builder,
    }
}

/// Reads `NAME=VALUE`.
pub fn assignment(text: &str) -> std::result::Result<(String, String), String> {
    match text.split_once('=') {
        Some((name, value)) if !name.trim().is_empty() => Ok((name.trim().into(), value.into())),
        _ => Err("expected a name, `=` and a value".into()),
    }
}

/// Reads `Type=FILE`.
pub fn loading(text: &str) -> std::result::Result<(String, String), String> {
    assignment(text).ok().filter(|(_, file)| !file.is_empty()).ok_or("expected a type, `=` and a file".into())
}
