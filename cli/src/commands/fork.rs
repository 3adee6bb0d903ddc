//! `whilom fork`.

use std::path::{Path, PathBuf};

use whilom::{Fork, World};

use crate::failure::Result;
use crate::flags::{Global, assignment, given};
use crate::output::messages;
use crate::progress::waiting;
use crate::worlds;

/// Make a new world with the same history through a tick, and changes from the next
#[derive(clap::Args)]
pub struct Args {
    /// A world, as `whilom run --out` saves it
    world: PathBuf,
    /// The last tick that they share: a number, a date or a duration
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    at: String,
    /// The new world's file
    #[arg(long, value_name = "WORLD")]
    out: PathBuf,
    #[command(flatten)]
    changes: Changes,
}

/// What the command and the shell's `.fork` both take.
#[derive(clap::Args)]
pub struct Changes {
    /// Another seed
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Give a constant another value
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
    /// An outside input for the next tick, such as "end Person(7)"
    #[arg(long = "do", value_name = "HEADS")]
    inputs: Vec<String>,
    /// A program to go on with, in which types keep their history by name
    #[arg(long, value_name = "FILE")]
    program: Option<PathBuf>,
    /// Let the new world replace a file
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args, global: &Global) -> Result {
    worlds::using(worlds::open(&args.world, &global.options())?, |world| {
        let tick = worlds::tick_of(world, Some(&args.at))?.unwrap_or(world.now());
        args.changes.fork(world, tick, &args.out)
    })
}

impl Changes {
    pub fn fork(&self, world: &mut World, tick: i64, out: &Path) -> Result {
        worlds::refuse_existing(out, self.force)?;
        let fork = given(Fork::at(tick).out(out).replace(self.force), self.seed, Fork::seed);
        let fork = given(fork, self.program.as_ref(), |fork, program| fork.program(program));
        let fork = self.set.iter().fold(fork, |fork, (name, value)| fork.set(name, value));
        let fork = self.inputs.iter().fold(fork, |fork, input| fork.input(input));
        worlds::close(waiting("forking", || world.fork(&fork))?, Ok(()))?;
        messages::status(&format!("forked at {}, into {}", worlds::moment(world, tick), out.display()));
        Ok(())
    }
}
