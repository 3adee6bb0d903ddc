//! `whilom query`.

use std::path::PathBuf;

use crate::failure::Result;
use crate::flags::Global;
use crate::output::Legend;
use crate::sharing::Sharing;
use crate::worlds;

/// Answer queries about a saved world
#[derive(clap::Args)]
pub struct Args {
    /// A world, as `whilom run --out` saves it
    world: PathBuf,
    /// Such as "Person(p), p.born > 0 order by p.born limit 5"
    #[arg(value_name = "QUERY", required = true)]
    queries: Vec<String>,
    /// Answer as if this were the last tick: a number, a date or a duration
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    at: Option<String>,
    /// A file of definitions, views and patterns, for this command only
    #[arg(long, value_name = "FILE")]
    with: Vec<PathBuf>,
    #[command(flatten)]
    sharing: Sharing,
}

pub fn run(args: Args, global: &Global) -> Result {
    worlds::using(args.sharing.read(&args.world, &args.with, global.options())?, |world| {
        let at = worlds::tick_of(world, args.at.as_deref())?;
        let mut printer = args.sharing.printer(global);
        for query in &args.queries {
            let answer = worlds::ask(world, query, at)?;
            printer.rows(&answer, Some(Legend::of(world, at)))?;
        }
        Ok(())
    })
}
