//! `whilom pipe`.

use std::path::PathBuf;

use crate::failure::Result;
use crate::flags::{Global, Setup};
use crate::{pipe, worlds};

/// Serve a host in any language: one JSON request a line on stdin, and one reply a line on stdout
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A program to start, or a world to open
    #[arg(value_name = "PROGRAM|WORLD")]
    file: PathBuf,
    #[command(flatten)]
    setup: Setup,
    /// An `extern fn` that the host answers
    #[arg(long = "extern", value_name = "NAME")]
    functions: Vec<String>,
}

const EXAMPLES: &str = r#"Requests:
  {"subscribe": ["Friend", "Talk"]}
  {"do": "Talk($a, $b)", "with": {"a": 1, "b": 2}}
  {"step": "1 week"}
  {"query": "Friend($who, friend)", "with": {"who": 1}}
There are also unsubscribe, define, sift, why, types and save."#;

pub fn run(args: Args, global: &Global) -> Result {
    let options = args.functions.iter().fold(global.options(), |options, name| pipe::supply(options, name));
    let world = worlds::start_or_open(&args.file, &args.setup, options)?;
    worlds::using(world, |world| pipe::serve(world, !args.functions.is_empty()))
}
