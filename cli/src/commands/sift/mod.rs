//! `whilom sift`.

mod across;
mod frequency;

use std::path::{Path, PathBuf};

use whilom::{SiftOptions, World};

pub use self::frequency::Frequencies;
use crate::failure::{Failure, Result};
use crate::flags::{Global, given};
use crate::output::{Legend, Printer};
use crate::progress::waiting;
use crate::sharing::Sharing;
use crate::worlds;

/// List the stories that patterns find in a saved world, or count them in several
#[derive(clap::Args)]
pub struct Args {
    /// A world, as `whilom run --out` saves it. More may follow it
    world: PathBuf,
    #[command(flatten)]
    wanted: Wanted,
    /// A file of definitions, views and patterns, for this command only
    #[arg(long, value_name = "FILE")]
    with: Vec<PathBuf>,
    /// Sift as if this were the last tick: a number, a date or a duration
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    at: Option<String>,
    #[command(flatten)]
    sharing: Sharing,
}

/// Which stories to list. The shell's `.sift` takes the same words.
#[derive(clap::Args, Default)]
#[command(about = None, long_about = None)]
pub struct Wanted {
    /// The patterns to look for [default: all]
    #[arg(value_name = "PATTERN")]
    pub patterns: Vec<String>,
    /// List the stories that have begun and may yet be completed
    #[arg(long)]
    pub partial: bool,
    /// List the best first, and leave out those that resemble a better one
    #[arg(long)]
    pub rank: bool,
    /// Keep the stories in which someone with this name or id takes part
    #[arg(long, value_name = "WHO")]
    pub about: Option<String>,
    /// The most stories of each pattern to list
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
}

pub fn run(mut args: Args, global: &Global) -> Result {
    let is_world =
        |word: &mut String| word.contains(['.', '/', '\\']) || whilom::is_world(Path::new(word)).unwrap_or(false);
    let others: Vec<PathBuf> = args.wanted.patterns.extract_if(.., is_world).map(PathBuf::from).collect();
    if !others.is_empty() {
        return across::run(&[vec![args.world.clone()], others].concat(), &args, global);
    }
    worlds::using(args.sharing.read(&args.world, &args.with, global.options())?, |world| {
        let at = worlds::tick_of(world, args.at.as_deref())?;
        args.wanted.print(world, at, &mut args.sharing.printer(global))
    })
}

impl Wanted {
    /// Prints the stories as of a tick, or as of now.
    pub fn print(&self, world: &mut World, at: Option<i64>, printer: &mut Printer) -> Result {
        let options = self.options(at);
        for pattern in self.patterns_of(world)? {
            let stories = waiting("sifting", || world.sift(&pattern, &options))?;
            printer.stories(&stories, &Legend::of(world, at))?;
        }
        Ok(())
    }

    fn options(&self, at: Option<i64>) -> SiftOptions {
        let options =
            given(SiftOptions::default().partial(self.partial).rank(self.rank), self.limit, SiftOptions::limit);
        let options = given(options, self.about.as_ref(), |options, who| options.about(who));
        given(options, at, SiftOptions::at)
    }

    pub fn patterns_of(&self, world: &World) -> Result<Vec<String>> {
        let all = || world.types().into_iter().filter(|ty| ty.kind == "pattern").map(|ty| ty.name).collect();
        let patterns: Vec<String> = if self.patterns.is_empty() { all() } else { self.patterns.clone() };
        if patterns.is_empty() {
            let example = "pattern Name(a) within 10 { Event(a); then Other(a); }";
            return Err(Failure::Refused(format!("this world has no pattern\nhelp: define one, as in `{example}`")));
        }
        Ok(patterns)
    }
}
