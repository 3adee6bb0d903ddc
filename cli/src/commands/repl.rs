//! `whilom repl`.

use std::path::PathBuf;

use whilom::World;

use crate::failure::Result;
use crate::flags::{Global, Setup};
use crate::shell::Shell;
use crate::worlds;

/// Explore a program or a world in the interactive shell, or run a script from a pipe
#[derive(clap::Args)]
pub struct Args {
    /// A program to start, or a world to open [default: an empty world]
    #[arg(value_name = "PROGRAM|WORLD")]
    file: Option<PathBuf>,
    #[command(flatten)]
    setup: Setup,
}

pub fn run(args: Args, global: &Global) -> Result {
    let options = global.options().profile(true);
    let world = match &args.file {
        Some(file) => worlds::start_or_open(file, &args.setup, options)?,
        None => worlds::adopt(World::from_text("", &args.setup.apply(options))?),
    };
    let mut shell = Shell::new(world, global.printer());
    let outcome = shell.run();
    worlds::close(shell.world, outcome)
}
