//! `whilom replay`.

use std::path::{Path, PathBuf};

use whilom::{ErrorKind, Options, World};

use crate::failure::{Failure, Result};
use crate::flags::{Global, given};
use crate::output::messages;
use crate::progress::Progress;
use crate::worlds;

/// Simulate a world again from its ledger alone, and fail at the first tick that differs
#[derive(clap::Args)]
pub struct Args {
    /// A world. Its chronicle and snapshots may be damaged
    world: PathBuf,
    /// Stop after this tick: a number, a date or a duration [default: the last]
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    to: Option<String>,
    /// Save the world that the replay makes in this file
    #[arg(long, value_name = "WORLD")]
    out: Option<PathBuf>,
    /// Let --out replace a file
    #[arg(long, requires = "out")]
    force: bool,
}

pub fn run(args: Args, global: &Global) -> Result {
    args.out.iter().try_for_each(|out| worlds::refuse_existing(out, args.force))?;
    let again = worlds::using(open(&args.world, &global.options())?, |world| {
        let to = args.to.as_deref().map(|text| world.parse_tick(text)).transpose();
        let last = to.map_err(|error| Failure::bad_argument("--to", &error))?.unwrap_or(world.now());
        let options = given(global.options().replace(args.force), args.out.as_ref(), |options, out| options.out(out));
        let progress = Progress::new(Some(last.unsigned_abs()), "ticks");
        Ok(world.replay(last, &options, &mut |now| progress.set(now.unsigned_abs()))?)
    })?;
    worlds::using(again, |world| super::info::print_outcome("replayed", world, &mut global.printer()))
}

/// A damaged world will do if its ledger is whole.
fn open(path: &Path, options: &Options) -> Result<World> {
    match worlds::open(path, options) {
        Err(Failure::World(damage)) if damage.kind() == ErrorKind::Storage => {
            let world = World::salvage(path, options).map_err(|_| damage.clone())?;
            messages::note(&format!("{}\nonly its ledger is read", damage.message()));
            Ok(worlds::adopt(world))
        }
        opened => opened,
    }
}
