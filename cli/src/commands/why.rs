//! `whilom why`.

use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;
use whilom::World;

use crate::failure::Result;
use crate::flags::Global;
use crate::output::{Printer, reasons};
use crate::progress::waiting;
use crate::survey::facts;
use crate::worlds;

/// Explain a fact of a saved world, or why it does not hold
#[derive(clap::Args)]
pub struct Args {
    /// A world, as `whilom run --out` saves it
    world: PathBuf,
    /// Such as "Married(3, _)", "Married.end(3, 7)", "Talk(1, 2) at 40", "Person(3, mood: 5)" or "Charge[1, 2]". A name
    /// will do for an id, as in "Married(Ada Finch, _)"
    fact: String,
    /// The tick to ask about: a number, a date or a duration [default: now, or an event's latest]
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    at: Option<String>,
    /// How many facts deep to open the tree
    #[arg(long, value_name = "N", default_value_t = DEPTH, value_parser = RangedU64ValueParser::<usize>::new().range(1..=100))]
    depth: usize,
    /// A file of definitions, views and patterns, for this command only
    #[arg(long, value_name = "FILE")]
    with: Vec<PathBuf>,
}

/// The fact, and the facts that it rests on.
pub const DEPTH: usize = 2;

pub fn run(args: Args, global: &Global) -> Result {
    worlds::using(worlds::open(&args.world, &global.options())?, |world| {
        args.with.iter().try_for_each(|file| world.define_file(file))?;
        let at = worlds::tick_of(world, args.at.as_deref())?;
        let fact = facts::spelled_out(world, at, &args.fact, args.at.as_deref().unwrap_or("_"))?;
        print(world, &fact, at, args.depth, &mut global.printer())
    })
}

pub fn print(world: &mut World, fact: &str, at: Option<i64>, depth: usize, printer: &mut Printer) -> Result {
    reasons::print(&waiting("explaining", || world.why(fact, at, depth))?, printer)
}
