//! `whilom verify`.

use std::path::PathBuf;

use crate::failure::Result;
use crate::flags::Global;
use crate::progress::waiting;
use crate::worlds;

/// Check every stored byte of a world and its chain of digests, without simulating
#[derive(clap::Args)]
pub struct Args {
    /// A world, as `whilom run --out` saves it
    world: PathBuf,
}

pub fn run(args: Args, global: &Global) -> Result {
    worlds::using(worlds::open(&args.world, &global.options())?, |world| {
        waiting("verifying", || world.verify())?;
        super::info::print_outcome("verified", world, &mut global.printer())
    })
}
